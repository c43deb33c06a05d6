//! What the realm can do with a client, on a map or off one.

use throng_client::{CommandError, Credentials, Event, Reason};
use throng_net::{
    limits::ENTRY_TIMEOUT,
    shard::{ClientId, Order},
    wire::Endpoint,
};
use throng_schema::{ValueError, decode, encode};

use crate::{
    game::{MAP, NOTE},
    stage::{CARRIERS, Carrier, Line, Stage},
};

const ENTRY_TICKS: u32 = ENTRY_TIMEOUT.as_secs() as u32 * 30;

/// A client whose login has been reported and not answered.
fn waiting(stage: &mut Stage) -> ClientId {
    let (index, before) = (stage.players.len(), stage.game.logins.len());
    stage.connect(Credentials::Token("unanswered".into()), Line::default());
    stage.until(30, |stage| {
        stage.game.logins.len() > before && stage.players[index].session.schema().is_some()
    });
    stage.game.logins[before].0
}

fn notes(stage: &Stage, index: usize) -> Vec<(bool, String)> {
    let note = |event: &Event| match event {
        Event::Owner { tick, payload, .. } => Some((*tick > 0, decode(payload).unwrap())),
        _ => None,
    };
    stage.players[index].events.iter().filter_map(note).collect()
}

fn tell(client: ClientId, text: &str) -> Order {
    Order::Tell { client, event: NOTE, payload: encode(text) }
}

#[test]
fn the_realms_commands_and_events_need_no_map() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        let outside = waiting(&mut stage);
        stage.enter(Line::default());
        let (inside, long) = (stage.client(1), "é".repeat(500));
        assert_eq!(stage.players[0].session.command("say", &"hi"), Err(CommandError::NotEntered));
        stage.players[0].session.command("ask", &"out").unwrap();
        stage.run(3);
        stage.players[1].session.command("ask", &long).unwrap();
        let too_long = stage.players[1].session.command("ask", &"x".repeat(1023));
        assert_eq!(too_long, Err(ValueError::TooLong.into()));
        stage.order(tell(outside, "wait"));
        stage.order(tell(inside, "play"));
        stage.order(Order::TellAll { event: NOTE, payload: encode("news") });
        stage.run(5);
        assert_eq!(stage.game.requests, [(outside, "out".into()), (inside, long)]);
        assert_eq!(stage.game.commands, []);
        assert_eq!(notes(&stage, 0), [(false, "wait".into())], "news is for those who were accepted");
        assert_eq!(notes(&stage, 1), [(true, "play".into()), (true, "news".into())]);
    }
}

#[test]
fn a_client_in_the_queue_is_not_timed_out() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    let [held, told, _forgotten] = [(); 3].map(|()| waiting(&mut stage));
    stage.order(Order::Hold { client: held });
    stage.order(tell(held, "once"));
    for _ in 0..4 {
        stage.order(tell(told, "soon"));
        stage.run(ENTRY_TICKS / 2);
    }
    let reasons = Vec::from_iter(stage.players.iter().map(|it| it.session.closed().map(|it| it.reason)));
    assert_eq!(reasons, [None, None, Some(Reason::Unavailable)]);
    let enter = stage.game.spawn(held);
    stage.order(enter);
    stage.until(10, |stage| stage.players[0].session.stay().is_some());
}

#[test]
fn a_redirected_client_is_gone_as_such_whether_or_not_it_obeys() {
    for carrier in CARRIERS {
        let (mut stage, to) = (Stage::new(carrier, 0), Endpoint::new("elsewhere:1", vec![[1; 32]]));
        let clients = [(); 2].map(|()| {
            let index = stage.enter(Line::default());
            stage.client(index)
        });
        stage.players[1].frozen = true;
        for client in clients {
            stage.order(Order::Redirect { client, to: to.clone(), ticket: "t".into() });
        }
        stage.order(Order::Enter { client: clients[1], instance: MAP, avatar: stage.players[1].avatar() });
        assert_eq!(stage.until_closed(5, 0).reason, Reason::Redirected);
        assert!(stage.players[0].events.contains(&Event::Redirected { to, ticket: "t".into() }));
        let packets = stage.shard.metrics().state_packets;
        stage.until(16 * 30, |stage| stage.game.gone.len() == 2);
        assert_eq!(stage.game.gone, clients.map(|client| (client, Reason::Redirected)));
        assert_eq!(stage.shard.metrics().state_packets, packets);
    }
}

#[test]
fn the_realm_learns_whether_a_client_left_or_was_lost() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    (0..2).for_each(|_| _ = stage.enter(Line::default()));
    stage.players[0].session.leave();
    stage.players[1].frozen = true;
    stage.until(30 * 30, |stage| stage.game.gone.len() == 2);
    assert_eq!(Vec::from_iter(stage.game.gone.iter().map(|(_, reason)| reason.is_lost())), [false, true]);
}

#[test]
fn a_jwt_may_be_long_but_not_endless() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    for bytes in [4096, 4097] {
        stage.connect(Credentials::Jwt("j".repeat(bytes)), Line::default());
    }
    assert!(stage.until_closed(30, 1).detail.contains("longer than 4096 bytes"));
    stage.until(30, |stage| stage.players[0].session.stay().is_some());
}
