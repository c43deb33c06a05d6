//! How long a stopping instance waits for the store, and what it keeps on disk when it gives up.

use throng_runtime::{Context, Time};
use throng_store as store;
use throng_store::limits::STOP_WRITES;

use super::instance::Instance;
use super::residents::Presence;
use crate::limits::{STOP_OUTAGE, STOP_STALL};

#[derive(Default)]
pub(super) struct StopTimer {
    began: Option<Time>,
    /// When the store last answered a write, or there was something else to wait for.
    pub(super) progress: Time,
}

impl Instance {
    /// An instance that has only panicked never gives up, since its process goes on.
    pub(super) fn has_waited_enough(&mut self, cx: &mut Context<Self>) -> bool {
        let directory = cx.directory();
        if self.failover.stopped.is_none() || self.residents.is_empty() || !directory.me().stopping {
            return false;
        }
        let is_simulated = |presence| !matches!(presence, Presence::Outside | Presence::Claiming);
        let awaits_saves =
            !self.is_in_doubt(cx.now) && self.residents.values().any(|it| is_simulated(it.presence));
        let timer = &mut self.stop_timer;
        let began = *timer.began.get_or_insert(cx.now);
        if self.closed.is_none() || awaits_saves {
            timer.progress = cx.now;
        }
        // In a cluster another host may claim a character before the file is replayed, so it is the last resort.
        let patience =
            if directory.is_alone() && !store::internal::is_up(directory) { STOP_OUTAGE } else { STOP_STALL };
        cx.now - timer.progress.max(began) >= patience || cx.now - began >= STOP_WRITES
    }

    pub(super) fn give_up_on_store(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let pending: Vec<_> = self.residents.values().filter_map(|it| self.pending_writes(it)).collect();
        self.resources.pending.keep(&pending);
        // A standby that can go on is left to do so, since it may reach the store before this host starts again.
        let is_sure = !self.is_in_doubt(cx.now);
        if let Some(coordinator) =
            self.driver.coordinator().filter(|it| is_sure && !it.has_successor(cx.directory()))
        {
            coordinator.disband(cx);
        }
        self.vanish(cx, "a map instance has stopped without the store's answers")
    }
}
