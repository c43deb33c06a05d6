//! Ways of getting about.

use std::collections::VecDeque;

use fastrand::Rng;
use glam::{Vec3, Vec3Swizzles};
use throng_terrain::{Spot, Terrain, heading_of};

/// A corner counts as reached within this many metres.
const ARRIVED: f32 = 0.02;
/// Ticks without progress after which a route is given up.
const STUCK_TICKS: u8 = 20;
/// Metres within which a roamer picks its next goal.
const ROAM_RADIUS: f32 = 30.0;
/// The sharpest curve of a runner, in headings a tick: a circle in about six seconds.
const CURVE: i16 = 360;

/// A heading and a pace.
pub(crate) type Step = (u16, u8);

/// Follows a path, corner by corner.
#[derive(Default)]
pub(crate) struct Route {
    corners: VecDeque<Vec3>,
    last: Vec3,
    stuck: u8,
}

impl Route {
    pub(crate) fn plan(&mut self, terrain: &Terrain, from: Spot, to: Spot) {
        (self.corners, self.stuck) = (terrain.path(from, to).corners.into(), 0);
    }

    /// The next step, which stops on a corner and so never cuts it. `None` at the end.
    pub(crate) fn follow(&mut self, here: Vec3, stride: f32) -> Option<Step> {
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

    /// Goes from one random place to the next.
    pub(super) fn roam(
        &mut self,
        terrain: &Terrain,
        here: Spot,
        stride: f32,
        random: &mut Rng,
    ) -> Option<Step> {
        self.follow(here.position, stride).or_else(|| {
            self.plan(terrain, here, terrain.scatter(here, ROAM_RADIUS, [random.f32(), random.f32()]));
            self.follow(here.position, stride)
        })
    }
}

/// Runs at full speed, turning as it goes, and turns away from walls.
#[derive(Default)]
pub(super) struct Runner {
    heading: u16,
    curve: i16,
    last: Option<Vec3>,
}

impl Runner {
    pub(super) fn run(&mut self, here: Vec3, stride: f32, random: &mut Rng) -> Step {
        let moved = self.last.replace(here).map(|last| last.distance(here));
        // Not moving at all may be a skipped step, so it is trusted only now and then.
        if moved.is_none_or(|moved| moved < 0.9 * stride && (moved > 0.0 || random.u8(..4) == 0)) {
            self.heading = random.u16(..);
        }
        if moved.is_none() || random.u8(..64) == 0 {
            self.curve = random.i16(-CURVE..=CURVE);
        }
        self.heading = self.heading.wrapping_add_signed(self.curve);
        (self.heading, u8::MAX)
    }
}
