//! Every benchmark beside its peer: Markdown tables on standard output, and the charts.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, de::DeserializeOwned};
use throng_benches::{
    chart::{self, Series},
    crowd::{self, Options, Report, Shed, Workload},
    navigation, sockets,
};

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const CROWDS: [usize; 5] = [250, 1000, 2500, 5000, 10_000];
/// The crowds whose errors are shown, and the share of packets that their second run loses.
const SHOWN: ([usize; 3], f64) = ([1000, 5000, 10_000], 0.05);
/// Avatars, and ticks to time: the larger take a second each.
const PEER_CROWDS: [(usize, usize); 4] = [(250, 200), (500, 60), (1000, 20), (2000, 5)];
const BANDS: &str = "to 5 m | 5 to 10 m | 10 to 20 m | 20 to 40 m | beyond 40 m";
/// Where each of those is drawn in the chart.
const BAND_METRES: [usize; 5] = [3, 8, 15, 30, 50];
/// Twice the load that fits a tick on one thread.
const OVERLOADS: [(Workload, usize); 2] = [(Workload::Wilds, 4000), (Workload::Brawl, 6000)];
const ROUNDS: usize = 3;
const BOTS: usize = 1500;
/// The search for the most bots that hold goes up by this many, for this long each.
const BOTS_STEP: (usize, u32) = (500, 30);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Plaza,
    Workloads,
    Threads,
    Overload,
    Navigation,
    Sockets,
}

/// Runs every benchmark beside its peer, prints the tables and draws the chart.
#[derive(Parser)]
struct Args {
    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
    /// Where the chart of CPU time goes, with that of errors beside it as error.svg [default: docs/crowd.svg]
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Seconds of the real-socket run
    #[arg(long, default_value_t = 300)]
    seconds: u32,
    /// More meshes to time navigation on
    #[arg(long)]
    mesh: Vec<PathBuf>,
    /// Each crowd runs in a process of its own, so that its memory can be told
    #[arg(long, hide = true)]
    child: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Deserialize)]
struct Peer {
    avatars: usize,
    tick_ms_median: f64,
    bytes_per_client_tick: f64,
    converged: bool,
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(output.stdout)
}

fn json<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    Ok(serde_json::from_slice(&output(command)?)?)
}

/// Builds the package in a folder of the workspace, and returns its binary.
fn build(folder: &str) -> Result<PathBuf> {
    eprintln!("building {folder}");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics"]);
    let messages = output(cargo.current_dir(Path::new(WORKSPACE).join(folder)))?;
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<serde_json::Value>();
    let binary = messages.filter_map(|message| Some(message.ok()?["executable"].as_str()?.into())).last();
    binary.with_context(|| format!("{folder} has no binary"))
}

fn ours(options: Options) -> Result<Report> {
    eprintln!("{options:?}");
    let report: Report =
        json(Command::new(std::env::current_exe()?).arg("--child").arg(serde_json::to_string(&options)?))?;
    ensure!(report.converged, "the replicas did not converge");
    Ok(report)
}

