//! The game that a process runs now, which a reload replaces.

use std::collections::VecDeque;
use std::sync::Mutex;

use throng_kernel::{Game, region};
use throng_runtime::threads::lock;

use crate::limits::EDITIONS;

/// Newest first, and never empty.
pub struct CurrentGame(Mutex<VecDeque<Game>>);

impl CurrentGame {
    pub fn new(game: Game) -> Self {
        Self(Mutex::new([game].into()))
    }

    pub(crate) fn get(&self) -> Game {
        lock(&self.0)[0].clone()
    }

    /// The current edition, and then the recent ones.
    pub(crate) fn recent(&self) -> Vec<Game> {
        lock(&self.0).iter().cloned().collect()
    }

    /// The one of those that is this edition of a map.
    pub(crate) fn edition(&self, map: &str, edition: u64) -> Option<Game> {
        self.recent().into_iter().find(|game| region::map_edition(game, map) == edition)
    }

    pub fn set(&self, game: Game) {
        let mut editions = lock(&self.0);
        editions.push_front(game);
        let oldest = (editions.len() > 1 + EDITIONS).then(|| editions.pop_back());
        // No tick waits while it is freed.
        drop((editions, oldest));
    }
}
