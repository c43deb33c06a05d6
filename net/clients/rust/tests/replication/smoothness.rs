//! What a client draws.

use glam::Vec3;

use crate::{festival::Crowd, stage::*};

const STEP: f32 = 5.0 / 30.0;

#[test]
fn in_a_crowd_with_loss_a_correction_is_never_a_jump() {
    let mut crowd = Crowd::new(5000, 1);
    crowd.stage.loss = 0.05;
    let (mut before, mut steps) = (vec![None; 1000], Vec::new());
    for _ in 0..200 {
        crowd.tick();
        let Crowd { stage, movers, .. } = &crowd;
        let replica = &stage.clients[0].replica;
        let later = (stage.mirror.tick() as u32 - replica.tick().unwrap()) as f32;
        for ((id, _), before) in movers.iter().zip(&mut before) {
            for frame in [0.0, 0.5] {
                let drawn = replica.smooth_pose(replica.entity(*id).unwrap(), later + frame).position;
                steps.extend(before.replace(drawn).map(|before| 2.0 * drawn.distance(before) / STEP));
            }
        }
    }
    let fastest = steps.iter().copied().fold(0.0, f32::max);
    assert!(fastest < 7.0 && p95(steps) < 2.3, "it is drawn at {fastest} times its speed");
}

#[test]
fn a_mob_that_steps_in_every_third_tick_is_drawn_at_one_speed_for_few_bytes() {
    let mut stage = Stage::new(120.0, 170.0, 200.0, 0);
    let (avatar, mob) = (stage.spawn(Vec3::ZERO), stage.spawn(Vec3::X));
    stage.watch(avatar);
    let (mut drawn, mut bytes) = (Vec::new(), 0);
    for tick in 0..200 {
        if tick % 3 == 0 {
            stage.put(mob, stage.position(mob) + Vec3::Z * 0.18);
        }
        stage.tick();
        drawn.push(stage.drawn(0, mob).z);
        bytes += stage.clients[0].last_packet.len() * usize::from(tick >= 20);
    }
    assert!(drawn[20..].windows(2).all(|pair| (pair[1] - pair[0] - 0.06).abs() < 0.03), "{drawn:?}");
    assert!(bytes < 200, "{bytes}");
}

#[test]
fn a_teleport_is_not_drawn_as_a_run() {
    for rest in [1, 300] {
        let mut stage = Stage::new(120.0, 170.0, 200.0, 0);
        let (avatar, other) = (stage.spawn(Vec3::ZERO), stage.spawn(Vec3::X));
        stage.watch(avatar);
        stage.run(rest);
        stage.put(other, Vec3::X * 30.0);
        stage.tick();
        let replica = &stage.clients[0].replica;
        assert_eq!(replica.smooth_pose(replica.entity(other).unwrap(), 0.0).position, Vec3::X * 30.0);
    }
}
