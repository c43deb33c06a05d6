//! `throng simulate`: whole realms under seeded faults. `docs/simulate.md` describes it.

mod books;
mod exam;
mod fixture;
mod players;
mod run;
mod storm;
#[cfg(test)]
mod tests;
mod topology;

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::json;
use throng_bots::{OwnScript, Script};
use throng_faults::rig::{Detail, Journal, Sabotage};
use throng_realm::Services;
use throng_sim::Plugins;

use self::fixture::Fixture;
use self::run::Outcome;
use crate::app::Invariant;

/// Lines at the end of a failure's trace that are shown unasked.
const LAST_LINES: usize = 80;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The first run's seed; each further run has the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many realms to run
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    #[command(flatten)]
    source: crate::game::Source,
    /// A role file with only your own services, which then run beside each balancer
    #[arg(long, value_name = "FILE")]
    services: Option<PathBuf>,
    /// What the players do [default: the game's first script, or one that suits its rules]
    #[arg(long, value_name = "NAME")]
    script: Option<String>,
    /// Print every run's whole trace
    #[arg(long, value_name = "WHAT", num_args = 0..=1, default_missing_value = "events")]
    trace: Option<Trace>,
    /// Undo a safeguard, to see that the checks notice
    #[arg(long = "break", value_name = "SAFEGUARD")]
    broken: Option<Safeguard>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Trace {
    /// Faults, players, commits and the services' logs
    Events,
    /// Those, and every message between services
    Messages,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Safeguard {
    /// The database ignores a write's epoch
    Fencing,
    /// The database forgets the operations that it has done
    Idempotence,
    /// The bus swallows every write that is sent a second time
    Resending,
    /// The database keeps what is taken out of a letter, a listing or a bank
    Escrow,
}

#[derive(Default)]
struct Totals {
    hash: u64,
    seconds: f64,
    faults: BTreeMap<&'static str, u64>,
    activity: BTreeMap<&'static str, u64>,
    failures: Vec<serde_json::Value>,
    books: books::Summary,
}

pub(crate) fn run(
    args: Args,
    plugins: Plugins,
    services: &Services,
    scripts: &[OwnScript],
    invariants: &[Invariant],
) -> anyhow::Result<()> {
    let last = args.seed.checked_add(args.runs - 1).context("--seed and --runs pass the highest seed")?;
    let script = args.script.as_deref().or(scripts.first().map(|script| script.name));
    let script = script.map(|name| Script::named(name, scripts)).transpose().map_err(anyhow::Error::msg)?;
    let mut fixture = Fixture::load(&args.source, plugins, services, script)?;
    fixture.invariants = invariants.to_vec();
    args.services.as_deref().map_or(Ok(()), |file| fixture.add_services(file))?;
    fixture.sabotage = args.broken.map(|safeguard| match safeguard {
        Safeguard::Fencing => Sabotage::Fencing,
        Safeguard::Idempotence => Sabotage::Idempotence,
        Safeguard::Resending => Sabotage::Resending,
        Safeguard::Escrow => Sabotage::Escrow,
    });
    let detail = match args.trace {
        None => Detail::Nothing,
        Some(Trace::Events) => Detail::Events,
        Some(Trace::Messages) => Detail::Messages,
    };
    crate::log::take_panics();

    let (began, mut totals, mut log) = (Instant::now(), Totals::default(), std::io::stderr());
    let sum = Journal::new(Detail::Nothing);
    for seed in args.seed..=last {
        if log.is_terminal() && args.trace.is_none() {
            write!(log, "seed {seed}\r")?;
        }
        let outcome = run::run(&fixture, seed, detail)?;
        outcome.lines.iter().try_for_each(|line| writeln!(log, "{line}"))?;
        if let Some(violation) = &outcome.violation {
            if totals.failures.is_empty() && args.trace.is_none() {
                retell(&fixture, seed, &outcome, &mut log)?;
            }
            let (check, seconds, cause) = (violation.check, violation.at.as_secs_f64(), &violation.cause);
            writeln!(log, "seed {seed} fails `{check}` at {seconds:.1} s: {cause}")?;
            totals.failures.push(json!({"seed": seed, "check": check, "seconds": seconds, "cause": cause}));
        }
        sum.absorb(&outcome.hash.to_le_bytes());
        totals.seconds += outcome.elapsed.as_secs_f64();
        outcome.faults.iter().for_each(|kind| *totals.faults.entry(kind).or_default() += 1);
        outcome.activity.iter().for_each(|(name, count)| *totals.activity.entry(name).or_default() += count);
        totals.books.add(outcome.books);
    }
    totals.hash = sum.hash();
    print(&args, &totals, began.elapsed().as_secs_f64())?;
    ensure!(
        totals.failures.is_empty(),
        "{} of {} runs failed; to see the first, keep the other flags and give --seed {} --runs 1 --trace",
        totals.failures.len(),
        args.runs,
        totals.failures[0]["seed"]
    );
    Ok(())
}

/// Runs a failure again for its trace, which also shows whether it repeats.
fn retell(fixture: &Fixture, seed: u64, first: &Outcome, log: &mut impl Write) -> anyhow::Result<()> {
    let Outcome { lines, hash, .. } = run::run(fixture, seed, Detail::Events)?;
    let skipped = lines.len().saturating_sub(LAST_LINES);
    let (earlier, latest) = lines.split_at(skipped);
    // The realm's shape and the faults explain the rest, however long ago they were.
    let causes =
        earlier.iter().filter(|line| matches!(line.split_whitespace().nth(1), Some("realm" | "fault")));
    causes.chain(latest).try_for_each(|line| writeln!(log, "{line}"))?;
    if hash != first.hash {
        writeln!(
            log,
            "seed {seed} did not repeat: a rule or a service reads a clock, or has randomness of its own"
        )?;
    }
    Ok(())
}

fn print(args: &Args, totals: &Totals, took: f64) -> std::io::Result<()> {
    let (faults, hash) = (totals.faults.values().sum::<u64>(), format!("{:016x}", totals.hash));
    let (runs, violations, mut out) = (args.runs, totals.failures.len(), std::io::stdout().lock());
    if args.json {
        let report = json!({
            "seed": args.seed,
            "runs": runs,
            "faults": faults,
            "violations": violations,
            "trace_hash": hash,
            "simulated_seconds": totals.seconds.round(),
            "faults_by_kind": totals.faults,
            "activity": totals.activity,
            "committed": totals.books.committed,
            "sources_and_sinks": totals.books.made,
            "failures": totals.failures,
        });
        return writeln!(out, "{report}");
    }
    let list = |counts: &BTreeMap<&str, u64>| {
        let counts = counts.iter().map(|(name, count)| format!("{} {count}", name.replace('_', " ")));
        Vec::from_iter(counts).join(", ")
    };
    writeln!(out, "runs        {runs}: {:.0} s of a realm's time, in {took:.1} s", totals.seconds)?;
    writeln!(out, "faults      {faults}: {}", list(&totals.faults))?;
    writeln!(out, "activity    {}", list(&totals.activity))?;
    let committed = totals.books.committed.iter().map(|(kind, count)| (&**kind, *count as u64));
    writeln!(out, "committed   {}", list(&committed.collect()))?;
    writeln!(out, "violations  {violations}\ntrace hash  {hash}")
}
