//! Serves the part of the content that clients may know, and its levels and models.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use throng_net::wire::unhex;
use throng_realm::Monitor;
use tokio::time::{Instant, sleep};

/// A client may be told of an edition by a process that had it before this one. Its request then waits
/// this long for the edition to arrive.
const CATCHING_UP: Duration = Duration::from_secs(8);

const FOREVER: &str = "public, max-age=31536000, immutable";

pub(super) fn routes(monitor: Monitor) -> Router {
    // Made now, and not on the thread that serves everything else.
    monitor.game().client_content();
    monitor.game().content().model_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
    Router::new()
        .route("/content", get(current))
        .route("/content/{hash}", get(by_hash))
        .route("/model/{hash}", get(model))
        .with_state(monitor)
}

async fn current(State(monitor): State<Monitor>) -> Response {
    answer(monitor.game().client_content().json().clone(), "application/json", "no-store")
}

async fn by_hash(State(monitor): State<Monitor>, Path(hash): Path<String>) -> Response {
    let found = catch_up(&monitor, &hash, || monitor.client_content(&hash)).await;
    found.map_or_else(
        || absent("no content has that hash\n"),
        |json| answer(json, "application/json", FOREVER),
    )
}

async fn model(State(monitor): State<Monitor>, Path(hash): Path<String>) -> Response {
    let found = catch_up(&monitor, &hash, || monitor.game().content().model(&unhex(&hash)?)).await;
    found.map_or_else(|| absent("no model has that hash\n"), |glb| answer(glb, "model/gltf-binary", FOREVER))
}

async fn catch_up(monitor: &Monitor, hash: &str, find: impl Fn() -> Option<Arc<[u8]>>) -> Option<Arc<[u8]>> {
    let deadline = Instant::now() + CATCHING_UP;
    loop {
        let found = find();
        if found.is_some() || !monitor.has_peers() || unhex(hash).is_none() || Instant::now() >= deadline {
            return found;
        }
        sleep(Duration::from_millis(100)).await;
    }
}

fn absent(cause: &'static str) -> Response {
    (StatusCode::NOT_FOUND, [(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], cause).into_response()
}

fn answer(bytes: Arc<[u8]>, media_type: &'static str, cache: &'static str) -> Response {
    let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, cache), (ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    (headers, Bytes::from_owner(bytes)).into_response()
}
