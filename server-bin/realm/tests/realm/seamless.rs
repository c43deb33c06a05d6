//! A seamless map on the virtual clock. Unless it is recorded, a shadow compares it with one node.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::rc::Rc;

use glam::{Vec3, Vec3Swizzles};
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::map::seamless::Chart;
use throng_realm_core::map::{Crowded, Instance};
use throng_runtime::bus::Subject;
use throng_runtime::metrics::{Counter, Metrics};
use throng_schema::movement::Move;
use throng_schema::{Change, EntityId};
use throng_sim::recording::{Playback, Recording};
use throng_sim::rules::Cast;

use super::fleet::{self, Fleet, Player};
use super::plugin::{Count, Post, STORE};

struct Wide {
    fleet: Fleet,
    players: Vec<Player>,
    hosts: Vec<String>,
    ticks: u16,
}

fn login(map: &str) -> Login {
    let mut login = Login::new(Credentials::Guest);
    login.map = Some(map.into());
    login
}

impl Wide {
    /// Hosts of the role `bare` have no gateway, so their players stay at the fronts.
    fn new(role: &str, hosts: usize, settings: &[&str]) -> Self {
        let mut fleet = Fleet::new(0, settings);
        let hosts: Vec<_> = (0..hosts).map(|index| format!("{role}{index}")).collect();
        hosts.iter().for_each(|host| fleet.start(host));
        fleet.run(2.0);
        let players = (0..8).map(|_| fleet.log_in(login("wide"))).collect();
        let mut wide = Self { fleet, players, hosts, ticks: 0 };
        wide.play(4.0);
        wide
    }

    /// Everyone runs in a circle of its own through the middle, where the regions meet, and blasts the dogs.
    fn play(&mut self, seconds: f64) {
        for _ in 0..(seconds * 10.0) as usize {
            self.ticks += 1;
            for (index, &player) in (0..).zip(&self.players) {
                if self.fleet.is_playing(player) {
                    let heading =
                        self.ticks.wrapping_mul(250 + 40 * index).wrapping_add(index.wrapping_mul(8000));
                    self.fleet.act(player, "move", &Move { seq: self.ticks, epoch: 0, heading, pace: 255 });
                    if (self.ticks + index).is_multiple_of(20) {
                        self.fleet.act(player, "cast", &Cast { spell: "blast".into(), target: None });
                    }
                }
            }
            self.fleet.run(0.1);
        }
    }

    /// By the coordinator that is furthest on.
    fn chart(&self) -> Chart {
        let charts = self.fleet.stepper.processes.iter().filter(|it| !it.frozen).flat_map(|process| {
            let coordinators =
                process.services().filter_map(|it| it.module::<Instance>()?.driver.coordinator());
            coordinators.map(|coordinator| coordinator.chart(&process.directory))
        });
        charts.max_by_key(|chart| chart.tick).expect("nobody keeps the map")
    }

    fn owners(&self) -> BTreeSet<String> {
        self.chart().regions.into_iter().filter(|it| it.cells > 0).map(|it| it.host).collect()
    }

    fn plain_owner(&self) -> String {
        let Chart { coordinator, standby, .. } = self.chart();
        self.owners().into_iter().find(|it| *it != coordinator && Some(it) != standby.as_ref()).unwrap()
    }

    fn total(&self, count: impl Fn(&Metrics) -> &Counter) -> i64 {
        self.hosts.iter().map(|host| count(self.fleet.metrics(host)).get()).sum()
    }

    fn seats(&self) -> Vec<(u64, EntityId)> {
        self.players.iter().map(|&it| self.fleet.seat(it)).map(|it| (it.0.0, it.1)).collect()
    }

