//! The baked format: what the server sends to clients.
//!
//! | bytes | content |
//! |---|---|
//! | 1 | the version |
//! | 7 | `terrain` |
//! | any | [`Baked`] in postcard |
//! | 8 | the start of the SHA-256 of all that came before |
//!
//! Search structures are not stored. They are rebuilt from these values by the same code after a
//! bake and after a download, so the two cannot differ, and there is less to validate.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::limits::{MAX_COORDINATE, MAX_POLYGON_CORNERS, MAX_VOXEL_WIDTH};
use crate::{Mesh, TerrainError};

const VERSION: u8 = 1;
const MAGIC: &[u8] = b"terrain";
const CHECKSUM_BYTES: usize = 8;
const VERTEX_BYTES: usize = 12;
/// Triangles for each offset that an [`Archive`] keeps. They vary in length.
const TRIANGLES_PER_OFFSET: usize = 8;

/// In place of a neighbour: the edge is a wall.
pub(crate) const WALL: u32 = u32::MAX;

/// The mesh's vertices and triangles, and the navmesh.
type Baked = (Vec<Vec3>, Vec<[u32; 3]>, Navmesh);

#[derive(Serialize, Deserialize)]
pub(crate) struct Navmesh {
    pub(crate) cracks: Cracks,
    pub(crate) polygons: Vec<BakedPolygon>,
}

/// The cracks that voxels bridge, and that an agent must therefore not drop into.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cracks {
    /// Metres from the middle of the widest to its rim.
    pub(crate) half_width: f32,
    /// Metres of depth beyond which it is no step down.
    pub(crate) depth: f32,
}

/// A convex polygon of the navmesh.
#[derive(Serialize, Deserialize)]
pub(crate) struct BakedPolygon {
    pub(crate) tile: [u16; 2],
    /// The height of its voxels near its middle, for where no triangle is near.
    pub(crate) level: f32,
    /// Each corner, with the polygon across the edge from it to the next. The inside is on the left.
    pub(crate) corners: Vec<(Vec2, u32)>,
    /// The mesh's triangles that are its ground, and none of another storey.
    pub(crate) ground: Vec<u32>,
}

impl BakedPolygon {
    /// The start, the end and the neighbour of each edge.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (Vec2, Vec2, u32)> {
        let ends = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(ends).map(|(&(start, across), &(end, _))| (start, end, across))
    }

    /// The least and the greatest (x, z) of its corners.
    pub(crate) fn bounds(&self) -> [Vec2; 2] {
        let around = |[min, max]: [Vec2; 2], &(at, _): &(Vec2, u32)| [min.min(at), max.max(at)];
        self.corners.iter().fold([Vec2::INFINITY, Vec2::NEG_INFINITY], around)
    }
}

/// Bytes that [`encode`] wrote or [`decode`] accepted, read in place so that no second copy of the map is kept.
pub(crate) struct Archive {
    bytes: Arc<[u8]>,
    pub(crate) cracks: Cracks,
    first_vertex: usize,
    triangle_offsets: Vec<usize>,
    triangle_count: usize,
    first_polygon: usize,
    polygon_count: usize,
}

impl Archive {
    pub(crate) fn new(bytes: Arc<[u8]>) -> Self {
        let mut at = 1 + MAGIC.len();
        let vertex_count: usize = take(&bytes, &mut at);
        let first_vertex = at;
        at += vertex_count * VERTEX_BYTES;
        let triangle_count: usize = take(&bytes, &mut at);
        let mut triangle_offsets = Vec::with_capacity(triangle_count.div_ceil(TRIANGLES_PER_OFFSET));
        for index in 0..triangle_count {
            if index % TRIANGLES_PER_OFFSET == 0 {
                triangle_offsets.push(at);
            }
            take::<[u32; 3]>(&bytes, &mut at);
        }
        let (cracks, polygon_count) = take(&bytes, &mut at);
        Self {
            bytes,
            cracks,
            first_vertex,
            triangle_offsets,
            triangle_count,
            first_polygon: at,
            polygon_count,
        }
    }

    pub(crate) fn triangle(&self, index: u32) -> [Vec3; 3] {
        let mut at = self.triangle_offsets[index as usize / TRIANGLES_PER_OFFSET];
        for _ in 0..index as usize % TRIANGLES_PER_OFFSET {
            take::<[u32; 3]>(&self.bytes, &mut at);
        }
        self.take_triangle(&mut at)
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let mut at = self.triangle_offsets[0];
        (0..self.triangle_count).map(move |_| self.take_triangle(&mut at))
    }

