//! What clients and the server say to one another. `docs/protocol.md` gives the bytes.
//!
//! Values are postcard, which numbers variants by position: enums only ever grow at the end.

mod datagram;
mod endpoint;
mod reason;
mod stream;

use std::fmt;

use serde::{Deserialize, Serialize};
use throng_schema::{CommandId, EntityId, EventId, Payload, Scene, Schema, Tick};

pub use datagram::{InputHeader, StateHeader};
pub use endpoint::{Discovery, Endpoint, WEBSOCKET_PATH};
pub use reason::{Closed, Reason};
pub use stream::{StreamReader, frame};

use crate::limits::{CLAIM_BYTES, NAME_BYTES, SECRET_BYTES};

/// The version of the protocol.
pub const VERSION: u32 = 2;
const MAGIC: [u8; 4] = *b"THRG";

/// The first bytes of a client's stream. Their form never changes, so any server can read the version.
pub fn preamble(version: u32) -> [u8; 8] {
    let mut bytes = [0; 8];
    bytes[..4].copy_from_slice(&MAGIC);
    bytes[4..].copy_from_slice(&version.to_le_bytes());
    bytes
}

/// Who a client says it is.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Credentials {
    /// A new guest, who is given a token.
    Guest,
    /// One who comes back, with the token of an earlier login.
    Token(String),
    /// A new account.
    Register {
        /// The name that it wants.
        name: String,
        /// Its password.
        password: String,
    },
    /// An existing account.
    Password {
        /// Its name.
        name: String,
        /// Its password.
        password: String,
    },
    /// A token that the studio's own login service has signed.
    Jwt(String),
    /// What a [`ToClient::Redirect`] gave.
    Ticket(String),
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guest => f.write_str("Guest"),
            Self::Token(_) => f.write_str("Token(..)"),
            Self::Jwt(_) => f.write_str("Jwt(..)"),
            Self::Ticket(_) => f.write_str("Ticket(..)"),
            Self::Register { name, .. } => write!(f, "Register({name:?}, ..)"),
            Self::Password { name, .. } => write!(f, "Password({name:?}, ..)"),
        }
    }
}

/// A client's request to play.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Login {
    /// Who it is.
    pub credentials: Credentials,
    /// The map that it asks for. Without one, the realm chooses.
    pub map: Option<String>,
    /// Which of the account's characters it plays. One that does not exist is made.
    pub character: Option<String>,
    /// The class of a new character.
    pub avatar: Option<String>,
}

impl Login {
    /// A login that leaves every choice to the realm.
    pub fn new(credentials: Credentials) -> Self {
        Self { credentials, map: None, character: None, avatar: None }
    }

    pub(crate) fn check(&self) -> Result<(), Closed> {
        let (name, secret, secret_limit) = match &self.credentials {
            Credentials::Guest => ("", "", 0),
            Credentials::Token(token) => ("", token.as_str(), SECRET_BYTES),
            Credentials::Jwt(claim) | Credentials::Ticket(claim) => ("", claim.as_str(), CLAIM_BYTES),
            Credentials::Register { name, password } | Credentials::Password { name, password } => {
                (name.as_str(), password.as_str(), SECRET_BYTES)
            }
        };
        for (what, text, limit) in [
            ("name", name, NAME_BYTES),
            ("map's name", self.map.as_deref().unwrap_or_default(), NAME_BYTES),
            ("character's name", self.character.as_deref().unwrap_or_default(), NAME_BYTES),
            ("class's name", self.avatar.as_deref().unwrap_or_default(), NAME_BYTES),
            ("password or token", secret, secret_limit),
        ] {
            if text.len() > limit {
                return Err(Closed::new(
                    Reason::Oversized,
                    format!("the {what} is longer than {limit} bytes"),
                ));
            }
        }
        Ok(())
    }
}

/// A message on a client's stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToServer {
    /// Once, after the preamble.
    Login(Login),
    /// A command whose delivery is the stream, or the realm.
    Command {
        /// The view in which the client gave it. One of another view is dropped, unless it is the realm's.
        view: u8,
        /// Which of the schema's commands it is.
        command: CommandId,
        /// Its encoded value.
        payload: Payload,
    },
    /// The server answers with its own.
    KeepAlive,
    /// Asks for the time.
    Ping {
        /// Any number, which the answer repeats.
        stamp: u32,
    },
}

/// A message on the server's stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToClient {
    /// Answers the preamble.
    Welcome {
        /// Everything that the game's clients can see and say.
        schema: Schema,
    },
    /// Answers the login.
    Accepted {
        /// The character's name.
        name: String,
        /// What a guest, or one who logged in with a JWT, comes back with.
        token: Option<String>,
    },
    /// The client has an avatar on a map, and forgets all it knew of an earlier one.
    Entered {
        /// Its avatar.
        avatar: EntityId,
        /// The map.
        scene: Scene,
        /// Tells this stay's datagrams and commands from those of earlier ones.
        view: u8,
        /// The map's newest tick.
        tick: Tick,
    },
    /// An event of the avatar that only its owner sees, or one of the realm.
    Event {
        /// The tick in which it happened, or 0 if the client is on no map.
        tick: Tick,
        /// Which of the schema's events it is.
        kind: EventId,
        /// The other party.
        other: Option<EntityId>,
        /// Its encoded value.
        payload: Payload,
    },
    /// Answers the client's.
    KeepAlive,
    /// Answers a [`ToServer::Ping`].
    Pong {
        /// The ping's.
        stamp: u32,
        /// The view that the tick is of.
        view: u8,
        /// The newest tick of the client's map, if it is on one.
        tick: Option<Tick>,
        /// How many microseconds ago that tick came.
        micros: u32,
        /// How many microseconds the ping waited for a packet to ride with. They are no part of the way.
        held: u32,
    },
    /// The client is to close this connection, and log in elsewhere.
    Redirect {
        /// Where.
        to: Endpoint,
        /// Its credentials there.
        ticket: String,
    },
}

/// A hash as it is written in URLs and JSON.
pub fn hex(hash: &[u8; 32]) -> String {
    hex::encode(hash)
}

/// The hash that 64 hex digits spell.
pub fn unhex(text: &str) -> Option<[u8; 32]> {
    hex::FromHex::from_hex(text).ok()
}
