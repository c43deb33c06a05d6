//! What nodes tell each other after each tick: changes to neighbours, mail and migrants.
//!
//! ```text
//! border      length of the changes, the changes, then migrants, mail and births in postcard
//! change      id, flags u8; unless it is GONE: pose, length of the components, the components
//! component   place in the registry, length + 1 or 0 if it was removed, the value
//! ```
//!
//! Ids, places and lengths are varints. A change has only the components that differ, unless it is WHOLE.

use glam::{Vec3, Vec3Swizzles};
use throng_schema::{Cell, EntityId, Pose, ValueError, decode, encode_into, varint};

use super::{
    Node, Partition, Slot, mail::Letter, node::Actor, shape::ComponentIndex, snapshot::Record, view::Figure,
};

const WHOLE: u8 = 1;
const PLAYER: u8 = 2;
const HIDDEN: u8 = 4;
const GONE: u8 = 8;

/// One tick's news from one node to another.
#[derive(Default)]
pub(super) struct Border {
    changes: Vec<u8>,
    migrants: Vec<Record>,
    mail: Vec<(Cell, Letter)>,
    pub(super) births: Vec<(Cell, u64)>,
}

fn each(mut nodes: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let node = (nodes != 0).then(|| nodes.trailing_zeros() as usize)?;
        nodes &= nodes - 1;
        Some(node)
    })
}

fn write_change(figure: &Figure, whole: bool, components: &[u8], out: &mut Vec<u8>) {
    varint::write(out, figure.id.to_bits());
    out.push(
        (u8::from(whole) * WHOLE) | (u8::from(figure.player) * PLAYER) | (u8::from(figure.hidden) * HIDDEN),
    );
    out.extend_from_slice(figure.pose.position.to_array().map(f32::to_le_bytes).as_flattened());
    out.extend_from_slice(&figure.pose.facing.to_le_bytes());
    varint::write(out, components.len() as u64);
    out.extend_from_slice(components);
}

fn write_component(index: ComponentIndex, value: Option<&[u8]>, out: &mut Vec<u8>) {
    varint::write(out, index.into());
    varint::write(out, value.map_or(0, |value| value.len() as u64 + 1));
    out.extend_from_slice(value.unwrap_or_default());
}

fn components(mut bytes: &[u8]) -> impl Iterator<Item = (ComponentIndex, Option<&[u8]>)> {
    std::iter::from_fn(move || {
        match (varint::read(&mut bytes)?.try_into().ok()?, varint::read(&mut bytes)?) {
            (index, 0) => Some((index, None)),
            (index, length) => Some((index, Some(bytes.split_off(..length as usize - 1)?))),
        }
    })
}

fn write_difference(old: &[u8], new: &[u8], out: &mut Vec<u8>) {
    let news = components(new).filter(|it| !components(old).any(|old| old == *it));
    news.for_each(|(index, value)| write_component(index, value, out));
    let lost = components(old).filter(|it| components(new).all(|new| new.0 != it.0));
    lost.for_each(|(index, _)| write_component(index, None, out));
}

fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = varint::read(bytes)?;
    bytes.split_off(..length as usize)
}

fn take_pose(bytes: &mut &[u8]) -> Option<Pose> {
    let (floats, facing) = bytes.split_off(..14)?.as_chunks::<4>();
    let position = Vec3::from_array(std::array::from_fn(|axis| f32::from_le_bytes(floats[axis])));
    Some(Pose { position, facing: u16::from_le_bytes(facing.try_into().ok()?) })
}

impl Partition {
    /// Whether the onlookers have an entity's observed components.
    #[inline]
    pub(super) fn has_told(&self, slot: Slot) -> bool {
        self.told.get(slot as usize).is_some_and(|told| !told.is_empty())
    }

    /// Tells such onlookers of a new pose.
    #[inline]
    pub(super) fn tell_move(&mut self, figure: &Figure, nodes: u64) {
        each(nodes).for_each(|node| write_change(figure, false, &[], &mut self.borders[node].changes));
    }
}

impl Node {
    /// Queues a letter on the node that owns its cell.
    #[inline]
    pub(super) fn post(&mut self, cell: Cell, letter: Letter) {
        let elsewhere = self.partition.as_mut().and_then(|partition| {
            let owner = partition.owner(&self.scope.map, cell).filter(|&owner| owner != partition.node)?;
            Some(&mut partition.borders[usize::from(owner)].mail)
        });
        elsewhere.unwrap_or(&mut self.mail).push((cell, letter));
    }

