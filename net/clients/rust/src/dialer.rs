//! Links to a realm by whichever way is open: QUIC, or else a WebSocket.

use std::{
    collections::VecDeque,
    io,
    str::FromStr,
    sync::mpsc::{Receiver, TryRecvError},
    time::Instant,
};

use throng_net::{
    transport::{Both, Conditions, Link, LinkEvent, Path, Quic, Transport, Udp},
    wire::{Closed, Reason},
};

use crate::{
    Door,
    limits::QUIC_HEAD_START,
    websocket::{self, Opened},
};

/// What carries a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// QUIC, and a WebSocket if that gets no answer.
    #[default]
    Auto,
    /// Only QUIC.
    Quic,
    /// Only a WebSocket.
    WebSocket,
}

impl Carrier {
    /// What is left of it on a bad line, which a WebSocket would go round.
    #[doc(hidden)]
    pub fn on(self, conditions: Conditions) -> io::Result<Self> {
        match self {
            _ if conditions == Conditions::default() => Ok(self),
            Self::WebSocket => Err(io::Error::other("latency, jitter and loss can be added only to QUIC")),
            _ => Ok(Self::Quic),
        }
    }
}

impl FromStr for Carrier {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "auto" => Ok(Self::Auto),
            "quic" => Ok(Self::Quic),
            "websocket" => Ok(Self::WebSocket),
            _ => Err("expected auto, quic or websocket"),
        }
    }
}

/// The transport of any number of clients. A link keeps its name whichever way it goes in the end.
pub struct Dialer {
    both: Both,
    carrier: Carrier,
    lines: Vec<Option<Line>>,
    /// The line of each link of `both`, by its index.
    owners: Vec<usize>,
    /// The lines that may yet fall back.
    undecided: Vec<Link>,
    generation: u32,
    /// Its own, for lines that have no link of `both`.
    events: VecDeque<(Link, LinkEvent)>,
}

struct Line {
    link: Link,
    inner: Option<Link>,
    is_websocket: bool,
    fallback: Fallback,
    /// Why the way that failed first did so.
    failure: Option<Closed>,
}

enum Fallback {
    None,
    From(Instant, String),
    Opening(Receiver<Opened>),
}

impl Dialer {
    /// One with no links.
    pub fn new(udp: Udp, carrier: Carrier) -> Self {
        let (lines, owners, undecided, events) = Default::default();
        let both = Both::new(Instant::now(), Quic::client(udp));
        Self { both, carrier, lines, owners, undecided, generation: 0, events }
    }

    /// Begins a connection. It will open or close.
    pub fn dial(&mut self, now: Instant, door: &Door) -> io::Result<Link> {
        let url = door.websocket.clone().filter(|_| self.carrier != Carrier::Quic);
        let (inner, fallback) = if self.carrier == Carrier::WebSocket {
            (
                None,
                Fallback::From(now, url.ok_or_else(|| io::Error::other("the server offers no WebSocket"))?),
            )
        } else {
            let inner = Both::of_quic(self.both.quic.connect(now, door.address, &door.certificates)?);
            (Some(inner), url.map_or(Fallback::None, |url| Fallback::From(now + QUIC_HEAD_START, url)))
        };
        let index = self.lines.iter().position(Option::is_none).unwrap_or(self.lines.len());
        self.lines.resize_with(self.lines.len().max(index + 1), || None);
        self.generation = self.generation.wrapping_add(1);
        let link = Link::new(index as u32, self.generation);
        self.lines[index] = Some(Line { link, inner, is_websocket: false, fallback, failure: None });
        inner.inspect(|&inner| self.own(inner, link));
        self.undecided.push(link);
        Ok(link)
    }

    /// Whether a link has opened as a WebSocket.
    pub fn is_websocket(&self, link: Link) -> bool {
        matches!(self.lines.get(link.index()), Some(Some(line)) if line.link == link && line.is_websocket)
    }

    /// Whether every connection has ended, farewell included.
    pub fn is_empty(&self) -> bool {
        self.both.is_empty()
    }

    /// The bytes of UDP payload and of WebSocket messages that have been read.
    pub fn bytes_received(&mut self) -> u64 {
        self.both.quic.outlet().bytes_received() + self.both.websockets.bytes_received()
    }

