//! Writes that the store had not taken when a host stopped. Each map instance keeps its own in a file,
//! and the next host that starts on that data folder replays them.

mod folder;
pub mod format;
mod replay;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use throng_runtime::RealmError;
use throng_runtime::threads::lock;
use throng_store::internal::PendingWrites;

use crate::parts::Parts;

pub use folder::Folder;
pub use replay::Replayer;
pub(crate) use replay::awaits_replay;

/// Only files with this extension are replayed.
const EXTENSION: &str = "writes";
/// Added to the name of a file that could not be replayed whole.
const SET_ASIDE: &str = "set-aside";

/// A folder, or the fault simulator's memory. Several processes may use one at the same time.
pub trait Files: Send + Sync {
    fn location(&self) -> &Path;
    /// The file appears whole and on the disk, or not at all.
    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()>;
    /// Those with the `EXTENSION`, sorted.
    fn read_all(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, RealmError>;
    fn remove(&self, file: &Path) -> io::Result<()>;
    fn rename(&self, file: &Path, to: &Path) -> io::Result<()>;
}

pub struct Pending {
    files: Box<dyn Files>,
    /// What became of this process's pending writes, with the count of characters.
    outcomes: Mutex<BTreeMap<String, usize>>,
}

impl Pending {
    pub fn new(files: impl Files + 'static) -> Arc<Self> {
        Arc::new(Self { files: Box::new(files), outcomes: Mutex::default() })
    }

    /// The process's own, which is in its data folder unless it was given another.
    pub(crate) fn of(parts: &Parts) -> Arc<Self> {
        parts.shared::<OnceLock<_>>().get_or_init(|| Self::new(Folder::in_data(&parts.data))).clone()
    }

    /// This waits for the disk, so only an instance that ticks no more may call it.
    pub(crate) fn keep(&self, writes: &[PendingWrites]) {
        let Some(first) = writes.first() else { return };
        let (bytes, folder) = (format::encode(writes), self.files.location().display());
        let name = format!("{}-{:016x}.{EXTENSION}", first.instance.0, xxhash_rust::xxh3::xxh3_64(&bytes));
        let outcome = match self.files.write(&name, &bytes) {
            Ok(()) => format!("they are kept in {folder}, and the next start on that folder writes them"),
            Err(cause) => match crate::private_file::write_private_file(&std::env::temp_dir(), &name, &bytes)
            {
                Ok(()) => format!(
                    "{folder} cannot be written ({cause}), so they are in {}: move them there before the next start",
                    std::env::temp_dir().join(format!("*.{EXTENSION}")).display()
                ),
                Err(_) => format!("they are lost, since {folder} cannot be written ({cause})"),
            },
        };
        *lock(&self.outcomes).entry(outcome).or_default() += writes.len();
    }

    /// For the operator, after a stop. It is empty if the store took everything.
    pub(crate) fn report(&self) -> Vec<String> {
        let line = |(outcome, count)| {
            format!("the store did not take the last writes of {count} characters; {outcome}")
        };
        lock(&self.outcomes).iter().map(line).collect()
    }
}
