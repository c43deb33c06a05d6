//! A mob in a fight: it chases and attacks one enemy, and goes home when that is hopeless.

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use throng_schema::{EntityId, Tick};

use super::{
    Damage, Health, Identity,
    casting::{Caster, is_foe, reach},
    creature::Mob,
    pathing::Legs,
};
use crate::{Outcome, Registry, Turn};

/// The work of a search is bounded, and so is how often one mob searches.
const REPLAN_TICKS: Tick = 10;
/// How long it waits for an enemy that no path leads to.
const PATIENCE_SECONDS: f32 = 5.0;
/// One that has not walked home by then is put there.
const HOMING_SECONDS: f32 = 30.0;
/// It closes in to this share of its shortest range, so that a step back does not spoil its blow.
const CLOSE: f32 = 0.8;

/// The states of a mob are stored sparsely, so that a change does not move all its other components.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Chase {
    target: EntityId,
    replan: Tick,
    /// When it could last reach its target, or walk there.
    hopeful: Tick,
}

/// It is immune on the way, or a player out of its reach could kill it at leisure.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Homing {
    deadline: Tick,
    replan: Tick,
}

/// Whether a mob is chasing, and whether it is going home.
pub(super) type Busy = (Has<Chase>, Has<Homing>);

pub(super) fn begin(turn: &mut Turn<'_>, target: EntityId) {
    turn.insert(Chase { target, replan: 0, hopeful: turn.tick() });
    turn.wake_at(0);
}

fn chase(
    turn: &mut Turn<'_>,
    mob: &Mob,
    me: &Identity,
    chase: &mut Chase,
    legs: &mut Legs,
    caster: &mut Caster,
) -> Outcome {
    let (map, now) = (turn.map(), turn.tick());
    let def = mob.def(map)?;
    turn.wake_at(0);
    let leashed = turn.pose().position.distance(mob.home.position) > def.leash_radius;
    let hopeless = now > chase.hopeful + map.ticks(PATIENCE_SECONDS);
    let Some(target) = turn.see(chase.target).filter(|target| is_foe(me, target) && !leashed && !hopeless)
    else {
        turn.remove::<Chase>();
        turn.insert(Homing { deadline: now + map.ticks(HOMING_SECONDS), replan: 0 });
        return Ok(());
    };
    // An area spell would succeed with nobody in reach, and keep it hopeful for ever.
    let usable = def.spells.iter().copied().filter(|&spell| caster.is_ready(spell, now)).find(|&spell| {
        map.content().get(spell).is_some_and(|spell| reach(turn, &target, spell.range).is_ok())
    });
    if usable.is_some_and(|spell| caster.cast(turn, me, spell, Some(chase.target)).is_ok()) {
        chase.hopeful = now;
    }
    let range = def.spells.iter().filter_map(|&spell| Some(map.content().get(spell)?.range)).reduce(f32::min);
    if reach(turn, &target, range.unwrap_or(2.0) * CLOSE).is_ok() {
        chase.hopeful = now;
        return Ok(());
    }
    if now >= chase.replan {
        chase.replan = now + REPLAN_TICKS;
        if legs.plan(turn, target.position())? {
            chase.hopeful = now;
        }
    }
    Ok(legs.follow(turn, def.speed)?)
}

fn go_home(
    turn: &mut Turn<'_>,
    mob: &Mob,
    homing: &mut Homing,
    legs: &mut Legs,
    health: &mut Health,
) -> Outcome {
    let home = mob.home.position;
    turn.wake_at(0);
    health.immune = turn.pose().position.distance(home) > 0.5;
    if !health.immune {
        health.set(health.max());
        turn.remove::<Homing>();
    } else if turn.tick() >= homing.deadline {
        turn.teleport(throng_schema::Pose { position: home, ..turn.pose() });
    } else {
        if homing.replan == 0 || !legs.has_path() && turn.tick() >= homing.replan {
            homing.replan = turn.tick() + REPLAN_TICKS;
            legs.plan(turn, home)?;
        }
        legs.follow(turn, mob.def(turn.map())?.speed)?;
    }
    Ok(())
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Chase>("chase");
    registry.component::<Homing>("homing");

    registry.on_message::<Damage, (&Mob, Busy)>("retaliate", |turn, _, damage, (_, busy)| {
        if busy == (false, false) {
            begin(turn, damage.attacker);
        }
        Ok(())
    });
    registry.rule::<(&Mob, &Identity, &mut Chase, &mut Legs, &mut Caster)>(
        "chase",
        |turn, (mob, me, mut state, mut legs, mut caster)| {
            chase(turn, mob, me, &mut state, &mut legs, &mut caster)
        },
    );
    registry.rule::<(&Mob, &mut Homing, &mut Legs, &mut Health)>(
        "go_home",
        |turn, (mob, mut homing, mut legs, mut health)| {
            go_home(turn, mob, &mut homing, &mut legs, &mut health)
        },
    );
}
