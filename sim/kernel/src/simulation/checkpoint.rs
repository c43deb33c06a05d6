//! What a part of a map tells of itself besides its borders: its checkpoint, its players, and single cells.

use glam::Vec3;
use throng_schema::{Cell, Change, EntityId, Frames, encode_into, varint};

use super::{Node, Partition, Slot, Snapshot, SnapshotError, commit::all_fields, snapshot::Parts};
use crate::{Game, limits::REGIONS};

impl Snapshot {
    /// As the checkpoint of every node.
    pub(crate) fn to_checkpoint(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode_into(&self.0, &mut bytes);
        bytes
    }

    /// Of the map whose nodes gave these checkpoints, one each.
    pub(crate) fn from_checkpoints<'a>(all: impl Iterator<Item = &'a [u8]>) -> Result<Self, SnapshotError> {
        let shares = all.map(|bytes| postcard::from_bytes::<Parts>(bytes).or(Err(SnapshotError::Damaged)));
        let mut shares = shares.collect::<Result<Vec<_>, _>>()?;
        let mut entities = Vec::from_iter(shares.iter_mut().flat_map(|it| std::mem::take(&mut it.entities)));
        entities.sort_unstable_by_key(|record| record.id);
        Ok(Self(Parts { entities, ..Parts::join(shares.into_iter()).ok_or(SnapshotError::Damaged)? }))
    }
}

impl Node {
    /// This node's share of a snapshot, and then its neighbours. It lasts no longer than the processes do.
    pub(crate) fn checkpoint(&self) -> Vec<u8> {
        let (mut bytes, mut scratch) = (Vec::new(), Vec::new());
        encode_into(&self.rest(), &mut bytes);
        bytes.pop();
        varint::write(&mut bytes, self.own_slots().count() as u64);
        self.own_slots().for_each(|slot| self.write_record(slot, &mut bytes, &mut scratch));
        self.write_neighbours(&mut bytes);
        bytes
    }

    /// A node that owns nothing can go on from any node's checkpoint.
    pub(crate) fn from_checkpoint(
        game: &Game,
        bytes: &[u8],
        owners: &[u8],
        number: u8,
    ) -> Result<Self, SnapshotError> {
        let (parts, neighbours) =
            postcard::take_from_bytes::<Parts>(bytes).or(Err(SnapshotError::Damaged))?;
        let snapshot = Snapshot(parts);
        let map = snapshot.map_in(game)?;
        let fits = |owner: &u8| usize::from(*owner) < REGIONS;
        if owners.len() != map.cell_count() || !owners.iter().chain([&number]).all(fits) {
            return Err(SnapshotError::Damaged);
        }
        let mut node = Self::restore(game, &snapshot, Some(Partition::new(&map, owners.to_vec(), number)))?;
        node.take_changes(neighbours)?;
        Ok(node)
    }

    pub(crate) fn is_player(&self, id: EntityId) -> bool {
        let view = &self.scope.view;
        view.slots.get(&id).is_some_and(|&slot| view.figures[slot as usize].player)
    }

    /// This node's players, each with the cell that owns it.
    pub(crate) fn census(&self) -> Vec<(EntityId, Cell, Vec3)> {
        let view = &self.scope.view;
        let players = (0..super::sleep::ROUSE_TICKS as usize).flat_map(|shift| view.shifts.of(shift));
        let players = players.map(|it| (&view.figures[it.slot as usize], &self.actors[it.slot as usize]));
        let own = players.filter(|(_, actor)| actor.entity.is_some());
        own.map(|(figure, actor)| (figure.id, actor.cell, actor.pose.position)).collect()
    }

    /// Has every visible entity that a cell owns arrive, with its fields, or else leave.
    pub(crate) fn tell_of(&self, cell: Cell, change: Change, frames: &mut Frames) {
        let (view, map) = (&self.scope.view, self.map());
        let near = map.cells_around(cell).flat_map(|near| view.visible.of(map.cell_index(near)));
        let is_there = |slot: &Slot| {
            let actor = &self.actors[*slot as usize];
            actor.entity.is_some() && actor.cell == cell
        };
        for slot in near.map(|member| member.slot).filter(is_there) {
            frames.push_entry(view.figures[slot as usize].id, cell, change, self.actors[slot as usize].pose);
            if change == Change::Arrived {
                all_fields(view, slot).fields().for_each(|(field, value)| frames.push_field(field, value));
            }
        }
    }
}
