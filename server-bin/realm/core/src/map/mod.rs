//! The map host, which starts a service for each map instance, and for each share of a seamless one.

mod coordinating;
mod copies;
mod dates;
mod driver;
mod escrow;
mod evacuation;
mod failover;
mod inbox;
pub mod inspection;
mod instance;
mod listing;
mod load;
mod outbox;
mod overload;
mod pace;
mod residents;
mod running;
pub mod seamless;
pub mod startup;
mod stopping;
mod view;
mod watch;
mod writes;

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_kernel::{Stopwatch, Workers};
use throng_runtime::clock::Clock;
use throng_runtime::metrics::Metrics;
use throng_runtime::service::Runner;
use throng_runtime::{Address, Caller, Context, Module, Routes, Service, Stage, Time};
use throng_store::ask;
use throng_store::internal::OpenInstance;

use crate::current_game::CurrentGame;
use crate::extensions::Attach;
use crate::limits::SILENCE;
use crate::map::seamless::{Bid, RegionWorker, Shadows, Standby, StartStandby, StartWorker};
use crate::map::startup::HostSettings;
use crate::messages::Open;
use crate::pending::Pending;

pub use coordinating::Crowded;
pub use coordinating::vocabulary;
pub use copies::{Avatar, Occupancy};
pub(crate) use failover::{InstanceState, successor};
pub use instance::Instance;
pub use load::MapPace;
pub use outbox::{Origin, Reported};
pub use view::{MapEvent, MapView};

/// What the host hands to each of its instances.
#[derive(Clone)]
pub(crate) struct HostResources {
    pub(crate) game: Arc<CurrentGame>,
    /// Where recordings go, if the host makes them.
    pub(crate) spool: Option<Arc<crate::recorder::Spool>>,
    pub(crate) shadows: Option<Arc<Shadows>>,
    pub(crate) pending: Arc<Pending>,
    /// What plugins add to each instance's service.
    pub(crate) modules: Vec<Attach>,
    /// Who hears each report of the rules.
    pub(crate) reports: BTreeMap<&'static str, Address>,
    pub(crate) settings: HostSettings,
    /// The threads that all its instances share.
    pub(crate) workers: Workers,
    /// Only to time ticks.
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) metrics: Arc<Metrics>,
}

impl HostResources {
    pub(crate) fn stopwatch(&self) -> Stopwatch {
        let clock = self.clock.clone();
        Arc::new(move || clock.lap().0)
    }
}

pub(crate) struct Host {
    pub(crate) runner: Arc<dyn Runner>,
    pub(crate) resources: HostResources,
    /// The workers and standbys that it has lately started, since it may be asked several times.
    pub(crate) started: BTreeMap<Address, Time>,
}

impl Module for Host {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::open);
        routes.serve(|_, cx, caller, Bid(succeed)| ask(cx, succeed, |_, cx, won| cx.answer(caller, won)));
        routes.on(|this, cx, _, start: StartWorker| {
            this.start_once(cx, start.worker, RegionWorker::new(start, this.resources.clone()));
        });
        routes.on(|this, cx, _, it: StartStandby| {
            this.start_once(cx, it.standby, Standby::new(it, this.runner.clone(), this.resources.clone()));
        });
    }
}

impl Host {
    fn start_once(&mut self, cx: &mut Context<Self>, address: Address, module: impl Module) {
        self.started.retain(|_, when| cx.now - *when < SILENCE);
        if self.started.insert(address, cx.now).is_none()
            && !cx.directory().me().services.contains(&address)
            && let Err(error) =
                self.runner.start(Service::new(address, Stage::World, cx.random()).with(module))
        {
            tracing::error!(service = %address, %error, "cannot start a service");
        }
    }

    fn open(&mut self, cx: &mut Context<Self>, caller: Caller<Open>, Open(spec): Open) {
        ask(cx, OpenInstance { map: spec.map.clone() }, |this, cx, issued| {
            let started = issued.map_err(|error| error.to_string()).and_then(|id| {
                let service = Instance::new(id, spec, this.resources.clone()).into_service(cx.random());
                this.runner.start(service).map(|()| id).map_err(|error| error.to_string())
            });
            cx.answer(caller, started);
        });
    }
}
