//! What a viewer's client fetches over HTTP.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use throng_net::shell::ShellHandle;
use throng_net::wire::{hex, unhex};
use throng_sim::Game;
use throng_sim::recording::Playback;

use crate::serve::websocket::{self, Trust};
use crate::{http_connections, locale};

pub(super) struct Site {
    pub(super) shell: ShellHandle,
    terrain: (String, Bytes),
    first: String,
    /// As the recording begins.
    game: Game,
    /// A game that has the files which the recording names by their hashes.
    models: Option<Game>,
    /// The client parts of the editions that viewers have reached, by hash.
    contents: Mutex<BTreeMap<String, Bytes>>,
}

impl Site {
    pub(super) fn new(shell: ShellHandle, playback: &Playback, models: Option<Game>) -> anyhow::Result<Self> {
        let (game, scene) = (playback.game(), playback.scene());
        let terrain = (hex(&scene.terrain_hash), game.terrain(&scene.map)?.to_bytes().into());
        let site = Self {
            shell,
            terrain,
            first: game.client_content().hash().into(),
            game: game.clone(),
            models,
            contents: Mutex::default(),
        };
        site.offer(game);
        Ok(site)
    }

    pub(super) fn offer(&self, game: &Game) {
        let content = game.client_content();
        self.contents()
            .entry(content.hash().into())
            .or_insert_with(|| Bytes::from_owner(content.json().clone()));
    }

    fn contents(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn content(&self, hash: &str) -> impl IntoResponse + use<> {
        let json = self.contents().get(hash).cloned().ok_or(StatusCode::NOT_FOUND);
        json.map(|json| ([(CONTENT_TYPE, "application/json")], json))
    }

    pub(super) fn serve(
        self: Arc<Self>,
        listener: std::net::TcpListener,
    ) -> io::Result<impl Future<Output = io::Result<()>>> {
        type Here = State<Arc<Site>>;
        let discover = async |State(site): Here| {
            let mut discovery =
                json!(locale::http::discovery(&site.shell.endpoint().with_own_websocket(), &site.game));
            discovery["replay"] = true.into();
            ([(CACHE_CONTROL, "no-store")], Json(discovery))
        };
        let terrain = async |State(site): Here, Path(hash): Path<String>| {
            (hash == site.terrain.0).then(|| site.terrain.1.clone()).ok_or(StatusCode::NOT_FOUND)
        };
        let model = async |State(site): Here, Path(hash): Path<String>| {
            let glb =
                site.models.as_ref().zip(unhex(&hash)).and_then(|(game, hash)| game.content().model(&hash));
            glb.map(Bytes::from_owner).ok_or(StatusCode::NOT_FOUND)
        };
        let (game, shell) = (self.game.clone(), self.shell.clone());
        let routes = Router::new()
            .route("/realm", get(discover))
            .route("/terrain/{hash}", get(terrain))
            .route("/model/{hash}", get(model))
            .route("/content", get(async |State(site): Here| site.content(&site.first)))
            .route(
                "/content/{hash}",
                get(async |State(site): Here, Path(hash): Path<String>| site.content(&hash)),
            )
            .with_state(self)
            .merge(websocket::routes(Trust::default(), move || Some(shell.clone())))
            .merge(locale::http::routes(move || game.clone()))
            .merge(crate::serve::page::routes());
        http_connections::serve(listener, None, routes)
    }
}
