//! The console's page, and the route through which it and `throng admin` give orders.

use std::time::SystemTime;

use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use throng_realm::{Console, OrderError, Permission};

use super::access::{Gate, refuse, turn_away};
use crate::http_connections::Peer;
use crate::reload::Reloader;

/// Bytes in an order. A longer one is refused.
pub(super) const ORDER_BYTES: usize = 8 << 10;

/// Each answer has the node's time, in Unix milliseconds. An order may name the time after which it is void, so
/// that one which waited in a frozen node's socket is not carried out when nobody expects it any more.
pub(super) const TIME: &str = "throng-time";
pub(super) const EXPIRES: &str = "throng-expires";

pub(super) const ELSEWHERE: &str = "the console takes no orders from pages of other origins";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// They hold no secret, so they need no token.
const FILES: [(&str, &str, &str); 15] = [
    ("/admin", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/admin/console.css", "text/css; charset=utf-8", include_str!("page/console.css")),
    ("/admin/accounts.js", SCRIPT, include_str!("page/accounts.js")),
    ("/admin/operators.js", SCRIPT, include_str!("page/operators.js")),
    ("/admin/api.js", SCRIPT, include_str!("page/api.js")),
    ("/admin/cells.js", SCRIPT, include_str!("page/cells.js")),
    ("/admin/rules.js", SCRIPT, include_str!("page/rules.js")),
    ("/admin/console.js", SCRIPT, include_str!("page/console.js")),
    ("/admin/freshness.js", SCRIPT, include_str!("page/freshness.js")),
    ("/admin/gifts.js", SCRIPT, include_str!("page/gifts.js")),
    ("/admin/records.js", SCRIPT, include_str!("page/records.js")),
    ("/admin/map.js", SCRIPT, include_str!("page/map.js")),
    ("/admin/player.js", SCRIPT, include_str!("page/player.js")),
    ("/admin/sanctions.js", SCRIPT, include_str!("page/sanctions.js")),
    ("/admin/view.js", SCRIPT, include_str!("page/view.js")),
];

pub(crate) fn routes(gate: Gate, reloader: Reloader) -> Router {
    // For players, so it needs no console.
    let open = Router::new().route("/account/reset", super::logins::reset(gate.monitor.clone()));
    let Some(console) = Console::of(gate.monitor.clone()) else {
        let absent = async || refuse(StatusCode::NOT_FOUND, "this node's role has no [services.console]");
        return open
            .route("/admin", get(absent))
            .route("/admin/api", post(absent))
            .route("/admin/sign-in", post(absent))
            .route("/shop", post(absent));
    };
    let api = Router::new()
        .route("/admin/api", post(api).layer(map_response(tell_time)))
        .route("/admin/sign-in", post(super::logins::sign_in))
        .route("/shop", post(super::shop::order))
        .route("/admin/", get(Redirect::to("/admin")));
    FILES.into_iter().fold(
        api.with_state((gate, console, reloader)).merge(open),
        |router, (path, media_type, text)| {
            let headers = [
                (CONTENT_TYPE, media_type),
                (CONTENT_SECURITY_POLICY, POLICY),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (CACHE_CONTROL, "no-cache"),
            ];
            router.route(path, get((headers, text)))
        },
    )
}

/// A browser says where a request came from. Other programs say nothing, and need only the token.
pub(super) fn is_from_elsewhere(headers: &HeaderMap) -> bool {
    // Unlike `Host`, a proxy leaves this as it is.
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin";
    }
    headers.get(ORIGIN).is_some_and(|origin| {
        let authority = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        authority.zip(headers.get(HOST)).is_none_or(|((_, authority), host)| authority != host)
    })
}

async fn api(
    State((gate, console, reloader)): State<(Gate, Console, Reloader)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    if is_from_elsewhere(&head.headers) {
        return refuse(StatusCode::FORBIDDEN, ELSEWHERE);
    }
    let operator = match gate.operator(Permission::Orders, peer.address.ip(), &head.headers).await {
        Ok(operator) => operator,
        Err(denied) => return turn_away(Permission::Orders, denied),
    };
    let Ok(body) = to_bytes(body, ORDER_BYTES).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, &format!("an order has at most {ORDER_BYTES} bytes"));
    };
    let order = match serde_json::from_slice::<Value>(&body) {
        Ok(order) => order,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &format!("the order is not JSON: {error}")),
    };
    let expires = head.headers.get(EXPIRES).map(|expires| expires.to_str().ok()?.parse::<u128>().ok());
    if expires == Some(None) {
        return refuse(StatusCode::BAD_REQUEST, "throng-expires is a time in Unix milliseconds");
    }
    let is_late = expires.flatten().is_some_and(|expires| expires < unix_millis());
    // A task of its own, so that an operator who hangs up leaves nothing half done.
    let obeyed = tokio::spawn(async move {
        if is_late {
            tracing::warn!(
                command = order["command"].as_str(),
                "the console has dropped an order that came too late"
            );
            let late = async { Err("the order came too late, and was not carried out".into()) };
            console.oversee(&operator, &order, late).await
        } else if order["command"] == "reload" {
            // Only this side knows where the assets came from.
            let reloaded = async { reload(reloader).await.map_err(|error| format!("{error:#}")) };
            console.oversee(&operator, &order, reloaded).await
        } else {
            console.obey_as(&operator, order).await
        }
    });
    let uncached = (CACHE_CONTROL, "no-store");
    match obeyed.await {
        Ok(Ok(Value::String(export))) => {
            ([uncached, (CONTENT_TYPE, "application/json")], export).into_response()
        }
        Ok(Ok(answer)) => ([uncached], Json(answer)).into_response(),
        Ok(Err(OrderError::Forbidden(error))) => refuse(StatusCode::FORBIDDEN, &error),
        Ok(Err(OrderError::Failed(error))) => refuse(StatusCode::UNPROCESSABLE_ENTITY, &error),
        Err(_) => refuse(StatusCode::INTERNAL_SERVER_ERROR, "the order failed; see the server's log"),
    }
}

fn unix_millis() -> u128 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis()
}

async fn tell_time(response: Response) -> impl IntoResponse {
    ([(TIME, unix_millis().to_string())], response)
}

async fn reload(reloader: Reloader) -> anyhow::Result<Value> {
    let reloaded = tokio::task::spawn_blocking(move || reloader.reload()).await??;
    let mut answer = json!(reloaded);
    answer["message"] = match reloaded.changed {
        true => format!("reloaded {} resources; every node is following", reloaded.resources).into(),
        false => "the content has not changed".into(),
    };
    Ok(answer)
}
