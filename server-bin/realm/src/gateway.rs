//! The gateway: carries logins, commands and frames between the shell's shards and the other services.
//!
//! It knows map instances only by address, so a client keeps its connection wherever its avatar is.

#[allow(dead_code, reason = "services that use it come next")]
pub(crate) mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, InstanceId, Order, Report};
use throng_net::wire::{Login, Reason};
use throng_schema::EntityId;

use crate::bus::{Address, message};
use crate::clock::Time;
use crate::limits::{HEARTBEAT, LOGIN_CALL, PLACE_CALL, SILENCE};
use crate::messages::{
    Attend, Authenticate, Commands, Depart, Dismiss, Identity, Keyframe, Place, Refusal, Reseat, Session,
    Ticked,
};
use crate::metrics::Metrics;
use crate::service::{Context, Module, Routes};
use crate::store::CharacterId;
use vocabulary::{Denied, Player, Seat, Step, Switchboard, Tell};

/// The shell: threads on a socket in a server, and in memory in a simulation.
pub(crate) trait Shards: Send {
    fn order(&mut self, order: Order);
    fn take_reports(&mut self) -> Vec<Report>;
    /// Tells every client that the realm is shutting down, and reports each as gone.
    fn close(&mut self);
}

/// The shards have reports. Those wait beside the mailbox, which could refuse them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stir;
message!("gateway.stir": Stir);

/// A map instance on which this gateway has clients.
struct Feed {
    clients: BTreeMap<ClientId, (CharacterId, EntityId)>,
    /// The shards have had a keyframe, so clients can enter.
    open: bool,
    wants_keyframe: bool,
    heard: Time,
}

impl Feed {
    fn attend(&self, cx: &mut Context<Gateway>, instance: InstanceId) {
        let clients = self.clients.iter().map(|(&client, &(character, avatar))| (client, character, avatar));
        cx.send(
            Address::map(instance),
            Attend { clients: clients.collect(), wants_keyframe: self.wants_keyframe },
        );
    }
}

pub(crate) struct Gateway {
    shards: Box<dyn Shards>,
    switchboard: Switchboard,
    /// Every client that has logged in, with who it is once that is accepted.
    clients: BTreeMap<ClientId, Option<Player>>,
    feeds: BTreeMap<InstanceId, Feed>,
    next_heartbeat: Time,
    metrics: Arc<Metrics>,
}

impl Module for Gateway {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|_, _, _, Stir| ());
        routes.on(Self::keyframe);
        routes.on(|this, cx, _, Ticked(instance, frames)| {
            if let Some(feed) = this.feeds.get_mut(&instance).filter(|feed| !feed.wants_keyframe) {
                feed.heard = cx.now;
                this.shards.order(Order::Frames { instance, frames });
            }
        });
        routes.on(Self::tell);
        routes.on(|this, cx, _, Reseat(instance, client, avatar)| {
            let Some(feed) = this.feeds.get_mut(&instance) else { return };
            let Some((_, seat)) = feed.clients.get_mut(&client) else { return };
            if std::mem::replace(seat, avatar) != avatar && feed.open {
                this.seat(cx, client, Seat { instance, avatar });
            }
        });
        routes.on(|this, _, _, Dismiss(client, refusal)| this.kick(client, refusal));
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        for report in self.shards.take_reports() {
            self.report(cx, report);
        }
        if cx.now >= self.next_heartbeat {
            self.heartbeat(cx);
        }
        (!self.feeds.is_empty()).then_some(self.next_heartbeat)
    }

    fn stop(&mut self, _: &mut Context<Self>) {
        self.shards.close();
    }
}

impl Gateway {
    pub(crate) fn new(shards: Box<dyn Shards>, switchboard: Switchboard, metrics: Arc<Metrics>) -> Self {
        Self {
            shards,
            switchboard,
            clients: BTreeMap::new(),
            feeds: BTreeMap::new(),
            next_heartbeat: Time::default(),
            metrics,
        }
    }

    fn report(&mut self, cx: &mut Context<Self>, report: Report) {
        match report {
            Report::Login { client, login, .. } => self.log_in(cx, client, login),
            Report::Commands { instance, commands } => {
                let count = commands.len();
                if cx.try_send(Address::map(instance), Commands(commands)).is_err() {
                    self.metrics.inputs_lost.add(count);
                }
            }
            Report::Request { client, command, payload } => {
                let Some(Some(player)) = self.clients.get(&client) else { return };
                if let Err(reason) = self.switchboard.route(cx, player, command, &payload) {
                    let command = self.switchboard.schema.commands[usize::from(command.0)].name.clone();
                    vocabulary::tell(cx, player.session, &Denied { command, reason: reason.into() });
                }
            }
            Report::Gone { client, .. } => {
                let Some(player) = self.clients.remove(&client) else { return };
                self.metrics.sessions.subtract(1);
                let Some(player) = player else { return };
                self.switchboard.notify(cx, &player, Step::Left);
                if let Some(Seat { instance, .. }) = player.seat
                    && let Some((character, _)) =
                        self.feeds.get_mut(&instance).and_then(|it| it.clients.remove(&client))
                {
                    cx.send(Address::map(instance), Depart(client, character));
                }
            }
            Report::Stale { instance } => {
                if let Some(feed) = self.feeds.get_mut(&instance).filter(|feed| !feed.wants_keyframe) {
                    feed.wants_keyframe = true;
                    feed.attend(cx, instance);
                }
            }
            // The shell is part of this service, so its death is the gateway's, and stops the realm.
            Report::Died { cause } => panic!("a thread of the shell has panicked: {cause}"),
            _ => {}
        }
    }

