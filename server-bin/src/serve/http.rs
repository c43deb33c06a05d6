//! The HTTP routes.

use std::io;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use throng_net::wire::{Discovery, unhex};
use throng_realm::{Monitor, Realm};

use super::terrains::Terrains;

struct Site {
    monitor: Monitor,
    terrains: Arc<Terrains>,
}

/// A game's page may come from anywhere, and these routes hold no secret.
const ANY_ORIGIN: (HeaderName, &str) = (ACCESS_CONTROL_ALLOW_ORIGIN, "*");

pub(super) fn serve(
    listener: std::net::TcpListener,
    realm: &Realm,
    reloader: super::reload::Reloader,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let site = Site { monitor: realm.monitor(), terrains: Arc::default() };
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .route("/realm", get(discover))
        .route("/terrain/{hash}", get(terrain))
        .with_state(Arc::new(site))
        .merge(super::content::routes(realm.monitor()))
        .merge(crate::admin::http::routes(realm.monitor(), reloader))
        .merge(super::page::routes());
    super::connections::serve(listener, routes)
}

async fn metrics(State(site): State<Arc<Site>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], site.monitor.prometheus())
}

async fn readiness(State(site): State<Arc<Site>>) -> (StatusCode, String) {
    match &site.monitor.troubles()[..] {
        [] => (StatusCode::OK, "ok\n".into()),
        troubles => (StatusCode::SERVICE_UNAVAILABLE, troubles.join("\n") + "\n"),
    }
}

/// Never cached, since each start makes a new certificate.
async fn discover(State(site): State<Arc<Site>>) -> Response {
    let headers = [(CACHE_CONTROL, "no-store"), ANY_ORIGIN];
    match site.monitor.endpoint() {
        Some(endpoint) => (headers, Json(Discovery::new(&endpoint))).into_response(),
        None => (StatusCode::SERVICE_UNAVAILABLE, headers, "no gateway is running\n").into_response(),
    }
}

async fn terrain(State(site): State<Arc<Site>>, Path(hash): Path<String>) -> Response {
    if let Some(hash) = unhex(&hash)
        && let Some(bytes) = site.terrains.clone().find(site.monitor.game(), hash).await
    {
        return ([(CACHE_CONTROL, "public, max-age=31536000, immutable"), ANY_ORIGIN], bytes).into_response();
    }
    (StatusCode::NOT_FOUND, [ANY_ORIGIN], "no terrain has that hash\n").into_response()
}
