//! Processes that die or freeze, and servers that go away, while the bots play and trade.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use throng_bots::Report;
use throng_client::Reason;
use throng_faults::daemons::{SIGCONT, SIGKILL, SIGQUIT, SIGSTOP};

use super::books::assert_nothing_is_lost_or_doubled;
use super::harness::Cluster;
use super::scout::{Scout, Task};
use crate::process::wait_for;

const OUTAGE: Duration = Duration::from_secs(30);
const BACK_WITHIN: Duration = Duration::from_secs(10);
const PROGRESS_LOST: Duration = Duration::from_secs(5);

/// Exactly these bots lost their connection, once each, and all were playing again in time.
#[track_caller]
fn assert_only_these_reconnected(report: &Report, names: &BTreeSet<String>) {
    for bot in &report.bots {
        assert_eq!(bot.lost.len(), usize::from(names.contains(&bot.name)), "{bot:?}");
    }
    assert!(report.longest_outage_seconds < BACK_WITHIN.as_secs_f64(), "{}", report.longest_outage_seconds);
}

/// Sends a signal to the host of a scout who has strolled for a while, and checks how the scout comes
/// back. Returns the host and those who were on it.
fn strike_a_host(cluster: &mut Cluster, signal: i32) -> (String, BTreeSet<String>, Scout) {
    let scout = Scout::enter(&cluster.servers());
    let host = cluster.host_of(&scout.diary().name.clone());
    let residents = cluster.residents(&host);
    assert!(residents.len() > super::harness::bot_count() / 4, "the host has a full channel too");
    scout.diary().task = Task::Stroll;
    sleep(PROGRESS_LOST * 2);
    cluster.daemon(&host).signal(signal);
    let struck = Instant::now();
    scout.until(|diary| diary.stays.get(1).is_some_and(|stay| !stay.is_empty()));

    let diary = scout.diary();
    let (before, (back, resumed)) = (&diary.stays[0], diary.stays[1][0]);
    let way = |position: glam::Vec3| position.distance(before[0].1);
    let way_by = |time| way(before.iter().rfind(|(when, _)| *when <= time).unwrap().1);
    let owed = way_by(struck - PROGRESS_LOST);
    assert!(0.5 < owed && owed + 0.5 < way_by(struck), "the scout did not stroll");
    let (saved, _) = before.iter().rfind(|(_, position)| way(*position) <= way(resumed) + 0.001).unwrap();
    println!("back after {:.1?}, with {:.1?} of progress lost", back - struck, struck.duration_since(*saved));
    assert!(back - struck < BACK_WITHIN && way(resumed) >= owed - 0.001);
    drop(diary);
    (host, residents, scout)
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn killing_each_kind_of_process_costs_only_a_dead_hosts_connections_and_no_valuables() {
    let (mut cluster, load) = Cluster::under_load();
    let runs_the_balancer = |hub: &String| cluster.log(hub).contains(r#""service":"balancer.0""#);
    let hub = cluster.named("hub").into_iter().find(runs_the_balancer).unwrap();
    for name in ["front-1", &hub, "store-1"] {
        cluster.daemon(name).end(SIGKILL);
        let killed = Instant::now();
        cluster.wait_for_trades();
        // Until its services have moved, a login that needs them is told to try again.
        while let Some(refusal) = Scout::knock(&cluster.servers()).diary().closed.clone() {
            assert!(refusal.reason == Reason::Unavailable && killed.elapsed() < BACK_WITHIN, "{refusal}");
            sleep(Duration::from_millis(500));
        }
        cluster.daemon(name).spawn().unwrap();
        cluster.wait_until_ready();
    }
    let (host, residents, _scout) = strike_a_host(&mut cluster, SIGKILL);
    cluster.wait_for_trades();
    cluster.daemon(&host).spawn().unwrap();
    cluster.wait_until_ready();
    cluster.wait_for_trades();

    let report = load.finish(&cluster);
    assert_only_these_reconnected(&report, &residents);
    assert_nothing_is_lost_or_doubled(&cluster, &report);
    cluster.assert_clean_logs();
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn a_host_frozen_past_its_lease_and_resumed_cannot_write() {
    let (mut cluster, load) = Cluster::under_load();
    let (host, residents, scout) = strike_a_host(&mut cluster, SIGSTOP);
    let instances = cluster.instances(&host).iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    wait_for(|| cluster.residents(&host).is_empty().then_some(()));
    // A release by the frozen host would clear an owner, and an operation would add to the audit trail.
    let written = |cluster: &Cluster| {
        let ledger = format!(
            "SELECT count(*) FROM audit JOIN operations ON operation = id WHERE instance IN ({instances})"
        );
        (cluster.number(&ledger), cluster.sql("SELECT id, owner, epoch FROM characters ORDER BY id"))
    };
    let before = written(&cluster);

    cluster.daemon(&host).signal(SIGCONT);
    wait_for(|| (cluster.metric(&host, "throng_store_fenced_total") >= residents.len() as f64).then_some(()));
    wait_for(|| (cluster.metric(&host, "throng_players") == 0.0).then_some(()));
    assert_eq!(written(&cluster), before);
    assert_eq!(scout.diary().stays.len(), 2);
    cluster.wait_until_ready();
    cluster.wait_for_trades();

    let report = load.finish(&cluster);
    assert_only_these_reconnected(&report, &residents);
    assert_nothing_is_lost_or_doubled(&cluster, &report);
    cluster.assert_clean_logs();
}

fn ride_out(trouble: &str, away: impl FnOnce(&mut Cluster), back: impl FnOnce(&mut Cluster)) {
    let (mut cluster, load) = Cluster::under_load();
    let scout = Scout::enter(&cluster.servers());
    away(&mut cluster);
    let began = Instant::now();
    scout.diary().task = Task::Hunt;

    for name in cluster.nodes.keys() {
        wait_for(|| {
            cluster.get(name, "/readyz").filter(|(status, why)| *status == 503 && why.contains(trouble))
        });
        assert_eq!(cluster.get(name, "/healthz").unwrap().0, 200);
    }
    let refusal = Scout::knock(&cluster.servers()).diary().closed.clone().expect("a login needs the store");
    assert!(refusal.reason == Reason::Unavailable && refusal.to_string().contains("try again"), "{refusal}");
    assert!(began.elapsed() < OUTAGE / 2, "the refusal was slow");
    scout.until(|diary| {
        began.elapsed() >= OUTAGE && diary.kills.iter().any(|kill| kill.0 > began + OUTAGE / 2)
    });
    scout.diary().task = Task::Stand;
    assert_eq!(scout.diary().gold, 0, "gold is shown only once it is stored");

    back(&mut cluster);
    cluster.wait_until_ready();
    scout.until(|diary| diary.gold > 0 && diary.gold == diary.kills.iter().map(|kill| kill.1).sum::<i64>());
    drop(Scout::enter(&cluster.servers()));
    (0..2).for_each(|_| cluster.wait_for_trades());
    assert_eq!(scout.diary().stays.len(), 1);

    let report = load.finish(&cluster);
    assert_only_these_reconnected(&report, &BTreeSet::new());
    assert_nothing_is_lost_or_doubled(&cluster, &report);
    cluster.assert_clean_logs();
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn fights_go_on_while_nats_is_away_and_everything_recovers() {
    ride_out("the bus is down", |it| it.nats.daemon.end(SIGKILL), |it| it.nats.revive().unwrap());
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn fights_go_on_while_postgres_is_away_and_everything_recovers() {
    // SIGQUIT is a crash of all its processes, with no checkpoint.
    ride_out(
        "cannot reach its database",
        |it| it.postgres.daemon.end(SIGQUIT),
        |it| it.postgres.revive().unwrap(),
    );
}
