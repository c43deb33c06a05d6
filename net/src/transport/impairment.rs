//! A bad line, made in the client: it delays and drops real packets, handshakes included.

use std::{collections::BTreeMap, time::Instant};

use super::{Conditions, Route};
use crate::limits::DELAYED_PACKETS;

/// One direction.
pub(super) struct Impairment {
    conditions: Conditions,
    random: fastrand::Rng,
    /// By when they are due, and then in the order in which they came.
    held: BTreeMap<(Instant, u64), (Route, Vec<u8>)>,
    count: u64,
}

impl Impairment {
    pub(super) fn new(conditions: Conditions, seed: u64) -> Self {
        Self { conditions, random: fastrand::Rng::with_seed(seed), held: BTreeMap::new(), count: 0 }
    }

    pub(super) fn push(&mut self, now: Instant, route: Route, packet: &[u8]) {
        let Conditions { latency, jitter, loss, duplication } = self.conditions;
        if self.random.f32() < loss || self.held.len() >= DELAYED_PACKETS {
            return;
        }
        for _ in 0..1 + u8::from(self.random.f32() < duplication) {
            self.count += 1;
            let due = now + latency + jitter.mul_f32(self.random.f32());
            self.held.insert((due, self.count), (route, packet.to_vec()));
        }
    }

    pub(super) fn pop(&mut self, now: Instant) -> Option<(Route, Vec<u8>)> {
        Some(self.held.first_entry().filter(|first| first.key().0 <= now)?.remove())
    }
}
