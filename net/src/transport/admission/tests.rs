use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use crate::{
    Certificates,
    limits::{ADDRESS_HANDSHAKES, HANDSHAKE_TIMEOUT, HANDSHAKES_A_SECOND, RETRY_ABOVE},
    transport::{Link, LinkEvent, Place, Quic, Route, Transport},
    wire::{Closed, Reason},
};

type End = Quic<Vec<(Route, Vec<u8>)>>;

const STEP: Duration = Duration::from_millis(5);

/// The clients of one socket.
struct Peer {
    quic: End,
    address: SocketAddr,
    /// The longest packet that reaches it. A Retry is short, and the server's handshake is not.
    hears: usize,
    open: Vec<Link>,
    closed: Vec<Closed>,
}

struct Network {
    now: Instant,
    server: End,
    hashes: Vec<[u8; 32]>,
    peers: Vec<Peer>,
}

impl Network {
    fn new(place: Place) -> Self {
        let certificates = Certificates::generate().unwrap();
        let server = Quic::shard(&certificates, place, Vec::new()).unwrap();
        Self { now: Instant::now(), server, hashes: certificates.hashes(), peers: Vec::new() }
    }

    fn server_address() -> SocketAddr {
        "[2001:db8:ffff::1]:1".parse().unwrap()
    }

    fn connect(&mut self, ip: &str, count: usize, hears: usize) -> usize {
        let (mut quic, index) = (Quic::client(Vec::new()), self.peers.len());
        (0..count).for_each(|_| _ = quic.connect(self.now, Self::server_address(), &self.hashes).unwrap());
        let address = SocketAddr::new(ip.parse().unwrap(), 1000 + index as u16);
        self.peers.push(Peer { quic, address, hears, open: Vec::new(), closed: Vec::new() });
        index
    }

    /// Each of the server's turns takes `turn`.
    fn run(&mut self, turns: u32, turn: Duration) {
        for _ in 0..turns {
            for peer in &mut self.peers {
                for (_, packet) in std::mem::take(peer.quic.outlet()) {
                    self.server.receive(self.now, peer.address.into(), &packet);
                }
            }
            self.server.advance(self.now);
            while self.server.poll(self.now).is_some() {}
            for (route, packet) in std::mem::take(self.server.outlet()) {
                let peer = self.peers.iter_mut().find(|peer| peer.address == route.remote).unwrap();
                if packet.len() <= peer.hears {
                    peer.quic.receive(self.now, Self::server_address().into(), &packet);
                }
            }
            for peer in &mut self.peers {
                peer.quic.advance(self.now);
                while let Some((link, event)) = peer.quic.poll(self.now) {
                    match event {
                        LinkEvent::Opened(_) => peer.open.push(link),
                        LinkEvent::Closed(closed) => {
                            peer.open.retain(|open| *open != link);
                            peer.closed.push(closed);
                        }
                        _ => {}
                    }
                }
            }
            self.now += turn;
        }
    }

    /// How many of `count` new clients at that address stay connected.
    fn join(&mut self, ip: &str, count: usize) -> usize {
        let peer = self.connect(ip, count, usize::MAX);
        self.run(100, STEP);
        self.peers[peer].open.len()
    }
}

#[test]
fn one_network_holds_only_its_share_of_connections_and_loopback_any_number() {
    let mut network = Network::new(Place { max_address_connections: 3, ..Place::default() });
    assert_eq!([network.join("2001:db8:0:1::1", 2), network.join("2001:db8:0:2::1", 1)], [2, 1]);
    assert_eq!(network.join("2001:db8:0:3::1", 1), 0);
    assert_eq!(
        network.peers[2].closed,
        [Closed::new(Reason::Full, "too many connections from your address")]
    );
    assert_eq!([network.join("2001:db8:0:100::1", 3), network.join("::1", 5)], [3, 5]);
    assert_eq!(network.join("192.0.2.1", 5), 3, "also when they come at once");

    let Peer { quic, open, .. } = &mut network.peers[0];
    quic.close(network.now, open[0], &Reason::Left.into());
    network.run(20, 20 * STEP);
    assert_eq!(network.join("2001:db8:0:3::1", 2), 1);
}

#[test]
fn an_address_that_is_not_proven_is_not_counted() {
    let mut network = Network::new(Place { max_address_connections: 3, ..Place::default() });
    network.connect("192.0.2.1", ADDRESS_HANDSHAKES + RETRY_ABOVE, 0);
    network.run(10, STEP);
    assert_eq!(network.join("192.0.2.1", 3), 3);
}

#[test]
fn one_address_holds_only_its_share_of_handshakes() {
    let place = Place::default();
    let mut network = Network::new(place.clone());
    network.connect("192.0.2.1", ADDRESS_HANDSHAKES + RETRY_ABOVE + 20, 200);
    network.run(200, STEP);
    let held = || place.connections.load(std::sync::atomic::Ordering::Relaxed);
    assert_eq!(held(), ADDRESS_HANDSHAKES + RETRY_ABOVE);
    assert_eq!([network.join("192.0.2.1", 1), network.join("192.0.2.2", 1)], [0, 1]);
    network.run(30, HANDSHAKE_TIMEOUT / 10);
    assert_eq!(network.join("192.0.2.1", 1), 1);
}

#[test]
fn a_shard_that_has_one_turn_a_second_begins_handshakes_at_their_pace_and_loses_none() {
    let (mut network, count) = (Network::new(Place::default()), HANDSHAKES_A_SECOND + 100);
    network.connect("::1", count, usize::MAX);
    network.run(2, Duration::from_secs(1));
    assert_eq!(network.peers[0].open.len(), 8 + HANDSHAKES_A_SECOND);
    network.run(20, Duration::from_secs(1));
    assert_eq!((network.peers[0].open.len(), &network.peers[0].closed[..]), (count, &[][..]));
}
