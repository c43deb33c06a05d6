//! Files that hold secrets or what must not be lost.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Whole or not at all, on the disk when it returns, and readable by its owner alone. The folder must exist.
pub fn write_private_file(folder: &Path, name: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    // Its errors would name the draft, which means nothing to an operator.
    let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(|error| error.kind())?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(folder.join(name))?;
    // Windows cannot open a folder.
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
