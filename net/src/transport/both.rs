//! QUIC and WebSocket as one transport.

use std::time::Instant;

use super::{Link, LinkEvent, Path, Quic, Transport, Udp, WebSockets};
use crate::wire::Closed;

/// Links with even indices are QUIC's, and those with odd ones are WebSockets.
pub struct Both {
    /// Its links are known outside by [`Both::of_quic`].
    pub quic: Quic<Udp>,
    /// Its links are known outside by [`Both::of_websocket`].
    pub websockets: WebSockets,
}

impl Both {
    /// One that has no WebSocket yet.
    pub fn new(now: Instant, quic: Quic<Udp>) -> Self {
        Self { quic, websockets: WebSockets::new(now) }
    }

    /// A link of its QUIC, as it is known here.
    pub fn of_quic(link: Link) -> Link {
        Link { index: 2 * link.index, ..link }
    }

    /// A link of its WebSockets, as it is known here.
    pub fn of_websocket(link: Link) -> Link {
        Link { index: 2 * link.index + 1, ..link }
    }

    /// Whether every connection has ended, farewell included.
    pub fn is_empty(&self) -> bool {
        self.quic.is_empty() && self.websockets.is_empty()
    }
}

/// Makes the call on the link's own transport, with `$link` as that knows it.
macro_rules! route {
    ($both:ident, $link:ident, $($call:tt)*) => {{
        let (is_quic, $link) = ($link.index.is_multiple_of(2), Link { index: $link.index / 2, ..$link });
        if is_quic { $both.quic.$($call)* } else { $both.websockets.$($call)* }
    }};
}

impl Transport for Both {
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)> {
        let quic = self.quic.poll(now).map(|(link, event)| (Self::of_quic(link), event));
        quic.or_else(|| self.websockets.poll(now).map(|(link, event)| (Self::of_websocket(link), event)))
    }

    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        route!(self, link, write(link, bytes))
    }

    fn is_ready(&mut self, link: Link) -> bool {
        route!(self, link, is_ready(link))
    }

    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        route!(self, link, transmit(now, link, datagram))
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        route!(self, link, close(now, link, closed))
    }

    fn path(&mut self, link: Link) -> Option<Path> {
        route!(self, link, path(link))
    }
}
