//! The folder of pending writes, with disk space held back for them: a full disk is a likely reason
//! for the store to be down.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use throng_runtime::RealmError;

use super::{EXTENSION, Files};
use crate::limits::PENDING_RESERVE_BYTES;
use crate::private_file::write_private_file;

const FOLDER: &str = "pending";
const RESERVE: &str = "reserve";
/// Freed beyond a file's length, for its last block and its name.
const SLACK_BYTES: u64 = 16 << 10;

pub struct Folder(PathBuf);

impl Folder {
    pub fn in_data(data: &Path) -> Self {
        Self(data.join(FOLDER))
    }

    fn create(&self) -> io::Result<()> {
        self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)
    }

    /// Makes the reserve whole. If there is no room for that, it takes none.
    pub(crate) fn reserve(&self) -> io::Result<()> {
        self.create()?;
        // Not appended, since hosts that share the folder may all be doing this.
        let mut file = File::options().create(true).write(true).truncate(false).open(self.0.join(RESERVE))?;
        let had = file.metadata()?.len();
        if had >= PENDING_RESERVE_BYTES as u64 {
            return Ok(());
        }
        // A file system that compresses would keep no room for zeros.
        let mut noise = vec![0; PENDING_RESERVE_BYTES];
        fastrand::Rng::with_seed(0).fill(&mut noise);
        file.write_all(&noise).inspect_err(|_| _ = file.set_len(had))
    }

    /// Only as much as is needed, since the database is waiting for room too. Returns whether there was any.
    fn free(&self, bytes: u64) -> io::Result<bool> {
        let file = File::options().write(true).open(self.0.join(RESERVE))?;
        let had = file.metadata()?.len();
        file.set_len(had.saturating_sub(bytes))?;
        file.sync_all().map(|()| had > 0)
    }
}

impl Files for Folder {
    fn location(&self) -> &Path {
        &self.0
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        loop {
            match self.create().and_then(|()| write_private_file(&self.0, name, bytes)) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
                        && self.free(bytes.len() as u64 + SLACK_BYTES).unwrap_or(false) => {}
                written => return written,
            }
        }
    }

    fn read_all(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, RealmError> {
        let named = |path: &Path, error| RealmError(format!("{}: {error}", path.display()));
        let is_absent =
            |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        let entries = match fs::read_dir(&self.0) {
            Err(error) if is_absent(&error) => return Ok(Vec::new()),
            entries => entries.map_err(|error| named(&self.0, error))?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry.map_err(|error| named(&self.0, error))?.path();
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                match fs::read(&path) {
                    Ok(bytes) => files.push((path, bytes)),
                    // Another host has just replayed it.
                    Err(error) if is_absent(&error) => {}
                    Err(error) => return Err(named(&path, error)),
                }
            }
        }
        files.sort();
        Ok(files)
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        fs::remove_file(file)
    }

    fn rename(&self, file: &Path, to: &Path) -> io::Result<()> {
        fs::rename(file, to)
    }
}
