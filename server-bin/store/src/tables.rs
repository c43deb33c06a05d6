//! What a plugin adds to the store.

use throng_runtime::AccountId;

use super::{CharacterId, Db, Person, Request, Requests, Result};

type Sanction = fn(&mut Db, AccountId) -> Result<Option<String>>;

/// A part of an account's export.
#[derive(Clone, Copy)]
pub(crate) struct Section {
    pub(crate) name: &'static str,
    pub(crate) columns: &'static str,
    pub(crate) sql: &'static str,
    pub(crate) is_paged: bool,
}

impl Section {
    pub(crate) const fn whole(name: &'static str, columns: &'static str, sql: &'static str) -> Self {
        Self { name, columns, sql, is_paged: false }
    }

    pub(crate) const fn paged(name: &'static str, columns: &'static str, sql: &'static str) -> Self {
        Self { name, columns, sql, is_paged: true }
    }
}

/// A plugin's tables, and the requests that use them. Every process of a realm must have the same.
#[derive(Clone)]
pub struct Tables {
    pub(crate) name: &'static str,
    /// Each for SQLite and for PostgreSQL.
    pub(crate) migrations: Vec<[&'static str; 2]>,
    pub(crate) requests: Vec<fn(&mut Requests)>,
    pub(crate) guest_deletions: Vec<&'static str>,
    pub(crate) deletions: Vec<fn(&mut Db, CharacterId) -> Result<()>>,
    pub(crate) sections: Vec<Section>,
    pub(crate) erasures: Vec<fn(&mut Db, &Person) -> Result<()>>,
    pub(crate) sanctions: Vec<Sanction>,
}

impl Tables {
    /// The database files the plugin's migrations under `name`, so that never changes.
    ///
    /// Panics unless it is up to 32 small letters, digits and `_`.
    pub fn new(name: &'static str) -> Self {
        let plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        assert!(plain && (1..=32).contains(&name.len()), "`{name}` cannot name a plugin's tables");
        Self {
            name,
            migrations: Vec::new(),
            requests: Vec::new(),
            guest_deletions: Vec::new(),
            deletions: Vec::new(),
            sections: Vec::new(),
            erasures: Vec::new(),
            sanctions: Vec::new(),
        }
    }

    /// Adds the next migration, which runs once, when a store starts. Both databases understand the types `BIGINT`,
    /// `TEXT` and `BYTEA`. One that has run must never change, since the database holds its checksum.
    #[must_use]
    pub fn migration(self, sql: &'static str) -> Self {
        self.migration_for_each(sql, sql)
    }

    /// The same, where the two databases need different SQL.
    #[must_use]
    pub fn migration_for_each(mut self, sqlite: &'static str, postgres: &'static str) -> Self {
        self.migrations.push([sqlite, postgres]);
        self
    }

    /// Lets services [ask](crate::ask) for an `R`.
    #[must_use]
    pub fn request<R: Request>(mut self) -> Self {
        self.requests.push(|requests| requests.add::<R>());
        self
    }

    /// An idle guest is kept while any row refers to it. This statement, with the account's id as `$1`, first
    /// deletes rows that are no reason to keep one.
    #[must_use]
    pub fn before_deleting_guest(mut self, sql: &'static str) -> Self {
        self.guest_deletions.push(sql);
        self
    }

    /// Runs `then` in the transaction in which a player deletes a character. The character's row and holdings stay.
    /// It may run again for the same one.
    #[must_use]
    pub fn on_character_deleted(mut self, then: fn(&mut Db, CharacterId) -> Result<()>) -> Self {
        self.deletions.push(then);
        self
    }

    /// Adds the rows of a query to the export of an account, whose id is its `$1`. `columns` names them, with
    /// spaces between. The section is called `TABLES.NAME`.
    ///
    /// Panics if `name` is taken.
    #[must_use]
    pub fn exported(self, name: &'static str, columns: &'static str, sql: &'static str) -> Self {
        self.section(Section::whole(name, columns, sql))
    }

    /// The same, for rows without limit. The query runs until it gives none. Its first column is a rising number
    /// above `$2`, and it gives about `$3` rows at a time, with all those of its last number.
    #[must_use]
    pub fn exported_in_pages(self, name: &'static str, columns: &'static str, sql: &'static str) -> Self {
        self.section(Section::paged(name, columns, sql))
    }

    fn section(mut self, section: Section) -> Self {
        assert!(self.sections.iter().all(|it| it.name != section.name), "`{}` is taken", section.name);
        self.sections.push(section);
        self
    }

    /// Runs `then` in the transaction that erases an account, while its characters still have their names. After
    /// it, each is [deleted](Self::on_character_deleted). A row that has only a character's id needs nothing.
    #[must_use]
    pub fn on_account_erased(mut self, then: fn(&mut Db, &Person) -> Result<()>) -> Self {
        self.erasures.push(then);
        self
    }

    /// While `find` names a sanction, such as `a mute`, only an operator can erase the account, and must insist.
    #[must_use]
    pub fn sanction(mut self, find: fn(&mut Db, AccountId) -> Result<Option<String>>) -> Self {
        self.sanctions.push(find);
        self
    }

    /// The name that it was made with.
    pub fn name(&self) -> &'static str {
        self.name
    }

    #[doc(hidden)]
    pub fn sqlite_migrations(&self) -> impl Iterator<Item = &'static str> {
        self.migrations.iter().map(|[sqlite, _]| *sqlite)
    }
}
