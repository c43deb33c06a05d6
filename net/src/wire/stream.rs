//! Messages on a stream: a varint length, then that many bytes of postcard.

use serde::{Serialize, de::DeserializeOwned};
use throng_schema::{decode, encode, varint};

use super::{Closed, MAGIC, Reason};

/// Appends `message` with its length.
pub fn frame(message: &impl Serialize, out: &mut Vec<u8>) {
    let body = encode(message);
    varint::write(out, body.len() as u64);
    out.extend_from_slice(&body);
}

/// Cuts the bytes of a stream into messages.
#[derive(Debug, Default)]
pub struct StreamReader {
    bytes: Vec<u8>,
    read: usize,
}

impl StreamReader {
    /// Adds what arrived. Take every whole message before adding more.
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.read));
        self.bytes.extend_from_slice(bytes);
    }

    /// Takes the preamble, once it is whole, and gives its version.
    pub(crate) fn version(&mut self) -> Result<Option<u32>, Closed> {
        let Some([magic @ .., a, b, c, d]) = self.bytes.first_chunk::<8>().copied() else { return Ok(None) };
        if magic != MAGIC {
            return Err(Closed::new(Reason::Malformed, "the stream does not begin as Throng's does"));
        }
        self.read = 8;
        Ok(Some(u32::from_le_bytes([a, b, c, d])))
    }

    /// Takes the next message, once it is whole. One longer than `limit` is refused by its length alone.
    pub fn message<T: DeserializeOwned>(&mut self, limit: usize) -> Result<Option<T>, Closed> {
        let mut rest = &self.bytes[self.read..];
        let waiting = rest.len();
        let length = match varint::read(&mut rest) {
            Some(length) if length <= limit as u64 => length as usize,
            None if waiting < 10 => return Ok(None),
            _ => return Err(Closed::new(Reason::Oversized, format!("a message may have {limit} bytes"))),
        };
        let Some(body) = rest.get(..length) else { return Ok(None) };
        self.read += waiting - rest.len() + length;
        decode(body).map(Some).map_err(|error| Closed::new(Reason::Malformed, error.to_string()))
    }
}
