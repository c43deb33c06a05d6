//! The limits of a run of bots.

use std::time::Duration;

use throng_net::limits::ENTRY_TIMEOUT;

/// Bots on one socket. A tick's packets for them fit even Linux's default buffer.
pub(crate) const BOTS_A_SOCKET: usize = 96;
/// Bots that are entering at once. The others wait their turn. Those in the realm's queue do not count.
pub(crate) const BOTS_ENTERING: usize = 128;
/// Bots of the plaza that decode everything.
pub(crate) const BOTS_DECODING: usize = 8;
/// Connections that one bot makes to get in. Then it counts as an error.
pub(crate) const BOT_ATTEMPTS: u32 = 16;
/// How long a bot may take to enter. Then it counts as an error.
pub(crate) const BOT_ENTRY_TIMEOUT: Duration = Duration::from_secs(150);

const _: () = {
    // The server's own timeout comes first, since it has the better explanation.
    assert!(BOT_ENTRY_TIMEOUT.as_secs() > ENTRY_TIMEOUT.as_secs());
};
