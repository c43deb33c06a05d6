//! The timetable of a lift or a boat. Its place follows from the tick alone, so nothing about it is ever sent.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// It goes from its first stop through the others to its last, and back. It waits at both ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voyage {
    /// Where the middle of its deck passes.
    pub stops: Vec<Vec3>,
    /// The ticks from one end to the other.
    pub ticks: u32,
    /// The ticks that it waits at each.
    pub pause: u32,
}

impl Voyage {
    /// Metres from one end to the other.
    pub fn length(stops: &[Vec3]) -> f32 {
        stops.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
    }

    /// The ticks since it last came to an end, and whether that was the last stop.
    fn phase(&self, tick: u64) -> (u64, bool) {
        let half = (u64::from(self.ticks) + u64::from(self.pause)).max(1);
        // Clients know only the low bits of a tick.
        let tick = u64::from(tick as u32);
        (tick % half, tick / half % 2 == 1)
    }

    /// The ticks until it next leaves. It is 0 under way.
    pub fn waits(&self, tick: u64) -> u64 {
        u64::from(self.pause).saturating_sub(self.phase(tick).0)
    }

    /// Where the middle of its deck is at the end of a tick.
    pub fn place(&self, tick: u64) -> Vec3 {
        let (phase, is_returning) = self.phase(tick);
        let share = phase.saturating_sub(self.pause.into()) as f32 / self.ticks.max(1) as f32;
        let mut left = Self::length(&self.stops) * if is_returning { 1.0 - share } else { share };
        for leg in self.stops.windows(2) {
            let length = leg[0].distance(leg[1]);
            if left < length {
                return leg[0] + (leg[1] - leg[0]) * (left / length);
            }
            left -= length;
        }
        self.stops.last().copied().unwrap_or_default()
    }
}
