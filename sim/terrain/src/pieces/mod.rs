//! A terrain's bulk, which is the true ground and the triangles that block sight: whole, or in pieces.
//!
//! A piece is built from the baked bytes when a query first needs it, by the code that builds the
//! whole. No query can ask whether a piece is there, so no answer depends on which are.
//!
//! The navmesh is not cut. It is small beside the ground under it, and a search then pays nothing.

mod shelf;
mod squares;
mod tiles;

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use self::squares::Squares;
use self::tiles::Tiles;
use crate::Terrain;
use crate::format::Archive;
use crate::ground::Ground;
use crate::limits::MAX_UNCUT_TILES;
use crate::sight::{self, Obstacles, Sight};
use crate::tread::Tread;

// Boxing the whole would put a load in front of every step.
#[allow(clippy::large_enum_variant)]
pub(crate) enum Bulk {
    Whole {
        ground: Ground,
        sight: Sight,
        /// What cut copies are made from, so that they share their pieces. A small terrain has none.
        cut: OnceLock<Option<Pieces>>,
    },
    Cut(Pieces),
}

pub(crate) struct Pieces {
    tiles: Tiles,
    squares: Squares,
}

impl Pieces {
    /// With none loaded.
    fn cut(bytes: &Arc<[u8]>, ground: &Ground) -> Option<Self> {
        let archive = Arc::new(Archive::new(bytes.clone()));
        let tiles = Tiles::new(archive.clone(), ground);
        (tiles.loaded().1 > MAX_UNCUT_TILES)
            .then(|| Self { squares: Squares::new(archive, tiles.side()), tiles })
    }
}

impl Terrain {
    /// A copy in pieces, which has loaded only what walkers need in some part of the map: to move,
    /// to search for paths, and to see and place things up to `reach` metres away. `home` says
    /// whether a rectangle of (x, z), given by its least and greatest corner, touches that part.
    ///
    /// The copy answers every query with the same bits, and loads any other piece that a query needs.
    /// Copies share the pieces that they have in common. A small terrain is returned as it is.
    pub fn keeping(self: &Arc<Self>, home: impl Fn([Vec2; 2]) -> bool, reach: f32) -> Arc<Self> {
        let pieces = match &self.bulk {
            Bulk::Cut(pieces) => Some(pieces),
            Bulk::Whole { ground, cut, .. } => cut.get_or_init(|| Pieces::cut(&self.bytes, ground)).as_ref(),
        };
        let Some(Pieces { tiles, squares }) = pieces else { return self.clone() };
        let near = |[min, max]: [Vec2; 2]| home([min - reach, max + reach]);
        let kept = Pieces { tiles: tiles.keeping(&home, near), squares: squares.keeping(near) };
        Arc::new(self.with_bulk(Bulk::Cut(kept)))
    }

    /// The pieces that it has loaded, and its pieces in all. A whole terrain is one piece.
    pub fn loaded(&self) -> (usize, usize) {
        let Bulk::Cut(Pieces { tiles, squares }) = &self.bulk else { return (1, 1) };
        let (tiles, squares) = (tiles.loaded(), squares.loaded());
        (tiles.0 + squares.0, tiles.1 + squares.1)
    }
}

impl Bulk {
    pub(crate) fn whole(ground: Ground, sight: Sight) -> Self {
        Self::Whole { ground, sight, cut: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn tread(&self, id: u32) -> Option<&Tread> {
        match self {
            Self::Whole { ground, .. } => ground.tread(id),
            Self::Cut(pieces) => pieces.tiles.tread(id),
        }
    }

    /// The polygon of a tread. It loads nothing, so a path may aim anywhere.
    #[inline]
    pub(crate) fn polygon_of(&self, tread: u32) -> Option<u32> {
        match self {
            Self::Whole { ground, .. } => Some(ground.tread(tread)?.polygon),
            Self::Cut(pieces) => pieces.tiles.polygon_of(tread),
        }
    }

    /// As [`Ground::top`].
    #[inline]
    pub(crate) fn top(&self, polygon: u32, at: Vec2) -> (f32, u32) {
        match self {
            Self::Whole { ground, .. } => ground.top(polygon, at),
            Self::Cut(pieces) => pieces.tiles.top(polygon, at),
        }
    }

    /// Only the hits that are `there` count.
    pub(crate) fn visible_among(&self, from: Vec3, to: Vec3, is_there: impl Fn(Vec3) -> bool) -> bool {
        match self {
            Self::Whole { sight, .. } => sight::visible(sight, from, to, is_there),
            Self::Cut(pieces) => sight::visible(&pieces.squares, from, to, is_there),
        }
    }

    pub(crate) fn each_in(&self, min: Vec3, max: Vec3, visit: &mut dyn FnMut([Vec3; 3])) {
        match self {
            Self::Whole { sight, .. } => sight.each_in(min, max, visit),
            Self::Cut(pieces) => pieces.squares.each_in(min, max, visit),
        }
    }

    pub(crate) fn cast(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        match self {
            Self::Whole { sight, .. } => sight.cast(from, to),
            Self::Cut(pieces) => sight::cast(&pieces.squares, from, to),
        }
    }
}
