//! A role's services on real threads, with a real clock, store and socket.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ring::rand::{SecureRandom, SystemRandom};
use throng_net::Certificates;
use throng_net::shard::{Order, Report};
use throng_net::shell::{Shell, ShellHandle, ShellOptions};
use throng_net::wire::Endpoint;
use throng_sim::{Game, Sim};
use throng_terrain::Terrain;
use tokio::sync::watch;

use crate::assembly::{self, GATEWAY, Parts};
use crate::bus::{Bus, Envelope};
use crate::clock::RealClock;
use crate::gateway::{Shards, Stir};
use crate::limits::STOP;
use crate::map::Terrains;
use crate::metrics::Metrics;
use crate::role::Role;
use crate::store::Sqlite;
use crate::threads::{Threads, lock};

/// Why a realm did not start, or did not stop cleanly.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RealmError(pub(crate) String);

/// A running realm. Dropping it stops it, as [`Realm::stop`] does.
pub struct Realm {
    threads: Threads,
    monitor: Monitor,
    quic: SocketAddr,
    stopped: bool,
}

/// What can be read of a realm from any thread.
#[derive(Clone)]
pub struct Monitor {
    metrics: Arc<Metrics>,
    shell: ShellHandle,
    terrains: Arc<Terrains>,
    death: watch::Sender<Option<String>>,
}

impl Realm {
    /// Bakes the starting map, opens the store and starts the services. Unless the role names a
    /// store, it is kept in the folder `data`. This blocks, so call it outside any async runtime.
    pub fn start(game: Game, role: &Role, data: &Path) -> Result<Self, RealmError> {
        let database = match &role.services.store.url {
            Some(url) => sqlite_path(url)?,
            None => data.join("realm.db"),
        };
        Sim::new(&game, game.starting_map(), 0).map_err(|error| RealmError(error.to_string()))?;
        let store = Sqlite::open(&database)
            .map_err(|error| RealmError(format!("{}: {error}", database.display())))?;
        let mut seed = [0; 32];
        SystemRandom::new()
            .fill(&mut seed)
            .map_err(|_| RealmError("the system gives no random bytes".into()))?;
        let certificate = Certificates::generate().map_err(|error| RealmError(error.to_string()))?;

        let (clock, metrics) = (Arc::new(RealClock::new()), Arc::<Metrics>::default());
        let death = watch::Sender::new(None);
        let obituary = death.clone();
        let threads = Threads::new(clock.clone(), metrics.clone(), move |cause| {
            tracing::error!("{cause}");
            obituary.send_modify(|first| _ = first.get_or_insert(cause));
        });
        let (shell, shards) = ThreadedShards::start(&game, role, &certificate, threads.clone())?;
        let monitor = Monitor { metrics, shell: shards.handle.clone(), terrains: Arc::default(), death };
        let parts = Parts {
            game,
            runner: Arc::new(threads.clone()),
            clock,
            store: Box::new(store),
            shards: Box::new(shards),
            seed,
            terrains: monitor.terrains.clone(),
            metrics: monitor.metrics.clone(),
        };
        let realm = Self { threads, monitor, quic: shell, stopped: false };
        assembly::start(role, parts)
            .map_err(|error| RealmError(format!("cannot start a service: {error}")))?;
        Ok(realm)
    }

    /// Where clients connect.
    pub fn quic_address(&self) -> SocketAddr {
        self.quic
    }

    /// A handle for HTTP and the like.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Tells the clients why, saves everyone and finishes the ledger's operations. It fails if a
    /// service has died, or if something could not be written in time.
    pub fn stop(mut self) -> Result<(), RealmError> {
        self.wind_down()
    }

    fn wind_down(&mut self) -> Result<(), RealmError> {
        if std::mem::replace(&mut self.stopped, true) {
            return Ok(());
        }
        let stuck: Vec<_> = self.threads.stop(STOP).iter().map(ToString::to_string).collect();
        let mut troubles = Vec::from_iter(self.monitor.death.borrow().clone());
        if !stuck.is_empty() {
            troubles.push(format!(
                "{} did not stop within {} s, and {} characters keep an earlier save",
                stuck.join(", "),
                STOP.as_secs(),
                self.monitor.metrics.players.get()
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

impl Monitor {
    /// The metrics of the services and the shell, as Prometheus text.
    pub fn prometheus(&self) -> String {
        self.metrics.prometheus() + &self.shell.metrics().prometheus()
    }

    /// What clients must be told to connect. It changes as certificates do.
    pub fn endpoint(&self) -> Endpoint {
        self.shell.endpoint()
    }

    /// The terrain with this hash, if its map has run.
    pub fn terrain(&self, hash: &[u8; 32]) -> Option<Arc<Terrain>> {
        lock(&self.terrains).get(hash).cloned()
    }

    /// Waits until a service dies. The realm should then be stopped, which gives the cause.
    pub async fn death(&self) {
        let _ = self.death.subscribe().wait_for(Option::is_some).await;
    }
}

/// An error shows only the scheme, since the rest of a URL may hold a password.
fn sqlite_path(url: &str) -> Result<PathBuf, RealmError> {
    const FORM: &str = "the store must be a file, given as sqlite:PATH";
    match url.split_once(':') {
        Some(("sqlite", path)) => match path.strip_prefix("//").unwrap_or(path) {
            "" | ":memory:" => Err(RealmError(FORM.into())),
            path if path.contains('?') => Err(RealmError(format!("{FORM}, with no options"))),
            path => Ok(path.into()),
        },
        Some((scheme, _)) => Err(RealmError(format!("`{scheme}:` is not supported; {FORM}"))),
        None => Err(RealmError(FORM.into())),
    }
}

struct ThreadedShards {
    shell: Option<Shell>,
    handle: ShellHandle,
    /// Never refused, and bounded by the sessions' rate limits: the gateway blocks on nothing.
    reports: Arc<Mutex<Vec<Report>>>,
}

impl ThreadedShards {
    fn start(
        game: &Game,
        role: &Role,
        certificate: &Certificates,
        bus: Threads,
    ) -> Result<(SocketAddr, Self), RealmError> {
        let settings = &role.services.gateway;
        let mut options = ShellOptions::new(settings.listen);
        options.shards = settings.shell_threads.unwrap_or(options.shards);
        options.max_clients = settings.max_clients;
        let reports = Arc::<Mutex<Vec<Report>>>::default();
        let sink = reports.clone();
        let shell = Shell::start(&options, certificate, crate::schema(game)?, move |batch: Vec<Report>| {
            lock(&sink).extend(batch);
            // If this is refused, the gateway has mail enough to wake it, or has yet to run its first frame.
            let _ = bus.send(Envelope::new(GATEWAY, GATEWAY, Stir));
        });
        let shell = shell.map_err(|error| {
            RealmError(format!(
                "cannot listen for QUIC on {}: {error}; choose another address with --quic",
                settings.listen
            ))
        })?;
        Ok((shell.local_addr(), Self { handle: shell.handle(), shell: Some(shell), reports }))
    }
}

impl Shards for ThreadedShards {
    fn order(&mut self, order: Order) {
        self.handle.order(order);
    }

    fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut lock(&self.reports))
    }

    fn close(&mut self) {
        if let Some(shell) = self.shell.take() {
            shell.stop();
        }
    }
}
