//! An instance of a seamless map: it has a keeper in place of a simulation.

use serde::{Deserialize, Serialize};
use throng_runtime::{Address, Context, Routes, Time, message};
use throng_schema::record;

use super::instance::Instance;
use crate::limits::{HANDOVER, WARNING_PERCENT};
use crate::map::seamless::{Deposit, Fate, Kept, Lagging, Mend, StepReport};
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
}

pub(super) fn routes(routes: &mut Routes<Instance>) {
    routes.on(|this, cx, from, it: StepReport| {
        _ = this.keeper.as_mut().map(|keeper| keeper.reported(cx, from, it))
    });
    routes.on(|this, cx, from, it: Lagging| {
        _ = this.keeper.as_mut().map(|keeper| keeper.lagging(cx, from, it))
    });
    routes.on(|this, cx, from, it: Kept| _ = this.keeper.as_mut().map(|keeper| keeper.kept(cx, from, it)));
    routes.on(|this, cx, _, it: Deposit| _ = this.keeper.as_mut().map(|keeper| keeper.deposited(cx, it)));
    routes.on(|this, cx, _, it: Mend| _ = this.keeper.as_mut().map(|keeper| keeper.mend(cx, it)));
}

impl Instance {
    /// Whether another process may have taken the instance over, or has. Nothing may then be done to a character.
    pub(super) fn is_in_doubt(&self, now: Time) -> bool {
        self.succession.is_over || self.keeper.as_ref().is_some_and(|keeper| keeper.is_in_doubt(now))
    }

    /// Returns when to run again.
    pub(super) fn keep(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let keeper = self.keeper.as_mut()?;
        // A deputy cannot take over without the store, and keeps nothing on disk if it is stopped meanwhile.
        let may_abdicate = self.succession.stopped.is_none() || throng_store::internal::is_up(cx.directory());
        let wake = match keeper.mind(cx) {
            Ok(_) if may_abdicate && keeper.abdicate(cx) => {
                return self.vanish(cx, "handed a seamless map to its deputy");
            }
            Ok(wake) => wake,
            Err(Fate::Replaced) => return self.vanish(cx, "another process has taken a seamless map over"),
            Err(Fate::Lost(cause)) => return self.fall_back(cx, &cause),
        };
        let stays = |since| cx.now - since > HANDOVER || !keeper.has_heir(cx.directory());
        if self.closed.is_none() && self.succession.stopped.is_some_and(stays) {
            self.close(cx, Refusal::shutdown(), false);
        }
        if !self.is_in_doubt(cx.now) {
            self.take_a_step(cx);
        }
        if let Some(is_first) = self.keeper.as_mut()?.wants_bequest(cx) {
            let bequest = self.bequeath(is_first);
            self.keeper.as_mut()?.entrust(bequest, is_first);
        }
        if !self.keeper.as_ref()?.has_deputy() {
            self.succession.changed.clear();
        }
        if self.succession.stopped.is_some() && self.residents.is_empty() {
            self.keeper.take()?.disband(cx);
        }
        let may_tick = !self.is_in_doubt(cx.now);
        let keeper = self.keeper.as_mut()?;
        let wake = keeper.press(cx).min(wake);
        Some(if keeper.is_idle() && may_tick { wake.min(self.next_tick) } else { wake })
    }

    fn take_a_step(&mut self, cx: &mut Context<Self>) -> Option<()> {
        let keeper = self.keeper.as_mut()?;
        if let Some((tidings, true, took)) = keeper.land() {
            let tick = keeper.dispatcher.layout().tick;
            tidings.fighters.into_iter().for_each(|avatar| self.note_fight(cx.now, avatar));
            self.follow_tick(cx, tick, tidings.notices);
            self.time_tick(took);
        }
        let keeper = self.keeper.as_mut()?;
        if keeper.is_idle() && !keeper.do_a_chore(cx) && cx.now >= self.next_tick {
            let tick_hz = keeper.dispatcher.scene().tick_hz;
            self.schedule(cx.now, tick_hz);
            let gateway_of = |avatar| Some(self.residents.get(self.avatars.get(&avatar)?)?.session?.gateway);
            self.keeper.as_mut()?.tick(std::mem::take(&mut self.inputs), gateway_of);
        }
        Some(())
    }

    /// Ends without a word to clients or the store: all that is left to its heir, or to a replay.
    pub(super) fn vanish(&mut self, cx: &mut Context<Self>, why: &str) -> Option<Time> {
        tracing::warn!(map = self.map, instance = self.id.0, "{why}");
        self.supplies.metrics.players.subtract(std::mem::take(&mut self.residents).len());
        (self.keeper, self.succession.is_over, self.outbox) = (None, true, Default::default());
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
        self.supplies.metrics.maps_lost.add(1);
        self.keeper.take().inspect(|keeper| keeper.disband(cx));
        let sessions: Vec<_> = self.residents.values_mut().filter_map(|it| it.session.take()).collect();
        self.close(cx, Refusal::shutdown(), true);
        self.send_census(cx);
        sessions.into_iter().for_each(|it| cx.send(it.gateway, Missing(self.id, it.client)));
        cx.end();
        None
    }

    /// A gateway that wants a keyframe gets a new view.
    pub(super) fn subscribe(&mut self, cx: &mut Context<Self>, gateway: Address, wants_keyframe: bool) {
        if let Some(keeper) =
            self.keeper.as_mut().filter(|it| wants_keyframe || !it.views.contains_key(&gateway))
        {
            keeper.views.insert(gateway, u64::from_le_bytes(cx.random()));
        }
    }

    pub(super) fn forget_views(&mut self) {
        self.keeper
            .iter_mut()
            .for_each(|it| it.views.retain(|gateway, _| self.gateways.contains_key(gateway)));
    }

    /// Each heartbeat.
    pub(super) fn warn_the_crowded(&mut self, cx: &mut Context<Self>) {
        let Some((keeper, cap)) = self.keeper.as_ref().and_then(|keeper| Some((keeper, keeper.cap()?)))
        else {
            return;
        };
        let mut crowded = keeper.dispatcher.crowded((cap * WARNING_PERCENT).div_ceil(100));
        crowded.sort_unstable_by_key(|&(avatar, players)| (players, avatar));
        for alike in crowded.chunk_by(|one, other| one.1 == other.1) {
            let sessions =
                alike.iter().filter_map(|(avatar, _)| self.residents.get(self.avatars.get(avatar)?)?.session);
            tell_each(cx, sessions, &Crowded { players: alike[0].1, cap });
        }
    }
}
