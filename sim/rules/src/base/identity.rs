//! What an entity is, and whose side it is on.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Definition, Key, Neighbour, Registry, Turn};
use throng_schema::{
    Audience, Pose,
    perception::{Senses, Veil},
};

use crate::base::{
    faction::{self, FactionDef, Stance},
    labels::Labels,
};

/// What an entity is called. Neighbours can observe it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    kind: Arc<str>,
    name: Arc<str>,
    faction: Arc<str>,
    /// Compared in place of the text, which is elsewhere in memory.
    side: Key<FactionDef>,
    /// Kept here, since whoever asks for them has looked this component up already.
    labels: Option<Arc<Labels>>,
}

impl Identity {
    /// `kind` is the resource that it was made from, such as `mob.dog`.
    pub fn new(kind: &str, name: &str, faction: &str) -> Self {
        Self {
            kind: kind.into(),
            name: name.into(),
            faction: faction.into(),
            side: Key::new(faction),
            labels: None,
        }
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
        match (&self.labels, &other.labels) {
            (Some(ours), Some(theirs)) if ours.is_rival(theirs) => Stance::Hostile,
            _ => faction::stance(content, self.side, other.side),
        }
    }

    /// The same, unless the two can do nothing to each other: one is in a phase that the other lacks, or is invisible
    /// to it, or they are no friends and one is in a safe zone.
    #[inline]
    pub(crate) fn stance_if_met(&self, other: &Self, content: &Content) -> Option<Stance> {
        let stance = self.stance(other, content);
        let meets = |a: &Self, b: &Self| {
            b.labels.as_ref().is_none_or(|labels| {
                a.senses().has_group_of(&labels.veil) && (!labels.is_safe || stance == Stance::Friendly)
            })
        };
        (meets(self, other) && meets(other, self)).then_some(stance)
    }

    /// Whether it perceives another entity from that pose, as far as stealth, invisibility and phases go.
    #[inline]
    pub fn perceives(&self, pose: Pose, other: &Neighbour<'_>) -> bool {
        let veil = other.get::<Self>().and_then(Self::veil);
        veil.is_none_or(|veil| self.senses().perceives(pose, veil, other.position()))
    }

    fn senses(&self) -> &Senses {
        self.labels.as_ref().map_or(const { &Senses::PLAIN }, |labels| &labels.senses)
    }

    pub(crate) fn veil(&self) -> Option<&Veil> {
        self.labels.as_ref()?.veil()
    }

    pub(crate) fn labels(&self) -> Option<&Labels> {
        self.labels.as_deref()
    }

    /// Changes the labels of the entity whose turn it is.
    pub(crate) fn relabel(&mut self, turn: &Turn<'_>, edit: impl FnOnce(&mut Labels)) {
        self.edit_labels(turn.id().to_bits(), edit);
    }

    fn edit_labels(&mut self, principal: u64, edit: impl FnOnce(&mut Labels)) {
        let mut labels = self.labels().cloned().unwrap_or(Labels { principal, ..Labels::default() });
        edit(&mut labels);
        self.labels = labels.settled().map(Arc::new);
    }

    /// For one that is yet to be born.
    pub(crate) fn labelled(mut self, edit: impl FnOnce(&mut Labels)) -> Self {
        self.edit_labels(0, edit);
        self
    }

    /// Of something that it sends out, such as a missile. That is on its side, and as hidden as it is.
    pub(crate) fn sending(&self, kind: &str, name: &str) -> Self {
        Self { kind: format!("{kind}.{name}").into(), name: name.into(), ..self.clone() }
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
        .optional_field("rivalry", Audience::Everyone, |identity| identity.labels()?.rivalry())
        .optional_field("veil", Audience::Owner, |identity| identity.veil().copied())
        .optional_field("senses", Audience::Owner, |identity| Some(identity.labels()?.senses.clone()))
        .observed();
}
