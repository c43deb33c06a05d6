//! What a studio's binary is made of.

use std::process::ExitCode;

use throng_bots::{Behaviour, OwnScript};
use throng_faults::Snapshot;
use throng_realm::Services;
use throng_sim::Plugins;

/// Its name, and the check.
pub(crate) type Invariant = (&'static str, fn(&Snapshot) -> Result<(), String>);

/// A game's server, with every command of `throng`.
pub struct App {
    pub(crate) plugins: Plugins,
    pub(crate) services: Services,
    pub(crate) scripts: Vec<OwnScript>,
    pub(crate) invariants: Vec<Invariant>,
}

impl App {
    /// With these rules, and these services for roles to list.
    pub fn new(plugins: Plugins, services: Services) -> Self {
        Self { plugins, services, scripts: Vec::new(), invariants: Vec::new() }
    }

    /// Adds a script for `bots` and `simulate`, in which each bot begins as the default `B`. They play the first
    /// unless they are told another.
    #[must_use]
    pub fn script<B: Behaviour + Default + 'static>(mut self, name: &'static str) -> Self {
        self.scripts.push(OwnScript { name, make: || Box::<B>::default() });
        self
    }

    /// Adds something that `simulate` checks of the database after every tick in which it has changed. An error
    /// fails the run, with that cause.
    #[must_use]
    pub fn invariant(mut self, name: &'static str, check: fn(&Snapshot) -> Result<(), String>) -> Self {
        self.invariants.push((name, check));
        self
    }

    /// Runs the command line of this process.
    pub fn run(self) -> ExitCode {
        crate::cli::run(self)
    }
}

/// Runs the command line of this process, with these plugins as the game's rules.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     throng::run(throng::Plugins::stock().with(|_registry| { /* a studio's own rules */ }))
/// }
/// ```
pub fn run(plugins: Plugins) -> ExitCode {
    run_with_services(plugins, Services::stock())
}

/// As [`run`], with a studio's own services and modules for roles to list.
pub fn run_with_services(plugins: Plugins, services: Services) -> ExitCode {
    App::new(plugins, services).run()
}
