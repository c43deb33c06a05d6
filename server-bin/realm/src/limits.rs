//! The realm's limits and deadlines, each with what happens past it.

use std::time::Duration;

use crate::pace::Rate;

mod entry;
mod seamless;

pub(crate) use entry::*;
pub(crate) use seamless::*;

/// Messages in one mailbox. A further one is refused, and its sender is told.
pub(crate) const MAILBOX: usize = 1 << 17;
/// Bytes in a message to another process. A larger one is refused. It stays below half of NATS's default
/// `max_pending`: when that much waits for one reader, the server stalls the sender.
pub(crate) const MESSAGE_BYTES: usize = 24 << 20;
/// Bytes that wait to go to other processes. A further message is refused.
pub(crate) const UPLINK_BYTES: usize = 256 << 20;
/// How long NATS may be silent before it is pinged. After three such pauses, the process looks for another server.
pub(crate) const NATS_PING: Duration = Duration::from_millis(400);
/// How long a NATS server may take to accept a connection. Then the next is tried.
pub(crate) const NATS_CONNECT: Duration = Duration::from_secs(2);
/// Clients that one gateway may be set to hold. A role that asks for more does not load.
pub(crate) const CLIENTS: usize = 50_000;

/// Characters in a name. A shorter or a longer one is refused.
pub(crate) const NAME: std::ops::RangeInclusive<usize> = 2..=24;
/// The fewest characters in a new password. The wire bounds the most.
pub(crate) const PASSWORD: usize = 8;
/// Passwords waiting for a hasher. A further login is told to try again later.
pub(crate) const WAITING_HASHES: usize = 256;
/// Hashers, at 19 MiB each. A role that asks for more does not load.
pub(crate) const HASHERS: usize = 64;

/// How long PostgreSQL may take over a statement, and by default over a connection. Then it counts as away.
pub(crate) const DATABASE_PATIENCE: Duration = Duration::from_secs(5);
/// What a store's URL may give as `connect_timeout`. With another, the store does not start.
pub(crate) const DATABASE_CONNECT_SECONDS: std::ops::RangeInclusive<u64> = 1..=60;
/// Requests in one store transaction. The rest go into the next.
pub(crate) const GROUP: usize = 1024;
/// How long a transaction takes further requests, so that a slow database still answers steadily.
pub(crate) const GROUP_TIME: Duration = Duration::from_millis(250);
/// How long a request may wait its turn. Then it fails, so that a store which has fallen behind does
/// not spend itself on callers who have given up and asked again.
pub(crate) const STORE_WAIT: Duration = Duration::from_secs(STORE_CALL.as_secs() / 2);
/// Conflicts with other store services that a transaction may meet. One more fails its requests.
pub(crate) const CONFLICTS: usize = 2;
/// How long after a conflict a store's transactions run alone.
pub(crate) const TAKING_TURNS: Duration = Duration::from_secs(1);
/// Requests waiting for the store. A further one fails, and writes are then sent again.
pub(crate) const WAITING_REQUESTS: usize = 1 << 17;
/// How long a write-behind save waits for company, since every commit costs a flush of the disk.
pub(crate) const LINGER: Duration = Duration::from_millis(200);
/// Ledger operations of one character that wait for the store. A further one is refused.
pub(crate) const WAITING_TRANSFERS: usize = 1024;
/// Faults of one avatar, each within [`FAULT_MEMORY`] of the last. One more ends its session.
pub(crate) const FAULTS: u32 = 3;
pub(crate) const FAULT_MEMORY: Duration = Duration::from_secs(60);
/// Different mistakes in the content that a map instance logs within [`MISTAKE_MEMORY`], each once. The rest are only counted.
pub(crate) const LOGGED_MISTAKES: usize = 32;
pub(crate) const MISTAKE_MEMORY: Duration = Duration::from_secs(60);
/// Ticks that a late map runs back to back. Past that, its time slows instead.
pub(crate) const CATCH_UP_TICKS: u32 = 5;

/// How often soft state is said again, which mends whatever a lost message left wrong.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(2);
/// After this long without a heartbeat, a gateway or a map instance counts as gone.
pub(crate) const SILENCE: Duration = Duration::from_secs(20);
/// How long a map instance holds its characters without renewing. Then others may take them.
pub(crate) const LEASE: Duration = Duration::from_secs(5);
pub(crate) const RENEW: Duration = Duration::from_secs(1);
/// How often a process tells the others that it lives, and how soon again if it has news.
pub(crate) const BEAT: Duration = Duration::from_secs(1);
pub(crate) const NEWS: Duration = Duration::from_millis(50);
/// After this long without a beat, a process counts as dead.
pub(crate) const DEATH: Duration = Duration::from_secs(3);
/// Lost services that the directory remembers. A call to an older one waits for its deadline.
pub(crate) const LOSSES: usize = 8192;
/// Restarts of one service within [`RESTART_MEMORY`]. One more panic stops the process.
pub(crate) const RESTARTS: usize = 5;
pub(crate) const RESTART_MEMORY: Duration = Duration::from_secs(60);
/// The pause before a failed write is sent again.
pub(crate) const RETRY: Duration = Duration::from_millis(500);

