//! `[services.balancer]`

use super::Setup;
use crate::RealmError;
use crate::balancer::Balancer;
use crate::limits::CLIENTS;
use crate::role::{settings, within};
use crate::service::Stage;

settings! {
    BalancerSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 4096>")]
        max_instances: usize = 256,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_players_per_instance: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, 86_400>")]
        retire_seconds: usize = 30,
    }
}

pub(super) fn start(setup: &mut Setup, settings: BalancerSettings) -> Result<(), RealmError> {
    let game = setup.parts.game.clone();
    setup.single(Stage::Lobby, move |service| Ok(service.with(Balancer::new(game.get(), settings.clone()))));
    Ok(())
}
