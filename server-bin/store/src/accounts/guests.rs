//! Guests who come back, and those who never do.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Account, AccountKey, find};
use crate::limits::GUEST_BATCH;
use crate::{Db, Request, Result, Trouble};

/// By its token's hash. It is no longer idle.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReturnGuest(pub [u8; 32]);
message!("store.return_guest": ReturnGuest => Result<Option<Account>>);

impl Request for ReturnGuest {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        db.execute(
            "UPDATE accounts SET idle_since = $2 WHERE token_hash = $1",
            &[&self.0, &db.now.millis()],
        )?;
        find(db, &AccountKey::TokenHash(self.0))
    }
}

/// Examines a batch of the guests who have been idle this long, and deletes those who have nothing.
/// The others count as idle from now, so that the next batch goes on behind them.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeleteEmptyGuests {
    pub idle: Duration,
    /// The game's components that are no progress.
    pub transient: Vec<String>,
}
message!("store.delete_empty_guests": DeleteEmptyGuests => Result<Examined>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Examined {
    pub guests: u32,
    pub deleted: u32,
}

impl Request for DeleteEmptyGuests {
    type Outcome = Examined;

    fn run(&self, db: &mut Db) -> Result<Examined> {
        let cutoff = db.now.millis() - self.idle.as_millis() as i64;
        // Those of unknown age are taken whatever the cutoff, and only have their time begun.
        let guests: Vec<(i64, i64)> = db.all(
            "SELECT id, idle_since FROM accounts WHERE token_hash IS NOT NULL AND idle_since <= $1
             ORDER BY idle_since LIMIT $2",
            &[&cutoff.max(0), &GUEST_BATCH],
        )?;
        let mut examined = Examined { guests: guests.len() as u32, deleted: 0 };
        for (account, idle_since) in guests {
            if idle_since == 0 || self.has_anything(db, account, cutoff)? || !self.delete(db, account)? {
                db.execute(
                    "UPDATE accounts SET idle_since = $2 WHERE id = $1",
                    &[&account, &db.now.millis()],
                )?;
            } else {
                examined.deleted += 1;
            }
        }
        Ok(examined)
    }
}

impl DeleteEmptyGuests {
    /// It stays if any row refers to it, so the foreign keys of a plugin's tables protect their guests too.
    fn delete(&self, db: &mut Db, account: i64) -> Result<bool> {
        db.execute("SAVEPOINT guest", &[])?;
        let own = ["DELETE FROM characters WHERE account = $1", "DELETE FROM accounts WHERE id = $1"];
        let mut deletions = db.tables.iter().flat_map(|it| &it.guest_deletions).chain(&own);
        let deleted = match deletions.try_for_each(|delete| db.execute(delete, &[&account]).map(drop)) {
            Ok(()) => true,
            Err(_) if db.trouble == Trouble::Request => {
                db.execute("ROLLBACK TO guest", &[]).map(|_| false)?
            }
            Err(error) => return Err(error),
        };
        db.execute("RELEASE guest", &[]).map(|_| deleted)
    }

    fn has_anything(&self, db: &mut Db, account: i64, cutoff: i64) -> Result<bool> {
        // A lease that has only just run out may be an outage of the store, through which play goes on.
        let has_rows = db.one(
            "SELECT ban_reason IS NOT NULL OR EXISTS (SELECT 1 FROM characters JOIN instances ON instances.id = owner
                                                      WHERE account = $1 AND lease_until > $2)
             FROM accounts WHERE id = $1",
            &[&account, &cutoff],
        )?;
        if has_rows {
            return Ok(true);
        }
        let saves =
            "SELECT saved FROM characters WHERE account = $1 AND saved IS NOT NULL AND deleted_at IS NULL";
        let saves: Vec<Vec<u8>> = db.all(saves, &[&account])?;
        Ok(saves.iter().any(|save| throng_kernel::has_progress(save, &self.transient)))
    }
}
