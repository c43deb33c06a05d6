//! One client, as the server sees it: what it may say, and when it has taken too long.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc, time::Instant};

use bytes::Bytes;
use throng_schema::{CommandId, Delivery, EntityId, Scene, Schema, Tick, ValueError, movement::is_newer};

use super::{ClientId, Command, InstanceId, Report, budget::Budget, outbox::Outbox};
use crate::{
    Metrics,
    limits::{
        Allowance, CLIENT_MESSAGE_BYTES, ENTRY_TIMEOUT, HANDSHAKE_TIMEOUT, IDLE_TIMEOUT, INPUT_BYTES,
        REDIRECT_TIMEOUT, SERVER_RATE,
    },
    replication::{Ack, Watcher},
    transport::Link,
    wire::{Closed, Endpoint, InputHeader, Reason, StreamReader, ToClient, ToServer, VERSION},
};

/// What all the sessions of a shard share.
pub(super) struct Common {
    pub(super) schema: Arc<Schema>,
    pub(super) welcome: Bytes,
    pub(super) metrics: Metrics,
    pub(super) reports: Vec<Report>,
    /// Not yet among the reports.
    pub(super) commands: BTreeMap<InstanceId, Vec<Command>>,
}

impl Common {
    pub(super) fn report_commands(&mut self) {
        let batches = std::mem::take(&mut self.commands).into_iter();
        self.reports.extend(batches.map(|(instance, commands)| Report::Commands { instance, commands }));
    }

    fn is_realms(&self, command: CommandId) -> bool {
        self.schema.commands.get(usize::from(command.0)).is_some_and(|spec| spec.delivery == Delivery::Realm)
    }

    fn check(&self, command: CommandId, payload: &[u8], delivery: Delivery) -> Result<(), Closed> {
        let (reason, cause) = match self.schema.check_command(command, payload) {
            Ok(spec) if spec.delivery == delivery => return Ok(()),
            Ok(spec) => (Reason::Malformed, format!("its delivery is {:?}", spec.delivery)),
            Err(error @ ValueError::TooLong) => (Reason::Oversized, error.to_string()),
            Err(error) => (Reason::Malformed, error.to_string()),
        };
        Err(match self.schema.commands.get(usize::from(command.0)) {
            Some(spec) => Closed::new(reason, format!("command `{}`: {cause}", spec.name)),
            None => Closed::new(reason, format!("command {}: {cause}", command.0)),
        })
    }

    fn deliver(&mut self, seat: &Seat, command: CommandId, payload: &[u8]) {
        let command = Command { avatar: seat.avatar, command, payload: payload.into() };
        self.commands.entry(seat.instance).or_default().push(command);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SessionStep {
    Connected,
    Welcomed,
    LoggedIn,
    /// It has been sent elsewhere, and what it still says counts for nothing.
    Redirected,
}

/// A client's place on a map.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub(super) instance: InstanceId,
    pub(super) avatar: EntityId,
    /// `None` until the avatar is in the mirror and the client has been told.
    pub(super) watcher: Option<Watcher>,
}

pub(super) struct Session {
    pub(super) id: ClientId,
    pub(super) link: Link,
    pub(super) stage: SessionStep,
    /// The realm has granted its login.
    pub(super) accepted: bool,
    pub(super) seat: Option<Seat>,
    pub(super) view: u8,
    /// The number of the next datagram command.
    pub(super) expected: u16,
    /// The client is repeating commands that have arrived.
    pub(super) owes_confirmation: bool,
    pub(super) outbox: Outbox,
    pub(super) budget: Budget,
    /// Its map has ticked since the last sweep.
    pub(super) ticked: bool,
    address: SocketAddr,
    reader: StreamReader,
    heard: Instant,
    /// The stamp of the ping that waits for an answer, and when it came.
    ping: Option<(u32, Instant)>,
    /// For the login, and later for getting on a map.
    deadline: Option<Instant>,
    datagrams: Allowance,
    commands: Allowance,
}

impl Session {
    pub(super) fn new(now: Instant, id: ClientId, link: Link, address: SocketAddr) -> Self {
        Self {
            id,
            link,
            stage: SessionStep::Connected,
            accepted: false,
            seat: None,
            view: 0,
            expected: 0,
            owes_confirmation: false,
            outbox: Outbox::default(),
            budget: Budget::new(id.serial() as u32),
            ticked: false,
            address,
            reader: StreamReader::default(),
            heard: now,
            ping: None,
            deadline: Some(now + HANDSHAKE_TIMEOUT),
            datagrams: Allowance::new(SERVER_RATE, now),
            commands: Allowance::new(SERVER_RATE, now),
        }
    }

