//! A transaction on either database, so that each request's SQL is written once.

use sqlx::query::Query;
use sqlx::{Database, Encode, Type};
use throng_net::shard::InstanceId;
use throng_runtime::threads::lock;
use throng_runtime::{AccountId, Time};

use super::{Cache, CharacterId, ItemId, Result, StoreError, Tables};

/// A parameter or a column's value. A null keeps its type, since PostgreSQL asks for it.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Field {
    Integer(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

pub(super) fn bind<'q, D: Database>(
    query: Query<'q, D, D::Arguments>,
    values: Vec<Field>,
) -> Query<'q, D, D::Arguments>
where
    Option<i64>: for<'t> Encode<'t, D> + Type<D>,
    Option<String>: for<'t> Encode<'t, D> + Type<D>,
    Option<Vec<u8>>: for<'t> Encode<'t, D> + Type<D>,
{
    values.into_iter().fold(query, |query, value| match value {
        Field::Integer(value) => query.bind(value),
        Field::Text(value) => query.bind(value),
        Field::Bytes(value) => query.bind(value),
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// This statement is at fault, and others would succeed.
    Request,
    /// Another transaction was in the way. Nothing happened, and it can run again.
    Conflict,
    /// The database is out of reach. A commit may or may not have happened.
    Outage,
}

#[derive(Debug)]
pub struct Failure(pub Trouble, pub StoreError);

/// A connection. Its methods block: the store service has a thread of its own.
pub trait Store: Send {
    /// Begins a serialisable transaction. One that is `alone` keeps other store services waiting.
    fn begin(&mut self, alone: bool) -> std::result::Result<(), Failure>;
    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> std::result::Result<u64, Failure>;
    fn fetch(
        &mut self,
        sql: &'static str,
        values: Vec<Field>,
    ) -> std::result::Result<Vec<Vec<Field>>, Failure>;

    /// The database's own time in this transaction. `None` leaves it to a test's virtual clock.
    fn now(&self) -> Option<Time> {
        None
    }

    /// Whether it can go away while nothing is asked of it.
    fn is_remote(&self) -> bool {
        false
    }
}

/// Several store services on one connection. Their transactions must not overlap.
impl<S: Store> Store for std::sync::Arc<std::sync::Mutex<S>> {
    fn begin(&mut self, alone: bool) -> std::result::Result<(), Failure> {
        lock(self).begin(alone)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> std::result::Result<u64, Failure> {
        lock(self).execute(sql, values)
    }

    fn fetch(
        &mut self,
        sql: &'static str,
        values: Vec<Field>,
    ) -> std::result::Result<Vec<Vec<Field>>, Failure> {
        lock(self).fetch(sql, values)
    }
}

/// A transaction. Its SQL keeps to what SQLite and PostgreSQL both speak: `$1`, `RETURNING`, `ON CONFLICT (columns)`,
/// `CASE`, and whole numbers for truth. It is `&'static str`, so nobody's text can become part of it.
pub struct Db<'a> {
    /// By the database's clock, which is the only one that stored times may be compared with.
    pub now: Time,
    pub(super) cache: &'a mut Cache,
    /// What kind the last error was.
    pub(super) trouble: Trouble,
    pub(super) tables: &'a [Tables],
    /// The instances that have new messages in their characters' inboxes.
    pub(super) addressees: Vec<InstanceId>,
    store: &'a mut dyn Store,
    committed: bool,
}

impl Drop for Db<'_> {
    fn drop(&mut self) {
        if !self.committed {
            let _ = self.store.execute("ROLLBACK", Vec::new());
        }
    }
}

impl<'a> Db<'a> {
    /// Dropping it undoes all of it.
    #[doc(hidden)]
    pub fn begin(
        store: &'a mut dyn Store,
        cache: &'a mut Cache,
        now: Time,
        alone: bool,
    ) -> std::result::Result<Self, Failure> {
        let mut db = Self {
            now,
            cache,
            trouble: Trouble::Request,
            tables: &[],
            addressees: Vec::new(),
            store,
            committed: false,
        };
        db.store.begin(alone)?;
        db.now = db.store.now().unwrap_or(now);
        Ok(db)
    }

    #[doc(hidden)]
    pub fn with_tables(mut self, tables: &'a [Tables]) -> Self {
        self.tables = tables;
        self
    }

    /// Returns once the transaction would survive a loss of power.
    #[doc(hidden)]
    pub fn commit(mut self) -> std::result::Result<(), Failure> {
        self.store.execute("COMMIT", Vec::new())?;
        self.committed = true;
        Ok(())
    }

    fn noted(&mut self, Failure(trouble, error): Failure) -> StoreError {
        self.trouble = trouble;
        error
    }

    /// Runs a statement, and returns the number of rows that changed.
    pub fn execute(&mut self, sql: &'static str, values: &[&dyn Parameter]) -> Result<u64> {
        self.store.execute(sql, fields(sql, values)?).map_err(|failure| self.noted(failure))
    }

    /// Every row of a query.
    pub fn all<R: Row>(&mut self, sql: &'static str, values: &[&dyn Parameter]) -> Result<Vec<R>> {
        let rows = self.store.fetch(sql, fields(sql, values)?).map_err(|failure| self.noted(failure))?;
        let rows = rows.into_iter().map(R::read).collect::<Option<_>>();
        rows.ok_or_else(|| StoreError(format!("a row has the wrong types for: {sql}")))
    }

    /// Its first row, if it has one.
    pub fn optional<R: Row>(&mut self, sql: &'static str, values: &[&dyn Parameter]) -> Result<Option<R>> {
        Ok(self.all(sql, values)?.into_iter().next())
    }

    /// Its first row. It is an error if it has none.
    pub fn one<R: Row>(&mut self, sql: &'static str, values: &[&dyn Parameter]) -> Result<R> {
        self.optional(sql, values)?.ok_or_else(|| StoreError(format!("there is no row for: {sql}")))
    }
}

fn fields(sql: &str, values: &[&dyn Parameter]) -> Result<Vec<Field>> {
    // SQLite would write a null for it.
    let next = format!("${}", values.len() + 1);
    if sql.contains(&next) {
        return Err(StoreError(format!("there is no value for {next} in: {sql}")));
    }
    let field = |value: &&dyn Parameter| match value.field() {
        // SQLite would take it, and the realm could then never move to PostgreSQL.
        Field::Text(Some(text)) if text.contains('\0') => {
            Err(StoreError("text must not hold a zero byte".into()))
        }
        field => Ok(field),
    };
    values.iter().map(field).collect()
}

/// A value for a `$1`: a whole number, a truth, text, bytes, an id, or an `Option` of one.
pub trait Parameter {
    #[doc(hidden)]
    fn field(&self) -> Field;
}

/// A type that can be written, and so can its absence.
pub trait Nullable {
    #[doc(hidden)]
    fn or_null(value: Option<&Self>) -> Field;
}

impl<T: Nullable> Parameter for T {
    fn field(&self) -> Field {
        T::or_null(Some(self))
    }
}

impl<T: Nullable + ?Sized> Nullable for &T {
    fn or_null(value: Option<&Self>) -> Field {
        T::or_null(value.copied())
    }
}

impl<T: Nullable> Nullable for Option<T> {
    fn or_null(value: Option<&Self>) -> Field {
        T::or_null(value.and_then(Option::as_ref))
    }
}

impl Nullable for str {
    fn or_null(value: Option<&Self>) -> Field {
        Field::Text(value.map(String::from))
    }
}

impl Nullable for [u8] {
    fn or_null(value: Option<&Self>) -> Field {
        Field::Bytes(value.map(Vec::from))
    }
}

impl<const N: usize> Nullable for [u8; N] {
    fn or_null(value: Option<&Self>) -> Field {
        Field::Bytes(value.map(Vec::from))
    }
}

/// A type that a column can be read as.
pub trait Column: Sized {
    /// `None` if it is of another type.
    #[doc(hidden)]
    fn read(field: Field) -> Option<Self>;
}

impl<T: Column> Column for Option<T> {
    fn read(field: Field) -> Option<Self> {
        match field {
            Field::Integer(None) | Field::Text(None) | Field::Bytes(None) => Some(None),
            field => T::read(field).map(Some),
        }
    }
}

macro_rules! columns {
    ($($kind:ty: $variant:ident, $write:expr, $read:expr;)*) => {$(
        impl Nullable for $kind {
            fn or_null(value: Option<&Self>) -> Field {
                Field::$variant(value.cloned().map($write))
            }
        }

        impl Column for $kind {
            fn read(field: Field) -> Option<Self> {
                let Field::$variant(value) = field else { return None };
                value.and_then($read)
            }
        }
    )*};
}

columns! {
    i64: Integer, i64::from, Some;
    u64: Integer, u64::cast_signed, |bits| Some(bits.cast_unsigned());
    u32: Integer, i64::from, |number| number.try_into().ok();
    i32: Integer, i64::from, |number| number.try_into().ok();
    bool: Integer, i64::from, |number| Some(number != 0);
    String: Text, String::from, Some;
    Vec<u8>: Bytes, Vec::from, Some;
    AccountId: Integer, |id| id.0, |id| Some(AccountId(id));
    ItemId: Integer, |id| id.0, |id| Some(ItemId(id));
    CharacterId: Integer, |id| id.0, |id| Some(CharacterId(id));
    InstanceId: Integer, |id| id.0.cast_signed(), |id| Some(InstanceId(id.cast_unsigned()));
}

/// A tuple of columns, or one alone.
pub trait Row: Sized {
    #[doc(hidden)]
    fn read(fields: Vec<Field>) -> Option<Self>;
}

impl<T: Column> Row for T {
    fn read(fields: Vec<Field>) -> Option<Self> {
        let [field] = fields.try_into().ok()?;
        Column::read(field)
    }
}

/// Any number of columns, each as text. A null is empty.
impl Row for Vec<String> {
    fn read(fields: Vec<Field>) -> Option<Self> {
        let text = |field| match field {
            Field::Integer(number) => Some(number.map(|it| it.to_string()).unwrap_or_default()),
            field => <Option<String> as Column>::read(field).map(Option::unwrap_or_default),
        };
        fields.into_iter().map(text).collect()
    }
}

macro_rules! rows {
    ($last:ident) => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Column, $($rest: Column),*> Row for ($first, $($rest),*) {
            fn read(fields: Vec<Field>) -> Option<Self> {
                let mut fields = fields.into_iter();
                let row = (<$first as Column>::read(fields.next()?)?, $(<$rest as Column>::read(fields.next()?)?),*);
                fields.next().is_none().then_some(row)
            }
        }
        rows!($($rest)*);
    };
}

rows!(A B C D E F G H I J);
