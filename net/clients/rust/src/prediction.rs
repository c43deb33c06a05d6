//! The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use glam::Vec3;

use throng_schema::movement::{Footing, Move, QUEUE, is_newer, stride};
use throng_terrain::{Spot, Terrain};

/// Steps that may wait at the server. Each is a tick of lag, and one absorbs jitter.
const RESERVE: u8 = 1;
/// The queue is judged by its shortest over this many footings, so that jitter skips no step.
const PATIENCE: u8 = 10;
/// One step in this many is skipped until the queue is short again, so the avatar slows and never stops.
const SKIP_EVERY: u8 = 3;
/// Ticks after which steps that the server has received, and neither taken nor queued, are given up.
const LOST_TICKS: u32 = 60;

/// Where the avatar will be once the server has taken the steps sent so far.
#[derive(Clone)]
pub struct Prediction {
    terrain: Option<Arc<Terrain>>,
    tick_hz: u16,
    speed: f32,
    footing: Footing,
    /// The last step given out.
    seq: u16,
    /// The unconfirmed steps, each with where it leads.
    pending: VecDeque<(Move, Spot)>,
    correction: f32,
    /// The sum of all corrections, so that what is drawn can ease into them.
    pub(crate) corrected: Vec3,
    queue: Queue,
    /// The tick since which the server has had every step, and has done nothing with them.
    ignored_since: Option<u32>,
}

/// Keeps the server's queue of steps short.
#[derive(Clone, Default)]
struct Queue {
    shortest: u8,
    seen: u8,
    to_skip: u8,
    since_skip: u8,
    /// Until this step has reached the server, its queue does not show the last skip.
    shown_by: Option<u16>,
}

impl Queue {
    fn watch(&mut self, footing: &Footing) {
        let newest = footing.seq.wrapping_add(footing.queued.into());
        if self.to_skip > 0 || self.shown_by.is_some_and(|seq| is_newer(seq, newest)) {
            return;
        }
        self.shown_by = None;
        self.shortest = if self.seen == 0 { footing.queued } else { self.shortest.min(footing.queued) };
        self.seen = (self.seen + 1) % PATIENCE;
        if self.seen == 0 {
            self.to_skip = self.shortest.saturating_sub(RESERVE);
        }
    }

    fn skips(&mut self, next: u16) -> bool {
        self.since_skip = self.since_skip.saturating_add(1);
        let skips = self.to_skip > 0 && self.since_skip >= SKIP_EVERY;
        if skips {
            (self.to_skip, self.since_skip, self.shown_by) = (self.to_skip - 1, 0, Some(next));
        }
        skips
    }
}

impl Prediction {
    /// Begins at a footing, which need not be a fresh one: another client may have steered before.
    pub(crate) fn new(footing: Footing, speed: f32, tick_hz: u16, terrain: Option<Arc<Terrain>>) -> Self {
        Self {
            terrain,
            tick_hz,
            speed,
            footing,
            seq: footing.seq.wrapping_add(footing.queued.into()),
            pending: VecDeque::new(),
            correction: 0.0,
            corrected: Vec3::ZERO,
            queue: Queue::default(),
            ignored_since: None,
        }
    }

    /// The predicted place. Without the map's terrain, it is the server's last.
    pub fn spot(&self) -> Spot {
        self.pending.back().map_or(spot_of(&self.footing), |&(_, spot)| spot)
    }

    /// The server's last word.
    pub fn footing(&self) -> Footing {
        self.footing
    }

    /// Steps that the server has not taken yet, as far as is known.
    pub fn unconfirmed(&self) -> usize {
        self.pending.len()
    }

    /// The metres by which the last state packet moved the predicted place.
    pub fn correction(&self) -> f32 {
        self.correction
    }

    pub(crate) fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        self.terrain = Some(terrain);
        self.replay();
    }

    /// Takes a step, unless too many are unconfirmed or wait at the server.
    pub(crate) fn step(&mut self, heading: u16, pace: u8) -> Option<Move> {
        let seq = self.seq.wrapping_add(1);
        if self.queue.skips(seq) || self.pending.len() >= QUEUE {
            return None;
        }
        self.seq = seq;
        let step = Move { seq, epoch: self.footing.epoch, heading, pace };
        self.pending.push_back((step, self.after(self.spot(), step)));
        Some(step)
    }

    /// Takes the footing of `tick`. `delivered` says that the server has received every step.
    pub(crate) fn reconcile(&mut self, tick: u32, footing: Footing, speed: f32, delivered: bool) {
        let before = self.spot();
        let idle = delivered && footing.queued == 0 && footing.seq == self.footing.seq;
        self.ignored_since = idle.then(|| self.ignored_since.unwrap_or(tick));
        let given_up = self.ignored_since.is_some_and(|since| tick.wrapping_sub(since) >= LOST_TICKS);

        let mut foreseen = spot_of(&self.footing);
        while let Some((_, spot)) = self.pending.pop_front_if(|(step, _)| !is_newer(step.seq, footing.seq)) {
            foreseen = spot;
        }
        if given_up || footing.epoch != self.footing.epoch {
            self.pending.clear();
        }
        if is_newer(footing.seq, self.seq) {
            self.seq = footing.seq;
        }
        let agrees = foreseen == spot_of(&footing) && speed == self.speed;
        (self.footing, self.speed) = (footing, speed);
        if !agrees {
            self.replay();
        }
        self.queue.watch(&footing);
        let moved = self.spot().position - before.position;
        (self.correction, self.corrected) = (moved.length(), self.corrected + moved);
    }

    fn replay(&mut self) {
        let mut spot = spot_of(&self.footing);
        for index in 0..self.pending.len() {
            spot = self.after(spot, self.pending[index].0);
            self.pending[index].1 = spot;
        }
    }

    fn after(&self, from: Spot, step: Move) -> Spot {
        let distance = stride(self.speed, step.pace, self.tick_hz);
        self.terrain.as_ref().map_or(from, |terrain| terrain.step(from, step.heading, distance))
    }
}

/// How many state packets corrected the avatar by how many centimetres, rounded up.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct Corrections {
    none: u64,
    some: BTreeMap<u16, u64>,
}

#[doc(hidden)]
impl Corrections {
    pub(crate) fn count(&mut self, metres: f32) {
        match (metres * 100.0).ceil() as u16 {
            0 => self.none += 1,
            centimetres => *self.some.entry(centimetres).or_default() += 1,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.none += other.none;
        other.some.iter().for_each(|(&size, count)| *self.some.entry(size).or_default() += count);
    }

    /// The centimetres that 99 in a hundred do not pass.
    pub fn p99(&self) -> u16 {
        let mut spare = (self.none + self.some.values().sum::<u64>()) / 100;
        let mut largest = self.some.iter().rev();
        largest
            .find(|(_, count)| spare.checked_sub(**count).map(|left| spare = left).is_none())
            .map_or(0, |it| *it.0)
    }
}

fn spot_of(footing: &Footing) -> Spot {
    Spot { position: footing.position, polygon: footing.polygon }
}

#[cfg(test)]
mod tests {
    use super::Corrections;

    #[test]
    fn the_99th_percentile_ignores_one_correction_in_a_hundred_and_no_more() {
        let mut corrections = Corrections::default();
        (0..198).for_each(|_| corrections.count(0.0));
        [5.0, 0.3].into_iter().for_each(|metres| corrections.count(metres));
        assert_eq!(corrections.p99(), 0);
        corrections.count(0.121);
        assert_eq!(corrections.p99(), 13);
    }
}
