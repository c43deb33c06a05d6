//! The file: a version byte, [`MAGIC`], and chunks.
//!
//! ```text
//! chunk   kind u8, length u32, the low 32 bits of those five bytes' hash, payload, the payload's hash u64
//! order   Opening, Terrain, Content, a whole State; then any of Ticks, State and Content; then End
//! ```
//!
//! Integers there are little-endian. Hashes are XXH3, seeded with the last chunk's, so that a chunk
//! that is missing or out of place shows as damage.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use throng_schema::{Tick, encode_into, varint};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Ending, digest::Digest};
use crate::Input;

pub(super) const VERSION: u8 = 1;
pub(super) const MAGIC: &[u8; 15] = b"throng replay\r\n";

pub(super) const OPENING: u8 = 1;
pub(super) const TERRAIN: u8 = 2;
/// A pack without terrain. Each after the first is a reload.
pub(super) const CONTENT: u8 = 3;
pub(super) const STATE: u8 = 4;
/// The last tick that it covers, and then a [`Row`] for each in which anything happened.
pub(super) const TICKS: u8 = 5;
pub(super) const END: u8 = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Opening {
    pub(super) rules_version: u32,
    pub(super) build: String,
    /// All that the plugins registered, in order.
    pub(super) names: Vec<String>,
    pub(super) map: String,
    pub(super) seed: u64,
    pub(super) tick_hz: u16,
    /// The first state is the one that the content and the seed give.
    pub(super) fresh: bool,
}

/// Writes a file.
pub(super) struct Chunks<W> {
    pub(super) out: W,
    pub(super) bytes: u64,
    chain: u64,
}

impl<W: Write> Chunks<W> {
    pub(super) fn begin(mut out: W) -> io::Result<Self> {
        out.write_all(&[&[VERSION][..], MAGIC].concat())?;
        Ok(Self { out, bytes: 1 + MAGIC.len() as u64, chain: 0 })
    }

    pub(super) fn put(&mut self, kind: u8, payload: &[u8]) -> io::Result<()> {
        let length = u32::try_from(payload.len()).map_err(|_| io::Error::other("a chunk passes 4 GiB"))?;
        let mut head = [kind; 9];
        head[1..5].copy_from_slice(&length.to_le_bytes());
        let check = xxh3_64_with_seed(&head[..5], self.chain) as u32;
        head[5..].copy_from_slice(&check.to_le_bytes());
        self.chain = xxh3_64_with_seed(payload, self.chain);
        self.bytes += 17 + u64::from(length);
        [&head[..], payload, &self.chain.to_le_bytes()]
            .into_iter()
            .try_for_each(|part| self.out.write_all(part))
    }

    pub(super) fn put_value(&mut self, kind: u8, value: &impl Serialize) -> io::Result<()> {
        let mut payload = Vec::new();
        encode_into(value, &mut payload);
        self.put(kind, &payload)
    }
}

/// Takes a chunk from the front, or says why there is none.
pub(super) fn take_chunk<'a>(bytes: &mut &'a [u8], chain: &mut u64) -> Result<(u8, &'a [u8]), Ending> {
    // After a loss of power, a file may end in zeros where its last writes should be.
    let bad = |after: &[u8], last: u8| {
        if last == 0 && after.iter().all(|&byte| byte == 0) { Ending::Cut } else { Ending::Damaged }
    };
    let (head, rest) = bytes.split_first_chunk::<9>().ok_or(Ending::Cut)?;
    let [kind, a, b, c, d, check @ ..] = *head;
    if xxh3_64_with_seed(&head[..5], *chain) as u32 != u32::from_le_bytes(check) {
        return Err(bad(rest, check[3]));
    }
    let (payload, rest) =
        rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize).ok_or(Ending::Cut)?;
    let (sum, rest) = rest.split_first_chunk::<8>().ok_or(Ending::Cut)?;
    if xxh3_64_with_seed(payload, *chain) != u64::from_le_bytes(*sum) {
        return Err(bad(rest, sum[7]));
    }
    (*bytes, *chain) = (rest, u64::from_le_bytes(*sum));
    Ok((kind, payload))
}

/// One tick: its number, its frames' digest, the length of its inputs as a `u32`, and those in postcard.
pub(super) struct Row<'a> {
    pub(super) tick: Tick,
    pub(super) digest: Digest,
    pub(super) inputs: &'a [u8],
}

impl<'a> Row<'a> {
    pub(super) fn write(tick: Tick, digest: &Digest, inputs: &[Input], out: &mut Vec<u8>) {
        varint::write(out, tick);
        digest.write(out);
        out.extend_from_slice(&[0; 4]);
        let start = out.len();
        varint::write(out, inputs.len() as u64);
        for input in inputs {
            // Nearly all are commands. These are the bytes that serde would give, one call at a time.
            if let Input::Command { avatar, command, payload } = input {
                out.push(0);
                varint::write(out, avatar.to_bits());
                varint::write(out, command.0.into());
                varint::write(out, payload.len() as u64);
                out.extend_from_slice(payload);
            } else {
                encode_into(input, out);
            }
        }
        let length = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    pub(super) fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (tick, digest) = (varint::read(bytes)?, Digest::take(bytes)?);
        let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
        Some(Self { tick, digest, inputs: bytes.split_off(..length as usize)? })
    }
}
