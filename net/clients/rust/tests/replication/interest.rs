//! Who sees what.

use glam::Vec3;
use throng_schema::encode;

use crate::stage::*;

fn towards(degrees: u32) -> Vec3 {
    let angle = (degrees as f32).to_radians();
    Vec3::new(angle.sin(), 0.0, angle.cos())
}

#[test]
fn both_radii_hold_in_every_direction_whoever_moves() {
    for (inner, outer) in [(20.0, 22.5), (80.0, 100.0), (10.0, 60.0)] {
        let mut stage = Stage::new(400.0, inner, outer, 5);
        let avatar = stage.spawn(Vec3::ZERO);
        let ring = stage.crowd(360);
        stage.watch(avatar);
        stage.clients[0].budget = usize::MAX;
        for round in 0..120 {
            let reach = stage.rng.f32() * outer / 8.0;
            stage.put(avatar, stage.position(avatar) + towards(round * 77) * reach);
            let radius = if round % 2 == 0 { inner - 0.01 } else { outer + 0.01 };
            for (degrees, &id) in (0..).zip(&ring) {
                stage.put(id, stage.position(avatar) + towards(degrees) * radius);
            }
            stage.tick();
            stage.assert_converged();
        }
    }
}

#[test]
fn one_who_paces_at_the_edge_does_not_flicker() {
    for step in 0..200 {
        let mut stage = Stage::new(300.0, 80.0, 100.0, 0);
        let middle = towards(step * 37) * (80.0 + step as f32 / 10.0);
        let (avatar, pacer) = (stage.spawn(Vec3::ZERO), stage.spawn(middle));
        stage.watch(avatar);
        let mut in_view = Vec::new();
        for tick in 0..12 {
            stage.put(pacer, middle + middle.normalize() * if tick % 2 == 0 { 1.0 } else { -1.0 });
            stage.tick();
            in_view.push(stage.clients[0].replica.entity(pacer).is_some());
        }
        in_view.dedup();
        assert!(in_view.len() <= 2, "at {middle}: {in_view:?}");
    }
}

#[test]
fn an_entity_that_leaves_and_returns_arrives_whole() {
    let mut stage = Stage::new(300.0, 30.0, 40.0, 0);
    let (avatar, other) = (stage.spawn(Vec3::ZERO), stage.spawn(Vec3::X));
    stage.watch(avatar);
    stage.run(5);
    stage.put(other, Vec3::X * 100.0);
    stage.tick();
    assert!(stage.clients[0].replica.entity(other).is_none());
    stage.set(other, RARE, Some(encode(&3u32)));
    stage.set(other, HEALTH, None);
    stage.run(200);
    stage.put(other, Vec3::X);
    stage.tick();
    stage.assert_converged();
}

#[test]
fn secrets_and_what_is_out_of_view_are_in_no_packet() {
    let mut stage = Stage::new(300.0, 30.0, 40.0, 0);
    let avatar = stage.spawn(Vec3::ZERO);
    let crowd: Vec<_> = (0..360).map(|degrees| stage.spawn(towards(degrees) * 28.0)).collect();
    let far = stage.spawn(Vec3::X * 41.0);
    stage.watch(avatar);
    let (mine, secret) = (encode(&0xfeed_f00d_u32), encode(&0xdead_beef_u32));
    let mut saw_mine = false;
    for _ in 0..100 {
        stage.set(avatar, GOLD, Some(mine.clone()));
        stage.set(far, HEALTH, Some(secret.clone()));
        stage.emit(HIT, far, Some(avatar), 0xdead_beef);
        for &id in &crowd {
            stage.fidget(id);
            stage.set(id, GOLD, Some(secret.clone()));
            stage.emit(WHISPER, id, Some(avatar), 0xdead_beef);
        }
        stage.tick();
        let has =
            |value: &[u8]| stage.clients[0].last_packet.windows(value.len()).any(|window| window == value);
        assert!(!has(&secret));
        saw_mine |= has(&mine);
    }
    assert!(saw_mine);
}
