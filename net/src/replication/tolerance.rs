//! How old an update may be before its guess is too wrong for the distance, for sixteen entities at a time.
//!
//! A watcher tolerates an error of `slope * hypot(distance, KNEE)`, and never more than that hypotenuse squared over
//! [`BOWL`]. Lengths are compared as one-byte logarithms, eight to a doubling, so the slope is a number to add.

use glam::Vec2;
use wide::{f32x8, i8x16, i16x8, i16x16, i32x8, u8x16};

use super::{FAR_METRES, forms::COARSE, table::Handle};

/// Guesses of one entity, besides its newest, whose errors are kept.
pub(super) const LANES: usize = 6;
/// The greatest age, and so the limit of an entity that needs no correction.
pub(super) const ANY_AGE: u8 = 126;
/// Metres within which distance hardly matters.
const KNEE: f32 = 3.0;
/// In metres. However short the bytes, the near keep a lower tolerance than the far, and so are corrected first.
const BOWL: f32 = 25.0;
/// While detail is shed, those beyond [`FAR_METRES`] are tolerated this many metres off.
const SHED: f32 = COARSE[COARSE.len() - 1].tolerance;
/// The code of one metre, and how a float's top bits differ from a code.
const METRE: i32 = 64;
const BIAS: i32 = (1.0f32.to_bits() >> 21) as i32 - METRE;
/// From 2.5 cm to 12 m.
pub(super) const TOLERANCES: (u8, u8) = (21, 93);
/// From 0.3% of the distance to all of it.
const SLOPES: (f32, f32) = (-68.0, 0.0);
/// A guess whose error is this many codes under the tolerance is as good as a newer one.
const HARMLESS: i8 = 12;
/// Metres by which a coarse update may miss an entity at rest.
pub(super) const ROUNDING: f32 = 0.75;
/// The share of their room that corrections should take. What chance adds in one tick waits for the next.
const LOAD: f32 = 0.99;

/// The code of a length, from its square. It is never 0.
#[inline]
pub(super) fn code(squared: f32) -> u8 {
    ((squared.to_bits() >> 21) as i32 - BIAS).clamp(1, 127) as u8
}

/// How wrong an entity's older guesses are. A lane whose code is 0 has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    codes: [u8; LANES],
    /// The low byte of the first tick whose update is newer than each.
    ended: [u8; LANES],
}

impl Errors {
    #[inline]
    pub(super) fn set(&mut self, lane: usize, code: u8, until: u32) {
        (self.codes[lane], self.ended[lane]) = (code, (until + 1) as u8);
    }
}

/// Sixteen entities, each in a column.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block {
    x: [f32x8; 2],
    z: [f32x8; 2],
    codes: [u8x16; LANES],
    ended: [u8x16; LANES],
}

/// Where a watcher stands, and what it tolerates.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    pub(super) from: Vec2,
    pub(super) slope: Slope,
}

impl Sight {
    /// The squared distance from which this many metres are tolerated.
    pub(super) fn squared_distance_of(self, metres: f32) -> f32 {
        let bits = (metres * metres).to_bits() as i32 - self.slope.in_bits();
        let squared = f32::from_bits(bits as u32).max(metres * BOWL) - KNEE * KNEE;
        if self.slope.is_shedding { squared.min(FAR_METRES * FAR_METRES) } else { squared }
    }
}

/// Every entity's place and errors, by handle.
#[derive(Default)]
pub(super) struct Blocks(Vec<Block>);

/// For each column of a block, the greatest tolerance at which it may be corrected in a round.
/// Rounds that are several ticks apart are long to wait for, so then only the furthest do.
pub(super) fn waits(round: u32, ticks: u32) -> i8x16 {
    let periodic = &COARSE[if ticks > 1 { COARSE.len() - 1 } else { 0 }..];
    i8x16::from_array(std::array::from_fn(|column| {
        let waits =
            periodic.iter().find(|coarse| !(column as u32 ^ round).is_multiple_of(1 << coarse.period_bits));
        waits.map_or(i8::MAX, |coarse| code(coarse.tolerance * coarse.tolerance) as i8 - 1)
    }))
}

impl Block {
    #[inline]
    fn tolerances(&self, sight: Sight) -> i8x16 {
        let half = |half: usize| {
            let bits = (self.squared_distances(half, sight.from) + KNEE * KNEE).to_bits().cast_signed();
            i16x8::from_i32x8_saturate((bits + i32x8::splat(sight.slope.in_bits() - (BIAS << 21))) >> 21)
        };
        let [least, most] = [TOLERANCES.0, TOLERANCES.1].map(u8x16::splat);
        let straight = i8x16::from_i16x16_saturate(wide::bytemuck::cast::<_, i16x16>([half(0), half(1)]));
        let far = straight.simd_gt(i8x16::splat(sight.slope.far())).cast_unsigned();
        let straight = straight.cast_unsigned();
        let bent = straight.saturating_sub(u8x16::splat(sight.slope.bend()).saturating_sub(straight));
        bent.max(far & u8x16::splat(code(SHED * SHED))).max(least).min(most).cast_signed()
    }

