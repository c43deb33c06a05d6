//! What a session tells its game.

use throng_net::wire::{Closed, Endpoint};
use throng_schema::{EntityId, EventId, Payload, Tick, ValueError};

use crate::{Seen, value::Misfit};

/// Something that a game should know of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The login was granted. It comes again on each new connection.
    Accepted {
        /// The character's name.
        name: String,
        /// What a guest, or one who logged in with a JWT, comes back with.
        token: Option<String>,
    },
    /// A new [`Stay`](crate::Stay) has begun.
    Entered,
    /// An event of the avatar that only its owner sees, or one of the realm. None is lost while the
    /// connection lasts.
    Owner {
        /// The tick in which it happened, or 0 off a map.
        tick: Tick,
        /// Which of the schema's events it is.
        kind: EventId,
        /// The other party.
        other: Option<EntityId>,
        /// Its encoded value.
        payload: Payload,
    },
    /// A public event in view.
    Seen(Seen),
    /// The realm wants the client elsewhere. A [persistent](crate::Session::persistent) session goes there by itself.
    Redirected {
        /// Where.
        to: Endpoint,
        /// Its credentials there.
        ticket: String,
    },
    /// The connection was lost, and another is being made. [`Entered`](Self::Entered) or
    /// [`Closed`](Self::Closed) will follow.
    Reconnecting(Closed),
    /// The [content](crate::Session::content) has come, or has changed.
    Content,
    /// The session has ended. It is the last event.
    Closed(Closed),
}

/// Why a command was not sent. The connection is unharmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The client has no avatar.
    #[error("the client is on no map")]
    NotEntered,
    /// The server would end the connection for it.
    #[error("the command does not fit the schema: {0}")]
    Invalid(#[from] ValueError),
    /// The value is not of the command's type.
    #[error("the command does not fit the schema: {0}")]
    Misfit(#[from] Misfit),
    /// The server would take more for a flood.
    #[error("commands are being given too fast")]
    TooFast,
}

/// What a session has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// New state packets taken in.
    pub state_packets: u64,
    /// Steps sent.
    pub steps: u64,
    /// Times that the connection was lost.
    pub reconnects: u64,
    /// Redirects followed.
    pub redirects: u64,
}
