//! Turns on several threads, in one Bevy world. All the kernel's unsafe code is here.
//!
//! Bevy lends a world to one system at a time. The kernel instead takes a few entities through all their rules while
//! they are cached, and other entities on other threads. That is sound because a [`Range`] reaches components only
//! through its own actors, no two actors have the same entity, and a rule's query reads no other entity.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bevy_ecs::{
    archetype::Archetype,
    component::{Component, ComponentId},
    entity::Entity,
    query::{Access, FilteredAccess, SingleEntityQueryData},
    world::{
        World, WorldId,
        unsafe_world_cell::{UnsafeEntityCell, UnsafeWorldCell},
    },
};

use super::{Slot, node::Actor, shape::Hot};

/// A run of slots, with their actors and their entities' components.
pub(super) struct Range<'w> {
    world: UnsafeWorldCell<'w>,
    actors: &'w mut [Actor],
    first: Slot,
}

impl<'w> Range<'w> {
    pub(super) fn all(world: &'w mut World, actors: &'w mut [Actor]) -> Self {
        Self { world: world.as_unsafe_world_cell(), actors, first: 0 }
    }

    /// Takes off the slots before `end`.
    pub(super) fn split_off(&mut self, end: Slot) -> Self {
        let actors = self.actors.split_off_mut(..(end - self.first) as usize).expect("the slot is in range");
        Self { world: self.world, actors, first: std::mem::replace(&mut self.first, end) }
    }

    #[inline]
    pub(super) fn actor(&mut self, slot: Slot) -> &mut Actor {
        &mut self.actors[(slot - self.first) as usize]
    }

    /// `None` for a slot whose entity is not this node's.
    #[inline]
    pub(super) fn get(&mut self, slot: Slot) -> Option<(&mut Actor, Components<'_>)> {
        let (world, actor) = (self.world, self.actor(slot));
        let entity = world.get_entity(actor.entity?).ok()?;
        Some((actor, Components(entity)))
    }
}

/// The id of the component `C` in one world.
pub(super) struct TypedId<C> {
    id: ComponentId,
    world: WorldId,
    component: PhantomData<fn() -> C>,
}

impl<C: Component> TypedId<C> {
    pub(super) fn register(world: &mut World) -> Self {
        Self { id: world.register_component::<C>(), world: world.id(), component: PhantomData }
    }

    pub(super) fn untyped(&self) -> ComponentId {
        self.id
    }
}

/// One entity's components, which nothing changes while this lives.
#[derive(Clone, Copy)]
pub(crate) struct Components<'a>(UnsafeEntityCell<'a>);

impl<'a> Components<'a> {
    pub(super) fn of(world: &'a World, entity: Entity) -> Option<Self> {
        world.as_unsafe_world_cell_readonly().get_entity(entity).ok().map(Self)
    }

    /// By its type alone, which is slower.
    pub(super) fn find<C: Component>(self) -> Option<&'a C> {
        // SAFETY: it was made from a shared world, or from the one range that has this entity.
        unsafe { self.0.get() }
    }

    #[inline]
    pub(super) fn get<C: Component>(self, id: &TypedId<C>) -> Option<&'a C> {
        assert!(id.world == self.0.world().id());
        // SAFETY: as in `find`, and in this world the id is that of `C`.
        unsafe { self.0.get_by_id(id.id).map(|component| component.deref()) }
    }

    /// Whether it has the component, and nothing has inserted it or borrowed it mutably in this tick.
    #[inline]
    pub(super) fn is_untouched(self, id: ComponentId) -> bool {
        // SAFETY: as in `find`.
        let ticks = unsafe { self.0.get_change_ticks_by_id(id) };
        ticks.is_some_and(|ticks| ticks.changed != self.0.world().change_tick())
    }

    /// Where the columns of these components are in its table, and for those that may change, their change ticks.
    pub(super) fn stripes(self, components: &[Hot]) -> Vec<Stripe> {
        // SAFETY: only addresses are taken from the storages.
        let (table, row) =
            (unsafe { &self.0.world().storages().tables[self.0.location().table_id] }, self.row());
        let data = components.iter().filter_map(|it| Some((self.address(it.id)?, it.size)));
        let ticks = components.iter().filter(|it| it.is_written).filter_map(|it| {
            let tick = table.get_changed_tick(it.id, self.0.location().table_row)?;
            Some((tick.get().addr(), size_of_val(tick)))
        });
        data.chain(ticks).map(|(address, size)| (address - row * size, size)).collect()
    }

    #[inline]
    pub(super) fn row(self) -> usize {
        self.0.location().table_row.index()
    }

    #[inline]
    pub(super) fn address(self, id: ComponentId) -> Option<usize> {
        // SAFETY: as in `find`.
        unsafe { self.0.get_by_id(id) }.map(|component| component.as_ptr().addr())
    }
}

/// The address of a column's first row, and the size of each.
pub(super) type Stripe = (usize, usize);

/// A rule's query in one world.
pub(super) struct Query<D: SingleEntityQueryData> {
    state: D::State,
    world: WorldId,
    access: FilteredAccess,
    /// By the archetype's number. One that it has not been shown does not fit.
    fits: Vec<bool>,
}

impl<D: SingleEntityQueryData> Query<D> {
    /// It panics if `D` asks for a component that it also changes.
    pub(super) fn new(world: &mut World) -> Self {
        let (state, mut access) = (D::init_state(world), FilteredAccess::default());
        D::update_component_access(&state, &mut access);
        Self { state, world: world.id(), access, fits: Vec::new() }
    }

    pub(super) fn access(&self) -> &Access {
        self.access.access()
    }

    /// Notes whether it fits an archetype of its world, and says so.
    pub(super) fn learn(&mut self, archetype: &Archetype) -> bool {
        let (index, fits) =
            (archetype.id().index(), D::matches_component_set(&self.state, &|id| archetype.contains(id)));
        if fits {
            self.fits.resize(self.fits.len().max(index + 1), false);
            self.fits[index] = true;
        }
        fits
    }

    /// Visits each job whose slot's entity it fits. Unlike Bevy's `get_mut`, it finds the columns once for a run of
    /// entities of one archetype.
    #[inline]
    pub(super) fn each<J>(
        &self,
        range: &mut Range<'_>,
        jobs: &[(Slot, J)],
        mut visit: impl FnMut(Slot, &J, &mut Actor, D::Item<'_, '_>),
    ) {
        let (world, mut current) = (range.world, None);
        assert!(world.id() == self.world);
        // SAFETY: the state is of this world, and nothing is read until `fetch`.
        let mut fetch =
            unsafe { D::init_fetch(world, &self.state, world.last_change_tick(), world.change_tick()) };
        for (slot, job) in jobs {
            let actor = range.actor(*slot);
            let Some(entity) = actor.entity.and_then(|entity| world.get_entity(entity).ok()) else {
                continue;
            };
            let location = entity.location();
            if current != Some(location.archetype_id) {
                if self.fits.get(location.archetype_id.index()) != Some(&true) {
                    continue;
                }
                current = Some(location.archetype_id);
                // SAFETY: the query fits the archetype, and the table is the archetype's.
                unsafe {
                    let table = &world.storages().tables[location.table_id];
                    D::set_archetype(&mut fetch, &self.state, entity.archetype(), table);
                }
            }
            // SAFETY: the entity is this range's alone, `new` has checked that the query does not conflict with
            // itself, and the item cannot outlive the visit.
            if let Some(item) = unsafe { D::fetch(&self.state, &mut fetch, entity.id(), location.table_row) }
            {
                visit(*slot, job, actor, item);
            }
        }
    }
}
