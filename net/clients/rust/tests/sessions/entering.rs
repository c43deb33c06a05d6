//! The handshake, the login, and getting on and off maps.

use std::sync::Arc;

use throng_client::{Closed, Credentials, Event, Reason};
use throng_net::{
    shard::{InstanceId, Order},
    wire::{InputHeader, ToServer, VERSION, frame, preamble},
};
use throng_schema::{Frames, decode, encode};

use crate::{
    game::{self, AIM, MAP, NOTE, SAY},
    stage::{CARRIERS, Carrier, Line, Stage, address},
};

fn entries(stage: &Stage, player: usize) -> usize {
    stage.players[player].events.iter().filter(|event| **event == Event::Entered).count()
}

#[test]
fn a_guest_gets_the_schema_a_token_and_an_avatar() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 20);
        stage.enter(Line::default());
        stage.run(5);
        let player = &stage.players[0];
        let accepted = Event::Accepted { name: "guest0.1".into(), token: Some("t".into()) };
        assert_eq!(player.events, [accepted, Event::Entered]);
        assert_eq!(player.session.schema(), Some(&game::schema()));
        assert_eq!(player.stay().scene(), &stage.game.scene);
        assert_eq!(player.stay().replica().len(), 21);
    }
}

#[test]
fn a_refused_login_is_told_why_and_reported_gone() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage
            .connect(Credentials::Password { name: "ann".into(), password: "wrong".into() }, Line::default());
        assert_eq!(stage.until_closed(30, 0), Closed::new(Reason::BadCredentials, "try again"));
        assert!(matches!(stage.game.gone[..], [(_, Reason::BadCredentials)]));
    }
}

#[test]
fn a_client_of_another_version_is_told_so_whatever_follows_its_preamble() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage.connect_mute();
        stage.say(0, &[&preamble(1)[..], &[0xff; 40]].concat(), None);
        let told = Closed::new(Reason::Version, "the server speaks protocol 2, and the client 1");
        assert_eq!(stage.until_closed(30, 0), told);
    }
}

#[test]
fn a_certificate_of_another_hash_is_refused_before_any_secret_is_sent() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    stage.certificates.iter_mut().for_each(|hash| hash[31] ^= 1);
    stage.connect(Credentials::Guest, Line::default());
    assert_eq!(stage.until_closed(30, 0).reason, Reason::Certificate);
    stage.run(30);
    assert_eq!(stage.shard.metrics().connections_opened, 0);
}

#[test]
fn a_datagram_that_overtakes_the_handshake_does_not_end_the_connection() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage.connect_mute();
        let mut datagram = Vec::new();
        InputHeader { view: 1, first: 0, ack: None }.write(&mut datagram);
        InputHeader::write_command(AIM, &encode(&1.0_f32), &mut datagram);
        stage.say(0, &[], Some(&datagram));
        stage.run(5);
        stage.players[0].muted = false;
        stage.until(30, |stage| stage.players[0].session.counts().state_packets > 0);
        assert_eq!(stage.game.commands, []);
    }
}

#[test]
fn a_login_may_arrive_a_byte_at_a_time() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.connect_mute();
    let mut bytes = preamble(VERSION).to_vec();
    let long_token = Credentials::Token("x".repeat(200));
    frame(&ToServer::Login(throng_client::Login::new(long_token)), &mut bytes);
    for byte in bytes {
        stage.say(0, &[byte], None);
        stage.tick();
    }
    stage.until(10, |stage| entries(stage, 0) == 1);
}

