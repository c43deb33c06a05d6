//! The latest round trips of a link. A smoothed figure would show a queue a second late.

use std::time::{Duration, Instant};

/// Round trips that ended this long before the latest say little about the queue now.
const RECENT: Duration = Duration::from_millis(120);

/// When each ended, and its length. The newest is first.
#[derive(Clone, Copy, Default)]
pub(super) struct RoundTrips([Option<(Instant, Duration)>; 4]);

impl RoundTrips {
    pub(super) fn push(&mut self, now: Instant, sent: Instant) {
        let [a, b, c, _] = self.0;
        self.0 = [Some((now, now.saturating_duration_since(sent))), a, b, c];
    }

    /// Never of one alone, which may only show that this side has stalled.
    pub(super) fn shortest(&self) -> Option<Duration> {
        let (latest, _) = self.0[0]?;
        let recent =
            self.0.iter().flatten().enumerate().filter(|(age, (end, _))| *age < 2 || latest < *end + RECENT);
        recent.map(|(_, &(_, length))| length).min()
    }
}
