//! Telling a sea from level ground. Things stand on ground, but land goes through water or floats over it.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};

use super::enclosure;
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
/// Square metres from which land is too large to be a roof, unless it is flat and bare.
const MIN_LANDSCAPE: f64 = 1000.0;
/// The share of so large a land's shore that must go deeper than a foundation. Smaller land needs half.
const MIN_SHALLOWS: f64 = 0.2;
/// The share of its area that flat land has at one height.
const FLAT: f64 = 0.9;
/// The heights, of those with the most ground, that are tried.
const LEVELS: usize = 3;

/// The height of the sea, if there is one with land in it.
pub(super) fn find(survey: &Survey, mesh: &Mesh) -> Option<f32> {
    let levels = by_height(survey.samples.iter());
    // A level bed may be larger than the sea above it.
    let least = (levels[0].0 / 4.0).max(MIN_LAND);
    let levels = levels.into_iter().take(LEVELS).filter(|level| level.0 >= least).map(|level| level.1);
    levels.filter(|&level| is_sea(survey, mesh, level)).max_by(f32::total_cmp)
}

/// The area at each height, and that height. The largest is first.
fn by_height<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<(f64, f32)> {
    let mut areas = BTreeMap::new();
    for sample in samples {
        let y = sample.position.y;
        areas.entry(libm::roundf(y / TOLERANCE) as i32).or_insert((0.0, y)).0 += sample.area;
    }
    let mut levels: Vec<(f64, f32)> = areas.into_values().collect();
    levels.sort_by(|a, b| b.0.total_cmp(&a.0));
    levels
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
    let dry = || survey.samples_of(land.id).filter(|sample| is_dry(sample, level));
    let [at_surface, at_depth] = waterline(mesh, level);
    if at_surface == 0.0 {
        return surrounds(sea, land);
    }
    let is_like_a_roof = || by_height(dry())[0].0 >= FLAT * land.area && enclosure::is_bare(survey, land);
    let is_landscape = || surrounds(sea, land) && land.area >= MIN_LANDSCAPE && !is_like_a_roof();
    if at_depth > MIN_SHALLOWS * at_surface && is_landscape() {
        return true;
    }
    let all_land: f64 = lands.iter().map(|land| land.area).sum();
    if at_depth <= at_surface / 2.0 || (sea.id != land.id && land.area <= MIN_LAND_SHARE * all_land) {
        return false;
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
    (surrounds(sea, land) || goes_under()) && !is_upstairs()
}

fn surrounds(sea: &Island, land: &Island) -> bool {
    let within = sea.bounds[0].cmplt(land.bounds[0]).all() && land.bounds[1].cmplt(sea.bounds[1]).all();
    within && box_area(sea.bounds) > 2.0 * box_area(land.bounds)
}

/// The width of the faces that rise above a height, and of those that go deeper than a foundation.
fn waterline(mesh: &Mesh, level: f32) -> [f64; 2] {
    let mut widths = [0.0; 2];
    // A face that ends at that height is the side of a slab.
    for [min, max] in mesh.faces().map(bounds_of).filter(|[_, max]| (max.y - level).abs() > TOLERANCE) {
        for (width, y) in widths.iter_mut().zip([level + TOLERANCE, level - FOUNDATION]) {
            if (min.y..max.y).contains(&y) {
                *width += f64::from((max - min).xz().length());
            }
        }
    }
    widths
}
