//! The store on PostgreSQL: one connection, which is made again whenever it is in doubt.
//!
//! A pooler may give each transaction another session of the server. So settings last for a transaction,
//! and statements are kept prepared only while the session is known to be ours.

mod connect;
mod tls;
mod url;

use std::time::{Duration, Instant};

use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, TypeInfo, ValueRef, query, query_scalar, raw_sql};
use throng_runtime::Time;
use throng_runtime::limits::RETRY;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::db::{Failure, Field, Store, Trouble, bind};
use super::migrations::{self, Dialect};
use super::{StoreError, Tables};
use crate::limits::DATABASE_PATIENCE;
use connect::Statements;
use url::Target;

/// Whatever the server's default, an answered write is on its disk. It is a column of a `SELECT`.
pub(super) const DURABLE: &str = "CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// A connection that leaves the schema as it is.
pub(super) async fn connect_to_read(url: &str) -> Result<PgConnection, StoreError> {
    Ok(Target::parse(url, &|name| std::env::var(name).ok())?.connect(Statements::Unnamed, None).await?.1)
}

const BEGIN: &str = "
    BEGIN ISOLATION LEVEL SERIALIZABLE;
    -- A scan of a whole table, however small, conflicts with every other writer of it.
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off;
    -- A frozen store process must not keep its locks.
    SET LOCAL idle_in_transaction_session_timeout = '3s';
    SET LOCAL lock_timeout = '4s'";

/// Gives the session a mark of its own and answers it, unless another connection has used the session.
const MARK_SESSION: &str = "
    SELECT CASE WHEN coalesce(current_setting('throng.session', true), '') = ''
           THEN set_config('throng.session', concat(pg_backend_pid(), ' ', clock_timestamp()), false) END";

/// How long after a timeout it fails at once. The requests that have piled up meanwhile then go to another store, and do
/// not wait out a second timeout here. It ends before they would be sent again.
const AFTER_TIMEOUT: Duration = RETRY.checked_div(2).unwrap();

pub struct Postgres {
    target: Target,
    connection: Option<PgConnection>,
    /// The host of that connection, or of the last.
    host: Option<usize>,
    /// When the last timeout ended, and the error that it gave.
    timed_out: Option<(Instant, String)>,
    /// `Unnamed` for good, once a pooler has been seen to share sessions.
    statements: Statements,
    /// Of the session in which this connection's statements are prepared.
    mark: Option<String>,
    now: Time,
    pub(super) runtime: Runtime,
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.close(connection);
        }
    }
}

fn outage(cause: impl std::fmt::Display) -> Failure {
    Failure(Trouble::Outage, StoreError(format!("the database is out of reach: {cause}")))
}

fn classify(error: sqlx::Error) -> Failure {
    let code = error.as_database_error().and_then(|error| error.code()).map(String::from);
    match (code.as_deref(), &error) {
        // Serialisation, deadlock, a lock not had, and a key that another has just inserted.
        (Some("40001" | "40P01" | "55P03" | "23505"), _) => Failure(Trouble::Conflict, error.into()),
        // Connections, resources, shutdown, system errors; a session ended, or one on a replica.
        (Some(code), _)
            if ["08", "53", "57", "58", "25P03", "25006"].iter().any(|it| code.starts_with(it)) =>
        {
            outage(StoreError::from(error))
        }
        (Some(_), _) | (_, sqlx::Error::ColumnDecode { .. }) => Failure(Trouble::Request, error.into()),
        _ => outage(error),
    }
}

pub(super) fn fields(row: &PgRow) -> sqlx::Result<Vec<Field>> {
    let field = |index| match row.try_get_raw(index)?.type_info().name() {
        "TEXT" => row.try_get(index).map(Field::Text),
        "BYTEA" => row.try_get(index).map(Field::Bytes),
        "INT4" => row.try_get(index).map(|it: Option<i32>| Field::Integer(it.map(i64::from))),
        "BOOL" => row.try_get(index).map(|it: Option<bool>| Field::Integer(it.map(i64::from))),
        _ => row.try_get(index).map(Field::Integer),
    };
    (0..row.len()).map(field).collect()
}

