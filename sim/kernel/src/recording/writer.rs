//! The half of recording that may wait for a disk.

use std::io::{self, Write};

use throng_schema::Tick;

use super::{
    Batch, Detail, Tap,
    format::{CONTENT, Chunks, END, OPENING, Opening, STATE, TERRAIN, TICKS},
    tap::Piece,
};
use crate::{
    Game, Input, Output, Sim,
    limits::{CHECKPOINT_TICKS, RECORDING_TICKS},
    simulation::{Changes, Image},
};

/// A checkpoint is written whole once those since the last whole one are this many times its size,
/// which bounds what a seek must read.
const CHANGES_A_WHOLE: usize = 8;

struct Part<W> {
    chunks: Chunks<W>,
    first: Tick,
    /// Its size after the first checkpoint.
    beginning: u64,
    whole_bytes: usize,
    bytes_since_whole: usize,
}

/// Turns a [`Tap`]'s batches into parts, each a recording that stands alone.
pub struct Writer<W> {
    part_bytes: u64,
    source: Option<(Box<Opening>, Game)>,
    /// Kept here so that a part can begin without a whole snapshot on the tick's thread.
    image: Image,
    part: Option<Part<W>>,
}

impl<W: Write> Writer<W> {
    /// A part ends at the first checkpoint at which it has `part_bytes` beyond its content and first state.
    pub fn new(part_bytes: u64) -> Self {
        Self { part_bytes, source: None, image: Image::default(), part: None }
    }

    /// Writes and flushes a batch. `open` is given the first tick of each new part.
    ///
    /// An error ends the part where it is. Later batches may still be given, and the next checkpoint
    /// begins a new one.
    pub fn write(&mut self, batch: Batch, mut open: impl FnMut(Tick) -> io::Result<W>) -> io::Result<()> {
        let ends = matches!(batch.0.last(), Some(Piece::End));
        let (count, mut outcome) = (batch.0.len(), Ok(()));
        for (index, piece) in batch.0.into_iter().enumerate() {
            let is_last_state = ends && index + 2 == count;
            if let Err(error) = self.put(piece, is_last_state, &mut open) {
                self.part = None;
                outcome = outcome.and(Err(error));
            }
        }
        let flushed = self.part.iter_mut().try_for_each(|part| part.chunks.out.flush());
        outcome.and(flushed.inspect_err(|_| self.part = None))
    }

    fn put(
        &mut self,
        piece: Piece,
        is_last: bool,
        open: impl FnOnce(Tick) -> io::Result<W>,
    ) -> io::Result<()> {
        let mut chunks = self.part.iter_mut().map(|part| &mut part.chunks);
        match piece {
            Piece::Begin(opening, game) => {
                (self.source, self.part) = (Some((opening, game)), None);
                Ok(())
            }
            Piece::Reload(game) => {
                if let Some((opening, current)) = &mut self.source {
                    (opening.fresh, *current) = (false, game.clone());
                }
                chunks.try_for_each(|chunks| chunks.put(CONTENT, &game.pack_without_terrain()))
            }
            Piece::Ticks(rows) => chunks.try_for_each(|chunks| chunks.put(TICKS, &rows)),
            Piece::End => chunks.try_for_each(|chunks| chunks.put(END, &[])),
            Piece::State(changes) => {
                self.image.apply(&changes).map_err(io::Error::other)?;
                self.checkpoint(&changes)?;
                if is_last {
                    return Ok(());
                }
                let is_full = |part: &mut Part<W>| {
                    part.chunks.bytes - part.beginning >= self.part_bytes
                        || changes.tick - part.first >= RECORDING_TICKS - 2 * CHECKPOINT_TICKS.end()
                };
                if let Some(mut full) = self.part.take_if(is_full) {
                    full.chunks.put(END, &[])?;
                    full.chunks.out.flush()?;
                }
                if self.part.is_none() { self.begin(open) } else { Ok(()) }
            }
        }
    }

    fn checkpoint(&mut self, changes: &Changes) -> io::Result<()> {
        let Some(part) = &mut self.part else { return Ok(()) };
        part.bytes_since_whole += changes.bytes();
        if part.bytes_since_whole < CHANGES_A_WHOLE * part.whole_bytes {
            return part.chunks.put_value(STATE, changes);
        }
        let whole = self.image.whole();
        (part.whole_bytes, part.bytes_since_whole) = (whole.bytes(), 0);
        part.chunks.put_value(STATE, &whole)
    }

    fn begin(&mut self, open: impl FnOnce(Tick) -> io::Result<W>) -> io::Result<()> {
        let (opening, game) = self.source.as_mut().ok_or_else(|| io::Error::other("a batch is missing"))?;
        let (first, whole) = (self.image.tick, self.image.whole());
        opening.fresh &= first == 0;
        let mut chunks = Chunks::begin(open(first)?)?;
        chunks.put_value(OPENING, opening)?;
        chunks.put(TERRAIN, &game.terrain(&opening.map).map_err(io::Error::other)?.to_bytes())?;
        chunks.put(CONTENT, &game.pack_without_terrain())?;
        chunks.put_value(STATE, &whole)?;
        let (beginning, whole_bytes) = (chunks.bytes, whole.bytes());
        self.part = Some(Part { chunks, first, beginning, whole_bytes, bytes_since_whole: 0 });
        Ok(())
    }
}

/// Records a [`Sim`] into one file, on the caller's thread.
pub struct Recorder<W> {
    tap: Tap,
    writer: Writer<W>,
}

fn no_other_part<W>(_: Tick) -> io::Result<W> {
    Err(io::Error::other(format!("a recording ends with an error, or after {RECORDING_TICKS} ticks")))
}

impl<W: Write> Recorder<W> {
    /// Writes the content and the state. From here on, only inputs and reloads may change the `sim`.
    pub fn start(out: W, sim: &mut Sim, detail: Detail) -> io::Result<Self> {
        let (mut tap, mut writer, mut out) = (Tap::new(sim, detail), Writer::new(u64::MAX), Some(out));
        if let Some(batch) = tap.take() {
            writer.write(batch, |tick| out.take().map_or_else(|| no_other_part(tick), Ok))?;
        }
        Ok(Self { tap, writer })
    }

    /// As [`Tap::record`].
    pub fn record(&mut self, sim: &mut Sim, inputs: &[Input], output: &Output) -> io::Result<()> {
        self.tap.record(sim, inputs, output);
        self.tap.take().map_or(Ok(()), |batch| self.writer.write(batch, no_other_part))
    }

    /// As [`Tap::reloaded`].
    pub fn reloaded(&mut self, sim: &Sim) {
        self.tap.reloaded(sim);
    }

    /// Writes the last state and its hash.
    pub fn finish(mut self, sim: &mut Sim) -> io::Result<W> {
        self.writer.write(self.tap.finish(Some(sim)), no_other_part)?;
        self.writer.part.map_or_else(|| no_other_part(sim.now()), |part| Ok(part.chunks.out))
    }
}
