//! The bus between processes, on core NATS.
//!
//! A process subscribes to `REALM.to.KIND.INDEX` for each of its services. A call names a reply
//! subject only so that the server can say at once that nobody listens; its answer is an ordinary
//! envelope. Nothing is kept for later while the server is away: it would arrive stale.

mod failover;
mod options;
pub mod parcel;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use async_nats::{Client, Event, Subscriber};
use futures_util::StreamExt;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout};

use crate::bus::{Bus, Envelope, Subject};
use crate::limits::UPLINK_BYTES;
use crate::metrics::Metrics;
use crate::role::BusSettings;
use crate::threads::{Threads, Uplink, lock};
use crate::{Address, BusError, RealmError};
use parcel::Joiner;

/// How long a stopping process tries to send its last messages.
const FLUSH: Duration = Duration::from_secs(2);
/// The shortest time between two complaints in the log. The metrics count every drop.
const QUIET: Duration = Duration::from_secs(10);

enum Order {
    Send { to: Address, is_call: bool, whole: Vec<u8> },
    Listen(Address, bool),
    Close,
}

struct Shared {
    realm: String,
    threads: Threads,
    metrics: Arc<Metrics>,
    /// Bytes in the orders, which is what bounds them.
    waiting: AtomicUsize,
    quiet_until: Mutex<Instant>,
}

struct Nats {
    shared: Arc<Shared>,
    orders: UnboundedSender<Order>,
    closing: Arc<tokio::sync::Notify>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// Links `threads` to the other processes. The first connection must succeed, so that a wrong
/// address or password is an error. Later ones are tried for ever.
pub fn connect(settings: &BusSettings, threads: &Threads, metrics: &Arc<Metrics>) -> Result<(), RealmError> {
    let (servers, options) = options::read(settings)?;
    let names: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
    let error = |cause: &dyn std::fmt::Display| RealmError(format!("NATS at {}: {cause}", names.join(", ")));
    let shared = Arc::new(Shared {
        realm: settings.realm.clone(),
        threads: threads.clone(),
        metrics: metrics.clone(),
        waiting: AtomicUsize::new(0),
        quiet_until: Mutex::new(Instant::now()),
    });
    let watcher = shared.clone();
    let options = options.name(&threads.directory().me().name).event_callback(move |event| {
        watcher.notice(event);
        async {}
    });
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| error(&it))?;
    let client = runtime.block_on(options.connect(servers)).map_err(|it| error(&it))?;

    let (orders, received) = unbounded_channel();
    let closing = Arc::new(tokio::sync::Notify::new());
    let (pump, closed) = (shared.clone().pump(client, received), closing.clone());
    let thread = std::thread::Builder::new().name("nats".into()).spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                () = pump => {}
                () = async { closed.notified().await; tokio::time::sleep(FLUSH).await } => {}
            }
        });
    });
    let thread = Mutex::new(Some(thread.map_err(|it| error(&it))?));
    threads.link(Nats { shared, orders, closing, thread });
    Ok(())
}

