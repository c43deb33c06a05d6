//! `[services.balancer]`

use throng_runtime::role::{settings, within};
use throng_runtime::{RealmError, Stage};

use crate::balancer::Balancer;
use crate::limits::{ACCOUNTS, CLIENTS};
use crate::setup::Setup;

settings! {
    BalancerSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 4096>")]
        max_instances: usize = 256,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_players_per_instance: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, 86_400>")]
        retire_seconds: usize = 30,
        #[serde(deserialize_with = "within::<_, _, 1, 86_400>")]
        retire_private_seconds: usize = 300,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        group_limit: usize = 40,
        #[serde(deserialize_with = "within::<_, _, 0, ACCOUNTS>")]
        capacity: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 0, ACCOUNTS>")]
        max_waiting: usize = 200_000,
        #[serde(deserialize_with = "within::<_, _, 1, 60_000>")]
        close_frame_ms: usize = 30,
        #[serde(deserialize_with = "within::<_, _, 1, 60_000>")]
        reopen_frame_ms: usize = 20,
        #[serde(deserialize_with = "within::<_, _, 10, 100>")]
        gateway_load_percent: usize = 80,
        #[serde(deserialize_with = "within::<_, _, 1, 1_000_000>")]
        kick_suspicions: Option<usize> = None,
    }
}

pub(crate) fn start(setup: &mut Setup, settings: BalancerSettings) -> Result<(), RealmError> {
    if settings.reopen_frame_ms > settings.close_frame_ms {
        let BalancerSettings { reopen_frame_ms: reopen, close_frame_ms: close, .. } = settings;
        return Err(RealmError(format!(
            "balancer.reopen_frame_ms ({reopen}) is above close_frame_ms ({close})"
        )));
    }
    let (game, metrics) = (setup.parts.game.clone(), setup.parts.metrics.clone());
    let group_service = setup.extensions().group_service;
    setup.single(Stage::Lobby, move |service| {
        Ok(service.with(Balancer {
            group_service,
            ..Balancer::new(game.clone(), settings.clone(), metrics.clone())
        }))
    });
    Ok(())
}
