//! The threads that run shards behind one UDP port.
//!
//! On Linux each has a socket of its own, and the kernel gives it its clients' packets. Elsewhere all read one socket,
//! and pass on the packets of another's clients.

use std::{
    io,
    net::SocketAddr,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant, SystemTime},
};

use bytes::BytesMut;
use polling::{Event, Events, Poller};
use quinn_udp::BATCH_SIZE;
use rustc_hash::FxHashMap;
use throng_schema::{Schema, Tick};

use crate::{
    Certificates, Metrics,
    limits::{
        ADDRESS_CONNECTIONS, FORWARDED_PACKETS, PACKETS_A_TURN, SHARDS, SOCKET_BYTES_NEEDED, WAITING_TICKS,
    },
    shard::{InstanceId, Order, Report, Shard},
    transport::{Place, Quic, Reader, Route, Socket, Udp, shard_of},
    wire::Endpoint,
};

/// While packets keep coming, a shard reads them this often. Waking for each costs more than the packet.
const NAP: Duration = Duration::from_millis(4);
/// How long a stopping shard still answers, for the clients that missed their close frame.
const FAREWELL: Duration = Duration::from_millis(100);
/// How often the certificates are looked at.
const RENEWAL: Duration = Duration::from_secs(2);

/// How a [`Shell`] runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShellOptions {
    /// Where it listens. Port 0 picks a free one.
    pub address: SocketAddr,
    /// The `host:port` that clients are told, if it is not that.
    pub public_address: Option<String>,
    /// Its threads, from 1 to [`SHARDS`].
    pub shards: usize,
    /// Connections above which clients are told that the realm is full.
    pub max_clients: usize,
    /// The same for the connections of one [address](crate::origin).
    pub max_clients_per_address: usize,
    /// All shards share one socket, even where they need not.
    pub one_socket: bool,
}

impl ShellOptions {
    /// Half the cores, which leaves the others to the maps, and 20,000 clients.
    pub fn new(address: SocketAddr) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self {
            address,
            public_address: None,
            shards: (cores / 2).clamp(1, SHARDS),
            max_clients: 20_000,
            max_clients_per_address: ADDRESS_CONNECTIONS,
            one_socket: false,
        }
    }
}

#[derive(Default)]
struct Mail {
    orders: Vec<Order>,
    /// The first tick of each instance among the orders.
    oldest: FxHashMap<InstanceId, Tick>,
    packets: Vec<(Route, BytesMut)>,
    /// The shard waits for the socket, which another may empty first: it must be woken for packets.
    asleep: bool,
}

/// The time for which a shard has worked. Handshakes are left out: they take what is spare, and soon end.
#[derive(Default)]
struct Work {
    done: Duration,
    /// It is at work, so one that is stuck shows at once.
    since: Option<Instant>,
}