    #[inline]
    fn squared_distances(&self, half: usize, from: Vec2) -> f32x8 {
        let (x, z) = (self.x[half] - from.x, self.z[half] - from.y);
        x * x + z * z
    }
}

impl Blocks {
    pub(super) fn resize(&mut self, pages: usize) {
        self.0.resize(4 * pages, Block::default());
    }

    #[inline]
    pub(super) fn prefetch(&self, block: usize) {
        throng_schema::prefetch::prefetch(&self.0[block]);
    }

    #[inline]
    pub(super) fn set(&mut self, handle: Handle, place: Vec2, errors: Errors) {
        let (block, column) = (&mut self.0[handle as usize / 16], handle as usize % 16);
        block.x[column / 8].as_mut_array()[column % 8] = place.x;
        block.z[column / 8].as_mut_array()[column % 8] = place.y;
        for lane in 0..LANES {
            block.codes[lane].as_mut_array()[column] = errors.codes[lane];
            block.ended[lane].as_mut_array()[column] = errors.ended[lane];
        }
    }

    /// For each entity of a block, the greatest age that its update may have, and whether it must wait for its turn.
    /// An update counts as too wrong once any newer one is, so the same corrections serve every client whose updates
    /// are at least as new.
    #[inline]
    pub(super) fn limits(&self, block: usize, sight: Sight, waits: i8x16, now: u32) -> (u8x16, i8x16) {
        let block = &self.0[block];
        let tolerance = block.tolerances(sight);
        let limits = (0..LANES).fold(u8x16::splat(ANY_AGE), |limit, lane| {
            let is_wrong = block.codes[lane].cast_signed().simd_gt(tolerance).cast_unsigned();
            limit.min((u8x16::splat(now as u8) - block.ended[lane]) | !is_wrong)
        });
        (limits, tolerance.simd_gt(waits))
    }

    /// For each entity of a block, whether an update of the first age gives an older guess than one of the second,
    /// and one that is on its way to being too wrong.
    #[inline]
    pub(super) fn differ(&self, block: usize, sight: Sight, [older, newer]: [u8x16; 2], now: u32) -> i8x16 {
        let (block, older, newer) = (&self.0[block], older.cast_signed(), newer.cast_signed());
        // The last correction of an entity at rest is never harmless to miss, since no other follows it.
        let most = i8x16::splat(code(ROUNDING * ROUNDING) as i8 - 1);
        let harmless = (block.tolerances(sight) - i8x16::splat(HARMLESS)).min(most);
        (0..LANES).fold(i8x16::splat(0), |differ, lane| {
            let age = (u8x16::splat(now as u8) - block.ended[lane]).cast_signed();
            differ
                | older.simd_gt(age) & !newer.simd_gt(age) & block.codes[lane].cast_signed().simd_gt(harmless)
        })
    }

    /// Those of a page that are within a distance of a place.
    pub(super) fn within(&self, page: u32, from: Vec2, metres: f32) -> u64 {
        (0..8).fold(0, |within, at| {
            let distances = self.0[4 * page as usize + at / 2].squared_distances(at % 2, from);
            within | u64::from(distances.simd_le(metres * metres).to_bitmask()) << (8 * at)
        })
    }
}

/// Finds the tightest slope whose corrections fit their room.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    codes: f32,
    is_shedding: bool,
}

impl Default for Slope {
    fn default() -> Self {
        Self { codes: SLOPES.0, is_shedding: false }
    }
}

impl Slope {
    /// As a difference between the bits of two squares.
    #[inline]
    fn in_bits(self) -> i32 {
        (self.codes * (1 << 21) as f32) as i32
    }

    /// The tolerance at which the straight line meets the bowl.
    #[inline]
    fn bend(self) -> u8 {
        (f32::from(code(BOWL * BOWL)) + 2.0 * self.codes) as u8
    }

    /// The line's tolerance beyond which detail is shed.
    #[inline]
    fn far(self) -> i8 {
        if self.is_shedding { code(FAR_METRES * FAR_METRES) as i8 + self.codes as i8 } else { i8::MAX }
    }

    /// It or 4% of the distance, whichever is looser.
    pub(super) fn for_rush(self) -> Self {
        Self { codes: self.codes.max(-37.0), ..self }
    }

    /// A first guess for this many times the room.
    pub(super) fn for_room(self, times: f32) -> Self {
        Self { codes: (self.codes - 16.0 * times.log2()).clamp(SLOPES.0, SLOPES.1), ..self }
    }

    pub(super) fn is_tightest(self) -> bool {
        self.codes < SLOPES.0 + 1.0
    }

    /// Takes the bytes that a tick's corrections needed, over those that they could have.
    #[inline]
    pub(super) fn steer(&mut self, load: f32, is_shedding: bool) {
        // A change brings corrections forward, or puts them off, by a time that follows the tolerance.
        let change = (-0.1 * self.codes - 2.2).clamp(0.3, 1.5) * (load - LOAD).min(1.0);
        // What shedding saves is not spent on the near.
        let change = if is_shedding { change.max(0.0) } else { change };
        *self = Self { codes: (self.codes + change).clamp(SLOPES.0, SLOPES.1), is_shedding };
    }
}
