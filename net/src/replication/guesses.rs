//! How wrong each guess is that a client could hold of an entity.
//!
//! A client guesses from what it was last told, so its guess follows from the tick at which that was. The ticks
//! of one run or one curve give the same guess, so a few guesses stand for all the ticks of four seconds.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;
use throng_schema::Pose;

use super::{
    motion::{Velocity, radians},
    tolerance::{Errors, LANES, ROUNDING, TOLERANCES, code},
};

/// A guess counts as being as wrong as it will be in this many ticks, since a correction takes as long to show.
const LOOKAHEAD: f32 = 3.0;
/// The newest guess stands for further ticks while it would be within so many metres, so many ticks on.
const SAME: (f32, f32) = (0.02, 6.0);
/// The same metres on a curve, whose rounding would otherwise make many guesses of one.
const SAME_CURVE: f32 = 0.05;
/// The newest guess of a moving entity stands for this many ticks at most, since a rounded heading drifts.
const LONGEST: u32 = 60;
/// A guess is too wrong for anyone so many ticks after it ended, and is forgotten after so many.
const OLDEST: (u32, u32) = (96, 120);
/// Metres from which two guesses have nothing in common.
const FAR_APART: f32 = 8.0;
/// A client ends a fall at the ground by itself, so such a guess is only this many metres off. That halves what
/// jumps cost a crowd. It is not 0, since the fall may have ended on a deck or in water.
const LANDED: f32 = 0.12;
/// The share of an error in a jumper's height that counts. Where bytes are short, a far hop is then passed over.
const HOP: f32 = 0.45;
/// Facing the opposite way counts as being this many metres off.
const ABOUT_FACE: f32 = 0.5;

/// In place of a guess's turn, since judging waits for memory and a larger guess would slow it.
const FALLS: i16 = i16::MIN;

fn turn_of(velocity: Velocity) -> i16 {
    if velocity.is_falling() { FALLS } else { velocity.headings_a_tick() }
}

#[derive(Clone, Copy)]
struct Guess {
    position: Vec3,
    step: Vec3,
    rotation: Vec2,
    facing: u16,
    /// Headings a tick, or [`FALLS`].
    turn: i16,
    /// The last tick whose update gives it.
    until: u32,
}

impl Guess {
    fn new(pose: Pose, velocity: Velocity, step: Vec3, until: u32) -> Self {
        let turn = velocity.headings_a_tick();
        // A turn is at most 7 degrees, for which these series are exact to a float's last bit or two.
        let (angle, squared) = (radians(turn.into()), radians(turn.into()).powi(2));
        let rotation = Vec2::new(
            1.0 - squared * (0.5 - squared / 24.0),
            angle * (1.0 - squared * (1.0 / 6.0 - squared / 120.0)),
        );
        Self { position: pose.position, step, rotation, facing: pose.facing, turn: turn_of(velocity), until }
    }

    #[inline]
    fn advance(&mut self, ticks: u32, gravity: f32, ground: Option<f32>) {
        if self.turn == 0 {
            self.position += self.step * ticks as f32;
            return;
        }
        if self.turn == FALLS {
            let ticks = ticks as f32;
            self.position += self.step * ticks - Vec3::Y * (gravity * ticks * (ticks + 1.0) / 2.0);
            self.step.y -= gravity * ticks;
            if let Some(ground) = ground.filter(|&ground| self.position.y < ground - LANDED) {
                (self.position.y, self.step.y, self.turn) = (ground - LANDED, 0.0, 0);
            }
            return;
        }
        for _ in 0..ticks {
            let way = self.rotation.rotate(Vec2::new(self.step.z, self.step.x));
            (self.step.z, self.step.x) = (way.x, way.y);
            self.position += self.step;
            self.facing = self.facing.wrapping_add_signed(self.turn);
        }
    }

    #[inline]
    fn squared_error(&self, pose: Pose, step: Vec3, lookahead: f32, weight: Vec3) -> f32 {
        let off = (self.position - pose.position) * weight;
        let askew = f32::from(self.facing.wrapping_sub(pose.facing) as i16) * (ABOUT_FACE / 32_768.0);
        off.length_squared()
            .max((off + (self.step - step) * weight * lookahead).length_squared())
            .max(askew * askew)
    }
}