// Deadlines of calls. Past one, a write is sent again and a login is refused.
pub(crate) const STORE_CALL: Duration = Duration::from_secs(10);
pub(crate) const HASH_CALL: Duration = Duration::from_secs(30);
pub(crate) const LOGIN_CALL: Duration = Duration::from_secs(55);
pub(crate) const OPEN_CALL: Duration = Duration::from_secs(12);
/// How long a stopping realm waits for each stage of its services. Then it gives up, and says so.
pub(crate) const STOP: Duration = Duration::from_secs(30);
/// How long a stopping map instance writes to the store, and the last store waits for it. The rest goes to a file.
pub(crate) const STOP_WRITES: Duration = Duration::from_secs(25);
/// How long a stopping map instance waits for the store's next answer. Then its writes go to a file.
pub(crate) const STOP_STALL: Duration = Duration::from_secs(6);
/// The same, in a realm of one process whose store is known to be down.
pub(crate) const STOP_OUTAGE: Duration = Duration::from_secs(2);
/// How long a stopping store waits to hear that hosts are stopping too. Then it leaves, unless they need it.
pub(crate) const STOP_NOTICE: Duration = Duration::from_secs(1);
/// Disk space that a host holds back for its pending writes. On a full disk, further ones go to the temporary folder.
pub(crate) const PENDING_RESERVE_BYTES: usize = 8 << 20;
/// Pending saves and ledger operations in one request to the store. Further characters' go into the next.
pub(crate) const REPLAY_BATCH: usize = 256;

/// Characters in a line of chat, an announcement or an operator's reason. A longer one is refused.
pub(crate) const LINE: usize = 240;
/// Combining marks on one letter. Further ones, which would cover other lines, are dropped.
pub(crate) const STACKED_MARKS: usize = 4;
/// Metres within which `say` is heard.
pub(crate) const EARSHOT: f32 = 30.0;
/// Players whom one character ignores. A further one is refused.
pub(crate) const IGNORED: usize = 100;
/// How long a speaker's mute is believed. Then it is read again, in case its news was lost.
pub(crate) const STANDING_AGE: Duration = Duration::from_secs(30);
pub(crate) const WHISPER_CALL: Duration = Duration::from_secs(5);

// Past one of these rates, a player's command is refused.
/// An account's lines, on all channels together.
pub(crate) const LINES: Rate = Rate { every: Duration::from_secs(1), burst: 8 };
pub(crate) const WORLD_LINES: Rate = Rate { every: Duration::from_secs(10), burst: 2 };
/// The whole realm's world lines, since each goes to every client.
pub(crate) const WORLD_TRAFFIC: Rate = Rate { every: Duration::from_millis(200), burst: 20 };
/// A map instance's `say` and `map` lines, each counted once for every player on it.
pub(crate) const MAP_TRAFFIC: Rate = Rate { every: Duration::from_micros(20), burst: 50_000 };
/// A character's invitations to a party, and again its requests to trade.
pub(crate) const INVITATIONS: Rate = Rate { every: Duration::from_secs(2), burst: 6 };

/// How long an invitation to a party, or a request to trade, stands.
pub(crate) const INVITATION: Duration = Duration::from_secs(60);
/// Members of a party. A further one is refused.
pub(crate) const PARTY_SIZE: usize = 5;
/// How long a leader may be offline before another leads, and a member before it is dropped.
pub(crate) const LEADER_AWAY: Duration = Duration::from_secs(60);
pub(crate) const MEMBER_AWAY: Duration = Duration::from_secs(600);
/// How often the balancer is told of all parties, and of how many in one message.
pub(crate) const ROSTERS_EVERY: Duration = Duration::from_secs(10);
pub(crate) const ROSTERS: usize = 2000;

/// Kinds of item in one offer. A further one is refused.
pub(crate) const TRADE_LINES: usize = 12;
/// How often each side of a trade says its state again.
pub(crate) const TRADE_BEAT: Duration = Duration::from_secs(1);
/// How long a trade waits for a silent side, and for both reservations. Then it ends with no change.
pub(crate) const TRADE_PATIENCE: Duration = Duration::from_secs(10);

/// Characters in the console's token. A role with a shorter or a longer one does not start.
pub(crate) const TOKEN: std::ops::RangeInclusive<usize> = 16..=512;
/// Entities on the live map. Further ones are left out, players last.
pub(crate) const SIGHTED: usize = 5000;
/// Samples along the longer side of the live map's ground.
pub(crate) const GROUND_SAMPLES: f32 = 200.0;
/// Lines of the audit trail that the console shows for a character.
pub(crate) const STATEMENT_LINES: i64 = 12;
pub(crate) const CONSOLE_CALL: Duration = Duration::from_secs(30);

const _: () = {
    // Every client can have a call and a departure waiting in one mailbox.
    assert!(MAILBOX >= 2 * CLIENTS && WAITING_REQUESTS >= 2 * CLIENTS);
    assert!(LEASE.as_secs() >= 4 * RENEW.as_secs() && SILENCE.as_secs() > LEASE.as_secs());
    // A process leaves a frozen NATS server, with time to reconnect, before it counts as dead.
    assert!(BEAT.as_millis() + 4 * NATS_PING.as_millis() < DEATH.as_millis());
    // A caller outlasts those whom it calls, so that the client hears the real cause.
    assert!(LOGIN_CALL.as_secs() > HASH_CALL.as_secs() + 2 * STORE_CALL.as_secs());
    assert!(OPEN_CALL.as_secs() > STORE_CALL.as_secs());
    assert!(ENTRY.as_secs() > PLACING.as_secs() + OPEN_CALL.as_secs());
    // The shell waits 120 s for an answer to a login.
    assert!(LOGIN_CALL.as_secs() + ENTRY.as_secs() < 120);
    assert!(STOP.as_secs() > STOP_WRITES.as_secs() && STOP_WRITES.as_secs() > 2 * STORE_CALL.as_secs());
    // A stopping instance outlasts a store that has died, and asks another.
    assert!(STOP_STALL.as_millis() > DEATH.as_millis() + 2 * RETRY.as_millis());
};
