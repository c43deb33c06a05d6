//! `/ws`: upgrades a request to WebSocket, and gives the connection to the gateway.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::get;
use throng_net::shell::ShellHandle;
use throng_net::wire::WEBSOCKET_PATH;
use tungstenite::handshake::server::create_response_with_body;

use crate::http_connections::{Peer, take_over};

/// Stands for all the clients that something on this machine passes on without naming them.
const STRANGER: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);
const FORWARDED_FOR: &str = "x-forwarded-for";

/// Whom the limits on connections, new accounts and wrong passwords take a request to come from.
#[derive(Clone, Default)]
pub(crate) struct Trust {
    /// Their `X-Forwarded-For` is believed.
    pub(crate) proxies: Vec<IpAddr>,
    /// Players come from other machines, so a request from loopback may be a proxy's that leaves no trace.
    pub(crate) is_public: bool,
}

impl Trust {
    fn client(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lists = headers.get_all(FORWARDED_FOR).into_iter().map(|list| list.to_str().unwrap_or_default());
        // Each proxy appends its own peer, so all before the first that we do not know may be forged.
        let mut hops = lists.flat_map(|list| list.split(',')).rev().map(str::trim);
        let mut client = peer.to_canonical();
        while self.proxies.contains(&client)
            && let Some(hop) = hops.next()
        {
            let address = hop.parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip()));
            client = address.map_or(STRANGER, |it| it.to_canonical());
        }
        // Loopback has no limits.
        let may_hide = self.is_public || headers.contains_key(FORWARDED_FOR);
        if client.is_loopback() && may_hide { STRANGER } else { client }
    }
}

/// `shell` gives this process's gateway.
pub(crate) fn routes(
    trust: Trust,
    shell: impl Fn() -> Option<ShellHandle> + Clone + Send + Sync + 'static,
) -> Router {
    let upgrade = async move |ConnectInfo(peer): ConnectInfo<Peer>, request: Request| {
        let Some(shell) = shell() else {
            return (StatusCode::SERVICE_UNAVAILABLE, "this process has no gateway\n").into_response();
        };
        let Ok(response) = create_response_with_body(&request, Body::empty) else {
            let advice = "expected a WebSocket; a proxy must pass on the headers Upgrade and Connection\n";
            return (StatusCode::BAD_REQUEST, advice).into_response();
        };
        let client = SocketAddr::new(trust.client(peer.address.ip(), request.headers()), peer.address.port());
        tokio::spawn(async move {
            if let Some(pipe) = hyper::upgrade::on(request).await.ok().and_then(take_over) {
                shell.accept(pipe, client);
            }
        });
        response
    };
    Router::new().route(WEBSOCKET_PATH, get(upgrade))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_listed_proxy_names_a_client_and_none_passes_one_off_as_loopback() {
        for (is_public, peer, forwarded, client) in [
            (false, "127.0.0.2", &[][..], "127.0.0.2"),
            (true, "127.0.0.2", &[], "0.0.0.0"),
            (false, "127.0.0.2", &["192.0.2.1"], "0.0.0.0"),
            (true, "192.0.2.9", &["192.0.2.1"], "192.0.2.9"),
            (true, "::ffff:127.0.0.1", &["192.0.2.7, 192.0.2.1"], "192.0.2.1"),
            (true, "127.0.0.1", &["192.0.2.7", "192.0.2.1:5000, 10.0.0.1"], "192.0.2.1"),
            (true, "10.0.0.1", &["::1"], "0.0.0.0"),
            (true, "10.0.0.1", &["192.0.2.1, unknown"], "0.0.0.0"),
            (true, "127.0.0.1", &[], "0.0.0.0"),
        ] {
            let trust =
                Trust { proxies: ["127.0.0.1", "10.0.0.1"].map(|it| it.parse().unwrap()).into(), is_public };
            let headers = forwarded.iter().map(|it| (FORWARDED_FOR.parse().unwrap(), it.parse().unwrap()));
            assert_eq!(
                trust.client(peer.parse().unwrap(), &headers.collect()).to_string(),
                client,
                "{forwarded:?}"
            );
        }
    }
}
