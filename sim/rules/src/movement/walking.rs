//! Avatars move by intentions: a way and a pace for each tick, and never a position.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Registry, Turn};
use throng_schema::{
    Audience, Pose, Tick,
    movement::{Action, Agility, Aloft, Footing, Maneuver, Mode},
};
use throng_terrain::{Mover, Outcome, Spot, Stride};

use crate::{
    base::{
        health::Health,
        limits::LATE_STEP_SECONDS,
        sight::CHEST,
        space::{Dislodge, space},
        tuning::Tuning,
    },
    movement::{
        steps::{self, Steps},
        trail::Trail,
    },
};

/// Metres from the feet to the mouth.
const MOUTH: f32 = 1.6;

/// What an avatar's client predicts its steps from.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Movement {
    footing: Footing,
    pub(crate) speed: f32,
    aloft: Option<Aloft>,
    pub(crate) agility: Agility,
    /// Seconds from one dodge to the next, and the tick in which the last ends.
    pub(crate) dodge_cooldown: f32,
    evades_until: Tick,
    /// Where it last left the navmesh.
    takeoff: Vec3,
    /// The ticks for which it has waited for a step, since it was last at rest.
    waited: u8,
    /// It must take a step, to learn what it stands on.
    pub(crate) is_dislodged: bool,
    pub(crate) is_submerged: bool,
}

/// An avatar's messages to itself: it has landed after a fall of so many metres; its head has gone under water.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fell(pub(crate) f32);
#[derive(Serialize, Deserialize)]
pub(crate) struct Submerged;

impl Movement {
    /// Where it stands, and after which step.
    pub fn footing(&self) -> Footing {
        self.footing
    }

    /// Metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// How it moves, unless it walks on the navmesh.
    pub fn mode(&self) -> Option<Mode> {
        self.mover().mode()
    }

    pub(crate) fn place_on_deck(&self) -> Option<Vec3> {
        self.aloft.filter(|aloft| aloft.mode == Mode::Riding).map(|aloft| aloft.vector)
    }

    /// Whether it is in a dodge at that tick, so that spells and hazards miss it.
    pub fn evades(&self, now: Tick) -> bool {
        now < self.evades_until
    }

    #[inline]
    fn mover(&self) -> Mover {
        Mover {
            spot: Spot { position: self.footing.position, polygon: self.footing.polygon },
            aloft: self.aloft,
        }
    }

    #[inline]
    fn put(&mut self, turn: &mut Turn<'_>, mover: Mover, facing: u16) {
        if self.aloft.is_none() && mover.aloft.is_some() {
            self.takeoff = self.footing.position;
        }
        (self.footing.position, self.footing.polygon, self.aloft) =
            (mover.spot.position, mover.spot.polygon, mover.aloft);
        turn.set_pose(Pose { position: mover.spot.position, facing });
    }

    /// The steps that its client took from the old place are void, and the server does not wait for new ones.
    fn overrule(&mut self, turn: &mut Turn<'_>, mover: Mover) {
        self.put(turn, mover, turn.pose().facing);
        (self.footing.epoch, self.waited) = (self.footing.epoch.wrapping_add(1), u8::MAX);
    }

    pub(crate) fn throw(&mut self, turn: &mut Turn<'_>, way: Vec2, height: f32) {
        if turn.pose().position == self.footing.position {
            let mut mover = self.mover();
            space(turn).throw(&mut mover, way, height);
            self.overrule(turn, mover);
        }
    }

    /// Another rule has moved the avatar.
    fn follow_pose(&mut self, turn: &mut Turn<'_>) {
        let (position, reach) = (turn.pose().position, if self.aloft.is_some() { 0.1 } else { 2.0 });
        let ground = turn.map().terrain().locate(position, reach);
        let ground = ground.filter(|spot| {
            spot.position == position || space(turn).visible(position + CHEST, spot.position + CHEST)
        });
        let aloft = ground.is_none().then(|| Aloft::new(Mode::Falling));
        self.overrule(turn, Mover { spot: ground.unwrap_or(Spot { position, polygon: 0 }), aloft });
        self.is_dislodged = true;
    }

