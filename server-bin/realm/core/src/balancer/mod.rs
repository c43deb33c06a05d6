//! The balancer: lets logins in by the queue, chooses their map instances, and opens and retires those.
//!
//! All that it knows is soft state, which censuses and the gateways' heartbeats mend. The store has the
//! last word on who holds a character, and an instance on how many it holds.

mod capacity;
mod channels;
mod gateways;
mod groups;
mod hosts;
pub mod operations;
mod placing;
mod queue;
pub mod startup;
mod suspicion;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use throng_runtime::limits::{HEARTBEAT, RETRY};
use throng_runtime::metrics::Metrics;
use throng_runtime::{
    AccountId, Address, Caller, CharacterId, Context, Module, Routes, Session, Time, message,
};
use throng_schema::record;

use self::channels::{Channel, Channels, Key};
use self::gateways::Gateways;
use self::groups::Groups;
use self::hosts::Hosts;
use self::placing::{Login, Turn};
use self::queue::Queue;
use self::suspicion::Suspicions;
use crate::balancer::startup::BalancerSettings;
use crate::current_game::CurrentGame;
use crate::denial;
use crate::limits::{FAILOVER_GRACE, LISTED_CHANNELS, LISTING, RETURN, ROLL_CALL, SILENCE};
use crate::messages::{Called, Census, Place, Retire, RollCall, Rosters, StepOut, Vacated, Waiting};
use crate::player::{Asked, deny, tell};
use crate::vocabulary::Vocabulary;

pub(crate) use gateways::GatewayLoad;

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ListChannels {}
}
message!("list_channels": ListChannels);

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct Listed { pub channel: u32, pub players: u32, pub party: u32 }
}

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ChannelList { pub map: String, pub limit: u32, pub channels: Vec<Listed> }
}
message!("channels": ChannelList);

pub fn vocabulary(words: &mut Vocabulary) {
    words.command::<ListChannels>(Address::BALANCER.into());
    words.event::<ChannelList>();
}

/// A new balancer decides nothing until it has heard from every map and gateway, of the groups, and of the capacity.
#[derive(Default)]
struct Roll {
    heard: BTreeSet<Address>,
    began: Option<Time>,
    next_call: Time,
    early: Vec<(Caller<Place>, Place)>,
}

pub struct Balancer {
    game: Arc<CurrentGame>,
    settings: BalancerSettings,
    metrics: Arc<Metrics>,
    roll: Option<Roll>,
    queue: Queue,
    gateways: Gateways,
    hosts: Hosts,
    /// `hosts` is as the directory was in this frame.
    hosts_are_fresh: bool,
    channels: Channels,
    groups: Groups,
    /// The kind of service that says who is in which group, if the game has one.
    group_service: Option<&'static str>,
    /// Each account's character that has a seat.
    playing: FxHashMap<AccountId, CharacterId>,
    /// One login of an account at a time, so that two cannot race to two maps.
    placing: FxHashMap<AccountId, Turn>,
    /// The logins that wait for each instance that is opening.
    opening: BTreeMap<Key, Vec<Login>>,
    suspicions: Suspicions,
    next_sweep: Time,
}

impl Module for Balancer {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::place);
        routes.serve(Self::waiting);
        routes.on(Self::census);
        routes.on(Self::list_channels);
        routes.on(|this, cx, gateway, load| {
            // No load is over a hundred percent, so that is no limit.
            if this.settings.gateway_load_percent < 100 {
                this.gateways.hear(cx.now, gateway, load, this.settings.gateway_load_percent);
                this.hosts_are_fresh = false;
            }
        });
        routes.on(|this, _, gateway, StepOut(client, account)| {
            this.queue.step_out(account, Session { gateway, client });
        });
        routes.on(|this, _, _, Vacated { instance, character, returning }| {
            if let Some(key) = this.channels.with_id(instance).map(|it| it.spec.key) {
                this.vacate(key, character, returning);
            }
        });
        routes.on(|this, cx, group, Rosters(rosters)| {
            this.roll.iter_mut().for_each(|roll| _ = roll.heard.insert(group));
            rosters.into_iter().for_each(|it| this.groups.hear(cx.now, it))
        });
        Self::operations(routes);
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        self.refresh_hosts(cx);
        let again = self.call_the_roll(cx);
        if again.is_none() {
            if cx.now >= self.next_sweep {
                self.sweep(cx);
            }
            while let Some(session) = self.queue.call(cx.now) {
                cx.send(session.gateway, Called(session.client));
            }
        }
        self.hosts_are_fresh = false;
        self.metrics.queue_waiting.set(self.queue.waiting());
        self.metrics.queue_inside.set(self.queue.inside());
        self.metrics.queue_shut.set(self.queue.is_shut().into());
        let is_idle = self.queue.is_idle() && self.channels.iter().next().is_none();
        again.or(self.queue.paused_until().into_iter().chain((!is_idle).then_some(self.next_sweep)).min())
    }
}

