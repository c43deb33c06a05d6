//! Whatever the link does, a replica ends up right.

use glam::Vec3;
use throng_client::Replica;
use throng_net::replication::{DEFAULT_BUDGET, MirrorError};
use throng_schema::{Frames, decode, encode};

use crate::stage::*;

fn churn(stage: &mut Stage) {
    for id in stage.ids() {
        let is_avatar = stage.clients.iter().any(|client| client.avatar == id);
        let number = Some(encode(&stage.rng.u32(..300)));
        match stage.rng.u32(..400) {
            0..=2 if !is_avatar => {
                stage.remove(id);
                stage.crowd(1);
            }
            3 => {
                let place = stage.anywhere();
                stage.put(id, place);
            }
            4..=30 => stage.set(id, HEALTH, number),
            31..=35 => stage.set(id, GOLD, number),
            36..=39 => stage.set(id, RARE, number),
            40..=43 => {
                let field = stage.rng.choice([RARE, GOLD, HEALTH]).unwrap();
                stage.set(id, field, None);
            }
            44 => {
                let length = stage.rng.choice([1, 20, 440]).unwrap();
                stage.set(id, NAME, Some(encode(&"x".repeat(length))));
            }
            45..=48 => {
                let fields = &mut stage.things.get_mut(&id).unwrap().fields;
                fields.remove(&RARE);
                fields.extend(number.map(|number| (HEALTH, number)));
                stage.arrive(id);
            }
            49..=55 => stage.emit(HIT, stage.clients[0].avatar, Some(id), 1),
            56..=300 => {
                let step = Vec3::new(stage.rng.f32() - 0.5, 0.0, stage.rng.f32() - 0.5) * 3.0;
                stage.put(id, stage.position(id) + step);
            }
            _ => {}
        }
    }
}

#[test]
fn every_replica_converges_under_loss_reordering_and_duplicates() {
    for seed in 0..40 {
        let (side, inner, outer) =
            [(50.0, 75.0, 90.0), (150.0, 30.0, 40.0), (90.0, 40.0, 48.0)][seed as usize % 3];
        // Half the runs cross the wrap of the packets' 32-bit tick.
        let mut stage = Stage::starting_at(seed % 2 * (u64::from(u32::MAX) - 100), side, inner, outer, seed);
        (stage.loss, stage.duplicates, stage.jitter) = (0.3, 0.15, seed % 5);
        let crowd = stage.crowd([20, 150, 400, 400][seed as usize % 4]);
        for (avatar, budget) in crowd.into_iter().zip([DEFAULT_BUDGET, DEFAULT_BUDGET, 400, 200, usize::MAX])
        {
            let client = stage.watch(avatar);
            stage.clients[client].budget = budget;
        }
        for tick in 0..200 {
            churn(&mut stage);
            if stage.rng.u8(..20) == 0 {
                stage.apply()
            } else {
                stage.tick()
            }
            if tick == 120 {
                let gone = stage.clients.remove(1);
                stage.watch(gone.avatar);
                stage.mirror.unwatch(gone.watcher);
            }
        }
        stage.run(1500);
        stage.assert_converged();
    }
}

#[test]
fn without_a_budget_or_loss_every_tick_is_exact() {
    let mut stage = Stage::new(120.0, 50.0, 60.0, 1);
    for avatar in stage.crowd(500).into_iter().take(4) {
        let client = stage.watch(avatar);
        stage.clients[client].budget = usize::MAX;
    }
    for _ in 0..150 {
        churn(&mut stage);
        stage.tick();
        stage.assert_converged();
    }
}

fn pair() -> (Stage, throng_schema::EntityId) {
    let mut stage = Stage::new(200.0, 30.0, 40.0, 0);
    let (avatar, other) = (stage.spawn(Vec3::ZERO), stage.spawn(Vec3::X));
    stage.watch(avatar);
    stage.run(10);
    (stage, other)
}

