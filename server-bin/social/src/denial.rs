//! Why chat, parties and trade refuse a command, or end a trade. `docs/social.md` lists the codes.

pub(crate) use throng_realm_core::denial::{Denial, NO_MAP, NO_STORE};

pub(crate) const CHAT_WAITS: Denial =
    Denial::new("unavailable", "chat is waiting for the store; try again shortly");
pub(crate) const PARTIES_WAIT: Denial =
    Denial::new("unavailable", "parties are waiting for the store; try again shortly");
pub(crate) const MAP_UNREACHABLE: Denial = Denial::new("unavailable", "the map cannot be reached");
pub(crate) const PLAYER_UNREACHABLE: Denial =
    Denial::new("unavailable", "that player cannot be reached just now");
pub(crate) const TOO_FAST: Denial = Denial::new("too_fast", "you are doing that too often; wait a moment");
pub(crate) const NOT_ONLINE: Denial = Denial::new("not_online", "nobody of that name is online");
pub(crate) const NO_SUCH_NAME: Denial = Denial::new("no_such_name", "no character has that name");
pub(crate) const YOURSELF: Denial = Denial::new("yourself", "that is you");

pub(crate) const NO_SUCH_CHAT_CHANNEL: Denial =
    Denial::new("no_such_channel", "the channels are say, map, party and world");
pub(crate) const BAD_TEXT: Denial = Denial::new("bad_text", "that cannot be said");
pub(crate) const MUTED: Denial = Denial::new("muted", "you are muted");
pub(crate) const WORLD_BUSY: Denial =
    Denial::new("channel_busy", "the world channel is busy; try again shortly");
pub(crate) const MAP_BUSY: Denial =
    Denial::new("channel_busy", "too many are talking here; try again shortly");
pub(crate) const TOO_MANY_IGNORED: Denial = Denial::new("too_many", "you ignore too many players");

pub(crate) const NO_PARTY: Denial = Denial::new("no_party", "you are in no party");
pub(crate) const IN_OWN_PARTY: Denial = Denial::new("in_party", "leave your party first");
pub(crate) const IN_OTHER_PARTY: Denial = Denial::new("other_in_party", "that player is in a party");
pub(crate) const PARTY_FULL: Denial = Denial::new("party_full", "the party is full");
pub(crate) const LEADER_INVITES: Denial = Denial::new("not_leader", "only the leader can invite");
pub(crate) const NOT_LEADER: Denial = Denial::new("not_leader", "only the leader can do that");
pub(crate) const HOST_NOT_LEADER: Denial = Denial::new("lapsed", "that player does not lead the party");
pub(crate) const INVITATION_LAPSED: Denial = Denial::new("lapsed", "that invitation has lapsed");
pub(crate) const NOT_IN_PARTY: Denial = Denial::new("not_in_party", "nobody of that name is in the party");

pub(crate) const NO_TRADE: Denial = Denial::new("no_trade", "no trade is open");
pub(crate) const NO_REQUEST: Denial = Denial::new("lapsed", "that request has lapsed");
pub(crate) const ALREADY_TRADING: Denial = Denial::new("trading", "you are already trading");
pub(crate) const NEGATIVE_OFFER: Denial = Denial::new("bad_offer", "an offer cannot be less than nothing");
pub(crate) const EMPTY_OFFERS: Denial = Denial::new("bad_offer", "nothing would change hands");
pub(crate) const TOO_MANY_LINES: Denial = Denial::new("too_many", "an offer holds too many kinds of item");
pub(crate) const NOT_HELD: Denial = Denial::new("not_held", "you do not have that much");
pub(crate) const BOTH_ACCEPTED: Denial = Denial::new("both_accepted", "both have accepted");
pub(crate) const OFFERS_CHANGED: Denial = Denial::new("offers_changed", "the offers have changed");

pub(crate) const CANCELLED: Denial = Denial::new("cancelled", "has cancelled");
pub(crate) const DECLINED: Denial = Denial::new("declined", "has declined");
pub(crate) const LEFT: Denial = Denial::new("left", "has left");
pub(crate) const PARTNER_LEFT: Denial = Denial::new("left", "that player has left");
pub(crate) const EITHER_LEFT: Denial = Denial::new("left", "one of the players has left");
pub(crate) const NOT_IN_THIS_TRADE: Denial = Denial::new("left", "the other player is not in this trade");
pub(crate) const PARTNER_BUSY: Denial = Denial::new("busy", "that player is busy");
pub(crate) const CHANGED_AS_ACCEPTED: Denial =
    Denial::new("offers_changed", "an offer changed just as it was accepted");
pub(crate) const PARTNER_SILENT: Denial = Denial::new("timed_out", "the other player cannot be reached");
pub(crate) const TOO_SLOW: Denial = Denial::new("timed_out", "the trade could not be completed in time");
pub(crate) const TIMED_OUT: Denial = Denial::new("timed_out", "the trade timed out");
pub(crate) const STORE_REFUSED: Denial = Denial::new("store_refused", "the store has refused it");
