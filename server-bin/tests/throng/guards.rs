//! What a dishonest client can learn, do and cost, on a real server on loopback.

use std::time::Duration;

use serde_json::json;
use throng_client::{Credentials, Event, Reason};
use throng_net::wire::{InputHeader, ToServer};
use throng_schema::encode;
use throng_schema::movement::{FOOTING, Footing, MOVE, Move};

use crate::admin::{account, post, send, told};
use crate::bare::Bare;
use crate::process::{Folder, Realm, wait_for};

const TOKEN: &str = "a-token-for-these-tests";

fn serve<'a>(folder: &'a Folder, args: &[&str]) -> Realm<'a> {
    folder.serve(&[&["--set", &format!("console.token={TOKEN}")], args].concat())
}

#[track_caller]
fn order(realm: &Realm, order: serde_json::Value) {
    let answer =
        post(realm, "/admin/api", &[("authorization", &format!("Bearer {TOKEN}"))], &order.to_string());
    assert_eq!(answer.0, 200, "{answer:?}");
}

#[test]
fn a_forged_ticket_or_token_is_refused_and_no_credential_reaches_the_log() {
    let folder = Folder::new();
    let realm = serve(&folder, &["--log", "trace"]);
    let door = Bare::door(&realm.url());
    let token = Bare::enter(&door, Credentials::Guest).until(|guest| match guest.session.next_event()? {
        Event::Accepted { token, .. } => token,
        _ => None,
    });
    let (signature, jwt) = ("5e".repeat(32), "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.");
    for forged in [
        Credentials::Ticket(format!("1.1.{signature}")),
        Credentials::Ticket(token.clone()),
        Credentials::Ticket(String::new()),
        Credentials::Token(format!("{token}0")),
        Credentials::Token(TOKEN.into()),
        Credentials::Jwt(jwt.into()),
    ] {
        let mut forger = Bare::knock(&door, forged.clone());
        let closed = forger.closed();
        assert!(matches!(closed.reason, Reason::BadCredentials | Reason::Refused), "{forged:?}: {closed}");
        assert!(forger.session.stay().is_none() && forger.heard[1].is_empty());
    }
    Bare::enter(&door, Credentials::Token(token.clone()));
    assert_eq!(post(&realm, "/admin/api", &[("authorization", &format!("Bearer {token}"))], "{}").0, 401);
    let metrics = String::from_utf8(realm.get("/metrics").1).unwrap();
    let told = realm.stop("TERM") + metrics.as_str();
    assert!(told.contains("opened a map instance"));
    assert!([&token[..16], &signature[..16], jwt, TOKEN].iter().all(|secret| !told.contains(secret)));
}

#[test]
fn no_command_reaches_another_players_avatar() {
    let folder = Folder::new();
    let realm = serve(&folder, &[]);
    let mut ann = realm.enter(account("Ann", true));
    order(&realm, json!({"command": "grant", "name": "Ann", "asset": "item.fang", "amount": 3}));
    let (before, victim) = (ann.own::<Footing>(FOOTING).unwrap(), ann.0.session().stay().unwrap().avatar());
    let mut thief = Bare::enter(&Bare::door(&realm.url()), account("Mallory", true));
    let schema = thief.session.schema().unwrap().clone();
    let (walk, drop) = (schema.command(MOVE).unwrap(), schema.command("drop").unwrap());

    // A view's number is all that a client says of where its command goes.
    for view in 0..=u8::MAX {
        let mut datagram = Vec::new();
        InputHeader { view, first: 0, ack: None }.write(&mut datagram);
        let step = Move { seq: 1, epoch: before.epoch, heading: 777, pace: 255 };
        InputHeader::write_command(walk, &encode(&step), &mut datagram);
        let command = ToServer::Command { view, command: drop, payload: encode(&("fang", 1_u32)) };
        thief.send(&[command], Some(&datagram));
        thief.listen();
    }
    thief.until(|thief| thief.has_heard(b"you do not have that").then_some(()));
    thief.until(|thief| (thief.session.own_value(FOOTING)?["seq"] == 1).then_some(()));
    thief.session.command_value("delete_character", &json!({"name": "Ann"})).unwrap();
    thief.until(|thief| {
        let event = thief.session.next_event()?;
        thief.session.event_value(&event).filter(|it| it.1["command"] == "delete_character").map(|it| it.1)
    });
    let payload = encode(&("fang", 1_u32, victim));
    thief.send(&[ToServer::Command { view: 1, command: drop, payload }], None);
    assert_eq!(thief.closed().reason, Reason::Malformed);

    order(&realm, json!({"command": "grant", "name": "Ann", "asset": "item.hide", "amount": 1}));
    let bags = told(&mut ann, "bags", |bags| bags["items"].to_string().contains("hide"));
    assert_eq!(bags["items"], json!([{"item": "fang", "count": 3}, {"item": "hide", "count": 1}]));
    assert_eq!(ann.own::<Footing>(FOOTING).unwrap(), before);
}

