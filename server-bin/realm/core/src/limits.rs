//! The realm's limits and deadlines, each with what happens past it.

use std::time::Duration;

use throng_runtime::limits::{DEATH, MAILBOX, RETRY, STOP};
use throng_store::limits::{LEASE, STOP_WRITES, STORE_CALL, WAITING_REQUESTS};

mod accounts;
mod entry;
mod seamless;

pub use accounts::*;
pub use entry::*;
pub(crate) use seamless::*;

/// Clients that one gateway may be set to hold. A role that asks for more does not load.
pub(crate) const CLIENTS: usize = 50_000;

/// Characters in a name. A shorter or a longer one is refused.
pub(crate) const NAME: std::ops::RangeInclusive<usize> = 2..=24;
/// The fewest characters in a new password. The wire bounds the most.
pub(crate) const PASSWORD: usize = 8;
/// Passwords waiting for a hasher. A further login is told to try again later.
pub const WAITING_HASHES: usize = 256;
/// Hashers, at 19 MiB each. A role that asks for more does not load.
pub(crate) const HASHERS: usize = 64;

/// Ledger operations of one character that wait for the store. A further one is refused.
pub const WAITING_TRANSFERS: usize = 1024;
/// Notices and stored objects of one map instance that wait for an answer. A further one is dropped and logged.
pub(crate) const WAITING_NOTICES: usize = 4096;
/// Bytes in the idempotency key of an order. One with a longer key is refused.
pub(crate) const ORDER_KEY_BYTES: usize = 128;
/// How long a grant waits for the avatar's rules to agree. Then nothing is granted.
pub(crate) const GRANT_PATIENCE: Duration = Duration::from_secs(10);
/// Faults of one avatar, each within `FAULT_MEMORY` of the last. One more ends its session.
pub const FAULTS: u32 = 3;
pub(crate) const FAULT_MEMORY: Duration = Duration::from_secs(60);
/// Different mistakes in the content that a map instance logs within [`MISTAKE_MEMORY`], each once. The rest are only counted.
pub(crate) const LOGGED_MISTAKES: usize = 32;
pub(crate) const MISTAKE_MEMORY: Duration = Duration::from_secs(60);
/// A map whose ticks take more of their time sheds more work: first far detail, and then mob thinking. By default
/// the queue has closed before that.
pub(crate) const OVERLOAD_PERCENT: u8 = 95;
/// Ticks from one of those steps to the next.
pub(crate) const OVERLOAD_TICKS: u32 = 8;
/// It takes thinking up again below the first share of its time, and detail below the second.
pub(crate) const RECOVERY_PERCENT: [u8; 2] = [40, 70];
/// Ticks for which it must have stayed below that.
pub(crate) const RECOVERY_TICKS: u32 = 60;
/// What it gave up may have saved little. So it also takes that up again below these shares.
pub(crate) const LATE_RECOVERY_PERCENT: [u8; 2] = [70, 90];
/// Ticks for which it must have stayed below those.
pub(crate) const LATE_RECOVERY_TICKS: u32 = 600;
/// Ticks that a late map runs back to back. Past that, its time slows instead.
pub(crate) const CATCH_UP_TICKS: u32 = 5;

/// After this long without a heartbeat, a gateway or a map instance counts as gone.
pub(crate) const SILENCE: Duration = Duration::from_secs(20);
pub(crate) const RENEW: Duration = Duration::from_secs(1);

pub(crate) const HASH_CALL: Duration = Duration::from_secs(30);
pub(crate) const LOGIN_CALL: Duration = Duration::from_secs(55);
pub(crate) const OPEN_CALL: Duration = Duration::from_secs(12);
/// How long a stopping map instance waits for the store's next answer. Then its writes go to a file.
pub const STOP_STALL: Duration = Duration::from_secs(6);
/// The same, in a realm of one process whose store is known to be down.
pub const STOP_OUTAGE: Duration = Duration::from_secs(2);
/// Disk space that a host holds back for its pending writes. On a full disk, further ones go to the temporary folder.
pub(crate) const PENDING_RESERVE_BYTES: usize = 8 << 20;
/// Pending saves and ledger operations in one request to the store. Further characters' go into the next.
pub const REPLAY_BATCH: usize = 256;

/// Characters in a line of chat, an announcement or an operator's reason. A longer one is refused.
pub(crate) const LINE: usize = 240;
/// Combining marks on one letter. Further ones, which would cover other lines, are dropped.
pub(crate) const STACKED_MARKS: usize = 4;

/// Entities on the live map. Further ones are left out, players last.
pub(crate) const SIGHTED: usize = 5000;
/// Samples along the longer side of the live map's ground.
pub(crate) const GROUND_SAMPLES: f32 = 200.0;
pub const CONSOLE_CALL: Duration = Duration::from_secs(30);

const _: () = {
    // Every client can have a call and a departure waiting in one mailbox.
    assert!(MAILBOX >= 2 * CLIENTS && WAITING_REQUESTS >= 2 * CLIENTS);
    assert!(LEASE.as_secs() >= 4 * RENEW.as_secs() && SILENCE.as_secs() > LEASE.as_secs());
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
