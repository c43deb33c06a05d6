//! Starts a process's services, starts them again after a panic, and decides who runs each singleton.
//!
//! There is no vote. Every process applies one rule to its replica: a singleton stays where it
//! runs, and the oldest process that offers it takes a vacancy. If two run it after a partition,
//! both give way, since either may have missed things. That is safe because they hold only soft state.

use std::collections::VecDeque;
use std::sync::Arc;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{Directory, Link, Node};
use crate::limits::{RESTART_MEMORY, RESTARTS, RETRY};
use crate::metrics::Metrics;
use crate::service::Runner;
use crate::{Address, Context, Module, RealmError, Routes, Service, Stage, Time};

pub(crate) type Build = Box<dyn FnMut(Service) -> Result<Service, RealmError> + Send>;
/// Hears why the process cannot go on.
pub type Fatal = Box<dyn Fn(String) + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// One in each process that lists it.
    Each,
    /// One in the realm.
    Single,
    /// Out of reach of other processes.
    Private,
}

/// A service in the supervisor's care.
pub struct Charge {
    address: Address,
    scope: Scope,
    stage: Stage,
    build: Build,
    /// `None` while it runs, or once it has ended by itself.
    start_at: Option<Time>,
    failures: VecDeque<Time>,
}

impl Charge {
    pub fn new(address: Address, scope: Scope, stage: Stage, build: Build) -> Self {
        Self { address, scope, stage, build, start_at: Some(Time::default()), failures: VecDeque::new() }
    }
}

pub struct Supervisor {
    charges: Vec<Charge>,
    runner: Arc<dyn Runner>,
    random: ChaCha20Rng,
    fatal: Fatal,
    /// The directory's count of losses when the services were last woken for it.
    losses: u64,
    metrics: Arc<Metrics>,
}

impl Module for Supervisor {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let directory = cx.directory();
        let losses = directory.losses();
        if std::mem::replace(&mut self.losses, losses) != losses {
            directory.me().services.iter().for_each(|&service| cx.nudge(service));
        }
        let ends = std::mem::take(&mut directory.write().ends);
        for (address, panic) in ends {
            let Some(index) = self.charges.iter().position(|it| it.address == address) else { continue };
            match panic {
                Some(cause) => self.failed(cx.now, index, &cause),
                None if self.charges[index].scope == Scope::Single => {
                    self.charges[index].start_at = Some(cx.now)
                }
                None => {}
            }
        }
        if directory.read().stopping {
            return None;
        }
        for index in 0..self.charges.len() {
            let Charge { address, scope, start_at, .. } = self.charges[index];
            let ours = scope != Scope::Single || is_ours(directory, address);
            if start_at.is_none() && !ours {
                self.runner.retire(address);
            } else if start_at.is_some_and(|at| at <= cx.now) && ours {
                match self.launch(index) {
                    Ok(()) if self.charges[index].failures.is_empty() => {
                        tracing::info!(service = %address, "this process runs the service now");
                    }
                    Ok(()) => {
                        self.metrics.restarts.add(1);
                        tracing::warn!(service = %address, "started a service again");
                    }
                    Err(error) => self.failed(cx.now, index, &error.0),
                }
            }
        }
        self.charges.iter().filter_map(|charge| charge.start_at).filter(|&at| at > cx.now).min()
    }
}

/// Whether this process should run a singleton.
fn is_ours(directory: &Directory, single: Address) -> bool {
    let state = directory.read();
    let mut runners = state.nodes.values().filter(|node| node.services.contains(&single));
    match (runners.next(), runners.next()) {
        (Some(runner), rival) => runner.id == directory.me && rival.is_none(),
        (None, _) => {
            let offering = state.nodes.values().filter(|node| node.offers.contains(&single));
            let oldest = offering.min_by_key(|node| (node.started, node.id));
            state.link == Link::Up && oldest.is_some_and(|node| node.id == directory.me)
        }
    }
}

impl Supervisor {
    /// Starts what can be started now, so that its errors stop the process before it is ready.
    pub fn start(
        charges: Vec<Charge>,
        directory: &Directory,
        runner: Arc<dyn Runner>,
        metrics: Arc<Metrics>,
        seed: [u8; 32],
        fatal: Fatal,
    ) -> Result<Self, RealmError> {
        let singles = charges.iter().filter(|charge| charge.scope == Scope::Single);
        directory.edit(|me| me.offers = singles.map(|charge| charge.address).collect());
        // What runs once serves the whole realm, and must be ready to take over.
        if !directory.me().offers.is_empty() {
            directory.keep_all_avatars();
        }
        let mut this =
            Self { charges, runner, random: ChaCha20Rng::from_seed(seed), fatal, losses: 0, metrics };
        for index in 0..this.charges.len() {
            if this.charges[index].scope != Scope::Single || directory.is_alone() {
                this.launch(index)?;
            }
        }
        Ok(this)
    }

    pub fn seed(&mut self) -> [u8; 32] {
        let mut seed = [0; 32];
        self.random.fill_bytes(&mut seed);
        seed
    }

    fn launch(&mut self, index: usize) -> Result<(), RealmError> {
        let seed = self.seed();
        let charge = &mut self.charges[index];
        let mut service = Service::new(charge.address, charge.stage, seed);
        service.private = charge.scope == Scope::Private;
        let service = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (charge.build)(service)))
            .unwrap_or_else(|_| Err(RealmError(format!("the start of {} has panicked", charge.address))))?;
        let started = self.runner.start(service);
        started.map_err(|error| RealmError(format!("cannot start {}: {error}", charge.address)))?;
        charge.start_at = None;
        Ok(())
    }

    fn failed(&mut self, now: Time, index: usize, cause: &str) {
        let charge = &mut self.charges[index];
        charge.failures.retain(|&failure| now - failure < RESTART_MEMORY);
        if charge.failures.len() >= RESTARTS {
            charge.start_at = None;
            return (self.fatal)(format!("the service {} keeps failing: {cause}", charge.address.kind()));
        }
        charge.start_at = Some(now + RETRY * charge.failures.len() as u32);
        charge.failures.push_back(now);
        if charge.scope == Scope::Each {
            // A new address, or what was meant for a gateway's former clients would reach its new ones.
            let (kind, former) = (charge.address.kind(), charge.address.index());
            charge.address =
                Address::new(kind, former - former % Node::SPACING + (former + 1) % Node::SPACING);
        }
    }
}