fn table(title: &str, columns: &str, rows: impl IntoIterator<Item = String>) {
    println!("\n### {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
    rows.into_iter().for_each(|row| println!("| {row} |"));
}

/// The median run of each size, by `key`: the size and the time.
fn medians<T: Clone>(mut runs: Vec<T>, key: impl Fn(&T) -> (usize, f64)) -> Vec<T> {
    runs.sort_by(|a, b| key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
    runs.chunk_by(|a, b| key(a).0 == key(b).0).map(|runs| runs[runs.len() / 2].clone()).collect()
}

fn errors(run: &Report) -> String {
    let metres = |metres: Option<f64>| metres.map_or("∞".into(), |metres| format!("{metres:.2}"));
    run.drawn_error
        .iter()
        .map(|band| format!(" | {} / {}", metres(band.mean_m), metres(band.p95_m)))
        .collect()
}

fn error_chart(runs: &[&Report], path: &Path) -> Result<()> {
    let lines = [("1,000 avatars", "#8fb3d1"), ("5,000 avatars", "#4a7fae"), ("10,000 avatars", "#12406b")];
    let series = runs.iter().zip(lines).map(|(run, (label, colour))| {
        let bands = run.drawn_error.iter().zip(BAND_METRES);
        Series {
            label,
            colour,
            points: bands.map(|(band, metres)| (metres, band.p95_m.unwrap_or(f64::MAX))).collect(),
        }
    });
    let svg = chart::svg(&chart::ERRORS, &Vec::from_iter(series))?;
    std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
}

fn plaza(chart: &Path) -> Result<()> {
    let replicon = build("benches/peers/replicon")?;
    let (mut budgeted, mut full, mut peers) = (Vec::new(), Vec::new(), Vec::<Peer>::new());
    // A machine's speed drifts. Each size runs in several rounds, beside the peer, and its median run counts.
    for _ in 0..ROUNDS {
        for avatars in CROWDS {
            budgeted.push(ours(Options::new(Workload::Festival, avatars))?);
        }
        for (avatars, ticks) in PEER_CROWDS {
            eprintln!("bevy_replicon, {avatars} avatars");
            peers.push(json(Command::new(&replicon).args([avatars.to_string(), ticks.to_string()]))?);
            full.push(ours(Options { full_rate: true, ..Options::new(Workload::Plaza, avatars) })?);
        }
    }
    let lossy = SHOWN.0[1..]
        .iter()
        .map(|&avatars| ours(Options { loss: SHOWN.1, ..Options::new(Workload::Festival, avatars) }));
    let lossy: Vec<_> = lossy.collect::<Result<_>>()?;
    ensure!(peers.iter().all(|peer| peer.converged), "bevy_replicon's clients did not converge");
    let [budgeted, full] =
        [budgeted, full].map(|runs| medians(runs, |run| (run.avatars, run.tick_ms_median)));
    let peers = medians(peers, |peer| (peer.avatars, peer.tick_ms_median));

    let rows = full.iter().map(|run| {
        let (ms, bytes) = (run.tick_ms_median, run.bytes_per_client_tick);
        let peer = peers.iter().find(|peer| peer.avatars == run.avatars).map_or("| | |".into(), |peer| {
            let (their_ms, their_bytes) = (peer.tick_ms_median, peer.bytes_per_client_tick);
            format!(
                "{their_ms:.1} | {their_bytes:.0} | {:.0}x | {:.0}%",
                their_ms / ms,
                100.0 * bytes / their_bytes
            )
        });
        format!("{} | {ms:.2} | {bytes:.0} | {peer}", run.avatars)
    });
    let columns =
        "avatars | ms | bytes a client | bevy_replicon ms | its bytes | less CPU | share of its bytes";
    table("Full rate", columns, rows);

    let rows = budgeted.iter().map(|run| {
        format!(
            "{} | {:.2} | {:.2} | {:.2} | {:.1} | {:.2} | {:.2} | {} | {:.1} | {:.1} | {:.1}",
            run.avatars,
            run.tick_ms_median,
            run.tick_ms_p99,
            run.tick_ms_median / peers[0].tick_ms_median,
            run.bytes_per_client_tick * 30.0 / 1000.0,
            run.staleness[1].max_ms.max(run.staleness[2].max_ms) / 1000.0,
            run.stalest_ms / 1000.0,
            run.memory_per_client.map_or(String::new(), |bytes| format!("{:.0}", bytes / 1000.0)),
            run.near_view_s,
            run.first_view_s,
            run.filling_ms_p99,
        )
    });
    let columns = "avatars | ms | p99 ms | over bevy_replicon at 250 | KB/s a client | change within 10 m, s \
                   | change anywhere, s | KB a client | near view s | first view s | p99 ms while filling";
    table("Budgeted", columns, rows);

    let shown: Vec<_> = budgeted.iter().filter(|run| SHOWN.0.contains(&run.avatars)).collect();
    let whole = shown.iter().map(|run| format!("{} | none{}", run.avatars, errors(run)));
    let lossy = lossy.iter().map(|run| format!("{} | {}%{}", run.avatars, 100.0 * SHOWN.1, errors(run)));
    table("Drawn error in m, mean / p95", &format!("avatars | lost | {BANDS}"), whole.chain(lossy));
    error_chart(&shown, &chart.with_file_name("error.svg"))?;
    let error = budgeted.iter().chain(&full).map(|run| run.position_error_cm).fold(0.0, f64::max);
    println!("\nAt full rate and at rest, positions are within {error:.1} cm.");

    let points = |runs: &[Report]| runs.iter().map(|run| (run.avatars, run.tick_ms_median)).collect();
    let theirs = peers.iter().map(|peer| (peer.avatars, peer.tick_ms_median)).collect();
    let svg = chart::svg(
        &chart::TICKS,
        &[
            Series { label: "bevy_replicon, full rate", colour: "#b3541e", points: theirs },
            Series { label: "Throng, full rate", colour: "#5b8db8", points: points(&full) },
            Series { label: "Throng, 34 KB/s", colour: "#12406b", points: points(&budgeted) },
        ],
    )?;
    std::fs::write(chart, svg).with_context(|| format!("cannot write {}", chart.display()))
}

fn workloads() -> Result<()> {
    let (mut rows, mut drawn) = (Vec::new(), Vec::new());
    for (workload, avatars) in [(Workload::Brawl, 3000), (Workload::World, 2000), (Workload::Wilds, 2000)] {
        let run = ours(Options::new(workload, avatars))?;
        let Report {
            entities, awake, events, tick_ms_median, tick_ms_p99, sim_ms_median, empty_tick_us, ..
        } = run;
        let (kilobytes, errors) = (run.bytes_per_client_tick * 30.0 / 1000.0, errors(&run));
        drawn.push(format!("{workload:?}{errors}"));
        rows.push(format!(
            "{workload:?} | {avatars} | {entities} | {awake:.0} | {events:.0} | {tick_ms_median:.1} | {tick_ms_p99:.1} \
             | {sim_ms_median:.1} | {kilobytes:.1} | {empty_tick_us:.0}"
        ));
    }
    let columns = "workload | players | entities | turns a tick | events a tick | ms | p99 ms | simulation ms \
                   | KB/s a client | µs with no players";
    table("World and brawl", columns, rows);
    table("Their drawn error in m, mean / p95", &format!("workload | {BANDS}"), drawn);
    Ok(())
}

fn threads() -> Result<()> {
    let mut rows = Vec::new();
    for (workload, avatars) in [(Workload::Wilds, 2000), (Workload::Brawl, 3000)] {
        let one = ours(Options::new(workload, avatars))?;
        let two = ours(Options { threads: 2, ..Options::new(workload, avatars) })?;
        let serial = two.sim_serial_ms / one.sim_ms_median;
        let [eight, many] = [8.0, 32.0].map(|cores| 1.0 / (serial + (1.0 - serial) / cores));
        rows.push(format!(
            "{workload:?} | {:.1} | {:.1} | {:.1} | {:.2}x | {:.2}x | {:.1}% | {eight:.1}x | {many:.1}x",
            one.tick_ms_median,
            two.tick_ms_median,
            two.tick_ms_p99,
            one.tick_ms_median / two.tick_ms_median,
            one.sim_ms_median / two.sim_ms_median,
            serial * 100.0,
        ));
    }
    let columns = "workload | ms on one | ms on two | p99 ms on two | gain | the simulation's gain | its serial share \
                   | its bound on 8 cores | on 32";
    table("Threads", columns, rows);
    Ok(())
}

fn overload() -> Result<()> {
    let mut rows = Vec::new();
    for (workload, avatars) in OVERLOADS {
        let thinking = workload.is_open_country().then_some(("thinking too", Some(Shed::Thinking)));
        for (name, shed) in
            [("nothing", None), ("far detail", Some(Shed::Detail))].into_iter().chain(thinking)
        {
            let run = ours(Options { shed, ticks: 300, ..Options::new(workload, avatars) })?;
            let Report { tick_ms_median: ms, sim_ms_median, bytes_per_client_tick: bytes, .. } = run;
            let pace = (1e5 / 30.0 / ms).min(100.0);
            rows.push(format!(
                "{workload:?}, {avatars} | {name} | {ms:.1} | {sim_ms_median:.1} | {bytes:.0} | {pace:.0}%{}",
                errors(&run)
            ));
        }
    }
    table(
        "Overload",
        &format!("workload | given up | ms | simulation ms | bytes a client | pace | {BANDS}"),
        rows,
    );
    Ok(())
}

fn navigation(meshes: &[PathBuf]) -> Result<()> {
    eprintln!("navigation");
    let navigation::Report { maps, landscape, crossing } = navigation::measure(meshes, 4000.0)?;
    let rows = maps.into_iter().chain([landscape]).map(|run| {
        let navigation::Queries { map, triangles, bake_s, path_us, step_us, sight_us, .. } = run;
        format!("{map} | {triangles} | {bake_s:.2} | {path_us:.2} | {step_us:.2} | {sight_us:.2}")
    });
    table("Navigation", "map | triangles | bake CPU s | path µs | step µs | sight µs", rows);
    let navigation::Crossing { side, median_us, worst_us, .. } = crossing;
    println!(
        "\nOn a way across the {side} m landscape, a search takes {median_us:.0} µs, and {worst_us:.0} µs at worst."
    );
    Ok(())
}

fn sockets(seconds: u32) -> Result<()> {
    let (server, floor) = (build("server-bin")?, build("benches/peers/udp-floor")?);
    let (mut rows, mut bots, mut seconds) = (Vec::new(), BOTS, seconds);
    loop {
        eprintln!("real QUIC, {bots} bots for {seconds} s");
        let floor = sockets::floor(&floor, bots, seconds.min(15))?.cpu_us_per_client_tick;
        let run = sockets::run(&server, bots, seconds)?;
        let (server_us, in_view) = (run.server_us_per_client_tick, run.bots.in_view);
        // The first samples fall while views still fill.
        let memory = |sample: Option<&(f64, u64)>| sample.map_or(0, |sample| sample.1 / 1_000_000);
        rows.push(format!(
            "{bots} | {seconds} | {:.1} | {:.1} | {in_view} | {} | {:.1} | {:.3}% | {:.0} | {:.1}% \
             | {server_us:.1} | {floor:.1} | {:.1}x | {} to {}",
            run.bots.updates_hz,
            run.bots.updates_hz_p5,
            run.bots.errors,
            run.inputs_hz,
            run.inputs_lost * 100.0,
            run.state_bytes,
            run.throttled * 100.0,
            server_us / floor,
            memory(run.resident.get(run.resident.len() / 5)),
            memory(run.resident.last()),
        ));
        let holds = run.bots.updates_hz_p5 >= 29.0 && run.inputs_hz >= 29.0 && run.inputs_lost < 0.001;
        if !holds || run.bots.errors > 0 || in_view < bots {
            break;
        }
        (bots, seconds) = (bots + BOTS_STEP.0, seconds.min(BOTS_STEP.1));
    }
    let columns = "bots | seconds | packets a second | their 5th percentile | in view | errors | inputs a second | inputs lost \
                   | bytes a packet | held back | server µs | floor µs | over the floor | server MB";
    table("Real QUIC", columns, rows);
    Ok(())
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(options) = &args.child {
        println!("{}", serde_json::to_string(&crowd::run(&serde_json::from_str(options)?, |_| ())?)?);
        return Ok(());
    }
    let chart = args.chart.unwrap_or(Path::new(WORKSPACE).join("docs/crowd.svg"));
    for part in Part::value_variants().iter().filter(|part| args.only.is_empty() || args.only.contains(part))
    {
        match part {
            Part::Plaza => plaza(&chart)?,
            Part::Workloads => workloads()?,
            Part::Threads => threads()?,
            Part::Overload => overload()?,
            Part::Navigation => navigation(&args.mesh)?,
            Part::Sockets => sockets(args.seconds)?,
        }
    }
    Ok(())
}
