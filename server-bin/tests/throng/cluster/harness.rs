//! Starts a cluster from the stock roles, puts bots on it, and does things to its processes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use throng_bots::Report;
use throng_faults::daemons::{Daemon, Nats, Postgres, SIGKILL, SIGTERM, free_port, secret};

use crate::process::{Folder, binary, wait_for};

/// What each bot is given to trade.
pub(super) const ENDOWMENT: [(&str, i64); 2] = [("gold", 1000), ("item.fang", 2)];

pub(crate) fn bot_count() -> usize {
    std::env::var("THRONG_TEST_BOTS")
        .map_or(1000, |count| count.parse::<usize>().unwrap().next_multiple_of(4))
}

fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(std::time::Duration::from_secs(60))).build().new_agent()
}

/// `None` if nothing answers.
pub(crate) fn get(url: &str) -> Option<(u16, String)> {
    read(agent().get(url).call().ok()?)
}

fn read(mut response: ureq::http::Response<ureq::Body>) -> Option<(u16, String)> {
    let body = response.body_mut().read_to_vec().ok()?;
    Some((response.status().as_u16(), String::from_utf8_lossy(&body).into()))
}

pub(crate) struct Node {
    pub(crate) daemon: Daemon,
    pub(crate) url: String,
}

/// Its processes are named `front-1`, `host-3` and so on. Dropping it kills them all.
pub(crate) struct Cluster {
    pub(crate) nodes: BTreeMap<String, Node>,
    pub(crate) nats: Nats,
    pub(crate) postgres: Postgres,
    pub(crate) token: String,
    pub(crate) folder: Folder,
    /// What the processes that are added run.
    program: PathBuf,
}

/// Where a process listens, and the URLs of its bus and its database.
pub(super) struct Site(pub(super) Ipv4Addr, pub(super) String, pub(super) String);

impl Drop for Cluster {
    fn drop(&mut self) {
        self.nodes.values_mut().for_each(|node| node.daemon.end(SIGKILL));
        if std::thread::panicking() {
            for name in self.nodes.keys().map(String::as_str).chain(["bots"]) {
                let log = self.log(name);
                let lines: Vec<_> =
                    log.lines().filter(|it| !it.contains("DEBUG") && !it.contains("found a")).collect();
                lines[lines.len().saturating_sub(12)..]
                    .iter()
                    .for_each(|line| eprintln!("{name}: {line:.300}"));
            }
        }
    }
}

impl Cluster {
    /// Each setting is as `--set` takes it, and goes to every process.
    pub(crate) fn start(settings: &[&str]) -> Self {
        Self::start_in(Folder::new(), 3, &[], settings)
    }

    pub(crate) fn start_in(folder: Folder, hosts: usize, args: &[&str], settings: &[&str]) -> Self {
        Self::start_of(binary(), folder, hosts, args, settings)
    }

    pub(super) fn start_of(
        program: PathBuf,
        folder: Folder,
        hosts: usize,
        args: &[&str],
        settings: &[&str],
    ) -> Self {
        let (nats, postgres) = (Nats::start(&folder.path("nats")), Postgres::start(&folder.path("postgres")));
        let mut cluster = Self::empty(folder, nats.unwrap(), postgres.unwrap());
        cluster.program = program;
        let site = Site(Ipv4Addr::LOCALHOST, cluster.nats.url(), cluster.postgres.url());
        for (role, count) in [("store", 2), ("hub", 2), ("host", hosts), ("front", 2)] {
            (1..=count).for_each(|number| cluster.add(role, number, &site, args, settings));
        }
        cluster.wait_until_ready();
        cluster
    }

    pub(super) fn empty(folder: Folder, nats: Nats, postgres: Postgres) -> Self {
        Self { nodes: BTreeMap::new(), nats, postgres, token: secret().unwrap(), folder, program: binary() }
    }

    pub(super) fn add(&mut self, role: &str, number: usize, site: &Site, args: &[&str], settings: &[&str]) {
        let (name, Site(address, bus, store)) = (format!("{role}-{number}"), site);
        let [http, quic] = [(); 2].map(|()| format!("{address}:{}", free_port().unwrap()));
        let mut command =
            self.folder.command(&self.program, &["serve", "--role", role, "--http", &http, "--quic", &quic]);
        command.args(["--log", "debug", "--log-format", "json", "--json", "--set", "account.guests=true"]);
        command.args(args).args(settings.iter().flat_map(|setting| ["--set", setting]));
        command.envs([
            ("THRONG_NODE__NAME", &name),
            ("THRONG_BUS__URL", bus),
            ("THRONG_STORE__URL", store),
            ("THRONG_CONSOLE__TOKEN", &self.token),
        ]);
        let mut daemon = Daemon::new(command, &self.folder.path(&format!("{name}.log")), SIGKILL).unwrap();
        daemon.spawn().unwrap();
        self.nodes.insert(name, Node { daemon, url: format!("http://{http}") });
    }

