//! The timers that an entity's scripts have set. A mob's end with its fight, and an avatar's with its stay on the map.

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use throng_kernel::Registry;

use crate::{
    ai::{
        chase::Chase,
        mob_script::{self, Brain},
    },
    base::limits::TIMERS,
    combat::{
        casting::Wielder,
        creature::Body,
        deed::{Deed, Timer},
    },
    definitions::script::Hook,
};

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Timers(Vec<Timer>);

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Timers>("timers");

    // A rule of its own, since a component that is inserted is there only for the next.
    registry.on_message::<Deed, (&Body, Has<Timers>)>("make_timers", |turn, _, deed, (_, has_timers)| {
        if matches!(deed, Deed::Timer(_)) && !has_timers {
            turn.insert(Timers::default());
        }
        Ok(())
    });
    registry.on_message::<Deed, &mut Timers>("set_timer", |turn, _, deed, mut timers| {
        match deed {
            Deed::Timer(timer) if timers.0.len() < TIMERS => timers.0.push(timer),
            Deed::Timer(_) => turn.warn(&format!("an entity's scripts have at most {TIMERS} timers")),
            _ => {}
        }
        Ok(())
    });
    registry.rule::<(&mut Timers, Option<&mut Brain>, Option<&Chase>, Wielder)>(
        "run_timers",
        |turn, (mut timers, mut brain, chase, mut me)| {
            let now = turn.tick();
            for Timer { script, number, target, .. } in timers.0.extract_if(.., |timer| timer.due <= now) {
                let mut call = mob_script::prepare(turn, &me, chase, target);
                call.0.timer = number;
                call.0.memory =
                    brain.as_mut().map(|brain| std::mem::take(&mut brain.memory)).unwrap_or_default();
                let memory = mob_script::perform(turn, &mut me, call, script, Hook::Timer)?;
                if let Some(brain) = brain.as_mut().filter(|_| chase.is_some()) {
                    brain.memory = memory;
                }
            }
            match timers.0.iter().map(|timer| timer.due).min() {
                Some(due) => turn.wake_at(due),
                None => turn.remove::<Timers>(),
            }
            Ok(())
        },
    );
}
