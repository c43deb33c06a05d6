//! An entity's velocity, as its poses show it. Frames carry none, so any game's movement can be guessed.

use glam::{Vec3, Vec3Swizzles};

use super::motion::{FALLING, SPEED_BITS, SPEED_UNITS, TURN_BITS, TURN_UNIT, Velocity, radians};

/// An entity may move only once in this many ticks, as a strolling mob does, and still count as moving.
const LONGEST_STRIDE: u32 = 4;
/// Metres a tick from which a move is a teleport.
const TELEPORT: f32 = ((1 << SPEED_BITS) - 1) as f32 / SPEED_UNITS;
/// For this many ticks after a teleport, an update says that there was one.
const TELEPORT_TICKS: u32 = 60;
/// Metres a tick that one step from rest is believed to go on at. A longer one may be a single shove.
const SUDDEN: f32 = 0.4;
/// A rise of this many times one tick's gravity, all at once, is taken for a jump.
const TAKE_OFF: f32 = 5.0;
/// For this many ticks after a player's step came late, a tick without one is not taken for a stop.
const JITTER_TICKS: u32 = 300;

#[derive(Clone, Copy)]
pub(super) struct Gait {
    pub(super) velocity: Velocity,
    /// The tick of its last move.
    pub(super) stepped: u32,
    /// The tick of its last teleport, and a mark that goes round from 1 to 3.
    teleported: u32,
    mark: u8,
    /// Ticks from one move to the next, and the last such gap that was seen.
    stride: u8,
    gap: u8,
    /// As measured at its last move: metres and headings a tick.
    pace: f32,
    curve: i16,
    /// Its last rise, and whether that was by gravity less than the one before, or the start of a jump.
    rise: f32,
    was_falling: bool,
    jittery_until: u32,
}

impl Default for Gait {
    fn default() -> Self {
        let (velocity, gap) = (Velocity::default(), LONGEST_STRIDE as u8);
        Self {
            velocity,
            stepped: 0,
            teleported: 0,
            mark: 0,
            stride: 1,
            gap,
            pace: 0.0,
            curve: 0,
            rise: 0.0,
            was_falling: false,
            jittery_until: 0,
        }
    }
}

impl Gait {
    /// The mark of its last teleport, or 0 if that is long past.
    #[inline]
    pub(super) fn teleport(&self, now: u32) -> u8 {
        if now - self.teleported <= TELEPORT_TICKS { self.mark } else { 0 }
    }

    /// Takes a tick in which it moved. Gravity is in metres a tick squared.
    #[inline]
    pub(super) fn step(&mut self, moved: Vec3, gravity: f32, now: u32) {
        let gap = now - std::mem::replace(&mut self.stepped, now);
        if gap <= LONGEST_STRIDE && self.pace > 0.0 {
            // One long gap is a late input. Two in a row are a longer stride.
            self.stride = (gap as u8).min(std::mem::replace(&mut self.gap, gap as u8));
            if gap == u32::from(self.stride) + 1 {
                self.jittery_until = now.saturating_add(JITTER_TICKS);
            }
        } else {
            (self.pace, self.rise) = (0.0, 0.0);
        }
        // A single such change is the brow of a hill, and only a repeated one is a fall.
        let change = moved.y - std::mem::replace(&mut self.rise, moved.y);
        let (falls, jumps) =
            ((change + gravity).abs() < 0.1 * gravity, change.min(moved.y) > TAKE_OFF * gravity);
        let jumps = jumps && moved.y > moved.xz().length() / 2.0 && self.stride == 1;
        let is_falling = std::mem::replace(&mut self.was_falling, falls || jumps) && falls || jumps;
        let (step, before) = (moved / f32::from(self.stride), std::mem::take(&mut self.velocity));
        let (pace, curve) = (step.length(), std::mem::take(&mut self.curve));
        if pace >= TELEPORT || pace.is_nan() {
            (self.teleported, self.mark, self.pace) = (now, self.mark % 3 + 1, 0.0);
            return;
        }
        if pace > SUDDEN.max(2.0 * std::mem::replace(&mut self.pace, pace)) {
            return;
        }
        let heading = heading_of(step.x, step.z);
        if !before.is_still() {
            self.curve = heading.wrapping_sub(before.heading) as i16 / i16::from(self.stride);
        }
        // A single change of direction is a corner, and only a repeated one is a curve.
        let steady = self.curve.abs_diff(curve) <= self.curve.unsigned_abs() / 2;
        let most = f32::from((1u8 << (TURN_BITS - 1)) - 1);
        let turn =
            if steady { (f32::from(self.curve) / f32::from(TURN_UNIT)).clamp(-most, most) } else { 0.0 };
        self.velocity = Velocity {
            heading,
            speed: (step.xz().length() * SPEED_UNITS + 0.5) as u16,
            turn: if is_falling { FALLING } else { (turn + 0.5f32.copysign(turn)) as i8 },
            climb: (step.y * SPEED_UNITS + 0.5f32.copysign(step.y)) as i16,
        };
    }

