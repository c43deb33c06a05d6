//! The order of a watcher's arrivals: nearest first.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{HANDLE_BITS, table::Handle};

/// Keys have the rank above the handle. It may list handles twice, and some that are no longer owed.
#[derive(Default)]
pub(super) struct Queue {
    /// The least is last. A first view lives here: popping a heap of thousands misses the cache at each level.
    sorted: Vec<u32>,
    recent: BinaryHeap<Reverse<u32>>,
}

fn handle_in(key: u32) -> Handle {
    key & ((1 << HANDLE_BITS) - 1)
}

impl Queue {
    #[inline]
    pub(super) fn push(&mut self, handle: Handle, rank: u32) {
        self.recent.push(Reverse(rank.min(u32::MAX >> HANDLE_BITS) << HANDLE_BITS | handle));
    }

    pub(super) fn len(&self) -> usize {
        self.sorted.len() + self.recent.len()
    }

    /// Keeps each owed handle once.
    pub(super) fn compact(&mut self, is_owed: impl Fn(Handle) -> bool) {
        self.merge();
        self.sorted.sort_unstable_by_key(|key| key.rotate_right(HANDLE_BITS));
        self.sorted.dedup_by_key(|key| handle_in(*key));
        self.sorted.retain(|&key| is_owed(handle_in(key)));
        self.sorted.sort_unstable_by_key(|&key| Reverse(key));
    }

    fn merge(&mut self) {
        self.sorted.reserve_exact(self.recent.len());
        self.sorted.extend(std::mem::take(&mut self.recent).into_iter().map(|key| key.0));
    }

    /// The first handle that is owed. It stays listed until it no longer is.
    pub(super) fn first(&mut self, is_owed: impl Fn(Handle) -> bool) -> Option<Handle> {
        if self.recent.len() > 64 + self.sorted.len() / 2 {
            self.merge();
            self.sorted.sort_unstable_by_key(|&key| Reverse(key));
        }
        loop {
            let (old, new) = (self.sorted.last().copied(), self.recent.peek().map(|key| key.0));
            let key = old.into_iter().chain(new).min()?;
            if is_owed(handle_in(key)) {
                return Some(handle_in(key));
            }
            if old == Some(key) {
                self.sorted.pop()
            } else {
                self.recent.pop().map(|key| key.0)
            };
        }
    }

    pub(super) fn clear(&mut self) {
        self.sorted = Vec::new();
        self.recent.clear();
        self.recent.shrink_to(64);
    }
}
