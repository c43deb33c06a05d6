//! Baking: each tile is turned into voxels and polygons on its own, and the tiles are then stitched.

mod coverage;
mod floors;
mod options;
mod regions;
mod stitch;
mod tile;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use glam::{Vec2, Vec3};

use self::options::Agent;
pub use self::options::BakeOptions;
use self::tile::Tile;
use crate::format::{self, Cracks, Navmesh};
use crate::limits::{MAX_TILES, MAX_VOXELS};
use crate::{Mesh, Sight, Terrain, TerrainError};

/// Voxels below which a lone patch of ground, such as a table top, is left out.
const MIN_REGION_VOXELS: u16 = 64;

/// How far a bake has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BakeProgress {
    /// The tiles that are baked.
    pub done: usize,
    /// The tiles to bake: those that hold ground. Time and memory follow their number.
    pub tiles: usize,
}

impl Terrain {
    /// Builds the navmesh of `mesh`. The result is the same at any number of threads.
    pub fn bake(mesh: &Mesh, options: &BakeOptions) -> Result<Self, TerrainError> {
        Self::bake_reporting(mesh, options, &|_| ())
    }

    /// As [`Terrain::bake`], and calls `report` after each tile, from any thread.
    pub fn bake_reporting(
        mesh: &Mesh,
        options: &BakeOptions,
        report: &(dyn Fn(BakeProgress) + Sync),
    ) -> Result<Self, TerrainError> {
        let plan = Plan::new(mesh, options)?;
        let sight = Sight::new(mesh);
        let navmesh = plan.bake(mesh, &sight, report)?;
        Ok(Self::assemble(mesh, &navmesh, sight, format::encode(mesh, &navmesh).into()))
    }
}

/// The lattice of voxels and tiles over a mesh.
#[derive(Clone)]
pub(crate) struct Plan {
    options: BakeOptions,
    agent: Agent,
    bounds: [Vec3; 2],
    /// Voxels along x and z.
    voxels: [u32; 2],
    /// The (x, z) of each tile that may have ground, row by row.
    tiles: Vec<[u32; 2]>,
    /// The upward part of the unit normal of the steepest walkable slope.
    steepest: f32,
    min_region: u16,
}

impl Plan {
    /// Checks the options and the size of the work, before any of it is done.
    pub(crate) fn new(mesh: &Mesh, options: &BakeOptions) -> Result<Self, TerrainError> {
        options.validate()?;
        let bounds = mesh.bounds();
        let size = bounds[1] - bounds[0];
        let voxels = [size.x, size.z].map(|side| ((side / options.voxel_width + 0.5) as u32).max(1));
        let mut plan = Self {
            options: *options,
            agent: options.agent(),
            bounds,
            voxels,
            tiles: Vec::new(),
            steepest: libm::cosf(options.slope.to_radians()),
            min_region: MIN_REGION_VOXELS,
        };
        let (mut tiles, mut work) = (BTreeSet::new(), 0.0);
        for face @ [a, b, c] in mesh.faces() {
            for [x, z] in plan.is_walkable(face).then(|| plan.tiles_under(face)).into_iter().flatten() {
                if tiles.insert([z, x]) && tiles.len() as u64 > MAX_TILES {
                    return Err(TerrainError::Bake(format!(
                        "its ground takes too many tiles, past the limit of {MAX_TILES}; raise voxel_width or tile_voxels"
                    )));
                }
            }
            work +=
                f64::from((b - a).cross(c - a).y.abs() / 2.0 / (options.voxel_width * options.voxel_width));
            if work > MAX_VOXELS {
                return Err(TerrainError::Bake(format!(
                    "its triangles cover too many voxels, past the limit of {MAX_VOXELS}; raise voxel_width"
                )));
            }
        }
        plan.tiles = tiles.into_iter().map(|[z, x]| [x, z]).collect();
        Ok(plan)
    }

    fn is_walkable(&self, [a, b, c]: [Vec3; 3]) -> bool {
        (b - a).cross(c - a).normalize_or_zero().y > self.steepest
    }

    pub(crate) fn bake(
        &self,
        mesh: &Mesh,
        sight: &Sight,
        report: &(dyn Fn(BakeProgress) + Sync),
    ) -> Result<Navmesh, TerrainError> {
        // Where small patches are all there is, they are kept.
        for min_region in [self.min_region, 0] {
            let plan = Self { min_region, ..self.clone() };
            let polygons = stitch::stitch(&plan, plan.bake_tiles(mesh, sight, report)?);
            if !polygons.is_empty() {
                let BakeOptions { voxel_width, voxel_height, climb, .. } = self.options;
                let cracks = Cracks { half_width: voxel_width, depth: climb + voxel_height };
                return Ok(Navmesh { cracks, polygons });
            }
        }
        Err(TerrainError::NothingWalkable)
    }

    /// The tiles, row by row.
    fn bake_tiles(
        &self,
        mesh: &Mesh,
        sight: &Sight,
        report: &(dyn Fn(BakeProgress) + Sync),
    ) -> Result<Vec<Tile>, TerrainError> {
        let count = self.tiles.len();
        let (next, done) = (AtomicUsize::new(0), Mutex::new(0));
        let bake = |index: usize| {
            let tile = self.bake_tile(mesh, sight, self.tiles[index]);
            // Reporting under the lock keeps the counts in order.
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            report(BakeProgress { done: *done, tiles: count });
            (index, tile)
        };
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claims.take_while(|&index| index < count).map(bake).collect::<Vec<_>>()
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

    fn bake_tile(&self, mesh: &Mesh, sight: &Sight, place: [u32; 2]) -> Result<Tile, TerrainError> {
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
