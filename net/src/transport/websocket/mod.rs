//! Links over WebSocket, for where UDP does not get through. HTTP has made each connection before it comes here.

mod channel;
mod pipe;

use std::{
    collections::VecDeque,
    io,
    net::SocketAddr,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use polling::{Event, Events, PollMode, Poller};
use tungstenite::{
    WebSocket,
    protocol::{Role, WebSocketConfig},
};

use self::channel::{Channel, HEADER_BYTES, Traffic};
use super::{
    Link, LinkEvent, Path, Place, Transport,
    admission::{Claim, Surplus},
};
use crate::{
    limits::{REFUSING, WEB_FAREWELL, WEBSOCKET_PAYLOAD_BYTES},
    wire::Closed,
};
pub use pipe::{Pipe, listen};

/// How often links are searched for what they have yet to send.
const SWEEP: Duration = Duration::from_millis(20);

/// Any number of WebSockets, none of which ever blocks.
pub struct WebSockets {
    /// Made with the first link, since most clients never have one.
    poller: Option<(Poller, Events)>,
    slots: Vec<Option<Box<Slot>>>,
    free: Vec<usize>,
    generation: u32,
    events: VecDeque<(Link, LinkEvent)>,
    /// The latest time that it has been told.
    now: Instant,
    next_sweep: Instant,
    /// Links that are only told that there is no room.
    refusing: usize,
    pub(crate) traffic: Traffic,
}

struct Slot {
    link: Link,
    channel: Channel,
    /// It has ended, and stays until then at most.
    closing: Option<Instant>,
    standing: Standing,
}

enum Standing {
    /// A client's own link.
    Own,
    Seated {
        _seat: Seat,
    },
    Refused,
}

/// What a link holds of the server's room, and of its address's.
struct Seat(Place, Option<Claim>);

impl Seat {
    fn take(place: &Place, peer: SocketAddr) -> Result<Self, Surplus> {
        if place.websockets.load(Relaxed) >= place.max_websockets {
            return Err(Surplus::Server);
        }
        place.surplus(peer.ip()).map_or(Ok(()), Err)?;
        place.connections.fetch_add(1, Relaxed);
        place.websockets.fetch_add(1, Relaxed);
        Ok(Self(place.clone(), place.address_connections.claim(peer.ip())))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let Self(place, _claim) = self;
        place.connections.fetch_sub(1, Relaxed);
        place.websockets.fetch_sub(1, Relaxed);
    }
}

impl WebSockets {
    /// One with no links.
    pub fn new(now: Instant) -> Self {
        Self {
            poller: None,
            slots: Vec::new(),
            free: Vec::new(),
            generation: 0,
            events: VecDeque::new(),
            now,
            next_sweep: now,
            refusing: 0,
            traffic: Traffic::default(),
        }
    }

    /// The settings with which a socket must be made.
    pub fn config() -> WebSocketConfig {
        let most = Some(HEADER_BYTES + WEBSOCKET_PAYLOAD_BYTES);
        // The default buffer of 128 KB is zeroed for every read.
        WebSocketConfig::default().read_buffer_size(2048).max_message_size(most).max_frame_size(most)
    }

    /// Takes a socket whose handshake is done. Its link opens at once.
    pub fn adopt(&mut self, now: Instant, socket: WebSocket<Pipe>, peer: SocketAddr) -> io::Result<Link> {
        let link = self.insert(now, socket, peer, Standing::Own)?;
        // What came with the handshake's answer is in no socket any more.
        self.receive(now, link.index());
        Ok(link)
    }

    /// As a server: takes a client if there is room for it, and otherwise tells it so.
    pub(crate) fn accept(
        &mut self,
        now: Instant,
        pipe: Pipe,
        peer: SocketAddr,
        place: &Place,
    ) -> io::Result<()> {
        let socket = WebSocket::from_raw_socket(pipe, Role::Server, Some(Self::config()));
        match Seat::take(place, peer) {
            Ok(seat) => _ = self.insert(now, socket, peer, Standing::Seated { _seat: seat })?,
            Err(surplus) if self.refusing < REFUSING => {
                let link = self.insert(now, socket, peer, Standing::Refused)?;
                self.close(now, link, &surplus.into());
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn insert(
        &mut self,
        now: Instant,
        socket: WebSocket<Pipe>,
        peer: SocketAddr,
        standing: Standing,
    ) -> io::Result<Link> {
        let channel = Channel::new(now, socket, peer.ip());
        channel.tcp().set_nonblocking(true)?;
        channel.tcp().set_nodelay(true)?;
        let (poller, _) = match &mut self.poller {
            Some(made) => made,
            none => none.insert((Poller::new()?, Events::new())),
        };
        let index = self.free.last().copied().unwrap_or(self.slots.len());
        // SAFETY: the socket must leave the poller before it closes. It closes with its slot, which only `remove` takes
        // away, after taking it out of the poller.
        #[allow(unsafe_code)]
        unsafe {
            poller.add_with_mode(channel.tcp(), Event::readable(index), PollMode::Level)?;
        }
        if self.free.pop().is_none() {
            self.slots.push(None);
        }
        self.generation = self.generation.wrapping_add(1);
        let link = Link::new(index as u32, self.generation);
        match standing {
            Standing::Refused => self.refusing += 1,
            _ => self.events.push_back((link, LinkEvent::Opened(peer))),
        }
        self.slots[index] = Some(Box::new(Slot { link, channel, closing: None, standing }));
        Ok(link)
    }

    fn remove(&mut self, index: usize) {
        if let Some((slot, (poller, _))) = self.slots[index].take().zip(self.poller.as_ref()) {
            let _ = poller.delete(slot.channel.tcp());
            self.refusing -= usize::from(matches!(slot.standing, Standing::Refused));
            self.free.push(index);
        }
    }

    /// How many connections it has, farewells included.
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of messages that have been read.
    pub fn bytes_received(&self) -> u64 {
        self.traffic.received
    }

    /// Receives what waits in the sockets.
    pub fn read(&mut self, now: Instant) {
        self.now = now;
        let is_empty = self.is_empty();
        let Some((poller, events)) = self.poller.as_mut().filter(|_| !is_empty) else { return };
        events.clear();
        if let Err(error) = poller.wait(events, Some(Duration::ZERO)) {
            tracing::error!(%error, "WebSockets cannot be polled");
        }
        for index in Vec::from_iter(events.iter().map(|event| event.key)) {
            self.receive(now, index);
        }
    }

    fn receive(&mut self, now: Instant, index: usize) {
        let Some(slot) = &mut self.slots[index] else { return };
        let link = slot.link;
        if slot.closing.is_some() {
            if slot.channel.linger() {
                self.remove(index);
            }
        } else if let Err(closed) =
            slot.channel.read(now, &mut self.traffic, |event| self.events.push_back((link, event)))
        {
            // It tells a peer that has broken the rules, and answers one that has said farewell.
            self.close(now, link, &closed);
            self.events.push_back((link, LinkEvent::Closed(closed)));
        }
    }

    /// Sends what has waited long enough, and ends farewells. Call it after receiving and transmitting.
    pub fn advance(&mut self, now: Instant) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + SWEEP;
        for index in 0..self.slots.len() {
            let Some(slot) = &mut self.slots[index] else { continue };
            let link = slot.link;
            if slot.closing.is_some_and(|deadline| now >= deadline) {
                self.remove(index);
            } else if slot.closing.is_some() || slot.channel.is_due(now) {
                // TLS may have read ahead while it could not write, of which the poller knows nothing.
                self.receive(now, index);
                self.transmit(now, link, None);
            }
        }
    }

    fn open(slots: &mut [Option<Box<Slot>>], link: Link) -> Option<&mut Slot> {
        slots.get_mut(link.index())?.as_deref_mut().filter(|slot| slot.link == link && slot.closing.is_none())
    }
}

impl Drop for WebSockets {
    fn drop(&mut self) {
        (0..self.slots.len()).for_each(|index| self.remove(index));
    }
}

impl Transport for WebSockets {
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)> {
        self.now = now;
        self.events.pop_front()
    }

    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        Self::open(&mut self.slots, link).map_or(0, |slot| slot.channel.write(bytes))
    }

    fn is_ready(&mut self, link: Link) -> bool {
        Self::open(&mut self.slots, link).is_some_and(|slot| slot.channel.is_ready(self.now))
    }

    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        if let Some(slot) = Self::open(&mut self.slots, link) {
            slot.channel.transmit(now, datagram, &mut self.traffic);
        }
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        let Some(slot) = Self::open(&mut self.slots, link) else { return };
        slot.channel.close(closed, &mut self.traffic);
        slot.closing = Some(now + WEB_FAREWELL);
        self.receive(now, link.index());
    }

    fn path(&mut self, link: Link) -> Option<Path> {
        Self::open(&mut self.slots, link)?.channel.path()
    }
}
