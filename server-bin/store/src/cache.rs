//! The saves of the characters that a store service has handled lately.
//!
//! An entry is used only if its hash is the one in the character's row, which the claim reads in its
//! own transaction. So nothing has to be invalidated: a fenced save, a transaction that was undone
//! or another store service's write can only cause a miss.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_runtime::metrics::Metrics;

use super::CharacterId;

/// What an entry costs beside its save.
const OVERHEAD: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp(pub(super) i64);

struct Entry {
    stamp: Stamp,
    saved: Vec<u8>,
    age: u64,
}

pub struct Cache {
    entries: BTreeMap<CharacterId, Entry>,
    by_age: BTreeMap<u64, CharacterId>,
    bytes: usize,
    /// Past it, the entry that was written longest ago goes.
    most_bytes: usize,
    metrics: Arc<Metrics>,
}

impl Cache {
    pub fn new(most_bytes: usize, metrics: Arc<Metrics>) -> Self {
        Self { entries: BTreeMap::new(), by_age: BTreeMap::new(), bytes: 0, most_bytes, metrics }
    }

    pub(super) fn get(&self, character: CharacterId, stamp: Stamp) -> Option<Vec<u8>> {
        let entry = self.entries.get(&character).filter(|entry| entry.stamp == stamp);
        if entry.is_some() { &self.metrics.cache_hits } else { &self.metrics.cache_misses }.add(1);
        entry.map(|entry| entry.saved.clone())
    }

    pub(super) fn put(&mut self, character: CharacterId, saved: &[u8]) -> Stamp {
        let stamp = Stamp(xxhash_rust::xxh3::xxh3_64(saved).cast_signed());
        self.remove(character);
        let age = self.by_age.last_key_value().map_or(0, |(newest, _)| newest + 1);
        self.by_age.insert(age, character);
        self.entries.insert(character, Entry { stamp, saved: saved.into(), age });
        self.bytes += saved.len() + OVERHEAD;
        while self.bytes > self.most_bytes
            && let Some((_, &oldest)) = self.by_age.first_key_value()
        {
            self.remove(oldest);
        }
        self.metrics.cache_bytes.set(self.bytes);
        stamp
    }

    fn remove(&mut self, character: CharacterId) {
        if let Some(entry) = self.entries.remove(&character) {
            self.by_age.remove(&entry.age);
            self.bytes -= entry.saved.len() + OVERHEAD;
        }
    }
}
