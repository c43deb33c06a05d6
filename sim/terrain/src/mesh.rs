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
    hint: Option<String>,
}

impl Mesh {
    /// Checks that there is a triangle, that each has three finite vertices, and the size limits.
    pub fn new(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self, TerrainError> {
        let bounds = measure(&vertices, &triangles).map_err(TerrainError::Mesh)?;
        Ok(Self { vertices, triangles, bounds, hint: None })
    }

    pub(crate) fn with_hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }

    /// Advice for its author, if its file plainly has another unit or up axis than it was read with, or a
    /// stray vertex.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The places of the triangles' corners.
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// Each triangle's three vertices.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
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

    pub(crate) fn faces(&self) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        (0..self.triangles.len() as u32).map(|index| self.triangle(index))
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
    check_bounds([min, max])?;
    // Adding zero turns -0 into 0: which of the two a minimum yields differs between platforms.
    Ok([min + 0.0, max + 0.0])
}

pub(crate) fn check_bounds([min, max]: [Vec3; 2]) -> Result<(), String> {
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
    Ok(())
}

/// The least and the greatest corner of the box round some points.
pub(crate) fn bounds_of(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    points.into_iter().fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)])
}

/// A few vertices that are far from all the others, as after a slip of the mouse.
pub(crate) struct Strays {
    pub(crate) furthest: Vec3,
    /// The box round the others.
    pub(crate) rest: [Vec3; 2],
}

impl Strays {
    /// The most that there may be. Four are the corners of a sea.
    const COUNT: usize = 3;
    /// Metres from the middle of the level within which none is astray.
    const DISTANCE: f32 = 500.0;
    /// How many times further out than any other vertex they are.
    const FACTOR: f32 = 10.0;
    /// Corners from which the middle is estimated.
    const SAMPLES: usize = 1 << 16;

    /// `bounds` are those of the corners.
    pub(crate) fn among(corners: impl Iterator<Item = Vec3> + Clone, bounds: [Vec3; 2]) -> Option<Self> {
        if bounds[0].distance(bounds[1]) < Self::DISTANCE {
            return None;
        }
        let step = corners.clone().count().div_ceil(Self::SAMPLES).max(1);
        let mut sample: Vec<Vec3> = corners.clone().step_by(step).collect();
        let half = sample.len() / 2;
        let middle = Vec3::from(
            [0, 1, 2]
                .map(|axis| sample.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        );
        let mut furthest = [(0.0, middle); Self::COUNT + 1];
        for corner in corners.clone() {
            let entry = (corner.distance(middle), corner);
            if entry.0 > furthest[Self::COUNT].0 && !furthest.contains(&entry) {
                furthest[Self::COUNT] = entry;
                furthest.sort_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
        let mut gaps = furthest.windows(2).rev().map(|pair| (pair[0].0, pair[1].0));
        let (_, reach) =
            gaps.find(|&(far, near)| near > 0.0 && far > Self::DISTANCE.max(Self::FACTOR * near))?;
        let rest = bounds_of(corners.filter(|corner| corner.distance(middle) <= reach));
        Some(Self { furthest: furthest[0].1, rest })
    }
}
