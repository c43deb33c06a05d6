//! Shapes: the sets of components that entities have. What depends only on that set is worked out once, so an
//! entity costs nothing for the components and the rules that are not its own.

use bevy_ecs::{archetype::Archetype, component::ComponentId};
use smallvec::SmallVec;

use super::component::Column;

/// A component's place in the registry.
pub(super) type ComponentIndex = u16;
/// The number of Bevy's archetype.
pub(super) type ShapeId = u32;
/// Whether a rule's query fits an archetype.
pub(super) type Matcher = Box<dyn Fn(&Archetype) -> bool + Send + Sync>;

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

#[derive(Default)]
struct Shape {
    /// Sorted.
    components: Box<[ComponentIndex]>,
    /// A bit for each rule of the awake that it fits.
    rules: SmallVec<[u64; 1]>,
    /// The round in which it was last noted, or 0 until it is known.
    noted: u64,
}

pub(super) struct Shapes {
    /// By Bevy's id, sorted.
    indices: Vec<(ComponentId, ComponentIndex)>,
    /// For the rules of the awake, in their order.
    matchers: Vec<Matcher>,
    all: Vec<Shape>,
    /// A bit for each of those rules that fits anyone who is awake.
    due: SmallVec<[u64; 1]>,
    round: u64,
}

impl Shapes {
    pub(super) fn new(columns: &[Box<dyn Column>], matchers: Vec<Matcher>) -> Self {
        let mut indices = Vec::from_iter(columns.iter().map(|column| column.id()).zip(0..));
        indices.sort_unstable();
        let due = SmallVec::from_elem(0, matchers.len().div_ceil(64));
        Self { indices, matchers, all: Vec::new(), due, round: 2 }
    }

    pub(super) fn of(&mut self, archetype: &Archetype) -> ShapeId {
        let id = archetype.id().index();
        self.all.resize_with(self.all.len().max(id + 1), Shape::default);
        if self.all[id].noted == 0 {
            let index = |id| Some(self.indices[self.indices.binary_search_by_key(&id, |it| it.0).ok()?].1);
            let mut components = Box::from_iter(archetype.iter_components().filter_map(index));
            components.sort_unstable();
            let word = |some: &[Matcher]| {
                some.iter().rev().fold(0, |bits, fits| bits << 1 | u64::from(fits(archetype)))
            };
            self.all[id] =
                Shape { components, rules: self.matchers.chunks(64).map(word).collect(), noted: 1 };
        }
        id as ShapeId
    }

    #[inline]
    pub(super) fn components(&self, shape: ShapeId) -> &[ComponentIndex] {
        &self.all[shape as usize].components
    }

    /// Begins a tick, in which nobody is awake yet.
    #[inline]
    pub(super) fn begin(&mut self) {
        self.round += 1;
        self.due.fill(0);
    }

    /// Notes that an entity of this shape is awake.
    #[inline]
    pub(super) fn note(&mut self, shape: ShapeId) {
        let shape = &mut self.all[shape as usize];
        if std::mem::replace(&mut shape.noted, self.round) != self.round {
            self.due.iter_mut().zip(&shape.rules).for_each(|(due, rules)| *due |= rules);
        }
    }

    #[inline]
    pub(super) fn fits(&self, shape: ShapeId, rule: usize) -> bool {
        self.all[shape as usize].rules[rule / 64] >> (rule % 64) & 1 == 1
    }

    /// The first rule of the awake, from this one on, that fits anyone who is.
    #[inline]
    pub(super) fn next_due(&self, from: usize) -> Option<usize> {
        let mut words = self.due.iter().enumerate().skip(from / 64);
        words.find_map(|(place, &word)| {
            let word = if place == from / 64 { word & u64::MAX << (from % 64) } else { word };
            (word != 0).then(|| place * 64 + word.trailing_zeros() as usize)
        })
    }
}
