//! The command line. Each subcommand is a module with `Args` and `run`.

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;

/// An MMORPG server: a deterministic simulation inside a thin QUIC shell.
#[derive(Parser)]
#[command(name = "throng", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How much to log on standard error: off, error, warn, info, debug or trace
    #[arg(long, global = true, env = "THRONG_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
}

#[derive(Subcommand)]
enum Command {
    /// Inspect a level's mesh: its navmesh, paths and sight
    Map(crate::map::Args),
    /// Connect scripted clients to a realm, and report what they received
    Bots(crate::bots::Args),
}

fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Map(args) => crate::map::run(args),
        Command::Bots(args) => crate::bots::run(args),
    }
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    match Cli::try_parse().map(start) {
        Ok(code) => code,
        Err(error) => error.exit(),
    }
}

fn start(cli: Cli) -> ExitCode {
    // A studio's binary may have set its own subscriber, which then stays.
    let _ = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(cli.log)
        .with_target(false)
        .try_init();
    match dispatch(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
