//! Reading all that is stored about an account, a page at a time, so that a long ledger holds up no save.

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, message};

use crate::db::{Field, Row};
use crate::limits::EXPORT_PAGE;
use crate::tables::Section;
use crate::{Db, Request, Result, StoreError};

/// No hash of a password, a token or a code is among them: it is a key, and says nothing about its owner.
const SECTIONS: [Section; 10] = [
    Section::whole(
        "account",
        "id name name_key kind provider_subject created_at last_guest_login_at ban_reason banned_until",
        "SELECT id, coalesce(name, (SELECT name FROM characters WHERE account = $1 AND name_key = accounts.name_key)), name_key,
                CASE WHEN token_hash IS NOT NULL THEN 'guest' WHEN subject IS NOT NULL THEN 'provider' ELSE 'password' END,
                subject, created_at, CASE WHEN token_hash IS NOT NULL THEN idle_since END, ban_reason, banned_until
         FROM accounts WHERE id = $1",
    ),
    Section::whole(
        "addresses",
        "address seen_at",
        "SELECT address, seen_at FROM login_addresses WHERE account = $1 ORDER BY seen_at",
    ),
    Section::whole(
        "logins",
        "address began_at expires_at",
        "SELECT address, began_at, expires_at FROM sessions WHERE account = $1 ORDER BY began_at",
    ),
    Section::whole("password_resets", "expires_at", "SELECT expires_at FROM password_resets WHERE account = $1"),
    Section::whole(
        "characters",
        "id name class map created_at deleted_at save",
        "SELECT id, name, avatar, map, created_at, deleted_at, saved FROM characters WHERE account = $1 ORDER BY id",
    ),
    Section::whole(
        "holdings",
        "character asset balance",
        "SELECT character, asset, balance FROM holdings JOIN characters ON id = character
         WHERE account = $1 AND balance > 0 ORDER BY character, asset",
    ),
    Section::whole(
        "items",
        "character item kind data",
        "SELECT character, items.id, kind, data FROM holdings JOIN characters ON characters.id = character
         JOIN items ON items.id = CASE WHEN asset LIKE '#%' AND asset NOT LIKE '%:%' AND substr(asset, 2, 1) BETWEEN '0' AND '9'
                                       THEN CAST(substr(asset, 2) AS BIGINT) END
         WHERE account = $1 AND balance > 0 ORDER BY items.id",
    ),
    Section::whole(
        "inbox",
        "character message payload",
        "SELECT character, inbox.name, payload FROM inbox JOIN characters ON characters.id = character
         WHERE account = $1 AND inbox.name IS NOT NULL ORDER BY inbox.id",
    ),
    // Who gave an order, from where, and their notes are the operator's.
    Section::paged(
        "operator_orders",
        "id time command outcome",
        "SELECT id, made_at, command, outcome FROM operator_audit WHERE account = $1 AND id > $2 ORDER BY id LIMIT $3",
    ),
    Section::paged(
        "ledger",
        "operation time reason character asset amount balance",
        "WITH page AS (SELECT operation FROM audit WHERE character IN (SELECT id FROM characters WHERE account = $1)
                         AND operation > $2 ORDER BY operation LIMIT $3)
         SELECT operation, made_at, reason, character, asset, amount, balance FROM audit JOIN operations ON id = operation
         WHERE operation IN (SELECT operation FROM page) AND character IN (SELECT id FROM characters WHERE account = $1)
         ORDER BY operation, character, asset",
    ),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Row for Vec<Cell> {
    fn read(fields: Vec<Field>) -> Option<Self> {
        let cell = |field| match field {
            Field::Integer(it) => it.map(Cell::Integer),
            Field::Text(it) => it.map(Cell::Text),
            Field::Bytes(it) => it.map(Cell::Bytes),
        };
        Some(fields.into_iter().map(|field| cell(field).unwrap_or(Cell::Null)).collect())
    }
}

/// Answers `None` after the last section.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ReadExport {
    pub account: AccountId,
    section: usize,
    after: i64,
}
message!("store.read_export": ReadExport => Result<Option<ExportPage>>);

#[derive(Serialize, Deserialize)]
pub struct ExportPage {
    /// A plugin's has the name of its tables and a dot before it.
    pub section: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    pub next: ReadExport,
}

impl ReadExport {
    pub fn first(account: AccountId) -> Self {
        Self { account, section: 0, after: 0 }
    }
}

impl Request for ReadExport {
    type Outcome = Option<ExportPage>;

    fn run(&self, db: &mut Db) -> Result<Option<ExportPage>> {
        let plugins =
            db.tables.iter().flat_map(|it| it.sections.iter().map(|section| (Some(it.name), section)));
        let mut sections = SECTIONS.iter().map(|section| (None, section)).chain(plugins);
        let Some((plugin, &Section { name, columns, sql, is_paged })) = sections.nth(self.section) else {
            return Ok(None);
        };
        let section = plugin.map_or(name.into(), |plugin| format!("{plugin}.{name}"));
        let columns = Vec::from_iter(columns.split(' ').map(String::from));
        let rows: Vec<Vec<Cell>> = match is_paged {
            true => db.all(sql, &[&self.account, &self.after, &EXPORT_PAGE])?,
            false => db.all(sql, &[&self.account])?,
        };
        if rows.first().is_some_and(|row| row.len() != columns.len()) {
            return Err(StoreError(format!(
                "the export's section `{section}` does not name each of its columns"
            )));
        }
        let next = match rows.last().filter(|_| is_paged).map(|row| &row[0]) {
            None => Self { section: self.section + 1, after: 0, ..*self },
            Some(&Cell::Integer(after)) if after > self.after => Self { after, ..*self },
            Some(_) => {
                return Err(StoreError(format!(
                    "the first column of the export's section `{section}` must rise"
                )));
            }
        };
        Ok(Some(ExportPage { section, columns, rows, next }))
    }
}
