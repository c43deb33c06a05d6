//! One map of 2 km on four hosts. Each test prints its figures.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use throng_faults::daemons::{SIGCONT, SIGKILL, SIGSTOP, SIGTERM};
use throng_schema::{Change, decode};
use throng_sim::Plugins;
use throng_sim::recording::{Playback, Recording};

use super::band::{Band, Order};
use super::harness::Cluster;
use crate::process::{Folder, wait_for};

const RESUMES_WITHIN: Duration = Duration::from_secs(2);
/// The longest that moving cells may keep a client waiting for a packet.
const STALL: Duration = Duration::from_millis(100);
const RECORDED: [&str; 2] = ["host.record=tapes", "host.record_every_tick=true"];
const EAST: u16 = 16_384;

/// The four regions begin by meeting at the origin.
const STEPPE: &str = "
    [map.steppe]
    mesh = 'maps/steppe.obj'
    nodes = 4
    cell_size = 40
    interaction_range = 35
    entry = [0, 0, 0]
    agent = { voxel_width = 2, radius = 0.5 }
    [spell.bolt]
    extends = 'fireball'
";

/// Each assignment changes the content.
fn start(content: &str, assignments: &[&str], settings: &[&str]) -> Cluster {
    let folder = Folder::new().with_game();
    folder.write(
        "game/maps/steppe.obj",
        "v -1000 0 -1000\nv -1000 0 1000\nv 1000 0 1000\nv 1000 0 -1000\nf 1 2 3 4\n",
    );
    folder.write("game/content/steppe.toml", format!("{STEPPE}{content}"));
    let assignments = ["realm.default.starting_map=steppe"].iter().chain(assignments);
    let mut pack = vec!["pack", "--assets", "game"];
    pack.extend(assignments.flat_map(|assignment| ["--set", assignment]));
    folder.output(&pack);
    Cluster::start_in(folder, 4, &["--assets", "game.pack"], settings)
}

/// What the console's live map shows, once it answers.
fn chart(cluster: &Cluster) -> Value {
    wait_for(|| {
        let maps = cluster.order("hub-1", &json!({"command": "maps"})).ok()?;
        let [map] = &maps["channels"].as_array()?[..] else { return None };
        Some(
            cluster.order("hub-1", &json!({"command": "look", "instance": map["instance"]})).ok()?["cells"]
                .take(),
        )
    })
}

fn owners(chart: &Value) -> Vec<String> {
    let regions = chart["regions"].as_array().unwrap().iter().filter(|it| it["cells"] != 0);
    regions.map(|it| it["host"].as_str().unwrap().into()).collect()
}

fn settled(cluster: &Cluster, hosts: usize) -> Value {
    wait_for(|| {
        Some(chart(cluster)).filter(|chart| chart["protected"] == true && owners(chart).len() == hosts)
    })
}

