//! Datagram commands, repeated in every datagram until the server confirms them.

use std::collections::VecDeque;

use throng_net::{
    limits::{INPUT_BYTES, UNCONFIRMED},
    replication::Ack,
    wire::InputHeader,
};
use throng_schema::CommandId;

/// What is left of a datagram after its header.
const ROOM: usize = INPUT_BYTES - 16;

#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// The number of the oldest.
    first: u16,
    /// The commands as they are sent, and the length of each.
    bytes: Vec<u8>,
    lengths: VecDeque<u16>,
    /// One of them has never been sent.
    pub(crate) fresh: bool,
}

impl Inputs {
    pub(crate) fn push(&mut self, command: CommandId, payload: &[u8]) {
        let before = self.bytes.len();
        InputHeader::write_command(command, payload, &mut self.bytes);
        self.lengths.push_back((self.bytes.len() - before) as u16);
        self.fresh = true;
        while self.lengths.len() > UNCONFIRMED || self.bytes.len() > ROOM {
            self.forget(1);
        }
    }

    /// Takes the server's word, unless it is an old one.
    pub(crate) fn confirm(&mut self, expected: u16) {
        let count = usize::from(expected.wrapping_sub(self.first));
        if count <= self.lengths.len() {
            self.forget(count);
        }
    }

    fn forget(&mut self, count: usize) {
        let bytes: usize = self.lengths.drain(..count).map(usize::from).sum();
        self.bytes.drain(..bytes);
        self.first = self.first.wrapping_add(count as u16);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    pub(crate) fn write(&mut self, view: u8, ack: Option<Ack>, out: &mut Vec<u8>) {
        InputHeader { view, first: self.first, ack }.write(out);
        out.extend_from_slice(&self.bytes);
        self.fresh = false;
    }
}
