//! How a mob gets somewhere: along the surface corner by corner, and off it over links, in water and in flight.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Registry, Turn, limits::SPEED};
use throng_schema::{Pose, Tick};
use throng_terrain::{Path, Reach, Spot, heading_of};

use crate::{
    base::{sight::CHEST, space::space},
    definitions::mob::MobDef,
    movement::links::{self, Crossing},
};

/// How far from walkable ground a goal may be, sideways and in a jump.
const GOAL_METRES: (f32, f32) = (1.0, 3.0);
/// The height at which a way through air or water is tried, besides the chest's.
const KNEE: Vec3 = Vec3::new(0.0, 0.4, 0.0);
/// A link is taken in place of a walk that is so many times as long, and so many metres more.
const LONG_WAY: (f32, f32) = (1.5, 5.0);

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Legs {
    /// Where it stands, or last stood.
    spot: Spot,
    /// The next one is last.
    corners: SmallVec<[Vec2; 2]>,
    /// As of its last plan.
    swims: bool,
    air: Option<Box<Air>>,
}

/// A way off the ground, which follows the corners.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Air {
    /// The next one is last.
    waypoints: SmallVec<[Vec3; 2]>,
    /// Where it is, once it has left the ground.
    place: Option<Vec3>,
    /// The ground that the way ends on. It goes all the way there before it plans again.
    landing: Option<Spot>,
    is_thrown: bool,
}

fn length(from: Vec3, path: &Path) -> f32 {
    std::iter::once(&from).chain(&path.corners).zip(&path.corners).map(|(a, b)| a.distance(*b)).sum()
}

fn is_clear(turn: &Turn<'_>, from: Vec3, to: Vec3) -> bool {
    [KNEE, CHEST].iter().all(|&height| space(turn).visible(from + height, to + height))
}

/// The ground from which a goal is within `range`.
fn ground_for(turn: &Turn<'_>, def: &MobDef, from: Spot, goal: Vec3, range: f32) -> Option<Spot> {
    let (terrain, fixtures) = (turn.map().terrain(), turn.map().fixtures());
    terrain.locate(goal, GOAL_METRES.0).or_else(|| {
        let drop =
            if def.flies || def.swims && fixtures.water_over(goal) > 0.0 { f32::MAX } else { GOAL_METRES.1 };
        let under = terrain.top_between(goal.xz(), [goal.y - drop, goal.y]);
        // One who stays up there, on a rock or a lift, is no nearer for it.
        let stays_up =
            || terrain.cast(goal + KNEE, goal - KNEE).is_some() || fixtures.near(goal, goal).next().is_some();
        let under = under.filter(|it| is_clear(turn, it.position, goal) && (drop == f32::MAX || !stays_up()));
        under.or_else(|| {
            let beside = terrain.locate_connected(from, goal, range)?;
            space(turn).visible(beside.position + CHEST, goal + CHEST).then_some(beside)
        })
    })
}

impl Legs {
    pub(crate) fn at(spot: Spot) -> Self {
        Self { spot, corners: SmallVec::new(), swims: false, air: None }
    }

    /// Where it stands or last stood, also if another rule has moved it.
    #[inline]
    pub(crate) fn spot(&mut self, turn: &Turn<'_>) -> Result<Spot, &'static str> {
        let here = turn.pose().position;
        if here != self.place().unwrap_or(self.spot.position) {
            self.spot = turn.map().terrain().locate(here, 2.0).ok_or("the mob is off the ground")?;
            self.air = None;
        }
        Ok(self.spot)
    }

    #[inline]
    fn place(&self) -> Option<Vec3> {
        self.air.as_ref()?.place
    }

    pub(crate) fn is_aloft(&self) -> bool {
        self.place().is_some()
    }

    /// Whether it is on a link, on its way down or in a throw, and must finish that.
    #[inline]
    pub(crate) fn is_committed(&self) -> bool {
        self.air.as_ref().is_some_and(|air| air.place.is_some() && (air.landing.is_some() || air.is_thrown))
    }

    /// Another rule has put it there, off the ground. While it `is_thrown`, it does not move by itself.
    pub(crate) fn lift(&mut self, place: Vec3, is_thrown: bool) {
        self.corners.clear();
        self.air = Some(Box::new(Air { place: Some(place), is_thrown, ..Air::default() }));
    }

    pub(crate) fn has_path(&self) -> bool {
        !self.corners.is_empty() || self.air.as_ref().is_some_and(|air| !air.waypoints.is_empty())
    }

    pub(crate) fn stop(&mut self) {
        self.corners.clear();
        match self.place() {
            None => self.air = None,
            Some(place) if !self.is_committed() => self.lift(place, false),
            Some(_) => {}
        }
    }

    /// Whether [`plan`](Self::plan) would find a path. On a plain map that takes no search.
    pub(crate) fn leads_to(&self, turn: &Turn<'_>, def: &MobDef, goal: Vec3, range: f32) -> bool {
        let terrain = turn.map().terrain();
        match terrain.locate(goal, GOAL_METRES.0).filter(|_| turn.map().fixtures().is_empty() && !def.flies) {
            Some(goal) => terrain.connected(self.spot, goal),
            None => self.clone().plan(turn, def, goal, range) == Ok(true),
        }
    }

    /// Finds a way to a goal, or to within `range` of one that is off the ground; or the first part of a long way.
    /// `false` if none leads there.
    pub(crate) fn plan(
        &mut self,
        turn: &Turn<'_>,
        def: &MobDef,
        goal: Vec3,
        range: f32,
    ) -> Result<bool, &'static str> {
        let (map, from, here) = (turn.map(), self.spot(turn)?, turn.pose().position);
        if self.is_committed() {
            return Ok(true);
        }
        self.stop();
        self.swims = def.swims || def.flies;
        let swims_there =
            def.swims && map.fixtures().is_deep(here - KNEE) && map.fixtures().is_deep(goal - KNEE);
        if (def.flies || swims_there) && is_clear(turn, here, goal) {
            self.air = Some(Box::new(Air {
                waypoints: [goal].into_iter().collect(),
                place: Some(here),
                ..Air::default()
            }));
            return Ok(true);
        }
        if self.is_aloft() {
            return Ok(self.come_down(turn));
        }
        let Some(goal) = ground_for(turn, def, from, goal, range) else { return Ok(false) };
        let mut path = space(turn).path(from, goal, self.swims);
        if !map.fixtures().is_empty()
            && let Some((approach, Crossing { bend, to, .. })) = self.shortcut(turn, goal, &path)
        {
            let waypoints = [to.position, bend].into_iter().collect();
            (path, self.air) =
                (approach, Some(Box::new(Air { waypoints, landing: Some(to), ..Air::default() })));
        }
        self.corners.extend(path.corners.iter().rev().map(|corner| corner.xz()));
        Ok(path.reach != Reach::Unreachable)
    }

