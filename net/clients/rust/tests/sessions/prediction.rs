//! The avatar moves at once, and ends where the server says.

use glam::vec3;
use throng_client::Prediction;
use throng_schema::movement::QUEUE;

use crate::{
    game::Avatar,
    stage::{CARRIERS, Carrier, Line, Stage},
};

const EAST: u16 = 0x4000;
const STRIDE: f32 = 5.0 / 30.0;
const FAR: Line = Line { latency_ms: 75, jitter_ms: 0, loss: 0.0, bottleneck: None };

fn prediction(stage: &Stage) -> &Prediction {
    stage.players[0].stay().prediction().unwrap()
}

fn avatar(stage: &mut Stage) -> &mut Avatar {
    stage.game.avatars.values_mut().next().unwrap()
}

fn walking(heading: u16) -> Stage {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(FAR);
    stage.players[0].walks = Some(heading);
    stage.run(20);
    stage
}

/// The corrections of the next ticks that are not zero.
fn corrections(stage: &mut Stage, ticks: u32) -> Vec<f32> {
    let each = (0..ticks).map(|_| {
        stage.tick();
        prediction(stage).correction()
    });
    each.filter(|&metres| metres > 0.0).collect()
}

#[track_caller]
fn assert_agreement_at_rest(stage: &mut Stage) {
    stage.players[0].walks = None;
    stage.until(120, |stage| prediction(stage).unconfirmed() == 0);
    stage.run(10);
    assert_eq!(prediction(stage).spot().position, avatar(stage).footing.position);
}

#[test]
fn a_step_moves_the_avatar_before_the_server_has_heard_of_it() {
    let mut stage = Stage::new(Carrier::Memory, 0);
    stage.enter(FAR);
    let start = prediction(&stage).spot().position;
    assert!(stage.players[0].session.step(EAST, u8::MAX));
    assert!(prediction(&stage).spot().position.abs_diff_eq(start + vec3(STRIDE, 0.0, 0.0), 1e-5));
    assert_eq!(avatar(&mut stage).footing.position, start);
    assert_agreement_at_rest(&mut stage);
}

#[test]
fn under_latency_and_loss_an_avatar_that_nothing_pushes_is_never_corrected() {
    for carrier in CARRIERS {
        let (mut stage, mut random) = (Stage::new(carrier, 20), fastrand::Rng::with_seed(4));
        stage.enter(Line { jitter_ms: 30, loss: 0.1, ..FAR });
        let (mut blocked, mut heading) = (0, EAST);
        for _ in 0..60 {
            stage.players[0].walks = Some(heading);
            let before = prediction(&stage).spot().position;
            assert_eq!(corrections(&mut stage, 40), [0.0_f32; 0]);
            blocked += u32::from(before.distance(prediction(&stage).spot().position) < 30.0 * STRIDE);
            heading = random.u16(..);
        }
        assert!(
            blocked > 3 && stage.players[0].session.counts().steps > 2200,
            "it met walls, and kept walking"
        );
        assert_agreement_at_rest(&mut stage);
    }
}

#[test]
fn a_slow_that_lands_while_steps_are_under_way_corrects_once_and_flags_nobody() {
    let mut stage = walking(0);
    avatar(&mut stage).speed = 2.0;
    let corrections = corrections(&mut stage, 60);
    assert!(matches!(corrections[..], [metres] if (0.3..1.0).contains(&metres)), "{corrections:?}");
    assert_agreement_at_rest(&mut stage);
    assert_eq!(stage.players[0].session.closed(), None);
}

#[test]
fn a_teleport_voids_the_steps_under_way() {
    let mut stage = walking(0);
    let to = vec3(-10.0, 0.0, -10.0);
    avatar(&mut stage).teleport(to);
    stage.until(10, |stage| prediction(stage).footing().epoch == 1);
    assert!(prediction(&stage).spot().position.distance(to) < 1.01 * STRIDE, "only the newest step counts");
    assert_eq!(corrections(&mut stage, 60), [0.0_f32; 0]);
    assert_agreement_at_rest(&mut stage);
}

#[test]
fn after_a_stall_no_step_is_lost_and_the_queue_at_the_server_drains() {
    let mut stage = walking(0);
    stage.shard_frozen = true;
    stage.run(90);
    assert_eq!(prediction(&stage).unconfirmed(), QUEUE);
    stage.shard_frozen = false;
    stage.run(3);
    assert!(avatar(&mut stage).queue.len() > 20);
    assert_eq!(corrections(&mut stage, 120), [0.0_f32; 0]);
    assert!(avatar(&mut stage).footing.queued <= 1);

    let before = stage.players[0].session.counts().steps;
    stage.run(90);
    assert_eq!(stage.players[0].session.counts().steps - before, 90, "and then no step is skipped");
}

#[test]
fn steps_that_the_game_has_dropped_do_not_block_the_avatar_for_good() {
    let mut stage = walking(0);
    stage.shard_frozen = true;
    stage.run(60);
    stage.shard_frozen = false;
    stage.tick();
    avatar(&mut stage).queue.clear();
    stage.players[0].walks = None;
    stage.run(10);
    assert!(prediction(&stage).unconfirmed() > 20);
    assert_agreement_at_rest(&mut stage);
}
