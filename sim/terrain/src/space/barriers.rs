//! Walking and finding paths on the navmesh, where doors, gaps and deep water bar the way.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::body::{HEIGHT, RADIUS};
use super::fixtures::WADING;
use super::{Fixture, FixtureKind, Space};
use crate::limits::MAX_SAMPLES;
use crate::{Path, Reach, Spot};

/// Metres that a path keeps from a door. It is less than a walker does, so one who leans on a door has a path.
const CLEARANCE: f32 = 0.3;
/// Metres between the points at which a way is tried. No door with its clearance is thinner.
const SAMPLE: f32 = 0.5;
/// Metres by which rounding may take a walker into a door's margin.
const GIVE: f32 = 0.01;

/// Whether a door is at the height of one who stands there.
fn is_level(door: &Fixture, feet: Vec3) -> bool {
    feet.y + RADIUS < door.at.y + door.size.y && door.at.y < feet.y + HEIGHT
}

/// What is left of a move that would go into a door. One who is in it already can only go further out.
fn along(door: &Fixture, feet: Vec3, way: Vec2) -> Vec2 {
    let (place, mut local) = (door.to_local((feet - door.at).xz()), door.to_local(way));
    let room = place.abs() - door.size.xz() / 2.0 - RADIUS;
    let axis = usize::from(room.y > room.x);
    let inwards = -local[axis] * place[axis].signum();
    if inwards <= room[axis].max(0.0) || door.depth(feet + Vec3::new(way.x, 0.0, way.y), RADIUS) <= 0.0 {
        return way;
    }
    local[axis] *= room[axis].max(0.0) / inwards;
    door.to_world(local)
}

fn bars(barrier: &Fixture, feet: Vec3) -> bool {
    match barrier.kind {
        FixtureKind::Door { .. } => is_level(barrier, feet) && barrier.depth(feet, CLEARANCE) > 0.0,
        FixtureKind::Water => barrier.holds(feet, 0.0) && barrier.holds(feet + Vec3::Y * WADING, 0.0),
        _ => barrier.holds(feet, 0.0),
    }
}

/// The points after `from` up to `to`, if it has few enough.
fn samples(from: Vec2, to: Vec2) -> impl Iterator<Item = Vec2> {
    let count = ((from.distance(to) / SAMPLE) as usize + 1).min(MAX_SAMPLES);
    (1..=count).map(move |at| from + (to - from) * (at as f32 / count as f32))
}

impl<'a, S: Fn(u16) -> Option<bool>> Space<'a, S> {
    /// As [`Terrain::slide`](crate::Terrain::slide), and along shut doors too.
    #[inline]
    pub fn slide(&self, from: Spot, way: Vec2) -> Spot {
        if self.fixtures.is_empty() {
            self.terrain.slide(from, way)
        } else {
            self.slide_among_doors(from, way)
        }
    }

    fn slide_among_doors(&self, from: Spot, way: Vec2) -> Spot {
        let (feet, reach) = (from.position, way.length());
        let mut doors = self.changes(feet - reach, feet + reach).doors;
        doors.retain(|door| is_level(door, feet));
        let to = self.terrain.slide(from, doors.iter().fold(way, |way, door| along(door, feet, way)));
        // A wall may have turned the move into a door, and a long one may have passed through.
        let is_barred = |door: &&Fixture| {
            let level = |feet: Vec3| feet.with_y(door.at.y + door.size.y / 2.0);
            door.depth(to.position, RADIUS) > door.depth(feet, RADIUS).max(GIVE)
                || door.entry(level(feet), level(to.position)).is_some()
        };
        if doors.iter().any(is_barred) { from } else { to }
    }

    /// As [`slide`](Self::slide), for one who steps neither into a gap nor, unless it swims, into deep water.
    #[inline]
    pub fn slide_with_care(&self, from: Spot, way: Vec2, swims: bool) -> Spot {
        let to = self.slide(from, way);
        let is_barred = || {
            let barriers = self.barriers(from.position, [to.position; 2], swims);
            barriers.iter().any(|it| !matches!(it.kind, FixtureKind::Door { .. }) && bars(it, to.position))
        };
        if !self.fixtures.is_empty() && is_barred() { from } else { to }
    }

