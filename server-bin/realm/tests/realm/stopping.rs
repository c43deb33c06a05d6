//! A cluster whose processes are told to stop in any order.

use throng_net::wire::{Credentials, Login};
use throng_realm_core::limits::STOP_STALL;
use throng_runtime::bus::Subject;
use throng_runtime::service::Runner;
use throng_schema::movement::Move;
use throng_store::limits::STOP_NOTICE;

use super::fleet::{Fleet, Player};
use super::sqlite::sql;

const STEP: f64 = 0.02;
const EVERYONE: [&str; 8] = ["store", "store1", "hub0", "hub1", "front0", "front1", "host0", "host1"];

/// Sends each SIGTERM after its delay, and returns the seconds until all have ended.
fn stop(fleet: &mut Fleet, delays: &[(&str, f64)]) -> f64 {
    for step in 0..2000 {
        let (elapsed, mut running) = (f64::from(step) * STEP, false);
        for &(name, delay) in delays {
            let process = fleet.stepper.processes.iter().rfind(|it| it.directory.me().name == name).unwrap();
            let node = process.directory.node_service();
            let order = |service: &throng_realm_core::Service| (service.address() == node, service.stage());
            let Some(first) = process.services().map(order).min() else { continue };
            running = true;
            if elapsed >= delay {
                process.directory.wind_down();
                process
                    .services()
                    .filter(|it| order(it) == first)
                    .for_each(|it| process.launcher.retire(it.address()));
            }
        }
        if !running {
            return elapsed;
        }
        fleet.run(STEP);
    }
    panic!("they do not stop");
}

/// Two stores, two hosts, and players who have walked since they were saved.
fn playing(map: &str) -> (Fleet, Vec<(Player, glam::Vec3)>) {
    let mut fleet = Fleet::new(2, &["host.save_seconds=3600"]);
    fleet.start("store1");
    let mut login = Login::new(Credentials::Guest);
    login.map = Some(map.into());
    let players: Vec<_> = (0..6).map(|_| fleet.log_in(login.clone())).collect();
    fleet.run(3.0);
    for seq in 1..=5 {
        players.iter().for_each(|&it| fleet.act(it, "move", &Move { seq, epoch: 0, heading: 0, pace: 255 }));
    }
    fleet.run(1.0);
    let places = players.into_iter().map(|player| (player, fleet.position(player).unwrap())).collect();
    (fleet, places)
}

fn kept(fleet: &Fleet) -> usize {
    std::fs::read_dir(fleet.folder.path().join("pending")).map_or(0, Iterator::count)
}

#[track_caller]
fn assert_back(fleet: &mut Fleet, places: &[(Player, glam::Vec3)]) {
    for &(player, place) in places {
        let back = fleet.log_in(fleet.again(player));
        assert!(fleet.position(back).is_some_and(|it| it.distance(place) < 0.01), "{:?}", fleet.closed(back));
    }
    assert_eq!(kept(fleet), 0);
}

#[test]
fn a_signal_to_every_process_is_quick_and_leaves_everything_in_the_database() {
    for (seed, map) in (0..6).zip(["town", "wide"].into_iter().cycle()) {
        let ((mut fleet, places), mut dice) = (playing(map), fastrand::Rng::with_seed(seed));
        // The stores hear it first.
        let delays = EVERYONE.map(|name| {
            (name, if name.starts_with("store") { 0.0 } else { dice.f64() * 0.15 * seed as f64 })
        });
        let took = stop(&mut fleet, &delays);
        assert!(took < 3.0 && kept(&fleet) == 0, "seed {seed}: {took} s");
        EVERYONE.into_iter().for_each(|name| fleet.start(name));
        fleet.run(3.0);
        assert_back(&mut fleet, &places);
    }
}

#[test]
fn the_last_stores_outstay_a_host_that_is_slow_to_save() {
    let (mut fleet, places) = playing("town");
    let hosts = fleet.stepper.processes.iter().filter(|it| it.directory.here("host").is_some());
    hosts.for_each(|host| host.directory.wind_down());
    // Their maps are told late, as after a door that was slow to close.
    let took = stop(&mut fleet, &[("store", 0.0), ("store1", 0.0), ("host0", 4.0), ("host1", 4.0)]);
    assert!(took < 5.0 && kept(&fleet) == 0, "{took} s");
    let saved = "SELECT name FROM characters WHERE saved IS NOT NULL AND owner IS NULL";
    assert_eq!(sql(&fleet.folder.path().join("realm.db"), saved).len(), places.len());
}

#[test]
fn hosts_that_stop_after_the_stores_keep_their_writes_for_a_start_in_any_order() {
    for map in ["town", "wide"] {
        let (mut fleet, places) = playing(map);
        let took =
            stop(&mut fleet, &EVERYONE.map(|name| (name, if name.starts_with("store") { 0.0 } else { 3.0 })));
        assert!(took < 3.0 + STOP_STALL.as_secs_f64() + 1.0 && kept(&fleet) > 0, "{map}: {took} s");
        for name in EVERYONE.into_iter().rev() {
            fleet.start(name);
            fleet.run(1.0);
        }
        fleet.run(2.0);
        assert_back(&mut fleet, &places);
    }
}

#[test]
fn a_host_that_runs_on_claims_nobody_whom_another_has_yet_to_replay() {
    let (mut fleet, places) = playing("town");
    let (player, place) = places[0];
    let host = fleet.host(player);
    stop(&mut fleet, &[("store", 0.0), ("store1", 0.0), (&host, 2.0)]);
    fleet.stepper.lose(|mail| matches!(&mail.subject, Subject::Call(name, _) if name == "store.replay"));
    [&host, "store"].into_iter().for_each(|name| fleet.start(name));
    fleet.run(1.0);
    // So that only the other host can be given the player.
    let process = fleet.stepper.processes.iter().rfind(|it| it.directory.me().name == host).unwrap();
    process.directory.edit(|me| me.draining = true);
    fleet.run(7.0);
    let back = fleet.connect(fleet.again(player));
    fleet.run(2.0);
    assert!(!fleet.is_playing(back));
    fleet.stepper.lose(|_| false);
    fleet.until(5.0, |fleet| fleet.is_playing(back));
    assert!(fleet.host(back) != host && fleet.position(back).unwrap().distance(place) < 0.01);
}

#[test]
fn a_rolling_restart_of_the_stores_is_quick_and_refuses_no_login() {
    let (mut fleet, places) = playing("town");
    for name in ["store", "store1"] {
        let guest = fleet.connect(Login::new(Credentials::Guest));
        assert!(stop(&mut fleet, &[(name, 0.0)]) < STOP_NOTICE.as_secs_f64() + 0.2);
        fleet.start(name);
        fleet.run(2.0);
        assert!(fleet.is_playing(guest));
    }
    // Nor does the last store wait for hosts that go on.
    assert!(stop(&mut fleet, &[("store", 0.0), ("store1", 0.0)]) < STOP_NOTICE.as_secs_f64() + 0.2);
    assert!(places.iter().all(|&(player, _)| fleet.is_playing(player)));
}
