//! Sessions and mirrors, without I/O: orders and a transport's events go in, and reports come out.

mod budget;
mod instance;
mod orders;
mod outbox;
mod session;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use rustc_hash::FxHashMap;
use throng_schema::{EntityId, EventId, Frames, Payload, Scene, Schema, Tick};

use self::{
    instance::Instance,
    session::{Common, Seat, Session, SessionStep},
};
use crate::{
    Metrics,
    transport::{Link, LinkEvent, Transport},
    wire::{Closed, Reason, ToClient, frame},
};
pub use orders::{ClientId, Command, InstanceId, Order, Report};

/// How often timeouts are looked for.
const SWEEP: Duration = Duration::from_millis(250);

/// Some of a server's clients, and a mirror of each map instance. It always works on the same transport.
pub struct Shard {
    index: u8,
    common: Common,
    /// By the index of their link.
    sessions: Vec<Option<Session>>,
    clients: FxHashMap<ClientId, usize>,
    instances: BTreeMap<InstanceId, Instance>,
    next_sweep: Option<Instant>,
}

impl Shard {
    /// A shard with no clients. `index` goes into their ids.
    pub fn new(index: u8, schema: Arc<Schema>) -> Self {
        let mut welcome = Vec::new();
        frame(&ToClient::Welcome { schema: Schema::clone(&schema) }, &mut welcome);
        let common = Common {
            schema,
            welcome: welcome.into(),
            metrics: Metrics::default(),
            reports: Vec::new(),
            commands: BTreeMap::new(),
        };
        let (clients, instances) = Default::default();
        Self { index, common, sessions: Vec::new(), clients, instances, next_sweep: None }
    }

    /// Carries out an order. State is written in [`run`](Self::run), once for all the frames before it.
    pub fn order(&mut self, now: Instant, order: Order, transport: &mut impl Transport) {
        match order {
            Order::Open { instance, scene, keyframe } => {
                self.open(now, instance, scene, &keyframe, transport)
            }
            Order::Frames { instance: id, frames } => {
                if let Some(instance) = self.instances.get_mut(&id)
                    && let Err(error) = instance.apply(now, &frames, &self.common.schema, &mut self.sessions)
                {
                    tracing::warn!(instance = id.0, %error, "a shard needs a new keyframe");
                    self.common.reports.push(Report::Stale { instance: id });
                }
            }
            Order::ShedDetail { instance } => {
                self.instances.get_mut(&instance).into_iter().for_each(|it| it.shed_detail(now))
            }
            Order::Close { instance } => {
                for index in self.instances.remove(&instance).into_iter().flat_map(Instance::into_sessions) {
                    self.sessions[index].iter_mut().for_each(|session| session.wait(now, None));
                }
            }
            Order::Accept { client, name, token } => {
                if let Some(session) = self.session(client) {
                    session.accepted = true;
                    session.outbox.push(&ToClient::Accepted { name, token });
                    flush(now, session, transport);
                }
            }
            Order::Tell { client, event, payload } => {
                if let Some(&index) = self.clients.get(&client) {
                    self.sessions[index].iter_mut().for_each(|session| session.hold(Some(now)));
                    self.tell(now, index, event, payload, transport);
                }
            }
            Order::TellAll { event, payload } => {
                for index in 0..self.sessions.len() {
                    if self.sessions[index].as_ref().is_some_and(|session| session.accepted) {
                        self.tell(now, index, event, payload.clone(), transport);
                    }
                }
            }
            Order::Hold { client } => self.session(client).into_iter().for_each(|it| it.hold(None)),
            Order::Redirect { client, to, ticket } => {
                let session = self.clients.get(&client).and_then(|&index| self.sessions[index].as_mut());
                if let Some(session) = session.filter(|session| session.stage == SessionStep::LoggedIn) {
                    release(&mut self.instances, session);
                    session.redirect(now, to, ticket);
                    flush(now, session, transport);
                }
            }
            Order::Enter { client, instance, avatar } => {
                if let Some(&index) = self.clients.get(&client) {
                    self.seat(now, index, instance, avatar);
                }
            }
            Order::Kick { client, reason, detail } => {
                if let Some(&index) = self.clients.get(&client) {
                    self.close(now, index, &Closed::new(reason, detail), transport);
                }
            }
        }
    }

