//! An avatar's steps that wait for their tick. Letting a late burst catch up would let a cheat sprint.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Registry, Turn};
use throng_schema::{
    Delivery,
    movement::{MANEUVER, MOVE, Maneuver, Move, QUEUE, is_newer},
};

use crate::base::conduct;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(super) struct Steps {
    queue: SmallVec<[Maneuver; 4]>,
    newest: u16,
    /// This tick's maneuvers. A rule gets all commands of one kind, so they wait to be put among the moves.
    unsorted: Vec<Maneuver>,
}

impl Steps {
    #[inline]
    fn add(&mut self, turn: &mut Turn<'_>, maneuver: Maneuver) {
        if !is_newer(maneuver.step.seq, self.newest) {
            return;
        }
        if self.queue.len() < QUEUE {
            self.newest = maneuver.step.seq;
            self.queue.push(maneuver);
        } else {
            report_flood(turn);
        }
    }

    /// Queues the maneuvers that come before a step, or else all.
    #[inline]
    fn sort_in(&mut self, turn: &mut Turn<'_>, before: Option<Move>) {
        while self
            .unsorted
            .first()
            .is_some_and(|first| before.is_none_or(|it| is_newer(it.seq, first.step.seq)))
        {
            let maneuver = self.unsorted.remove(0);
            self.add(turn, maneuver);
        }
    }

    /// Gives the steps to `take` until it says `false`, and returns how many still wait.
    #[inline]
    pub(super) fn take_while(
        &mut self,
        turn: &mut Turn<'_>,
        mut take: impl FnMut(&mut Turn<'_>, Maneuver) -> bool,
    ) -> u8 {
        self.sort_in(turn, None);
        match self.queue.iter().position(|&maneuver| !take(turn, maneuver)) {
            Some(last) if last + 1 < self.queue.len() => {
                self.queue.drain(..=last);
                turn.wake_at(0);
            }
            _ => self.queue.clear(),
        }
        self.queue.len() as u8
    }
}

/// However it lags, an honest client keeps no more unconfirmed than the queue holds.
fn report_flood(turn: &mut Turn<'_>) {
    conduct::report(turn, "sent steps faster than time passes");
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Steps>("steps");
    registry.command::<Move>(MOVE, Delivery::Datagram);
    registry.command::<Maneuver>(MANEUVER, Delivery::Datagram);

    registry.on_command::<Maneuver, &mut Steps>("queue_maneuver", |turn, maneuver, mut steps| {
        if steps.unsorted.len() < QUEUE {
            steps.unsorted.push(maneuver)
        } else {
            report_flood(turn)
        }
        Ok(())
    });
    registry.on_command::<Move, &mut Steps>("queue_step", |turn, step, mut steps| {
        steps.sort_in(turn, Some(step));
        steps.add(turn, Maneuver { step, action: 0 });
        Ok(())
    });
}
