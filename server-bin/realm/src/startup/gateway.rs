//! `[services.gateway]`

use std::net::{Ipv4Addr, SocketAddr};

use super::Setup;
use crate::gateway::Gateway;
use crate::gateway::vocabulary::Vocabulary;
use crate::limits::CLIENTS;
use crate::role::{settings, within};
use crate::service::Stage;
use crate::shards::Doorplate;
use crate::{RealmError, Role};

settings! {
    GatewaySettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 4433).into(),
        #[serde(deserialize_with = "within::<_, _, 1, { *Role::SHELL_THREADS.end() }>")]
        shell_threads: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_clients: usize = 10_000,
    }
}

pub(super) fn start(setup: &mut Setup, settings: GatewaySettings) -> Result<(), RealmError> {
    let parts = setup.parts.clone();
    setup.each(Stage::Door, move |service| {
        let switchboard = Vocabulary::stock().follow(parts.game.get().schema()).map_err(RealmError::new)?;
        let shards = (parts.shards)(&settings, service.address())?;
        Ok(service
            .with(Gateway::new(shards, switchboard, parts.metrics.clone()))
            .with(crate::library::courier::Courier::new(parts.game.clone()))
            .with(Doorplate(parts.shared(), Default::default())))
    });
    Ok(())
}
