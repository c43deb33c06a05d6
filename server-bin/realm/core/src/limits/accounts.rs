//! The limits of an account's life cycle, of operators and of their audit trail.

use std::ops::RangeInclusive;
use std::time::Duration;

/// Exports that one account may ask for in an hour. A further one is denied.
pub const EXPORTS_PER_HOUR: usize = 4;
/// Exports that one account service sends at once. A further one is denied.
pub(crate) const EXPORTS_AT_ONCE: usize = 16;
/// Bytes of an export in one event, and the pause before the next, so that play goes on meanwhile.
pub(crate) const EXPORT_PART_BYTES: usize = 8000;
pub(crate) const EXPORT_PART_PAUSE: Duration = Duration::from_millis(50);
/// Bytes in an export that the console answers with. A longer one is refused.
pub(crate) const EXPORT_BYTES: usize = 256 << 20;
/// How often an erasure, and the kick after it or a reset, are tried. Then the failure is told or logged.
pub(crate) const AFTERMATH_TRIES: usize = 8;
/// Seconds that a reset code may be good for, and that it is by default. An order for another time is refused.
pub(crate) const RESET_SECONDS: RangeInclusive<u64> = 1..=7 * 86_400;
pub(crate) const RESET_DEFAULT_SECONDS: u64 = 3600;

/// Characters in an operator's name. Another is refused.
pub(crate) const OPERATOR_NAME: RangeInclusive<usize> = 2..=32;
/// How long an operator's sign-in lasts. Then the password is needed again.
pub(crate) const OPERATOR_SESSION: Duration = Duration::from_secs(12 * 3600);
/// Operators' passwords that wait for a process's one hasher. A further one from an unfamiliar address is refused.
pub(crate) const OPERATOR_HASHES: usize = 16;
/// Wrong passwords that a process takes in a minute for one operator from one address. Further ones must wait.
pub(crate) const OPERATOR_GUESSES: usize = 5;
/// The same, from one address for all names, and for one name from all addresses where it has not signed in.
pub(crate) const OPERATOR_STRANGE_GUESSES: usize = 20;
/// How long an order waits for the store to take its entry in the audit trail. Then that goes to a file.
pub(crate) const AUDIT_CALL: Duration = Duration::from_secs(2);
/// Entries that wait in files for the store. Then only the owner's orders are taken, and at twice as many none.
pub(crate) const WAITING_AUDIT: usize = 5000;
/// The pause before those are offered to the store again.
pub(crate) const AUDIT_RETRY: Duration = Duration::from_secs(1);
/// Characters of an order's answer in its entry. The rest are left out.
pub(crate) const AUDIT_MESSAGE: usize = 500;
/// How long one entry stands for repeats of a reading, as the console's page makes them. Then a new one is made.
pub(crate) const AUDIT_REPEATS: Duration = Duration::from_secs(600);
/// Readings that a process remembers for that. Past that it forgets them all.
pub(crate) const AUDIT_READINGS: usize = 1024;
/// Entries in one answer. An order for more is refused.
pub(crate) const AUDIT_LINES: u32 = 1000;

const _: () = assert!(EXPORT_PART_BYTES + 32 < throng_schema::limits::OWNER_EVENT_BYTES);
