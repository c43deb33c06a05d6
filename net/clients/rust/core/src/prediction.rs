//! The avatar moves at once, by the server's own routine, and is corrected when the server disagrees.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use glam::Vec3;
use throng_schema::movement::{
    Action, Agility, Aloft, Footing, Maneuver, Mode, Move, QUEUE, Switch, is_newer,
};
use throng_terrain::{Fixtures, Mover, Space, Spot, Stride, Terrain};

/// Steps that may wait at the server. Each is a tick of lag, and one absorbs jitter.
const RESERVE: u8 = 1;
/// The queue is judged by its shortest over this many footings, so that jitter skips no step.
const PATIENCE: u8 = 10;
/// One step in this many is skipped until the queue is short again, so the avatar slows and never stops.
const SKIP_EVERY: u8 = 3;
/// Ticks after which steps that the server has received, and neither taken nor queued, are given up.
const LOST_TICKS: u32 = 60;

/// Ticks by which a dodge waits for its cooldown longer than it must, since a step's tick is only an estimate.
const DODGE_MARGIN: u32 = 2;

/// What the server has said of the avatar in one packet.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub(crate) tick: u32,
    pub(crate) footing: Footing,
    pub(crate) speed: f32,
    pub(crate) aloft: Option<Aloft>,
    pub(crate) agility: Agility,
}

impl Word {
    fn mover(&self) -> Mover {
        Mover {
            spot: Spot { position: self.footing.position, polygon: self.footing.polygon },
            aloft: self.aloft,
        }
    }
}

/// An unconfirmed step.
#[derive(Clone, Copy)]
struct Pending {
    maneuver: Maneuver,
    /// The newest tick that was known when it was taken.
    taken: u32,
    leads_to: Mover,
}

/// Where the avatar will be once the server has taken the steps sent so far.
#[derive(Clone)]
pub struct Prediction {
    terrain: Option<Arc<Terrain>>,
    fixtures: Arc<Fixtures>,
    /// Whether each door and bridge that has been in view is open.
    switches: BTreeMap<u16, bool>,
    has_switched: bool,
    word: Word,
    /// The last step given out.
    seq: u16,
    pending: VecDeque<Pending>,
    /// The ticks from the newest that is known to the one in which the server takes a step that is sent now.
    lead: u32,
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
    pub(crate) fn new(word: Word, fixtures: Arc<Fixtures>, terrain: Option<Arc<Terrain>>) -> Self {
        Self {
            terrain,
            fixtures,
            switches: BTreeMap::new(),
            has_switched: false,
            word,
            seq: word.footing.seq.wrapping_add(word.footing.queued.into()),
            pending: VecDeque::new(),
            lead: 1,
            correction: 0.0,
            corrected: Vec3::ZERO,
            queue: Queue::default(),
            ignored_since: None,
        }
    }

    /// The predicted place. Without the map's terrain, it is the server's last.
    pub fn spot(&self) -> Spot {
        self.on_deck(self.mover()).spot
    }

    fn mover(&self) -> Mover {
        self.pending.back().map_or(self.word.mover(), |pending| pending.leads_to)
    }

    /// A rider is shown where its deck is drawn, and not where that will be.
    fn on_deck(&self, mut mover: Mover) -> Mover {
        if let Some(Aloft { mode: Mode::Riding, vector, count }) = mover.aloft
            && let Some(middle) = self.fixtures.deck(count, self.word.tick.into())
        {
            mover.spot.position = middle + vector;
        }
        mover
    }

    /// How the avatar moves there, unless it walks.
    pub fn mode(&self) -> Option<Mode> {
        self.mover().mode()
    }

    /// Whether it falls or dodges, and so needs a step in every tick, even one with no pace.
    pub fn is_restless(&self) -> bool {
        self.mover().is_restless()
    }

