//! Moves that are not an entity's own steps: along the ground, or else through the air.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Summon, Turn};
use throng_schema::Pose;
use throng_terrain::{Spot, direction_of};

use crate::{
    base::{
        health::Health,
        space::{Dislodge, space},
    },
    combat::{creature::Body, throwing::Throw},
    movement::{pathing::Legs, walking::Movement},
};

const METRES_A_SECOND: f32 = 24.0;
/// How high a push throws one who is off the ground.
const HOP_METRES: f32 = 0.3;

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

/// None for one who is off the ground.
fn footing(turn: &Turn<'_>, (movement, legs): Feet<'_>) -> Option<Spot> {
    let is_aloft = movement.is_some_and(|it| it.mode().is_some()) || legs.is_some_and(Legs::is_aloft);
    turn.map().terrain().locate(turn.pose().position, 2.0).filter(|_| !is_aloft)
}

type Feet<'a> = (Option<&'a Movement>, Option<&'a Legs>);

/// These come before an entity's own steps.
pub(crate) fn register_messages(registry: &mut Registry) {
    registry.message::<Push>("push");
    registry.message::<Blink>("blink");
    registry.component::<Flight>("flight");

    registry.on_message::<Push, (&Health, &Body, Feet)>(
        "be_pushed",
        |turn, from, Push(way), (health, body, feet)| {
            let evades = feet.0.is_some_and(|movement| movement.evades(turn.tick()));
            let yields = health.is_vulnerable()
                && (from == turn.id() || !evades && !body.is_boss(turn.map().content()));
            match footing(turn, feet) {
                Some(spot) if yields => turn.insert(Flight { spot, left: way }),
                None if yields => turn.send(turn.id(), &Throw { way, height: HOP_METRES }),
                _ => {}
            }
            Ok(())
        },
    );
    registry.on_message::<Blink, (&Health, Feet)>("blink", |turn, _, Blink(metres), (health, feet)| {
        let (here, way) = (turn.pose().position, direction_of(turn.pose().facing) * metres);
        let position = match footing(turn, feet) {
            Some(from) => space(turn).walk_straight(from, from.position.xz() + way).position,
            None if feet.0.is_some() => space(turn).glide(here, way),
            None => return Ok(()),
        };
        if health.is_vulnerable() && turn.may_enter(position) {
            turn.teleport(Pose { position, ..turn.pose() });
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
            if !map.fixtures().is_empty() {
                turn.send(turn.id(), &Dislodge);
            }
            turn.remove::<Flight>();
            return Ok(());
        }
        let stretch = flight.left.clamp_length_max(METRES_A_SECOND / f32::from(map.tick_hz()));
        flight.left -= stretch;
        let spot = space(turn).walk_straight(flight.spot, flight.spot.position.xz() + stretch);
        if turn.may_enter(spot.position) {
            flight.spot = spot;
        }
        turn.set_pose(Pose { position: flight.spot.position, ..turn.pose() });
        Ok(())
    });
}
