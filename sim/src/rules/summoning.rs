//! Mobs that an effect calls up for one fight.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::EntityId;

use super::{MobDef, chase::Chase, leash::Homing, mob::Mob};
use crate::{Key, Outcome, Registry, Turn};

/// How far from the summoner they appear.
const RADIUS: f32 = 3.0;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Summoned;

pub(super) fn summon(turn: &mut Turn<'_>, mob: Key<MobDef>, count: u32, enemy: EntityId) -> Outcome {
    let map = turn.map();
    let Some(centre) = map.terrain().locate(turn.pose().position, 2.0) else { return Ok(()) };
    for _ in 0..count {
        let home = map.terrain().scatter(
            centre,
            RADIUS.min(map.interaction_range() / 2.0),
            turn.dice("summon").pair(),
        );
        let blueprint = Mob::blueprint(map, mob, home, turn.pose().facing)?;
        turn.spawn(blueprint.with(Summoned).with(Chase::after(enemy, turn.tick(), false)));
    }
    Ok(())
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Summoned>("summoned");

    registry.rule::<(&Summoned, &Homing)>("vanish", |turn, _| {
        turn.despawn();
        Ok(())
    });
}
