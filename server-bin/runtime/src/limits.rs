//! The limits of services and the bus, each with what happens past it.

use std::time::Duration;

/// Messages in one mailbox. A further one is refused, and its sender is told.
pub const MAILBOX: usize = 1 << 17;
/// Bytes in a message to another process. A larger one is refused. It stays below half of NATS's default
/// `max_pending`: when that much waits for one reader, the server stalls the sender.
pub const MESSAGE_BYTES: usize = 24 << 20;
/// Bytes that wait to go to other processes. A further message is refused.
pub(crate) const UPLINK_BYTES: usize = 256 << 20;
/// How long NATS may be silent before it is pinged. After three such pauses, the process looks for another server.
pub const NATS_PING: Duration = Duration::from_millis(400);
/// How long a NATS server may take to accept a connection. Then the next is tried.
pub(crate) const NATS_CONNECT: Duration = Duration::from_secs(2);
/// How often soft state is said again, which mends whatever a lost message left wrong.
pub const HEARTBEAT: Duration = Duration::from_secs(2);
/// How often a process tells the others that it lives, and how soon again if it has news.
pub const BEAT: Duration = Duration::from_secs(1);
pub const NEWS: Duration = Duration::from_millis(50);
/// How often a beat has a process's whole entry though nothing is new, for those whose questions it cannot hear.
pub(crate) const WHOLE_BEAT: Duration = Duration::from_secs(20);
/// How long a process that keeps every avatar has to say where one is, and how often such processes are asked.
/// Then a whisper or a request to trade is refused, and a guild's line reaches only the members known here.
pub const LOCATE_CALL: Duration = Duration::from_secs(1);
pub(crate) const LOCATE_TRIES: usize = 4;
/// How often a process asks who has moved among the characters that it watches.
pub(crate) const FOLLOW_PERIOD: Duration = Duration::from_millis(250);
/// Characters that it begins or ceases to watch in one call. The rest follow at once.
pub(crate) const FOLLOW_BATCH: usize = 8192;
/// How long its list is kept when it does not ask. Then it has to send the list again.
pub(crate) const FOLLOWER_SILENCE: Duration = Duration::from_secs(10);
/// After this long without a beat, a process counts as dead.
pub const DEATH: Duration = Duration::from_secs(3);
/// Lost services that the directory remembers. A call to an older one waits for its deadline.
pub(crate) const LOSSES: usize = 8192;
/// Restarts of one service within `RESTART_MEMORY`. One more panic stops the process.
pub const RESTARTS: usize = 5;
pub(crate) const RESTART_MEMORY: Duration = Duration::from_secs(60);
/// The pause before a failed write is sent again.
pub const RETRY: Duration = Duration::from_millis(500);
/// How long a stopping realm waits for each stage of its services. Then it gives up, and says so.
pub const STOP: Duration = Duration::from_secs(30);
/// Characters in the console's token. A role with a shorter or a longer one does not start.
pub const TOKEN: std::ops::RangeInclusive<usize> = 16..=512;

const _: () = {
    // A process leaves a frozen NATS server, with time to reconnect, before it counts as dead.
    assert!(BEAT.as_millis() + 4 * NATS_PING.as_millis() < DEATH.as_millis());
};