    /// As [`Terrain::walk_straight`](crate::Terrain::walk_straight), and it stops at a shut door too.
    pub fn walk_straight(&self, from: Spot, to: Vec2) -> Spot {
        let end = self.terrain.walk_straight(from, to);
        let reach = Vec3::Y * from.position.distance(end.position);
        let doors = self
            .changes(from.position.min(end.position) - reach, from.position.max(end.position) + reach)
            .doors;
        let mut at = from;
        for point in samples(from.position.xz(), end.position.xz()).filter(|_| !doors.is_empty()) {
            let next = self.terrain.walk_straight(at, point);
            let enters = |door: &&Fixture| {
                let level = |feet: Vec3| feet.with_y(door.at.y + door.size.y / 2.0);
                is_level(door, next.position)
                    && (door.depth(next.position, RADIUS) > door.depth(at.position, RADIUS).max(GIVE)
                        || door.entry(level(at.position), level(next.position)).is_some())
            };
            if doors.iter().any(enters) {
                return at;
            }
            at = next;
        }
        end
    }

    /// What bars the way within a box, for one who starts at `start`. What it is in already does not.
    fn barriers(&self, start: Vec3, [min, max]: [Vec3; 2], swims: bool) -> Vec<&'a Fixture> {
        let barriers = self.fixtures.near(min, max).filter(|&(number, fixture)| match fixture.kind {
            FixtureKind::Door { .. } => !self.is_open(number),
            FixtureKind::Bridge { .. } => self.is_open(number),
            FixtureKind::Water => !swims,
            _ => false,
        });
        let is_in = |it: &Fixture| {
            bars(it, start) && (!matches!(it.kind, FixtureKind::Door { .. }) || it.depth(start, 0.0) > 0.0)
        };
        barriers.map(|(_, fixture)| fixture).filter(|fixture| !is_in(fixture)).collect()
    }

    /// As [`Terrain::path`](crate::Terrain::path), round shut doors, gaps and, unless it `swims`, deep water.
    #[inline]
    pub fn path(&self, from: Spot, to: Spot, swims: bool) -> Path {
        let plain = self.terrain.path(from, to);
        if self.fixtures.is_empty() || plain.corners.is_empty() {
            plain
        } else {
            self.detour(from, plain, swims)
        }
    }

    fn detour(&self, from: Spot, plain: Path, swims: bool) -> Path {
        let is_clear = |corners: &[Vec3]| {
            let mut at = from;
            corners.iter().all(|&corner| {
                let rise = Vec3::Y * at.position.distance(corner);
                let around = [at.position.min(corner) - rise, at.position.max(corner) + rise];
                let (barriers, start) = (self.barriers(from.position, around, swims), at.position.xz());
                let is_clear = samples(start, corner.xz()).filter(|_| !barriers.is_empty()).all(|point| {
                    at = self.terrain.walk_straight(at, point);
                    !barriers.iter().any(|barrier| bars(barrier, at.position))
                });
                at = self.terrain.walk_straight(at, corner.xz());
                is_clear
            })
        };
        if is_clear(&plain.corners) {
            return plain;
        }
        let passes = |polygon, a: Vec2, b: Vec2| {
            let [floor, roof] = self.fixtures.bounds;
            let around = [a.min(b).extend(floor.y).xzy(), a.max(b).extend(roof.y).xzy()];
            let barriers = self.barriers(from.position, around, swims);
            barriers.is_empty()
                || samples(a, b).all(|point| {
                    let feet = self.terrain.spot(polygon, point).position;
                    !barriers.iter().any(|barrier| bars(barrier, feet))
                })
        };
        let end = plain.corners.last().and_then(|&end| self.terrain.locate_connected(from, end, 1.0));
        match end.and_then(|end| self.terrain.path_where(from, end, passes)) {
            Some([taut, slack]) => {
                Path { corners: if is_clear(&taut) { taut } else { slack }, reach: plain.reach }
            }
            None => Path { corners: Vec::new(), reach: Reach::Unreachable },
        }
    }
}
