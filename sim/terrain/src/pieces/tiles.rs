//! The ground in pieces: one for each tile of the navmesh.
//!
//! A polygon's ground depends on no other polygon, and polygons and treads are numbered tile after
//! tile. So a tile's ground is a stretch of the whole, with its numbers counted from the tile's first.

use std::sync::Arc;

use glam::Vec2;

use super::shelf::Shelf;
use crate::format::Archive;
use crate::ground::Ground;
use crate::limits::SEARCH_RADIUS;
use crate::tread::Tread;

/// Treads for each entry of the table that finds their tile. A tile mostly has many more.
const BLOCK: usize = 32;

struct Tile {
    place: [u16; 2],
    bounds: [Vec2; 2],
    /// Where its polygons are in the archive.
    offset: usize,
}

/// The number of a tile's first polygon and of its first tread.
#[derive(Clone, Copy)]
struct Start {
    polygon: u32,
    tread: u32,
}

struct Index {
    archive: Arc<Archive>,
    tiles: Vec<Tile>,
    /// Each tile's, and one past the last.
    starts: Vec<Start>,
    /// Each polygon's first tread.
    first_treads: Vec<u32>,
    tile_of_polygon: Vec<u32>,
    /// The tile of each block's first tread.
    tile_of_block: Vec<u32>,
}

pub(super) struct Tiles {
    index: Arc<Index>,
    shelf: Shelf<Ground>,
}

impl Tiles {
    /// Takes the numbers of the treads from the whole ground.
    pub(super) fn new(archive: Arc<Archive>, whole: &Ground) -> Self {
        let first_treads: Vec<u32> = whole.first_treads().collect();
        let (mut tiles, mut starts, mut tile_of_polygon) = (Vec::<Tile>::new(), Vec::new(), Vec::new());
        for ((id, &tread), (offset, polygon)) in (0..).zip(&first_treads).zip(archive.polygons()) {
            let [min, max] = polygon.bounds();
            match tiles.last_mut() {
                Some(tile) if tile.place == polygon.tile => {
                    tile.bounds = [tile.bounds[0].min(min), tile.bounds[1].max(max)];
                }
                _ => {
                    tiles.push(Tile { place: polygon.tile, bounds: [min, max], offset });
                    starts.push(Start { polygon: id, tread });
                }
            }
            tile_of_polygon.push(tiles.len() as u32 - 1);
        }
        starts.push(Start { polygon: first_treads.len() as u32, tread: whole.tread_count() });
        let tile_of = |tread| starts.partition_point(|start| start.tread <= tread) as u32 - 1;
        let tile_of_block = (0..whole.tread_count()).step_by(BLOCK).map(tile_of).collect();
        Self {
            shelf: Shelf::new(tiles.len()),
            index: Arc::new(Index { archive, tiles, starts, first_treads, tile_of_polygon, tile_of_block }),
        }
    }

    /// A copy that holds the tiles that are `near`, and those that a search from a `home` tile can reach.
    pub(super) fn keeping(&self, home: impl Fn([Vec2; 2]) -> bool, near: impl Fn([Vec2; 2]) -> bool) -> Self {
        let tiles = &self.index.tiles;
        let mut homes: Vec<_> =
            tiles.iter().filter(|tile| home(tile.bounds)).map(|tile| tile.place).collect();
        homes.sort_unstable();
        let searched = |place: [u16; 2]| {
            let [xs, zs] =
                place.map(|at| at.saturating_sub(SEARCH_RADIUS)..=at.saturating_add(SEARCH_RADIUS));
            xs.into_iter().any(|x| {
                let first = homes.get(homes.partition_point(|&home| home < [x, *zs.start()]));
                first.is_some_and(|&home| home <= [x, *zs.end()])
            })
        };
        let wanted = |tile: usize| searched(tiles[tile].place) || near(tiles[tile].bounds);
        Self { index: self.index.clone(), shelf: self.shelf.keeping(wanted, |tile| self.index.build(tile)) }
    }

    pub(super) fn loaded(&self) -> (usize, usize) {
        self.shelf.loaded()
    }

    /// Metres across the widest tile.
    pub(super) fn side(&self) -> f32 {
        self.index
            .tiles
            .iter()
            .map(|tile| (tile.bounds[1] - tile.bounds[0]).max_element())
            .fold(0.0, f32::max)
    }

    #[inline]
    fn ground(&self, tile: usize) -> &Ground {
        self.shelf.get(tile, |tile| self.index.build(tile))
    }

    #[inline]
    pub(super) fn tread(&self, id: u32) -> Option<&Tread> {
        let tile = self.index.tile_of(id)?;
        self.ground(tile).tread(id - self.index.starts[tile].tread)
    }

    pub(super) fn polygon_of(&self, tread: u32) -> Option<u32> {
        let Index { starts, first_treads, .. } = &*self.index;
        let tile = self.index.tile_of(tread)?;
        let (first, end) = (starts[tile].polygon, starts[tile + 1].polygon);
        let begun = first_treads[first as usize..end as usize].partition_point(|&first| first <= tread);
        Some(first + begun as u32 - 1)
    }

    pub(super) fn top(&self, polygon: u32, at: Vec2) -> (f32, u32) {
        let tile = self.index.tile_of_polygon[polygon as usize] as usize;
        let start = self.index.starts[tile];
        let (height, tread) = self.ground(tile).top(polygon - start.polygon, at);
        (height, start.tread + tread)
    }
}

impl Index {
    #[inline]
    fn tile_of(&self, tread: u32) -> Option<usize> {
        let mut tile = *self.tile_of_block.get(tread as usize / BLOCK)? as usize;
        while self.starts.get(tile + 1)?.tread <= tread {
            tile += 1;
        }
        Some(tile)
    }

    fn build(&self, tile: usize) -> Ground {
        let count = (self.starts[tile + 1].polygon - self.starts[tile].polygon) as usize;
        let polygons = self.archive.polygons_from(self.tiles[tile].offset).take(count);
        let polygons: Vec<_> = polygons.map(|(_, polygon)| polygon).collect();
        Ground::new(&polygons, self.archive.cracks, |index| self.archive.triangle(index)).shrunk()
    }
}
