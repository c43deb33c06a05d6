//! Telling a level's inside from its outside. Floors end at walls, but roofs and wall tops end at drops.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::survey::{Island, Survey, around, box_area};

/// The largest islands, among which the main one is.
const CANDIDATES: usize = 8;
/// Edges of an island's rim that are looked over.
const RIM_EDGES: usize = 512;
/// Metres above the ground at which a wall is looked for.
const WAIST: f32 = 1.0;
/// Metres from the rim within which a wall counts, and beyond which its top is looked for.
const WALL_REACH: f32 = 2.5;
/// The share of its rim with walls below which an island is bare.
const BARE: f32 = 0.25;
/// The share of its rim with walls above which an island is enclosed.
const ENCLOSED: f32 = 0.5;
/// The share of the box round a bare top below which what is under it is a pit or a cellar.
const MIN_SPREAD: f32 = 0.125;
/// Square metres below which an enclosure on bare ground is a pen, and not the level.
const MIN_COURT: f64 = 300.0;

/// Where an island ends.
struct Rim {
    length: f32,
    walls: Vec<Wall>,
}

struct Wall {
    /// Where it is met, at the height of the waist.
    at: Vec3,
    /// The way into it.
    outwards: Vec3,
    length: f32,
}

impl Rim {
    fn of(survey: &Survey, island: &Island) -> Self {
        let terrain = survey.terrain;
        let edges = survey.polygons_of(island.id).flat_map(|polygon| {
            terrain
                .surface
                .edges(polygon)
                .iter()
                .filter(|edge| edge.is_wall())
                .map(move |edge| (polygon, edge))
        });
        let edges: Vec<_> = edges.collect();
        let mut rim = Self { length: 0.0, walls: Vec::new() };
        for &(polygon, edge) in edges.iter().step_by(edges.len().div_ceil(RIM_EDGES).max(1)) {
            let (along, length) =
                ((edge.end - edge.start).normalize_or_zero(), edge.start.distance(edge.end));
            let from = terrain.spot(polygon, edge.start.midpoint(edge.end)).position + Vec3::Y * WAIST;
            let outwards = Vec3::new(along.y, 0.0, -along.x);
            rim.length += length;
            rim.walls.extend(terrain.cast(from, from + outwards * WALL_REACH).map(|at| Wall {
                at,
                outwards,
                length,
            }));
        }
        rim
    }

    /// The share of it that has the chosen walls.
    fn share(&self, chosen: impl Fn(&Wall) -> bool) -> f32 {
        self.walls.iter().filter(|wall| chosen(wall)).map(|wall| wall.length).sum::<f32>() / self.length
    }

    fn walled(&self) -> f32 {
        self.share(|_| true)
    }
}

pub(super) fn is_bare(survey: &Survey, island: &Island) -> bool {
    Rim::of(survey, island).walled() < BARE
}

/// The largest island, or the one whose outside it is.
pub(super) fn main_island(survey: &Survey) -> Island {
    let mut islands = survey.islands(|_| true);
    islands.truncate(CANDIDATES);
    if let [only] = islands[..] {
        return only;
    }
    let mut candidates: Vec<_> =
        islands.into_iter().map(|island| (island, Rim::of(survey, &island))).collect();
    let mut main = candidates.remove(0);
    // Outsides nest, as bare ground round a roof over a floor.
    while let Some(inner) = candidates.iter().position(|other| is_outside(survey, &main, other)) {
        main = candidates.remove(inner);
    }
    main.0
}

fn is_outside(
    survey: &Survey,
    (outer, outer_rim): &(Island, Rim),
    (inner, inner_rim): &(Island, Rim),
) -> bool {
    let (is_bare, covered) = (outer_rim.walled() < BARE, survey.area_under(inner.id, outer.id));
    // A closed room's roof is larger than its floor. A bare sheet under a furnished one is no room.
    if covered > outer.area / 2.0 {
        return is_bare || inner_rim.walled() >= BARE;
    }
    if outer_rim.walled() > ENCLOSED || inner_rim.walled() <= ENCLOSED {
        return false;
    }
    let extent = |island: &Island| {
        let polygon = survey.samples_of(island.id).map(|sample| sample.polygon).next().unwrap_or_default();
        box_area(survey.terrain.districts.island_bounds(polygon))
    };
    // Rooms that are cut out of a block: it is their ceiling, or the top of their walls.
    let topped = inner_rim.share(|wall| survey.is_under(wall.at + wall.outwards * WALL_REACH, outer.id));
    if covered > inner.area / 2.0 || topped > BARE {
        return is_bare && extent(inner) > MIN_SPREAD * extent(outer);
    }
    // A court whose walls are all that stands on the ground round it.
    let built: [Vec2; 2] = around(outer_rim.walls.iter().map(|wall| wall.at.xz()));
    inner.area > MIN_COURT
        && built[0].cmple(inner.bounds[0]).all()
        && inner.bounds[1].cmple(built[1]).all()
        && box_area(built) < 4.0 * extent(inner)
        && survey.area_under(outer.id, inner.id) < inner.area / 2.0
        && !is_inside_of_block(survey, outer, inner)
}

/// Whether an island is only the ground going on under a closed block that stands on it.
fn is_inside_of_block(survey: &Survey, ground: &Island, island: &Island) -> bool {
    let height = |island: &Island| survey.samples_of(island.id).next().map(|sample| sample.position.y);
    let covered = survey.samples_of(island.id).filter(|sample| !survey.is_in_the_open(sample));
    height(ground) == height(island) && covered.map(|sample| sample.area).sum::<f64>() > island.area / 2.0
}
