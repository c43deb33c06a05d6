//! Reads the assets again for a running realm: when asked, or with `--watch` whenever they change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use throng_realm::{Monitor, Reloaded};
use throng_sim::Assets;
use throng_sim::limits::FOLDER_DEPTH;

use crate::game::{Source, StartingMesh};

/// How often the files are looked at. They must stand still for this long too, since editors save in steps.
/// Looking works on network drives and in containers' mounts, where notifications do not.
const POLL: Duration = Duration::from_millis(300);
/// Files and folders that are looked at.
const ENTRIES: usize = 100_000;
/// What meshes and their textures are made of. They may lie anywhere in the folder, as may a database or a recording.
const MESHES: [&str; 9] = ["obj", "gltf", "glb", "bin", "png", "jpg", "jpeg", "webp", "avif"];

/// The assets that `serve` was started with.
#[derive(Clone)]
pub(crate) struct Reloader {
    monitor: Monitor,
    /// Locked from reading to swapping, so that older files never replace newer ones.
    source: Arc<Mutex<(Source, StartingMesh)>>,
}

impl Reloader {
    pub(crate) fn new(monitor: Monitor, source: Source, mesh: StartingMesh) -> Self {
        Self { monitor, source: Arc::new(Mutex::new((source, mesh))) }
    }

    /// It blocks while it loads. After an error the old content runs on.
    pub(crate) fn reload(&self) -> anyhow::Result<Reloaded> {
        let (source, mesh) = &*self.source.lock().unwrap_or_else(PoisonError::into_inner);
        ensure!(
            source.assets.is_some(),
            "this process runs the built-in game; start it with --assets to reload"
        );
        let mut assets = source.open()?;
        mesh.apply(&mut assets)?;
        Ok(self.monitor.reload(assets)?)
    }
}

type Listing = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

pub(crate) struct Watcher {
    root: PathBuf,
    loaded: Listing,
}

impl Watcher {
    /// Call it before the assets are first read, so that no edit falls in between.
    pub(crate) fn new(source: &Source) -> anyhow::Result<Self> {
        let root = source
            .assets
            .clone()
            .context("--watch needs --assets; `throng new DIR` writes a game to edit")?;
        let loaded = list(&root)
            .with_context(|| format!("{}: --watch takes {ENTRIES} files at most", root.display()))?;
        Ok(Self { root, loaded })
    }

    /// Goes on until the process ends.
    pub(crate) fn start(mut self, reloader: Reloader) -> std::io::Result<()> {
        let mut last = self.loaded.clone();
        let watch = move || {
            loop {
                std::thread::sleep(POLL);
                let Some(now) = list(&self.root) else {
                    return tracing::error!("no longer watching the assets: they have over {ENTRIES} files");
                };
                if now == last && now != self.loaded {
                    self.loaded = now.clone();
                    match reloader.reload() {
                        Ok(reloaded) if reloaded.changed => {}
                        Ok(_) => tracing::info!("the files have changed, but the content is the same"),
                        Err(error) => tracing::warn!("not reloaded; the old content runs on:\n{error:#}"),
                    }
                }
                last = now;
            }
        };
        std::thread::Builder::new().name("watch".into()).spawn(watch).map(drop)
    }
}

/// `None` past [`ENTRIES`]. What cannot be read is left out, and the reload then says why.
fn list(root: &Path) -> Option<Listing> {
    let (mut listing, mut pending, mut seen) = (Listing::new(), vec![(root.to_owned(), 0)], 0);
    while let Some((path, depth)) = pending.pop() {
        let Ok(about) = path.metadata() else { continue };
        let is_mesh = |end: &std::ffi::OsStr| MESHES.iter().any(|known| end.eq_ignore_ascii_case(known));
        let is_source = path.strip_prefix(root).is_ok_and(Assets::is_source);
        if about.is_dir() && depth <= FOLDER_DEPTH {
            for entry in path.read_dir().into_iter().flatten().flatten() {
                seen = Some(seen + 1).filter(|&seen| seen <= ENTRIES)?;
                if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                    pending.push((entry.path(), depth + 1));
                }
            }
        } else if depth == 0 || is_source || path.extension().is_some_and(is_mesh) {
            listing.insert(path, (about.modified().ok(), about.len()));
        }
    }
    Some(listing)
}
