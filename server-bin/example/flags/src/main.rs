//! Two teams carry one flag to their bases, and whoever scores most in a season wins a prize.
//!
//! It uses none of the stock rules and none of the social services.

mod league;
mod rules;
mod runner;

use throng::{App, Plugins, Services};

fn main() -> std::process::ExitCode {
    App::new(Plugins::none().with(rules::register), Services::engine().with(league::register))
        .script::<runner::Runner>("runner")
        .invariant("every capture counts once", league::captures_count_once)
        .invariant("every season pays once", league::seasons_pay_once)
        .run()
}