#[test]
fn the_last_update_before_a_stop_is_made_good_when_lost() {
    let (mut stage, other) = pair();
    stage.put(other, Vec3::X * 5.0);
    stage.loss = 1.0;
    stage.tick();
    stage.loss = 0.0;
    stage.run(5);
    stage.assert_converged();
}

#[test]
fn a_value_that_goes_a_b_a_around_a_loss_ends_at_a() {
    for lost in 0..4 {
        let (mut stage, other) = pair();
        for (step, value) in [5u32, 1000].into_iter().enumerate() {
            stage.set(other, HEALTH, Some(encode(&value)));
            stage.loss = f32::from(lost >> step & 1u8);
            stage.tick();
        }
        stage.loss = 0.0;
        stage.run(5);
        assert_eq!(stage.clients[0].replica.entity(other).unwrap().get(HEALTH), Some(1000u32));
    }
}

#[test]
fn a_long_silence_across_the_wrap_loses_nothing() {
    let mut stage = Stage::starting_at(u64::from(u32::MAX) - 40_000, 100.0, 30.0, 40.0, 2);
    let avatar = stage.crowd(30)[0];
    stage.watch(avatar);
    stage.run(20);
    stage.loss = 1.0;
    for _ in 0..100 {
        churn(&mut stage);
        stage.run(700);
    }
    stage.loss = 0.0;
    stage.run(120);
    stage.assert_converged();
}

#[test]
fn a_replica_ignores_the_packets_of_an_earlier_view() {
    let (mut stage, other) = pair();
    let ghost = stage.spawn(Vec3::Z);
    stage.tick();
    let old = stage.clients.remove(0);
    stage.mirror.unwatch(old.watcher);
    stage.remove(ghost);
    stage.watch(other);
    assert_eq!(stage.clients[0].replica.receive(&old.last_packet), Ok(false));
    assert!(!stage.mirror.write(old.watcher, DEFAULT_BUDGET, &mut Vec::new()));
    stage.run(5);
    stage.assert_converged();
}

#[test]
fn false_acknowledgements_harm_nobody_else() {
    let mut stage = Stage::new(100.0, 30.0, 40.0, 3);
    let crowd = stage.crowd(100);
    stage.watch(crowd[0]);
    let liar = stage.mirror.watch(crowd[1], 9).unwrap();
    for _ in 0..300 {
        churn(&mut stage);
        stage.tick();
        stage.mirror.write(liar, 500, &mut Vec::new());
        let tick = (stage.mirror.tick() as u32).wrapping_add_signed(stage.rng.i32(-80..80));
        let bytes = [&[9][..], &tick.to_le_bytes(), &stage.rng.u32(..).to_le_bytes()].concat();
        stage.mirror.acknowledge(liar, decode(&bytes).unwrap());
    }
    stage.mirror.unwatch(liar);
    stage.run(30);
    stage.assert_converged();
}

#[test]
fn a_damaged_packet_is_an_error_and_never_a_panic() {
    let mut stage = Stage::new(40.0, 60.0, 70.0, 4);
    let avatar = stage.crowd(300)[0];
    stage.watch(avatar);
    let mut refused = 0;
    for _ in 0..60 {
        churn(&mut stage);
        stage.tick();
        for _ in 0..50 {
            let mut packet = stage.clients[0].last_packet.clone();
            let at = stage.rng.usize(1..packet.len());
            packet[at] = stage.rng.u8(..);
            packet.truncate(stage.rng.usize(at..at + 2000));
            refused += usize::from(Replica::new(schema(), &stage.scene, 1).receive(&packet).is_err());
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn skipped_frames_are_an_error() {
    let mut stage = Stage::new(40.0, 60.0, 70.0, 0);
    assert_eq!(stage.mirror.apply(&Frames::new(2)), Err(MirrorError::Gap { last: 0, got: 2 }));
}
