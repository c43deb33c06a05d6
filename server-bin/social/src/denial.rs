//! Why the stock services refuse a command, or end a trade. `docs/social.md` lists the codes.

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
    Denial::new("no_such_channel", "the channels are say, map, party, guild and world");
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

pub(crate) const NOT_A_RAID: Denial = Denial::new("party_full", "the raid has too many members for a party");
pub(crate) const NO_SUCH_METHOD: Denial =
    Denial::new("no_such_method", "the methods are free, round_robin and need_greed");

pub(crate) const TOO_MANY_ERRANDS: Denial = Denial::new("too_many", "too much is waiting for the store");
pub(crate) const AVATAR_SILENT: Denial = Denial::new("unavailable", "that could not be done in time");
pub(crate) const BAD_GOODS: Denial =
    Denial::new("bad_goods", "name up to 8 different goods, each with an amount above zero");
pub(crate) const NOT_TRADABLE: Denial = Denial::new("bad_goods", "only gold and items can change hands");
pub(crate) const BOUND: Denial = Denial::new("bound", "that is bound to you");
pub(crate) const GONE: Denial = Denial::new("not_held", "there is not that much");
pub(crate) const BANK_FULL: Denial = Denial::new("bank_full", "the bank is full");
pub(crate) const BAD_PRICE: Denial = Denial::new("bad_price", "that price is not possible");
pub(crate) const PRICE_CHANGED: Denial = Denial::new("bad_price", "that is not its price");

pub(crate) const MAILBOX_FULL: Denial = Denial::new("mailbox_full", "their mailbox is full");
pub(crate) const NO_LETTER: Denial = Denial::new("no_such_letter", "that letter is gone");
pub(crate) const NOT_RETURNABLE: Denial = Denial::new("not_returnable", "that letter cannot be sent back");
pub(crate) const LETTER_NOT_EMPTY: Denial = Denial::new("not_empty", "that letter still holds something");

pub(crate) const NO_LISTING: Denial = Denial::new("no_such_listing", "that auction is over");
pub(crate) const BAD_DURATION: Denial = Denial::new("bad_duration", "an auction cannot last that long");
pub(crate) const TOO_MANY_LISTINGS: Denial = Denial::new("too_many", "you have too many auctions");
pub(crate) const OWN_LISTING: Denial = Denial::new("yourself", "that is your own auction");
pub(crate) const BID_TOO_LOW: Denial = Denial::new("bid_too_low", "that bid is too low");
pub(crate) const BID_TOO_HIGH: Denial = Denial::new("bad_price", "for that much you can buy it at once");
pub(crate) const HAS_BID: Denial = Denial::new("has_bid", "somebody has bid on it");

pub(crate) const TOO_MANY_FRIENDS: Denial = Denial::new("too_many", "your list of friends is full");

pub(crate) const NO_GUILD: Denial = Denial::new("no_guild", "you are in no guild");
pub(crate) const IN_GUILD: Denial = Denial::new("in_guild", "leave your guild first");
pub(crate) const OTHER_IN_GUILD: Denial = Denial::new("other_in_guild", "that player is in a guild");
pub(crate) const NOT_IN_GUILD: Denial = Denial::new("not_in_guild", "nobody of that name is in the guild");
pub(crate) const GUILD_FULL: Denial = Denial::new("guild_full", "the guild is full");
pub(crate) const NOT_PERMITTED: Denial = Denial::new("not_permitted", "your rank may not do that");
pub(crate) const NO_SUCH_RANK: Denial = Denial::new("no_such_rank", "there is no such rank or permission");
pub(crate) const BAD_NAME: Denial = Denial::new("bad_name", "a name has 2 to 24 letters, digits and spaces");
pub(crate) const NAME_TAKEN: Denial =
    Denial::new("name_taken", "that name, or one that looks like it, is taken");
pub(crate) const LEADER_STAYS: Denial = Denial::new("not_permitted", "hand over the lead first");
pub(crate) const BANK_NOT_EMPTY: Denial = Denial::new("not_empty", "empty the guild's bank first");

pub(crate) const NO_SUCH_ACTIVITY: Denial = Denial::new("no_such_activity", "there is no such queue");
pub(crate) const NO_SUCH_ROLE: Denial = Denial::new("no_such_role", "choose among the roles of that dungeon");
pub(crate) const PARTY_TOO_LARGE: Denial = Denial::new("party_full", "your party is too large for that");
pub(crate) const IN_MATCH: Denial = Denial::new("in_match", "you are matched, or are there already");
pub(crate) const NO_MATCH: Denial = Denial::new("lapsed", "no group is waiting for you");
pub(crate) const QUEUE_FULL: Denial = Denial::new("too_many", "the queues are full");
