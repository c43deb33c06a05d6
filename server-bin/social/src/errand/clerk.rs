//! A module of each map instance, which has the avatar reserve for an errand, and then takes it to the store.

use std::collections::BTreeMap;

use throng_kernel::Proposal;
use throng_realm_core::store::{Fence, ask};
use throng_realm_core::{
    CharacterId, Context, Denial, MapEvent, MapView, Module, Paces, Player, RETRY, Routes, Session, answer,
};
use throng_rules::{Economy, at_service};

use super::{Errands, Run, Verdict, publish};
use crate::denial;
use crate::limits::{ERRAND_PATIENCE, ERRANDS, WAITING_ERRANDS};

struct Job<E> {
    session: Session,
    run: Run<E>,
    is_sent: bool,
}

pub struct Clerk<E> {
    /// By deal.
    jobs: BTreeMap<(CharacterId, u64), Job<E>>,
    paces: Paces<CharacterId>,
}

impl<E: Errands> Module for Clerk<E> {
    fn routes(routes: &mut Routes<Self>) {
        E::routes(routes);
        routes.on_event(|this, cx, event| match *event {
            MapEvent::Reserved { fence, deal } => this.send(cx, (fence.character, deal), Some(fence)),
            MapEvent::Declined { character, deal, ref denial } => {
                this.refuse(cx, (character, deal), denial.clone())
            }
            _ => {}
        });
    }
}

impl<E: Errands> Clerk<E> {
    pub(super) fn new() -> Self {
        Self { jobs: BTreeMap::new(), paces: Paces::new(ERRANDS) }
    }

    pub(crate) fn take(&mut self, cx: &mut Context<Self>, player: Player, errand: E) {
        let command = errand.get().0;
        if let Err(denial) = self.begin(cx, &player, errand) {
            answer(cx, player.session, command, Err(denial));
        }
    }

    fn begin(&mut self, cx: &mut Context<Self>, player: &Player, errand: E) -> Verdict {
        let (map, me, session) = (MapView::of(cx), player.character, player.session);
        if map.avatar(me).is_none() || map.session(me) != Some(session) {
            return Err(denial::NO_MAP);
        } else if !self.paces.take(cx.now, me) {
            return Err(denial::TOO_FAST);
        } else if self.jobs.range((me, 0)..=(me, u64::MAX)).count() >= WAITING_ERRANDS {
            return Err(denial::TOO_MANY_ERRANDS);
        }
        let terms = Economy::of(map.game().content()).clone();
        let (side, deal) = (errand.get().1.side(&terms)?, u64::from_le_bytes(cx.random()));
        let run = Run { key: format!("errand:{}:{deal:x}", me.0), me, fence: None, terms, errand };
        self.jobs.insert((me, deal), Job { session, run, is_sent: false });
        let Some((service, mut changes)) = side else {
            self.send(cx, (me, deal), None);
            return Ok(());
        };
        changes.retain(|change| change.1 != 0);
        map.propose(cx, me, Proposal { deal, changes, reason: at_service(service) });
        cx.after(ERRAND_PATIENCE, move |this, cx| {
            if this.jobs.get(&(me, deal)).is_some_and(|job| !job.is_sent) {
                MapView::of(cx).abandon(cx, me, deal);
                this.refuse(cx, (me, deal), denial::AVATAR_SILENT);
            }
        });
        Ok(())
    }

    fn refuse(&mut self, cx: &mut Context<Self>, id: (CharacterId, u64), denial: Denial) {
        if let Some(job) = self.jobs.remove(&id) {
            answer(cx, job.session, job.run.errand.get().0, Err(denial));
        }
    }

    /// After an error it may or may not have happened, so it goes again until the store says which.
    fn send(&mut self, cx: &mut Context<Self>, id @ (me, deal): (CharacterId, u64), fence: Option<Fence>) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        (job.is_sent, job.run.fence) = (true, fence);
        ask(cx, job.run.clone(), move |this, cx, outcome| {
            let Ok(verdict) = outcome else {
                return cx.after(RETRY, move |this, cx| this.send(cx, id, fence));
            };
            if fence.is_some() {
                MapView::of(cx).conclude(cx, me, deal);
            }
            let Some(job) = this.jobs.remove(&id) else { return };
            let name = verdict.as_ref().map(|receipt| &*receipt.name).map_err(Denial::clone);
            answer(cx, job.session, job.run.errand.get().0, name);
            verdict.into_iter().for_each(|receipt| publish(cx, receipt.news));
        });
    }
}
