//! The store on PostgreSQL: one connection, which is made again whenever it is in doubt.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{ConnectOptions, Connection, PgConnection, Row, TypeInfo, ValueRef, query, query_scalar, raw_sql};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::StoreError;
use super::db::{Failure, Field, Store, Trouble, bind};
use super::migrations::{self, Dialect};

/// For connecting, and for each statement. Past it the database counts as away.
const PATIENCE: Duration = Duration::from_secs(5);

const SESSION: &str = "
    SET default_transaction_isolation = serializable;
    -- A scan of a whole table, however small, conflicts with every other writer of it.
    SET enable_seqscan = off;
    SET jit = off;
    -- A frozen store process must not keep its locks.
    SET idle_in_transaction_session_timeout = '3s';
    SET lock_timeout = '4s';
    -- Whatever the server's default, an answered write is on its disk.
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';";

pub(crate) struct Postgres {
    options: PgConnectOptions,
    pub(super) connection: Option<PgConnection>,
    pub(super) runtime: Runtime,
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = self.runtime.block_on(async { timeout(PATIENCE, connection.close()).await });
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
    /// Connects, and makes or migrates the tables. An error names the database, but no password.
    pub(crate) fn open(url: &str) -> Result<Self, StoreError> {
        // Neither the error nor sqlx's warning about an unknown parameter may quote the URL.
        let options =
            tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), || url.parse());
        let options: PgConnectOptions = options.map_err(|_| {
            StoreError(
                "the store's URL is not like postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE; \
                        write / ? # in a password as %2F %3F %23"
                    .into(),
            )
        })?;
        let place = format!("PostgreSQL at {}:{}", options.get_host(), options.get_port());
        let named = |error: StoreError| StoreError(format!("{place}: {error}"));
        let options = options.application_name("throng").disable_statement_logging();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| StoreError(error.to_string()))?;
        let mut store = Self { options, connection: None, runtime };
        let mut connection = store.connect().map_err(named)?;
        store.runtime.block_on(prepare(&mut connection)).map_err(named)?;
        store.connection = Some(connection);
        store.run(async |db| raw_sql(SESSION).execute(db).await).map_err(|failure| named(failure.1))?;
        Ok(store)
    }

    fn connect(&self) -> Result<PgConnection, StoreError> {
        let connected = self.runtime.block_on(async { timeout(PATIENCE, self.options.connect()).await });
        Ok(connected.map_err(|_| StoreError("it does not answer".into()))??)
    }

    fn run<T>(&mut self, work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>) -> Result<T, Failure> {
        let connection = self.connection.as_mut().ok_or_else(|| outage("the connection was lost"))?;
        let outcome = match self.runtime.block_on(async { timeout(PATIENCE, work(connection)).await }) {
            Ok(outcome) => outcome.map_err(classify),
            Err(_) => Err(outage("it does not answer")),
        };
        if matches!(outcome, Err(Failure(Trouble::Outage, _))) {
            self.connection = None;
        }
        outcome
    }
}

async fn prepare(db: &mut PgConnection) -> Result<(), StoreError> {
    let encoding: String = query_scalar("SHOW server_encoding").fetch_one(&mut *db).await?;
    if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        return Err(StoreError(format!("its encoding is {encoding}, which cannot hold all names; use UTF8")));
    }
    raw_sql("SET client_min_messages = warning").execute(&mut *db).await?;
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
    migrations::run(Dialect::Postgres, db).await
}

impl Store for Postgres {
    fn begin(&mut self, alone: bool) -> Result<(), Failure> {
        // The lock comes before the snapshot, so a transaction that runs alone cannot meet a conflict.
        let begin = match alone {
            true => "BEGIN; LOCK TABLE instances IN EXCLUSIVE MODE",
            false => "BEGIN; LOCK TABLE instances IN ROW EXCLUSIVE MODE",
        };
        if self.connection.is_none() {
            self.connection = Some(self.connect().map_err(outage)?);
            if let Err(failure) = self.run(async |db| raw_sql(SESSION).execute(db).await) {
                self.connection = None;
                return Err(failure);
            }
        }
        self.run(async |db| raw_sql(begin).execute(db).await).map(drop)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        self.run(async |db| Ok(bind(query(sql), values).execute(db).await?.rows_affected()))
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        self.run(async |db| bind(query(sql), values).fetch_all(db).await?.iter().map(fields).collect())
    }

    fn is_remote(&self) -> bool {
        true
    }
}
