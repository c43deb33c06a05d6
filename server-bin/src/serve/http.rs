//! The HTTP routes.

use std::io;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Path, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use throng_net::Certificates;
use throng_net::wire::unhex;
use throng_realm::{Access, Monitor, Permission, Realm};

use super::https::{Https, expiry_metric};
use super::terrains::Terrains;
use super::websocket::{self, Trust};
use crate::admin::access::Gate;
use crate::http_connections::{self, Peer};
use crate::locale::{self, http::discovery};

struct Site {
    monitor: Monitor,
    gate: Gate,
    terrains: Arc<Terrains>,
    https: Option<Certificates>,
}

/// A game's page may come from anywhere, and these routes hold no secret.
const ANY_ORIGIN: (HeaderName, &str) = (ACCESS_CONTROL_ALLOW_ORIGIN, "*");

pub(super) fn serve(
    listener: std::net::TcpListener,
    https: Option<Https>,
    trust: Trust,
    realm: &Realm,
    reloader: crate::reload::Reloader,
) -> anyhow::Result<impl Future<Output = io::Result<()>>> {
    let access = Access::new(realm.monitor());
    // Both serve the same routes, so the one that strangers can reach counts.
    let public = https.as_ref().map(|https| https.address).filter(|it| !it.ip().is_loopback());
    let gate = Gate { access, monitor: realm.monitor(), listening: public.unwrap_or(listener.local_addr()?) };
    let certificates = https.as_ref().map(|https| https.certificates.clone());
    let site =
        Site { monitor: realm.monitor(), gate: gate.clone(), terrains: Arc::default(), https: certificates };
    let (monitor, gateway) = (realm.monitor(), realm.monitor());
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .route("/realm", get(discover))
        .route("/terrain/{hash}", get(terrain))
        .with_state(Arc::new(site))
        .merge(super::content::routes(realm.monitor()))
        .merge(websocket::routes(trust, move || gateway.shell()))
        .merge(locale::http::routes(move || monitor.game()))
        .merge(crate::admin::http::routes(gate, reloader))
        .merge(super::page::routes());
    if let Some(https) = https {
        tokio::spawn(https.serve(routes.clone())?);
    }
    Ok(http_connections::serve(listener, None, routes)?)
}

async fn metrics(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
) -> Response {
    let refusal = site.gate.refusal(Permission::Metrics, peer.address.ip(), &headers).await;
    let headers = [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8"), (CACHE_CONTROL, "no-store")];
    refusal.unwrap_or_else(|| {
        let shell = site.monitor.shell();
        let expiry = expiry_metric(shell.iter().map(|it| it.certificates()).chain(&site.https));
        (headers, site.monitor.prometheus() + expiry.as_str()).into_response()
    })
}

/// A load balancer needs only the status. The causes would tell an attacker what has worked.
async fn readiness(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
) -> (StatusCode, String) {
    let troubles = site.monitor.troubles();
    if troubles.is_empty() {
        return (StatusCode::OK, "ok\n".into());
    }
    match site.gate.refusal(Permission::Metrics, peer.address.ip(), &headers).await {
        None => (StatusCode::SERVICE_UNAVAILABLE, troubles.join("\n") + "\n"),
        Some(_) => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n".into()),
    }
}

/// Never cached, since each start makes a new certificate.
async fn discover(State(site): State<Arc<Site>>) -> Response {
    let headers = [(CACHE_CONTROL, "no-store"), ANY_ORIGIN];
    match site.monitor.endpoint() {
        Some(endpoint) => (headers, Json(discovery(&endpoint, &site.monitor.game()))).into_response(),
        None => (StatusCode::SERVICE_UNAVAILABLE, headers, "no gateway is running\n").into_response(),
    }
}

async fn terrain(State(site): State<Arc<Site>>, Path(hash): Path<String>) -> Response {
    if let Some(hash) = unhex(&hash)
        && let Some(bytes) = site.terrains.clone().find(site.monitor.clone(), hash).await
    {
        return ([(CACHE_CONTROL, "public, max-age=31536000, immutable"), ANY_ORIGIN], bytes).into_response();
    }
    (StatusCode::NOT_FOUND, [ANY_ORIGIN], "no terrain has that hash\n").into_response()
}
