//! `[services.host]`

use std::time::Duration;

use throng_kernel::{Sim, Workers, limits::THREADS, region};
use throng_runtime::role::{settings, within};
use throng_runtime::{RealmError, Stage};

use super::{Host, HostResources};
use crate::balancer::operations::Agent;
use crate::parts::Parts;
use crate::pending::{Pending, Replayer};
use crate::setup::Setup;

settings! {
    HostSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 3600>")]
        save_seconds: usize = 4,
        #[serde(deserialize_with = "within::<_, _, 0, 3600>")]
        grace_seconds: usize = 30,
        #[serde(deserialize_with = "within::<_, _, 0, 86_400>")]
        drain_seconds: usize = 120,
        #[serde(deserialize_with = "within::<_, _, 12, 1_000_000>")]
        players: usize = 3600,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        cell_players: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 200, 3000>")]
        patience_ms: usize = 700,
        #[serde(deserialize_with = "within::<_, _, 1, THREADS>")]
        threads: Option<usize> = None,
        record: Option<String> = None,
        #[serde(deserialize_with = "within::<_, _, 1, 1024>")]
        record_part_mb: usize = 64,
        #[serde(deserialize_with = "within::<_, _, 2, { 1 << 30 }>")]
        record_total_mb: usize = 4096,
        record_every_tick: bool = false,
    }
}

impl HostSettings {
    /// The players that it is to hold of a seamless map, and in one cell: nine full cells take 80% of it.
    pub(crate) fn capacity(&self) -> [u32; 2] {
        [self.players, self.cell_players.unwrap_or(self.players * 4 / 45)].map(|players| players as u32)
    }

    /// How long a seamless map waits for a silent process.
    pub(crate) fn patience(&self) -> Duration {
        Duration::from_millis(self.patience_ms as u64)
    }
}

pub(crate) fn start(setup: &mut Setup, settings: HostSettings) -> Result<(), RealmError> {
    // Baked now, so that a broken map stops the start, and the first player does not wait for it.
    let loaded = setup.game();
    // Nor may a seamless map wait for it, when this host takes over cells.
    for map in
        loaded.map_names().filter(|&map| map == loaded.starting_map() || region::nodes(&loaded, map) > 1)
    {
        Sim::new(&loaded, map, 0).map_err(|error| RealmError(error.to_string()))?;
    }
    let Parts { game, clock, metrics, runner, directory, .. } = setup.parts.clone();
    let megabytes = [settings.record_part_mb, settings.record_total_mb];
    let record = |folder: &String| {
        crate::recorder::start(setup, folder.as_ref(), megabytes, settings.record_every_tick)
    };
    let spool = settings.record.as_ref().map(record).transpose()?;
    let (modules, reports) = (setup.attached("map")?, setup.extensions().reports.clone());
    if let Some(name) = reports.keys().find(|name| !loaded.has_message(name)) {
        return Err(RealmError(format!(
            "a service hears the report `{name}`, but the game registers no such message"
        )));
    }
    let shadows = setup.parts.shared::<std::sync::OnceLock<_>>().get().cloned();
    let pending = Pending::of(&setup.parts);
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let workers = Workers::new(settings.threads.unwrap_or_else(cores));
    let resources =
        HostResources { game, spool, shadows, pending, modules, reports, settings, workers, clock, metrics };
    setup.each(Stage::Lobby, move |service| {
        Ok(service
            .with(Host { runner: runner.clone(), resources: resources.clone(), started: Default::default() })
            .with(Replayer::load(resources.pending.clone(), &directory)?)
            .with(Agent))
    });
    Ok(())
}
