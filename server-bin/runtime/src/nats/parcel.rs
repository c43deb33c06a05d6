//! An envelope as NATS carries it.
//!
//! ```text
//! part:     version u8 | sender's node u64 | serial u32 | offset u32 | length of the whole u32 | bytes
//! whole:    postcard of (from, to, subject), then postcard of the body
//! ```
//!
//! Numbers are little-endian. An envelope larger than NATS allows travels in several parts. One
//! sender's parts for one address arrive in order, so a gap only means that the envelope is lost.

use std::collections::BTreeMap;

use crate::Address;
use crate::bus::{Body, Envelope, Subject};
use crate::limits::{MESSAGE_BYTES, UPLINK_BYTES};

/// Raise it when this layout or any message between processes changes.
const VERSION: u8 = 4;
pub(super) const HEADER: usize = 21;

/// `None` if it is too large, or cannot be encoded.
pub fn encode(envelope: &Envelope) -> Option<Vec<u8>> {
    let head = postcard::to_stdvec(&(envelope.from, envelope.to, &envelope.subject)).ok()?;
    envelope.body.encode(head).filter(|whole| whole.len() <= MESSAGE_BYTES)
}

/// Parts of at most `most` bytes.
pub fn split(whole: &[u8], node: u64, serial: u32, most: usize) -> impl Iterator<Item = Vec<u8>> {
    let room = most.saturating_sub(HEADER).max(1);
    whole.chunks(room).enumerate().map(move |(index, bytes)| {
        let [serial, offset, length] =
            [serial, (index * room) as u32, whole.len() as u32].map(u32::to_le_bytes);
        [&[VERSION][..], &node.to_le_bytes(), &serial, &offset, &length, bytes].concat()
    })
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is of version {0}, and this build speaks {VERSION}; run one release throughout the realm")]
    Version(u8),
    #[error("it is damaged, or a part of it was lost")]
    Damaged,
}

/// Envelopes of which some parts have come, by node and serial.
#[derive(Default)]
pub struct Joiner {
    partial: BTreeMap<(u64, u32), Vec<u8>>,
}

impl Joiner {
    pub fn take(&mut self, part: &[u8]) -> Result<Option<Envelope>, Unreadable> {
        if let Some(&version) = part.first().filter(|&&version| version != VERSION) {
            return Err(Unreadable::Version(version));
        }
        let (header, bytes) = part.split_at_checked(HEADER).ok_or(Unreadable::Damaged)?;
        let number = |at: usize| u32::from_le_bytes(header[at..at + 4].try_into().expect("four bytes"));
        let key = (u64::from(number(1)) | u64::from(number(5)) << 32, number(9));
        let (offset, length) = (number(13) as usize, number(17) as usize);
        let mut whole = self.partial.remove(&key).unwrap_or_default();
        if whole.len() != offset || offset + bytes.len() > length || length > MESSAGE_BYTES {
            return Err(Unreadable::Damaged);
        }
        whole.extend_from_slice(bytes);
        if whole.len() < length {
            // Only senders that died half-way leave anything here, so this is rare.
            if offset == 0 && self.partial.values().map(Vec::len).sum::<usize>() > UPLINK_BYTES {
                self.partial.clear();
            }
            self.partial.insert(key, whole);
            return Ok(None);
        }
        let ((from, to, subject), body) = postcard::take_from_bytes::<(Address, Address, Subject)>(&whole)
            .map_err(|_| Unreadable::Damaged)?;
        let head = whole.len() - body.len();
        whole.drain(..head);
        Ok(Some(Envelope { from, to, subject, body: Body::from_bytes(whole) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(node: u64, text: &str) -> Vec<Vec<u8>> {
        let to = Address::single("a");
        let envelope =
            Envelope { from: to, to, subject: Subject::Answer(7), body: Body::new(text.to_owned()) };
        split(&encode(&envelope).unwrap(), node, 1, HEADER + 30).collect()
    }

    fn take(joiner: &mut Joiner, part: &[u8]) -> Result<Option<String>, Unreadable> {
        Ok(joiner.take(part)?.map(|envelope| envelope.body.open().unwrap()))
    }

    #[test]
    fn the_parts_of_two_senders_may_interleave() {
        let texts = ["a".repeat(100), "b".repeat(100)];
        let mut joiner = Joiner::default();
        let mixed =
            parts(1, &texts[0]).into_iter().zip(parts(1 << 32 | 1, &texts[1])).flat_map(<[_; 2]>::from);
        assert_eq!(mixed.filter_map(|part| take(&mut joiner, &part).unwrap()).collect::<Vec<_>>(), texts);
        assert!(joiner.partial.is_empty());
    }

    #[test]
    fn a_lost_part_loses_its_envelope_and_no_other() {
        let text = "a".repeat(100);
        for lost in 0..parts(1, &text).len() - 1 {
            let (mut joiner, mut broken) = (Joiner::default(), parts(1, &text));
            broken.remove(lost);
            assert!(broken.iter().all(|part| !matches!(joiner.take(part), Ok(Some(_)))));
            assert_eq!(
                parts(1, &text).iter().find_map(|part| take(&mut joiner, part).unwrap()),
                Some(text.clone())
            );
        }
    }

    #[test]
    fn another_version_and_a_torn_part_are_refused() {
        let mut part = parts(1, "").remove(0);
        assert!(
            (0..HEADER)
                .all(|length| take(&mut Joiner::default(), &part[..length]) == Err(Unreadable::Damaged))
        );
        part[0] = VERSION + 1;
        assert_eq!(take(&mut Joiner::default(), &part), Err(Unreadable::Version(VERSION + 1)));
    }
}
