//! One region: some of a map's cells, and the steps that it runs.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{Cell, Change, CommandId, EntityId, Frames, Payload, Scene, ValueError, decode, varint};

use super::{Blob, CENSUS_TICKS, Grid, Layout, Piece, Step, Task, ViewChange, layout::View};
use crate::{
    ContentError, Game, Input, Notice, Profile, SnapshotError, Stopwatch, Workers,
    recording::Digest,
    simulation::{Changes, Marks, Node},
};

/// Why a region cannot go on. It must be dropped.
#[derive(Debug, thiserror::Error)]
pub enum RegionError {
    /// Its checkpoint does not restore.
    #[error(transparent)]
    Checkpoint(#[from] SnapshotError),
    /// A border or an input does not decode.
    #[error("a message from another node does not read back: {0}")]
    Message(#[from] ValueError),
    /// New content does not fit the map.
    #[error(transparent)]
    Content(#[from] ContentError),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Census {
    pub(super) players: Vec<(EntityId, Cell, Vec3)>,
    /// The cells in which turns were taken since the last census, and how many.
    pub(super) turns: Vec<(usize, u32)>,
}

/// What the dispatcher learns of a region's step.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// The set of regions that it has a border for.
    pub(super) sent_to: u64,
    pub(super) migrations: usize,
    pub(super) notices: Vec<Notice>,
    pub(super) roamers: Vec<(EntityId, Option<Cell>)>,
    pub(super) fighters: Vec<EntityId>,
    pub(super) census: Option<Census>,
    pub(super) digest: Option<Box<Digest>>,
    /// `None` also if it was asked for changes, and has nothing to compare with.
    pub(super) audit: Option<Box<Changes>>,
}

/// What a step gives.
#[derive(Default)]
pub struct Outcome {
    /// For other regions.
    pub borders: Vec<(u8, Blob)>,
    /// For the dispatcher.
    pub report: Report,
    /// For shells.
    pub pieces: Vec<Piece>,
    /// If the step asked for one.
    pub checkpoint: Option<Blob>,
}

/// Some cells of a seamless map.
pub struct Region {
    number: u8,
    node: Node,
    grid: Grid,
    layout: Layout,
    marks: Option<Marks>,
    inputs: Vec<Input>,
}

impl Region {
    /// Goes on from a checkpoint and the layout of the same step.
    pub fn restore(game: &Game, number: u8, layout: Layout, checkpoint: &[u8]) -> Result<Self, RegionError> {
        let mut node = Node::from_checkpoint(game, checkpoint, &layout.owners, number)?;
        node.fit_terrain();
        Ok(Self { number, grid: Grid::of(node.map()), node, layout, marks: None, inputs: Vec::new() })
    }

    /// As [`Sim::set_workers`](crate::Sim::set_workers) and [`Sim::set_stopwatch`](crate::Sim::set_stopwatch).
    pub fn equip(&mut self, workers: &Workers, stopwatch: &Stopwatch) {
        (self.node.workers, self.node.stopwatch) = (workers.clone(), Some(stopwatch.clone()));
    }

    /// What its ticks have cost since this was last called.
    pub fn take_profile(&mut self) -> Profile {
        self.node.take_profile()
    }

    /// The map after its last step.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What observers must know of the map.
    pub fn scene(&self) -> &Scene {
        &self.node.map().scene
    }

    /// The pieces of the terrain that it has loaded, and the pieces in all.
    pub fn terrain_loaded(&self) -> (usize, usize) {
        self.node.map().terrain_loaded()
    }

    /// The content that it runs.
    pub fn game(&self) -> &Game {
        self.node.game()
    }

    /// Takes a border that another region gave in the last step.
    pub fn cross(&mut self, border: &[u8]) -> Result<(), RegionError> {
        Ok(self.node.cross(border)?)
    }

    /// Runs the next step, once it has crossed the borders of all its [`Step::senders`]. `game` is the
    /// edition that the step ends with.
    pub fn run(&mut self, step: &Step, game: &Game) -> Result<Outcome, RegionError> {
        let mut outcome = Outcome::default();
        self.layout.apply(step);
        match &step.task {
            Task::Tick { inputs, commands, views, recorded } => {
                let commands = commands.get(usize::from(self.number)).map_or(&[][..], |it| it);
                let frames = self.tick(inputs, commands, &mut outcome.report)?;
                outcome.report.digest = recorded.then(|| Box::new(Digest::of(&frames)));
                if self.layout.owns_any(self.number) {
                    let pieces = self.layout.views.iter().map(|(&view, it)| Piece {
                        view,
                        since: it.since,
                        region: self.number,
                        regions: self.layout.owning,
                        frames: self.cut(&frames, it, views.iter().find(|change| change.view == view)),
                    });
                    outcome.pieces = pieces.collect();
                }
            }
            Task::Move(moves) => {
                let moves = Vec::from_iter(moves.iter().map(|&(cell, to)| (self.grid.cell(cell), to)));
                self.node.reassign(&moves);
                self.node.fit_terrain();
            }
            Task::Checkpoint => outcome.checkpoint = Some(self.node.checkpoint().into()),
            Task::Reload(_) => {
                self.node.reload(game)?;
                self.node.fit_terrain();
            }
            &Task::Audit { whole } => {
                let marks = self.marks.take().filter(|_| !whole);
                let is_sound = whole || marks.is_some();
                let changes = self.node.changes(self.marks.insert(marks.unwrap_or_default()));
                outcome.report.audit = is_sound.then(|| Box::new(changes));
            }
        }
        let (borders, migrations) = self.node.take_borders();
        outcome.report.sent_to = borders.iter().fold(0, |set, (region, _)| set | 1 << region);
        outcome.report.migrations = migrations;
        outcome.borders = borders.into_iter().map(|(region, bytes)| (region, bytes.into())).collect();
        Ok(outcome)
    }

    fn tick(
        &mut self,
        inputs: &[u8],
        mut commands: &[u8],
        report: &mut Report,
    ) -> Result<Frames, ValueError> {
        self.inputs.clear();
        self.inputs.append(&mut decode(inputs)?);
        while !commands.is_empty() {
            self.inputs.push(take_command(&mut commands).ok_or(ValueError::Short)?);
        }
        let output = self.node.tick(&self.inputs);
        report.notices = output.notices;
        report.roamers = std::mem::take(&mut self.node.partition().roamers);
        let events = &self.node.game().schema().events;
        let attacks = output.frames.events().iter().filter(|it| events[usize::from(it.kind.0)].focus);
        let parties = attacks.flat_map(|event| std::iter::once(event.subject).chain(event.other));
        report.fighters = parties.filter(|&id| self.node.is_player(id)).collect();
        if self.layout.tick.is_multiple_of(CENSUS_TICKS) {
            let turns = self.node.partition().turns.iter_mut().map(std::mem::take).enumerate();
            let turns = turns.filter(|(_, turns)| *turns > 0).collect();
            report.census = Some(Census { players: self.node.census(), turns });
        }
        Ok(output.frames)
    }

    /// A view's part of the frames. In a cell that it takes up all arrive, and from one that it gives up all leave.
    fn cut(&self, frames: &Frames, view: &View, change: Option<&ViewChange>) -> Frames {
        let (mut piece, grid) = (Frames::new(frames.tick()), self.grid);
        let Some(ViewChange { added, dropped, .. }) = change else {
            piece.merge(frames, |cell| view.cells[grid.index(cell)]);
            return piece;
        };
        let is_added = |cell| added.binary_search(&grid.index(cell)).is_ok();
        piece.merge(frames, |cell| view.cells[grid.index(cell)] && !is_added(cell));
        for entry in frames.entries() {
            // It may be on its way to the region that owns the cell, and so in neither's state.
            if entry.change == Change::Arrived && is_added(entry.cell) && !self.node.owns(entry.cell) {
                piece.push_entry(entry.id, entry.cell, entry.change, entry.pose);
                entry.fields.for_each(|(field, value)| piece.push_field(field, value));
            } else if matches!(entry.change, Change::Left | Change::Removed)
                && dropped.binary_search(&grid.index(entry.cell)).is_ok()
            {
                piece.push_entry(entry.id, entry.cell, Change::Left, entry.pose);
            }
        }
        frames.events().iter().filter(|it| is_added(it.cell)).for_each(|it| piece.push_event(it.clone()));
        for (cells, change) in [(added, Change::Arrived), (dropped, Change::Left)] {
            let own = cells.iter().map(|&cell| grid.cell(cell)).filter(|&cell| self.node.owns(cell));
            own.for_each(|cell| self.node.tell_of(cell, change, &mut piece));
        }
        piece
    }
}

#[inline]
pub(super) fn write_command(avatar: EntityId, command: CommandId, payload: &[u8], out: &mut Vec<u8>) {
    [avatar.to_bits(), command.0.into(), payload.len() as u64]
        .into_iter()
        .for_each(|it| varint::write(out, it));
    out.extend_from_slice(payload);
}

#[inline]
pub(super) fn take_command(bytes: &mut &[u8]) -> Option<Input> {
    let (avatar, command) =
        (EntityId::from_bits(varint::read(bytes)?), CommandId(varint::read(bytes)? as u16));
    let length = varint::read(bytes)? as usize;
    Some(Input::Command { avatar, command, payload: Payload::from_slice(bytes.split_off(..length)?) })
}
