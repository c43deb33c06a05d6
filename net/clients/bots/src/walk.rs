//! Ways of getting about.

use fastrand::Rng;
use glam::Vec3;
use throng_client::{Route, Step};
use throng_terrain::{Spot, Terrain};

/// Metres within which a roamer picks its next goal.
const ROAM_RADIUS: f32 = 30.0;
/// The sharpest curve of a runner, in headings a tick: a circle in about six seconds.
const CURVE: i16 = 360;

/// Goes from one random place to the next.
pub(super) fn roam(
    route: &mut Route,
    terrain: &Terrain,
    here: Spot,
    stride: f32,
    random: &mut Rng,
) -> Option<Step> {
    route.follow(here.position, stride).or_else(|| {
        route.plan(terrain, here, terrain.scatter(here, ROAM_RADIUS, [random.f32(), random.f32()]));
        route.follow(here.position, stride)
    })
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
