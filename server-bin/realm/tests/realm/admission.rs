//! Which map instance a login gets, and what becomes of instances.

use std::collections::BTreeMap;

use throng_net::wire::Credentials::Guest;
use throng_net::wire::Reason;
use throng_runtime::Address;
use throng_runtime::bus::Subject;
use throng_runtime::threads::lock;

use super::game::PLAZA;
use super::world::{GATEWAY, World};

fn room_for_one() -> World {
    World::with(&["balancer.max_instances=1", "balancer.max_players_per_instance=1"])
}

#[test]
fn a_login_gets_the_map_it_asks_for_or_its_last_or_the_starting_one() {
    let mut world = World::new();
    let mut client = world.enter(Guest, None);
    let token = world.token(client);
    assert_eq!(world.map(client), "meadow");
    for (asked, expected) in
        [(PLAZA, "plaza"), (None, "plaza"), (Some("vault"), "plaza"), (Some("meadow"), "meadow")]
    {
        world.hang_up(client);
        client = world.enter(token.clone(), asked);
        assert_eq!(world.map(client), expected);
    }
    assert_eq!(world.refusal(Guest, Some("atlantis")).0, Reason::NoSuchMap);
}

#[test]
fn a_full_map_gets_another_instance() {
    let mut world = World::with(&["balancer.max_players_per_instance=4"]);
    let crowd: Vec<_> = (0..10).map(|_| world.connect(Guest, PLAZA)).collect();
    world.run(1.0);
    let mut counts = BTreeMap::new();
    crowd.iter().for_each(|&client| *counts.entry(world.seat(client).0).or_insert(0) += 1);
    assert_eq!(counts.into_values().collect::<Vec<_>>(), [4, 4, 2]);

    let (instance, _) = world.seat(crowd[0]);
    world.hang_up(crowd[0]);
    world.run(0.5);
    let next = world.enter(Guest, PLAZA);
    assert_eq!(world.seat(next).0, instance, "the fullest instance with room is filled first");
}

#[test]
fn a_full_realm_answers_at_once() {
    let mut world = room_for_one();
    let first = world.enter(Guest, None);
    assert_eq!(world.refusal(Guest, None).0, Reason::Full);
    world.enter(world.token(first), None);
}

#[test]
fn a_failed_admission_gives_its_slot_back() {
    let mut world = room_for_one();
    let broken = world.disk.broken.clone();
    world.lose(move |mail| {
        *lock(&broken) |= matches!(&mail.subject, Subject::Call(name, _) if name == "store.claim");
        false
    });
    assert_eq!(world.refusal(Guest, None).0, Reason::Unavailable);
    world.lose(|_| false);
    *lock(&world.disk.broken) = false;
    world.enter(Guest, None);
}

#[test]
fn one_who_hangs_up_while_being_placed_leaves_no_avatar() {
    let mut world = room_for_one();
    let hasty = world.connect(Guest, None);
    world.until(1.0, |world| world.client(hasty).name.is_some());
    world.hang_up(hasty);
    world.run(0.5);
    assert_eq!((world.metrics.instances.get(), world.metrics.players.get()), (1, 0));
    world.enter(Guest, None);
}

#[test]
fn with_no_players_the_instances_retire_and_nothing_wakes() {
    let mut world = World::new();
    let clients = [world.enter(Guest, None), world.enter(Guest, PLAZA)];
    world.hang_up(clients[0]);
    world.run(40.0);
    assert_eq!(world.metrics.instances.get(), 1);
    world.hang_up(clients[1]);
    world.run(40.0);
    assert_eq!(
        (world.metrics.instances.get(), world.metrics.sessions.get(), world.next_wake()),
        (0, 0, None)
    );
    world.enter(world.token(clients[0]), None);
}

#[test]
fn a_map_that_cannot_load_refuses_its_logins_and_harms_no_other() {
    let mut world = World::new();
    assert_eq!(
        world.refusal(Guest, Some("ruin")),
        (Reason::Unavailable, "the map ruin cannot be loaded".into())
    );
    world.enter(Guest, None);
    world.run(40.0);
    assert_eq!(world.metrics.instances.get(), 1);
}

#[test]
fn the_players_of_a_dead_instance_are_back_within_ten_seconds() {
    let mut world = World::new();
    let first = world.enter(Guest, PLAZA);
    let position = world.walk(first);
    world.run(5.0);
    world.kill(Address::map(world.seat(first).0));
    let second = world.connect(world.token(first), None);
    world.settle(second, 10.0);
    assert!(world.position(second).unwrap().distance(position) < 0.01);
    world.until(30.0, |world| world.client(first).closed.is_some());
}

#[test]
fn the_players_of_a_dead_gateway_are_saved_and_leave() {
    let mut world = World::new();
    world.enter(Guest, None);
    world.kill(GATEWAY);
    world.run(25.0);
    assert_eq!(world.metrics.players.get(), 1, "it waits for its player");
    world.until(10.0, |world| world.metrics.players.get() == 0);
}

#[test]
fn a_gap_in_the_frames_is_mended_with_a_keyframe() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    world.lose(|mail| mail.to == GATEWAY);
    world.run(0.2);
    world.lose(|_| false);
    world.walk(client);
}
