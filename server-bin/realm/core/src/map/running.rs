//! An instance's simulation, with what comes between its ticks: reloads, and the recording.

use std::ops::Deref;
use std::sync::Arc;

use throng_kernel::{ContentError, Game, Input, Output, Profile, Sim};
use throng_net::shard::InstanceId;

use super::HostResources;
use crate::current_game::CurrentGame;
use crate::recorder::Tape;

/// Only ticks can change it, so the recording misses nothing.
pub struct Running {
    sim: Sim,
    current: Arc<CurrentGame>,
    /// The edition that it last saw, which is the simulation's unless that refused it.
    seen: Game,
    tape: Option<Tape>,
}

impl Running {
    pub(super) fn new(
        resources: &HostResources,
        id: InstanceId,
        map: &str,
        seed: u64,
    ) -> Result<Self, ContentError> {
        let seen = resources.game.get();
        let mut sim = Sim::new(&seen, map, seed)?;
        sim.set_workers(&resources.workers);
        sim.set_stopwatch(&resources.stopwatch());
        let tape = resources.spool.clone().map(|spool| Tape::new(spool, id, &mut sim));
        Ok(Self { sim, current: resources.game.clone(), seen, tape })
    }

    pub(super) fn take_profile(&mut self) -> Profile {
        self.sim.take_profile()
    }

    /// Whether the last reload has changed what cannot change under it, such as its terrain.
    pub(super) fn is_outdated(&self) -> bool {
        !std::ptr::eq(self.seen.content(), self.sim.game().content())
    }

    pub(super) fn tick(&mut self, inputs: &[Input]) -> Output {
        if let Some(game) = self.current.after(&self.seen) {
            if self.sim.reload(&game).is_ok() {
                self.tape.iter_mut().for_each(|tape| tape.reloaded(&self.sim));
            }
            self.seen = game;
        }
        let output = self.sim.tick(inputs);
        self.tape.iter_mut().for_each(|tape| tape.record(&mut self.sim, inputs, &output));
        output
    }
}

impl Deref for Running {
    type Target = Sim;

    fn deref(&self) -> &Sim {
        &self.sim
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(tape) = self.tape.take() {
            tape.finish((!std::thread::panicking()).then_some(&mut self.sim));
        }
    }
}