    fn log_in(&mut self, cx: &mut Context<Self>, client: ClientId, login: Login) {
        self.clients.insert(client, None);
        self.metrics.sessions.add(1);
        let map = login.map;
        cx.call(Address::ACCOUNT, Authenticate(login.credentials), LOGIN_CALL, move |this, cx, answer| {
            match answer.unwrap_or_else(|error| Err(Refusal::unavailable(format_args!("account: {error}")))) {
                // One who has hung up must not take over an avatar.
                Ok(_) if !this.clients.contains_key(&client) => {}
                Ok(identity) => this.place(cx, client, identity, map),
                Err(refusal) => this.refuse(client, refusal),
            }
        });
    }

    fn place(&mut self, cx: &mut Context<Self>, client: ClientId, identity: Identity, map: Option<String>) {
        let Identity { character, token } = identity;
        let id = character.id;
        self.shards.order(Order::Accept { client, name: character.name.clone(), token });
        let session = Session { gateway: cx.address(), client };
        let player = Player { character: id, name: character.name.clone(), session, seat: None };
        self.switchboard.notify(cx, &player, Step::Accepted);
        self.clients.insert(client, Some(player));
        let place = Place { character, session, map };
        cx.call(Address::BALANCER, place, PLACE_CALL, move |this, cx, answer| {
            match answer.unwrap_or_else(|error| Err(Refusal::unavailable(format_args!("balancer: {error}"))))
            {
                Ok((instance, avatar)) => this.enter(cx, client, id, instance, avatar),
                Err(refusal) => this.refuse(client, refusal),
            }
        });
    }

    fn enter(
        &mut self,
        cx: &mut Context<Self>,
        client: ClientId,
        character: CharacterId,
        instance: InstanceId,
        avatar: EntityId,
    ) {
        let Some(Some(player)) = self.clients.get_mut(&client) else {
            return cx.send(Address::map(instance), Depart(client, character));
        };
        player.seat = Some(Seat { instance, avatar });
        self.metrics.logins.add(1);
        let Some(feed) = self.feeds.get_mut(&instance) else {
            let clients = BTreeMap::from([(client, (character, avatar))]);
            let feed = Feed { clients, open: false, wants_keyframe: true, heard: cx.now };
            feed.attend(cx, instance);
            self.feeds.insert(instance, feed);
            return;
        };
        feed.clients.insert(client, (character, avatar));
        if feed.open {
            self.seat(cx, client, Seat { instance, avatar });
        }
    }

    fn seat(&mut self, cx: &mut Context<Self>, client: ClientId, seat: Seat) {
        let Some(Some(player)) = self.clients.get_mut(&client) else { return };
        player.seat = Some(seat);
        self.shards.order(Order::Enter { client, instance: seat.instance, avatar: seat.avatar });
        self.switchboard.notify(cx, player, Step::Entered);
    }

    fn tell(&mut self, _: &mut Context<Self>, _: Address, Tell { clients, event, payload }: Tell) {
        let Some(event) = self.switchboard.event(&event, &payload) else { return };
        let Some(clients) = clients else { return self.shards.order(Order::TellAll { event, payload }) };
        for client in clients {
            self.shards.order(Order::Tell { client, event, payload: payload.clone() });
        }
    }

    fn keyframe(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        Keyframe(instance, scene, keyframe): Keyframe,
    ) {
        let Some(feed) = self.feeds.get_mut(&instance).filter(|feed| feed.wants_keyframe) else { return };
        (feed.wants_keyframe, feed.heard) = (false, cx.now);
        self.shards.order(Order::Open { instance, scene, keyframe });
        if !std::mem::replace(&mut feed.open, true) {
            for (client, (_, avatar)) in feed.clients.clone() {
                self.seat(cx, client, Seat { instance, avatar });
            }
        }
    }

    fn heartbeat(&mut self, cx: &mut Context<Self>) {
        self.next_heartbeat = cx.now + HEARTBEAT;
        self.feeds.retain(|&instance, feed| {
            if cx.now - feed.heard > SILENCE {
                tracing::error!(instance = instance.0, "a map instance has gone silent");
                for client in std::mem::take(&mut feed.clients).into_keys() {
                    let detail = "the map has stopped answering".into();
                    self.shards.order(Order::Kick { client, reason: Reason::Unavailable, detail });
                }
            }
            feed.attend(cx, instance);
            if feed.clients.is_empty() {
                self.shards.order(Order::Close { instance });
            }
            !feed.clients.is_empty()
        });
    }

    fn refuse(&mut self, client: ClientId, refusal: Refusal) {
        self.metrics.logins_refused.add(1);
        self.kick(client, refusal);
    }

    fn kick(&mut self, client: ClientId, Refusal { reason, detail }: Refusal) {
        self.shards.order(Order::Kick { client, reason, detail });
    }
}
