//! Portals. A player takes one by a command, so nobody falls into one or bounces between two.

use bevy_ecs::component::Component;
use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{
    Blueprint, Check, ContentError, Definition, Key, MapDef, Registry, Reloaded, Turn, limits::NAME_BYTES,
};
use throng_schema::{Delivery, EntityId, Pose, record};

use crate::{
    base::{
        checks, conduct,
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
    },
    combat::fighting::Combat,
};

/// A way to another map, or across this one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PortalDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// The map that it stands on.
    map: Key<MapDef>,
    /// Where it stands.
    #[schemars(with = "[f32; 3]")]
    at: Vec3,
    /// The map that it leads to.
    to: Key<MapDef>,
    /// Where it leads. Without this, to that map's entry.
    #[schemars(with = "Option<[f32; 3]>")]
    arrive: Option<Vec3>,
}

impl Definition for PortalDef {
    const KIND: &'static str = "portal";
    const PUBLIC: &'static [&'static str] = &["name", "map", "at", "to"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        check.refers("to", self.to);
    }
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Portal {
    key: Key<PortalDef>,
    at: Vec3,
}

record! {
    #[derive(Deserialize)]
    struct Travel { portal: EntityId }
}

fn travel(turn: &mut Turn<'_>, health: &Health, combat: &Combat, portal: EntityId) -> Result<(), Refusal> {
    let (map, key) = (turn.map(), conduct::at_hand(turn, health, portal)?.get().and_then(Identity::key));
    let def: &PortalDef = key.and_then(|key| map.content().get(key)).ok_or(refusal::NO_PORTAL)?;
    if combat.is_fighting(turn.tick()) {
        return Err(refusal::IN_A_FIGHT);
    }
    match map.locate(def.arrive).ok().filter(|_| def.to == map.key()) {
        Some(spot) => turn.teleport(Pose { position: spot.position, ..turn.pose() }),
        None => turn.travel(map.content().name(def.to).unwrap_or_default(), def.arrive),
    }
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<PortalDef>();
    registry.component::<Portal>("portal");
    registry.command::<Travel>("travel", Delivery::Stream);

    registry.on_start(|map| {
        let content = map.content();
        let arrivals = content.all::<PortalDef>().filter(|(_, def)| def.to == map.key()).map(|(key, def)| {
            map.locate(def.arrive).map(|_| None).map_err(|cause| content.error(key, "arrive", cause))
        });
        let portals = content.all::<PortalDef>().filter(|(_, def)| def.map == map.key()).map(|(key, def)| {
            let spot = map.locate(Some(def.at)).map_err(|cause| content.error(key, "at", cause))?;
            let (bare, portal) =
                (Blueprint::at(Pose { position: spot.position, facing: 0 }), Portal { key, at: def.at });
            let identity = Identity::of(content, key, def.name.as_deref(), "");
            Ok(Some(bare.labelled(&("portal", portal)).with(portal).with(identity)))
        });
        Ok(ContentError::all(arrivals.chain(portals))?.into_iter().flatten().collect())
    });

    registry.on_message::<Reloaded, &Portal>("follow_portal", |turn, _, _, portal| {
        if turn
            .map()
            .content()
            .get(portal.key)
            .is_none_or(|def| def.map != turn.map().key() || def.at != portal.at)
        {
            turn.despawn();
        }
        Ok(())
    });
    registry.on_command::<Travel, (&Health, &Combat)>(
        "travel",
        |turn, Travel { portal }, (health, combat)| {
            let result = travel(turn, health, combat, portal);
            conduct::answer(turn, "travel", result)
        },
    );
}
