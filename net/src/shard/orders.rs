//! What the realm tells a shard, and what a shard tells the realm.

use std::{fmt, net::SocketAddr, sync::Arc};

use serde::{Deserialize, Serialize};
use throng_schema::{CommandId, EntityId, EventId, Frames, Payload, Scene};

use crate::wire::{Endpoint, Login, Reason};

/// One connection. A shell never uses an id twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(u64);

impl ClientId {
    pub(crate) fn new(shard: u8, count: u64) -> Self {
        Self(count << 8 | u64::from(shard))
    }

    /// The index of the shard that has the connection.
    pub fn shard(self) -> u8 {
        self.0 as u8
    }

    /// How many connections its shard had before it.
    pub(crate) fn serial(self) -> u64 {
        (self.0 >> 8).wrapping_sub(1)
    }

    /// The id with this number.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The id as a number.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.shard(), self.0 >> 8)
    }
}

/// One running copy of a map. The realm chooses the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InstanceId(pub u64);

/// What the realm tells a shard. An order about a client or an instance that is gone is ignored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Order {
    /// Starts mirroring an instance. If it is open already, its clients enter it anew.
    Open {
        /// The instance.
        instance: InstanceId,
        /// Its map.
        scene: Scene,
        /// Its whole state.
        keyframe: Arc<Frames>,
    },
    /// One tick of an instance, upon which its clients are sent their state and their events.
    Frames {
        /// The instance.
        instance: InstanceId,
        /// What the tick changed.
        frames: Arc<Frames>,
    },
    /// Has an overloaded instance's clients go without far detail for a while.
    ShedDetail {
        /// The instance.
        instance: InstanceId,
    },
    /// Stops mirroring an instance. Its clients stay connected, on no map.
    Close {
        /// The instance.
        instance: InstanceId,
    },
    /// Grants a login.
    Accept {
        /// Who asked.
        client: ClientId,
        /// The character's name.
        name: String,
        /// What a guest, or one who logged in with a JWT, comes back with.
        token: Option<String>,
    },
    /// Gives a client an avatar, as soon as that appears in the instance's frames.
    Enter {
        /// The client.
        client: ClientId,
        /// The instance.
        instance: InstanceId,
        /// Its avatar.
        avatar: EntityId,
    },
    /// Sends a client an owner's event, whether or not it is on a map. One that waits for a map has its
    /// time to wait renewed.
    Tell {
        /// The client.
        client: ClientId,
        /// Which of the schema's events it is.
        event: EventId,
        /// Its encoded value.
        payload: Payload,
    },
    /// Sends an owner's event to every client whose login has been granted.
    TellAll {
        /// Which of the schema's events it is.
        event: EventId,
        /// Its encoded value.
        payload: Payload,
    },
    /// Lets a client that is on no map wait for as long as it keeps its connection alive.
    Hold {
        /// The client.
        client: ClientId,
    },
    /// Takes a client off its map and sends it to another server. However its connection then ends, it
    /// is reported as [`Reason::Redirected`].
    Redirect {
        /// The client.
        client: ClientId,
        /// Where it is to go.
        to: Endpoint,
        /// Its credentials there.
        ticket: String,
    },
    /// Refuses a login, or ends a connection.
    Kick {
        /// The client.
        client: ClientId,
        /// The kind of cause.
        reason: Reason,
        /// The cause in words, which the client is shown.
        detail: String,
    },
}

impl Order {
    /// The one client that it is about, if it is not for every shard.
    pub fn client(&self) -> Option<ClientId> {
        match *self {
            Self::Accept { client, .. }
            | Self::Enter { client, .. }
            | Self::Tell { client, .. }
            | Self::Hold { client }
            | Self::Redirect { client, .. }
            | Self::Kick { client, .. } => Some(client),
            Self::Open { .. }
            | Self::Frames { .. }
            | Self::ShedDetail { .. }
            | Self::Close { .. }
            | Self::TellAll { .. } => None,
        }
    }
}

/// What a shard tells the realm.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Report {
    /// A client asks to play. Only the lengths of what it says have been checked.
    Login {
        /// The client.
        client: ClientId,
        /// Where it connected from.
        address: SocketAddr,
        /// What it says.
        login: Login,
    },
    /// Commands that fit the schema, in each client's order.
    Commands {
        /// Where their avatars are.
        instance: InstanceId,
        /// The commands.
        commands: Vec<Command>,
    },
    /// A command for the realm that fits the schema. The client's login may not have been granted yet.
    Request {
        /// The client.
        client: ClientId,
        /// Which of the schema's commands it is.
        command: CommandId,
        /// Its encoded value.
        payload: Payload,
    },
    /// The last report about a client whose login was reported.
    Gone {
        /// The client.
        client: ClientId,
        /// Why it went: see [`Reason::is_lost`].
        reason: Reason,
    },
    /// The shard has missed frames, and waits for another [`Order::Open`].
    Stale {
        /// The instance.
        instance: InstanceId,
    },
    /// A thread of the shell has panicked. Its clients are cut off, with no [`Report::Gone`].
    Died {
        /// The panic's message.
        cause: String,
    },
}

/// A client's intention for its avatar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The avatar.
    pub avatar: EntityId,
    /// Which of the schema's commands it is.
    pub command: CommandId,
    /// Its encoded value.
    pub payload: Payload,
}