    /// Takes in what the transport has received. [`run`](Self::run) does so too.
    pub fn receive(&mut self, now: Instant, transport: &mut impl Transport) {
        while let Some((link, event)) = transport.poll(now) {
            if let Err(closed) = self.handle(now, link, event, transport) {
                self.close(now, link.index(), &closed, transport);
            }
        }
    }

    /// Receives, sends state for the ticks that have come, and ends the connections whose time is up.
    /// Returns when to call it again if nothing happens before.
    pub fn run(&mut self, now: Instant, transport: &mut impl Transport) -> Option<Instant> {
        self.receive(now, transport);
        for instance in self.instances.values_mut() {
            instance.write(now, &mut self.sessions, transport, &mut self.common.metrics);
        }
        if self.next_sweep.is_none_or(|sweep| sweep <= now) {
            self.next_sweep = Some(now + SWEEP);
            for index in 0..self.sessions.len() {
                let Some(session) = &mut self.sessions[index] else { continue };
                if !std::mem::take(&mut session.ticked) {
                    session.pong(now, time(&self.instances, session));
                    flush(now, session, transport);
                }
                if let Err(closed) = session.check_time(now) {
                    self.close(now, index, &closed, transport);
                }
            }
        }
        self.next_sweep.filter(|_| !self.clients.is_empty())
    }

    /// Ends every connection, with [`Reason::Shutdown`].
    pub fn shut_down(&mut self, now: Instant, transport: &mut impl Transport) {
        self.receive(now, transport);
        for index in 0..self.sessions.len() {
            self.close(now, index, &Reason::Shutdown.into(), transport);
        }
    }

    /// What the realm has not been told yet.
    pub fn take_reports(&mut self) -> Vec<Report> {
        self.common.report_commands();
        std::mem::take(&mut self.common.reports)
    }

    /// Its counters. Those of UDP packets are the driver's, and are zero here.
    pub fn metrics(&self) -> Metrics {
        Metrics { connections: self.clients.len() as u64, ..self.common.metrics }
    }

    /// An error ends the link's session.
    fn handle(
        &mut self,
        now: Instant,
        link: Link,
        event: LinkEvent,
        transport: &mut impl Transport,
    ) -> Result<(), Closed> {
        let index = link.index();
        if let LinkEvent::Opened(address) = event {
            if self.sessions.len() <= index {
                self.sessions.resize_with(index + 1, || None);
            }
            self.common.metrics.connections_opened += 1;
            let id = ClientId::new(self.index, self.common.metrics.connections_opened);
            self.sessions[index] = Some(Session::new(now, id, link, address));
            self.clients.insert(id, index);
            return Ok(());
        }
        let session = self.sessions.get_mut(index).and_then(Option::as_mut);
        let Some(session) = session.filter(|session| session.link == link) else { return Ok(()) };
        match event {
            LinkEvent::Datagram(bytes) => {
                if let Some(ack) = session.read_datagram(now, &bytes, &mut self.common)?
                    && let Some(Seat { instance, watcher: Some(watcher), .. }) = session.seat
                    && let Some(instance) = self.instances.get_mut(&instance)
                {
                    instance.acknowledge(watcher, ack);
                }
            }
            LinkEvent::Stream(bytes) => {
                session.read_stream(now, &bytes, &mut self.common)?;
                if session.seat.is_none() {
                    session.pong(now, None);
                    flush(now, session, transport);
                }
            }
            // The realm acts on reasons, so a client must not choose among them.
            LinkEvent::Closed(Closed { reason, .. })
                if reason > Reason::Transport || reason == Reason::Shutdown =>
            {
                return Err(Reason::Left.into());
            }
            LinkEvent::Closed(closed) => return Err(closed),
            LinkEvent::Answered | LinkEvent::Opened(_) => {}
        }
        Ok(())
    }

