//! A cluster across machines, whose wires are cut. Each test prints a row of the table in `docs/cluster.md`.
//!
//! The hosts' machines also run a store each, since only stores talk to PostgreSQL.

use std::fs::OpenOptions;
use std::io::Write;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use throng_faults::daemons::{Nats, Postgres, SIGINT, SIGKILL, SIGQUIT, secret};

use super::network::{Line, Network, Visit};
use super::witnesses::{CONTENT, Costs, WARE, Witnesses};
use super::{NEVER_SHUT, a_third_each};
use crate::cluster::books::assert_nothing_is_lost_or_doubled;
use crate::cluster::harness::{Cluster, Load, Site, bot_count};
use crate::process::{Folder, wait_for};

const CUT: Duration = Duration::from_secs(20);
/// What a failover manager is taken to need, from the primary's death to the promotion.
const PROMOTION: Duration = Duration::from_secs(2);
/// Round trips of 1 ms, and of 70 to 90 ms.
const RACK: Line = Line { delay: Duration::from_micros(500), jitter: Duration::ZERO, loss: 0.0 };
const INTERNET: Line =
    Line { delay: Duration::from_millis(35), jitter: Duration::from_millis(10), loss: 0.02 };
const NATS: [&str; 3] = ["nats-1", "nats-2", "nats-3"];
const HOSTS: [&str; 3] = ["host-1", "host-2", "host-3"];
const FRONTS: [&str; 2] = ["front-1", "front-2"];

/// The test's own thread is on the machine `operator`.
struct DataCentre {
    cluster: Cluster,
    /// The cluster has the first.
    other_nats: [Nats; 2],
    standby: Postgres,
    network: Network,
    _operator: Visit,
}

impl Drop for DataCentre {
    fn drop(&mut self) {
        // A primary that is asked to stop waits for its standby, which may be out of reach.
        self.standby.daemon.end(SIGQUIT);
        self.cluster.postgres.daemon.end(SIGQUIT);
    }
}

fn append(folder: &Folder, file: &str, lines: &str) {
    writeln!(OpenOptions::new().append(true).create(true).open(folder.path(file)).unwrap(), "{lines}")
        .unwrap();
}

fn start_nats(network: &Network, folder: &Folder) -> [Nats; 3] {
    let routes = NATS.map(|name| format!("nats://{}:6222", network.address(name))).join(", ");
    let password = secret().unwrap();
    NATS.map(|name| {
        let address = network.address(name);
        let lines = format!("cluster {{ name: realm, listen: {address}:6222, routes: [{routes}] }}");
        network.on(name, || Nats::start_at(&folder.path(name), address, &password, &lines).unwrap())
    })
}

/// The primary, and a standby without which it commits nothing.
fn start_postgres(network: &Network, folder: &Folder) -> [Postgres; 2] {
    let start =
        |name| network.on(name, || Postgres::start_at(&folder.path(name), network.address(name)).unwrap());
    let mut primary = start("postgres-1");
    primary.daemon.end(SIGINT);
    let rules = "host all all samenet scram-sha-256\nhost replication all samenet scram-sha-256";
    append(folder, "postgres-1/data/pg_hba.conf", rules);
    let copy =
        Command::new("cp").arg("-a").args(["postgres-1", "postgres-2"].map(|it| folder.path(it))).status();
    assert!(copy.unwrap().success());
    append(folder, "postgres-1/data/postgresql.auto.conf", "synchronous_standby_names = '*'");
    append(
        folder,
        "postgres-2/data/postgresql.auto.conf",
        &format!("primary_conninfo = '{}'", primary.url()),
    );
    let signal = "postgres-2/data/standby.signal";
    append(folder, signal, "");
    let owned = Command::new("chown")
        .arg("--reference")
        .args(["postgres-2", signal].map(|it| folder.path(it)))
        .status();
    assert!(owned.unwrap().success());
    network.on("postgres-1", || primary.revive().unwrap());
    [primary, start("postgres-2")]
}

