//! The store on SQLite.

use std::fs::File;

use sqlx::sqlite::SqliteRow;
use sqlx::{Connection, Row, SqliteConnection, TypeInfo, ValueRef, query};
use throng_runtime::Time;
use tokio::runtime::Runtime;

use super::StoreError;
use super::db::{Failure, Field, Store, Trouble, bind};

pub struct Sqlite {
    /// `None` only while it is dropped.
    pub(super) connection: Option<SqliteConnection>,
    pub(super) runtime: Runtime,
    /// Locked until the process ends, however it ends.
    pub(super) _lock: File,
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        // Closing folds the write-ahead log into the database, which leaves one file to copy.
        if let Some(connection) = self.connection.take() {
            let _ = self.runtime.block_on(connection.close());
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(error) => Self(error.message().into()),
            None => Self(error.to_string()),
        }
    }
}

impl Sqlite {
    fn parts(&mut self) -> (&Runtime, &mut SqliteConnection) {
        (&self.runtime, self.connection.as_mut().expect("an open store has a connection"))
    }
}

fn failure(error: sqlx::Error) -> Failure {
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    // Busy, read-only, an error of the disk, a full one, and a file that cannot be opened.
    let outage = matches!(code.map(|code| code & 0xff), Some(5 | 8 | 10 | 13 | 14));
    Failure(if outage { Trouble::Outage } else { Trouble::Request }, error.into())
}

pub(super) fn fields(row: &SqliteRow) -> sqlx::Result<Vec<Field>> {
    let field = |index| match row.try_get_raw(index)?.type_info().name() {
        "TEXT" => row.try_get(index).map(Field::Text),
        "BLOB" => row.try_get(index).map(Field::Bytes),
        _ => row.try_get(index).map(Field::Integer),
    };
    (0..row.len()).map(field).collect()
}

// Not sqlx's transaction, which loses count when SQLite rolls back by itself, as on a full disk.
impl Store for Sqlite {
    fn begin(&mut self, _alone: bool) -> Result<(), Failure> {
        self.execute("BEGIN IMMEDIATE", Vec::new()).map(drop)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        let (runtime, connection) = self.parts();
        Ok(runtime.block_on(bind(query(sql), values).execute(connection)).map_err(failure)?.rows_affected())
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        let (runtime, connection) = self.parts();
        let rows = runtime.block_on(bind(query(sql), values).fetch_all(connection));
        rows.and_then(|rows| rows.iter().map(fields).collect()).map_err(failure)
    }

    fn now(&self) -> Option<Time> {
        Some(Time::wall_clock())
    }
}
