//! `throng cluster`: a whole cluster on this machine, with NATS and PostgreSQL of its own.

mod last_error;

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Context;
use serde_json::json;
use throng_faults::daemons::{Daemon, Nats, Postgres, SIGTERM, free_port, secret, write_private};

use self::last_error::LogTail;
use crate::serve::{address, page};
use crate::signals::Stop;

/// How soon a process that has ended is started again.
const WATCH: Duration = Duration::from_secs(1);

fn count() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(1..=32)
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that holds the database and every process's log
    #[arg(long, value_name = "DIR", default_value = "throng-cluster")]
    data: PathBuf,
    /// A folder with content/ and maps/, or a pack of one, in place of the stock game
    #[arg(long, value_name = "DIR")]
    assets: Option<PathBuf>,
    /// Where the first front process serves HTTP; port 0 picks a free port
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:8080")]
    http: SocketAddr,
    /// Processes that take logins
    #[arg(long, value_name = "N", value_parser = count(), default_value_t = 2)]
    fronts: u8,
    /// Processes that run maps
    #[arg(long, value_name = "N", value_parser = count(), default_value_t = 3)]
    hosts: u8,
    /// Processes that write to the database
    #[arg(long, value_name = "N", value_parser = count(), default_value_t = 2)]
    stores: u8,
    /// Override a setting in every role, as in balancer.max_players_per_instance=50
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the addresses as JSON, and no advice
    #[arg(long)]
    json: bool,
}

struct Process {
    name: String,
    http: SocketAddr,
    quic: SocketAddr,
    daemon: Daemon,
    log: LogTail,
}

