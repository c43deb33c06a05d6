//! Being thrown through the air. An avatar's own steps carry that on, and a mob tumbles.

use bevy_ecs::component::Component;
use glam::Vec2;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};
use throng_schema::{
    Pose,
    movement::{Agility, Aloft, Mode},
};
use throng_terrain::{Mover, Outcome, Spot, Stride};

use crate::{
    base::{
        health::Health,
        space::{Dislodge, space},
    },
    combat::creature::Body,
    movement::{pathing::Legs, walking::Movement},
};

/// The message "fly this far and this high".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Throw {
    pub(crate) way: Vec2,
    pub(crate) height: f32,
}

/// On a mob in the air.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Tumble(Mover);

/// Has a mob fall from where it is, or be thrown from there.
pub(crate) fn tumble(turn: &mut Turn<'_>, legs: &mut Legs, throw: Option<Throw>) {
    let position = turn.pose().position;
    let mut mover = Mover { spot: Spot { position, polygon: 0 }, aloft: Some(Aloft::new(Mode::Falling)) };
    throw.into_iter().for_each(|Throw { way, height }| space(turn).throw(&mut mover, way, height));
    legs.lift(position, true);
    turn.insert(Tumble(mover));
}

/// These come before an entity's own steps.
pub(crate) fn register_messages(registry: &mut Registry) {
    registry.message::<Throw>("throw");
    registry.component::<Tumble>("tumble");

    registry.on_message::<Throw, (&Health, &Body, Option<&mut Movement>, Option<&mut Legs>)>(
        "be_thrown_up",
        |turn, from, throw, (health, body, movement, legs)| {
            let yields = health.is_vulnerable() && (from == turn.id() || !body.is_boss(turn.map().content()));
            match (movement, legs) {
                (Some(mut movement), _) if yields && (from == turn.id() || !movement.evades(turn.tick())) => {
                    movement.throw(turn, throw.way, throw.height);
                }
                (None, Some(mut legs)) if yields => tumble(turn, &mut legs, Some(throw)),
                _ => {}
            }
            Ok(())
        },
    );
    registry.on_message::<Dislodge, (&mut Legs, &Health)>(
        "lose_footing",
        |turn, _, _, (mut legs, health)| {
            let falls = if legs.is_aloft() {
                !health.is_alive()
            } else {
                space(turn).is_in_gap(turn.pose().position)
            };
            if falls {
                tumble(turn, &mut legs, None);
            }
            Ok(())
        },
    );
}

/// This comes after a mob's own steps.
pub(crate) fn register_tumbling(registry: &mut Registry) {
    registry.rule::<(&mut Tumble, &mut Legs)>("tumble", |turn, (mut tumble, mut legs)| {
        let (Tumble(mover), last) = (&mut *tumble, legs.spot(turn)?);
        turn.wake_at(0);
        if turn.pose().position != mover.spot.position {
            turn.remove::<Tumble>();
            return Ok(());
        }
        let stride = Stride { tick: turn.tick(), ..Stride::default() };
        if space(turn).step(mover, stride, &Agility::default()) == Outcome::Lost {
            *mover = Mover { spot: last, aloft: None };
            turn.teleport(Pose { position: last.position, ..turn.pose() });
        }
        turn.set_pose(Pose { position: mover.spot.position, ..turn.pose() });
        match mover.mode() {
            None => *legs = Legs::at(mover.spot),
            Some(mode) => legs.lift(mover.spot.position, mode == Mode::Falling),
        }
        if !mover.is_restless() {
            turn.remove::<Tumble>();
        }
        Ok(())
    });
}
