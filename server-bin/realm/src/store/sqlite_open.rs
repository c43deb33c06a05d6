//! Opening a SQLite database: one server at a time, and only a sound file of a version that we know.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection, query, query_scalar};

use super::migrations::{self, Dialect};
use super::{Result, Sqlite, StoreError};

/// "THRG", in the file's header.
const APPLICATION: i64 = 0x5448_5247;

impl Sqlite {
    /// Makes the file and its folder if they are missing. An error does not name the file.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let lock = lock(path)?;
        let options = SqliteConnectOptions::new()
            .filename(path.canonicalize().map_err(io)?)
            .synchronous(SqliteSynchronous::Full)
            .foreign_keys(true)
            .busy_timeout(Duration::from_secs(2))
            .thread_name(|_| "sqlite".into())
            .disable_statement_logging();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(io)?;
        let mut connection = runtime.block_on(options.connect()).map_err(explain)?;
        let prepared = runtime.block_on(prepare(&mut connection));
        let store = Self { connection: Some(connection), runtime, _lock: lock };
        prepared.map(|()| store)
    }
}

fn io(error: std::io::Error) -> StoreError {
    StoreError(error.to_string())
}

fn lock(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    options.create(true).append(true);
    // The file holds password hashes. SQLite gives its log the same permissions.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if let Some(folder) = path.parent() {
        let made = DirBuilder::new().recursive(true).create(folder);
        made.map_err(|error| StoreError(format!("cannot make its folder: {error}")))?;
    }
    if !path.exists() {
        options.open(path).map_err(io)?;
    }
    // Through any links, so that two spellings of one database share a lock.
    let mut name = path.canonicalize().map_err(io)?.into_os_string();
    name.push(".lock");
    let file = options.open(name).map_err(io)?;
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

fn explain(error: sqlx::Error) -> StoreError {
    const CORRUPT: i32 = 11;
    const NOT_A_DATABASE: i32 = 26;
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    let error = StoreError::from(error);
    if matches!(code.map(|code| code & 0xff), Some(CORRUPT | NOT_A_DATABASE)) {
        damaged(&error.0)
    } else {
        error
    }
}

async fn prepare(db: &mut SqliteConnection) -> Result<()> {
    // Nothing is written until the file is known to be sound and ours.
    let verdict: String = query_scalar("PRAGMA quick_check(1)").fetch_one(&mut *db).await.map_err(explain)?;
    if verdict != "ok" {
        return Err(damaged(verdict.lines().last().unwrap_or_default()));
    }
    let application: i64 = query_scalar("PRAGMA application_id").fetch_one(&mut *db).await?;
    if application != APPLICATION {
        if query("SELECT 1 FROM sqlite_schema").fetch_optional(&mut *db).await?.is_some() {
            return Err(StoreError("it is another program's database".into()));
        }
        query(AssertSqlSafe(format!("PRAGMA application_id = {APPLICATION}"))).execute(&mut *db).await?;
    }
    query("PRAGMA journal_mode = WAL").execute(&mut *db).await?;

    migrations::run(Dialect::Sqlite, &mut *db).await?;

    // We hold the lock, so these leases are a former run's. Ending one early is safe: epochs do the fencing.
    query("UPDATE instances SET lease_until = 0 WHERE lease_until > 0").execute(db).await?;
    Ok(())
}
