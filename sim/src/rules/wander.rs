//! A mob at peace: it strolls and rests while a player is near, sleeps otherwise, and notices enemies.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, Tick};

use super::{
    Identity, MobDef,
    casting::{is_foe, reach},
    chase::{self, Busy},
    creature::Mob,
    pathing::Legs,
};
use crate::{Outcome, Registry, Turn};

/// A stroll moves once in this many ticks. Nothing hangs on it, clients smooth it, and most of a
/// world's mobs are strolling.
pub(super) const STRIDE: Tick = 3;
const REST_SECONDS: [f32; 2] = [2.0, 6.0];
/// Sight is tested for this many of the nearest enemies.
const GLANCES: usize = 8;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(super) struct Wander {
    /// When it next takes a stride or ends its rest.
    due: Tick,
    goal: Option<Vec2>,
}

fn noticed(turn: &Turn<'_>, def: &MobDef, me: &Identity) -> Option<EntityId> {
    let foes = turn.players_within(def.notice_radius).into_iter().filter(|player| is_foe(me, player));
    foes.take(GLANCES).find(|foe| reach(turn, foe, def.notice_radius).is_ok()).map(|foe| foe.id())
}

fn wander(turn: &mut Turn<'_>, mob: &Mob, me: &Identity, wander: &mut Wander, legs: &mut Legs) -> Outcome {
    let (map, now, birthplace) = (turn.map(), turn.tick(), turn.id().birthplace());
    let def = mob.def(map)?;
    if let Some(foe) = noticed(turn, def, me) {
        chase::begin(turn, foe);
        return Ok(());
    }
    // Mobs of one birthplace lie together in memory, so they stride in the same ticks.
    let beat =
        |tick: Tick| tick + (STRIDE - (tick + Tick::from(birthplace.x + birthplace.z)) % STRIDE) % STRIDE;
    if now >= wander.due {
        if wander.goal.is_none() {
            if !turn.is_player_within(def.wake_radius) {
                turn.wake_near_player(def.wake_radius);
                return Ok(());
            }
            let goal = map.terrain().scatter(mob.home, def.wander_radius, turn.dice("stroll").pair());
            wander.goal = Some(goal.position.xz());
        }
        let stride = def.stroll_speed * STRIDE as f32 / f32::from(map.tick_hz());
        wander.due = beat(now + STRIDE);
        // It has arrived, or a wall is in the way. A stroll is not worth a search for a path.
        if legs.stride(turn, wander.goal.unwrap_or_default(), stride)? <= stride * 0.9 {
            let [least, most] = REST_SECONDS;
            *wander = Wander {
                due: now + map.ticks(least + turn.dice("rest").unit() * (most - least)),
                goal: None,
            };
        }
    }
    turn.wake_at(wander.due);
    if wander.goal.is_none() {
        turn.wake_near_player(def.notice_radius);
    }
    Ok(())
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Wander>("wander");
    registry.rule::<(Busy, &Mob, &Identity, &mut Wander, &mut Legs)>(
        "wander",
        |turn, (busy, mob, me, mut state, mut legs)| {
            if busy == (false, false) { wander(turn, mob, me, &mut state, &mut legs) } else { Ok(()) }
        },
    );
}
