//! What an entity is, and whose side it is on.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Definition, Key, Registry};
use throng_schema::Audience;

use crate::base::faction::{self, FactionDef, Stance};

/// What an entity is called. Neighbours can observe it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    kind: Arc<str>,
    name: Arc<str>,
    faction: Arc<str>,
    /// Compared in place of the text, which is elsewhere in memory.
    side: Key<FactionDef>,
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

    /// How it stands to another.
    #[inline]
    pub fn stance(&self, other: &Self, content: &Content) -> Stance {
        faction::stance(content, self.side, other.side)
    }

    /// The key of the resource that it was made from, if that is of kind `D`.
    pub fn key<D: Definition>(&self) -> Option<Key<D>> {
        self.kind.strip_prefix(D::KIND)?.strip_prefix('.').map(Key::new)
    }

    /// Of a resource, which may have a name for players.
    pub(crate) fn of<D: Definition>(
        content: &Content,
        key: Key<D>,
        name: Option<&str>,
        faction: &str,
    ) -> Self {
        let own = content.name(key).unwrap_or_default();
        Self::new(&format!("{}.{own}", D::KIND), name.unwrap_or(own), faction)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<FactionDef>();
    registry
        .component::<Identity>("identity")
        .field("kind", Audience::Everyone, |identity| identity.kind.clone())
        .field("name", Audience::Everyone, |identity| identity.name.clone())
        .field("faction", Audience::Everyone, |identity| identity.faction.clone())
        .observed();
}
