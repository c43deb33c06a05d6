//! The plaza over real QUIC: a `throng serve` process on loopback, and bots in this one.
//!
//! The server's CPU time and memory are read from `/proc`, so this runs on Linux only.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};
use throng_bots::{Options, Script};
use throng_client::Server;

/// The kernel gives CPU time in these parts of a second, whatever its own timer is.
const USER_HZ: f64 = 100.0;
/// Memory is sampled this many times after the first.
const MEMORY_SAMPLES: u32 = 30;

/// What a run found, from when all bots had entered.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How long it was measured.
    pub seconds: f64,
    /// What the bots saw: state packets a second, entities in view, errors.
    pub bots: throng_bots::Report,
    /// Steps that reached the server, for each bot and second.
    pub inputs_hz: f64,
    /// The share of the steps sent that never reached it.
    pub inputs_lost: f64,
    /// The mean size of a state packet.
    pub state_bytes: f64,
    /// The share of state packets that congestion or overload made smaller.
    pub throttled: f64,
    /// The whole server process's CPU time, in microseconds, for each state packet: a client and a tick.
    pub server_us_per_client_tick: f64,
    /// The same for the bots.
    pub bots_us_per_client_tick: f64,
    /// The server's resident memory over time, as seconds and bytes.
    pub resident: Vec<(f64, u64)>,
}

/// What `benches/peers/udp-floor` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Floor {
    /// CPU time in microseconds for one datagram out and one in.
    pub cpu_us_per_client_tick: f64,
}

/// Runs the plain-UDP floor, whose binary is at `program`.
pub fn floor(program: &Path, clients: usize, seconds: u32) -> Result<Floor> {
    let arguments = ["--clients", &clients.to_string(), "--seconds", &seconds.to_string()];
    let output = Command::new(program).args(arguments).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {}", program.display()))?;
    ensure!(output.status.success(), "{} failed: {}", program.display(), output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Starts the `throng` binary at `program`, and has `clients` bots play in its plaza.
pub fn run(program: &Path, clients: usize, seconds: u32) -> Result<Report> {
    let data = tempfile::tempdir()?;
    let realm = Realm::start(program, data.path())?;
    let duration = Duration::from_secs(seconds.into());
    let (mut first, mut last, mut resident) = (None, None, Vec::new());
    let mut sample = |played: Duration| -> Result<()> {
        if first.is_none() {
            first = Some(realm.sample()?);
        }
        if played >= duration * resident.len() as u32 / MEMORY_SAMPLES {
            resident.push((played.as_secs_f64(), realm.resident()?));
        }
        if played >= duration {
            last = Some(realm.sample()?);
        }
        Ok(())
    };
    let mut sampled = Ok(());
    let bots = throng_bots::run(
        &Server::discover(&realm.url)?,
        &Options::new(Script::Plaza, clients, duration),
        |progress| {
            sampled = progress.played.map_or(Ok(()), &mut sample);
            sampled.is_ok()
        },
    )?;
    sampled?;
    let (first, last) =
        first.zip(last).with_context(|| format!("the bots ended early: {:?}", bots.error_causes))?;

    let grown = |name| Ok::<_, anyhow::Error>(last.counter(name)? - first.counter(name)?);
    let (received, lost, packets) =
        (grown("inputs_received")?, grown("inputs_lost")?, grown("state_packets")?);
    ensure!(received > 0.0 && packets > 0.0, "the server took no input or sent no state");
    let seconds = (last.time - first.time).as_secs_f64();
    Ok(Report {
        seconds,
        inputs_hz: received / seconds / clients as f64,
        inputs_lost: lost / (received + lost),
        state_bytes: grown("state_bytes")? / packets,
        throttled: (grown("congested_ticks")? + grown("overloaded_ticks")?).min(packets) / packets,
        server_us_per_client_tick: (last.server_cpu - first.server_cpu) * 1e6 / packets,
        bots_us_per_client_tick: last.own_cpu.duration_since(first.own_cpu).as_secs_f64() * 1e6 / packets,
        resident,
        bots,
    })
}

struct Sample {
    time: Instant,
    server_cpu: f64,
    own_cpu: ProcessTime,
    metrics: String,
}

impl Sample {
    fn counter(&self, name: &str) -> Result<f64> {
        let name = format!("throng_net_{name}_total ");
        let value = self.metrics.lines().find_map(|line| line.strip_prefix(&name)?.parse().ok());
        value.with_context(|| format!("/metrics has no {name}"))
    }
}

/// The server's process, which is killed when this is dropped.
struct Realm {
    process: Child,
    url: String,
}

impl Realm {
    fn start(program: &Path, data: &Path) -> Result<Self> {
        let process = Command::new(program)
            .args([
                "serve",
                "--json",
                "--log",
                "warn",
                "--quic",
                "127.0.0.1:0",
                "--http",
                "127.0.0.1:0",
                // The crowd is to show what a gateway does at its limit, so the queue must not protect it.
                "--set",
                "balancer.gateway_load_percent=100",
                "--data",
            ])
            .arg(data)
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let (mut realm, mut line) = (Self { process, url: String::new() }, String::new());
        BufReader::new(realm.process.stdout.as_mut().context("the server has no output")?)
            .read_line(&mut line)?;
        let ready: serde_json::Value = serde_json::from_str(&line).context("the server did not start")?;
        realm.url = format!("http://{}", ready["http"].as_str().context("the server named no HTTP address")?);
        Ok(realm)
    }

    fn status(&self, file: &str) -> Result<String> {
        let path = format!("/proc/{}/{file}", self.process.id());
        fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
    }

    fn sample(&self) -> Result<Sample> {
        let request = ureq::get(format!("{}/metrics", self.url)).config().proxy(None).build();
        let metrics = request.call()?.into_body().read_to_string()?;
        let stat = self.status("stat")?;
        // The 14th and 15th fields, counted from behind the name, which may have spaces in it.
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        let server_cpu = times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / USER_HZ;
        Ok(Sample { time: Instant::now(), server_cpu, own_cpu: ProcessTime::now(), metrics })
    }

    fn resident(&self) -> Result<u64> {
        crate::process_memory(&self.process.id().to_string(), "VmRSS:").context("the server has ended")
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
