//! What each fuzz target does with its bytes, and the seeds that it starts from.
//!
//! Each function returns whether the bytes were taken as valid, which shows that a seed gets past the
//! first check. Any panic is a finding, also one that the simulation would catch.

mod files;
mod messages;
mod seeds;
mod stage;

pub use files::{content, meshes, packs, recordings, roles, saves, terrains};
pub use messages::{bus_messages, client_messages, frames, server_messages, state_packets};
pub use seeds::{Target, targets};

/// Parts an input into records. Unlike a length, it survives bytes being inserted before it.
const BREAK: &[u8] = b"\xfe|\xfd|";

fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(bytes);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(BREAK.len()).position(|window| window == BREAK);
        rest = end.map(|end| &bytes[end + BREAK.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}