impl Postgres {
    /// Makes or migrates the tables. An error names the database, but no password.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Self::open_with(url, &[])
    }

    pub fn open_with(url: &str, plugins: &[Tables]) -> Result<Self, StoreError> {
        let target = Target::parse(url, &|name| std::env::var(name).ok())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| StoreError(error.to_string()))?;
        let (connection, host, timed_out, mark, now) = Default::default();
        let store =
            Self { target, connection, host, timed_out, statements: Statements::Named, mark, now, runtime };
        let mut connection = store.connect_once()?;
        store
            .runtime
            .block_on(prepare(&mut connection, plugins))
            .map_err(|cause| url::at(&store.target.hosts, cause))?;
        store.close(connection);
        Ok(store)
    }

    /// A connection for one transaction, which leaves nothing in its session.
    pub(super) fn connect_once(&self) -> Result<PgConnection, StoreError> {
        Ok(self.runtime.block_on(self.target.connect(Statements::Unnamed, None))?.1)
    }

    pub(super) fn close(&self, connection: PgConnection) {
        let _ = self.runtime.block_on(async { timeout(DATABASE_PATIENCE, connection.close()).await });
    }

    fn run<T>(&mut self, work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>) -> Result<T, Failure> {
        let connection = self.connection.as_mut().ok_or_else(|| outage("the connection was lost"))?;
        let outcome = match self
            .runtime
            .block_on(async { timeout(DATABASE_PATIENCE, work(connection)).await })
        {
            Ok(outcome) => outcome.map_err(classify),
            Err(_) => Err(outage(&self.timed_out.insert((Instant::now(), "it does not answer".into())).1)),
        };
        if matches!(outcome, Err(Failure(Trouble::Outage, _))) {
            self.connection = None;
        }
        outcome
    }

    fn try_begin(&mut self, alone: bool) -> Result<(), Failure> {
        if self.connection.is_none() {
            if let Some((_, cause)) = self.timed_out.as_ref().filter(|it| it.0.elapsed() < AFTER_TIMEOUT) {
                return Err(outage(cause));
            }
            let began = Instant::now();
            let connected = self.runtime.block_on(self.target.connect(self.statements, self.host));
            let cause = connected.as_ref().err().filter(|_| began.elapsed() >= self.target.connect_timeout);
            self.timed_out = cause.map(|cause| (Instant::now(), cause.to_string()));
            let (host, connection) = connected.map_err(outage)?;
            (self.host, self.connection, self.mark) = (Some(host), Some(connection), None);
            if self.statements == Statements::Named {
                self.mark = self.run(async |db| raw_sql(MARK_SESSION).fetch_one(db).await?.try_get(0))?;
            }
        }
        // The lock comes before the snapshot, so a transaction that runs alone cannot meet a conflict.
        let begin = format!(
            "{BEGIN}; LOCK TABLE instances IN {} MODE;
             SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint,
                    current_setting('transaction_read_only')::bool, current_setting('throng.session', true), {DURABLE}",
            if alone { "EXCLUSIVE" } else { "ROW EXCLUSIVE" }
        );
        let (millis, is_read_only, mark): (i64, bool, Option<String>) = self.run(async |db| {
            let row = raw_sql(AssertSqlSafe(begin)).fetch_one(db).await?;
            Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?))
        })?;
        if is_read_only {
            return Err(Failure(Trouble::Request, StoreError("it has become read-only".into())));
        }
        // Here a statement's name could be missing, or stand for another store's SQL.
        if self.statements == Statements::Named && (self.mark.is_none() || mark != self.mark) {
            tracing::info!("PostgreSQL is pooled by transaction, so each statement is prepared anew");
            (self.connection, self.statements) = (None, Statements::Unnamed);
            return self.try_begin(alone);
        }
        self.now = Time(Duration::from_millis(millis.unsigned_abs()));
        Ok(())
    }
}

/// One transaction, which the stores of a new cluster run in turn.
async fn prepare(db: &mut PgConnection, plugins: &[Tables]) -> Result<(), StoreError> {
    let begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL client_min_messages = warning;
                 SELECT pg_advisory_xact_lock(hashtext('throng migrations'))";
    let mut db = db.begin_with(begin).await?;
    let encoding: String = query_scalar("SHOW server_encoding").fetch_one(&mut *db).await?;
    if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        return Err(StoreError(format!("its encoding is {encoding}, which cannot hold all names; use UTF8")));
    }
    let tables: Vec<String> =
        query_scalar("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()")
            .fetch_all(&mut *db)
            .await?;
    let has = |name| tables.iter().any(|table| table == name);
    if tables.iter().any(|table| table != "_sqlx_migrations") && !(has("_sqlx_migrations") && has("holdings"))
    {
        return Err(StoreError(
            "it holds another program's tables; give Throng a database of its own".into(),
        ));
    }
    migrations::run(Dialect::Postgres, &mut *db, plugins).await?;
    Ok(db.commit().await?)
}

impl Store for Postgres {
    fn begin(&mut self, alone: bool) -> Result<(), Failure> {
        self.try_begin(alone).map_err(|failure| match failure {
            // No request is at fault yet. The server is unfit, as a standby is, and another may not be.
            Failure(Trouble::Request, cause) => {
                self.connection = None;
                outage(cause)
            }
            other => other,
        })
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        let done = self.run(async |db| match values.is_empty() {
            // Unprepared, since a `ROLLBACK` may come before the session has been checked.
            true => raw_sql(sql).execute(db).await,
            false => bind(query(sql), values).execute(db).await,
        });
        Ok(done?.rows_affected())
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        self.run(async |db| bind(query(sql), values).fetch_all(db).await?.iter().map(fields).collect())
    }

    fn now(&self) -> Option<Time> {
        Some(self.now)
    }

    fn is_remote(&self) -> bool {
        true
    }
}
