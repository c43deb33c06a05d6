//! `[services.gateway]`

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use throng_runtime::role::{is_unspecified, settings, within};
use throng_runtime::{RealmError, Role};

use crate::limits::CLIENTS;

settings! {
    GatewaySettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 4433).into(),
        #[serde(deserialize_with = "host_and_port")]
        public_address: Option<String> = None,
        #[serde(deserialize_with = "websocket_url")]
        websocket_url: Option<String> = None,
        certificate: Option<PathBuf> = None,
        key: Option<PathBuf> = None,
        #[serde(deserialize_with = "within::<_, _, 1, { *Role::SHELL_THREADS.end() }>")]
        shell_threads: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_clients: usize = 10_000,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_clients_per_address: usize = throng_net::limits::ADDRESS_CONNECTIONS,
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
    if is_unspecified(&text) {
        Err(D::Error::custom("no client can connect to that; give this machine's name or its own address"))
    } else if fits {
        Ok(Some(text))
    } else {
        Err(D::Error::custom("expected HOST:PORT, as in play.example.com:4433"))
    }
}

fn websocket_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    let rest = url.strip_prefix("wss://").or(url.strip_prefix("ws://")).unwrap_or_default();
    if rest.is_empty() || rest.len() > 512 || !rest.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(D::Error::custom("expected a URL, as in wss://host1.example.com/ws"));
    }
    Ok(Some(url))
}

/// Other processes send clients to a host's gateway, so they must be told where it is. Its address on
/// the bus's network would be a guess, and wrong behind NAT.
pub(crate) fn check_host(role: &Role) -> Result<(), RealmError> {
    let GatewaySettings { listen, public_address, .. } = role.read(&["services", "gateway"])?;
    if listen.ip().to_canonical().is_unspecified() && public_address.is_none() {
        return Err(RealmError(format!(
            "a host of a cluster that listens on {listen} cannot tell where clients reach it: \
             give --public-address HOST:PORT, or set gateway.public_address"
        )));
    }
    Ok(())
}
