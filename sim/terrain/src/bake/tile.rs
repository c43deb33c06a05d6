//! One tile, from triangles to polygons.

use glam::{Vec3, Vec3A};
use rerecast::{
    Aabb3d, AreaType, CompactHeightfield, Heightfield, HeightfieldBuilder, PolygonNavmesh, RegionId,
};

use super::{Plan, floors, regions};
use crate::format::WALL;
use crate::limits::MAX_STOREYS;
use crate::{Mesh, Sight};

/// Voxels below which a region is merged into a neighbour.
const MERGE_REGION_VOXELS: u16 = 400;

/// The step in (x, z) of each of rerecast's four directions.
pub(super) const DIRECTIONS: [[i32; 2]; 4] = [[-1, 0], [0, 1], [1, 0], [0, -1]];

pub(super) struct Tile {
    pub(super) place: [u16; 2],
    pub(super) polygons: Vec<Polygon>,
    /// For each of the [`DIRECTIONS`], where the agent can step out of the tile, in order.
    pub(super) exits: [Vec<Exit>; 4],
}

pub(super) struct Polygon {
    pub(super) region: RegionId,
    /// Points of the whole map's lattice, each with the tile's polygon across the edge that it starts.
    pub(super) corners: Vec<([i32; 2], u32)>,
    pub(super) level: f32,
    pub(super) ground: Vec<u32>,
}

/// One voxel of a tile's rim from which the agent can step to the next tile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Exit {
    /// The lattice coordinate along the border.
    pub(super) along: i32,
    /// Its height in voxels, and that of the voxel beyond.
    pub(super) heights: [u16; 2],
    pub(super) polygon: u32,
    pub(super) edge: usize,
}

/// A tile's voxels, padded with enough of its neighbours' for the agent's radius to be respected.
pub(super) struct Field {
    pub(super) voxels: CompactHeightfield,
    /// The lattice point of the padded field's first column.
    pub(super) first: [i32; 2],
    /// The world position of that column's corner, at height 0.
    pub(super) origin: Vec3,
}

