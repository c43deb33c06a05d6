//! Copying a SQLite realm while it runs, and putting a copy back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection, query, query_scalar};
use throng_runtime::RealmError;

use super::sqlite_open::{APPLICATION, beside, check, explain, io, lock, make_folder, sync};
use super::{Result, Sqlite, StoreError};
use crate::settings::{FILE, Location};

/// A realm's SQLite database, which a server may be using.
pub struct Database(PathBuf);

impl Database {
    /// The one that a server with this data folder and this `store.url` opens.
    pub fn find(data: &Path, url: Option<&str>) -> std::result::Result<Self, RealmError> {
        match url.map(Location::parse).transpose()? {
            None => Ok(Self(data.join(FILE))),
            Some(Location::Sqlite(path)) => Ok(Self(path)),
            Some(Location::Postgres(_)) => {
                Err(RealmError("this realm is in PostgreSQL; use pg_dump and pg_restore".into()))
            }
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes the realm as it was at one instant to the new file `to`, and returns how many characters
    /// that holds. Missing folders are made. The file appears only once it is whole, checked and on the
    /// disk.
    pub fn back_up(&self, to: &Path) -> std::result::Result<i64, RealmError> {
        let copy = || {
            if to.symlink_metadata().is_ok() {
                return Err(StoreError("that file exists, and a backup replaces nothing".into()));
            }
            if to.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
                return Err(StoreError("that names a folder; add the name of the file".into()));
            }
            // First, so that a wrong data folder leaves no folder behind.
            self.0.metadata().map_err(io)?;
            let to = std::path::absolute(to).map_err(io)?;
            let folder = to.parent().unwrap_or(&to);
            make_folder(folder)?;
            let draft = draft_in(folder)?;
            let (file, characters) = snapshot(&self.0, draft.path())?;
            fs::rename(file, &to).and_then(|()| sync(folder)).map_err(io)?;
            Ok(characters)
        };
        let (from, to) = (self.0.display(), to.display());
        copy().map_err(|error| RealmError(format!("cannot back up {from} to {to}: {error}")))
    }

    /// Makes the backup `from` the realm, unless a server is using it. Returns how many characters it
    /// holds, and the folder that keeps the database which it replaced.
    pub fn restore(&self, from: &Path) -> std::result::Result<(i64, Option<PathBuf>), RealmError> {
        let replace = || {
            from.metadata().map_err(io)?;
            let _lock = lock(&self.0)?;
            let path = self.0.canonicalize().map_err(io)?;
            let folder = path.parent().unwrap_or(&path);
            let draft = draft_in(folder)?;
            let (file, characters) = snapshot(from, draft.path())?;
            // What this build cannot serve must not replace what it can. Opening migrates, so it is tried on
            // a copy: the release that wrote the backup can then still serve it.
            let trial = draft.path().join("trial");
            fs::copy(&file, &trial).map_err(io)?;
            drop(Sqlite::open(&trial)?);
            let kept = set_aside(&path, folder).map_err(io)?;
            // SQLite would play the old database's log into the new one.
            for stale in ["-wal", "-shm"].map(|ending| beside(&path, ending)).iter().filter(|it| it.exists())
            {
                fs::remove_file(stale).map_err(io)?;
            }
            sync(folder).and_then(|()| fs::rename(file, &path)).and_then(|()| sync(folder)).map_err(io)?;
            Ok((characters, kept))
        };
        let (from, to) = (from.display(), self.0.display());
        replace().map_err(|error: StoreError| RealmError(format!("cannot restore {from} to {to}: {error}")))
    }
}

/// On the same disk as the result, so that a rename finishes the work. Dropping it removes it.
fn draft_in(folder: &Path) -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(".throng-draft-").tempdir_in(folder).map_err(io)
}

/// Copies the bytes of a database and its log, since it may be too damaged to read.
fn set_aside(path: &Path, folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut endings = vec!["", "-wal"];
    endings.retain(|ending| beside(path, ending).metadata().is_ok_and(|facts| facts.len() > 0));
    if endings.is_empty() {
        return Ok(None);
    }
    let kept = tempfile::Builder::new().prefix("replaced-").tempdir_in(folder)?;
    for ending in endings {
        let copy = beside(&kept.path().join(FILE), ending);
        fs::copy(beside(path, ending), &copy).and_then(|_| sync(&copy))?;
    }
    sync(kept.path())?;
    Ok(Some(kept.keep()))
}

pub(super) async fn read_only(path: &Path) -> Result<SqliteConnection> {
    let options = SqliteConnectOptions::new().filename(path.canonicalize().map_err(io)?).read_only(true);
    options.disable_statement_logging().connect().await.map_err(explain)
}

/// Copies a database into a folder, and returns the file and its count of characters. It is one
/// reading transaction, which in WAL mode holds up no writer.
fn snapshot(from: &Path, folder: &Path) -> Result<(PathBuf, i64)> {
    // SQLite would discard the log of an empty file.
    if from.metadata().map_err(io)?.len() == 0 {
        return Err(StoreError("it is empty".into()));
    }
    // This file is its owner's alone, as one that holds password hashes must be.
    let (_, file) = tempfile::NamedTempFile::new_in(folder).and_then(|it| Ok(it.keep()?)).map_err(io)?;
    let name = file.to_str().ok_or_else(|| StoreError("the folder's name is not Unicode".into()))?;
    let characters = tokio::runtime::Builder::new_current_thread().build().map_err(io)?.block_on(async {
        let mut source = read_only(from).await?;
        let application = query_scalar::<_, i64>("PRAGMA application_id").fetch_one(&mut source).await;
        if application.map_err(explain)? != APPLICATION {
            return Err(StoreError("it is another program's database".into()));
        }
        query("VACUUM INTO $1").bind(name).execute(&mut source).await.map_err(explain)?;
        source.close().await?;

        let mut copy = read_only(&file).await?;
        check(&mut copy, "PRAGMA integrity_check(1)").await?;
        let count = query_scalar("SELECT count(*) FROM characters WHERE deleted_at IS NULL");
        let characters = count.fetch_one(&mut copy).await?;
        copy.close().await?;
        Ok(characters)
    })?;
    sync(&file).map_err(io)?;
    Ok((file, characters))
}