    /// Tells other nodes of an entity that has had its turn, which `owned_by` had until now. Returns
    /// whether it stays on this node.
    #[inline]
    pub(super) fn share(&mut self, slot: Slot, before: &Figure, owned_by: Cell) -> bool {
        let (Some(partition), scope) = (&mut self.partition, &self.scope) else { return true };
        let figure = &scope.view.figures[slot as usize];
        let turns = &mut partition.turns[scope.map.cell_index(before.cell)];
        *turns = turns.saturating_add(1);
        if figure.player && (owned_by != before.cell || !before.listed) {
            partition.roamers.push((figure.id, Some(before.cell)));
        }
        let [saw, see] = [before.cell, figure.cell].map(|cell| partition.onlookers(&scope.map, cell));
        saw | see == 0 || self.share_widely(slot, before, if before.listed { saw } else { 0 }, see)
    }

    fn share_widely(&mut self, slot: Slot, before: &Figure, saw: u64, see: u64) -> bool {
        let figure = self.scope.view.figures[slot as usize];
        self.tell_gone(figure.id, saw & !see);
        let (Some(partition), map) = (&self.partition, &self.scope.map) else { return true };
        let (node, owner) = (partition.node, partition.owner(map, before.cell).unwrap_or(partition.node));
        // By their bits, since zero equals its negative.
        let bits = |pose: Pose| (pose.position.to_array().map(f32::to_bits), pose.facing);
        let see = see & !(1 << owner);
        self.describe(slot, see & !saw, see & saw, bits(figure.pose) != bits(before.pose));
        if owner != node {
            self.emigrate(slot, owner);
            if !self.borders_on(figure.cell) {
                self.scope.view.remove(slot);
            }
        }
        owner == node
    }

    fn write_observed(&self, slot: Slot, value: &mut Vec<u8>, out: &mut Vec<u8>) {
        for (index, column) in self.scope.view.columns_of(slot).filter(|it| it.1.is_observed()) {
            value.clear();
            if column.encode_frozen(slot, value) {
                write_component(index, Some(value), out);
            }
        }
    }

    /// Gives `strangers` the whole of an entity's likeness, and `acquainted` nodes what has changed.
    pub(super) fn describe(&mut self, slot: Slot, mut strangers: u64, acquainted: u64, moved: bool) {
        let [mut value, mut now, mut difference] = std::mem::take(&mut self.partition().scratch);
        now.clear();
        if strangers | acquainted != 0 {
            self.write_observed(slot, &mut value, &mut now);
        }
        let figure = self.scope.view.figures[slot as usize];
        let partition = self.partition();
        partition.told.resize_with(partition.told.len().max(slot as usize + 1), Vec::new);
        let told = &mut partition.told[slot as usize];
        if told.is_empty() {
            strangers |= acquainted;
        } else if moved || *told != now {
            difference.clear();
            if *told != now {
                write_difference(told, &now, &mut difference);
            }
            for node in each(acquainted) {
                write_change(&figure, false, &difference, &mut partition.borders[node].changes);
            }
        }
        each(strangers)
            .for_each(|node| write_change(&figure, true, &now, &mut partition.borders[node].changes));
        told.clone_from(&now);
        partition.scratch = [value, now, difference];
    }

    /// Its figure stays.
    pub(super) fn emigrate(&mut self, slot: Slot, owner: u8) {
        let record = self.record(slot);
        self.partition().borders[usize::from(owner)].migrants.push(record);
        self.despawn(slot);
    }

    fn tell_gone(&mut self, id: EntityId, nodes: u64) {
        for node in each(nodes) {
            let changes = &mut self.partition().borders[node].changes;
            varint::write(changes, id.to_bits());
            changes.push(GONE);
        }
    }

    /// Tells other nodes that an entity is no longer in the view.
    pub(super) fn withdraw(&mut self, figure: Figure) {
        let Some(partition) = &mut self.partition else { return };
        partition.roamers.extend(figure.player.then_some((figure.id, None)));
        if figure.listed {
            let saw = partition.onlookers(&self.scope.map, figure.cell);
            self.tell_gone(figure.id, saw);
        }
    }