pub(super) fn bake(plan: &Plan, mesh: &Mesh, sight: &Sight, place: [u32; 2]) -> Result<Tile, String> {
    let (options, agent) = (&plan.options, plan.agent);
    let (side, padding) = (u32::from(options.tile_voxels), agent.radius + 3);
    let first = place.map(|tile| (tile * side) as i32 - i32::from(padding));
    let columns =
        [0, 1].map(|axis| side.min(plan.voxels[axis] - place[axis] * side) + 2 * u32::from(padding));
    let corner = plan.world(first);
    let origin = Vec3::new(corner.x, plan.bounds[0].y, corner.y);
    let size = Vec3::new(
        columns[0] as f32 * options.voxel_width,
        plan.bounds[1].y - origin.y + options.voxel_height,
        columns[1] as f32 * options.voxel_width,
    );
    let mut triangles = sight.triangles_in(origin, origin + size);
    triangles.retain(|&index| plan.is_over(mesh.triangle(index), [origin, origin + size]));

    // Coordinates are the tile's own, so that voxels are as exact far from the origin as near it.
    let aabb = Aabb3d { min: Vec3::ZERO, max: size };
    let builder =
        HeightfieldBuilder { aabb, cell_size: options.voxel_width, cell_height: options.voxel_height };
    let mut solid = builder.build().map_err(|error| error.to_string())?;
    for &index in &triangles {
        let face = mesh.triangle(index);
        let area = if plan.is_walkable(face) { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        let local = face.map(|corner| Vec3A::from(corner - origin));
        solid.rasterize_triangle(local, area, agent.climb).map_err(|error| error.to_string())?;
    }
    solid.filter_low_hanging_walkable_obstacles(agent.climb);
    solid.filter_ledge_spans(agent.height, agent.climb);
    solid.filter_walkable_low_height_spans(agent.height);

    check_storeys(&solid, agent.height)?;

    let mut voxels = solid.into_compact(agent.height, agent.climb).map_err(|error| error.to_string())?;
    voxels.erode_walkable_area(agent.radius);
    voxels.build_distance_field();
    voxels.build_regions(padding, plan.min_region, MERGE_REGION_VOXELS).map_err(|error| error.to_string())?;
    let navmesh = regions::polygons(&mut voxels, agent.radius)?;

    let field = Field { voxels, first, origin };
    let mut polygons = convert(&navmesh, first.map(|voxel| voxel + i32::from(padding)));
    floors::assign(&field, mesh, &triangles, &mut polygons);
    let exits = [0, 1, 2, 3].map(|direction| exits(&field, &polygons, direction));
    Ok(Tile { place: place.map(|tile| tile as u16), polygons, exits })
}

fn check_storeys(solid: &Heightfield, headroom: u16) -> Result<(), String> {
    if solid.aabb.max.y / solid.cell_height < MAX_STOREYS as f32 * f32::from(headroom) {
        return Ok(());
    }
    for &lowest in &solid.spans {
        let column = std::iter::successors(lowest, |&key| solid.span(key).next);
        if column.filter(|&key| solid.span(key).area.is_walkable()).count() > MAX_STOREYS {
            return Err(format!("floors are stacked past the limit of {MAX_STOREYS} storeys"));
        }
    }
    Ok(())
}

impl Polygon {
    /// The start, the end and the neighbour of each edge.
    pub(super) fn edges(&self) -> impl Iterator<Item = ([i32; 2], [i32; 2], u32)> {
        let ends = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(ends).map(|(&(start, across), &(end, _))| (start, end, across))
    }
}

/// Turns rerecast's polygons the other way round, and keeps only links that both sides agree on.
fn convert(navmesh: &PolygonNavmesh, offset: [i32; 2]) -> Vec<Polygon> {
    let stride = usize::from(navmesh.max_vertices_per_polygon);
    let mut polygons = Vec::new();
    for (index, vertices) in navmesh.polygons().enumerate() {
        let vertices: Vec<_> = vertices.map(|vertex| navmesh.vertices[usize::from(vertex)]).collect();
        let corners = (0..vertices.len()).rev().map(|edge| {
            let end = vertices[(edge + 1) % vertices.len()];
            let across = navmesh.polygon_neighbors[index * stride + edge];
            let across = if across & RegionId::BORDER_REGION.bits() == 0 { across.into() } else { WALL };
            ([offset[0] + i32::from(end.x), offset[1] + i32::from(end.z)], across)
        });
        let region = navmesh.regions[index];
        polygons.push(Polygon { region, corners: corners.collect(), level: 0.0, ground: Vec::new() });
    }
    for index in 0..polygons.len() {
        let mutual = |(start, end, across): ([i32; 2], [i32; 2], u32)| {
            let other = polygons.get(across as usize).filter(|_| across as usize != index);
            let agrees =
                other.is_some_and(|other| other.edges().any(|edge| edge == (end, start, index as u32)));
            (start, if agrees { across } else { WALL })
        };
        polygons[index].corners = polygons[index].edges().map(mutual).collect();
    }
    polygons
}

/// The voxels' own connections say where a border can be crossed. Comparing the heights of polygon
/// edges would not: on hills, a long edge is metres off the ground.
fn exits(field: &Field, polygons: &[Polygon], direction: usize) -> Vec<Exit> {
    let voxels = &field.voxels;
    let step = DIRECTIONS[direction];
    let (normal, tangent) = if step[0] == 0 { (1, 0) } else { (0, 1) };
    let padding = i32::from(voxels.border_size);
    let outwards = step[normal] > 0;
    let rim = if outwards { i32::from([voxels.width, voxels.height][normal]) - padding - 1 } else { padding };
    let border = field.first[normal] + rim + i32::from(outwards);

    let mut exits = Vec::new();
    for (index, polygon) in polygons.iter().enumerate() {
        for (edge, (start, end, across)) in polygon.edges().enumerate() {
            if across != WALL || start[normal] != border || end[normal] != border {
                continue;
            }
            for along in start[tangent].min(end[tangent])..start[tangent].max(end[tangent]) {
                let mut column = [rim; 2];
                column[tangent] = along - field.first[tangent];
                let spans = &voxels.spans[voxels.cell_at(column[0] as u16, column[1] as u16).index_range()];
                let Some(span) = spans.iter().find(|span| span.region == polygon.region) else { continue };
                let Some(layer) = span.con(direction as u8) else { continue };
                let (_, _, beyond) = voxels.con_indices(column[0], column[1], direction as u8, layer);
                exits.push(Exit {
                    along,
                    heights: [span.y, voxels.spans[beyond].y],
                    polygon: index as u32,
                    edge,
                });
            }
        }
    }
    exits.sort_unstable();
    exits
}