    /// Does something, after which every client must get further ticks within 2 s, and miss none.
    #[track_caller]
    fn survives(&mut self, blow: impl FnOnce(&mut Self)) {
        let (seats, keyframes) = (self.seats(), self.fleet.keyframes());
        blow(self);
        self.play(0.3);
        let stalled: Vec<_> = self.players.iter().map(|&player| self.fleet.tick(player)).collect();
        self.play(1.7);
        for (&player, stalled) in self.players.iter().zip(stalled) {
            assert!(self.fleet.tick(player) > stalled, "{player:?} is still at {stalled:?}");
        }
        self.play(3.0);
        assert_eq!((self.seats(), self.fleet.keyframes()), (seats, keyframes));
        assert!(self.chart().protected && self.total(|it| &it.maps_lost) == 0);
        self.assert_as_one_node();
    }

    /// Also that each client's shell holds all that is near it, as one node has it.
    #[track_caller]
    fn assert_as_one_node(&mut self) {
        let (shadows, instance) = (self.fleet.shadows.clone(), self.fleet.seat(self.players[0]).0);
        let audits = shadows.audits();
        self.fleet.until(5.0, |_| shadows.audits() > audits);
        let tick = || shadows.keyframe(instance).map(|it| it.tick());
        self.fleet.until(5.0, |fleet| self.players.iter().all(|&it| fleet.tick(it) == tick()));
        assert_eq!(shadows.difference(), None);
        let truth = shadows.keyframe(instance).unwrap();
        let truth: BTreeMap<_, _> = truth.entries().map(|it| (it.id, it.pose.position)).collect();
        for &player in &self.players {
            let (here, held) = (self.fleet.position(player).unwrap(), self.fleet.positions(player));
            let mut near = truth.iter().filter(|(_, there)| there.xz().distance(here.xz()) <= 60.0);
            assert!(near.all(|(id, there)| held.get(id) == Some(there)), "{player:?} lacks something");
        }
    }
}

#[test]
fn four_hosts_share_a_map_as_one_node_would_run_it_on_a_bus_that_loses_a_tenth() {
    let mut wide = Wide::new("host", 4, &[]);
    // Enough that a region is worth relieving.
    let more: Vec<_> = (0..24).map(|_| wide.fleet.log_in(login("wide"))).collect();
    wide.players.extend(more);
    let (seats, before) = (wide.seats(), wide.chart());
    let doors = BTreeSet::from_iter(wide.players.iter().map(|&player| wide.fleet.host(player)));
    assert!(doors.len() == 4 && wide.owners() == doors && before.protected);
    assert!(seats.iter().all(|seat| seat.0 == seats[0].0), "it has no channels");

    let mut random = fastrand::Rng::with_seed(1);
    wide.fleet.stepper.lose(move |_| random.u8(..10) == 0);
    wide.play(30.0);
    wide.fleet.stepper.lose(|_| false);
    assert!(wide.chart().tick > before.tick + 270, "{}", wide.chart().tick - before.tick);
    let [migrations, cells_moved] = [wide.total(|it| &it.migrations), wide.total(|it| &it.cells_moved)];
    assert!(migrations > 20 && cells_moved > 0, "{migrations} migrations, {cells_moved} cells moved");
    assert_eq!((wide.seats(), wide.total(|it| &it.rebuilds)), (seats, 0));
    wide.assert_as_one_node();
}

#[test]
fn a_recording_of_it_replays_on_one_node_to_all_that_was_seen_although_a_host_died() {
    let folder = tempfile::tempdir().unwrap();
    let record = format!("host.record={}", folder.path().display());
    let mut wide = Wide::new("bare", 4, &[&record, "host.record_every_tick=true"]);
    let mut seen = BTreeMap::new();
    for round in 0..150 {
        (round == 50).then(|| wide.fleet.kill(&wide.plain_owner()));
        wide.play(0.1);
        let player = wide.players[round % 8];
        seen.insert(wide.fleet.tick(player).unwrap(), wide.fleet.positions(player));
    }
    wide.play(10.0);
    assert!(wide.total(|it| &it.rebuilds) == 1 && seen.len() > 130);

    let [file] = &Vec::from_iter(std::fs::read_dir(&folder).unwrap())[..] else { panic!("it is in parts") };
    let recording = Recording::read(File::open(file.as_ref().unwrap().path()).unwrap()).unwrap();
    let mut playback = Playback::new(&recording, fleet::plugins(), 1).unwrap();
    let mut truth = BTreeMap::<EntityId, Vec3>::new();
    while let Some(output) = playback.step().unwrap() {
        let moved = output.frames.entries().filter(|it| it.change != Change::Left);
        truth.extend(moved.map(|it| (it.id, it.pose.position)));
        for (id, there) in seen.remove(&playback.now()).unwrap_or_default() {
            assert!(truth.get(&id).is_none_or(|it| *it == there), "{id} at tick {}", playback.now());
        }
    }
    assert!(playback.divergence().is_none() && seen.is_empty() && truth.len() > 8);
}

