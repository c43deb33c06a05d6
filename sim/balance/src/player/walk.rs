//! How a player gets somewhere: as a client does, by predicting the steps that the server has yet to take.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_schema::{
    Tick,
    movement::{Move, stride},
};
use throng_sim::{
    Turn,
    rules::{Movement, reach, space},
};
use throng_terrain::{Spot, direction_of, heading_of};

const REPLAN_TICKS: Tick = 10;
/// Once it walks, it goes on to this share of the range, so that a step back does not spoil its blow.
const CLOSE: f32 = 0.8;

#[derive(Default)]
pub(crate) struct Walk {
    /// Where the steps under way will leave it, and their epoch.
    ahead: Option<(Spot, u8)>,
    /// When the last of them arrives.
    pub(crate) lands: Tick,
    seq: u16,
    /// The next one is last.
    corners: Vec<Vec2>,
    replan: Tick,
    is_walking: bool,
    /// The last question of reach that was answered with yes. Most fights stand still.
    reached: Option<(Vec3, Vec3, f32)>,
}

pub(crate) enum Gait {
    /// The goal is in range and in sight, or will be when the steps under way are taken.
    Arrived,
    Step(Move),
    /// It is rooted, or no path leads there.
    Stuck,
}

impl Walk {
    /// Where the steps under way will leave it.
    pub(crate) fn spot(&self, now: Tick, movement: &Movement) -> Spot {
        let footing = movement.footing();
        let ahead = self.ahead.filter(|&(_, epoch)| now < self.lands && epoch == footing.epoch);
        ahead.map_or(Spot { position: footing.position, polygon: footing.polygon }, |it| it.0)
    }

    pub(crate) fn run(&mut self, turn: &Turn<'_>, movement: &Movement, way: Vec2) -> Gait {
        self.replan = 0;
        if movement.speed() == 0.0 { Gait::Stuck } else { self.step(turn, movement, way) }
    }

    fn step(&mut self, turn: &Turn<'_>, movement: &Movement, way: Vec2) -> Gait {
        let (heading, epoch) = (heading_of(way), movement.footing().epoch);
        let way = direction_of(heading) * stride(movement.speed(), u8::MAX, turn.map().tick_hz());
        self.ahead = Some((space(turn).slide(self.spot(turn.tick(), movement), way), epoch));
        (self.seq, self.is_walking) = (self.seq.wrapping_add(1), true);
        Gait::Step(Move { seq: self.seq, epoch, heading, pace: u8::MAX })
    }

    pub(crate) fn towards(&mut self, turn: &Turn<'_>, movement: &Movement, goal: Vec3, range: f32) -> Gait {
        let (map, now) = (turn.map(), turn.tick());
        let spot = self.spot(now, movement);
        let range = if self.is_walking { range * CLOSE } else { range };
        let question = Some((spot.position, goal, range));
        if self.reached == question || reach(turn, spot.position, goal, range).is_ok() {
            (self.reached, self.is_walking, self.replan) = (question, false, 0);
            return Gait::Arrived;
        }
        let length = stride(movement.speed(), u8::MAX, map.tick_hz());
        if length == 0.0 {
            return Gait::Stuck;
        }
        if now >= self.replan {
            let path = map.terrain().locate(goal, 2.0).map(|goal| space(turn).path(spot, goal, false));
            self.corners.clear();
            self.corners.extend(path.iter().flat_map(|path| path.corners.iter().rev().map(|it| it.xz())));
            self.replan = now + REPLAN_TICKS;
        }
        while self.corners.pop_if(|corner| corner.distance(spot.position.xz()) < length / 2.0).is_some() {}
        let Some(&corner) = self.corners.last() else { return Gait::Stuck };
        self.step(turn, movement, corner - spot.position.xz())
    }
}
