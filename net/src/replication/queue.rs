//! The order of a watcher's arrivals: nearest first, and nobody for ever last.
//!
//! Nearest first alone would let a stream of short-lived things, such as missiles, keep the far half of
//! a crowd out of view. So the queue has two generations, and the older gets at least every other turn.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{HANDLE_BITS, table::Handle};

/// Keys have the rank above the handle. It may list handles twice, and some that are no longer owed.
#[derive(Default)]
pub(super) struct Queue {
    /// Sorted, with the least last: popping a heap of thousands would miss the cache at each level.
    old: Vec<Reverse<u32>>,
    /// These become the old ones when those have all gone.
    young: BinaryHeap<Reverse<u32>>,
    /// Its length after it was last compacted.
    kept: u32,
    offered_young: bool,
    served_young: bool,
}

fn handle_in(key: Reverse<u32>) -> Handle {
    key.0 & ((1 << HANDLE_BITS) - 1)
}

impl Queue {
    #[inline]
    pub(super) fn push(&mut self, handle: Handle, rank: u32) {
        self.young.push(Reverse(rank.min(u32::MAX >> HANDLE_BITS) << HANDLE_BITS | handle));
    }

    /// Drops repeats and what is not owed, once there are many.
    #[inline]
    pub(super) fn compact(&mut self, owed: usize, is_owed: impl Fn(Handle) -> bool) {
        if self.old.len() + self.young.len() <= owed.max(self.kept as usize) * 3 / 2 + 64 {
            return;
        }
        let mut young = std::mem::take(&mut self.young).into_vec();
        young.retain(|&key| is_owed(handle_in(key)));
        young.sort_unstable_by_key(|key| key.0.rotate_right(HANDLE_BITS));
        young.dedup_by_key(|key| handle_in(*key));
        self.old.retain(|&key| is_owed(handle_in(key)));
        (self.kept, self.young) = ((self.old.len() + young.len()) as u32, young.into());
    }

    /// The handle whose turn it is. It stays listed until it is no longer owed.
    pub(super) fn first(&mut self, is_owed: impl Fn(Handle) -> bool) -> Option<Handle> {
        loop {
            if self.old.is_empty() {
                self.old = std::mem::take(&mut self.young).into_vec();
                self.old.sort_unstable();
            }
            let old = *self.old.last()?;
            let young = self.young.peek().copied().filter(|young| young.0 < old.0 && !self.served_young);
            self.offered_young = young.is_some();
            let handle = handle_in(young.unwrap_or(old));
            if is_owed(handle) {
                return Some(handle);
            }
            if self.offered_young {
                self.young.pop()
            } else {
                self.old.pop()
            };
        }
    }

    /// The rank that the older generation has got to.
    pub(super) fn reached(&self) -> u32 {
        self.old.last().map_or(if self.young.is_empty() { u32::MAX } else { 0 }, |key| key.0 >> HANDLE_BITS)
    }

    /// The handle that [`first`](Self::first) gave has been sent.
    pub(super) fn served(&mut self) {
        self.served_young = self.offered_young;
    }
}