impl DataCentre {
    fn start() -> Self {
        let racked = [&NATS[..], &HOSTS, &FRONTS, &["postgres-1", "postgres-2", "operator"]].concat();
        let lines = racked.into_iter().map(|name| (name, RACK)).chain([("players", INTERNET)]);
        let network = Network::new(&Vec::from_iter(lines));
        let (operator, folder) = (network.visit("operator"), Folder::new().with_game());
        folder.write("game/content/witnesses.toml", CONTENT);
        folder.output(&["pack", "--assets", "game", "--out", "game.pack"]);
        let (nats, [primary, standby]) = (start_nats(&network, &folder), start_postgres(&network, &folder));
        let bus = nats.each_ref().map(Nats::url).join(",");
        let second = format!(",{}:{}/postgres?", network.address("postgres-2"), standby.port);
        let store = primary.url().replace("/postgres?", &second);
        let [first, other_nats @ ..] = nats;
        let mut cluster = Cluster::empty(folder, first, primary);
        wait_for(|| (cluster.sql("SELECT sync_state FROM pg_stat_replication") == [["sync"]]).then_some(()));

        // All players have one address.
        let settings = [NEVER_SHUT, &a_third_each(), "gateway.max_clients_per_address=10000"];
        for (machines, roles) in [(&HOSTS[..], ["store", "host"]), (&FRONTS, ["hub", "front"])] {
            for (number, machine) in (1..).zip(machines) {
                let site = Site(network.address(machine), bus.clone(), store.clone());
                let _visit = network.visit(machine);
                roles
                    .iter()
                    .for_each(|role| cluster.add(role, number, &site, &["--assets", "game.pack"], &settings));
            }
        }
        cluster.wait_until_ready();
        Self { cluster, other_nats, standby, network, _operator: operator }
    }

    /// Mends the cuts after a while.
    fn wait_out_the_cut(&self) {
        sleep(CUT);
        self.network.mend();
    }
}

/// Does something to a cluster under load, waits until everything works again, and checks the books.
fn drill(what: &str, fail: impl FnOnce(&mut DataCentre)) -> Costs {
    let mut centre = DataCentre::start();
    let DataCentre { cluster, network, .. } = &centre;
    let load = network.on("players", || Load::start(&cluster.folder, &cluster.servers(), bot_count()));
    cluster.set_trading();
    let witnesses = network.on("players", || Witnesses::enter(&cluster.servers()));
    let names = witnesses.log().witnesses.each_ref().map(|it| it.name.clone());
    for name in &names {
        let grant = json!({"command": "grant", "name": name, "asset": format!("item.{WARE}"), "amount": 3});
        cluster.order("hub-1", &grant).unwrap();
    }
    let mut hosts = names.map(|name| cluster.host_of(&name));
    hosts.sort();
    assert_eq!(hosts, [0, 0, 1, 1, 2, 2].map(|index| HOSTS[index]));
    witnesses.wait_until_all_works();

    witnesses.log().costs = Costs::default();
    fail(&mut centre);
    witnesses.wait_until_all_works();
    let costs @ Costs { freeze, out, loot, trade, chat, lost_lines, lost_coins } = witnesses.log().costs;
    drop(witnesses);
    let times = [freeze, out, loot, trade, chat].map(|it| format!("{:.1}", it.as_secs_f32())).join(" | ");
    println!("| {what} | {times} | {lost_lines} | {lost_coins} |");

    let cluster = &centre.cluster;
    cluster.wait_for_trades();
    assert_nothing_is_lost_or_doubled(cluster, &load.finish(cluster));
    assert_eq!(cluster.number(&format!("SELECT sum(balance) FROM holdings WHERE asset = 'item.{WARE}'")), 18);
    cluster.assert_clean_logs();
    costs
}

/// Nobody may be disconnected, or lose the coin of a kill.
#[track_caller]
fn ride_out(what: &str, fail: impl FnOnce(&mut DataCentre)) -> Costs {
    let costs = drill(what, fail);
    assert_eq!((costs.out, costs.lost_coins), (Duration::ZERO, 0), "{costs:?}");
    costs
}

