//! What an operator can ask of the balancer. Names are characters', and an error is for the operator to read.

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_net::wire::Reason;
use throng_runtime::limits::RETRY;
use throng_runtime::{
    AccountId, Address, BusError, Call, Caller, CharacterId, Context, Module, Routes, Session, message,
    name_key,
};
use throng_store::ask;
use throng_store::internal::{Ban, EndSessions, FindCharacter, Named, SetBan};

use super::{Balancer, hosts};
use crate::erased::Erased;
use crate::expulsion::Expel;
use crate::limits::{BAN_SECONDS, BANISH_TRIES, OPERATION_CALL, REASON_BYTES, REPEAT};
use crate::messages::{Cause, Evict, Goal, KickAccount, Refusal, Relocate, Why};

pub(crate) use super::suspicion::Suspect;

#[derive(Serialize, Deserialize)]
pub struct Survey;
message!("balancer.survey": Survey => Result<Overview, String>);

#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub(crate) capacity: Option<u32>,
    /// Accounts that count against the capacity.
    pub playing: u32,
    pub waiting: u32,
    /// The queue is shut because frames are slow.
    pub strained: bool,
    /// Every login waits, because no host takes players.
    pub(crate) hostless: bool,
    pub hosts: Vec<HostView>,
    pub channels: Vec<ChannelView>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HostView {
    /// Its node's name.
    pub(crate) host: String,
    pub players: u32,
    /// Those of its own gateway. `None` until that has reported.
    pub connections: Option<u32>,
    pub(crate) instances: u32,
    pub(crate) frame_ms: f32,
    pub(crate) strained: bool,
    pub draining: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ChannelView {
    pub(crate) instance: InstanceId,
    pub map: String,
    pub channel: u32,
    pub(crate) host: String,
    pub players: u32,
    pub limit: u32,
    pub(crate) frame_ms: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Find {
    pub name: String,
}
message!("balancer.find": Find => Result<Found, String>);

#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    pub(crate) account: AccountId,
    pub character: CharacterId,
    pub(crate) name: String,
    /// The map that it last entered.
    pub map: Option<String>,
    pub ban: Option<Ban>,
    pub online: Option<Online>,
    /// Its account's place in the login queue.
    pub(crate) queued: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Online {
    pub(crate) instance: InstanceId,
    pub(crate) map: String,
    pub(crate) channel: u32,
    pub host: String,
    /// `None` while its avatar stands without a connection.
    pub session: Option<Session>,
}

#[derive(Serialize, Deserialize)]
pub struct Kick {
    pub name: String,
    pub reason: String,
}
message!("balancer.kick": Kick => Result<(), String>);

/// Bans the character's whole account, and kicks it.
#[derive(Serialize, Deserialize)]
pub struct BanAccount {
    pub name: String,
    pub reason: String,
    /// `None` is for ever.
    pub seconds: Option<u64>,
}
message!("balancer.ban": BanAccount => Result<(), String>);

#[derive(Serialize, Deserialize)]
pub struct Unban {
    pub name: String,
}
message!("balancer.unban": Unban => Result<(), String>);

#[derive(Serialize, Deserialize)]
pub struct Teleport {
    pub name: String,
    pub map: String,
    pub channel: Option<u32>,
    pub at: Option<[f32; 3]>,
}
message!("balancer.teleport": Teleport => Result<(), String>);

/// Answers whether any other host takes players.
#[derive(Serialize, Deserialize)]
pub struct Drain {
    pub host: String,
    pub drain: bool,
}
message!("balancer.drain": Drain => Result<bool, String>);

/// `None` is no limit.
#[derive(Serialize, Deserialize)]
pub struct SetCapacity(pub Option<u32>);
message!("balancer.set_capacity": SetCapacity => Result<(), String>);

#[derive(Serialize, Deserialize)]
pub struct Suspects;
message!("balancer.suspects": Suspects => Result<Vec<Suspect>, String>);

#[derive(Serialize, Deserialize)]
struct SetDraining(bool);
message!("host.set_draining": SetDraining => ());

/// The balancer's part of each host service: only a process itself can change its entry in the directory.
pub(crate) struct Agent;

impl Module for Agent {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, SetDraining(draining)| {
            tracing::info!(draining, "an operator has changed whether this host drains");
            cx.directory().edit(|me| me.draining = draining);
            cx.answer(caller, ());
        });
    }
}

type Cx<'a> = Context<'a, Balancer>;

fn host_name(cx: &Cx, host: Address) -> String {
    cx.directory().node_of(host).map_or_else(|| host.to_string(), |node| node.name.clone())
}