    /// Until every process is ready, and knows all the others.
    #[track_caller]
    pub(crate) fn wait_until_ready(&self) {
        for name in self.nodes.keys() {
            let knows_all = || self.metric(name, "throng_nodes") == self.nodes.len() as f64;
            wait_for(|| self.get(name, "/readyz").filter(|answer| answer.0 == 200 && knows_all()));
        }
    }

    pub(crate) fn daemon(&mut self, name: &str) -> &mut Daemon {
        &mut self.nodes.get_mut(name).unwrap().daemon
    }

    pub(crate) fn named(&self, role: &str) -> Vec<String> {
        self.nodes.keys().filter(|name| name.starts_with(role)).cloned().collect()
    }

    /// What clients are given: the fronts' addresses.
    pub(crate) fn servers(&self) -> String {
        self.named("front").iter().map(|name| &*self.nodes[name].url).collect::<Vec<_>>().join(",")
    }

    pub(crate) fn get(&self, name: &str, route: &str) -> Option<(u16, String)> {
        let request = agent().get(format!("{}{route}", self.nodes[name].url));
        read(request.header("Authorization", format!("Bearer {}", self.token)).call().ok()?)
    }

    #[track_caller]
    pub(crate) fn metric(&self, name: &str, metric: &str) -> f64 {
        let text = self.get(name, "/metrics").unwrap().1;
        let value = text.lines().find_map(|line| line.strip_prefix(metric)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {metric} in {text}")).parse().unwrap()
    }

    /// Over the processes of a role, which must all be running.
    #[track_caller]
    pub(crate) fn total(&self, role: &str, metric: &str) -> f64 {
        self.named(role).iter().map(|name| self.metric(name, metric)).sum()
    }

    pub(crate) fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path(&format!("{name}.log"))).unwrap_or_default()
    }

    /// The console's answer, if it carried the order out.
    pub(crate) fn order(&self, name: &str, order: &Value) -> Result<Value, String> {
        let request = agent().post(format!("{}/admin/api", self.nodes[name].url));
        let mut response = request
            .header("Authorization", format!("Bearer {}", self.token))
            .send(order.to_string())
            .unwrap();
        let body = response.body_mut().read_to_string().unwrap();
        if response.status() == 200 { Ok(serde_json::from_str(&body).unwrap()) } else { Err(body) }
    }

    /// The rows, each split into its columns.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        let output = Command::new("psql")
            .args(["-XAtc", sql, &self.postgres.url()])
            .output()
            .expect("psql is missing");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().map(|row| row.split('|').map(String::from).collect()).collect()
    }

    #[track_caller]
    pub(crate) fn number(&self, sql: &str) -> i64 {
        self.sql(sql)[0][0].parse().unwrap()
    }

    /// The ids of the map instances that a host has opened.
    pub(crate) fn instances(&self, host: &str) -> BTreeSet<u64> {
        let log = self.log(host);
        let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines
            .filter(|line| line["message"] == "opened a map instance")
            .filter_map(|it| it["instance"].as_u64())
            .collect()
    }

    /// The characters that the store says a host holds.
    pub(crate) fn residents(&self, host: &str) -> BTreeSet<String> {
        let instances = self.instances(host);
        let rows = self.sql("SELECT name, owner FROM characters WHERE owner IS NOT NULL").into_iter();
        rows.filter(|row| instances.contains(&row[1].parse().unwrap())).map(|row| row[0].clone()).collect()
    }

    #[track_caller]
    pub(crate) fn host_of(&self, character: &str) -> String {
        self.named("host").into_iter().find(|host| self.residents(host).contains(character)).unwrap()
    }

    /// Runs `throng bots` to its end. `args` are split at spaces.
    #[track_caller]
    pub(crate) fn bots(&self, args: &str) -> Value {
        let servers = self.servers();
        self.folder
            .json(&["bots", "--server", &servers].into_iter().chain(args.split(' ')).collect::<Vec<_>>())
    }

    /// A cluster whose maps take a quarter of the bots each, and the bots on it, whispering and trading.
    pub(crate) fn under_load() -> (Self, Load) {
        Self::under_load_with(&[])
    }

    pub(crate) fn under_load_with(settings: &[&str]) -> (Self, Load) {
        let count = bot_count();
        let limit = format!("balancer.max_players_per_instance={}", count / 4);
        // On a busy machine frames are slow whatever the load, and the queue would shut.
        let busy = std::env::var_os("THRONG_TEST_BOTS").map(|_| "balancer.close_frame_ms=60000");
        let cluster = Self::start(&settings.iter().copied().chain([&*limit]).chain(busy).collect::<Vec<_>>());
        let load = Load::start(&cluster.folder, &cluster.servers(), count);
        cluster.set_trading();
        (cluster, load)
    }

    /// Gives every character something to trade, and waits until they do.
    pub(super) fn set_trading(&self) {
        let names = self.sql("SELECT name FROM characters").concat();
        std::thread::scope(|scope| {
            for share in names.chunks(32) {
                scope.spawn(|| share.iter().for_each(|name| self.endow(name)));
            }
        });
        self.wait_for_trades();
    }

    fn endow(&self, name: &str) {
        for (asset, amount) in ENDOWMENT {
            let grant = json!({"command": "grant", "name": name, "asset": asset, "amount": amount});
            // A busy store may refuse the look-up that comes before a grant.
            wait_for(|| match self.order("hub-1", &grant) {
                Err(refusal) if refusal.contains("too far behind") => None,
                answer => Some(answer.unwrap()),
            });
        }
    }

    /// Until there have been as many further trades as a tenth of the bots.
    #[track_caller]
    pub(crate) fn wait_for_trades(&self) {
        let trades =
            || self.number("SELECT count(*) FROM operations WHERE reason = 'trade' AND refusal IS NULL");
        let goal = trades() + bot_count().div_ceil(10) as i64;
        wait_for(|| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            (trades() >= goal).then_some(())
        });
    }

    /// Every line is JSON, none holds a secret, and nothing has panicked.
    #[track_caller]
    pub(crate) fn assert_clean_logs(&self) {
        let password = |url: String| url.split([':', '@']).nth(2).unwrap().to_owned();
        let forbidden =
            [password(self.nats.url()), password(self.postgres.url()), self.token.clone(), "panic".into()];
        for name in self.nodes.keys() {
            for line in self.log(name).lines() {
                assert!(serde_json::from_str::<Value>(line).is_ok(), "{name}: {line}");
                assert!(forbidden.iter().all(|word| !line.contains(word)), "{name}: {line}");
            }
        }
    }
}

