//! All the fixtures of a map, by number and by place.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use throng_schema::Scene;
use throng_schema::limits::{FIXTURE_BYTES, HEADROOM_METRES};

use super::{Fixture, FixtureKind};
use crate::limits::{MAX_COORDINATE, MAX_FIXTURES};
use crate::ray_tree::RayTree;

/// Metres round each fixture within which it is found, which cover a body that touches it.
const PADDING: f32 = 2.0;
/// Metres of water over the feet in which nobody can walk.
pub(super) const WADING: f32 = 1.4;

/// A map's fixtures, with the bounds and the pace that movement among them keeps to.
pub struct Fixtures {
    all: Vec<Fixture>,
    tree: Option<RayTree>,
    /// Of the feet.
    pub(super) bounds: [Vec3; 2],
    pub(super) tick_hz: u16,
}

impl Fixtures {
    /// Numbers them, the public ones first, and writes those into the scene.
    pub fn new(mut all: Vec<Fixture>, scene: &mut Scene) -> Result<Self, String> {
        all.sort_by_key(|fixture| !fixture.is_public());
        let public = &all[..all.partition_point(Fixture::is_public)];
        scene.fixtures = if public.is_empty() { Vec::new() } else { throng_schema::encode(&public).to_vec() };
        if scene.fixtures.len() > FIXTURE_BYTES {
            return Err(format!("its doors, water, ladders and lifts take over {FIXTURE_BYTES} bytes"));
        }
        Self::index(all, scene)
    }

    /// Those that a client is told of.
    pub fn of(scene: &Scene) -> Result<Self, String> {
        let all =
            if scene.fixtures.is_empty() { Ok(Vec::new()) } else { throng_schema::decode(&scene.fixtures) };
        Self::index(all.map_err(|error| format!("the scene's fixtures: {error}"))?, scene)
    }

    fn index(all: Vec<Fixture>, scene: &Scene) -> Result<Self, String> {
        if all.len() > MAX_FIXTURES {
            return Err(format!("it has {} fixtures, and the limit is {MAX_FIXTURES}", all.len()));
        }
        let is_sound = |fixture: &Fixture| {
            let stops = if let FixtureKind::Deck(voyage) = &fixture.kind { &voyage.stops[..] } else { &[] };
            let mut points = stops.iter().copied().chain([fixture.at]).chain(fixture.bounds());
            fixture.size.cmpge(Vec3::ZERO).all()
                && points.all(|it| it.abs().cmple(Vec3::splat(MAX_COORDINATE)).all())
        };
        if let Some(fixture) = all.iter().find(|fixture| !is_sound(fixture)) {
            return Err(format!("{} is not within {MAX_COORDINATE} m of the origin", fixture.resource));
        }
        let boxes = all.iter().map(Fixture::bounds).map(|[min, max]| Aabb::new(min - PADDING, max + PADDING));
        let tree = (!all.is_empty()).then(|| RayTree::new(boxes));
        let bounds = [scene.bounds[0], scene.bounds[1] + Vec3::Y * HEADROOM_METRES];
        Ok(Self { all, tree, bounds, tick_hz: scene.tick_hz.max(1) })
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The one of a number.
    pub fn get(&self, number: u16) -> Option<&Fixture> {
        self.all.get(usize::from(number))
    }

    /// Each, with its number.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &Fixture)> {
        (0..).zip(&self.all)
    }

    /// Those that may come within 2 m of a box, in the order of their numbers.
    pub fn near(&self, min: Vec3, max: Vec3) -> impl Iterator<Item = (u16, &Fixture)> {
        let found = self.tree.as_ref().map(|tree| tree.within(min, max)).unwrap_or_default();
        found.into_iter().map(|number| (number as u16, &self.all[number as usize]))
    }

    /// Metres of water over a point. It is 0 on dry land.
    pub fn water_over(&self, point: Vec3) -> f32 {
        self.surface_over(point).map_or(0.0, |surface| surface - point.y)
    }

    /// Whether the water over a point is too deep to walk in.
    pub fn is_deep(&self, point: Vec3) -> bool {
        self.water_over(point) > WADING
    }

    /// The height of the water that a point is in.
    pub(super) fn surface_over(&self, point: Vec3) -> Option<f32> {
        let lakes =
            self.near(point, point).filter(|(_, it)| it.kind == FixtureKind::Water && it.holds(point, 0.0));
        lakes.map(|(_, lake)| lake.at.y + lake.size.y).reduce(f32::max)
    }

    /// Where the middle of a deck is at the end of a tick.
    pub fn deck(&self, number: u16, tick: u64) -> Option<Vec3> {
        if let FixtureKind::Deck(voyage) = &self.get(number)?.kind { Some(voyage.place(tick)) } else { None }
    }

    /// The highest deck at the point's place from above, between two heights over it.
    pub(super) fn deck_at(&self, point: Vec3, [low, high]: [f32; 2], tick: u64) -> Option<(u16, Vec3)> {
        let decks =
            self.near(point + Vec3::Y * low, point + Vec3::Y * high).filter_map(|(number, fixture)| {
                let middle = self.deck(number, tick)?;
                let is_over = fixture.depth(point - middle + fixture.at, 0.0) >= 0.0;
                (is_over && (low..=high).contains(&(middle.y - point.y))).then_some((number, middle))
            });
        decks.max_by(|a, b| a.1.y.total_cmp(&b.1.y))
    }
}
