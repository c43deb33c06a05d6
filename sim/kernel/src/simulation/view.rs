//! The frozen view: every entity as it was at the end of the last tick, by cell. It changes only
//! between ticks, and a neighbour on another node looks the same in it as a local one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{Vec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use throng_schema::{Cell, EntityId, Pose, prefetch::prefetch};

use super::{Slot, component::Column, shape::ComponentIndex};
use crate::Map;

#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub(super) id: EntityId,
    pub(super) pose: Pose,
    /// The cell that holds its position, and that will own it in the next tick.
    pub(super) cell: Cell,
    /// One that came during this tick is not in the view yet: other nodes know nothing of it.
    pub(super) listed: bool,
    pub(super) player: bool,
    pub(super) hidden: bool,
}

/// Its floats are atomic so that threads can move different members of one cell.
pub(super) struct Member {
    pub(super) slot: Slot,
    place: [AtomicU32; 2],
    radius: AtomicU32,
}

impl Member {
    pub(super) fn new(slot: Slot, place: Vec2, radius: f32) -> Self {
        Self { slot, place: place.to_array().map(|it| it.to_bits().into()), radius: radius.to_bits().into() }
    }

    #[inline]
    pub(super) fn place(&self) -> Vec2 {
        Vec2::new(f32::from_bits(self.place[0].load(Relaxed)), f32::from_bits(self.place[1].load(Relaxed)))
    }

    /// For a watcher, how near a player must come.
    #[inline]
    pub(super) fn radius(&self) -> f32 {
        f32::from_bits(self.radius.load(Relaxed))
    }
}

/// Some of the entities, by cell, in no order.
pub(super) struct Roster {
    cells: Vec<Vec<Member>>,
    /// For each slot, its cell and its index there.
    seats: Vec<Option<(u32, u32)>>,
    pub(super) count: usize,
}

impl Roster {
    pub(super) fn new(cells: usize) -> Self {
        Self { cells: (0..cells).map(|_| Vec::new()).collect(), seats: Vec::new(), count: 0 }
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: Slot) {
        if let Some(&Some((cell, index))) = self.seats.get(slot as usize) {
            prefetch(&self.cells[cell as usize][index as usize]);
        }
    }

    /// Moves a member within its cell, if it is one.
    #[inline]
    pub(super) fn shift(&self, slot: Slot, place: Vec2, radius: f32) {
        if let Some(&Some((cell, index))) = self.seats.get(slot as usize) {
            let member = &self.cells[cell as usize][index as usize];
            member.place[0].store(place.x.to_bits(), Relaxed);
            member.place[1].store(place.y.to_bits(), Relaxed);
            member.radius.store(radius.to_bits(), Relaxed);
        }
    }

    #[inline]
    pub(super) fn put(&mut self, member: Member, cell: usize) {
        match self.seats.get(member.slot as usize) {
            Some(&Some((old, index))) if old as usize == cell => self.cells[cell][index as usize] = member,
            _ => {
                self.remove(member.slot);
                self.seats.resize(self.seats.len().max(member.slot as usize + 1), None);
                self.seats[member.slot as usize] = Some((cell as u32, self.cells[cell].len() as u32));
                self.cells[cell].push(member);
                self.count += 1;
            }
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: Slot) {
        if let Some((cell, index)) = self.seats.get_mut(slot as usize).and_then(Option::take) {
            let members = &mut self.cells[cell as usize];
            members.swap_remove(index as usize);
            if let Some(moved) = members.get(index as usize) {
                self.seats[moved.slot as usize] = Some((cell, index));
            }
            self.count -= 1;
        }
    }

    #[inline]
    pub(super) fn of(&self, cell: usize) -> &[Member] {
        &self.cells[cell]
    }
}

pub(super) struct View {
    pub(super) slots: FxHashMap<EntityId, Slot>,
    pub(super) figures: Vec<Figure>,
    pub(super) columns: Vec<Box<dyn Column>>,
    /// For each slot, the columns that may have a frozen copy of it, sorted.
    pub(super) held: Vec<SmallVec<[ComponentIndex; 12]>>,
    pub(super) visible: Roster,
    pub(super) players: Roster,
    /// The players again, each in one of a few lists by its id, for taking turns at rousing.
    pub(super) shifts: Roster,
    free: Vec<Slot>,
}

impl View {
    #[expect(clippy::disallowed_methods, reason = "they are sorted")]
    pub(super) fn slots_by_id(&self) -> impl Iterator<Item = Slot> + use<> {
        let mut all: Vec<_> = self.slots.iter().map(|(&id, &slot)| (id, slot)).collect();
        all.sort_unstable();
        all.into_iter().map(|(_, slot)| slot)
    }

