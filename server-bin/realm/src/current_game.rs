//! The game that a process runs now, which a reload replaces.

use std::sync::Mutex;

use throng_sim::Game;

use crate::threads::lock;

pub(crate) struct CurrentGame(Mutex<Game>);

impl CurrentGame {
    pub(crate) fn new(game: Game) -> Self {
        Self(Mutex::new(game))
    }

    pub(crate) fn get(&self) -> Game {
        lock(&self.0).clone()
    }

    pub(crate) fn set(&self, game: Game) {
        *lock(&self.0) = game;
    }
}
