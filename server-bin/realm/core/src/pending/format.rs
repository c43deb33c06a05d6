//! A file of pending writes:
//!
//! ```text
//! version u8 | a list of `PendingWrites` as postcard | XXH3 of all before it, u64 little-endian
//! ```

use throng_store::internal::PendingWrites;
use xxhash_rust::xxh3::xxh3_64;

const VERSION: u8 = 1;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("a newer Throng wrote it (format {0}; this build reads up to {VERSION})")]
    Newer(u8),
    #[error("it is damaged")]
    Damaged,
}

pub fn encode(writes: &[PendingWrites]) -> Vec<u8> {
    let mut bytes = postcard::to_extend(writes, vec![VERSION]).expect("postcard can express them");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub fn decode(bytes: &[u8]) -> Result<Vec<PendingWrites>, Unreadable> {
    if let Some(&version) = bytes.first().filter(|&&version| version > VERSION) {
        return Err(Unreadable::Newer(version));
    }
    match bytes.split_last_chunk() {
        Some((checked @ [VERSION, body @ ..], &sum)) if xxh3_64(checked) == u64::from_le_bytes(sum) => {
            postcard::from_bytes(body).map_err(|_| Unreadable::Damaged)
        }
        _ => Err(Unreadable::Damaged),
    }
}
