//! Spawners: hidden entities that keep a number of mobs alive around a point.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{Pose, Tick};
use throng_terrain::Spot;

use super::{LONGEST, MobDef, creature::Mob};
use crate::{Blueprint, Check, ChildGone, Definition, Key, MapDef, Registry, limits::OUTPUTS};

/// `[spawn.NAME]`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpawnDef {
    map: Key<MapDef>,
    mob: Key<MobDef>,
    #[schemars(with = "Option<[f32; 3]>")]
    at: Option<Vec3>,
    radius: f32,
    count: u32,
    #[serde(default = "SpawnDef::respawn")]
    respawn: f32,
}

impl SpawnDef {
    fn respawn() -> f32 {
        5.0
    }
}

impl Definition for SpawnDef {
    const KIND: &'static str = "spawn";

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        check.refers("mob", self.mob);
        let range = check.content().get(self.map).map_or(f32::MAX, MapDef::interaction_range);
        check.range("radius", self.radius, 0.0..=range);
        check.range("count", self.count, 0..=OUTPUTS / 4);
        check.range("respawn", self.respawn, 0.0..=LONGEST);
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Spawner {
    mob: Key<MobDef>,
    centre: Spot,
    radius: f32,
    delay: Tick,
    /// When each missing mob is due, soonest first.
    due: Vec<Tick>,
}

pub(super) fn register(registry: &mut Registry) {
    registry.content::<SpawnDef>();
    registry.component::<Spawner>("spawner");

    registry.on_start(|map| {
        let spawns = map.content().all::<SpawnDef>().filter(|(_, def)| def.map == map.key());
        let blueprints = spawns.map(|(key, &SpawnDef { mob, at, radius, count, respawn, .. })| {
            let centre = map.locate(at).map_err(|cause| map.content().error(key, "at", cause))?;
            let spawner =
                Spawner { mob, centre, radius, delay: map.ticks(respawn), due: vec![0; count as usize] };
            Ok(Blueprint::at(Pose { position: centre.position, facing: 0 }).hidden().with(spawner))
        });
        blueprints.collect()
    });

    registry.on_message::<ChildGone, &mut Spawner>("miss_mob", |turn, _, _, mut spawner| {
        let due = turn.tick() + spawner.delay;
        spawner.due.push(due);
        Ok(())
    });

    registry.rule::<&mut Spawner>("spawn", |turn, mut spawner| {
        let (map, ripe) = (turn.map(), spawner.due.partition_point(|&due| due <= turn.tick()));
        for _ in 0..ripe {
            let mut dice = turn.dice("spawn");
            let home = map.terrain().scatter(spawner.centre, spawner.radius, dice.pair());
            turn.spawn_child(Mob::blueprint(map, spawner.mob, home, dice.bits() as u16)?);
        }
        spawner.due.drain(..ripe);
        if let Some(&next) = spawner.due.first() {
            turn.wake_at(next);
        }
        Ok(())
    });
}