/// Stops the hosts, so that their recordings are complete.
fn tapes(cluster: &mut Cluster) -> Vec<String> {
    let hosts = cluster.named("host");
    hosts.iter().for_each(|host| cluster.daemon(host).signal(SIGTERM));
    hosts.iter().for_each(|host| cluster.daemon(host).end(SIGCONT));
    cluster.assert_clean_logs();
    let tapes = fs::read_dir(cluster.folder.path("tapes")).unwrap();
    tapes.map(|tape| tape.unwrap().path().display().to_string()).collect()
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and a core"]
fn bots_fight_across_borders_while_cells_move_and_the_recording_replays_on_one_node() {
    let packs = (0..400).map(|it| (it, it % 20 * 100 - 1000 + 25, it / 20 * 100 - 1000 + 25));
    let packs = packs.map(|(it, x, z)| {
        format!("[spawn.dogs{it}]\nmap = 'steppe'\nmob = 'dog'\nat = [{x}, 0, {z}]\nradius = 24\ncount = 8\nrespawn = 2\n")
    });
    let mut cluster = start(&packs.collect::<String>(), &["map.steppe.entry_radius=150"], &RECORDED);
    let report = std::thread::scope(|scope| {
        let bots = scope.spawn(|| cluster.bots("--script social --count 120 --seconds 30"));
        wait_for(|| (cluster.total("host", "throng_players") == 120.0).then_some(()));
        sleep(Duration::from_secs(5));
        let chart = settled(&cluster, 4);
        let host = owners(&chart).into_iter().find(|host| chart["coordinator"] != **host).unwrap();
        for (undo, hosts) in [(false, 3), (true, 4)] {
            cluster.order("hub-1", &json!({"command": "drain", "host": host, "undo": undo})).unwrap();
            settled(&cluster, hosts);
            sleep(Duration::from_secs(4));
        }
        bots.join().unwrap()
    });
    let [migrations, moved, rebuilds] = ["migrations", "cells_moved", "rebuilds"]
        .map(|name| cluster.total("host", &format!("throng_seamless_{name}_total")));
    println!(
        "{} kills, {migrations} migrations, {moved} cells moved, {} Hz",
        report["kills"], report["updates_hz"]
    );
    assert!(
        report["errors"] == 0 && report["reconnects"] == 0 && report["kills"].as_u64() > Some(20),
        "{report}"
    );
    assert!(migrations > 200.0 && moved > 1000.0 && rebuilds == 0.0);

    let replays = tapes(&mut cluster).into_iter().map(|tape| cluster.folder.json(&["replay", &tape]));
    let ticks = replays.map(|replay| {
        assert!(replay["diverged_at"].is_null() && replay["caveat"].is_null(), "{replay}");
        replay["ticks"].as_u64().unwrap()
    });
    assert!(ticks.max() > Some(900));
}

fn boss_fight() -> (Cluster, Band) {
    let boss = "[spawn.boss]\nmap = 'steppe'\nmob = 'lich'\nat = [1, 0, 1]\n";
    let sturdy =
        ["mob.lich.health=1000000", "avatar.adventurer.health=1000000", "avatar.adventurer.spells=['bolt']"];
    let cluster = start(boss, &[&sturdy[..], &["map.steppe.entry_radius=12"]].concat(), &RECORDED);
    let band = Band::enter(&cluster.servers(), 24, &cluster.folder);
    band.log().order = Order::Fight;
    fight_on(&band);
    (cluster, band)
}

/// Until everyone has had three more seconds, in which the boss was hurt.
#[track_caller]
fn fight_on(band: &Band) {
    band.until(|log| !log.boss.is_empty());
    let (tick, health) = band.log().boss.last_key_value().map(|(tick, boss)| (*tick, boss.2)).unwrap();
    band.until(|log| {
        let is_hurt = log.boss.last_key_value().is_some_and(|(_, boss)| boss.2 < health);
        is_hurt && log.members.iter().all(|it| it.latest.is_some_and(|latest| latest.0 > tick + 90))
    });
}

/// The host that has the boss's cell.
fn boss_host(chart: &Value, band: &Band) -> String {
    let at = band.log().boss.last_key_value().unwrap().1.1;
    let [column, row] = [(at.x, 0), (at.z, 1)]
        .map(|(at, axis)| (f64::from(at) - chart["low"][axis].as_f64().unwrap()) as u64 / 40);
    let owner = &chart["owners"][(row * chart["columns"].as_u64().unwrap() + column) as usize];
    let region = chart["regions"].as_array().unwrap().iter().find(|it| it["region"] == *owner);
    region.unwrap()["host"].as_str().unwrap().into()
}

#[track_caller]
fn strike(cluster: &mut Cluster, band: &Band, host: &str, signal: i32) {
    let (connected, chart) = (cluster.metric(host, "throng_net_connections") as usize, chart(cluster));
    let role =
        ["coordinator", "standby"].into_iter().find(|&role| chart[role] == host).unwrap_or("plain host");
    band.start_counting();
    cluster.daemon(host).signal(signal);
    fight_on(band);
    let log = band.log();
    let (kept, cut_off): (Vec<_>, Vec<_>) = log.members.iter().partition(|member| member.reconnects == 0);
    let [pause, absence] =
        [&kept, &cut_off].map(|some| some.iter().map(|it| it.longest_wait).max().unwrap_or_default());
    println!(
        "signal {signal} to the {role}: play paused for {pause:.2?}; its own {connected} were back in {absence:.2?}"
    );
    assert!(pause < RESUMES_WITHIN && cut_off.len() == connected && !kept.is_empty());
    assert!(log.members.iter().all(|member| member.avatars.len() == 1), "somebody has another avatar");
}

/// Every recording replays on one node, to the boss that clients saw. Returns the ticks that none has.
#[track_caller]
fn replay(mut cluster: Cluster, band: Band) -> usize {
    let mut seen = std::mem::take(&mut band.log().boss);
    drop(band);
    let (all, mut health) = (seen.clone(), BTreeMap::new());
    assert!(all.values().is_sorted_by(|earlier, later| earlier.0 == later.0 && earlier.2 >= later.2));
    for tape in tapes(&mut cluster) {
        let recording = Recording::read(File::open(tape).unwrap()).unwrap();
        let mut playback = Playback::new(&recording, Plugins::stock(), 1).unwrap();
        let field = playback.game().schema().field("health.current").unwrap();
        let mut frames = Some(playback.keyframe());
        while let Some(news) = frames {
            for mut entry in news.entries().filter(|entry| entry.change != Change::Left) {
                let value = entry.fields.find(|it| it.0 == field).and_then(|it| decode::<u32>(it.1?).ok());
                health.extend(value.map(|value| (entry.id, value)));
            }
            let tick = playback.now() as u32;
            if let Some((boss, _, shown)) = all.get(&tick) {
                assert_eq!(health[boss], *shown, "at tick {tick}");
                seen.remove(&tick);
            }
            frames = playback.step().unwrap().map(|output| output.frames);
        }
        assert_eq!(playback.divergence(), None);
    }
    println!(
        "{} of the {} ticks in which clients saw the boss change are in no recording",
        seen.len(),
        all.len()
    );
    assert!(all.len() > seen.len() + 30);
    seen.len()
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and a core"]
fn a_boss_fight_loses_no_tick_to_two_hosts_that_are_killed_in_turn() {
    let (mut cluster, band) = boss_fight();
    for hosts in [4, 3] {
        let chart = settled(&cluster, hosts);
        let mut candidates = [boss_host(&chart, &band)].into_iter().chain(owners(&chart));
        strike(
            &mut cluster,
            &band,
            &candidates.find(|host| chart["coordinator"] != **host).unwrap(),
            SIGKILL,
        );
    }
    assert_eq!(replay(cluster, band), 0);
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and a core"]
fn a_boss_fight_loses_no_tick_to_a_host_that_is_frozen_and_resumed() {
    let (mut cluster, band) = boss_fight();
    let chart = settled(&cluster, 4);
    let mut candidates = [boss_host(&chart, &band)].into_iter().chain(owners(&chart));
    let host = candidates.find(|host| chart["coordinator"] != **host).unwrap();
    strike(&mut cluster, &band, &host, SIGSTOP);
    band.start_counting();
    cluster.daemon(&host).signal(SIGCONT);
    settled(&cluster, 4);
    fight_on(&band);
    assert!(band.log().members.iter().all(|it| it.reconnects == 0 && it.longest_wait < RESUMES_WITHIN));
    assert_eq!(replay(cluster, band), 0);
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and a core"]
fn a_boss_fight_outlives_a_coordinator_that_is_frozen_and_its_heir_that_is_killed() {
    let (mut cluster, band) = boss_fight();
    let coordinator = |cluster: &Cluster| settled(cluster, 4)["coordinator"].as_str().unwrap().to_owned();
    let first = coordinator(&cluster);
    strike(&mut cluster, &band, &first, SIGSTOP);
    cluster.daemon(&first).signal(SIGCONT);
    wait_for(|| (cluster.metric(&first, "throng_players") == 0.0).then_some(()));
    let successor = coordinator(&cluster);
    assert_ne!(successor, first);
    strike(&mut cluster, &band, &successor, SIGKILL);
    assert_eq!(replay(cluster, band), 0);
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and a core"]
fn cells_follow_a_crowd_that_marches_across_the_map() {
    let far_west =
        ["map.steppe.entry=[-750, 0, -300]", "map.steppe.entry_radius=200", "avatar.adventurer.speed=30"];
    let cluster = start("", &far_west, &[]);
    let band = Band::enter(&cluster.servers(), 200, &cluster.folder);
    // By the players' true places, and not by the load that the coordinator has measured.
    let imbalance = || {
        let (chart, mut counts) = (chart(&cluster), [0; 4]);
        for member in &band.log().members {
            let [column, row] = [member.position.x, member.position.z].map(|at| (at + 1000.0) as usize / 40);
            let cell = row * chart["columns"].as_u64().unwrap() as usize + column;
            counts[chart["owners"][cell].as_u64().unwrap() as usize] += 1;
        }
        f64::from(counts.into_iter().max().unwrap()) / 50.0
    };
    settled(&cluster, 4);
    // Those who stand take no turns, so nothing has moved yet.
    assert_eq!(imbalance(), 4.0);

    let (moved, began) = (cluster.total("host", "throng_seamless_cells_moved_total"), Instant::now());
    band.log().order = Order::March(EAST);
    // Those who see no change are sent few packets, which is no stall.
    sleep(Duration::from_millis(200));
    band.start_counting();
    let mut ratios = Vec::new();
    while band.log().members.iter().all(|member| member.position.x < 950.0) {
        assert!(began.elapsed() < Duration::from_secs(120), "the crowd does not arrive");
        sleep(Duration::from_millis(500));
        ratios.push(imbalance());
    }
    band.log().order = Order::Mill;
    sleep(Duration::from_secs(5));
    let (last, moved) = (imbalance(), cluster.total("host", "throng_seamless_cells_moved_total") - moved);
    let longest = band.log().members.iter().map(|member| member.longest_wait).max().unwrap();
    let round = band.log().longest_round;
    ratios.sort_by(f64::total_cmp);
    let [median, worst] = [ratios.len() / 2, ratios.len() - 1].map(|index| ratios[index]);
    println!(
        "{moved} cells moved; the busiest host had {median:.2} of the mean, {worst:.2} at worst and {last:.2} \
         at the end; the longest wait for a packet was {longest:.0?}, and the clients' longest round {round:.0?}"
    );
    assert!(longest < STALL + round);
    assert!(last <= 1.3 && moved > 500.0 && band.log().members.iter().all(|member| member.reconnects == 0));
    assert_eq!(cluster.total("host", "throng_seamless_rebuilds_total"), 0.0);
    cluster.assert_clean_logs();
}
