//! One map instance: ticks its simulation, publishes the frames, and acts on the notices.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_kernel::{Input, Notice};
use throng_net::shard::InstanceId;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::{Address, CharacterId, Context, Module, Routes, Service, Stage, Time};
use throng_schema::{EntityId, Tick};
use throng_store::ask;
use throng_store::internal::{InboxFilled, Renew};

use super::HostResources;
use super::driver::Driver;
use super::evacuation::Evacuation;
use super::failover::Failover;
use super::inspection::Grants;
use super::listing::Listing;
use super::load::Load;
use super::outbox::Outbox;
use super::residents::Resident;
use super::stopping::StopTimer;
use super::view::MapEvent;
use super::watch::Watch;
use crate::denial::Denial;
use crate::limits::{RENEW, SILENCE};
use crate::messages::{Attend, Cause, Commands, InstanceSpec, Keyframe, Refusal, Retire, RollCall};

pub struct Instance {
    pub(super) id: InstanceId,
    pub(super) map: String,
    pub(super) player_limit: usize,
    pub(super) resources: HostResources,
    pub driver: Driver,
    pub(super) failover: Failover,
    pub(super) stop_timer: StopTimer,
    pub(super) evacuation: Evacuation,
    began: bool,
    /// Why it admits nobody any more.
    pub(super) closed: Option<Refusal>,
    pub(super) inputs: Vec<Input>,
    pub(super) residents: BTreeMap<CharacterId, Resident>,
    pub(super) avatars: FxHashMap<EntityId, CharacterId>,
    /// Each avatar with its tick in the round of saves, so that every tick saves a few.
    pub(super) save_turns: BTreeSet<(u64, EntityId)>,
    pub(super) save_round: u64,
    pub(super) revision: i64,
    pub(super) quiet_until: Time,
    /// The gateways that get the frames, and when each last said so.
    pub(super) gateways: BTreeMap<Address, Time>,
    pub(super) next_tick: Time,
    next_heartbeat: Time,
    next_renewal: Time,
    pub(super) listing: Listing,
    pub(super) watch: Watch,
    pub(super) load: Load,
    /// The hour that its avatars were last told.
    pub(super) hours: u32,
    pub(super) outbox: Outbox,
    /// The last tick whose notices it has taken.
    pub(super) tick: Tick,
    pub(super) grants: Grants,
}

