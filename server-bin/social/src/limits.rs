//! The limits of the stock services, each with what happens past it.

use std::time::Duration;

use throng_realm_core::Rate;

/// Metres within which `say` is heard.
pub(crate) const EARSHOT: f32 = 30.0;
/// Players whom one character ignores. A further one is refused.
pub const IGNORED: usize = 100;
/// How long a speaker's mute is believed. Then it is read again, in case its news was lost.
pub(crate) const STANDING_AGE: Duration = Duration::from_secs(30);
pub(crate) const WHISPER_CALL: Duration = Duration::from_secs(5);
/// How long an operator's order waits for a gateway.
pub(crate) const ORDER_CALL: Duration = Duration::from_secs(30);
/// The longest mute that has an end. A longer one is refused.
pub(crate) const MUTE_SECONDS: u64 = 100 * 365 * 86_400;
// Past one of these rates, a player's command is refused.
/// An account's lines, on all channels together.
pub const LINES: Rate = Rate { every: Duration::from_secs(1), burst: 8 };
pub const WORLD_LINES: Rate = Rate { every: Duration::from_secs(10), burst: 2 };
/// The whole realm's world lines, since each goes to every client.
pub const WORLD_TRAFFIC: Rate = Rate { every: Duration::from_millis(200), burst: 20 };
/// How long a world line waits for its turn among the realm's. Then its speaker is told that the channel is busy.
pub(crate) const WORLD_CALL: Duration = Duration::from_secs(3);
/// How long a gateway with nobody on a map is sent no world lines, unless someone enters.
pub(crate) const WORLD_PAUSE: Duration = Duration::from_secs(4);
/// A map instance's `say` and `map` lines, each counted once for every player on it.
pub(crate) const MAP_TRAFFIC: Rate = Rate { every: Duration::from_micros(20), burst: 50_000 };
/// A character's invitations to a party, and again its requests to trade.
pub(crate) const INVITATIONS: Rate = Rate { every: Duration::from_secs(2), burst: 6 };
/// How long an invitation to a party, or a request to trade, stands.
pub const INVITATION: Duration = Duration::from_secs(60);
/// Members of a party. A further one is refused.
pub(crate) const PARTY_SIZE: usize = 5;
pub(crate) const RAID_SIZE: usize = 40;
/// How long a leader may be offline before another leads, and a member before it is dropped.
pub const LEADER_AWAY: Duration = Duration::from_secs(60);
pub const MEMBER_AWAY: Duration = Duration::from_secs(600);
/// How often the balancer is told of all parties, and of how many in one message.
pub(crate) const ROSTERS_EVERY: Duration = Duration::from_secs(10);
pub(crate) const ROSTERS: usize = 2000;
/// Kinds of item in one offer. A further one is refused.
pub(crate) const TRADE_LINES: usize = 12;
/// How often each side of a trade says its state again.
pub(crate) const TRADE_BEAT: Duration = Duration::from_secs(1);
/// How long a trade waits for a silent side, and for both reservations. Then it ends with no change.
pub(crate) const TRADE_PATIENCE: Duration = Duration::from_secs(10);
/// A character's commands to one of the bank, the mail, auctions, friends and guilds, and again each way of looking.
pub(crate) const ERRANDS: Rate = Rate { every: Duration::from_millis(250), burst: 20 };
/// Those of them that wait for its avatar or the store, and again its commands of trade that wait for a name to be found. A further one is refused.
pub(crate) const WAITING_ERRANDS: usize = 20;
/// How long an avatar has to reserve for one. Then it is refused.
pub(crate) const ERRAND_PATIENCE: Duration = Duration::from_secs(10);
/// Lines of goods in a command or a letter. More are refused.
pub(crate) const GOODS_LINES: usize = 8;
/// Different assets in a character's bank, or a guild's. A further one is refused.
pub const BANK_SLOTS: usize = 96;
/// Letters in a mailbox, past which it takes none from players.
pub const LETTERS: i64 = 100;
/// Letters or listings that one transaction ends. The rest follow at once.
pub(crate) const SWEPT: i64 = 100;
/// The least and the most time between two looks for letters and listings that have run out.
pub(crate) const SWEEPS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(600)];
/// A character's listings. A further one is refused. So many of its bids are shown, too.
pub const LISTINGS: i64 = 20;
/// Listings on a page of a search.
pub const PAGE: usize = 25;
/// Kinds of item that one page of a search considers, and that it looks up. The next page goes on from there.
pub(crate) const SEARCHED_KINDS: usize = 2000;
pub(crate) const PROBED_KINDS: usize = 30;
/// Percent by which a bid must pass the last.
pub(crate) const RAISE: u32 = 5;
/// Friends and requests of one character. A further one is refused.
pub(crate) const FRIENDS: i64 = 50;
/// How long it takes a gateway to look at who is online for all its clients.
pub(crate) const PRESENCE_LAP: Duration = Duration::from_secs(1);
/// Members of a guild, and its ranks. A further one is refused.
pub(crate) const GUILD_SIZE: i64 = 500;
pub(crate) const RANKS: u32 = 10;
/// Characters in the name of a guild or a rank. Another is refused.
pub(crate) const GUILD_NAME: std::ops::RangeInclusive<usize> = 2..=24;
/// How long an invitation to a guild stands, and how many of the newest a player is shown.
pub(crate) const GUILD_INVITATION: Duration = Duration::from_secs(7 * 86_400);
pub(crate) const GUILD_INVITATIONS: i64 = 10;
/// Members in one event, and lines of the bank's log that are shown.
pub(crate) const ROSTER_PAGE: usize = 100;
pub(crate) const LOG_LINES: i64 = 40;
/// Rows of a leaderboard, and the lowest place that a player is told.
pub(crate) const BOARD_ROWS: i64 = 50;
pub(crate) const RANKED: i64 = 1000;
/// Players in all queues of the group finder. A further one is refused.
pub(crate) const QUEUED: usize = 10_000;
/// How often those in a queue are told so.
pub(crate) const QUEUE_NEWS: Duration = Duration::from_secs(5);
/// How long a player has to accept a match, and then to arrive. One who does not is out.
pub const MATCH_PATIENCE: Duration = Duration::from_secs(30);
/// Points by which the ratings in a match may differ, and how many more with each second of waiting.
pub(crate) const RATING_GAP: i64 = 100;
pub(crate) const RATING_GAP_GROWTH: i64 = 10;
/// Lines of chat that go with a report.
pub(crate) const REPORTED_LINES: usize = 30;
/// An account's reports. A further one is refused.
pub(crate) const REPORTS: Rate = Rate { every: Duration::from_secs(300), burst: 3 };
/// Characters that one transaction of a grant to all takes.
pub(crate) const GRANT_BATCH: i64 = 200;
/// Rows of a view in the console. It shows the newest.
pub(crate) const RECORDS: i64 = 500;
/// The newest operations of the ledger that the view `economy` adds up.
pub(crate) const RECENT_OPERATIONS: i64 = 100_000;
