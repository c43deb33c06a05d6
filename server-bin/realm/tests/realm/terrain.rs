//! A reload that changes terrain, on the virtual clock.

use std::collections::BTreeSet;

use glam::Vec3;
use throng_net::shard::InstanceId;
use throng_net::wire::{Credentials, Login};
use throng_realm_core::map::Instance;
use throng_sim::Game;

use super::fleet::{self, Fleet, Player, Warp};

const HOSTS: [&str; 3] = ["host0", "host1", "host2"];

/// The yard of `town` and `lair`, a little higher and without its eastern end.
fn smaller_yard() -> Game {
    fleet::game_with_mesh("maps/yard.obj", "v -9 0.5 -9\nv -9 0.5 9\nv 4 0.5 9\nv 4 0.5 -9\nf 1 2 3 4\n")
}

fn higher_steppe() -> Game {
    let mesh = "v -152 0.5 -152\nv -152 0.5 152\nv 152 0.5 152\nv 152 0.5 -152\nf 1 2 3 4\n";
    fleet::game_with_mesh("maps/wide.obj", mesh)
}

fn reload(fleet: &Fleet, game: &Game) {
    HOSTS.iter().for_each(|host| fleet.give(host, game.clone()));
}

fn is_on_new_ground(fleet: &Fleet, player: Player) -> bool {
    fleet.position(player).is_some_and(|it| (it.y - 0.5).abs() < 0.1)
}

fn instances(fleet: &Fleet, players: &[Player]) -> BTreeSet<InstanceId> {
    players.iter().map(|&player| fleet.seat(player).0).collect()
}

#[test]
fn players_move_to_new_terrain_and_keep_their_places_unless_those_are_gone() {
    let mut fleet = Fleet::new(3, &["host.save_seconds=3600"]);
    let crowd = fleet.guests(6);
    let (west, east, elsewhere) = (crowd[0], crowd[1], crowd[2]);
    fleet.warp(elsewhere, "plaza");
    for (player, x) in [(west, -7.0), (east, 8.0)] {
        fleet.act(player, "warp", &Warp { map: "field".into(), at: Some(Vec3::new(x, 0.0, 7.0)) });
    }
    fleet.run(2.0);
    let (moved, untouched) = ([&crowd[..2], &crowd[3..]].concat(), fleet.seat(elsewhere));
    let old = instances(&fleet, &moved);

    reload(&fleet, &smaller_yard());
    fleet.until(5.0, |fleet| moved.iter().all(|&it| is_on_new_ground(fleet, it)));
    assert!(fleet.position(west).unwrap().distance(Vec3::new(-7.0, 0.5, 7.0)) < 0.1);
    assert!(fleet.position(east).unwrap().length() < 3.2, "at the entry");
    assert!(instances(&fleet, &moved).is_disjoint(&old) && fleet.seat(elsewhere) == untouched);
    let settled = instances(&fleet, &crowd);
    fleet.run(5.0);
    let running: i64 = HOSTS.iter().map(|host| fleet.metrics(host).instances.get()).sum();
    assert_eq!((instances(&fleet, &crowd), running, fleet.avatars()), (settled, 3, 6));
}

#[test]
fn a_fight_has_time_to_end_on_the_old_terrain_which_takes_no_newcomer() {
    let mut fleet = Fleet::new(3, &["host.drain_seconds=20"]);
    let [brief, endless] = fleet.guests(2)[..] else { unreachable!() };
    let fight = |fleet: &mut Fleet, players: &[Player], seconds| {
        for _ in 0..seconds {
            players.iter().for_each(|&player| fleet.act(player, "brawl", &()));
            fleet.run(1.0);
        }
    };
    reload(&fleet, &smaller_yard());
    fight(&mut fleet, &[brief, endless], 6);
    let newcomer = fleet.guest();
    let moved = |fleet: &Fleet| [newcomer, brief, endless].map(|it| is_on_new_ground(fleet, it));
    assert_eq!(moved(&fleet), [true, false, false]);
    fight(&mut fleet, &[endless], 9);
    assert_eq!(moved(&fleet), [true, true, false]);
    fight(&mut fleet, &[endless], 10);
    assert_eq!(moved(&fleet), [true; 3]);
}

#[test]
fn a_group_has_time_to_finish_in_its_copy_and_then_moves_together() {
    let mut fleet = Fleet::new(3, &["host.drain_seconds=20"]);
    let (group, loner) = (fleet.guests(3), fleet.guest());
    fleet.party(7, &group);
    [group[0], group[1], loner].into_iter().for_each(|player| fleet.warp(player, "lair"));
    fleet.warp(loner, "plaza");
    let old = instances(&fleet, &group[..2]);

    reload(&fleet, &smaller_yard());
    fleet.run(7.0);
    [group[2], loner].into_iter().for_each(|player| fleet.warp(player, "lair"));
    assert_eq!(instances(&fleet, &group), old, "a latecomer joins its group");
    assert!(is_on_new_ground(&fleet, loner), "an empty copy is not kept");
    fleet.until(16.0, |fleet| group.iter().all(|&it| is_on_new_ground(fleet, it)));
    assert_eq!((instances(&fleet, &group).len(), fleet.place(group[0]).0), (1, "lair".into()));
}

#[test]
fn a_seamless_map_waits_for_all_its_hosts_outlives_one_meanwhile_and_ends_as_one_new_instance() {
    // Its dogs keep everyone in a fight.
    let mut fleet = Fleet::new(0, &["host.drain_seconds=2"]);
    let hosts = ["bare0", "bare1", "bare2", "bare3"];
    hosts.iter().for_each(|host| fleet.start(host));
    fleet.run(2.0);
    let mut login = Login::new(Credentials::Guest);
    login.map = Some("wide".into());
    let players = Vec::from_iter((0..4).map(|_| fleet.log_in(login.clone())));
    fleet.run(4.0);
    let (old, game) = (instances(&fleet, &players), higher_steppe());
    let coordinators = |fleet: &Fleet| {
        let services =
            fleet.stepper.processes.iter().flat_map(|it| it.services().map(move |service| (it, service)));
        let charts = services.filter_map(|(it, service)| {
            Some(service.module::<Instance>()?.driver.coordinator()?.chart(&it.directory))
        });
        Vec::from_iter(charts.map(|chart| chart.coordinator))
    };
    let first = coordinators(&fleet).remove(0);
    let late = *hosts.iter().find(|host| **host != first).unwrap();

    // The resources are the same, so only the terrain tells the hosts which edition to rebuild from.
    hosts.iter().filter(|host| **host != late).for_each(|host| fleet.give(host, game.clone()));
    fleet.kill(&first);
    fleet.run(8.0);
    let tick = fleet.tick(players[0]);
    fleet.run(1.0);
    assert!(instances(&fleet, &players) == old && fleet.tick(players[0]) > tick);

    fleet.give(late, game);
    fleet.until(8.0, |fleet| players.iter().all(|&it| is_on_new_ground(fleet, it)));
    fleet.run(5.0);
    assert_eq!((instances(&fleet, &players).len(), coordinators(&fleet).len()), (1, 1));
    assert!(hosts.iter().all(|host| fleet.metrics(host).maps_lost.get() == 0));
    assert_eq!(fleet.shadows.difference(), None);
}
