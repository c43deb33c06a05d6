//! A level's triangles, checked against the limits.

use glam::Vec3;

use crate::TerrainError;
use crate::limits::{MAX_COORDINATE, MAX_EXTENT, MAX_HEIGHT, MAX_TRIANGLES, MAX_VERTICES};

/// A level's triangles, in metres with y up. A floor is counter-clockwise when seen from above.
#[derive(Clone, PartialEq)]
pub struct Mesh {
    pub(crate) vertices: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
    bounds: [Vec3; 2],
}

impl Mesh {
    /// Checks that there is a triangle, that each has three finite vertices, and the size limits.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self, TerrainError> {
        let bounds = measure(&vertices, &triangles).map_err(TerrainError::Mesh)?;
        Ok(Self { vertices, triangles, bounds })
    }

    /// The number of triangles, after larger faces were split.
    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    /// The least and the greatest corner of the box round all triangles.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.bounds
    }

    pub(crate) fn triangle(&self, index: u32) -> [Vec3; 3] {
        self.triangles[index as usize].map(|vertex| self.vertices[vertex as usize])
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mesh")
            .field("triangles", &self.triangles.len())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

/// Refuses counts past the limits. Importers ask before they allocate.
pub(crate) fn check_counts(vertices: usize, triangles: usize) -> Result<(), String> {
    if triangles > MAX_TRIANGLES {
        return Err(format!("the mesh has more than the limit of {MAX_TRIANGLES} triangles"));
    }
    if vertices > MAX_VERTICES {
        return Err(format!("the mesh has more than the limit of {MAX_VERTICES} vertices"));
    }
    Ok(())
}

fn measure(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<[Vec3; 2], String> {
    if triangles.is_empty() {
        return Err("the mesh has no triangles".into());
    }
    check_counts(vertices.len(), triangles.len())?;
    let (mut min, mut max) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    for (number, triangle) in triangles.iter().enumerate() {
        for &index in triangle {
            let vertex = *vertices.get(index as usize).ok_or_else(|| {
                format!("triangle {number} uses vertex {index}, but there are only {}", vertices.len())
            })?;
            if !vertex.is_finite() {
                return Err(format!("vertex {index} is not finite: {vertex}"));
            }
            min = min.min(vertex);
            max = max.max(vertex);
        }
    }
    let size = max - min;
    if size.x > MAX_EXTENT || size.z > MAX_EXTENT || size.y > MAX_HEIGHT {
        return Err(format!(
            "the mesh is {} by {} m and {} m high, past the limit of {MAX_EXTENT} by {MAX_EXTENT} m and \
             {MAX_HEIGHT} m high; check the scale and the up axis",
            size.x, size.z, size.y
        ));
    }
    let furthest = min.abs().max(max.abs()).max_element();
    if furthest > MAX_COORDINATE {
        return Err(format!(
            "the mesh reaches {furthest} m from the origin, past the limit of {MAX_COORDINATE} m; move it closer"
        ));
    }
    // Adding zero turns -0 into 0: which of the two a minimum yields differs between platforms.
    Ok([min + 0.0, max + 0.0])
}
