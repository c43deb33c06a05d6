//! How a client gets onto a map: by a login and the queue, by a ticket, or from another map.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, InstanceId, Order};
use throng_net::wire::{Credentials, Login, Reason};
use throng_runtime::{Address, BusError, Caller, Context, Message, Routes, Session, Time, message};
use throng_schema::record;

use super::tickets::Tickets;
use super::{Client, Gateway};
use crate::denial;
use crate::limits::{ENTRY, LOGIN_CALL, PLACE_RETRY, REPEAT, SWITCH_PAUSE};
use crate::messages::{
    Authenticate, Authenticated, Called, Cause, Depart, Goal, Identity, Invite, Place, Placed, Refusal,
    Relocate, RollCall, Standing, StepOut, Verdict, Waiting, Why,
};
use crate::player::{Asked, Denied, Player, Presence, PresenceChange, Seat};
use crate::vocabulary::{Recipient, Vocabulary};

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct InQueue { pub position: u32, pub wait_seconds: Option<u32> }
}
message!("queue": InQueue);

record! {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct InChannel { pub map: String, pub channel: u32 }
}
message!("channel": InChannel);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct SwitchChannel { pub channel: u32 }
}
message!("switch_channel": SwitchChannel);

pub fn vocabulary(words: &mut Vocabulary) {
    words.event::<InQueue>();
    words.event::<InChannel>();
    words.command::<SwitchChannel>(Recipient::Gateway);
}

/// One client's way to a seat. A client has one at a time.
struct Errand {
    client: ClientId,
    goal: Goal,
    deadline: Time,
    caller: Option<Caller<Relocate>>,
}

