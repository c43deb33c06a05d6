//! The forms in which a packet gives a motion: exact, or coarse in fewer bits.

use glam::{UVec3, Vec3};
use throng_schema::{Pose, Scene, ValueError, limits::HEADROOM_METRES, movement::GRAVITY, varint};

use crate::{
    bits::{BitReader, WORD, Word, bit_length, low},
    motion::{FALLING, Motion, SPEED_BITS, TURN_BITS, Velocity},
};

pub const STEPS_A_METRE: f32 = 64.0;
const CLIMB_BITS: u32 = 12;
/// A coarse form has these bits of a fall's climb, without so many low ones.
const COARSE_CLIMB: (u32, u32) = (7, 3);
/// And its height over or under the basis, in these bits before the form's shift. Jumpers are left out of the basis,
/// or everyone on a level square would need bits for a height.
const OVERHANG_BITS: u32 = 8;
const HEADING_BITS: u32 = 12;
const FACING_BITS: u32 = 8;
const COARSE_FACING_BITS: u32 = 5;
const TELEPORT_BITS: u32 = 2;
const AGE_BITS: u32 = 3;

/// The nearest multiple of `1 << shift`, in those units.
#[inline]
fn rounded(value: u32, shift: u32) -> u32 {
    (value + (1 << shift >> 1)) >> shift
}

#[inline]
fn top(angle: u16, bits: u32) -> u32 {
    rounded(angle.into(), 16 - bits)
}

fn angle(reader: &mut BitReader<'_>, bits: u32) -> Result<u16, ValueError> {
    Ok((reader.take(bits)? << (16 - bits)) as u16)
}

/// Places as 64ths of a metre from the map's lowest corner, and the exact form.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    origin: Vec3,
    bits: UVec3,
    most: Vec3,
    /// Metres a tick squared.
    pub gravity: f32,
}

/// The exact form of a motion, but for its age.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Exact {
    place: Word,
    rest: Word,
}

const STILL_BITS: u32 = FACING_BITS + TELEPORT_BITS + 1;
/// The most bytes that the exact form takes, with one more bit after it.
pub const EXACT_BYTES: usize = 14;

impl Exact {
    #[inline]
    pub fn is_moving(self) -> bool {
        self.rest.bits() > STILL_BITS
    }

    #[inline]
    pub fn words(self, age: u32) -> [Word; 2] {
        [self.place, if self.is_moving() { self.rest.then(age, AGE_BITS) } else { self.rest }]
    }
}

impl Lattice {
    /// The scene must have passed its check.
    pub fn new(scene: &Scene) -> Self {
        let steps = (scene.bounds[1] - scene.bounds[0] + Vec3::Y * HEADROOM_METRES) * STEPS_A_METRE;
        let bits = steps.ceil().as_uvec3().map(bit_length);
        let gravity = GRAVITY / f32::from(scene.tick_hz.max(1)).powi(2);
        Self { gravity, origin: scene.bounds[0], bits, most: bits.map(|bits| (1 << bits) - 1).as_vec3() }
    }

    #[inline]
    pub fn steps(&self, position: Vec3) -> UVec3 {
        ((position - self.origin) * STEPS_A_METRE + 0.5).min(self.most).as_uvec3()
    }

    fn position(&self, steps: UVec3) -> Vec3 {
        self.origin + steps.as_vec3() / STEPS_A_METRE
    }

    #[inline]
    pub fn exact(&self, pose: Pose, velocity: Velocity, teleport: u8) -> Exact {
        let (steps, word) = (self.steps(pose.position), Word::default());
        let place = word.then(steps.x, self.bits.x).then(steps.y, self.bits.y).then(steps.z, self.bits.z);
        let rest = word.then(top(pose.facing, FACING_BITS), FACING_BITS).then(teleport, TELEPORT_BITS);
        if velocity.is_still() {
            return Exact { place, rest: rest.then(false, 1) };
        }
        let rest = rest.then(true, 1).then(top(velocity.heading, HEADING_BITS), HEADING_BITS);
        let rest = rest.then(velocity.speed, SPEED_BITS).then(velocity.turn as u8, TURN_BITS);
        Exact { place, rest: rest.then(velocity.climb as u16, CLIMB_BITS) }
    }

