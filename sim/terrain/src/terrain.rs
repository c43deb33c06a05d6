//! A baked map. Its queries are in the modules named after them.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use parry3d::partitioning::Bvh;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::format::{self, Navmesh};
use crate::ground::Ground;
use crate::path::Districts;
use crate::pieces::Bulk;
use crate::surface::Surface;
use crate::{Mesh, Sight, TerrainError, placement};

/// A place on the walkable surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    /// Where it is, at the true height of the ground.
    pub position: Vec3,
    /// The piece of the navmesh that holds it, which tells storeys apart. Pieces are as small as the
    /// mesh's triangles, and their numbers mean nothing on another terrain.
    pub polygon: u32,
}

/// A spot whose tread has been traded for the polygon that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) position: Vec3,
    pub(crate) polygon: u32,
}

/// A baked map: where an agent can walk, how high the ground is there, and what blocks sight.
pub struct Terrain {
    pub(crate) surface: Surface,
    pub(crate) bulk: Bulk,
    pub(crate) districts: Districts,
    /// The polygons' boxes.
    pub(crate) boxes: Arc<Bvh>,
    pub(crate) heartland: Spot,
    bounds: [Vec3; 2],
    pub(crate) bytes: Arc<[u8]>,
    hash: [u8; 32],
}

impl Terrain {
    /// Reads what [`Terrain::to_bytes`] wrote. The copy answers every query with the same bits.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TerrainError> {
        let (mesh, navmesh) = format::decode(bytes)?;
        Ok(Self::assemble(&mesh, &navmesh, Sight::new(&mesh), bytes.into()))
    }

    pub(crate) fn assemble(mesh: &Mesh, navmesh: &Navmesh, sight: Sight, bytes: Arc<[u8]>) -> Self {
        let polygons = &navmesh.polygons;
        let surface = Surface::new(polygons);
        let ground = Ground::new(polygons, navmesh.cracks, |index| mesh.triangle(index));
        let terrain = Self {
            districts: Districts::new(&surface, polygons),
            boxes: Arc::new(placement::boxes(mesh, polygons)),
            heartland: Spot { position: Vec3::ZERO, polygon: 0 },
            surface,
            bulk: Bulk::whole(ground, sight),
            bounds: mesh.bounds(),
            hash: Sha256::digest(&bytes).into(),
            bytes,
        };
        #[cfg(feature = "bake")]
        let terrain = Self { heartland: terrain.find_heartland(mesh), ..terrain };
        terrain
    }

    /// A copy that shares all else.
    pub(crate) fn with_bulk(&self, bulk: Bulk) -> Self {
        Self {
            surface: self.surface.clone(),
            districts: self.districts.clone(),
            boxes: self.boxes.clone(),
            bytes: self.bytes.clone(),
            bulk,
            ..*self
        }
    }

    /// The terrain in the baked format, whose first byte is its version.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.bytes.to_vec()
    }

    /// The SHA-256 of [`Terrain::to_bytes`].
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// The least and the greatest corner of the box round the mesh.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.bounds
    }

    /// Square metres of navmesh on all storeys, as seen from above.
    pub fn walkable_area(&self) -> f32 {
        self.surface.ids().map(|polygon| self.surface.area(polygon)).sum::<f64>() as f32
    }

    /// The navmesh's polygons, for drawing. Each corner says whether the edge from it to the next is a wall.
    pub fn polygons(&self) -> impl Iterator<Item = Vec<(Spot, bool)>> {
        self.surface.ids().map(|polygon| {
            let edges = self.surface.edges(polygon).iter();
            edges.map(|edge| (self.spot(polygon, edge.start), edge.is_wall())).collect()
        })
    }

    /// The level's triangles, for drawing, and for each whether it can be stood on.
    pub fn mesh(&self) -> (Mesh, Vec<bool>) {
        let (mesh, navmesh) = format::decode(&self.bytes).expect("a terrain's bytes were checked");
        let mut walkable = vec![false; mesh.triangle_count()];
        navmesh
            .polygons
            .iter()
            .flat_map(|it| &it.ground)
            .for_each(|&triangle| walkable[triangle as usize] = true);
        (mesh, walkable)
    }

    /// Whether no triangle lies between two points: see [`Sight::visible`].
    pub fn visible(&self, from: Vec3, to: Vec3) -> bool {
        self.bulk.visible_among(from, to, |_| true)
    }

    /// Where the segment first meets a triangle: see [`Sight::cast`].
    pub fn cast(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        self.bulk.cast(from, to)
    }

    /// The spot of `polygon` at (x, z).
    #[inline]
    pub(crate) fn spot(&self, polygon: u32, at: Vec2) -> Spot {
        let (height, tread) = self.bulk.top(polygon, at);
        Spot::new(at, height, tread)
    }

    pub(crate) fn place(&self, polygon: u32, at: Vec2) -> Place {
        Place { position: self.spot(polygon, at).position, polygon }
    }
}

impl Spot {
    #[inline]
    pub(crate) fn new(at: Vec2, height: f32, tread: u32) -> Self {
        // Adding zero turns -0 into 0, so that equal positions have equal bits.
        Self { position: Vec3::new(at.x, height, at.y) + 0.0, polygon: tread }
    }
}

impl std::fmt::Debug for Terrain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Terrain")
            .field("polygons", &self.surface.len())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}
