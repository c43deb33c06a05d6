//! A mob that has given up goes home, and is whole again there.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Pose, Tick};

use super::{Health, chase::Chase, mob::Mob, pathing::Legs, stats::Refill};
use crate::{Registry, Turn};

const REPLAN_TICKS: Tick = 10;
/// One that has not walked home by then is put there.
const HOMING_SECONDS: f32 = 30.0;

/// It is immune on the way, or a player out of its reach could kill it at leisure.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Homing {
    deadline: Tick,
    replan: Tick,
}

pub(super) fn give_up(turn: &mut Turn<'_>) {
    turn.remove::<Chase>();
    turn.insert(Homing { deadline: turn.tick() + turn.map().ticks(HOMING_SECONDS), replan: 0 });
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Homing>("homing");

    registry.rule::<(&mut Homing, &Mob, &mut Legs, &mut Health)>(
        "go_home",
        |turn, (mut homing, mob, mut legs, mut health)| {
            let home = mob.home.position;
            turn.wake_at(0);
            // It is immune for a tick even if it is at home, since that is what ends its buffs.
            if std::mem::replace(&mut health.immune, true) && turn.pose().position.distance(home) <= 0.5 {
                health.immune = false;
                health.set(u32::MAX);
                turn.insert(Refill);
                turn.remove::<Homing>();
            } else if turn.tick() >= homing.deadline {
                turn.teleport(Pose { position: home, ..turn.pose() });
            } else {
                if homing.replan == 0 || !legs.has_path() && turn.tick() >= homing.replan {
                    homing.replan = turn.tick() + REPLAN_TICKS;
                    legs.plan(turn, home)?;
                }
                legs.follow(turn, mob.def(turn.map())?.speed)?;
            }
            Ok(())
        },
    );
}