    fn read_exact(&self, reader: &mut BitReader<'_>) -> Result<Motion, ValueError> {
        let steps =
            UVec3::new(reader.take(self.bits.x)?, reader.take(self.bits.y)?, reader.take(self.bits.z)?);
        let pose = Pose { position: self.position(steps), facing: angle(reader, FACING_BITS)? };
        let teleport = Some(reader.take(TELEPORT_BITS)? as u8);
        let (rounding, gravity) = (1.0 / STEPS_A_METRE, self.gravity);
        if !reader.flag()? {
            return Ok(Motion { pose, velocity: Velocity::default(), age: 0, teleport, rounding, gravity });
        }
        let velocity = Velocity {
            heading: angle(reader, HEADING_BITS)?,
            speed: reader.take(SPEED_BITS)? as u16,
            turn: reader.signed(TURN_BITS)? as i8,
            climb: reader.signed(CLIMB_BITS)? as i16,
        };
        Ok(Motion { pose, velocity, age: reader.take(AGE_BITS)? as u8, teleport, rounding, gravity })
    }

    /// Reads the form of that precision. All but the exact one need the packet's basis.
    #[inline]
    pub(crate) fn read(
        &self,
        reader: &mut BitReader<'_>,
        precision: usize,
        basis: Option<&Basis>,
    ) -> Result<Motion, ValueError> {
        let Some(index) = precision.checked_sub(1) else { return self.read_exact(reader) };
        let (coarse, basis) = COARSE
            .get(index)
            .or((precision == FINE.0).then_some(&FINE.1))
            .zip(basis)
            .ok_or(ValueError::Range)?;
        let (mut steps, bits, shifts) = (basis.corner, coarse.bits(basis.span), coarse.shifts());
        for axis in (0..3).filter(|&axis| basis.span[axis] > 0) {
            let (bits, corner) = (bits[axis], rounded(basis.corner[axis], shifts[axis]));
            let past = low(reader.take(bits)?.wrapping_sub(corner).into(), bits) as u32;
            steps[axis] = (corner + past) << shifts[axis];
        }
        let heading = angle(reader, coarse.heading_bits)?;
        let (mut velocity, mut facing) =
            (Velocity { heading, speed: basis.speed, turn: 0, climb: 0 }, heading);
        if reader.flag()? {
            if !reader.flag()? {
                velocity.turn = coarse.read_turn(reader)?;
            } else if !reader.flag()? {
                velocity = Velocity::default();
            } else {
                (velocity.turn, velocity.speed) =
                    (coarse.read_turn(reader)?, reader.take(SPEED_BITS)? as u16);
                facing = angle(reader, COARSE_FACING_BITS)?;
            }
            if velocity.is_falling() {
                velocity.climb = (reader.signed(COARSE_CLIMB.0)? << COARSE_CLIMB.1) as i16;
                steps.y = steps.y.saturating_add_signed(reader.signed(OVERHANG_BITS - shifts.y)? << shifts.y);
            }
        }
        Ok(Motion {
            pose: Pose { position: self.position(steps), facing },
            velocity,
            age: 0,
            teleport: None,
            gravity: self.gravity,
            rounding: (1 << coarse.shift) as f32 / STEPS_A_METRE,
        })
    }
}

/// A precision below the exact one.
pub struct Coarse {
    /// Bits that are dropped from x and z.
    shift: u32,
    heading_bits: u32,
    turn_bits: u32,
    /// The least tolerance that it serves, in metres.
    pub tolerance: f32,
    /// Where this much is tolerated, an entity has its turn once in two to this power packets. Gaps are then shorter.
    pub period_bits: u32,
}