/// A running `throng bots`.
pub(crate) struct Load {
    daemon: Daemon,
    count: usize,
}

impl Load {
    /// Waits until they have entered. They whisper and trade until they are told to leave.
    pub(super) fn start(folder: &Folder, servers: &str, count: usize) -> Self {
        let args =
            ["bots", "--json", "--script", "social", "--seconds", "604800", "--count", &count.to_string()];
        let (mut command, log) = (folder.throng(&args), folder.path("bots.log"));
        command.args(["--server", servers]);
        let mut daemon = Daemon::new(command, &log, SIGKILL).unwrap();
        daemon.spawn().unwrap();
        let entered = format!("{count} of {count} bots have entered");
        wait_for(|| fs::read_to_string(&log).unwrap().contains(&entered).then_some(()));
        Self { daemon, count }
    }

    /// Has them leave. None may have had an error.
    #[track_caller]
    pub(crate) fn finish(self, cluster: &Cluster) -> Report {
        self.finish_in(&cluster.folder)
    }

    #[track_caller]
    pub(super) fn finish_in(mut self, folder: &Folder) -> Report {
        self.daemon.end(SIGTERM);
        let log = fs::read_to_string(folder.path("bots.log")).unwrap();
        let report: Report =
            serde_json::from_str(log.lines().rfind(|line| line.starts_with('{')).unwrap()).unwrap();
        let Report {
            connected, errors, error_causes, trades, whispers, longest_outage_seconds: outage, ..
        } = &report;
        println!(
            "{connected} bots: {trades} sides of trades, {whispers} whispers, longest outage {outage} s"
        );
        assert_eq!((*connected, *errors), (self.count, 0), "{error_causes:?}");
        report
    }
}
