//! The folder in which the shares of a study leave their parts.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::Duration,
};

pub(super) struct Folder<'a>(pub(super) &'a Path);

impl throng_balance::Parts for Folder<'_> {
    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        // Not a private file, as a temporary one is by default: another user's process may be waiting for it.
        let mut draft = tempfile::Builder::new().make_in(self.0, |path| fs::File::create_new(path))?;
        draft.write_all(bytes)?;
        Ok(draft.persist(self.0.join(name)).map(drop)?)
    }

    fn get(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    fn names(&self) -> io::Result<Vec<String>> {
        fs::read_dir(self.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn pause(&self) {
        std::thread::sleep(Duration::from_millis(10));
    }
}
