//! The map host, which starts a service for each map instance.

mod copies;
mod fellows;
pub(crate) mod inspection;
mod instance;
mod listing;
mod residents;
mod running;
mod trading;
mod watch;
mod writes;

use std::sync::Arc;

use crate::bus::Address;
use crate::clock::Clock;
use crate::current_game::CurrentGame;
use crate::messages::Open;
use crate::metrics::Metrics;
use crate::service::{Caller, Context, Module, Routes, Runner, Service, Stage};
use crate::startup::host::HostSettings;
use crate::store::{OpenInstance, ask};
pub(crate) use instance::Instance;

/// What the host hands to each of its instances.
#[derive(Clone)]
pub(crate) struct Supplies {
    pub(crate) game: Arc<CurrentGame>,
    /// Where recordings go, if the host makes them.
    pub(crate) spool: Option<Arc<crate::recorder::Spool>>,
    pub(crate) settings: HostSettings,
    /// Only to time ticks for the metrics.
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) metrics: Arc<Metrics>,
}

pub(crate) struct Host {
    pub(crate) runner: Arc<dyn Runner>,
    pub(crate) supplies: Supplies,
}

impl Module for Host {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::open);
    }
}

impl Host {
    fn open(&mut self, cx: &mut Context<Self>, caller: Caller<Open>, Open(charter): Open) {
        ask(cx, OpenInstance { map: charter.map.clone() }, |this, cx, issued| {
            let started = issued.map_err(|error| error.to_string()).and_then(|id| {
                let instance = Instance::new(id, charter, this.supplies.clone());
                let service = Service::new(Address::map(id), Stage::World, cx.random()).with(instance);
                this.runner.start(service).map(|()| id).map_err(|error| error.to_string())
            });
            cx.answer(caller, started);
        });
    }
}
