//! The limits of accounts, tokens, the queue and the balancer.

use std::time::Duration;

use throng_runtime::limits::HEARTBEAT;

/// Characters that an account may be allowed, and accounts that the realm or its queue may be set to hold.
/// A role that asks for more does not load.
pub(crate) const CHARACTERS: usize = 32;
pub const ACCOUNTS: usize = 1 << 20;
/// Combining marks on one letter of a name. A name with more is refused.
pub(crate) const MARKS: usize = 3;
/// Keys that one throttle remembers. Past that it forgets those that owe least.
pub(crate) const THROTTLED_KEYS: usize = 1 << 16;
/// How many times `guesses_per_minute` one account takes from all unfamiliar addresses. Further ones must wait.
pub(crate) const ACCOUNT_GUESSES: usize = 4;
/// How many times `guesses_per_minute` one address may fail at once, and how long it takes to earn that back.
/// Meanwhile only right tokens and the accounts to which it is familiar get in from there.
pub const ADDRESS_FAILURES: (usize, Duration) = (120, Duration::from_secs(600));
/// Further passwords that may wait for a hasher if they come from familiar addresses.
pub(crate) const FAMILIAR_HASHES: usize = 128;
/// The pause between two such transactions.
pub(crate) const GUEST_BATCH_PAUSE: Duration = Duration::from_secs(1);
/// How long after a start the search for idle guests begins, and how long after its end a login repeats it.
pub const GUEST_SEARCH_PAUSE: Duration = Duration::from_secs(60);
/// Commands about its characters that a player may send in a minute. A further one is denied.
pub const CHARACTER_COMMANDS: usize = 20;
/// Keys of an identity provider, and bytes in their file. More do not load.
pub(crate) const PROVIDER_KEYS: usize = 32;
pub(crate) const PROVIDER_BYTES: u64 = 1 << 20;
/// How old the provider's keys may be at a login. Then their file is read again.
pub(crate) const KEYS_FRESH: Duration = Duration::from_secs(10);
/// Bytes in a token's subject, as OpenID Connect has it. A longer one is refused.
pub(crate) const SUBJECT_BYTES: usize = 255;
/// How far an identity provider's clock may differ.
pub(crate) const CLOCK_SKEW: Duration = Duration::from_secs(30);
/// Bytes in the reason for a kick or a ban, which must fit in a close frame. A longer one is refused.
pub(crate) const REASON_BYTES: usize = 200;
/// The longest ban that has an end. A longer one is refused.
pub(crate) const BAN_SECONDS: u64 = 100 * 365 * 86_400;
/// How often a kick is sent again to gateways that do not answer. Then the operator is told.
pub(crate) const BANISH_TRIES: usize = 5;

/// Wrong tokens that one address may send over HTTP in such a time. Then each of its tokens must wait.
pub(crate) const WRONG_TOKENS: (usize, Duration) = (10, Duration::from_secs(60));
/// How long such a token waits to be checked.
pub(crate) const TOKEN_PAUSE: Duration = Duration::from_secs(1);
/// Requests that wait so. A further one is refused unchecked, unless an operator may share its address.
pub(crate) const PAUSED_REQUESTS: usize = 32;
/// Addresses that a process remembers a right token from. A further one replaces the oldest.
pub(crate) const OPERATOR_ADDRESSES: usize = 64;
/// The time between two log lines about wrong tokens. Each counts those since the last.
pub(crate) const TOKEN_LOG_PAUSE: Duration = Duration::from_secs(5);