/// Goes on with the character of this name, or answers that there is none.
fn with_character<T, C: Call<Answer = Result<T, String>>>(
    cx: &mut Cx,
    caller: Caller<C>,
    name: String,
    then: impl FnOnce(&mut Balancer, &mut Cx, Caller<C>, Named) + Send + 'static,
) {
    if name.len() > throng_net::limits::NAME_BYTES || name.contains(char::is_control) {
        return cx.answer(caller, Err("no character has such a name".into()));
    }
    ask(cx, FindCharacter(name_key(&name)), move |this, cx, found| match found {
        Ok(Some(named)) => then(this, cx, caller, named),
        Ok(None) => cx.answer(caller, Err(format!("no character is called {name}"))),
        Err(error) => cx.answer(caller, Err(error.to_string())),
    });
}

fn check_reason(reason: &str) -> Result<(), String> {
    let fits = reason.len() <= REASON_BYTES && !reason.contains(char::is_control);
    fits.then_some(()).ok_or(format!("a reason is one line of at most {REASON_BYTES} bytes"))
}

impl Balancer {
    pub(super) fn operations(routes: &mut Routes<Self>) {
        routes.serve(Self::survey);
        routes.serve(Self::kick);
        routes.serve(Self::ban);
        routes.serve(|this, cx, caller, Expel(account, refusal)| {
            this.banish(cx, account, refusal, |cx, done| cx.answer(caller, done));
        });
        routes.on_event(|this, _, erased: &Erased| this.suspicions.forget(erased.account));
        routes.serve(Self::teleport);
        routes.serve(Self::drain);
        routes.serve(Self::set_capacity);
        routes.serve(|this, cx, caller, Suspects| cx.answer(caller, Ok(this.suspicions.most_first())));
        routes.serve(|_, cx, caller, Find { name }| {
            with_character(cx, caller, name, |this, cx, caller, Named { account, character, ban }| {
                let (online, queued) = (this.online(cx, character.id), this.queue.position(account));
                let (name, map) = (character.name, character.map);
                cx.answer(
                    caller,
                    Ok(Found { account, character: character.id, name, map, ban, online, queued }),
                );
            });
        });
        routes.serve(|_, cx, caller, Unban { name }| {
            with_character(cx, caller, name, |_, cx, caller, Named { account, .. }| {
                tracing::info!(account = account.0, "an operator lifts a ban");
                ask(cx, SetBan(account, None), |_, cx, done| {
                    cx.answer(caller, done.map_err(|it| it.to_string()))
                });
            });
        });
    }

    fn survey(&mut self, cx: &mut Cx, caller: Caller<Survey>, _: Survey) {
        if self.roll.is_some() {
            return cx.after(RETRY, |this, cx| this.survey(cx, caller, Survey));
        }
        self.refresh_hosts(cx);
        let loads = hosts::loads(&self.channels);
        let hosts = self.hosts.0.iter().map(|(&address, host)| {
            let load = loads.get(&address).copied().unwrap_or_default();
            HostView {
                host: host_name(cx, address),
                players: load.players as u32,
                connections: host.gateway.map_or(Some(0), |it| Some(self.gateways.connections(it)? as u32)),
                instances: load.instances as u32,
                frame_ms: load.frame.as_secs_f32() * 1e3,
                strained: host.strained.is_some(),
                draining: host.draining,
            }
        });
        let channels = self.channels.iter().filter_map(|it| {
            Some(ChannelView {
                instance: it.id?,
                map: it.spec.map.clone(),
                channel: it.spec.channel,
                host: host_name(cx, it.spec.host),
                players: it.seats.len() as u32,
                limit: it.spec.player_limit as u32,
                frame_ms: it.frame.as_secs_f32() * 1e3,
            })
        });
        let mut overview = Overview {
            capacity: self.queue.capacity.map(|capacity| capacity as u32),
            playing: self.queue.inside() as u32,
            waiting: self.queue.waiting() as u32,
            strained: self.queue.is_shut(),
            hostless: self.queue.hostless,
            hosts: hosts.collect(),
            channels: channels.collect(),
        };
        overview.hosts.sort_by(|one, other| one.host.cmp(&other.host));
        overview.channels.sort_by_cached_key(|it| (it.map.clone(), it.channel, it.instance));
        cx.answer(caller, Ok(overview));
    }

    fn online(&self, cx: &Cx, character: CharacterId) -> Option<Online> {
        let channel = self.channels.seat_of(character)?;
        Some(Online {
            instance: channel.id?,
            map: channel.spec.map.clone(),
            channel: channel.spec.channel,
            host: host_name(cx, channel.spec.host),
            session: cx.directory().avatar(character).and_then(|avatar| avatar.session),
        })
    }

    fn kick(&mut self, cx: &mut Cx, caller: Caller<Kick>, Kick { name, reason }: Kick) {
        if let Err(cause) = check_reason(&reason) {
            return cx.answer(caller, Err(cause));
        }
        with_character(cx, caller, name, |this, cx, caller, Named { account, character, .. }| {
            if !this.queue.knows(account) {
                return cx.answer(caller, Err(format!("{} is not online", character.name)));
            }
            tracing::info!(account = account.0, name = character.name, reason, "an operator kicks a player");
            // First, or its client could come back without the identity provider. The kick does not depend on it.
            ask(cx, EndSessions(account), move |this, cx, ended| {
                let ended = ended.map_err(|error| format!("it may reconnect without logging in: {error}"));
                this.banish(cx, account, Refusal::new(Reason::Kicked, reason), |cx, done| {
                    cx.answer(caller, done.and(ended))
                });
            });
        });
    }

