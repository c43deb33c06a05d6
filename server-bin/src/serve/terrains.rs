//! Terrain by its hash, from any process: baking gives the same bytes everywhere, so a process that
//! runs no map bakes one when a client first asks for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use throng_sim::Game;

#[derive(Default)]
pub(super) struct Terrains {
    /// Encoded once, however many clients fetch it.
    encoded: Mutex<HashMap<[u8; 32], Bytes>>,
    /// The hash of each map's terrain when it was last encoded. Whoever holds this is the only one who bakes.
    seen: Arc<tokio::sync::Mutex<HashMap<String, [u8; 32]>>>,
}

impl Terrains {
    fn get(&self, hash: &[u8; 32]) -> Option<Bytes> {
        self.encoded.lock().unwrap_or_else(PoisonError::into_inner).get(hash).cloned()
    }

    /// Unknown hashes cost at most one bake of each map, since the game keeps what it bakes.
    pub(super) async fn find(self: Arc<Self>, game: Game, hash: [u8; 32]) -> Option<Bytes> {
        if let Some(bytes) = self.get(&hash) {
            return Some(bytes);
        }
        let mut seen = self.seen.clone().lock_owned().await;
        let search = move || {
            for map in std::iter::once(game.starting_map()).chain(game.map_names()) {
                if self.get(&hash).is_none()
                    && let Ok(terrain) = game.terrain(map)
                    && seen.insert(map.into(), terrain.hash()) != Some(terrain.hash())
                {
                    let (hash, bytes) = (terrain.hash(), terrain.to_bytes().into());
                    self.encoded.lock().unwrap_or_else(PoisonError::into_inner).insert(hash, bytes);
                }
            }
            self.get(&hash)
        };
        tokio::task::spawn_blocking(search).await.ok()?
    }
}
