//! Giving a guest a password, changing one, and resetting one with a code.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_runtime::{message, name_key};

use super::{AccountId, EndSessions, Name, NewSession};
use crate::{Db, Request, Result};

/// What an account logs in with.
#[derive(Clone, Serialize, Deserialize)]
pub enum Proof {
    /// Its token's hash.
    Guest([u8; 32]),
    Password {
        name: String,
        hash: String,
    },
    Provider,
}

/// `None` if there is no such account, or it is erased.
pub(super) fn proof(db: &mut Db, account: AccountId) -> Result<Option<Proof>> {
    type Row = (Option<Vec<u8>>, Option<String>, Option<String>, Option<String>);
    let row: Option<Row> = db.optional(
        "SELECT token_hash, password, name_key, name FROM accounts WHERE id = $1 AND erased_at IS NULL",
        &[&account],
    )?;
    Ok(match row {
        None => None,
        Some((Some(token_hash), ..)) => token_hash.try_into().ok().map(Proof::Guest),
        Some((_, Some(hash), Some(key), typed)) => {
            let names: Vec<String> = db.all("SELECT name FROM characters WHERE account = $1", &[&account])?;
            let name = typed.or_else(|| names.into_iter().find(|name| name_key(name) == key));
            Some(Proof::Password { name: name.unwrap_or(key), hash })
        }
        Some(_) => Some(Proof::Provider),
    })
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ReadProof(pub AccountId);
message!("store.read_proof": ReadProof => Result<Option<Proof>>);

impl Request for ReadProof {
    type Outcome = Option<Proof>;

    fn run(&self, db: &mut Db) -> Result<Option<Proof>> {
        proof(db, self.0)
    }
}

/// Gives a guest a name and a password, and voids its token.
#[derive(Clone, Serialize, Deserialize)]
pub struct UpgradeGuest {
    pub account: AccountId,
    pub name: Name,
    /// Without one, it only says whether that could be done.
    pub password_hash: Option<String>,
    pub session: Option<NewSession>,
}
message!("store.upgrade_guest": UpgradeGuest => Result<Upgraded>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Upgraded {
    Done,
    NameTaken,
    NoGuest,
}

impl Request for UpgradeGuest {
    type Outcome = Upgraded;

    fn run(&self, db: &mut Db) -> Result<Upgraded> {
        let Self { account, name, password_hash, session } = self;
        match proof(db, *account)? {
            Some(Proof::Guest(_)) => {}
            // A hash is salted, so an equal one means that this request is being repeated.
            Some(Proof::Password { hash, .. }) if Some(&hash) == password_hash.as_ref() => {
                return Ok(Upgraded::Done);
            }
            _ => return Ok(Upgraded::NoGuest),
        }
        // Another's character too, or a web site that asks for that name's account would get this one.
        let rivals = "SELECT id FROM accounts WHERE name_key = $1 UNION ALL
                      SELECT account FROM characters WHERE (name_key = $1 OR name_look = $2) AND account <> $3";
        if db.optional::<i64>(rivals, &[&name.key, &name.look, account])?.is_some() {
            return Ok(Upgraded::NameTaken);
        }
        if let Some(hash) = password_hash {
            db.execute(
                "UPDATE accounts SET name_key = $2, name = $3, token_hash = NULL WHERE id = $1",
                &[account, &name.key, &name.shown],
            )?;
            set_password(db, *account, hash, session.as_ref())?;
        }
        Ok(Upgraded::Done)
    }
}

/// Whatever the old password has opened ends with it.
fn set_password(db: &mut Db, account: AccountId, hash: &str, session: Option<&NewSession>) -> Result<()> {
    db.execute("UPDATE accounts SET password = $2 WHERE id = $1", &[&account, &hash])?;
    db.execute("DELETE FROM password_resets WHERE account = $1", &[&account])?;
    EndSessions(account).run(db)?;
    session.map_or(Ok(()), |session| session.begin(db, account))
}

/// Answers `false` if the password is no longer the one that was checked.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReplacePassword {
    pub account: AccountId,
    pub old_hash: String,
    pub new_hash: String,
    pub session: Option<NewSession>,
}
message!("store.replace_password": ReplacePassword => Result<bool>);

impl Request for ReplacePassword {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> Result<bool> {
        match proof(db, self.account)? {
            Some(Proof::Password { hash, .. }) if hash == self.old_hash => {
                set_password(db, self.account, &self.new_hash, self.session.as_ref()).map(|()| true)
            }
            proof => Ok(matches!(proof, Some(Proof::Password { hash, .. }) if hash == self.new_hash)),
        }
    }
}

/// It replaces the account's earlier code. Answers the account's name, or `None` if it has no password.
#[derive(Clone, Serialize, Deserialize)]
pub struct IssueReset {
    pub account: AccountId,
    pub code_hash: [u8; 32],
    pub lasts: Duration,
}
message!("store.issue_reset": IssueReset => Result<Option<String>>);

impl Request for IssueReset {
    type Outcome = Option<String>;

    fn run(&self, db: &mut Db) -> Result<Option<String>> {
        let Some(Proof::Password { name, .. }) = proof(db, self.account)? else { return Ok(None) };
        db.execute(
            "INSERT INTO password_resets VALUES ($1, $2, $3)
             ON CONFLICT (account) DO UPDATE SET code_hash = $2, expires_at = $3",
            &[&self.account, &self.code_hash, &(db.now + self.lasts).millis()],
        )?;
        Ok(Some(name))
    }
}

/// Answers the account and its name, or `None` if the code is unknown, used or too old.
#[derive(Clone, Serialize, Deserialize)]
pub struct RedeemReset {
    pub code_hash: [u8; 32],
    /// Without one, the code is only checked.
    pub password_hash: Option<String>,
}
message!("store.redeem_reset": RedeemReset => Result<Option<(AccountId, String)>>);

impl Request for RedeemReset {
    type Outcome = Option<(AccountId, String)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let valid = "SELECT account FROM password_resets WHERE code_hash = $1 AND expires_at > $2";
        let Some(account) = db.optional(valid, &[&self.code_hash, &db.now.millis()])? else {
            return Ok(None);
        };
        let Some(Proof::Password { name, .. }) = proof(db, account)? else { return Ok(None) };
        if let Some(hash) = &self.password_hash {
            set_password(db, account, hash, None)?;
        }
        Ok(Some((account, name)))
    }
}
