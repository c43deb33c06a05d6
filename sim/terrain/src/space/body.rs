//! A body off the navmesh: three spheres in a column, moved in short parts and pushed out of what they touch.
//!
//! A part is taken only if no sphere's centre crosses a triangle or enters a door on the way. So nothing is tunnelled
//! through, however thin it is and however the pushes add up. A swept capsule gives no such promise once it starts
//! inside something, as it does on a stair.

use glam::{Vec3, Vec3Swizzles};
use parry3d::query::PointQuery;
use parry3d::shape::Triangle;

use super::{Changes, Space};
use crate::limits::{MAX_GLIDE_PARTS, MAX_SPEED};
use crate::sight;

pub(super) const RADIUS: f32 = 0.4;
/// The heights of the spheres' centres over the feet.
const CENTRES: [f32; 3] = [RADIUS, 0.85, 1.3];
pub(super) const HEIGHT: f32 = CENTRES[2] + RADIUS;
/// The longest part of a move.
const PART: f32 = 0.25;
const PUSHES: usize = 4;
/// Metres inside something that need no push, and that a body may be left with.
const OVERLAP: (f32, f32) = (0.001, 0.05);
/// The least upward share of a floor's normal, which is a slope of 50 degrees.
const FLOOR: f32 = 0.64;
/// Metres under the map at which a body has left it.
pub(super) const ABYSS: f32 = 3.0;

/// A triangle, with what rules it out cheaply. A detailed level has thousands within reach.
struct Face {
    corners: [Vec3; 3],
    normal: Vec3,
    min: Vec3,
    max: Vec3,
}

/// All that a body can touch during one step.
pub(super) struct Solids<'a> {
    triangles: Vec<Face>,
    changes: Changes<'a>,
    /// Where the feet must stay.
    bounds: [Vec3; 2],
    /// Where the step began, and how far from there it may go as seen from above.
    start: Vec3,
    longest: f32,
}

/// What a glide met.
#[derive(Clone, Copy, Default)]
pub(super) struct Contacts {
    pub(super) floor: bool,
    pub(super) ceiling: bool,
    /// It could not go on.
    pub(super) wedged: bool,
}

impl<'a, S: Fn(u16) -> Option<bool>> Space<'a, S> {
    /// For moves from `feet` of no more than `reach` metres in all.
    pub(super) fn solids(&self, feet: Vec3, reach: f32) -> Solids<'a> {
        // A slope turns a move into a longer one.
        let reach = 1.6 * reach + OVERLAP.1;
        let (min, max) = (feet - reach, feet + reach);
        let [low, high] = [min - Vec3::new(RADIUS, 0.0, RADIUS), max + Vec3::new(RADIUS, HEIGHT, RADIUS)];
        let (mut triangles, far) = (Vec::new(), RADIUS + reach * 1.74);
        self.terrain.bulk.each_in(low, high, &mut |corners @ [a, b, c]| {
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            let nearest = |height: f32| {
                (feet + Vec3::Y * height).clamp(min, max).distance_squared(feet + Vec3::Y * height)
            };
            if CENTRES.iter().any(|&height| nearest(height) <= far * far)
                && let Some(normal) = (b - a).cross(c - a).try_normalize()
            {
                triangles.push(Face { corners, normal, min, max });
            }
        });
        let [floor, roof] = self.fixtures.bounds;
        Solids {
            triangles,
            changes: self.changes(low, high),
            bounds: [min.max((floor - Vec3::Y * 2.0 * ABYSS).min(feet)), max.min(roof.max(feet))],
            start: feet,
            longest: MAX_SPEED / f32::from(self.fixtures.tick_hz),
        }
    }
}

