//! What avatars and mobs have in common.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Content, Key, Registry, Reloaded};
use throng_schema::Audience;

use crate::{
    combat::{buffs::Buffs, casting::Caster, fighting::Combat, stats::Restat},
    definitions::{class::AvatarDef, kit::Kit, mob::MobDef, spell::SpellDef},
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Origin {
    Avatar(Key<AvatarDef>),
    Mob(Key<MobDef>),
}

/// An avatar's or a mob's kind and level. All else about its kind is read from the content when it is
/// needed, so a reload reaches the living.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub(crate) origin: Origin,
    pub(crate) level: u16,
}

impl Body {
    /// Its level, from 1.
    pub fn level(&self) -> u16 {
        self.level
    }

    pub(crate) fn is_avatar(&self) -> bool {
        matches!(self.origin, Origin::Avatar(_))
    }

    pub(crate) fn class<'a>(&self, content: &'a Content) -> Option<&'a AvatarDef> {
        if let Origin::Avatar(key) = self.origin { content.get(key) } else { None }
    }

    pub(crate) fn breed<'a>(&self, content: &'a Content) -> Option<&'a MobDef> {
        if let Origin::Mob(key) = self.origin { content.get(key) } else { None }
    }

    pub(crate) fn is_boss(&self, content: &Content) -> bool {
        self.breed(content).is_some_and(|def| def.boss)
    }

    pub(crate) fn kit<'a>(&self, content: &'a Content) -> Option<Kit<'a>> {
        self.class(content).map(AvatarDef::kit).or_else(|| self.breed(content).map(MobDef::kit))
    }

    /// The rank of a spell that it casts at its level.
    pub(crate) fn rank<'a>(&self, content: &'a Content, spell: Key<SpellDef>) -> Option<&'a SpellDef> {
        Some(content.get(spell)?.rank(content, self.level))
    }

    pub(crate) fn add_to(self, blueprint: Blueprint) -> Blueprint {
        blueprint.with(self).with(Buffs::default()).with(Caster::default()).with(Combat::default())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Body>("body").field("level", Audience::Everyone, Body::level);

    registry.on_message::<Reloaded, &Body>("follow_kind", |turn, _, _, body| {
        // An avatar whose class is gone plays on with the stats that it has.
        if body.is_avatar() || body.kit(turn.map().content()).is_some() {
            turn.insert(Restat)
        } else {
            turn.despawn()
        }
        Ok(())
    });
}
