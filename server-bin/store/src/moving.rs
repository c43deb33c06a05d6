//! Moving a realm from SQLite to PostgreSQL. It finds the tables by itself, so none can be forgotten.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, PgConnection, SqliteConnection, query, query_as, query_scalar, raw_sql};
use throng_runtime::RealmError;

use super::db::{Field, bind};
use super::{Postgres, Result, Sqlite, StoreError, Tables, postgres, sqlite};
use crate::settings::Location;

/// Rows in one INSERT.
const BATCH: usize = 500;

/// Copies the SQLite database `from` into the empty PostgreSQL database at the URL `to`, and returns
/// the number of rows in each table. It is one transaction, which commits only if every row reads
/// back the same. The source keeps its rows, and no server may be using it. `tables` are the plugins'.
pub fn move_to_postgres(
    from: &Path,
    to: &str,
    tables: &[Tables],
) -> std::result::Result<BTreeMap<String, u64>, RealmError> {
    let Ok(Location::Postgres(to)) = Location::parse(to) else {
        return Err(RealmError("give the new store as postgres://USER:PASSWORD@HOST/DATABASE".into()));
    };
    let named = |cause: &dyn std::fmt::Display| RealmError(format!("{}: {cause}", from.display()));
    // Opening would make a missing one, and an empty realm would be moved.
    if from.metadata().map_err(|error| named(&error))?.len() == 0 {
        return Err(named(&"it is empty"));
    }
    let mut source = Sqlite::open_with(from, tables).map_err(|error| named(&error))?;
    let target = Postgres::open_with(to, tables).map_err(RealmError::new)?;
    let old = source.connection.as_mut().expect("an open store has a connection");
    let mut new = target.connect_once().map_err(RealmError::new)?;
    let moved = target.runtime.block_on(copy(old, &mut new));
    target.close(new);
    moved.map_err(|error| RealmError(format!("cannot move the realm: {error}")))
}

/// How many rows, and a hash of them in which their order does not count.
#[derive(Default, PartialEq)]
struct Tally(u64, u64);

impl Tally {
    fn add(&mut self, row: &[Field]) {
        let mut hasher = DefaultHasher::new();
        row.hash(&mut hasher);
        *self = Self(self.0 + 1, self.1.wrapping_add(hasher.finish()));
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

async fn copy(old: &mut SqliteConnection, new: &mut PgConnection) -> Result<BTreeMap<String, u64>> {
    // In the order of their making, in which each refers only to earlier ones.
    let tables: Vec<String> = query_scalar(
        "SELECT name FROM sqlite_schema
         WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_sqlx_migrations*' ORDER BY rowid",
    )
    .fetch_all(&mut *old)
    .await?;
    let all = tables.iter().map(|table| quoted(table)).collect::<Vec<_>>().join(", ");
    let begin = format!(
        "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = '4s';
         LOCK TABLE {all}; SELECT {}",
        postgres::DURABLE
    );
    raw_sql(AssertSqlSafe(begin)).execute(&mut *new).await?;
    for table in &tables {
        let any = AssertSqlSafe(format!("SELECT 1 FROM {} LIMIT 1", quoted(table)));
        if query(any).fetch_optional(&mut *new).await?.is_some() {
            return Err(StoreError(format!("PostgreSQL already holds a realm, with rows in `{table}`")));
        }
    }
    let mut counts = BTreeMap::new();
    for table in tables {
        let rows =
            copy_table(old, new, &table).await.map_err(|error| StoreError(format!("{table}: {error}")))?;
        counts.insert(table, rows);
    }
    // From the counters and not the rows, so that the id of something deleted is not issued again.
    let counters: Vec<(String, i64, String)> = query_as(
        "SELECT counter.name, seq, (SELECT name FROM pragma_table_info(counter.name) WHERE pk = 1)
         FROM sqlite_sequence AS counter WHERE seq > 0",
    )
    .fetch_all(old)
    .await?;
    for (table, last, column) in counters {
        let set = query("SELECT setval(pg_get_serial_sequence($1, $2), $3)");
        set.bind(quoted(&table)).bind(column).bind(last).execute(&mut *new).await?;
    }
    raw_sql("COMMIT").execute(new).await?;
    Ok(counts)
}

async fn copy_table(old: &mut SqliteConnection, new: &mut PgConnection, table: &str) -> Result<u64> {
    let columns: Vec<(String, String)> = query_as("SELECT name, upper(type) FROM pragma_table_info($1)")
        .bind(table)
        .fetch_all(&mut *old)
        .await?;
    let names = columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ");
    let select = format!("SELECT {names} FROM {}", quoted(table));
    // SQLite's nulls have no type.
    let typed = |(field, (_, kind)): (Field, &(String, String))| match (field, &**kind) {
        (Field::Integer(None), "TEXT") => Field::Text(None),
        (Field::Integer(None), "BLOB" | "BYTEA") => Field::Bytes(None),
        (field, _) => field,
    };

    let mut written = Tally::default();
    let mut batches = query(AssertSqlSafe(select.clone())).fetch(old).try_chunks(BATCH);
    while let Some(batch) = batches.try_next().await.map_err(|error| error.1)? {
        let (mut values, mut tuples) = (Vec::new(), Vec::new());
        for row in &batch {
            let row: Vec<_> = sqlite::fields(row)?.into_iter().zip(&columns).map(typed).collect();
            written.add(&row);
            let places: Vec<_> = (1..=row.len()).map(|place| format!("${}", values.len() + place)).collect();
            tuples.push(format!("({})", places.join(", ")));
            values.extend(row);
        }
        let insert = format!("INSERT INTO {} ({names}) VALUES {}", quoted(table), tuples.join(", "));
        bind(query(AssertSqlSafe(insert)), values).execute(&mut *new).await?;
    }

    let mut read = Tally::default();
    let mut rows = query(AssertSqlSafe(select)).fetch(new);
    while let Some(row) = rows.try_next().await? {
        read.add(&postgres::fields(&row)?);
    }
    if read == written { Ok(read.0) } else { Err(StoreError("its rows do not read back the same".into())) }
}
