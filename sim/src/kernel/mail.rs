//! Mail: how one entity affects another.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, Payload, Tick};

use super::{OpId, Slot, dice::mix};

/// A message to an entity from one that it spawned, which has gone or was [disowned](crate::Turn::disown).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChildGone;

/// A message to an avatar: the store's answer to [`Turn::transact`](crate::Turn::transact).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settled {
    /// Which operation.
    pub op: OpId,
    /// The new balances of the assets that it touched, or why it was refused.
    pub outcome: Result<Vec<(String, i64)>, String>,
}

/// A message to every entity, in the first tick after the content has changed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reloaded;

/// A message from the host to an avatar: the party that its player is in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Enlist {
    /// The realm's number for the party.
    pub party: Option<u64>,
}

/// A message from the host to an avatar: an operator moves it within its map.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Summon {
    /// A point near walkable ground.
    pub to: Vec3,
}

/// A message from the host to an avatar: its side of a trade, or a grant. A rule answers with
/// [`Turn::agree`](crate::Turn::agree) or [`Turn::decline`](crate::Turn::decline).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// The host's number for it, which the answer repeats.
    pub deal: u64,
    /// Assets, and what to add to each.
    pub changes: Vec<(String, i64)>,
    /// For the audit trail.
    pub reason: String,
}

/// The kernel registers its messages first.
pub(super) const CHILD_GONE: u16 = 0;
pub(super) const SETTLED: u16 = 1;
pub(super) const RELOADED: u16 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) to: EntityId,
    pub(super) from: EntityId,
    pub(super) sent: Tick,
    pub(super) seq: u32,
    pub(super) kind: u16,
    pub(super) payload: Payload,
}

/// This tick's letters and commands, by kind. The order of receivers cannot matter, so only that of
/// one receiver's letters is fixed.
pub(super) struct Inbox {
    pub(super) letters: Vec<Vec<(Slot, Letter)>>,
    pub(super) commands: Vec<Vec<(Slot, Payload)>>,
}

impl Inbox {
    pub(super) fn new(messages: usize, commands: usize) -> Self {
        Self { letters: vec![Vec::new(); messages], commands: vec![Vec::new(); commands] }
    }

    pub(super) fn sort(&mut self, salt: u64) {
        for letters in &mut self.letters {
            // The salt changes each tick, so that low ids do not win every race. `mix` is one-to-one.
            letters.sort_by_key(|(slot, letter)| {
                (*slot, mix(letter.from.to_bits() ^ salt), letter.sent, letter.seq)
            });
        }
    }

    pub(super) fn clear(&mut self) {
        self.letters.iter_mut().for_each(Vec::clear);
        self.commands.iter_mut().for_each(Vec::clear);
    }
}
