//! Links over QUIC, without I/O: packets are handed in, and leave through an [`Outlet`].
//!
//! A link that carries a datagram every tick sends nothing in between: acknowledgements ride with the
//! next datagram, and its timers are looked at only then. That is one packet each way a tick.

use std::{
    collections::VecDeque,
    io,
    net::{IpAddr, SocketAddr},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use bytes::{Bytes, BytesMut};
use quinn_proto::{
    Connection, ConnectionError, ConnectionEvent, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event,
    Incoming, ReadError, ServerConfig, StreamEvent, StreamId, Transmit, TransportErrorCode,
};

use super::{Certificate, Link, LinkEvent, Path, Place, Transport, config, gauge};
use crate::{
    limits::{Allowance, DATAGRAM_BYTES, FRAME_RATE, HANDSHAKE_TIMEOUT, HANDSHAKES_A_TURN, RETRY_ABOVE},
    wire::{Closed, Reason},
};

/// How long a timer or an acknowledgement waits for the link's next datagram: well over a tick.
const SLACK: Duration = Duration::from_millis(60);
/// How long after a datagram another is expected. Were it short, a side that falls behind would begin
/// to answer every packet by itself, and fall further behind.
const TICKING: Duration = Duration::from_secs(1);
/// How often the deadlines are searched.
const SWEEP: Duration = Duration::from_millis(20);
/// Packets between two counts of a peer's frames.
const AUDIT_PACKETS: u32 = 256;
/// The TLS alert that a certificate with another hash raises.
const ACCESS_DENIED: u8 = 49;

/// The two ends of a packet's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// The peer.
    pub remote: SocketAddr,
    /// Which of this host's addresses the peer uses, where there are several.
    pub local: Option<IpAddr>,
}

impl From<SocketAddr> for Route {
    fn from(remote: SocketAddr) -> Self {
        Self { remote, local: None }
    }
}

/// Where a [`Quic`]'s packets go.
pub trait Outlet {
    /// Takes one packet. It may be dropped.
    fn send(&mut self, route: Route, packet: &[u8]);
}

impl Outlet for Vec<(Route, Vec<u8>)> {
    fn send(&mut self, route: Route, packet: &[u8]) {
        self.push((route, packet.to_vec()));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Handshake {
        deadline: Instant,
    },
    Open,
    /// Only QUIC's farewell is left.
    Closed,
}

struct Slot {
    link: Link,
    phase: Phase,
    stream: Option<StreamId>,
    /// Until then, another datagram is expected that answers can ride with.
    ticking_until: Instant,
    /// Congestion control has held the last datagram back.
    blocked: bool,
    /// The free bytes of the datagram buffer when it is empty.
    empty_space: usize,
    packets: u32,
    frames_counted: u64,
    frames: Allowance,
    connection: Connection,
}

/// A QUIC endpoint: a server's or any number of clients'.
pub struct Quic<O> {
    endpoint: Endpoint,
    place: Place,
    slots: Vec<Option<Box<Slot>>>,
    /// When each slot next needs attention. Apart from the slots, so that a sweep touches none.
    due: Vec<Option<Instant>>,
    next_sweep: Option<Instant>,
    waiting: VecDeque<Incoming>,
    /// The latest packet, which waits until the next while its connection is loaded.
    arrived: Option<(Instant, usize, ConnectionEvent)>,
    handshakes: usize,
    generation: u32,
    events: VecDeque<(Link, LinkEvent)>,
    packet: Vec<u8>,
    outlet: O,
}

impl<O: Outlet> Quic<O> {
    /// An endpoint that accepts connections.
    pub fn server(certificate: &Certificate, outlet: O) -> io::Result<Self> {
        Self::shard(certificate, Place::default(), outlet)
    }

    pub(crate) fn shard(certificate: &Certificate, place: Place, outlet: O) -> io::Result<Self> {
        Ok(Self::new(Some(config::server(certificate)?), place, outlet))
    }

    /// An endpoint that only makes connections.
    pub fn client(outlet: O) -> Self {
        Self::new(None, Place::default(), outlet)
    }

    fn new(server: Option<ServerConfig>, place: Place, outlet: O) -> Self {
        Self {
            endpoint: Endpoint::new(Arc::new(config::endpoint(&place)), server.map(Arc::new), false, None),
            place,
            slots: Vec::new(),
            due: Vec::new(),
            next_sweep: None,
            waiting: VecDeque::new(),
            arrived: None,
            handshakes: 0,
            generation: 0,
            events: VecDeque::new(),
            packet: Vec::with_capacity(1500),
            outlet,
        }
    }

    /// Where its packets go.
    pub fn outlet(&mut self) -> &mut O {
        &mut self.outlet
    }

