//! Which tiles a triangle lies over. Its box would not do: that of a long diagonal sliver holds the whole map.

use glam::Vec3;

use super::Plan;
use crate::plane::Point;

/// Voxels by which a triangle may miss a tile and still count: rerecast rounds outwards by up to one.
const MARGIN_VOXELS: f64 = 2.0;

impl Plan {
    /// The (x, z) of the tiles under a triangle.
    pub(super) fn tiles_under(&self, face: [Vec3; 3]) -> impl Iterator<Item = [u32; 2]> + use<> {
        let side = f64::from(self.options.tile_voxels);
        let last = self.voxels.map(|voxels| (voxels - 1) / u32::from(self.options.tile_voxels));
        let corners = face.map(|corner| self.in_voxels(corner));
        let tiles = move |axis: usize, [low, high]: [f64; 2]| {
            ((low - MARGIN_VOXELS) / side) as u32..=(((high + MARGIN_VOXELS) / side) as u32).min(last[axis])
        };
        let [a, b, c] = corners.map(|corner| corner.z);
        tiles(1, [a.min(b).min(c), a.max(b).max(c)]).flat_map(move |z| {
            let row = [f64::from(z) * side - MARGIN_VOXELS, f64::from(z + 1) * side + MARGIN_VOXELS];
            span_within(corners, row).into_iter().flat_map(move |span| tiles(0, span)).map(move |x| [x, z])
        })
    }

    /// Whether a triangle is over or under a box.
    pub(super) fn is_over(&self, face: [Vec3; 3], [min, max]: [Vec3; 2]) -> bool {
        let margin = Point { x: MARGIN_VOXELS, z: MARGIN_VOXELS };
        let (min, max) = (self.in_voxels(min) - margin, self.in_voxels(max) + margin);
        span_within(face.map(|corner| self.in_voxels(corner)), [min.z, max.z])
            .is_some_and(|[low, high]| low <= max.x && min.x <= high)
    }

    fn in_voxels(&self, point: Vec3) -> Point {
        (Point::from(point) - Point::from(self.bounds[0])) * f64::from(self.options.voxel_width).recip()
    }
}

/// The least and the greatest x of the part of a triangle that is between two values of z.
fn span_within([a, b, c]: [Point; 3], [near, far]: [f64; 2]) -> Option<[f64; 2]> {
    let inside =
        [a, b, c].into_iter().filter(|corner| (near..=far).contains(&corner.z)).map(|corner| corner.x);
    let crossings = [(a, b), (b, c), (c, a)].into_iter().flat_map(|(from, to)| {
        let crossed = [near, far].into_iter().filter(move |&z| (from.z < z) != (to.z < z));
        crossed.map(move |z| from.x + (to.x - from.x) * (z - from.z) / (to.z - from.z))
    });
    inside.chain(crossings).map(|x| [x, x]).reduce(|[low, high], [x, _]| [low.min(x), high.max(x)])
}