    fn take_triangle(&self, at: &mut usize) -> [Vec3; 3] {
        let vertex = |index: u32| take(&self.bytes, &mut (self.first_vertex + index as usize * VERTEX_BYTES));
        take::<[u32; 3]>(&self.bytes, at).map(vertex)
    }

    /// Each polygon, with its offset.
    pub(crate) fn polygons(&self) -> impl Iterator<Item = (usize, BakedPolygon)> {
        self.polygons_from(self.first_polygon).take(self.polygon_count)
    }

    /// The same from one polygon's offset on. The caller knows where to stop.
    pub(crate) fn polygons_from(&self, mut at: usize) -> impl Iterator<Item = (usize, BakedPolygon)> {
        std::iter::repeat_with(move || (at, take(&self.bytes, &mut at)))
    }
}

fn take<T: DeserializeOwned>(bytes: &[u8], at: &mut usize) -> T {
    let (value, rest) = postcard::take_from_bytes(&bytes[*at..]).expect("an archive's bytes were checked");
    *at = bytes.len() - rest.len();
    value
}

pub(crate) fn encode(mesh: &Mesh, navmesh: &Navmesh) -> Vec<u8> {
    let header = [&[VERSION], MAGIC].concat();
    let mut bytes = postcard::to_extend(&(&mesh.vertices, &mesh.triangles, navmesh), header)
        .expect("writing to a vector cannot fail");
    let checksum = Sha256::digest(&bytes);
    bytes.extend_from_slice(&checksum[..CHECKSUM_BYTES]);
    bytes
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(Mesh, Navmesh), TerrainError> {
    read(bytes).map_err(TerrainError::Baked)
}

fn read(bytes: &[u8]) -> Result<(Mesh, Navmesh), String> {
    let header = 1 + MAGIC.len();
    if bytes.len() < header + CHECKSUM_BYTES || &bytes[1..header] != MAGIC {
        return Err("the header is missing".into());
    }
    if bytes[0] != VERSION {
        return Err(format!("its format is version {}, and this build reads version {VERSION}", bytes[0]));
    }
    let (sealed, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if Sha256::digest(sealed)[..CHECKSUM_BYTES] != *checksum {
        return Err("the checksum is wrong, so it is damaged or cut short".into());
    }
    let ((vertices, triangles, navmesh), rest) =
        postcard::take_from_bytes::<Baked>(&sealed[header..]).map_err(|error| error.to_string())?;
    if !rest.is_empty() {
        return Err("bytes follow its end".into());
    }
    let mesh = Mesh::new(vertices, triangles).map_err(|error| error.to_string())?;
    let Navmesh { cracks, polygons } = &navmesh;
    if !((0.0..=MAX_VOXEL_WIDTH).contains(&cracks.half_width) && cracks.depth > 0.0) {
        return Err("its voxels are out of range".into());
    }
    if polygons.is_empty() {
        return Err("it has no polygons".into());
    }
    // Sizes first, so that checking links cannot take quadratic time.
    if let Some(index) = polygons.iter().position(|p| !(3..=MAX_POLYGON_CORNERS).contains(&p.corners.len())) {
        return Err(format!("polygon {index} has too few or too many corners"));
    }
    for index in 0..polygons.len() {
        check(&mesh, polygons, index).map_err(|cause| format!("polygon {index} {cause}"))?;
    }
    Ok((mesh, navmesh))
}

fn check(mesh: &Mesh, polygons: &[BakedPolygon], index: usize) -> Result<(), &'static str> {
    let polygon = &polygons[index];
    // Voxels overhang the mesh a little. NaN is out of range too.
    let in_range = |value: f32| value.abs() <= MAX_COORDINATE + 100.0;
    if !in_range(polygon.level) || !polygon.corners.iter().all(|(at, _)| in_range(at.x) && in_range(at.y)) {
        return Err("is out of range");
    }
    if polygon.ground.iter().any(|&triangle| triangle as usize >= mesh.triangle_count()) {
        return Err("stands on a triangle that does not exist");
    }
    for (start, end, across) in polygon.edges() {
        if start == end {
            return Err("has an edge of no length");
        }
        if across == WALL {
            continue;
        }
        let other = polygons.get(across as usize).ok_or("has a neighbour that does not exist")?;
        if across as usize == index || !other.edges().any(|edge| edge == (end, start, index as u32)) {
            return Err("has a neighbour that does not share its edge");
        }
        if (0..2).any(|axis| polygon.tile[axis].abs_diff(other.tile[axis]) > 1) {
            return Err("has a neighbour in a distant tile");
        }
    }
    Ok(())
}
