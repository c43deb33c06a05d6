//! A cluster that goes from one build to the next, in both ways that `docs/upgrades.md` gives.

use std::collections::BTreeSet;

use serde_json::json;
use throng_faults::daemons::SIGTERM;

use super::{NEVER_SHUT, a_third_each};
use crate::cluster::harness::{Cluster, Load, bot_count};
use crate::cluster::upgrades::{Walker, assert_a_good_upgrade, earlier_build};
use crate::process::{Folder, binary, wait_for};

/// Starts a cluster of this build, and then installs the tested one in its place.
fn under_load(build: std::path::PathBuf) -> (Cluster, Load, Walker) {
    let folder = Folder::new();
    let installed = folder.path("throng");
    std::os::unix::fs::symlink(build, &installed).unwrap();
    // Some bots are always in a fight.
    let settings = [NEVER_SHUT, &a_third_each(), "host.save_seconds=3600", "host.drain_seconds=5"];
    let cluster = Cluster::start_of(installed.clone(), folder, 3, &[], &settings);
    let load = Load::start(&cluster.folder, &cluster.servers(), bot_count());
    cluster.set_trading();
    std::fs::remove_file(&installed).unwrap();
    std::os::unix::fs::symlink(binary(), &installed).unwrap();
    let walker = Walker::enter(&cluster.servers());
    (cluster, load, walker)
}

/// As `systemctl restart` does on every machine at once: each starts again as soon as it has ended.
#[track_caller]
fn restart(cluster: &mut Cluster, mut names: BTreeSet<String>) {
    names.iter().for_each(|name| cluster.daemon(name).signal(SIGTERM));
    wait_for(|| {
        names.retain(|name| {
            let daemon = cluster.daemon(name);
            let is_running = daemon.is_running();
            if !is_running {
                assert!(daemon.status().unwrap().success(), "{name}: {:?}", daemon.status());
                daemon.spawn().unwrap();
            }
            is_running
        });
        names.is_empty().then_some(())
    });
    cluster.wait_until_ready();
}

fn judge(how: &str, cluster: &Cluster, load: Load, walker: &Walker) -> throng_bots::Report {
    walker.assert_is_back_in_its_place();
    cluster.wait_for_trades();
    let report = load.finish(cluster);
    assert_a_good_upgrade(how, cluster, &report);
    cluster.assert_clean_logs();
    report
}

#[test]
#[ignore = "takes a minute, with nats-server and PostgreSQL"]
fn a_cluster_is_upgraded_to_any_build_by_restarting_every_process_at_once() {
    let (mut cluster, load, walker) = under_load(earlier_build());
    // One machine is early. If its store would migrate the database, it must wait for the others.
    let migrations = "SELECT count(*) FROM _sqlx_migrations";
    let before = cluster.number(migrations);
    cluster.daemon("store-1").end(SIGTERM);
    cluster.daemon("store-1").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert_eq!(cluster.number(migrations), before);
    let others = cluster.nodes.keys().filter(|name| *name != "store-1").cloned().collect();
    restart(&mut cluster, others);
    let report = judge("a cluster, all at once", &cluster, load, &walker);
    assert!(report.bots.iter().all(|bot| bot.lost.len() == 1), "{:?}", report.bots);
}

#[test]
#[ignore = "takes a minute, with nats-server and PostgreSQL"]
fn a_cluster_is_upgraded_to_a_compatible_build_one_process_at_a_time_and_nobody_is_disconnected() {
    let (mut cluster, load, walker) = under_load(binary());
    for name in ["host", "store", "hub", "front"].map(|role| cluster.named(role)).concat() {
        if name.starts_with("host") {
            cluster.order("hub-1", &json!({"command": "drain", "host": name})).unwrap();
            // A connection leaves a moment after its avatar.
            let is_empty = |gauge| cluster.metric(&name, gauge) == 0.0;
            wait_for(|| ["throng_players", "throng_sessions"].into_iter().all(is_empty).then_some(()));
        }
        restart(&mut cluster, [name].into());
    }
    assert_eq!(judge("a cluster, one process at a time", &cluster, load, &walker).reconnects, 0);
}
