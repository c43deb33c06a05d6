//! The threads that run shards behind one UDP port.
//!
//! On Linux each has a socket of its own, and the kernel gives it its clients' packets. Elsewhere all read one socket,
//! and pass on the packets of another's clients. WebSockets are dealt out to them in turn.

mod driver;

use std::{
    io,
    net::SocketAddr,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use bytes::BytesMut;
use polling::{Event, Poller};
use rustc_hash::FxHashMap;
use throng_schema::{Schema, Tick};

use self::driver::Driver;
use crate::{
    Certificates, Metrics,
    limits::{
        ADDRESS_CONNECTIONS, SHARDS, SOCKET_BYTES_NEEDED, SPARE_FILES, WAITING_TICKS, WAITING_WEBSOCKETS,
    },
    shard::{InstanceId, Order, Report},
    transport::{Pipe, Place, Quic, Route, Socket, Udp},
    wire::Endpoint,
};

/// How a [`Shell`] runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShellOptions {
    /// Where it listens. Port 0 picks a free one.
    pub address: SocketAddr,
    /// The `host:port` that clients are told, if it is not that.
    pub public_address: Option<String>,
    /// Where the clients of other processes are told that they find its WebSockets.
    pub websocket_url: Option<String>,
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
            websocket_url: None,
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
    websockets: Vec<(Pipe, SocketAddr)>,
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
    websocket_url: Option<String>,
    websockets_dealt: AtomicUsize,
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

    /// Gives a shard a connection that HTTP has upgraded to WebSocket. Its limits count it as coming from `peer`.
    pub fn accept(&self, pipe: Pipe, peer: SocketAddr) {
        let post = &self.0.posts[self.0.websockets_dealt.fetch_add(1, Relaxed) % self.0.posts.len()];
        let mut mail = lock(&post.mail);
        if mail.websockets.len() < WAITING_WEBSOCKETS && !self.0.stopping.load(Relaxed) {
            mail.websockets.push((pipe, peer));
        }
        drop(mail);
        post.wake();
    }

    /// The certificates that it shows.
    pub fn certificates(&self) -> &Certificates {
        &self.0.certificates
    }

    /// What clients must be told to connect. It changes as certificates do, so do not keep it.
    pub fn endpoint(&self) -> Endpoint {
        let Shared { public_address, websocket_url, certificates, .. } = &*self.0;
        Endpoint {
            websocket: websocket_url.clone(),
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
            websocket_url: options.websocket_url.clone(),
            websockets_dealt: 0.into(),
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
            max_websockets: raise_file_limit().saturating_sub(SPARE_FILES) as usize,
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
                let outcome =
                    catch_unwind(AssertUnwindSafe(|| Driver::new(index, shared.clone(), schema, quic).run()));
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
    while !shared.stopping.load(Relaxed) {
        shared.certificates.refresh();
        thread::park_timeout(Certificates::REFRESH);
    }
}

/// Lets the process open as many files as the system allows it, and returns that number. The usual 1,024 are too
/// few for WebSockets.
pub fn raise_file_limit() -> u64 {
    rlimit::increase_nofile_limit(1 << 20).unwrap_or(1024)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
