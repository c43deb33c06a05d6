//! What the services count, for Prometheus. Nothing in the realm reads it back.

use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    CounterVec, HistogramOpts, HistogramVec, IntCounter, IntGauge, Opts, Registry, TextEncoder,
};

const BOUNDS: [f64; 12] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.25, 1.0];

/// A metric that only rises.
#[derive(Clone)]
pub struct Counter(IntCounter);

impl Counter {
    fn new(name: &str, help: &str) -> prometheus::Result<Self> {
        IntCounter::new(name, help).map(Self)
    }

    /// Counts so many more.
    pub fn add(&self, amount: usize) {
        self.0.inc_by(amount as u64);
    }

    /// The count so far.
    pub fn get(&self) -> i64 {
        self.0.get() as i64
    }
}

pub struct Gauge(IntGauge);

impl Gauge {
    fn new(name: &str, help: &str) -> prometheus::Result<Self> {
        IntGauge::new(name, help).map(Self)
    }

    pub fn add(&self, amount: usize) {
        self.0.add(amount as i64);
    }

    pub fn subtract(&self, amount: usize) {
        self.0.sub(amount as i64);
    }

    pub fn set(&self, value: usize) {
        self.0.set(value as i64);
    }

    pub fn get(&self) -> i64 {
        self.0.get()
    }
}

pub struct Histogram(prometheus::Histogram);

impl Histogram {
    fn new(name: &str, help: &str) -> prometheus::Result<Self> {
        prometheus::Histogram::with_opts(HistogramOpts::new(name, help).buckets(BOUNDS.into())).map(Self)
    }

    pub fn record(&self, span: Duration) {
        self.0.observe(span.as_secs_f64());
    }
}

/// A histogram for each kind of service.
pub struct ByService(HistogramVec);

impl ByService {
    fn new(name: &str, help: &str) -> prometheus::Result<Self> {
        HistogramVec::new(HistogramOpts::new(name, help).buckets(BOUNDS.into()), &["service"]).map(Self)
    }

    pub(crate) fn of(&self, kind: &str) -> Histogram {
        Histogram(self.0.with_label_values(&[kind]))
    }
}

/// A counter for each rule of the game.
pub struct ByRule(CounterVec);

impl ByRule {
    fn new(name: &str, help: &str) -> prometheus::Result<Self> {
        CounterVec::new(Opts::new(name, help), &["rule"]).map(Self)
    }

    pub fn add(&self, rule: &str, amount: f64) {
        self.0.with_label_values(&[rule]).inc_by(amount);
    }
}

