//! What a map instance owes the store for each character: ledger operations, saves, and the release.
//!
//! Each is sent until it is answered. Operations go one at a time, because their answers are
//! balances and must reach the simulation in order. A reservation for a deal takes its turn like any
//! other, and holds up the rest until the deal ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use throng_kernel::{Input, Intent, OpId};
use throng_runtime::limits::RETRY;
use throng_runtime::{CharacterId, Context};
use throng_schema::{EntityId, Tick};
use throng_store::internal::{Claim, Claimed, PendingWrites, Save, Written, hurry, save_hash};
use throng_store::{Balance, Fence, Leg, OperationId, Request, Settled, Transfer, ask};

use super::inbox::Inbox;
use super::inspection::granted;
use super::instance::Instance;
use super::residents::{Presence, Resident};
use super::view::MapEvent;
use crate::denial::Denial;
use crate::limits::WAITING_TRANSFERS;

#[derive(Default)]
pub(super) struct Writes {
    /// Held from the claim until the release.
    pub(super) fence: Option<Fence>,
    /// As the store last said.
    pub(super) balances: BTreeMap<String, i64>,
    intents: VecDeque<Intent>,
    pub(super) transferring: Option<Intent>,
    /// What the store has been sent for that one.
    pub(super) sent: Option<Transfer>,
    /// Those that other modules have proposed, and that the avatar has yet to reserve for or decline.
    pub(super) deals: BTreeSet<u64>,
    pub(super) inbox: Inbox,
    /// The newest save. It replaces one that has not been sent, so a slow store costs no memory.
    newest: Vec<u8>,
    unsent: bool,
    saving: bool,
    /// The save under way is one that the store may leave for last.
    may_wait: bool,
    /// The store had no time for the last one, so nothing is sent before the next round.
    is_deferred: bool,
    /// The hashes of the save that the store last had, and of one on its way there.
    pub(super) stored_save: Option<u64>,
    sent_save: Option<u64>,
    /// Saves that must be answered before the fence is known to hold. One under way may prove only the past.
    proofs: u8,
}

impl Writes {
    pub(super) fn inherited(
        fence: Option<Fence>,
        balances: BTreeMap<String, i64>,
        intents: Vec<Intent>,
        save: Option<Vec<u8>>,
    ) -> Self {
        let (unsent, newest) = (save.is_some(), save.unwrap_or_default());
        Self { fence, balances, intents: intents.into(), newest, unsent, ..Self::default() }
    }

    pub(super) fn unsettled(&self) -> impl Iterator<Item = &Intent> {
        self.transferring.iter().chain(&self.intents)
    }

    pub(super) fn newest(&self) -> Option<&Vec<u8>> {
        Some(&self.newest).filter(|saved| !saved.is_empty())
    }

    pub(super) fn offer(&mut self, saved: Vec<u8>, tick: Tick) {
        self.unsent |= self.inbox.saved(tick) || saved != self.newest;
        (self.newest, self.is_deferred) = (saved, false);
    }

    pub(super) fn doubt(&mut self) {
        self.proofs = 1 + u8::from(self.saving);
    }

    pub(super) fn is_sure(&self) -> bool {
        self.proofs == 0
    }

    /// Whether the store is being asked for no balances just now.
    pub(super) fn has_turn(&self) -> bool {
        self.transferring.is_none() && !self.inbox.is_reading
    }

    pub(super) fn is_idle(&self) -> bool {
        self.has_turn() && !self.saving
    }

    pub(super) fn is_over(&self) -> bool {
        self.fence.is_none() && self.is_idle()
    }
}

impl Instance {
    /// Sends whatever can be sent now.
    pub(super) fn write(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        self.read_inbox(cx, character);
        while let Some(Resident { writes, .. }) = self.residents.get_mut(&character)
            && let Some(fence) = writes.fence.filter(|_| writes.has_turn())
            && let Some(intent) = writes.intents.pop_front()
        {
            self.transfer(cx, fence, intent);
        }
        let Some(resident) = self.residents.get_mut(&character) else { return };
        let writes = &mut resident.writes;
        let Some(fence) = writes.fence else { return };
        // The release comes last, since it ends the right to write.
        let release =
            resident.presence == Presence::Outside && resident.session.is_none() && writes.has_turn();
        let is_awaited = !matches!(resident.presence, Presence::Playing(_)) || !writes.is_sure();
        let is_due = writes.unsent && (is_awaited || !writes.is_deferred);
        if !writes.saving && (is_due || release || !writes.is_sure()) {
            writes.saving = true;
            self.revision += 1;
            let saved = std::mem::take(&mut writes.unsent).then(|| writes.newest.clone());
            writes.sent_save = saved.as_deref().map(|saved| save_hash(Some(saved)));
            let handled = writes.inbox.handled(saved.is_some());
            let save = Save { fence, revision: self.revision, saved, handled: handled.clone(), release };
            writes.may_wait = save.is_periodic();
            insist(cx, save, move |this, cx, written| {
                this.residents.entry(character).and_modify(|it| it.writes.inbox.deleted(&handled));
                this.written(cx, character, release, written);
            });
        }
        if is_awaited && writes.saving && std::mem::take(&mut writes.may_wait) {
            hurry(cx, character);
        }
    }

