//! Keyed randomness. A generator shared by entities would make each draw depend on who drew before.

use std::ops::RangeInclusive;

/// A short stream of random numbers (SplitMix64) that depends only on its key.
#[derive(Clone, Debug)]
pub struct Dice(u64);

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline]
pub(super) fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Dice {
    pub(super) fn keyed(purpose: &str, key: &[u64]) -> Self {
        let purpose = xxhash_rust::xxh3::xxh3_64(purpose.as_bytes());
        Self(key.iter().fold(purpose, |state, part| mix(state.wrapping_add(GOLDEN) ^ part)))
    }

    /// Sixty-four random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }

    /// A number in 0..1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// Two numbers in 0..1, as for choosing a spot.
    pub fn pair(&mut self) -> [f32; 2] {
        [self.unit(), self.unit()]
    }

    /// A whole number in the range, or its start if it is empty.
    pub fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        let count = u128::from(range.end().saturating_sub(*range.start())) + 1;
        range.start() + ((u128::from(self.bits()) * count) >> 64) as u32
    }
}
