//! Terrain and content, fetched by their hashes and kept on disk under them.

use std::{
    env, fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use sha2::{Digest, Sha256};
use throng_net::wire::hex;
use throng_terrain::Terrain;

use crate::{
    Content, Error, Server, Session,
    background::Background,
    limits::{CONTENT_BYTES, TERRAIN_BYTES},
};

/// What has a hash is good for ever. After an error, the next try waits a second.
const LIFETIMES: [Duration; 2] = [Duration::MAX, Duration::from_secs(1)];

/// What one realm serves by hash. Clones share it.
#[derive(Clone)]
pub struct Cache {
    server: Server,
    folder: Option<PathBuf>,
    /// Few are held, since a terrain can be large: the maps on both sides of a portal, and one more.
    terrains: Background<[u8; 32], Arc<Terrain>>,
    contents: Background<[u8; 32], Arc<Content>>,
}

impl Cache {
    /// Keeps files in `folder`, or only in memory.
    pub fn new(server: Server, folder: Option<PathBuf>) -> Self {
        Self {
            server,
            folder,
            terrains: Background::new(3, LIFETIMES),
            contents: Background::new(2, LIFETIMES),
        }
    }

    /// `THRONG_CACHE`, or else `throng` in the user's cache folder.
    pub fn default_folder() -> Option<PathBuf> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = || path("HOME").map(|home| home.join(".cache"));
        let caches = || path("XDG_CACHE_HOME").or_else(|| path("LOCALAPPDATA")).or_else(home);
        path("THRONG_CACHE").or_else(|| Some(caches()?.join("throng")))
    }

    /// Gives a session the terrain and the content that it wants, once they have been fetched. It does
    /// not block. After an error, a later call tries again.
    pub fn supply(&self, session: &mut Session) -> Result<(), Error> {
        self.supply_terrain(session).and(self.supply_content(session))
    }

    #[doc(hidden)]
    pub fn supply_terrain(&self, session: &mut Session) -> Result<(), Error> {
        let Some(hash) = session.wanted_terrain() else { return Ok(()) };
        let terrain = self.terrains.poll(&hash, || {
            let cache = self.clone();
            move |hash: &_| cache.terrain(*hash)
        })?;
        terrain.into_iter().for_each(|terrain| session.set_terrain(terrain));
        Ok(())
    }

    #[doc(hidden)]
    pub fn supply_content(&self, session: &mut Session) -> Result<(), Error> {
        let Some(hash) = session.wanted_content() else { return Ok(()) };
        let content = self.contents.poll(&hash, || {
            let cache = self.clone();
            move |hash: &_| cache.content(*hash)
        })?;
        content.into_iter().for_each(|content| session.set_content(content));
        Ok(())
    }

    /// The terrain of this hash, from the folder or else from the server. It blocks.
    pub fn terrain(&self, hash: [u8; 32]) -> Result<Arc<Terrain>, Error> {
        self.fetch("terrain", hash, TERRAIN_BYTES, |bytes| {
            Terrain::from_bytes(bytes).map_err(|it| it.to_string())
        })
    }

    /// The content of this hash, from the folder or else from the server. It blocks.
    pub fn content(&self, hash: [u8; 32]) -> Result<Arc<Content>, Error> {
        self.fetch("content", hash, CONTENT_BYTES, Content::parse)
    }

    fn fetch<T>(
        &self,
        kind: &str,
        hash: [u8; 32],
        limit: u64,
        parse: fn(&[u8]) -> Result<T, String>,
    ) -> Result<Arc<T>, Error> {
        let verify = |bytes: &[u8]| match Sha256::digest(bytes)[..] == hash {
            true => parse(bytes).map(Arc::new),
            false => Err("its SHA-256 is not the one asked for".to_owned()),
        };
        let file = self.folder.as_ref().map(|folder| folder.join(format!("{}.{kind}", hex(&hash))));
        if let Some(kept) = file.as_deref().and_then(|file| verify(&read(file, limit).ok()?).ok()) {
            return Ok(kept);
        }
        let (url, bytes) = self.server.get(&format!("{kind}/{}", hex(&hash)), limit)?;
        let fetched = verify(&bytes).map_err(|cause| Error::Answer { url, cause })?;
        if let (Some(folder), Some(file)) = (&self.folder, file)
            && let Err(error) = write(folder, &file, &bytes)
        {
            tracing::warn!("the {kind} cannot be kept in {}: {error}", folder.display());
        }
        Ok(fetched)
    }
}

fn read(file: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(file)?.take(limit).read_to_end(&mut bytes)?;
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
