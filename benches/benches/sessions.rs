//! Simulated sessions through the real queue and balancer, without sockets, maps or a store.

use anyhow::{anyhow, ensure};
use clap::Parser;
use throng_sim::{Assets, Game, Plugins};

/// Times the queue and the balancer, and checks that everyone enters in turn and fills whole channels.
#[derive(Parser)]
struct Args {
    /// A multiple of 1,000, up to a million
    #[arg(long, default_value_t = 100_000)]
    sessions: usize,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let Args { sessions, json, .. } = Args::parse();
    let fits = (1..=1_000_000).contains(&sessions) && sessions.is_multiple_of(1000);
    ensure!(fits, "--sessions is a multiple of 1,000, up to a million");
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files()))?;
    let report = throng_faults::bench::sessions(&game, sessions).map_err(|cause| anyhow!(cause))?;
    let peak_mb = throng_benches::process_memory("self", "VmHWM:").map(|bytes| bytes >> 20);
    if json {
        let mut report = serde_json::to_value(&report)?;
        report["peak_mb"] = peak_mb.into();
        println!("{report}");
        return Ok(());
    }
    println!(
        "| phase | simulated s | balancer ms | its longest frame ms | all gateways ms |\n|---|---|---|---|---|"
    );
    for it in &report.phases {
        println!(
            "| {} | {:.0} | {:.0} | {:.0} | {:.0} |",
            it.name, it.simulated_seconds, it.balancer_ms, it.longest_frame_ms, it.gateways_ms
        );
    }
    let (least, most) = report.players_a_host;
    println!(
        "\n{} channels on {} hosts, with {least} to {most} players a host.",
        report.channels, report.hosts
    );
    peak_mb.inspect(|megabytes| println!("The whole simulated cluster peaked at {megabytes} MB."));
    Ok(())
}