    /// For each node that there is news for, its bytes. Also how many entities move to other nodes.
    pub(crate) fn take_borders(&mut self) -> (Vec<(u8, Vec<u8>)>, usize) {
        let (mut all, mut migrations) = (Vec::new(), 0);
        for (node, Border { changes, migrants, mail, births }) in (0..).zip(&mut self.partition().borders) {
            if changes.len() + migrants.len() + mail.len() + births.len() > 0 {
                let mut bytes = Vec::with_capacity(changes.len() + 256);
                varint::write(&mut bytes, changes.len() as u64);
                bytes.append(changes);
                migrations += migrants.len();
                let rest = (std::mem::take(migrants), std::mem::take(mail), std::mem::take(births));
                encode_into(&rest, &mut bytes);
                all.push((node, bytes));
            }
        }
        (all, migrations)
    }

    pub(crate) fn cross(&mut self, mut border: &[u8]) -> Result<(), ValueError> {
        self.take_changes(take_sized(&mut border).ok_or(ValueError::Short)?)?;
        let (migrants, mut mail, births): (Vec<Record>, Vec<_>, Vec<(Cell, u64)>) = decode(border)?;
        migrants.iter().try_for_each(|record| self.adopt(record))?;
        self.mail.append(&mut mail);
        self.births.extend(births);
        Ok(())
    }

    /// The neighbours that other nodes own, as changes.
    pub(super) fn write_neighbours(&self, out: &mut Vec<u8>) {
        let (view, [mut value, mut all]) = (&self.scope.view, [Vec::new(), Vec::new()]);
        for slot in view.slots_by_id().filter(|&slot| self.actors[slot as usize].entity.is_none()) {
            all.clear();
            self.write_observed(slot, &mut value, &mut all);
            write_change(&view.figures[slot as usize], true, &all, out);
        }
    }

    pub(super) fn take_changes(&mut self, mut changes: &[u8]) -> Result<(), ValueError> {
        while !changes.is_empty() {
            let id = EntityId::from_bits(varint::read(&mut changes).ok_or(ValueError::Short)?);
            let flags = *changes.split_off_first().ok_or(ValueError::Short)?;
            if flags & GONE != 0 {
                self.forget_neighbour(id);
                continue;
            }
            let pose = take_pose(&mut changes).ok_or(ValueError::Short)?;
            let values = components(take_sized(&mut changes).ok_or(ValueError::Short)?);
            if flags & WHOLE != 0 {
                let (player, hidden) = (flags & PLAYER != 0, flags & HIDDEN != 0);
                self.meet(Figure { id, pose, cell: Cell::default(), listed: false, player, hidden }, values)?;
            } else {
                let slot = *self.scope.view.slots.get(&id).ok_or(ValueError::Range)?;
                self.observe(slot, pose, values)?;
            }
        }
        Ok(())
    }

    /// Puts another node's entity in the view, if it is near enough.
    pub(super) fn meet<'a>(
        &mut self,
        figure: Figure,
        values: impl Iterator<Item = (ComponentIndex, Option<&'a [u8]>)>,
    ) -> Result<(), ValueError> {
        self.forget_neighbour(figure.id);
        if !self.borders_on(self.map().cell_at(figure.pose.position.xz())) {
            return Ok(());
        }
        let slot = self.seat(figure, Actor::default());
        self.observe(slot, figure.pose, values)
    }

    fn observe<'a>(
        &mut self,
        slot: Slot,
        pose: Pose,
        values: impl Iterator<Item = (ComponentIndex, Option<&'a [u8]>)>,
    ) -> Result<(), ValueError> {
        let scope = &mut self.scope;
        scope.view.show(slot, pose, &scope.map);
        for (index, value) in values {
            let column = scope.view.columns.get_mut(usize::from(index)).ok_or(ValueError::Range)?;
            match value {
                Some(bytes) => column.observe(slot, bytes)?,
                None => column.forget(slot),
            }
            scope.view.hold(slot, index);
        }
        Ok(())
    }

    pub(super) fn forget_neighbour(&mut self, id: EntityId) {
        if let Some(&slot) = self.scope.view.slots.get(&id).filter(|_| self.owned(id).is_none()) {
            self.scope.view.remove(slot);
        }
    }
}
