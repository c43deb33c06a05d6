//! A terrain with what stands on it: doors, bridges, water, ladders and lifts; and moving through all of that.

mod barriers;
mod body;
mod fixture;
mod fixtures;
mod step;
mod voyage;

use glam::Vec3;

pub use self::fixture::{Fixture, FixtureKind};
pub use self::fixtures::Fixtures;
pub use self::step::{Mover, Outcome, Stride};
pub use self::voyage::Voyage;
use crate::Terrain;

/// A terrain and its fixtures, with each door and bridge as it is now.
#[derive(Clone, Copy)]
pub struct Space<'a, S> {
    terrain: &'a Terrain,
    fixtures: &'a Fixtures,
    switches: S,
}

impl<'a, S: Fn(u16) -> Option<bool>> Space<'a, S> {
    /// `switches` says whether the fixture of a number is open. Where it does not know, that is as it begins.
    #[inline]
    pub fn new(terrain: &'a Terrain, fixtures: &'a Fixtures, switches: S) -> Self {
        Self { terrain, fixtures, switches }
    }

    /// Whether a door or a bridge is open.
    pub fn is_open(&self, number: u16) -> bool {
        match self.fixtures.get(number).map(|fixture| &fixture.kind) {
            Some(&(FixtureKind::Door { is_open } | FixtureKind::Bridge { is_open })) => {
                (self.switches)(number).unwrap_or(is_open)
            }
            _ => false,
        }
    }

    /// The shut doors and the open bridges that may touch a box.
    fn changes(&self, min: Vec3, max: Vec3) -> Changes<'a> {
        let mut changes = Changes::default();
        for (number, fixture) in self.fixtures.near(min, max) {
            match fixture.kind {
                FixtureKind::Door { .. } if !self.is_open(number) => changes.doors.push(fixture),
                FixtureKind::Bridge { .. } if self.is_open(number) => changes.gaps.push(fixture),
                _ => {}
            }
        }
        changes
    }

    /// As [`Terrain::visible`]. A shut door hides what is behind it, but not what is in it.
    #[inline]
    pub fn visible(&self, from: Vec3, to: Vec3) -> bool {
        if self.fixtures.is_empty() {
            self.terrain.visible(from, to)
        } else {
            self.visible_among_fixtures(from, to)
        }
    }

    fn visible_among_fixtures(&self, from: Vec3, to: Vec3) -> bool {
        let Changes { doors, gaps } = self.changes(from.min(to), from.max(to));
        let hides = |door: &&Fixture| !door.holds(to, 0.0) && door.entry(from, to).is_some();
        let is_there = |hit: Vec3| !gaps.iter().any(|gap| gap.holds(hit, 0.0));
        !doors.iter().any(hides) && self.terrain.bulk.visible_among(from, to, is_there)
    }
}

/// How the fixtures make a place differ from its terrain.
#[derive(Default)]
struct Changes<'a> {
    doors: Vec<&'a Fixture>,
    /// The level's triangles do not count inside these.
    gaps: Vec<&'a Fixture>,
}
