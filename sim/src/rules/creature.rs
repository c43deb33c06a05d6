//! Avatars and mobs: their content, and the components that they are made of.

use std::collections::BTreeMap;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::Pose;
use throng_terrain::Spot;

use super::{
    Experience, Health, Identity, LONGEST, Purse, School, SpellDef, casting::Caster, health::Resistances,
    movement, pathing::Legs, respawn::Revival, wander::Wander,
};
use crate::{
    Blueprint, Check, Definition, Key, Map, RealmDef, Registry,
    limits::{NAME_BYTES, SPEED},
};

/// `[avatar.NAME]`: what a player can play.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AvatarDef {
    faction: String,
    health: u32,
    speed: f32,
    #[serde(default)]
    resistances: BTreeMap<Key<School>, i32>,
    #[serde(default)]
    spells: Vec<Key<SpellDef>>,
    respawn: f32,
}

/// `[mob.NAME]`: a creature that the server plays.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MobDef {
    name: Option<String>,
    faction: String,
    health: u32,
    pub(super) speed: f32,
    #[serde(default)]
    resistances: BTreeMap<Key<School>, i32>,
    #[serde(default)]
    pub(super) spells: Vec<Key<SpellDef>>,
    pub(super) stroll_speed: f32,
    pub(super) wander_radius: f32,
    pub(super) wake_radius: f32,
    pub(super) notice_radius: f32,
    pub(super) leash_radius: f32,
    pub(super) corpse: f32,
    #[serde(default)]
    pub(super) gold: u32,
    #[serde(default)]
    pub(super) experience: u32,
}

/// What avatars and mobs have in common. Serde cannot flatten it into both and still refuse unknown fields.
struct Body<'a> {
    faction: &'a str,
    health: u32,
    speed: f32,
    resistances: &'a BTreeMap<Key<School>, i32>,
    spells: &'a [Key<SpellDef>],
}

impl Body<'_> {
    fn check(&self, check: &mut Check<'_>) {
        check_name(check, "faction", self.faction);
        check.range("health", self.health, 1..=u32::MAX);
        check.range("speed", self.speed, 0.0..=SPEED);
        for (&school, &percent) in self.resistances {
            check.refers("resistances", school);
            check.range("resistances", percent, -1000..=100);
        }
        self.spells.iter().for_each(|&spell| check.refers("spells", spell));
    }

    fn add_to(&self, blueprint: Blueprint, kind: &str, name: &str) -> Blueprint {
        blueprint
            .with(Identity::new(kind, name, self.faction))
            .with(Health::new(self.health))
            .with(Resistances(self.resistances.clone()))
            .with(Caster::new(self.spells))
    }
}

fn check_name(check: &mut Check<'_>, field: &str, name: &str) {
    if name.len() > NAME_BYTES {
        check.fail(field, format!("it has {} bytes, and the limit is {NAME_BYTES}", name.len()));
    }
}

impl AvatarDef {
    fn body(&self) -> Body<'_> {
        let Self { faction, health, speed, resistances, spells, .. } = self;
        Body { faction, health: *health, speed: *speed, resistances, spells }
    }
}

impl Definition for AvatarDef {
    const KIND: &'static str = "avatar";

    fn check(&self, check: &mut Check<'_>) {
        self.body().check(check);
        check.range("respawn", self.respawn, 0.0..=LONGEST);
    }
}

impl MobDef {
    fn body(&self) -> Body<'_> {
        let Self { faction, health, speed, resistances, spells, .. } = self;
        Body { faction, health: *health, speed: *speed, resistances, spells }
    }
}

impl Definition for MobDef {
    const KIND: &'static str = "mob";

    fn check(&self, check: &mut Check<'_>) {
        self.body().check(check);
        check_name(check, "name", self.name.as_deref().unwrap_or_default());
        check.range("stroll_speed", self.stroll_speed, 0.0..=SPEED / super::wander::STRIDE as f32);
        check.range("wander_radius", self.wander_radius, 0.0..=1000.0);
        check.range("wake_radius", self.wake_radius, 0.0..=1000.0);
        check.range("notice_radius", self.notice_radius, 0.0..=self.wake_radius);
        check.range("leash_radius", self.leash_radius, self.wander_radius..=16_384.0);
        check.range("corpse", self.corpse, 0.0..=LONGEST);
    }
}

/// A living mob.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Mob {
    key: Key<MobDef>,
    pub(super) home: Spot,
}

impl Mob {
    pub(super) fn def<'a>(&self, map: &'a Map) -> Result<&'a MobDef, &'static str> {
        map.content().get(self.key).ok_or("its kind of mob is not in the content")
    }

    pub(super) fn blueprint(
        map: &Map,
        key: Key<MobDef>,
        home: Spot,
        facing: u16,
    ) -> Result<Blueprint, &'static str> {
        let mob = Self { key, home };
        let (def, kind) = (mob.def(map)?, map.content().name(key).unwrap_or_default());
        let bare = Blueprint::at(Pose { position: home.position, facing });
        let body = def.body().add_to(bare, &format!("mob.{kind}"), def.name.as_deref().unwrap_or(kind));
        Ok(body.with(mob).with(Legs::at(home)).with(Wander::default()))
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry.content::<AvatarDef>();
    registry.content::<MobDef>();
    registry.component::<Mob>("mob");

    registry.on_load(|content| {
        let name = content.get(RealmDef::key()).map_or("", RealmDef::avatar);
        let missing =
            || content.error(RealmDef::key(), "avatar", format!("there is no avatar called `{name}`"));
        content.get(Key::<AvatarDef>::new(name)).map(drop).ok_or_else(missing)
    });

    registry.on_join(|joining, bare| {
        let def = joining.map.content().get(Key::<AvatarDef>::new(joining.avatar));
        let def = def.ok_or_else(|| format!("there is no avatar called `{}`", joining.avatar))?;
        let body = def.body().add_to(bare, &format!("avatar.{}", joining.avatar), joining.name);
        Ok(movement::add_to(body, joining.spot, def.speed)
            .with(Revival::after(joining.map.ticks(def.respawn)))
            .with(Purse::holding(joining.holdings))
            .with(Experience::default()))
    });
}