    /// Takes a seat, or none, and waits to be let in.
    pub(super) fn wait(&mut self, now: Instant, seat: Option<(InstanceId, EntityId)>) {
        self.seat = seat.map(|(instance, avatar)| Seat { instance, avatar, watcher: None });
        self.deadline = Some(now + ENTRY_TIMEOUT);
    }

    /// Gives one that waits for a map all the time again from `now`, or else all the time that it takes.
    pub(super) fn hold(&mut self, now: Option<Instant>) {
        if self.stage == SessionStep::LoggedIn && self.seat.is_none() {
            self.deadline = self.deadline.and(now).map(|now| now + ENTRY_TIMEOUT);
        }
    }

    pub(super) fn redirect(&mut self, now: Instant, to: Endpoint, ticket: String) {
        (self.stage, self.seat, self.deadline) =
            (SessionStep::Redirected, None, Some(now + REDIRECT_TIMEOUT));
        self.outbox.push(&ToClient::Redirect { to, ticket });
    }

    /// The view of its next stay on a map.
    pub(super) fn next_view(&self) -> u8 {
        self.view.wrapping_add(1)
    }

    pub(super) fn enter(&mut self, watcher: Watcher, scene: &Scene, tick: Tick) {
        self.view = self.next_view();
        (self.expected, self.deadline) = (0, None);
        if let Some(seat) = &mut self.seat {
            seat.watcher = Some(watcher);
            self.outbox.push(&ToClient::Entered {
                avatar: seat.avatar,
                scene: scene.clone(),
                view: self.view,
                tick,
            });
        }
    }

    /// Its seat, if input of this view is for it. Other input is late or early, and no fault.
    fn seat_in(&self, view: u8) -> Option<Seat> {
        self.seat.filter(|seat| seat.watcher.is_some() && view == self.view)
    }

    /// Answers its latest ping. `time` is the newest tick of its map, and when that came.
    #[inline]
    pub(super) fn pong(&mut self, now: Instant, time: Option<(Tick, Instant)>) {
        let Some((stamp, pinged)) = self.ping.take() else { return };
        let since = |then| now.saturating_duration_since(then).as_micros().try_into().unwrap_or(u32::MAX);
        let (tick, micros) = (time.map(|(tick, _)| tick), time.map_or(0, |(_, came)| since(came)));
        self.outbox.push(&ToClient::Pong { stamp, view: self.view, tick, micros, held: since(pinged) });
    }

