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

    /// The current edition or a recent one.
    pub(crate) fn edition(&self, edition: u64) -> Option<Game> {
        let editions = lock(&self.0).clone();
        editions.into_iter().find(|game| region::edition(game) == edition)
    }

    pub fn set(&self, game: Game) {
        let mut editions = lock(&self.0);
        editions.push_front(game);
        let oldest = (editions.len() > 1 + EDITIONS).then(|| editions.pop_back());
        // No tick waits while it is freed.
        drop((editions, oldest));
    }
}
