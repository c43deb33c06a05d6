//! Open country of any size, for the workloads that need more room than the stock maps have.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, Vec3};
use throng_terrain::{BakeOptions, Mesh};

/// Metres between the ground's vertices.
const SPACING: f32 = 8.0;
/// Metres along the side of the square that holds one obstacle.
pub(crate) const PLOT: f32 = 50.0;

/// A square of hills `side` metres across, centred on the origin, with a rock, a hut or a wall in
/// every 50 m plot. The same side gives the same mesh.
///
/// # Panics
///
/// If `side` is past the limits of a mesh.
pub fn rolling(side: f32) -> Mesh {
    let cells = (side / SPACING).ceil().max(1.0) as u32;
    let mut vertices = Vec::new();
    let mut triangles = Vec::new();
    for row in 0..=cells {
        for column in 0..=cells {
            let at = (Vec2::new(column as f32, row as f32) / cells as f32 - 0.5) * side;
            vertices.push(Vec3::new(at.x, height(at), at.y));
            if row < cells && column < cells {
                let (near, far) = (row * (cells + 1) + column, (row + 1) * (cells + 1) + column);
                triangles.extend([[near, far, far + 1], [near, far + 1, near + 1]]);
            }
        }
    }

    let mut rng = Rng::with_seed(1);
    let plots = (side / PLOT) as u32;
    for plot in 0..plots * plots {
        let corner = Vec2::new((plot % plots) as f32, (plot / plots) as f32) - plots as f32 / 2.0;
        let centre = (corner + 0.25 + Vec2::new(rng.f32(), rng.f32()) / 2.0) * PLOT;
        let half = [Vec2::new(1.5, 1.5), Vec2::new(4.0, 3.0), Vec2::new(11.0, 0.6)][rng.usize(..3)];
        let turn = Vec2::from_angle(rng.f32() * TAU);
        let first = vertices.len() as u32;
        for sign in [Vec2::NEG_ONE, Vec2::new(-1.0, 1.0), Vec2::ONE, Vec2::new(1.0, -1.0)] {
            let at = centre + turn.rotate(half * sign);
            vertices.push(Vec3::new(at.x, height(at) - 1.0, at.y));
        }
        // A peak too steep to stand on, so that all walkable ground is connected.
        vertices.push(Vec3::new(centre.x, height(centre) + 4.0 + 2.0 * half.max_element(), centre.y));
        triangles.extend((0..4).map(|face| [first + face, first + (face + 1) % 4, first + 4]));
    }
    Mesh::new(vertices, triangles).expect("the side is within the limits of a mesh")
}

/// The default agent on voxels of twice the default size, which open ground loses nothing by.
pub fn bake_options() -> BakeOptions {
    let mut options = BakeOptions::default();
    options.voxel_width = 0.6;
    options.tile_voxels = 128;
    options
}

/// Three crossing swells, which together are never steeper than 25 degrees.
pub(crate) fn height(at: Vec2) -> f32 {
    let swell = |across: Vec2, length: f32| Vec2::from_angle(at.dot(across) * TAU / length).y;
    14.0 * swell(Vec2::new(0.8, 0.6), 610.0)
        + 5.0 * swell(Vec2::new(-0.6, 0.8), 190.0)
        + 1.5 * swell(Vec2::new(0.96, -0.28), 67.0)
}
