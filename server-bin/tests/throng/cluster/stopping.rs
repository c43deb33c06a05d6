//! A signal to every process at once, with the database and without it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use throng_client::{Client, Login, Options, Server};
use throng_faults::daemons::{SIGINT, SIGTERM};
use throng_schema::movement::{FOOTING, Footing};

use super::harness::Cluster;
use crate::admin::account;
use crate::play::walk;
use crate::process::{Folder, Player, wait_for};

pub(super) fn enter(servers: &str, is_new: bool) -> Player {
    let mut options = Options::default();
    (options.cache, options.reconnect) = (None, Duration::ZERO);
    let login = Login::new(account("Ann", is_new));
    let mut ann = Player(Client::with_options(&Server::discover(servers).unwrap(), login, options).unwrap());
    ann.until(|ann| {
        assert_eq!(ann.0.session().closed(), None);
        ann.own::<i64>("purse.gold").and(ann.0.session().stay()?.terrain().map(drop))
    });
    ann
}

/// The stores hear it first. Returns the exit codes that are not 0.
fn terminate_all(cluster: &mut Cluster) -> BTreeMap<String, Option<i32>> {
    cluster.nodes.values().rev().for_each(|node| node.daemon.signal(SIGTERM));
    wait_for(|| cluster.nodes.values_mut().all(|node| !node.daemon.is_running()).then_some(()));
    let codes = cluster.nodes.iter().map(|(name, node)| (name.clone(), node.daemon.status().unwrap().code()));
    codes.filter(|(_, code)| *code != Some(0)).collect()
}

fn start_all(cluster: &mut Cluster) {
    cluster.nodes.values_mut().for_each(|node| node.daemon.spawn().unwrap());
    cluster.wait_until_ready();
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_signal_to_every_process_loses_nothing_with_the_database_or_without_it() {
    let mut cluster = Cluster::start_in(Folder::new(), 2, &[], &["host.save_seconds=3600"]);
    let mut ann = enter(&cluster.servers(), true);
    let place = walk(&mut ann);
    assert_eq!(terminate_all(&mut cluster), BTreeMap::new());
    assert_eq!(
        cluster.number("SELECT count(*) FROM characters WHERE saved IS NOT NULL AND owner IS NULL"),
        1
    );

    start_all(&mut cluster);
    let mut ann = enter(&cluster.servers(), false);
    assert_eq!(ann.own::<Footing>(FOOTING).unwrap().position, place);
    let host = cluster.host_of("Ann");
    // The grant's look-up works, and its transfer waits.
    cluster.sql("ALTER TABLE audit ADD CONSTRAINT jam CHECK (amount != 5)");
    let place = walk(&mut ann);
    let grant = json!({"command": "grant", "name": "Ann", "asset": "gold", "amount": 5});
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let request = agent.post(format!("{}/admin/api", cluster.nodes["hub-1"].url));
    let request = request.header("Authorization", format!("Bearer {}", cluster.token));
    let granting = std::thread::spawn(move || request.send(grant.to_string()).is_ok());
    ann.until(|_| (cluster.metric(&host, "throng_store_retries_total") > 0.0).then_some(()));
    cluster.postgres.daemon.end(SIGINT);
    assert_eq!(terminate_all(&mut cluster), [(host.clone(), Some(1))].into());
    let log = cluster.log(&host);
    assert!(log.contains("they are kept in throng-data/pending") && !log.contains("did not stop within"));
    assert!(!granting.join().unwrap());

    cluster.postgres.revive().unwrap();
    cluster.sql("ALTER TABLE audit DROP CONSTRAINT jam");
    start_all(&mut cluster);
    let mut ann = enter(&cluster.servers(), false);
    assert_eq!((ann.own::<Footing>(FOOTING).unwrap().position, ann.own("purse.gold")), (place, Some(5_i64)));
    assert_eq!(
        std::fs::read_dir(cluster.folder.path("throng-data/pending")).unwrap().count(),
        1,
        "the reserve"
    );
    cluster.assert_clean_logs();
}
