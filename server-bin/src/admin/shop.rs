//! The route through which a studio's web shop delivers. Its token gives no other order, and each needs a key.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value};
use throng_realm::{Console, OrderError, Permission};

use super::access::{Gate, refuse, turn_away};
use super::http::ORDER_BYTES;
use crate::http_connections::Peer;
use crate::reload::Reloader;

const NO_KEY: &str = "give the header Idempotency-Key, such as the number of the purchase";

pub(super) async fn order(
    State((gate, console, _)): State<(Gate, Console, Reloader)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let shop = match gate.operator(Permission::Shop, peer.address.ip(), &head.headers).await {
        Ok(shop) => shop,
        Err(denied) => return turn_away(Permission::Shop, denied),
    };
    let Ok(body) = to_bytes(body, ORDER_BYTES).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, &format!("an order has at most {ORDER_BYTES} bytes"));
    };
    let mut order = match serde_json::from_slice::<Map<String, Value>>(&body) {
        Ok(order) => Value::from(order),
        Err(error) => {
            return refuse(StatusCode::BAD_REQUEST, &format!("the order is no JSON object: {error}"));
        }
    };
    let key = head.headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let has_key = key.inspect(|&key| order["key"] = key.into()).is_some();
    // A task of its own, so that a shop which hangs up leaves nothing half done.
    let obeyed = tokio::spawn(async move {
        match has_key {
            true => console.obey_as(&shop, order).await,
            false => console.oversee(&shop, &order, async { Err(NO_KEY.into()) }).await,
        }
    });
    match obeyed.await {
        Ok(Ok(answer)) => Json(answer).into_response(),
        Ok(Err(OrderError::Forbidden(error))) => refuse(StatusCode::FORBIDDEN, &error),
        Ok(Err(OrderError::Failed(error))) if error.starts_with("store: ") => refuse(
            StatusCode::SERVICE_UNAVAILABLE,
            "the store did not answer; send it again with the same key",
        ),
        Ok(Err(OrderError::Failed(error))) if !has_key => refuse(StatusCode::BAD_REQUEST, &error),
        Ok(Err(OrderError::Failed(error))) => refuse(StatusCode::UNPROCESSABLE_ENTITY, &error),
        Err(_) => refuse(StatusCode::INTERNAL_SERVER_ERROR, "the order failed; see the server's log"),
    }
}
