//! The half of recording that must be done between ticks.

use throng_schema::{Scene, Tick};

use super::{
    RULES_VERSION,
    digest::Digest,
    format::{Opening, Row},
};
use crate::{
    Game, Input, Output, Sim,
    limits::{CHECKPOINT_TICKS, CHUNK_BYTES},
    simulation::{Changes, Marks},
};

/// A checkpoint puts off the next by a tick for this many of its entities, so that its share of the
/// time stays small however much was awake.
const ENTITIES_A_TICK: usize = 32;

/// How often a recording holds the state and its hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Every few seconds. A difference that clients could see is still found in its very tick.
    #[default]
    Light,
    /// After every tick, so that hidden differences are too. It may cost more than the tick.
    EveryTick,
}

pub(super) enum Piece {
    /// What follows does not go on from what came before.
    Begin(Box<Opening>, Game),
    Reload(Game),
    State(Changes),
    Ticks(Vec<u8>),
    End,
}

/// What a [`Tap`] has for its [`Writer`](super::Writer), which needs every one, in order.
pub struct Batch(pub(super) Vec<Piece>);

impl Batch {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let bytes = self.0.iter().map(|piece| match piece {
            Piece::State(changes) => changes.bytes(),
            Piece::Ticks(rows) => rows.capacity(),
            _ => 0,
        });
        bytes.sum::<usize>() + size_of_val(&*self.0)
    }
}

/// Follows one [`Sim`]. It does no I/O, and cannot fail.
pub struct Tap {
    detail: Detail,
    marks: Vec<Marks>,
    pieces: Vec<Piece>,
    /// Eight bytes for the last tick that it covers, and then rows.
    rows: Vec<u8>,
    /// The last tick that the pieces cover.
    through: Tick,
    next_checkpoint: Tick,
}

impl Tap {
    /// Begins with the whole state.
    pub fn new(sim: &mut Sim, detail: Detail) -> Self {
        let mut tap = Self::unbegun(detail);
        tap.resume(sim);
        tap
    }

    /// Goes on after ticks or reloads that it was not told of. The writer begins a new part.
    pub fn resume(&mut self, sim: &mut Sim) {
        self.begin(sim.game(), sim.scene(), sim.seed(), sim.is_fresh(), sim.now());
        self.checkpoint(sim);
    }

    fn begin(&mut self, game: &Game, scene: &Scene, seed: u64, fresh: bool, now: Tick) {
        let opening = Opening {
            rules_version: RULES_VERSION,
            build: env!("CARGO_PKG_VERSION").into(),
            names: game.registry().names.clone(),
            map: scene.map.clone(),
            seed,
            tick_hz: scene.tick_hz,
            fresh,
        };
        self.pieces.push(Piece::Begin(Box::new(opening), game.clone()));
        self.rows = vec![0; 8];
        self.through = now;
    }

    /// Call it after every tick, with all that the tick was given. Idle ticks may be skipped.
    pub fn record(&mut self, sim: &mut Sim, inputs: &[Input], output: &Output) {
        if !inputs.is_empty() || !output.frames.is_empty() {
            Row::write(sim.now(), &Digest::of(&output.frames), inputs, &mut self.rows);
        }
        if sim.now() >= self.next_checkpoint {
            self.checkpoint(sim);
        } else {
            self.close_rows_if_due(sim.now(), sim.scene());
        }
    }

    fn close_rows_if_due(&mut self, now: Tick, scene: &Scene) {
        if now >= self.through + Tick::from(scene.tick_hz) || self.rows.len() >= CHUNK_BYTES {
            self.close_rows(now);
        }
    }

    /// Call it after each [`Sim::reload`] that succeeded.
    pub fn reloaded(&mut self, sim: &Sim) {
        self.close_rows(sim.now());
        self.pieces.push(Piece::Reload(sim.game().clone()));
    }

