//! What avatars and mobs have in common.

use bevy_ecs::component::Component;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_schema::{
    Audience,
    priority::{Fact, Priorities},
};

use super::{
    AvatarDef, Caster, Combat, MobDef, SpellDef,
    buffs::Buffs,
    checks,
    faction::{self, FactionDef},
    limits::SPELLS,
    stats::{self, Amounts, Resistances, Restat},
};
use crate::{Blueprint, Check, Content, Key, Registry, Reloaded, limits::SPEED};

/// The fields that both kinds have. Serde cannot flatten them into each and still refuse unknown fields.
pub(super) struct Kit<'a> {
    pub(super) faction: Key<FactionDef>,
    pub(super) health: u32,
    pub(super) mana: u32,
    pub(super) speed: f32,
    pub(super) stats: &'a Amounts,
    pub(super) per_level: Option<&'a Amounts>,
    pub(super) resistances: &'a Resistances,
    pub(super) spells: &'a [Key<SpellDef>],
    pub(super) priorities: &'a Priorities,
}

/// A line of a priority list.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it describes a type of the schema crate, which clients link")]
pub(super) struct Priority {
    /// The spell to cast.
    spell: String,
    /// Whom to cast it on: `target`, `self` or `ally`, who is the most hurt friend nearby.
    on: Option<String>,
    /// A condition, such as `target.health < 30 and not target.buff.burning`.
    when: Option<String>,
}

impl Kit<'_> {
    pub(super) fn check(&self, check: &mut Check<'_>) {
        faction::check(check, self.faction);
        check.range("health", self.health, 1..=u32::MAX);
        check.range("speed", self.speed, 0.0..=SPEED);
        self.stats.check(check, "stats");
        self.per_level.iter().for_each(|growth| growth.check(check, "per_level"));
        stats::check_resistances(check, self.resistances);
        checks::count(check, "spells", self.spells.len(), SPELLS);
        self.spells.iter().for_each(|&spell| check.refers("spells", spell));
        checks::count(check, "priorities", self.priorities.lines().len(), SPELLS);
        for (index, line) in self.priorities.lines().iter().enumerate() {
            let (spell, when) = (format!("priorities.{index}.spell"), format!("priorities.{index}.when"));
            check.refers(&spell, Key::<SpellDef>::new(&line.spell));
            if check.content().contains("spell", &line.spell) && !self.spells.contains(&Key::new(&line.spell))
            {
                check.fail(&spell, format!("`{}` is not among its spells", line.spell));
            }
            for fact in line.facts() {
                match fact {
                    Fact::Stacks(_, name) | Fact::Remaining(_, name) => {
                        checks::mentions(check, &when, "buff", name)
                    }
                    Fact::Cooldown(name) => checks::mentions(check, &when, "spell", name),
                    _ => {}
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Origin {
    Avatar(Key<AvatarDef>),
    Mob(Key<MobDef>),
}

/// An avatar's or a mob's kind and level. All else about its kind is read from the content when it is
/// needed, so a reload reaches the living.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub(super) origin: Origin,
    pub(super) level: u16,
}

impl Body {
    /// Its level, from 1.
    pub fn level(&self) -> u16 {
        self.level
    }

    pub(super) fn is_avatar(&self) -> bool {
        matches!(self.origin, Origin::Avatar(_))
    }

    pub(super) fn class<'a>(&self, content: &'a Content) -> Option<&'a AvatarDef> {
        if let Origin::Avatar(key) = self.origin { content.get(key) } else { None }
    }

    pub(super) fn breed<'a>(&self, content: &'a Content) -> Option<&'a MobDef> {
        if let Origin::Mob(key) = self.origin { content.get(key) } else { None }
    }

    pub(super) fn is_boss(&self, content: &Content) -> bool {
        self.breed(content).is_some_and(|def| def.boss)
    }

    pub(super) fn kit<'a>(&self, content: &'a Content) -> Option<Kit<'a>> {
        self.class(content).map(AvatarDef::kit).or_else(|| self.breed(content).map(MobDef::kit))
    }

    pub(super) fn add_to(self, blueprint: Blueprint) -> Blueprint {
        blueprint.with(self).with(Buffs::default()).with(Caster::default()).with(Combat::default())
    }
}

pub(super) fn register(registry: &mut Registry) {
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
    super::mob::register(registry);
}
