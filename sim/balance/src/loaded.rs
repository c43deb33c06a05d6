//! A game as experiments hold it.

use std::sync::{Arc, OnceLock};

use throng_sim::{Game, rules::catalogue::Catalogue};
use throng_tactics::Book;

use crate::Error;

/// A game, with what is worked out from it when first needed. Clones share that.
#[derive(Clone)]
pub(crate) struct Loaded {
    game: Game,
    derived: Arc<Derived>,
}

#[derive(Default)]
struct Derived {
    book: OnceLock<Result<Book, String>>,
    catalogue: OnceLock<Catalogue>,
    fingerprint: OnceLock<u64>,
}

impl Loaded {
    pub(crate) fn new(game: Game) -> Self {
        Self { game, derived: Arc::default() }
    }

    /// Skilled players know only what a client is told.
    pub(crate) fn book(&self) -> Result<&Book, Error> {
        let book = self.derived.book.get_or_init(|| Book::read(self.game.client_content().json()));
        book.as_ref()
            .map_err(|cause| Error::new(format!("skilled players cannot read this content: {cause}")))
    }

    pub(crate) fn catalogue(&self) -> &Catalogue {
        self.derived.catalogue.get_or_init(|| Catalogue::of(self.game.content()))
    }

    /// Of the content, wherever its files are.
    pub(crate) fn fingerprint(&self) -> u64 {
        *self
            .derived
            .fingerprint
            .get_or_init(|| xxhash_rust::xxh3::xxh3_64(&self.game.pack_without_terrain()))
    }
}

impl std::ops::Deref for Loaded {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.game
    }
}
