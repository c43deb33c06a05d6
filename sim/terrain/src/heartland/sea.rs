//! Telling a sea from level ground. Things stand on ground, but land goes through water or floats over it.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};

use super::survey::{Island, Sample, Survey, box_area};
use crate::Mesh;
use crate::mesh::bounds_of;

/// Metres within which two heights are the same.
const TOLERANCE: f32 = 0.02;
/// Metres by which a wall may be sunk into the ground that it stands on.
const FOUNDATION: f32 = 0.25;
/// Square metres below which land is a rock or a roof, and not the level.
const MIN_LAND: f64 = 200.0;
/// The share of all that is above the sea that land needs if no path leads to it. A town has many roofs.
const MIN_LAND_SHARE: f64 = 0.6;
/// The heights, of those with the most ground, that are tried.
const LEVELS: usize = 3;

/// The height of the sea, if there is one with land in it.
pub(super) fn find(survey: &Survey, mesh: &Mesh) -> Option<f32> {
    let mut areas = BTreeMap::new();
    for sample in &survey.samples {
        let y = sample.position.y;
        areas.entry(libm::roundf(y / TOLERANCE) as i32).or_insert((0.0, y)).0 += sample.area;
    }
    let mut levels: Vec<(f64, f32)> = areas.into_values().collect();
    levels.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A level bed may be larger than the sea above it.
    let least = (levels[0].0 / 4.0).max(MIN_LAND);
    let levels = levels.into_iter().take(LEVELS).filter(|level| level.0 >= least).map(|level| level.1);
    levels.filter(|&level| is_sea(survey, mesh, level)).max_by(f32::total_cmp)
}

pub(super) fn is_dry(sample: &Sample, level: f32) -> bool {
    sample.position.y > level + TOLERANCE
}

fn is_sea(survey: &Survey, mesh: &Mesh, level: f32) -> bool {
    let lands = survey.islands(|sample| is_dry(sample, level));
    let Some(land) = lands.first().filter(|land| land.area >= MIN_LAND) else { return false };
    // The sheet may go on under the land, with room enough to stand on it.
    let waters = survey.islands(|it| (it.position.y - level).abs() <= TOLERANCE && survey.is_in_the_open(it));
    let Some(sea) = waters.first() else { return false };
    let all_land: f64 = lands.iter().map(|land| land.area).sum();
    let has_beach = sea.id == land.id;
    if !has_beach && land.area <= MIN_LAND_SHARE * all_land {
        return false;
    }
    let dry = || survey.samples_of(land.id).filter(|sample| is_dry(sample, level));
    let [through, standing] = waterline(mesh, level);
    if through + standing == 0.0 {
        return surrounds(sea, land);
    }
    // Whether most of the land has a face of the sea under it, and whether that can be walked on.
    let mostly = |test: &dyn Fn(Vec3) -> bool| {
        dry().filter(|it| test(it.position.with_y(level))).map(|it| it.area).sum::<f64>() > land.area / 2.0
    };
    let terrain = survey.terrain;
    let goes_under =
        || mostly(&|at| terrain.cast(at + Vec3::Y * TOLERANCE, at - Vec3::Y * TOLERANCE).is_some());
    let heights = [level - TOLERANCE, level + TOLERANCE];
    let is_upstairs = || mostly(&|at| terrain.spots_at(sea.id, at.xz(), heights).next().is_some());
    through > standing && (surrounds(sea, land) || goes_under()) && !is_upstairs()
}

fn surrounds(sea: &Island, land: &Island) -> bool {
    let within = sea.bounds[0].cmplt(land.bounds[0]).all() && land.bounds[1].cmplt(sea.bounds[1]).all();
    within && box_area(sea.bounds) > 2.0 * box_area(land.bounds)
}

/// The width of the faces that go through a height, and of those that stand on it.
fn waterline(mesh: &Mesh, level: f32) -> [f64; 2] {
    let mut widths = [0.0; 2];
    for face @ [a, b, c] in mesh.faces() {
        let [min, max] = bounds_of(face);
        if min.y <= level + TOLERANCE && max.y > level + TOLERANCE {
            // A beach is made of faces that each go only a little way down.
            let is_slope = (b - a).cross(c - a).normalize_or_zero().y > 0.5;
            let stands = min.y >= level - if is_slope { TOLERANCE } else { FOUNDATION };
            widths[usize::from(stands)] += f64::from((max - min).xz().length());
        }
    }
    widths
}
