//! Damage, healing and threat with their fractions, so that no total depends on how it was divided.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

pub(crate) const MILLION: u64 = 1_000_000;

/// An amount of damage, healing or threat, in millionths of a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Points(u64);

impl Points {
    /// Scaling stops here, so that the result fits a pool.
    const MOST: Self = Self::whole(u32::MAX);

    /// So many whole points.
    pub const fn whole(points: u32) -> Self {
        Self(points as u64 * MILLION)
    }

    /// From what [`split`](Self::split) gave.
    pub(crate) fn join(whole: u32, millionths: u32) -> Self {
        Self::whole(whole) + Self(millionths.into())
    }

    /// The whole points, and the millionths beyond them.
    pub(crate) fn split(self) -> (u32, u32) {
        let millionths = self.min(Self::MOST).0;
        ((millionths / MILLION) as u32, (millionths % MILLION) as u32)
    }

    /// The exact amount.
    pub fn millionths(self) -> u64 {
        self.0
    }

    /// Times a fraction, to the nearest millionth. It panics if the denominator is zero and the numerator is not.
    pub fn times(self, numerator: u64, denominator: u64) -> Self {
        if numerator == denominator {
            return self;
        }
        let (product, denominator) = (u128::from(self.0) * u128::from(numerator), u128::from(denominator));
        Self(((product + denominator / 2) / denominator).min(Self::MOST.0.into()) as u64)
    }

    /// Times a stat that is a percentage.
    pub(crate) fn scaled(self, thousandths: i64) -> Self {
        self.times(thousandths as u64, HUNDRED as u64)
    }

    /// The whole points that take effect now.
    pub(crate) fn round(self, remainder: &mut Remainder) -> u32 {
        remainder.round(self.min(Self::MOST).0) as u32
    }
}

impl Sub for Points {
    type Output = Self;

    /// It stops at zero.
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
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
pub(crate) struct Remainder(i32);

impl Remainder {
    /// Rounds so that the sum of the results is always the whole number nearest to the exact sum.
    pub(crate) fn round(&mut self, millionths: u64) -> u64 {
        let half = (MILLION / 2) as i64;
        let sum = millionths.saturating_add_signed(i64::from(self.0) + half);
        self.0 = ((sum % MILLION) as i64 - half) as i32;
        sum / MILLION
    }
}

/// Stats are whole thousandths.
pub(crate) const ONE: i64 = 1000;
pub(crate) const HUNDRED: i64 = 100 * ONE;
