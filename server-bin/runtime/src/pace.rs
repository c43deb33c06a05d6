//! Limits how often players may bother one another.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Time;

/// Once in `every` on average, and `burst` at once after a rest.
#[derive(Clone, Copy)]
pub struct Rate {
    /// The mean time between two.
    pub every: Duration,
    /// How many may come at once.
    pub burst: u32,
}

/// How much of a [`Rate`] has been used: the time at which it will be fully rested.
#[derive(Clone, Copy, Default)]
pub struct Pace(Time);

impl Pace {
    /// Whether one more may come now.
    pub fn allows(self, now: Time, rate: Rate) -> bool {
        self.0 - now <= rate.every * (rate.burst - 1)
    }

    /// Counts something that came. It may go into debt.
    pub fn charge(&mut self, now: Time, cost: Duration) {
        self.0 = self.0.max(now) + cost;
    }
}

/// A pace for each key. It outlives a connection, so that logging in again buys nothing.
pub struct Paces<K> {
    rate: Rate,
    tired: BTreeMap<K, Pace>,
    next_sweep: Time,
}

impl<K: Ord> Paces<K> {
    /// Every key begins rested.
    pub fn new(rate: Rate) -> Self {
        Self { rate, tired: BTreeMap::new(), next_sweep: Time::default() }
    }

    /// Counts one for this key, unless that is too fast.
    pub fn take(&mut self, now: Time, key: K) -> bool {
        if now >= self.next_sweep {
            self.next_sweep = now + self.rate.every * self.rate.burst;
            self.tired.retain(|_, pace| pace.0 > now);
        }
        let pace = self.tired.entry(key).or_default();
        let allowed = pace.allows(now, self.rate);
        if allowed {
            pace.charge(now, self.rate.every);
        }
        allowed
    }
}
