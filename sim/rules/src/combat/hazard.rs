//! A hazard is an entity that lies on the ground: it warns, and then strikes those in its shape.

use bevy_ecs::component::Component;
use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Key, Registry, Turn};
use throng_schema::{Audience, Pose, record};

use crate::{
    base::{exact_time::ExactTime, identity::Identity},
    combat::{
        effects::{Blow, Cause, Potency},
        targeting,
    },
    definitions::hazard::HazardDef,
};

/// Metres under one who jumps, in which ground is looked for.
const DROP: f32 = 3.0;

record! {
    /// The ticks in which it appeared, first strikes, and goes.
    #[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
    struct Timing { laid: u64, strikes: u64, ends: u64 }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hazard {
    key: Key<HazardDef>,
    /// As the blow that left it had them.
    potency: Potency,
    stacks: u8,
    percent: u32,
    timing: Timing,
    /// Its next strike.
    due: ExactTime,
}

pub(crate) fn leave(turn: &mut Turn<'_>, key: Key<HazardDef>, blow: &Blow, mut pose: Pose) {
    let &Blow { potency, stacks, percent, .. } = blow;
    let (map, laid) = (turn.map(), turn.tick());
    // A missile or a buff may outlast its source, and then the one whose turn it is stands in.
    let side = [potency.source, turn.id()].into_iter().find_map(|id| turn.see(id)?.get::<Identity>());
    let (Some(def), Some(side)) = (map.content().get(key), side) else { return };
    let ground = map.terrain().top_between(pose.position.xz(), [pose.position.y - DROP, pose.position.y]);
    pose.position = ground.map_or(pose.position, |ground| ground.position);
    let due = ExactTime::at(laid) + ExactTime::span(map, def.warning).max(ExactTime::at(1));
    let timing =
        Timing { laid, strikes: due.tick(), ends: (due + ExactTime::span(map, def.duration)).tick() };
    let identity = side.sending("hazard", map.content().name(key).unwrap_or_default());
    if pose.position.xz().distance(turn.pose().position.xz()) <= map.interaction_range() {
        turn.spawn(Blueprint::at(pose).with(identity).with(Hazard {
            key,
            potency,
            stacks,
            percent,
            timing,
            due,
        }));
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<HazardDef>();
    registry.component::<Hazard>("hazard").field("timing", Audience::Everyone, |hazard| hazard.timing);

    registry.rule::<(&mut Hazard, &Identity)>("strike", |turn, (mut hazard, me)| {
        let def = turn.map().content().get(hazard.key);
        if let Some(def) = def.filter(|_| hazard.due.tick() <= turn.tick()) {
            hazard.due = hazard.due + ExactTime::span(turn.map(), def.period);
            for target in targeting::others_in(turn, me, &def.area, turn.pose().position, 0) {
                let Hazard { key, potency, stacks, percent, .. } = *hazard;
                Blow { stacks, percent, ..Blow::new(potency, Cause::Hazard(key), target) }
                    .land(turn, &def.effects)?;
            }
        }
        if def.is_none() || turn.tick() >= hazard.timing.ends {
            turn.despawn();
        }
        turn.wake_at(hazard.due.tick().min(hazard.timing.ends));
        Ok(())
    });
}
