//! Playing over WebSocket.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use throng_client::{Carrier, Client, Credentials, Login, Options, Reason, Server};
use tungstenite::Message;

use crate::process::{Folder, Player, Realm, hunters, wait_for};

fn enter(url: &str, carrier: Carrier) -> Player {
    let mut options = Options::default();
    (options.cache, options.reconnect, options.carrier) = (None, Duration::ZERO, carrier);
    let client =
        Client::with_options(&Server::discover(url).unwrap(), Login::new(Credentials::Guest), options);
    let mut player = Player(client.unwrap());
    player.until(|it| {
        it.0.session().closed().map(drop).or(it.0.session().stay().and_then(|it| it.terrain().map(drop)))
    });
    player
}

#[test]
fn bots_whose_udp_gets_no_answer_fall_back_and_kill_the_dog() {
    let (folder, hole) = (Folder::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let realm =
        folder.serve(&["--public-address", &hole.local_addr().unwrap().to_string(), "--shell-threads", "2"]);
    let report = realm.bots("--script dog --count 3 --seconds 120 --fail-on-errors");
    assert_eq!((hunters(&report), &report["websockets"]), (3, &3.into()));
    assert_eq!(realm.metric("throng_net_packets_received_total"), 0.0);
    wait_for(|| (realm.metric("throng_net_websocket_connections") == 0.0).then_some(()));
    assert_eq!(realm.metric("throng_net_disconnects_total{reason=\"left\"}"), 3.0);
    realm.stop("TERM");
}

#[test]
fn both_transports_share_a_map_and_its_room_and_are_told_why_they_are_closed() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", "gateway.max_clients=2", "--shell-threads", "1"]);
    let mut players = [Carrier::Quic, Carrier::WebSocket].map(|carrier| enter(&realm.url(), carrier));
    assert_eq!(players.each_ref().map(|it| it.0.is_websocket()), [false, true]);
    let other = players[0].0.session().stay().unwrap().avatar();
    players[1].until(|it| it.0.session().stay()?.replica().entity(other).map(drop));
    for carrier in [Carrier::Quic, Carrier::WebSocket] {
        assert_eq!(enter(&realm.url(), carrier).closed().reason, Reason::Full);
    }
    realm.stop("TERM");
    assert_eq!(players.map(|mut it| it.closed().reason), [Reason::Shutdown; 2]);
}

/// Takes all that the server sends, as a proxy would, and passes none of it on while it is stalled.
#[derive(Default)]
struct Relay {
    stalled: AtomicBool,
    held: AtomicUsize,
}

impl Relay {
    fn start(realm: &Realm) -> (Arc<Self>, String) {
        let (listener, relay) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Self>::default());
        let (url, target, shared) =
            (format!("http://{}", listener.local_addr().unwrap()), realm.http.clone(), relay.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, relay) = (TcpStream::connect(&target).unwrap(), shared.clone());
                let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
                thread::spawn(move || std::io::copy(&mut from, &mut to));
                thread::spawn(move || relay.pass(server, client));
            }
        });
        (relay, url)
    }

    fn pass(&self, mut server: TcpStream, mut client: TcpStream) -> std::io::Result<()> {
        server.set_read_timeout(Some(Duration::from_millis(10)))?;
        let (mut waiting, mut buffer) = (Vec::new(), [0; 4096]);
        loop {
            match server.read(&mut buffer) {
                Ok(0) => return Ok(()),
                read => waiting.extend_from_slice(&buffer[..read.unwrap_or(0)]),
            }
            if self.stalled.load(SeqCst) {
                self.held.fetch_max(waiting.len(), SeqCst);
            } else {
                client.write_all(&std::mem::take(&mut waiting))?;
            }
        }
    }
}

#[test]
fn state_does_not_queue_behind_a_stall_and_the_newest_follows_it() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let (relay, url) = Relay::start(&realm);
    let mut player = enter(&url, Carrier::WebSocket);
    let packets = |it: &mut Player| it.0.session().counts().state_packets;
    player.0.steer(0, 20);
    player.until(|it| (packets(it) > 30).then_some(()));

    relay.stalled.store(true, SeqCst);
    let (written, ticks) =
        (realm.metric("throng_net_state_packets_total"), realm.metric("throng_tick_seconds_count"));
    player.until(|_| (realm.metric("throng_tick_seconds_count") > ticks + 120.0).then_some(()));
    let queued = realm.metric("throng_net_state_packets_total") - written;
    // Seven on a quiet machine. A busy one has round trips of up to a second.
    assert!(queued < 40.0 && relay.held.load(SeqCst) > 0, "{queued} packets of 120 ticks");

    let before = packets(&mut player);
    relay.stalled.store(false, SeqCst);
    player.until(|it| (packets(it) > before + 60).then_some(()));
    assert_eq!(player.0.session().closed(), None);
}

#[test]
fn a_message_that_breaks_the_rules_closes_its_websocket_with_the_cause() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let binary = |bytes: &[u8]| Message::Binary(bytes.to_vec().into());
    for (message, times, reason) in [
        (Message::text("hello"), 1, Reason::Malformed),
        (binary(&[0, 0]), 1, Reason::Malformed),
        (binary(&[9, 0, 0]), 1, Reason::Malformed),
        (binary(&[2, 1, 0]), 1, Reason::Malformed),
        (binary(b"\0\0\0NOT THRONG"), 1, Reason::Malformed),
        (binary(&[0; 16_400]), 1, Reason::Oversized),
        (binary(&[2, 0, 0]), 60_000, Reason::Flood),
    ] {
        let stream = TcpStream::connect(&realm.http).unwrap();
        let (mut socket, _) = tungstenite::client(format!("ws://{}/ws", realm.http), stream).unwrap();
        let _ = (0..times).all(|_| socket.write(message.clone()).is_ok()) && socket.flush().is_ok();
        if times == 1 {
            let farewell = socket.read().unwrap().into_data();
            assert_eq!([farewell[0], farewell[3]], [3, reason.code() as u8], "{message:?}");
        }
        let counter = format!("throng_net_disconnects_total{{reason=\"{}\"}}", reason.name());
        wait_for(|| (realm.metric(&counter) > 0.0).then_some(()));
    }
    assert_eq!(realm.get("/ws").0, 400);
    assert_eq!(enter(&realm.url(), Carrier::WebSocket).0.session().closed(), None);
}