    /// The tick in which not having moved again means that it has stopped.
    #[inline]
    pub(super) fn overdue(&self) -> u32 {
        self.stepped + u32::from(self.stride) + u32::from(self.stepped < self.jittery_until)
    }

    /// Takes a tick in which it did not move, and says whether that shows it to have stopped.
    #[inline]
    pub(super) fn pause(&mut self, now: u32) -> bool {
        // At the top of a jump on the spot, it may not move for one tick.
        let stops =
            !self.velocity.is_still() && now >= self.overdue() + u32::from(self.velocity.is_falling());
        if stops {
            self.velocity = Velocity::default();
        }
        stops
    }
}

/// To within one heading. The library's arctangent took a tenth of the time of judging a world's guesses.
#[inline]
fn heading_of(x: f32, z: f32) -> u16 {
    let ratio = x.abs().min(z.abs()) / x.abs().max(z.abs()).max(f32::MIN_POSITIVE);
    // Abramowitz and Stegun, 4.4.49.
    let series = [-0.085_133, 0.180_141, -0.330_299_5, 0.999_866]
        .iter()
        .fold(0.020_835_1, |sum, term| sum * ratio * ratio + term);
    let eighth = (ratio * series / radians(1.0) + 0.5) as u16;
    let quarter = if x.abs() > z.abs() { 0x4000 - eighth } else { eighth };
    let half = if z < 0.0 { 0x8000 - quarter } else { quarter };
    if x < 0.0 { half.wrapping_neg() } else { half }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_heading_is_found_from_its_direction() {
        for heading in 0..=u16::MAX {
            let (x, z) = radians(heading.into()).sin_cos();
            assert_eq!(heading_of(0.2 * x, 0.2 * z), heading);
        }
        assert_eq!(heading_of(0.0, 0.0), 0);
    }

    /// The speed that is believed after each tick, in which it moved a sixth of a metre or stood.
    fn speeds(ticks: &str) -> Vec<u16> {
        let mut gait = Gait::default();
        let speeds = (1..).zip(ticks.chars()).map(|(now, tick)| {
            match tick {
                '>' => gait.step(Vec3::X / 6.0, 0.02, now),
                _ => drop(gait.pause(now)),
            }
            gait.velocity.speed
        });
        speeds.collect()
    }

    #[test]
    fn a_stop_shows_at_once_and_a_slow_stride_is_learnt() {
        assert_eq!(speeds(">>>.."), [171, 171, 171, 0, 0]);
        assert_eq!(speeds(">..>..>...")[3..], [57, 57, 57, 57, 57, 57, 0]);
    }

    #[test]
    fn a_jump_is_known_at_once_and_a_fall_in_its_second_tick() {
        let falling = |rises: &[f32]| {
            let mut gait = Gait::default();
            let steps = (1..).zip(rises).map(|(now, &rise)| {
                gait.step(Vec3::new(0.16, rise, 0.0), 0.02, now);
                u8::from(gait.velocity.is_falling())
            });
            Vec::from_iter(steps)
        };
        assert_eq!(falling(&[0.0, 0.22, 0.2, 0.18, 0.0, 0.0]), [0, 1, 1, 1, 0, 0]);
        assert_eq!(falling(&[0.0, -0.02, -0.02, -0.04, -0.06, -0.08]), [0, 0, 0, 0, 1, 1]);
    }

    #[test]
    fn after_one_late_step_another_is_no_stop() {
        assert_eq!(speeds(">>>.>>.>>..")[3..], [0, 171, 171, 171, 171, 171, 171, 0]);
    }
}
