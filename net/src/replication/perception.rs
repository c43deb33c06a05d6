//! Keeps out of each view what its watcher may not perceive.
//!
//! A group is judged when a pair comes into range, and when either's labels change. Stealth is judged in every tick,
//! but only for the few who are near enough to notice it, and those who have.

use std::collections::{BTreeMap, BTreeSet};

use throng_schema::{
    Audience, Describe, FieldId, Schema, decode,
    limits::DETECTION_METRES,
    perception::{Senses, Veil},
};

use super::{
    interest::{Interest, Layer},
    seat::Seat,
    table::{Handle, Table},
};

#[derive(Default)]
pub(super) struct Perception {
    veil_fields: Vec<FieldId>,
    senses_fields: Vec<FieldId>,
    /// Those whose veil, and those whose senses, have changed in this tick.
    veiled: BTreeSet<Handle>,
    sensing: BTreeSet<Handle>,
    /// Each stealthy entity, with the seats that may have it in view.
    stealthy: BTreeMap<Handle, BTreeSet<u32>>,
}

/// What judging needs of a mirror.
pub(super) struct Views<'a> {
    pub(super) table: &'a Table,
    pub(super) seats: &'a mut [Seat],
    pub(super) interest: &'a Interest,
    pub(super) entities: &'a Layer,
    pub(super) watchers: &'a Layer,
}

impl Perception {
    pub(super) fn new(schema: &Schema) -> Self {
        let fields = |ty| {
            let specs =
                (0..).zip(&schema.fields).filter(|(_, it)| it.audience == Audience::Owner && it.ty == ty);
            specs.map(|(field, _)| FieldId(field)).collect()
        };
        Self {
            veil_fields: fields(Veil::describe()),
            senses_fields: fields(Senses::describe()),
            ..Self::default()
        }
    }

    /// Takes the new value of an owner's field.
    #[inline]
    pub(super) fn read(&mut self, table: &mut Table, handle: Handle, field: FieldId, value: Option<&[u8]>) {
        if self.veil_fields.contains(&field) {
            table.set_veil(handle, value.and_then(|value| decode(value).ok()));
            self.veiled.insert(handle);
        } else if self.senses_fields.contains(&field) {
            _ = match value.and_then(|value| decode(value).ok()) {
                Some(senses) => table.senses.insert(handle, senses),
                None => table.senses.remove(&handle),
            };
            self.sensing.insert(handle);
        }
    }

    /// Takes the judgement of range for one pair.
    #[inline]
    pub(super) fn set_in_range(
        &mut self,
        table: &Table,
        seats: &mut [Seat],
        seat: u32,
        handle: Handle,
        is_in_range: bool,
    ) {
        let Some(viewer) = &mut seats[seat as usize].viewer else { return };
        let in_view = is_in_range && table.perceives(viewer.avatar, handle);
        viewer.set_in_view(handle, in_view, table);
        if in_view
            && table.movers.is_veiled(handle)
            && table.veils.get(&handle).is_some_and(|it| it.radius.is_some())
        {
            self.stealthy.entry(handle).or_default().insert(seat);
        }
    }

    /// Call it once all of a tick's poses and labels are in.
    pub(super) fn judge(
        &mut self,
        Views { table, seats, interest, entities, watchers }: Views<'_>,
        seats_of: impl Fn(&[Seat], Handle) -> Vec<u32>,
    ) {
        for handle in std::mem::take(&mut self.veiled).into_iter().filter(|&it| table.is_live(it)) {
            self.stealthy.remove(&handle);
            if table.veils.get(&handle).is_some_and(|veil| veil.radius.is_some()) {
                self.stealthy.insert(handle, BTreeSet::new());
            }
            interest.within_reach(entities.sector_of(handle), watchers, |seat| {
                self.set_in_range(table, seats, seat, handle, true);
            });
        }
        for avatar in std::mem::take(&mut self.sensing).into_iter().filter(|&it| table.is_live(it)) {
            for seat in seats_of(seats, avatar) {
                interest.within_reach(watchers.sector_of(seat), entities, |handle| {
                    if table.movers.is_veiled(handle) {
                        self.set_in_range(table, seats, seat, handle, true);
                    }
                });
            }
        }
        self.stealthy.retain(|handle, _| table.veils.get(handle).is_some_and(|veil| veil.radius.is_some()));
        if self.stealthy.is_empty() {
            return;
        }
        let keenest = table.senses.values().map(|senses| senses.keenness).fold(0.0, f32::max);
        for (&handle, seers) in &mut self.stealthy {
            let perceives =
                |seat: &Seat| seat.viewer.as_ref().is_some_and(|it| table.perceives(it.avatar, handle));
            for seat in Vec::from_iter(seers.extract_if(.., |&seat| !perceives(&seats[seat as usize]))) {
                seats[seat as usize]
                    .viewer
                    .iter_mut()
                    .for_each(|viewer| viewer.set_in_view(handle, false, table));
            }
            let radius = (table.veils[&handle].radius.unwrap_or(0.0) + keenest).clamp(0.0, DETECTION_METRES);
            let (place, radius) = (table.places[handle as usize], radius.min(interest.inner_radius));
            watchers.near(place, radius, |seat| {
                let Some(viewer) = &mut seats[seat as usize].viewer else { return };
                let is_near = table.places[viewer.avatar as usize].distance_squared(place) <= radius * radius;
                if is_near && table.perceives(viewer.avatar, handle) {
                    viewer.set_in_view(handle, true, table);
                    seers.insert(seat);
                }
            });
        }
    }
}
