//! Who gets the bytes when there are too few.

use glam::Vec3;
use throng_net::replication::DEFAULT_BUDGET;
use throng_schema::{EntityId, encode};

use crate::stage::*;

/// A client in the middle of a crowd that it holds whole, and the crowd from the nearest to the farthest.
fn plaza(count: usize) -> (Stage, Vec<EntityId>) {
    let mut stage = Stage::new(60.0, 90.0, 110.0, 6);
    let avatar = stage.spawn(Vec3::ZERO);
    let crowd = stage.crowd(count);
    stage.watch(avatar);
    stage.run(count / 10);
    stage.assert_converged();
    let crowd = by_distance(&stage, crowd);
    (stage, crowd)
}

fn by_distance(stage: &Stage, mut crowd: Vec<EntityId>) -> Vec<EntityId> {
    let avatar = stage.clients[0].avatar;
    crowd.sort_by(|&a, &b| stage.distance(avatar, a).total_cmp(&stage.distance(avatar, b)));
    crowd
}

fn bustle(stage: &mut Stage) {
    for id in stage.ids() {
        stage.fidget(id);
        if stage.rng.u8(..10) == 0 {
            let health = stage.rng.u32(500..1000);
            stage.set(id, HEALTH, Some(encode(&health)));
        }
    }
    stage.tick();
}

#[test]
fn the_avatar_its_target_and_its_attackers_come_first_however_far() {
    let (mut stage, crowd) = plaza(2000);
    let (avatar, target, attacker) = (stage.clients[0].avatar, crowd[1999], crowd[1998]);
    stage.clients[0].budget = 128;
    stage.set(avatar, TARGET, Some(encode(&Some(target))));
    stage.emit(HIT, avatar, Some(attacker), 5);
    for health in 0..60u32 {
        stage.set(target, HEALTH, Some(encode(&health)));
        stage.fidget(attacker);
        bustle(&mut stage);
        assert!([avatar, target, attacker].iter().all(|&id| stage.age(0, id) == 0));
        let held = stage.clients[0].replica.entity(target).unwrap();
        assert_eq!(
            held.get::<u32>(HEALTH).map(|value| encode(&value)).as_ref(),
            stage.things[&target].fields.get(&HEALTH)
        );
    }
    (0..60).for_each(|_| bustle(&mut stage));
    assert!(stage.age(0, attacker) > 0, "an attacker stays one for ever");
}

#[test]
fn a_first_view_arrives_in_paced_parts_and_within_10_m_the_nearest_first() {
    for (count, ordered) in [(180, f32::MAX), (2000, 10.0)] {
        let mut stage = Stage::new(60.0, 90.0, 110.0, 7);
        let avatar = stage.spawn(Vec3::ZERO);
        let crowd = stage.crowd(count);
        stage.watch(avatar);
        let mut ticks = 0;
        while stage.clients[0].replica.len() <= count {
            stage.tick();
            ticks += 1;
            let replica = &stage.clients[0].replica;
            let farthest =
                replica.entities().map(|held| stage.distance(avatar, held.id())).fold(0.0, f32::max);
            let mut missing = crowd.iter().filter(|&&id| replica.entity(id).is_none());
            assert!(missing.all(|&id| stage.distance(avatar, id) > farthest.min(ordered) - 0.4));
        }
        assert!((count / 100..count / 30).contains(&ticks), "{ticks}");
    }
}

#[test]
fn one_who_comes_near_during_a_first_view_does_not_wait_its_turn() {
    let mut stage = Stage::new(60.0, 90.0, 110.0, 7);
    let avatar = stage.spawn(Vec3::ZERO);
    stage.crowd(4000);
    let runner = stage.spawn(Vec3::splat(30.0));
    stage.watch(avatar);
    (0..30).for_each(|_| bustle(&mut stage));
    assert!(stage.clients[0].replica.entity(runner).is_none());
    stage.put(runner, Vec3::X);
    (0..8).for_each(|_| bustle(&mut stage));
    assert!(stage.clients[0].replica.entity(runner).is_some());
}

#[test]
fn events_are_budgeted_with_the_clients_own_first_and_then_the_nearest() {
    let (mut stage, crowd) = plaza(1000);
    let avatar = stage.clients[0].avatar;
    crowd[..999].iter().for_each(|&id| stage.emit(HIT, id, None, 1));
    stage.emit(HIT, crowd[999], Some(avatar), 2);
    bustle(&mut stage);
    let (seen, crowd) = (&stage.clients[0].seen, by_distance(&stage, crowd.clone()));
    assert_eq!((seen[0].other, &seen[0].payload), (Some(avatar), &encode(&2u32)));
    assert!((20..80).contains(&seen.len()), "{}", seen.len());
    assert!(seen[1..].iter().all(|event| crowd[..seen.len() + 4].contains(&event.subject)));
    bustle(&mut stage);
    assert_eq!(stage.clients[0].seen, []);
}

#[test]
fn an_event_names_an_entity_that_arrives_or_departs_with_it() {
    let (mut stage, crowd) = plaza(100);
    let newcomer = stage.spawn(Vec3::X);
    stage.emit(HIT, crowd[0], Some(newcomer), 1);
    stage.remove(crowd[0]);
    stage.tick();
    let seen = &stage.clients[0].seen[0];
    assert_eq!((seen.subject, seen.other), (crowd[0], Some(newcomer)));
}

#[test]
fn a_quiet_view_costs_two_small_packets_a_second() {
    let (mut stage, _) = plaza(500);
    let mut sizes = Vec::new();
    for _ in 0..90 {
        stage.tick();
        sizes.extend(Some(stage.clients[0].last_packet.len()).filter(|&size| size > 0));
    }
    assert_eq!(sizes, [5; 6]);
}

#[test]
fn a_stream_of_short_lived_things_nearby_does_not_keep_the_far_out_of_view() {
    for budget in [DEFAULT_BUDGET, 384] {
        let mut stage = Stage::new(60.0, 90.0, 110.0, 7);
        let avatar = stage.spawn(Vec3::ZERO);
        let crowd = stage.crowd(500);
        stage.watch(avatar);
        stage.clients[0].budget = budget;
        let mut missiles = std::collections::VecDeque::new();
        for _ in 0..300 {
            missiles.extend((0..60).map(|_| stage.spawn(Vec3::X)));
            missiles.drain(..missiles.len().saturating_sub(600)).for_each(|id| stage.remove(id));
            bustle(&mut stage);
        }
        let replica = &stage.clients[0].replica;
        assert_eq!(crowd.iter().filter(|&&id| replica.entity(id).is_none()).count(), 0, "at {budget}");
        assert!(missiles.iter().any(|&id| replica.entity(id).is_some()));
    }
}

#[test]
fn a_departure_gets_through_when_the_avatar_alone_fills_the_budget() {
    let (mut stage, crowd) = plaza(100);
    stage.clients[0].budget = 128;
    stage.remove(crowd[0]);
    stage.set(stage.clients[0].avatar, NAME, Some(encode(&"x".repeat(200))));
    stage.tick();
    assert!(stage.clients[0].replica.entity(crowd[0]).is_none());
}
