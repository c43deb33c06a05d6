//! An entity that is yet to be born.

use std::any::{TypeId, type_name};

use bevy_ecs::world::EntityWorldMut;
use serde::Serialize;
use throng_schema::{EntityId, Pose, encode};

use crate::{Registry, State, simulation::Role};

pub(super) type Edit = Box<dyn FnOnce(&mut EntityWorldMut<'_>) + Send + Sync>;

/// A pose and components. The entity's id is given at its birth.
#[must_use]
pub struct Blueprint {
    pub(super) pose: Pose,
    pub(super) hidden: bool,
    pub(super) parent: Option<EntityId>,
    pub(super) parts: Vec<(TypeId, &'static str, Edit)>,
    pub(super) label: Option<u64>,
    flaw: Option<String>,
}

impl Blueprint {
    /// An entity with no components.
    pub fn at(pose: Pose) -> Self {
        Self { pose, hidden: false, parent: None, parts: Vec::new(), label: None, flaw: None }
    }

    /// Adds a component, or replaces the one of that type.
    pub fn with<C: State>(mut self, component: C) -> Self {
        self.flaw = self.flaw.or_else(|| super::component::round_trip(&component).err());
        let insert: Edit = Box::new(|entity| {
            entity.insert(component);
        });
        self.parts.push((TypeId::of::<C>(), type_name::<C>(), insert));
        self
    }

    /// Takes a component out again.
    pub fn without<C: State>(mut self) -> Self {
        self.parts.retain(|part| part.0 != TypeId::of::<C>());
        self
    }

    /// No client and no neighbour sees it. It still gets mail.
    pub fn hidden(mut self) -> Self {
        self.hidden = true;
        self
    }

    /// Names one that a map begins with. When a reload brings a label that the map did not have, that
    /// entity is born in the running instances too.
    pub fn labelled(mut self, label: &impl Serialize) -> Self {
        self.label = Some(xxhash_rust::xxh3::xxh3_64(&encode(label)));
        self
    }

    pub(crate) fn check(&self, registry: &Registry) -> Result<(), String> {
        if let Some(flaw) = &self.flaw {
            return Err(flaw.clone());
        }
        if !self.pose.position.is_finite() {
            return Err(format!("an entity cannot be born at {}", self.pose.position));
        }
        // One that is not registered would be missing from snapshots.
        self.parts
            .iter()
            .try_for_each(|(id, name, _)| registry.index_of(Role::Component, *id, name).map(drop))
    }
}
