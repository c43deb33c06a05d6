//! Moving along the surface: the routine that the server and prediction share.
//!
//! A move is traced from polygon to polygon through their shared edges, so it cannot cross a wall
//! or change storey whatever its length. Its end is rounded to `f32` once, towards its start. That
//! may leave it a rounding error beyond a wall; the next move meets that wall at once and is put
//! back on it, so errors do not add up.

use glam::{Vec2, Vec3Swizzles};

use crate::limits::{MAX_FAN, MAX_MOVE, MAX_SLIDE_WALLS};
use crate::plane::{Point, unit};
use crate::surface::{Edge, Surface};
use crate::{Spot, Terrain, direction_of};

/// Where a straight line ended.
pub(crate) struct Trace<'a> {
    pub(crate) polygon: u32,
    pub(crate) at: Point,
    /// The wall that stopped it, and the share of the line that was left.
    pub(crate) blocked: Option<(&'a Edge, f64)>,
}

impl Terrain {
    /// Moves `distance` metres along `heading`, as [`Terrain::slide`] does. A distance that is not
    /// positive moves nothing.
    #[inline]
    pub fn step(&self, from: Spot, heading: u16, distance: f32) -> Spot {
        if distance > 0.0 { self.slide(from, direction_of(heading) * distance) } else { from }
    }

    /// Moves by `delta` in (x, z), sliding along walls. The result is never further than the length
    /// of `delta` horizontally. A `delta` that is not finite moves nothing.
    #[inline]
    pub fn slide(&self, from: Spot, delta: Vec2) -> Spot {
        // A tread holds nothing that is not finite, so the checks can wait for the general case.
        let end = advance(from.position.xz(), delta.into());
        match self.bulk.tread(from.polygon) {
            Some(tread) if tread.holds(end) => Spot::new(end, tread.height(end), from.polygon),
            _ => self.slide_off_tread(from, delta),
        }
    }

    /// The memory that a short step from a spot reads, for having it loaded ahead.
    #[inline]
    pub fn memory_at(&self, from: Spot) -> Option<&dyn Sync> {
        Some(self.bulk.tread(from.polygon)?)
    }

    #[inline(never)]
    fn slide_off_tread(&self, from: Spot, delta: Vec2) -> Spot {
        let (Some(from), Some(delta)) = (self.anchor(from), bounded(delta)) else { return from };
        let start = from.position.xz();
        let end = advance(start, delta.into());
        if self.surface.contains(from.polygon, end.into()) {
            return self.spot(from.polygon, end);
        }
        let (polygon, at) = self.surface.slide(from.polygon, start.into(), end.into());
        self.settle(start, polygon, at, delta)
    }

    /// Goes straight towards `to` in (x, z), and stops there or at the first wall.
    pub fn walk_straight(&self, from: Spot, to: Vec2) -> Spot {
        let start = from.position.xz();
        let (Some(from), Some(delta)) = (self.anchor(from), bounded(to - start)) else { return from };
        let end = if delta == to - start { to } else { start + delta };
        let start = from.position.xz();
        let trace = self.surface.trace(from.polygon, start.into(), end.into());
        match trace.blocked {
            None => self.spot(trace.polygon, trace.at.rounded()),
            Some(_) => self.settle(start, trace.polygon, trace.at, delta),
        }
    }

    /// Rounds the end of a move, and keeps it within the length that was asked for.
    fn settle(&self, start: Vec2, polygon: u32, at: Point, asked: Vec2) -> Spot {
        let moved = at - start.into();
        let (length, limit) = (moved.length(), Point::from(asked).length());
        let moved = if length > limit { moved * (limit / length) } else { moved };
        self.spot(polygon, advance(start, moved))
    }
}

fn bounded(delta: Vec2) -> Option<Vec2> {
    let longest = delta.abs().max_element();
    delta.is_finite().then(|| if longest > MAX_MOVE { delta * (MAX_MOVE / longest) } else { delta })
}

/// Adds `delta`, rounding towards `start`: far from the origin, rounding to the nearest would let
/// well-chosen headings gain speed.
#[inline]
fn advance(start: Vec2, delta: Point) -> Vec2 {
    let along = |start: f32, delta: f64| {
        let end = (f64::from(start) + delta) as f32;
        let overshot = (f64::from(end) - f64::from(start)).abs() > delta.abs();
        // The next `f32` towards `start`, without a branch that would be a coin toss.
        let back = if (delta > 0.0) == end.is_sign_positive() { -1 } else { 1 };
        let bits = end.to_bits().wrapping_add_signed(back * i32::from(overshot & (end != 0.0)));
        f32::from_bits(bits)
    };
    Vec2::new(along(start.x, delta.x), along(start.y, delta.z))
}

