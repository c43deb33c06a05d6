//! What a seamless map's standby is told of the residents, and how a new coordinator takes them up.
//!
//! The state goes with each step, and says how things stand before its reports are acted on. A successor
//! acts on those reports again, which is safe since every write to the store may be repeated.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::{Input, Intent};
use throng_runtime::{AccountId, CharacterId, Context, Service, Session, Time};
use throng_schema::Tick;

use super::HostResources;
use super::driver::Driver;
use super::inbox::Inbox;
use super::instance::Instance;
use super::outbox::Outbox;
use super::residents::{Presence, Resident};
use super::writes::Writes;
use crate::map::seamless::{Coordinator, Handover};

#[derive(Clone, Serialize, Deserialize)]
struct ResidentRecord {
    account: AccountId,
    class: Option<String>,
    at: Option<[f32; 3]>,
    name: String,
    presence: Presence,
    session: Option<Session>,
    grace: Duration,
    balances: BTreeMap<String, i64>,
    intents: Vec<Intent>,
    inbox: Inbox,
    /// The save that it left with. One that is still in play will give a newer.
    last_save: Option<Vec<u8>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct InstanceState {
    /// `None` for one that has left.
    residents: BTreeMap<CharacterId, Option<ResidentRecord>>,
    /// Those that wait for the next tick, but for commands.
    inputs: Vec<Input>,
    outbox: Outbox,
}

impl InstanceState {
    pub(crate) fn amend(&mut self, Self { residents, inputs, outbox }: Self) {
        (self.inputs, self.outbox) = (inputs, outbox);
        for (character, record) in residents {
            if record.is_some() {
                self.residents.insert(character, record);
            } else {
                self.residents.remove(&character);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Failover {
    /// Until it has begun.
    pub(super) handover: Option<Box<Handover>>,
    /// The residents that the standby must be told of.
    pub(super) changed: BTreeSet<CharacterId>,
    /// The last tick of an earlier coordinator, which may have settled deals that this one knows nothing of.
    pub(super) inherited: Tick,
    /// When its process began to stop.
    pub(super) stopped: Option<Time>,
    /// Another has the instance.
    pub(super) is_over: bool,
}

/// The service that goes on with an instance.
pub(crate) fn successor(handover: Handover, resources: HostResources, seed: [u8; 32]) -> Service {
    let mut instance = Instance::new(handover.instance, handover.spec.clone(), resources);
    (instance.failover.handover, instance.failover.is_over) = (Some(Box::new(handover)), true);
    instance.into_service(seed)
}

impl Instance {
    /// Something of a resident may have changed.
    pub(super) fn touch(&mut self, character: CharacterId) {
        let avatar = self.avatar_of(character);
        if let Some(coordinator) = self.driver.coordinator_mut() {
            self.failover.changed.insert(character);
            avatar.into_iter().for_each(|avatar| coordinator.dispatcher.stir(avatar));
        }
    }

    pub(super) fn state_for_standby(&mut self, everyone: bool) -> InstanceState {
        let mut changed = std::mem::take(&mut self.failover.changed);
        changed.extend(self.residents.keys().filter(|_| everyone));
        let describe = |it: &Resident| ResidentRecord {
            account: it.account,
            class: it.class.clone(),
            at: it.at,
            name: it.name.clone(),
            presence: it.presence,
            session: it.session,
            grace: it.parted.1,
            balances: it.writes.balances.clone(),
            intents: it.writes.unsettled().cloned().collect(),
            inbox: it.writes.inbox.lasting(),
            last_save: it.writes.newest().filter(|_| it.presence == Presence::Outside).cloned(),
        };
        InstanceState {
            residents: changed.into_iter().map(|it| (it, self.residents.get(&it).map(describe))).collect(),
            inputs: self.inputs.iter().filter(|it| !matches!(it, Input::Command { .. })).cloned().collect(),
            outbox: self.outbox.clone(),
        }
    }

    pub(super) fn inherit(&mut self, cx: &mut Context<Self>, mut handover: Handover) {
        let InstanceState { residents, inputs, outbox } = std::mem::take(&mut handover.state);
        let fences: BTreeMap<_, _> = handover.fences.iter().map(|fence| (fence.character, *fence)).collect();
        let coordinator = Coordinator::succeed(cx.now, handover, self.resources.clone());
        if let Ok(coordinator) = &coordinator {
            self.set_save_round(coordinator.dispatcher.scene().tick_hz);
            self.failover.inherited = coordinator.dispatcher.layout().tick;
            self.gateways.extend(coordinator.views.keys().map(|&gateway| (gateway, cx.now)));
        }
        self.inputs.splice(..0, inputs);
        for (character, it) in residents.into_iter().filter_map(|(character, it)| Some((character, it?))) {
            let mut resident = Resident::new(cx.now, it.account, it.name, it.class, it.at);
            resident.writes =
                Writes::inherited(fences.get(&character).copied(), it.balances, it.intents, it.last_save);
            resident.writes.inbox = it.inbox;
            (resident.session, resident.parted) = (it.session, (cx.now, it.grace));
            resident.presence =
                if it.presence == Presence::Claiming { Presence::Outside } else { it.presence };
            if let Presence::Playing(avatar) | Presence::Leaving(avatar) = it.presence {
                self.avatars.insert(avatar, character);
            }
            if let Presence::Playing(avatar) = it.presence {
                self.save_turns.insert((character.0 as u64 % self.save_round, avatar));
                // Another instance has claimed it meanwhile.
                resident.session = resident.session.filter(|_| resident.writes.fence.is_some());
            }
            self.residents.insert(character, resident);
        }
        self.resources.metrics.players.add(self.residents.len());
        self.failover.is_over = false;
        self.resume_outbox(cx, outbox);
        match coordinator {
            Ok(coordinator) => self.driver = Driver::Seamless(Box::new(coordinator)),
            Err(cause) => _ = self.fall_back(cx, &cause),
        }
        self.residents.keys().copied().collect::<Vec<_>>().into_iter().for_each(|it| self.advance(cx, it));
    }
}
