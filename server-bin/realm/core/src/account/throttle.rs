//! Limits how often something may happen, for each of many keys.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::time::Duration;

use throng_runtime::Time;

use crate::limits::THROTTLED_KEYS;

/// A key may spend a burst at once, and earns it back evenly over a period.
pub(crate) struct Throttle<K> {
    period: Duration,
    cost: Duration,
    /// When each key will have earned all back. Strangers choose the keys, so the hash is a keyed one.
    clear_at: std::collections::HashMap<K, Time>,
    by_time: BTreeSet<(Time, K)>,
}

impl<K: Clone + Ord + Hash> Throttle<K> {
    pub(crate) fn new(burst: usize, period: Duration) -> Self {
        Self { period, cost: period / burst as u32, clear_at: Default::default(), by_time: BTreeSet::new() }
    }

    /// How long the key must wait, if it has nothing to spend.
    pub(crate) fn wait(&self, now: Time, key: &K) -> Option<Duration> {
        Some((*self.clear_at.get(key)? + self.cost) - (now + self.period)).filter(|wait| !wait.is_zero())
    }

    pub(crate) fn spend(&mut self, now: Time, key: K) {
        let owed = self.take(now, &key) + self.cost;
        // Those that owe least go first, so that a flood of new keys frees none that is held back.
        while let Some((clear_at, first)) = self.by_time.first().cloned()
            && (clear_at <= now || self.by_time.len() >= THROTTLED_KEYS)
        {
            self.take(now, &first);
        }
        self.put(now + owed.min(self.period), key);
    }

    pub(crate) fn refund(&mut self, now: Time, key: K) {
        let owed = self.take(now, &key);
        if owed > self.cost {
            self.put(now + (owed - self.cost), key);
        }
    }

    /// Forgets the key, and returns what it owed.
    fn take(&mut self, now: Time, key: &K) -> Duration {
        let Some((key, clear_at)) = self.clear_at.remove_entry(key) else { return Duration::ZERO };
        self.by_time.remove(&(clear_at, key));
        clear_at - now
    }

    fn put(&mut self, clear_at: Time, key: K) {
        self.clear_at.insert(key.clone(), clear_at);
        self.by_time.insert((clear_at, key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_keys_is_bounded_and_frees_none_that_is_held_back() {
        let (mut throttle, now) = (Throttle::new(2, Duration::from_secs(60)), Time::default());
        (0..2).for_each(|_| throttle.spend(now, 0));
        (1..THROTTLED_KEYS + 10).for_each(|key| throttle.spend(now, key));
        assert_eq!(throttle.clear_at.len(), THROTTLED_KEYS);
        assert_eq!(throttle.wait(now, &0), Some(Duration::from_secs(30)));
    }
}
