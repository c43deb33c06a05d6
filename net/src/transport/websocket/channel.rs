//! One WebSocket, and the messages on it.
//!
//! Each is binary: a byte for its kind, how many messages with a payload its sender has received as a wrapping
//! little-endian `u16`, and then the payload. TCP and proxies would queue any amount of state behind a stall, unseen.
//! Those counts show the stall from end to end, so a sender stops, and goes on with the newest state.

use std::{
    collections::VecDeque,
    io::ErrorKind,
    net::{IpAddr, TcpStream},
    time::{Duration, Instant},
};

use tungstenite::{Error, Message, WebSocket};

use super::Pipe;
use crate::{
    limits::{
        Allowance, FRAME_RATE, SEND_WINDOW_BYTES, WEBSOCKET_PAYLOAD_BYTES, WEBSOCKET_RATE, WEBSOCKET_STALL,
        WEBSOCKET_TURN_BYTES,
    },
    transport::{LinkEvent, Path, round_trips::RoundTrips},
    wire::{Closed, Reason},
};

const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
/// Only the count. It is not counted itself.
const RECEIPT: u8 = 2;
/// A byte with the reason's code, and its text. WebSocket's own close frame has too little room for that.
const CLOSE: u8 = 3;
pub(super) const HEADER_BYTES: usize = 3;
/// How long a count waits for a message to ride with: well over a tick.
const SLACK: Duration = Duration::from_millis(60);
/// A longer round trip was a stall, and says nothing of the way.
const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(1);

const _: () = assert!(SEND_WINDOW_BYTES / (HEADER_BYTES + 1) < 1 << 15);

pub(super) struct Channel {
    socket: WebSocket<Pipe>,
    peer: IpAddr,
    /// Written, and not yet transmitted.
    stream: Vec<u8>,
    /// The newest datagram, while the way is stalled.
    held: Option<Vec<u8>>,
    /// When each message that the peer has not counted was sent, and its bytes.
    unconfirmed: VecDeque<(Instant, usize)>,
    unconfirmed_bytes: usize,
    confirmed: u16,
    received: u16,
    owes_count_since: Option<Instant>,
    /// The socket has not taken all that it was given.
    blocked: bool,
    round_trips: RoundTrips,
    delivered: u64,
    messages: Allowance,
    bytes: Allowance,
}

/// Bytes of messages, without their framing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub(crate) sent: u64,
    pub(crate) received: u64,
}

impl Channel {
    pub(super) fn new(now: Instant, socket: WebSocket<Pipe>, peer: IpAddr) -> Self {
        Self {
            socket,
            peer,
            stream: Vec::new(),
            held: None,
            unconfirmed: VecDeque::new(),
            unconfirmed_bytes: 0,
            confirmed: 0,
            received: 0,
            owes_count_since: None,
            blocked: false,
            round_trips: RoundTrips::default(),
            delivered: 0,
            messages: Allowance::new(FRAME_RATE, now),
            bytes: Allowance::new(WEBSOCKET_RATE, now),
        }
    }

    pub(super) fn tcp(&self) -> &TcpStream {
        &self.socket.get_ref().tcp.stream
    }

    /// Hands over what has arrived. An error ends the link.
    pub(super) fn read(
        &mut self,
        now: Instant,
        traffic: &mut Traffic,
        mut take: impl FnMut(LinkEvent),
    ) -> Result<(), Closed> {
        self.socket.get_mut().tcp.quota = WEBSOCKET_TURN_BYTES;
        loop {
            let message = match self.socket.read() {
                Ok(message) => message,
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => break,
                Err(Error::Capacity(error)) => return Err(Closed::new(Reason::Oversized, error.to_string())),
                Err(error) => return Err(Closed::new(Reason::Transport, error.to_string())),
            };
            if !self.messages.take(now, 1) {
                return Err(Closed::new(Reason::Flood, "too many WebSocket messages"));
            }
            let malformed = || Closed::new(Reason::Malformed, "a WebSocket message cannot be read");
            let bytes = match message {
                Message::Binary(bytes) => bytes,
                Message::Close(_) => return Err(Closed::new(Reason::Transport, "the WebSocket was closed")),
                Message::Text(_) => return Err(malformed()),
                _ => continue,
            };
            traffic.received += bytes.len() as u64;
            let &[kind, low, high, ref payload @ ..] = &bytes[..] else { return Err(malformed()) };
            self.confirm(now, u16::from_le_bytes([low, high]))?;
            match (kind, payload) {
                (STREAM, _) => take(LinkEvent::Stream(bytes.slice(HEADER_BYTES..))),
                (DATAGRAM, _) => take(LinkEvent::Datagram(bytes.slice(HEADER_BYTES..))),
                (RECEIPT, []) => continue,
                (CLOSE, [code, text @ ..]) => {
                    return Err(Closed::new(
                        Reason::from_code((*code).into()),
                        String::from_utf8_lossy(text),
                    ));
                }
                _ => return Err(malformed()),
            }
            self.received = self.received.wrapping_add(1);
            self.owes_count_since.get_or_insert(now);
        }
        let read = WEBSOCKET_TURN_BYTES - self.socket.get_ref().tcp.quota;
        self.bytes
            .take(now, read as u32)
            .then_some(())
            .ok_or_else(|| Closed::new(Reason::Flood, "too many bytes"))
    }

