//! The client is in the enemy's hands.

use glam::Vec3Swizzles;
use throng_schema::{
    CommandId, Payload,
    movement::{MOVE, Move, QUEUE},
};
use throng_sim::Input;

use crate::host::Host;

const STEP: f32 = 5.0 / 30.0;

#[test]
fn no_flood_replay_or_value_is_faster_than_the_speed_or_leaves_the_pen() {
    let mut host = Host::new("");
    let avatar = host.join([-46.0, 0.0, 0.0]);
    let (mut rng, mut seq, mut heading, mut travelled) = (fastrand::Rng::with_seed(4), 0u16, 0, 0.0);
    for tick in 0..6000 {
        if tick % 100 == 0 {
            heading = rng.u16(..);
        }
        for _ in 0..rng.choice([0, 1, 1, 3, 100]).unwrap() {
            seq = seq.wrapping_add_signed(rng.choice([1, 1, 1, 1, 0, -3, 9000]).unwrap());
            let pace = rng.choice([255, 255, 255, 1, 0]).unwrap();
            host.command(avatar, MOVE, &Move { seq, epoch: rng.u8(..9) / 8, heading, pace });
        }
        let noise: Payload = (0..rng.usize(..8)).map(|_| rng.u8(..)).collect();
        host.inputs.push(Input::Command { avatar, command: CommandId(rng.u16(..4)), payload: noise });
        let before = host.position(avatar);
        host.tick();
        let after = host.position(avatar);
        travelled += before.xz().distance(after.xz());
        assert!(before.xz().distance(after.xz()) <= STEP + 1e-4);
        assert!((-51.5..-40.5).contains(&after.x) && after.z.abs() < 5.5 && after.y.abs() < 0.1, "{after}");
    }
    assert!(travelled > 100.0, "{travelled}");
    assert_eq!(host.faults(), []);
}

#[test]
fn a_late_burst_is_taken_one_step_a_tick_and_none_is_lost() {
    let mut host = Host::new("");
    let avatar = host.join([0.0; 3]);
    (0..QUEUE).for_each(|_| host.step(avatar, 0));
    for taken in 1..=QUEUE {
        host.tick();
        let footing = host.footing(avatar);
        assert_eq!((usize::from(footing.seq), usize::from(footing.queued)), (taken, QUEUE - taken));
        assert!((footing.position.z - STEP * taken as f32).abs() < 1e-3);
    }
    host.tick();
    assert_eq!(host.sim.awake(), 0);
}

#[test]
fn a_repeated_step_counts_once_also_across_the_wrap() {
    let mut host = Host::new("");
    let avatar = host.join([0.0; 3]);
    for seq in [30_000, 60_000, 65_535, 65_535, 0, 65_535, 1, 0, 1] {
        host.command(avatar, MOVE, &Move { seq, epoch: 0, heading: 0, pace: 255 });
    }
    host.run(20);
    assert!((host.position(avatar).z - 5.0 * STEP).abs() < 1e-3);
}

#[test]
fn the_dead_do_not_walk_and_a_respawn_voids_older_steps() {
    let mut host = Host::new("[avatar.frail]\nextends = 'rival'\nhealth = 1\nrespawn = 1");
    let (killer, avatar) = (host.join([20.0, 0.0, 0.0]), host.join_as("frail", [21.0, 0.0, 0.0]));
    host.cast(killer, "strike", Some(avatar));
    host.run(2);
    let grave = host.position(avatar);
    let ticks = host.until(40, |host| {
        host.step(avatar, 0);
        host.sim.pose(avatar).is_none_or(|pose| pose.position != grave)
    });
    host.tick();
    let entry = host.position(avatar);
    assert_eq!((ticks, host.health(avatar), host.footing(avatar).epoch), (30, 1, 1));
    assert!(entry.length() < 3.1);

    (0..10).for_each(|_| host.step(avatar, 0));
    host.step_in(avatar, 1, 0, 255);
    host.tick();
    assert!((host.position(avatar).z - entry.z - STEP).abs() < 1e-3);
    assert_eq!(host.footing(avatar).queued, 0);
}

#[test]
fn only_an_avatar_takes_commands() {
    let mut host = Host::new("[spawn.one]\nmap = 'test'\nmob = 'dog'\nradius = 0\ncount = 1");
    host.run(3);
    let dog = host.of_kind("mob.dog")[0];
    host.cast(dog, "bite", None);
    host.inputs.push(Input::Leave { avatar: dog });
    host.tick();
    assert_eq!((host.sim.awake(), host.of_kind("mob.dog")), (0, vec![dog]));
}
