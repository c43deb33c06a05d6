//! Where players start on a map that names no entry.
//!
//! The largest walkable area is often not the level: it may be a sea, a roof, or the tops of thick walls.
//! Only the baked geometry decides, so a stored terrain needs no names.

mod enclosure;
mod sea;
mod survey;

use glam::{Vec2, Vec3Swizzles};

use self::survey::Survey;
use crate::mesh::Strays;
use crate::plane::Point;
use crate::{Mesh, Spot, Terrain, direction_of};

/// Metres of free ground on every side beyond which a place is no roomier.
const ROOM_ENOUGH: f64 = 20.0;
/// Metres of room that the heartland gives up to be one metre nearer the middle.
const CENTRALITY: f64 = 0.1;
/// Places whose room is measured in search of the heartland.
const CANDIDATES: usize = 256;

impl Terrain {
    /// A roomy spot near the middle of the level's main walkable area. That is the largest, unless the
    /// largest is a sea round it, its roof, the top of its walls, or bare ground outside them.
    pub fn heartland(&self) -> Spot {
        self.heartland
    }

    pub(crate) fn find_heartland(&self, mesh: &Mesh) -> Spot {
        let mut survey = Survey::new(self);
        let core = Strays::among(mesh.faces().flatten(), mesh.bounds()).map(|it| it.rest.map(|at| at.xz()));
        let in_core = |at: Vec2| core.is_none_or(|[min, max]| at.clamp(min, max) == at);
        let mut narrowed = survey.narrow(|sample| in_core(sample.position.xz()));
        if let Some(level) = sea::find(&survey, mesh) {
            narrowed |= survey.narrow(|sample| sea::is_dry(sample, level));
        }
        let island = enclosure::main_island(&survey);

        let surface = &self.surface;
        if narrowed {
            // Polygons reach over what was left out, so only the samples are known to be good.
            let middle = Point::from((island.bounds[0] + island.bounds[1]) / 2.0);
            let samples = survey.samples_of(island.id);
            return self.roomiest(samples.map(|it| (it.polygon, it.position.xz().into())), middle);
        }
        let polygons: Vec<u32> = survey.polygons_of(island.id).collect();
        let [min, max] = self.districts.island_bounds(polygons[0]);
        let middle = Point::from((min + max) / 2.0);
        let places =
            |polygon| [surface.centre(polygon), surface.nearest(polygon, middle)].map(|at| (polygon, at));
        self.roomiest(polygons.into_iter().flat_map(places), middle)
    }

    /// The best of some places, each in a polygon, by its room and its distance from `middle`.
    fn roomiest(&self, places: impl Iterator<Item = (u32, Point)>, middle: Point) -> Spot {
        let surface = &self.surface;
        let promising = places.map(|(polygon, at)| {
            let half_width = surface.area(polygon).abs().sqrt() / 2.0;
            (half_width.min(ROOM_ENOUGH) - CENTRALITY * (at - middle).length(), polygon, at)
        });
        let mut candidates: Vec<_> = promising.collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.truncate(CANDIDATES);

        let mut best = (f64::NEG_INFINITY, candidates[0].1, candidates[0].2);
        for (_, polygon, at) in candidates {
            let ends = (0..32).map(|turn| at + Point::from(direction_of(turn << 11)) * ROOM_ENOUGH);
            let room = ends
                .map(|end| (surface.trace(polygon, at, end).at - at).length())
                .fold(ROOM_ENOUGH, f64::min);
            let score = room - CENTRALITY * (at - middle).length();
            if score > best.0 {
                best = (score, polygon, at);
            }
        }
        self.spot(best.1, best.2.rounded())
    }
}
