//! The map's tick as it is now at the server, from pings.
//!
//! An answer can only be late, never early, so the one that came back soonest is believed.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use throng_schema::Tick;

const SAMPLES: usize = 8;
/// Between pings, until there are half the samples, and from then on.
const PERIODS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];

#[derive(Clone, Copy, Debug)]
struct Sample {
    at: Instant,
    tick: f64,
    round_trip: Duration,
}

/// The server's time on one map.
#[derive(Clone, Debug)]
pub struct Clock {
    hz: f64,
    best: Sample,
    samples: VecDeque<Sample>,
}

impl Clock {
    /// Until the first answer, it is late by the way from the server.
    pub(crate) fn new(now: Instant, tick: Tick, hz: u16) -> Self {
        let best = Sample { at: now, tick: tick as f64, round_trip: Duration::ZERO };
        Self { hz: hz.into(), best, samples: VecDeque::new() }
    }

    /// The server's tick at that instant, with its fraction. It may step by a part of a tick either way.
    pub fn tick(&self, at: Instant) -> f64 {
        let Sample { at: then, tick, .. } = self.best;
        let seconds = at.saturating_duration_since(then).as_secs_f64()
            - then.saturating_duration_since(at).as_secs_f64();
        tick + seconds * self.hz
    }

    /// The ticks that the map runs a second. They are fewer than its scene says while it is overloaded.
    pub fn hz(&self) -> f64 {
        self.hz
    }

    pub(crate) fn set_hz(&mut self, now: Instant, hz: f64) {
        if hz != self.hz {
            self.best = Sample { at: now, tick: self.tick(now), ..self.best };
            self.hz = hz;
            self.samples.clear();
        }
    }

    /// The median of the latest round trips, with the wait for the game's next frame.
    pub fn round_trip(&self) -> Option<Duration> {
        let mut trips = Vec::from_iter(self.samples.iter().map(|sample| sample.round_trip));
        trips.sort();
        trips.get(trips.len().saturating_sub(1) / 2).copied()
    }

    pub(crate) fn period(&self) -> Duration {
        PERIODS[usize::from(self.samples.len() >= SAMPLES / 2)]
    }

    /// Takes an answer: `tick` had come `age` before it was sent.
    pub(crate) fn hear(&mut self, now: Instant, round_trip: Duration, tick: Tick, age: Duration) {
        // A map that has stalled does not go on counting.
        let age = (age.as_secs_f64() * self.hz).min(1.0);
        let way = round_trip.as_secs_f64() / 2.0 * self.hz;
        let sample = Sample { at: now, tick: tick as f64 + age + way, round_trip };
        // No delay explains that much: the map has fallen behind or caught up, and older answers mislead.
        if (sample.tick - self.tick(now)).abs() > way + 2.0 {
            self.samples.clear();
        }
        self.samples.truncate(SAMPLES - 1);
        self.samples.push_front(sample);
        self.best = self.samples.iter().copied().min_by_key(|sample| sample.round_trip).unwrap_or(sample);
    }
}
