//! `throng replay`: runs a recording again, to verify it, read it, watch it, or ask "what if".

mod combat_log;
mod profile;
mod roster;
mod time;
mod watch;
mod what_if;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use throng_sim::limits::{RECORDING_BYTES, REGIONS, THREADS};
use throng_sim::recording::{Divergence, Ending, Playback, RULES_VERSION, Recording, RecordingError};
use throng_sim::{Plugins, Workers};

use combat_log::CombatLog;
use roster::{Roster, plain};
use time::{Moment, clock};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that `serve --record` or `balance` wrote
    #[arg(value_name = "LOG")]
    file: PathBuf,
    /// Split the map over this many nodes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=REGIONS as i64))]
    nodes: u8,
    /// Run it on this many threads
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "watch", value_parser = clap::value_parser!(u16).range(1..=THREADS as i64))]
    threads: u16,
    /// Seek to a tick, or to a time from the recording's start, such as 90s or 1:30
    #[arg(long, value_name = "WHEN", visible_alias = "seek")]
    from: Option<Moment>,
    /// Stop at a tick or a time
    #[arg(long, value_name = "WHEN")]
    to: Option<Moment>,
    /// Print what happened, a line for each event
    #[arg(long)]
    combat_log: bool,
    /// Print the time and the turns of each rule
    #[arg(long, conflicts_with = "watch")]
    profile: bool,
    #[command(flatten, next_help_heading = "What if the content had been")]
    source: crate::game::Source,
    #[command(flatten, next_help_heading = "Watching")]
    watch: watch::Args,
    /// Print JSON
    #[arg(long, help_heading = None)]
    json: bool,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    crate::log::take_panics();
    match replay(&args, plugins) {
        // As when the log is piped to `head`.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|it| it.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            Ok(())
        }
        outcome => outcome.with_context(|| args.file.display().to_string()),
    }
}

