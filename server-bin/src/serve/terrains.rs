//! Terrain by its hash, from any process: baking gives the same bytes everywhere, so a process that
//! runs no map bakes one when a client first asks for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Bytes;
use throng_realm::Monitor;
use throng_sim::Game;
use tokio::time::{Instant, sleep};

/// A client may be sent to new terrain by a process that had it before this one. Its request then waits this long.
const CATCHING_UP: Duration = Duration::from_secs(8);

struct Encoded {
    map: String,
    hash: [u8; 32],
    bytes: Bytes,
}

#[derive(Default)]
pub(super) struct Terrains {
    /// Encoded once, however many clients fetch it. Oldest first.
    encoded: Mutex<Vec<Encoded>>,
    /// Whoever holds this is the only one who bakes.
    baking: Arc<tokio::sync::Mutex<()>>,
}

impl Terrains {
    fn encoded(&self) -> MutexGuard<'_, Vec<Encoded>> {
        self.encoded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, hash: &[u8; 32]) -> Option<Bytes> {
        self.encoded().iter().find(|it| it.hash == *hash).map(|it| it.bytes.clone())
    }

    /// Also of recent editions, since an instance keeps its terrain until its players have moved.
    pub(super) async fn find(self: Arc<Self>, monitor: Monitor, hash: [u8; 32]) -> Option<Bytes> {
        let deadline = Instant::now() + CATCHING_UP;
        loop {
            if let Some(bytes) = self.get(&hash) {
                return Some(bytes);
            }
            let turn = self.baking.clone().lock_owned().await;
            let (this, games) = (self.clone(), monitor.recent_games());
            let searched = games[0].clone();
            let search = move || {
                let _turn = turn;
                this.get(&hash).or_else(|| this.encode(&games, hash))
            };
            let found = tokio::task::spawn_blocking(search).await.ok()?;
            if found.is_some() || !monitor.has_peers() {
                return found;
            }
            while std::ptr::eq(monitor.game().content(), searched.content()) {
                if Instant::now() >= deadline {
                    return None;
                }
                sleep(Duration::from_millis(100)).await;
            }
        }
    }

    /// Unknown hashes cost at most one bake of each map, since a game keeps what it bakes.
    fn encode(&self, games: &[Game], hash: [u8; 32]) -> Option<Bytes> {
        let (map, terrain) = games.iter().find_map(|game| {
            let maps = std::iter::once(game.starting_map()).chain(game.map_names());
            maps.filter_map(|map| Some((map, game.terrain(map).ok()?))).find(|it| it.1.hash() == hash)
        })?;
        let bytes = Bytes::from(terrain.to_bytes());
        let mut encoded = self.encoded();
        // A map that is edited all day must not fill the memory.
        let earlier = Vec::from_iter((0..encoded.len()).filter(|&index| encoded[index].map == map));
        if earlier.len() >= games.len() {
            encoded.remove(earlier[0]);
        }
        encoded.push(Encoded { map: map.into(), hash, bytes: bytes.clone() });
        Some(bytes)
    }
}
