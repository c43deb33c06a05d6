//! Commands one way, and the owner's events the other.

use throng_client::{CommandError, Event, Reason};
use throng_net::{limits::UNCONFIRMED, transport::Transport, wire::Closed};
use throng_schema::{ValueError, decode};

use crate::{
    game::{AIM, SAY},
    stage::{CARRIERS, Carrier, Line, Stage},
};

#[test]
fn under_loss_reordering_and_duplicates_every_command_arrives_once_and_in_order() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 10);
        stage.enter(Line { latency_ms: 20, ..Line::default() });
        stage.set_line(0, Line { latency_ms: 20, jitter_ms: 70, loss: 0.3, ..Line::default() });
        for number in 0..300 {
            stage.players[0].session.command("aim", &(number as f32)).unwrap();
            stage.players[0].session.command("say", &number.to_string()).unwrap();
            stage.tick();
        }
        stage.until(300, |stage| stage.game.commands.len() >= 600);
        stage.run(30);
        let avatar = stage.players[0].avatar();
        assert_eq!(
            stage.game.given::<f32>(avatar, AIM),
            Vec::from_iter((0..300).map(|number| number as f32))
        );
        assert_eq!(
            stage.game.given::<String>(avatar, SAY),
            Vec::from_iter((0..300).map(|number| number.to_string()))
        );
        let metrics = stage.shard.metrics();
        assert_eq!((metrics.inputs_received, metrics.inputs_lost, metrics.stream_commands), (300, 0, 300));
    }
}

#[test]
fn commands_that_outlast_the_redundancy_are_counted_as_lost() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(Line::default());
    stage.set_line(0, Line { loss: 1.0, ..Line::default() });
    for number in 0..100 {
        stage.players[0].session.command("aim", &(number as f32)).unwrap();
        stage.tick();
    }
    stage.set_line(0, Line::default());
    stage.run(5);
    let lost = 100 - UNCONFIRMED;
    let arrived = stage.game.given::<f32>(stage.players[0].avatar(), AIM);
    assert_eq!(arrived, Vec::from_iter((lost..100).map(|number| number as f32)));
    assert_eq!(stage.shard.metrics().inputs_lost, lost as u64);
}

#[test]
fn command_numbers_wrap() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(Line { latency_ms: 30, jitter_ms: 40, loss: 0.2, ..Line::default() });
    for number in 0..68_000 {
        stage.players[0].session.command("aim", &(number as f32)).unwrap();
        stage.run(u32::from(number % 4 == 3));
    }
    stage.run(30);
    let arrived = stage.game.given::<f32>(stage.players[0].avatar(), AIM);
    assert!(arrived.into_iter().eq((0..68_000).map(|number| number as f32)));
}

#[test]
fn a_session_refuses_what_the_server_would_disconnect_it_for() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(Line::default());
    let session = &mut stage.players[0].session;
    assert_eq!(session.command("aim", &f32::NAN), Err(ValueError::NotFinite.into()));
    assert_eq!(session.command("say", &"x".repeat(300)), Err(ValueError::TooLong.into()));
    assert_eq!(session.command("fly", &()), Err(ValueError::Unknown.into()));
    let mut given = 0;
    for _ in 0..1800 {
        given += (0..).take_while(|_| stage.players[0].session.command("say", &"more").is_ok()).count();
        assert_eq!(stage.players[0].session.command("say", &"more"), Err(CommandError::TooFast));
        stage.tick();
    }
    stage.run(2);
    assert_eq!(stage.players[0].session.closed(), None);
    assert!(given > 7000 && stage.game.commands.len() == given, "{given}");
}

#[test]
fn owner_events_reach_their_owner_alone_whole_and_in_order_despite_loss() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 100);
        let (owner, other) = (stage.enter(Line::default()), stage.enter(Line::default()));
        stage.set_line(owner, Line { latency_ms: 20, jitter_ms: 20, loss: 0.15, ..Line::default() });
        let notes = Vec::from_iter((0..60).map(|number| number.to_string().repeat(1 + number * 5)));
        for note in &notes {
            stage.game.note(stage.players[owner].avatar(), note);
            stage.tick();
        }
        let heard = |stage: &Stage, player: usize| -> Vec<String> {
            let payloads = stage.players[player].events.iter().filter_map(|event| match event {
                Event::Owner { payload, .. } => Some(payload),
                _ => None,
            });
            payloads.map(|payload| decode(payload).unwrap()).collect()
        };
        stage.until(300, |stage| heard(stage, owner).len() >= notes.len());
        assert_eq!((heard(&stage, owner), heard(&stage, other)), (notes, Vec::new()));
    }
}

#[test]
fn the_last_commands_of_a_client_come_before_the_report_that_it_has_gone() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(Line::default());
    let (now, player) = (stage.now, &mut stage.players[0]);
    player.session.command("say", &"farewell").unwrap();
    player.session.flush(now, &mut player.end);
    player.session.leave();
    player.session.flush(now, &mut player.end);
    stage.run(2);
    assert_eq!(stage.game.given::<String>(stage.players[0].avatar(), SAY), ["farewell"]);
    assert!(matches!(stage.game.gone[..], [(_, Reason::Left)]));
}

#[test]
fn a_client_cannot_claim_one_of_the_realms_reasons_for_leaving() {
    for reason in [Reason::Replaced, Reason::Shutdown] {
        let mut stage = Stage::new(Carrier::Quic, 0);
        stage.enter(Line::default());
        let player = &mut stage.players[0];
        player.end.close(stage.now, player.session.link(), &Closed::from(reason));
        stage.run(2);
        assert!(matches!(stage.game.gone[..], [(_, Reason::Left)]));
    }
}
