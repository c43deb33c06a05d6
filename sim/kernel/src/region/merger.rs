//! Merges the regions' pieces of each tick into the frames that one node would have given a shell.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use throng_schema::{Cell, Change, EntityId, Frames, Pose, Tick};

use super::ViewId;

/// One region's frames of one tick, for the cells of one view.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    /// Whose it is.
    pub view: ViewId,
    /// The view's first tick.
    pub(super) since: Tick,
    pub(super) region: u8,
    /// The set of regions that give a piece of this tick.
    pub(super) regions: u64,
    pub(super) frames: Frames,
}

impl Piece {
    /// Whether it is of its view's first tick.
    pub fn is_first(&self) -> bool {
        self.tick() == self.since
    }

    /// The tick that it is of.
    pub fn tick(&self) -> Tick {
        self.frames.tick()
    }
}

/// Pieces may come in any order, and more than once.
#[derive(Default)]
pub struct FrameMerger {
    view: Option<(Tick, ViewId)>,
    next: Tick,
    /// With the set of regions that they are from.
    waiting: BTreeMap<Tick, (u64, Vec<Piece>)>,
    /// They left a cell of the view in the last tick, and arrived in none. They may be teleporting.
    astray: BTreeSet<EntityId>,
}

impl FrameMerger {
    /// A piece of a later view ends the one before.
    pub fn take(&mut self, piece: Piece) {
        let view = Some((piece.since, piece.view));
        if view > self.view {
            *self = Self { view, next: piece.since, ..Self::default() };
        }
        if view == self.view && piece.tick() >= self.next {
            let (from, pieces) = self.waiting.entry(piece.tick()).or_default();
            if *from >> piece.region & 1 == 0 {
                *from |= 1 << piece.region;
                pieces.push(piece);
            }
        }
    }

    /// The next tick's frames if they are complete, and whether they are the view's keyframe.
    pub fn next_frames(&mut self) -> Option<(Frames, bool)> {
        let first = self.waiting.first_entry().filter(|it| *it.key() == self.next)?;
        let (_, pieces) = (first.get().0 == first.get().1[0].regions).then(|| first.remove())?;
        let mut pieces = pieces.into_iter().map(|piece| piece.frames);
        let mut frames = pieces.next()?;
        pieces.for_each(|piece| frames.merge(&piece, |_| true));

        let left = frames.entries().filter(|it| it.change == Change::Left).map(|it| it.id).collect();
        let mut gone = std::mem::replace(&mut self.astray, left);
        for entry in frames.entries().filter(|it| matches!(it.change, Change::Arrived | Change::Removed)) {
            gone.remove(&entry.id);
            self.astray.remove(&entry.id);
        }
        gone.into_iter()
            .for_each(|id| frames.push_entry(id, Cell::default(), Change::Removed, Pose::default()));
        self.next += 1;
        Some((frames, self.view.is_some_and(|(since, _)| since + 1 == self.next)))
    }

    /// If pieces wait for others: the view, the tick that is incomplete, and the newest that has any.
    pub fn gap(&self) -> Option<(ViewId, Tick, Tick)> {
        Some((self.view?.1, self.next, *self.waiting.last_key_value()?.0))
    }
}
