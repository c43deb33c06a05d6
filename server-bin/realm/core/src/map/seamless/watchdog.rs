//! Timing: when to ask again, and when a silence is another's and not one's own.

use std::time::Duration;

use throng_runtime::Time;
use throng_runtime::directory::Directory;

use crate::limits::RESEND;

/// Asks again after pauses that double, so that a slow peer is not buried in copies.
#[derive(Clone, Copy, Default)]
pub(crate) struct RetryTimer {
    pub(crate) due: Time,
    pause: Duration,
}

impl RetryTimer {
    /// For something that has just been sent, or is on its way.
    pub(crate) fn after(now: Time) -> Self {
        Self { due: now + RESEND[0], pause: RESEND[0] }
    }

    pub(crate) fn fire(&mut self, now: Time) -> bool {
        if now < self.due {
            return false;
        }
        self.pause = (self.pause * 2).clamp(RESEND[0], RESEND[1]);
        self.due = now + self.pause;
        true
    }
}

#[derive(Default)]
pub(super) struct Watchdog {
    last_frame: Time,
    /// Since when it has had frames and the bus without a break.
    since: Time,
}

impl Watchdog {
    /// Call it in each frame. It returns when the next must be.
    pub(super) fn feed(&mut self, now: Time, directory: &Directory, patience: Duration) -> Time {
        if now - std::mem::replace(&mut self.last_frame, now) > patience / 2 || !directory.is_connected() {
            self.since = now;
        }
        now + patience / 8
    }

    pub(super) fn silence(&self, heard: Time) -> Duration {
        self.last_frame - heard.max(self.since)
    }
}
