//! The realm's own SQL on a SQLite in memory, behind connections that fail.
//!
//! Not the server's driver, which gives each connection a thread.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, params_from_iter};
use throng_runtime::Time;
use throng_runtime::threads::lock;
use throng_store::internal::{Failure, Field, MIGRATIONS, Store, Trouble};
use throng_store::{Parameter, Row, StoreError, Tables};

use super::Sabotage;

/// Each write that was committed, with the character's row as it was then.
const WITNESSES: &str = "
    CREATE TABLE seen_saves (character, name, epoch, owner, revision, saved);
    CREATE TRIGGER see_saves AFTER UPDATE OF saved ON characters BEGIN
        INSERT INTO seen_saves VALUES (old.id, old.name, old.epoch, old.owner, new.revision, new.saved);
    END;
    CREATE TABLE seen_audit (operation, character, name, epoch, asset, amount, balance);
    CREATE TRIGGER see_audit AFTER INSERT ON audit BEGIN
        INSERT INTO seen_audit SELECT new.operation, id, name, epoch, new.asset, new.amount, new.balance
        FROM characters WHERE id = new.character;
    END;";

/// Each share is of the transactions.
#[derive(Clone, Copy, Default)]
pub struct StoreWeather {
    pub down: bool,
    /// Undone at some statement, by a conflict or a lost connection.
    pub failing: f32,
    /// Committed, though the store service is told that its connection was lost.
    pub doubtful: f32,
}

pub(super) struct Disk {
    connection: Connection,
    random: Rng,
    sabotage: Option<Sabotage>,
    pub(super) weather: StoreWeather,
    /// Statements until this transaction fails, if it is to.
    fuse: Option<u32>,
    pub(super) commits: u64,
    pub(super) failed: u64,
    pub(super) doubted: u64,
}

/// A connection. Transactions cannot overlap, since each is within one frame of one service.
#[derive(Clone)]
pub(super) struct Database {
    pub(super) disk: Arc<Mutex<Disk>>,
    pub(super) is_remote: bool,
    /// The true time, from which each process's clock may differ.
    pub(super) clock: Arc<Mutex<Time>>,
}

fn failure(trouble: Trouble, cause: impl ToString) -> Failure {
    Failure(trouble, StoreError(cause.to_string()))
}

impl Database {
    pub(super) fn new(random: Rng, sabotage: Option<Sabotage>, plugins: &[Tables]) -> rusqlite::Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.set_prepared_statement_cache_capacity(256);
        connection.execute_batch("PRAGMA foreign_keys = ON")?;
        for tables in MIGRATIONS
            .iter()
            .map(|[sqlite, _]| *sqlite)
            .chain(plugins.iter().flat_map(Tables::sqlite_migrations))
        {
            connection.execute_batch(&weaken(tables, sabotage))?;
        }
        connection.execute_batch(WITNESSES)?;
        let weather = StoreWeather::default();
        let disk =
            Disk { connection, random, sabotage, weather, fuse: None, commits: 0, failed: 0, doubted: 0 };
        Ok(Self { disk: Arc::new(Mutex::new(disk)), is_remote: false, clock: Arc::default() })
    }

    /// The simulator's own statement, which never fails on purpose.
    pub(super) fn look<T>(&self, sql: &str, values: impl rusqlite::Params) -> Vec<T>
    where
        T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
    {
        let disk = lock(&self.disk);
        let rows = disk
            .connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(values, |row| T::try_from(row))?.collect());
        rows.unwrap_or_else(|error| panic!("{error}: {sql}"))
    }
}

/// A simulated realm's database between two transactions, for an invariant to read.
pub struct Snapshot<'a>(pub(super) &'a Database);

