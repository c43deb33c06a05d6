//! The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.

use std::{collections::VecDeque, sync::Arc};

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
    corrected: Vec3,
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

    /// The sum of all corrections, so that what is drawn can ease into them.
    pub fn corrected(&self) -> Vec3 {
        self.corrected
    }

    /// The avatar's speed, in metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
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

fn spot_of(footing: &Footing) -> Spot {
    Spot { position: footing.position, polygon: footing.polygon }
}
