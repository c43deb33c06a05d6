//! Operators, and the tokens that they give orders with.

mod audit;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Db, Request, Requests, Result};
use crate::limits::{OPERATOR_SESSIONS, OPERATORS};

pub use audit::{AuditEntry, AuditFilter, AuditLine, ReadAudit, RecordOrder};

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<EditOperator>();
    requests.add::<ListOperators>();
    requests.add::<FindOperator>();
    requests.add::<FindOperatorPassword>();
    requests.add::<BeginOperatorSession>();
    requests.add::<EndOperatorSession>();
    requests.add::<RecordOrder>();
    requests.add::<ReadAudit>();
}

/// The hash of a password, or of a personal token.
#[derive(Clone, Serialize, Deserialize)]
pub enum OperatorKey {
    Password(String),
    Token([u8; 32]),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum OperatorEdit {
    Add {
        role: String,
        key: OperatorKey,
    },
    Role(String),
    /// It replaces every earlier one, and ends the sign-ins.
    Key(OperatorKey),
    /// The same, unless the password is no longer the one that was checked.
    Password {
        old_hash: String,
        new_hash: String,
    },
    Remove,
}

/// By its name. Answers why not, if it cannot be done.
#[derive(Clone, Serialize, Deserialize)]
pub struct EditOperator(pub String, pub OperatorEdit);
message!("store.edit_operator": EditOperator => Result<std::result::Result<(), String>>);

impl Request for EditOperator {
    type Outcome = std::result::Result<(), String>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Self(name, edit) = self;
        let known: Option<Option<String>> =
            db.optional("SELECT password FROM operators WHERE name = $1", &[name])?;
        match (edit, known) {
            (OperatorEdit::Add { .. }, Some(_)) => {
                return Ok(Err(format!("there is an operator {name} already")));
            }
            (OperatorEdit::Add { role, key }, None) => {
                if db.one::<i64>("SELECT count(*) FROM operators", &[])? >= OPERATORS {
                    return Ok(Err(format!("a realm has at most {OPERATORS} operators")));
                }
                db.execute(
                    "INSERT INTO operators VALUES ($1, $2, NULL, $3)",
                    &[name, role, &db.now.millis()],
                )?;
                set_key(db, name, key)?;
            }
            (_, None) => return Ok(Err(format!("there is no operator {name}"))),
            (OperatorEdit::Role(role), _) => {
                db.execute("UPDATE operators SET role = $2 WHERE name = $1", &[name, role])?;
            }
            (OperatorEdit::Key(key), _) => set_key(db, name, key)?,
            (OperatorEdit::Password { old_hash, new_hash }, Some(present)) => {
                if present.as_ref() != Some(old_hash) {
                    return Ok(Err("the password has changed meanwhile".into()));
                }
                set_key(db, name, &OperatorKey::Password(new_hash.clone()))?;
            }
            (OperatorEdit::Remove, _) => {
                db.execute("DELETE FROM operator_tokens WHERE operator = $1", &[name])?;
                db.execute("DELETE FROM operators WHERE name = $1", &[name])?;
            }
        }
        Ok(Ok(()))
    }
}

fn set_key(db: &mut Db, name: &str, key: &OperatorKey) -> Result<()> {
    db.execute("DELETE FROM operator_tokens WHERE operator = $1", &[&name])?;
    let password = match key {
        OperatorKey::Password(hash) => Some(hash),
        OperatorKey::Token(hash) => {
            db.execute("INSERT INTO operator_tokens VALUES ($1, $2, NULL)", &[hash, &name])?;
            None
        }
    };
    db.execute("UPDATE operators SET password = $2 WHERE name = $1", &[&name, &password]).map(drop)
}

/// A name, a role, whether it has a password, and when it was added.
type Listed = (String, String, bool, i64);

#[derive(Clone, Serialize, Deserialize)]
pub struct ListOperators;
message!("store.list_operators": ListOperators => Result<Vec<Listed>>);

impl Request for ListOperators {
    type Outcome = Vec<Listed>;

    fn run(&self, db: &mut Db) -> Result<Vec<Listed>> {
        db.all("SELECT name, role, password IS NOT NULL, created_at FROM operators ORDER BY name", &[])
    }
}

/// By a token's hash. Answers a name and a role.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindOperator(pub [u8; 32]);
message!("store.find_operator": FindOperator => Result<Option<(String, String)>>);

impl Request for FindOperator {
    type Outcome = Option<(String, String)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        db.optional(
            "SELECT name, role FROM operator_tokens JOIN operators ON name = operator
             WHERE token_hash = $1 AND (expires_at IS NULL OR expires_at > $2)",
            &[&self.0, &db.now.millis()],
        )
    }
}

/// By its name. Answers its password's hash.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindOperatorPassword(pub String);
message!("store.find_operator_password": FindOperatorPassword => Result<Option<String>>);

impl Request for FindOperatorPassword {
    type Outcome = Option<String>;

    fn run(&self, db: &mut Db) -> Result<Option<String>> {
        db.optional("SELECT password FROM operators WHERE name = $1 AND password IS NOT NULL", &[&self.0])
    }
}

/// Answers `false` if the password is no longer the one that was checked.
#[derive(Clone, Serialize, Deserialize)]
pub struct BeginOperatorSession {
    pub name: String,
    pub password_hash: String,
    pub token_hash: [u8; 32],
    pub lasts: Duration,
}
message!("store.begin_operator_session": BeginOperatorSession => Result<bool>);

impl Request for BeginOperatorSession {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> Result<bool> {
        let Self { name, password_hash, token_hash, lasts } = self;
        if FindOperatorPassword(name.clone()).run(db)?.as_ref() != Some(password_hash) {
            return Ok(false);
        }
        db.execute(
            "DELETE FROM operator_tokens WHERE operator = $1 AND token_hash NOT IN
                (SELECT token_hash FROM operator_tokens WHERE operator = $1 ORDER BY expires_at DESC LIMIT $2)",
            &[name, &(OPERATOR_SESSIONS - 1)],
        )?;
        db.execute(
            "INSERT INTO operator_tokens VALUES ($1, $2, $3) ON CONFLICT (token_hash) DO NOTHING",
            &[token_hash, name, &(db.now + *lasts).millis()],
        )?;
        Ok(true)
    }
}

/// By its token's hash. A personal token stays. Answers whether a sign-in has ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct EndOperatorSession(pub [u8; 32]);
message!("store.end_operator_session": EndOperatorSession => Result<bool>);

impl Request for EndOperatorSession {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> Result<bool> {
        let end = "DELETE FROM operator_tokens WHERE token_hash = $1 AND expires_at IS NOT NULL";
        Ok(db.execute(end, &[&self.0])? == 1)
    }
}
