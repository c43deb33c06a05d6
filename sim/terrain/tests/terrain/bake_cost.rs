//! A bake's work, counted in tiles, follows the geometry and not the box round it.

use std::sync::Mutex;

use glam::Vec3;
use throng_terrain::{BakeOptions, Terrain};

use crate::support::{Level, spot, travel};

const FAR: Vec3 = Vec3::new(15_000.0, 0.0, 15_000.0);

fn yard() -> Level {
    let mut level = Level::default();
    level.floor([0.0, 30.0], 0.0, [0.0, 30.0]);
    level
}

fn with_triangle(corners: [Vec3; 3]) -> Level {
    let mut level = yard();
    level.vertices.extend(corners);
    level.triangles.push([4, 5, 6]);
    level
}

/// The terrain, and the tiles that were baked for it. Each must have been reported, in order.
fn bake_counting(level: &Level, options: &BakeOptions) -> (Terrain, usize) {
    let reports = Mutex::new(Vec::new());
    let note = |progress: throng_terrain::BakeProgress| {
        reports.lock().unwrap().push((progress.done, progress.tiles))
    };
    let terrain = Terrain::bake_reporting(&level.mesh(), options, &note).unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(reports.iter().copied().eq((1..=reports.len()).map(|done| (done, reports.len()))));
    (terrain, reports.len())
}

fn tiles(level: &Level) -> usize {
    let (terrain, tiles) = bake_counting(level, &BakeOptions::default());
    let heart = terrain.heartland();
    assert!(terrain.connected(heart, spot(&terrain, 25.0, 0.0, 5.0)) && heart.position.length() < 45.0);
    tiles
}

#[test]
fn what_nobody_can_stand_on_costs_no_tile() {
    let mut unused = yard();
    unused.vertices.push(FAR);
    assert_eq!(tiles(&unused), 1);
    let corner = Vec3::new(30.0, 0.0, 30.0);
    assert_eq!(tiles(&with_triangle([corner, corner + Vec3::Y * 3.0, FAR])), 1, "a wall's vertex");
    assert_eq!(tiles(&with_triangle([corner, corner + Vec3::X, corner + Vec3::Y * 990.0])), 1, "a spike");
    assert_eq!(tiles(&with_triangle([FAR, FAR + Vec3::X, FAR + Vec3::Z])), 1, "a far ceiling");
}

#[test]
fn a_sliver_costs_its_length_and_not_its_box() {
    // The box has 38,416 tiles, and its diagonal passes through or beside the corners of 196 rows.
    let tiles = tiles(&with_triangle([Vec3::new(30.0, 0.0, 30.0), Vec3::new(30.0, 0.0, 30.1), FAR]));
    assert!((196..=3 * 196).contains(&tiles), "{tiles}");
}

#[test]
fn two_far_islands_cost_their_own_tiles_however_small_a_tile_is() {
    let mut level = yard();
    level.floor([15_000.0, 15_020.0], 0.0, [15_000.0, 15_020.0]);
    assert_eq!(tiles(&level), 2);
    // Their box has ten million of these.
    let mut options = BakeOptions::default();
    options.tile_voxels = 16;
    let (terrain, tiles) = bake_counting(&level, &options);
    assert!(tiles <= 7 * 7 + 6 * 6, "{tiles}");
    let [from, to] = [15_002.0, 15_018.0].map(|at| spot(&terrain, at, 0.0, at));
    travel(&terrain, from, to, 0.3);
}
