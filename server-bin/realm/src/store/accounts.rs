//! Accounts and their characters.

use serde::{Deserialize, Serialize};

use super::{CharacterId, Db, Request, Requests, Result};
use crate::bus::message;

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<CreateAccount>();
    requests.add::<FindAccount>();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Character {
    pub(crate) id: CharacterId,
    pub(crate) name: String,
    /// The map that it last entered.
    pub(crate) map: Option<String>,
}

/// Makes an account and its first character. `None` if the name is taken.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CreateAccount {
    pub(crate) name: String,
    /// Names with the same key count as one.
    pub(crate) name_key: String,
    pub(crate) password_hash: Option<String>,
    pub(crate) token_hash: Option<[u8; 32]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum FindAccount {
    NameKey(String),
    TokenHash([u8; 32]),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) password_hash: Option<String>,
    /// Oldest first.
    pub(crate) characters: Vec<Character>,
}

message!("store.create_account": CreateAccount => Result<Option<Character>>);

impl Request for CreateAccount {
    type Outcome = Option<Character>;

    fn run(&self, db: &mut Db) -> Result<Option<Character>> {
        let now = db.now.millis();
        let account: Option<i64> = db.optional(
            "INSERT INTO accounts (name_key, password, token_hash, created_at) SELECT $1, $2, $3, $4
             WHERE NOT EXISTS (SELECT 1 FROM accounts WHERE name_key = $1)
               AND NOT EXISTS (SELECT 1 FROM characters WHERE name_key = $1)
             RETURNING id",
            &[&self.name_key, &self.password_hash, &self.token_hash, &now],
        )?;
        let Some(account) = account else { return Ok(None) };
        let id = db.one(
            "INSERT INTO characters (account, name, name_key, created_at) VALUES ($1, $2, $3, $4) RETURNING id",
            &[&account, &self.name, &self.name_key, &now],
        )?;
        Ok(Some(Character { id, name: self.name.clone(), map: None }))
    }
}

message!("store.find_account": FindAccount => Result<Option<Account>>);

impl Request for FindAccount {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        let account: Option<(i64, _)> = match self {
            Self::NameKey(key) => {
                db.optional("SELECT id, password FROM accounts WHERE name_key = $1", &[key])?
            }
            Self::TokenHash(hash) => {
                db.optional("SELECT id, password FROM accounts WHERE token_hash = $1", &[hash])?
            }
        };
        let Some((id, password_hash)) = account else { return Ok(None) };
        let rows = db.all("SELECT id, name, map FROM characters WHERE account = $1 ORDER BY id", &[&id])?;
        let characters = rows.into_iter().map(|(id, name, map)| Character { id, name, map }).collect();
        Ok(Some(Account { password_hash, characters }))
    }
}
