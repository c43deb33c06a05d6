//! A slow link or a busy shard gets fewer updates, and never older ones.

use throng_client::Event;
use throng_net::replication::DEFAULT_BUDGET;

use crate::stage::{Carrier, Line, Stage};

/// Enough movers to fill every packet.
const CROWD: u64 = 400;

#[derive(Debug)]
struct Sample {
    packets_a_second: f32,
    bytes_a_packet: usize,
    /// The age in ticks of the newest state that the client holds, at the 95th percentile.
    age: u32,
}

/// Measures the only player.
fn sample(stage: &mut Stage, ticks: u32) -> Sample {
    let (before, counted) = (stage.shard.metrics(), stage.players[0].session.counts().state_packets);
    let mut ages = Vec::from_iter((0..ticks).map(|_| {
        stage.tick();
        stage.game.tick as u32 - stage.players[0].stay().replica().tick().unwrap()
    }));
    ages.sort();
    let (after, packets) = (stage.shard.metrics(), stage.players[0].session.counts().state_packets - counted);
    assert_eq!(stage.players[0].session.closed(), None);
    Sample {
        packets_a_second: packets as f32 * 30.0 / ticks as f32,
        bytes_a_packet: ((after.state_bytes - before.state_bytes)
            / (after.state_packets - before.state_packets)) as usize,
        age: ages[ages.len() * 95 / 100],
    }
}

fn walking(carrier: Carrier, line: Line) -> Stage {
    let mut stage = Stage::new(carrier, CROWD);
    stage.enter(line);
    stage.players[0].walks = Some(0);
    stage
}

#[test]
fn a_good_link_carries_one_full_packet_each_way_a_tick_however_far_it_goes() {
    for latency_ms in [0, 20, 150] {
        let mut stage = walking(Carrier::Quic, Line { latency_ms, ..Line::default() });
        stage.run(90);
        let (sent, received) = stage.players[0].packets;
        let sample = sample(&mut stage, 600);
        assert!(sample.packets_a_second == 30.0 && sample.bytes_a_packet > DEFAULT_BUDGET - 40, "{sample:?}");
        assert_eq!(stage.players[0].packets, (sent + 600, received + 600), "at {latency_ms} ms");
    }
}

#[test]
fn a_slow_link_gets_fewer_updates_and_not_older_ones_and_recovers() {
    // Queues of ten seconds, which congestion control alone would fill, and one of two packets.
    for (rate, queue) in [(16_000, 160_000), (8000, 80_000), (3000, 30_000), (12_000, 2400)] {
        let line = Line { latency_ms: 25, loss: 0.02, bottleneck: Some((rate, queue)), ..Line::default() };
        let mut stage = walking(Carrier::Quic, line);
        stage.run(450);
        let slow = sample(&mut stage, 900);
        let used = slow.packets_a_second * (slow.bytes_a_packet + 42) as f32 / rate as f32;
        // State is a quarter of a second old at most when it arrives, and then ages until the next.
        let fresh = slow.age as f32 <= 8.0 + 30.0 / slow.packets_a_second;
        assert!(fresh && used > 0.6, "{rate}: {slow:?}, {used}");
        assert!(stage.shard.metrics().congested_ticks > 600);
        assert_eq!(stage.shard.metrics().inputs_lost, 0);

        stage.set_line(0, Line { latency_ms: 25, ..Line::default() });
        stage.run(360);
        let fast = sample(&mut stage, 60);
        assert!(
            fast.packets_a_second == 30.0 && fast.bytes_a_packet > DEFAULT_BUDGET - 40,
            "{rate}: {fast:?}"
        );
    }
}

#[test]
fn a_little_random_loss_on_a_long_way_costs_little() {
    let mut stage =
        walking(Carrier::Quic, Line { latency_ms: 75, jitter_ms: 10, loss: 0.05, ..Line::default() });
    stage.run(150);
    let sample = sample(&mut stage, 1800);
    assert!(sample.packets_a_second > 26.5 && sample.bytes_a_packet > 450 && sample.age <= 5, "{sample:?}");
}

#[test]
fn a_route_that_has_grown_longer_is_not_taken_for_a_queue_for_ever() {
    let mut stage = walking(Carrier::Quic, Line { latency_ms: 10, ..Line::default() });
    stage.run(90);
    stage.set_line(0, Line { latency_ms: 110, ..Line::default() });
    stage.run(1050);
    let sample = sample(&mut stage, 60);
    assert!(sample.packets_a_second == 30.0 && sample.bytes_a_packet > DEFAULT_BUDGET - 40, "{sample:?}");
}

#[test]
fn a_client_that_moves_to_a_network_further_away_keeps_its_rate() {
    let mut stage = walking(Carrier::Quic, Line { latency_ms: 10, ..Line::default() });
    stage.run(90);
    stage.set_line(0, Line { latency_ms: 110, ..Line::default() });
    stage.players[0].address = "192.0.2.1:5000".parse().unwrap();
    stage.run(45);
    let sample = sample(&mut stage, 150);
    assert!(sample.packets_a_second == 30.0 && sample.bytes_a_packet > DEFAULT_BUDGET - 40, "{sample:?}");
}

#[test]
fn on_a_slow_link_neither_the_stream_nor_the_state_starves() {
    let line = Line { latency_ms: 25, bottleneck: Some((8000, 80_000)), ..Line::default() };
    let mut stage = walking(Carrier::Quic, line);
    stage.run(300);
    (0..5).for_each(|_| stage.game.note(stage.players[0].avatar(), &"x".repeat(8000)));
    let sample = sample(&mut stage, 450);
    let notes = stage.players[0].events.iter().filter(|event| matches!(event, Event::Owner { .. })).count();
    assert!(notes == 5 && sample.age <= 10 && sample.packets_a_second > 15.0, "{notes}, {sample:?}");
}

#[test]
fn a_shard_that_falls_behind_merges_ticks_sheds_detail_and_drops_no_input() {
    let mut stage = walking(Carrier::Memory, Line::default());
    let limp = |stage: &mut Stage, rounds| {
        for _ in 0..rounds {
            stage.shard_frozen = true;
            stage.tick();
            stage.shard_frozen = false;
            stage.tick();
        }
    };
    stage.run(60);
    limp(&mut stage, 1);
    stage.run(10);
    assert_eq!(stage.shard.metrics().overloaded_ticks, 0, "one stall is not overload");
    limp(&mut stage, 30);
    stage.run(60);
    let shed = stage.shard.metrics().overloaded_ticks;
    let after = sample(&mut stage, 60);
    assert!(after.packets_a_second == 30.0 && after.bytes_a_packet > DEFAULT_BUDGET - 40, "{after:?}");
    let metrics = stage.shard.metrics();
    assert_eq!(
        (metrics.merged_ticks, metrics.inputs_received),
        (31, stage.players[0].session.counts().steps)
    );
    assert!(shed > 30 && metrics.overloaded_ticks == shed, "{shed} {metrics:?}");
}

#[test]
fn a_shard_that_falls_behind_sends_no_more_packets_for_it() {
    let mut stage = walking(Carrier::Quic, Line::default());
    stage.run(60);
    let (before, (_, received)) = (stage.shard.metrics(), stage.players[0].packets);
    for tick in 0..120 {
        stage.shard_frozen = tick % 4 != 3;
        stage.tick();
    }
    let written = stage.shard.metrics().state_packets - before.state_packets;
    assert_eq!((written, stage.players[0].packets.1 - received), (30, 30));
}
