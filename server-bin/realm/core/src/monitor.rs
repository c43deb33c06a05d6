//! A running process as HTTP sees it.

use std::sync::Arc;
use std::time::Duration;

use throng_kernel::Game;
use throng_net::shell::ShellHandle;
use throng_net::wire::Endpoint;
use throng_runtime::bus::Envelope;
use throng_runtime::directory::Directory;
use throng_runtime::outside::Errands;
use throng_runtime::threads::{Threads, lock};
use throng_runtime::{Address, BusError, Call};
use throng_store::Request;
use throng_store::limits::STORE_CALL;
use tokio::sync::watch;

use crate::parts::Parts;
use crate::shell::CurrentShell;

/// Nobody can play without one of each.
pub(crate) const NEEDED: [&str; 5] = ["store", "account", "balancer", "host", "gateway"];

/// What can be read and asked of a realm from any thread.
#[derive(Clone)]
pub struct Monitor {
    pub(crate) parts: Parts,
    pub(crate) threads: Threads,
    pub(crate) shell: Arc<CurrentShell>,
    pub(crate) death: watch::Sender<Option<String>>,
}

impl Monitor {
    /// The metrics of this process's services and shell, as Prometheus text.
    pub fn prometheus(&self) -> String {
        let shell = self.shell().map(|shell| shell.metrics().prometheus());
        self.parts.metrics.prometheus() + shell.unwrap_or_default().as_str()
    }

    /// The game, as it was last loaded.
    pub fn game(&self) -> Game {
        self.parts.game.get()
    }

    /// Where a client should connect: this process's gateway, or else another's. It changes as
    /// certificates do.
    pub fn endpoint(&self) -> Option<Endpoint> {
        let mut nodes = self.directory().nodes();
        let me = self.directory().me().id;
        nodes.retain(|node| node.service("gateway").is_some() && (node.id == me || node.door.is_some()));
        let best = nodes.into_iter().min_by_key(|node| (node.draining, node.id != me))?;
        if best.id == me { Some(self.shell()?.endpoint().with_own_websocket()) } else { best.door.clone() }
    }

    /// This process's gateway, if it has one.
    #[doc(hidden)]
    pub fn shell(&self) -> Option<ShellHandle> {
        lock(&self.shell).as_ref().map(|shell| shell.1.clone())
    }

    /// Why players should not be sent to this process just now. It is empty when all is well.
    pub fn troubles(&self) -> Vec<String> {
        let directory = self.directory();
        let mut troubles = Vec::new();
        if !directory.is_connected() {
            troubles.push("the bus is down".into());
        }
        let missing = NEEDED.iter().filter(|kind| directory.all(kind).is_empty());
        troubles.extend(missing.map(|kind| format!("no {kind} service is running")));
        let mut stores = directory.nodes();
        stores.retain(|node| node.service("store").is_some());
        if directory.me().store_down || (!stores.is_empty() && stores.iter().all(|node| node.store_down)) {
            troubles.push("the store cannot reach its database".into());
        }
        if directory.me().draining {
            troubles.push("this process is draining".into());
        }
        troubles
    }

    /// Calls a service anywhere in the realm.
    pub async fn call<C: Call>(&self, to: Address, call: C, within: Duration) -> Result<C::Answer, BusError> {
        let errands = self.shared::<Errands>();
        let answered = errands.call(to, call, within);
        if self.threads.deliver(Envelope::nudge(self.directory().node_service())) == Err(BusError::Absent) {
            errands.clear();
        }
        answered.await.unwrap_or(Err(BusError::Absent))
    }

    /// Has the store run a request.
    pub async fn ask<R: Request>(&self, request: R) -> Result<R::Outcome, String> {
        let store = throng_store::internal::choose(self.directory(), request.character());
        let answer =
            self.call(store, request, STORE_CALL).await.map_err(|error| format!("store: {error}"))?;
        answer.map_err(|error| format!("store: {error}"))
    }

    /// The live services of a kind.
    pub fn all(&self, kind: &str) -> Vec<Address> {
        self.directory().all(kind)
    }

    /// Waits until a service has panicked too often. The realm should then be stopped, which gives the cause.
    pub async fn death(&self) {
        let _ = self.death.subscribe().wait_for(Option::is_some).await;
    }

    pub(crate) fn directory(&self) -> &Directory {
        &self.parts.directory
    }

    pub(crate) fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.parts.shared()
    }
}
