//! The headers of datagrams. Each begins with a byte for its kind, so that kinds can be added.

use throng_schema::{CommandId, encode_into, varint};

use crate::{limits::STATE_HEADER_BYTES, replication::Ack};

const INPUT: u8 = 0;
const STATE: u8 = 0;

/// Begins a client's datagram. Commands follow it, oldest first, to the datagram's end.
#[derive(Clone, Copy, Debug)]
pub struct InputHeader {
    /// The view that the client is in. A datagram of another is ignored.
    pub view: u8,
    /// The number of the first command. Numbers start at 0 in each view, and wrap.
    pub first: u16,
    /// Which state packets have arrived.
    pub ack: Option<Ack>,
}

impl InputHeader {
    /// Appends the header.
    pub fn write(&self, out: &mut Vec<u8>) {
        let [low, high] = self.first.to_le_bytes();
        out.extend_from_slice(&[INPUT, self.view, low, high]);
        encode_into(&self.ack, out);
    }

    /// Appends a command.
    pub fn write_command(command: CommandId, payload: &[u8], out: &mut Vec<u8>) {
        varint::write(out, command.0.into());
        varint::write(out, payload.len() as u64);
        out.extend_from_slice(payload);
    }

    /// The header, and the commands' bytes.
    pub(crate) fn read(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let &[INPUT, view, low, high, ref rest @ ..] = bytes else { return None };
        let (ack, commands) = postcard::take_from_bytes(rest).ok()?;
        Some((Self { view, first: u16::from_le_bytes([low, high]), ack }, commands))
    }

    /// Takes one command from the front of `bytes`.
    pub(crate) fn read_command<'a>(bytes: &mut &'a [u8]) -> Option<(CommandId, &'a [u8])> {
        let command = CommandId(varint::read(bytes)?.try_into().ok()?);
        let length = varint::read(bytes)?.try_into().ok()?;
        Some((command, bytes.split_off(..length)?))
    }
}

/// Begins a server's datagram. A state packet follows it, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateHeader {
    /// The view that the client is in.
    pub view: u8,
    /// The number of the first command that the server still waits for.
    pub expected: u16,
}

impl StateHeader {
    pub(crate) fn bytes(self) -> [u8; STATE_HEADER_BYTES] {
        let [low, high] = self.expected.to_le_bytes();
        [STATE, self.view, low, high]
    }

    /// The header, and the state packet.
    pub fn read(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let &[STATE, view, low, high, ref state @ ..] = bytes else { return None };
        Some((Self { view, expected: u16::from_le_bytes([low, high]) }, state))
    }
}
