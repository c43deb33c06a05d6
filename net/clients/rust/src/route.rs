//! Walking along a path, a step each tick.

use std::collections::VecDeque;

use glam::{Vec3, Vec3Swizzles};
use throng_terrain::{Spot, Terrain, heading_of};

/// A corner counts as reached within this many metres.
const ARRIVED: f32 = 0.02;
/// Ticks without progress after which a route is given up.
const STUCK_TICKS: u8 = 20;

/// A heading and a pace.
pub type Step = (u16, u8);

/// Follows a path, corner by corner.
#[derive(Default)]
pub struct Route {
    corners: VecDeque<Vec3>,
    last: Vec3,
    stuck: u8,
}

impl Route {
    pub(crate) fn along(corners: Vec<Vec3>) -> Self {
        Self { corners: corners.into(), ..Self::default() }
    }

    /// Finds the way. To a far goal it finds the first part, at whose end it must be asked again.
    pub fn plan(&mut self, terrain: &Terrain, from: Spot, to: Spot) {
        (self.corners, self.stuck) = (terrain.path(from, to).corners.into(), 0);
    }

    /// The next step, which stops on a corner and so never cuts it. `None` at the end.
    pub fn follow(&mut self, here: Vec3, stride: f32) -> Option<Step> {
        self.stuck = if std::mem::replace(&mut self.last, here).distance(here) < ARRIVED / 4.0 {
            self.stuck + 1
        } else {
            0
        };
        if self.stuck >= STUCK_TICKS {
            *self = Self::default();
        }
        while self.corners.pop_front_if(|corner| corner.xz().distance(here.xz()) < ARRIVED).is_some() {}
        let way = self.corners.front()?.xz() - here.xz();
        Some((heading_of(way), (way.length() / stride * 255.0).ceil() as u8))
    }
}
