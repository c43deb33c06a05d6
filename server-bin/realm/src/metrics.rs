//! What the services count, as Prometheus text. Nothing in the realm reads it back.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::threads::lock;

/// A counter or a gauge.
#[derive(Default)]
pub(crate) struct Count(AtomicI64);

impl Count {
    pub(crate) fn add(&self, amount: usize) {
        self.0.fetch_add(amount as i64, Relaxed);
    }

    pub(crate) fn subtract(&self, amount: usize) {
        self.0.fetch_sub(amount as i64, Relaxed);
    }

    pub(crate) fn set(&self, value: usize) {
        self.0.store(value as i64, Relaxed);
    }

    pub(crate) fn get(&self) -> i64 {
        self.0.load(Relaxed)
    }
}

const BOUNDS: [f64; 12] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.25, 1.0];

#[derive(Default)]
pub(crate) struct Histogram {
    buckets: [Count; BOUNDS.len() + 1],
    micros: Count,
}

impl Histogram {
    pub(crate) fn record(&self, span: Duration) {
        self.buckets[BOUNDS.partition_point(|&bound| bound < span.as_secs_f64())].add(1);
        self.micros.add(span.as_micros() as usize);
    }
}

/// A histogram for each kind of service.
#[derive(Default)]
pub(crate) struct ByService(Mutex<BTreeMap<String, Arc<Histogram>>>);

impl ByService {
    pub(crate) fn of(&self, kind: &str) -> Arc<Histogram> {
        lock(&self.0).entry(kind.into()).or_default().clone()
    }
}

trait Metric {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result;
}

impl Metric for Count {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        writeln!(out, "# TYPE {name} {kind}\n{name} {}", self.get())
    }
}

impl Histogram {
    /// `label` is empty, or like `name="value"`.
    fn write_series(&self, name: &str, label: &str, out: &mut String) -> std::fmt::Result {
        let (first, only) = match label {
            "" => Default::default(),
            label => (format!("{label},"), format!("{{{label}}}")),
        };
        let mut count = 0;
        for (index, bucket) in self.buckets.iter().enumerate() {
            count += bucket.get();
            let bound = BOUNDS.get(index).map_or("+Inf".into(), f64::to_string);
            writeln!(out, "{name}_bucket{{{first}le=\"{bound}\"}} {count}")?;
        }
        writeln!(out, "{name}_sum{only} {}\n{name}_count{only} {count}", self.micros.get() as f64 / 1e6)
    }
}

impl Metric for Histogram {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result {
        writeln!(out, "# TYPE {name} histogram")?;
        self.write_series(name, "", out)
    }
}

impl Metric for ByService {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result {
        writeln!(out, "# TYPE {name} histogram")?;
        let all = lock(&self.0).clone();
        all.iter().try_for_each(|(kind, it)| it.write_series(name, &format!("service=\"{kind}\""), out))
    }
}

