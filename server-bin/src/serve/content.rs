//! Serves the part of the content that clients may know.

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

pub(super) fn routes(monitor: Monitor) -> Router {
    // Made now, and not on the thread that serves everything else.
    monitor.game().client_content();
    Router::new().route("/content", get(current)).route("/content/{hash}", get(by_hash)).with_state(monitor)
}

async fn current(State(monitor): State<Monitor>) -> Response {
    json(monitor.game().client_content().json().clone(), "no-store")
}

async fn by_hash(State(monitor): State<Monitor>, Path(hash): Path<String>) -> Response {
    let deadline = Instant::now() + CATCHING_UP;
    loop {
        if let Some(bytes) = monitor.client_content(&hash) {
            return json(bytes, "public, max-age=31536000, immutable");
        }
        if !monitor.has_peers() || unhex(&hash).is_none() || Instant::now() >= deadline {
            let headers = [(ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
            return (StatusCode::NOT_FOUND, headers, "no content has that hash\n").into_response();
        }
        sleep(Duration::from_millis(100)).await;
    }
}

fn json(bytes: Arc<[u8]>, cache: &'static str) -> Response {
    let headers =
        [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, cache), (ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    (headers, Bytes::from_owner(bytes)).into_response()
}
