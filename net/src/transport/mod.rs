//! The boundary between sessions and whatever carries their bytes.
//!
//! A link is one ordered stream and unreliable datagrams, in both directions. [`Quic`], WebSockets
//! and [`Memory`] serve the same session logic, on the server and in clients. A [`Quic`] server
//! also takes WebTransport sessions, as links like any other.

mod admission;
mod both;
mod certificate;
mod config;
mod gauge;
mod impairment;
#[cfg(target_os = "linux")]
mod linux;
mod memory;
mod pin;
mod quic;
mod round_trips;
mod slot;
mod udp;
mod web;
mod websocket;

use std::{
    net::{IpAddr, SocketAddr},
    time::{Duration, Instant},
};

use bytes::Bytes;

pub use certificate::Certificates;
pub(crate) use config::{Place, shard_of};
pub use memory::{Conditions, Memory};
pub use quic::{Outlet, Quic, Route};
pub use udp::Udp;
pub(crate) use udp::{Reader, Socket};
#[doc(hidden)]
pub use {
    both::Both,
    websocket::{Pipe, WebSockets, listen},
};

use crate::wire::Closed;

/// One connection of a transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    index: u32,
    generation: u32,
}

impl Link {
    /// A link. An index may be used again once its link has ended, with another generation.
    pub fn new(index: u32, generation: u32) -> Self {
        Self { index, generation }
    }

    /// A small number that no other open link of the transport has.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// Something that happened to a link.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LinkEvent {
    /// The server has answered a client. In a rush, the handshake may then wait some seconds for its turn.
    Answered,
    /// It can carry bytes, to and from this address.
    Opened(SocketAddr),
    /// The next bytes of its stream.
    Stream(Bytes),
    /// A datagram.
    Datagram(Bytes),
    /// The peer or the transport ended it.
    Closed(Closed),
}

/// What a transport has measured of the way to a peer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// The shortest of the last few round trips: a queue lengthens them all, and jitter only some.
    pub round_trip: Duration,
    /// Bytes that congestion control lets be under way.
    pub window: u64,
    /// Bytes that have arrived so far.
    pub delivered: u64,
    /// Bytes that were lost so far.
    pub lost: u64,
    /// The peer's address. Measurements from before it changed are of another way.
    pub peer: Option<IpAddr>,
}

/// Any number of links. A call about a link that has ended does nothing.
pub trait Transport {
    /// The next thing that has happened.
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)>;

    /// Offers bytes for the stream, and returns how many were taken.
    fn write(&mut self, link: Link, bytes: &[u8]) -> usize;

    /// Whether the last datagram is under way. One given before that would wait, and grow old.
    fn is_ready(&mut self, link: Link) -> bool;

    /// Sends the datagram and what was written, in as few packets as they fit.
    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>);

    /// Ends a link and tells the peer why. No [`LinkEvent::Closed`] need follow on this side.
    fn close(&mut self, now: Instant, link: Link, closed: &Closed);

    /// The measurements so far, if there are any.
    fn path(&mut self, link: Link) -> Option<Path>;
}