impl Gateway {
    pub(super) fn entry_routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Called(client)| this.judge(cx, client, Verdict::Go));
        routes.on(|this, cx, _, RollCall| this.attend_queue(cx));
        routes.on(Self::switch_channel);
        routes.serve(Self::relocate);
        routes.serve(|this, cx, caller, Invite(identity, goal)| {
            let tickets = this.tickets.get_or_insert_with(|| Tickets::new(cx.random()));
            let ticket = tickets.issue(cx.now, (identity, goal));
            let door = cx.directory().me().door.clone();
            cx.answer(caller, door.zip(ticket));
        });
    }

    pub(super) fn log_in(&mut self, cx: &mut Context<Self>, client: ClientId, address: IpAddr, login: Login) {
        if let Credentials::Ticket(ticket) = &login.credentials {
            let tickets = self.tickets.get_or_insert_with(|| Tickets::new(cx.random()));
            return match tickets.redeem(cx.now, ticket) {
                Ok((identity, goal)) => {
                    self.accept(cx, client, identity, None);
                    self.set_out(cx, client, goal, None);
                }
                Err(detail) => self.refuse(client, Refusal::new(Reason::BadCredentials, detail)),
            };
        }
        let map = login.map.clone();
        cx.call(Address::ACCOUNT, Authenticate(login, address), LOGIN_CALL, move |this, cx, answer| {
            match answer.unwrap_or_else(|error| Err(Refusal::unavailable(format_args!("account: {error}")))) {
                // One who has hung up must not take over an avatar.
                Ok(_) if !this.clients.contains_key(&client) => {}
                Ok(Authenticated { identity, token, session, characters }) => {
                    this.accept(cx, client, identity, token);
                    session.iter().for_each(|session| this.tell(client, session));
                    this.tell(client, &characters);
                    this.set_out(cx, client, Goal::new(Why::Login, map), None);
                }
                Err(refusal) => this.refuse(client, refusal),
            }
        });
    }

    fn accept(
        &mut self,
        cx: &mut Context<Self>,
        client: ClientId,
        identity: Identity,
        token: Option<String>,
    ) {
        let (character, name) = (identity.character.id, identity.character.name.clone());
        self.shards.order(Order::Accept { client, name: name.clone(), token });
        let player = Player {
            account: identity.account,
            character,
            name,
            session: Session { gateway: cx.address(), client },
            seat: None,
        };
        cx.raise(Presence { player: player.clone(), step: PresenceChange::Accepted });
        let accepted =
            Client { identity, player, is_moving: false, requests_clear: cx.now, next_switch: cx.now };
        self.clients.insert(client, Some(accepted));
    }

    fn refuse(&mut self, client: ClientId, refusal: Refusal) {
        self.metrics.logins_refused.add(1);
        self.kick(client, refusal);
    }

    fn set_out(
        &mut self,
        cx: &mut Context<Self>,
        client: ClientId,
        goal: Goal,
        caller: Option<Caller<Relocate>>,
    ) {
        self.client(client).into_iter().for_each(|client| client.is_moving = true);
        self.place(cx, Errand { client, goal, deadline: cx.now + ENTRY, caller });
    }

    fn place(&mut self, cx: &mut Context<Self>, errand: Errand) {
        let id = errand.client;
        let Some(client) = self.client(id) else {
            return self.end(cx, errand, Err(Refusal::new(Reason::Left, "the player has left")));
        };
        let (identity, session) = (client.identity.clone(), client.player.session);
        if cx.now > errand.deadline {
            return self.end(cx, errand, Err(Refusal::unavailable("the balancer gave it no seat in time")));
        }
        let (account, character) = (identity.account, identity.character.id);
        let place = Place { identity, session, goal: errand.goal.clone() };
        cx.call(Address::BALANCER, place, REPEAT, move |this, cx, answer| match (answer, this.client(id)) {
            (Ok(Ok(Placed::Seated { instance, avatar, map, channel })), Some(client)) => {
                client.next_switch = cx.now + SWITCH_PAUSE;
                this.metrics.logins.add(usize::from(!matches!(errand.goal.why, Why::Move(..))));
                this.join_feed(cx, id, Seat { instance, avatar }, InChannel { map, channel });
                this.end(cx, errand, Ok(()));
            }
            (Ok(Ok(Placed::Seated { instance, .. })), None) => {
                cx.send(Address::map(instance), Depart { client: id, character, lost: false });
                this.place(cx, errand);
            }
            (Ok(Ok(Placed::Queued(standing))), Some(_)) => {
                this.shards.order(Order::Hold { client: id });
                this.waiting.insert(id, (standing, errand.goal.map));
                this.judge(cx, id, Verdict::Wait(standing));
            }
            (Ok(Ok(Placed::Queued(_))), None) => cx.send(Address::BALANCER, StepOut(id, account)),
            (Ok(Ok(Placed::Redirect { gateway, goal })), _) => this.redirect(cx, errand, gateway, goal),
            (Ok(Err(refusal)), _) => this.end(cx, errand, Err(refusal)),
            (Err(BusError::Deadline), _) => this.place(cx, errand),
            // A player who asked to move would rather hear no than be moved a minute later.
            (Err(BusError::Down), _) if matches!(errand.goal.why, Why::Move(..)) => {
                this.end(cx, errand, Err(Refusal::new(Reason::Unavailable, denial::UNAVAILABLE.reason)));
            }
            (Err(_), _) => cx.after(PLACE_RETRY, |this, cx| this.place(cx, errand)),
        });
    }

    fn redirect(&mut self, cx: &mut Context<Self>, errand: Errand, gateway: Address, goal: Goal) {
        let id = errand.client;
        let Some(client) = self.client(id) else { return self.place(cx, errand) };
        cx.call(
            gateway,
            Invite(client.identity.clone(), goal),
            REPEAT,
            move |this, cx, invited| match invited {
                Ok(Some((to, ticket))) if this.client(id).is_some() => {
                    this.metrics.redirects.add(1);
                    this.shards.order(Order::Redirect { client: id, to, ticket });
                    this.part(cx, id, PresenceChange::Redirected, true);
                    this.end(cx, errand, Ok(()));
                }
                // Its host may have died, and then the balancer soon chooses another.
                _ => cx.after(PLACE_RETRY, |this, cx| this.place(cx, errand)),
            },
        );
    }

    /// After a move that failed the client plays on. If its avatar has left already, the instance says so.
    fn end(&mut self, cx: &mut Context<Self>, errand: Errand, outcome: Result<(), Refusal>) {
        if let Some(caller) = errand.caller {
            cx.answer(caller, outcome.clone().map_err(|refusal| refusal.detail));
        }
        let Some(client) = self.client(errand.client) else { return };
        client.is_moving = false;
        let Err(refusal) = outcome else { return };
        let command = match errand.goal.why {
            Why::Move(..) if refusal.reason == Reason::Replaced => return self.kick(errand.client, refusal),
            Why::Move(_, Cause::Portal) => "travel",
            Why::Move(_, Cause::Switch) => SwitchChannel::NAME,
            Why::Move(..) => return,
            _ => return self.refuse(errand.client, refusal),
        };
        self.tell(errand.client, &Denied::new(command, refusal.into()));
    }

    pub(super) fn attend_queue(&mut self, cx: &mut Context<Self>) {
        let account = |client| Some(self.clients.get(client)?.as_ref()?.identity.account);
        let clients =
            self.waiting.iter().filter_map(|(id, (standing, _))| Some((*id, account(id)?, *standing)));
        let clients: Vec<(_, _, Standing)> = clients.collect();
        let ids: Vec<_> = clients.iter().map(|client| client.0).collect();
        cx.call(Address::BALANCER, Waiting { clients }, REPEAT, |this, cx, verdicts| {
            for (client, verdict) in ids.into_iter().zip(verdicts.unwrap_or_default()) {
                this.judge(cx, client, verdict);
            }
        });
    }

    fn judge(&mut self, cx: &mut Context<Self>, client: ClientId, verdict: Verdict) {
        let Some((known, map)) = self.waiting.get_mut(&client) else { return };
        match verdict {
            Verdict::Wait(standing) => {
                *known = standing;
                self.tell(
                    client,
                    &InQueue { position: standing.position, wait_seconds: standing.wait_seconds },
                );
            }
            Verdict::Go => {
                let goal = Goal::new(Why::Called, map.take());
                self.waiting.remove(&client);
                self.set_out(cx, client, goal, None);
            }
            Verdict::Replaced | Verdict::Full => self.kick(client, Refusal::replaced()),
        }
    }

    /// The client, if it is at rest on this instance, and the instance's channel.
    fn resting(&mut self, client: ClientId, instance: InstanceId) -> Option<(&mut Client, InChannel)> {
        let channel = self.feeds.get(&instance)?.channel.clone();
        let is_there =
            |it: &&mut Client| !it.is_moving && it.player.seat.is_some_and(|it| it.instance == instance);
        Some((self.client(client).filter(is_there)?, channel))
    }

    /// Places a client again whose instance has died, or no longer has it.
    pub(super) fn recover(&mut self, cx: &mut Context<Self>, client: ClientId, instance: InstanceId) {
        if let Some((_, channel)) = self.resting(client, instance) {
            self.set_out(cx, client, Goal::new(Why::Recovery, Some(channel.map)), None);
        }
    }

    fn relocate(
        &mut self,
        cx: &mut Context<Self>,
        caller: Caller<Relocate>,
        Relocate(client, goal): Relocate,
    ) {
        match goal.why {
            Why::Move(from, _) if self.resting(client, from).is_some() => {
                self.set_out(cx, client, goal, Some(caller))
            }
            _ => cx.answer(caller, Err("the player is on the way to another map".into())),
        }
    }

    fn switch_channel(&mut self, cx: &mut Context<Self>, _: Address, asked: Asked<SwitchChannel>) {
        let (id, channel) = (asked.player.session.client, asked.command.channel);
        let from = asked.player.seat.map(|seat| seat.instance);
        let reason = match from.and_then(|from| Some((from, self.resting(id, from)?))) {
            None => denial::NO_MAP,
            Some((_, (_, here))) if here.channel == 0 => denial::NO_CHANNELS,
            Some((_, (_, here))) if here.channel == channel => denial::SAME_CHANNEL,
            Some((_, (client, _))) if cx.now < client.next_switch => denial::JUST_CAME,
            Some((from, (_, here))) => {
                let goal = Goal {
                    channel: Some(channel),
                    ..Goal::new(Why::Move(from, Cause::Switch), Some(here.map))
                };
                return self.set_out(cx, id, goal, None);
            }
        };
        self.tell(id, &Denied::new(SwitchChannel::NAME, reason));
    }
}
