//! One folder of pending writes for all the simulated processes, in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use throng_realm_core::pending::Files;
use throng_runtime::RealmError;
use throng_runtime::threads::lock;

#[derive(Default)]
pub(super) struct MemoryFiles(Mutex<BTreeMap<PathBuf, Vec<u8>>>);

impl Files for MemoryFiles {
    fn location(&self) -> &Path {
        Path::new("memory")
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        lock(&self.0).insert(name.into(), bytes.into());
        Ok(())
    }

    fn read_all(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, RealmError> {
        Ok(lock(&self.0).clone().into_iter().collect())
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        lock(&self.0).remove(file).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }

    /// Nothing reads a file that is set aside.
    fn rename(&self, file: &Path, _: &Path) -> io::Result<()> {
        self.remove(file)
    }
}
