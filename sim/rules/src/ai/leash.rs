//! A mob that has given up goes home, and is there as it was before the fight.

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Reloaded, Turn};
use throng_schema::{Pose, Tick};

use crate::{
    ai::{chase::Chase, mob::Mob, threat::Threat},
    base::health::Health,
    combat::{buffs::Buffs, casting::Caster, fighting::Combat, mana::Mana, stats::Refill},
    movement::{pathing::Legs, trail::Trail},
};

const REPLAN_TICKS: Tick = 10;
/// One that has not walked home by then is put there.
const HOMING_SECONDS: f32 = 30.0;

/// It is immune on the way, or a player out of its reach could kill it at leisure.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Homing {
    deadline: Tick,
    replan: Tick,
}

pub(crate) fn give_up(turn: &mut Turn<'_>) {
    turn.remove::<Chase>();
    turn.remove::<Trail>();
    turn.insert(Homing { deadline: turn.tick() + turn.map().ticks(HOMING_SECONDS), replan: 0 });
}

/// This comes after the tick's blows and before the stats.
pub(crate) fn register_reload(registry: &mut Registry) {
    // Mobs do not regenerate, so one whose most health is raised would begin its next fight hurt.
    registry.on_message::<Reloaded, (&Mob, &Health, &Threat, Has<Chase>)>(
        "stay_whole",
        |turn, _, _, (_, health, threat, chasing)| {
            if !chasing && threat.everyone().next().is_none() && health.current() == health.max() {
                turn.insert(Refill);
            }
            Ok(())
        },
    );
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Homing>("homing");

    type Traces<'a> = (&'a mut Caster, &'a mut Buffs, &'a mut Combat, Option<&'a mut Mana>);
    registry.rule::<(&mut Homing, &Mob, &mut Legs, &mut Health, Traces)>(
        "go_home",
        |turn, (mut homing, mob, mut legs, mut health, (mut caster, mut buffs, mut combat, mana))| {
            let (home, def) = (mob.home.position, mob.def(turn.map())?);
            // It is immune for a tick even if it is at home, since that is what ends its buffs.
            let was_immune = health.immune || std::mem::replace(&mut health.immune, true);
            if was_immune && turn.pose().position.distance(home) <= 0.5 {
                caster.stop(turn);
                *health = Health::new(health.max());
                (*caster, *buffs, *combat) = Default::default();
                mana.into_iter().for_each(|mut mana| mana.refill(turn.tick()));
                if legs.is_aloft() {
                    turn.set_pose(Pose { position: home, ..turn.pose() });
                    *legs = Legs::at(mob.home);
                }
                turn.remove::<Homing>();
                turn.wake_at(0);
            } else if turn.tick() >= homing.deadline {
                turn.teleport(Pose { position: home, ..turn.pose() });
                turn.wake_at(0);
            } else {
                if homing.replan == 0 || !legs.has_path() && turn.tick() >= homing.replan {
                    homing.replan = turn.tick() + REPLAN_TICKS;
                    legs.plan(turn, def, home, 0.0)?;
                }
                legs.run(turn, def.speed)?;
            }
            Ok(())
        },
    );
}
