//! Empties an instance whose map has new terrain. The balancer gives its players fresh instances.

use std::time::Duration;

use throng_runtime::{Context, Time};

use super::instance::Instance;
use super::residents::Presence;
use crate::limits::DRAINED_AT_ONCE;
use crate::messages::Cause;

#[derive(Default)]
pub(super) struct Evacuation {
    outdated_since: Option<Time>,
    /// For good, even if the old terrain comes back: a seamless map may have its next instance by then.
    has_begun: bool,
}

impl Instance {
    /// It then takes no newcomers.
    pub(super) fn is_evacuating(&self) -> bool {
        self.evacuation.has_begun
    }

    /// Whether fights and private copies have had their time to end.
    fn is_overdue(&self, now: Time) -> bool {
        let patience = Duration::from_secs(self.resources.settings.drain_seconds as u64);
        self.evacuation.outdated_since.is_some_and(|since| now - since >= patience)
    }

    /// Each heartbeat.
    pub(super) fn follow_terrain(&mut self, now: Time) {
        if self.is_evacuating() {
            return;
        }
        if !self.driver.is_outdated() {
            return self.evacuation.outdated_since = None;
        }
        // Not in the heartbeat that finds it out, so that the other hosts have fetched the terrain too.
        let has_waited = *self.evacuation.outdated_since.get_or_insert(now) < now;
        // Until then a group's latecomers still join it here.
        let is_in_use = self.watch.spec.owner.is_some() && !self.residents.is_empty();
        if has_waited && (!is_in_use || self.is_overdue(now)) {
            tracing::info!(map = self.map, instance = self.id.0, "moving the players to the new terrain");
            self.evacuation.has_begun = true;
        }
    }

    /// Each heartbeat. One whose move is refused plays on, and is sent again.
    pub(super) fn evacuate(&mut self, cx: &mut Context<Self>) {
        if !self.is_evacuating() {
            return;
        }
        let is_overdue = self.is_overdue(cx.now);
        let connected = self.residents.values().filter(|it| it.session.is_some());
        let movable = connected.filter(|it| is_overdue || !it.is_fighting(cx.now));
        let avatars = movable.filter_map(|resident| match resident.presence {
            Presence::Playing(avatar) => Some(avatar),
            _ => None,
        });
        for avatar in avatars.take(DRAINED_AT_ONCE).collect::<Vec<_>>() {
            self.send_away(cx, avatar, Cause::Reload, self.map.clone(), None);
        }
    }
}
