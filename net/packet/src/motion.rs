//! Where an entity is, and the guess of how it goes on.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use throng_schema::Pose;

/// A guess stops after this many ticks. The server corrects it before that, if it has the bytes.
const GUESS_TICKS: i32 = 180;

/// A speed or a climb counts these to a metre a tick.
pub const SPEED_UNITS: f32 = 1024.0;
/// Headings a tick in one unit of turn.
pub const TURN_UNIT: i16 = 40;
pub const SPEED_BITS: u32 = 11;
pub const TURN_BITS: u32 = 6;
/// In place of a turn: it goes straight, and gravity lessens its climb before each step.
pub const FALLING: i8 = -(1 << (TURN_BITS - 1));

/// How an entity moves in a tick. The default stands still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Velocity {
    /// The direction of its last step, as [`Pose::facing`] counts.
    pub heading: u16,
    pub speed: u16,
    /// By which the heading and the facing change before each step.
    pub turn: i8,
    pub climb: i16,
}

impl Velocity {
    /// Whether it goes nowhere.
    #[inline]
    pub fn is_still(self) -> bool {
        self.speed == 0 && self.climb == 0 && !self.is_falling()
    }

    /// Whether it is in a jump or a fall.
    #[inline]
    pub fn is_falling(self) -> bool {
        self.turn == FALLING
    }

    #[inline]
    pub fn headings_a_tick(self) -> i16 {
        if self.is_falling() { 0 } else { i16::from(self.turn) * TURN_UNIT }
    }

    /// Its last step, in metres.
    #[inline]
    pub fn step(self) -> Vec3 {
        let way = Vec2::from_angle(radians(self.heading.into())) * f32::from(self.speed);
        Vec3::new(way.y, self.climb.into(), way.x) / SPEED_UNITS
    }
}

#[inline]
pub fn radians(headings: f32) -> f32 {
    headings * (TAU / 65_536.0)
}

/// What a packet says of an entity's place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// Where it was, `age` ticks before the packet's tick.
    pub pose: Pose,
    /// How it goes on from there.
    pub velocity: Velocity,
    /// Not zero for an entity that moves only in some ticks, and has not moved in this one.
    pub age: u8,
    /// Not zero if it has lately teleported, and then different from the time before. Only the exact form says.
    pub teleport: Option<u8>,
    /// The metres that x and z are multiples of.
    pub rounding: f32,
    /// Metres a tick squared, if it is falling.
    pub gravity: f32,
}

impl Motion {
    /// Whether its place is right to 1/128 m on each axis.
    pub fn is_exact(&self) -> bool {
        self.teleport.is_some()
    }

    /// The guess for that many ticks after the packet's.
    pub fn guess(&self, ticks: i32) -> Pose {
        let (Pose { position, facing }, velocity) = (self.pose, self.velocity);
        let steps = ticks.min(GUESS_TICKS) + i32::from(self.age);
        if velocity.is_still() || steps == 0 {
            return self.pose;
        }
        let (turn, count) = (velocity.headings_a_tick(), steps as f32);
        // The steps are equal chords of a circle, so their sum is one chord.
        let half = radians(turn.into()) / 2.0;
        let chord = if turn == 0 { count } else { (half * count).sin() / half.sin() };
        let way = Vec2::from_angle(radians(velocity.heading.into()) + half * (count + 1.0));
        let way = way * chord * f32::from(velocity.speed);
        let fallen = if velocity.is_falling() { self.gravity * count * (count + 1.0) / 2.0 } else { 0.0 };
        Pose {
            position: position + Vec3::new(way.y, f32::from(velocity.climb) * count, way.x) / SPEED_UNITS
                - Vec3::Y * fallen,
            facing: facing.wrapping_add_signed(turn.wrapping_mul(steps as i16)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_is_the_sum_of_its_steps() {
        for turn in [0, 1, -17, 31, FALLING] {
            let mut velocity = Velocity { heading: 5000, speed: 171, turn, climb: 20 };
            let motion = Motion {
                pose: Pose::default(),
                velocity,
                age: 2,
                teleport: None,
                rounding: 0.0,
                gravity: 0.02,
            };
            let mut position = Vec3::ZERO;
            for step in 1..=52 {
                position.y -= if velocity.is_falling() { 0.02 * step as f32 } else { 0.0 };
                velocity.heading = velocity.heading.wrapping_add_signed(velocity.headings_a_tick());
                position += velocity.step();
            }
            assert!(motion.guess(50).position.abs_diff_eq(position, 1e-3));
            assert_eq!(motion.guess(50).facing, velocity.heading.wrapping_sub(5000));
        }
    }
}
