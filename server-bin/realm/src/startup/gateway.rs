//! `[services.gateway]`

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, de::Error};

use super::Setup;
use crate::gateway::Gateway;
use crate::limits::CLIENTS;
use crate::role::{settings, within};
use crate::service::Stage;
use crate::shards::Doorplate;
use crate::{RealmError, Role};

settings! {
    GatewaySettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 4433).into(),
        #[serde(deserialize_with = "host_and_port")]
        public_address: Option<String> = None,
        certificate: Option<PathBuf> = None,
        key: Option<PathBuf> = None,
        #[serde(deserialize_with = "within::<_, _, 1, { *Role::SHELL_THREADS.end() }>")]
        shell_threads: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_clients: usize = 10_000,
    }
}

/// It is not looked up, since only clients may be able to.
fn host_and_port<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let plain = |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    let fits = text.rsplit_once(':').is_some_and(|(host, port)| {
        let named = (1..=253).contains(&host.len()) && plain(host);
        (named || text.parse::<SocketAddr>().is_ok()) && port.parse::<std::num::NonZeroU16>().is_ok()
    });
    if fits {
        Ok(Some(text))
    } else {
        Err(D::Error::custom("expected HOST:PORT, as in play.example.com:4433"))
    }
}

pub(super) fn start(setup: &mut Setup, settings: GatewaySettings) -> Result<(), RealmError> {
    let parts = setup.parts.clone();
    let switchboard = setup.vocabulary.clone().follow(setup.game().schema())?;
    setup.each(Stage::Door, move |service| {
        let shards = (parts.shards)(&settings, service.address())?;
        Ok(service
            .with(Gateway::new(shards, switchboard.clone(), parts.metrics.clone()))
            .with(crate::library::courier::Courier::new(parts.game.clone()))
            .with(crate::chat::Chat::new())
            .with(Doorplate(parts.shared(), Default::default())))
    });
    Ok(())
}