/// Oldest first.
pub(super) struct Guesses {
    list: SmallVec<[Guess; LANES + 1]>,
    /// The tick that they have been advanced to.
    tick: u32,
    /// When the newest began.
    began: u32,
    /// When it was last found to have settled. Updates before that may have been coarse.
    settled: u32,
}

impl Guesses {
    /// Of an entity of which every client has this pose and velocity, as of `tick`.
    pub(super) fn new(pose: Pose, velocity: Velocity, tick: u32) -> Self {
        Self {
            list: [Guess::new(pose, velocity, velocity.step(), tick)].into_iter().collect(),
            tick,
            began: tick,
            settled: 0,
        }
    }

    /// Compares them with the truth, and adds the guess that an update of this tick gives.
    #[inline]
    pub(super) fn judge(
        &mut self,
        pose: Pose,
        velocity: Velocity,
        gravity: f32,
        settles: bool,
        now: u32,
    ) -> Errors {
        self.settled = if settles { now } else { self.settled };
        let ticks = now - std::mem::replace(&mut self.tick, now);
        let ground = (!velocity.is_falling()).then_some(pose.position.y);
        self.list.iter_mut().for_each(|guess| guess.advance(ticks, gravity, ground));
        let step = if velocity.is_still() { Vec3::ZERO } else { velocity.step() };
        let newest = self.list.last_mut().expect("the newest never goes");
        let holds = !settles
            && newest.turn == turn_of(velocity)
            && (newest.step == Vec3::ZERO) == velocity.is_still()
            && (velocity.is_still() || now - self.began < LONGEST)
            && newest.squared_error(pose, step, SAME.1, Vec3::ONE)
                < if matches!(newest.turn, 0 | FALLS) { SAME.0 * SAME.0 } else { SAME_CURVE * SAME_CURVE };
        newest.until = now - u32::from(!holds);
        if self.list.len() > 1 && now - self.list[0].until > OLDEST.1 {
            self.list.remove(0);
        }
        if !holds {
            self.began = now;
            self.make_room();
            self.list.push(Guess::new(pose, velocity, step, now));
        }
        let (mut errors, weight) =
            (Errors::default(), Vec3::ONE.with_y(if velocity.is_falling() { HOP } else { 1.0 }));
        for (lane, guess) in self.list[..self.list.len() - 1].iter().enumerate() {
            let ended = (now - guess.until).min(OLDEST.1);
            let drift = match ended {
                _ if ended >= OLDEST.0 => i8::MAX as u8,
                _ if guess.until < self.settled => code(ROUNDING * ROUNDING),
                _ if guess.step == Vec3::ZERO => 0,
                _ => TOLERANCES.0 + (ended / 2) as u8,
            };
            errors.set(
                lane,
                code(guess.squared_error(pose, step, LOOKAHEAD, weight)).max(drift),
                now - ended,
            );
        }
        errors
    }

    pub(super) fn are_all_right(&self) -> bool {
        self.list.len() == 1
    }

    /// Hands the ticks of one guess to the one before it, where that makes the least difference.
    fn make_room(&mut self) {
        if self.list.len() > LANES {
            let list = &mut self.list;
            let harm = |at: usize| {
                let (older, newer) = (&list[at - 1], &list[at]);
                let apart = older.squared_error(
                    Pose { position: newer.position, facing: older.facing },
                    newer.step,
                    SAME.1,
                    Vec3::ONE,
                );
                apart.min(FAR_APART * FAR_APART).sqrt() * (newer.until - older.until) as f32
                    / (1 + list[list.len() - 1].until - newer.until) as f32
            };
            // The bits of a float that is not negative sort as it does.
            let least = (1..list.len()).min_by_key(|&at| harm(at).to_bits()).expect("there are several");
            list[least - 1].until = list.remove(least).until;
        }
    }
}
