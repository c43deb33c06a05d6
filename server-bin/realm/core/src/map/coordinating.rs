//! An instance of a seamless map: it has a coordinator in place of a simulation.

use serde::{Deserialize, Serialize};
use throng_runtime::{Address, Context, Routes, Time, message};
use throng_schema::record;

use super::driver::Driver;
use super::instance::Instance;
use crate::limits::{HANDOVER, WARNING_PERCENT};
use crate::map::seamless::{Deposit, Fate, Lagging, Replicated, ResendPieces, StepReport};
use crate::messages::{Missing, Refusal};
use crate::player::tell_each;
use crate::vocabulary::Vocabulary;

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct Crowded { pub players: u32, pub cap: u32 }
}
message!("crowded": Crowded);

pub fn vocabulary(words: &mut Vocabulary) {
    words.event::<Crowded>();
    words.event::<super::MapPace>();
}

pub(super) fn routes(routes: &mut Routes<Instance>) {
    routes.on(|this, cx, from, it: StepReport| {
        _ = this.driver.coordinator_mut().map(|coordinator| coordinator.reported(cx, from, it))
    });
    routes.on(|this, cx, from, it: Lagging| {
        _ = this.driver.coordinator_mut().map(|coordinator| coordinator.lagging(cx, from, it))
    });
    routes.on(|this, cx, from, it: Replicated| {
        _ = this.driver.coordinator_mut().map(|coordinator| coordinator.replicated(cx, from, it))
    });
    routes.on(|this, cx, _, it: Deposit| {
        _ = this.driver.coordinator_mut().map(|coordinator| coordinator.deposited(cx, it))
    });
    routes.on(|this, cx, _, it: ResendPieces| {
        _ = this.driver.coordinator_mut().map(|coordinator| coordinator.resend_pieces(cx, it))
    });
}

impl Instance {
    /// Whether another process may have taken the instance over, or has. Nothing may then be done to a character.
    pub(super) fn is_in_doubt(&self, now: Time) -> bool {
        self.failover.is_over
            || self.driver.coordinator().is_some_and(|coordinator| coordinator.is_in_doubt(now))
    }

    /// Returns when to run again.
    pub(super) fn coordinate(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let coordinator = self.driver.coordinator_mut()?;
        // A standby cannot take over without the store, and keeps nothing on disk if it is stopped meanwhile.
        let may_hand_over = self.failover.stopped.is_none() || throng_store::internal::is_up(cx.directory());
        let wake = match coordinator.supervise(cx) {
            Ok(_) if may_hand_over && coordinator.hand_over(cx) => {
                return self.vanish(cx, "handed a seamless map to its standby");
            }
            Ok(wake) => wake,
            Err(Fate::Replaced) => return self.vanish(cx, "another process has taken a seamless map over"),
            Err(Fate::Lost(cause)) => return self.fall_back(cx, &cause),
        };
        let stays = |since| cx.now - since > HANDOVER || !coordinator.has_successor(cx.directory());
        if self.closed.is_none() && self.failover.stopped.is_some_and(stays) {
            self.close(cx, Refusal::shutdown(), false);
        }
        if !self.is_in_doubt(cx.now) {
            self.take_a_step(cx);
        }
        if let Some(is_first) = self.driver.coordinator_mut()?.wants_state(cx) {
            let state = self.state_for_standby(is_first);
            self.driver.coordinator_mut()?.replicate(state, is_first);
        }
        if !self.driver.coordinator()?.has_standby() {
            self.failover.changed.clear();
        }
        if self.failover.stopped.is_some() && self.residents.is_empty() {
            self.driver.disband(cx);
        }
        let may_tick = !self.is_in_doubt(cx.now);
        let coordinator = self.driver.coordinator_mut()?;
        let wake = coordinator.press(cx).min(wake);
        Some(if coordinator.is_idle() && may_tick { wake.min(self.next_tick) } else { wake })
    }

    fn take_a_step(&mut self, cx: &mut Context<Self>) -> Option<()> {
        let coordinator = self.driver.coordinator_mut()?;
        if let Some((result, true, took)) = coordinator.land() {
            let (tick, tick_hz) =
                (coordinator.dispatcher.layout().tick, coordinator.dispatcher.scene().tick_hz);
            result.fighters.into_iter().for_each(|avatar| self.note_fight(cx.now, avatar));
            self.follow_tick(cx, tick, result.notices);
            self.time_tick(cx, took, tick_hz);
        }
        let coordinator = self.driver.coordinator_mut()?;
        if coordinator.is_idle() && !coordinator.begin_maintenance(cx) && cx.now >= self.next_tick {
            let tick_hz = coordinator.dispatcher.scene().tick_hz;
            self.schedule(cx.now, tick_hz);
            let gateway_of = |avatar| Some(self.residents.get(self.avatars.get(&avatar)?)?.session?.gateway);
            self.driver.coordinator_mut()?.tick(std::mem::take(&mut self.inputs), gateway_of);
        }
        Some(())
    }

    /// Ends without a word to clients or the store: all that is left to its successor, or to a replay.
    pub(super) fn vanish(&mut self, cx: &mut Context<Self>, why: &str) -> Option<Time> {
        tracing::warn!(map = self.map, instance = self.id.0, "{why}");
        self.resources.metrics.players.subtract(std::mem::take(&mut self.residents).len());
        (self.driver, self.failover.is_over, self.outbox) = (Driver::Idle, true, Default::default());
        cx.end();
        None
    }

    /// Gives the characters up as they were last saved, and has their gateways place them again.
    pub(super) fn fall_back(&mut self, cx: &mut Context<Self>, cause: &str) -> Option<Time> {
        let (map, instance) = (&self.map, self.id.0);
        tracing::error!(
            map,
            instance,
            cause,
            "a seamless map cannot be recovered; its players go on from their saves"
        );
        self.resources.metrics.maps_lost.add(1);
        self.driver.disband(cx);
        let sessions: Vec<_> = self.residents.values_mut().filter_map(|it| it.session.take()).collect();
        self.close(cx, Refusal::shutdown(), true);
        self.send_census(cx);
        sessions.into_iter().for_each(|it| cx.send(it.gateway, Missing(self.id, it.client)));
        cx.end();
        None
    }

    /// A gateway that wants a keyframe gets a new view.
    pub(super) fn subscribe(&mut self, cx: &mut Context<Self>, gateway: Address, wants_keyframe: bool) {
        if let Some(coordinator) =
            self.driver.coordinator_mut().filter(|it| wants_keyframe || !it.views.contains_key(&gateway))
        {
            coordinator.views.insert(gateway, u64::from_le_bytes(cx.random()));
        }
    }

    pub(super) fn forget_views(&mut self) {
        if let Some(coordinator) = self.driver.coordinator_mut() {
            coordinator.views.retain(|gateway, _| self.gateways.contains_key(gateway));
        }
    }

    /// Each heartbeat.
    pub(super) fn warn_the_crowded(&mut self, cx: &mut Context<Self>) {
        let Some((coordinator, cap)) =
            self.driver.coordinator().and_then(|coordinator| Some((coordinator, coordinator.cap()?)))
        else {
            return;
        };
        let mut crowded = coordinator.dispatcher.crowded((cap * WARNING_PERCENT).div_ceil(100));
        crowded.sort_unstable_by_key(|&(avatar, players)| (players, avatar));
        for alike in crowded.chunk_by(|one, other| one.1 == other.1) {
            let sessions =
                alike.iter().filter_map(|(avatar, _)| self.residents.get(self.avatars.get(avatar)?)?.session);
            tell_each(cx, sessions, &Crowded { players: alike[0].1, cap });
        }
    }
}
