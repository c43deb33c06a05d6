//! How a service says that it runs.

use std::sync::Arc;

use throng_kernel::Game;
use throng_runtime::directory::{Charge, Scope};
use throng_runtime::{Address, Counter, RealmError, Service, Stage};

use crate::erased::ErasureRelay;
use crate::extensions::{Attach, Extensions};
use crate::parts::Parts;

/// Where a service says how it runs. Its `build` adds modules to an empty service, and runs again
/// whenever the service starts afresh.
pub struct Setup {
    pub(crate) parts: Parts,
    pub(crate) kind: &'static str,
    pub(crate) modules: Vec<Attach>,
    pub(crate) charges: Vec<Charge>,
}

impl Setup {
    /// The game, as it was loaded.
    pub fn game(&self) -> Game {
        self.parts.game.get()
    }

    /// A function that gives the game as it was last loaded, for what follows reloads.
    pub fn current_game(&self) -> impl Fn() -> Game + Clone + Send + Sync + 'static + use<> {
        let game = self.parts.game.clone();
        move || game.get()
    }

    /// Adds a counter to this process's metrics. It fails if the name is taken, or is not fit for Prometheus.
    pub fn counter(&self, name: &str, help: &str) -> Result<Counter, RealmError> {
        self.parts
            .metrics
            .counter(name, help)
            .map_err(|error| RealmError(format!("the metric `{name}`: {error}")))
    }

    pub(crate) fn extensions(&self) -> Arc<Extensions> {
        Extensions::of(&self.parts)
    }

    /// The modules that plugins add to every service of a kind.
    pub(crate) fn attached(&self, kind: &str) -> Result<Vec<Attach>, RealmError> {
        let extensions = self.extensions();
        let relay = || Ok(Arc::new(|service: Service| service.with(ErasureRelay)) as Attach);
        extensions
            .attached
            .iter()
            .flatten()
            .filter(|it| it.0 == kind)
            .map(|(_, start)| start(self))
            .chain(extensions.erasure_hearers.contains(kind).then(relay))
            .collect()
    }

    /// Runs it in every process that lists it, where [`Address::any`] reaches one.
    pub fn each(
        &mut self,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.add(Address::new(self.kind, self.parts.directory.me().id), Scope::Each, stage, build);
    }

    /// Runs it in one of the processes that list it, where [`Address::single`] reaches it. When that
    /// process dies another starts it afresh, and during a partition two may run.
    pub fn single(
        &mut self,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.add(Address::single(self.kind), Scope::Single, stage, build);
    }

    /// Runs a further service, which only this process can reach.
    pub(crate) fn helper(
        &mut self,
        address: Address,
        stage: Stage,
        build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        self.charges.push(Charge::new(address, Scope::Private, stage, Box::new(build)));
    }

    fn add(
        &mut self,
        address: Address,
        scope: Scope,
        stage: Stage,
        mut build: impl FnMut(Service) -> Result<Service, RealmError> + Send + 'static,
    ) {
        let modules = self.modules.clone();
        let build =
            move |service| Ok(modules.iter().fold(build(service)?, |service, attach| attach(service)));
        self.charges.push(Charge::new(address, scope, stage, Box::new(build)));
    }
}
