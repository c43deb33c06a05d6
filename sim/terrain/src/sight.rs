//! Line of sight and collision against the mesh's triangles, from either side.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use crate::Mesh;
use crate::ray_tree::RayTree;

/// Metres by which `visible` raises both ends, so that a point on a floor is above it.
const LIFT: f32 = 0.002;
/// Metres added round each triangle's box, so that rounding never hides a triangle from a segment
/// and the answer does not depend on the shape of the tree.
const PADDING: f32 = 0.01;
/// How far outside a triangle, in barycentric terms, a segment still hits it: seams are shut.
const SEAM: f32 = 1e-5;

/// The part of a [`Terrain`](crate::Terrain) that answers rays. It needs no navmesh.
pub struct Sight {
    tree: RayTree,
    triangles: Vec<[Vec3; 3]>,
}

impl Sight {
    /// Indexes the triangles of `mesh`.
    pub fn new(mesh: &Mesh) -> Self {
        Self::of((0..mesh.triangle_count() as u32).map(|index| mesh.triangle(index)).collect())
    }

    pub(crate) fn of(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { tree: RayTree::new(triangles.iter().copied().map(padded_box)), triangles }
    }

    /// Whether no triangle lies between two points. A point on a floor sees what is above that
    /// floor and nothing below it. A point that is not finite sees nothing.
    pub fn visible(&self, from: Vec3, to: Vec3) -> bool {
        visible(self, from, to, |_| true)
    }

    /// The first point of the segment that lies on a triangle. A point that is not finite hits nothing.
    pub fn cast(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        cast(self, from, to)
    }

    /// The triangles whose boxes meet this one, in the mesh's order.
    pub(crate) fn triangles_in(&self, min: Vec3, max: Vec3) -> Vec<u32> {
        self.tree.within(min, max)
    }
}

impl std::fmt::Debug for Sight {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sight").field("triangles", &self.triangles.len()).finish_non_exhaustive()
    }
}

/// Triangles, whole or in pieces.
pub(crate) trait Obstacles {
    /// Offers the share of the segment before each triangle that it hits, in no fixed order, until one is accepted.
    fn any_hit(&self, from: Vec3, line: Vec3, accept: impl FnMut(f32) -> bool) -> bool;
    /// Gives the triangles whose boxes meet this one, in no fixed order.
    fn each_in(&self, min: Vec3, max: Vec3, visit: &mut dyn FnMut([Vec3; 3]));
}

impl Obstacles for Sight {
    #[inline]
    fn any_hit(&self, from: Vec3, line: Vec3, mut accept: impl FnMut(f32) -> bool) -> bool {
        let hits = |index: u32| hit(from, line, &self.triangles[index as usize]).is_some_and(&mut accept);
        self.tree.any_along(from, line, hits)
    }

    fn each_in(&self, min: Vec3, max: Vec3, visit: &mut dyn FnMut([Vec3; 3])) {
        self.tree.each_within(min, max, |index| visit(self.triangles[index as usize]));
    }
}

/// Only the hits that are `there` count.
#[inline]
pub(crate) fn visible(
    obstacles: &impl Obstacles,
    from: Vec3,
    to: Vec3,
    is_there: impl Fn(Vec3) -> bool,
) -> bool {
    let (from, line) = (from + Vec3::Y * LIFT, to - from);
    line.is_finite() && !obstacles.any_hit(from, line, |share| is_there(from + line * share))
}

#[inline]
pub(crate) fn cast(obstacles: &impl Obstacles, from: Vec3, to: Vec3) -> Option<Vec3> {
    let line = Some(to - from).filter(|line| line.is_finite())?;
    let mut first: Option<f32> = None;
    // Not cut short at the best hit so far: near a grazing hit, that would let the order of
    // the tree's nodes decide the last bits.
    obstacles.any_hit(from, line, |share| {
        first = Some(first.map_or(share, |first| first.min(share)));
        false
    });
    first.map(|share| from + line * share + 0.0)
}

pub(crate) fn padded_box([a, b, c]: [Vec3; 3]) -> Aabb {
    Aabb::new(a.min(b).min(c) - PADDING, a.max(b).max(c) + PADDING)
}

/// The share of a segment before it meets a triangle, by the Möller-Trumbore test. parry's own
/// test allows no tolerance, so a ray could slip between two triangles.
#[inline]
pub(crate) fn hit(from: Vec3, line: Vec3, &[a, b, c]: &[Vec3; 3]) -> Option<f32> {
    let (ab, ac, offset) = (b - a, c - a, from - a);
    let (p, q) = (line.cross(ac), offset.cross(ab));
    let scale = 1.0 / ab.dot(p);
    let (u, v, share) = (offset.dot(p) * scale, line.dot(q) * scale, ac.dot(q) * scale);
    // A parallel segment gives infinities or NaN, which fail here.
    ((u >= -SEAM) & (v >= -SEAM) & (u + v <= 1.0 + SEAM) & (0.0..=1.0).contains(&share)).then_some(share)
}
