//! Serves the locales to clients.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Serialize;
use serde_json::json;
use throng_client::SealingKey;
use throng_net::wire::{Discovery, Endpoint};
use throng_sim::Game;
use tokio::sync::Mutex;

use super::keys::{self, Origin};

#[derive(Clone)]
struct Document {
    json: Bytes,
    etag: String,
}

/// The last edition that was asked about, and its documents by tag.
type Made = Option<(Game, BTreeMap<String, Document>)>;

/// The answer at `/realm`. It names the locales, so that a page needs no request more to choose one.
pub(crate) fn discovery(endpoint: &Endpoint, game: &Game) -> impl Serialize + use<> {
    #[derive(Serialize)]
    struct Answer {
        #[serde(flatten)]
        discovery: Discovery,
        locales: Vec<String>,
    }

    let locales = game.content().locales().catalogs().keys().cloned().collect();
    Answer { discovery: Discovery::new(endpoint), locales }
}

/// `game` gives the current edition.
pub(crate) fn routes(game: impl Fn() -> Game + Clone + Send + Sync + 'static) -> Router {
    let made = Arc::new(Mutex::new(Made::None));
    let serve = move |Path(tag): Path<String>, headers: HeaderMap| async move {
        let mut made = made.lock_owned().await;
        // A large game takes long. The task keeps the lock, so requests that give up start no second one.
        let found = tokio::task::spawn_blocking(move || {
            let game = game();
            made.take_if(|(known, _)| !std::ptr::eq(known.content(), game.content()));
            made.get_or_insert_with(|| (game.clone(), documents(&game))).1.get(&tag).cloned()
        });
        ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], answer(found.await.ok().flatten(), &headers))
    };
    Router::new().route("/locales/{tag}", get(serve))
}

fn answer(document: Option<Document>, request: &HeaderMap) -> Response {
    let Some(Document { json, etag }) = document else {
        return (StatusCode::NOT_FOUND, "the game has no such locale\n").into_response();
    };
    let headers = [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-cache"), (ETAG, &etag)];
    // A proxy that compresses makes the tag weak.
    if request.get(IF_NONE_MATCH).is_some_and(|held| held.as_bytes().ends_with(etag.as_bytes())) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, json).into_response()
}

/// Only what is known to be public is plain. A text that the game no longer has may have been a secret.
fn documents(game: &Game) -> BTreeMap<String, Document> {
    let content = game.content();
    let catalogs = content.locales().catalogs();
    let keys = if catalogs.is_empty() { Vec::new() } else { keys::of(game) };
    let public: HashSet<_> =
        keys.iter().filter(|it| it.origin != Origin::Secret).map(|it| &it.source).collect();
    let documents = catalogs.iter().map(|(tag, catalog)| {
        let (texts, secrets): (BTreeMap<_, _>, _) = catalog.iter().partition(|it| public.contains(it.0));
        let sealed = BTreeMap::from_iter(secrets.into_iter().map(|(source, translation)| {
            let key = SealingKey::new(tag, source);
            (key.id(), key.seal(translation))
        }));
        let fields = content.text_fields();
        let json = json!({ "version": 1, "tag": tag, "fields": fields, "texts": texts, "sealed": sealed });
        let (json, mut hasher) = (json.to_string(), DefaultHasher::new());
        json.hash(&mut hasher);
        (tag.clone(), Document { json: json.into(), etag: format!("\"{:x}\"", hasher.finish()) })
    });
    documents.collect()
}