    /// Begins a connection to the server whose certificate has this SHA-256. It will open or close.
    pub fn connect(
        &mut self,
        now: Instant,
        server: SocketAddr,
        certificate_hash: [u8; 32],
    ) -> io::Result<Link> {
        self.deliver_last();
        let config = config::client(certificate_hash)?;
        let (handle, connection) =
            self.endpoint.connect(now, config, server, "localhost").map_err(io::Error::other)?;
        Ok(self.admit(now, handle, connection))
    }

    /// Takes in one packet. Take its events before many more.
    pub fn receive(&mut self, now: Instant, route: Route, packet: &[u8]) {
        self.receive_owned(now, route, packet.into());
    }

    pub(crate) fn receive_owned(&mut self, now: Instant, route: Route, packet: BytesMut) {
        self.packet.clear();
        match self.endpoint.handle(now, route.remote, route.local, None, packet, &mut self.packet) {
            Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), event)) => {
                prefetch(self.slots.get(index));
                if let Some((now, index, event)) = self.arrived.replace((now, index, event)) {
                    self.deliver(now, index, event);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.screen(incoming),
            Some(DatagramEvent::Response(transmit)) => self.answer(&transmit),
            None => {}
        }
    }

    fn deliver_last(&mut self) {
        if let Some((now, index, event)) = self.arrived.take() {
            self.deliver(now, index, event);
        }
    }

    fn deliver(&mut self, now: Instant, index: usize, event: ConnectionEvent) {
        let Some(slot) = &mut self.slots[index] else { return };
        slot.connection.handle_event(event);
        slot.packets = slot.packets.wrapping_add(1);
        let can_wait = !slot.blocked && now < slot.ticking_until;
        if slot.packets.is_multiple_of(AUDIT_PACKETS) && slot.is_flooding(now) {
            self.abort(now, index, Closed::new(Reason::Flood, "too many QUIC frames"));
        }
        self.collect(now, index);
        if can_wait && self.slots[index].as_ref().is_some_and(|slot| slot.phase == Phase::Open) {
            let due = &mut self.due[index];
            *due = Some(due.map_or(now, |due| due.min(now)));
        } else {
            self.send(now, index);
        }
    }

    /// Runs timers and begins waiting handshakes. Call it after receiving and transmitting.
    /// Returns when to call it again, if no packet arrives before.
    pub fn advance(&mut self, now: Instant) -> Option<Instant> {
        self.deliver_last();
        for _ in 0..HANDSHAKES_A_TURN {
            let Some(incoming) = self.waiting.pop_front() else { break };
            self.accept(now, incoming);
        }
        if self.next_sweep.is_none_or(|sweep| sweep <= now) {
            let overdue = now.checked_sub(SLACK).unwrap_or(now);
            for index in 0..self.due.len() {
                if self.due[index].is_some_and(|due| due <= overdue) {
                    self.send(now, index);
                }
            }
            self.next_sweep = Some(now + SWEEP);
        }
        if self.waiting.is_empty() { self.next_sweep.filter(|_| !self.is_empty()) } else { Some(now) }
    }

    /// Whether every connection has ended, farewell included.
    pub fn is_empty(&self) -> bool {
        self.endpoint.open_connections() == 0
    }

    /// Refuses new connections from now on.
    pub(crate) fn stop_accepting(&mut self) {
        self.place.max_connections = 0;
    }

    /// Under load, an address must answer before it costs a handshake: it may be forged.
    fn screen(&mut self, incoming: Incoming) {
        if self.handshakes + self.waiting.len() < RETRY_ABOVE || !incoming.may_retry() {
            return self.waiting.push_back(incoming);
        }
        match self.endpoint.retry(incoming, &mut self.packet) {
            Ok(transmit) => self.answer(&transmit),
            Err(error) => self.endpoint.ignore(error.into_incoming()),
        }
    }

    fn accept(&mut self, now: Instant, incoming: Incoming) {
        self.packet.clear();
        if self.place.connections.load(Relaxed) >= self.place.max_connections {
            let transmit = self.endpoint.refuse(incoming, &mut self.packet);
            return self.answer(&transmit);
        }
        match self.endpoint.accept(incoming, now, &mut self.packet, None) {
            Ok((handle, connection)) => drop(self.admit(now, handle, connection)),
            Err(error) => error.response.iter().for_each(|transmit| self.answer(transmit)),
        }
    }

