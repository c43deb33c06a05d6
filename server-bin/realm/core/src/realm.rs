//! A role's services on real threads, with a real clock, bus, store and socket.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use throng_kernel::Game;
use throng_runtime::limits::STOP;
use throng_runtime::member::Member;
use throng_runtime::threads::lock;
use throng_runtime::{RealmError, Role, random};
use tokio::sync::watch;

use crate::assembly::{self};
use crate::current_game::CurrentGame;
use crate::monitor::Monitor;
use crate::parts::{Parts, Shared};
use crate::pending::{Folder, Pending};
use crate::registry::ServiceRegistry;
use crate::shell::{CurrentShell, ThreadedShards};

/// One running process of a realm. Dropping it stops it, as [`Realm::stop`] does.
pub struct Realm {
    monitor: Monitor,
    stopped: bool,
}

impl Realm {
    /// Joins the bus and starts the role's services. Unless the role names a store, it is kept in the
    /// folder `data`. This blocks, so call it outside any async runtime.
    pub fn start(
        services: &ServiceRegistry,
        game: Game,
        role: &Role,
        data: &Path,
    ) -> Result<Self, RealmError> {
        let (plan, outline, schema) = (services.read(role)?, role.outline()?, services.schema(&game)?);
        let Member { clock, metrics, directory, threads } = Member::join(role)?;
        let alone = directory.is_alone();
        let (game, shared) = (Arc::new(CurrentGame::new(game)), Arc::<Shared>::default());
        let shell = shared.get::<CurrentShell>();
        let parts = Parts {
            store: {
                let (data, tables) = (data.to_owned(), services.all_tables().to_vec());
                Arc::new(move |settings| throng_store::internal::open(settings, &data, alone, &tables))
            },
            shards: {
                let (threads, shell) = (threads.clone(), shell.clone());
                Arc::new(move |settings, gateway| {
                    Ok(Box::new(ThreadedShards::start(schema.clone(), settings, gateway, &threads, &shell)?))
                })
            },
            runner: Arc::new(threads.clone()),
            data: data.into(),
            shared,
            game,
            clock,
            directory,
            metrics,
        };
        let death = watch::Sender::new(None);
        let realm = Self { monitor: Monitor { parts, threads, shell, death: death.clone() }, stopped: false };
        let fatal = Box::new(move |cause| {
            tracing::error!("{cause}");
            death.send_modify(|first| _ = first.get_or_insert(cause));
        });
        assembly::start(plan, &realm.monitor.parts, random()?, fatal)?;
        if outline.services.contains_key("host")
            && let Err(error) = Folder::in_data(data).reserve()
        {
            tracing::warn!(data = %data.display(), %error, "cannot hold disk space back for a stop without the store");
        }
        Ok(realm)
    }

    /// Where this process's gateway listens, if it has one.
    pub fn quic_address(&self) -> Option<SocketAddr> {
        lock(&self.monitor.shell).as_ref().map(|shell| shell.0)
    }

    /// A handle for HTTP and the like.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Tells the clients why, saves everyone and finishes the ledger's operations. It fails if a
    /// service kept panicking, or if the store did not take everything. What it did not take is kept in
    /// the data folder, for the next start.
    pub fn stop(mut self) -> Result<(), RealmError> {
        self.wind_down()
    }

    fn wind_down(&mut self) -> Result<(), RealmError> {
        if std::mem::replace(&mut self.stopped, true) {
            return Ok(());
        }
        let stuck: Vec<_> = self.monitor.threads.stop(STOP).iter().map(ToString::to_string).collect();
        let mut troubles = Vec::from_iter(self.monitor.death.borrow().clone());
        troubles.extend(Pending::of(&self.monitor.parts).report());
        if !stuck.is_empty() {
            troubles.push(format!(
                "{} did not stop within {} s, and {} characters keep an earlier save",
                stuck.join(", "),
                STOP.as_secs(),
                self.monitor.parts.metrics.players.get()
            ));
        }
        if troubles.is_empty() { Ok(()) } else { Err(RealmError(troubles.join("; "))) }
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        if let Err(error) = self.wind_down() {
            tracing::error!("{error}");
        }
    }
}
