//! The walkable surface as weighted points. One polygon may span both a sea and a hill.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Terrain;

/// The least metres between samples.
const SPACING: f32 = 4.0;
/// Samples over a whole map beyond which they are spread wider. Each polygon still has one.
const SAMPLES: f32 = 32_768.0;

pub(super) struct Sample {
    pub(super) position: Vec3,
    pub(super) polygon: u32,
    pub(super) island: u32,
    /// The square metres that it stands for.
    pub(super) area: f64,
}

/// The samples of one connected area, or some of them.
#[derive(Clone, Copy)]
pub(super) struct Island {
    pub(super) id: u32,
    pub(super) area: f64,
    pub(super) bounds: [Vec2; 2],
}

pub(super) struct Survey<'a> {
    pub(super) terrain: &'a Terrain,
    /// Never empty.
    pub(super) samples: Vec<Sample>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(terrain: &'a Terrain) -> Self {
        let surface = &terrain.surface;
        // Boxes and not areas, so that no shape of polygon can multiply the points that are tried.
        let bounds = |polygon: u32| around(surface.edges(polygon).iter().map(|edge| edge.start));
        let boxes = surface.ids().map(|polygon| f64::from(box_area(bounds(polygon)))).sum::<f64>();
        let spacing = libm::sqrtf(boxes as f32 / SAMPLES).max(SPACING);
        let mut samples = Vec::new();
        for polygon in surface.ids() {
            let [min, max] = bounds(polygon);
            let cells = ((max - min) / spacing).floor();
            let grid = (0..cells.y as u32).flat_map(|z| (0..cells.x as u32).map(move |x| [x, z]));
            let grid =
                grid.map(|cell| min + (max - min) * (Vec2::from(cell.map(|it| it as f32)) + 0.5) / cells);
            let mut points: Vec<Vec2> = grid.filter(|&at| surface.contains(polygon, at.into())).collect();
            if points.is_empty() {
                points.push(surface.centre(polygon).rounded());
            }
            let (island, area) =
                (terrain.districts.island_of(polygon), surface.area(polygon) / points.len() as f64);
            let sample = |at| Sample { position: terrain.spot(polygon, at).position, polygon, island, area };
            samples.extend(points.into_iter().map(sample));
        }
        Self { terrain, samples }
    }

    /// Drops the samples that are not wanted, unless that is all of them. Says whether it dropped any.
    pub(super) fn narrow(&mut self, wanted: impl Fn(&Sample) -> bool) -> bool {
        let before = self.samples.len();
        if self.samples.iter().any(&wanted) {
            self.samples.retain(wanted);
        }
        self.samples.len() < before
    }

    pub(super) fn samples_of(&self, island: u32) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(move |sample| sample.island == island)
    }

    pub(super) fn polygons_of(&self, island: u32) -> impl Iterator<Item = u32> {
        self.terrain.surface.ids().filter(move |&id| self.terrain.districts.island_of(id) == island)
    }

    /// The islands that the chosen samples make, largest first.
    pub(super) fn islands(&self, chosen: impl Fn(&Sample) -> bool) -> Vec<Island> {
        let mut islands = BTreeMap::new();
        for sample in self.samples.iter().filter(|sample| chosen(sample)) {
            let (id, at) = (sample.island, sample.position.xz());
            let island = islands.entry(id).or_insert(Island { id, area: 0.0, bounds: [at; 2] });
            island.area += sample.area;
            island.bounds = [island.bounds[0].min(at), island.bounds[1].max(at)];
        }
        let mut islands: Vec<Island> = islands.into_values().rev().collect();
        islands.sort_by(|a, b| b.area.total_cmp(&a.area));
        islands
    }

    /// Whether an island has ground straight above a point.
    pub(super) fn is_under(&self, point: Vec3, island: u32) -> bool {
        self.terrain.spots_at(island, point.xz(), [point.y, f32::MAX]).next().is_some()
    }

    /// Whether nothing at all is above a sample.
    pub(super) fn is_in_the_open(&self, sample: &Sample) -> bool {
        self.terrain.visible(sample.position, sample.position.with_y(self.terrain.bounds()[1].y + 1.0))
    }

    /// The square metres of one island that are under another.
    pub(super) fn area_under(&self, lower: u32, upper: u32) -> f64 {
        self.samples_of(lower).filter(|it| self.is_under(it.position, upper)).map(|it| it.area).sum()
    }
}

/// The least and the greatest (x, z) of some points.
pub(super) fn around(points: impl Iterator<Item = Vec2>) -> [Vec2; 2] {
    points.fold([Vec2::INFINITY, Vec2::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)])
}

pub(super) fn box_area([min, max]: [Vec2; 2]) -> f32 {
    (max - min).max(Vec2::ZERO).element_product()
}