/// The cut must have been felt, and not for long after it was mended.
#[track_caller]
fn ride_out_without_nats(what: &str, cut: impl FnOnce(&Network)) {
    let costs = ride_out(what, |centre| {
        cut(&centre.network);
        centre.wait_out_the_cut();
    });
    assert!(CUT / 2 < costs.loot && costs.loot < CUT * 2, "{costs:?}");
}

/// The other stores must take over.
#[track_caller]
fn ride_out_without_postgres(what: &str, cut: impl FnOnce(&Network)) {
    let costs = ride_out(what, |centre| {
        cut(&centre.network);
        sleep(CUT);
        assert_eq!(centre.cluster.metric("store-1", "throng_store_up"), 0.0);
        centre.network.mend();
    });
    assert!(costs.loot < CUT * 3 / 4 && costs.lost_lines == 0, "{costs:?}");
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_bad_line_alone_loses_no_chat() {
    assert_eq!(ride_out("nothing", |centre| centre.wait_out_the_cut()).lost_lines, 0);
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_from_nats() {
    ride_out_without_nats("a host is cut from NATS", |it| it.cut_both_ways("host-1", "nats"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_from_nats_and_postgres() {
    ride_out_without_nats("a host is cut from NATS and PostgreSQL", |network| {
        ["nats", "postgres"].iter().for_each(|other| network.cut_both_ways("host-1", other));
    });
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_from_postgres() {
    ride_out_without_postgres("a host is cut from PostgreSQL", |it| it.cut_both_ways("host-1", "postgres"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_one_way_from_nats() {
    ride_out_without_nats("nothing from NATS reaches a host", |it| it.cut("nats", "host-1"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_one_way_from_postgres() {
    ride_out_without_postgres("nothing from PostgreSQL reaches a host", |it| it.cut("postgres", "host-1"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_one_way_to_nats() {
    ride_out_without_nats("nothing from a host reaches NATS", |it| it.cut("host-1", "nats"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_is_cut_one_way_to_postgres() {
    ride_out_without_postgres("nothing from a host reaches PostgreSQL", |it| it.cut("host-1", "postgres"));
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn a_host_loses_power() {
    let costs = drill("a host loses power", |DataCentre { cluster, network, .. }| {
        network.cut_both_ways("host-1", "");
        ["host-1", "store-1"].iter().for_each(|name| cluster.daemon(name).end(SIGKILL));
        sleep(CUT);
    });
    assert!(Duration::ZERO < costs.out && costs.out < CUT, "{costs:?}");
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn nats_fails_over_when_one_of_three_servers_loses_power() {
    let costs = ride_out("the busiest of three NATS servers loses power", |centre| {
        let packets = |nats| HOSTS.iter().map(|host| centre.network.packets(host, nats)).sum::<u64>();
        let busiest = (0..NATS.len()).max_by_key(|&index| packets(NATS[index])).unwrap();
        centre.network.cut_both_ways(NATS[busiest], "");
        let mut servers = std::iter::once(&mut centre.cluster.nats).chain(&mut centre.other_nats);
        servers.nth(busiest).unwrap().daemon.end(SIGKILL);
        sleep(CUT);
    });
    assert!(costs.loot < CUT * 3 / 4, "{costs:?}");
}

#[test]
#[ignore = "takes a minute, with root, nats-server and PostgreSQL"]
fn postgres_fails_over_when_its_primary_loses_power() {
    let costs =
        ride_out("PostgreSQL's primary loses power", |DataCentre { cluster, standby, network, .. }| {
            network.cut_both_ways("postgres-1", "");
            std::mem::swap(&mut cluster.postgres, standby);
            standby.daemon.signal(SIGQUIT);
            sleep(PROMOTION);
            assert_eq!(cluster.sql("SELECT pg_promote()"), [["t"]]);
            sleep(CUT - PROMOTION);
        });
    assert!(costs.loot < CUT * 3 / 4 && costs.lost_lines == 0, "{costs:?}");
}