    /// What is ready, which is something at least once a second of the map's time. Nothing is left
    /// behind, so the caller may then stop recording until it calls [`resume`](Self::resume).
    pub fn take(&mut self) -> Option<Batch> {
        (!self.pieces.is_empty()).then(|| Batch(std::mem::take(&mut self.pieces)))
    }

    /// The last batch. Without a `sim`, as after a panic, the recording ends as one that was cut short.
    pub fn finish(mut self, sim: Option<&mut Sim>) -> Batch {
        match sim {
            Some(sim) => {
                self.close_rows(sim.now());
                self.pieces.extend([Piece::State(sim.changes(&mut self.marks)), Piece::End]);
            }
            None => {
                let (mut rows, mut last) = (self.rows.get(8..).unwrap_or_default(), self.through);
                while let Some(row) = Row::take(&mut rows) {
                    last = row.tick;
                }
                self.close_rows(last);
            }
        }
        Batch(self.pieces)
    }

    fn close_rows(&mut self, now: Tick) {
        if now > self.through {
            let mut next = Vec::with_capacity(self.rows.len() * 9 / 8);
            next.resize(8, 0);
            self.rows[..8].copy_from_slice(&now.to_le_bytes());
            self.pieces.push(Piece::Ticks(std::mem::replace(&mut self.rows, next)));
            self.through = now;
        }
    }

    fn checkpoint(&mut self, sim: &mut Sim) {
        let changes = sim.changes(&mut self.marks);
        self.put_state(changes);
    }

    fn put_state(&mut self, changes: Changes) {
        self.close_rows(changes.tick);
        let (least, most) = CHECKPOINT_TICKS.into_inner();
        self.next_checkpoint = changes.tick
            + match self.detail {
                Detail::Light => ((changes.entities() / ENTITIES_A_TICK) as Tick).clamp(least, most),
                Detail::EveryTick => 1,
            };
        self.pieces.push(Piece::State(changes));
    }
}

/// Following a seamless map, whose state it must ask the regions for.
#[doc(hidden)]
impl Tap {
    /// It records nothing until it has had the whole state.
    pub fn unbegun(detail: Detail) -> Self {
        let (marks, pieces, rows) = Default::default();
        Self { detail, marks, pieces, rows, through: 0, next_checkpoint: 0 }
    }

    /// Whether it needs the state before the next tick, and if so, whether all of it.
    pub(crate) fn needs_state(&self, now: Tick) -> Option<bool> {
        // Only a whole state is due at tick 0.
        (now >= self.next_checkpoint).then_some(self.next_checkpoint == 0)
    }

    /// `None` if the regions could not give it.
    pub(crate) fn follow_state(
        &mut self,
        state: Option<Changes>,
        game: &Game,
        scene: &Scene,
        seed: u64,
        now: Tick,
    ) {
        let Some(state) = state else { return self.next_checkpoint = 0 };
        if self.rows.is_empty() {
            self.begin(game, scene, seed, false, now);
        }
        self.put_state(state);
    }

    pub(crate) fn follow_tick(&mut self, now: Tick, scene: &Scene, digest: &Digest, inputs: &[Input]) {
        if !self.rows.is_empty() {
            Row::write(now, digest, inputs, &mut self.rows);
            self.close_rows_if_due(now, scene);
        }
    }

    pub(crate) fn follow_reload(&mut self, now: Tick, game: &Game) {
        if !self.rows.is_empty() {
            self.close_rows(now);
            self.pieces.push(Piece::Reload(game.clone()));
        }
    }

    /// Makes the ticks up to `now` ready to [`take`](Self::take).
    pub fn flush(&mut self, now: Tick) {
        if !self.rows.is_empty() {
            self.close_rows(now);
        }
    }

    /// The last batch of a recording that ends as it should.
    pub fn end(self) -> Batch {
        let mut batch = self.finish(None);
        batch.0.push(Piece::End);
        batch
    }
}
