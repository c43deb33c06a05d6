//! Ways between places that no path joins: ladders, and ledges that mobs jump down from.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, ContentError, Definition, Key, Map, MapDef, Registry};
use throng_terrain::{FixtureKind, Spot};

use crate::{
    base::{checks, limits::LINKS},
    definitions::placement,
};

/// Metres: a ladder's width and depth, and how far it goes on over its top.
const LADDER: (f32, f32) = (1.6, 0.4);
/// Metres by which a link's end may miss the walkable ground.
const REACH: f32 = 2.0;

/// A way that mobs take from one point to another.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkDef {
    /// Its map.
    map: Key<MapDef>,
    /// Two points, each on the ground. Mobs jump from the higher to the lower.
    #[schemars(with = "Vec<[f32; 3]>")]
    points: Vec<Vec3>,
    /// It is a ladder that stands on the lower point. Mobs take it both ways, and players climb it.
    #[serde(default)]
    ladder: bool,
}

impl Definition for LinkDef {
    const KIND: &'static str = "link";
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        self.points.iter().for_each(|&point| checks::point(check, "points", point));
        if self.points.len() != 2 {
            check.fail("points", "a link has two");
        }
    }
}

/// One way over a link.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub(super) from: Spot,
    /// Over the lower end, at the height of the upper.
    pub(super) bend: Vec3,
    pub(super) to: Spot,
}

/// The ways over the links near a place.
fn crossings(map: &Map, here: Vec3) -> Vec<Crossing> {
    let near = map.fixtures().near(here - map.interaction_range(), here + map.interaction_range());
    let mut links = Vec::from_iter(near.filter_map(|(_, fixture)| match fixture.kind {
        FixtureKind::Ladder { top } => Some((top, fixture.at, true)),
        FixtureKind::Drop { to } => Some((fixture.at, to, false)),
        _ => None,
    }));
    links.sort_by_key(|link| link.0.distance_squared(here).min(link.1.distance_squared(here)).to_bits());
    let ways = links.into_iter().take(LINKS).filter_map(|(top, foot, is_ladder)| {
        let (upper, lower, bend) =
            (map.terrain().locate(top, REACH)?, map.terrain().locate(foot, REACH)?, foot.with_y(top.y));
        Some([
            Some(Crossing { from: upper, bend, to: lower }),
            is_ladder.then_some(Crossing { from: lower, bend, to: upper }),
        ])
    });
    ways.flatten().flatten().collect()
}

/// The ways that begin a route over links from one spot to another, each with about its metres, the shortest first.
pub(super) fn routes(map: &Map, from: Spot, goal: Spot) -> Vec<(f32, Crossing)> {
    let ways = crossings(map, from.position);
    let walk = |a: Spot, b: Spot| {
        if map.terrain().connected(a, b) { a.position.distance(b.position) } else { f32::INFINITY }
    };
    let length = |way: &Crossing| way.from.position.distance(way.to.position);
    // From the start of each way to the goal, found as Bellman and Ford do.
    let mut left = Vec::from_iter(ways.iter().map(|way| length(way) + walk(way.to, goal)));
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (at, way) in ways.iter().enumerate() {
            let onward = ways
                .iter()
                .zip(&left)
                .filter(|it| it.1.is_finite())
                .map(|(next, left)| walk(way.to, next.from) + left);
            let best = length(way) + onward.fold(f32::INFINITY, f32::min);
            if best < left[at] {
                (left[at], is_settled) = (best, false);
            }
        }
    }
    let mut routes =
        Vec::from_iter(ways.into_iter().zip(left).map(|(way, left)| (walk(from, way.from) + left, way)));
    routes.retain(|route| route.0.is_finite());
    routes.sort_by_key(|route| route.0.to_bits());
    routes
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<LinkDef>();
    registry.fixtures(|content, map| {
        let fixtures = content.all::<LinkDef>().filter(|(_, def)| def.map == map).map(|(key, def)| {
            let (a, b) = (def.points[0], def.points[1]);
            let (top, foot) = if a.y > b.y { (a, b) } else { (b, a) };
            let (kind, at, size) = match def.ladder {
                true => (
                    FixtureKind::Ladder { top },
                    foot - Vec3::Y * LADDER.1,
                    Vec3::new(LADDER.0, top.y - foot.y + 2.0 * LADDER.1, LADDER.0),
                ),
                false => (FixtureKind::Drop { to: foot }, top, Vec3::ZERO),
            };
            placement::fixture((content, key), kind, at, size, 0.0)
        });
        fixtures.collect()
    });
    registry.on_start(|map| {
        let links = map.content().all::<LinkDef>().filter(|(_, def)| def.map == map.key());
        let ends = links.flat_map(|(key, def)| def.points.iter().map(move |&point| (key, point)));
        let found = ends.map(|(key, point)| {
            let cause = || format!("{point} is not within {} m of walkable ground", REACH - LADDER.1);
            map.terrain()
                .locate(point, REACH - LADDER.1)
                .ok_or_else(|| map.content().error(key, "points", cause()))
        });
        ContentError::all(found).map(|_| Vec::new())
    });
}
