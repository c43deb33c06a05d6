//! The command line. Each subcommand is a module with `Args` and `run`.

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing::level_filters::LevelFilter;

use crate::App;
use crate::log::{Format, Log};

const FIRST_STEPS: &str = "\
First steps:
  throng serve                  Run the stock game, then play at http://127.0.0.1:8080
  throng bots --script dog      Send in a bot, which kills a dog
  throng new my-game            Write a small game to edit
  throng help COMMAND           Show a command's options";

/// An MMORPG server: a deterministic simulation inside a thin QUIC shell.
#[derive(Parser)]
#[command(name = "throng", version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How much to log on standard error: off, error, warn, info, debug or trace
    #[arg(long, global = true, env = "THRONG_LOG", default_value = "info", value_name = "LEVEL")]
    #[arg(help_heading = "Logging")]
    log: LevelFilter,
    /// How to write the log
    #[arg(long, global = true, env = "THRONG_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    #[arg(help_heading = "Logging")]
    log_format: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Run a realm
    Serve(Box<crate::serve::Args>),
    /// Inspect and steer a running realm
    Admin(crate::admin::Args),
    /// Run a whole cluster on this machine, with NATS and PostgreSQL of its own
    #[cfg(unix)]
    Cluster(crate::cluster::Args),
    /// Copy a SQLite realm into one new file, also while it runs
    Backup(crate::backup::Args),
    /// Make a backup the realm, once its server has stopped. The database that it replaces is kept
    Restore(crate::backup::Args),
    /// Copy a SQLite realm into PostgreSQL
    MoveStore(crate::move_store::Args),
    /// Write a small game to edit
    New(crate::new::Args),
    /// Load and validate a game's content, and bake its maps
    Check(crate::check::Args),
    /// Write a game's texts into its gettext files, for translators
    Locale(crate::locale::Args),
    /// Make one file of a game, with its maps baked
    Pack(crate::pack::Args),
    /// Describe every kind of resource: as JSON Schema for editors, or as a reference
    Schema(crate::content_schema::Args),
    /// Inspect a level's mesh: its navmesh, paths and sight
    Map(crate::map::Args),
    /// Connect scripted clients to a realm, and report what they received
    Bots(crate::run_bots::Args),
    /// Write typed client bindings for the game's components, commands and events
    Codegen(crate::codegen::Args),
    /// Play a scenario many times on the real rules, and report with error bars
    Balance(Box<crate::balance::Args>),
    /// Run a recording again: verify it, print its combat log, watch it, or try other content
    Replay(crate::replay::Args),
    /// Print the script with which a shell completes these commands
    #[command(after_help = "For bash, add this to ~/.bashrc:\n  source <(throng completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Run whole realms under seeded faults, and check that nothing is lost or doubled
    Simulate(crate::simulate::Args),
}

fn dispatch(command: Command, App { plugins, ref services, scripts, invariants }: App) -> anyhow::Result<()> {
    let plugins = plugins.with(|registry| registry.on_bake(crate::map::log_bake));
    match command {
        Command::Serve(args) => crate::serve::run(*args, plugins, services),
        #[cfg(unix)]
        Command::Cluster(args) => crate::cluster::run(args),
        Command::Backup(args) => crate::backup::back_up(args),
        Command::Restore(args) => crate::backup::restore(args),
        Command::MoveStore(args) => crate::move_store::run(args, services),
        Command::Admin(args) => crate::admin::run(args),
        Command::New(args) => crate::new::run(args, plugins),
        Command::Check(args) => crate::check::run(args, plugins),
        Command::Locale(args) => crate::locale::run(args, plugins),
        Command::Pack(args) => crate::pack::run(args, plugins),
        Command::Schema(args) => crate::content_schema::run(args, plugins),
        Command::Map(args) => crate::map::run(args, plugins),
        Command::Bots(args) => crate::run_bots::run(args, &scripts),
        Command::Codegen(args) => crate::codegen::run(args, plugins, services),
        Command::Balance(args) => crate::balance::run(*args, plugins),
        Command::Simulate(args) => crate::simulate::run(args, plugins, services, &scripts, &invariants),
        Command::Replay(args) => crate::replay::run(args, plugins),
        Command::Completions { shell } => complete(shell),
    }
}

fn complete(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // A studio's binary has a name of its own.
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let (name, mut script) =
        (program.file_stem().and_then(|name| name.to_str()).unwrap_or("throng"), Vec::new());
    clap_complete::generate(shell, &mut Cli::command(), name, &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub(crate) fn run(app: App) -> ExitCode {
    let cli = Cli::parse();
    let log = Log::start(cli.log, cli.log_format);
    let outcome = dispatch(cli.command, app);
    // An error is the last line.
    drop(log);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "{}", cli.log_format.error(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_and_flag_has_help() {
        let (mut commands, mut silent) = (vec![Cli::command()], Vec::new());
        while let Some(command) = commands.pop() {
            silent.extend(command.get_about().is_none().then(|| command.to_string()));
            let unexplained =
                command.get_arguments().filter(|it| it.get_help().is_none() && !it.is_positional());
            silent.extend(unexplained.map(|it| format!("{command} --{}", it.get_id())));
            commands.extend(command.get_subcommands().cloned());
        }
        assert_eq!(silent, [""; 0]);
    }
}
