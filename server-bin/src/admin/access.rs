//! Which HTTP requests need a token, and the answers to those without the right one.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Json;
use axum::http::header::{AUTHORIZATION, HOST, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use throng_realm::{Access, AccessDenied, Monitor, Operator, Permission};

/// A request with one of these has come through a proxy.
const FORWARDED: [&str; 5] = ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

pub(super) const NO_OPERATORS: &str =
    "the store does not answer, and until it does only the owner's token gives orders";

/// Whether `HOST` or `HOST:PORT` names this machine's loopback.
pub(super) fn is_loopback(authority: &str) -> bool {
    authority.parse().is_ok_and(|authority: Authority| {
        let address = authority.host().trim_matches(['[', ']']).parse::<IpAddr>();
        authority.host() == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
    })
}

pub(super) fn refuse(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}

#[derive(Clone)]
pub(crate) struct Gate {
    pub(crate) access: Arc<Access>,
    pub(crate) monitor: Monitor,
    pub(crate) listening: SocketAddr,
}

impl Gate {
    /// The answer to a request that lacks this permission.
    pub(crate) async fn refusal(
        &self,
        wanted: Permission,
        peer: IpAddr,
        headers: &HeaderMap,
    ) -> Option<Response> {
        if wanted == Permission::Metrics && self.is_local(headers) {
            return None;
        }
        let checked = async { self.access.check(wanted, peer, bearer(headers)?).await };
        checked.await.err().map(|denied| turn_away(wanted, denied))
    }

    /// Who gives this order.
    pub(super) async fn operator(
        &self,
        wanted: Permission,
        peer: IpAddr,
        headers: &HeaderMap,
    ) -> Result<Operator, AccessDenied> {
        self.access.identify(wanted, peer, bearer(headers)?).await
    }

    /// Whether it can only have come from this machine. A proxy on loopback need leave no trace in a request,
    /// so a realm whose players come from elsewhere is taken to have one.
    fn is_local(&self, headers: &HeaderMap) -> bool {
        self.listening.ip().to_canonical().is_loopback()
            && !self.access.expects_strangers()
            && self.monitor.endpoint().is_none_or(|endpoint| is_loopback(&endpoint.quic))
            && !FORWARDED.iter().any(|&name| headers.contains_key(name))
            // Or a page whose name has been pointed at loopback could read it.
            && headers.get(HOST).and_then(|host| host.to_str().ok()).is_some_and(is_loopback)
    }
}

/// A request without one is no guess, so it is neither slowed nor logged.
fn bearer(headers: &HeaderMap) -> Result<&[u8], AccessDenied> {
    headers
        .get(AUTHORIZATION)
        .and_then(|it| it.as_bytes().strip_prefix(b"Bearer "))
        .ok_or(AccessDenied::WrongToken)
}

pub(super) fn turn_away(wanted: Permission, denied: AccessDenied) -> Response {
    let error = match (denied, wanted) {
        (AccessDenied::WrongToken, Permission::Orders) => "that is not the token",
        (AccessDenied::WrongToken, Permission::Shop) => {
            "give the setting http.shop_token as `Authorization: Bearer TOKEN`"
        }
        (AccessDenied::WrongToken, Permission::Metrics) => {
            "give the setting http.metrics_token, or the console's token, as `Authorization: Bearer TOKEN`"
        }
        (AccessDenied::TooManyGuesses, _) => {
            let refusal = refuse(StatusCode::TOO_MANY_REQUESTS, "too many wrong tokens from this address");
            return ([(RETRY_AFTER, "1")], refusal).into_response();
        }
        (AccessDenied::Unavailable, _) => return refuse(StatusCode::SERVICE_UNAVAILABLE, NO_OPERATORS),
    };
    ([(WWW_AUTHENTICATE, "Bearer")], refuse(StatusCode::UNAUTHORIZED, error)).into_response()
}
