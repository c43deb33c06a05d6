//! A gateway's shell in a simulation: one real shard on in-memory links.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use throng_net::shard::{Order, Report, Shard};
use throng_net::transport::Memory;
use throng_schema::Schema;

use crate::gateway::Shards;
use crate::threads::lock;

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

impl Shards for Arc<Mutex<Door>> {
    fn order(&mut self, order: Order) {
        let Door { shard, links, now, is_open, .. } = &mut *lock(self);
        if *is_open {
            shard.order(*now, order, links);
        }
    }

    fn take_reports(&mut self) -> Vec<Report> {
        let door = &mut *lock(self);
        door.reports.append(&mut door.shard.take_reports());
        std::mem::take(&mut door.reports)
    }

    fn close(&mut self) {
        let Door { shard, links, now, is_open, .. } = &mut *lock(self);
        *is_open = false;
        shard.shut_down(*now, links);
    }
}
