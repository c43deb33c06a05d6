//! The half of recording that must be done between ticks.

use throng_schema::Tick;

use super::{
    RULES_VERSION,
    digest::Digest,
    format::{Opening, Row},
};
use crate::{
    Game, Input, Output, Sim,
    kernel::{Changes, Marks},
    limits::{CHECKPOINT_TICKS, CHUNK_BYTES},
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
    marks: Marks,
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
        let (marks, pieces, rows) = Default::default();
        let mut tap = Self { detail, marks, pieces, rows, through: 0, next_checkpoint: 0 };
        tap.resume(sim);
        tap
    }

    /// Goes on after ticks or reloads that it was not told of. The writer begins a new part.
    pub fn resume(&mut self, sim: &mut Sim) {
        let (game, scene) = (sim.game(), sim.scene());
        let opening = Opening {
            rules_version: RULES_VERSION,
            build: env!("CARGO_PKG_VERSION").into(),
            names: game.registry().names.clone(),
            map: scene.map.clone(),
            seed: sim.node().seed(),
            tick_hz: scene.tick_hz,
            fresh: sim.node().is_fresh(),
        };
        self.pieces.push(Piece::Begin(Box::new(opening), game.clone()));
        self.rows = vec![0; 8];
        self.through = sim.now();
        self.checkpoint(sim);
    }

    /// Call it after every tick, with all that the tick was given. Idle ticks may be skipped.
    pub fn record(&mut self, sim: &mut Sim, inputs: &[Input], output: &Output) {
        if !inputs.is_empty() || !output.frames.is_empty() {
            Row::write(sim.now(), &Digest::of(&output.frames), inputs, &mut self.rows);
        }
        if sim.now() >= self.next_checkpoint {
            self.checkpoint(sim);
        } else if sim.now() >= self.through + Tick::from(sim.scene().tick_hz)
            || self.rows.len() >= CHUNK_BYTES
        {
            self.close_rows(sim.now());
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
                self.pieces.extend([Piece::State(sim.node_mut().changes(&mut self.marks)), Piece::End]);
            }
            None => {
                let (mut rows, mut last) = (&self.rows[8..], self.through);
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
        self.close_rows(sim.now());
        let changes = sim.node_mut().changes(&mut self.marks);
        let (least, most) = CHECKPOINT_TICKS.into_inner();
        self.next_checkpoint = sim.now()
            + match self.detail {
                Detail::Light => ((changes.entities() / ENTITIES_A_TICK) as Tick).clamp(least, most),
                Detail::EveryTick => 1,
            };
        self.pieces.push(Piece::State(changes));
    }
}
