//! What a player of a workload does.

use glam::Vec3Swizzles;
use throng_schema::{EntityId, encode, movement::Move};
use throng_sim::{Input, rules::Cast};
use throng_terrain::{direction_of, heading_of};

use super::{
    observer::Truth,
    workload::{Setting, Workload},
};

const CAST_TICKS: u64 = 45;

/// Runs in arcs and bounces off the square's edges, which keeps a crowd spread evenly.
pub(super) struct Runner {
    pub(super) avatar: EntityId,
    rng: fastrand::Rng,
    step: Move,
    turn: i16,
    ticks: u64,
}

impl Runner {
    pub(super) fn new(avatar: EntityId, index: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(index);
        let step = Move { seq: 0, epoch: 0, heading: rng.u16(..), pace: 255 };
        Self { avatar, turn: rng.i16(-300..=300), rng, step, ticks: index }
    }

    pub(super) fn act(&mut self, setting: &Setting, truth: &Truth, inputs: &mut Vec<Input>) {
        self.ticks += 1;
        if self.ticks.is_multiple_of(60) {
            self.turn = self.rng.i16(-300..=300);
        }
        self.step.seq = self.step.seq.wrapping_add(1);
        self.step.heading = self.step.heading.wrapping_add_signed(self.turn);
        let (place, way) = (truth.position(self.avatar).xz(), direction_of(self.step.heading));
        let leaving = (place * way.signum()).cmpgt(glam::Vec2::splat(setting.half_side - 0.2));
        if leaving.any() {
            self.step.heading = heading_of(glam::Vec2::select(leaving, -way, way));
        }
        inputs.push(Input::Command {
            avatar: self.avatar,
            command: setting.step,
            payload: encode(&self.step),
        });
        if matches!(setting.workload, Workload::Brawl | Workload::Marches)
            && self.ticks.is_multiple_of(CAST_TICKS)
        {
            let payload = encode(&Cast { spell: "blast".into(), target: None });
            inputs.push(Input::Command { avatar: self.avatar, command: setting.cast, payload });
        }
    }
}
