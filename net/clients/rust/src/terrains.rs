//! Terrain, fetched by its hash and kept on disk under it.

use std::{
    env, fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread,
};

use sha2::{Digest, Sha256};
use throng_net::wire::hex;
use throng_terrain::Terrain;

use crate::{Error, Server, limits::TERRAIN_BYTES};

struct Fetch {
    hash: [u8; 32],
    result: OnceLock<Result<Arc<Terrain>, Error>>,
}

/// The terrains of one realm. Clones share them.
#[derive(Clone)]
pub struct Terrains {
    server: Server,
    folder: Option<PathBuf>,
    /// Only the latest is held, since a terrain can be large and a client is on one map.
    latest: Arc<Mutex<Option<Arc<Fetch>>>>,
}

impl Terrains {
    /// Keeps them in `folder`, or only in memory.
    pub fn new(server: Server, folder: Option<PathBuf>) -> Self {
        Self { server, folder, latest: Arc::default() }
    }

    /// `THRONG_CACHE`, or else `throng` in the user's cache folder.
    pub fn default_folder() -> Option<PathBuf> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = || path("HOME").map(|home| home.join(".cache"));
        let caches = || path("XDG_CACHE_HOME").or_else(|| path("LOCALAPPDATA")).or_else(home);
        path("THRONG_CACHE").or_else(|| Some(caches()?.join("throng")))
    }

    /// The terrain of this hash if it is there yet. The first call starts a thread that fetches it,
    /// and so does the first call after an error.
    pub fn poll(&self, hash: [u8; 32]) -> Result<Option<Arc<Terrain>>, Error> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fetch) = latest.as_ref().filter(|fetch| fetch.hash == hash) {
            return fetch.result.get().cloned().transpose().inspect_err(|_| *latest = None);
        }
        let (terrains, fetch) = (self.clone(), Arc::new(Fetch { hash, result: OnceLock::new() }));
        let shared = fetch.clone();
        thread::Builder::new()
            .name("terrain".into())
            .spawn(move || drop(shared.result.set(terrains.fetch(hash))))?;
        *latest = Some(fetch);
        Ok(None)
    }

    /// The terrain of this hash, from the folder or else from the server. It blocks.
    pub fn fetch(&self, hash: [u8; 32]) -> Result<Arc<Terrain>, Error> {
        let file = self.folder.as_ref().map(|folder| folder.join(format!("{}.terrain", hex(&hash))));
        if let Some(terrain) = file.as_deref().and_then(|file| verify(&read(file).ok()?, hash).ok()) {
            return Ok(terrain);
        }
        let url = self.server.url(&format!("terrain/{}", hex(&hash)));
        let bytes = self.server.get(&url, TERRAIN_BYTES)?;
        let terrain = verify(&bytes, hash).map_err(|cause| Error::Answer { url, cause })?;
        if let (Some(folder), Some(file)) = (&self.folder, file)
            && let Err(error) = write(folder, &file, &bytes)
        {
            tracing::warn!("the terrain cannot be kept in {}: {error}", folder.display());
        }
        Ok(terrain)
    }
}

fn verify(bytes: &[u8], hash: [u8; 32]) -> Result<Arc<Terrain>, String> {
    if Sha256::digest(bytes)[..] != hash {
        return Err("its SHA-256 is not the one asked for".to_owned());
    }
    Terrain::from_bytes(bytes).map(Arc::new).map_err(|error| error.to_string())
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(file)?.take(TERRAIN_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Another client may be reading or writing the same file, so it appears whole or not at all.
fn write(folder: &Path, file: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(bytes)?;
    temporary.persist(file)?;
    Ok(())
}
