//! A gateway's shell in a simulation: one real shard on in-memory links.

use std::sync::Arc;
use std::time::Instant;

use throng_net::shard::{Order, Report, Shard};
use throng_net::transport::Memory;
use throng_realm_core::shell::Shards;
use throng_schema::Schema;

pub(super) struct Door {
    shard: Shard,
    pub(super) links: Memory,
    now: Instant,
    reports: Vec<Report>,
    pub(super) is_open: bool,
}

impl Door {
    pub(super) fn new(schema: Arc<Schema>, seed: u64, now: Instant) -> Self {
        Self {
            shard: Shard::new(0, schema),
            links: Memory::server(seed),
            now,
            reports: Vec::new(),
            is_open: true,
        }
    }

    /// Reads and writes. Returns whether the gateway has reports to take.
    pub(super) fn serve(&mut self, now: Instant) -> bool {
        self.now = now;
        if self.is_open {
            self.shard.run(now, &mut self.links);
        }
        self.reports.append(&mut self.shard.take_reports());
        !self.reports.is_empty()
    }
}

impl Shards for Door {
    fn order(&mut self, order: Order) {
        let Door { shard, links, now, is_open, .. } = self;
        if *is_open {
            shard.order(*now, order, links);
        }
    }

    fn take_reports(&mut self) -> Vec<Report> {
        self.reports.append(&mut self.shard.take_reports());
        std::mem::take(&mut self.reports)
    }

    fn close(&mut self) {
        let Door { shard, links, now, is_open, .. } = self;
        *is_open = false;
        shard.shut_down(*now, links);
    }
}
