//! The limits of chat, parties and trade, each with what happens past it.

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
/// A map instance's `say` and `map` lines, each counted once for every player on it.
pub(crate) const MAP_TRAFFIC: Rate = Rate { every: Duration::from_micros(20), burst: 50_000 };
/// A character's invitations to a party, and again its requests to trade.
pub(crate) const INVITATIONS: Rate = Rate { every: Duration::from_secs(2), burst: 6 };
/// How long an invitation to a party, or a request to trade, stands.
pub const INVITATION: Duration = Duration::from_secs(60);
/// Members of a party. A further one is refused.
pub(crate) const PARTY_SIZE: usize = 5;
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
