//! What the terrain's queries cost, in CPU time on one thread.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use cpu_time::{ProcessTime, ThreadTime};
use fastrand::Rng;
use glam::{Vec3, Vec3Swizzles};
use serde::Serialize;
use throng_terrain::{BakeOptions, ImportOptions, Mesh, Reach, Spot, Terrain};

use crate::landscape;

/// Pairs of spots that paths and rays are timed between.
const PAIRS: usize = 1000;
/// Walkers that step in turn: the plaza's crowd on a level, and the world's awake mobs on the landscape.
const WALKERS: [usize; 2] = [5000, 25_000];
/// Metres of one step: 5 m/s at 30 Hz.
const STRIDE: f32 = 5.0 / 30.0;
const EYE: Vec3 = Vec3::new(0.0, 1.6, 0.0);
/// Metres between the ends of a query on the landscape: as far as a mob is from the player who woke it.
const NEARBY: f32 = 50.0;
/// Journeys from one edge of the landscape to the opposite one.
const JOURNEYS: usize = 40;
/// CPU time spent on each figure.
const SAMPLE: Duration = Duration::from_millis(200);

/// All the figures.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The meadow, then each mesh given, with queries between any two connected spots.
    pub maps: Vec<Queries>,
    /// The landscape, with queries between spots up to 50 m apart.
    pub landscape: Queries,
    /// Paths from edge to edge of the landscape.
    pub crossing: Crossing,
}

/// The mean cost of each query on one map.
#[derive(Debug, Serialize)]
pub struct Queries {
    /// The map's name.
    pub map: String,
    /// Triangles in its mesh.
    pub triangles: usize,
    /// CPU seconds of its bake, on all threads together.
    pub bake_s: f64,
    /// The size of what a client downloads.
    pub baked_bytes: usize,
    /// Microseconds for a path.
    pub path_us: f64,
    /// Microseconds for a step, with the true height.
    pub step_us: f64,
    /// Microseconds for a sight ray between the eyes of two agents.
    pub sight_us: f64,
}

/// Every call made by walkers who cross the landscape, asking again at the end of each partial path.
#[derive(Debug, Serialize)]
pub struct Crossing {
    /// Metres along the landscape's side.
    pub side: f32,
    /// Calls timed, each by itself.
    pub calls: usize,
    /// Microseconds for the median call.
    pub median_us: f64,
    /// Microseconds for the slowest call.
    pub worst_us: f64,
    /// The distance walked over the straight distance, as seen from above.
    pub detour: f64,
}

/// Times the meadow, each of `meshes`, and a landscape `side` metres across: 4,000 in the standard workload.
pub fn measure(meshes: &[PathBuf], side: f32) -> anyhow::Result<Report> {
    ensure!((200.0..=15_000.0).contains(&side), "the landscape's side must be from 200 to 15,000 m");
    let meadow = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/maps/meadow.obj"));
    let mut maps = Vec::new();
    for path in [&meadow].into_iter().chain(meshes) {
        let mesh = Mesh::open(path, &ImportOptions::default())?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        maps.push(queries(&name, &mesh, &BakeOptions::default(), f32::INFINITY, WALKERS[0])?.0);
    }
    let mesh = landscape::rolling(side);
    let (landscape, terrain) = queries("landscape", &mesh, &landscape::bake_options(), NEARBY, WALKERS[1])?;
    Ok(Report { maps, landscape, crossing: crossing(&terrain, side)? })
}

