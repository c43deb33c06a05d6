//! Which node owns each cell, and handing cells from one node to another.

use throng_schema::{Cell, EntityId};

use super::{Node, border::Border};
use crate::{Map, limits::REGIONS};

/// What a node keeps because it has only part of its map.
pub(crate) struct Partition {
    owners: Vec<u8>,
    pub(super) node: u8,
    /// For each cell, the nodes whose entities may see into it.
    onlookers: Vec<u64>,
    /// By node.
    pub(super) borders: Vec<Border>,
    /// For each slot, the observed components as the onlookers have them. Empty if that is not known.
    pub(super) told: Vec<Vec<u8>>,
    pub(super) scratch: [Vec<u8>; 3],
    /// Turns taken in each cell.
    pub(crate) turns: Vec<u32>,
    /// The players that another cell owns now, or none.
    pub(crate) roamers: Vec<(EntityId, Option<Cell>)>,
}

impl Partition {
    /// `owners` has a number below [`REGIONS`] for each of the map's cells.
    pub(crate) fn new(map: &Map, owners: Vec<u8>, node: u8) -> Self {
        let mut partition = Self {
            onlookers: vec![0; owners.len()],
            turns: vec![0; owners.len()],
            owners,
            node,
            borders: (0..REGIONS).map(|_| Border::default()).collect(),
            told: Vec::new(),
            scratch: Default::default(),
            roamers: Vec::new(),
        };
        map.cells().for_each(|cell| partition.survey(map, cell));
        partition
    }

    fn survey(&mut self, map: &Map, cell: Cell) {
        self.onlookers[map.cell_index(cell)] =
            map.cells_around(cell).fold(0, |nodes, cell| nodes | 1 << self.owners[map.cell_index(cell)]);
    }

    #[inline]
    pub(super) fn owner(&self, map: &Map, cell: Cell) -> Option<u8> {
        self.owners.get(map.cell_index(cell)).copied()
    }

    /// The other nodes whose entities may see into a cell.
    #[inline]
    pub(super) fn onlookers(&self, map: &Map, cell: Cell) -> u64 {
        self.onlookers[map.cell_index(cell)] & !(1 << self.node)
    }

    fn sees(&self, map: &Map, cell: Cell) -> bool {
        self.onlookers[map.cell_index(cell)] >> self.node & 1 == 1
    }
}

impl Node {
    pub(crate) fn owns(&self, cell: Cell) -> bool {
        self.partition.as_ref().is_none_or(|it| it.owner(self.map(), cell) == Some(it.node))
    }

    /// Whether this node's entities may see something in that cell.
    pub(super) fn borders_on(&self, cell: Cell) -> bool {
        self.partition.as_ref().is_none_or(|it| it.sees(self.map(), cell))
    }

    pub(crate) fn partition(&mut self) -> &mut Partition {
        self.partition.as_mut().expect("only a part of a map is asked")
    }

    /// Loads the terrain that its cells need, and lets go of the rest.
    pub(crate) fn fit_terrain(&mut self) {
        self.scope.map = self.map().keeping(|cell| self.owns(cell));
    }

    /// Gives cells to other owners, between ticks. Every node must do so, and then take the others' borders.
    pub(crate) fn reassign(&mut self, moves: &[(Cell, u8)]) {
        let (map, partition) = (self.scope.map.clone(), self.partition());
        let saw = partition.onlookers.clone();
        moves.iter().for_each(|&(cell, node)| partition.owners[map.cell_index(cell)] = node);
        moves.iter().flat_map(|it| map.cells_around(it.0)).for_each(|cell| partition.survey(&map, cell));
        partition.told.clear();

        for slot in self.scope.view.slots_by_id() {
            let place = self.scope.view.figures[slot as usize].cell;
            let actor = &self.actors[slot as usize];
            if let Some(cell) = actor.entity.map(|_| actor.cell) {
                let partition = self.partition();
                let owner = partition.owners[map.cell_index(cell)];
                let strangers =
                    partition.onlookers(&map, place) & !saw[map.cell_index(place)] & !(1 << owner);
                if strangers != 0 {
                    self.describe(slot, strangers, 0, true);
                    // The other onlookers were not told, so nothing can be taken as known.
                    self.partition().told[slot as usize].clear();
                }
                if !self.owns(cell) {
                    self.emigrate(slot, owner);
                }
            }
            if !self.borders_on(place) {
                self.scope.view.remove(slot);
            }
        }
        std::mem::take(&mut self.mail).into_iter().for_each(|(cell, letter)| self.post(cell, letter));
        for &(cell, node) in moves {
            if let Some(count) = (!self.owns(cell)).then(|| self.births.remove(&cell)).flatten() {
                self.partition().borders[usize::from(node)].births.push((cell, count));
            }
        }
    }
}
