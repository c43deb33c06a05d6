//! The client's own limits. Those that it shares with the server are in [`throng_net::limits`].

use std::time::Duration;

use throng_net::limits::CLIENT_MESSAGE_BYTES;

/// Events waiting for the game, past which further public ones are dropped.
pub(crate) const PUBLIC_EVENTS: usize = 4096;
/// Events waiting for the game, past which the session ends, since an owner's must not be lost.
pub(crate) const EVENTS: usize = 65_536;
/// Bytes waiting for the stream, past which commands are refused.
pub(crate) const STREAM_BYTES: usize = 64 << 10;
/// Bytes of the answer at `/realm`. A longer one is an error.
pub(crate) const DISCOVERY_BYTES: u64 = 64 << 10;
/// Bytes of a baked terrain. A longer one is an error.
pub(crate) const TERRAIN_BYTES: u64 = 1 << 30;
/// Bytes of the clients' part of the content. A longer one is an error.
pub(crate) const CONTENT_BYTES: u64 = 64 << 20;
/// Bytes of a locale. A longer one is an error.
pub(crate) const LOCALE_BYTES: u64 = 256 << 20;
/// HTTP addresses of one realm: more is an error. And IP addresses of one name: further ones are not tried.
pub(crate) const ADDRESSES: usize = 16;
/// How long the IP addresses of one name have to show which leads to the server. Then the first is taken.
pub(crate) const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long QUIC has to get an answer before a WebSocket is tried too.
pub(crate) const QUIC_HEAD_START: Duration = Duration::from_secs(2);
/// How long each address of a WebSocket has to take the connection, and then the server to answer.
pub(crate) const WEBSOCKET_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a session tries to get back in, unless it is told otherwise.
pub const RECONNECT: Duration = Duration::from_secs(60);
/// Redirects in a row that are followed without entering a map. One more counts as a lost connection.
pub(crate) const REDIRECTS: u8 = 8;
/// How long an HTTP server may take to begin its answer.
pub(crate) const HTTP_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the whole of an answer may take.
pub(crate) const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(600);

const _: () = {
    assert!(PUBLIC_EVENTS < EVENTS && STREAM_BYTES > CLIENT_MESSAGE_BYTES);
};
