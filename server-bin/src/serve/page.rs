//! The game's page, and the files that it loads.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

/// Only our own files run, and no string becomes markup. WebTransport counts as `https:`, and a
/// redirect may name any host of the realm.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self'; connect-src 'self' https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types painter";

/// Where a browser on this machine finds the page. `0.0.0.0` is no secure origin, which WebTransport needs.
pub(crate) fn url(http: SocketAddr) -> String {
    // Not `localhost`, which may stand for the family that nothing listens in.
    let host = match http.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        host => host,
    };
    format!("http://{}", SocketAddr::new(host, http.port()))
}

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/", get(async || file("page/index.html")))
        .route("/web/{*path}", get(async |Path(path): Path<String>| file(&path)))
}

fn file(path: &str) -> Response {
    let Some((media_type, bytes)) = throng_web::file(path) else {
        return (StatusCode::NOT_FOUND, "the page has no such file\n").into_response();
    };
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A cached module of one build must not meet the others of the next.
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, bytes).into_response()
}
