//! Which of the mesh's triangles are each polygon's ground.
//!
//! The part of a triangle over a convex polygon is all underfoot or all overhead: between the two
//! the agent would have no headroom, and the polygon would not be there. So one sample against the
//! voxels tells a floor from a ceiling.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::regions::spans;
use super::tile::{Field, Polygon};
use crate::Mesh;

/// Voxels round a region's polygons in which its floor is followed.
const MARGIN: i32 = 3;
/// The least upward part of a ground triangle's unit normal. Anything steeper is a wall.
const MIN_UPWARD: f32 = 0.05;

/// A triangle or a polygon's box, in voxels from the field's origin.
type Bounds = [Vec2; 2];

/// Fills in the level and the ground of each polygon.
pub(super) fn assign(field: &Field, mesh: &Mesh, triangles: &[u32], polygons: &mut [Polygon]) {
    let voxels = &field.voxels;
    let voxel = Vec3::new(voxels.cell_size, voxels.cell_height, voxels.cell_size);
    let upward = triangles.iter().map(|&index| (index, mesh.triangle(index)));
    let upward = upward.filter(|(_, [a, b, c])| (b - a).cross(c - a).normalize_or_zero().y > MIN_UPWARD);
    let upward: Vec<(u32, [Vec3; 3], Bounds)> = upward
        .map(|(index, corners)| {
            let corners = corners.map(|corner| (corner - field.origin) / voxel);
            (index, corners, bounds(corners.iter().map(|corner| corner.xz())))
        })
        .collect();
    let outline = |polygon: &Polygon| -> Vec<Vec2> {
        let local =
            |at: [i32; 2]| Vec2::new((at[0] - field.first[0]) as f32, (at[1] - field.first[1]) as f32);
        polygon.corners.iter().map(|&(at, _)| local(at)).collect()
    };

    let mut regions: BTreeMap<u16, Vec<usize>> = BTreeMap::new();
    for (index, polygon) in polygons.iter().enumerate() {
        regions.entry(polygon.region.bits()).or_default().push(index);
    }
    let mut seeds = vec![Vec::new(); regions.keys().last().map_or(0, |&last| usize::from(last) + 1)];
    for (column, span) in spans(voxels) {
        if let Some(seeds) = seeds.get_mut(usize::from(voxels.spans[span].region.bits())) {
            seeds.push((i32::from(column[0]), i32::from(column[1]), span));
        }
    }

    for (region, members) in regions {
        let extent = bounds(members.iter().flat_map(|&index| outline(&polygons[index])));
        let floor = Floor::new(field, extent, std::mem::take(&mut seeds[usize::from(region)]));
        let nearby: Vec<_> = upward.iter().filter(|(_, _, bounds)| meet(*bounds, extent)).collect();
        for index in members {
            let outline = outline(&polygons[index]);
            let extent = bounds(outline.iter().copied());
            let middle = outline.iter().sum::<Vec2>() / outline.len() as f32;
            polygons[index].level = field.origin.y + floor.near(middle) * voxel.y;
            let over = nearby.iter().filter(|(_, _, bounds)| meet(*bounds, extent));
            let ground = over.filter(|(_, corners, _)| floor.rests_on(*corners, &clip(*corners, &outline)));
            polygons[index].ground = ground.map(|&&(index, ..)| index).collect();
        }
    }
}

fn bounds(points: impl Iterator<Item = Vec2>) -> Bounds {
    points.fold([Vec2::INFINITY, Vec2::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)])
}

fn meet(a: Bounds, b: Bounds) -> bool {
    a[0].cmple(b[1]).all() && b[0].cmple(a[1]).all()
}

/// The part of a triangle that is over or under a convex outline, or nothing if it only touches.
fn clip(triangle: [Vec3; 3], outline: &[Vec2]) -> Vec<Vec3> {
    let mut part = triangle.to_vec();
    for (&start, &end) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let side = |at: Vec3| (end - start).perp_dot(at.xz() - start);
        if part.iter().all(|&at| side(at) >= 0.0) {
            continue;
        }
        let whole = std::mem::take(&mut part);
        for (&a, &b) in whole.iter().zip(whole.iter().cycle().skip(1)) {
            if side(a) > 0.0 {
                part.push(a);
            }
            if (side(a) > 0.0) != (side(b) > 0.0) {
                part.push(a + (b - a) * (side(a) / (side(a) - side(b))));
            }
        }
    }
    part
}

