//! Opening a SQLite database: one server at a time, and only a sound file of a version that we know.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection, query, query_scalar};

use super::migrations::{self, Dialect};
use super::{Result, Sqlite, StoreError, Tables};

/// "THRG", in the file's header.
pub(super) const APPLICATION: i64 = 0x5448_5247;

impl Sqlite {
    /// Makes the file and its folder if they are missing. An error does not name the file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, &[])
    }

    pub fn open_with(path: &Path, tables: &[Tables]) -> Result<Self> {
        let lock = lock(path)?;
        let path = path.canonicalize().map_err(io)?;
        // SQLite would discard that log, and begin an empty realm.
        let is_filled = |path: &Path| path.metadata().is_ok_and(|facts| facts.len() > 0);
        if !is_filled(&path) && is_filled(&beside(&path, "-wal")) {
            return Err(StoreError(
                "it is empty or was removed, but its -wal file holds writes; restore it from a backup, \
                 or remove that file too to begin a new realm"
                    .into(),
            ));
        }
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Full)
            // On macOS, a plain fsync leaves the data in the drive's cache.
            .pragma("fullfsync", "ON")
            .pragma("checkpoint_fullfsync", "ON")
            // Or an erased account could be read from the free parts of the file.
            .pragma("secure_delete", "ON")
            .foreign_keys(true)
            .busy_timeout(Duration::from_secs(2))
            .thread_name(|_| "sqlite".into())
            .disable_statement_logging();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(io)?;
        let mut connection = runtime.block_on(options.connect()).map_err(explain)?;
        let prepared = runtime.block_on(prepare(&mut connection, tables));
        let store = Self { connection: Some(connection), runtime, _lock: lock };
        prepared.map(|()| store)
    }
}

pub(super) fn io(error: std::io::Error) -> StoreError {
    StoreError(error.to_string())
}

/// The file whose name is the database's with this ending.
pub(super) fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// Puts a file, or a folder's list of names, on the disk. Windows cannot open a folder.
pub(super) fn sync(path: &Path) -> std::io::Result<()> {
    if path.is_file() {
        File::options().write(true).open(path)?.sync_all()
    } else if cfg!(unix) {
        File::open(path)?.sync_all()
    } else {
        Ok(())
    }
}

/// Makes a folder and those above it, so that they outlast a loss of power as the files in them will.
pub(super) fn make_folder(folder: &Path) -> Result<()> {
    let make = || {
        let folder = std::path::absolute(Path::new(".").join(folder))?;
        let missing = folder.ancestors().take_while(|it| !it.exists()).count();
        fs::create_dir_all(&folder)?;
        folder.ancestors().skip(1).take(missing).try_for_each(sync)
    };
    make().map_err(|error| StoreError(format!("cannot make its folder: {error}")))
}

pub(super) fn lock(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    // Windows cannot lock a file that is open only for appending.
    options.create(true).truncate(false).read(true).write(true);
    // The file holds password hashes. SQLite gives its log the same permissions.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if let Some(folder) = path.parent() {
        make_folder(folder)?;
    }
    if !path.exists() {
        options.open(path).map_err(io)?;
    }
    // Through any links, so that two spellings of one database share a lock.
    let file = options.open(beside(&path.canonicalize().map_err(io)?, ".lock")).map_err(io)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(StoreError("another server is using it; stop that one, or choose another data folder".into()))
        }
        Err(TryLockError::Error(error)) => Err(io(error)),
    }
}

fn damaged(cause: &str) -> StoreError {
    StoreError(format!("it is damaged or is not a database ({cause}); restore it from a backup"))
}

pub(super) fn explain(error: sqlx::Error) -> StoreError {
    const CORRUPT: i32 = 11;
    const NOT_A_DATABASE: i32 = 26;
    // The log's index is the first file that an opening grows.
    const INDEX_CANNOT_GROW: i32 = 4874;
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    let error = StoreError::from(error);
    if matches!(code.map(|code| code & 0xff), Some(CORRUPT | NOT_A_DATABASE)) {
        damaged(&error.0)
    } else if code == Some(INDEX_CANNOT_GROW) {
        StoreError(format!("the disk is full, or failing ({error})"))
    } else {
        error
    }
}

pub(super) async fn check(db: &mut SqliteConnection, pragma: &'static str) -> Result<()> {
    let verdict: String = query_scalar(pragma).fetch_one(db).await.map_err(explain)?;
    if verdict == "ok" { Ok(()) } else { Err(damaged(verdict.lines().last().unwrap_or_default())) }
}

async fn prepare(db: &mut SqliteConnection, tables: &[Tables]) -> Result<()> {
    // Nothing is written until the file is known to be sound and ours.
    check(db, "PRAGMA quick_check(1)").await?;
    let application: i64 = query_scalar("PRAGMA application_id").fetch_one(&mut *db).await?;
    if application != APPLICATION {
        if query("SELECT 1 FROM sqlite_schema").fetch_optional(&mut *db).await?.is_some() {
            return Err(StoreError("it is another program's database".into()));
        }
        query(AssertSqlSafe(format!("PRAGMA application_id = {APPLICATION}"))).execute(&mut *db).await?;
    }
    query("PRAGMA journal_mode = WAL").execute(&mut *db).await?;

    migrations::run(Dialect::Sqlite, &mut *db, tables).await?;

    query(super::END_LEASES).execute(db).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    /// Windows locks only a handle that may read or overwrite.
    #[test]
    fn the_lock_file_is_open_for_more_than_appending() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(super::lock(&folder.path().join("realm.db")).unwrap().read(&mut [0]).unwrap(), 0);
    }
}
