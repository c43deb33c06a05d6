//! What the services count, as Prometheus text. Nothing in the realm reads it back.

use std::fmt::Write;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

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

trait Metric {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result;
}

impl Metric for Count {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        writeln!(out, "# TYPE {name} {kind}\n{name} {}", self.get())
    }
}

impl Metric for Histogram {
    fn write(&self, name: &str, out: &mut String) -> std::fmt::Result {
        writeln!(out, "# TYPE {name} histogram")?;
        let mut count = 0;
        for (index, bucket) in self.buckets.iter().enumerate() {
            count += bucket.get();
            let bound = BOUNDS.get(index).map_or("+Inf".into(), f64::to_string);
            writeln!(out, "{name}_bucket{{le=\"{bound}\"}} {count}")?;
        }
        writeln!(out, "{name}_sum {}\n{name}_count {count}", self.micros.get() as f64 / 1e6)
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
    ticks_skipped: Count = "ticks_skipped_total", "Ticks by which late map instances slowed their time.";
    instances: Count = "instances", "Map instances that run.";
    players: Count = "players", "Characters that map instances hold.";
    sessions: Count = "sessions", "Clients that are logging in or playing.";
    logins: Count = "logins_total", "Logins that reached a map.";
    logins_refused: Count = "logins_refused_total", "Logins that were refused.";
    inputs: Count = "inputs_received_total", "Commands that reached a map instance.";
    inputs_lost: Count = "inputs_lost_total", "Commands that a map instance's mailbox did not take.";
    faults: Count = "faults_total", "Entities removed because a rule failed.";
    commit: Histogram = "store_commit_seconds", "Time that a store transaction took.";
    store_requests: Count = "store_requests_total", "Requests that the store committed.";
    store_failures: Count = "store_failures_total", "Requests that the store failed.";
    store_retries: Count = "store_retries_total", "Writes that were sent to the store again.";
    store_fenced: Count = "store_fenced_total", "Writes refused because the character has another owner.";
    saves: Count = "saves_total", "Characters written to the store.";
    transfers: Count = "ledger_operations_total", "Ledger operations that the store committed or refused.";
    messages_refused: Count = "bus_messages_refused_total", "Messages that a full mailbox refused.";
}
