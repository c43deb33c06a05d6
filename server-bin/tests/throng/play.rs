//! Clients on a running realm, and what they find after it restarts.

use std::time::Instant;

use glam::Vec3;
use serde_json::Value;
use throng_client::{Credentials, Reason, Server};
use throng_net::transport::{LinkEvent, Quic, Transport, Udp};
use throng_net::wire::{VERSION, preamble};
use throng_schema::movement::{FOOTING, Footing};

use crate::process::{Folder, Player, Realm, local_role, wait_for};

const PASSWORD: &str = "correct-horse";
pub(crate) const HUNT: &str = "--script dog --seconds 120 --name hero --password correct-horse";
pub(crate) const LOOK: &str = "--script roam --seconds 0 --name hero --password correct-horse";

fn register(name: &str) -> Credentials {
    Credentials::Register { name: name.into(), password: PASSWORD.into() }
}

fn password(name: &str, password: &str) -> Credentials {
    Credentials::Password { name: name.into(), password: password.into() }
}

fn position(state: &Value) -> Vec3 {
    serde_json::from_value(state["position"].clone()).unwrap()
}

/// Walks three metres, and returns where the server says that the avatar has come to rest.
pub(crate) fn walk(player: &mut Player) -> Vec3 {
    let start: Footing = player.own(FOOTING).unwrap();
    let mut steps = 0;
    player.until(|player| {
        steps += u16::from(steps < 20 && player.0.session().step(0, 255));
        player.own::<Footing>(FOOTING).filter(|now| now.seq == start.seq.wrapping_add(20))
    });
    let end = player.own::<Footing>(FOOTING).unwrap().position;
    assert!(end.distance(start.position) > 0.5);
    end
}

#[track_caller]
pub(crate) fn assert_a_dog_died(hunt: &Value) {
    assert_eq!((&hunt["kills"], &hunt["errors"]), (&1.into(), &0.into()), "{hunt}");
    let (new, left) = (&hunt["bots"][0]["entered"], &hunt["bots"][0]["left"]);
    assert!(
        new["gold"] == 0 && left["gold"].as_i64() > Some(0) && left["experience"].as_u64() > Some(0),
        "{hunt}"
    );
    assert!(position(new).distance(position(left)) > 1.0, "{hunt}");
}

#[track_caller]
pub(crate) fn assert_back_as_it_left(hunt: &Value, look: &Value) {
    let (left, back) = (&hunt["bots"][0]["left"], &look["bots"][0]["entered"]);
    assert_eq!((&back["gold"], &back["experience"]), (&left["gold"], &left["experience"]));
    assert!(position(back).distance(position(left)) < 0.05, "{back} is not {left}");
}

#[test]
fn the_dog_dies_and_the_hero_keeps_gold_experience_and_position_over_a_restart() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let hunt = realm.bots(HUNT);
    assert_a_dog_died(&hunt);
    realm.stop("TERM");

    assert_back_as_it_left(&hunt, &folder.serve(&[]).bots(LOOK));
}

#[test]
fn gold_survives_kill_9_and_everyone_is_let_in_at_once() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let gold = realm.bots(HUNT)["bots"][0]["left"]["gold"].as_i64().unwrap();
    assert!(gold > 0);
    // It is playing when the server dies, so its lease is still running in the database.
    let _playing = realm.enter(password("hero0", PASSWORD));
    drop(realm);

    let realm = folder.serve(&[]);
    assert_eq!(realm.enter(password("hero0", PASSWORD)).own("purse.gold"), Some(gold));
    realm.stop("TERM");
}

#[test]
fn ctrl_c_tells_the_players_why_and_saves_them() {
    let folder = Folder::new();
    // So that only the stop can have saved it.
    folder.write("slow.toml", local_role().replace("save_seconds = 4", "save_seconds = 3600"));
    let realm = folder.serve(&["--role", "slow.toml", "--shell-threads", "3"]);
    let mut player = realm.enter(register("Ann"));
    let position = walk(&mut player);
    realm.stop("INT");
    assert_eq!(player.closed().reason, Reason::Shutdown);

    let realm = folder.serve(&[]);
    assert_eq!(realm.enter(password("Ann", PASSWORD)).own::<Footing>(FOOTING).unwrap().position, position);
}

#[test]
fn a_wrong_password_is_refused_and_no_secret_reaches_the_log() {
    let folder = Folder::new();
    let realm = folder.serve(&["--log", "trace"]);
    let mut ann = realm.enter(register("Ann"));
    assert_eq!(realm.connect(password("Ann", "battery-staple")).closed().reason, Reason::BadCredentials);
    assert_eq!(
        realm.connect(Credentials::Token("open-sesame".into())).closed().reason,
        Reason::BadCredentials
    );
    walk(&mut ann);
    let log = realm.stop("TERM");
    assert!(log.contains("opened a map instance"));
    assert!(
        [PASSWORD, "battery-staple", "open-sesame", "$argon2"].iter().all(|secret| !log.contains(secret))
    );
}

#[test]
fn a_second_login_takes_over_and_the_first_is_told_why() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let mut first = realm.enter(register("Ann"));
    walk(&mut first);
    let avatar = first.0.session().stay().unwrap().avatar();
    let mut second = realm.enter(password("Ann", PASSWORD));
    let closed = first.closed();
    assert!(closed.reason == Reason::Replaced && closed.detail.contains("another connection"), "{closed}");
    assert_eq!(second.0.session().stay().unwrap().avatar(), avatar);
    walk(&mut second);
    assert_eq!(realm.metric("throng_players"), 1.0);
}

/// Connects, sends these bytes on the stream, and returns why the server then closed the connection.
fn misbehave(realm: &Realm, mut bytes: &[u8]) -> Reason {
    let server = Server::discover(&realm.url()).unwrap();
    let mut quic = Quic::client(Udp::towards(server.quic()).unwrap());
    let link = quic.connect(Instant::now(), server.quic(), server.certificates()).unwrap();
    let mut open = false;
    wait_for(|| {
        let now = Instant::now();
        quic.pump(now);
        while let Some((_, event)) = quic.poll(now) {
            match event {
                LinkEvent::Closed(closed) => return Some(closed.reason),
                event => open |= matches!(event, LinkEvent::Opened(_)),
            }
        }
        if open {
            bytes = &bytes[quic.write(link, bytes)..];
            quic.transmit(now, link, None);
        }
        None
    })
}

#[test]
fn bad_input_costs_one_client_its_connection_and_the_others_nothing() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let after_preamble = |bytes: &[u8]| [&preamble(VERSION)[..], bytes].concat();
    let offences = [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), Reason::Malformed),
        (preamble(VERSION + 1).to_vec(), Reason::Version),
        (after_preamble(&[0xff, 0xff, 0xff, 0x7f]), Reason::Oversized),
    ];
    let report = std::thread::scope(|scope| {
        let honest = scope.spawn(|| realm.bots("--count 8 --script plaza --seconds 4"));
        wait_for(|| (realm.metric("throng_logins_total") == 8.0).then_some(()));
        for (bytes, reason) in offences {
            assert_eq!(misbehave(&realm, &bytes), reason);
        }
        honest.join().unwrap()
    });
    assert_eq!((&report["connected"], &report["errors"]), (&8.into(), &0.into()), "{report}");
    assert!(report["in_view"].as_u64() >= Some(7), "{report}");
    assert!(
        realm.metric("throng_inputs_received_total") > 0.0 && realm.metric("throng_inputs_lost_total") == 0.0
    );
    realm.stop("TERM");
}
