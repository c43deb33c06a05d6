//! Builds a role's services from what they are handed, which is all that differs between a server
//! and a simulation.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::RealmError;
use crate::bus::Address;
use crate::clock::Clock;
use crate::current_game::CurrentGame;
use crate::directory::{Directory, Fatal, Gossip, Supervisor};
use crate::gateway::Shards;
use crate::metrics::Metrics;
use crate::outside::Outside;
use crate::service::{Runner, Service, Stage};
use crate::startup::Plan;
use crate::startup::gateway::GatewaySettings;
use crate::startup::store::StoreSettings;
use crate::store::Store;
use crate::threads::lock;

type OpenStore = dyn Fn(&StoreSettings) -> Result<Box<dyn Store>, RealmError> + Send + Sync;
/// It is given the gateway's address.
type OpenShards = dyn Fn(&GatewaySettings, Address) -> Result<Box<dyn Shards>, RealmError> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Parts {
    pub(crate) game: Arc<CurrentGame>,
    pub(crate) runner: Arc<dyn Runner>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) directory: Arc<Directory>,
    /// The folder for this process's files. It may not exist yet.
    pub(crate) data: PathBuf,
    pub(crate) store: Arc<OpenStore>,
    pub(crate) shards: Arc<OpenShards>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) shared: Arc<Shared>,
}

#[derive(Default)]
pub(crate) struct Shared(Mutex<BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Shared {
    pub(crate) fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let found = lock(&self.0).entry(TypeId::of::<T>()).or_insert_with(|| Arc::<T>::default()).clone();
        found.downcast().expect("it is filed under its type")
    }
}

impl Parts {
    /// This process's one `T`, for what a service shares with HTTP.
    pub(crate) fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.get()
    }
}

pub(crate) fn start(plan: Plan, parts: &Parts, seed: [u8; 32], fatal: Fatal) -> Result<(), RealmError> {
    let Parts { runner, directory, metrics, .. } = parts;
    let mut charges = plan.charges(parts)?;
    charges.extend(crate::library::exchange::charge(parts));
    let mut supervisor = Supervisor::start(charges, directory, runner.clone(), metrics.clone(), seed, fatal)?;
    let mut node = Service::new(directory.node_service(), Stage::Vault, supervisor.seed());
    metrics.nodes.set(1);
    if !directory.is_alone() {
        node = node.with(Gossip::new(metrics.clone()));
    }
    let node = node.with(Outside(parts.shared())).with(supervisor);
    runner.start(node).map_err(|error| RealmError(format!("cannot start a service: {error}")))
}