impl Balancer {
    pub fn new(game: Arc<CurrentGame>, settings: BalancerSettings, metrics: Arc<Metrics>) -> Self {
        let (hosts, channels, groups, playing, placing, opening, suspicions) = Default::default();
        Self {
            game,
            metrics,
            roll: Some(Roll::default()),
            queue: Queue::new(settings.max_waiting),
            gateways: Gateways::default(),
            hosts,
            hosts_are_fresh: false,
            channels,
            groups,
            group_service: None,
            playing,
            placing,
            opening,
            suspicions,
            next_sweep: Time::default(),
            settings,
        }
    }

    fn is_seamless(&self, map: &str) -> bool {
        throng_kernel::region::nodes(&self.game.get(), map) > 1
    }

    fn refresh_hosts(&mut self, cx: &mut Context<Self>) {
        if !std::mem::replace(&mut self.hosts_are_fresh, true) {
            self.gateways.refresh(cx.now, cx.directory());
            self.hosts.refresh(cx.directory(), &self.gateways);
            self.queue.allow(cx.now, self.hosts.room());
            self.queue.hostless = self.hosts.is_empty();
        }
    }

    /// Returns when to go on with it, or `None` once it is over.
    fn call_the_roll(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if self.roll.as_ref()?.began.is_none() {
            self.load_capacity(cx);
        }
        let roll = self.roll.as_mut()?;
        let began = *roll.began.get_or_insert(cx.now);
        let mut silent = Vec::from_iter(
            ["map", "gateway"]
                .into_iter()
                .chain(self.group_service)
                .flat_map(|kind| cx.directory().all(kind)),
        );
        silent.retain(|address| !roll.heard.contains(address));
        if (!silent.is_empty() || !self.queue.knows_capacity) && cx.now - began < ROLL_CALL {
            if cx.now >= roll.next_call {
                roll.next_call = cx.now + RETRY;
                silent.into_iter().for_each(|address| cx.send(address, RollCall));
            }
            return Some(roll.next_call);
        }
        let early = self.roll.take()?.early;
        self.sweep(cx);
        early.into_iter().for_each(|(caller, place)| self.place(cx, caller, place));
        None
    }

    fn sweep(&mut self, cx: &mut Context<Self>) {
        self.next_sweep = cx.now + HEARTBEAT;
        self.channels.sweep(cx.now);
        self.groups.sweep(cx.now);
        for key in self.channels.iter().map(|it| it.spec.key).collect::<Vec<_>>() {
            if !cx.directory().is_connected() {
                self.channels.get_mut(key).into_iter().for_each(|channel| channel.heard = cx.now);
            }
            let Some(channel) = self.live(cx, key) else { continue };
            let (id, host, idle) = (channel.id, channel.spec.host, cx.now - channel.used);
            let (is_empty, is_private) = (channel.players() == 0, channel.spec.owner.is_some());
            let is_stopping = channel.stopping;
            let patience = match (is_private, self.hosts.serves(host)) {
                _ if is_stopping => 0,
                (true, true) => self.settings.retire_private_seconds,
                (false, false) => 0,
                _ => self.settings.retire_seconds,
            };
            if let Some(id) = id.filter(|_| is_empty && idle >= Duration::from_secs(patience as u64)) {
                cx.send(Address::map(id), Retire);
                self.forget(cx, key);
            }
        }
        self.hosts.judge(cx.now, &self.channels, &self.settings);
        self.queue.sweep(cx.now, self.hosts.all_strained());
    }

