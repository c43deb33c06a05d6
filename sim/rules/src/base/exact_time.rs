//! Times between ticks. Each thing happens in the tick nearest to its exact time, and what follows it
//! counts from the exact time, so rounding never adds up.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};
use throng_kernel::Map;
use throng_schema::Tick;

use crate::base::points::{MILLION, Remainder};

/// A moment or a span, in millionths of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ExactTime(u64);

impl ExactTime {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) const fn at(tick: Tick) -> Self {
        Self(tick.saturating_mul(MILLION))
    }

    /// The earliest moment that belongs to a tick.
    pub(crate) fn start_of(tick: Tick) -> Self {
        Self::at(tick) - Self(MILLION / 2)
    }

    /// The span that the content wrote. Its `f32` is a little off the decimal, enough for ten periods of
    /// 0.1 s to pass a second, so this takes the roundest number of microseconds that gives that `f32`.
    pub(crate) fn span(map: &Map, seconds: f32) -> Self {
        let micros = f64::from(seconds) * 1e6;
        let mut rounder =
            [1e6, 1e5, 1e4, 1e3, 1e2, 1e1].into_iter().map(|unit| (micros / unit).round() * unit);
        let written = rounder.find(|micros| (micros / 1e6) as f32 == seconds).unwrap_or(micros.round());
        Self(written as u64 * u64::from(map.tick_hz()))
    }

    /// The tick that it belongs to.
    pub(crate) fn tick(self) -> Tick {
        self.0.saturating_add(MILLION / 2) / MILLION
    }

    /// A span in whole ticks, for waits that do not follow on from each other.
    pub(crate) fn round(self, remainder: &mut Remainder) -> Tick {
        remainder.round(self.0)
    }

    pub(crate) fn times(self, numerator: u64, denominator: u64) -> Self {
        Self((u128::from(self.0) * u128::from(numerator) / u128::from(denominator)) as u64)
    }
}

impl Add for ExactTime {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for ExactTime {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// The cooldown of something that cannot wait for it, such as a proc.
///
/// It is ready in the ticks on both sides of its end. With the nearest tick alone, blows that come
/// exactly a cooldown apart could be rounded the other way, and every second one be missed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Throttle(ExactTime);

impl Throttle {
    pub(crate) fn until(tick: Tick) -> Self {
        Self(ExactTime::at(tick))
    }

    pub(crate) fn ready_at(self) -> Tick {
        self.0.0 / MILLION
    }

    pub(crate) fn start(&mut self, map: &Map, now: Tick, seconds: f32) {
        let now = ExactTime::at(now);
        let from = if self.0.0.abs_diff(now.0) < MILLION { self.0 } else { now };
        self.0 = from + ExactTime::span(map, seconds);
    }
}
