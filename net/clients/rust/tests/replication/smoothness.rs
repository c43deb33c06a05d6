//! What a client draws.

use glam::Vec3;

use crate::stage::*;

const STEP: f32 = 5.0 / 30.0;

#[test]
fn a_runner_is_drawn_without_jumps_through_every_tier() {
    let mut stage = Stage::new(120.0, 170.0, 200.0, 8);
    let (avatar, runner) = (stage.spawn(Vec3::ZERO), stage.spawn(Vec3::new(-58.0, 0.0, 1.0)));
    let crowd = stage.crowd(3000);
    stage.watch(avatar);
    stage.run(200);
    let (mut drawn, mut heard) = (vec![stage.position(runner)], vec![stage.position(runner)]);
    for _ in 0..690 {
        crowd.iter().for_each(|&id| stage.fidget(id));
        stage.put(runner, stage.position(runner) + Vec3::X * STEP);
        stage.tick();
        let replica = &stage.clients[0].replica;
        let entity = replica.entity(runner).unwrap();
        drawn.extend([0.0, 0.5].map(|later| replica.smooth_pose(entity, later).position));
        heard.push(entity.pose().position);
        if stage.distance(avatar, runner) < 2.0 {
            assert!(drawn[drawn.len() - 1].distance(stage.position(runner)) < 0.6, "it lags when near");
        }
    }
    let steps = |track: &[Vec3]| track.windows(2).map(|pair| pair[1].x - pair[0].x).collect::<Vec<_>>();
    assert!(steps(&heard).iter().any(|&step| step > 20.0 * STEP), "it was never updated rarely");
    let steps = steps(&drawn);
    assert!(steps.iter().all(|step| (0.0..STEP / 2.0 * 3.0).contains(step)), "it jumps or backs up");
    let frozen = steps.iter().filter(|&&step| step == 0.0).count();
    assert!(frozen < steps.len() / 8, "it stands still in {frozen} of {} frames", steps.len());

    stage.run(120);
    let replica = &stage.clients[0].replica;
    let drawn = replica.smooth_pose(replica.entity(runner).unwrap(), 0.0);
    assert!(drawn.position.distance(stage.position(runner)) < 0.02);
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