#[test]
fn entering_again_leaves_no_ghosts_and_voids_commands_under_way() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 30);
        stage.enter(Line { latency_ms: 100, ..Line::default() });
        stage.run(20);
        assert_eq!(stage.players[0].stay().replica().len(), 31);

        let (client, instance) = (stage.client(0), InstanceId(8));
        let mut other = game::Game::new(0);
        other.tick = 1000;
        let Order::Enter { avatar, .. } = other.spawn(client) else { unreachable!() };
        let keyframe = Arc::new(Frames::new(other.tick));
        stage.order(Order::Open { instance, scene: other.scene.clone(), keyframe });
        stage.order(Order::Enter { client, instance, avatar });
        stage.players[0].session.command("say", &"too late").unwrap();
        stage.players[0].session.command("aim", &1.0_f32).unwrap();
        for _ in 0..30 {
            let Order::Frames { frames, .. } = other.advance() else { unreachable!() };
            stage.order(Order::Frames { instance, frames });
            stage.tick();
        }
        let stay = stage.players[0].stay();
        assert_eq!((entries(&stage, 0), stay.avatar()), (2, avatar));
        assert_eq!(Vec::from_iter(stay.replica().entities().map(|entity| entity.id())), [avatar]);
        assert_eq!(stage.game.commands, []);
    }
}

#[test]
fn a_shard_that_missed_a_tick_asks_once_for_a_keyframe_and_its_clients_carry_on() {
    let mut stage = Stage::new(Carrier::Memory, 30);
    stage.enter(Line::default());
    drop(stage.game.advance());
    stage.run(20);
    assert_eq!((stage.game.keyframes, entries(&stage, 0)), (2, 2));
    let replica = stage.players[0].stay().replica();
    assert_eq!((replica.len(), replica.tick()), (31, Some(stage.game.tick as u32)));
    stage.players[0].session.command("say", &"still here").unwrap();
    stage.run(2);
    assert_eq!(stage.game.given::<String>(stage.players[0].avatar(), SAY), ["still here"]);
}

#[test]
fn whoever_takes_an_avatar_over_gets_its_events_after_the_first_owner_has_gone() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    let (first, second) = (stage.enter(Line::default()), stage.enter(Line::default()));
    let (avatar, clients) = (stage.players[first].avatar(), [stage.client(first), stage.client(second)]);
    stage.game.clients.remove(&clients[0]);
    stage.order(Order::Enter { client: clients[1], instance: MAP, avatar });
    stage.order(Order::Kick { client: clients[0], reason: Reason::Replaced, detail: String::new() });
    assert_eq!(stage.until_closed(5, first).reason, Reason::Replaced);
    stage.game.note(avatar, "yours");
    stage.run(3);
    let Some(Event::Owner { kind: NOTE, payload, .. }) = stage.players[second].events.last() else {
        panic!()
    };
    assert_eq!(decode(payload), Ok("yours".to_owned()));
}

#[test]
fn a_shutdown_tells_every_client_and_reports_each_gone() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        let players = [stage.enter(Line::default()), stage.enter(Line::default()), stage.connect_mute()];
        stage.shard.shut_down(stage.now, &mut stage.server);
        assert_eq!(players.map(|player| stage.until_closed(5, player).reason), [Reason::Shutdown; 3]);
        assert!(matches!(stage.game.gone[..], [(_, Reason::Shutdown), (_, Reason::Shutdown)]));
    }
}

#[test]
fn a_client_whose_address_changes_keeps_its_connection() {
    let mut stage = Stage::new(Carrier::Quic, 20);
    stage.enter(Line { latency_ms: 20, ..Line::default() });
    stage.players[0].walks = Some(0);
    stage.run(30);
    stage.players[0].address = address(5000);
    let before = stage.players[0].session.counts().state_packets;
    stage.run(60);
    assert!(stage.players[0].session.counts().state_packets - before >= 54);
    assert_eq!((entries(&stage, 0), stage.shard.metrics().inputs_lost), (1, 0));
}

#[test]
fn in_a_rush_clients_first_prove_their_addresses_and_all_get_in() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    for _ in 0..150 {
        stage.connect(Credentials::Guest, Line::default());
    }
    stage.until(60, |stage| stage.players.iter().all(|player| player.session.stay().is_some()));
    let calm = stage.enter(Line::default());
    assert_eq!(stage.players.iter().filter(|player| player.retried).count(), 150 - 64);
    assert!(!stage.players[calm].retried);
}
