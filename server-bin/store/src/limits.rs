//! The store's limits and deadlines, each with what happens past it.

use std::time::Duration;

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
pub const WAITING_REQUESTS: usize = 1 << 17;
/// How long a write-behind save waits for company, since every commit costs a flush of the disk.
pub(crate) const LINGER: Duration = Duration::from_millis(200);
/// Periodic saves in one statement.
pub(crate) const SAVE_ROWS: usize = 64;
/// How long a transaction takes further periodic saves, which is what they can cost a login or a ledger operation.
pub(crate) const SAVE_TIME: Duration = Duration::from_millis(40);
/// How long a periodic save may wait its turn. Then it is put off, and the character's next one goes first.
pub(crate) const SAVE_WAIT: Duration = Duration::from_secs(2);
/// How often the log says that saves are being put off.
pub(crate) const OVERLOAD_REPORT: Duration = Duration::from_secs(10);
/// How long a map instance holds its characters without renewing. Then others may take them.
pub const LEASE: Duration = Duration::from_secs(5);
// Deadlines of calls. Past one, a write is sent again and a login is refused.
pub const STORE_CALL: Duration = Duration::from_secs(10);
/// How long a stopping map instance writes to the store, and the last store waits for it. The rest goes to a file.
pub const STOP_WRITES: Duration = Duration::from_secs(25);
/// How long a stopping store waits to hear that hosts are stopping too. Then it leaves, unless they need it.
pub const STOP_NOTICE: Duration = Duration::from_secs(1);
/// Lines of the audit trail that the console shows for a character.
pub(crate) const STATEMENT_LINES: i64 = 12;
/// Addresses that are familiar to one account. A further one replaces the one that it used longest ago.
pub const FAMILIAR_ADDRESSES: u32 = 16;
/// Sessions of one account of the identity provider. A further one ends the oldest.
pub(crate) const SESSIONS: u32 = 4;
/// Idle guests that one transaction examines. The rest wait for the next.
pub const GUEST_BATCH: u32 = 100;
/// Messages that wait for one character's rules. A further one is refused.
pub const INBOX: usize = 1024;
/// Bytes in an operation's key, an owner's name, an asset's and an item's kind. An operation with a longer one is refused.
pub(crate) const LEDGER_NAME_BYTES: usize = 200;
/// Bytes in an item's own data. More are refused.
pub(crate) const ITEM_BYTES: usize = 64 << 10;
/// Rows of a long section that an export reads in one transaction. The rest wait for the next.
pub const EXPORT_PAGE: u32 = 500;
/// Operators of a realm. A further one is refused.
pub(crate) const OPERATORS: i64 = 1000;
/// Sign-ins of one operator. A further one ends the oldest.
pub(crate) const OPERATOR_SESSIONS: u32 = 16;
/// Entries of the operators' audit trail that one transaction searches. The rest wait for the next.
pub(crate) const AUDIT_SCAN: i64 = 20_000;
