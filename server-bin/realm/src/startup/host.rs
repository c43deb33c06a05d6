//! `[services.host]`

use throng_sim::Sim;

use super::Setup;
use crate::RealmError;
use crate::assembly::Parts;
use crate::map::{Host, Supplies};
use crate::role::{settings, within};
use crate::service::Stage;

settings! {
    HostSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 3600>")]
        save_seconds: usize = 4,
        #[serde(deserialize_with = "within::<_, _, 0, 3600>")]
        grace_seconds: usize = 30,
        #[serde(deserialize_with = "within::<_, _, 0, 86_400>")]
        drain_seconds: usize = 120,
        record: Option<String> = None,
        #[serde(deserialize_with = "within::<_, _, 1, 1024>")]
        record_part_mb: usize = 64,
        #[serde(deserialize_with = "within::<_, _, 2, { 1 << 30 }>")]
        record_total_mb: usize = 4096,
        record_every_tick: bool = false,
    }
}

pub(super) fn start(setup: &mut Setup, settings: HostSettings) -> Result<(), RealmError> {
    // Baked now, so that a broken map stops the start, and the first player does not wait for it.
    let loaded = setup.game();
    Sim::new(&loaded, loaded.starting_map(), 0).map_err(|error| RealmError(error.to_string()))?;
    let Parts { game, clock, metrics, runner, .. } = setup.parts.clone();
    let spool = crate::recorder::start(setup, &settings)?;
    let supplies = Supplies { game, spool, settings, clock, metrics };
    setup.each(Stage::Lobby, move |service| {
        Ok(service
            .with(Host { runner: runner.clone(), supplies: supplies.clone() })
            .with(crate::balancer::operations::Agent))
    });
    Ok(())
}
