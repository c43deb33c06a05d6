//! From regions of voxels to convex polygons.
//!
//! rerecast triangulates each outline by itself. It would pave over a region's holes, and it fails
//! on an outline that crosses itself. Such regions are cut in two until they are simple.

use std::collections::BTreeMap;

use rerecast::{
    BuildContoursFlags, CompactHeightfield, Contour, ContourSet, PolygonNavmesh, RegionId, RegionVertexId,
};

/// Voxels by which a simplified wall may stray from the true one.
const MAX_ERROR: f32 = 1.3;
/// Voxels of wall after which an edge is split, which keeps polygons from growing thin.
const MAX_WALL_VOXELS: u16 = 40;
const MAX_CORNERS: u16 = 6;
/// Rounds of cutting, enough to halve a whole tile down to single voxels.
const MAX_ROUNDS: usize = 20;

/// A straight cut: columns from `at` on, along `axis`, are parted from those before.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    at: u16,
}

pub(super) fn polygons(voxels: &mut CompactHeightfield, radius: u16) -> Result<PolygonNavmesh, String> {
    // Straying by the whole radius would reach into the wall.
    let error = MAX_ERROR.min(f32::from(radius) - 0.1);
    let mut round = 0;
    loop {
        let mut outlines = voxels.build_contours(error, MAX_WALL_VOXELS, BuildContoursFlags::DEFAULT);
        let mut contours = std::mem::take(&mut outlines.contours);
        for (_, flags) in contours.iter_mut().flat_map(|contour| &mut contour.vertices) {
            // Stitching copes with any vertex on a border, and removing them loses polygons' regions.
            *flags &= !RegionVertexId::BORDER_VERTEX.bits();
        }
        let mut cuts = overlaps(voxels);
        contours.retain(|contour| {
            let flaw = flaw(&outlines, contour);
            cuts.extend(flaw.map(|cut| (contour.region.bits(), cut)));
            flaw.is_none()
        });
        round += 1;
        if cuts.is_empty() || round == MAX_ROUNDS {
            contours.retain(|contour| !cuts.contains_key(&contour.region.bits()));
            let navmesh = ContourSet { contours, ..outlines }.into_polygon_mesh(MAX_CORNERS);
            let navmesh = navmesh.map_err(|error| error.to_string())?;
            if navmesh.polygon_count() >= usize::from(RegionId::BORDER_REGION.bits()) {
                return Err("it has too many polygons; lower tile_voxels".into());
            }
            return Ok(navmesh);
        }
        cut(voxels, &cuts)?;
    }
}

fn is_inner(region: RegionId) -> bool {
    region != RegionId::NONE && !region.contains(RegionId::BORDER_REGION)
}

/// Every span with its column.
pub(super) fn spans(voxels: &CompactHeightfield) -> impl Iterator<Item = ([u16; 2], usize)> {
    let columns = (0..voxels.height).flat_map(|z| (0..voxels.width).map(move |x| [x, z]));
    columns.flat_map(|[x, z]| voxels.cell_at(x, z).index_range().map(move |span| ([x, z], span)))
}

/// Cuts for the regions that pass over themselves, as on a spiral stair.
fn overlaps(voxels: &CompactHeightfield) -> BTreeMap<u16, Cut> {
    let mut cuts = BTreeMap::new();
    for cell in voxels.cells.iter().filter(|cell| cell.count() > 1) {
        let column = &voxels.spans[cell.index_range()];
        for (layer, span) in column.iter().enumerate() {
            if is_inner(span.region) && column[..layer].iter().any(|below| below.region == span.region) {
                cuts.entry(span.region.bits()).or_insert_with(|| {
                    let members =
                        spans(voxels).filter(|&(_, other)| voxels.spans[other].region == span.region);
                    halve(members.map(|(column, _)| column))
                });
            }
        }
    }
    cuts
}

/// The cut that an outline needs, if it is a hole or does not give convex polygons.
fn flaw(outlines: &ContourSet, contour: &Contour) -> Option<Cut> {
    let padding = outlines.border_size;
    let raw: Vec<[u16; 2]> =
        contour.raw_vertices.iter().map(|(at, _)| [at.x + padding, at.z + padding]).collect();
    let turns = |corners: &[[u16; 2]]| -> Vec<i64> {
        let at = |index: usize| corners[index % corners.len()].map(i64::from);
        let turn = |[a, b, c]: [[i64; 2]; 3]| (b[1] - a[1]) * (c[0] - b[0]) - (b[0] - a[0]) * (c[1] - b[1]);
        (0..corners.len()).map(|index| turn([at(index), at(index + 1), at(index + 2)])).collect()
    };
    // Steps are one voxel long, so the turns of an outline add up to four, and those of a hole to minus four.
    if turns(&raw).iter().sum::<i64>() < 0 {
        return Some(halve(raw.into_iter()));
    }
    let vertices = contour.vertices.clone();
    let alone = ContourSet { contours: vec![Contour { vertices, ..Contour::default() }], ..outlines.clone() };
    let sound = alone.into_polygon_mesh(3).is_ok_and(|navmesh| {
        navmesh.polygons().all(|triangle| {
            let corners = triangle.map(|vertex| navmesh.vertices[usize::from(vertex)]);
            turns(&corners.map(|at| [at.x, at.z]).collect::<Vec<_>>())[0] > 0
        })
    });
    (!sound).then(|| halve(raw.into_iter()))
}

/// The cut through the middle of these points, across their longer side.
fn halve(points: impl Iterator<Item = [u16; 2]>) -> Cut {
    let (min, max) = points.fold(([u16::MAX; 2], [0; 2]), |(min, max), [x, z]| {
        ([min[0].min(x), min[1].min(z)], [max[0].max(x), max[1].max(z)])
    });
    let axis = usize::from(max[1] - min[1] > max[0] - min[0]);
    Cut { axis, at: (min[axis] + max[axis]).div_ceil(2) }
}

/// Makes each connected piece, on either side of its region's cut, a new region.
fn cut(voxels: &mut CompactHeightfield, cuts: &BTreeMap<u16, Cut>) -> Result<(), String> {
    let doomed = |&(_, span): &([u16; 2], usize)| cuts.contains_key(&voxels.spans[span].region.bits());
    let seeds: Vec<_> = spans(voxels).filter(doomed).collect();
    let inner = voxels.spans.iter().map(|span| span.region).filter(|&region| is_inner(region));
    let mut last = inner.map(|region| region.bits()).max().unwrap_or(0);
    for (column, seed) in seeds {
        let old = voxels.spans[seed].region;
        let Some(&Cut { axis, at }) = cuts.get(&old.bits()) else { continue };
        last += 1;
        let new = RegionId::from(last);
        if !is_inner(new) {
            return Err("it has too many regions; lower tile_voxels".into());
        }
        let side = column[axis] >= at;
        voxels.spans[seed].region = new;
        let mut stack = vec![(i32::from(column[0]), i32::from(column[1]), seed)];
        while let Some((x, z, span)) = stack.pop() {
            for direction in 0..4 {
                let Some(layer) = voxels.spans[span].con(direction) else { continue };
                let (x, z, next) = voxels.con_indices(x, z, direction, layer);
                if voxels.spans[next].region == old && ([x, z][axis] >= i32::from(at)) == side {
                    voxels.spans[next].region = new;
                    stack.push((x, z, next));
                }
            }
        }
    }
    voxels.max_region = RegionId::from(last);
    Ok(())
}