pub const COARSE: [Coarse; 4] = [
    Coarse { shift: 2, heading_bits: 8, turn_bits: 6, tolerance: 0.125, period_bits: 0 },
    Coarse { shift: 4, heading_bits: 7, turn_bits: 6, tolerance: 0.375, period_bits: 0 },
    Coarse { shift: 5, heading_bits: 6, turn_bits: 5, tolerance: 1.0, period_bits: 2 },
    Coarse { shift: 6, heading_bits: 5, turn_bits: 4, tolerance: 2.5, period_bits: 3 },
];
/// The precision after those: the exact place in few bits, for many in focus. No tolerance leads to it.
pub const FINE: (usize, Coarse) =
    (1 + COARSE.len(), Coarse { shift: 0, heading_bits: 8, turn_bits: 6, tolerance: 0.0, period_bits: 0 });
/// Heights are never rounded to more than half a metre, since they tell storeys apart.
const HEIGHT_SHIFT: u32 = 5;

/// Of a precision, which counts from the exact one.
#[inline]
pub fn period_bits(precision: usize) -> u32 {
    COARSE.get(precision.wrapping_sub(1)).map_or(0, |coarse| coarse.period_bits)
}

impl Coarse {
    #[inline]
    fn shifts(&self) -> UVec3 {
        UVec3::new(self.shift, self.shift.min(HEIGHT_SHIFT), self.shift)
    }

    #[inline]
    fn bits(&self, span: UVec3) -> UVec3 {
        UVec3::select(span.cmpeq(UVec3::ZERO), UVec3::ZERO, ((span >> self.shifts()) + 1).map(bit_length))
    }

    fn read_turn(&self, reader: &mut BitReader<'_>) -> Result<i8, ValueError> {
        Ok((reader.signed(self.turn_bits)? << (TURN_BITS - self.turn_bits)) as i8)
    }

    /// The form for any basis of this span and speed, unless that would be too long to be worth it.
    #[inline]
    pub fn word(&self, basis: &Basis, steps: UVec3, facing: u16, velocity: Velocity) -> Option<Word> {
        let (bits, shifts, dropped) = (self.bits(basis.span), self.shifts(), TURN_BITS - self.turn_bits);
        let most = (1 << (self.turn_bits - 1)) - 1;
        let turn = ((velocity.turn + (1 << dropped >> 1)) >> dropped).clamp(-most, most);
        let turn = if velocity.is_falling() { FALLING >> dropped } else { turn };
        let strafes =
            (facing.wrapping_sub(velocity.heading) as i16).unsigned_abs() > 1 << (16 - COARSE_FACING_BITS);
        let (word, turn) = (Word::default(), turn as u8);
        let (heading, how) = if velocity.speed == 0 && !velocity.is_falling() {
            (facing, word.then(0b011u8, 3))
        } else if strafes || velocity.speed.abs_diff(basis.speed) > 1 {
            let word = word.then(0b111u8, 3).then(turn, self.turn_bits).then(velocity.speed, SPEED_BITS);
            (velocity.heading, word.then(top(facing, COARSE_FACING_BITS), COARSE_FACING_BITS))
        } else if turn != 0 {
            (velocity.heading, word.then(0b01u8, 2).then(turn, self.turn_bits))
        } else {
            (velocity.heading, word.then(false, 1))
        };
        let (mut steps, mut how) = (steps, how);
        if velocity.is_falling() {
            let climb = (i32::from(velocity.climb) + (1 << COARSE_CLIMB.1 >> 1)) >> COARSE_CLIMB.1;
            let height = steps.y;
            steps.y = height.clamp(basis.corner.y, basis.corner.y + basis.span.y);
            let read = if basis.span.y == 0 { steps.y } else { rounded(steps.y, shifts.y) << shifts.y };
            let overhang = (height as i32 - read as i32 + (1 << shifts.y >> 1)) >> shifts.y;
            for (value, bits) in [(climb, COARSE_CLIMB.0), (overhang, OVERHANG_BITS - shifts.y)] {
                how = (value.unsigned_abs() < 1 << (bits - 1)).then(|| how.then(value as u16, bits))?;
            }
        }
        (bits.element_sum() + self.heading_bits + how.bits() <= WORD).then(|| {
            let place =
                (0..3).fold(word, |word, axis| word.then(rounded(steps[axis], shifts[axis]), bits[axis]));
            place.then(top(heading, self.heading_bits), self.heading_bits).join(how)
        })
    }
}

