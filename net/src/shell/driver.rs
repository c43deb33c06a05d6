//! One shard's thread: it reads its sockets, obeys orders, writes, and waits.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use bytes::BytesMut;
use polling::{Event, Events};
use quinn_udp::BATCH_SIZE;
use throng_schema::Schema;

use super::{Post, Shared, lock};
use crate::{
    Metrics,
    limits::{FORWARDED_PACKETS, PACKETS_A_TURN},
    shard::Shard,
    transport::{Both, Quic, Reader, Route, Udp, shard_of},
};

/// While packets keep coming, a shard reads them this often. Waking for each costs more than the packet.
const NAP: Duration = Duration::from_millis(4);
/// How long a stopping shard still answers, for the clients that missed their close frame.
const FAREWELL: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    index: usize,
    shared: Arc<Shared>,
    shard: Shard,
    links: Both,
    reader: Reader,
    /// Packets of the batch being read, for each other shard.
    foreign: Vec<Vec<(Route, BytesMut)>>,
    traffic: Metrics,
}

impl Driver {
    pub(super) fn new(index: usize, shared: Arc<Shared>, schema: Arc<Schema>, quic: Quic<Udp>) -> Self {
        Self {
            index,
            shard: Shard::new(index as u8, schema),
            links: Both::new(Instant::now(), quic),
            reader: Reader::default(),
            foreign: vec![Vec::new(); shared.posts.len()],
            traffic: Metrics::default(),
            shared,
        }
    }

    pub(super) fn run(mut self) {
        let mut events = Events::new();
        while !self.shared.stopping.load(Relaxed) {
            self.post().set_working(true);
            // Input goes first, and is passed on before the long work of writing: it is never shed.
            let packets = self.read();
            self.obey();
            self.report();
            let now = Instant::now();
            let wake = self.shard.run(now, &mut self.links);
            if self.links.quic.has_backlog() {
                self.post().set_working(false);
            }
            let wake = wake.into_iter().chain(self.links.quic.advance(now)).min();
            self.links.websockets.advance(now);
            self.shard.receive(now, &mut self.links);
            self.report();
            self.post().set_working(false);
            if packets < PACKETS_A_TURN {
                // Nothing wakes it for a WebSocket, so it naps while it has any.
                self.wait(&mut events, wake, packets > 0 || !self.links.websockets.is_empty());
            }
        }
        self.obey();
        self.links.quic.stop_accepting();
        let end = Instant::now() + FAREWELL;
        loop {
            self.read();
            let now = Instant::now();
            self.shard.shut_down(now, &mut self.links);
            self.links.quic.advance(now);
            self.report();
            if self.links.is_empty() || now >= end {
                return;
            }
            thread::sleep(NAP);
        }
    }

    fn post(&self) -> &Post {
        &self.shared.posts[self.index]
    }

    fn obey(&mut self) {
        let mut mail = lock(&self.post().mail);
        mail.oldest.clear();
        let orders = std::mem::take(&mut mail.orders);
        drop(mail);
        let now = Instant::now();
        orders.into_iter().for_each(|order| self.shard.order(now, order, &mut self.links));
    }

    /// Receives what other shards have read for this one, and what waits in the socket.
    fn read(&mut self) -> usize {
        self.read_websockets();
        let forwarded = std::mem::take(&mut lock(&self.post().mail).packets);
        let (mut packets, now) = (forwarded.len(), Instant::now());
        for (count, (route, packet)) in forwarded.into_iter().enumerate() {
            self.links.quic.receive_owned(now, route, packet);
            if count.is_multiple_of(BATCH_SIZE) {
                self.shard.receive(now, &mut self.links);
            }
        }
        while packets < PACKETS_A_TURN {
            let now = Instant::now();
            let batch = self.reader.read(&self.shared.posts[self.index].socket, |route, packet| {
                self.traffic.bytes_received += packet.len() as u64;
                match shard_of(packet, self.foreign.len()) {
                    own if own == self.index => self.links.quic.receive(now, route, packet),
                    other => self.foreign[other].push((route, packet.into())),
                }
            });
            self.forward();
            self.shard.receive(now, &mut self.links);
            self.traffic.packets_received += batch as u64;
            packets += batch;
            if batch < BATCH_SIZE {
                break;
            }
        }
        packets
    }

    fn read_websockets(&mut self) {
        let (arrivals, now) = (std::mem::take(&mut lock(&self.post().mail).websockets), Instant::now());
        let Both { quic, websockets } = &mut self.links;
        for (pipe, peer) in arrivals {
            if let Err(error) = websockets.accept(now, pipe, peer, quic.place()) {
                tracing::debug!(%peer, %error, "a WebSocket cannot be taken");
            }
        }
        websockets.read(now);
        self.shard.receive(now, &mut self.links);
    }

    fn forward(&mut self) {
        for (packets, post) in self.foreign.iter_mut().zip(&self.shared.posts) {
            if packets.is_empty() {
                continue;
            }
            let mut mail = lock(&post.mail);
            self.traffic.packets_forwarded += packets.len() as u64;
            let room = FORWARDED_PACKETS - mail.packets.len();
            self.traffic.packets_dropped += packets.len().saturating_sub(room) as u64;
            mail.packets.extend(packets.drain(..).take(room));
            if std::mem::take(&mut mail.asleep) {
                drop(mail);
                post.wake();
            }
        }
    }

    fn report(&mut self) {
        let mut metrics = self.shard.metrics();
        metrics.add(&self.traffic);
        let udp = self.links.quic.outlet();
        (metrics.packets_sent, metrics.bytes_sent) = (udp.packets_sent, udp.bytes_sent);
        metrics.packets_dropped += udp.packets_dropped;
        let websockets = &self.links.websockets;
        metrics.websocket_connections = websockets.len() as u64;
        metrics.websocket_bytes_received = websockets.traffic.received;
        metrics.websocket_bytes_sent = websockets.traffic.sent;
        *lock(&self.post().metrics) = metrics;
        let reports = self.shard.take_reports();
        if !reports.is_empty() {
            (self.shared.sink)(reports);
        }
    }

    /// Waits for an order or until `wake`; a shard that is not `busy` waits for a packet too.
    fn wait(&self, events: &mut Events, wake: Option<Instant>, busy: bool) {
        let post = self.post();
        let mut timeout = wake.map(|wake| wake.saturating_duration_since(Instant::now()));
        let mut mail = lock(&post.mail);
        mail.asleep = !busy && mail.packets.is_empty();
        let asleep = mail.asleep;
        drop(mail);
        // The interest lapses with the first packet.
        if !asleep || post.poller.modify(&post.socket.udp, Event::readable(0)).is_err() {
            timeout = Some(timeout.map_or(NAP, |timeout| timeout.min(NAP)));
        }
        events.clear();
        if let Err(error) = post.poller.wait(events, timeout) {
            tracing::error!(%error, "a shard cannot wait for its socket");
            thread::sleep(NAP);
        }
    }
}
