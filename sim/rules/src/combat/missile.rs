//! A missile is an entity that homes in on its target. It carries its impacts, so it lands even if
//! its caster has died or left.

use bevy_ecs::component::Component;
use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Neighbour, Registry, Turn};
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

/// What a missile must become so that its flight does not betray its target, if that is hidden.
#[inline]
fn concealed(missile: &Identity, target: &Neighbour<'_>) -> Option<Identity> {
    let theirs =
        target.get::<Identity>().filter(|it| it.veil().is_some() && it.veil() != missile.veil())?.labels()?;
    Some(missile.clone().labelled(|labels| *labels = theirs.clone()))
}

pub(crate) fn launch(
    turn: &mut Turn<'_>,
    identity: Identity,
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
    let identity = turn.see(target).and_then(|target| concealed(&identity, &target)).unwrap_or(identity);
    turn.spawn(Blueprint::at(Pose { position: pose.position + CHEST, ..pose }).with(identity).with(missile));
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Missile>("missile");

    registry.rule::<(&mut Missile, &mut Identity)>("fly", |turn, (mut missile, mut identity)| {
        let Some(target) = turn.see(missile.target).filter(|_| turn.tick() < missile.until) else {
            if turn.tick() > missile.seen + crate::base::sight::ABSENCE_TICKS {
                turn.despawn()
            } else {
                turn.wake_at(0)
            }
            return Ok(());
        };
        missile.seen = turn.tick();
        concealed(&identity, &target).into_iter().for_each(|concealed| *identity = concealed);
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
