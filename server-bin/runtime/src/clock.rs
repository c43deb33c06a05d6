//! Time as services see it: an argument, so that a test can jump it.

use std::ops::{Add, Sub};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

/// A moment on one machine's clock, counted from the Unix epoch. Another machine's may be far off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub Duration);

impl Time {
    /// What this machine's wall clock shows.
    pub fn wall_clock() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    /// Milliseconds since the Unix epoch.
    pub fn millis(self) -> i64 {
        self.0.as_millis() as i64
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, span: Duration) -> Time {
        Time(self.0 + span)
    }
}

impl Sub for Time {
    type Output = Duration;

    /// Zero if `earlier` is later.
    fn sub(self, earlier: Time) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

pub trait Clock: Send + Sync {
    fn now(&self) -> Time;

    /// For comparing with a date that another party wrote. It jumps when the machine's clock is set.
    fn date(&self) -> Time {
        self.now()
    }

    /// For timing rules, many times in a tick. Nothing is decided by it.
    fn lap(&self) -> Time {
        self.now()
    }
}

/// Reads the wall clock once and then counts on, so that setting the date moves no deadline.
pub struct RealClock {
    began: Time,
    since: Instant,
}

impl Default for RealClock {
    fn default() -> Self {
        Self { began: Time::wall_clock(), since: Instant::now() }
    }
}

impl Clock for RealClock {
    fn now(&self) -> Time {
        self.began + self.since.elapsed()
    }

    fn date(&self) -> Time {
        Time::wall_clock()
    }
}

/// A clock that its owner sets.
impl Clock for std::sync::Mutex<Time> {
    fn now(&self) -> Time {
        *self.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
