//! Paths: a coarse route over the whole map, refined near the start.
//!
//! A far goal gets a path to the last district of the shortest coarse route that is still within the
//! search radius. That district is strictly nearer the goal on the coarse graph, so asking again
//! and again arrives.

mod districts;
mod funnel;
mod search;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

pub(crate) use self::districts::Districts;
use self::search::Search;
use crate::limits::{SEARCH_BUDGET, SEARCH_RADIUS};
use crate::plane::{Point, unit};
use crate::terrain::Place;
use crate::{Spot, Terrain};

/// Metres that a partial path goes on into its last polygon, so that a walker surely ends inside.
const LEAD_IN: f64 = 1.0;

/// How far a path goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reach {
    /// Its last corner is the goal.
    Complete,
    /// It ends on the way to the goal. Ask again from there.
    Partial,
    /// No path leads to the goal, and there are no corners.
    Unreachable,
}

/// The way to a goal: go straight to each corner in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Path {
    /// Points on the ground, without the start.
    pub corners: Vec<Vec3>,
    /// Whether they lead all the way.
    pub reach: Reach,
}

/// A way through polygons: each portal's edge, with the polygon that it leads out of.
struct Corridor {
    portals: Vec<(u32, u32)>,
    last: u32,
    /// Where the search entered `last`.
    entry: Vec2,
}

impl Terrain {
    /// Whether a path leads from one spot to the other, in constant time.
    pub fn connected(&self, a: Spot, b: Spot) -> bool {
        let island = |spot| self.anchor(spot).map(|spot| self.districts.island_of(spot.polygon));
        island(a).is_some_and(|first| island(b) == Some(first))
    }

    /// A short path from one spot to another. The work of one call is bounded, so a far goal gives
    /// a [`Reach::Partial`] path.
    pub fn path(&self, from: Spot, to: Spot) -> Path {
        let island = |place: &Place| self.districts.island_of(place.polygon);
        let ends = self.anchor(from).zip(self.anchor(to)).filter(|(from, to)| island(from) == island(to));
        let found = ends.and_then(|(from, to)| search::with(|search| self.find_path(search, from, to)));
        found.unwrap_or(Path { corners: Vec::new(), reach: Reach::Unreachable })
    }

    /// The [partial](Reach::Partial) paths to a goal, joined. Its work grows with the distance.
    pub fn whole_path(&self, from: Spot, to: Spot) -> Path {
        let mut whole = self.path(from, to);
        // Each part ends in a district that is nearer the goal, and a district has a polygon at least.
        for _ in 0..self.surface.len() {
            let end = whole.corners.last().filter(|_| whole.reach == Reach::Partial);
            let Some(end) = end.and_then(|&end| self.locate_connected(from, end, f32::INFINITY)) else {
                break;
            };
            let rest = self.path(end, to);
            whole.corners.extend(rest.corners);
            whole.reach = rest.reach;
        }
        whole
    }

    fn find_path(&self, search: &mut Search, from: Place, to: Place) -> Option<Path> {
        let districts = &self.districts;
        let (home, goal) = (districts.of(from.polygon), districts.of(to.polygon));
        let near = |district| districts.tiles_between(home, district) <= SEARCH_RADIUS;
        let at_goal = |polygon| polygon == to.polygon;
        let aim = to.position.xz();

        if near(goal) {
            let trace = self.surface.trace(from.polygon, from.position.into(), to.position.into());
            if trace.blocked.is_none() && trace.polygon == to.polygon {
                return Some(Path { corners: vec![to.position], reach: Reach::Complete });
            }
            if let Some(corridor) = self.corridor(search, from, aim, SEARCH_BUDGET, near, at_goal) {
                return Some(self.straighten(from, &corridor, to, Reach::Complete));
            }
        }
        if home == goal {
            // Searches within a few districts need no budget: a tile's size bounds them.
            let corridor =
                self.corridor(search, from, aim, usize::MAX, |district| district == home, at_goal)?;
            return Some(self.straighten(from, &corridor, to, Reach::Complete));
        }

        let route = districts.route(search, home, goal)?;
        let ahead = route.iter().take_while(|&&district| near(district)).count().max(1);
        let mut towards = |index: usize, budget, allowed: &dyn Fn(u32) -> bool| {
            let target = route[index];
            let aim = if target == goal { aim } else { districts.centre(target) };
            self.corridor(search, from, aim, budget, allowed, |polygon| districts.of(polygon) == target)
        };
        let beside = |district| district == home || district == route[0] || districts.adjoin(home, district);
        let corridor =
            towards(ahead - 1, SEARCH_BUDGET, &near).or_else(|| towards(0, usize::MAX, &beside))?;
        let (entry, centre) = (Point::from(corridor.entry), self.surface.centre(corridor.last));
        let end = entry.lerp(centre, unit(LEAD_IN / (centre - entry).length()));
        Some(self.straighten(from, &corridor, self.place(corridor.last, end.rounded()), Reach::Partial))
    }

