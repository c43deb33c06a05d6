//! This game's server. It has every command of `throng`.

mod second_wind;

use throng::Plugins;

fn plugins() -> Plugins {
    Plugins::stock().with_plugin(second_wind::plugin())
}

fn main() -> std::process::ExitCode {
    throng::run(plugins())
}