    /// The channel, unless it has died, and then it is forgotten.
    fn live(&mut self, cx: &mut Context<Self>, key: Key) -> Option<&Channel> {
        let channel = self.channels.get(key)?;
        let silence = cx.now - channel.heard;
        let unlisted = if self.is_seamless(&channel.spec.map) { FAILOVER_GRACE } else { LISTING };
        let is_gone =
            |id| silence > SILENCE || silence > unlisted && !cx.directory().is_live(Address::map(id));
        if channel.id.map_or(!self.hosts.0.contains_key(&channel.spec.host), is_gone) {
            let (map, players) = (&channel.spec.map, channel.seats.len());
            tracing::warn!(map, instance = channel.id.map(|id| id.0), players, "a map instance is gone");
            self.forget(cx, key);
        }
        self.channels.get(key)
    }

    /// Its players keep their slots in the realm until those lapse, so that they need not queue again.
    fn forget(&mut self, cx: &mut Context<Self>, key: Key) {
        for (character, account) in self.channels.remove(key).into_iter().flat_map(|it| it.seats) {
            if self.playing.get(&account) == Some(&character) && self.channels.seat_of(character).is_none() {
                self.playing.remove(&account);
            }
        }
        for login in self.opening.remove(&key).unwrap_or_default() {
            Self::retry(cx, login);
        }
    }

    fn vacate(&mut self, key: Key, character: CharacterId, returning: bool) {
        let Some(account) = self.channels.unseat(key, character) else { return };
        if self.playing.get(&account) == Some(&character) {
            self.playing.remove(&account);
            if !returning
                && !self.placing.contains_key(&account)
                && self.channels.expecting(character).is_none()
            {
                self.queue.release(account);
            }
        }
    }

    fn census(&mut self, cx: &mut Context<Self>, map: Address, census: Census) {
        self.roll.iter_mut().for_each(|roll| _ = roll.heard.insert(map));
        let key = census.spec.key;
        if self.channels.get(key).is_none() {
            self.channels.add(cx.now, census.spec);
        }
        let Some(channel) = self.channels.get_mut(key) else { return };
        // A host service that has started again has a new address.
        channel.spec.host = cx.directory().beside(map, "host").unwrap_or(channel.spec.host);
        (channel.refusing, channel.stopping, channel.frame) =
            (census.stopping, census.stopping, census.frame);
        let present: FxHashSet<_> = census.characters.iter().map(|(character, _)| character).collect();
        let gone: Vec<_> = channel.seats.keys().copied().filter(|it| !present.contains(it)).collect();
        gone.into_iter().for_each(|character| self.vacate(key, character, census.stopping));
        for (character, account) in census.characters {
            self.channels.seat(key, character, account);
            self.playing.entry(account).or_insert(character);
            self.queue.entered(account, cx.now + RETURN);
        }
        self.opened(cx, key, census.instance);
        census.suspects.into_iter().for_each(|suspected| self.suspect(cx, suspected));
    }

    fn waiting(&mut self, cx: &mut Context<Self>, caller: Caller<Waiting>, waiting: Waiting) {
        let gateway = caller.address();
        self.roll.iter_mut().for_each(|roll| _ = roll.heard.insert(gateway));
        let clients = waiting.clients.into_iter();
        let verdicts = clients.map(|(client, account, standing)| {
            self.queue.attend(cx.now, account, Session { gateway, client }, standing)
        });
        let verdicts = verdicts.collect();
        cx.answer(caller, verdicts);
    }

    fn list_channels(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        Asked { player, .. }: Asked<ListChannels>,
    ) {
        let Some(here) = player.seat.and_then(|seat| self.channels.with_id(seat.instance)) else {
            return deny::<ListChannels, _>(cx, player.session, denial::NO_MAP);
        };
        let company = self.groups.company(player.character);
        let is_here = |it: &Channel| it.spec.key == here.spec.key;
        let open = self
            .channels
            .of_map(&here.spec.map)
            .filter(|it| self.hosts.serves(it.spec.host) && !it.stopping || is_here(it));
        let channels = open.take(LISTED_CHANNELS).map(|it| Listed {
            channel: it.spec.channel,
            players: it.players() as u32,
            party: it.count(&company).saturating_sub(is_here(it).into()) as u32,
        });
        let (map, limit) = (here.spec.map.clone(), here.spec.player_limit as u32);
        tell(cx, player.session, &ChannelList { map, limit, channels: channels.collect() });
    }
}
