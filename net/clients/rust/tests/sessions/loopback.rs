//! The shell's threads and real sockets.

use std::{
    collections::BTreeSet,
    net::UdpSocket,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use throng_bots::{Options, Script};
use throng_client::{Client, Credentials, Error, Login, Reason, Session};
use throng_net::{
    Certificates,
    shard::Report,
    shell::{Shell, ShellOptions},
    transport::{Outlet, Quic, Transport, Udp},
    wire::preamble,
};

use crate::{
    bad_input::offences,
    game,
    realm::{Http, Realm, Worker, guest, play},
    stage::address,
};

fn state_packets(client: &mut Client) -> u64 {
    client.session().counts().state_packets
}

fn reason(client: &mut Client) -> Option<Reason> {
    client.session().closed().map(|closed| closed.reason)
}

/// A session whose link the test can write to.
struct Raw {
    quic: Quic<Udp>,
    session: Session,
}

impl Raw {
    fn connect(realm: &Realm) -> Self {
        let mut quic = Quic::client(Udp::towards(realm.server.quic()).unwrap());
        let link = quic.connect(Instant::now(), realm.server.quic(), realm.server.certificates()).unwrap();
        Self { quic, session: Session::new(Instant::now(), link, Login::new(Credentials::Guest)) }
    }

    fn listen(&mut self) {
        self.quic.pump(Instant::now());
        while let Some((_, event)) = self.quic.poll(Instant::now()) {
            self.session.handle(Instant::now(), event);
        }
    }

    fn say(&mut self, stream: &mut Vec<u8>, datagram: Option<&[u8]>) {
        let written = self.quic.write(self.session.link(), stream);
        stream.drain(..written);
        self.quic.transmit(Instant::now(), self.session.link(), datagram);
    }
}

#[test]
fn clients_of_several_shards_see_one_another_and_are_told_of_the_shutdown() {
    assert_eq!(crowd_of_three_shards(false) == 0, cfg!(target_os = "linux"));
}

#[test]
fn so_do_those_of_shards_that_share_a_socket() {
    assert!(crowd_of_three_shards(true) > 0);
}

/// Returns the packets that one shard read for another.
fn crowd_of_three_shards(one_socket: bool) -> u64 {
    let mut realm = Realm::start(|options| (options.shards, options.one_socket) = (3, one_socket));
    let mut clients = Vec::from_iter((0..48).map(|_| guest(&realm.server)));
    play(&mut clients, |clients| {
        let sees_all = |client: &mut Client| {
            let stay = client.session().stay();
            stay.is_some_and(|stay| stay.replica().len() == 58 && stay.terrain().is_some())
        };
        clients.iter_mut().all(sees_all) && realm.handle.metrics().inputs_received > 480
    });
    let shards = BTreeSet::from_iter(realm.game.lock().unwrap().clients.keys().map(|client| client.shard()));
    assert_eq!(shards, [0, 1, 2].into());
    assert!(realm.handle.metrics().prometheus().contains("\nthrong_net_connections 48\n"));

    realm.shell.take().unwrap().stop();
    play(&mut clients, |clients| clients.iter_mut().all(|client| reason(client) == Some(Reason::Shutdown)));
    play(&mut [], |_| realm.game.lock().unwrap().gone.len() == 48);
    assert!(realm.handle.metrics().prometheus().contains("_disconnects_total{reason=\"shutdown\"} 48\n"));
    realm.handle.metrics().packets_forwarded
}

#[test]
fn clients_of_several_shards_keep_their_connections_when_their_address_changes() {
    let realm = Realm::start(|options| options.shards = 4);
    let (server, changes) = (realm.server.quic(), Arc::new(AtomicUsize::new(0)));
    // Each client is behind a router that forgets its mapping.
    let routers = Vec::from_iter((0..4).map(|_| {
        let sockets = [(); 4].map(|()| UdpSocket::bind(address(0)).unwrap());
        sockets.iter().for_each(|socket| socket.set_nonblocking(true).unwrap());
        let http = Http::of_realm(sockets[0].local_addr().unwrap(), realm.server.certificates());
        let (changes, mut client, mut packet) = (changes.clone(), None, [0; 1500]);
        let worker = Worker::repeat(move || {
            let (inside, outside) = (&sockets[0], &sockets[1 + changes.load(SeqCst)]);
            while let Ok((length, from)) = inside.recv_from(&mut packet) {
                client = Some(from);
                outside.send_to(&packet[..length], server).unwrap();
            }
            while let (Ok(length), Some(client)) = (outside.recv(&mut packet), client) {
                inside.send_to(&packet[..length], client).unwrap();
            }
            std::thread::sleep(Duration::from_millis(2));
        });
        (http, worker)
    }));
    let mut clients = Vec::from_iter(routers.iter().map(|(http, _)| guest(&http.discover())));
    for change in 0..3 {
        changes.store(change, SeqCst);
        let before = Vec::from_iter(clients.iter_mut().map(state_packets));
        play(&mut clients, |clients| {
            clients.iter_mut().zip(&before).all(|(it, &before)| state_packets(it) > before + 15)
        });
    }
    let metrics = realm.handle.metrics();
    assert_eq!((metrics.connections, metrics.connections_opened, metrics.inputs_lost), (4, 4, 0));
}

#[test]
fn bad_clients_lose_their_connections_and_an_honest_one_loses_nothing() {
    let realm = Realm::start(|options| options.shards = 2);
    let honest = &mut [guest(&realm.server)];
    for offence in offences() {
        let (mut offender, mut waiting) = (Raw::connect(&realm), Vec::new());
        play(honest, |_| {
            offender.listen();
            offender.session.flush(Instant::now(), &mut offender.quic);
            offender.session.stay().is_some()
        });
        play(honest, |_| {
            for _ in 0..if offence.repeated { 200 } else { 1 } {
                waiting.extend_from_slice(&offence.stream);
                offender.say(&mut waiting, offence.datagram.as_deref());
            }
            offender.listen();
            offender.session.closed().is_some()
        });
        let closed = offender.session.closed().unwrap();
        assert!(closed.reason == offence.reason && closed.detail.contains(offence.detail), "{closed}");
    }

    let (mut future, mut hello) = (Raw::connect(&realm), preamble(77).to_vec());
    play(honest, |_| {
        future.listen();
        future.say(&mut hello, None);
        future.session.closed().is_some()
    });
    assert_eq!(future.session.closed().unwrap().reason, Reason::Version);

    let (noise, mut random) = (UdpSocket::bind(address(0)).unwrap(), fastrand::Rng::with_seed(5));
    for length in (0..1500).step_by(7).chain([9000]) {
        let packet = Vec::from_iter((0..length).map(|_| random.u8(..)));
        noise.send_to(&packet, realm.server.quic()).unwrap();
    }

    let (avatar, steps) = (honest[0].session().stay().unwrap().avatar(), honest[0].session().counts().steps);
    let arrived =
        || realm.game.lock().unwrap().commands.iter().filter(|command| command.avatar == avatar).count();
    play(honest, |_| arrived() as u64 > steps + 5);
    let metrics = realm.handle.metrics();
    assert_eq!((reason(&mut honest[0]), metrics.connections, metrics.inputs_lost), (None, 1, 0));
}

#[test]
fn a_server_with_another_certificate_is_not_trusted() {
    let realm = Realm::start(|_| ());
    let http = Http::of_realm(realm.server.quic(), &Certificates::generate().unwrap().hashes());
    let clients = &mut [guest(&http.discover())];
    play(clients, |clients| reason(&mut clients[0]).is_some());
    assert_eq!(reason(&mut clients[0]), Some(Reason::Certificate));
    let refused =
        throng_bots::run(&http.discover(), &Options::new(Script::Roam, 2, Duration::ZERO), |_| true);
    assert!(matches!(refused, Err(Error::Refused(closed)) if closed.reason == Reason::Certificate));
}

#[test]
fn a_full_server_says_so_and_has_room_again_when_a_client_has_left() {
    let realm = Realm::start(|options| (options.shards, options.max_clients) = (2, 2));
    let mut clients = vec![guest(&realm.server), guest(&realm.server)];
    play(&mut clients, |clients| clients.iter_mut().all(|client| state_packets(client) > 0));
    clients.push(guest(&realm.server));
    play(&mut clients, |clients| reason(&mut clients[2]) == Some(Reason::Full));
    clients.remove(0);
    play(&mut clients, |clients| {
        if reason(&mut clients[1]).is_some() {
            clients[1] = guest(&realm.server);
        }
        state_packets(&mut clients[1]) > 0
    });
    assert_eq!(realm.handle.metrics().disconnects(Reason::Left), 1);
}

#[test]
fn a_server_on_every_ipv6_address_serves_both_families_and_its_shard_counts_the_work() {
    let realm = Realm::start(|options| (options.address, options.shards) = ("[::]:0".parse().unwrap(), 1));
    let port = realm.server.quic().port();
    let sites = ["127.0.0.1", "[::1]"]
        .map(|ip| Http::of_realm(format!("{ip}:{port}").parse().unwrap(), realm.server.certificates()));
    let (before, began) = (realm.handle.work()[0], Instant::now());
    let mut clients = sites.each_ref().map(|http| guest(&http.discover()));
    play(&mut clients, |clients| clients.iter_mut().all(|client| state_packets(client) > 10));
    let work = realm.handle.work()[0] - before;
    assert!(!work.is_zero() && work < began.elapsed(), "{work:?}");
}

#[test]
fn a_panic_on_a_shards_thread_is_reported() {
    let (certificate, (reports, mailbox)) = (Certificates::generate().unwrap(), std::sync::mpsc::channel());
    let shell = Shell::start(&ShellOptions::new(address(0)), &certificate, game::schema(), move |batch| {
        assert!(!matches!(batch[0], Report::Login { .. }), "a fault");
        reports.send(batch).unwrap();
    });
    let http = Http::of_realm(shell.as_ref().unwrap().local_addr(), &certificate.hashes());
    let mut heard = Vec::new();
    play(&mut [guest(&http.discover())], |_| {
        heard.extend(mailbox.try_iter().flatten());
        !heard.is_empty()
    });
    assert!(
        matches!(&heard[..], [Report::Died { cause }] if cause.ends_with("has panicked: a fault")),
        "{heard:?}"
    );
}

#[test]
fn batched_packets_arrive_one_by_one_and_unchanged() {
    let peer = UdpSocket::bind(address(0)).unwrap();
    peer.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let mut udp = Udp::towards(peer.local_addr().unwrap()).unwrap().batched();
    let length = |number: u8| if number.is_multiple_of(10) { 90 + usize::from(number) * 8 } else { 40 };
    let packets = Vec::from_iter((0..120).map(|number| vec![number; length(number)]));
    for _ in 0..2 {
        packets.iter().for_each(|packet| udp.send(peer.local_addr().unwrap().into(), packet));
        udp.flush();
        let mut buffer = [0; 9000];
        let mut arrived = Vec::from_iter(packets.iter().map(|_| {
            let length = peer.recv(&mut buffer).unwrap();
            buffer[..length].to_vec()
        }));
        arrived.sort();
        assert_eq!(arrived, packets);
    }
}

#[test]
fn a_port_in_use_is_an_error() {
    let realm = Realm::start(|options| options.shards = 2);
    let (mut options, certificate) =
        (ShellOptions::new(realm.server.quic()), Certificates::generate().unwrap());
    for shards in [1, 2] {
        options.shards = shards;
        let error = Shell::start(&options, &certificate, game::schema(), drop).err().unwrap();
        assert_eq!(error.kind(), std::io::ErrorKind::AddrInUse);
    }
}

#[test]
fn bots_on_several_sockets_and_threads_enter_walk_and_leave() {
    let realm = Realm::start(|options| options.shards = 2);
    for (script, count) in [(Script::Plaza, 200), (Script::Roam, 3)] {
        let mut options = Options::new(script, count, Duration::from_secs(600));
        (options.threads, options.account) = (2, Some(("bot".into(), "password".into())));
        let (mut began, inputs) = (None, realm.handle.metrics().inputs_received);
        let report = throng_bots::run(&realm.server, &options, |progress| {
            let tick = realm.game.lock().unwrap().tick;
            progress.played.is_none() || tick < *began.get_or_insert(tick) + 45
        });
        let report = report.unwrap();
        assert_eq!((report.connected, report.errors, report.in_view), (count, 0, count + 10), "{report:?}");
        assert!(report.updates_hz > 0.0 && report.bytes_per_client_s > 0.0);
        assert!(report.bots.iter().all(|bot| bot.entered.unwrap().position != bot.left.unwrap().position));
        assert!(realm.handle.metrics().inputs_received > inputs + count as u64 * 10);
        play(&mut [], |_| realm.game.lock().unwrap().clients.is_empty());
    }
    assert_eq!(realm.handle.metrics().disconnects(Reason::Left), 203);
    assert_eq!(realm.http.requests().len(), 3, "the realm was asked for once, and the terrain once a run");
}

#[test]
fn bots_count_and_name_their_errors() {
    let mut realm = Realm::start(|options| options.max_clients = 3);
    let server = realm.server.clone();
    let mut options = Options::new(Script::Roam, 5, Duration::from_secs(600));
    options.reconnect = Duration::ZERO;
    let report = throng_bots::run(&server, &options, |progress| {
        drop(realm.shell.take_if(|_| progress.played.is_some()));
        true
    });
    let report = report.unwrap();
    assert_eq!((report.connected, report.errors), (3, 5));
    let causes = Vec::from_iter(report.error_causes.iter().map(|(cause, &count)| (cause.as_str(), count)));
    let full = "the realm is full: the server takes no more connections";
    assert_eq!(causes, [(full, 2), ("the server is shutting down", 3)]);
}