/// What a packet's coarse forms leave out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Basis {
    /// A box that holds all their places. They have only the low bits of each.
    pub corner: UVec3,
    pub span: UVec3,
    /// The speed that most have.
    pub speed: u16,
}

impl Basis {
    pub fn write(&self, out: &mut Vec<u8>) {
        let numbers =
            self.corner.to_array().into_iter().chain(self.span.to_array()).chain([self.speed.into()]);
        numbers.for_each(|number| varint::write(out, number.into()));
    }

    pub(crate) fn read(mut number: impl FnMut(u32) -> Result<u32, ValueError>) -> Result<Self, ValueError> {
        let mut three = || Ok::<_, ValueError>(UVec3::new(number(20)?, number(20)?, number(20)?));
        Ok(Self { corner: three()?, span: three()?, speed: number(SPEED_BITS)? as u16 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bits::write_words;

    #[test]
    fn every_form_reads_back_to_its_precision_on_the_largest_map() {
        let size = Vec3::from(throng_schema::limits::MAP_METRES);
        let lattice = Lattice::new(&Scene::new("large", [-size / 2.0, size / 2.0], 80.0, 100.0));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut share = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
            let (corner, span) = ((share() - 0.5) * size * 0.9, share() * Vec3::new(100.0, 4.0, 100.0));
            let edge = rng.choice([Vec3::ZERO, Vec3::ONE, Vec3::new(rng.clone().f32(), 0.5, 0.2)]).unwrap();
            let pose = Pose { position: corner + span * edge, facing: rng.u16(..) };
            let corner_steps = lattice.steps(corner);
            let basis =
                Basis { corner: corner_steps, span: lattice.steps(corner + span) - corner_steps, speed: 171 };
            let (heading, speed) = (rng.choice([pose.facing, 9]).unwrap(), rng.choice([171, 2047]).unwrap());
            let moving = Velocity { heading, speed, turn: rng.choice([0, -31, 31]).unwrap(), climb: -2047 };
            let falling = Velocity { turn: FALLING, climb: rng.i16(-600..600), ..moving };
            let velocity = rng.choice([moving, falling, Velocity::default()]).unwrap();
            for precision in 0..=FINE.0 {
                let (mut out, coarse) =
                    (Vec::new(), precision.checked_sub(1).map(|index| COARSE.get(index).unwrap_or(&FINE.1)));
                match coarse.map(|it| it.word(&basis, lattice.steps(pose.position), pose.facing, velocity)) {
                    None => write_words(&mut out, &lattice.exact(pose, velocity, 3).words(4)),
                    Some(Some(word)) => write_words(&mut out, &[word]),
                    Some(None) => continue,
                }
                let read = lattice.read(&mut BitReader::new(&out), precision, Some(&basis)).unwrap();
                let step = read.rounding;
                assert!(
                    read.pose.position.abs_diff_eq(pose.position, step / 2.0 + 0.01),
                    "{read:?} {pose:?}"
                );
                assert!((read.pose.facing.wrapping_sub(pose.facing) as i16).abs() <= 3 << 10);
                assert!(
                    read.velocity.speed == velocity.speed && read.velocity.turn.abs_diff(velocity.turn) <= 3
                );
                assert_eq!(read.velocity.is_falling(), velocity.is_falling());
                assert!(!velocity.is_falling() || read.velocity.climb.abs_diff(velocity.climb) <= 4);
                assert!(
                    out.len() <= EXACT_BYTES && (coarse.is_some() || read.velocity.climb == velocity.climb)
                );
            }
        }
    }
}
