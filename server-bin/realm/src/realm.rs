//! A role's services on real threads, with a real clock, bus, store and socket.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use ring::rand::{SystemRandom, generate};
use throng_kernel::Game;
use tokio::sync::watch;

use crate::assembly::{self, Parts, Shared};
use crate::current_game::CurrentGame;
use crate::limits::STOP;
use crate::member::Member;
use crate::monitor::Monitor;
use crate::pending::{Folder, Pending};
use crate::role::Role;
use crate::shards::{CurrentShell, ThreadedShards};
use crate::startup::{self, Services};
use crate::threads::lock;

/// Why a realm did not start, or did not stop cleanly.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RealmError(pub(crate) String);

impl RealmError {
    /// For a service that cannot start.
    pub fn new(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

/// One running process of a realm. Dropping it stops it, as [`Realm::stop`] does.
pub struct Realm {
    monitor: Monitor,
    stopped: bool,
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], RealmError> {
    let random =
        generate(&SystemRandom::new()).map_err(|_| RealmError("the system gives no random bytes".into()));
    Ok(random?.expose())
}

impl Realm {
    /// As [`Realm::start_with`], with the stock services.
    pub fn start(game: Game, role: &Role, data: &Path) -> Result<Self, RealmError> {
        Self::start_with(&Services::stock(), game, role, data)
    }

    /// Joins the bus and starts the role's services. Unless the role names a store, it is kept in the
    /// folder `data`. This blocks, so call it outside any async runtime.
    pub fn start_with(services: &Services, game: Game, role: &Role, data: &Path) -> Result<Self, RealmError> {
        let (plan, outline, schema) = (services.read(role)?, role.outline()?, services.schema(&game)?);
        let Member { clock, metrics, directory, threads } = Member::join(role)?;
        let alone = directory.is_alone();
        let (game, shared) = (Arc::new(CurrentGame::new(game)), Arc::<Shared>::default());
        let shell = shared.get::<CurrentShell>();
        let parts = Parts {
            store: {
                let data = data.to_owned();
                Arc::new(move |settings| startup::store::open(settings, &data, alone))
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
