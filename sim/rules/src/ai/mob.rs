//! Mobs as content, and the components that one is made of.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Key, Map, Registry};
use throng_schema::Pose;
use throng_terrain::Spot;

use crate::{
    ai::{mob_script::Brain, threat::Threat, wander::Wander},
    base::{health::Health, identity::Identity},
    combat::{
        buffs::Buffs,
        creature::{Body, Origin},
        mana::Mana,
        stats::Stats,
    },
    definitions::{mob::MobDef, phase},
    movement::pathing::Legs,
};

/// A living mob.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Mob {
    key: Key<MobDef>,
    pub(crate) home: Spot,
}

impl Mob {
    pub(crate) fn def<'a>(&self, map: &'a Map) -> Result<&'a MobDef, &'static str> {
        map.content().get(self.key).ok_or("its kind of mob is not in the content")
    }

    pub(crate) fn new(key: Key<MobDef>, home: Spot) -> Self {
        Self { key, home }
    }

    fn body(&self, map: &Map) -> Result<Body, &'static str> {
        Ok(Body { origin: Origin::Mob(self.key), level: self.def(map)?.level })
    }

    /// Those that it is born with.
    pub(crate) fn stats(&self, map: &Map) -> Result<Stats, &'static str> {
        Ok(Stats::of(map.content(), &self.body(map)?, (None, None), &Buffs::default()).unwrap_or_default())
    }

    /// It is of its own faction, unless it is given one.
    pub(crate) fn identity(&self, map: &Map, faction: Option<&str>) -> Result<Identity, &'static str> {
        let (content, def) = (map.content(), self.def(map)?);
        let faction = faction.or(content.name(def.faction)).unwrap_or_default();
        Ok(phase::put_in(def.phase, Identity::of(content, self.key, def.name.as_deref(), faction)))
    }

    pub(crate) fn blueprint(
        map: &Map,
        key: Key<MobDef>,
        home: Spot,
        facing: u16,
    ) -> Result<Blueprint, &'static str> {
        let mob = Self { key, home };
        let (def, body, stats) = (mob.def(map)?, mob.body(map)?, mob.stats(map)?);
        let mut blueprint = body
            .add_to(Blueprint::at(Pose { position: home.position, facing }))
            .with(mob.identity(map, None)?)
            .with(Health::new(stats.most_health()))
            .with(mob)
            .with(Legs::at(home))
            .with(Threat::default())
            .with(Wander::default());
        if let Some(mana) = Mana::full(map, &stats) {
            blueprint = blueprint.with(mana);
        }
        if def.script.is_some() {
            blueprint = blueprint.with(Brain::default());
        }
        Ok(blueprint.with(stats))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<MobDef>();
    registry.component::<Mob>("mob");
}
