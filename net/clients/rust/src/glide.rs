//! Smooth motion from updates that come every tick or every few seconds.
//!
//! Each update starts a glide from where the entity is being shown to where it now is, timed to end a
//! little after the next update is due. A fixed delay would have to be as long as the rarest updates,
//! and guessing ahead walks entities through walls.

use throng_schema::Pose;

/// Anything faster, in metres a tick, was a teleport and is shown as one.
const TELEPORT: f32 = 2.0;
/// An entity that comes near has a lag to make up, and does so at this many times its own speed.
const CATCH_UP: f32 = 2.5;
/// Metres a tick: one that has stopped still makes up its lag.
const LEAST_SPEED: f32 = 0.1;
/// A glide lasts this many of the gaps between updates, so that a late one finds it still moving.
const SLACK: f32 = 1.25;
/// An entity may itself move only once in this many ticks, as a strolling mob does.
const STRIDE: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Glide {
    from: Pose,
    pub(crate) to: Pose,
    /// The tick of the update that began it.
    began: u32,
    ticks: f32,
}

impl Glide {
    pub(crate) fn still(pose: Pose, tick: u32) -> Self {
        Self { from: pose, to: pose, began: tick, ticks: 1.0 }
    }

    /// Takes an update, after which the next is due in `period` ticks. The move cannot have been
    /// waiting to be told for more than `lap` ticks.
    pub(crate) fn aim(&mut self, pose: Pose, tick: u32, period: u8, lap: u8) {
        if pose == self.to {
            return;
        }
        // After a rest the gap says nothing of the speed. The margin is for lost packets.
        let gap = tick.wrapping_sub(self.began).clamp(1, 2 * u32::from(lap) + 5) as f32;
        let moved = pose.position.distance(self.to.position);
        if moved > TELEPORT * gap {
            *self = Self::still(pose, tick);
            return;
        }
        let (from, interval) = (self.at(tick, 0.0), f32::from(period).max(gap.min(STRIDE)));
        let speed = (moved / gap).max(LEAST_SPEED);
        let catching_up = pose.position.distance(from.position) / (speed * CATCH_UP);
        *self = Self { from, to: pose, began: tick, ticks: (interval * SLACK + 1.0).max(catching_up) };
    }

    pub(crate) fn at(&self, tick: u32, ticks_later: f32) -> Pose {
        let part = (tick.wrapping_sub(self.began) as f32 + ticks_later) / self.ticks;
        if part >= 1.0 {
            return self.to;
        }
        let part = part.max(0.0);
        let turn = f32::from(self.to.facing.wrapping_sub(self.from.facing) as i16);
        Pose {
            position: self.from.position.lerp(self.to.position, part),
            facing: self.from.facing.wrapping_add_signed((turn * part) as i16),
        }
    }
}
