//! What a player of a workload does.

use glam::Vec3Swizzles;
use throng_bots::{Festival, turned_back};
use throng_schema::{
    EntityId, encode,
    movement::{Action, Maneuver, Move},
};
use throng_sim::{Input, rules::Cast};

use super::{
    truth::Truth,
    workload::{Setting, Workload},
};

const CAST_TICKS: u64 = 45;
/// Of the stock game's jump.
const AIRBORNE_TICKS: u64 = 19;

/// Runs in arcs, or moves as in the festival.
pub(super) struct Runner {
    pub(super) avatar: EntityId,
    rng: fastrand::Rng,
    step: Move,
    festival: Festival,
    turn: i16,
    ticks: u64,
}

impl Runner {
    pub(super) fn new(avatar: EntityId, index: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(index);
        let step = Move { seq: 0, epoch: 0, heading: rng.u16(..), pace: 255 };
        Self {
            avatar,
            festival: Festival::new(step.heading),
            turn: rng.i16(-300..=300),
            rng,
            step,
            ticks: index,
        }
    }

    pub(super) fn act(&mut self, setting: &Setting, truth: &Truth, inputs: &mut Vec<Input>) {
        self.ticks += 1;
        self.step.seq = self.step.seq.wrapping_add(1);
        let place = truth.position(self.avatar).xz();
        if setting.workload.is_erratic() {
            (self.step.heading, self.step.pace) = self.festival.step(place, setting.half_side, &mut self.rng);
        } else {
            if self.ticks.is_multiple_of(60) {
                self.turn = self.rng.i16(-300..=300);
            }
            let heading = self.step.heading.wrapping_add_signed(self.turn);
            self.step.heading = turned_back(heading, place, setting.half_side);
        }
        let (command, payload) = match (100 * AIRBORNE_TICKS).checked_div(setting.jumping.into()) {
            Some(period) if self.ticks.is_multiple_of(period) => {
                (setting.maneuver, encode(&Maneuver { step: self.step, action: Action::Up as u8 }))
            }
            _ => (setting.step, encode(&self.step)),
        };
        inputs.push(Input::Command { avatar: self.avatar, command, payload });
        if matches!(setting.workload, Workload::Brawl | Workload::Marches)
            && self.ticks.is_multiple_of(CAST_TICKS)
        {
            let payload = encode(&Cast { spell: "blast".into(), target: None });
            inputs.push(Input::Command { avatar: self.avatar, command: setting.cast, payload });
        }
    }
}
