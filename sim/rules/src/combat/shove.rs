//! Moves that are not an entity's own steps. All of them end on walkable ground.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Summon, Turn};
use throng_schema::Pose;
use throng_terrain::{Spot, direction_of};

use crate::{base::health::Health, combat::creature::Body};

const METRES_A_SECOND: f32 = 24.0;

/// The message "fly this far".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Push(pub(crate) Vec2);

/// The message "appear this many metres ahead".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Blink(pub(crate) f32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Flight {
    spot: Spot,
    left: Vec2,
}

fn footing(turn: &Turn<'_>) -> Option<Spot> {
    turn.map().terrain().locate(turn.pose().position, 2.0)
}

/// These come before an entity's own steps.
pub(crate) fn register_messages(registry: &mut Registry) {
    registry.message::<Push>("push");
    registry.message::<Blink>("blink");
    registry.component::<Flight>("flight");

    registry.on_message::<Push, (&Health, &Body)>("be_pushed", |turn, from, Push(way), (health, body)| {
        let yields = health.is_vulnerable() && (from == turn.id() || !body.is_boss(turn.map().content()));
        if let Some(spot) = footing(turn).filter(|_| yields) {
            turn.insert(Flight { spot, left: way });
        }
        Ok(())
    });
    registry.on_message::<Blink, &Health>("blink", |turn, _, Blink(metres), health| {
        if let Some(from) = footing(turn).filter(|_| health.is_vulnerable()) {
            let goal = from.position.xz() + direction_of(turn.pose().facing) * metres;
            let position = turn.map().terrain().walk_straight(from, goal).position;
            if turn.may_enter(position) {
                turn.teleport(Pose { position, ..turn.pose() });
            }
        }
        Ok(())
    });
    registry.on_message::<Summon, ()>("be_summoned", |turn, _, summon, ()| {
        if let Some(spot) =
            Some(summon.to).filter(|to| to.is_finite()).and_then(|to| turn.map().locate(Some(to)).ok())
        {
            turn.teleport(Pose { position: spot.position, ..turn.pose() });
        }
        Ok(())
    });
}

/// This comes after an entity's own steps, and overrules them.
pub(crate) fn register_flight(registry: &mut Registry) {
    registry.rule::<&mut Flight>("be_thrown", |turn, mut flight| {
        let map = turn.map();
        // Its own rules learn where it is in the next tick, also after the last stretch.
        turn.wake_at(0);
        let teleported =
            turn.pose().position.xz().distance(flight.spot.position.xz()) > map.longest_step() + 0.1;
        if teleported || flight.left == Vec2::ZERO {
            turn.remove::<Flight>();
            return Ok(());
        }
        let stretch = flight.left.clamp_length_max(METRES_A_SECOND / f32::from(map.tick_hz()));
        flight.left -= stretch;
        let spot = map.terrain().walk_straight(flight.spot, flight.spot.position.xz() + stretch);
        if turn.may_enter(spot.position) {
            flight.spot = spot;
        }
        turn.set_pose(Pose { position: flight.spot.position, ..turn.pose() });
        Ok(())
    });
}