#[test]
fn its_recordings_hold_every_tick_whenever_its_coordinator_dies_or_stops() {
    // Tenths of a second, which fall differently among checkpoints and the recorder's writes.
    for (delay, is_killed) in [(0, true), (7, true), (12, true), (29, true), (3, false)] {
        let folder = tempfile::tempdir().unwrap();
        let record = format!("host.record={}", folder.path().display());
        let mut wide = Wide::new("bare", 4, &[&record]);
        wide.play(f64::from(delay) / 10.0);
        let Chart { coordinator, tick, .. } = wide.chart();
        if is_killed {
            wide.fleet.kill(&coordinator)
        } else {
            wide.fleet.stop(&coordinator)
        }
        wide.play(4.0);

        let files = std::fs::read_dir(&folder).unwrap().map(|file| File::open(file.unwrap().path()).unwrap());
        let mut recordings = Vec::from_iter(files.map(|file| Recording::read(file).unwrap()));
        recordings.sort_by_key(Recording::first);
        let mut hashes = BTreeMap::new();
        for recording in &recordings {
            let mut playback = Playback::new(recording, fleet::plugins(), 1).unwrap();
            assert!(hashes.is_empty() || hashes.contains_key(&playback.now()), "a gap, after {delay}");
            loop {
                let (now, hash) = (playback.now(), playback.hash());
                assert_eq!(*hashes.entry(now).or_insert(hash), hash, "two files differ at tick {now}");
                let Some(_) = playback.step().unwrap() else { break };
            }
            assert_eq!(playback.divergence(), None);
        }
        assert!(hashes.contains_key(&1) && hashes.contains_key(&(tick + 30)));
    }
}

#[test]
fn it_outlives_a_plain_host_then_its_standby_then_its_coordinator() {
    let mut wide = Wide::new("bare", 5, &[]);
    wide.survives(|wide| wide.fleet.kill(&wide.plain_owner()));
    wide.survives(|wide| wide.fleet.kill(&wide.chart().standby.unwrap()));
    wide.survives(|wide| wide.fleet.kill(&wide.chart().coordinator));
    assert!(wide.owners().len() == 2 && wide.total(|it| &it.takeovers) == 1);
}

#[test]
fn it_outlives_two_plain_hosts_at_once() {
    let mut wide = Wide::new("bare", 4, &[]);
    let Chart { coordinator, standby, .. } = wide.chart();
    let doomed = wide.owners().into_iter().filter(|it| *it != coordinator && Some(it) != standby.as_ref());
    wide.survives(|wide| doomed.for_each(|host| wide.fleet.kill(&host)));
    assert_eq!(wide.total(|it| &it.rebuilds), 2);
}

