//! Sight in pieces: each triangle belongs to the square that its middle is in.
//!
//! No triangle is split, which would change the bits of a hit. A piece's box holds its triangles'
//! boxes whole, so it is one more level of the same tree, and the shape of that changes no answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::shelf::Shelf;
use crate::format::Archive;
use crate::ray_tree::RayTree;
use crate::sight::{self, Obstacles, Sight};

struct Square {
    bounds: Aabb,
    triangles: Vec<u32>,
}

struct Index {
    archive: Arc<Archive>,
    squares: Vec<Square>,
    tree: RayTree,
}

pub(super) struct Squares {
    index: Arc<Index>,
    shelf: Shelf<Sight>,
}

impl Squares {
    pub(super) fn new(archive: Arc<Archive>, side: f32) -> Self {
        let mut squares = BTreeMap::new();
        for (index, corners) in (0..).zip(archive.triangles()) {
            let bounds = sight::padded_box(corners);
            // Triangles wider than a square share one piece, or each would stretch its square over the map.
            let fits = bounds.extents().xz().max_element() <= side;
            let place = fits.then(|| (bounds.center().xz() / side).floor().as_ivec2().to_array());
            let square = squares.entry(place).or_insert_with(|| Square { bounds, triangles: Vec::new() });
            square.bounds.merge(&bounds);
            square.triangles.push(index);
        }
        let mut squares: Vec<Square> = squares.into_values().collect();
        squares.iter_mut().for_each(|square| square.triangles.shrink_to_fit());
        let tree = RayTree::new(squares.iter().map(|square| square.bounds));
        Self { shelf: Shelf::new(squares.len()), index: Arc::new(Index { archive, squares, tree }) }
    }

    /// A copy that holds the squares that are `near`.
    pub(super) fn keeping(&self, near: impl Fn([Vec2; 2]) -> bool) -> Self {
        let wanted = |square: usize| {
            let bounds = self.index.squares[square].bounds;
            near([bounds.mins.xz(), bounds.maxs.xz()])
        };
        Self {
            index: self.index.clone(),
            shelf: self.shelf.keeping(wanted, |square| self.index.build(square)),
        }
    }

    pub(super) fn loaded(&self) -> (usize, usize) {
        self.shelf.loaded()
    }
}

impl Obstacles for Squares {
    #[inline]
    fn any_hit(&self, from: Vec3, line: Vec3, mut accept: impl FnMut(f32) -> bool) -> bool {
        self.index.tree.any_along(from, line, |square| {
            self.shelf.get(square as usize, |square| self.index.build(square)).any_hit(
                from,
                line,
                &mut accept,
            )
        })
    }

    fn each_in(&self, min: Vec3, max: Vec3, visit: &mut dyn FnMut([Vec3; 3])) {
        self.index.tree.each_within(min, max, |square| {
            self.shelf.get(square as usize, |square| self.index.build(square)).each_in(min, max, visit);
        });
    }
}

impl Index {
    fn build(&self, square: usize) -> Sight {
        Sight::of(self.squares[square].triangles.iter().map(|&index| self.archive.triangle(index)).collect())
    }
}