    /// The terrain with its doors as they were last seen, for sight and paths.
    pub fn space(&self) -> Option<Space<'_, impl Fn(u16) -> Option<bool>>> {
        Some(Space::new(self.terrain.as_ref()?, &self.fixtures, |fixture| {
            self.switches.get(&fixture).copied()
        }))
    }

    /// The server's last word.
    pub fn footing(&self) -> Footing {
        self.word.footing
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
        self.word.speed
    }

    pub(crate) fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        self.terrain = Some(terrain);
        self.replay();
    }

    pub(crate) fn set_switch(&mut self, Switch { fixture, is_open }: Switch) {
        self.has_switched |= self.switches.insert(fixture, is_open) != Some(is_open);
    }

    /// Whether a dodge that is asked for now will be allowed.
    pub fn can_dodge(&self) -> bool {
        let (Word { tick, agility, .. }, dodge) = (self.word, Action::Dodge as u8);
        agility.dodge > 0.0
            && (tick.wrapping_add(self.lead).wrapping_sub(agility.dodge_at as u32) as i32
                >= DODGE_MARGIN as i32
                || agility.dodge_at == 0)
            && self.pending.iter().all(|pending| pending.maneuver.action != dodge)
    }

    /// Takes a step, unless too many are unconfirmed or wait at the server.
    pub(crate) fn step(&mut self, heading: u16, pace: u8, action: Action) -> Option<Maneuver> {
        let seq = self.seq.wrapping_add(1);
        // A press of a key must not be lost.
        if action == Action::None && self.queue.skips(seq) || self.pending.len() >= QUEUE {
            return None;
        }
        self.seq = seq;
        let action = if action == Action::Dodge && !self.can_dodge() { Action::None } else { action };
        let step = Move { seq, epoch: self.word.footing.epoch, heading, pace };
        let mut pending = Pending {
            maneuver: Maneuver { step, action: action as u8 },
            taken: self.word.tick,
            leads_to: self.mover(),
        };
        pending.leads_to = self.after(pending.leads_to, &pending, self.pending.len());
        self.pending.push_back(pending);
        Some(pending.maneuver)
    }

    /// Takes a packet's word. `delivered` says that the server has received every step.
    pub(crate) fn reconcile(&mut self, word: Word, delivered: bool) {
        let (Word { tick, footing, .. }, old) = (word, self.word);
        let (before, drawn) = (self.mover(), self.spot().position);
        let idle = delivered && footing.queued == 0 && footing.seq == old.footing.seq;
        self.ignored_since = idle.then(|| self.ignored_since.unwrap_or(tick));
        let given_up = self.ignored_since.is_some_and(|since| tick.wrapping_sub(since) >= LOST_TICKS);

        let (mut foreseen, mut lead) = (old.mover(), None);
        while let Some(taken) = self.pending.pop_front_if(|it| !is_newer(it.maneuver.step.seq, footing.seq)) {
            (foreseen, lead) = (taken.leads_to, Some(tick.wrapping_sub(taken.taken).min(2 * QUEUE as u32)));
        }
        self.lead = lead.unwrap_or(self.lead);
        if given_up || footing.epoch != old.footing.epoch {
            self.pending.clear();
        }
        if is_newer(footing.seq, self.seq) {
            self.seq = footing.seq;
        }
        let agrees = foreseen == word.mover() && (word.speed, word.agility) == (old.speed, old.agility);
        self.word = word;
        if std::mem::take(&mut self.has_switched) || !agrees {
            self.replay();
        }
        self.queue.watch(&footing);
        // Being carried is no mistake, but it is eased in like one.
        self.correction = self.spot().position.distance(self.on_deck(before).spot.position);
        self.corrected += self.spot().position - drawn;
    }

    fn replay(&mut self) {
        let mut mover = self.word.mover();
        for index in 0..self.pending.len() {
            mover = self.after(mover, &self.pending[index], index);
            self.pending[index].leads_to = mover;
        }
    }

    /// `waiting` steps come before this one.
    fn after(&self, mut mover: Mover, pending: &Pending, waiting: usize) -> Mover {
        let (Maneuver { step: Move { heading, pace, .. }, action }, word) = (pending.maneuver, &self.word);
        let later = self.lead.saturating_sub(word.tick.wrapping_sub(pending.taken)).max(waiting as u32 + 1);
        let tick = word.tick.wrapping_add(later).into();
        // No dodge is sent before its time.
        let (stride, agility) = (
            Stride { heading, pace, action: action.into(), speed: word.speed, tick },
            Agility { dodge_at: 0, ..word.agility },
        );
        self.space().into_iter().for_each(|space| _ = space.step(&mut mover, stride, &agility));
        mover
    }
}