#[test]
fn hidden_fields_and_what_is_out_of_view_are_in_no_byte_that_a_client_gets() {
    const GOLD: i64 = 0x0012_3456_789a_bcde;
    let folder = Folder::new();
    let radii = ["--set-content", "map.plaza.inner_radius=10", "--set-content", "map.plaza.outer_radius=20"];
    let realm = serve(&folder, &radii);
    let teleport = |name, x: f32| {
        order(&realm, json!({"command": "teleport", "name": name, "map": "plaza", "at": [x, 0, 0]}));
    };
    let mut ann = realm.enter(account("Annabelle", true));
    teleport("Annabelle", -22.0);
    let mut spy = Bare::enter(&Bare::door(&realm.url()), account("Mallory", true));
    teleport("Mallory", 22.0);
    spy.until(|spy| (spy.session.stay()?.scene().map == "plaza").then_some(()));
    told(&mut ann, "channel", |it| it["map"] == "plaza");
    let pay = |name, asset, amount: i64| {
        order(&realm, json!({"command": "grant", "name": name, "asset": asset, "amount": amount}));
    };
    // What the spy is paid shows that its own secrets would be found, and that it has caught up.
    let mut paid = GOLD / 3;
    pay("Mallory", "gold", paid);
    let mut catch_up = |spy: &mut Bare| {
        paid += 1;
        pay("Mallory", "gold", 1);
        spy.until(|spy| spy.has_heard(&encode(&paid)).then_some(()));
    };

    send(&mut ann, "chat", json!({"channel": "say", "text": "the key is under the mat"}));
    told(&mut ann, "chat", |it| it["channel"] == "say");
    pay("Annabelle", "gold", GOLD - 1);
    catch_up(&mut spy);
    assert!(!spy.has_heard(b"Annabelle") && !spy.has_heard(b"under the mat"));
    assert_eq!(spy.session.stay().unwrap().replica().len(), 1);

    teleport("Annabelle", 20.0);
    spy.until(|spy| spy.has_heard(b"Annabelle").then_some(()));
    pay("Annabelle", "gold", 1);
    pay("Annabelle", "item.elders_ring", 1);
    told(&mut ann, "bags", |bags| bags["items"][0]["item"] == "elders_ring");
    catch_up(&mut spy);
    assert!([&encode(&GOLD)[..], &encode(&(GOLD - 1)), b"elders_ring"].iter().all(|it| !spy.has_heard(it)));
}

#[cfg(target_os = "linux")]
fn peak_bytes(realm: &Realm) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", realm.id())).unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    kibibytes.unwrap().trim().parse::<usize>().unwrap() << 10
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs both cores"]
fn stalled_handshakes_slow_readers_and_floods_leave_honest_bots_their_full_rate() {
    const HONEST: usize = 50;
    const STALLED: usize = 200;
    const DEAF: usize = 20;
    let folder = Folder::new();
    let realm = serve(&folder, &[]);
    let door = Bare::door(&realm.url());
    let ended =
        |reason| realm.metric(&format!("throng_net_disconnects_total{{reason=\"{reason}\"}}")) as usize;
    let (report, floods, grown) = std::thread::scope(|scope| {
        let honest = scope.spawn(|| realm.bots(&format!("--count {HONEST} --script plaza --seconds 35")));
        wait_for(|| (realm.metric("throng_logins_total") == HONEST as f64).then_some(()));
        let before = peak_bytes(&realm);
        let mut deaf: Vec<_> = (0..DEAF).map(|_| Bare::enter(&door, Credentials::Guest)).collect();
        // Half stop after their first packet, and half finish QUIC's handshake and never log in.
        let mut stalled: Vec<_> = (0..2 * STALLED).map(|_| Bare::knock(&door, Credentials::Guest)).collect();
        let (mut flooder, mut floods) = (Bare::enter(&door, Credentials::Guest), 0);
        let mut datagram = Vec::new();
        InputHeader { view: 1, first: 0, ack: None }.write(&mut datagram);
        for round in 0.. {
            if honest.is_finished() {
                break;
            }
            stalled[STALLED..].iter_mut().for_each(Bare::listen);
            if round % 50 == 0 {
                deaf.iter_mut().for_each(|deaf| deaf.send(&[ToServer::KeepAlive], None));
            }
            // More than the window of one who acknowledges nothing.
            if round < 100 {
                order(&realm, json!({"command": "announce", "text": "𝄞".repeat(240)}));
            }
            for _ in 0..50 {
                let flood = vec![ToServer::KeepAlive; 2 * (floods % 2)];
                flooder.send(&flood, flood.is_empty().then_some(&datagram));
            }
            flooder.listen();
            if let Some(closed) = flooder.session.closed() {
                assert_eq!(closed.reason, Reason::Flood);
                (flooder, floods) = (Bare::enter(&door, Credentials::Guest), floods + 1);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        (honest.join().unwrap(), floods, peak_bytes(&realm) - before)
    });
    println!(
        "{floods} floods, {} MiB more memory, and {} updates a second",
        grown >> 20,
        report["updates_hz"]
    );
    assert_eq!([&report["connected"], &report["errors"], &report["reconnects"]], [HONEST, 0, 0], "{report}");
    assert!(floods >= 2 && ended("flood") >= floods);
    assert_eq!((ended("timeout"), ended("slow_reader")), (STALLED, DEAF));
    assert_eq!(realm.metric("throng_net_inputs_lost_total"), 0.0);
    assert!(grown < (2 * STALLED + DEAF) * (256 << 10), "{grown}");
    assert!(report["updates_hz"].as_f64() >= Some(29.0), "{report}");
}
