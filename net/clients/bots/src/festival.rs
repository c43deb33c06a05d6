//! Movement like that of players, who are harder to guess than runners on smooth arcs.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::Vec2;
use throng_client::Step;
use throng_terrain::{direction_of, heading_of};

const TICKS_A_SECOND: f32 = 30.0;
const QUARTER_TURN: i16 = 0x4000;
/// Two radians a second, in headings a tick.
const SHARPEST_CURVE: i16 = (2.0 / TAU * 65_536.0 / TICKS_A_SECOND) as i16;
/// From 0.2 to 0.5 s.
const DODGE_TICKS: std::ops::RangeInclusive<u8> = 6..=15;

#[derive(Clone, Copy)]
enum Mode {
    Stand,
    Run,
    Steer { curve: i16 },
    Dodge { ticks_left: u8 },
}

/// The movement of the festival workload: it stands, runs, steers and dodges, each for a random time.
pub struct Festival {
    heading: u16,
    mode: Mode,
    ticks_left: f32,
}

impl Festival {
    /// Begins facing that way.
    pub fn new(heading: u16) -> Self {
        Self { heading, mode: Mode::Stand, ticks_left: 0.0 }
    }

    /// One tick's step from `place`. It turns back at the edge of a square round the origin.
    pub fn step(&mut self, place: Vec2, half_side: f32, random: &mut Rng) -> Step {
        self.ticks_left -= 1.0;
        while self.ticks_left < 0.0 {
            self.draw_mode(random);
        }
        match &mut self.mode {
            Mode::Stand => return (self.heading, 0),
            Mode::Run => {}
            Mode::Steer { curve } => self.heading = self.heading.wrapping_add_signed(*curve),
            Mode::Dodge { ticks_left } => {
                *ticks_left -= 1;
                if *ticks_left == 0 {
                    (*ticks_left, self.heading) = (random.u8(DODGE_TICKS), self.heading ^ 0x8000);
                }
            }
        }
        self.heading = turned_back(self.heading, place, half_side);
        (self.heading, u8::MAX)
    }

    fn draw_mode(&mut self, random: &mut Rng) {
        let mean_seconds;
        (self.mode, mean_seconds) = match random.u8(..100) {
            0..15 => (Mode::Stand, 2.0),
            15..55 => {
                self.heading = self.heading.wrapping_add_signed(random.i16(-QUARTER_TURN..=QUARTER_TURN));
                (Mode::Run, 1.5)
            }
            55..90 => (Mode::Steer { curve: random.i16(-SHARPEST_CURVE..=SHARPEST_CURVE) }, 1.0),
            _ => (Mode::Dodge { ticks_left: random.u8(DODGE_TICKS) }, 1.5),
        };
        self.ticks_left -= mean_seconds * TICKS_A_SECOND * (1.0 - random.f32()).ln();
    }
}

/// The heading, reflected if its next step could leave the square. That keeps a crowd spread evenly.
pub fn turned_back(heading: u16, place: Vec2, half_side: f32) -> u16 {
    let way = direction_of(heading);
    let leaving = (place * way.signum()).cmpgt(Vec2::splat(half_side - 0.2));
    if leaving.any() { heading_of(Vec2::select(leaving, -way, way)) } else { heading }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_spends_its_time_as_the_workload_says_and_keeps_to_the_square() {
        let (mut festival, mut random, mut place) = (Festival::new(0), Rng::with_seed(1), Vec2::ZERO);
        let mut ticks = [0.0f32; 4];
        for _ in 0..400_000 {
            let (heading, pace) = festival.step(place, 30.0, &mut random);
            place += direction_of(heading) * f32::from(pace) / 255.0 / 6.0;
            assert!(place.abs().max_element() < 30.0);
            ticks[match festival.mode {
                Mode::Stand => 0,
                Mode::Run => 1,
                Mode::Steer { .. } => 2,
                Mode::Dodge { .. } => 3,
            }] += 1.0;
        }
        for (ticks, chance_by_seconds) in ticks.into_iter().zip([0.3, 0.6, 0.35, 0.15]) {
            assert!((ticks / 400_000.0 - chance_by_seconds / 1.4).abs() < 0.02, "{ticks}");
        }
    }
}
