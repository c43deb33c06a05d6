//! Erasing an account, in one transaction.
//!
//! Its rows in `accounts` and `characters` stay, emptied, and so do its holdings and their audit trail. So no total
//! of the ledger changes, and no foreign key of a plugin breaks.

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, CharacterId, message};

use crate::accounts::{AccountKey, FindAccount};
use crate::operators::{AuditEntry, RecordOrder};
use crate::person::{ERASED, Person};
use crate::{Db, Request, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct EraseAccount {
    pub account: AccountId,
    /// Erases it though it is under a sanction.
    pub force: bool,
    /// For a player's own wish, which no console records.
    pub entry: Option<AuditEntry>,
}
message!("store.erase_account": EraseAccount => Result<Erasure>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Erasure {
    /// With the sanctions that it has shed. A repeat has none.
    Done {
        characters: Vec<CharacterId>,
        sanctions: Vec<String>,
    },
    Refused {
        sanctions: Vec<String>,
    },
    Unknown,
}

const EMPTYING: [&str; 6] = [
    "DELETE FROM sessions WHERE account = $1",
    "DELETE FROM login_addresses WHERE account = $1",
    "DELETE FROM password_resets WHERE account = $1",
    "DELETE FROM inbox WHERE character IN (SELECT id FROM characters WHERE account = $1)",
    // The new epoch fences whatever a map still has to write.
    "UPDATE characters SET name_key = NULL, name_look = NULL, avatar = NULL, map = NULL, saved = NULL, saved_hash = NULL,
                           owner = NULL, epoch = epoch + 1, revision = 0
     WHERE account = $1",
    "UPDATE accounts SET name = NULL, name_key = NULL, password = NULL, token_hash = NULL, subject = NULL, chosen = NULL,
                         ban_reason = NULL, banned_until = NULL, idle_since = 0
     WHERE id = $1",
];

impl Request for EraseAccount {
    type Outcome = Erasure;

    fn run(&self, db: &mut Db) -> Result<Erasure> {
        let (account, now, tables) = (self.account, db.now.millis(), db.tables);
        if db.optional::<i64>("SELECT id FROM accounts WHERE id = $1", &[&account])?.is_none() {
            return Ok(Erasure::Unknown);
        }
        let person = Person::read(db, account)?;
        let characters = Vec::from_iter(person.characters.iter().map(|it| it.0));
        let Some(found) = FindAccount(AccountKey::Id(account)).run(db)? else {
            return Ok(Erasure::Done { characters, sanctions: Vec::new() });
        };
        let mut sanctions = Vec::from_iter(found.ban.map(|_| "a ban".to_owned()));
        for sanction in tables.iter().flat_map(|it| &it.sanctions) {
            sanctions.extend(sanction(db, account)?);
        }
        if !sanctions.is_empty() && !self.force {
            return Ok(Erasure::Refused { sanctions });
        }
        tables.iter().flat_map(|it| &it.erasures).try_for_each(|erase| erase(db, &person))?;
        db.execute(
            "UPDATE characters SET name = $2, deleted_at = coalesce(deleted_at, $3) WHERE account = $1",
            &[&account, &ERASED, &now],
        )?;
        for &character in &characters {
            tables.iter().flat_map(|it| &it.deletions).try_for_each(|then| then(db, character))?;
            redact_grants(db, &person, character)?;
        }
        redact_orders(db, &person)?;
        EMPTYING.into_iter().try_for_each(|sql| db.execute(sql, &[&account]).map(drop))?;
        db.execute("UPDATE accounts SET erased_at = $2 WHERE id = $1", &[&account, &now])?;
        if let Some(entry) = &self.entry {
            RecordOrder(entry.clone()).run(db)?;
        }
        Ok(Erasure::Done { characters, sanctions })
    }
}

/// Only an operator's note: the other reasons are the game's words, which a name may equal.
fn redact_grants(db: &mut Db, person: &Person, character: CharacterId) -> Result<()> {
    const GRANT: &str = "grant: ";
    let grants: Vec<(i64, String)> = db.all(
        "SELECT id, reason FROM audit JOIN operations ON id = operation WHERE character = $1 AND reason LIKE $2",
        &[&character, &format!("{GRANT}%")],
    )?;
    for (id, reason) in grants {
        let Some(note) = reason.strip_prefix(GRANT) else { continue };
        let redacted = person.redact(note);
        if redacted != note {
            db.execute(
                "UPDATE operations SET reason = $2 WHERE id = $1",
                &[&id, &format!("{GRANT}{redacted}")],
            )?;
        }
    }
    Ok(())
}

fn redact_orders(db: &mut Db, person: &Person) -> Result<()> {
    let entries: Vec<(i64, String, String)> =
        db.all("SELECT id, details, message FROM operator_audit WHERE account = $1", &[&person.account])?;
    for (id, details, message) in entries {
        db.execute(
            "UPDATE operator_audit SET details = $2, message = $3 WHERE id = $1",
            &[&id, &person.redact(&details), &person.redact(&message)],
        )?;
    }
    Ok(())
}

/// Has the store service that caches a character's save drop it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ForgetSave(pub CharacterId);
message!("store.forget_save": ForgetSave => Result<()>);

impl Request for ForgetSave {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        db.cache.put(self.0, &[]);
        Ok(())
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}
