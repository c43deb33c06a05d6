//! A character's stay on a map instance: admission, takeover, faults and leaving.
//!
//! Events only change a resident's fields. [`Instance::advance`] then does whatever is next, so no
//! order of events can skip a step.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::{Input, Join};
use throng_net::shard::ClientId;
use throng_net::wire::Reason;
use throng_runtime::limits::RETRY;
use throng_runtime::{AccountId, Address, Caller, CharacterId, Context, Session, Time};
use throng_schema::EntityId;
use throng_store as store;
use throng_store::ask;
use throng_store::internal::{Character, Claim, Claimed, save_hash};

use super::instance::Instance;
use super::view::MapEvent;
use super::writes::Writes;
use crate::limits::{ENTRY_TRIES, FAULT_MEMORY, FAULTS, FIGHT, FIGHT_STAY, SILENCE};
use crate::messages::{
    Admit, Denied, Depart, Dismiss, Evict, Fetch, Identity, Missing, Refusal, Reseat, Vacated,
};
use crate::pending::awaits_replay;

/// Where its avatar is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Presence {
    Outside,
    Claiming,
    Joining,
    Playing(EntityId),
    Leaving(EntityId),
}

pub(super) struct Resident {
    pub(super) account: AccountId,
    /// What it plays if it has no save yet.
    pub(super) class: Option<String>,
    /// Where it is to enter.
    pub(super) at: Option<[f32; 3]>,
    /// Full cells that it has tried to enter.
    crowded: u32,
    pub(super) name: String,
    pub(super) presence: Presence,
    /// Without one, it is on its way out.
    pub(super) session: Option<Session>,
    heard: Time,
    /// With a session, this waits for the avatar. Without one, it waits for the stay to end.
    admission: Option<Caller<Admit>>,
    pub(super) writes: Writes,
    /// Waits for the stay to end, to take the character to another instance.
    fetch: Option<Caller<Fetch>>,
    /// When its session ended, and how long its avatar then waits for another.
    pub(super) parted: (Time, Duration),
    pub(super) fought: Time,
    faults: u32,
    last_fault: Time,
}

impl Resident {
    pub(super) fn new(
        now: Time,
        account: AccountId,
        name: String,
        class: Option<String>,
        at: Option<[f32; 3]>,
    ) -> Self {
        Self {
            account,
            class,
            at,
            crowded: 0,
            name,
            presence: Presence::Outside,
            session: None,
            heard: now,
            admission: None,
            writes: Writes::default(),
            fetch: None,
            parted: Default::default(),
            fought: Time::default(),
            faults: 0,
            last_fault: now,
        }
    }

    pub(super) fn is_fighting(&self, now: Time) -> bool {
        now - self.fought < FIGHT
    }

    /// Whether its avatar stays in the world without a session. Hanging up must not be a way out of a fight.
    fn stands(&self, now: Time) -> bool {
        let (alone, grace) = (now - self.parted.0, self.parted.1);
        let waits = alone < grace || alone < FIGHT_STAY && self.is_fighting(now);
        waits && self.fetch.is_none() && self.writes.fence.is_some()
    }

    /// A login that waits for it is tried again once the stay has ended, and so gets the character as it is now.
    pub(super) fn lose(&mut self, cx: &mut Context<Instance>) {
        self.writes.fence = None;
        self.session.take_if(|_| self.admission.is_some());
        self.dismiss(cx, Refusal::replaced());
    }

    pub(super) fn dismiss(&mut self, cx: &mut Context<Instance>, refusal: Refusal) {
        // Also one that stands without a connection.
        self.parted.1 = Duration::ZERO;
        let Some(session) = self.session.take() else { return };
        self.parted = (cx.now, Duration::ZERO);
        match self.admission.take() {
            Some(caller) => cx.answer(caller, Err(Denied::Refused(refusal))),
            None => cx.send(session.gateway, Dismiss(session.client, refusal)),
        }
    }
}

impl Instance {
    /// The avatar of a character who is in play here.
    pub(super) fn avatar_of(&self, character: CharacterId) -> Option<EntityId> {
        match self.residents.get(&character)?.presence {
            Presence::Playing(avatar) => Some(avatar),
            _ => None,
        }
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.closed.as_ref().is_some_and(|refusal| refusal.reason == Reason::Shutdown)
    }

