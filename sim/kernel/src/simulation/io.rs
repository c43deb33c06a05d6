//! What a host gives a map, and what it gets back.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{CommandId, EntityId, Frames, Payload, Tick};

use super::{mail::Letter, snapshot::Record};

/// A player who enters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Join {
    /// The host's number for this attempt, which the answer repeats.
    pub ticket: u64,
    /// The character's name.
    pub name: String,
    /// What [`Notice::Saved`] last gave for this character.
    pub saved: Option<Vec<u8>>,
    /// The character's balances in the ledger.
    pub holdings: Vec<(String, i64)>,
    /// What to play, in place of what was saved or the realm's default.
    pub avatar: Option<String>,
    /// Where to enter, in place of where it was saved or the map's entry.
    pub at: Option<Vec3>,
}

impl Join {
    /// Metres by which [`at`](Self::at) or a saved position may miss the ground. One further off is ignored.
    pub const REACH: f32 = 2.0;

    /// A new character.
    pub fn new(ticket: u64, name: &str) -> Self {
        Self { ticket, name: name.to_owned(), saved: None, holdings: Vec::new(), avatar: None, at: None }
    }
}

/// One of an entity's ledger operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OpId {
    /// The tick that asked for it.
    pub tick: Tick,
    /// Tells apart those of one tick.
    pub seq: u32,
}

/// A change of valuables, for the store to commit whole or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Intent {
    /// Whose they are.
    pub avatar: EntityId,
    /// Unique for this avatar in this map instance.
    pub op: OpId,
    /// Assets, and what to add to each.
    pub changes: Vec<(String, i64)>,
    /// For the audit trail.
    pub reason: String,
    /// The [`Proposal`](crate::Proposal) that it agrees to. The host commits it with the other side's.
    pub deal: Option<u64>,
}

/// What [`Game::message`](crate::Game::message) makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub(crate) to: EntityId,
    pub(crate) kind: u16,
    pub(crate) payload: Payload,
}

/// Mail or an entity on its way beyond the neighbouring cells. It passes through the host on one node
/// too, so that a recording does not depend on how the map was split.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relay(pub(super) Box<Cargo>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Cargo {
    Letter(Letter),
    Traveller(Record),
}

/// Something from outside. One for an entity that is not there is ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Input {
    /// A client's intention. One that fails the schema's check is ignored.
    Command {
        /// The client's avatar.
        avatar: EntityId,
        /// Which command.
        command: CommandId,
        /// Its encoded value.
        payload: Payload,
    },
    /// A player enters.
    Join(Box<Join>),
    /// Asks for [`Notice::Saved`] at the end of this tick.
    Save {
        /// Whom to save.
        avatar: EntityId,
    },
    /// Saves the avatar at the end of this tick, and removes it.
    Leave {
        /// Who leaves.
        avatar: EntityId,
    },
    /// The store's answer to an [`Intent`].
    Ledger {
        /// Whose it was.
        avatar: EntityId,
        /// Which it was.
        op: OpId,
        /// The new balances of the assets that it touched, or why it was refused.
        outcome: Result<Vec<(String, i64)>, String>,
    },
    /// What [`Notice::Relay`] gave.
    Relay(Relay),
    /// The host's message to an entity.
    Message(Box<Message>),
    /// From now on, players cannot enter a cell that holds this many. See [`Turn::may_enter`](crate::Turn::may_enter).
    Density {
        /// `None` lifts it.
        cap: Option<u32>,
    },
    /// In this tick, [`Turn::is_overloaded`](crate::Turn::is_overloaded) is true.
    Overloaded,
}