    fn transfer(&mut self, cx: &mut Context<Self>, fence: Fence, intent: Intent) {
        let (Intent { avatar, op, changes, deal, .. }, character) = (intent.clone(), fence.character);
        let grant = deal.and_then(|deal| self.grants.remove(&deal));
        let proposed = deal.and_then(|deal| self.residents.get_mut(&character)?.writes.deals.take(&deal));
        let is_unknown = deal.is_some() && grant.is_none() && proposed.is_none();
        if is_unknown && op.tick > self.failover.inherited {
            return self.inputs.push(Input::Ledger { avatar, op, outcome: Err("the deal is off".into()) });
        }
        let transfer = self.transfer_of(fence, &intent);
        self.residents.entry(character).and_modify(|resident| resident.writes.transferring = Some(intent));
        if is_unknown {
            return self.recount(cx, character, avatar, op, changes);
        }
        if let Some(deal) = proposed {
            return cx.raise(MapEvent::Reserved { fence, deal });
        }
        self.residents.entry(character).and_modify(|resident| resident.writes.sent = Some(transfer.clone()));
        insist(cx, transfer, move |this, cx, settled| {
            if let Some(caller) = grant {
                cx.answer(caller, granted(&settled));
            }
            this.settled(cx, character, avatar, op, settled);
        });
    }

    fn transfer_of(&self, fence: Fence, Intent { avatar, op, changes, reason, .. }: &Intent) -> Transfer {
        let id = OperationId { instance: self.id, entity: avatar.to_bits(), tick: op.tick, seq: op.seq };
        let legs = changes.iter().cloned().map(|(asset, amount)| Leg { fence, asset, amount }).collect();
        Transfer { id, reason: reason.clone(), legs }
    }

    /// All that the store has not answered, if that is more than the release.
    pub(super) fn pending_writes(&self, Resident { name, writes, .. }: &Resident) -> Option<PendingWrites> {
        let fence = writes.fence?;
        // A deal that is still in the queue has been promised to nobody.
        let queued =
            writes.intents.iter().filter(|it| it.deal.is_none_or(|deal| self.grants.contains_key(&deal)));
        let transfers: Vec<_> =
            writes.sent.iter().cloned().chain(queued.map(|it| self.transfer_of(fence, it))).collect();
        let saved = (writes.unsent || writes.sent_save.is_some()).then(|| writes.newest.clone());
        // The other side of a deal, or an earlier coordinator, may have committed what this instance never sent.
        let knows_balances = writes.transferring.is_none() || writes.sent.is_some();
        (saved.is_some() || !transfers.is_empty()).then(|| PendingWrites {
            name: name.clone(),
            instance: self.id,
            stored_saves: writes.stored_save.map(|stored| [stored, writes.sent_save.unwrap_or(stored)]),
            stored_balances: knows_balances.then(|| writes.balances.clone()),
            transfers,
            save: Save {
                fence,
                revision: self.revision + 1,
                handled: writes.inbox.handled(saved.is_some()),
                saved,
                release: true,
            },
        })
    }

    /// Ends a deal that an earlier coordinator may or may not have committed, with the balances as they are.
    fn recount(
        &mut self,
        cx: &mut Context<Self>,
        character: CharacterId,
        avatar: EntityId,
        op: OpId,
        changes: Vec<(String, i64)>,
    ) {
        insist(cx, Claim { character, instance: self.id }, move |this, cx, claimed| {
            let settled = match claimed {
                Claimed::Granted { holdings, .. } => {
                    let held = |asset: &str| holdings.iter().find(|it| it.0 == asset).map_or(0, |it| it.1);
                    let balances = changes.into_iter().map(|(asset, _)| Balance {
                        character,
                        balance: held(&asset),
                        asset,
                    });
                    Settled::Committed(balances.collect())
                }
                _ => Settled::Fenced,
            };
            this.settled(cx, character, avatar, op, settled);
        });
    }

