//! The gateway: carries logins, commands and frames between the shell's shards and the other services.
//!
//! It knows map instances only by address, so a client keeps its connection wherever its avatar is,
//! unless the balancer names a gateway that is nearer to it.

mod entry;
mod feeds;
mod merging;
pub mod startup;
mod tickets;

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_net::shard::{ClientId, InstanceId, Order, Report};
use throng_net::wire::Reason;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::metrics::Metrics;
use throng_runtime::{Address, Caller, Context, Message, Module, Routes, Time};
use throng_schema::CommandId;

use self::feeds::Feed;
use self::tickets::Tickets;
use crate::balancer::GatewayLoad;
use crate::denial;
use crate::limits::{LOAD_PERIOD, REQUEST_BURST, REQUEST_PAUSE};
use crate::messages::{Commands, Dismiss, Goal, Identity, KickAccount, Refusal, Standing, StepOut};
use crate::player::{Denied, Player, Presence, PresenceChange, Tell};
use crate::shell::{ReportsWait, Shards};
use crate::vocabulary::CommandRouter;

pub use entry::{InChannel, InQueue, SwitchChannel, vocabulary};

/// A client whose login has been accepted.
struct Client {
    identity: Identity,
    player: Player,
    /// The balancer is being asked about it. Its seat, if it has one, may be stale meanwhile.
    is_moving: bool,
    /// When it will have earned back all the commands that it may send at once.
    requests_clear: Time,
    next_switch: Time,
}

pub struct Gateway {
    shards: Box<dyn Shards>,
    router: CommandRouter,
    /// Every client that has logged in. `None` before it is accepted, and after it is redirected.
    clients: BTreeMap<ClientId, Option<Client>>,
    /// Those in the login queue, with the map that each asked for.
    waiting: BTreeMap<ClientId, (Standing, Option<String>)>,
    feeds: BTreeMap<InstanceId, Feed>,
    /// Made with the first of them.
    tickets: Option<Tickets<(Identity, Goal)>>,
    next_heartbeat: Time,
    /// When to report the shards' load, if they measure it.
    next_load: Option<Time>,
    /// Its last report said that it had nothing to do.
    reported_idle: bool,
    metrics: Arc<Metrics>,
}

impl Module for Gateway {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|_, _, _, ReportsWait| ());
        routes.on(|this, _, _, tell| this.pass_on(tell));
        routes.on(Self::dismiss);
        routes.serve(Self::banish);
        Self::entry_routes(routes);
        Self::feed_routes(routes);
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        for report in self.shards.take_reports() {
            self.report(cx, report);
        }
        if cx.now >= self.next_heartbeat {
            self.next_heartbeat = cx.now + HEARTBEAT;
            self.attend_feeds(cx);
            if !self.waiting.is_empty() {
                self.attend_queue(cx);
            }
        }
        if self.load_due(cx).is_some_and(|due| cx.now >= due) {
            self.report_load(cx);
        }
        let heartbeat = (!self.feeds.is_empty() || !self.waiting.is_empty()).then_some(self.next_heartbeat);
        heartbeat.into_iter().chain(self.load_due(cx)).chain(self.request_late_pieces(cx)).min()
    }

    fn stop(&mut self, _: &mut Context<Self>) {
        self.shards.close();
    }
}

impl Gateway {
    pub fn new(shards: Box<dyn Shards>, router: CommandRouter, metrics: Arc<Metrics>) -> Self {
        let (clients, waiting, feeds, tickets, next_heartbeat) = Default::default();
        Self {
            shards,
            router,
            clients,
            waiting,
            feeds,
            tickets,
            next_heartbeat,
            next_load: Some(Time::default()),
            reported_idle: false,
            metrics,
        }
    }

    fn client(&mut self, client: ClientId) -> Option<&mut Client> {
        self.clients.get_mut(&client)?.as_mut()
    }

    fn is_idle(&self) -> bool {
        self.clients.is_empty() && self.feeds.is_empty()
    }

    /// An idle process sleeps. In a cluster a report can be lost or the balancer be new, so it is repeated.
    fn load_due(&self, cx: &Context<Self>) -> Option<Time> {
        let due = self.next_load?;
        if !self.reported_idle || !self.is_idle() {
            return Some(due);
        }
        (!cx.directory().is_alone()).then(|| due + HEARTBEAT)
    }