    /// The link to take in place of a path, with the way to it.
    fn shortcut(&self, turn: &Turn<'_>, goal: Spot, path: &Path) -> Option<(Path, Crossing)> {
        let (here, is_barred) = (self.spot.position, path.reach == Reach::Unreachable);
        let is_long = |metres: f32| is_barred || length(here, path) > LONG_WAY.0 * metres + LONG_WAY.1;
        let routes =
            is_long(here.distance(goal.position)).then(|| links::routes(turn.map(), self.spot, goal))?;
        let rise = |spot: Spot| (spot.position.y - goal.position.y).abs();
        // Where a path joins them anyway, a link must lead towards the goal's height, or it would be taken to and fro.
        let is_apart = !turn.map().terrain().connected(self.spot, goal);
        let worthy = routes
            .into_iter()
            .filter(|(metres, way)| is_long(*metres) && (is_apart || rise(way.to) < rise(way.from)));
        let mut approaches =
            worthy.take(2).map(|(_, way)| (space(turn).path(self.spot, way.from, self.swims), way));
        approaches.find(|(approach, way)| {
            let is_last = turn.map().terrain().connected(way.to, goal);
            approach.reach == Reach::Complete
                && (!is_last || space(turn).path(way.to, goal, self.swims).reach != Reach::Unreachable)
        })
    }

    fn come_down(&mut self, turn: &Turn<'_>) -> bool {
        let (terrain, here) = (turn.map().terrain(), turn.pose().position);
        let near = [
            terrain.top_between(here.xz(), [f32::MIN, here.y + KNEE.y]),
            terrain.locate(here, turn.map().interaction_range()),
        ];
        let landing =
            near.into_iter().flatten().find(|spot| space(turn).visible(here + CHEST, spot.position + CHEST));
        let waypoints = landing.iter().map(|spot| spot.position).collect();
        self.air = Some(Box::new(Air { waypoints, place: Some(here), landing, is_thrown: false }));
        landing.is_some()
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
                return Ok(());
            }
            left -= distance;
            self.corners.pop();
        }
        if self.air.is_some() {
            self.spot(turn)?;
            self.fly(turn, left);
        }
        Ok(())
    }

    fn fly(&mut self, turn: &mut Turn<'_>, mut left: f32) {
        let Some(air) = &mut self.air else { return };
        while let Some(&waypoint) = air.waypoints.last().filter(|_| left > 0.0) {
            let (Pose { position, facing }, way) = (turn.pose(), waypoint - turn.pose().position);
            let arrives = way.length() <= left;
            air.waypoints.truncate(air.waypoints.len() - usize::from(arrives));
            let position = if arrives { waypoint } else { position + way.clamp_length_max(left) };
            turn.set_pose(Pose {
                position,
                facing: if way.xz() == Vec2::ZERO { facing } else { heading_of(way.xz()) },
            });
            (air.place, left) = (Some(position), left - way.length());
        }
        if let Some(landing) = air.landing.filter(|_| air.waypoints.is_empty()) {
            (self.spot, self.air) = (landing, None);
        }
    }

    /// Goes straight towards a place, at most `distance`. Returns how far it really went.
    pub(crate) fn stride(
        &mut self,
        turn: &mut Turn<'_>,
        to: Vec2,
        distance: f32,
    ) -> Result<f32, &'static str> {
        let from = self.spot(turn)?;
        if self.is_aloft() {
            return Ok(0.0);
        }
        let way = to - from.position.xz();
        self.spot = space(turn).slide_with_care(from, way.clamp_length_max(distance), self.swims);
        let facing = if way == Vec2::ZERO { turn.pose().facing } else { heading_of(way) };
        turn.set_pose(Pose { position: self.spot.position, facing });
        Ok(self.spot.position.xz().distance(from.position.xz()))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Legs>("legs").preload(|legs, map| map.terrain().memory_at(legs.spot));
}
