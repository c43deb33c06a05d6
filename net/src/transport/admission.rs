//! Which handshakes begin when, and how much one address may hold.

use std::{
    collections::{HashMap, VecDeque, hash_map::Entry},
    net::IpAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use quinn_proto::Incoming;

use crate::{
    limits::{HANDSHAKES_A_SECOND, HANDSHAKES_A_TURN},
    origin,
    wire::{Closed, Reason},
};

/// How many of something each address holds, in all the shards. Strangers choose the keys, so the hash is a keyed one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally(Arc<Mutex<HashMap<IpAddr, usize>>>);

/// One of a [`Tally`], until it is dropped.
pub(super) struct Claim(Tally, IpAddr);

impl Tally {
    fn counts(&self) -> MutexGuard<'_, HashMap<IpAddr, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn count(&self, address: IpAddr) -> usize {
        origin(address).and_then(|origin| self.counts().get(&origin).copied()).unwrap_or(0)
    }

    /// Only for an address that is proven, or a forger could use up another's share.
    pub(super) fn claim(&self, address: IpAddr) -> Option<Claim> {
        let origin = origin(address)?;
        *self.counts().entry(origin).or_default() += 1;
        Some(Claim(self.clone(), origin))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Entry::Occupied(mut count) = self.0.counts().entry(self.1) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

/// Why a connection is let in only to be told that there is no room.
#[derive(Clone, Copy)]
pub(super) enum Surplus {
    Server,
    Address,
}

impl From<Surplus> for Closed {
    fn from(surplus: Surplus) -> Self {
        let detail = match surplus {
            Surplus::Server => "the server takes no more connections",
            Surplus::Address => "too many connections from your address",
        };
        Self::new(Reason::Full, detail)
    }
}

/// What a connection holds of the server's room, and of its address's.
#[derive(Default)]
pub(super) struct Admission {
    pub(super) surplus: Option<Surplus>,
    pub(super) handshake: Option<Claim>,
    pub(super) connection: Option<Claim>,
}

/// Handshakes that have not begun, in the order in which they came.
#[derive(Default)]
pub(super) struct Backlog {
    pub(super) waiting: VecDeque<(Incoming, Option<Claim>)>,
    /// The last turn, if it left some waiting.
    left: Option<Instant>,
}

impl Backlog {
    /// How many to begin in this turn. A shard with time to spare has many short turns. One that is behind has
    /// few, so it goes by the time, or its clients would give up first.
    pub(super) fn due(&mut self, now: Instant) -> usize {
        let waited = self.left.map_or(0.0, |left| now.saturating_duration_since(left).as_secs_f64());
        let due = ((waited * HANDSHAKES_A_SECOND as f64).round() as usize).max(HANDSHAKES_A_TURN);
        self.left = (self.waiting.len() > due).then_some(now);
        due
    }
}

#[cfg(test)]
mod tests;
