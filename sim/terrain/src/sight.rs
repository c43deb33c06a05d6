//! Line of sight and collision against the mesh's triangles, from either side.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode, TraversalAction};

use crate::Mesh;

/// Metres by which `visible` raises both ends, so that a point on a floor is above it.
const LIFT: f32 = 0.002;
/// Metres added round each triangle's box, so that rounding never hides a triangle from a segment
/// and the answer does not depend on the shape of the tree.
const PADDING: f32 = 0.01;
/// How far outside a triangle, in barycentric terms, a segment still hits it: seams are shut.
const SEAM: f32 = 1e-5;

/// The part of a [`Terrain`](crate::Terrain) that answers rays. It needs no navmesh.
pub struct Sight {
    tree: Bvh,
    triangles: Vec<[Vec3; 3]>,
}

impl Sight {
    /// Indexes the triangles of `mesh`.
    pub fn new(mesh: &Mesh) -> Self {
        let triangles: Vec<_> = (0..mesh.triangle_count() as u32).map(|index| mesh.triangle(index)).collect();
        let boxes = (triangles.iter())
            .map(|&[a, b, c]| Aabb::new(a.min(b).min(c) - PADDING, a.max(b).max(c) + PADDING));
        Self { tree: Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate()), triangles }
    }

    /// Whether no triangle lies between two points. A point on a floor sees what is above that
    /// floor and nothing below it. A point that is not finite sees nothing.
    pub fn visible(&self, from: Vec3, to: Vec3) -> bool {
        let Some(segment) = Segment::new(from + Vec3::Y * LIFT, to + Vec3::Y * LIFT) else { return false };
        let mut visible = true;
        self.tree.traverse(|node| {
            if !segment.enters(node) {
                return TraversalAction::Prune;
            }
            if node.leaf_data().is_some_and(|leaf| segment.hit(&self.triangles[leaf as usize]).is_some()) {
                visible = false;
                return TraversalAction::EarlyExit;
            }
            TraversalAction::Continue
        });
        visible
    }

    /// The first point of the segment that lies on a triangle. A point that is not finite hits nothing.
    pub fn cast(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let segment = Segment::new(from, to)?;
        let mut first: Option<f32> = None;
        self.tree.traverse(|node| {
            // Not cut short at the best hit so far: near a grazing hit, that would let the order
            // of the tree's nodes decide the last bits.
            if !segment.enters(node) {
                return TraversalAction::Prune;
            }
            if let Some(share) = node.leaf_data().and_then(|leaf| segment.hit(&self.triangles[leaf as usize]))
            {
                first = Some(first.map_or(share, |first| first.min(share)));
            }
            TraversalAction::Continue
        });
        first.map(|share| from + segment.line * share + 0.0)
    }

    /// The triangles whose boxes meet this one, in the mesh's order.
    pub(crate) fn triangles_in(&self, min: Vec3, max: Vec3) -> Vec<u32> {
        let mut found: Vec<u32> = self.tree.intersect_aabb(&Aabb::new(min, max)).collect();
        found.sort_unstable();
        found
    }
}

impl std::fmt::Debug for Sight {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sight").field("triangles", &self.triangles.len()).finish_non_exhaustive()
    }
}

/// parry's own ray tests divide at every box and leak where triangles meet, so only its tree is used.
struct Segment {
    from: Vec3,
    line: Vec3,
    inverse: Vec3,
}

impl Segment {
    fn new(from: Vec3, to: Vec3) -> Option<Self> {
        let line = to - from;
        // A huge inverse in place of an infinite one keeps NaN out of the box test.
        let inverse = line.map(|part| if part.abs() < 1e-20 { 1e20 } else { 1.0 / part });
        line.is_finite().then_some(Self { from, line, inverse })
    }

    #[inline]
    fn enters(&self, node: &BvhNode) -> bool {
        let low = (node.mins() - self.from) * self.inverse;
        let high = (node.maxs() - self.from) * self.inverse;
        let (enter, leave) = (low.min(high).max_element(), low.max(high).min_element());
        (enter <= leave) & (enter <= 1.0) & (leave >= 0.0)
    }

    /// The share of the segment before it meets the triangle, by the Möller-Trumbore test.
    #[inline]
    fn hit(&self, &[a, b, c]: &[Vec3; 3]) -> Option<f32> {
        let (ab, ac, offset) = (b - a, c - a, self.from - a);
        let (p, q) = (self.line.cross(ac), offset.cross(ab));
        let scale = 1.0 / ab.dot(p);
        let (u, v, share) = (offset.dot(p) * scale, self.line.dot(q) * scale, ac.dot(q) * scale);
        // A parallel segment gives infinities or NaN, which fail here.
        ((u >= -SEAM) & (v >= -SEAM) & (u + v <= 1.0 + SEAM) & (0.0..=1.0).contains(&share)).then_some(share)
    }
}
