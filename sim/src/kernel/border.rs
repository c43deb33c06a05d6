//! What nodes tell each other after each tick: neighbours, mail and migrants.

use std::sync::Arc;

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_schema::{Cell, EntityId, Payload, Pose, ValueError};

use super::{Node, Slot, mail::Letter, node::Actor, snapshot::Record, view::Figure};
use crate::Map;

/// What a neighbouring node needs of an entity for its frozen view.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Likeness {
    id: EntityId,
    pose: Pose,
    player: bool,
    hidden: bool,
    components: Vec<(u8, Payload)>,
}

impl From<&Record> for Likeness {
    fn from(&Record { id, pose, player, hidden, ref components, .. }: &Record) -> Self {
        Self { id, pose, player, hidden, components: components.clone() }
    }
}

/// One tick's news from one node to another.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Border {
    changed: Vec<Likeness>,
    gone: Vec<EntityId>,
    migrants: Vec<Record>,
    mail: Vec<(Cell, Letter)>,
}

impl Border {
    pub(crate) fn migrants(&self) -> usize {
        self.migrants.len()
    }
}

/// Which node owns each cell, and this node's news for the others.
pub(crate) struct Partition {
    owners: Arc<[u8]>,
    node: usize,
    borders: Vec<Border>,
}

impl Partition {
    /// Sets of nodes are the bits of a `u64`.
    pub(crate) const NODES: usize = 64;

    pub(crate) fn new(owners: Arc<[u8]>, node: u8) -> Self {
        let borders = (0..=owners.iter().copied().max().unwrap_or(0)).map(|_| Border::default()).collect();
        Self { owners, node: node.into(), borders }
    }

    fn owner(&self, map: &Map, cell: Cell) -> Option<usize> {
        self.owners.get(map.cell_index(cell)).copied().map(usize::from)
    }

    /// The nodes whose entities may see into a cell.
    fn onlookers(&self, map: &Map, cell: Cell) -> u64 {
        map.cells_around(cell)
            .filter_map(|cell| self.owner(map, cell))
            .fold(0, |nodes, node| nodes | 1 << node)
    }

    fn others(&mut self, nodes: u64) -> impl Iterator<Item = &mut Border> {
        let nodes = nodes & !(1 << self.node);
        self.borders
            .iter_mut()
            .enumerate()
            .filter(move |(node, _)| nodes >> node & 1 == 1)
            .map(|(_, border)| border)
    }
}

impl Node {
    pub(super) fn owns(&self, cell: Cell) -> bool {
        self.partition
            .as_ref()
            .is_none_or(|partition| partition.owner(self.map(), cell) == Some(partition.node))
    }

    /// Whether this node's entities may see something there.
    pub(super) fn borders_on(&self, pose: Pose) -> bool {
        self.map().cells_around(self.map().cell_at(pose.position.xz())).any(|cell| self.owns(cell))
    }

    /// Queues a letter on the node that owns its cell.
    #[inline]
    pub(super) fn post(&mut self, cell: Cell, letter: Letter) {
        let elsewhere = self.partition.as_mut().and_then(|partition| {
            let owner =
                partition.owner(&self.stage.scope.map, cell).filter(|&owner| owner != partition.node)?;
            Some(&mut partition.borders[owner].mail)
        });
        elsewhere.unwrap_or(&mut self.mail).push((cell, letter));
    }

    /// Tells other nodes of an entity that has had its turn. Returns whether it stays on this one.
    pub(super) fn share(&mut self, slot: Slot, before: Figure) -> bool {
        let (cell, figure) =
            (self.stage.actors[slot as usize].cell, self.stage.scope.view.figures[slot as usize]);
        let migrant = (!self.owns(cell)).then(|| self.record(slot));
        let (Some(partition), scope) = (&mut self.partition, &self.stage.scope) else { return true };
        let owner = 1 << partition.owner(&scope.map, cell).unwrap_or(partition.node);
        let see = partition.onlookers(&scope.map, figure.cell);
        let saw = if before.listed { partition.onlookers(&scope.map, before.cell) } else { 0 };
        partition.others(saw & !see).for_each(|border| border.gone.push(figure.id));
        for border in partition.others(see & !owner) {
            let observed = (0..)
                .zip(&scope.view.columns)
                .filter_map(|(index, column)| Some((index, column.observed(slot)?)));
            let Figure { id, pose, player, hidden, .. } = figure;
            border.changed.push(Likeness { id, pose, player, hidden, components: observed.collect() });
        }
        let Some(migrant) = migrant else { return true };
        partition.others(owner).for_each(|border| border.migrants.push(migrant.clone()));
        self.disembody(slot);
        if !self.borders_on(figure.pose) {
            self.stage.scope.view.remove(slot);
        }
        false
    }

    /// Tells other nodes that an entity is no longer in the view.
    pub(super) fn withdraw(&mut self, figure: Figure) {
        if let Some(partition) = self.partition.as_mut().filter(|_| figure.listed) {
            let saw = partition.onlookers(&self.stage.scope.map, figure.cell);
            partition.others(saw).for_each(|border| border.gone.push(figure.id));
        }
    }

    pub(crate) fn take_borders(&mut self) -> Vec<(usize, Border)> {
        let borders = self.partition.iter_mut().flat_map(|partition| &mut partition.borders);
        borders.map(std::mem::take).enumerate().collect()
    }

    pub(crate) fn cross(&mut self, mut border: Border) -> Result<(), ValueError> {
        border.gone.into_iter().for_each(|id| self.forget_neighbour(id));
        border.changed.iter().try_for_each(|likeness| self.meet(likeness))?;
        border.migrants.iter().try_for_each(|record| self.adopt(record))?;
        self.mail.append(&mut border.mail);
        Ok(())
    }

    /// Puts another node's entity in the view.
    pub(super) fn meet(&mut self, likeness: &Likeness) -> Result<(), ValueError> {
        let &Likeness { id, pose, player, hidden, .. } = likeness;
        self.forget_neighbour(id);
        let slot = self.seat(
            Figure { id, pose, cell: Cell::default(), listed: false, player, hidden },
            Actor::default(),
        );
        let scope = &mut self.stage.scope;
        scope.view.show(slot, pose, &scope.map);
        likeness.components.iter().try_for_each(|(index, bytes)| {
            scope.view.columns.get_mut(usize::from(*index)).ok_or(ValueError::Range)?.observe(slot, bytes)
        })
    }

    pub(super) fn forget_neighbour(&mut self, id: EntityId) {
        if let Some(&slot) = self.stage.scope.view.slots.get(&id).filter(|_| self.owned(id).is_none()) {
            self.stage.scope.view.remove(slot);
        }
    }
}