    pub(super) fn advance(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        self.touch(character);
        // Each resident is advanced again with its next save, or the next heartbeat.
        if self.is_in_doubt(cx.now) {
            return;
        }
        cx.raise(MapEvent::Changed(character));
        self.hand_over_letter(character);
        self.write(cx, character);
        let returning = self.is_stopping();
        let Some(resident) = self.residents.get_mut(&character) else { return };
        match (resident.presence, resident.session) {
            (Presence::Playing(avatar), None) if self.closed.is_some() || !resident.stands(cx.now) => {
                resident.presence = Presence::Leaving(avatar);
                self.save_turns.remove(&(character.0 as u64 % self.save_round, avatar));
                self.inputs.push(Input::Leave { avatar });
            }
            (Presence::Playing(avatar), Some(_)) if resident.writes.is_sure() => {
                resident.admission.take().into_iter().for_each(|caller| cx.answer(caller, Ok(avatar)));
            }
            // After a fault this waits for the writes, so that what it loads includes them.
            (Presence::Outside, Some(_)) if resident.writes.is_idle() => {
                resident.presence = Presence::Claiming;
                self.claim(cx, character);
            }
            (Presence::Outside, None) if resident.writes.is_over() => {
                cx.send(Address::BALANCER, Vacated { instance: self.id, character, returning });
                if let Some(caller) = resident.fetch.take() {
                    cx.answer(caller, Ok(()));
                }
                if let Some(caller) = resident.admission.take() {
                    cx.answer(caller, Err(Denied::Left));
                }
                self.residents.remove(&character);
                self.resources.metrics.players.subtract(1);
            }
            _ => {}
        }
    }

    pub(super) fn admit(&mut self, cx: &mut Context<Self>, caller: Caller<Admit>, admit: Admit) {
        if self.is_in_doubt(cx.now) {
            return;
        }
        let character = admit.identity.character.id;
        self.touch(character);
        if let Some(refusal) = &self.closed {
            let denied = if self.is_stopping() { Denied::Full } else { Denied::Refused(refusal.clone()) };
            return cx.answer(caller, Err(denied));
        }
        if let Some(resident) = self.residents.get_mut(&character) {
            let is_stale = resident.writes.fence.is_none() && resident.presence != Presence::Claiming;
            let is_going = resident.session.is_none()
                && (resident.fetch.is_some()
                    || is_stale
                    || matches!(resident.presence, Presence::Outside | Presence::Leaving(_)));
            if !is_going && resident.session != Some(admit.session) {
                resident.dismiss(cx, Refusal::replaced());
                (resident.session, resident.heard) = (Some(admit.session), cx.now);
                // After a pause, the avatar may be a stale copy. Only a write can tell.
                resident.writes.doubt();
            }
            resident.admission = Some(caller);
            return self.advance(cx, character);
        }
        if admit.takeover {
            return cx.answer(caller, Err(Denied::Left));
        }
        if self.residents.len() >= self.player_limit || self.is_evacuating() {
            return cx.answer(caller, Err(Denied::Full));
        }
        self.watch.spec.owner = admit.owner;
        let Identity { account, character: Character { name, avatar: class, .. } } = admit.identity;
        let mut resident = Resident::new(cx.now, account, name, class, admit.at);
        (resident.session, resident.admission) = (Some(admit.session), Some(caller));
        self.residents.insert(character, resident);
        self.resources.metrics.players.add(1);
        self.advance(cx, character);
    }

    fn claim(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        // A claim would fence out what the character's last host has kept for it.
        if awaits_replay(cx.directory(), character) {
            return cx.after(RETRY, move |this, cx| {
                this.residents.entry(character).and_modify(|resident| resident.presence = Presence::Outside);
                this.advance(cx, character);
            });
        }
        let claim = Claim { character, instance: self.id };
        ask(cx, claim, move |this, cx, claimed| this.claimed(cx, character, claimed));
    }

