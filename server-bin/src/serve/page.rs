//! The game's page, and the files that it loads.

mod three;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};

/// Only our own files run, and no string becomes markup. WebTransport counts as `https:`, and a
/// redirect may name any host of the realm. The library uses plain `ws:` only for private addresses.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    // An import map cannot be a file, so the page's one inline script is allowed by its hash.
    let page = throng_web::file("page/index.html").and_then(|(_, bytes)| str::from_utf8(bytes).ok());
    let import_map =
        page.and_then(|page| page.split_once(r#"<script type="importmap">"#)?.1.split_once("</script>"));
    // A browser hashes it after it has made every line end a line feed.
    let import_map = import_map.unwrap_or_default().0.replace("\r\n", "\n");
    let hash = STANDARD.encode(digest(&SHA256, import_map.as_bytes()));
    format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'sha256-{hash}'; style-src 'self'; \
         img-src 'self'; connect-src 'self' https: wss: ws:; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types painter"
    )
});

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
        .route("/three", get(three_status))
        .route(&format!("/three/{}/{{*path}}", three::RELEASE), get(three_file))
}

/// Whether the 3D view can be had, and if not, how to add it.
async fn three_status() -> Response {
    let status = match three::package().await {
        Some(_) => serde_json::json!({ "found": true }),
        None => serde_json::json!({ "found": false, "command": three::command() }),
    };
    ([(CACHE_CONTROL, "no-store")], Json(status)).into_response()
}

async fn three_file(Path(path): Path<String>) -> Response {
    let Some(bytes) = three::package().await.and_then(|package| package.get(path.as_str())) else {
        return (StatusCode::NOT_FOUND, "this server lacks that file of three.js\n").into_response();
    };
    let headers = [
        (CONTENT_TYPE, "text/javascript; charset=utf-8"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Its address has its release.
        (CACHE_CONTROL, "public, max-age=604800"),
    ];
    (headers, bytes.clone()).into_response()
}

fn file(path: &str) -> Response {
    let Some((media_type, bytes)) = throng_web::file(path) else {
        return (StatusCode::NOT_FOUND, "the page has no such file\n").into_response();
    };
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY.as_str()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A cached module of one build must not meet the others of the next.
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, bytes).into_response()
}
