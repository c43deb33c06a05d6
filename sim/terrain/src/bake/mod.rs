//! Baking: each tile is turned into voxels and polygons on its own, and the tiles are then stitched.

mod floors;
mod options;
mod regions;
mod stitch;
mod tile;

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{Vec2, Vec3};

use self::options::Agent;
pub use self::options::BakeOptions;
use self::tile::Tile;
use crate::format::{Cracks, Navmesh};
use crate::limits::{MAX_TILES, MAX_VOXELS};
use crate::{Mesh, Sight, TerrainError};

/// Voxels below which a lone patch of ground, such as a table top, is left out.
const MIN_REGION_VOXELS: u16 = 64;

/// The lattice of voxels and tiles over a mesh.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    options: BakeOptions,
    agent: Agent,
    bounds: [Vec3; 2],
    /// Voxels along x and z.
    voxels: [u32; 2],
    /// Tiles along x and z.
    tiles: [u32; 2],
    min_region: u16,
}

impl Plan {
    /// Checks the options and the size of the work, before any of it is done.
    pub(crate) fn new(mesh: &Mesh, options: &BakeOptions) -> Result<Self, TerrainError> {
        options.validate()?;
        let bounds = mesh.bounds();
        let size = bounds[1] - bounds[0];
        let voxels = [size.x, size.z].map(|side| ((side / options.voxel_width + 0.5) as u32).max(1));
        let tiles = voxels.map(|voxels| voxels.div_ceil(options.tile_voxels.into()));
        let count = u64::from(tiles[0]) * u64::from(tiles[1]);
        if count > MAX_TILES {
            return Err(TerrainError::Bake(format!(
                "it takes {count} tiles, past the limit of {MAX_TILES}; raise voxel_width or tile_voxels"
            )));
        }
        let footprints = (0..mesh.triangle_count() as u32).map(|index| {
            let [a, b, c] = mesh.triangle(index);
            f64::from((b - a).cross(c - a).y.abs() / 2.0)
        });
        let work = footprints.sum::<f64>() / f64::from(options.voxel_width * options.voxel_width);
        if work > MAX_VOXELS {
            return Err(TerrainError::Bake(format!(
                "its triangles cover {work:.0} voxels, past the limit of {MAX_VOXELS}; raise voxel_width"
            )));
        }
        Ok(Self {
            options: *options,
            agent: options.agent(),
            bounds,
            voxels,
            tiles,
            min_region: MIN_REGION_VOXELS,
        })
    }

    pub(crate) fn bake(&self, mesh: &Mesh, sight: &Sight) -> Result<Navmesh, TerrainError> {
        // Where small patches are all there is, they are kept.
        for plan in [*self, Self { min_region: 0, ..*self }] {
            let polygons = stitch::stitch(&plan, plan.bake_tiles(mesh, sight)?);
            if !polygons.is_empty() {
                let BakeOptions { voxel_width, voxel_height, climb, .. } = self.options;
                let cracks = Cracks { half_width: voxel_width, depth: climb + voxel_height };
                return Ok(Navmesh { cracks, polygons });
            }
        }
        Err(TerrainError::NothingWalkable)
    }

    /// The tiles, row by row.
    fn bake_tiles(&self, mesh: &Mesh, sight: &Sight) -> Result<Vec<Tile>, TerrainError> {
        let count = (self.tiles[0] * self.tiles[1]) as usize;
        let next = AtomicUsize::new(0);
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let claims = claims.take_while(|&index| index < count);
            claims.map(|index| (index, self.bake_tile(mesh, sight, index as u32))).collect::<Vec<_>>()
        };
        let threads = match self.options.threads {
            0 => std::thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads.into(),
        };
        let mut tiles = std::thread::scope(|scope| {
            // Where threads cannot be had, as in a browser, this one does it all.
            let spawn = |_| std::thread::Builder::new().name("bake".into()).spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads.min(count)).map_while(spawn).collect();
            let mut tiles = work();
            for other in others {
                tiles.extend(other.join().expect("a tile's panic is caught"));
            }
            tiles
        });
        tiles.sort_unstable_by_key(|&(index, _)| index);
        tiles.into_iter().map(|(_, tile)| tile).collect()
    }

    fn bake_tile(&self, mesh: &Mesh, sight: &Sight, index: u32) -> Result<Tile, TerrainError> {
        let place = [index % self.tiles[0], index / self.tiles[0]];
        // rerecast indexes freely, and a mesh is user input.
        let baked = catch_unwind(AssertUnwindSafe(|| tile::bake(self, mesh, sight, place)));
        baked.unwrap_or_else(|_| Err("the geometry is too tangled".into())).map_err(|cause| {
            let at = self.world(place.map(|tile| tile as i32 * i32::from(self.options.tile_voxels)));
            TerrainError::Bake(format!("in the tile from x = {}, z = {}: {cause}", at.x, at.y))
        })
    }

    /// The (x, z) of a point of the lattice.
    fn world(&self, lattice: [i32; 2]) -> Vec2 {
        let along = |min: f32, voxels: i32| {
            (f64::from(min) + f64::from(voxels) * f64::from(self.options.voxel_width)) as f32
        };
        Vec2::new(along(self.bounds[0].x, lattice[0]), along(self.bounds[0].z, lattice[1]))
    }
}