impl Surface {
    /// Follows the line from `start`, which is in `polygon`, to `end` or the first wall.
    pub(crate) fn trace(&self, mut polygon: u32, start: Point, end: Point) -> Trace<'_> {
        let line = end - start;
        // A line enters a convex polygon once, so only forged data can use up this loop.
        for _ in 0..=self.len() {
            // The way out has `end` beyond it and its ends on either side of the line. Taking the
            // edge that misses this by least also serves a start that was rounded out of its polygon.
            let mut exit: Option<(f64, &Edge)> = None;
            for edge in self.edges(polygon).iter().filter(|edge| edge.side(end) < 0.0) {
                let (right, left) = edge.ends();
                let miss = line.cross(right - start).max(line.cross(start - left)).max(0.0);
                if exit.is_none_or(|(least, other)| miss < least || (miss == least && other.is_wall())) {
                    exit = Some((miss, edge));
                }
            }
            let Some((_, edge)) = exit else { return Trace { polygon, at: end, blocked: None } };
            if edge.is_wall() {
                let room = edge.side(start).max(0.0);
                let share = unit(room / (room - edge.side(end)));
                let (a, b) = edge.ends();
                let at = a.lerp(b, start.lerp(end, share).share_along(a, b));
                return Trace { polygon, at, blocked: Some((edge, 1.0 - share)) };
            }
            polygon = edge.across;
        }
        Trace { polygon, at: self.nearest(polygon, start), blocked: None }
    }

    /// Like [`Surface::trace`], but spends what is left of the move along the walls that it meets.
    fn slide(&self, polygon: u32, start: Point, end: Point) -> (u32, Point) {
        let mut rest = end - start;
        let Trace { mut polygon, mut at, mut blocked } = self.trace(polygon, start, end);
        for _ in 0..MAX_SLIDE_WALLS {
            let Some((wall, share)) = blocked else { break };
            rest = rest * share;
            let (a, b) = wall.ends();
            let along = rest.dot(b - a) / (b - a).dot(b - a);
            let here = at.share_along(a, b);
            if (0.0..=1.0).contains(&(here + along)) {
                return (polygon, a.lerp(b, here + along));
            }
            let forwards = along > 0.0;
            let (corner, used) =
                if forwards { (wall.end, (1.0 - here) / along) } else { (wall.start, -here / along) };
            at = corner.into();
            rest = rest * (1.0 - unit(used));
            match self.round_corner(polygon, corner, forwards, at + rest) {
                Beyond::Open(next) => Trace { polygon, at, blocked } = self.trace(next, at, at + rest),
                Beyond::Wall(next, wall) => (polygon, blocked) = (next, Some((wall, 1.0))),
                Beyond::Nook => break,
            }
        }
        (polygon, at)
    }

    /// Turns through the polygons that meet at the end of a wall, looking for a way towards `aim`.
    fn round_corner(&self, mut polygon: u32, corner: Vec2, forwards: bool, aim: Point) -> Beyond<'_> {
        for _ in 0..MAX_FAN {
            let edges = self.edges(polygon);
            let leaving = edges.iter().find(|edge| edge.start == corner);
            let arriving = edges.iter().find(|edge| edge.end == corner);
            let (Some(leaving), Some(arriving)) = (leaving, arriving) else { break };
            if leaving.side(aim) >= 0.0 && arriving.side(aim) >= 0.0 {
                return Beyond::Open(polygon);
            }
            let (next, far_end) = if forwards { (leaving, leaving.end) } else { (arriving, arriving.start) };
            if next.is_wall() {
                let corner = Point::from(corner);
                let leads_on = (Point::from(far_end) - corner).dot(aim - corner) > 0.0;
                return if leads_on { Beyond::Wall(polygon, next) } else { Beyond::Nook };
            }
            polygon = next.across;
        }
        Beyond::Nook
    }
}

/// What follows the end of a wall.
enum Beyond<'a> {
    /// The move goes on freely in this polygon.
    Open(u32),
    /// The move goes on along this polygon's wall.
    Wall(u32, &'a Edge),
    Nook,
}
