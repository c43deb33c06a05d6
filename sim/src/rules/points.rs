//! Damage, healing and threat with their fractions, so that no total depends on how it was divided.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::stats::HUNDRED;

pub(super) const MILLION: u64 = 1_000_000;

/// Millionths of a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Points(u64);

impl Points {
    /// Scaling stops here, so that the result fits a pool.
    const MOST: Self = Self::whole(u32::MAX);

    pub(super) const fn whole(points: u32) -> Self {
        Self(points as u64 * MILLION)
    }

    /// From what [`split`](Self::split) gave.
    pub(super) fn join(whole: u32, millionths: u32) -> Self {
        Self::whole(whole) + Self(millionths.into())
    }

    /// The whole points, and the millionths beyond them.
    pub(super) fn split(self) -> (u32, u32) {
        let millionths = self.min(Self::MOST).0;
        ((millionths / MILLION) as u32, (millionths % MILLION) as u32)
    }

    pub(super) fn millionths(self) -> u64 {
        self.0
    }

    pub(super) fn times(self, numerator: u64, denominator: u64) -> Self {
        if numerator == denominator {
            return self;
        }
        let (product, denominator) = (u128::from(self.0) * u128::from(numerator), u128::from(denominator));
        Self(((product + denominator / 2) / denominator).min(Self::MOST.0.into()) as u64)
    }

    /// Times a stat that is a percentage.
    pub(super) fn scaled(self, thousandths: i64) -> Self {
        self.times(thousandths as u64, HUNDRED as u64)
    }

    /// The whole points that take effect now.
    pub(super) fn round(self, remainder: &mut Remainder) -> u32 {
        remainder.round(self.min(Self::MOST).0) as u32
    }
}

impl Add for Points {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// The millionths that earlier roundings left over, from minus to plus a half.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Remainder(i32);

impl Remainder {
    /// Rounds so that the sum of the results is always the whole number nearest to the exact sum.
    pub(super) fn round(&mut self, millionths: u64) -> u64 {
        let half = (MILLION / 2) as i64;
        let sum = millionths.saturating_add_signed(i64::from(self.0) + half);
        self.0 = ((sum % MILLION) as i64 - half) as i32;
        sum / MILLION
    }
}
