//! How a mob gets somewhere: along the surface, corner by corner.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Map, Registry, Turn, limits::SPEED};
use throng_schema::{Pose, Tick};
use throng_terrain::{Reach, Spot, heading_of};

/// How far from walkable ground a goal may be.
const GOAL_METRES: f32 = 1.0;

/// Whether [`Legs::plan`] would find a path, without the search.
pub(crate) fn leads_to(map: &Map, from: Spot, goal: Vec3) -> bool {
    map.terrain().locate(goal, GOAL_METRES).is_some_and(|goal| map.terrain().connected(from, goal))
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Legs {
    spot: Spot,
    /// The next one is last.
    corners: SmallVec<[Vec2; 2]>,
}

impl Legs {
    pub(crate) fn at(spot: Spot) -> Self {
        Self { spot, corners: SmallVec::new() }
    }

    /// Where it stands, also if another rule has moved it.
    pub(crate) fn spot(&mut self, turn: &Turn<'_>) -> Result<Spot, &'static str> {
        if turn.pose().position != self.spot.position {
            self.spot =
                turn.map().terrain().locate(turn.pose().position, 2.0).ok_or("the mob is off the ground")?;
        }
        Ok(self.spot)
    }

    pub(crate) fn has_path(&self) -> bool {
        !self.corners.is_empty()
    }

    pub(crate) fn stop(&mut self) {
        self.corners.clear();
    }

    /// Finds a path, or the first part of a long one. `false` if none leads there.
    pub(crate) fn plan(&mut self, turn: &Turn<'_>, goal: Vec3) -> Result<bool, &'static str> {
        let (terrain, from) = (turn.map().terrain(), self.spot(turn)?);
        let path = terrain.locate(goal, GOAL_METRES).map(|goal| terrain.path(from, goal));
        self.corners.clear();
        self.corners.extend(path.iter().flat_map(|path| path.corners.iter().rev().map(|corner| corner.xz())));
        Ok(path.is_some_and(|path| path.reach != Reach::Unreachable))
    }

    /// Goes along the path, and asks for the turn of its next step. On an overloaded map it takes a double step in
    /// every second tick, and so is no slower.
    pub(crate) fn run(&mut self, turn: &mut Turn<'_>, speed: f32) -> Result<(), &'static str> {
        let now = turn.tick();
        if !turn.is_overloaded() || 2.0 * speed > SPEED {
            turn.wake_at(0);
            return self.follow(turn, speed);
        }
        turn.wake_at(Self::beat(turn, now + 1));
        if Self::beat(turn, now) == now { self.follow(turn, 2.0 * speed) } else { Ok(()) }
    }

    /// The first tick from this one on in which [`run`](Self::run) steps.
    #[inline]
    pub(crate) fn beat(turn: &Turn<'_>, tick: Tick) -> Tick {
        // Mobs of one birthplace lie together in memory, so they step in the same ticks.
        let birthplace = turn.id().birthplace();
        tick + (tick + Tick::from(birthplace.x + birthplace.z)) % 2 * Tick::from(turn.is_overloaded())
    }

    /// Goes one tick along the path.
    pub(crate) fn follow(&mut self, turn: &mut Turn<'_>, speed: f32) -> Result<(), &'static str> {
        let mut left = speed / f32::from(turn.map().tick_hz());
        while let Some(&corner) = self.corners.last() {
            let distance = corner.distance(self.spot(turn)?.position.xz());
            self.stride(turn, corner, left)?;
            if distance > left {
                break;
            }
            left -= distance;
            self.corners.pop();
        }
        Ok(())
    }

    /// Goes straight towards a place, at most `distance`. Returns how far it really went.
    pub(crate) fn stride(
        &mut self,
        turn: &mut Turn<'_>,
        to: Vec2,
        distance: f32,
    ) -> Result<f32, &'static str> {
        let from = self.spot(turn)?;
        let way = to - from.position.xz();
        self.spot = turn.map().terrain().slide(from, way.clamp_length_max(distance));
        let facing = if way == Vec2::ZERO { turn.pose().facing } else { heading_of(way) };
        turn.set_pose(Pose { position: self.spot.position, facing });
        Ok(self.spot.position.xz().distance(from.position.xz()))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Legs>("legs").preload(|legs, map| map.terrain().memory_at(legs.spot));
}