fn enrol(registry: &Registry, collector: &(impl Collector + Clone + 'static)) -> prometheus::Result<()> {
    registry.register(Box::new(collector.clone()))
}

macro_rules! metrics {
    ($($field:ident: $kind:ident = $name:literal, $help:literal;)*) => {
        pub struct Metrics {
            registry: Registry,
            $(#[doc = $help] pub $field: $kind,)*
        }

        impl Default for Metrics {
            fn default() -> Self {
                let registry = Registry::new();
                $(
                    let $field = $kind::new(concat!("throng_", $name), $help).expect("a metric's name");
                    enrol(&registry, &$field.0).expect("each has a name of its own");
                )*
                Self { registry, $($field,)* }
            }
        }
    };
}

impl Metrics {
    /// A plugin's own. It fails if the name is taken, or is not fit for Prometheus.
    pub fn counter(&self, name: &str, help: &str) -> prometheus::Result<Counter> {
        let counter = Counter::new(name, help)?;
        enrol(&self.registry, &counter.0).map(|()| counter)
    }

    pub fn prometheus(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("text can hold any metric")
    }
}

metrics! {
    tick: Histogram = "tick_seconds", "Time that a map instance's tick took.";
    frames: ByService = "service_frame_seconds", "Time that a service took over one batch of mail and its timers.";
    panics: Counter = "service_panics_total", "Panics that ended a service.";
    restarts: Counter = "service_restarts_total", "Services that were started again after a panic.";
    nodes: Gauge = "nodes", "Processes of the realm that this one knows, itself included.";
    ticks_skipped: Counter = "ticks_skipped_total", "Ticks by which late map instances slowed their time.";
    ticks_overloaded: Counter = "ticks_overloaded_total", "Ticks in which rules were told that their map is overloaded.";
    rule_seconds: ByRule = "rule_seconds_total", "Time that a rule took, on all threads together.";
    rule_turns: ByRule = "rule_turns_total", "Times that a rule ran for an entity.";
    instances: Gauge = "instances", "Map instances that run.";
    players: Gauge = "players", "Characters that map instances hold.";
    sessions: Gauge = "sessions", "Clients that are logging in or playing.";
    logins: Counter = "logins_total", "Logins that reached a map.";
    logins_refused: Counter = "logins_refused_total", "Logins that were refused.";
    logins_throttled: Counter = "logins_throttled_total", "Logins that were refused after too many attempts.";
    tokens_refused: Counter = "tokens_refused_total", "Tokens for the console or the metrics that were refused.";
    redirects: Counter = "redirects_total", "Clients that were sent to another gateway.";
    queue_waiting: Gauge = "queue_waiting", "Clients in the login queue.";
    queue_inside: Gauge = "queue_inside", "Accounts that count against the realm's capacity.";
    queue_shut: Gauge = "queue_shut", "1 while the queue is closed because frames are slow.";
    suspicions: Counter = "suspicions_total", "Impossible inputs that rules reported.";
    suspicion_kicks: Counter = "suspicion_kicks_total", "Kicks for impossible inputs.";
    inputs: Counter = "inputs_received_total", "Commands that reached a map instance.";
    inputs_lost: Counter = "inputs_lost_total", "Commands that a map instance's mailbox did not take.";
    faults: Counter = "faults_total", "Entities removed because a rule failed.";
    content_errors: Counter = "content_errors_total", "Mistakes in the content that showed in play, such as a script that failed.";
    migrations: Counter = "seamless_migrations_total", "Entities that went from one region of a seamless map to another.";
    cells_moved: Counter = "seamless_cells_moved_total", "Cells that were given to another region.";
    border_bytes: Counter = "seamless_border_bytes_total", "Bytes of neighbours, mail and migrants sent to other regions.";
    rebuilds: Counter = "seamless_rebuilds_total", "Regions that were rebuilt because their host went silent.";
    takeovers: Counter = "seamless_takeovers_total", "Seamless maps that this process took over from their coordinator.";
    maps_lost: Counter = "seamless_lost_total", "Seamless maps that could not be recovered.";
    reloads: Counter = "reloads_total", "Times that this process went on with other content.";
    reloads_refused: Counter = "reloads_refused_total", "Editions of the content that this process could not load.";
    recording_failures: Counter = "recording_failures_total", "Writes of recordings that failed.";
    ticks_unrecorded: Counter = "ticks_unrecorded_total", "Ticks that were not recorded because the disk was too slow.";
    commit: Histogram = "store_commit_seconds", "Time that a store transaction took.";
    store_requests: Counter = "store_requests_total", "Requests that the store committed.";
    store_failures: Counter = "store_failures_total", "Requests that the store failed.";
    store_mistakes: Counter = "store_request_errors_total", "Of those, the ones whose own SQL or code failed.";
    store_retries: Counter = "store_retries_total", "Writes that were sent to the store again.";
    store_fenced: Counter = "store_fenced_total", "Writes refused because the character has another owner.";
    store_conflicts: Counter = "store_conflicts_total", "Transactions that ran again because of another store service's.";
    store_up: Gauge = "store_up", "1 while this process's store service reaches its database.";
    cache_hits: Counter = "store_cache_hits_total", "Saves that a claim took from the cache.";
    cache_misses: Counter = "store_cache_misses_total", "Saves that a claim read from the database.";
    cache_bytes: Gauge = "store_cache_bytes", "Memory that the cache of saves accounts for.";
    saves: Counter = "saves_total", "Characters written to the store.";
    saves_deferred: Counter = "store_saves_deferred_total", "Periodic saves that the store had no time for.";
    save_delay: Gauge = "store_save_delay_seconds", "The longest by which a character's save was put off lately. It is 0 while the store keeps up.";
    transfers: Counter = "ledger_operations_total", "Ledger operations that the store committed or refused.";
    bus_up: Gauge = "bus_up", "1 while this process is connected to NATS, or needs no connection.";
    bus_sent: Counter = "bus_sent_bytes_total", "Bytes of messages sent to other processes.";
    bus_received: Counter = "bus_received_bytes_total", "Bytes of messages received from other processes.";
    bus_dropped: Counter = "bus_messages_dropped_total", "Messages between processes that were unreadable, or past a limit.";
    messages_refused: Counter = "bus_messages_refused_total", "Messages that a full mailbox refused.";
}
