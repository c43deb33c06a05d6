//! A studio's own server. It has every command of `throng`, and one mechanic more.

mod sparks;

fn main() -> std::process::ExitCode {
    throng::run(throng::Plugins::stock().with(sparks::register))
}