impl Solids<'_> {
    fn is_there(&self, point: Vec3) -> bool {
        !self.changes.gaps.iter().any(|gap| gap.holds(point, 0.0))
    }

    /// The way out of what the body is deepest in, with that depth for its length.
    fn deepest(&self, feet: Vec3) -> Vec3 {
        // Ties go by the bits, since a terrain in pieces gives its triangles in another order.
        let rank = |push: Vec3| (push.length_squared().to_bits(), push.to_array().map(f32::to_bits));
        let (mut deepest, mut within) = (Vec3::ZERO, RADIUS);
        for centre in CENTRES.map(|height| feet + Vec3::Y * height) {
            let mut touch = |point: Vec3, within: &mut f32| {
                let distance = centre.distance(point);
                if (1e-3..RADIUS).contains(&distance) {
                    let push = (centre - point) * (RADIUS / distance - 1.0);
                    deepest = std::cmp::max_by_key(deepest, push, |&push| rank(push));
                    // What is further off cannot be deeper. The margin keeps rounding from deciding a tie.
                    *within = within.min(distance + 0.01);
                }
            };
            for &Face { corners: [a, b, c], normal, min, max } in &self.triangles {
                if centre.clamp(min, max).distance_squared(centre) < within * within
                    && (centre - a).dot(normal).abs() < within
                {
                    let point = Triangle::new(a, b, c).project_local_point(centre, true).point;
                    if self.is_there(point) {
                        touch(point, &mut within);
                    }
                }
            }
            self.changes.doors.iter().for_each(|door| touch(door.nearest(centre), &mut within));
        }
        deepest
    }

    /// Whether a sphere's centre would pass through something.
    pub(super) fn crosses(&self, from: Vec3, to: Vec3) -> bool {
        let line = to - from;
        CENTRES.iter().map(|&height| from + Vec3::Y * height).any(|centre| {
            let (low, high) = (centre.min(centre + line) - 0.01, centre.max(centre + line) + 0.01);
            let near =
                self.triangles.iter().filter(|face| (face.min.cmple(high) & face.max.cmpge(low)).all());
            let mut hits = near.filter_map(|face| sight::hit(centre, line, &face.corners));
            hits.any(|share| self.is_there(centre + line * share))
                || self.changes.doors.iter().any(|door| door.entry(centre, centre + line).is_some())
        })
    }

    /// Moves the feet by `delta`, along whatever is in the way.
    pub(super) fn glide(&self, feet: &mut Vec3, delta: Vec3) -> Contacts {
        let mut contacts = Contacts::default();
        let is_open = self.triangles.is_empty() && self.changes.doors.is_empty();
        let parts = if is_open { 1 } else { ((delta.length() / PART) as usize + 1).min(MAX_GLIDE_PARTS) };
        for _ in 0..parts * usize::from(delta != Vec3::ZERO) {
            let aim = *feet + delta / parts as f32;
            let (mut to, mut met) = (aim.clamp(self.bounds[0], self.bounds[1]), contacts);
            met.ceiling |= to.y < aim.y;
            let mut push = self.deepest(to);
            for _ in 0..PUSHES {
                let depth = push.length();
                if depth <= OVERLAP.0 {
                    break;
                }
                let normal = push / depth;
                // A floor pushes straight up, so nobody slides down it. A cliff pushes straight out, so nobody runs up it.
                to += match normal.y {
                    FLOOR.. => Vec3::Y * (depth / normal.y),
                    0.0.. => normal.with_y(0.0) * (depth / normal.xz().length_squared()),
                    _ => push,
                };
                met.floor |= normal.y >= FLOOR;
                met.ceiling |= normal.y <= -FLOOR;
                push = self.deepest(to);
            }
            let is_allowed = to == to.clamp(self.bounds[0], self.bounds[1])
                && to.xz().distance(self.start.xz()) <= self.longest
                && (push.length() <= OVERLAP.1 || push.length() < self.deepest(*feet).length())
                && !self.crosses(*feet, to);
            if !is_allowed {
                return Contacts { wedged: true, ..contacts };
            }
            (*feet, contacts) = (to, met);
            if contacts.floor && delta.y < 0.0 {
                break;
            }
        }
        contacts
    }
}
