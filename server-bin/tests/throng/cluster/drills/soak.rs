//! A cluster under load for an hour, of which something is killed every five minutes.
//!
//! `THRONG_SOAK_MINUTES` changes the length. There are always twelve kills, evenly spaced.

use std::collections::BTreeMap;
use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use throng_faults::daemons::{Daemon, SIGKILL, SIGQUIT};

use super::{NEVER_SHUT, a_third_each};
use crate::cluster::books::assert_nothing_is_lost_or_doubled;
use crate::cluster::harness::{Cluster, Load, bot_count};
use crate::process::Folder;

/// Of the first third, after the hub that works.
const FIRST_VICTIMS: [&str; 3] = ["front-2", "store-2", "host-3"];
/// Of each later third, so that the two which are compared meet the same.
const VICTIMS: [&str; 4] = ["host-2", "nats", "store-2", "postgres"];
/// These and the other hub live for the whole run, since a process that is started again would hide what it had leaked.
const SURVIVORS: [&str; 3] = ["host-1", "store-1", "front-1"];
/// How long a victim stays dead.
const DOWN: Duration = Duration::from_secs(2);
/// Samples between two kills.
const SAMPLES: u32 = 10;
/// The last third against the middle one. The first warms up.
const MEMORY_GROWTH: f64 = 1.05;
/// Of threads and open files, which come and go with map instances and connections.
const SPARE: f64 = 4.0;

/// MiB of memory, threads, and open files.
fn usage(process: u32) -> [f64; 3] {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let field = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse::<f64>().unwrap()
    };
    [
        field("RssAnon:") / 1024.0,
        field("Threads:"),
        fs::read_dir(format!("/proc/{process}/fd")).unwrap().count() as f64,
    ]
}

/// For this process and its children. Memory would otherwise come 2 MiB at a time, which is a tenth of a store's.
#[expect(unsafe_code)]
fn forgo_huge_pages() {
    let [on, unused]: [libc::c_ulong; 2] = [1, 0];
    // SAFETY: it takes no pointers.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused) }, 0);
}

fn medians(samples: &[[f64; 3]]) -> [f64; 3] {
    std::array::from_fn(|column| {
        let mut values = Vec::from_iter(samples.iter().map(|sample| sample[column]));
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    })
}

fn kill(cluster: &mut Cluster, victim: &str) {
    match victim {
        "nats" => {
            cluster.nats.daemon.end(SIGKILL);
            sleep(DOWN);
            cluster.nats.revive().unwrap();
        }
        // SIGQUIT is a crash of all its processes, with no checkpoint.
        "postgres" => {
            cluster.postgres.daemon.end(SIGQUIT);
            sleep(DOWN);
            cluster.postgres.revive().unwrap();
        }
        name => {
            cluster.daemon(name).end(SIGKILL);
            sleep(DOWN);
            cluster.daemon(name).spawn().unwrap();
        }
    }
    cluster.wait_until_ready();
}

/// A tenth as many bots again, who leave after a few seconds and are replaced by new guests.
fn visitors(cluster: &Cluster) -> Daemon {
    let (servers, count) = (cluster.servers(), bot_count().div_ceil(10).to_string());
    let command = cluster.folder.throng(&["bots", "--server", &servers, "--count", &count, "--seconds", "5"]);
    Daemon::new(command, &cluster.folder.path("visitors.log"), SIGKILL).unwrap()
}

#[test]
#[ignore = "takes an hour, with nats-server and PostgreSQL"]
fn an_hour_with_a_kill_every_five_minutes_loses_nothing_and_does_not_grow() {
    let minutes: f64 = std::env::var("THRONG_SOAK_MINUTES").map_or(60.0, |it| it.parse().unwrap());
    forgo_huge_pages();
    // A cache that is still filling would look like a leak.
    let settings =
        [NEVER_SHUT, &a_third_each(), "store.cache_megabytes=1", "account.new_accounts_per_hour=100000"];
    let mut cluster = Cluster::start_in(Folder::new(), 3, &[], &settings);
    let load = Load::start(&cluster.folder, &cluster.servers(), bot_count());
    cluster.set_trading();

    let (mut visitors, mut samples) = (visitors(&cluster), BTreeMap::<_, Vec<[f64; 3]>>::new());
    let mut hubs = ["hub-1", "hub-2"];
    hubs.sort_by_key(|hub| cluster.metric(hub, "throng_queue_inside") == 0.0);
    let victims = [&hubs[..1], &FIRST_VICTIMS, &VICTIMS, &VICTIMS].concat();
    let survivors = [&SURVIVORS[..], &hubs[1..]].concat();
    let step = Duration::from_secs_f64(60.0 * minutes) / (victims.len() as u32 * SAMPLES);
    let (began, mut due) = (Instant::now(), Instant::now());
    for victim in victims {
        kill(&mut cluster, victim);
        for _ in 0..SAMPLES {
            due += step;
            while Instant::now() < due {
                visitors.spawn().unwrap();
                sleep(Duration::from_millis(250));
            }
            for &name in &survivors {
                assert!(cluster.daemon(name).is_running(), "{name} has ended");
                samples.entry(name).or_default().push(usage(cluster.daemon(name).id().unwrap()));
            }
        }
        cluster.wait_for_trades();
        let memory =
            Vec::from_iter(samples.iter().map(|(name, it)| format!("{name} {:.1} MiB", it[it.len() - 1][0])))
                .join(", ");
        let minute = began.elapsed().as_secs_f64() / 60.0;
        let players = Vec::from_iter(
            cluster.named("host").iter().map(|host| cluster.metric(host, "throng_players") as u32),
        );
        println!("minute {minute:4.1}, after killing {victim}: {players:?} players, {memory}");
    }
    drop(visitors);

    let mut grown = Vec::<&str>::new();
    println!("{} guests in all", cluster.number("SELECT count(*) FROM characters"));
    println!("| process | MiB | threads | open files |\n|---|---|---|---|");
    for (name, samples) in &samples {
        let third = samples.len() / 3;
        let (middle, last) = (medians(&samples[third..2 * third]), medians(&samples[2 * third..]));
        println!(
            "| {name} | {:.1} to {:.1} | {} to {} | {} to {} |",
            middle[0], last[0], middle[1], last[1], middle[2], last[2]
        );
        let has_grown = last[0] > middle[0] * MEMORY_GROWTH || (1..3).any(|it| last[it] > middle[it] + SPARE);
        grown.extend(has_grown.then_some(*name));
    }
    let report = load.finish(&cluster);
    assert_nothing_is_lost_or_doubled(&cluster, &report);
    cluster.assert_clean_logs();
    assert!(grown.is_empty(), "{grown:?} have grown");
}