impl Snapshot<'_> {
    /// Every row of a query, which is written as for the store.
    pub fn all<R: Row>(&self, sql: &str, values: &[&dyn Parameter]) -> Result<Vec<R>, String> {
        let rows = lock(&self.0.disk).run(sql, values.iter().map(|value| value.field()).collect());
        let rows = rows.map_err(|Failure(_, error)| format!("{error}: {sql}"))?.into_iter().map(R::read);
        rows.collect::<Option<_>>().ok_or_else(|| format!("a row has the wrong types for: {sql}"))
    }

    /// Its first row. It is an error if it has none.
    pub fn one<R: Row>(&self, sql: &str, values: &[&dyn Parameter]) -> Result<R, String> {
        self.all(sql, values)?.into_iter().next().ok_or_else(|| format!("there is no row for: {sql}"))
    }
}

/// The statement as a database would run it that ignored a safeguard.
fn weaken(sql: &str, sabotage: Option<Sabotage>) -> std::borrow::Cow<'_, str> {
    match sabotage {
        Some(Sabotage::Fencing) => sql.replace("AND epoch = $2", "AND $2 = $2").into(),
        Some(Sabotage::Idempotence) => sql
            .replace("UNIQUE (instance, entity, tick, seq)", "CHECK (1)")
            .replace("FROM operations WHERE instance", "FROM operations WHERE 0 AND instance")
            .into(),
        Some(Sabotage::Escrow) => {
            sql.replace("DELETE FROM owner_holdings WHERE", "DELETE FROM owner_holdings WHERE 0 AND").into()
        }
        _ => sql.into(),
    }
}

impl Disk {
    fn burn(&mut self, is_commit: bool) -> Result<(), Failure> {
        match &mut self.fuse {
            Some(left @ 1..) if !is_commit => *left -= 1,
            Some(_) => {
                (self.fuse, self.failed) = (None, self.failed + 1);
                let trouble = if self.random.bool() { Trouble::Conflict } else { Trouble::Outage };
                return Err(failure(trouble, "the transaction was undone"));
            }
            None => {}
        }
        Ok(())
    }

    fn run(&self, sql: &str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        let run = || {
            let mut statement = self.connection.prepare_cached(&weaken(sql, self.sabotage))?;
            // SQLite takes `$2` for a name, and numbers names as it meets them.
            let values = (1..=statement.parameter_count()).map(|index| {
                let number = statement.parameter_name(index).and_then(|it| it[1..].parse::<usize>().ok());
                match values[number.unwrap_or(index) - 1].clone() {
                    Field::Integer(value) => Value::from(value),
                    Field::Text(value) => value.into(),
                    Field::Bytes(value) => value.into(),
                }
            });
            let (values, columns) = (Vec::from_iter(values), statement.column_count());
            let field = |row: &rusqlite::Row, index| match row.get_ref(index)? {
                ValueRef::Text(_) => row.get(index).map(Field::Text),
                ValueRef::Blob(_) => row.get(index).map(Field::Bytes),
                _ => row.get(index).map(Field::Integer),
            };
            statement
                .query_map(params_from_iter(values), |row| (0..columns).map(|it| field(row, it)).collect())?
                .collect::<rusqlite::Result<_>>()
        };
        run().map_err(|error| failure(Trouble::Request, error))
    }
}

impl Store for Database {
    fn begin(&mut self, _alone: bool) -> Result<(), Failure> {
        let disk = &mut *lock(&self.disk);
        if disk.weather.down {
            return Err(failure(Trouble::Outage, "the database is away"));
        }
        disk.fuse = (disk.random.f32() < disk.weather.failing).then(|| disk.random.u32(..8));
        disk.run("BEGIN", Vec::new()).map(drop)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        let (disk, is_commit) = (&mut *lock(&self.disk), sql == "COMMIT");
        if sql != "ROLLBACK" {
            disk.burn(is_commit)?;
        }
        disk.run(sql, values)?;
        disk.commits += u64::from(is_commit);
        if is_commit && disk.random.f32() < disk.weather.doubtful {
            disk.doubted += 1;
            return Err(failure(Trouble::Outage, "the connection was lost during a commit"));
        }
        Ok(disk.connection.changes())
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        let disk = &mut *lock(&self.disk);
        disk.burn(false)?;
        disk.run(sql, values)
    }

    fn now(&self) -> Option<Time> {
        Some(*lock(&self.clock))
    }

    fn is_remote(&self) -> bool {
        self.is_remote
    }
}