fn queries(
    map: &str,
    mesh: &Mesh,
    options: &BakeOptions,
    apart: f32,
    walkers: usize,
) -> anyhow::Result<(Queries, Terrain)> {
    let started = ProcessTime::now();
    let terrain = Terrain::bake(mesh, options).with_context(|| map.to_owned())?;
    let bake_s = started.elapsed().as_secs_f64();

    let mut rng = Rng::with_seed(1);
    let mut near = |around: Spot, radius: f32| terrain.scatter(around, radius, [rng.f32(), rng.f32()]);
    let starts: Vec<Spot> = (0..walkers).map(|_| near(terrain.heartland(), f32::INFINITY)).collect();
    let pairs: Vec<(Spot, Spot)> = starts[..PAIRS].iter().map(|&from| (from, near(from, apart))).collect();

    let path_us = mean_us(PAIRS, || {
        for &(from, to) in &pairs {
            black_box(terrain.path(from, to));
        }
    });
    let sight_us = mean_us(PAIRS, || {
        for &(from, to) in &pairs {
            black_box(terrain.visible(from.position + EYE, to.position + EYE));
        }
    });
    let mut crowd: Vec<_> = starts.into_iter().map(|at| (at, rng.u16(..), rng.i16(-400..400))).collect();
    let step_us = mean_us(walkers, || {
        for (at, heading, turn) in &mut crowd {
            *heading = heading.wrapping_add_signed(*turn);
            *at = terrain.step(*at, *heading, STRIDE);
        }
        black_box(&crowd);
    });
    let (triangles, baked_bytes) = (mesh.triangle_count(), terrain.to_bytes().len());
    Ok((Queries { map: map.to_owned(), triangles, bake_s, baked_bytes, path_us, step_us, sight_us }, terrain))
}

/// Microseconds for each of the `calls` that one round makes.
fn mean_us(calls: usize, mut round: impl FnMut()) -> f64 {
    let started = ThreadTime::now();
    let mut rounds = 0;
    while started.elapsed() < SAMPLE {
        round();
        rounds += 1;
    }
    started.elapsed().as_secs_f64() * 1e6 / (rounds * calls) as f64
}

fn crossing(terrain: &Terrain, side: f32) -> anyhow::Result<Crossing> {
    let mut rng = Rng::with_seed(2);
    let mut calls = Vec::new();
    let (mut walked, mut straight) = (0.0, 0.0);
    for journey in 0..JOURNEYS {
        // The first two run from corner to corner.
        let along = if journey < 2 { 1.0 } else { rng.f32() * 2.0 - 1.0 };
        let edge = if journey % 2 == 0 { Vec3::new(1.0, 0.0, along) } else { Vec3::new(-along, 0.0, 1.0) };
        let locate = |point| terrain.locate(point, 50.0).context("the landscape has no ground at its edge");
        let (mut at, goal) = (locate(edge * (side / 2.0 - 5.0))?, locate(edge * (5.0 - side / 2.0))?);
        straight += f64::from(at.position.xz().distance(goal.position.xz()));
        let mut reach = Reach::Partial;
        for _ in 0..side as usize {
            let started = ThreadTime::now();
            let path = terrain.path(at, goal);
            calls.push(started.elapsed().as_secs_f64() * 1e6);
            for corner in path.corners {
                walked += f64::from(at.position.xz().distance(corner.xz()));
                at = terrain.slide(at, corner.xz() - at.position.xz());
            }
            reach = path.reach;
            if reach != Reach::Partial {
                break;
            }
        }
        let arrived = reach == Reach::Complete && at.position.distance(goal.position) < 0.1;
        ensure!(arrived, "a walker stopped at {} on the way to {}", at.position, goal.position);
    }
    calls.sort_by(f64::total_cmp);
    let (median_us, worst_us) = (calls[calls.len() / 2], calls[calls.len() - 1]);
    Ok(Crossing { side, calls: calls.len(), median_us, worst_us, detour: walked / straight })
}

#[cfg(test)]
mod tests {
    #[test]
    fn walkers_cross_a_landscape_by_partial_paths_with_little_detour() {
        let crossing = super::measure(&[], 600.0).unwrap().crossing;
        assert!(crossing.calls > 2 * super::JOURNEYS, "{crossing:?}");
        assert!((1.0..1.1).contains(&crossing.detour), "{crossing:?}");
    }
}
