//! Why the realm refuses a player's command, or ends a trade. `docs/social.md` lists the codes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::messages::Refusal;

/// A code for clients to act on, which never changes, and words for the player, which may.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Denial {
    pub(crate) code: Cow<'static, str>,
    pub(crate) reason: Cow<'static, str>,
}

impl Denial {
    /// The same code, with more exact words.
    pub(crate) fn saying(self, reason: String) -> Self {
        Self { reason: reason.into(), ..self }
    }
}

/// What would refuse a login has the name of its close reason as its code.
impl From<Refusal> for Denial {
    fn from(Refusal { reason, detail }: Refusal) -> Self {
        Self { code: reason.name().into(), reason: detail.into() }
    }
}

macro_rules! denials {
    ($($name:ident $code:literal $reason:literal,)*) => {
        $(pub(crate) const $name: Denial = Denial { code: Cow::Borrowed($code), reason: Cow::Borrowed($reason) };)*

        #[test]
        fn the_manual_lists_every_code() {
            let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/social.md")).unwrap();
            for code in [$($code,)*] {
                assert!(manual.contains(&format!("`{code}`")), "{code}");
            }
        }
    };
}

denials! {
    UNAVAILABLE "unavailable" "that cannot be done just now",
    NOT_TAKEN "unavailable" "this realm does not take that",
    CHAT_WAITS "unavailable" "chat is waiting for the store; try again shortly",
    PARTIES_WAIT "unavailable" "parties are waiting for the store; try again shortly",
    NO_STORE "unavailable" "the store cannot be reached; try again shortly",
    MAP_UNREACHABLE "unavailable" "the map cannot be reached",
    PLAYER_UNREACHABLE "unavailable" "that player cannot be reached just now",
    TOO_MANY_COMMANDS "too_fast" "too many commands; slow down",
    TOO_FAST "too_fast" "you are doing that too often; wait a moment",
    TOO_OFTEN "too_fast" "you ask too often; wait a little",
    JUST_CAME "too_fast" "you have only just come; wait a little",
    NO_MAP "no_map" "you are on no map",
    NOT_ONLINE "not_online" "nobody of that name is online",
    NO_SUCH_NAME "no_such_name" "no character has that name",
    NO_SUCH_CHARACTER "no_such_name" "you have no character of that name",
    YOURSELF "yourself" "that is you",

    NO_CHANNELS "no_such_channel" "this map has no channels",
    SAME_CHANNEL "same_channel" "you are on that channel",
    IN_PLAY "in_play" "that character is in play",
    NAME_TAKEN "name_taken" "that name, or one that looks like it, is taken",
    TOO_MANY_CHARACTERS "too_many" "you have too many characters",

    NO_SUCH_CHAT_CHANNEL "no_such_channel" "the channels are say, map, party and world",
    BAD_TEXT "bad_text" "that cannot be said",
    MUTED "muted" "you are muted",
    WORLD_BUSY "channel_busy" "the world channel is busy; try again shortly",
    MAP_BUSY "channel_busy" "too many are talking here; try again shortly",
    TOO_MANY_IGNORED "too_many" "you ignore too many players",

    NO_PARTY "no_party" "you are in no party",
    IN_OWN_PARTY "in_party" "leave your party first",
    IN_OTHER_PARTY "other_in_party" "that player is in a party",
    PARTY_FULL "party_full" "the party is full",
    LEADER_INVITES "not_leader" "only the leader can invite",
    NOT_LEADER "not_leader" "only the leader can do that",
    HOST_NOT_LEADER "lapsed" "that player does not lead the party",
    INVITATION_LAPSED "lapsed" "that invitation has lapsed",
    NOT_IN_PARTY "not_in_party" "nobody of that name is in the party",

    NO_TRADE "no_trade" "no trade is open",
    NO_REQUEST "lapsed" "that request has lapsed",
    ALREADY_TRADING "trading" "you are already trading",
    NEGATIVE_OFFER "bad_offer" "an offer cannot be less than nothing",
    EMPTY_OFFERS "bad_offer" "nothing would change hands",
    TOO_MANY_LINES "too_many" "an offer holds too many kinds of item",
    NOT_HELD "not_held" "you do not have that much",
    BOTH_ACCEPTED "both_accepted" "both have accepted",
    OFFERS_CHANGED "offers_changed" "the offers have changed",

    CANCELLED "cancelled" "has cancelled",
    DECLINED "declined" "has declined",
    LEFT "left" "has left",
    PARTNER_LEFT "left" "that player has left",
    EITHER_LEFT "left" "one of the players has left",
    NOT_IN_THIS_TRADE "left" "the other player is not in this trade",
    PARTNER_BUSY "busy" "that player is busy",
    CHANGED_AS_ACCEPTED "offers_changed" "an offer changed just as it was accepted",
    PARTNER_SILENT "timed_out" "the other player cannot be reached",
    TOO_SLOW "timed_out" "the trade could not be completed in time",
    TIMED_OUT "timed_out" "the trade timed out",
    STORE_REFUSED "store_refused" "the store has refused it",
}