    /// A path to a near goal that `passes` each straight way through a polygon: pulled taut, and as it was tried.
    pub(crate) fn path_where(
        &self,
        from: Spot,
        to: Spot,
        passes: impl Fn(u32, Vec2, Vec2) -> bool,
    ) -> Option<[Vec<Vec3>; 2]> {
        let (from, to) = self.anchor(from).zip(self.anchor(to))?;
        let (home, aim) = (self.districts.of(from.polygon), to.position.xz());
        if from.polygon == to.polygon {
            return passes(to.polygon, from.position.xz(), aim).then(|| [(); 2].map(|()| vec![to.position]));
        }
        let leads_on = |polygon, here, next, there| {
            self.districts.tiles_between(home, self.districts.of(next)) <= SEARCH_RADIUS
                && passes(polygon, here, there)
                && (next != to.polygon || passes(next, there, aim))
        };
        search::with(|search| {
            let corridor = self.search(search, from, aim, SEARCH_BUDGET, leads_on, |it| it == to.polygon)?;
            let entered = corridor.portals.iter().skip(1).map(|portal| portal.0).chain([corridor.last]);
            let tried = entered.map(|polygon| self.spot(polygon, search.entry(polygon)).position);
            let tried = tried.chain([to.position]).collect();
            Some([self.straighten(from, &corridor, to, Reach::Complete).corners, tried])
        })
    }

    /// A* over the polygons of the `allowed` districts, drawn towards `aim`, until one is `wanted`.
    fn corridor(
        &self,
        search: &mut Search,
        from: Place,
        aim: Vec2,
        budget: usize,
        allowed: impl Fn(u32) -> bool,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<Corridor> {
        self.search(search, from, aim, budget, |_, _, next, _| allowed(self.districts.of(next)), wanted)
    }

    /// `leads_on` is asked of each way from a point of one polygon to a point of the next.
    fn search(
        &self,
        search: &mut Search,
        from: Place,
        aim: Vec2,
        budget: usize,
        leads_on: impl Fn(u32, Vec2, u32, Vec2) -> bool,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<Corridor> {
        search.begin(self.surface.len(), from.polygon, from.position.xz());
        for _ in 0..budget {
            let (polygon, node) = search.settle_next()?;
            if wanted(polygon) {
                return Some(Corridor { portals: search.trail(polygon), last: polygon, entry: node.at });
            }
            for id in self.surface.edge_ids(polygon) {
                let edge = self.surface.edge(id);
                if edge.is_wall() || search.is_settled(edge.across) {
                    continue;
                }
                let at = crossing(edge.start, edge.end, edge.margin, node.at, aim);
                if leads_on(polygon, node.at, edge.across, at) {
                    let cost = node.cost + distance(node.at, at);
                    search.offer(edge.across, (polygon, id), at, cost, distance(at, aim));
                }
            }
        }
        None
    }
}

/// The point of a portal through which the way from `from` to `aim` is shortest. Midpoints would
/// misjudge the long edges of open ground by tens of metres.
#[inline]
fn crossing(start: Vec2, end: Vec2, margin: f32, from: Vec2, aim: Vec2) -> Vec2 {
    let (along, from, aim) = (end - start, from - start, aim - start);
    // Unsigned distances mirror an aim on the near side of the portal to the far side.
    let (before, after) = (along.perp_dot(from).abs() + 1e-6, along.perp_dot(aim).abs());
    let share =
        (along.dot(from) * after + along.dot(aim) * before) / ((before + after) * along.length_squared());
    let share = if share > margin { share } else { margin };
    start + along * if share < 1.0 - margin { share } else { 1.0 - margin }
}

/// IEEE 754 fixes a square root to the bit, so the processor's own is safe, and it is the fastest.
#[inline]
fn distance(a: Vec2, b: Vec2) -> f32 {
    a.distance_squared(b).sqrt()
}
