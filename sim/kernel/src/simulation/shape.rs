//! Shapes: the sets of components that entities have. What depends only on that set is worked out once, so an
//! entity costs nothing for the components and the rules that are not its own.

use bevy_ecs::{
    component::{ComponentId, StorageType},
    entity::Entity,
    world::World,
};

use super::{
    component::Column,
    rule::{RuleSet, Rules, Trigger},
};

/// A component's place in the registry.
pub(super) type ComponentIndex = u16;
/// The number of Bevy's archetype.
pub(super) type ShapeId = u32;

/// Components that may have changed. Those whose indices are 128 apart share a bit, which at worst has one
/// compared in vain.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Written(u128);

impl Written {
    pub(super) const ALL: Self = Self(u128::MAX);

    #[inline]
    pub(super) fn of(component: ComponentIndex) -> Self {
        Self(1 << (component % 128))
    }

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    #[inline]
    pub(super) fn has(self, component: ComponentIndex) -> bool {
        self.0 & Self::of(component).0 != 0
    }
}

pub(super) struct Shape {
    /// Sorted: all, those of which a copy is frozen, and those that have something to preload.
    pub(super) components: Box<[ComponentIndex]>,
    pub(super) frozen: Box<[ComponentIndex]>,
    pub(super) preloading: Box<[ComponentIndex]>,
    /// The rules that it fits.
    pub(super) rules: RuleSet,
    /// What those of them that run in every turn ask for: from its table, and with their sizes from sparse sets.
    pub(super) hot: Vec<Hot>,
    pub(super) hot_sparse: Vec<(ComponentId, usize)>,
}

pub(super) struct Hot {
    pub(super) id: ComponentId,
    pub(super) size: usize,
    pub(super) is_written: bool,
}

pub(super) struct Shapes {
    /// By Bevy's id, sorted.
    indices: Vec<(ComponentId, ComponentIndex)>,
    all: Vec<Option<Shape>>,
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;

    #[inline]
    fn index(&self, id: ShapeId) -> &Shape {
        self.all[id as usize].as_ref().expect("an id is given out once its shape is known")
    }
}

impl Shapes {
    pub(super) fn new(columns: &[Box<dyn Column>]) -> Self {
        let mut indices = Vec::from_iter(columns.iter().map(|column| column.id()).zip(0..));
        indices.sort_unstable();
        Self { indices, all: Vec::new() }
    }

    pub(super) fn of(
        &mut self,
        entity: Entity,
        world: &World,
        columns: &[Box<dyn Column>],
        rules: &mut Rules,
    ) -> ShapeId {
        let entity = world.entity(entity);
        let (archetype, id) = (entity.archetype(), entity.archetype().id().index());
        self.all.resize_with(self.all.len().max(id + 1), || None);
        self.all[id].get_or_insert_with(|| {
            let index = |id| Some(self.indices[self.indices.binary_search_by_key(&id, |it| it.0).ok()?].1);
            let mut components = Box::from_iter(archetype.iter_components().filter_map(index));
            components.sort_unstable();
            let some = |test: fn(&dyn Column) -> bool| {
                components.iter().copied().filter(|&index| test(&*columns[usize::from(index)])).collect()
            };
            let (frozen, preloading) = (some(|it| it.is_frozen()), some(|it| it.preloads()));
            let mut fitting = RuleSet::none_of(rules.all.len());
            (0..rules.all.len())
                .filter(|&rule| rules.all[rule].1.learn(archetype))
                .for_each(|rule| fitting.insert(rule));
            let always = Vec::from_iter(
                fitting.iter().map(|rule| &rules.all[rule]).filter(|it| it.0 == Trigger::Awake),
            );
            let (mut hot, mut hot_sparse) = (Vec::new(), Vec::new());
            for id in archetype
                .iter_components()
                .filter(|&id| always.iter().any(|rule| rule.1.access().has_read(id)))
            {
                let is_written = always.iter().any(|rule| rule.1.access().has_write(id));
                match world.components().get_info(id).map(|info| (info.storage_type(), info.layout().size()))
                {
                    None | Some((_, 0)) => {}
                    Some((StorageType::Table, size)) => hot.push(Hot { id, size, is_written }),
                    Some((StorageType::SparseSet, size)) => hot_sparse.push((id, size)),
                }
            }
            Shape { components, frozen, preloading, rules: fitting, hot, hot_sparse }
        });
        id as ShapeId
    }
}