#[test]
fn a_new_coordinator_rebuilds_a_worker_that_a_checkpoint_has_passed() {
    let mut wide = Wide::new("bare", 3, &[]);
    let services = wide.fleet.stepper.processes.iter().flat_map(|process| process.services());
    let known = BTreeSet::from_iter(services.map(|service| service.address()));
    let has_passed = Rc::new(Cell::new(false));
    let (passed, mut asked) = (has_passed.clone(), 0);
    // The newcomer's worker never gets the past steps that it asks for, nor tells the coordinator when they are gone.
    wide.fleet.stepper.lose(move |mail| {
        let Subject::Tell(name) = &mail.subject else { return false };
        match &**name {
            "seamless.deposit" => passed.set(true),
            "map.lagging" if passed.get() => return true,
            "map.lagging" if !known.contains(&mail.from) => asked += 1,
            "worker.orders" if !known.contains(&mail.to) && asked > 0 => {
                asked -= 1;
                return true;
            }
            _ => {}
        }
        false
    });
    wide.hosts.push("bare3".into());
    wide.fleet.start("bare3");
    wide.fleet.until(15.0, |_| has_passed.get());
    wide.fleet.run(0.2);
    assert!(wide.chart().regions.iter().any(|it| it.host == "bare3" && it.cells == 0));
    wide.survives(|wide| {
        wide.fleet.kill(&wide.chart().coordinator);
        wide.fleet.stepper.lose(|_| false);
    });
    assert_eq!(wide.total(|it| &it.rebuilds), 2, "the coordinator's own worker, and the newcomer's");
}

#[test]
fn a_frozen_host_is_fenced_out_and_later_works_again() {
    let roles: [fn(&Wide) -> String; 3] =
        [Wide::plain_owner, |wide| wide.chart().standby.unwrap(), |wide| wide.chart().coordinator];
    for role in roles {
        let mut wide = Wide::new("bare", 4, &[]);
        let host = role(&wide);
        wide.survives(|wide| wide.fleet.freeze(&host, true));
        assert!(!wide.owners().contains(&host));
        wide.survives(|wide| wide.fleet.freeze(&host, false));
        wide.play(10.0);
        assert!(wide.owners().len() == 4 && wide.fleet.avatars() == 8, "{:?}", wide.owners());
        wide.assert_as_one_node();
    }
}

#[test]
fn a_client_whose_shell_died_comes_back_to_the_same_avatar() {
    for coordinators_own in [false, true] {
        let mut wide = Wide::new("host", 4, &[]);
        let (seats, host) =
            (wide.seats(), if coordinators_own { wide.chart().coordinator } else { wide.plain_owner() });
        let cut_off = wide.players.iter().position(|&player| wide.fleet.host(player) == host).unwrap();
        let login = wide.fleet.again(wide.players[cut_off]);
        wide.fleet.kill(&host);
        wide.play(5.0);
        wide.players = vec![wide.fleet.log_in(login)];
        assert_eq!(wide.seats(), [seats[cut_off]]);
        wide.assert_as_one_node();
    }
}

#[test]
fn it_takes_in_new_hosts_and_leaves_each_that_stops_without_a_rebuild() {
    let mut wide = Wide::new("bare", 1, &[]);
    assert!(wide.owners().len() == 1 && !wide.chart().protected);
    for index in 1..5 {
        wide.hosts.push(format!("bare{index}"));
        wide.survives(|wide| wide.fleet.start(&format!("bare{index}")));
        assert_eq!(wide.owners().len(), (index + 1).min(4));
    }
    let roles: [fn(&Wide) -> String; 3] =
        [Wide::plain_owner, |wide| wide.chart().standby.unwrap(), |wide| wide.chart().coordinator];
    for role in roles {
        let host = role(&wide);
        wide.survives(|wide| wide.fleet.stop(&host));
        assert!(!wide.owners().contains(&host) && wide.chart().coordinator != host);
    }
    assert_eq!((wide.owners().len(), wide.total(|it| &it.rebuilds)), (2, 0));
}

#[test]
fn with_coordinator_and_standby_both_dead_players_go_on_from_their_saves() {
    let mut wide = Wide::new("bare", 4, &[]);
    wide.fleet.run(6.0);
    let (old, saved) =
        (wide.seats()[0].0, Vec::from_iter(wide.players.iter().map(|&it| wide.fleet.position(it))));
    let Chart { coordinator, standby, .. } = wide.chart();
    [coordinator, standby.unwrap()].iter().for_each(|host| wide.fleet.kill(host));
    let is_back = |fleet: &Fleet, it| fleet.is_playing(it) && fleet.seat(it).0.0 != old;
    wide.fleet.until(30.0, |fleet| wide.players.iter().all(|&it| is_back(fleet, it)));
    for (&player, saved) in wide.players.iter().zip(saved) {
        assert!(wide.fleet.position(player).unwrap().distance(saved.unwrap()) < 0.1);
    }
    wide.play(2.0);
    wide.assert_as_one_node();
}

