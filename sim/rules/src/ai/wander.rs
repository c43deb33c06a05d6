//! A mob at peace: it strolls and rests while a player is near, sleeps otherwise, and notices enemies.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_kernel::{Outcome, Registry, Turn};
use throng_schema::Tick;

use crate::{
    ai::{
        chase::{Chase, Occupied},
        mob::Mob,
    },
    base::{
        faction::Stance,
        identity::Identity,
        sight::{living_stance, reach},
    },
    definitions::mob::{MobDef, STRIDE},
    movement::pathing::Legs,
};

const REST_SECONDS: [f32; 2] = [2.0, 6.0];
/// Sight is tested for this many of the nearest enemies.
const GLANCES: usize = 8;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Wander {
    /// When it next takes a stride or ends its rest.
    due: Tick,
    goal: Option<Vec2>,
}

impl Wander {
    fn resting(turn: &mut Turn<'_>) -> Self {
        let [least, most] = REST_SECONDS;
        let rest = turn.map().ticks(least + turn.dice("rest").unit() * (most - least));
        Self { due: turn.tick() + rest, goal: None }
    }
}

/// Begins a fight with the nearest hostile player that it perceives and has in sight, if there is one.
#[inline]
pub(crate) fn notices(turn: &mut Turn<'_>, def: &MobDef, me: &Identity) -> bool {
    if def.passive || def.notice_radius == 0.0 {
        return false;
    }
    let (map, here, players) = (turn.map(), turn.pose().position, turn.players_within(def.notice_radius));
    let foes = players.iter().filter(|player| {
        living_stance(map, me, player) == Some(Stance::Hostile) && me.perceives(turn.pose(), player)
    });
    let foe = foes.take(GLANCES).find(|foe| reach(turn, here, foe.position(), def.notice_radius).is_ok());
    if let Some(foe) = foe {
        turn.insert(Chase::after(foe.id(), turn.tick(), true));
        turn.wake_at(0);
    }
    foe.is_some()
}

fn wander(turn: &mut Turn<'_>, mob: &Mob, me: &Identity, wander: &mut Wander, legs: &mut Legs) -> Outcome {
    let (map, now, birthplace) = (turn.map(), turn.tick(), turn.id().birthplace());
    let def = mob.def(map)?;
    if notices(turn, def, me) {
        return Ok(());
    }
    if def.wander_radius == 0.0 || def.stroll_speed == 0.0 {
        turn.wake_near_player(def.notice_radius);
        return Ok(());
    }
    // Mobs of one birthplace lie together in memory, so they stride in the same ticks.
    let beat =
        |tick: Tick| tick + (STRIDE - (tick + Tick::from(birthplace.x + birthplace.z)) % STRIDE) % STRIDE;
    // Strolls are the first thing that an overloaded map does without.
    if turn.is_overloaded() && now >= wander.due && turn.is_player_within(def.wake_radius) {
        *wander = Wander::resting(turn);
    } else if now >= wander.due {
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
            *wander = Wander::resting(turn);
        }
    }
    turn.wake_at(wander.due);
    if wander.goal.is_none() {
        turn.wake_near_player(def.notice_radius);
    }
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Wander>("wander");
    registry.rule::<(Occupied, &Mob, &Identity, &mut Wander, &mut Legs)>(
        "wander",
        |turn, (occupied, mob, me, mut state, mut legs)| {
            if occupied == (false, false) { wander(turn, mob, me, &mut state, &mut legs) } else { Ok(()) }
        },
    );
}