    pub(super) fn declined(&mut self, cx: &mut Context<Self>, avatar: EntityId, deal: u64, denial: Denial) {
        self.decline_grant(cx, deal, &denial.reason);
        if let Some(&character) = self.avatars.get(&avatar)
            && self.residents.get_mut(&character).is_some_and(|it| it.writes.deals.remove(&deal))
        {
            cx.raise(MapEvent::Declined { character, deal, denial });
        }
    }

    pub(super) fn intend(&mut self, cx: &mut Context<Self>, intent: Intent) {
        let character = self.avatars.get(&intent.avatar).copied();
        let refusal = match character.and_then(|id| Some((id, &mut self.residents.get_mut(&id)?.writes))) {
            Some((_, writes)) if writes.intents.len() >= WAITING_TRANSFERS => "the store is too far behind",
            Some((character, writes)) => {
                writes.intents.push_back(intent);
                return self.advance(cx, character);
            }
            None => "only a player's avatar has holdings",
        };
        self.complain(cx, "refused a ledger operation", refusal);
        self.inputs.push(Input::Ledger {
            avatar: intent.avatar,
            op: intent.op,
            outcome: Err(refusal.into()),
        });
    }

    pub(super) fn settled(
        &mut self,
        cx: &mut Context<Self>,
        character: CharacterId,
        avatar: EntityId,
        op: OpId,
        settled: Settled,
    ) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        (resident.writes.transferring, resident.writes.sent) = (None, None);
        self.stop_timer.progress = cx.now;
        let outcome = match settled {
            Settled::Committed(balances) => {
                let own = balances.into_iter().filter(|it| it.character == character);
                let own: Vec<_> = own.map(|it| (it.asset, it.balance)).collect();
                resident.writes.balances.extend(own.iter().cloned());
                Ok(own)
            }
            Settled::Refused(refusal) => Err(refusal),
            Settled::Fenced => return self.fenced(cx, character),
        };
        self.resources.metrics.transfers.add(1);
        if resident.presence == Presence::Playing(avatar) {
            self.inputs.push(Input::Ledger { avatar, op, outcome });
        }
        self.advance(cx, character);
    }

    fn written(&mut self, cx: &mut Context<Self>, character: CharacterId, released: bool, written: Written) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.writes.saving = false;
        if written == Written::Deferred {
            let writes = &mut resident.writes;
            // One that was offered meanwhile has waited its round already.
            (writes.is_deferred, writes.unsent, writes.sent_save) = (!writes.unsent, true, None);
            return self.advance(cx, character);
        }
        resident.writes.stored_save = resident.writes.sent_save.take().or(resident.writes.stored_save);
        self.stop_timer.progress = cx.now;
        if written == Written::Fenced {
            return self.fenced(cx, character);
        }
        resident.writes.proofs = resident.writes.proofs.saturating_sub(1);
        if released {
            resident.writes.fence = None;
        }
        self.resources.metrics.saves.add(1);
        self.advance(cx, character);
    }

    /// Another instance has the character now, or nobody does, so this avatar is a stale copy.
    pub(super) fn fenced(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        tracing::warn!(
            instance = self.id.0,
            character = character.0,
            "dropped an avatar whose character is in another map instance, or has been erased"
        );
        self.resources.metrics.store_fenced.add(1);
        // The other may be this instance's own successor, whose clients must be left alone.
        let is_sure = !self.is_in_doubt(cx.now);
        if let Some(resident) = self.residents.get_mut(&character).filter(|_| is_sure) {
            resident.lose(cx);
        }
        self.advance(cx, character);
    }

    /// Once a second at most: an outage fails thousands of writes at once, and the metrics count them all.
    pub(super) fn complain(&mut self, cx: &mut Context<Self>, what: &str, cause: &str) {
        if cx.now >= self.quiet_until {
            self.quiet_until = cx.now + Duration::from_secs(1);
            tracing::error!(map = self.map, instance = self.id.0, cause, "{what}");
        }
    }
}

pub(super) fn insist<R: Request + Clone>(
    cx: &mut Context<Instance>,
    request: R,
    then: impl FnOnce(&mut Instance, &mut Context<Instance>, R::Outcome) + Send + 'static,
) {
    ask(cx, request.clone(), |this, cx, answer| match answer {
        Ok(outcome) => then(this, cx, outcome),
        Err(error) => {
            this.resources.metrics.store_retries.add(1);
            this.complain(cx, "a write to the store failed, and will be sent again", &error.0);
            cx.after(RETRY, |_, cx| insist(cx, request, then));
        }
    });
}
