//! A mob that walks a route in place of wandering.

use bevy_ecs::component::Component;
use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, ContentError, Definition, Key, MapDef, Outcome, Registry, Turn};
use throng_schema::Tick;

use crate::{
    ai::{
        chase::Occupied,
        mob::Mob,
        wander::{self, Wander},
    },
    base::{identity::Identity, limits::LONGEST},
    definitions::mob::STRIDE,
    movement::pathing::Legs,
};

/// A round that mobs walk: from each point to the next, and from the last to the first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RouteDef {
    /// Its map.
    pub(crate) map: Key<MapDef>,
    /// Two or more points.
    #[schemars(with = "Vec<[f32; 3]>")]
    points: Vec<Vec3>,
    /// Seconds that a mob waits at each.
    #[serde(default)]
    pause: f32,
}

impl Definition for RouteDef {
    const KIND: &'static str = "route";

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        if self.points.len() < 2 {
            check.fail("points", "a route has two or more");
        }
        check.range("pause", self.pause, 0.0..=LONGEST);
    }
}

/// Metres from a point at which it has been reached.
const ARRIVED: f32 = 1.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Patrol {
    route: Key<RouteDef>,
    next: u32,
    due: Tick,
    /// The path in its legs is to the next point, and not one left from a fight.
    planned: bool,
}

impl Patrol {
    pub(crate) fn along(route: Key<RouteDef>) -> Self {
        Self { route, next: 0, due: 0, planned: false }
    }

    fn walk(&mut self, turn: &mut Turn<'_>, mob: &mut Mob, me: &Identity, legs: &mut Legs) -> Outcome {
        let (map, now) = (turn.map(), turn.tick());
        let (def, Some(route)) = (mob.def(map)?, map.content().get(self.route)) else {
            turn.remove::<Patrol>();
            turn.insert(Wander::default());
            turn.wake_at(0);
            return Ok(());
        };
        if wander::notices(turn, def, me) {
            return Ok(());
        }
        if now >= self.due {
            if !turn.is_player_within(def.wake_radius) {
                turn.wake_near_player(def.wake_radius);
                return Ok(());
            }
            let goal = map.locate(Some(route.points[self.next as usize % route.points.len()]))?.position;
            if !std::mem::replace(&mut self.planned, true) || !legs.has_path() {
                legs.plan(turn, def, goal, 0.0)?;
            }
            legs.follow(turn, def.stroll_speed * STRIDE as f32)?;
            // Its leash runs from where a fight begins.
            (mob.home, self.due) = (legs.spot(turn)?, now + STRIDE);
            // A long way is planned in parts.
            if !legs.has_path()
                && (mob.home.position.distance(goal) < ARRIVED || !legs.plan(turn, def, goal, 0.0)?)
            {
                legs.stop();
                (self.next, self.due) = (self.next.wrapping_add(1), self.due + map.ticks(route.pause));
            }
        }
        turn.wake_at(self.due);
        turn.wake_near_player(def.notice_radius);
        Ok(())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<RouteDef>();
    registry.component::<Patrol>("patrol");

    registry.on_start(|map| {
        let routes = map.content().all::<RouteDef>().filter(|(_, route)| route.map == map.key());
        let points = routes.flat_map(|(key, route)| {
            let first = map.locate(route.points.first().copied()).ok();
            route.points.iter().enumerate().map(move |(index, &point)| {
                let error = |cause| map.content().error(key, &format!("points.{index}"), cause);
                let spot = map.locate(Some(point)).map_err(error)?;
                match first.is_none_or(|first| map.terrain().connected(first, spot)) {
                    true => Ok(()),
                    false => Err(error(format!("no path leads to {point} from the first point"))),
                }
            })
        });
        ContentError::all(points).map(|_| Vec::new())
    });

    registry.rule::<(&mut Patrol, Occupied, &mut Mob, &Identity, &mut Legs)>(
        "patrol",
        |turn, (mut patrol, occupied, mut mob, me, mut legs)| {
            patrol.planned &= occupied == (false, false);
            if occupied == (false, false) { patrol.walk(turn, &mut mob, me, &mut legs) } else { Ok(()) }
        },
    );
}