    fn report_load(&mut self, cx: &mut Context<Self>) {
        let (loads, idle) = (self.shards.loads(), self.is_idle());
        self.next_load = loads.iter().max().map(|&percent| {
            let players = self.clients.values().flatten().filter(|it| it.player.seat.is_some()).count();
            let connections = self.clients.len().saturating_sub(self.waiting.len());
            let load = GatewayLoad { percent, shards: loads.len(), players, connections, idle };
            cx.send(Address::BALANCER, load);
            self.reported_idle = idle;
            cx.now + LOAD_PERIOD
        });
    }

    fn report(&mut self, cx: &mut Context<Self>, report: Report) {
        match report {
            Report::Login { client, address, login } => {
                self.clients.insert(client, None);
                self.metrics.sessions.add(1);
                self.log_in(cx, client, address.ip(), login);
            }
            Report::Commands { instance, commands } => {
                let count = commands.len();
                if cx.try_send(Address::map(instance), Commands(commands)).is_err() {
                    self.metrics.inputs_lost.add(count);
                }
            }
            Report::Request { client, command, payload } => self.request(cx, client, command, &payload),
            Report::Gone { client, reason } => {
                self.part(cx, client, PresenceChange::Left, reason.is_lost() || reason == Reason::Shutdown);
                if self.clients.remove(&client).is_some() {
                    self.metrics.sessions.subtract(1);
                }
            }
            Report::Stale { instance } => self.ask_for_keyframe(cx, instance),
            // The shell is part of this service, so its death is the gateway's.
            Report::Died { cause } => panic!("a thread of the shell has panicked: {cause}"),
            _ => {}
        }
    }

    /// Tells all who knew of the client that it is no longer here.
    fn part(&mut self, cx: &mut Context<Self>, id: ClientId, step: PresenceChange, lost: bool) {
        let Some(client) = self.clients.get_mut(&id).and_then(Option::take) else { return };
        cx.raise(Presence { player: client.player.clone(), step });
        if self.waiting.remove(&id).is_some() {
            cx.send(Address::BALANCER, StepOut(id, client.identity.account));
        }
        if let Some(seat) = client.player.seat {
            self.leave_feed(cx, id, seat.instance, lost);
        }
    }

    fn request(&mut self, cx: &mut Context<Self>, id: ClientId, command: CommandId, payload: &[u8]) {
        let Some(Some(client)) = self.clients.get_mut(&id) else { return };
        let routed = if client.requests_clear - cx.now >= REQUEST_PAUSE * REQUEST_BURST {
            Err(denial::TOO_MANY_COMMANDS)
        } else {
            client.requests_clear = client.requests_clear.max(cx.now) + REQUEST_PAUSE;
            self.router.route(cx, &client.player, command, payload)
        };
        if let Err(denial) = routed {
            let denied = Denied::new(&self.router.schema.commands[usize::from(command.0)].name, denial);
            self.tell(id, &denied);
        }
    }

    fn tell(&mut self, client: ClientId, event: &impl Message) {
        self.pass_on(Tell::new(Some(vec![client]), event));
    }

    fn pass_on(&mut self, Tell { clients, event, payload }: Tell) {
        let Some(event) = self.router.event(&event, &payload) else { return };
        let Some(clients) = clients else { return self.shards.order(Order::TellAll { event, payload }) };
        for client in clients {
            self.shards.order(Order::Tell { client, event, payload: payload.clone() });
        }
    }

    /// An instance that the client has since left, such as one that was frozen, has no say.
    fn dismiss(&mut self, _: &mut Context<Self>, map: Address, Dismiss(id, refusal): Dismiss) {
        let is_current = |client: &mut Client| match client.player.seat {
            Some(seat) => Address::map(seat.instance) == map,
            None => false,
        };
        if self.client(id).is_some_and(is_current) {
            self.kick(id, refusal);
        }
    }

    fn banish(
        &mut self,
        cx: &mut Context<Self>,
        caller: Caller<KickAccount>,
        KickAccount(account, refusal): KickAccount,
    ) {
        self.tickets
            .iter_mut()
            .for_each(|tickets| tickets.revoke(|(identity, _)| identity.account == account));
        let clients = self.clients.values().flatten().filter(|client| client.identity.account == account);
        for client in clients.map(|client| client.player.session.client).collect::<Vec<_>>() {
            self.kick(client, refusal.clone());
            self.part(cx, client, PresenceChange::Left, false);
        }
        cx.answer(caller, ());
    }

    fn kick(&mut self, client: ClientId, Refusal { reason, detail }: Refusal) {
        self.shards.order(Order::Kick { client, reason, detail });
    }
}