    fn admit(
        &mut self,
        now: Instant,
        ConnectionHandle(index): ConnectionHandle,
        mut connection: Connection,
    ) -> Link {
        if self.slots.len() <= index {
            self.slots.resize_with(index + 1, || None);
            self.due.resize(index + 1, None);
        }
        self.generation = self.generation.wrapping_add(1);
        self.handshakes += 1;
        self.place.connections.fetch_add(1, Relaxed);
        let link = Link::new(index as u32, self.generation);
        self.slots[index] = Some(Box::new(Slot {
            link,
            phase: Phase::Handshake { deadline: now + HANDSHAKE_TIMEOUT },
            stream: None,
            ticking_until: now,
            blocked: false,
            empty_space: connection.datagrams().send_buffer_space(),
            packets: 0,
            frames_counted: 0,
            frames: Allowance::new(FRAME_RATE, now),
            connection,
        }));
        self.collect(now, index);
        self.send(now, index);
        link
    }

    fn answer(&mut self, transmit: &Transmit) {
        self.outlet.send(route_of(transmit), &self.packet[..transmit.size]);
    }

    /// Sends what a connection has to send, and runs its timers. Sending comes first, since it
    /// pushes back the timers that would otherwise ask for a packet of their own.
    fn send(&mut self, now: Instant, index: usize) {
        loop {
            let Some(slot) = &mut self.slots[index] else { return };
            self.packet.clear();
            while let Some(transmit) = slot.connection.poll_transmit(now, 1, &mut self.packet) {
                self.outlet.send(route_of(&transmit), &self.packet[..transmit.size]);
                self.packet.clear();
            }
            slot.blocked = slot.connection.datagrams().send_buffer_space() < slot.empty_space;
            let timer = slot.connection.poll_timeout();
            if timer.is_some_and(|timer| timer <= now) {
                slot.connection.handle_timeout(now);
                self.collect(now, index);
            } else if let Phase::Handshake { deadline } = slot.phase {
                self.due[index] = Some(timer.map_or(deadline, |timer| timer.min(deadline)));
                if now < deadline {
                    return;
                }
                let detail = format!("no answer over UDP from {}", slot.connection.remote_address());
                self.abort(now, index, Closed::new(Reason::Timeout, detail));
            } else {
                self.due[index] = timer;
                return;
            }
        }
    }

    /// Turns what a connection has to report into events, and frees it once it has drained.
    fn collect(&mut self, now: Instant, index: usize) {
        while let Some(slot) = &mut self.slots[index]
            && let Some(event) = slot.connection.poll()
        {
            let outcome = match event {
                Event::ConnectionLost { reason } => Err(explain(reason)),
                _ if slot.phase == Phase::Closed => Ok(()),
                Event::DatagramReceived => {
                    while let Some(datagram) = slot.connection.datagrams().recv() {
                        self.events.push_back((slot.link, LinkEvent::Datagram(datagram)));
                    }
                    Ok(())
                }
                Event::Connected => slot.open().map(|address| {
                    self.handshakes -= 1;
                    self.events.push_back((slot.link, LinkEvent::Opened(address)));
                }),
                Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => {
                    slot.read(&mut self.events)
                }
                Event::Stream(StreamEvent::Stopped { .. }) => Err(stream_ended()),
                _ => Ok(()),
            };
            if let Err(closed) = outcome {
                self.abort(now, index, closed);
            }
        }
        let Some(slot) = &mut self.slots[index] else { return };
        while let Some(event) = slot.connection.poll_endpoint_events() {
            let drained = event.is_drained();
            if let Some(event) = self.endpoint.handle_event(ConnectionHandle(index), event) {
                slot.connection.handle_event(event);
            }
            if drained {
                self.abort(now, index, Reason::Transport.into());
                (self.slots[index], self.due[index]) = (None, None);
                self.place.connections.fetch_sub(1, Relaxed);
                return;
            }
        }
    }

    /// Ends a link that the session did not ask to end, and tells both it and the peer.
    fn abort(&mut self, now: Instant, index: usize, closed: Closed) {
        if let Some(link) = self.end(now, index, &closed) {
            self.events.push_back((link, LinkEvent::Closed(closed)));
        }
    }

    fn end(&mut self, now: Instant, index: usize, closed: &Closed) -> Option<Link> {
        let slot = self.slots[index].as_mut()?;
        match std::mem::replace(&mut slot.phase, Phase::Closed) {
            Phase::Closed => return None,
            Phase::Handshake { .. } => self.handshakes -= 1,
            Phase::Open => {}
        }
        let detail = Bytes::copy_from_slice(closed.detail.as_bytes());
        slot.connection.close(now, closed.reason.code().into(), detail);
        Some(slot.link)
    }

    fn slot(&mut self, link: Link) -> Option<&mut Slot> {
        self.slots.get_mut(link.index())?.as_deref_mut().filter(|slot| slot.link == link)
    }

    fn open_slot(&mut self, link: Link) -> Option<&mut Slot> {
        self.slot(link).filter(|slot| slot.phase == Phase::Open)
    }
}

