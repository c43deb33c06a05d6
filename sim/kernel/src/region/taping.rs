//! Recording a seamless map from its steps.

use throng_schema::Tick;

use super::{Dispatcher, StepResult, Task};
use crate::{Game, Input, recording::Tap};

#[doc(hidden)]
impl Tap {
    /// The step that it needs before the next tick, if any.
    pub fn wish(&self, now: Tick) -> Option<Task> {
        self.needs_state(now).map(|whole| Task::Audit { whole })
    }

    /// Call it after every step, with a tick's inputs and the edition that the step ended with.
    pub fn follow(
        &mut self,
        map: &Dispatcher,
        game: &Game,
        task: &Task,
        inputs: &[Input],
        result: &mut StepResult,
    ) {
        let (now, state) = (map.layout().tick, result.state.take());
        match task {
            Task::Audit { .. } => self.follow_state(state, game, map.scene(), map.seed(), now),
            Task::Tick { .. } => self.follow_tick(now, map.scene(), &result.digest, inputs),
            Task::Reload(_) => self.follow_reload(now, game),
            _ => {}
        }
    }
}
