//! Ground that hurts.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_schema::Pose;
use throng_terrain::direction_of;

use crate::Area;

/// Metres that a player keeps from a hazard's edge.
const MARGIN: f32 = 0.7;

/// A hazard in view.
#[derive(Clone, Copy)]
pub struct Hazard<'a> {
    pub(crate) name: &'a str,
    pub(crate) area: &'a Area,
    /// Its centre, and the way that a cone or a line points.
    pub(crate) pose: Pose,
}

impl Hazard<'_> {
    /// The shortest way out of it, from a place that is in it or at its edge.
    pub fn way_out(&self, place: Vec3) -> Option<Vec2> {
        let (way, ahead) = ((place - self.pose.position).xz(), direction_of(self.pose.facing));
        let (along, side) = (way.dot(ahead), way.dot(ahead.perp()));
        let aside = ahead.perp() * side.signum();
        match (self.area.width, self.area.angle) {
            _ if place.distance(self.pose.position) > self.area.radius + MARGIN => None,
            (Some(width), _) => (side.abs() < width / 2.0 + MARGIN && along > -MARGIN).then_some(aside),
            (_, Some(angle)) if along + MARGIN < libm::cosf(angle.to_radians() / 2.0) * way.length() => None,
            _ => Some(way.try_normalize().filter(|_| way.length() > 0.5).unwrap_or(aside)),
        }
    }
}
