//! The map instances on which a gateway has clients, and their frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_net::shard::{ClientId, InstanceId, Order};
use throng_runtime::{Address, CharacterId, Context, Routes, Time};
use throng_schema::{EntityId, Frames, Scene};

use super::Gateway;
use super::entry::InChannel;
use super::merging::Merging;
use crate::limits::{FAILOVER_GRACE, LISTING, SILENCE};
use crate::messages::{Attend, Depart, Keyframe, Missing, Reseat, ShedDetail, Ticked};
use crate::player::{Presence, PresenceChange, Seat};

pub(super) struct Feed {
    pub(super) channel: InChannel,
    clients: BTreeMap<ClientId, (CharacterId, EntityId)>,
    /// The shards have had a keyframe, so clients can enter.
    open: bool,
    wants_keyframe: bool,
    heard: Time,
    /// Of a seamless map.
    pub(super) merging: Option<Merging>,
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

impl Gateway {
    pub(super) fn feed_routes(routes: &mut Routes<Self>) {
        routes.on(Self::merging);
        routes.on(|this, cx, _, Keyframe(instance, scene, keyframe)| {
            if this.feeds.get(&instance).is_some_and(|feed| feed.wants_keyframe) {
                this.open(cx, instance, scene, keyframe);
            }
        });
        routes.on(|this, cx, _, Ticked(instance, frames)| this.ticked(cx.now, instance, frames));
        routes.on(|this, _, _, ShedDetail(instance)| this.shards.order(Order::ShedDetail { instance }));
        routes.on(|this, cx, _, Reseat(instance, client, avatar)| {
            let Some(feed) = this.feeds.get_mut(&instance) else { return };
            let Some((_, seat)) = feed.clients.get_mut(&client) else { return };
            if std::mem::replace(seat, avatar) != avatar && feed.open {
                this.enter(cx, client, Seat { instance, avatar });
            }
        });
        routes.on(|this, cx, _, Missing(instance, client)| this.recover(cx, client, instance));
    }

    pub(super) fn join_feed(&mut self, cx: &mut Context<Self>, id: ClientId, seat: Seat, channel: InChannel) {
        let Some(client) = self.client(id) else { return };
        let (character, earlier) = (client.player.character, client.player.seat.replace(seat));
        if let Some(earlier) = earlier.filter(|earlier| earlier.instance != seat.instance) {
            self.leave_feed(cx, id, earlier.instance, false);
        }
        let feed = Feed {
            channel,
            clients: BTreeMap::new(),
            open: false,
            wants_keyframe: true,
            heard: cx.now,
            merging: None,
        };
        let feed = self.feeds.entry(seat.instance).or_insert(feed);
        let is_new = feed.clients.is_empty() && !feed.open;
        feed.clients.insert(id, (character, seat.avatar));
        if is_new {
            feed.attend(cx, seat.instance);
        }
        if feed.open {
            self.enter(cx, id, seat);
        }
    }

    pub(super) fn leave_feed(
        &mut self,
        cx: &mut Context<Self>,
        client: ClientId,
        instance: InstanceId,
        lost: bool,
    ) {
        if let Some((character, _)) = self.feeds.get_mut(&instance).and_then(|it| it.clients.remove(&client))
        {
            cx.send(Address::map(instance), Depart { client, character, lost });
        }
    }

    fn enter(&mut self, cx: &mut Context<Self>, id: ClientId, seat: Seat) {
        let (Some(Some(client)), Some(feed)) = (self.clients.get_mut(&id), self.feeds.get(&seat.instance))
        else {
            return;
        };
        client.player.seat = Some(seat);
        cx.raise(Presence { player: client.player.clone(), step: PresenceChange::Entered });
        self.tell(id, &feed.channel.clone());
        self.shards.order(Order::Enter { client: id, instance: seat.instance, avatar: seat.avatar });
    }

    pub(super) fn ask_for_keyframe(&mut self, cx: &mut Context<Self>, instance: InstanceId) {
        if let Some(feed) = self.feeds.get_mut(&instance).filter(|feed| !feed.wants_keyframe) {
            feed.wants_keyframe = true;
            feed.attend(cx, instance);
        }
    }

    pub(super) fn ticked(&mut self, now: Time, instance: InstanceId, frames: Arc<Frames>) {
        if let Some(feed) = self.feeds.get_mut(&instance).filter(|feed| !feed.wants_keyframe) {
            feed.heard = now;
            self.shards.order(Order::Frames { instance, frames });
        }
    }

    pub(super) fn open(
        &mut self,
        cx: &mut Context<Self>,
        instance: InstanceId,
        scene: Scene,
        keyframe: Arc<Frames>,
    ) {
        let Some(feed) = self.feeds.get_mut(&instance) else { return };
        (feed.wants_keyframe, feed.heard) = (false, cx.now);
        self.shards.order(Order::Open { instance, scene, keyframe });
        if !std::mem::replace(&mut feed.open, true) {
            for (client, (_, avatar)) in feed.clients.clone() {
                self.enter(cx, client, Seat { instance, avatar });
            }
        }
    }

    pub(super) fn attend_feeds(&mut self, cx: &mut Context<Self>) {
        let mut stranded = Vec::new();
        self.feeds.retain(|&instance, feed| {
            let silence = cx.now - feed.heard;
            let unlisted = if feed.merging.is_some() { FAILOVER_GRACE } else { LISTING };
            if silence > SILENCE || silence > unlisted && !cx.directory().is_live(Address::map(instance)) {
                stranded.extend(feed.clients.keys().map(|&client| (client, instance)));
            }
            feed.attend(cx, instance);
            if feed.clients.is_empty() {
                self.shards.order(Order::Close { instance });
            }
            !feed.clients.is_empty()
        });
        stranded.into_iter().for_each(|(client, instance)| self.recover(cx, client, instance));
    }
}
