//! Steps, and what they make of the little that every process knows of the whole map.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_schema::Tick;

use super::Blob;

/// One shell's subscription to frames.
pub type ViewId = u64;

/// Cells that a view takes up or gives up with a tick. The first change begins it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ViewChange {
    pub(super) view: ViewId,
    pub(super) added: Vec<usize>,
    pub(super) dropped: Vec<usize>,
    pub(super) ends: bool,
}

/// What a step has regions do.
#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// Run a tick.
    Tick {
        /// All inputs but commands.
        inputs: Blob,
        /// By region.
        commands: Vec<Blob>,
        /// They hold for this tick's frames.
        views: Vec<ViewChange>,
        /// Reports are to have digests of the frames.
        recorded: bool,
    },
    /// Give cells to other regions.
    Move(Vec<(usize, u8)>),
    /// Give a checkpoint.
    Checkpoint,
    /// Go on with this edition of the content.
    Reload(u64),
    /// Report the state for a recording: all of it, or what has changed since the last time.
    Audit {
        /// All of it.
        whole: bool,
    },
}

/// One entry of a seamless map's log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// From 1.
    pub number: u64,
    /// What to do.
    pub task: Task,
    /// For each region, the set of those that sent it a border in the step before.
    pub(super) senders: Vec<u64>,
}

impl Step {
    /// The set of regions whose borders one must have before it runs this.
    pub fn senders(&self, region: u8) -> u64 {
        self.senders.get(usize::from(region)).copied().unwrap_or(0)
    }

    /// A copy without the other regions' commands.
    #[must_use]
    pub fn share(&self, region: u8) -> Self {
        let mut step = self.clone();
        if let Task::Tick { commands, .. } = &mut step.task {
            let others = (0..).zip(commands).filter(|(number, _)| *number != region);
            others.for_each(|(_, commands)| *commands = Blob::default());
        }
        step
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct View {
    /// Its first tick.
    pub(super) since: Tick,
    pub(super) cells: Vec<bool>,
}

/// A seamless map after some step, without its entities.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    /// The last step.
    pub step: u64,
    /// The last tick.
    pub tick: Tick,
    /// Its [`map_edition`](super::map_edition).
    pub edition: u64,
    /// The region of each cell.
    pub owners: Vec<u8>,
    /// The map's name.
    pub map: String,
    pub(super) seed: u64,
    /// The set of regions that own a cell.
    pub(super) owning: u64,
    pub(super) views: BTreeMap<ViewId, View>,
}

impl Layout {
    /// Follows the next step.
    pub fn apply(&mut self, step: &Step) {
        self.step = step.number;
        match &step.task {
            Task::Tick { views, .. } => {
                self.tick += 1;
                for ViewChange { view: id, added, dropped, ends } in views {
                    let new = || View { since: self.tick, cells: vec![false; self.owners.len()] };
                    let view = self.views.entry(*id).or_insert_with(new);
                    added.iter().for_each(|&cell| view.cells[cell] = true);
                    dropped.iter().for_each(|&cell| view.cells[cell] = false);
                    if *ends {
                        self.views.remove(id);
                    }
                }
            }
            Task::Move(moves) => {
                moves.iter().for_each(|&(cell, region)| self.owners[cell] = region);
                self.count_owners();
            }
            Task::Reload(edition) => self.edition = *edition,
            Task::Checkpoint | Task::Audit { .. } => {}
        }
    }

    pub(super) fn count_owners(&mut self) {
        self.owning = self.owners.iter().fold(0, |set, owner| set | 1 << owner);
    }

    /// Whether a region has any cell.
    pub fn owns_any(&self, region: u8) -> bool {
        self.owning >> region & 1 == 1
    }
}
