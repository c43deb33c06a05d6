//! Why the realm refuses a player's command. `docs/social.md` lists the codes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::messages::Refusal;

/// Why a command is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    /// For clients to act on. It never changes.
    pub code: Cow<'static, str>,
    /// Words for the player.
    pub reason: Cow<'static, str>,
}

impl Denial {
    /// One with fixed words.
    pub const fn new(code: &'static str, reason: &'static str) -> Self {
        Self { code: Cow::Borrowed(code), reason: Cow::Borrowed(reason) }
    }

    /// The same code, with more exact words.
    #[must_use]
    pub fn saying(self, reason: String) -> Self {
        Self { reason: reason.into(), ..self }
    }
}

/// What would refuse a login has the name of its close reason as its code.
impl From<Refusal> for Denial {
    fn from(Refusal { reason, detail }: Refusal) -> Self {
        Self { code: reason.name().into(), reason: detail.into() }
    }
}

/// That cannot be done just now.
pub const UNAVAILABLE: Denial = Denial::new("unavailable", "that cannot be done just now");
/// The store cannot be reached; try again shortly.
pub const NO_STORE: Denial = Denial::new("unavailable", "the store cannot be reached; try again shortly");
/// You are on no map.
pub const NO_MAP: Denial = Denial::new("no_map", "you are on no map");

pub(crate) const NOT_TAKEN: Denial = Denial::new("unavailable", "this realm does not take that");
pub(crate) const TOO_MANY_COMMANDS: Denial = Denial::new("too_fast", "too many commands; slow down");
pub(crate) const TOO_OFTEN: Denial = Denial::new("too_fast", "you ask too often; wait a little");
pub(crate) const JUST_CAME: Denial = Denial::new("too_fast", "you have only just come; wait a little");
pub(crate) const NO_SUCH_CHARACTER: Denial =
    Denial::new("no_such_name", "you have no character of that name");
pub(crate) const NO_CHANNELS: Denial = Denial::new("no_such_channel", "this map has no channels");
pub(crate) const SAME_CHANNEL: Denial = Denial::new("same_channel", "you are on that channel");
pub(crate) const IN_PLAY: Denial = Denial::new("in_play", "that character is in play");
pub(crate) const NAME_TAKEN: Denial =
    Denial::new("name_taken", "that name, or one that looks like it, is taken");
pub(crate) const TOO_MANY_CHARACTERS: Denial = Denial::new("too_many", "you have too many characters");
