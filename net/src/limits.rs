//! Every size, rate and timeout of a connection, and what happens past it.

use std::time::{Duration, Instant};

use throng_schema::{
    limits::{COMMAND_BYTES, OWNER_EVENT_BYTES, REALM_COMMAND_BYTES},
    movement::QUEUE,
};

use crate::replication::{DEFAULT_BUDGET, MIN_BUDGET, REQUIRED_BYTES};

/// Bytes in a name, of an account, a character, a class or a map. A longer one closes the connection.
pub const NAME_BYTES: usize = 64;
/// Bytes in a password or a token. A longer one closes the connection.
pub const SECRET_BYTES: usize = 512;
/// Bytes in a JWT or a ticket. A longer one closes the connection.
pub const CLAIM_BYTES: usize = 4096;
/// Bytes in a client's stream message. A longer one closes the connection once its length is read.
pub const CLIENT_MESSAGE_BYTES: usize = 6144;
/// Bytes in a server's stream message, of which the schema is the longest. A client leaves at a longer one.
pub const SERVER_MESSAGE_BYTES: usize = 1 << 20;
/// Bytes in a client's datagram. A longer one closes the connection.
pub const INPUT_BYTES: usize = 1024;
/// Commands that a client repeats until they are confirmed. Past that it drops the oldest, which
/// the server counts as lost.
pub const UNCONFIRMED: usize = 64;
/// Bytes of the text that explains a disconnect. The rest is cut off.
pub const DETAIL_BYTES: usize = 256;

/// Bytes before the state packet in a server's datagram.
pub(crate) const STATE_HEADER_BYTES: usize = 4;
/// Bytes in a server's datagram. A peer that cannot take as many is refused.
pub(crate) const DATAGRAM_BYTES: usize = STATE_HEADER_BYTES + DEFAULT_BUDGET;
/// Bytes that wait for a client's stream, besides the schema. Past that it is a slow reader.
pub(crate) const OUTBOX_BYTES: usize = 256 << 10;
/// Unacknowledged stream bytes that a transport keeps for a peer. It takes no more until some arrive.
pub(crate) const SEND_WINDOW_BYTES: usize = 64 << 10;
/// Stream bytes that a client can make the server hold. Flow control stops it there.
pub(crate) const RECEIVE_WINDOW_BYTES: usize = 16 << 10;
/// How long one word from an overloaded map has its clients go without far detail. It repeats that every second.
pub(crate) const SHEDDING: Duration = Duration::from_millis(1500);

/// How long a client waits for the first answer, a server for the end of a handshake that it has begun, and
/// then for the login. A client that has had an answer waits `IDLE_TIMEOUT` for its turn.
pub const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a client that has logged in may be on no map.
pub const ENTRY_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a client that was redirected may keep its connection.
pub(crate) const REDIRECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a browser or a WebSocket is given to read why it was closed.
pub(crate) const WEB_FAREWELL: Duration = Duration::from_secs(3);
/// Silence after which either side closes. No stall that a connection survives is longer.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// Silence, in either direction, after which a client sends a keep-alive.
pub const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// How long a client's stream may take none of what waits for it.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(20);
/// QUIC's own idle timeout, which only collects what no session looks after.
pub(crate) const TRANSPORT_IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// What a client allows itself, of datagrams and again of commands. It holds back or refuses more.
pub const CLIENT_RATE: Rate = Rate { per_second: 128, burst: 64 };
/// What the server allows a client, of datagrams and again of commands and stream messages. More is
/// a flood. The burst holds all that an honest client can send during the longest stall.
pub const SERVER_RATE: Rate = Rate { per_second: 160, burst: 3072 };
/// QUIC frames of any kind, or WebSocket messages, from one peer. More is a flood.
pub(crate) const FRAME_RATE: Rate = Rate { per_second: 2048, burst: 32_768 };

/// The first bits of an IPv6 address, which count as one address in every limit: a home is given all the rest.
pub(crate) const IPV6_PREFIX: u32 = 56;
/// Unfinished handshakes in a shard above which a client must first prove its address, by a Retry.
pub(crate) const RETRY_ABOVE: usize = 64;
/// Handshakes that wait for a shard's time. Further ones are ignored, and their clients repeat them.
pub(crate) const WAITING_HANDSHAKES: usize = 6144;
/// Handshakes of one proven address that wait or are under way. Further ones are ignored, and their clients
/// repeat them. Loopback has no limit.
pub(crate) const ADDRESS_HANDSHAKES: usize = 1024;
/// Connections of one proven address, unless `gateway.max_clients_per_address` says otherwise. Further ones
/// are closed with `full`. Loopback has no limit.
pub const ADDRESS_CONNECTIONS: usize = 3072;
/// Handshakes that a full shard finishes only to say that it is full. It refuses further ones, for
/// which a browser shows no cause.
pub(crate) const REFUSING: usize = 16;
/// Bytes of a browser's request for a session, and of each frame after it. More closes the connection.
pub(crate) const WEB_REQUEST_BYTES: usize = 8 << 10;
/// Bytes in the payload of one WebSocket message. A longer one closes the connection.
pub(crate) const WEBSOCKET_PAYLOAD_BYTES: usize = 16 << 10;
/// Bytes that are read from one WebSocket in a turn. The rest wait in the socket.
pub(crate) const WEBSOCKET_TURN_BYTES: usize = 32 << 10;
/// Bytes that a WebSocket's peer may send. More is a flood.
pub(crate) const WEBSOCKET_RATE: Rate = Rate { per_second: 1 << 20, burst: 16 << 20 };
/// How much longer than a round trip a WebSocket's peer may take to count a message. Then it is sent no further
/// datagram until it does, so no more than this queues behind a stall.
pub const WEBSOCKET_STALL: Duration = Duration::from_millis(200);
/// WebSockets that wait for a shard to take them. Further ones are closed.
pub(crate) const WAITING_WEBSOCKETS: usize = 128;
/// File descriptors that WebSockets leave to the rest of the process. Further clients are closed with `full`.
pub(crate) const SPARE_FILES: u64 = 768;
/// Bytes in a file of certificates or of a key. A longer one is an error.
pub(crate) const PEM_BYTES: u64 = 256 << 10;
/// Handshakes that a shard begins between two looks at its frames: each takes half a millisecond.
pub(crate) const HANDSHAKES_A_TURN: usize = 8;
/// Handshakes that a shard begins in a second however far behind it is, which is a fifth of its time.
pub(crate) const HANDSHAKES_A_SECOND: usize = 400;
/// Packets that a shard reads between two looks at its frames. The rest wait in the socket.
pub(crate) const PACKETS_A_TURN: usize = 8192;
/// Packets that wait for a shard after another has read them. Further ones are dropped.
pub(crate) const FORWARDED_PACKETS: usize = 16_384;
/// Packets that an impaired socket holds back in each direction. Further ones are dropped.
pub(crate) const DELAYED_PACKETS: usize = 32_768;
/// Ticks of one map's frames that wait for a shard. Further ones are dropped, and it asks for a keyframe.
pub(crate) const WAITING_TICKS: u64 = 256;
/// The socket buffers that are asked for.
pub(crate) const SOCKET_BYTES: usize = 16 << 20;
/// With less than this, a thousand clients overflow the socket's buffer, and the server warns.
pub(crate) const SOCKET_BYTES_NEEDED: usize = 4 << 20;
/// Shards behind one port: the first byte of a connection id names its shard.
pub const SHARDS: usize = 64;