impl Uplink for Nats {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        if !self.shared.threads.directory().is_connected() {
            return Err(BusError::Down);
        }
        let Some(whole) = parcel::encode(&envelope) else {
            self.shared.dropped(format_args!(
                "{:?} to {}: {}",
                envelope.subject,
                envelope.to,
                BusError::Unsendable
            ));
            return Err(BusError::Unsendable);
        };
        if self.shared.waiting.load(Relaxed) + whole.len() > UPLINK_BYTES {
            self.shared.dropped("too much is waiting to be sent");
            return Err(BusError::Full);
        }
        self.shared.waiting.fetch_add(whole.len(), Relaxed);
        let is_call = matches!(envelope.subject, Subject::Call(..));
        self.orders.send(Order::Send { to: envelope.to, is_call, whole }).map_err(|_| BusError::Down)
    }

    fn listen(&self, address: Address, on: bool) {
        let _ = self.orders.send(Order::Listen(address, on));
    }

    fn close(&self) {
        let _ = self.orders.send(Order::Close);
        self.closing.notify_one();
        if let Some(thread) = lock(&self.thread).take() {
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn nudge(&self) {
        let _ = self.threads.deliver(Envelope::nudge(self.threads.directory().node_service()));
    }

    fn notice(&self, event: Event) {
        let connected = match event {
            Event::Connected => true,
            Event::Disconnected => false,
            Event::SlowConsumer(_) => return self.dropped("this process reads too slowly"),
            Event::ServerError(error) => return self.complain("NATS reports an error", &error),
            Event::ClientError(error) => return self.complain("cannot reach NATS", &error),
            _ => return,
        };
        if self.threads.directory().is_connected() != connected {
            self.threads.directory().set_connected(connected);
            self.metrics.bus_up.set(usize::from(connected));
            self.nudge();
            if connected { tracing::info!("the bus is back") } else { tracing::error!("the bus is down") }
        }
    }

    fn dropped(&self, cause: impl std::fmt::Display) {
        self.metrics.bus_dropped.add(1);
        self.complain("dropped a message between processes", &cause);
    }

    fn complain(&self, what: &str, cause: &dyn std::fmt::Display) {
        let mut quiet_until = lock(&self.quiet_until);
        if Instant::now() >= *quiet_until {
            *quiet_until = Instant::now() + QUIET;
            tracing::warn!(%cause, "{what}");
        }
    }

    /// Carries out the orders in turn. So a service is subscribed before anything that names it is sent.
    async fn pump(self: Arc<Self>, client: Client, mut orders: UnboundedReceiver<Order>) {
        let node = self.threads.directory().node_service();
        let bounces = format!("{}.bounce.{}.", self.realm, node.index());
        let mut listeners = BTreeMap::<Address, AbortHandle>::new();
        if let Ok(subscriber) = client.subscribe(format!("{bounces}>")).await {
            tokio::spawn(self.clone().take_bounces(subscriber, bounces.len()));
        }
        if let Ok(subscriber) = client.subscribe(self.subject(Address::NODES)).await {
            tokio::spawn(self.clone().take_mail(subscriber, node));
        }
        let mut serial = 0_u32;
        while let Some(order) = orders.recv().await {
            match order {
                Order::Send { to, is_call, whole } => {
                    self.waiting.fetch_sub(whole.len(), Relaxed);
                    if !self.threads.directory().is_connected() {
                        continue;
                    }
                    serial = serial.wrapping_add(1);
                    for part in parcel::split(&whole, node.index(), serial, client.max_payload()) {
                        self.metrics.bus_sent.add(part.len());
                        let sent = match is_call {
                            true => {
                                client
                                    .publish_with_reply(
                                        self.subject(to),
                                        format!("{bounces}{to}"),
                                        part.into(),
                                    )
                                    .await
                            }
                            false => client.publish(self.subject(to), part.into()).await,
                        };
                        sent.unwrap_or_else(|error| self.dropped(error));
                    }
                }
                Order::Listen(address, true) => match client.subscribe(self.subject(address)).await {
                    Ok(subscriber) => {
                        listeners.insert(
                            address,
                            tokio::spawn(self.clone().take_mail(subscriber, address)).abort_handle(),
                        );
                    }
                    Err(error) => tracing::error!(%address, %error, "cannot subscribe"),
                },
                Order::Listen(address, false) => _ = listeners.remove(&address).inspect(|task| task.abort()),
                Order::Close => break,
            }
        }
        if self.threads.directory().is_connected() {
            let _ = timeout(FLUSH, client.flush()).await;
        }
    }

    fn subject(&self, address: Address) -> String {
        format!("{}.to.{address}", self.realm)
    }

    async fn take_mail(self: Arc<Self>, mut subscriber: Subscriber, to: Address) {
        let mut joiner = Joiner::default();
        while let Some(message) = subscriber.next().await {
            self.metrics.bus_received.add(message.payload.len());
            match joiner.take(&message.payload) {
                Ok(Some(envelope)) => _ = self.threads.deliver(Envelope { to, ..envelope }),
                Ok(None) => {}
                Err(cause) => self.dropped(cause),
            }
        }
    }

    async fn take_bounces(self: Arc<Self>, mut subscriber: Subscriber, prefix: usize) {
        while let Some(message) = subscriber.next().await {
            if let Some((kind, index)) = message.subject.get(prefix..).and_then(|it| it.split_once('.'))
                && let (..=Address::KIND_BYTES, Ok(index)) = (kind.len(), index.parse())
            {
                self.threads.directory().bounced(Address::new(kind, index));
                self.nudge();
            }
        }
    }
}
