//! What it costs to run a map on several nodes.

use clap::Parser;
use throng_benches::crowd::split::{self, Cost};

/// Runs one log on one node and on several, in this process, and compares their CPU time.
#[derive(Parser)]
struct Args {
    /// The sizes of cluster to compare with one node
    #[arg(long, value_delimiter = ',', default_value = "4,16,64", value_parser = clap::value_parser!(u8).range(1..=64))]
    nodes: Vec<u8>,
    /// Avatars
    #[arg(long, default_value_t = 3600)]
    avatars: usize,
    /// Ticks to time
    #[arg(long, default_value_t = 600)]
    ticks: usize,
    /// The figures are the medians of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Print a line of JSON for each size
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let Args { nodes, avatars, ticks, rounds, json, .. } = Args::parse();
    let costs = split::measure(avatars, ticks, &nodes, rounds.into(), |step| eprintln!("{step}"))?;
    if !json {
        println!(
            "| nodes | ms a tick, on one | on all | more | on the busiest | migrations a tick | KB a tick: borders \
             | steps and reports | checkpoints | frames for a shell |\n|{}",
            "---|".repeat(10)
        );
    }
    for cost in costs {
        let Cost { nodes, one_node_ms, ms, overhead, busiest_ms, migrations, .. } = cost;
        let bytes = [cost.border_bytes, cost.log_bytes, cost.checkpoint_bytes, cost.frame_bytes];
        let kilobytes: String = bytes.iter().map(|bytes| format!(" {:.0} |", bytes / 1000.0)).collect();
        if json {
            println!("{}", serde_json::to_string(&cost)?);
        } else {
            let more = overhead * 100.0;
            println!(
                "| {nodes} | {one_node_ms:.1} | {ms:.1} | {more:.0}% | {busiest_ms:.2} | {migrations:.1} |{kilobytes}"
            );
        }
    }
    Ok(())
}
