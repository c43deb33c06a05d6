//! Mail: how one entity affects another.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, Payload, Tick};

use super::{OpId, Slot, dice::mix, rule::Trigger};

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

/// A message from the host to an avatar: the group that its player is in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Enlist {
    /// The realm's number for the group.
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

/// A message from the host to an avatar, when it enters and then each hour. The simulation has no clock of its own.
/// A plugin that wants it registers it, as `quests` does.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Date {
    /// Whole hours since 1970 began, in UTC.
    pub hours: u32,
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

/// This tick's letters and commands, by kind. They are sorted by receiver.
pub(super) struct Inbox {
    letters: Vec<Vec<(Slot, Letter)>>,
    /// Each by its place among the inputs.
    commands: Vec<Vec<(Slot, u32)>>,
    /// The kinds that it holds any of.
    filled: Vec<Trigger>,
}

impl Inbox {
    pub(super) fn new(messages: usize, commands: usize) -> Self {
        Self { letters: vec![Vec::new(); messages], commands: vec![Vec::new(); commands], filled: Vec::new() }
    }

    pub(super) fn filled(&self) -> &[Trigger] {
        &self.filled
    }

    pub(super) fn letters(&self, kind: u16) -> &[(Slot, Letter)] {
        &self.letters[usize::from(kind)]
    }

    pub(super) fn commands(&self, kind: u16) -> &[(Slot, u32)] {
        &self.commands[usize::from(kind)]
    }

    /// Drops one of an unknown kind.
    pub(super) fn add_letter(&mut self, slot: Slot, letter: Letter) {
        let Some(letters) = self.letters.get_mut(usize::from(letter.kind)) else { return };
        if letters.is_empty() {
            self.filled.push(Trigger::Message(letter.kind));
        }
        letters.push((slot, letter));
    }

    #[inline]
    pub(super) fn add_command(&mut self, slot: Slot, kind: u16, input: u32) {
        let commands = &mut self.commands[usize::from(kind)];
        if commands.is_empty() {
            self.filled.push(Trigger::Command(kind));
        }
        commands.push((slot, input));
    }

    pub(super) fn sort(&mut self, salt: u64) {
        for &trigger in &self.filled {
            match trigger {
                // The salt changes each tick, so that low ids do not win every race. `mix` is one-to-one.
                Trigger::Message(kind) => {
                    self.letters[usize::from(kind)].sort_by_cached_key(|(slot, letter)| {
                        (*slot, mix(letter.from.to_bits() ^ salt), letter.sent, letter.seq)
                    })
                }
                Trigger::Command(kind) => self.commands[usize::from(kind)]
                    .sort_unstable_by_key(|&(slot, input)| u64::from(slot) << 32 | u64::from(input)),
                Trigger::Awake => {}
            }
        }
    }

    pub(super) fn clear(&mut self) {
        for trigger in self.filled.drain(..) {
            match trigger {
                Trigger::Message(kind) => self.letters[usize::from(kind)].clear(),
                Trigger::Command(kind) => self.commands[usize::from(kind)].clear(),
                Trigger::Awake => {}
            }
        }
    }
}
