//! The whole economy on real processes and PostgreSQL, while each kind of process is killed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use throng_faults::books::COMMITTED;
use throng_faults::daemons::{Daemon, SIGKILL, SIGTERM};

use super::books::assert_the_books_balance;
use super::harness::Cluster;
use crate::process::{Folder, wait_for};

const BOTS: usize = 24;
const MARKET: &str = r#"
[economy.default]
anywhere = ["bank", "mail", "auction", "guild", "repair", "forge"]
mail_seconds = 8
auction_seconds = [4, 12]

[recipe.charm]
gold = 2
gives = { fang_charm = 1 }
"#;

/// Until each kind of dealing has been committed again.
#[track_caller]
fn wait_for_dealings(cluster: &Cluster) {
    let counts = || {
        let rows =
            cluster.sql(COMMITTED).into_iter().map(|row| (row[0].clone(), row[1].parse::<u64>().unwrap()));
        let all = BTreeMap::from_iter(rows);
        ["trade", "mail", "auction", "guild_bank", "craft", "bank"]
            .map(|kind| all.get(kind).copied().unwrap_or(0))
    };
    let before = counts();
    wait_for(|| {
        std::thread::sleep(std::time::Duration::from_millis(400));
        counts().iter().zip(before).all(|(now, before)| *now > before).then_some(())
    });
}

#[test]
#[ignore = "needs NATS and PostgreSQL"]
fn nothing_is_lost_or_doubled_while_stores_hubs_hosts_and_the_database_are_killed() {
    let folder = Folder::new().with_game();
    let stock = std::fs::read_to_string(folder.path("game/content/economy.toml")).unwrap();
    folder.write(
        "game/content/economy.toml",
        stock.replace("[economy.default]\nanywhere = [\"mail\"]", MARKET),
    );
    let settings = ["balancer.max_players_per_instance=8", "balancer.close_frame_ms=60000"];
    let mut cluster = Cluster::start_in(folder, 2, &["--assets", "game"], &settings);
    let (servers, count) = (cluster.servers(), BOTS.to_string());
    let args = [
        "bots",
        "--json",
        "--script",
        "economy",
        "--seconds",
        "900",
        "--count",
        &count,
        "--server",
        &servers,
    ];
    let mut bots =
        Daemon::new(cluster.folder.throng(&args), &cluster.folder.path("bots.log"), SIGKILL).unwrap();
    bots.spawn().unwrap();
    wait_for(|| cluster.log("bots").contains(&format!("{BOTS} of {BOTS} bots have entered")).then_some(()));
    cluster.order("hub-1", &json!({"command": "grant_all", "asset": "gold", "amount": 2000})).unwrap();
    let gift = json!({"command": "mail", "all": true, "text": "hi", "goods": {"currency.laurel": 3, "item.copper_blade": 1}});
    cluster.order("hub-1", &gift).unwrap();

    for victims in [["store-1", "host-1"], ["store-2", "hub-1"], ["host-2", "hub-2"]] {
        wait_for_dealings(&cluster);
        victims.iter().for_each(|name| cluster.daemon(name).end(SIGKILL));
        victims.iter().for_each(|name| cluster.daemon(name).spawn().unwrap());
        cluster.wait_until_ready();
    }
    // Every backend is ended with it, and it recovers from its log.
    cluster.postgres.daemon.end(throng_faults::daemons::SIGQUIT);
    cluster.postgres.revive().unwrap();
    wait_for_dealings(&cluster);
    assert_the_books_balance(&cluster);

    // Every view's SQL, on this database.
    let member = cluster
        .sql("SELECT name FROM guild_members JOIN characters ON id = character WHERE rank = 0")
        .concat()
        .remove(0);
    let piece = cluster.sql("SELECT item FROM item_moves LIMIT 1").concat().remove(0);
    for view in cluster.order("hub-1", &json!({"command": "choices"})).unwrap()["views"].as_array().unwrap() {
        let of = if view["name"] == "item" {
            &piece
        } else if view["name"] == "report" {
            // No bot makes one. The test of erasure shows one on this database.
            continue;
        } else if view["name"] == "leaderboard" {
            "champions"
        } else {
            &member
        };
        let table = wait_for(|| {
            cluster.order("hub-1", &json!({"command": "show", "view": view["name"], "of": of})).ok()
        });
        let has_rows = table["rows"].as_array().is_some_and(|rows| !rows.is_empty());
        assert!(has_rows || !["item", "guild", "economy"].iter().any(|it| view["name"] == *it), "{view}");
    }
    bots.end(SIGTERM);
    let log = cluster.log("bots");
    let report: Value =
        serde_json::from_str(log.lines().rfind(|line| line.starts_with('{')).unwrap()).unwrap();
    assert!(report["errors"] == 0 && report["reconnects"].as_u64() > Some(0), "{report}");
    assert_the_books_balance(&cluster);
    assert!(cluster.nodes.keys().all(|name| !cluster.log(name).contains("a request to the store failed")));
    cluster.assert_clean_logs();
}
