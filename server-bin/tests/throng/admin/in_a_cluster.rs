//! Accounts' life cycle and operators, on many processes and PostgreSQL.

use serde_json::json;
use throng_faults::books::{LEDGER, SERVICES};
use throng_faults::daemons::{SIGKILL, SIGQUIT};

use super::life_cycle::{self, TRACES};
use super::operators;
use super::site::Site;
use crate::cluster::harness::Cluster;
use crate::process::wait_for;

fn site(cluster: &Cluster) -> Site<'_> {
    let urls = ["front-1", "front-2"].map(|node| cluster.nodes[node].url.clone());
    Site { folder: &cluster.folder, urls, owner: cluster.token.clone() }
}

/// The rows of every table that hold this text, in any case.
fn search(cluster: &Cluster, text: &str) -> Vec<Vec<String>> {
    let hex = hex::encode(&text[1..]);
    let query = |table: &String| {
        format!(
            "SELECT '{table}' FROM {table} AS it WHERE it::text ILIKE '%{text}%' OR it::text LIKE '%{hex}%'"
        )
    };
    let tables = cluster.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").concat();
    cluster.sql(&Vec::from_iter(tables.iter().map(query)).join(" UNION ALL "))
}

#[test]
#[ignore = "needs NATS and PostgreSQL"]
fn an_account_lives_and_is_erased_and_the_audit_trail_outlasts_an_outage() {
    let settings = ["host.save_seconds=1", "balancer.close_frame_ms=60000"];
    let mut cluster = Cluster::start_in(life_cycle::market(), 1, &["--assets", "game"], &settings);
    let (player, mut secrets) =
        life_cycle::a_guest_gets_a_password_that_is_changed_and_reset(&site(&cluster));
    assert!(!search(&cluster, TRACES[0]).is_empty());
    life_cycle::a_person_is_exported_and_erased(&site(&cluster), player);
    secrets.extend(operators::an_operator_signs_in_on_one_node_and_is_removed_on_another(&site(&cluster)));
    for text in TRACES.into_iter().chain(secrets.iter().map(String::as_str)) {
        assert_eq!(search(&cluster, text), [[""; 0]; 0], "{text}");
    }
    for (flaw, query) in LEDGER.iter().chain(&SERVICES) {
        assert_eq!(cluster.sql(query), [[""; 0]; 0], "{flaw}");
    }
    for log in cluster.nodes.keys().map(|name| cluster.log(name)) {
        assert!(secrets.iter().all(|it| !log.contains(it)) && !log.contains("a request to the store failed"));
    }

    let admin = site(&cluster).admin(&cluster.token, "add-operator bob admin", "").unwrap();
    cluster.postgres.daemon.end(SIGQUIT);
    let announce = json!({"command": "announce", "text": "The database is down"});
    assert_eq!(site(&cluster).post(0, "/admin/api", &admin, &announce).0, 503);
    site(&cluster).order(announce);
    cluster.daemon("front-1").end(SIGKILL);
    cluster.postgres.revive().unwrap();
    cluster.daemon("front-1").spawn().unwrap();
    let announced = "SELECT operator, outcome FROM operator_audit WHERE command = 'announce'";
    wait_for(|| (cluster.sql(announced) == [["owner", "done"]]).then_some(()));
    wait_for(|| cluster.folder.path("throng-data/audit").read_dir().unwrap().next().is_none().then_some(()));
}