/// Dropping it stops the processes, and then the servers.
struct Cluster {
    processes: Vec<Process>,
    nats: Nats,
    postgres: Postgres,
    server_logs: [LogTail; 2],
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.stop_processes();
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let folder = || args.data.display().to_string();
    fs::create_dir_all(&args.data).with_context(folder)?;
    let lock = File::create(args.data.join("lock")).with_context(folder)?;
    lock.try_lock().ok().with_context(|| format!("{}: another cluster is using it", folder()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // Before anything starts, so that an early Ctrl-C is also a clean stop.
    let stop = Stop::watch()?;

    let mut cluster = Cluster::start(&args, &stop)?;
    if !stop.is_requested() {
        announce(&cluster, &args)?;
    }
    while runtime.block_on(async { tokio::time::timeout(WATCH, stop.requested()).await }).is_err() {
        cluster.revive();
    }
    tracing::info!("stopping: saving everyone");
    let failures = cluster.stop_processes();
    drop(cluster);
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n"));
    tracing::info!("stopped");
    Ok(())
}

fn announce(cluster: &Cluster, args: &Args) -> anyhow::Result<()> {
    let front = cluster.processes.iter().find(|it| it.name == "front-1").context("there is no front")?;
    let processes = cluster.processes.iter();
    let processes = processes.map(|it| json!({"name": it.name, "pid": it.daemon.id(), "http": it.http}));
    let ready = json!({"quic": front.quic, "http": front.http, "processes": processes.collect::<Vec<_>>()});
    writeln!(std::io::stdout(), "{ready}").context("cannot print the addresses")?;
    if !args.json {
        tracing::info!("ready: play at {}; the logs are in {}", page::url(front.http), args.data.display());
    }
    Ok(())
}

impl Cluster {
    /// Waits until it is ready, or is to stop.
    fn start(args: &Args, stop: &Stop) -> anyhow::Result<Self> {
        let server_logs =
            ["nats/nats.log", "postgres/postgres.log"].map(|log| LogTail::new(args.data.join(log)));
        let nats = Nats::start(&args.data.join("nats"))?;
        let postgres = Postgres::start(&args.data.join("postgres"))?;
        // In the environment, where other users cannot read them.
        let token_file = args.data.join("admin.token");
        let kept = || fs::read_to_string(&token_file).map(|token| token.trim().to_owned());
        let token = std::env::var("THRONG_CONSOLE__TOKEN").or_else(|_| kept()).or_else(|_| secret())?;
        write_private(&token_file, &format!("{token}\n"))?;
        let secrets = [
            ("THRONG_BUS__URL", nats.url()),
            ("THRONG_STORE__URL", postgres.url()),
            ("THRONG_CONSOLE__TOKEN", token),
        ];
        write_environment(&args.data.join("cluster.env"), &secrets)?;
        let mut cluster = Self { processes: Vec::new(), nats, postgres, server_logs };

        let loopback = || free_port().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        for (role, count) in
            [("store", args.stores), ("hub", 2), ("host", args.hosts), ("front", args.fronts)]
        {
            for number in 1..=count {
                let name = format!("{role}-{number}");
                let http = match name == "front-1" {
                    true if args.http.port() != 0 => args.http,
                    true => SocketAddr::new(args.http.ip(), free_port()?),
                    false => loopback()?,
                };
                let quic = loopback()?;
                let mut command = Command::new(std::env::current_exe()?);
                command.args(["serve", "--json", "--role", role, "--data"]).arg(&args.data);
                command.args(["--http", &http.to_string(), "--quic", &quic.to_string()]);
                command.args(["--set", &format!("node.name={name}")]);
                // `--set` would win over the operator's variable.
                if std::env::var_os("THRONG_ACCOUNT__GUESTS").is_none() {
                    command.args(["--set", "account.guests=unless_provider"]);
                }
                args.set.iter().for_each(|setting| _ = command.args(["--set", setting]));
                args.assets.iter().for_each(|assets| _ = command.arg("--assets").arg(assets));
                command.envs(secrets.clone());
                let log = args.data.join(format!("{name}.log"));
                let (mut daemon, log) = (Daemon::new(command, &log, SIGTERM)?, LogTail::new(log));
                // Another realm at this address would answer in its place.
                std::net::TcpListener::bind(http).with_context(|| {
                    format!("cannot listen for HTTP on {http}; choose another address with --http")
                })?;
                daemon.spawn()?;
                cluster.processes.push(Process { name, http, quic, daemon, log });
            }
        }
        // First that each is up, since none is ready while another has failed.
        for route in ["/healthz", "/readyz"] {
            for Process { name, http, daemon, log, .. } in &mut cluster.processes {
                let waited = daemon.wait_until(|| stop.is_requested() || is_ok(*http, route));
                anyhow::ensure!(
                    daemon.is_running(),
                    "{name} did not start: {}",
                    log.explain(daemon.status())
                );
                waited?;
            }
        }
        Ok(cluster)
    }

    /// Does what a service manager would.
    fn revive(&mut self) {
        let [nats_log, postgres_log] = &mut self.server_logs;
        let servers = [
            ("nats", &mut self.nats.daemon, nats_log),
            ("postgres", &mut self.postgres.daemon, postgres_log),
        ];
        let processes = self.processes.iter_mut().map(|it| (&*it.name, &mut it.daemon, &mut it.log));
        for (name, daemon, log) in servers.into_iter().chain(processes) {
            if !daemon.is_running() {
                let cause = log.explain(daemon.status());
                match daemon.spawn() {
                    Ok(()) => {
                        tracing::warn!(pid = daemon.id(), "{name} ended, and was started again: {cause}")
                    }
                    Err(error) => tracing::error!("{name} ended, and cannot be started again: {error}"),
                }
            }
        }
    }

    /// The stores go last, so that the others can save. Says why, of each that exits with an error.
    fn stop_processes(&mut self) -> Vec<String> {
        let (stores, others): (Vec<_>, Vec<_>) =
            self.processes.drain(..).partition(|it| it.name.starts_with("store"));
        let mut failures = Vec::new();
        for group in [others, stores] {
            // Together, or hosts would hand their maps to one another, and wait for a missing store in turn.
            group.iter().for_each(|process| process.daemon.signal(SIGTERM));
            for Process { name, mut daemon, mut log, .. } in group {
                daemon.end(SIGTERM);
                // One that SIGTERM has killed had not begun to listen for it, and so held nothing.
                if daemon.status().is_some_and(|status| !status.success() && status.signal() != Some(SIGTERM))
                {
                    failures.push(format!("{name} did not stop cleanly: {}", log.explain(daemon.status())));
                }
            }
        }
        failures
    }
}

/// For a process that is started by hand to join.
fn write_environment(path: &Path, variables: &[(&str, String)]) -> std::io::Result<()> {
    let line = |(name, value): &(&str, String)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
    write_private(path, &variables.iter().map(line).collect::<String>())
}

fn is_ok(http: SocketAddr, route: &str) -> bool {
    ureq::get(format!("http://{http}{route}"))
        .config()
        .proxy(None)
        .timeout_global(Some(WATCH))
        .build()
        .call()
        .is_ok()
}
