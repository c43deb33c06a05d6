//! One player's time in a realm, without I/O: a link's events and the time go in.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Serialize;
use throng_net::{
    limits::SERVER_MESSAGE_BYTES,
    transport::{Link, LinkEvent, Transport},
    wire::{Closed, Login, Reason, StateHeader, ToClient, ToServer, frame, unhex},
};
use throng_schema::{CommandId, Delivery, Schema, ValueError, decode, encode, movement::Action};
use throng_terrain::Terrain;

use crate::{
    Clock, CommandError, Content, Counts, Destination, Event, Stay,
    connection::Connection,
    corrections::Corrections,
    limits::{EVENTS, PUBLIC_EVENTS, STREAM_BYTES},
    resume::{Attempt, Resume},
    value::{self, Value},
};

/// The realm's event that gives the hash of the content.
const CONTENT: &str = "content";
/// The one that says how fast an overloaded map's time passes.
const PACE: &str = "pace";
/// The one that gives a token to come back with in place of the password.
const SESSION: &str = "session";

enum Phase {
    Connected,
    Waiting(Box<Attempt>),
    Closed(Closed),
}

/// Give it its link's events with [`handle`](Self::handle), act, and then [`flush`](Self::flush): once a
/// frame, and at least once a tick.
pub struct Session {
    phase: Phase,
    connection: Connection,
    /// Why the link is to be closed at the next flush.
    hang_up: Option<Closed>,
    resume: Resume,
    #[doc(hidden)]
    pub shallow: bool,
    schema: Option<Arc<Schema>>,
    stay: Option<Stay>,
    content: Option<Arc<Content>>,
    wanted_content: Option<[u8; 32]>,
    events: VecDeque<Event>,
    counts: Counts,
    #[doc(hidden)]
    pub corrections: Corrections,
    /// The latest time that it has been told.
    now: Instant,
    pinged: Option<Instant>,
}

impl Session {
    /// A session on a link that is about to open. It ends with that link.
    pub fn new(now: Instant, link: Link, login: Login) -> Self {
        Self {
            phase: Phase::Connected,
            connection: Connection::new(now, link, login.clone()),
            hang_up: None,
            resume: Resume::new(login),
            shallow: false,
            schema: None,
            stay: None,
            content: None,
            wanted_content: None,
            events: VecDeque::new(),
            counts: Counts::default(),
            corrections: Corrections::default(),
            now,
            pinged: None,
        }
    }

    /// Keeps only the avatar's own fields, and sets its clock only on entering: see
    /// [`Replica::shallow`](crate::Replica::shallow).
    pub fn shallow(self) -> Self {
        Self { shallow: true, ..self }
    }

    /// Outlives its link: it follows redirects, and tries for `patience` to get back to its avatar when
    /// a connection is lost. It asks for each new link by [`wanted_link`](Self::wanted_link).
    pub fn persistent(mut self, patience: Duration) -> Self {
        self.resume.patience = Some(patience);
        self
    }

    /// The login with which it would come back: once accepted, a guest's has its token.
    pub fn login(&self) -> &Login {
        &self.resume.login
    }

    /// Its latest link.
    pub fn link(&self) -> Link {
        self.connection.link
    }

