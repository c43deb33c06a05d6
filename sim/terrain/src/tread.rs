//! Treads: the convex, planar pieces of ground that a [`Spot`](crate::Spot) names.
//!
//! A tread is the part of one polygon over one ground triangle, or the whole of a level polygon.
//! Nine steps in ten stay on their tread, and then read nothing else: on a large map, where a step's
//! cost is its cache misses, that is one miss in place of about eight.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::format::BakedPolygon;
use crate::plane::Point;

const FENCES: usize = 5;
/// Metres by which fences stand inside the true outline, which covers the rounding of their test.
const INSET: f64 = 1e-4;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Tread {
    /// A point well inside.
    origin: Vec3,
    slope: Vec2,
    pub(crate) polygon: u32,
    /// An offset from the origin is inside if its dot product with each is less than 1.
    fences: [Vec2; FENCES],
}

const _: () = assert!(size_of::<Tread>() == 64);

impl Tread {
    pub(crate) fn level(id: u32, polygon: &BakedPolygon, height: f32) -> Self {
        let outline = polygon.corners.iter().map(|&(at, _)| at.into()).collect();
        let (origin, fences) = fence(outline, polygon.corners[0].0);
        Self { origin: Vec3::new(origin.x, height, origin.y), slope: Vec2::ZERO, polygon: id, fences }
    }

    /// The part of a polygon over a triangle that is not edge-on.
    pub(crate) fn sloped(id: u32, polygon: &BakedPolygon, [a, b, c]: [Vec3; 3]) -> Self {
        let (ab, ac) = (Point::from(b) - a.into(), Point::from(c) - a.into());
        let mut outline: Vec<Point> =
            if ab.cross(ac) > 0.0 { [a, b, c] } else { [a, c, b] }.map(Point::from).to_vec();
        let mut whole = Vec::new();
        for (start, end, _) in polygon.edges() {
            let side = |at: Point| (Point::from(start) - at).cross(Point::from(end) - at);
            std::mem::swap(&mut whole, &mut outline);
            outline.clear();
            for (&from, &to) in whole.iter().zip(whole.iter().cycle().skip(1)) {
                if side(from) > 0.0 {
                    outline.push(from);
                }
                if (side(from) > 0.0) != (side(to) > 0.0) {
                    outline.push(from.lerp(to, side(from) / (side(from) - side(to))));
                }
            }
            // Only a forged polygon, which need not be convex, can give so many corners.
            outline.truncate(polygon.corners.len() + 3);
        }
        let (origin, fences) = fence(outline, a.xz());

        let [to_b, to_c] = [b, c].map(|corner| f64::from(corner.y) - f64::from(a.y));
        let slope =
            Point { x: to_b * ac.z - to_c * ab.z, z: to_c * ab.x - to_b * ac.x } * (1.0 / ab.cross(ac));
        let height = f64::from(a.y) + slope.dot(Point::from(origin) - a.into());
        Self {
            origin: Vec3::new(origin.x, height as f32, origin.y),
            slope: slope.rounded(),
            polygon: id,
            fences,
        }
    }

    /// Makes it hold no point, for a tread that other ground may lie on.
    pub(crate) fn close(&mut self) {
        self.fences = CLOSED;
    }

    /// Whether (x, z) is surely on this tread. Near its outline the answer is no.
    #[inline]
    pub(crate) fn holds(&self, at: Vec2) -> bool {
        let offset = at - self.origin.xz();
        self.fences.iter().fold(true, |inside, fence| inside & (fence.dot(offset) < 1.0))
    }

    #[inline]
    pub(crate) fn height(&self, at: Vec2) -> f32 {
        self.origin.y + self.slope.dot(at - self.origin.xz())
    }
}

/// Nothing compares as less with NaN.
const CLOSED: [Vec2; FENCES] = [Vec2::NAN; FENCES];

/// An origin and fences inside a convex outline. One too small for them gets `fallback`, and is closed.
fn fence(mut outline: Vec<Point>, fallback: Vec2) -> (Vec2, [Vec2; FENCES]) {
    // Cutting a corner off leaves the rest inside. The smallest go, and any too blunt to trust.
    while outline.len() >= 3 {
        let count = outline.len();
        let ear = |index: usize| {
            let before = outline[(index + count - 1) % count];
            (outline[index] - before).cross(outline[(index + 1) % count] - before)
        };
        let smallest = (0..count).map(|index| (ear(index), index)).min_by(|a, b| a.0.total_cmp(&b.0));
        match smallest {
            Some((area, index)) if count > FENCES || area < 1e-6 => outline.remove(index),
            _ => break,
        };
    }
    if outline.len() < 3 {
        return (fallback, CLOSED);
    }
    let sum = outline.iter().fold(Point { x: 0.0, z: 0.0 }, |sum, &at| sum + at);
    let origin = (sum * (1.0 / outline.len() as f64)).rounded();
    let mut fences = [Vec2::ZERO; FENCES];
    for (fence, (&start, &end)) in fences.iter_mut().zip(outline.iter().zip(outline.iter().cycle().skip(1))) {
        let along = (end - start) * (1.0 / (end - start).length());
        let room = along.cross(Point::from(origin) - start) - INSET;
        if room < INSET {
            return (origin, CLOSED);
        }
        *fence = (Point { x: along.z, z: -along.x } * (1.0 / room)).rounded();
    }
    (origin, fences)
}
