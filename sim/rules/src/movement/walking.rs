//! Avatars move by intentions: a way and a pace for each tick, and never a position.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Blueprint, Registry};
use throng_schema::{
    Audience, Delivery, Pose,
    movement::{Footing, MOVE, Move, QUEUE, is_newer, stride},
};
use throng_terrain::Spot;

use crate::base::{conduct, health::Health};

/// What an avatar's client predicts its steps from.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Movement {
    footing: Footing,
    pub(crate) speed: f32,
}

impl Movement {
    /// Where it stands, and after which step.
    pub fn footing(&self) -> Footing {
        self.footing
    }

    /// Metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
    }
}

/// Steps that wait for their tick. Letting a late burst catch up would let a cheat sprint.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Steps {
    queue: SmallVec<[Move; 4]>,
    newest: u16,
}

pub(crate) fn add_to(blueprint: Blueprint, spot: Spot) -> Blueprint {
    let footing = Footing { position: spot.position, polygon: spot.polygon, seq: 0, epoch: 0, queued: 0 };
    blueprint.with(Movement { footing, speed: 0.0 }).with(Steps::default())
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Movement>("movement")
        .field("speed", Audience::Owner, |movement| movement.speed)
        .field("footing", Audience::Owner, |movement| movement.footing)
        .preload(|Movement { footing, .. }, map| {
            map.terrain().memory_at(Spot { position: footing.position, polygon: footing.polygon })
        });
    registry.component::<Steps>("steps");
    registry.command::<Move>(MOVE, Delivery::Datagram);

    registry.on_command::<Move, &mut Steps>("queue_step", |turn, step, mut steps| {
        if !is_newer(step.seq, steps.newest) {
            return Ok(());
        }
        if steps.queue.len() < QUEUE {
            steps.newest = step.seq;
            steps.queue.push(step);
        } else {
            // However it lags, an honest client keeps no more unconfirmed than the queue holds.
            conduct::report(turn, "sent steps faster than time passes");
        }
        Ok(())
    });

    registry.rule::<(&mut Steps, &mut Movement, Option<&Health>)>(
        "walk",
        |turn, (mut steps, mut movement, health)| {
            let (map, Movement { footing, speed }) = (turn.map(), &mut *movement);
            if turn.pose().position != footing.position {
                // Another rule moved the avatar. The steps that its client took from the old place are void.
                let spot =
                    map.terrain().locate(turn.pose().position, 2.0).ok_or("the avatar is off the ground")?;
                (footing.position, footing.polygon) = (spot.position, spot.polygon);
                footing.epoch = footing.epoch.wrapping_add(1);
                turn.set_pose(Pose { position: spot.position, ..turn.pose() });
            }
            let mut taken = 0;
            for step in &steps.queue {
                (footing.seq, taken) = (step.seq, taken + 1);
                // A void step or a turn on the spot costs no tick.
                if step.epoch != footing.epoch || health.is_some_and(|health| !health.is_alive()) {
                    continue;
                }
                let from = Spot { position: footing.position, polygon: footing.polygon };
                let spot = map.terrain().step(from, step.heading, stride(*speed, step.pace, map.tick_hz()));
                let spot = if turn.may_enter(spot.position) { spot } else { from };
                (footing.position, footing.polygon) = (spot.position, spot.polygon);
                turn.set_pose(Pose { position: spot.position, facing: step.heading });
                if step.pace > 0 {
                    break;
                }
            }
            if taken == steps.queue.len() {
                steps.queue.clear();
            } else {
                steps.queue.drain(..taken);
                turn.wake_at(0);
            }
            footing.queued = steps.queue.len() as u8;
            Ok(())
        },
    );
}
