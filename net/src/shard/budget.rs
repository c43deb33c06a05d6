//! How many bytes a client is sent each tick.
//!
//! Congestion control alone would fill whatever queue lies on the way, and state would arrive seconds
//! old. So the budget also watches the round trip, and keeps that queue empty.

use std::time::Duration;

use crate::{
    replication::{DEFAULT_BUDGET, MIN_BUDGET},
    transport::Path,
};

/// What QUIC and the datagram's header add to a state packet.
const OVERHEAD: f32 = 42.0;
const FULL: f32 = DEFAULT_BUDGET as f32 + OVERHEAD;
const SMALLEST: f32 = MIN_BUDGET as f32 + OVERHEAD;
/// The smallest packet, every fourth tick.
const FLOOR: f32 = SMALLEST / 4.0;
/// Loss without delay may be a radio's, which sending less does not cure.
const LOSS_FLOOR: f32 = FULL / 4.0;
const HEAVY_LOSS: f32 = 0.2;
/// Above the least round trip by this much, there is a queue. Each side answers only once a tick,
/// which explains up to half of it.
const QUEUE: Duration = Duration::from_millis(80);
/// Ticks between two looks at the path.
const PERIOD: u32 = 6;
/// Periods after which the least round trip is half forgotten, in case the route has changed.
const MEMORY: u32 = 50;
/// Congestion control lets a packet go only if the largest would fit.
const PACKET: u64 = 1200;
/// Stream bytes a tick on a link that has shown no limit.
const FREE_STREAM: usize = 4096;

/// One client's bytes, in ticks of its map.
#[derive(Debug)]
pub(super) struct Budget {
    /// What delay and loss allow, a tick.
    rate: f32,
    /// The same within the congestion window.
    allowed: f32,
    /// What arrived a tick when a queue was last seen.
    capacity: f32,
    credit: f32,
    ticks: u32,
    last: Path,
    loss: f32,
    least: [Duration; 2],
}

impl Budget {
    /// `phase` spreads the clients' looks at their paths over the ticks.
    pub(super) fn new(phase: u32) -> Self {
        let (ticks, last, least) = (phase % PERIOD, Path::default(), [Duration::MAX; 2]);
        Self { rate: FULL, allowed: FULL, capacity: 0.0, credit: 0.0, ticks, last, loss: 0.0, least }
    }

    /// Begins a tick.
    pub(super) fn earn(&mut self, tick: Duration, path: impl FnOnce() -> Option<Path>) {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(PERIOD)
            && let Some(path) = path()
        {
            self.follow(tick, path);
        }
        self.credit = (self.credit + self.allowed).min(self.allowed + SMALLEST);
    }

    fn follow(&mut self, tick: Duration, path: Path) {
        // What was learnt of the old way would mislead: a longer round trip would pass for a queue.
        if self.last.peer.is_some() && self.last.peer != path.peer {
            *self = Self { ticks: self.ticks, ..Self::new(0) };
        }
        let delivered = path.delivered.saturating_sub(self.last.delivered) as f32;
        let lost = path.lost.saturating_sub(self.last.lost) as f32;
        self.last = path;
        if self.ticks.is_multiple_of(PERIOD * MEMORY) {
            self.least = [Duration::MAX, self.least[0]];
        }
        self.least[0] = self.least[0].min(path.round_trip);
        let queue = path.round_trip - self.least[0].min(self.least[1]);
        if delivered + lost > 0.0 {
            self.loss += (lost / (delivered + lost) - self.loss) / 4.0;
            if queue > QUEUE {
                // What arrives is what the link carries; stay under that, the more the longer the queue.
                let share = (0.9 - queue.as_secs_f32()).max(0.3);
                self.capacity = delivered / PERIOD as f32;
                self.rate = self.rate.min(self.capacity * share).max(FLOOR);
            } else if lost > 0.0 && self.loss > HEAVY_LOSS {
                self.rate = self.rate.min((self.rate * 0.75).max(LOSS_FLOOR));
            } else {
                // Slowly where the limit last was, since a queue shows only some time after it begins.
                let near = (0.8 * self.capacity..1.2 * self.capacity).contains(&self.rate);
                self.rate = (self.rate * if near { 1.02 } else { 1.09 }).min(FULL);
            }
        }
        // A quarter of the window is left to the stream: QUIC packs datagrams first.
        let ticks_under_way = path.round_trip.as_secs_f32() / tick.as_secs_f32() + 1.0;
        let window = 0.75 * path.window.saturating_sub(PACKET) as f32 / ticks_under_way;
        self.allowed = self.rate.min(window).max(FLOOR);
    }

    /// Whether the link has lowered the budget.
    pub(super) fn is_congested(&self) -> bool {
        self.allowed < FULL
    }

    /// Stream bytes that may go in this tick. They go first, and may take half.
    pub(super) fn stream_share(&self) -> usize {
        if self.is_congested() { (self.allowed / 2.0) as usize } else { FREE_STREAM }
    }

    /// Counts stream bytes that went.
    pub(super) fn spend_stream(&mut self, bytes: usize) {
        if self.is_congested() {
            self.credit -= bytes as f32;
        }
    }

    /// The size of this tick's state packet, if one may go.
    pub(super) fn state_share(&self) -> Option<usize> {
        (self.credit >= SMALLEST).then(|| ((self.credit - OVERHEAD) as usize).min(DEFAULT_BUDGET))
    }

    /// Counts a state packet. It may be over its share, by what replication could not leave out.
    pub(super) fn spend_state(&mut self, bytes: usize) {
        self.credit -= bytes as f32 + OVERHEAD;
    }
}
