//! Spawners: hidden entities that keep a number of mobs or objects around a point.

use bevy_ecs::component::Component;
use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{
    Blueprint, Check, ChildGone, ContentError, Definition, Key, Map, MapDef, Registry, Reloaded,
    limits::OUTPUTS,
};
use throng_schema::{Pose, Tick};
use throng_terrain::Spot;

use crate::{
    ai::{
        mob::Mob,
        patrol::{Patrol, RouteDef},
        wander::Wander,
    },
    base::{exact_time::ExactTime, limits::LONGEST, points::Remainder},
    definitions::mob::MobDef,
    items::loot::{self, ObjectDef},
};

/// Where mobs, chests or plants appear, and appear again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpawnDef {
    /// Its map.
    map: Key<MapDef>,
    /// The mob that it makes.
    mob: Option<Key<MobDef>>,
    /// Or the object.
    object: Option<Key<ObjectDef>>,
    /// Its centre. Without one, the map's entry.
    #[schemars(with = "Option<[f32; 3]>")]
    at: Option<Vec3>,
    /// Each appears at a random spot within this, which is a mob's home.
    #[serde(default)]
    radius: f32,
    /// How many there are at once.
    #[serde(default = "one")]
    count: u32,
    /// Seconds from a death, or from an object being emptied, to the next one.
    #[serde(default = "five")]
    respawn: f32,
    /// Its mobs walk this, and do not wander.
    route: Option<Key<RouteDef>>,
}

fn one() -> u32 {
    1
}

fn five() -> f32 {
    5.0
}

impl Definition for SpawnDef {
    const KIND: &'static str = "spawn";
    const PUBLIC: &'static [&'static str] = &["map", "mob", "object", "at", "radius"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        match (self.mob, self.object) {
            (Some(mob), None) => check.refers("mob", mob),
            (None, Some(object)) => check.refers("object", object),
            _ => check.fail("", "a spawn has either a mob or an object"),
        }
        let range = check.content().get(self.map).map_or(f32::MAX, MapDef::interaction_range);
        check.range("radius", self.radius, 0.0..=range);
        check.range("count", self.count, 0..=OUTPUTS / 4);
        check.range("respawn", self.respawn, 0.0..=LONGEST);
        if let Some(route) = self.route {
            check.refers("route", route);
            if check.content().get(route).is_some_and(|route| route.map != self.map) {
                check.fail("route", "it is on another map");
            }
        }
    }
}

/// On a spawner and on all that it makes. When a reload removes or moves the spawn, they go.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Placed {
    spawn: Key<SpawnDef>,
    at: Option<Vec3>,
}

impl Placed {
    fn def<'a>(&self, map: &'a Map) -> Option<&'a SpawnDef> {
        map.content().get(self.spawn).filter(|def| def.map == map.key() && def.at == self.at)
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Spawner {
    centre: Spot,
    alive: u32,
    /// When each that has gone is due again.
    due: Vec<Tick>,
    remainder: Remainder,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<SpawnDef>();
    registry.component::<Placed>("placed");
    registry.component::<Spawner>("spawner");

    registry.on_start(|map| {
        let spawns = map.content().all::<SpawnDef>().filter(|(_, def)| def.map == map.key());
        let blueprints = spawns.map(|(spawn, &SpawnDef { at, .. })| {
            let centre = map.locate(at).map_err(|cause| map.content().error(spawn, "at", cause))?;
            let (bare, placed) =
                (Blueprint::at(Pose { position: centre.position, facing: 0 }), Placed { spawn, at });
            Ok(bare.hidden().labelled(&("spawn", placed)).with(placed).with(Spawner {
                centre,
                alive: 0,
                due: Vec::new(),
                remainder: Remainder::default(),
            }))
        });
        ContentError::all(blueprints)
    });

    registry.on_message::<Reloaded, &Placed>("follow_spawn", |turn, _, _, placed| {
        if placed.def(turn.map()).is_none() {
            turn.despawn();
        }
        Ok(())
    });

    registry.on_message::<ChildGone, (&mut Spawner, &Placed)>(
        "miss_child",
        |turn, _, _, (mut spawner, placed)| {
            let wait = ExactTime::span(turn.map(), placed.def(turn.map()).map_or(0.0, |def| def.respawn));
            // It went in the tick before this message.
            let due = turn.tick() - 1 + wait.round(&mut spawner.remainder);
            spawner.alive = spawner.alive.saturating_sub(1);
            spawner.due.push(due);
            Ok(())
        },
    );

    registry.rule::<(&mut Spawner, &Placed)>("spawn", |turn, (mut spawner, placed)| {
        let (map, now) = (turn.map(), turn.tick());
        let def = placed.def(map).ok_or("its spawn is not in the content")?;
        spawner.due.retain(|&due| due > now);
        for _ in spawner.alive + spawner.due.len() as u32..def.count {
            let mut dice = turn.dice("spawn");
            let (home, facing) =
                (map.terrain().scatter(spawner.centre, def.radius, dice.pair()), dice.bits() as u16);
            let blueprint = match (def.mob, def.route, def.object) {
                (Some(mob), None, _) => Mob::blueprint(map, mob, home, facing)?,
                (Some(mob), Some(route), _) => {
                    Mob::blueprint(map, mob, home, facing)?.without::<Wander>().with(Patrol::along(route))
                }
                (None, _, object) => {
                    loot::object(map, object, Pose { position: home.position, facing }, &mut dice)?
                }
            };
            turn.spawn_child(blueprint.with(*placed));
            spawner.alive += 1;
        }
        spawner.due.iter().for_each(|&due| turn.wake_at(due));
        Ok(())
    });
}