#[test]
fn a_reload_waits_for_every_host_and_a_rebuild_goes_through_it() {
    let mut wide = Wide::new("bare", 4, &[]);
    let (game, count) =
        (fleet::game("[spawn.more]\nmap = 'wide'\nmob = 'boar'\nat = [1, 0, 1]\ncount = 5"), 5);
    let instance = wide.fleet.seat(wide.players[0]).0;
    let boars = |wide: &Wide| {
        let all = wide.fleet.shadows.keyframe(instance).unwrap();
        let is_boar = |value: Option<&[u8]>| value.is_some_and(|it| it.ends_with(b"mob.boar"));
        all.entries().filter(|it| it.fields.clone().any(|field| is_boar(field.1))).count()
    };
    for host in wide.hosts.clone() {
        assert_eq!(boars(&wide), 0);
        wide.fleet.give(&host, game.clone());
        wide.play(0.5);
    }
    wide.survives(|wide| wide.fleet.kill(&wide.plain_owner()));
    assert_eq!(boars(&wide), count);
}

#[test]
fn a_cell_warns_as_it_fills_and_a_full_map_of_cells_refuses_a_login() {
    let mut fleet = Fleet::new(2, &["host.players=57"]);
    let mut players = Vec::new();
    for count in 1..=5 {
        players.push(fleet.log_in(login("narrow")));
        fleet.run(2.0);
        let expected = (count >= 4).then_some(Crowded { players: count, cap: 5 });
        assert_eq!(fleet.last::<Crowded>(players[0]), expected);
    }
    let (reason, detail) = fleet.refusal(login("narrow"));
    assert!(reason == Reason::Full && detail.contains("crowded"), "{reason:?} {detail}");
    assert_eq!(fleet.avatars(), 5);
}

#[test]
fn messages_and_reports_count_once_across_a_takeover() {
    for ticks in 0..4 {
        let mut wide = Wide::new("bare", 4, &[]);
        let characters = Vec::from_iter(wide.players.iter().map(|&player| wide.fleet.find(player).character));
        for number in 1..=5 {
            characters
                .iter()
                .for_each(|&it| assert_eq!(wide.fleet.call_at(STORE, Post(it, Some(number))), Ok(true)));
        }
        for _ in 0..=ticks {
            wide.players.iter().for_each(|&player| wide.fleet.act(player, "ring", &()));
            wide.fleet.run(0.1);
        }
        wide.fleet.run(0.15);
        wide.survives(|wide| wide.fleet.kill(&wide.chart().coordinator));
        wide.play(12.0);
        assert_eq!(wide.fleet.call_at(STORE, Count), Ok([8 * (ticks + 1), 0]));
        let instance = wide.fleet.seat(wide.players[0]).0;
        let (truth, heard) = (
            wide.fleet.shadows.keyframe(instance).unwrap(),
            super::fleet::game("").schema().field("notes.heard"),
        );
        let notes = truth.entries().flat_map(|it| it.fields).filter(|it| Some(it.0) == heard);
        let notes = Vec::from_iter(notes.map(|it| throng_schema::decode::<Vec<u32>>(it.1.unwrap()).unwrap()));
        assert_eq!(notes, vec![Vec::from_iter(1..=5); 8]);
    }
}

#[test]
fn a_slow_host_has_the_whole_map_think_less_as_one_node_would() {
    let mut wide = Wide::new("host", 4, &[]);
    wide.fleet.slow_down(&wide.plain_owner(), 180);
    wide.play(6.0);
    assert!(wide.total(|it| &it.ticks_overloaded) > 30 && wide.fleet.sheddings() > 0);
    assert!(
        wide.hosts.iter().any(|host| wide.fleet.metrics(host).prometheus().contains("{rule=\"wander\"}"))
    );
    wide.assert_as_one_node();
}