    fn confirm(&mut self, now: Instant, count: u16) -> Result<(), Closed> {
        let new = usize::from(count.wrapping_sub(std::mem::replace(&mut self.confirmed, count)));
        if new > self.unconfirmed.len() {
            return Err(Closed::new(Reason::Malformed, "it has counted more messages than were sent"));
        }
        let newest = self.unconfirmed.drain(..new).fold(None, |_, (sent, bytes)| {
            self.unconfirmed_bytes -= bytes;
            self.delivered += bytes as u64;
            Some(sent)
        });
        if let Some(sent) = newest.filter(|&sent| now < sent + LONGEST_ROUND_TRIP) {
            self.round_trips.push(now, sent);
        }
        Ok(())
    }

    fn room(&self) -> usize {
        if self.blocked {
            0
        } else {
            SEND_WINDOW_BYTES.saturating_sub(self.unconfirmed_bytes + self.stream.len())
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> usize {
        let taken = bytes.len().min(self.room());
        self.stream.extend_from_slice(&bytes[..taken]);
        taken
    }

    pub(super) fn is_ready(&self, now: Instant) -> bool {
        let patience = self.round_trips.shortest().unwrap_or(LONGEST_ROUND_TRIP) + WEBSOCKET_STALL;
        self.room() > 0 && self.unconfirmed.front().is_none_or(|&(sent, _)| now < sent + patience)
    }

    pub(super) fn transmit(&mut self, now: Instant, datagram: Option<&[u8]>, traffic: &mut Traffic) {
        let (ready, held) = (self.is_ready(now), self.held.take());
        for part in std::mem::take(&mut self.stream).chunks(WEBSOCKET_PAYLOAD_BYTES) {
            self.send(now, STREAM, part, traffic);
        }
        match datagram.or(held.as_deref()) {
            Some(datagram) if ready => self.send(now, DATAGRAM, datagram, traffic),
            datagram => self.held = datagram.map(<[u8]>::to_vec),
        }
        if !self.blocked && self.owes_count_since.is_some_and(|since| now >= since + SLACK) {
            self.queue(RECEIPT, &[], traffic);
        }
        self.flush();
    }

    /// Whether it has something to send that no caller will ask for.
    pub(super) fn is_due(&self, now: Instant) -> bool {
        self.blocked || self.held.is_some() || self.owes_count_since.is_some_and(|since| now >= since + SLACK)
    }

    /// Says why. The peer closes the connection when it has read that.
    pub(super) fn close(&mut self, closed: &Closed, traffic: &mut Traffic) {
        self.queue(CLOSE, &[&[closed.reason.code() as u8], closed.detail.as_bytes()].concat(), traffic);
        self.blocked = self.socket.close(None).is_err();
    }

    /// Goes on with the farewell, and returns whether that is over. Closing a socket with unread bytes would reset
    /// the connection, and the peer might lose the reason.
    pub(super) fn linger(&mut self) -> bool {
        if self.blocked {
            self.flush();
        }
        let tcp = &mut self.socket.get_mut().tcp;
        tcp.quota = WEBSOCKET_TURN_BYTES;
        let outcome = std::io::copy(tcp, &mut std::io::sink());
        // One that goes on flooding is not waited for.
        tcp.quota == 0 || !outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    pub(super) fn path(&self) -> Option<Path> {
        Some(Path {
            round_trip: self.round_trips.shortest()?,
            window: SEND_WINDOW_BYTES as u64,
            delivered: self.delivered,
            lost: 0,
            peer: Some(self.peer),
        })
    }

    fn send(&mut self, now: Instant, kind: u8, payload: &[u8], traffic: &mut Traffic) {
        self.unconfirmed.push_back((now, HEADER_BYTES + payload.len()));
        self.unconfirmed_bytes += HEADER_BYTES + payload.len();
        self.queue(kind, payload, traffic);
    }

    /// A socket that fails keeps the message, and a read reports the failure after the peer's last words.
    fn queue(&mut self, kind: u8, payload: &[u8], traffic: &mut Traffic) {
        let message = [&[kind][..], &self.received.to_le_bytes(), payload].concat();
        traffic.sent += message.len() as u64;
        self.owes_count_since = None;
        let _ = self.socket.write(Message::Binary(message.into()));
    }

    fn flush(&mut self) {
        self.blocked = self.socket.flush().is_err();
    }
}
