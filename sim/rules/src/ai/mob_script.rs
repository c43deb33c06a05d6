//! A mob's script, which adds phases and speech to the fight that its priority list fights.

use std::collections::BTreeMap;

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use throng_kernel::{Fault, Key, Outcome, Registry, Reloaded, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    ai::{chase::Chase, mob::Mob, timers::Timers},
    base::{exact_time::ExactTime, health::Health},
    combat::{
        casting::{Wielder, WielderItem},
        effects::{Blow, Cause, Potency},
    },
    definitions::script::{Call, Hook, Script},
};

const THINK_SECONDS: f32 = 0.5;
/// A spell that a script asks for waits this long for the cast under way and for its cooldown.
const WAIT_SECONDS: f32 = 5.0;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Brain {
    /// It lasts for one fight.
    pub(super) memory: BTreeMap<String, i64>,
    /// When it next thinks, if it is in a fight.
    due: Option<ExactTime>,
}

impl Brain {
    fn think(
        &mut self,
        turn: &mut Turn<'_>,
        mob: &Mob,
        chase: Option<&Chase>,
        me: &mut WielderItem<'_, '_>,
    ) -> Outcome {
        let (map, now) = (turn.map(), turn.tick());
        let hook = match (self.due, chase) {
            _ if !me.health.is_alive() => Hook::Death,
            (None, Some(_)) => Hook::Fight,
            (Some(due), Some(_)) if now >= due.tick() => Hook::Think,
            (Some(_), None) => Hook::Reset,
            (due, _) => {
                due.into_iter().for_each(|due| turn.wake_at(due.tick()));
                return Ok(());
            }
        };
        if matches!(hook, Hook::Reset | Hook::Death) {
            turn.remove::<Timers>();
        }
        let mut call = prepare(turn, me, chase, chase.map_or(turn.id(), |chase| chase.target));
        call.0.memory = std::mem::take(&mut self.memory);
        let memory = mob.def(map)?.script.map(|script| perform(turn, me, call, script, hook)).transpose()?;
        let thought = self.due.filter(|due| due.tick() == now).unwrap_or(ExactTime::at(now));
        self.due = chase.map(|_| thought + ExactTime::span(map, THINK_SECONDS));
        if let Some(due) = self.due {
            self.memory = memory.unwrap_or_default();
            turn.wake_at(due.tick());
        }
        Ok(())
    }
}

/// A call of the entity's own script, and the blow for its target.
pub(super) fn prepare(
    turn: &Turn<'_>,
    me: &WielderItem<'_, '_>,
    chase: Option<&Chase>,
    target: EntityId,
) -> (Call, Blow) {
    let potency = Potency::of(turn.id(), me.stats);
    let target_health = turn.see(target).and_then(|it| it.get()).map_or(0.0, Health::percent);
    let mut call = Call::new(potency, me.health.percent(), target_health);
    call.level = me.body.level().into();
    call.seconds =
        chase.map_or(0, |chase| ((turn.tick() - chase.began) / Tick::from(turn.map().tick_hz())) as i64);
    (call, Blow::new(potency, Cause::Other, target))
}

/// Runs a hook, has a mob cast what it asks for, and returns what it remembers.
pub(super) fn perform(
    turn: &mut Turn<'_>,
    me: &mut WielderItem<'_, '_>,
    (mut call, blow): (Call, Blow),
    script: Key<Script>,
    hook: Hook,
) -> Result<BTreeMap<String, i64>, Fault> {
    call.perform(turn, script, hook, blow)?;
    for (spell, target) in call.casts.into_iter().filter(|_| !me.body.is_avatar()) {
        me.caster.request(spell, Some(target), turn.tick() + turn.map().ticks(WAIT_SECONDS));
    }
    me.advance(turn)?;
    Ok(call.memory)
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Brain>("brain");

    registry.on_message::<Reloaded, (&Mob, Has<Brain>)>("follow_script", |turn, _, _, (mob, has_brain)| {
        if !has_brain && mob.def(turn.map())?.script.is_some() {
            turn.insert(Brain::default());
        }
        Ok(())
    });
    registry.rule::<(&mut Brain, &Mob, Option<&Chase>, Wielder)>(
        "think",
        |turn, (mut brain, mob, chase, mut me)| brain.think(turn, mob, chase, &mut me),
    );
}
