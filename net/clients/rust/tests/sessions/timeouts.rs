//! Who is given up on, and who is not.

use std::time::Duration;

use throng_client::{Credentials, Login, Reason};
use throng_net::{
    limits::{ENTRY_TIMEOUT, HANDSHAKE_TIMEOUT, IDLE_TIMEOUT, WRITE_TIMEOUT},
    shard::Order,
    wire::{ToServer, frame},
};

use crate::{
    game::{MAP, SAY},
    stage::{CARRIERS, Carrier, Line, Stage},
};

fn ticks(time: Duration) -> u32 {
    time.as_secs() as u32 * 30
}

/// Runs until the server has given up on a client, which must be within a second of `limit`.
#[track_caller]
fn expect_end(stage: &mut Stage, limit: Duration, reason: Reason, mut each_tick: impl FnMut(&mut Stage)) {
    let taken = stage.until(ticks(limit) + 30, |stage| {
        each_tick(stage);
        stage.shard.metrics().disconnects(reason) == 1
    });
    assert!(taken + 30 >= ticks(limit), "after {taken} ticks");
}

#[test]
fn a_client_that_never_logs_in_is_told_that_it_took_too_long() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage.connect_mute();
        expect_end(&mut stage, HANDSHAKE_TIMEOUT, Reason::Timeout, |_| ());
        assert_eq!(stage.until_closed(3, 0).reason, Reason::Timeout);
    }
}

#[test]
fn a_client_whose_packets_get_no_answer_names_the_address() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    stage.connect(Credentials::Guest, Line { loss: 1.0, ..Line::default() });
    let closed = stage.until_closed(ticks(HANDSHAKE_TIMEOUT) + 10, 0);
    assert_eq!((closed.reason, &closed.detail[..]), (Reason::Timeout, "no answer over UDP from 127.0.0.1:1"));
}

#[test]
fn a_client_that_has_had_an_answer_waits_for_its_handshakes_turn_also_when_it_reconnects() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    let player = stage.log_in(Login::new(Credentials::Guest), Line::default(), Some(Duration::from_secs(60)));
    stage.until(60, |stage| stage.players[player].session.counts().state_packets > 0);
    // Handshakes that never end, so that the next client is sent a Retry.
    for _ in 0..64 {
        let stalled = stage.connect(Credentials::Guest, Line::default());
        stage.players[stalled].frozen = true;
    }
    stage.run(10);
    let client = stage.client(player);
    stage.order(Order::Kick { client, reason: Reason::Unavailable, detail: String::new() });
    stage.until(60, |stage| stage.players[player].retried);
    stage.shard_frozen = true;
    stage.run(ticks(HANDSHAKE_TIMEOUT) + 30);
    stage.shard_frozen = false;
    stage.until(30, |stage| stage.players[player].session.is_playing());
    assert_eq!(stage.players[player].dialled, 2);
}

#[test]
fn keep_alives_hold_a_waiting_client_until_the_realm_has_taken_too_long() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage.connect(Credentials::Token("unanswered".into()), Line::default());
        expect_end(&mut stage, ENTRY_TIMEOUT, Reason::Unavailable, |_| ());
        assert_eq!(stage.until_closed(3, 0).reason, Reason::Unavailable);
    }
}

#[test]
fn a_client_outlives_its_map_and_can_enter_another() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    stage.enter(Line::default());
    stage.order(Order::Close { instance: MAP });
    stage.run(3 * ticks(IDLE_TIMEOUT));
    let (client, before) = (stage.client(0), stage.players[0].session.counts().state_packets);
    let orders = [stage.game.open(), stage.game.spawn(client)];
    orders.into_iter().for_each(|order| stage.order(order));
    stage.until(10, |stage| stage.players[0].session.counts().state_packets > before);
}

#[test]
fn each_side_gives_up_on_a_silent_peer() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 0);
        stage.enter(Line::default());
        stage.players[0].frozen = true;
        expect_end(&mut stage, IDLE_TIMEOUT, Reason::Idle, |_| ());

        let second = stage.enter(Line::default());
        stage.shard_frozen = true;
        stage.run(ticks(IDLE_TIMEOUT) - 30);
        assert_eq!(stage.players[second].session.closed(), None);
        assert_eq!(stage.until_closed(60, second).reason, Reason::Idle);
    }
}

#[test]
fn a_client_that_talks_and_does_not_read_is_a_slow_reader() {
    let mut keep_alive = Vec::new();
    frame(&ToServer::KeepAlive, &mut keep_alive);
    for (notes, limit) in [(12, WRITE_TIMEOUT), (60, Duration::ZERO)] {
        let mut stage = Stage::new(Carrier::Memory, 0);
        stage.enter(Line::default());
        stage.players[0].frozen = true;
        (0..notes).for_each(|_| stage.game.note(stage.players[0].avatar(), &"x".repeat(8000)));
        expect_end(&mut stage, limit, Reason::SlowReader, |stage| _ = stage.say(0, &keep_alive, None));
    }
}

#[test]
fn a_burst_after_the_longest_stall_of_either_side_is_not_a_flood() {
    for carrier in CARRIERS {
        for server_stalls in [true, false] {
            let mut stage = Stage::new(carrier, 10);
            stage.enter(Line { latency_ms: 10, ..Line::default() });
            let mut given = 0;
            // The client gives commands as fast as its session lets it, before, during and after.
            let mut chatter = |stage: &mut Stage, ticks| {
                for _ in 0..ticks {
                    given += (0..)
                        .take_while(|_| stage.players[0].session.command("say", &"more").is_ok())
                        .count();
                    stage.tick();
                }
            };
            chatter(&mut stage, 60);
            (stage.shard_frozen, stage.players[0].frozen) = (server_stalls, !server_stalls);
            chatter(&mut stage, ticks(IDLE_TIMEOUT) - 30);
            (stage.shard_frozen, stage.players[0].frozen) = (false, false);
            chatter(&mut stage, 300);
            stage.run(30);
            assert_eq!(stage.players[0].session.closed(), None, "{carrier:?}, {server_stalls}");
            assert_eq!(stage.game.given::<String>(stage.players[0].avatar(), SAY).len(), given);
            assert!(stage.game.tick as u32 - stage.players[0].stay().replica().tick().unwrap() <= 1);
        }
    }
}
