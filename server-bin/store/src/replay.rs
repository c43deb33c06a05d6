//! Writes that a stopped map instance left behind, applied only to the state that they were made for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::message;

use super::{Db, Request, Result, Save, Transfer};

/// What an instance had yet to write of one character. Files hold it, so changing any type in it makes a
/// new version of their format.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingWrites {
    pub name: String,
    pub instance: InstanceId,
    /// The [`save_hash`] of the last save that was answered, and of the last that was sent.
    pub stored_saves: Option<[u64; 2]>,
    /// Before the first of the transfers. This and the above are `None` if the instance could not know.
    pub stored_balances: Option<BTreeMap<String, i64>>,
    /// In order. Only the first may have been sent.
    pub transfers: Vec<Transfer>,
    /// With the release.
    pub save: Save,
}

pub fn save_hash(saved: Option<&[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(saved.unwrap_or_default())
}

/// Each character's writes happen all together or not at all, and once however often they are sent.
#[derive(Serialize, Deserialize)]
pub struct Replay(pub Vec<PendingWrites>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Replayed {
    /// Now or before.
    Done,
    /// Another instance has claimed the character since. So many of the transfers had been settled anyway.
    Fenced { settled: usize },
    /// The instance is a seamless map whose standby has gone on with it, and has the same writes.
    TakenOver,
    /// The database does not hold what the instance had written.
    OtherHistory,
}

message!("store.replay": Replay => Result<Vec<Replayed>>);

impl Request for Replay {
    type Outcome = Vec<Replayed>;

    fn run(&self, db: &mut Db) -> Result<Vec<Replayed>> {
        self.0.iter().map(|writes| writes.replay(db)).collect()
    }
}

impl PendingWrites {
    fn replay(&self, db: &mut Db) -> Result<Replayed> {
        type Row = (i64, Option<InstanceId>, i64, Option<Vec<u8>>);
        let row: Option<Row> = db.optional(
            "SELECT epoch, owner, revision, saved FROM characters WHERE id = $1 AND name = $2 AND epoch >= $3",
            &[&self.save.fence.character, &self.name, &self.save.fence.epoch],
        )?;
        let Some((epoch, owner, revision, saved)) = row else { return Ok(Replayed::OtherHistory) };
        if epoch > self.save.fence.epoch {
            if owner == Some(self.instance) {
                return Ok(Replayed::TakenOver);
            }
            return Ok(Replayed::Fenced { settled: self.settled(db)? });
        }
        if owner.is_none() {
            // By an earlier replay, or by the instance itself, which then missed only the answer.
            let is_released = revision == self.save.revision || self.transfers.is_empty();
            let is_saved = self.save.saved.is_none() || self.save.saved == saved;
            return Ok(if is_released && is_saved { Replayed::Done } else { Replayed::OtherHistory });
        }
        // The fence alone cannot tell: a backup from earlier in the same stay has the same owner and epoch.
        let is_as_left = owner == Some(self.instance)
            && revision < self.save.revision
            && self.stored_saves.is_none_or(|hashes| hashes.contains(&save_hash(saved.as_deref())))
            && self.follows_ledger(db)?;
        if !is_as_left {
            return Ok(Replayed::OtherHistory);
        }
        for transfer in &self.transfers {
            transfer.run(db)?;
        }
        self.save.run(db).map(|_| Replayed::Done)
    }

    /// How many of the transfers, from the first, the ledger already has.
    fn settled(&self, db: &mut Db) -> Result<usize> {
        for (count, transfer) in self.transfers.iter().enumerate() {
            if transfer.settled_before(db)?.is_none() {
                return Ok(count);
            }
        }
        Ok(self.transfers.len())
    }

    fn follows_ledger(&self, db: &mut Db) -> Result<bool> {
        let Some(expected) = &self.stored_balances else { return Ok(true) };
        // A service's change that the instance had not read leaves such a row.
        let changed = "SELECT 1 FROM inbox WHERE character = $1 AND name IS NULL LIMIT 1";
        if self.settled(db)? > 0 || db.optional::<i64>(changed, &[&self.save.fence.character])?.is_some() {
            return Ok(true);
        }
        let held: Vec<(String, i64)> = db.all(
            "SELECT asset, balance FROM holdings WHERE character = $1 AND balance > 0 ORDER BY asset",
            &[&self.save.fence.character],
        )?;
        Ok(held.into_iter().eq(expected.clone().into_iter().filter(|(_, balance)| *balance > 0)))
    }
}
