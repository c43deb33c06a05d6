//! Time as services see it: an argument, so that a test can jump it.

use std::ops::{Add, Sub};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

/// A moment, counted from the Unix epoch so that processes can compare leases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub(crate) Duration);

impl Time {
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

pub(crate) trait Clock: Send + Sync {
    fn now(&self) -> Time;
}

/// Reads the wall clock once and then counts on, so that setting the date moves no deadline.
pub(crate) struct RealClock {
    began: Time,
    since: Instant,
}

impl RealClock {
    pub(crate) fn new() -> Self {
        Self { began: Time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()), since: Instant::now() }
    }
}

impl Clock for RealClock {
    fn now(&self) -> Time {
        self.began + self.since.elapsed()
    }
}
