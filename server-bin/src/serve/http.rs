//! The HTTP routes.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use throng_net::wire::{Discovery, unhex};
use throng_realm::{Monitor, Realm};

use super::connections::Limited;

struct Site {
    monitor: Monitor,
    /// Encoded once, however many clients fetch it.
    terrains: Mutex<HashMap<[u8; 32], Bytes>>,
}

pub(super) fn serve(
    listener: std::net::TcpListener,
    realm: &Realm,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let site = Site { monitor: realm.monitor(), terrains: Mutex::default() };
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(metrics))
        .route("/realm", get(discover))
        .route("/terrain/{hash}", get(terrain))
        .with_state(Arc::new(site))
        .merge(super::page::routes());
    Ok(axum::serve(Limited::new(listener)?, routes).into_future())
}

async fn metrics(State(site): State<Arc<Site>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], site.monitor.prometheus())
}

/// Never cached, since certificates change.
async fn discover(State(site): State<Arc<Site>>) -> Response {
    ([(CACHE_CONTROL, "no-store")], Json(Discovery::new(&site.monitor.endpoint()))).into_response()
}

async fn terrain(State(site): State<Arc<Site>>, Path(hash): Path<String>) -> Response {
    let Some((hash, terrain)) = unhex(&hash).and_then(|hash| Some((hash, site.monitor.terrain(&hash)?)))
    else {
        return (StatusCode::NOT_FOUND, "no terrain has that hash\n").into_response();
    };
    let mut encoded = site.terrains.lock().unwrap_or_else(PoisonError::into_inner);
    let bytes = encoded.entry(hash).or_insert_with(|| terrain.to_bytes().into()).clone();
    ([(CACHE_CONTROL, "public, max-age=31536000, immutable")], bytes).into_response()
}