/// Something for the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    /// A player entered.
    Joined {
        /// The [`Join`]'s.
        ticket: u64,
        /// Their avatar.
        avatar: EntityId,
    },
    /// A player could not enter. Their save must be kept as it is.
    Refused {
        /// The [`Join`]'s.
        ticket: u64,
        /// Why.
        reason: String,
    },
    /// A character's state, apart from what the ledger holds.
    Saved {
        /// Whose.
        avatar: EntityId,
        /// For [`Join::saved`]. Its first byte is its version.
        saved: Vec<u8>,
        /// The avatar is gone.
        left: bool,
    },
    /// A rule failed or panicked. The entity is gone, unsaved, with all that it sent in this tick.
    Fault {
        /// Which entity.
        entity: EntityId,
        /// Which rule.
        rule: String,
        /// The error or the panic's message.
        cause: String,
    },
    /// To be committed, and answered with [`Input::Ledger`].
    Intent(Intent),
    /// To be given back as [`Input::Relay`] on the next tick.
    Relay(Relay),
    /// An avatar refuses a [`Proposal`](crate::Proposal).
    Declined {
        /// Who refuses.
        avatar: EntityId,
        /// The proposal's.
        deal: u64,
        /// Why, in words for the player.
        reason: String,
        /// Why, for a client to act on.
        code: String,
    },
    /// An avatar is to leave, and its player to enter another map.
    Travel {
        /// Who goes.
        avatar: EntityId,
        /// The `NAME` of the map.
        map: String,
        /// For [`Join::at`].
        at: Option<Vec3>,
    },
    /// A client gave an input that no honest one would.
    Suspicion {
        /// Its avatar.
        avatar: EntityId,
        /// What it did.
        cause: String,
    },
    /// A player did not enter, because its cell is full.
    Crowded {
        /// The [`Join`]'s.
        ticket: u64,
        /// Another place to try, at the map's entry.
        entry: Vec3,
    },
    /// A rule met a mistake in the content, such as a script that failed, and went on without that part.
    Warning {
        /// Whose turn it was.
        entity: EntityId,
        /// What its author needs to mend it.
        cause: String,
    },
    /// A rule has something for a service or the store.
    Outbound(Outbound),
}

/// A message on its way out of the simulation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outbound {
    /// Whose turn it was.
    pub entity: EntityId,
    /// Tells apart that entity's of one tick.
    pub seq: u32,
    /// What the host is to do with it.
    pub purpose: Purpose,
    /// The name under which the message is registered.
    pub name: String,
    /// Its encoded value.
    pub payload: Payload,
}

/// What an [`Outbound`] message is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// [`Turn::report`](crate::Turn::report)
    Report,
    /// [`Turn::store_object`](crate::Turn::store_object), with the key.
    Store(String),
    /// [`Turn::load_object`](crate::Turn::load_object), with the key.
    Load(String),
}

impl Relay {
    /// If it carries a player: who, and where to.
    pub(crate) fn player(&self) -> Option<(EntityId, Vec3)> {
        match &*self.0 {
            Cargo::Traveller(record) if record.player => Some((record.id, record.pose.position)),
            _ => None,
        }
    }
}

impl Notice {
    /// An order that does not depend on nodes or slots.
    pub(crate) fn order(&self) -> (u8, u64, Tick, u32) {
        match self {
            Notice::Joined { ticket, .. }
            | Notice::Refused { ticket, .. }
            | Notice::Crowded { ticket, .. } => (0, *ticket, 0, 0),
            Notice::Intent(intent) => (1, intent.avatar.to_bits(), 0, intent.op.seq),
            // The sort is stable, and one avatar's come from one node, in its rules' order.
            Notice::Declined { avatar, .. }
            | Notice::Travel { avatar, .. }
            | Notice::Suspicion { avatar, .. }
            | Notice::Outbound(Outbound { entity: avatar, .. })
            | Notice::Warning { entity: avatar, .. } => (1, avatar.to_bits(), 1, 0),
            Notice::Saved { avatar: entity, .. } | Notice::Fault { entity, .. } => {
                (2, entity.to_bits(), 0, 0)
            }
            Notice::Relay(relay) => match &*relay.0 {
                Cargo::Letter(letter) => (3, letter.from.to_bits(), letter.sent, letter.seq),
                Cargo::Traveller(record) => (4, record.id.to_bits(), 0, 0),
            },
        }
    }

    pub(super) fn relay(cargo: Cargo) -> Self {
        Notice::Relay(Relay(Box::new(cargo)))
    }
}

/// What one tick gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// What changed.
    pub frames: Frames,
    /// What the host must act on. An avatar's intents come before its save.
    pub notices: Vec<Notice>,
}
