//! Links within one process, with seeded delay and loss: for tests on a virtual clock.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bytes::Bytes;

use super::{Link, LinkEvent, Path, Transport};
use crate::{limits::SEND_WINDOW_BYTES, wire::Closed};

/// What a [`Memory`] link or an [impaired socket](super::Udp::impaired) does to what it carries, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The least delay.
    pub latency: Duration,
    /// The most that is added to it at random. Datagrams overtake one another by it.
    pub jitter: Duration,
    /// The share of datagrams that is lost.
    pub loss: f32,
    /// The share of datagrams that arrives twice.
    pub duplication: f32,
}

/// One direction of a link.
struct Lane {
    /// The end that it leads to.
    end: usize,
    written: Vec<u8>,
    unread: usize,
    stream_arrives: Instant,
    path: Path,
}

struct Pipe {
    conditions: Conditions,
    /// Towards the server, and towards the client.
    lanes: [Lane; 2],
    closed: bool,
}

struct Network {
    random: fastrand::Rng,
    pipes: Vec<Pipe>,
    /// For each end, by time of arrival and order of sending. The server's is the first.
    arrivals: Vec<BTreeMap<(Instant, u64), (Link, LinkEvent)>>,
    sent: u64,
}

/// One end of an in-memory network: the server's, or a client's. It keeps a few bytes for every link
/// that there ever was.
pub struct Memory {
    network: Arc<Mutex<Network>>,
    end: usize,
}

impl Memory {
    /// The server's end of a new network.
    pub fn server(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let network = Network { random, pipes: Vec::new(), arrivals: vec![BTreeMap::new()], sent: 0 };
        Self { network: Arc::new(Mutex::new(network)), end: 0 }
    }

    /// A new client's end, and its link to the server, which has the same name at both ends.
    pub fn connect(&self, now: Instant, conditions: Conditions) -> (Memory, Link) {
        let mut network = self.network();
        let (link, end) = (Link::new(network.pipes.len() as u32, 0), network.arrivals.len());
        let path = Path { window: u32::MAX.into(), ..Path::default() };
        let lane = |end| Lane { end, written: Vec::new(), unread: 0, stream_arrives: now, path };
        network.pipes.push(Pipe { conditions, lanes: [lane(0), lane(end)], closed: false });
        network.arrivals.push(BTreeMap::new());
        for (lane, port) in [(0, end as u16), (1, 0)] {
            let opened = LinkEvent::Opened(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
            network.send_in_order(now, link, lane, opened);
        }
        (Memory { network: self.network.clone(), end }, link)
    }

    /// Changes what a link does from now on.
    pub fn set_conditions(&self, link: Link, conditions: Conditions) {
        if let Some(pipe) = self.network().open(link) {
            pipe.conditions = conditions;
        }
    }

    fn network(&self) -> MutexGuard<'_, Network> {
        self.network.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lane on which this end sends.
    fn lane(&self) -> usize {
        usize::from(self.end == 0)
    }
}

impl Network {
    fn open(&mut self, link: Link) -> Option<&mut Pipe> {
        self.pipes.get_mut(link.index()).filter(|pipe| !pipe.closed)
    }

    fn arrival(&mut self, now: Instant, link: Link) -> Instant {
        let conditions = self.pipes[link.index()].conditions;
        now + conditions.latency + conditions.jitter.mul_f32(self.random.f32())
    }

    fn send(&mut self, arrives: Instant, link: Link, lane: usize, event: LinkEvent) {
        self.sent += 1;
        let end = self.pipes[link.index()].lanes[lane].end;
        self.arrivals[end].insert((arrives, self.sent), (link, event));
    }

    fn send_in_order(&mut self, now: Instant, link: Link, lane: usize, event: LinkEvent) {
        let arrives = self.arrival(now, link).max(self.pipes[link.index()].lanes[lane].stream_arrives);
        self.pipes[link.index()].lanes[lane].stream_arrives = arrives;
        self.send(arrives, link, lane, event);
    }
}

impl Transport for Memory {
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)> {
        let mut network = self.network();
        let (link, event) =
            network.arrivals[self.end].first_entry().filter(|first| first.key().0 <= now)?.remove();
        if let LinkEvent::Stream(bytes) = &event {
            network.pipes[link.index()].lanes[1 - self.lane()].unread -= bytes.len();
        }
        Some((link, event))
    }

    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        let mut network = self.network();
        let Some(pipe) = network.open(link) else { return 0 };
        let lane = &mut pipe.lanes[self.lane()];
        let taken = bytes.len().min(SEND_WINDOW_BYTES - lane.unread);
        lane.written.extend_from_slice(&bytes[..taken]);
        lane.unread += taken;
        taken
    }

    fn is_ready(&mut self, link: Link) -> bool {
        self.network().open(link).is_some()
    }

    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        let (mut network, lane) = (self.network(), self.lane());
        let Some(pipe) = network.open(link) else { return };
        let (conditions, written) = (pipe.conditions, std::mem::take(&mut pipe.lanes[lane].written));
        if !written.is_empty() {
            network.send_in_order(now, link, lane, LinkEvent::Stream(written.into()));
        }
        let Some(datagram) = datagram else { return };
        if network.random.f32() < conditions.loss {
            return network.pipes[link.index()].lanes[lane].path.lost += datagram.len() as u64;
        }
        network.pipes[link.index()].lanes[lane].path.delivered += datagram.len() as u64;
        for _ in 0..1 + u8::from(network.random.f32() < conditions.duplication) {
            let arrives = network.arrival(now, link);
            network.send(arrives, link, lane, LinkEvent::Datagram(Bytes::copy_from_slice(datagram)));
        }
    }

    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        let mut network = self.network();
        let Some(pipe) = network.open(link) else { return };
        pipe.closed = true;
        network.send_in_order(now, link, self.lane(), LinkEvent::Closed(closed.clone()));
    }

    fn path(&mut self, link: Link) -> Option<Path> {
        let mut network = self.network();
        let pipe = network.open(link)?;
        Some(Path { round_trip: 2 * pipe.conditions.latency, ..pipe.lanes[self.lane()].path })
    }
}
