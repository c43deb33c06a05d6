//! A client knows the server's tick.

use crate::stage::{CARRIERS, Carrier, Line, Stage};

/// The ticks by which the client is ahead. Between two runs of the stage, the next tick is just due.
fn error(stage: &Stage) -> f64 {
    stage.players[0].stay().clock().tick(stage.now) - (stage.game.tick + 1) as f64
}

#[test]
fn the_clock_is_right_within_a_tick_despite_latency_jitter_and_loss() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 5);
        stage.game.tick = 1 << 33;
        let open = stage.game.open();
        stage.order(open);
        stage.enter(Line { latency_ms: 150, jitter_ms: 30, loss: 0.1, bottleneck: None });
        assert!(error(&stage) < -4.0, "it begins late by the way from the server");
        stage.run(90);
        let mut round_trips = Vec::from_iter((0..60).map(|_| {
            stage.run(30);
            assert!(error(&stage).abs() < 1.0, "{carrier:?}: {}", error(&stage));
            stage.players[0].stay().clock().round_trip().unwrap()
        }));
        // One reading is of eight pings, of which QUIC's own dice may have lost most.
        round_trips.sort();
        let round_trip = round_trips[30];
        assert!((300..420).contains(&round_trip.as_millis()), "{round_trip:?}");
    }
}

#[test]
fn the_clock_follows_a_map_that_has_lost_time() {
    let mut stage = Stage::new(Carrier::Memory, 5);
    stage.enter(Line { latency_ms: 10, ..Line::default() });
    stage.run(300);
    stage.set_line(0, Line { latency_ms: 60, ..Line::default() });
    stage.now += std::time::Duration::from_secs(1);
    assert!(error(&stage) > 29.0);
    stage.run(75);
    assert!(error(&stage).abs() < 1.0, "{}", error(&stage));
}
