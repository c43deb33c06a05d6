//! What an entity is, and whose side it is on.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::Audience;

use crate::{Key, Registry};

/// What an entity is called. Neighbours can observe it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    kind: Arc<str>,
    name: Arc<str>,
    faction: Arc<str>,
    /// Compared in place of the text, which is elsewhere in memory.
    side: Key<()>,
}

impl Identity {
    /// `kind` is the resource that it was made from, such as `mob.dog`.
    pub fn new(kind: &str, name: &str, faction: &str) -> Self {
        Self { kind: kind.into(), name: name.into(), faction: faction.into(), side: Key::new(faction) }
    }

    /// The resource that it was made from.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// What players call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its side.
    pub fn faction(&self) -> &str {
        &self.faction
    }

    pub(super) fn is_hostile_to(&self, other: &Self) -> bool {
        self.side != other.side
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry
        .component::<Identity>("identity")
        .field("kind", Audience::Everyone, |identity| identity.kind.clone())
        .field("name", Audience::Everyone, |identity| identity.name.clone())
        .field("faction", Audience::Everyone, |identity| identity.faction.clone())
        .observed();
}
