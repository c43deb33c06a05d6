//! A missile is an entity that homes in on its target. It carries its impacts, so it lands even if
//! its caster has died or left.

use bevy_ecs::component::Component;
use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Registry, Turn};
use throng_schema::{EntityId, Pose, Tick};
use throng_terrain::heading_of;

use crate::{
    base::{identity::Identity, sight::CHEST},
    combat::effects::{self, Impacts},
};

/// One that has not caught its target by then goes out.
const LIFE_SECONDS: f32 = 10.0;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Missile {
    target: EntityId,
    step: f32,
    until: Tick,
    /// When it last saw its target.
    seen: Tick,
    impacts: Impacts,
}

pub(crate) fn launch(
    turn: &mut Turn<'_>,
    me: &Identity,
    spell: &str,
    speed: f32,
    target: EntityId,
    impacts: Impacts,
) {
    let (map, pose) = (turn.map(), turn.pose());
    let missile = Missile {
        target,
        step: speed / f32::from(map.tick_hz()),
        until: turn.tick() + map.ticks(LIFE_SECONDS),
        seen: turn.tick(),
        impacts,
    };
    let identity = Identity::new(&format!("spell.{spell}"), spell, me.faction());
    turn.spawn(Blueprint::at(Pose { position: pose.position + CHEST, ..pose }).with(identity).with(missile));
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Missile>("missile");

    registry.rule::<&mut Missile>("fly", |turn, mut missile| {
        let Some(target) = turn.see(missile.target).filter(|_| turn.tick() < missile.until) else {
            if turn.tick() > missile.seen + crate::base::sight::ABSENCE_TICKS {
                turn.despawn()
            } else {
                turn.wake_at(0)
            }
            return Ok(());
        };
        missile.seen = turn.tick();
        let from = turn.pose().position;
        let way = target.position() + CHEST - from;
        if way.length() <= missile.step {
            effects::deliver(turn, missile.target, &missile.impacts);
            turn.despawn();
        } else {
            turn.set_pose(Pose {
                position: from + way.normalize() * missile.step,
                facing: heading_of(way.xz()),
            });
            turn.wake_at(0);
        }
        Ok(())
    });
}