macro_rules! metrics {
    ($($field:ident: $kind:ty = $name:literal, $help:literal;)*) => {
        #[derive(Default)]
        pub(crate) struct Metrics {
            $(#[doc = $help] pub(crate) $field: $kind,)*
        }

        impl Metrics {
            pub(crate) fn prometheus(&self) -> String {
                let mut out = String::new();
                $(
                    out.push_str(concat!("# HELP throng_", $name, " ", $help, "\n"));
                    let _ = self.$field.write(concat!("throng_", $name), &mut out);
                )*
                out
            }
        }
    };
}

metrics! {
    tick: Histogram = "tick_seconds", "Time that a map instance's tick took.";
    frames: ByService = "service_frame_seconds", "Time that a service took over one batch of mail and its timers.";
    panics: Count = "service_panics_total", "Panics that ended a service.";
    restarts: Count = "service_restarts_total", "Services that were started again after a panic.";
    nodes: Count = "nodes", "Processes of the realm that this one knows, itself included.";
    ticks_skipped: Count = "ticks_skipped_total", "Ticks by which late map instances slowed their time.";
    instances: Count = "instances", "Map instances that run.";
    players: Count = "players", "Characters that map instances hold.";
    sessions: Count = "sessions", "Clients that are logging in or playing.";
    logins: Count = "logins_total", "Logins that reached a map.";
    logins_refused: Count = "logins_refused_total", "Logins that were refused.";
    logins_throttled: Count = "logins_throttled_total", "Logins that were refused after too many attempts.";
    tokens_refused: Count = "tokens_refused_total", "Tokens for the console or the metrics that were refused.";
    redirects: Count = "redirects_total", "Clients that were sent to another gateway.";
    queue_waiting: Count = "queue_waiting", "Clients in the login queue.";
    queue_inside: Count = "queue_inside", "Accounts that count against the realm's capacity.";
    queue_shut: Count = "queue_shut", "1 while the queue is closed because frames are slow.";
    suspicions: Count = "suspicions_total", "Impossible inputs that rules reported.";
    suspicion_kicks: Count = "suspicion_kicks_total", "Kicks for impossible inputs.";
    inputs: Count = "inputs_received_total", "Commands that reached a map instance.";
    inputs_lost: Count = "inputs_lost_total", "Commands that a map instance's mailbox did not take.";
    faults: Count = "faults_total", "Entities removed because a rule failed.";
    content_errors: Count = "content_errors_total", "Mistakes in the content that showed in play, such as a script that failed.";
    migrations: Count = "seamless_migrations_total", "Entities that went from one region of a seamless map to another.";
    cells_moved: Count = "seamless_cells_moved_total", "Cells that were given to another region.";
    border_bytes: Count = "seamless_border_bytes_total", "Bytes of neighbours, mail and migrants sent to other regions.";
    rebuilds: Count = "seamless_rebuilds_total", "Regions that were rebuilt because their host went silent.";
    takeovers: Count = "seamless_takeovers_total", "Seamless maps that this process took over from their keeper.";
    maps_lost: Count = "seamless_lost_total", "Seamless maps that could not be recovered.";
    reloads: Count = "reloads_total", "Times that this process went on with other content.";
    reloads_refused: Count = "reloads_refused_total", "Editions of the content that this process could not load.";
    recording_failures: Count = "recording_failures_total", "Writes of recordings that failed.";
    ticks_unrecorded: Count = "ticks_unrecorded_total", "Ticks that were not recorded because the disk was too slow.";
    commit: Histogram = "store_commit_seconds", "Time that a store transaction took.";
    store_requests: Count = "store_requests_total", "Requests that the store committed.";
    store_failures: Count = "store_failures_total", "Requests that the store failed.";
    store_retries: Count = "store_retries_total", "Writes that were sent to the store again.";
    store_fenced: Count = "store_fenced_total", "Writes refused because the character has another owner.";
    store_conflicts: Count = "store_conflicts_total", "Transactions that ran again because of another store service's.";
    store_up: Count = "store_up", "1 while this process's store service reaches its database.";
    cache_hits: Count = "store_cache_hits_total", "Saves that a claim took from the cache.";
    cache_misses: Count = "store_cache_misses_total", "Saves that a claim read from the database.";
    cache_bytes: Count = "store_cache_bytes", "Memory that the cache of saves accounts for.";
    saves: Count = "saves_total", "Characters written to the store.";
    trades: Count = "trades_total", "Trades between players that the store committed.";
    transfers: Count = "ledger_operations_total", "Ledger operations that the store committed or refused.";
    bus_up: Count = "bus_up", "1 while this process is connected to NATS, or needs no connection.";
    bus_sent: Count = "bus_sent_bytes_total", "Bytes of messages sent to other processes.";
    bus_received: Count = "bus_received_bytes_total", "Bytes of messages received from other processes.";
    bus_dropped: Count = "bus_messages_dropped_total", "Messages between processes that were unreadable, or past a limit.";
    messages_refused: Count = "bus_messages_refused_total", "Messages that a full mailbox refused.";
}
