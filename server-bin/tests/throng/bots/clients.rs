//! The client library against the real realm, and what an operator can set for clients.

use std::{net::UdpSocket, time::Duration};

use throng_client::{Client, Credentials, Event, Login, Options, Server};

use crate::process::{ANY_PORTS, Folder, Player, hunters};

/// Stands between a client and the realm, and can lose everything in either direction.
struct Router {
    inside: UdpSocket,
    outside: UdpSocket,
    client: Option<std::net::SocketAddr>,
}

impl Router {
    fn new() -> Self {
        let [inside, outside] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        inside.set_nonblocking(true).and(outside.set_nonblocking(true)).unwrap();
        Self { inside, outside, client: None }
    }

    fn carry(&mut self, up: bool, down: bool) {
        let mut packet = [0; 1500];
        while let Ok((length, from)) = self.inside.recv_from(&mut packet) {
            self.client = Some(from);
            up.then(|| self.outside.send(&packet[..length]).unwrap());
        }
        while let (Ok(length), Some(client)) = (self.outside.recv(&mut packet), self.client) {
            down.then(|| self.inside.send_to(&packet[..length], client).unwrap());
        }
    }
}

#[test]
fn a_client_whose_line_is_cut_comes_back_by_itself_to_the_same_avatar() {
    let (folder, mut router) = (Folder::new(), Router::new());
    let realm = folder.serve(&["--public-address", &router.inside.local_addr().unwrap().to_string()]);
    router.outside.connect(&realm.quic).unwrap();
    let (mut login, mut options) = (Login::new(Credentials::Guest), Options::default());
    (login.map, options.cache, options.reconnect) = (Some("plaza".into()), None, Duration::from_secs(100));
    let mut player =
        Player(Client::with_options(&Server::discover(&realm.url()).unwrap(), login, options).unwrap());
    let walk = |player: &mut Player, router: &mut Router| {
        let mut first = None;
        player.until(|player| {
            router.carry(true, true);
            player.0.steer(0, 20);
            let session = player.0.session();
            assert_eq!(session.closed(), None);
            let stay = session.stay().filter(|_| session.is_playing() && session.content().is_some())?;
            let seq = stay.prediction()?.footing().seq;
            (seq > *first.get_or_insert(seq) + 10).then(|| stay.avatar())
        })
    };
    let avatar = walk(&mut player, &mut router);
    // At rest, since steps that nobody confirms would fill the window that the close frame needs.
    player.0.stop();
    player.until(|player| {
        router.carry(true, true);
        (player.0.session().stay()?.prediction()?.unconfirmed() == 0).then_some(())
    });
    // First the realm hears that the client gives up, and then it hears nothing.
    for up in [true, false] {
        player.until(|player| {
            router.carry(up, false);
            matches!(player.0.session().next_event()?, Event::Reconnecting(_)).then_some(())
        });
        router.carry(up, false);
        assert_eq!(walk(&mut player, &mut router), avatar);
    }
    assert_eq!(realm.metric("throng_net_disconnects_total{reason=\"idle\"}"), 1.0);
    assert!(player.0.session().content().unwrap().all("spell").count() > 0);
}

#[test]
fn honest_players_at_300_ms_with_10_percent_loss_raise_no_suspicion() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    std::thread::scope(|scope| {
        for script in ["plaza --seconds 10", "roam --seconds 10", "dog --seconds 100"] {
            let realm = &realm;
            scope.spawn(move || {
                let report =
                    realm.bots(&format!("--count 4 --script {script} --latency 300 --jitter 40 --loss 10"));
                assert!(report["errors"] == 0 && report["round_trip_ms"].as_f64() >= Some(300.0), "{report}");
                assert!(!script.starts_with("dog") || hunters(&report) == 4, "{report}");
            });
        }
    });
    assert_eq!(realm.metric("throng_suspicions_total"), 0.0);
}

#[test]
fn bad_settings_for_clients_are_named() {
    let folder = Folder::new();
    folder.write("chain.pem", "");
    for (args, words) in [
        ("--certificate chain.pem", "`certificate` and `key` together"),
        ("--certificate chain.pem --key chain.pem", "chain.pem: it has no `-----BEGIN CERTIFICATE"),
        ("--public-address https://localhost:1", "--public-address: expected HOST:PORT"),
        ("--public-address localhost", "--public-address: expected HOST:PORT"),
    ] {
        let message =
            folder.failure(&[&["serve"], &ANY_PORTS[..], &Vec::from_iter(args.split(' '))].concat());
        assert!(message.contains(words), "{message}");
    }
}
