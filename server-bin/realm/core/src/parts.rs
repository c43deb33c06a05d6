//! What a process's services are handed, which is all that differs between a server and a simulation.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use throng_runtime::clock::Clock;
use throng_runtime::directory::Directory;
use throng_runtime::metrics::Metrics;
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, RealmError};
use throng_store::internal::{Store, StoreSettings};

use crate::current_game::CurrentGame;
use crate::gateway_settings::GatewaySettings;
use crate::shell::Shards;

type OpenStore = dyn Fn(&StoreSettings) -> Result<Box<dyn Store>, RealmError> + Send + Sync;
/// It is given the gateway's address.
type OpenShards = dyn Fn(&GatewaySettings, Address) -> Result<Box<dyn Shards>, RealmError> + Send + Sync;

#[derive(Clone)]
pub struct Parts {
    pub game: Arc<CurrentGame>,
    pub runner: Arc<dyn Runner>,
    pub clock: Arc<dyn Clock>,
    pub directory: Arc<Directory>,
    /// The folder for this process's files. It may not exist yet.
    pub data: PathBuf,
    pub store: Arc<OpenStore>,
    pub shards: Arc<OpenShards>,
    pub metrics: Arc<Metrics>,
    pub shared: Arc<Shared>,
}

#[derive(Default)]
pub struct Shared(Mutex<BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Shared {
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let found = lock(&self.0).entry(TypeId::of::<T>()).or_insert_with(|| Arc::<T>::default()).clone();
        found.downcast().expect("it is filed under its type")
    }
}

impl Parts {
    /// This process's one `T`, for what a service shares with HTTP.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.get()
    }
}