impl<O> Drop for Quic<O> {
    fn drop(&mut self) {
        self.waiting.drain(..).for_each(|incoming| self.endpoint.ignore(incoming));
    }
}

impl Slot {
    fn open(&mut self) -> Result<SocketAddr, Closed> {
        if self.connection.datagrams().max_size().is_none_or(|size| size < DATAGRAM_BYTES) {
            return Err(Closed::new(
                Reason::Transport,
                format!("datagrams of {DATAGRAM_BYTES} bytes must be accepted"),
            ));
        }
        if self.connection.side().is_client() {
            self.stream = Some(self.connection.streams().open(Dir::Bi).ok_or_else(stream_ended)?);
        }
        self.phase = Phase::Open;
        Ok(self.connection.remote_address())
    }

    fn read(&mut self, events: &mut VecDeque<(Link, LinkEvent)>) -> Result<(), Closed> {
        self.stream = self.stream.or_else(|| self.connection.streams().accept(Dir::Bi));
        let Some(stream) = self.stream else { return Ok(()) };
        let mut stream = self.connection.recv_stream(stream);
        let mut chunks = stream.read(true).map_err(|_| stream_ended())?;
        let outcome = loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => events.push_back((self.link, LinkEvent::Stream(chunk.bytes))),
                Err(ReadError::Blocked) => break Ok(()),
                Ok(None) | Err(ReadError::Reset(_)) => break Err(stream_ended()),
            }
        };
        // The flow-control credit goes with the next packet.
        let _ = chunks.finalize();
        outcome
    }

    /// Frames are counted and packets are not, since anyone on the path can forge a packet's header.
    fn is_flooding(&mut self, now: Instant) -> bool {
        let seen = self.connection.stats().frame_rx;
        let frames = (seen.acks + seen.datagram + seen.stream + seen.ping + seen.crypto)
            + (seen.immediate_ack + seen.ack_frequency + seen.path_challenge + seen.path_response)
            + (seen.max_data + seen.max_stream_data + seen.max_streams_bidi + seen.max_streams_uni)
            + (seen.data_blocked + seen.stream_data_blocked + seen.streams_blocked_bidi)
            + (seen.streams_blocked_uni + seen.new_connection_id + seen.retire_connection_id);
        let new = frames - std::mem::replace(&mut self.frames_counted, frames);
        !self.frames.take(now, new.try_into().unwrap_or(u32::MAX))
    }
}

impl<O: Outlet> Transport for Quic<O> {
    fn poll(&mut self, _now: Instant) -> Option<(Link, LinkEvent)> {
        self.deliver_last();
        self.events.pop_front()
    }

    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        let Some(Slot { stream: Some(stream), connection, .. }) = self.open_slot(link) else { return 0 };
        connection.send_stream(*stream).write(bytes).unwrap_or(0)
    }

    fn is_ready(&mut self, link: Link) -> bool {
        // The caller now writes a state packet, and then transmits it.
        prefetch(self.slots.get(link.index()));
        self.open_slot(link).is_some_and(|slot| !slot.blocked)
    }

    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        let Some(slot) = self.open_slot(link) else { return };
        if let Some(datagram) = datagram
            && slot.connection.datagrams().send(Bytes::copy_from_slice(datagram), true).is_ok()
        {
            slot.ticking_until = now + TICKING;
        }
        self.send(now, link.index());
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        if self.slot(link).is_some() && self.end(now, link.index(), closed).is_some() {
            self.send(now, link.index());
        }
    }

    fn path(&mut self, link: Link) -> Option<Path> {
        gauge::read(&self.open_slot(link)?.connection)
    }
}

fn route_of(transmit: &Transmit) -> Route {
    Route { remote: transmit.destination, local: transmit.src_ip }
}

fn stream_ended() -> Closed {
    Closed::new(Reason::Malformed, "the stream must stay open")
}

fn explain(error: ConnectionError) -> Closed {
    match error {
        ConnectionError::ApplicationClosed(close) => Closed::new(
            Reason::from_code(close.error_code.into_inner()),
            String::from_utf8_lossy(&close.reason),
        ),
        ConnectionError::TimedOut => Reason::Idle.into(),
        ConnectionError::TransportError(error) if error.code == TransportErrorCode::crypto(ACCESS_DENIED) => {
            Reason::Certificate.into()
        }
        ConnectionError::ConnectionClosed(close)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            Closed::new(Reason::Full, "the server takes no more connections")
        }
        error => Closed::new(Reason::Transport, error.to_string()),
    }
}

/// This saves a twentieth of the server's time in a crowd.
#[inline]
fn prefetch(slot: Option<&Option<Box<Slot>>>) {
    if let Some(Some(slot)) = slot {
        crate::prefetch::prefetch::<Slot>(slot);
    }
}