impl Module for Instance {
    fn routes(routes: &mut Routes<Self>) {
        routes.on_event(Self::obey_module);
        routes.on(|this, cx, _, InboxFilled| this.next_renewal = cx.now);
        super::inspection::routes(routes);
        super::coordinating::routes(routes);
        routes.serve(Self::admit);
        routes.serve(Self::fetch);
        routes.serve(Self::evict);
        routes.on(|this, cx, _, RollCall| this.send_census(cx));
        routes.on(Self::depart);
        routes.on(Self::attend);
        routes.on(|this, _, _, Commands(commands)| {
            this.resources.metrics.inputs.add(commands.len());
            let commands = commands.into_iter();
            this.inputs.extend(commands.map(|it| Input::Command {
                avatar: it.avatar,
                command: it.command,
                payload: it.payload,
            }));
        });
        routes.on(|this, cx, _, Retire| {
            if this.is_settled() && !this.is_in_doubt(cx.now) {
                tracing::info!(map = this.map, instance = this.id.0, "retired an empty map instance");
                // Another census would have the balancer take it back.
                this.next_heartbeat = cx.now + HEARTBEAT;
                this.driver.disband(cx);
                cx.end();
            }
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if !self.began {
            self.begin(cx);
            // Baking may have taken long, so the first tick waits for a fresh reading of the clock.
            return Some(cx.now);
        }
        if self.failover.is_over {
            return None;
        }
        self.give_up_on_outbox(cx);
        if self.has_waited_enough(cx) {
            return self.give_up_on_store(cx);
        }
        if self.is_in_doubt(cx.now) {
            return self.coordinate(cx);
        }
        if cx.now >= self.next_heartbeat {
            self.heartbeat(cx);
        }
        if cx.now >= self.next_renewal {
            self.next_renewal = cx.now + RENEW;
            // A lease that lapses stops no fight, and the next renewal mends it.
            ask(cx, Renew(self.id), |this, cx, unread| this.hear_of_letters(cx, unread.unwrap_or_default()));
            self.yield_to_successors(cx);
        }
        let next = self.next_heartbeat.min(self.next_renewal);
        Some(self.drive(cx).map_or(next, |it| it.min(next)))
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        // A seamless map goes on until another process has it, if there is one.
        self.failover.stopped = Some(cx.now);
        if self.driver.coordinator().is_none() && !self.failover.is_over {
            self.began = true;
            self.close(cx, Refusal::shutdown(), self.driver.sim().is_none());
        }
    }

    fn is_settled(&self) -> bool {
        self.residents.is_empty() && self.outbox.is_empty()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.resources.metrics.instances.subtract(1);
        self.resources.metrics.players.subtract(self.residents.len());
    }
}

impl Instance {
    pub(super) fn new(id: InstanceId, spec: InstanceSpec, resources: HostResources) -> Self {
        resources.metrics.instances.add(1);
        Self {
            id,
            map: spec.map.clone(),
            player_limit: spec.player_limit,
            watch: Watch::new(spec, resources.game.get().schema()),
            resources,
            driver: Driver::Idle,
            failover: Failover::default(),
            stop_timer: StopTimer::default(),
            evacuation: Evacuation::default(),
            began: false,
            closed: None,
            inputs: Vec::new(),
            residents: BTreeMap::new(),
            avatars: FxHashMap::default(),
            save_turns: BTreeSet::new(),
            save_round: 1,
            revision: 0,
            quiet_until: Time::default(),
            gateways: BTreeMap::new(),
            next_tick: Time::default(),
            next_heartbeat: Time::default(),
            next_renewal: Time::default(),
            listing: Listing::default(),
            load: Load::default(),
            hours: 0,
            outbox: Outbox::default(),
            tick: 0,
            grants: Grants::default(),
        }
    }

    pub(super) fn into_service(self, seed: [u8; 32]) -> Service {
        let modules = self.resources.modules.clone();
        let service = Service::new(Address::map(self.id), Stage::World, seed).with(self);
        modules.iter().fold(service, |service, attach| attach(service))
    }

    /// Here and not in the host, because the first instance of a map bakes its terrain.
    fn begin(&mut self, cx: &mut Context<Self>) {
        self.began = true;
        if let Some(handover) = self.failover.handover.take() {
            return self.inherit(cx, *handover);
        }
        match Driver::begin(cx, self.id, &self.watch.spec, &self.resources) {
            Ok((driver, tick_hz)) => {
                self.driver = driver;
                tracing::info!(map = self.map, instance = self.id.0, "opened a map instance");
                self.set_save_round(tick_hz);
            }
            Err(error) => {
                tracing::error!(map = self.map, %error, "cannot load a map");
                let detail = format!("the map {} cannot be loaded", self.map);
                self.close(cx, Refusal::new(throng_net::wire::Reason::Unavailable, detail), true);
            }
        }
    }

    pub(super) fn set_save_round(&mut self, tick_hz: u16) {
        self.save_round = self.resources.settings.save_seconds as u64 * u64::from(tick_hz);
    }

    fn heartbeat(&mut self, cx: &mut Context<Self>) {
        self.next_heartbeat = cx.now + HEARTBEAT;
        self.gateways.retain(|_, heard| cx.now - *heard < SILENCE);
        self.forget_views();
        self.warn_the_crowded(cx);
        self.report_load(cx);
        self.follow_date(cx.now);
        self.drop_unattended(cx);
        cx.raise(MapEvent::Heartbeat);
        self.drain(cx);
        self.follow_terrain(cx.now);
        self.send_census(cx);
        // After the census, so that the balancer does not send them back here.
        self.evacuate(cx);
    }

    fn attend(&mut self, cx: &mut Context<Self>, gateway: Address, attend: Attend) {
        if self.is_in_doubt(cx.now) {
            return;
        }
        if attend.clients.is_empty() {
            self.gateways.remove(&gateway);
            return self.forget_views();
        }
        self.gateways.insert(gateway, cx.now);
        self.subscribe(cx, gateway, attend.wants_keyframe);
        if let Some(sim) = self.driver.sim().filter(|_| attend.wants_keyframe) {
            cx.send(gateway, Keyframe(self.id, sim.scene().clone(), Arc::new(sim.keyframe())));
        }
        self.compare_sessions(cx, gateway, attend.clients);
    }

    pub(super) fn follow_tick(&mut self, cx: &mut Context<Self>, tick: Tick, notices: Vec<Notice>) {
        self.tick = tick;
        self.take_notices(cx, notices);
        self.list(cx);
        let turn = tick % self.save_round;
        let due =
            self.save_turns.range((turn, EntityId::from_bits(0))..=(turn, EntityId::from_bits(u64::MAX)));
        self.inputs.extend(due.map(|&(_, avatar)| Input::Save { avatar }));
    }

    fn take_notices(&mut self, cx: &mut Context<Self>, notices: Vec<Notice>) {
        for notice in notices {
            match notice {
                Notice::Joined { ticket, avatar } => self.joined(cx, CharacterId(ticket as i64), avatar),
                Notice::Refused { ticket, reason } => self.refused(cx, CharacterId(ticket as i64), &reason),
                Notice::Crowded { ticket, entry } => {
                    self.crowded(cx, CharacterId(ticket as i64), entry.into())
                }
                Notice::Intent(intent) => self.intend(cx, intent),
                Notice::Declined { avatar, deal, reason, code } => {
                    self.declined(cx, avatar, deal, Denial { code: code.into(), reason: reason.into() })
                }
                Notice::Saved { avatar, saved, left } => self.saved(cx, avatar, saved, left),
                Notice::Fault { entity, rule, cause } => {
                    self.resources.metrics.faults.add(1);
                    let character = self.avatars.get(&entity).map(|character| character.0);
                    tracing::error!(map = self.map, instance = self.id.0, %entity, character, rule, cause, "a rule failed");
                    self.faulted(cx, entity);
                }
                Notice::Warning { entity, cause } => self.report_mistake(cx.now, entity, cause),
                Notice::Travel { avatar, map, at } => {
                    self.send_away(cx, avatar, Cause::Portal, map, at.map(Into::into))
                }
                Notice::Suspicion { avatar, cause } => self.suspect(avatar, cause),
                Notice::Outbound(outbound) => self.send_out(cx, outbound),
                Notice::Relay(relay) => self.inputs.push(Input::Relay(relay)),
                _ => {}
            }
        }
    }
}