    pub(super) fn new(map: &Map, columns: Vec<Box<dyn Column>>) -> Self {
        Self {
            slots: FxHashMap::default(),
            figures: Vec::new(),
            columns,
            held: Vec::new(),
            visible: Roster::new(map.cell_count()),
            players: Roster::new(map.cell_count()),
            shifts: Roster::new(super::sleep::ROUSE_TICKS as usize),
            free: Vec::new(),
        }
    }

    /// Gives a figure a slot, without listing it.
    pub(super) fn add(&mut self, figure: Figure) -> Slot {
        let slot = self.free.pop().unwrap_or(self.figures.len() as Slot);
        self.figures.resize(self.figures.len().max(slot as usize + 1), figure);
        self.figures[slot as usize] = figure;
        self.held.resize_with(self.figures.len(), SmallVec::new);
        self.slots.insert(figure.id, slot);
        slot
    }

    /// Notes that an entity has or had a component. Returns whether that is one of which a copy is frozen.
    #[inline]
    pub(super) fn hold(&mut self, slot: Slot, component: ComponentIndex) -> bool {
        let (held, is_frozen) =
            (&mut self.held[slot as usize], self.columns[usize::from(component)].is_frozen());
        if is_frozen && let Err(place) = held.binary_search(&component) {
            held.insert(place, component);
        }
        is_frozen
    }

    pub(super) fn columns_of(&self, slot: Slot) -> impl Iterator<Item = (ComponentIndex, &dyn Column)> {
        self.held[slot as usize].iter().map(|&index| (index, &*self.columns[usize::from(index)]))
    }

    #[inline]
    pub(super) fn show(&mut self, slot: Slot, pose: Pose, map: &Map) {
        let (figure, place) = (&mut self.figures[slot as usize], pose.position.xz());
        let newcomer = !figure.listed;
        (figure.pose, figure.cell, figure.listed) = (pose, map.cell_at(place), true);
        let (member, cell) = (|| Member::new(slot, place, 0.0), map.cell_index(figure.cell));
        if !figure.hidden {
            self.visible.put(member(), cell);
        }
        if figure.player {
            self.players.put(member(), cell);
            if newcomer {
                self.shifts.put(
                    member(),
                    (super::dice::mix(figure.id.to_bits()) % super::sleep::ROUSE_TICKS) as usize,
                );
            }
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        self.slots.remove(&self.figures[slot as usize].id);
        self.held[slot as usize].drain(..).for_each(|index| self.columns[usize::from(index)].forget(slot));
        [&mut self.visible, &mut self.players, &mut self.shifts]
            .into_iter()
            .for_each(|roster| roster.remove(slot));
        self.free.push(slot);
    }

    /// An entity that any node which owns `from` is sure to know.
    #[inline]
    pub(super) fn find(&self, id: EntityId, from: Cell) -> Option<(Slot, &Figure)> {
        let slot = *self.slots.get(&id)?;
        let figure = &self.figures[slot as usize];
        (figure.listed && figure.cell.touches(from)).then_some((slot, figure))
    }
}