const _: () = {
    let stall = IDLE_TIMEOUT.as_secs() as u32;
    let keep_alives = stall / KEEP_ALIVE.as_secs() as u32;
    assert!(SERVER_RATE.burst > CLIENT_RATE.per_second * stall + CLIENT_RATE.burst + keep_alives);
    assert!(SERVER_RATE.per_second > CLIENT_RATE.per_second);
    // Each datagram and each message may come with an acknowledgement and a flow-control frame.
    assert!(FRAME_RATE.per_second >= 6 * SERVER_RATE.per_second && FRAME_RATE.burst >= 6 * SERVER_RATE.burst);
    // Commands are numbered in 16 bits, and compared across the wrap.
    assert!(SERVER_RATE.burst < 1 << 15);
    assert!(keep_alives >= 4);
    assert!(WRITE_TIMEOUT.as_secs() >= IDLE_TIMEOUT.as_secs());
    assert!(TRANSPORT_IDLE_TIMEOUT.as_secs() > IDLE_TIMEOUT.as_secs());
    assert!(CLIENT_MESSAGE_BYTES >= 4 * NAME_BYTES + CLAIM_BYTES + 32 && CLAIM_BYTES >= SECRET_BYTES);
    assert!(CLIENT_MESSAGE_BYTES >= REALM_COMMAND_BYTES + 16 && INPUT_BYTES >= COMMAND_BYTES + 32);
    assert!(RECEIVE_WINDOW_BYTES >= 2 * CLIENT_MESSAGE_BYTES);
    // A full queue of steps, at twelve bytes each, is never dropped.
    assert!(UNCONFIRMED >= QUEUE && INPUT_BYTES >= 12 * QUEUE + 32);
    assert!(OUTBOX_BYTES >= 8 * OWNER_EVENT_BYTES && SERVER_MESSAGE_BYTES > OWNER_EVENT_BYTES + 32);
    // What QUIC's smallest packet holds, with its longest connection id.
    assert!(DATAGRAM_BYTES <= 1150 && INPUT_BYTES <= DATAGRAM_BYTES && REQUIRED_BYTES <= DEFAULT_BUDGET);
    assert!(MIN_BUDGET < DEFAULT_BUDGET);
    // The last handshake that waits is begun before its client gives up.
    assert!(WAITING_HANDSHAKES / HANDSHAKES_A_SECOND + 4 < IDLE_TIMEOUT.as_secs() as usize);
    assert!(4 * ADDRESS_HANDSHAKES < WAITING_HANDSHAKES);
    assert!(RETRY_ABOVE < WAITING_HANDSHAKES && PACKETS_A_TURN <= FORWARDED_PACKETS && SHARDS <= 256);
};

/// A sustained rate, and how far ahead of it one may be.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    /// The sustained rate.
    pub per_second: u32,
    /// How many may come at once.
    pub burst: u32,
}

/// What is left of a [`Rate`].
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    rate: Rate,
    left: u32,
    counted: Instant,
}

impl Allowance {
    /// A whole burst.
    pub fn new(rate: Rate, now: Instant) -> Self {
        Self { rate, left: rate.burst, counted: now }
    }

    /// Takes `count`, if that many are left.
    #[inline]
    pub fn take(&mut self, now: Instant, count: u32) -> bool {
        if now > self.counted {
            let earned =
                (now - self.counted).as_micros() as u64 * u64::from(self.rate.per_second) / 1_000_000;
            if earned >= u64::from(self.rate.burst - self.left) {
                (self.left, self.counted) = (self.rate.burst, now);
            } else {
                // The time of a part not yet earned is kept, or frequent calls would earn nothing.
                self.left += earned as u32;
                self.counted +=
                    Duration::from_nanos(earned * 1_000_000_000 / u64::from(self.rate.per_second));
            }
        }
        self.left.checked_sub(count).map(|left| self.left = left).is_some()
    }
}
