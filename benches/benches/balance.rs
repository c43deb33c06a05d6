//! How fast the stock scenarios are played.

use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use cpu_time::ProcessTime;
use throng_balance::{Options, Scenario, Skill, Study};
// For its allocator.
use throng_benches as _;
use throng_sim::{Assets, Plugins};

/// Each takes a second or two.
const SCENARIOS: [(&str, u64); 4] = [("dummy", 300), ("boss", 100), ("duels", 150), ("grinding", 2)];

/// Times `throng balance` on the stock scenarios, with one thread and with two.
#[derive(Parser)]
struct Args {
    /// Run only these scenarios
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// How well the players play
    #[arg(long, default_value = "novice")]
    skill: Skill,
    /// The figures are the medians of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Print a line of JSON for each scenario
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn study(name: &str, skill: Skill, iterations: u64, threads: usize) -> Result<Study> {
    let (files, path) = (throng_assets::files(), format!("scenarios/{name}.toml"));
    let bytes = files.iter().find(|file| file.0 == path).context("a stock scenario is missing")?.1;
    let mut options = Options::default();
    (options.iterations, options.threads, options.skills) = (Some(iterations), Some(threads), vec![skill]);
    Ok(Study::new(Scenario::read(&path, bytes)?, Plugins::stock(), Assets::from_files(files), options)?)
}

/// Simulated seconds for each CPU second, and for each second on the clock.
fn pace(study: &Study) -> Result<[f64; 2]> {
    let (cpu, clock) = (ProcessTime::now(), Instant::now());
    let simulated = study.run(&|_| true)?.simulated_seconds();
    Ok([cpu.elapsed(), clock.elapsed()].map(|spent| simulated / spent.as_secs_f64()))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<()> {
    let Args { only, skill, rounds, json, .. } = Args::parse();
    if !json {
        println!("| scenario | simulated seconds a CPU second | two threads against one |\n|---|---|---|");
    }
    for (name, iterations) in
        SCENARIOS.into_iter().filter(|it| only.is_empty() || only.contains(&it.0.into()))
    {
        let (one, two) = (study(name, skill, iterations, 1)?, study(name, skill, iterations, 2)?);
        let runs = (0..rounds).map(|_| {
            let (alone, together) = (pace(&one)?, pace(&two)?);
            Ok((alone[0], together[1] / alone[1]))
        });
        let (speeds, gains) = runs.collect::<Result<_>>()?;
        let (speed, gain) = (median(speeds), median(gains));
        if json {
            let line =
                serde_json::json!({"scenario": name, "seconds_per_cpu_second": speed, "two_threads": gain});
            println!("{line}");
        } else {
            println!("| {name} | {speed:.0} | {gain:.2}x |");
        }
    }
    Ok(())
}