    pub(super) fn read_stream(
        &mut self,
        now: Instant,
        bytes: &[u8],
        common: &mut Common,
    ) -> Result<(), Closed> {
        self.heard = now;
        self.reader.push(bytes);
        if self.stage == SessionStep::Connected {
            match self.reader.version()? {
                None => return Ok(()),
                Some(VERSION) => self.outbox.begin(common.welcome.clone()),
                Some(other) => {
                    let detail = format!("the server speaks protocol {VERSION}, and the client {other}");
                    return Err(Closed::new(Reason::Version, detail));
                }
            }
            self.stage = SessionStep::Welcomed;
        }
        while let Some(message) = self.reader.message(CLIENT_MESSAGE_BYTES)? {
            self.count_commands(now, 1)?;
            match (message, self.stage) {
                (_, SessionStep::Redirected) => {}
                (ToServer::KeepAlive, _) => self.outbox.push(&ToClient::KeepAlive),
                (ToServer::Ping { stamp }, _) => self.ping = Some((stamp, now)),
                (ToServer::Command { command, payload, .. }, SessionStep::LoggedIn)
                    if common.is_realms(command) =>
                {
                    common.check(command, &payload, Delivery::Realm)?;
                    common.metrics.stream_commands += 1;
                    common.reports.push(Report::Request { client: self.id, command, payload });
                }
                (ToServer::Login(login), SessionStep::Welcomed) => {
                    login.check()?;
                    self.stage = SessionStep::LoggedIn;
                    self.wait(now, None);
                    common.reports.push(Report::Login { client: self.id, address: self.address, login });
                }
                (ToServer::Command { view, command, payload }, SessionStep::LoggedIn) => {
                    common.check(command, &payload, Delivery::Stream)?;
                    if let Some(seat) = self.seat_in(view) {
                        common.metrics.stream_commands += 1;
                        common.deliver(&seat, command, &payload);
                    }
                }
                (ToServer::Login(_), _) => return Err(Closed::new(Reason::Malformed, "a second login")),
                (ToServer::Command { .. }, _) => {
                    return Err(Closed::new(Reason::Malformed, "a command before the login"));
                }
            }
        }
        Ok(())
    }

    /// Delivers the commands that are new, and returns the acknowledgement for the mirror.
    pub(super) fn read_datagram(
        &mut self,
        now: Instant,
        bytes: &[u8],
        common: &mut Common,
    ) -> Result<Option<Ack>, Closed> {
        let malformed = || Closed::new(Reason::Malformed, "a datagram cannot be read");
        self.heard = now;
        if !self.datagrams.take(now, 1) {
            return Err(Closed::new(
                Reason::Flood,
                format!("over {} datagrams a second", SERVER_RATE.per_second),
            ));
        }
        if bytes.len() > INPUT_BYTES {
            return Err(Closed::new(Reason::Oversized, format!("a datagram may have {INPUT_BYTES} bytes")));
        }
        let (header, mut commands) = InputHeader::read(bytes).ok_or_else(malformed)?;
        let Some(seat) = self.seat_in(header.view) else { return Ok(None) };
        if is_newer(header.first, self.expected) {
            // Skipped numbers count against the rate, or one client could claim any amount of loss.
            let lost = header.first.wrapping_sub(self.expected);
            self.count_commands(now, lost.into())?;
            common.metrics.inputs_lost += u64::from(lost);
            self.expected = header.first;
        }
        self.owes_confirmation |= !commands.is_empty();
        let mut number = header.first;
        while !commands.is_empty() {
            let (command, payload) = InputHeader::read_command(&mut commands).ok_or_else(malformed)?;
            if number == self.expected {
                self.count_commands(now, 1)?;
                common.check(command, payload, Delivery::Datagram)?;
                common.metrics.inputs_received += 1;
                common.deliver(&seat, command, payload);
                self.expected = number.wrapping_add(1);
            }
            number = number.wrapping_add(1);
        }
        Ok(header.ack)
    }

    fn count_commands(&mut self, now: Instant, count: u32) -> Result<(), Closed> {
        if self.commands.take(now, count) {
            return Ok(());
        }
        Err(Closed::new(Reason::Flood, format!("over {} commands a second", SERVER_RATE.per_second)))
    }

    pub(super) fn check_time(&self, now: Instant) -> Result<(), Closed> {
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(match self.stage {
                SessionStep::LoggedIn => {
                    Closed::new(Reason::Unavailable, format!("no map within {ENTRY_TIMEOUT:?}"))
                }
                SessionStep::Redirected => Reason::Redirected.into(),
                _ => Closed::new(Reason::Timeout, format!("no login within {HANDSHAKE_TIMEOUT:?}")),
            });
        }
        if now >= self.heard + IDLE_TIMEOUT {
            return Err(Closed::new(Reason::Idle, format!("the client was silent for {IDLE_TIMEOUT:?}")));
        }
        self.outbox.check(now)
    }
}
