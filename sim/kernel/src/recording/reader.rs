//! Reads a file, checks it, and finds its checkpoints. It needs no rules.

use std::{io::Read, ops::Range, sync::Arc};

use throng_schema::{Tick, decode, varint};

use super::{
    RecordingError::{self, Malformed},
    format::{CONTENT, END, MAGIC, OPENING, Opening, Row, STATE, TERRAIN, TICKS, VERSION, take_chunk},
};
use crate::{
    limits::{RECORDED_INPUTS, RECORDING_BYTES, RECORDING_TICKS},
    simulation::{Changes, Image},
};

/// How a recording ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// As its writer meant it to.
    Finished,
    /// Early: it is still being written, or its writer crashed or ran out of room.
    Cut,
    /// At bytes that have been altered. What follows them is not read.
    Damaged,
}

/// A chunk after the first content.
pub(super) enum Chunk {
    Content(Range<usize>),
    State { tick: Tick, hash: u64, whole: bool, payload: Range<usize> },
    Ticks { through: Tick, rows: Range<usize> },
}

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) opening: Opening,
    pub(super) terrain: Range<usize>,
    /// The first two are the content and a whole state.
    pub(super) chunks: Vec<Chunk>,
    ticks: Range<Tick>,
    ending: Ending,
}

/// A file in memory, up to its end or its first fault. Clones share it.
#[derive(Clone)]
pub struct Recording(pub(super) Arc<File>);

impl Recording {
    /// Reads at most [`RECORDING_BYTES`].
    pub fn read(mut from: impl Read) -> Result<Self, RecordingError> {
        let mut bytes = Vec::new();
        from.by_ref().take(1 + MAGIC.len() as u64).read_to_end(&mut bytes)?;
        match &bytes[..] {
            [VERSION, magic @ ..] if magic == MAGIC => {}
            [version, magic @ ..] if magic == MAGIC => return Err(RecordingError::Version(*version)),
            [VERSION, magic @ ..] if MAGIC.starts_with(magic) => return Err(RecordingError::Unbegun),
            _ => return Err(RecordingError::Foreign),
        }
        from.take(RECORDING_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > RECORDING_BYTES {
            return Err(RecordingError::TooLarge(RECORDING_BYTES, "bytes"));
        }

        let (mut rest, mut chain) = (&bytes[1 + MAGIC.len()..], 0);
        let mut next = || {
            let (kind, payload) = take_chunk(&mut rest, &mut chain)?;
            let end = bytes.len() - rest.len() - size_of::<u64>();
            Ok((kind, end - payload.len()..end))
        };
        let mut expect = |wanted| match next() {
            Ok((kind, payload)) if kind == wanted => Ok(payload),
            Ok(_) => Err(Malformed("its first chunks are out of order")),
            Err(_) => Err(RecordingError::Unbegun),
        };
        let opening: Opening = decode(&bytes[expect(OPENING)?]).map_err(|_| Malformed("its opening"))?;
        let (terrain, content, payload) = (expect(TERRAIN)?, expect(CONTENT)?, expect(STATE)?);
        let (Some((first @ ..0x8000_0000_0000_0000, hash, true)), 1..) =
            (Changes::peek(&bytes[payload.clone()]), opening.tick_hz)
        else {
            return Err(Malformed("its first checkpoint"));
        };
        let mut chunks =
            vec![Chunk::Content(content), Chunk::State { tick: first, hash, whole: true, payload }];
        let mut last = first;
        let ending = loop {
            chunks.push(match next() {
                Err(ending) => break ending,
                Ok((END, _)) => break Ending::Finished,
                Ok((CONTENT, payload)) => Chunk::Content(payload),
                Ok((STATE, payload)) => match Changes::peek(&bytes[payload.clone()]) {
                    Some((tick, hash, whole)) if tick == last => Chunk::State { tick, hash, whole, payload },
                    _ => return Err(Malformed("a checkpoint is out of place")),
                },
                Ok((TICKS, payload)) => {
                    last = check_rows(&bytes[payload.clone()], last)?;
                    Chunk::Ticks { through: last, rows: payload.start + size_of::<Tick>()..payload.end }
                }
                Ok(_) => return Err(Malformed("a chunk is of no known kind")),
            });
            if last - first > RECORDING_TICKS {
                return Err(RecordingError::TooLarge(RECORDING_TICKS, "ticks"));
            }
        };
        Ok(Self(Arc::new(File { bytes, opening, terrain, chunks, ticks: first..last, ending })))
    }

    /// The name of its map.
    pub fn map(&self) -> &str {
        &self.0.opening.map
    }

    /// The tick of its first state. The first tick that it runs is the one after.
    pub fn first(&self) -> Tick {
        self.0.ticks.start
    }

    /// The last tick that it holds.
    pub fn last(&self) -> Tick {
        self.0.ticks.end
    }

    /// Ticks a second.
    pub fn tick_hz(&self) -> u16 {
        self.0.opening.tick_hz
    }

    /// How it ends.
    pub fn ending(&self) -> Ending {
        self.0.ending
    }

    /// The [`RULES_VERSION`](super::RULES_VERSION) of the build that wrote it.
    pub fn rules_version(&self) -> u32 {
        self.0.opening.rules_version
    }

    /// The version of Throng that wrote it.
    pub fn build(&self) -> &str {
        &self.0.opening.build
    }

    /// The ticks whose state it holds, each with the hash that the live map had.
    pub fn checkpoints(&self) -> impl DoubleEndedIterator<Item = (Tick, u64)> {
        self.0.chunks.iter().filter_map(|chunk| match *chunk {
            Chunk::State { tick, hash, .. } => Some((tick, hash)),
            _ => None,
        })
    }

    /// How many times the content was reloaded.
    pub fn reloads(&self) -> usize {
        self.reloads_before(self.0.chunks.len())
    }

    pub(super) fn reloads_before(&self, index: usize) -> usize {
        self.0.chunks[1..index].iter().filter(|chunk| matches!(chunk, Chunk::Content(_))).count()
    }

    /// The state at the chunk with this index.
    pub(super) fn image(&self, index: usize) -> Result<Image, RecordingError> {
        let (chunks, mut image) = (&self.0.chunks[..=index], Image::default());
        let whole = chunks.iter().rposition(|chunk| matches!(chunk, Chunk::State { whole: true, .. }));
        for chunk in &chunks[whole.unwrap_or(0)..] {
            if let Chunk::State { payload, .. } = chunk {
                image
                    .apply(&decode(&self.0.bytes[payload.clone()]).map_err(|_| Malformed("a checkpoint"))?)?;
            }
        }
        Ok(image)
    }
}

/// Returns the last tick that a chunk covers, if its rows are whole, and rise from `last` to that.
fn check_rows(payload: &[u8], mut last: Tick) -> Result<Tick, RecordingError> {
    let disorder = || Malformed("its ticks are out of order");
    let (through, mut rows) = payload.split_first_chunk().ok_or_else(disorder)?;
    let through =
        Some(Tick::from_le_bytes(*through)).filter(|&through| through > last).ok_or_else(disorder)?;
    while !rows.is_empty() {
        let row = Row::take(&mut rows).filter(|row| last < row.tick && row.tick <= through);
        let Row { tick, mut inputs, .. } = row.ok_or_else(disorder)?;
        // An input takes many times its bytes once it is decoded.
        if varint::read(&mut inputs) > Some(RECORDED_INPUTS) {
            return Err(RecordingError::TooLarge(RECORDED_INPUTS, "inputs in a tick"));
        }
        last = tick;
    }
    Ok(through)
}