/// The height in voxels of one region's storey, in and around the region.
struct Floor {
    first: [i32; 2],
    size: [i32; 2],
    heights: Vec<Option<u16>>,
    /// Some height of the region.
    anywhere: u16,
    /// How far above the voxels a triangle is overhead, and how far below them it is buried.
    overhead: f32,
    buried: f32,
}

impl Floor {
    /// Spreads out from the region's spans, as its polygons also cover voxels of its neighbours.
    fn new(field: &Field, [min, max]: Bounds, seeds: Vec<(i32, i32, usize)>) -> Self {
        let voxels = &field.voxels;
        let first = [min.x as i32 - MARGIN, min.y as i32 - MARGIN];
        let size = [max.x as i32 + MARGIN - first[0], max.y as i32 + MARGIN - first[1]];
        let (height, climb) = (f32::from(voxels.walkable_height), f32::from(voxels.walkable_climb));
        let mut floor = Self {
            first,
            size,
            heights: vec![None; (size[0] * size[1]) as usize],
            anywhere: seeds.first().map_or(0, |&(_, _, span)| voxels.spans[span].y),
            overhead: (height + climb) / 2.0,
            buried: climb + 2.0,
        };
        let mut queue = VecDeque::from(seeds);
        for &(x, z, span) in &queue {
            if let Some(slot) = floor.slot(x, z) {
                floor.heights[slot] = Some(voxels.spans[span].y);
            }
        }
        while let Some((x, z, span)) = queue.pop_front() {
            for direction in 0..4 {
                let Some(layer) = voxels.spans[span].con(direction) else { continue };
                let (x, z, next) = voxels.con_indices(x, z, direction, layer);
                if let Some(slot) = floor.slot(x, z).filter(|&slot| floor.heights[slot].is_none()) {
                    floor.heights[slot] = Some(voxels.spans[next].y);
                    queue.push_back((x, z, next));
                }
            }
        }
        floor
    }

    fn slot(&self, x: i32, z: i32) -> Option<usize> {
        let (x, z) = (x - self.first[0], z - self.first[1]);
        ((0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&z))
            .then(|| (z * self.size[0] + x) as usize)
    }

    fn at(&self, x: i32, z: i32) -> Option<f32> {
        self.heights[self.slot(x, z)?].map(f32::from)
    }

    fn near(&self, at: Vec2) -> f32 {
        let (x, z) = (at.x as i32, at.y as i32);
        let square =
            |reach: i32| (-reach..=reach).flat_map(move |dz| (-reach..=reach).map(move |dx| (dx, dz)));
        (0..=MARGIN)
            .flat_map(square)
            .find_map(|(dx, dz)| self.at(x + dx, z + dz))
            .unwrap_or(self.anywhere.into())
    }

    /// Whether `part` of a triangle is this storey's ground anywhere.
    fn rests_on(&self, [a, b, c]: [Vec3; 3], part: &[Vec3]) -> bool {
        if part.len() < 3 {
            return false;
        }
        let middle = part.iter().sum::<Vec3>() / part.len() as f32;
        let above = middle.y - self.near(middle.xz());
        if above > self.overhead {
            return false;
        }
        if above >= -self.buried || part.iter().any(|at| (at.y - self.near(at.xz())).abs() <= self.buried) {
            return true;
        }
        // Buried at its middle and its corners, it may still surface between two mounds.
        let normal = (b - a).cross(c - a);
        let [min, max] = bounds(part.iter().map(|at| at.xz()));
        let mut columns =
            (min.y as i32..=max.y as i32).flat_map(|z| (min.x as i32..=max.x as i32).map(move |x| (x, z)));
        columns.any(|(x, z)| {
            let at = Vec2::new(x as f32, z as f32) + 0.5;
            let height = a.y - normal.xz().dot(at - a.xz()) / normal.y;
            let mut sides = part.iter().zip(part.iter().cycle().skip(1));
            self.at(x, z).is_some_and(|floor| height >= floor - self.buried)
                && sides.all(|(start, end)| (end.xz() - start.xz()).perp_dot(at - start.xz()) <= 0.0)
        })
    }
}
