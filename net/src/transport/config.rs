//! How QUIC and TLS are set up, and how a packet finds its shard.

use std::{
    io,
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use quinn_proto::{
    ClientConfig, ConnectionId, ConnectionIdGenerator, EndpointConfig, RandomConnectionIdGenerator,
    ServerConfig, TransportConfig, VarInt,
    crypto::rustls::{QuicClientConfig, QuicServerConfig},
};
use rustls::crypto::{CryptoProvider, ring};

use super::{
    Certificates,
    admission::{Surplus, Tally},
    gauge::Gauges,
    pin::Pin,
    web,
};
use crate::limits::{
    ADDRESS_CONNECTIONS, DATAGRAM_BYTES, RECEIVE_WINDOW_BYTES, SEND_WINDOW_BYTES, TRANSPORT_IDLE_TIMEOUT,
    WAITING_HANDSHAKES,
};

/// The same in every version: one that differed would fail in TLS, where no version can be told.
const ALPN: &[u8] = b"throng";
const ID_BYTES: usize = 8;
/// The bit of a packet's first byte that marks a long header, and where the connection id begins without and with one.
pub(super) const LONG_HEADER: u8 = 0x80;
pub(super) const SHARD_BYTE: [usize; 2] = [1, 6];
/// Room for one datagram. The default would queue half a minute of stale state.
const DATAGRAM_SEND_BYTES: usize = DATAGRAM_BYTES + 64;
/// Datagrams are taken after every packet, so this need only hold one packet's.
const DATAGRAM_RECEIVE_BYTES: usize = 4096;

/// One shard's place among those behind a port.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) index: usize,
    pub(crate) shards: usize,
    /// The connections of all the shards together.
    pub(crate) connections: Arc<AtomicUsize>,
    pub(crate) max_connections: usize,
    pub(crate) address_handshakes: Tally,
    pub(crate) address_connections: Tally,
    pub(crate) max_address_connections: usize,
    /// Those of the connections that are WebSockets, each of which takes a file descriptor.
    pub(crate) websockets: Arc<AtomicUsize>,
    pub(crate) max_websockets: usize,
}

impl Place {
    /// Why there is no room for one more connection from this address.
    pub(super) fn surplus(&self, address: IpAddr) -> Option<Surplus> {
        if self.connections.load(Relaxed) >= self.max_connections {
            return Some(Surplus::Server);
        }
        (self.address_connections.count(address) >= self.max_address_connections).then_some(Surplus::Address)
    }
}

impl Default for Place {
    fn default() -> Self {
        Self {
            index: 0,
            shards: 1,
            connections: Arc::default(),
            max_connections: usize::MAX,
            address_handshakes: Tally::default(),
            address_connections: Tally::default(),
            max_address_connections: ADDRESS_CONNECTIONS,
            websockets: Arc::default(),
            max_websockets: usize::MAX,
        }
    }
}

/// The shard that a packet is for. Its connection id decides and its address does not, so a client
/// whose address changes stays where it is. A client's first id is random, which spreads clients evenly.
pub(crate) fn shard_of(packet: &[u8], shards: usize) -> usize {
    let long_header = packet.first().is_some_and(|first| first & LONG_HEADER != 0);
    packet.get(SHARD_BYTE[usize::from(long_header)]).map_or(0, |&byte| usize::from(byte) % shards)
}

struct ShardIds {
    random: RandomConnectionIdGenerator,
    index: usize,
    shards: usize,
}

impl ConnectionIdGenerator for ShardIds {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id = self.random.generate_cid();
        id[0] = (usize::from(id[0]) % (256 / self.shards) * self.shards + self.index) as u8;
        id
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

pub(super) fn endpoint(&Place { index, shards, .. }: &Place) -> EndpointConfig {
    let mut config = EndpointConfig::default();
    config.cid_generator(move || {
        Box::new(ShardIds { random: RandomConnectionIdGenerator::new(ID_BYTES), index, shards })
    });
    config
}

/// The cheapest choices first: P-384 would make a handshake three times as dear.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler to build")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    use ring::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256};
    Arc::new(CryptoProvider {
        kx_groups: vec![ring::kx_group::X25519, ring::kx_group::SECP256R1],
        cipher_suites: vec![TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256],
        ..ring::default_provider()
    })
}

fn transport([two_way, one_way]: [u32; 2], receive_window: usize) -> Arc<TransportConfig> {
    let window = VarInt::from_u32(receive_window as u32);
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(two_way.into())
        .max_concurrent_uni_streams(one_way.into())
        .stream_receive_window(window)
        .receive_window(window)
        .send_window(SEND_WINDOW_BYTES as u64)
        .datagram_receive_buffer_size(Some(DATAGRAM_RECEIVE_BYTES))
        .datagram_send_buffer_size(DATAGRAM_SEND_BYTES)
        .max_idle_timeout(Some(VarInt::from_u32(TRANSPORT_IDLE_TIMEOUT.as_millis() as u32).into()))
        .initial_rtt(Duration::from_millis(150))
        // Every packet fits QUIC's smallest size.
        .mtu_discovery_config(None)
        .congestion_controller_factory(Arc::new(Gauges::default()));
    Arc::new(config)
}

pub(super) fn server(certificates: &Certificates) -> io::Result<ServerConfig> {
    let mut tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .with_no_client_auth()
        .with_cert_resolver(certificates.0.clone());
    tls.alpn_protocols = vec![ALPN.to_vec(), web::ALPN.to_vec()];
    tls.send_tls13_tickets = 0;
    let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config
        .transport_config(transport(web::STREAMS, RECEIVE_WINDOW_BYTES))
        // One more than may wait, so that a newcomer is still sent a Retry, and knows to be patient.
        .max_incoming(WAITING_HANDSHAKES + 1)
        // A client repeats its first packets for as long as it waits, and a token that has lapsed would end that.
        .retry_token_lifetime(TRANSPORT_IDLE_TIMEOUT)
        .incoming_buffer_size(4 << 10);
    Ok(config)
}

pub(super) fn client(certificates: &[[u8; 32]]) -> io::Result<ClientConfig> {
    let provider = provider();
    let pin = Pin { hashes: certificates.to_vec(), algorithms: provider.signature_verification_algorithms };
    let mut tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(pin))
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    tls.resumption = rustls::client::Resumption::disabled();
    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?));
    config.transport_config(transport([0, 0], 2 * SEND_WINDOW_BYTES));
    Ok(config)
}
