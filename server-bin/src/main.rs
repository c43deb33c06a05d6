//! The `throng` binary: the command line with the stock game.

fn main() -> std::process::ExitCode {
    throng::run(throng::Plugins::stock())
}
