//! Why a connection ended. It travels in the close frame, since unread stream data may vanish.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::limits::DETAIL_BYTES;

macro_rules! reasons {
    ($($variant:ident $name:literal $text:literal,)*) => {
        /// Why a connection ended. Its position is its code on the wire, in every version.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("Shown as \"", $text, "\".")] $variant,)*
        }

        impl Reason {
            pub(crate) const ALL: &[Reason] = &[$(Self::$variant),*];

            /// A short stable name, for counters.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl fmt::Display for Reason {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}

reasons! {
    Left "left" "the client left",
    Version "version" "the client and the server are of different versions",
    Unknown "unknown" "the connection ended for a reason that this version does not know",
    Shutdown "shutdown" "the server is shutting down",
    Malformed "malformed" "a message was malformed",
    Oversized "oversized" "a message was too long",
    Flood "flood" "the client sent too much",
    Timeout "timeout" "the handshake or the login took too long",
    Idle "idle" "nothing was heard for too long",
    SlowReader "slow_reader" "the client did not take what was sent to it",
    Transport "transport" "the connection failed",
    Certificate "certificate" "the server's certificate is not the expected one",
    BadCredentials "bad_credentials" "the name, password or token is wrong",
    NameTaken "name_taken" "the name is taken",
    BadName "bad_name" "the name or password is not allowed",
    NoSuchMap "no_such_map" "there is no such map to enter",
    Full "full" "the realm is full",
    Replaced "replaced" "the account logged in elsewhere",
    Kicked "kicked" "the client was removed from the realm",
    Unavailable "unavailable" "the realm cannot serve the client now",
    Throttled "throttled" "there were too many attempts",
    Banned "banned" "the account is banned",
    Redirected "redirected" "the client went on to another server",
    NoSuchAvatar "no_such_avatar" "there is no such class to play",
    Refused "refused" "the realm does not allow that",
}

impl Reason {
    /// The error code of the close frame.
    pub fn code(self) -> u32 {
        self as u32
    }

    /// Whether the connection was lost, so that the client may well come back for its avatar.
    pub fn is_lost(self) -> bool {
        matches!(self, Self::Timeout | Self::Idle | Self::SlowReader | Self::Transport)
    }

    pub(crate) fn from_code(code: u64) -> Self {
        Self::ALL.iter().copied().find(|reason| u64::from(reason.code()) == code).unwrap_or(Self::Unknown)
    }
}

/// The end of a connection, as a player can be told it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closed {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause in words; it may be empty.
    pub detail: String,
}

impl Closed {
    /// Cuts `detail` to its limit and blanks its control characters: it may be a peer's, bound for a log.
    pub fn new(reason: Reason, detail: impl AsRef<str>) -> Self {
        let detail = detail.as_ref();
        let detail = detail[..detail.floor_char_boundary(DETAIL_BYTES)].replace(char::is_control, " ");
        Self { reason, detail }
    }
}

impl From<Reason> for Closed {
    fn from(reason: Reason) -> Self {
        Self::new(reason, "")
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail.is_empty() {
            self.reason.fmt(f)
        } else {
            write!(f, "{}: {}", self.reason, self.detail)
        }
    }
}

impl std::error::Error for Closed {}