    fn open(
        &mut self,
        now: Instant,
        id: InstanceId,
        scene: Scene,
        keyframe: &Frames,
        transport: &mut impl Transport,
    ) {
        let earlier = self.instances.remove(&id);
        match Instance::new(now, &self.common.schema, scene, keyframe) {
            Ok(instance) => drop(self.instances.insert(id, instance)),
            Err(error) => tracing::error!(instance = id.0, %error, "a map cannot be mirrored"),
        }
        for index in earlier.into_iter().flat_map(Instance::into_sessions) {
            // The seat goes first, since its watcher belongs to the earlier mirror.
            let Some(seat) = self.sessions[index].as_mut().and_then(|session| session.seat.take()) else {
                continue;
            };
            if self.instances.contains_key(&id) {
                self.seat(now, index, id, seat.avatar);
            } else {
                self.close(now, index, &Closed::new(Reason::Unavailable, "the map has failed"), transport);
            }
        }
    }

    fn session(&mut self, client: ClientId) -> Option<&mut Session> {
        self.sessions[*self.clients.get(&client)?].as_mut()
    }

    fn tell(
        &mut self,
        now: Instant,
        index: usize,
        kind: EventId,
        payload: Payload,
        transport: &mut impl Transport,
    ) {
        let Some(session) = self.sessions[index].as_mut().filter(|it| it.stage == SessionStep::LoggedIn)
        else {
            return;
        };
        let time = time(&self.instances, session);
        session.outbox.push(&ToClient::Event {
            tick: time.map_or(0, |(tick, _)| tick),
            kind,
            other: None,
            payload,
        });
        // On a map it rides with the next state packet, within the budget.
        if time.is_none() {
            flush(now, session, transport);
        }
    }

    fn seat(&mut self, now: Instant, index: usize, id: InstanceId, avatar: EntityId) {
        let Some(session) = &mut self.sessions[index] else { return };
        if session.stage == SessionStep::Redirected || !self.instances.contains_key(&id) {
            return;
        }
        release(&mut self.instances, session);
        session.wait(now, Some((id, avatar)));
        self.instances.get_mut(&id).into_iter().for_each(|instance| instance.admit(session));
    }

    fn close(&mut self, now: Instant, index: usize, closed: &Closed, transport: &mut impl Transport) {
        let Some(session) = self.sessions[index].take() else { return };
        tracing::debug!(client = %session.id, reason = closed.reason.name(), detail = closed.detail, "disconnected");
        transport.close(now, session.link, closed);
        self.clients.remove(&session.id);
        let reason =
            if session.stage == SessionStep::Redirected { Reason::Redirected } else { closed.reason };
        self.common.metrics.disconnects[reason as usize] += 1;
        release(&mut self.instances, &session);
        if session.stage >= SessionStep::LoggedIn {
            self.common.report_commands();
            self.common.reports.push(Report::Gone { client: session.id, reason });
        }
    }
}

fn release(instances: &mut BTreeMap<InstanceId, Instance>, session: &Session) {
    if let Some(instance) = session.seat.and_then(|seat| instances.get_mut(&seat.instance)) {
        instance.release(session);
    }
}

/// The newest tick of the map that a client is on, and when it came.
fn time(instances: &BTreeMap<InstanceId, Instance>, session: &Session) -> Option<(Tick, Instant)> {
    instances.get(&session.seat.filter(|seat| seat.watcher.is_some())?.instance).map(Instance::time)
}

/// Sends what waits for the stream of a client that no tick is pacing.
fn flush(now: Instant, session: &mut Session, transport: &mut impl Transport) {
    if session.outbox.offer(now, transport, session.link, usize::MAX) > 0 {
        transport.transmit(now, session.link, None);
    }
}
