//! Messages from services to a character's rules, which wait here until a save holds their effect.
//!
//! An instance learns of them as it renews its lease. A row with no name only has it read the holdings again.

use serde::{Deserialize, Serialize};
use throng_kernel::limits::MESSAGE_BYTES;
use throng_net::shard::InstanceId;
use throng_runtime::{CharacterId, Message, message};

use super::{Db, Fence, Owner, Request, Result, StoreError};
use crate::limits::INBOX;

impl Db<'_> {
    /// Sends a message to a character's avatar, which gets it within about a second, or at its next login. The
    /// game must have registered a message of the same name. Returns `false`, and sends nothing, if there is no
    /// such character or its inbox is full.
    pub fn send<M: Message>(&mut self, character: CharacterId, message: &M) -> Result<bool> {
        let payload = throng_schema::encode(message);
        if payload.len() > MESSAGE_BYTES {
            return Err(StoreError(format!(
                "`{}` has {} bytes; the limit is {MESSAGE_BYTES}",
                M::NAME,
                payload.len()
            )));
        }
        let waiting: i64 = self.one("SELECT count(name) FROM inbox WHERE character = $1", &[&character])?;
        let Some(instance) = self.holder(character)?.filter(|_| waiting < INBOX as i64) else {
            return Ok(false);
        };
        self.addressees.extend(instance);
        self.execute(
            "INSERT INTO inbox (character, unread_by, name, payload) VALUES ($1, $2, $3, $4)",
            &[&character, &instance, &M::NAME, &&payload[..]],
        )?;
        Ok(true)
    }

    /// If there is such a character: the instance that has it, if one does.
    pub(super) fn holder(&mut self, character: CharacterId) -> Result<Option<Option<InstanceId>>> {
        self.optional("SELECT owner FROM characters WHERE id = $1 AND deleted_at IS NULL", &[&character])
    }

    pub(super) fn have_recounted(&mut self, character: CharacterId, instance: InstanceId) -> Result<()> {
        self.addressees.push(instance);
        let marked = "SELECT 1 FROM inbox WHERE character = $1 AND unread_by = $2 AND name IS NULL LIMIT 1";
        if self.optional::<i64>(marked, &[&character, &instance])?.is_none() {
            self.execute(
                "INSERT INTO inbox (character, unread_by) VALUES ($1, $2)",
                &[&character, &instance],
            )?;
        }
        Ok(())
    }
}

/// Has an instance renew its lease now. It is only a hint.
#[derive(Serialize, Deserialize)]
pub struct InboxFilled;
message!("map.inbox_filled": InboxFilled);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub id: i64,
    /// Its name and its payload.
    pub message: Option<(String, Vec<u8>)>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    /// All that no save has deleted, oldest first.
    pub letters: Vec<Letter>,
    pub holdings: Vec<(String, i64)>,
}

/// Answers `None` if the fence no longer holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReadInbox(pub Fence);
message!("store.read_inbox": ReadInbox => Result<Option<Unread>>);

impl Request for ReadInbox {
    type Outcome = Option<Unread>;

    fn run(&self, db: &mut Db) -> Result<Option<Unread>> {
        let character = self.0.character;
        if !db.fence_holds(self.0)? {
            return Ok(None);
        }
        let mut rows: Vec<(i64, Option<String>, Option<Vec<u8>>)> = db.all(
            "UPDATE inbox SET unread_by = NULL WHERE character = $1 RETURNING id, name, payload",
            &[&character],
        )?;
        rows.sort_unstable();
        let letters =
            rows.into_iter().map(|(id, name, payload)| Letter { id, message: name.zip(payload) }).collect();
        Ok(Some(Unread { letters, holdings: db.balances(&Owner::Character(character))? }))
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0.character)
    }
}
