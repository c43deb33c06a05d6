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

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::limits::{MAX_COORDINATE, MAX_POLYGON_CORNERS, MAX_VOXEL_WIDTH};
use crate::{Mesh, TerrainError};

const VERSION: u8 = 1;
const MAGIC: &[u8] = b"terrain";
const CHECKSUM_BYTES: usize = 8;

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