/// How long a ticket is good.
pub(crate) const TICKET: Duration = Duration::from_secs(15);
/// How long a slot in the realm and a seat on a map wait for one who is on the way. Then others get them.
pub(crate) const CALLED: Duration = Duration::from_secs(20);
/// How long the players of a dead instance keep their slots in the realm.
pub(crate) const RETURN: Duration = Duration::from_secs(60);
/// How long a place in the queue outlasts its connection.
pub(crate) const KEPT_PLACE: Duration = Duration::from_secs(120);
/// After this long without word from its gateway, the queue moves past a waiting client.
pub(crate) const QUEUE_SILENCE: Duration = Duration::from_secs(8);
/// The most that the queue calls in one such time. The rest wait for the next, so that lifting the capacity
/// stalls neither the balancer nor the hosts.
pub(crate) const CALLS: (usize, Duration) = (500, Duration::from_millis(100));
/// How far back the queue looks to estimate a wait.
pub(crate) const PACE_WINDOW: Duration = Duration::from_secs(300);
/// How long a strained host's frames must be quick before it takes newcomers again.
pub(crate) const CALM: Duration = Duration::from_secs(10);
/// How long the queue then lets in only a few at a time.
pub(crate) const EASING: Duration = Duration::from_secs(60);
/// How often a gateway reports its load, and the most newcomers that one report allows for each of its shards.
/// Further logins wait in the queue.
pub(crate) const LOAD_PERIOD: Duration = Duration::from_millis(250);
pub(crate) const NEWCOMERS: usize = 100;
/// After this long without such a report, a gateway gets no newcomers.
pub(crate) const LOAD_SILENCE: Duration = Duration::from_secs(1);
/// How long a new balancer waits to hear from every map and gateway. Then it begins without them.
pub(crate) const ROLL_CALL: Duration = Duration::from_secs(3);
/// How long a new instance may be missing from the directory before it counts as dead.
pub(crate) const LISTING: Duration = Duration::from_secs(1);
/// How long a channel keeps room for the rest of a group.
pub(crate) const GROUP_ROOM: Duration = Duration::from_secs(30);
/// After this long without its roster, a group counts as over.
pub(crate) const GROUP_SILENCE: Duration = Duration::from_secs(60);
/// Channels in the list that a player gets, which must fit in an event. Higher numbers are left out.
pub(crate) const LISTED_CHANNELS: usize = 500;
/// How long after entering a map a player may not switch channels.
pub(crate) const SWITCH_PAUSE: Duration = Duration::from_secs(5);
/// A client may send a burst of commands to the realm, and then one for each pause. More are denied.
pub const REQUEST_BURST: u32 = 40;
pub(crate) const REQUEST_PAUSE: Duration = Duration::from_millis(50);
/// How long after a blow, given or taken, an avatar is in a fight.
pub(crate) const FIGHT: Duration = Duration::from_secs(5);
/// How long a fight keeps an avatar in the world after its player has gone.
pub(crate) const FIGHT_STAY: Duration = Duration::from_secs(30);
/// Players that an instance of a draining host sends away in each heartbeat.
pub(crate) const DRAINED_AT_ONCE: usize = 100;
/// Accounts whose impossible inputs are counted. Past that, the one with the fewest is forgotten.
pub(crate) const SUSPECTS: usize = 1024;
/// The time over which `kick_suspicions` counts, and in which an account is logged once.
pub(crate) const SUSPICION_WINDOW: Duration = Duration::from_secs(60);

/// The deadline of the calls that place a player, which are then made again.
pub(crate) const REPEAT: Duration = Duration::from_secs(2);
/// The pause before another attempt to place a player.
pub(crate) const PLACE_RETRY: Duration = Duration::from_millis(250);
/// How long the balancer begins new attempts for one login, and then the gateway. Then it is refused.
pub(crate) const PLACING: Duration = Duration::from_secs(35);
pub(crate) const ENTRY: Duration = Duration::from_secs(50);
/// How long an operator's teleport is waited for.
pub(crate) const OPERATION_CALL: Duration = Duration::from_secs(15);

const _: () = {
    assert!(CALLED.as_secs() > TICKET.as_secs() && KEPT_PLACE.as_secs() > CALLED.as_secs());
    assert!(QUEUE_SILENCE.as_secs() >= 4 * HEARTBEAT.as_secs());
    assert!(LISTED_CHANNELS * 15 + 100 < throng_schema::limits::OWNER_EVENT_BYTES);
    assert!(CHARACTERS * 200 < throng_schema::limits::OWNER_EVENT_BYTES);
    assert!(REASON_BYTES + 40 <= throng_net::limits::DETAIL_BYTES);
};