    #[inline]
    fn take(&mut self, turn: &mut Turn<'_>, heading: u16, pace: u8, action: Action) {
        let (map, tick, from) = (turn.map(), turn.tick(), self.mover());
        let (mut mover, stride) = (from, Stride { heading, pace, action, speed: self.speed, tick });
        let mut outcome = space(turn).step(&mut mover, stride, &self.agility);
        if !turn.may_enter(mover.spot.position) {
            // It still falls, but straight down.
            let aloft = from
                .aloft
                .filter(|it| it.mode == Mode::Falling)
                .map(|it| Aloft { vector: it.vector * Vec3::Y, ..it });
            mover = Mover { aloft: aloft.or(from.aloft.filter(|it| it.mode != Mode::Dodging)), ..from };
            outcome = space(turn).step(
                &mut mover,
                Stride { pace: 0, action: Action::None, ..stride },
                &self.agility,
            );
        }
        self.put(turn, mover, heading);
        match outcome {
            Outcome::Dodged(ticks) => {
                self.evades_until = tick + Tick::from(ticks) + 1;
                self.agility.dodge_at = tick + map.ticks(self.dodge_cooldown);
            }
            Outcome::Landed(metres) if metres > Tuning::of(map.content()).safe_fall => {
                turn.send(turn.id(), &Fell(metres))
            }
            Outcome::Lost => {
                let back =
                    map.terrain().locate(self.takeoff, 0.1).filter(|it| !space(turn).is_in_gap(it.position));
                let spot = back.unwrap_or_else(|| map.entry([0.5; 2]));
                turn.teleport(Pose { position: spot.position, facing: heading });
                self.overrule(turn, Mover { spot, aloft: None });
            }
            _ => {}
        }
    }

    /// Does what needs no step of its client's. `has_stepped` says that one has used this tick.
    fn go_on(&mut self, turn: &mut Turn<'_>, has_stepped: bool, is_alive: bool) {
        let (map, mut mover) = (turn.map(), self.mover());
        let is_dislodged = std::mem::take(&mut self.is_dislodged);
        if !has_stepped
            && mover.is_restless()
            && is_alive
            && Tick::from(self.waited) < map.ticks(LATE_STEP_SECONDS)
        {
            // A step that the server takes for it would put its prediction wrong. Waiting longer would let a cheat hover.
            self.waited += 1;
        } else if !has_stepped && (mover.is_restless() || is_dislodged) {
            self.take(turn, turn.pose().facing, 0, Action::None);
        } else if !has_stepped {
            space(turn).carry(&mut mover, turn.tick());
            self.put(turn, mover, turn.pose().facing);
        }
        if !self.mover().is_restless() {
            self.waited = 0;
        }
        if self.mover().is_restless() || self.mode() == Some(Mode::Riding) {
            turn.wake_at(0);
        }
        let is_submerged =
            self.mode() == Some(Mode::Swimming) && map.fixtures().water_over(self.footing.position) > MOUTH;
        if !std::mem::replace(&mut self.is_submerged, is_submerged) && is_submerged {
            turn.send(turn.id(), &Submerged);
        }
    }
}

pub(crate) fn add_to(blueprint: Blueprint, spot: Spot) -> Blueprint {
    let movement = Movement {
        footing: Footing { position: spot.position, polygon: spot.polygon, seq: 0, epoch: 0, queued: 0 },
        speed: 0.0,
        aloft: None,
        agility: Agility::default(),
        dodge_cooldown: 0.0,
        evades_until: 0,
        takeoff: spot.position,
        waited: 0,
        is_dislodged: true,
        is_submerged: false,
    };
    blueprint.with(movement).with(Steps::default()).with(Trail::default())
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Movement>("movement")
        .field("speed", Audience::Owner, |movement| movement.speed)
        .field("footing", Audience::Owner, |movement| movement.footing)
        .optional_field("aloft", Audience::Owner, |movement| movement.aloft)
        .optional_field("agility", Audience::Owner, |it| {
            Some(it.agility).filter(|&it| it != Agility::default())
        })
        // A jump shows in its poses, and is too common to spend more bytes on.
        .optional_field("mode", Audience::Everyone, |it| {
            it.mode().filter(|it| !matches!(it, Mode::Falling | Mode::Standing))
        })
        .preload(|movement, map| map.terrain().memory_at(movement.mover().spot));
    registry.message::<Fell>("fell");
    registry.message::<Submerged>("submerged");
    steps::register(registry);

    registry.on_message::<Dislodge, &mut Movement>("be_dislodged", |_, _, _, mut movement| {
        movement.is_dislodged = true;
        Ok(())
    });
    registry.rule::<(&mut Steps, &mut Movement, Option<&Health>, Option<&mut Trail>)>(
        "walk",
        |turn, (mut steps, mut movement, health, trail)| {
            let (movement, from) = (&mut *movement, turn.pose().position);
            if from != movement.footing.position {
                movement.follow_pose(turn);
            }
            let (is_alive, mut has_stepped) = (health.is_none_or(Health::is_alive), false);
            let queued = steps.take_while(turn, |turn, Maneuver { step, action }| {
                movement.footing.seq = step.seq;
                // A void step or a turn on the spot costs no tick.
                if step.epoch == movement.footing.epoch && is_alive {
                    has_stepped = step.pace > 0 || action != 0 || movement.mover().is_restless();
                    movement.take(turn, step.heading, step.pace, action.into());
                }
                !has_stepped
            });
            movement.footing.queued = queued;
            if movement.aloft.is_some()
                || movement.is_dislodged
                || movement.is_submerged
                || movement.waited > 0
            {
                movement.go_on(turn, has_stepped, is_alive);
            }
            trail.into_iter().for_each(|trail| Trail::mark(trail, turn, from));
            Ok(())
        },
    );
}