    /// The game's schema, once the server has sent it. A server that was restarted may send another.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.schema.as_ref()
    }

    /// The latest stay on a map. It can still be read after its connection has ended.
    pub fn stay(&self) -> Option<&Stay> {
        self.stay.as_ref()
    }

    /// Whether that stay goes on, so that steps and commands reach the avatar.
    pub fn is_playing(&self) -> bool {
        self.connection.entered
    }

    /// The clients' part of the content, once it has been supplied.
    pub fn content(&self) -> Option<&Arc<Content>> {
        self.content.as_ref()
    }

    /// Why the session ended, if it has.
    pub fn closed(&self) -> Option<&Closed> {
        if let Phase::Closed(closed) = &self.phase { Some(closed) } else { None }
    }

    /// What it has counted so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The oldest event that has not been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// A field of the avatar by its name, as a [`value`].
    pub fn own_value(&self, name: &str) -> Option<Value> {
        let (schema, stay) = (self.schema.as_ref()?, self.stay.as_ref()?);
        let field = schema.field(name)?;
        value::decode(&schema.fields[usize::from(field.0)].ty, stay.replica().own_bytes(field)?).ok()
    }

    /// The name and the [`value`] of an [`Event::Owner`] or an [`Event::Seen`].
    pub fn event_value(&self, event: &Event) -> Option<(&str, Value)> {
        let (Event::Owner { kind, payload, .. } | Event::Seen(crate::Seen { kind, payload, .. })) = event
        else {
            return None;
        };
        let spec = self.schema.as_ref()?.events.get(usize::from(kind.0))?;
        Some((&spec.name, value::decode(&spec.ty, payload).ok()?))
    }

    /// The hash of the terrain that prediction is waiting for.
    pub fn wanted_terrain(&self) -> Option<[u8; 32]> {
        self.stay.as_ref().filter(|stay| stay.terrain().is_none()).map(|stay| stay.scene().terrain_hash)
    }

    /// Supplies the [wanted terrain](Self::wanted_terrain).
    pub fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        if let Some(stay) = &mut self.stay {
            stay.set_terrain(terrain);
        }
    }

    /// The hash of the realm's content, if that is not the content which it has.
    pub fn wanted_content(&self) -> Option<[u8; 32]> {
        self.wanted_content
    }

    /// Supplies the [wanted content](Self::wanted_content).
    pub fn set_content(&mut self, content: Arc<Content>) {
        if self.closed().is_none() && self.wanted_content.take_if(|hash| *hash == content.hash()).is_some() {
            self.content = Some(content);
            self.events.push_back(Event::Content);
        }
    }

    /// Where a persistent session wants a new link to, once its last has been closed by a flush.
    pub fn wanted_link(&self, now: Instant) -> Option<&Destination> {
        match &self.phase {
            Phase::Waiting(attempt) if attempt.from <= now && self.hang_up.is_none() => Some(&attempt.to),
            _ => None,
        }
    }

    /// Supplies the [wanted link](Self::wanted_link), which is about to open, or says why there is none.
    pub fn set_link(&mut self, now: Instant, link: Result<Link, Closed>) {
        let Phase::Waiting(attempt) = &self.phase else { return };
        self.now = now;
        match link {
            Ok(link) => {
                self.connection = Connection::new(now, link, attempt.login.clone());
                (self.connection.hasty, self.phase) = (true, Phase::Connected);
            }
            Err(closed) => self.retry(now, closed),
        }
    }

    /// Takes one tick's step: see [`Move`](throng_schema::movement::Move). Returns `false` if it was
    /// skipped, because the server is behind or has not said where the avatar is.
    pub fn step(&mut self, heading: u16, pace: u8) -> bool {
        self.maneuver(heading, pace, Action::None)
    }

    /// As [`step`](Self::step), with a jump, a rise, a dive or a dodge. While the avatar
    /// [is restless](crate::Prediction::is_restless), take a step in every tick.
    pub fn maneuver(&mut self, heading: u16, pace: u8, action: Action) -> bool {
        let Some(stay) = self.stay.as_mut().filter(|_| self.connection.entered) else { return false };
        let stepped = self.connection.commands.take(self.now, 1) && stay.step(heading, pace, action);
        self.counts.steps += u64::from(stepped);
        stepped
    }

    /// Gives the command of this name.
    pub fn command(&mut self, name: &str, value: &impl Serialize) -> Result<(), CommandError> {
        let schema = self.schema.as_ref().ok_or(CommandError::NotEntered)?;
        self.encoded_command(schema.command(name).ok_or(ValueError::Unknown)?, &encode(value))
    }

    /// Gives the command of this name, with a [`value`].
    pub fn command_value(&mut self, name: &str, value: &Value) -> Result<(), CommandError> {
        let schema = self.schema.as_ref().ok_or(CommandError::NotEntered)?;
        let command = schema.command(name).ok_or(ValueError::Unknown)?;
        self.encoded_command(command, &value::encode(&schema.commands[usize::from(command.0)].ty, value)?)
    }

    /// Gives a command whose value is encoded already. The realm's own need no map.
    pub fn encoded_command(&mut self, command: CommandId, payload: &[u8]) -> Result<(), CommandError> {
        let connection = &mut self.connection;
        let schema = self.schema.as_ref().filter(|_| connection.welcomed).ok_or(CommandError::NotEntered)?;
        let delivery = schema.check_command(command, payload)?.delivery;
        if !connection.entered && delivery != Delivery::Realm {
            return Err(CommandError::NotEntered);
        }
        if connection.stream.len() > STREAM_BYTES || !connection.commands.take(self.now, 1) {
            return Err(CommandError::TooFast);
        }
        match &mut self.stay {
            Some(stay) if delivery == Delivery::Datagram => stay.inputs.push(command, payload),
            stay => {
                let view = stay.as_ref().map_or(0, |stay| stay.view);
                frame(&ToServer::Command { view, command, payload: payload.into() }, &mut connection.stream);
            }
        }
        Ok(())
    }

    /// Ends the session. The next [`flush`](Self::flush) tells the server, and sends nothing else.
    pub fn leave(&mut self) {
        if self.closed().is_none() {
            self.disconnect(Reason::Left.into());
            self.end(Reason::Left.into());
        }
    }

    /// Takes in an event of its link.
    pub fn handle(&mut self, now: Instant, event: LinkEvent) {
        let Phase::Connected = self.phase else { return };
        self.now = now;
        self.connection.hear(now);
        let outcome = match event {
            LinkEvent::Stream(bytes) => self.read_stream(&bytes),
            LinkEvent::Datagram(bytes) => self.read_datagram(&bytes),
            LinkEvent::Closed(closed) => Err(closed),
            event => {
                self.connection.open |= matches!(event, LinkEvent::Opened(_));
                Ok(())
            }
        };
        outcome.unwrap_or_else(|closed| self.lose(closed));
    }

    /// Sends what has been given since the last time, and keeps the connection alive.
    pub fn flush(&mut self, now: Instant, transport: &mut impl Transport) {
        self.now = now;
        if let Phase::Connected = self.phase {
            let outcome = self.connection.watch(now, self.resume.has_a_way_back());
            outcome.unwrap_or_else(|closed| self.lose(closed));
        }
        if let Some(closed) = self.hang_up.take() {
            transport.close(now, self.connection.link, &closed);
        }
        if self.connection.open {
            let stay = self.stay.as_mut().filter(|_| self.connection.entered);
            if let Some(stay) = stay.as_ref().filter(|_| !self.shallow)
                && self.pinged.is_none_or(|pinged| now >= pinged + stay.clock.period())
            {
                self.pinged = Some(now);
                self.connection.ping(now);
            }
            self.connection.send(now, stay, transport);
        }
    }

    fn disconnect(&mut self, closed: Closed) {
        let Connection { open, welcomed, entered, .. } = &mut self.connection;
        (*open, *welcomed, *entered) = (false, false, false);
        self.hang_up.get_or_insert(closed);
    }

    fn lose(&mut self, closed: Closed) {
        self.disconnect(closed.clone());
        self.retry(self.connection.began, closed);
    }

    fn retry(&mut self, began: Instant, closed: Closed) {
        let known = self.resume.in_outage();
        match self.resume.retry(self.now, began, closed.clone()) {
            Ok(attempt) => {
                self.phase = Phase::Waiting(Box::new(attempt));
                self.counts.reconnects += u64::from(!known);
                self.events.extend((!known).then_some(Event::Reconnecting(closed)));
            }
            Err(closed) => self.end(closed),
        }
    }

    fn end(&mut self, closed: Closed) {
        self.events.push_back(Event::Closed(closed.clone()));
        self.phase = Phase::Closed(closed);
    }

    fn read_stream(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        self.connection.reader.push(bytes);
        while let Phase::Connected = self.phase
            && let Some(message) = self.connection.reader.message(SERVER_MESSAGE_BYTES)?
        {
            if self.events.len() >= EVENTS {
                // Another connection would fare no better.
                self.resume.patience = None;
                return Err(Closed::new(Reason::SlowReader, "the game does not take its events"));
            }
            self.read_message(message)?;
        }
        Ok(())
    }

    fn read_message(&mut self, message: ToClient) -> Result<(), Closed> {
        let now = self.now;
        match (message, self.schema.as_ref().filter(|_| self.connection.welcomed)) {
            (ToClient::KeepAlive, _) => {}
            (ToClient::Pong { stamp, view, tick, micros, held }, _) => {
                if let (Some(stay), Some(tick)) = (self.stay.as_mut().filter(|stay| stay.view == view), tick)
                {
                    let age = Duration::from_micros(micros.into());
                    stay.clock.hear(now, self.connection.since(now, stamp.wrapping_add(held)), tick, age);
                }
            }
            (ToClient::Welcome { schema }, None) => {
                self.connection.welcomed = true;
                if self.schema.as_deref() != Some(&schema) {
                    (self.schema, self.stay) = (Some(Arc::new(schema)), None);
                }
            }
            (ToClient::Accepted { name, token }, Some(_)) => {
                self.resume.accept(&name, token.as_ref());
                self.events.push_back(Event::Accepted { name, token });
            }
            (ToClient::Entered { avatar, scene, view, tick }, Some(schema)) => {
                scene.check().map_err(|cause| Closed::new(Reason::Malformed, cause))?;
                self.resume.enter(&scene.map);
                let same_map = self.stay.take().filter(|it| it.scene().terrain_hash == scene.terrain_hash);
                let clock = Clock::new(now, tick, scene.tick_hz);
                let stay = Stay::new(schema, avatar, scene, view, clock, self.shallow);
                self.stay = Some(stay.map_err(|cause| Closed::new(Reason::Malformed, cause))?);
                if let Some(terrain) = same_map.as_ref().and_then(Stay::terrain) {
                    self.set_terrain(terrain.clone());
                }
                (self.connection.entered, self.pinged) = (true, None);
                self.events.push_back(Event::Entered);
            }
            (ToClient::Event { tick, kind, other, payload }, Some(schema)) => {
                let spec = schema.events.get(usize::from(kind.0)).filter(|it| it.ty.check(&payload).is_ok());
                let misfit =
                    || Closed::new(Reason::Malformed, format!("event {} does not fit the schema", kind.0));
                let name = &spec.ok_or_else(misfit)?.name;
                if name == PACE
                    && let (Some(stay), Ok(percent)) = (&mut self.stay, decode(&payload))
                {
                    stay.set_pace(now, percent);
                }
                if name == SESSION {
                    self.resume.session_token = decode(&payload).ok();
                }
                if name == CONTENT {
                    let hash = decode::<String>(&payload).ok().and_then(|hash| unhex(&hash));
                    self.wanted_content = hash.filter(|_| hash != self.content.as_ref().map(|it| it.hash()));
                }
                self.events.push_back(Event::Owner { tick, kind, other, payload });
            }
            (ToClient::Redirect { to, ticket }, Some(_)) => {
                self.events.push_back(Event::Redirected { to: to.clone(), ticket: ticket.clone() });
                self.phase = Phase::Waiting(Box::new(self.resume.redirect(now, to, ticket)?));
                self.counts.redirects += 1;
                self.disconnect(Reason::Redirected.into());
            }
            _ => return Err(Closed::new(Reason::Malformed, "the server's messages are out of order")),
        }
        Ok(())
    }

    /// A datagram may overtake the message that begins its view, or trail the one that ends it.
    fn read_datagram(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        let Some((header, state)) = StateHeader::read(bytes).filter(|_| self.is_playing()) else {
            return Ok(());
        };
        let Some(stay) = self.stay.as_mut().filter(|stay| stay.view == header.view) else { return Ok(()) };
        stay.inputs.confirm(header.expected);
        if !state.is_empty()
            && stay
                .receive(self.now, state)
                .map_err(|error| Closed::new(Reason::Malformed, error.to_string()))?
        {
            self.connection.owes_ack = true;
            self.counts.state_packets += 1;
            self.corrections.count(stay.prediction().map_or(0.0, |it| it.correction()));
            let room = PUBLIC_EVENTS.saturating_sub(self.events.len());
            self.events.extend(stay.replica().events().iter().take(room).cloned().map(Event::Seen));
        }
        Ok(())
    }
}
