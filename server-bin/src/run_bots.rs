//! `throng bots`: real clients on real sockets.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use throng_bots::{Options, OwnScript, Progress, Report, Script};
use throng_client::{Cache, Carrier, Server};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
/// The most latency and the most jitter.
const DELAY_MS: u64 = 5000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The realm's HTTP address. Give several, and the bots ask whichever answers
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080")]
    server: Vec<String>,
    /// How many bots
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// dog (each ends on its first kill), plaza (all run about the plaza), festival (all move there as players
    /// do), roam (the starting map), social (they whisper and trade), economy (they also mail, bid and craft),
    /// adventure (rogues tour the highlands) or
    /// quest (parties of five do every quest, and end), or one of the game's own
    /// [default: the game's first, or roam]
    #[arg(long, value_name = "NAME")]
    script: Option<String>,
    /// How long they play, from when all have entered
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    seconds: Duration,
    /// Use the accounts PREFIX0, PREFIX1 and so on, and register those that are missing
    #[arg(long, value_name = "PREFIX", requires = "password")]
    name: Option<String>,
    /// The password of those accounts
    #[arg(long, value_name = "P", requires = "name")]
    password: Option<String>,
    /// The class of new characters [default: the realm's]
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// quic, websocket, or auto: QUIC, and a WebSocket where that gets no answer
    #[arg(long, value_name = "NAME", default_value = "auto")]
    transport: Carrier,
    /// How well the bots of the script `quest` fight: novice, average or expert
    #[arg(long, default_value = "expert")]
    skill: throng_bots::Skill,
    /// Milliseconds added to the round trip, half in each direction
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=DELAY_MS))]
    latency: u64,
    /// The most milliseconds added to each packet at random, which reorders them
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=DELAY_MS))]
    jitter: u64,
    /// The percentage of packets dropped in each direction
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = percent)]
    loss: f32,
    /// How long a bot tries to get back in after a lost connection; 0 for not at all
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    reconnect: Duration,
    /// Exit with 1 after the report if any bot had an error
    #[arg(long)]
    fail_on_errors: bool,
    /// The seed of the bots' choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Threads to run them on [default: one for each thousand, on up to half the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, 0 or more")
}

fn percent(text: &str) -> Result<f32, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or("expected a percentage from 0 to 100")
}

pub(crate) fn run(args: Args, own: &[OwnScript]) -> anyhow::Result<()> {
    let name = args.script.as_deref().or(own.first().map(|script| script.name)).unwrap_or("roam");
    let script = Script::named(name, own).map_err(anyhow::Error::msg)?;
    let server = Server::discover(&args.server.join(","))?;
    let mut options = Options::new(script, args.count as usize, args.seconds);
    options.account = args.name.zip(args.password);
    options.seed = args.seed;
    options.threads = args.threads.map_or(options.threads, usize::from);
    options.cache = Cache::default_folder();
    options.class = args.class;
    options.reconnect = args.reconnect;
    (options.carrier, options.skill) = (args.transport, args.skill);
    throng_net::shell::raise_file_limit();
    options.conditions.latency = Duration::from_millis(args.latency) / 2;
    options.conditions.jitter = Duration::from_millis(args.jitter);
    options.conditions.loss = args.loss / 100.0;

    let stop = crate::signals::Stop::watch_until_repeated()?;
    let (mut told, mut playing) = (Instant::now(), false);
    let report = throng_bots::run(&server, &options, |Progress { entered, failed, played, .. }| {
        if told.elapsed() >= PROGRESS_EVERY || playing != played.is_some() {
            (told, playing) = (Instant::now(), played.is_some());
            match played {
                Some(played) if played.as_secs() > 0 => tracing::info!("played for {} s", played.as_secs()),
                _ => tracing::info!("{entered} of {} bots have entered, and {failed} could not", args.count),
            }
        }
        !stop.is_requested()
    })?;

    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&report)?)?;
    } else {
        print(&report, &mut out)?;
    }
    anyhow::ensure!(!args.fail_on_errors || report.errors == 0, "{} bots had errors", report.errors);
    Ok(())
}

fn print(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "connected  {} in {} s", report.connected, report.entering_seconds)?;
    if report.websockets > 0 {
        writeln!(out, "websockets {}", report.websockets)?;
    }
    writeln!(out, "kills      {}", report.kills)?;
    if report.quests > 0 {
        writeln!(out, "quests     {}", report.quests)?;
    }
    if !report.did.is_empty() {
        let deeds = Vec::from_iter(report.did.iter().map(|(deed, count)| format!("{deed} {count}")));
        writeln!(out, "did        {}", deeds.join(", "))?;
    }
    if report.whispers > 0 {
        writeln!(out, "whispers   {}", report.whispers)?;
        writeln!(out, "trades     {}, of which {} across channels", report.trades, report.distant_trades)?;
    }
    writeln!(
        out,
        "updates    {} a second, and {} at the 5th percentile",
        report.updates_hz, report.updates_hz_p5
    )?;
    writeln!(out, "steps      {} a second", report.steps_hz)?;
    writeln!(out, "received   {} bytes a second for each bot", report.bytes_per_client_s)?;
    writeln!(out, "in view    {}", report.in_view)?;
    writeln!(out, "round trip {} ms", report.round_trip_ms)?;
    writeln!(out, "corrected  {} cm at p99", report.correction_p99_cm)?;
    writeln!(out, "reconnects {}, and {} redirects", report.reconnects, report.redirects)?;
    writeln!(out, "outage     {} s at the longest", report.longest_outage_seconds)?;
    writeln!(out, "errors     {}", report.errors)?;
    report.error_causes.iter().try_for_each(|(cause, count)| writeln!(out, "  {count} x {cause}"))
}
