//! Terrain by its hash, from any process: baking gives the same bytes everywhere, so a process that
//! runs no map bakes one when a client first asks for it.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use axum::body::Bytes;
use throng_sim::Game;

#[derive(Default)]
pub(super) struct Terrains {
    /// Encoded once, however many clients fetch it.
    encoded: Mutex<HashMap<[u8; 32], Bytes>>,
    /// The maps that have been looked at, so that unknown hashes cost one bake of each at most.
    /// Whoever holds it is the only one who bakes.
    seen: tokio::sync::Mutex<HashSet<String>>,
}

impl Terrains {
    fn get(&self, hash: &[u8; 32]) -> Option<Bytes> {
        self.encoded.lock().unwrap_or_else(PoisonError::into_inner).get(hash).cloned()
    }

    pub(super) async fn find(&self, game: Game, hash: [u8; 32]) -> Option<Bytes> {
        if let Some(bytes) = self.get(&hash) {
            return Some(bytes);
        }
        let mut seen = self.seen.lock().await;
        for map in std::iter::once(game.starting_map()).chain(game.map_names()) {
            if self.get(&hash).is_some() || seen.contains(map) {
                continue;
            }
            let (game, name) = (game.clone(), map.to_owned());
            let bake = move || game.terrain(&name).map(|terrain| (terrain.hash(), terrain.to_bytes().into()));
            if let Ok(Ok((hash, bytes))) = tokio::task::spawn_blocking(bake).await {
                self.encoded.lock().unwrap_or_else(PoisonError::into_inner).insert(hash, bytes);
            }
            seen.insert(map.into());
        }
        self.get(&hash)
    }
}