    /// Receives what waits in the sockets, without blocking.
    pub fn read(&mut self, now: Instant) {
        self.both.quic.read(now);
        self.both.websockets.read(now);
    }

    /// Runs timers, and sends what was held back. Call it after taking the events and transmitting.
    pub fn flush(&mut self, now: Instant) {
        for link in std::mem::take(&mut self.undecided) {
            if self.fall_back(now, link) {
                self.undecided.push(link);
            }
        }
        self.both.quic.advance(now);
        self.both.quic.outlet().flush();
        self.both.websockets.advance(now);
    }

    /// Returns whether it may yet do so.
    fn fall_back(&mut self, now: Instant, link: Link) -> bool {
        let Some(line) = line(&mut self.lines, link) else { return false };
        let opened = match &mut line.fallback {
            Fallback::None => return false,
            Fallback::From(from, _) if now < *from && line.inner.is_some() => return true,
            Fallback::From(_, url) => {
                line.fallback = Fallback::Opening(websocket::open(std::mem::take(url)));
                return true;
            }
            Fallback::Opening(answer) => match answer.try_recv() {
                Ok(opened) => opened,
                Err(TryRecvError::Empty) => return true,
                Err(TryRecvError::Disconnected) => Err("no thread can be started".into()),
            },
        };
        line.fallback = Fallback::None;
        let adopt =
            |(socket, peer)| self.both.websockets.adopt(now, socket, peer).map_err(|it| it.to_string());
        match opened.and_then(adopt).map(Both::of_websocket) {
            Ok(inner) => {
                (line.is_websocket, line.failure) = (true, None);
                if let Some(quic) = line.inner.replace(inner) {
                    self.both.close(now, quic, &Reason::Left.into());
                }
                self.own(inner, link);
            }
            Err(cause) => {
                let closed = line.blame(Closed::new(Reason::Transport, cause));
                if line.inner.is_none() {
                    self.lines[link.index()] = None;
                    self.events.push_back((link, LinkEvent::Closed(closed)));
                }
            }
        }
        false
    }

    fn own(&mut self, inner: Link, link: Link) {
        self.owners.resize(self.owners.len().max(inner.index() + 1), 0);
        self.owners[inner.index()] = link.index();
    }

    fn inner(&mut self, link: Link) -> Option<Link> {
        line(&mut self.lines, link)?.inner
    }
}

fn line(lines: &mut [Option<Line>], link: Link) -> Option<&mut Line> {
    lines.get_mut(link.index())?.as_mut().filter(|line| line.link == link)
}

impl Line {
    /// Notes that one way has failed, and tells of all that have.
    fn blame(&mut self, closed: Closed) -> Closed {
        let both = self
            .failure
            .take()
            .map(|first| Closed::new(closed.reason, format!("{}; {}", first.detail, closed.detail)));
        self.failure.insert(both.unwrap_or(closed)).clone()
    }
}

impl Transport for Dialer {
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)> {
        while let Some((inner, event)) = self.both.poll(now) {
            let owner = &mut self.lines[self.owners[inner.index()]];
            let Some(line) = owner.as_mut().filter(|line| line.inner == Some(inner)) else { continue };
            let LinkEvent::Closed(closed) = event else {
                // UDP gets through, so the handshake is worth waiting for.
                (line.fallback, line.failure) = (Fallback::None, None);
                return Some((line.link, event));
            };
            let (link, closed) = (line.link, line.blame(closed));
            line.inner = None;
            if matches!(line.fallback, Fallback::None) || !closed.reason.is_lost() {
                *owner = None;
                return Some((link, LinkEvent::Closed(closed)));
            }
        }
        self.events.pop_front()
    }

    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        self.inner(link).map_or(0, |inner| self.both.write(inner, bytes))
    }

    fn is_ready(&mut self, link: Link) -> bool {
        self.inner(link).is_some_and(|inner| self.both.is_ready(inner))
    }

    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        self.inner(link).inspect(|&inner| self.both.transmit(now, inner, datagram));
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        if line(&mut self.lines, link).is_some()
            && let Some(inner) = self.lines[link.index()].take().and_then(|line| line.inner)
        {
            self.both.close(now, inner, closed);
        }
    }

    fn path(&mut self, link: Link) -> Option<Path> {
        self.inner(link).and_then(|inner| self.both.path(inner))
    }
}