impl Work {
    fn total(&self) -> Duration {
        self.done + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

/// What other threads can reach of a shard.
struct Post {
    socket: Arc<Socket>,
    mail: Mutex<Mail>,
    poller: Poller,
    metrics: Mutex<Metrics>,
    work: Mutex<Work>,
}

impl Post {
    fn set_working(&self, working: bool) {
        let mut work = lock(&self.work);
        *work = Work { done: work.total(), since: working.then(Instant::now) };
    }

    fn wake(&self) {
        if let Err(error) = self.poller.notify() {
            tracing::error!(%error, "a shard cannot be woken");
        }
    }

    fn order(&self, order: Order) {
        let mut mail = lock(&self.mail);
        if let Order::Frames { instance, frames } = &order
            && frames.tick() >= *mail.oldest.entry(*instance).or_insert(frames.tick()) + WAITING_TICKS
        {
            return;
        }
        mail.orders.push(order);
        drop(mail);
        self.wake();
    }
}

struct Shared {
    posts: Vec<Post>,
    public_address: String,
    certificates: Certificates,
    stopping: AtomicBool,
    sink: Box<dyn Fn(Vec<Report>) + Send + Sync>,
}

impl Drop for Post {
    fn drop(&mut self) {
        let _ = self.poller.delete(&self.socket.udp);
    }
}

/// Reaches a [`Shell`] from any thread.
#[derive(Clone)]
pub struct ShellHandle(Arc<Shared>);

impl ShellHandle {
    /// Passes an order to the shards that it concerns, without blocking. Orders keep their order.
    pub fn order(&self, order: Order) {
        if self.0.stopping.load(Relaxed) {
            return;
        }
        match order.client() {
            Some(client) => {
                if let Some(post) = self.0.posts.get(usize::from(client.shard())) {
                    post.order(order);
                }
            }
            None => self.0.posts.iter().for_each(|post| post.order(order.clone())),
        }
    }

    /// What clients must be told to connect. It changes as certificates do, so do not keep it.
    pub fn endpoint(&self) -> Endpoint {
        let Shared { public_address, certificates, .. } = &*self.0;
        Endpoint {
            pinned: certificates.are_generated(),
            ..Endpoint::new(public_address, certificates.hashes())
        }
    }

    /// How long each shard has worked for its clients since it started, handshakes aside.
    pub fn work(&self) -> Vec<Duration> {
        self.0.posts.iter().map(|post| lock(&post.work).total()).collect()
    }

    /// The counters of all the shards together.
    pub fn metrics(&self) -> Metrics {
        let mut sum = Metrics::default();
        self.0.posts.iter().for_each(|post| sum.add(&lock(&post.metrics)));
        sum
    }
}

/// A running QUIC server. Dropping it stops it.
pub struct Shell {
    handle: ShellHandle,
    address: SocketAddr,
    threads: Vec<JoinHandle<()>>,
}

impl Shell {
    /// Listens, and starts the shards. They call `sink` with their reports, and it must not block.
    pub fn start(
        options: &ShellOptions,
        certificates: &Certificates,
        schema: Arc<Schema>,
        sink: impl Fn(Vec<Report>) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let shards = options.shards;
        if !(1..=SHARDS).contains(&shards) {
            let cause = format!("there can be 1 to {SHARDS} shards, not {shards}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let sockets = Socket::bind_each(options.address, if options.one_socket { 1 } else { shards })?;
        let sockets = Vec::from_iter(sockets.into_iter().map(Arc::new));
        let granted = sockets[0].buffer_bytes()?;
        if granted < SOCKET_BYTES_NEEDED {
            tracing::warn!(
                "the UDP receive buffer has {granted} bytes, and a crowd's packets will overflow it; \
                 on Linux, raise net.core.rmem_max and net.core.wmem_max to {SOCKET_BYTES_NEEDED} or more"
            );
        }
        let address = sockets[0].udp.local_addr()?;
        let mut shared = Shared {
            posts: Vec::new(),
            public_address: options.public_address.clone().unwrap_or_else(|| address.to_string()),
            certificates: certificates.clone(),
            stopping: false.into(),
            sink: Box::new(sink),
        };
        for socket in sockets.into_iter().cycle().take(shards) {
            let poller = Poller::new()?;
            // SAFETY: the socket must leave the poller before it closes. Its `Post` keeps it open, and
            // takes it out of the poller when it is dropped.
            #[allow(unsafe_code)]
            unsafe {
                poller.add(&socket.udp, Event::none(0))?;
            }
            shared.posts.push(Post {
                socket,
                mail: Mutex::default(),
                poller,
                metrics: Mutex::default(),
                work: Mutex::default(),
            });
        }
        let shared = Arc::new(shared);
        let mut shell = Self { handle: ShellHandle(shared.clone()), address, threads: Vec::new() };
        let first = Place {
            shards,
            max_connections: options.max_clients,
            max_address_connections: options.max_clients_per_address,
            ..Place::default()
        };
        for index in 0..shards {
            let quic = Quic::shard(
                certificates,
                Place { index, ..first.clone() },
                Udp::new(shared.posts[index].socket.clone()),
            )?;
            let (shared, schema) = (shared.clone(), schema.clone());
            shell.threads.push(thread::Builder::new().name(format!("shard-{index}")).spawn(move || {
                let (reader, foreign, traffic) =
                    (Reader::default(), vec![Vec::new(); shards], Metrics::default());
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    let shard = Shard::new(index as u8, schema);
                    Driver { index, shared: shared.clone(), shard, quic, reader, foreign, traffic }.run();
                }));
                if let Err(panic) = outcome {
                    let text =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    let cause = format!("shard {index} has panicked: {}", text.unwrap_or("with no message"));
                    (shared.sink)(vec![Report::Died { cause }]);
                }
            })?);
        }
        shell.threads.push(thread::Builder::new().name("certificates".into()).spawn(move || renew(&shared))?);
        Ok(shell)
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// A way to give it orders.
    pub fn handle(&self) -> ShellHandle {
        self.handle.clone()
    }

    /// Ends every connection with a reason, reports each as gone, and waits for the threads.
    pub fn stop(self) {}
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.handle.0.stopping.store(true, Relaxed);
        self.handle.0.posts.iter().for_each(Post::wake);
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            if thread.join().is_err() {
                tracing::error!("a shard has panicked");
            }
        }
    }
}

