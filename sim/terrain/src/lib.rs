//! Meshes, navigation, sight and the movement step of Throng.
//!
//! A [`Mesh`] is imported from OBJ, glTF or GLB and baked into a [`Terrain`]: a tiled, multi-storey
//! navmesh that knows the true height of the ground, and the triangles that block sight. Units are
//! metres, y is up, and a `Vec2` holds (x, z).
//!
//! Every answer depends only on the arguments and the baked terrain, and has the same bits on every
//! platform: the arithmetic is IEEE 754's basic operations and libm.
//!
//! ```
//! use glam::Vec3;
//! use throng_terrain::{BakeOptions, Mesh, Terrain};
//!
//! let corners = [(-9.0, -9.0), (-9.0, 9.0), (9.0, 9.0), (9.0, -9.0)];
//! let vertices = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
//! let floor = Mesh::new(vertices.to_vec(), vec![[0, 1, 2], [0, 2, 3]])?;
//! let terrain = Terrain::bake(&floor, &BakeOptions::default())?;
//! let start = terrain.locate(Vec3::ZERO, 1.0).expect("the floor is walkable");
//! assert_eq!(terrain.step(start, 0, 2.0).position, Vec3::new(0.0, 0.0, 2.0));
//! # Ok::<(), throng_terrain::TerrainError>(())
//! ```

// What the two halves share is judged in the whole.
#![cfg_attr(not(feature = "bake"), allow(dead_code))]

#[cfg(feature = "bake")]
mod bake;
mod error;
mod format;
mod ground;
mod heading;
#[cfg(feature = "bake")]
mod heartland;
#[cfg(feature = "bake")]
mod import;
mod limits;
mod mesh;
mod movement;
mod path;
mod pieces;
mod placement;
mod plane;
mod ray_tree;
mod sight;
mod space;
mod surface;
mod terrain;
mod tread;

#[cfg(feature = "bake")]
pub use bake::{BakeOptions, BakeProgress};
pub use error::TerrainError;
pub use heading::{direction_of, heading_of};
#[cfg(feature = "bake")]
pub use import::{Bundle, Gltf, ImportOptions, SceneNode, UpAxis};
pub use mesh::Mesh;
pub use path::{Path, Reach};
pub use sight::Sight;
pub use space::{Fixture, FixtureKind, Fixtures, Mover, Outcome, Space, Stride, Voyage};
pub use terrain::{Spot, Terrain};
