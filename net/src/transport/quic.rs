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

use bytes::BytesMut;
use quinn_proto::{
    Connection, ConnectionEvent, ConnectionHandle, DatagramEvent, Endpoint, Incoming, ServerConfig, Transmit,
};

use super::{
    Certificates, Link, LinkEvent, Path, Place, Transport,
    admission::{Admission, Backlog, Claim, Surplus},
    config, gauge,
    slot::{Events, Phase, Slot},
};
use crate::{
    limits::{ADDRESS_HANDSHAKES, IDLE_TIMEOUT, REFUSING, RETRY_ABOVE, WAITING_HANDSHAKES},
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

/// A QUIC endpoint: a server's or any number of clients'.
pub struct Quic<O> {
    endpoint: Endpoint,
    place: Place,
    slots: Vec<Option<Box<Slot>>>,
    /// When each slot next needs attention. Apart from the slots, so that a sweep touches none.
    due: Vec<Option<Instant>>,
    next_sweep: Option<Instant>,
    backlog: Backlog,
    /// The latest packet, which waits until the next while its connection is loaded.
    arrived: Option<(Instant, usize, ConnectionEvent)>,
    handshakes: usize,
    /// Connections that are only told that there is no room.
    surplus: usize,
    generation: u32,
    events: Events,
    packet: Vec<u8>,
    outlet: O,
}

impl<O: Outlet> Quic<O> {
    /// An endpoint that accepts connections.
    pub fn server(certificates: &Certificates, outlet: O) -> io::Result<Self> {
        Self::shard(certificates, Place::default(), outlet)
    }

    pub(crate) fn shard(certificates: &Certificates, place: Place, outlet: O) -> io::Result<Self> {
        Ok(Self::new(Some(config::server(certificates)?), place, outlet))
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
            backlog: Backlog::default(),
            arrived: None,
            handshakes: 0,
            surplus: 0,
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

    /// Begins a connection to the server whose certificate has one of these SHA-256s. It will open or close.
    pub fn connect(
        &mut self,
        now: Instant,
        server: SocketAddr,
        certificates: &[[u8; 32]],
    ) -> io::Result<Link> {
        self.deliver_last();
        let config = config::client(certificates)?;
        let (handle, connection) =
            self.endpoint.connect(now, config, server, "localhost").map_err(io::Error::other)?;
        Ok(self.admit(now, handle, connection, Admission::default()))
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
        if !can_wait && slot.packets == 1 && slot.in_handshake() && slot.connection.side().is_client() {
            slot.phase = Phase::Handshake { deadline: now + IDLE_TIMEOUT };
            self.events.push_back((slot.link, LinkEvent::Answered));
        }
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
        self.begin_handshakes(now);
        if self.next_sweep.is_none_or(|sweep| sweep <= now) {
            let overdue = now.checked_sub(SLACK).unwrap_or(now);
            for index in 0..self.due.len() {
                if self.due[index].is_some_and(|due| due <= overdue) {
                    self.send(now, index);
                }
            }
            self.next_sweep = Some(now + SWEEP);
        }
        if self.has_backlog() { Some(now) } else { self.next_sweep.filter(|_| !self.is_empty()) }
    }

    /// Whether handshakes wait for [`advance`](Self::advance).
    pub(crate) fn has_backlog(&self) -> bool {
        !self.backlog.waiting.is_empty()
    }

    /// Whether every connection has ended, farewell included.
    pub fn is_empty(&self) -> bool {
        self.endpoint.open_connections() == 0
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    /// Refuses new connections from now on.
    pub(crate) fn stop_accepting(&mut self) {
        self.place.max_connections = 0;
    }

    /// Under load, an address must answer before it costs a handshake: it may be forged.
    fn screen(&mut self, incoming: Incoming) {
        let (address, waiting) = (incoming.remote_address().ip(), self.backlog.waiting.len());
        if incoming.remote_address_validated() {
            let handshakes = &self.place.address_handshakes;
            if waiting >= WAITING_HANDSHAKES || handshakes.count(address) >= ADDRESS_HANDSHAKES {
                return self.endpoint.ignore(incoming);
            }
            return self.backlog.waiting.push_back((incoming, handshakes.claim(address)));
        }
        if self.handshakes + waiting < RETRY_ABOVE {
            return self.backlog.waiting.push_back((incoming, None));
        }
        match self.endpoint.retry(incoming, &mut self.packet) {
            Ok(transmit) => self.answer(&transmit),
            Err(error) => self.endpoint.ignore(error.into_incoming()),
        }
    }

    fn begin_handshakes(&mut self, now: Instant) {
        for _ in 0..self.backlog.due(now) {
            let Some((incoming, claim)) = self.backlog.waiting.pop_front() else { break };
            self.accept(now, incoming, claim);
        }
    }

    fn accept(&mut self, now: Instant, incoming: Incoming, handshake: Option<Claim>) {
        self.packet.clear();
        let (place, address) = (&self.place, incoming.remote_address().ip());
        let surplus = place.surplus(address);
        if surplus.is_some() && (self.surplus >= REFUSING || place.max_connections == 0) {
            let transmit = self.endpoint.refuse(incoming, &mut self.packet);
            return self.answer(&transmit);
        }
        let counts = surplus.is_none() && incoming.remote_address_validated();
        let connection = counts.then(|| place.address_connections.claim(address)).flatten();
        let admission = Admission { surplus, handshake, connection };
        match self.endpoint.accept(incoming, now, &mut self.packet, None) {
            Ok((handle, connection)) => drop(self.admit(now, handle, connection, admission)),
            Err(error) => error.response.iter().for_each(|transmit| self.answer(transmit)),
        }
    }

    /// A handshake that has finished proves its address, if no Retry had.
    fn count_address(place: &Place, slot: &mut Slot) -> Result<(), Closed> {
        let (tally, address) = (&place.address_connections, slot.connection.remote_address().ip());
        slot.admission.handshake = None;
        if slot.admission.connection.is_none() && slot.connection.side().is_server() {
            if tally.count(address) >= place.max_address_connections {
                return Err(Surplus::Address.into());
            }
            slot.admission.connection = tally.claim(address);
        }
        Ok(())
    }

    fn admit(
        &mut self,
        now: Instant,
        handle: ConnectionHandle,
        connection: Connection,
        admission: Admission,
    ) -> Link {
        let (ConnectionHandle(index), surplus) = (handle, admission.surplus.is_some());
        if self.slots.len() <= index {
            self.slots.resize_with(index + 1, || None);
            self.due.resize(index + 1, None);
        }
        self.generation = self.generation.wrapping_add(1);
        self.handshakes += 1;
        self.surplus += usize::from(surplus);
        self.place.connections.fetch_add(usize::from(!surplus), Relaxed);
        let link = Link::new(index as u32, self.generation);
        self.slots[index] = Some(Box::new(Slot::new(now, link, connection, admission)));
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
            } else if let Phase::Handshake { deadline } | Phase::Closing { deadline } = slot.phase {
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
            let in_handshake = slot.in_handshake();
            let mut outcome = slot.handle(event, &mut self.events);
            if in_handshake && !slot.in_handshake() {
                self.handshakes -= 1;
                outcome = outcome.and_then(|()| Self::count_address(&self.place, slot));
            }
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
                let surplus = slot.admission.surplus.is_some();
                self.surplus -= usize::from(surplus);
                self.place.connections.fetch_sub(usize::from(!surplus), Relaxed);
                self.abort(now, index, Reason::Transport.into());
                (self.slots[index], self.due[index]) = (None, None);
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
        self.handshakes -= usize::from(slot.in_handshake());
        slot.close(now, closed).then_some(slot.link)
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
        self.backlog.waiting.drain(..).for_each(|(incoming, _)| self.endpoint.ignore(incoming));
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
            && slot.send_datagram(datagram)
        {
            slot.ticking_until = now + TICKING;
        }
        self.send(now, link.index());
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        let live = self.slot(link).is_some_and(|slot| slot.in_handshake() || slot.phase == Phase::Open);
        if live && self.end(now, link.index(), closed).is_some() {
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

/// This saves a twentieth of the server's time in a crowd.
#[inline]
fn prefetch(slot: Option<&Option<Box<Slot>>>) {
    if let Some(Some(slot)) = slot {
        throng_schema::prefetch::prefetch::<Slot>(slot);
    }
}
