//! The route through which a studio's web shop delivers. Its token gives no other order, and each needs a key.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value};
use throng_realm::{Console, Permission};

use super::access::{Gate, refuse};
use super::http::ORDER_BYTES;
use crate::http_connections::Peer;
use crate::reload::Reloader;

const ORDERS: [&str; 5] = ["grant", "grant_all", "mail", "experience", "reset_quest"];

pub(super) async fn order(
    State((gate, console, _)): State<(Gate, Console, Reloader)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    if let Some(refusal) = gate.refusal(Permission::Shop, peer.address.ip(), &head.headers).await {
        return refusal;
    }
    let Some(key) = head.headers.get("idempotency-key").and_then(|key| key.to_str().ok()) else {
        return refuse(
            StatusCode::BAD_REQUEST,
            "give the header Idempotency-Key, such as the number of the purchase",
        );
    };
    let Ok(body) = to_bytes(body, ORDER_BYTES).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, &format!("an order has at most {ORDER_BYTES} bytes"));
    };
    let mut order = match serde_json::from_slice::<Map<String, Value>>(&body) {
        Ok(order) => order,
        Err(error) => {
            return refuse(StatusCode::BAD_REQUEST, &format!("the order is no JSON object: {error}"));
        }
    };
    if !order.get("command").is_some_and(|command| ORDERS.iter().any(|it| command == it)) {
        return refuse(StatusCode::FORBIDDEN, &format!("a shop's commands are {}", ORDERS.join(", ")));
    }
    order.insert("key".into(), key.into());
    // A task of its own, so that a shop which hangs up leaves nothing half done.
    match tokio::spawn(async move { console.obey(order.into()).await }).await {
        Ok(Ok(answer)) => Json(answer).into_response(),
        Ok(Err(error)) if error.0.starts_with("store: ") => refuse(
            StatusCode::SERVICE_UNAVAILABLE,
            "the store did not answer; send it again with the same key",
        ),
        Ok(Err(error)) => refuse(StatusCode::UNPROCESSABLE_ENTITY, &error.0),
        Err(_) => refuse(StatusCode::INTERNAL_SERVER_ERROR, "the order failed; see the server's log"),
    }
}
