//! The routes that take a password and need no token: an operator's sign-in, and a player's reset.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, RETRY_AFTER,
};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use throng_realm::{AccessDenied, Console, Denial, Monitor};

use super::access::{Gate, NO_OPERATORS, refuse};
use super::http::{ELSEWHERE, ORDER_BYTES, is_from_elsewhere};
use crate::http_connections::Peer;
use crate::reload::Reloader;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignIn {
    operator: String,
    password: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reset {
    code: String,
    password: String,
}

/// It gives no cause, since serde's would quote the password.
async fn read<T: DeserializeOwned>(request: Request) -> Option<T> {
    serde_json::from_slice(&to_bytes(request.into_body(), ORDER_BYTES).await.ok()?).ok()
}

pub(super) async fn sign_in(
    State((_, console, _)): State<(Gate, Console, Reloader)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
) -> Response {
    if is_from_elsewhere(request.headers()) {
        return refuse(StatusCode::FORBIDDEN, ELSEWHERE);
    }
    let Some(SignIn { operator, password }) = read(request).await else {
        return refuse(
            StatusCode::BAD_REQUEST,
            "send a JSON object with the texts `operator` and `password`",
        );
    };
    // A task of its own, so that a guesser who hangs up is recorded all the same.
    match tokio::spawn(async move { console.sign_in(peer.address.ip(), &operator, password).await }).await {
        Ok(Ok(token)) => ([(CACHE_CONTROL, "no-store")], Json(json!({ "token": token }))).into_response(),
        Ok(Err(AccessDenied::WrongToken)) => refuse(StatusCode::UNAUTHORIZED, "wrong name or password"),
        Ok(Err(AccessDenied::TooManyGuesses)) => {
            let refusal = refuse(StatusCode::TOO_MANY_REQUESTS, "too many attempts; try again in a minute");
            ([(RETRY_AFTER, "60")], refusal).into_response()
        }
        Ok(Err(AccessDenied::Unavailable)) | Err(_) => refuse(StatusCode::SERVICE_UNAVAILABLE, NO_OPERATORS),
    }
}

/// A game's page may come from anywhere, and the code is all that counts.
pub(super) fn reset(monitor: Monitor) -> MethodRouter {
    let headers = [
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
        (CACHE_CONTROL, "no-store"),
    ];
    let preflight = headers.clone();
    let redeem = async move |ConnectInfo(peer): ConnectInfo<Peer>, request: Request| {
        let Some(Reset { code, password }) = read(request).await else {
            let refusal =
                refuse(StatusCode::BAD_REQUEST, "send a JSON object with the texts `code` and `password`");
            return (headers, refusal).into_response();
        };
        let (status, body) = match monitor.reset_password(code, password, peer.address.ip()).await {
            Ok(name) => (StatusCode::OK, json!({ "name": name })),
            Err(Denial { code, reason }) => {
                let status = match &*code {
                    "throttled" => StatusCode::TOO_MANY_REQUESTS,
                    "unavailable" => StatusCode::SERVICE_UNAVAILABLE,
                    _ => StatusCode::UNPROCESSABLE_ENTITY,
                };
                (status, json!({ "error": reason, "code": code }))
            }
        };
        (status, headers, Json(body)).into_response()
    };
    post(redeem).options((StatusCode::NO_CONTENT, preflight))
}