/// On a thread of its own, since a shard must not wait for a disk.
fn renew(shared: &Shared) {
    let mut last = None;
    while !shared.stopping.load(Relaxed) {
        let error = shared.certificates.renew(SystemTime::now()).err().map(|error| error.to_string());
        if let Some(error) = error.as_ref().filter(|_| error != last) {
            tracing::warn!("{error}; the certificate stays as it is");
        }
        last = error;
        thread::park_timeout(RENEWAL);
    }
}

struct Driver {
    index: usize,
    shared: Arc<Shared>,
    shard: Shard,
    quic: Quic<Udp>,
    reader: Reader,
    /// Packets of the batch being read, for each other shard.
    foreign: Vec<Vec<(Route, BytesMut)>>,
    traffic: Metrics,
}

impl Driver {
    fn run(mut self) {
        let mut events = Events::new();
        while !self.shared.stopping.load(Relaxed) {
            self.post().set_working(true);
            // Input goes first, and is passed on before the long work of writing: it is never shed.
            let packets = self.read();
            self.obey();
            self.report();
            let now = Instant::now();
            let wake = self.shard.run(now, &mut self.quic);
            if self.quic.has_backlog() {
                self.post().set_working(false);
            }
            let wake = wake.into_iter().chain(self.quic.advance(now)).min();
            self.shard.receive(now, &mut self.quic);
            self.report();
            self.post().set_working(false);
            if packets < PACKETS_A_TURN {
                self.wait(&mut events, wake, packets > 0);
            }
        }
        self.obey();
        self.quic.stop_accepting();
        let end = Instant::now() + FAREWELL;
        loop {
            self.read();
            let now = Instant::now();
            self.shard.shut_down(now, &mut self.quic);
            self.quic.advance(now);
            self.report();
            if self.quic.is_empty() || now >= end {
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
        orders.into_iter().for_each(|order| self.shard.order(now, order, &mut self.quic));
    }

    /// Receives what other shards have read for this one, and what waits in the socket.
    fn read(&mut self) -> usize {
        let forwarded = std::mem::take(&mut lock(&self.post().mail).packets);
        let (mut packets, now) = (forwarded.len(), Instant::now());
        for (count, (route, packet)) in forwarded.into_iter().enumerate() {
            self.quic.receive_owned(now, route, packet);
            if count.is_multiple_of(BATCH_SIZE) {
                self.shard.receive(now, &mut self.quic);
            }
        }
        while packets < PACKETS_A_TURN {
            let now = Instant::now();
            let batch = self.reader.read(&self.shared.posts[self.index].socket, |route, packet| {
                self.traffic.bytes_received += packet.len() as u64;
                match shard_of(packet, self.foreign.len()) {
                    own if own == self.index => self.quic.receive(now, route, packet),
                    other => self.foreign[other].push((route, packet.into())),
                }
            });
            self.forward();
            self.shard.receive(now, &mut self.quic);
            self.traffic.packets_received += batch as u64;
            packets += batch;
            if batch < BATCH_SIZE {
                break;
            }
        }
        packets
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
        let udp = self.quic.outlet();
        (metrics.packets_sent, metrics.bytes_sent) = (udp.packets_sent, udp.bytes_sent);
        metrics.packets_dropped += udp.packets_dropped;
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
