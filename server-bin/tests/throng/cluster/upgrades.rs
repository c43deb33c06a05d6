//! A realm that goes from one build to the next. `THRONG_BEFORE` names the earlier one, which is otherwise this one.

use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;
use std::thread::{JoinHandle, sleep, spawn};
use std::time::Duration;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_bots::Report;
use throng_faults::daemons::{Nats, free_port};
use throng_realm::store::Tables;
use throng_realm::{Address, Role, Services, running_game};
use throng_schema::{Delivery, record};
use throng_sim::{Plugins, Registry};

use super::books::{Books, assert_nothing_is_lost_or_doubled};
use super::harness::{ENDOWMENT, Load};
use super::scout::{Scout, Task};
use crate::process::{Folder, binary, local_role, wait_for};

const BACK_WITHIN: Duration = Duration::from_secs(10);

pub(super) fn earlier_build() -> PathBuf {
    std::env::var_os("THRONG_BEFORE").map_or_else(binary, PathBuf::from)
}

/// A player who has just walked somewhere, so that only the save of an orderly stop has its place.
pub(super) struct Walker(Scout, Vec3);

impl Walker {
    pub(super) fn enter(servers: &str) -> Self {
        let scout = Scout::enter(servers);
        scout.diary().task = Task::Stroll;
        scout.until(|diary| diary.stays[0].last().unwrap().1.distance(diary.stays[0][0].1) > 0.3);
        scout.diary().task = Task::Stand;
        scout.until(|diary| {
            diary.stays[0].iter().rev().take(25).all(|it| it.1 == diary.stays[0].last().unwrap().1)
        });
        let place = scout.diary().stays[0].last().unwrap().1;
        Self(scout, place)
    }

    #[track_caller]
    pub(super) fn assert_is_back_in_its_place(&self) {
        self.0.until(|diary| {
            diary.closed.is_some() || diary.stays.len() > 1 && !diary.stays.last().unwrap().is_empty()
        });
        let diary = self.0.diary();
        assert_eq!(diary.closed, None);
        let place = diary.stays.last().unwrap().last().unwrap().1;
        assert!(place.distance(self.1) < 0.01, "it was at {}, and is at {place}", self.1);
    }
}

#[track_caller]
pub(super) fn assert_a_good_upgrade(how: &str, books: &impl Books, report: &Report) {
    let out = report.longest_outage_seconds;
    println!("| {how} | {} | {out:.1} s |", report.connected);
    assert_nothing_is_lost_or_doubled(books, report);
    for bot in &report.bots {
        assert!(bot.lost.iter().all(|lost| lost.experience <= bot.left.unwrap().experience), "{bot:?}");
    }
    assert!(out < BACK_WITHIN.as_secs_f64(), "a bot was out of play for {out} s");
}

#[test]
#[ignore = "needs a core"]
fn one_process_is_upgraded_and_its_players_come_back_by_themselves_with_all_that_they_had() {
    let folder = Folder::new();
    let [quic, http] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port().unwrap()));
    let serve = ["serve", "--json", "--quic", &quic, "--http", &http, "--set", "host.save_seconds=3600"];
    let old = folder.launch(folder.command(&earlier_build(), &serve));
    let load = Load::start(&folder, &old.url(), 12);
    for name in folder.sql("SELECT name FROM characters").concat() {
        for (asset, amount) in ENDOWMENT {
            let grant = ["admin", "--server", &old.url(), "grant", &name, asset, &amount.to_string()];
            assert!(folder.command(&earlier_build(), &grant).output().unwrap().status.success());
        }
    }
    let trades = "SELECT count(*) FROM audit JOIN operations ON operation = id
                  WHERE reason = 'trade' AND asset = 'item.fang'";
    let wait_for_a_trade = |before| wait_for(|| (folder.number(trades) > before).then_some(()));
    let walker = Walker::enter(&old.url());
    wait_for_a_trade(0);

    old.stop("TERM");
    let _new = folder.start(&serve);
    let before = folder.number(trades);
    walker.assert_is_back_in_its_place();
    wait_for_a_trade(before);

    let report = load.finish_in(&folder);
    assert!(report.bots.iter().all(|bot| bot.lost.len() == 1), "{:?}", report.bots);
    assert_a_good_upgrade("one process", &folder, &report);
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Wave {}
}

/// The start of a process with this build. It ends with whether it takes the cluster's content.
fn start(nats: &Nats, build: fn() -> (Services, Plugins)) -> JoinHandle<bool> {
    let url = format!("nats://127.0.0.1:{}", nats.port);
    spawn(move || {
        let (mut role, (services, plugins)) =
            (Role::parse("local", local_role().as_bytes()).unwrap(), build());
        role.set("a test", "bus.url", &url);
        running_game(&role, &services, plugins).unwrap().is_some()
    })
}

fn stock() -> (Services, Plugins) {
    (Services::stock(), Plugins::stock())
}

/// Three times as long as a start that finds nobody.
const WAITED: Duration = Duration::from_secs(4);

#[test]
#[ignore = "needs nats-server"]
fn a_build_with_other_rules_commands_or_tables_waits_until_the_running_realm_has_stopped() {
    let folder = Folder::new();
    let nats = Nats::configured(&folder.path("nats"), "").unwrap();
    let old =
        folder.serve(&["--bus", &format!("nats://127.0.0.1:{}", nats.port), "--store", "sqlite:realm.db"]);
    let builds: [fn() -> _; 3] = [
        || {
            let wave = |registry: &mut Registry| registry.command::<Wave>("wave", Delivery::Stream);
            (Services::stock(), Plugins::stock().with(wave))
        },
        || (Services::engine(), Plugins::stock()),
        || {
            let tables = Tables::new("pets").migration("CREATE TABLE pets (name TEXT)");
            (Services::stock().with(|registry| registry.tables(tables)), Plugins::stock())
        },
    ];
    let waiting = builds.map(|build| start(&nats, build));
    assert!(start(&nats, stock).join().unwrap(), "the same build joins meanwhile");
    sleep(WAITED);
    assert!(waiting.iter().all(|it| !it.is_finished()));
    old.stop("TERM");
    assert_eq!(waiting.map(|it| it.join().unwrap()), [false; 3]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_build_waits_while_processes_speak_another_version_on_its_bus() {
    let folder = Folder::new();
    let nats = Nats::configured(&folder.path("nats"), "").unwrap();
    let mut other = TcpStream::connect(("127.0.0.1", nats.port)).unwrap();
    write!(other, "CONNECT {{\"verbose\": false}}\r\n").unwrap();
    let waiting = start(&nats, stock);
    for _ in 0..20 {
        // A beat of version 1.
        write!(other, "PUB throng.to.{} 1\r\n\x01\r\n", Address::NODES).unwrap();
        sleep(WAITED / 20);
    }
    assert!(!waiting.is_finished());
    assert!(!waiting.join().unwrap());
}
