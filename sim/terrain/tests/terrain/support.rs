//! Levels built from boxes and ramps, and a walker that follows paths.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::{BakeOptions, ImportOptions, Mesh, Reach, Spot, Terrain, heading_of};

pub(crate) fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn open(path: &Path) -> Mesh {
    Mesh::open(path, &ImportOptions::default()).unwrap()
}

pub(crate) fn stock(name: &str) -> Mesh {
    open(&workspace().join("assets/maps").join(name))
}

pub(crate) fn bake(mesh: &Mesh) -> Terrain {
    Terrain::bake(mesh, &BakeOptions::default()).unwrap()
}

pub(crate) fn bake_tiled(mesh: &Mesh, tile_voxels: u16) -> Terrain {
    let mut options = BakeOptions::default();
    options.tile_voxels = tile_voxels;
    Terrain::bake(mesh, &options).unwrap()
}

pub(crate) static MEADOW: LazyLock<Terrain> = LazyLock::new(|| bake(&stock("meadow.obj")));

/// The spot at a point that is on the surface.
#[track_caller]
pub(crate) fn spot(terrain: &Terrain, x: f32, y: f32, z: f32) -> Spot {
    terrain.locate(Vec3::new(x, y, z), 0.3).expect("the point is on the surface")
}

pub(crate) fn anywhere(terrain: &Terrain, rng: &mut Rng) -> Spot {
    let [min, max] = terrain.bounds();
    terrain.locate(min + (max - min) * Vec3::new(rng.f32(), rng.f32(), rng.f32()), f32::INFINITY).unwrap()
}

#[derive(Default)]
pub(crate) struct Level {
    pub(crate) vertices: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Level {
    pub(crate) fn quad(&mut self, corners: [Vec3; 4]) -> &mut Self {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        self.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        self
    }

    /// A sheet that rises along x from `y[0]` to `y[1]`.
    pub(crate) fn ramp(&mut self, x: [f32; 2], y: [f32; 2], z: [f32; 2]) -> &mut Self {
        self.quad([(0, 0), (0, 1), (1, 1), (1, 0)].map(|(i, k)| Vec3::new(x[i], y[i], z[k])))
    }

    pub(crate) fn floor(&mut self, x: [f32; 2], y: f32, z: [f32; 2]) -> &mut Self {
        self.ramp(x, [y, y], z)
    }

    pub(crate) fn block(&mut self, x: [f32; 2], y: [f32; 2], z: [f32; 2]) -> &mut Self {
        self.prism([(0, 0), (0, 1), (1, 1), (1, 0)].map(|(i, k)| Vec2::new(x[i], z[k])), y)
    }

    pub(crate) fn prism(&mut self, plan: [Vec2; 4], y: [f32; 2]) -> &mut Self {
        let at = |corner: usize, level: usize| Vec3::new(plan[corner % 4].x, y[level], plan[corner % 4].y);
        for side in 0..4 {
            self.quad([at(side, 0), at(side + 1, 0), at(side + 1, 1), at(side, 1)]);
        }
        self.quad([0, 1, 2, 3].map(|corner| at(corner, 1))).quad([3, 2, 1, 0].map(|corner| at(corner, 0)))
    }

    pub(crate) fn mesh(&self) -> Mesh {
        Mesh::new(self.vertices.clone(), self.triangles.clone()).unwrap()
    }
}

/// What a walker did on the way to a goal.
pub(crate) struct Journey {
    pub(crate) length: f32,
    pub(crate) legs: usize,
}

/// Walks to each corner of each path in turn, by headings as an avatar does, until it is at `to`.
#[track_caller]
pub(crate) fn travel(terrain: &Terrain, from: Spot, to: Spot, stride: f32) -> Journey {
    let mut at = from;
    let mut journey = Journey { length: 0.0, legs: 0 };
    loop {
        let path = terrain.path(at, to);
        journey.legs += 1;
        assert!(path.reach != Reach::Unreachable && journey.legs < 1000, "no way from {from:?} to {to:?}");
        for &corner in &path.corners {
            journey.length += at.position.distance(corner);
            for _ in 0..(at.position.xz().distance(corner.xz()) / stride) as usize + 3 {
                let rest = corner.xz() - at.position.xz();
                at = terrain.step(at, heading_of(rest), rest.length().min(stride));
            }
            // A corner on the edge of a step may have either height.
            let miss = at.position - corner;
            assert!(
                miss.xz().length() < 0.02 && miss.y.abs() < 1.0,
                "from {from:?} to {to:?}: stuck at {at:?} short of {corner} in {path:?}"
            );
        }
        if path.reach == Reach::Complete {
            assert_eq!(path.corners.last(), Some(&to.position));
            return journey;
        }
    }
}

/// How far a spot is above the triangle under it, if one is within 30 cm.
pub(crate) fn hover(terrain: &Terrain, position: Vec3) -> Option<f32> {
    terrain.cast(position + Vec3::Y * 0.3, position - Vec3::Y * 0.3).map(|hit| position.y - hit.y)
}

/// Walls at all angles on a floor 60 m square, whose middle is at (`offset`, 0, `offset`).
pub(crate) fn clutter(seed: u64, offset: f32) -> Mesh {
    let mut rng = Rng::with_seed(seed);
    let mut level = Level::default();
    let span = [offset - 30.0, offset + 30.0];
    level.floor(span, 0.0, span);
    for _ in 0..rng.usize(3..45) {
        let centre = (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 56.0 + offset;
        let half = Vec2::new(0.2 + rng.f32() * rng.f32() * 8.0, 0.01 + rng.f32() * rng.f32());
        let turn = throng_terrain::direction_of(if rng.bool() { rng.u16(..) } else { rng.u16(..8) << 13 });
        let signs = [Vec2::NEG_ONE, Vec2::new(-1.0, 1.0), Vec2::ONE, Vec2::new(1.0, -1.0)];
        level.prism(signs.map(|sign| centre + turn.rotate(half * sign)), [-0.5, 1.7]);
    }
    level.mesh()
}

/// Cluttered floors near and far from the origin, with small and large tiles.
pub(crate) static CLUTTERED: LazyLock<Vec<Terrain>> = LazyLock::new(|| {
    let bake = |seed: u64| {
        bake_tiled(&clutter(seed, [0.0, 7000.0][seed as usize % 2]), [16, 50, 256][seed as usize % 3])
    };
    (0..18).map(bake).collect()
});

pub(crate) fn import(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mesh, String> {
    let no_siblings = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    Mesh::import(name, bytes.as_ref(), &no_siblings, &ImportOptions::default())
        .map_err(|error| error.to_string())
}