fn replay(args: &Args, plugins: Plugins) -> anyhow::Result<()> {
    let file = File::open(&args.file)?;
    ensure!(!file.metadata()?.is_dir(), "it is a folder; give one of the *.replay files in it");
    ensure!(file.metadata()?.len() <= RECORDING_BYTES, RecordingError::TooLarge(RECORDING_BYTES, "bytes"));
    let recording = Recording::read(file)?;
    let (first, last) = (recording.first(), recording.last());
    let from = args.from.map_or(Ok(first), |from| from.tick_in(&recording)).context("--from")?;
    let to = args.to.map_or(Ok(last), |to| to.tick_in(&recording)).context("--to")?;
    ensure!(from <= to, "--from is tick {from}, which is after --to, tick {to}");
    if recording.ending() == Ending::Cut {
        tracing::warn!("the recording was cut short, or is still being written; it plays up to tick {last}");
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    let outcome = if what_if::is_asked(&args.source) {
        ensure!(
            args.nodes == 1 && args.threads == 1 && args.from.is_none() && !args.watch.watch && !args.profile,
            "with --assets or --set, leave out --nodes, --threads, --from, --watch and --profile"
        );
        what_if::run(args, &recording, plugins, to, &mut out)
    } else if args.watch.watch {
        ensure!(args.to.is_none() && !args.combat_log, "with --watch, leave out --to and --combat-log");
        return watch::run(args, &recording, plugins, from);
    } else {
        verify(args, Playback::new(&recording, plugins, args.nodes.into())?, from, to, &mut out)
    };
    out.flush()?;
    outcome?;
    ensure!(
        recording.ending() != Ending::Damaged || args.to.is_some(),
        "the recording is damaged after tick {last}, and was played up to there"
    );
    Ok(())
}

fn verify(
    args: &Args,
    mut playback: Playback,
    from: u64,
    to: u64,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    let recording = playback.recording().clone();
    let is_of_other_rules = recording.rules_version() != RULES_VERSION;
    warn_of_caveat(&playback);
    playback.seek(from)?;
    playback.set_workers(&Workers::new(args.threads.into()));
    if args.profile {
        profile::begin(&mut playback);
    }
    let mut roster = Roster::of(&playback);
    let mut log = args.combat_log.then(|| CombatLog::new(&playback, args.json));
    while playback.now() < to {
        let Some(output) = playback.step()? else { break };
        roster.apply(&output.frames);
        log.iter_mut().try_for_each(|log| log.write(&playback, &roster, &output, out))?;
    }
    let (mut report, profile) = (summary(&mut playback, from), args.profile.then(|| playback.take_profile()));
    if args.json {
        profile.iter().for_each(|profile| profile::add_to(&mut report, profile, playback.game()));
        print_json(report, log, out)?;
    } else {
        let (map, ticks, span) = (plain(recording.map()), to - from, clock(to - from, recording.tick_hz()));
        writeln!(
            out,
            "{map}: ticks {from} to {to} ({ticks} ticks, {span}), reloads: {}",
            recording.reloads()
        )?;
        if args.nodes > 1 {
            writeln!(
                out,
                "{} nodes, between which entities moved {} times",
                args.nodes,
                playback.migrations()
            )?;
        }
        writeln!(out, "hash {:016x}", playback.hash())?;
        match playback.divergence() {
            None if is_of_other_rules => writeln!(out, "all that clients saw matches the recording")?,
            None => writeln!(out, "the replay matches the recording")?,
            Some(divergence) => explain(divergence, &roster, out)?,
        }
        if is_of_other_rules {
            let version = recording.rules_version();
            writeln!(out, "it was recorded with rules version {version}, and played with {RULES_VERSION}")?;
        }
        profile.iter().try_for_each(|profile| profile::print(profile, playback.game(), out))?;
    }
    // Other rules are meant to play otherwise, so that is reported and is no failure.
    if let Some(divergence) = playback.divergence().filter(|_| !is_of_other_rules) {
        let caveat = playback.caveat().map(|caveat| format!("; {}", plain(&caveat))).unwrap_or_default();
        bail!("the replay diverges at tick {}{caveat}", divergence.tick);
    }
    Ok(())
}

fn warn_of_caveat(playback: &Playback) {
    if let Some(caveat) = playback.caveat() {
        tracing::warn!("the same hashes are not promised: {}", plain(&caveat));
    }
}

/// Hashes are text, since JSON's numbers lose bits in most readers.
fn summary(playback: &mut Playback, from: u64) -> Value {
    let (recording, now, hash) = (playback.recording().clone(), playback.now(), playback.hash());
    let recorded = recording.checkpoints().rfind(|checkpoint| checkpoint.0 == now);
    json!({
        "ticks": now - from,
        "hash": format!("{hash:016x}"),
        "recorded_hash": recorded.map(|(_, hash)| format!("{hash:016x}")),
        "diverged_at": playback.divergence().map(|divergence| divergence.tick),
        "divergence": playback.divergence(),
        "migrations": playback.migrations(),
        "map": recording.map(),
        "first_tick": from,
        "last_tick": now,
        "tick_hz": recording.tick_hz(),
        "reloads": recording.reloads(),
        "ending": match recording.ending() {
            Ending::Finished => "finished",
            Ending::Cut => "cut",
            _ => "damaged",
        },
        "build": recording.build(),
        "rules_version": recording.rules_version(),
        "caveat": playback.caveat(),
    })
}

/// The log's events have been streamed as the object's first member.
fn print_json(report: Value, log: Option<CombatLog>, out: &mut impl Write) -> std::io::Result<()> {
    let text = report.to_string();
    match log {
        Some(log) => log.close(out).and_then(|()| writeln!(out, ",{}", &text[1..])),
        None => writeln!(out, "{text}"),
    }
}

fn explain(divergence: &Divergence, roster: &Roster, out: &mut impl Write) -> std::io::Result<()> {
    let whose = |entity: Option<_>| entity.map_or("the map".into(), |entity| roster.label(entity));
    write!(out, "diverged at tick {}", divergence.tick)?;
    match &divergence.field {
        Some(field) => writeln!(out, ": {}, {}", whose(divergence.entity), plain(field))?,
        None => writeln!(out)?,
    }
    if let Some(agreed) = divergence.agreed_until.filter(|agreed| agreed + 1 < divergence.tick) {
        writeln!(
            out,
            "what clients cannot see was last compared at tick {agreed}, and may have differed since"
        )?;
    }
    if let Some(tick) = divergence.compared_at.filter(|_| !divergence.differences.is_empty()) {
        writeln!(out, "at the checkpoint of tick {tick}:")?;
    }
    divergence.differences.iter().try_for_each(|it| {
        let line =
            format!("{}, {}: recorded {}, replayed {}", whose(it.entity), it.field, it.recorded, it.replayed);
        writeln!(out, "  {}", plain(&line))
    })
}

/// Null if a studio's rule has emitted what is not of its type.
fn value_of(ty: &throng_schema::Type, bytes: &[u8]) -> Value {
    throng_client::value::decode(ty, bytes).unwrap_or_default()
}
