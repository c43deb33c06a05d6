//! One crowd workload, without sockets.

use anyhow::ensure;
use clap::Parser;
use throng_benches::crowd::{self, Options, Shed, Workload};
use throng_net::replication::DEFAULT_BUDGET;

/// Times a crowd's tick, and checks what real replicas received.
#[derive(Parser)]
struct Args {
    /// Who does what, and where
    #[arg(long, value_enum, default_value = "plaza")]
    workload: Workload,
    /// Avatars, each with a client [default: 2000 in open country, and 1000 elsewhere]
    #[arg(long)]
    avatars: Option<usize>,
    /// Send every change to every client, with no budget
    #[arg(long)]
    full_rate: bool,
    /// Record the map too, and report what that costs
    #[arg(long)]
    record: bool,
    /// The share of the observers' packets that is lost, such as 0.05
    #[arg(long, default_value_t = 0.0)]
    loss: f64,
    /// Threads for the simulation, and as many shards
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// What to give up, as an overloaded map does
    #[arg(long, value_enum, conflicts_with = "full_rate")]
    shed: Option<Shed>,
    /// Bytes in a packet, as on a slow link
    #[arg(long, default_value_t = DEFAULT_BUDGET, conflicts_with = "full_rate")]
    budget: usize,
    /// The percent of the avatars that are in a jump at any time
    #[arg(long, default_value_t = 0)]
    jumping: u8,
    /// Ticks from one packet to the next, as from a late shard
    #[arg(long, default_value_t = 1)]
    every: u64,
    /// Ticks to time; with --record, 3600 by default
    #[arg(long, default_value_t = 600, default_value_if("record", "true", "3600"))]
    ticks: usize,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let Args {
        workload,
        avatars,
        full_rate,
        record,
        loss,
        threads,
        shed,
        budget,
        jumping,
        every,
        ticks,
        json,
        ..
    } = Args::parse();
    let avatars = avatars.unwrap_or(if workload.is_open_country() { 2000 } else { 1000 });
    let progress = |step: &str| eprintln!("{workload:?}, {avatars} avatars: {step}");
    let report = crowd::run(
        &Options { workload, avatars, full_rate, record, loss, threads, shed, budget, jumping, every, ticks },
        progress,
    )?;
    println!(
        "{}",
        if json { serde_json::to_string(&report)? } else { serde_json::to_string_pretty(&report)? }
    );
    ensure!(report.converged, "the replicas did not converge");
    Ok(())
}
