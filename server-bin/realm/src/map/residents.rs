//! A character's stay on a map instance: admission, takeover, faults and leaving.
//!
//! Events only change a resident's fields. [`Instance::advance`] then does whatever is next, so no
//! order of events can skip a step.

use throng_net::shard::ClientId;
use throng_net::wire::Reason;
use throng_schema::EntityId;
use throng_sim::{Input, Join};

use super::instance::Instance;
use super::writes::Writes;
use crate::bus::Address;
use crate::clock::Time;
use crate::limits::{FAULT_MEMORY, FAULTS, RETRY, SILENCE};
use crate::messages::{Admit, Denied, Depart, Dismiss, Refusal, Reseat, Session, Vacated};
use crate::service::{Caller, Context};
use crate::store::{self, CharacterId, Claim, Claimed, ask};

/// Where its avatar is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Outside,
    Claiming,
    Joining,
    Playing(EntityId),
    Leaving(EntityId),
}

pub(super) struct Resident {
    pub(super) name: String,
    pub(super) presence: Presence,
    /// Without one, it is on its way out.
    pub(super) session: Option<Session>,
    heard: Time,
    /// With a session, this waits for the avatar. Without one, it waits for the stay to end.
    admission: Option<Caller<Admit>>,
    pub(super) writes: Writes,
    faults: u32,
    last_fault: Time,
}

impl Resident {
    pub(super) fn dismiss(&mut self, cx: &mut Context<Instance>, refusal: Refusal) {
        let Some(session) = self.session.take() else { return };
        match self.admission.take() {
            Some(caller) => cx.answer(caller, Err(Denied::Refused(refusal))),
            None => cx.send(session.gateway, Dismiss(session.client, refusal)),
        }
    }
}

impl Instance {
    pub(super) fn advance(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        self.write(cx, character);
        let Some(resident) = self.residents.get_mut(&character) else { return };
        match (resident.presence, resident.session) {
            (Presence::Playing(avatar), None) => {
                resident.presence = Presence::Leaving(avatar);
                self.save_turns.remove(&(character.0 as u64 % self.save_round, avatar));
                self.inputs.push(Input::Leave { avatar });
            }
            // After a fault this waits for the writes, so that what it loads includes them.
            (Presence::Outside, Some(_)) if resident.writes.is_idle() => {
                resident.presence = Presence::Claiming;
                let claim = Claim { character, instance: self.id };
                ask(cx, claim, move |this, cx, claimed| this.claimed(cx, character, claimed));
            }
            (Presence::Outside, None) if resident.writes.is_over() => {
                cx.send(Address::BALANCER, Vacated(self.id, character));
                if let Some(caller) = resident.admission.take() {
                    cx.answer(caller, Err(Denied::Left));
                }
                self.residents.remove(&character);
                self.supplies.metrics.players.subtract(1);
            }
            _ => {}
        }
    }

    pub(super) fn admit(&mut self, cx: &mut Context<Self>, caller: Caller<Admit>, admit: Admit) {
        let character = admit.character.id;
        if let Some(refusal) = &self.closed {
            return cx.answer(caller, Err(Denied::Refused(refusal.clone())));
        }
        if let Some(resident) = self.residents.get_mut(&character) {
            if resident.session.is_some_and(|session| session != admit.session) {
                resident.dismiss(cx, Refusal::replaced());
                (resident.session, resident.heard) = (Some(admit.session), cx.now);
            }
            return match resident.presence {
                Presence::Playing(avatar) => cx.answer(caller, Ok(avatar)),
                _ => resident.admission = Some(caller),
            };
        }
        if admit.takeover {
            return cx.answer(caller, Err(Denied::Left));
        }
        if self.residents.len() >= self.player_limit {
            return cx.answer(caller, Err(Denied::Full));
        }
        let resident = Resident {
            name: admit.character.name,
            presence: Presence::Outside,
            session: Some(admit.session),
            heard: cx.now,
            admission: Some(caller),
            writes: Writes::default(),
            faults: 0,
            last_fault: cx.now,
        };
        self.residents.insert(character, resident);
        self.supplies.metrics.players.add(1);
        self.advance(cx, character);
    }

    fn claimed(&mut self, cx: &mut Context<Self>, character: CharacterId, claimed: store::Result<Claimed>) {
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.presence = Presence::Outside;
        match claimed {
            Ok(Claimed::Granted { fence, saved, holdings }) => {
                resident.writes.fence = Some(fence);
                if resident.session.is_some() {
                    let mut join = Join::new(character.0 as u64, &resident.name);
                    (join.saved, join.holdings) = (saved, holdings);
                    resident.presence = Presence::Joining;
                    self.inputs.push(Input::Join(Box::new(join)));
                }
            }
            Ok(Claimed::Held { instance, map }) => {
                resident.writes.fence = None;
                if let Some(caller) = resident.admission.take() {
                    resident.session = None;
                    cx.answer(caller, Err(Denied::Elsewhere { instance, map }));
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
            match resident.admission.take() {
                Some(caller) => cx.answer(caller, Ok(avatar)),
                None => cx.send(session.gateway, Reseat(self.id, session.client, avatar)),
            }
        }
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

    pub(super) fn saved(&mut self, cx: &mut Context<Self>, avatar: EntityId, saved: Vec<u8>, left: bool) {
        let Some(&character) = self.avatars.get(&avatar) else { return };
        let Some(resident) = self.residents.get_mut(&character) else { return };
        resident.writes.offer(saved);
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
        Depart(client, character): Depart,
    ) {
        let resident = self.residents.get_mut(&character);
        if let Some(resident) = resident.filter(|it| it.session == Some(Session { gateway, client })) {
            resident.session = None;
            self.advance(cx, character);
        }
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
                _ => {
                    let refusal = Refusal::new(Reason::Unavailable, "the character is no longer on this map");
                    cx.send(gateway, Dismiss(client, refusal));
                }
            }
        }
    }

    /// Ends the stays whose gateway has died, or whose departure was lost.
    pub(super) fn drop_unattended(&mut self, cx: &mut Context<Self>) {
        let unattended =
            self.residents.iter_mut().filter(|(_, it)| it.session.is_some() && cx.now - it.heard > SILENCE);
        for character in unattended.map(|(&character, _)| character).collect::<Vec<_>>() {
            self.residents.entry(character).and_modify(|resident| {
                resident.dismiss(
                    cx,
                    Refusal::new(Reason::Unavailable, "the map lost touch with this connection"),
                );
            });
            self.advance(cx, character);
        }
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