    fn claimed(&mut self, cx: &mut Context<Self>, character: CharacterId, claimed: store::Result<Claimed>) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.presence = Presence::Outside;
        match claimed {
            Ok(Claimed::Granted { fence, saved, holdings }) => {
                resident.writes.fence = Some(fence);
                resident.writes.stored_save = Some(save_hash(saved.as_deref()));
                resident.writes.balances = holdings.iter().cloned().collect();
                if resident.session.is_some() {
                    let mut join = Join::new(character.0 as u64, &resident.name);
                    join.avatar = resident.class.clone().filter(|_| saved.is_none());
                    join.at = resident.at.take().map(Into::into);
                    (join.saved, join.holdings) = (saved, holdings);
                    if let Some(sim) = self.driver.sim().filter(|_| self.watch.spec.owner.is_some()) {
                        sim.forget_place_in_other_copy(&mut join);
                    }
                    resident.presence = Presence::Joining;
                    self.inputs.push(Input::Join(Box::new(join)));
                }
            }
            Ok(Claimed::Held { instance, .. }) => {
                resident.writes.fence = None;
                if let Some(caller) = resident.admission.take() {
                    resident.session = None;
                    cx.answer(caller, Err(Denied::Elsewhere(instance)));
                }
                resident.dismiss(cx, Refusal::replaced());
            }
            Ok(Claimed::Unknown) => {
                resident.writes.fence = None;
                resident.dismiss(cx, Refusal::unavailable("the store has no such character"));
            }
            // A login is refused, but a player who is coming back from a fault waits for the store.
            Err(error) if resident.admission.is_some() => resident.dismiss(cx, Refusal::unavailable(error)),
            Err(_) => return cx.after(RETRY, move |this, cx| this.advance(cx, character)),
        }
        self.advance(cx, character);
    }

    pub(super) fn joined(&mut self, cx: &mut Context<Self>, character: CharacterId, avatar: EntityId) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.presence = Presence::Playing(avatar);
        self.avatars.insert(avatar, character);
        self.save_turns.insert((character.0 as u64 % self.save_round, avatar));
        if let Some(session) = resident.session {
            resident.heard = cx.now;
            // A stalled map may have lost the character since the claim, so a later login waits for its proof.
            match resident.admission.take_if(|_| resident.writes.is_sure()) {
                Some(caller) => cx.answer(caller, Ok(avatar)),
                None if resident.admission.is_some() => {}
                None => cx.send(session.gateway, Reseat(self.id, session.client, avatar)),
            }
        }
        self.tell_date(cx.now, avatar);
        self.advance(cx, character);
    }

    /// Its save stays as it is, for a build that can read it.
    pub(super) fn refused(&mut self, cx: &mut Context<Self>, character: CharacterId, cause: &str) {
        tracing::error!(map = self.map, character = character.0, cause, "a character cannot enter");
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.presence = Presence::Outside;
        resident.dismiss(cx, Refusal::new(Reason::Unavailable, "this character cannot be loaded"));
        self.advance(cx, character);
    }

    pub(super) fn crowded(&mut self, cx: &mut Context<Self>, character: CharacterId, entry: [f32; 3]) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        (resident.presence, resident.at, resident.crowded) =
            (Presence::Outside, Some(entry), resident.crowded + 1);
        if resident.crowded >= ENTRY_TRIES {
            resident.dismiss(cx, Refusal::new(Reason::Full, "that place is too crowded; try again shortly"));
        }
        self.advance(cx, character);
    }

    pub(super) fn saved(&mut self, cx: &mut Context<Self>, avatar: EntityId, saved: Vec<u8>, left: bool) {
        let Some(&character) = self.avatars.get(&avatar) else { return };
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.writes.offer(saved, self.tick);
        if left {
            resident.presence = Presence::Outside;
            self.avatars.remove(&avatar);
        }
        self.advance(cx, character);
    }

    pub(super) fn faulted(&mut self, cx: &mut Context<Self>, avatar: EntityId) {
        let Some(character) = self.avatars.remove(&avatar) else { return };
        self.save_turns.remove(&(character.0 as u64 % self.save_round, avatar));
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.presence = Presence::Outside;
        if let Some(letter) = resident.writes.inbox.fault() {
            tracing::error!(
                character = character.0,
                letter,
                "a message waits for the next login, since its avatar failed"
            );
        }
        resident.faults = if cx.now - resident.last_fault < FAULT_MEMORY { resident.faults + 1 } else { 1 };
        resident.last_fault = cx.now;
        if resident.faults > FAULTS {
            resident
                .dismiss(cx, Refusal::new(Reason::Unavailable, "the game keeps failing on this character"));
        }
        self.advance(cx, character);
    }

    pub(super) fn depart(
        &mut self,
        cx: &mut Context<Self>,
        gateway: Address,
        Depart { client, character, lost }: Depart,
    ) {
        let grace = if lost { self.grace() } else { Duration::ZERO };
        let resident = self.residents.get_mut(&character);
        if let Some(resident) = resident.filter(|it| it.session == Some(Session { gateway, client })) {
            (resident.session, resident.parted) = (None, (cx.now, grace));
            self.advance(cx, character);
        }
    }

    fn grace(&self) -> Duration {
        Duration::from_secs(self.resources.settings.grace_seconds as u64)
    }

    pub(super) fn fetch(&mut self, cx: &mut Context<Self>, caller: Caller<Fetch>, fetch: Fetch) {
        if self.is_in_doubt(cx.now) {
            return;
        }
        let Some(resident) = self.residents.get_mut(&fetch.character) else {
            return cx.answer(caller, Ok(()));
        };
        if resident.session.is_some_and(|session| session != fetch.session) {
            return cx.answer(caller, Err(Refusal::replaced()));
        }
        if !fetch.even_in_a_fight && resident.fetch.is_none() && resident.is_fighting(cx.now) {
            return cx.answer(caller, Err(Refusal::new(Reason::Refused, "you are in a fight")));
        }
        (resident.session, resident.fetch) = (None, Some(caller));
        self.advance(cx, fetch.character);
    }

    pub(super) fn evict(
        &mut self,
        cx: &mut Context<Self>,
        caller: Caller<Evict>,
        Evict(character, refusal): Evict,
    ) {
        if self.is_in_doubt(cx.now) {
            return;
        }
        if let Some(resident) = self.residents.get_mut(&character) {
            resident.dismiss(cx, refusal);
            self.advance(cx, character);
        }
        cx.answer(caller, ());
    }

    /// Says again whatever the gateway seems to have missed.
    pub(super) fn compare_sessions(
        &mut self,
        cx: &mut Context<Self>,
        gateway: Address,
        clients: Vec<(ClientId, CharacterId, EntityId)>,
    ) {
        for (client, character, believed) in clients {
            match self.residents.get_mut(&character) {
                Some(resident) if resident.session == Some(Session { gateway, client }) => {
                    resident.heard = cx.now;
                    match resident.presence {
                        Presence::Playing(avatar) if avatar != believed => {
                            cx.send(gateway, Reseat(self.id, client, avatar));
                        }
                        _ => {}
                    }
                }
                Some(Resident { session: Some(_), .. }) => {
                    cx.send(gateway, Dismiss(client, Refusal::replaced()))
                }
                _ => cx.send(gateway, Missing(self.id, client)),
            }
        }
    }

    /// Ends the sessions whose gateway has died or whose departure was lost, and the stays whose time is up.
    pub(super) fn drop_unattended(&mut self, cx: &mut Context<Self>) {
        let (grace, mut alone) = (self.grace(), Vec::new());
        for (&character, resident) in &mut self.residents {
            if resident.session.is_some() && cx.now - resident.heard > SILENCE {
                (resident.session, resident.parted) = (None, (resident.heard, grace));
            }
            let is_at_rest = resident.session.is_some() && matches!(resident.presence, Presence::Playing(_));
            alone.extend((!is_at_rest).then_some(character));
        }
        alone.into_iter().for_each(|character| self.advance(cx, character));
    }

    /// Sends everyone away. If the simulation is `lost`, they keep their last saves and their ledger operations.
    pub(super) fn close(&mut self, cx: &mut Context<Self>, refusal: Refusal, lost: bool) {
        for resident in self.residents.values_mut() {
            resident.dismiss(cx, refusal.clone());
            if lost && resident.presence != Presence::Claiming {
                resident.presence = Presence::Outside;
            }
        }
        self.closed = Some(refusal);
        for character in self.residents.keys().copied().collect::<Vec<_>>() {
            self.advance(cx, character);
        }
    }
}