    fn ban(
        &mut self,
        cx: &mut Cx,
        caller: Caller<BanAccount>,
        BanAccount { name, reason, seconds }: BanAccount,
    ) {
        let lasts = seconds.is_none_or(|seconds| (1..=BAN_SECONDS).contains(&seconds));
        let lasts =
            lasts.then_some(()).ok_or(format!("a ban lasts from 1 to {BAN_SECONDS} seconds, or for ever"));
        if let Err(cause) = check_reason(&reason).and(lasts) {
            return cx.answer(caller, Err(cause));
        }
        with_character(cx, caller, name, move |_, cx, caller, Named { account, character, .. }| {
            tracing::info!(
                account = account.0,
                name = character.name,
                reason,
                seconds,
                "an operator bans a player"
            );
            let refusal = crate::account::banned(&reason, seconds.map(|seconds| seconds * 1000));
            ask(cx, SetBan(account, Some((reason, seconds))), move |this, cx, stored| match stored {
                Ok(()) => this.banish(cx, account, refusal, |cx, done| cx.answer(caller, done)),
                Err(error) => cx.answer(caller, Err(error.to_string())),
            });
        });
    }

    /// Every gateway is asked, since the account may be waiting or between two hosts.
    pub(super) fn banish(
        &mut self,
        cx: &mut Cx,
        account: AccountId,
        refusal: Refusal,
        then: impl FnOnce(&mut Cx, Result<(), String>) + Send + 'static,
    ) {
        // For an avatar that stands without a connection.
        if let Some(&character) = self.playing.get(&account)
            && let Some(instance) = self.channels.seat_of(character).and_then(|channel| channel.id)
        {
            cx.call(Address::map(instance), Evict(character, refusal.clone()), REPEAT, |_, _, _| ());
        }
        let gateways = cx.directory().all("gateway");
        banish_at(cx, gateways, KickAccount(account, refusal), BANISH_TRIES, then);
    }

    fn teleport(
        &mut self,
        cx: &mut Cx,
        caller: Caller<Teleport>,
        Teleport { name, map, channel, at }: Teleport,
    ) {
        if at.is_some_and(|at| !at.iter().all(|it| it.is_finite())) {
            return cx.answer(caller, Err("a position is three finite numbers".into()));
        }
        with_character(cx, caller, name, move |this, cx, caller, Named { character, .. }| {
            let Some(Online { instance, session: Some(session), .. }) = this.online(cx, character.id) else {
                return cx.answer(caller, Err(format!("{} is not playing", character.name)));
            };
            tracing::info!(name = character.name, map, channel, "an operator teleports a player");
            let goal = Goal { why: Why::Move(instance, Cause::Operator), map: Some(map), channel, at };
            cx.call(session.gateway, Relocate(session.client, goal), OPERATION_CALL, |_, cx, moved| {
                cx.answer(
                    caller,
                    moved.unwrap_or_else(|error| Err(format!("the player's gateway: {error}"))),
                );
            });
        });
    }

    fn drain(&mut self, cx: &mut Cx, caller: Caller<Drain>, Drain { host, drain }: Drain) {
        let mut named = cx.directory().all("host");
        named.retain(|&address| host_name(cx, address) == host || address.to_string() == host);
        let &[address] = &named[..] else {
            return cx.answer(caller, Err(format!("{} hosts are called {host}", named.len())));
        };
        cx.call(address, SetDraining(drain), REPEAT, move |this, cx, done| {
            this.refresh_hosts(cx);
            let others = this.hosts.0.keys().any(|&other| other != address && this.hosts.serves(other));
            cx.answer(caller, done.map(|()| others).map_err(|error| format!("{host}: {error}")));
        });
    }
}

fn banish_at(
    cx: &mut Cx,
    mut gateways: Vec<Address>,
    banish: KickAccount,
    tries: usize,
    then: impl FnOnce(&mut Cx, Result<(), String>) + Send + 'static,
) {
    let Some(&gateway) = gateways.last() else { return then(cx, Ok(())) };
    cx.call(gateway, KickAccount(banish.0, banish.1.clone()), REPEAT, move |_, cx, done| match done {
        Ok(()) | Err(BusError::Absent) => {
            gateways.pop();
            banish_at(cx, gateways, banish, tries, then);
        }
        Err(error) if tries == 0 => {
            then(cx, Err(format!("the player may still be connected: {gateway}: {error}")))
        }
        Err(_) => banish_at(cx, gateways, banish, tries - 1, then),
    });
}
