//! One connection to a realm, without I/O: a link's events and the time go in.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Serialize;
use throng_net::{
    limits::{Allowance, CLIENT_RATE, IDLE_TIMEOUT, KEEP_ALIVE, SERVER_MESSAGE_BYTES},
    transport::{Link, LinkEvent, Transport},
    wire::{
        Closed, Endpoint, Login, Reason, StateHeader, StreamReader, ToClient, ToServer, VERSION, frame,
        preamble,
    },
};
use throng_schema::{CommandId, Delivery, EntityId, EventId, Payload, Schema, Tick, ValueError, encode};
use throng_terrain::Terrain;

use crate::{
    Seen, Stay,
    limits::{EVENTS, PUBLIC_EVENTS, STREAM_BYTES},
};

/// How soon unconfirmed commands are sent again, if nothing else needs a datagram.
const REPEAT: Duration = Duration::from_millis(30);

/// Something that a game should know of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The login was granted.
    Accepted {
        /// The account's name.
        name: String,
        /// What a guest comes back with.
        token: Option<String>,
    },
    /// A new [`Stay`] has begun.
    Entered,
    /// An event of the avatar that only its owner sees. None is lost.
    Owner {
        /// The tick in which it happened.
        tick: Tick,
        /// Which of the schema's events it is.
        kind: EventId,
        /// The other party.
        other: Option<EntityId>,
        /// Its encoded value.
        payload: Payload,
    },
    /// A public event in view.
    Seen(Seen),
    /// The realm wants the client elsewhere. A [`Client`](crate::Client) goes there by itself.
    Redirected {
        /// Where.
        to: Endpoint,
        /// Its credentials there.
        ticket: String,
    },
    /// The connection has ended. It is the last event.
    Closed(Closed),
}

/// Why a command was not sent. The connection is unharmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The client has no avatar.
    #[error("the client is on no map")]
    NotEntered,
    /// The server would end the connection for it.
    #[error("the command does not fit the schema: {0}")]
    Invalid(#[from] ValueError),
    /// The server would take more for a flood.
    #[error("commands are being given too fast")]
    TooFast,
}

/// What a session has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// New state packets taken in.
    pub state_packets: u64,
    /// Steps sent.
    pub steps: u64,
}

/// One connection. Give it its link's events with [`handle`](Self::handle), act, and then
/// [`flush`](Self::flush): once a frame, and at least once a tick.
pub struct Session {
    link: Link,
    shallow: bool,
    open: bool,
    closed: Option<Closed>,
    schema: Option<Arc<Schema>>,
    stay: Option<Stay>,
    events: VecDeque<Event>,
    counts: Counts,
    reader: StreamReader,
    stream: Vec<u8>,
    datagram: Vec<u8>,
    owes_ack: bool,
    /// The latest time that it has been told.
    now: Instant,
    heard: Instant,
    spoke: Instant,
    sent_datagram: Instant,
    sent_keep_alive: Instant,
    commands: Allowance,
    datagrams: Allowance,
}

impl Session {
    /// A session on a link that is about to open.
    pub fn new(now: Instant, link: Link, login: Login) -> Self {
        let mut stream = preamble(VERSION).to_vec();
        frame(&ToServer::Login(login), &mut stream);
        Self {
            link,
            shallow: false,
            open: false,
            closed: None,
            schema: None,
            stay: None,
            events: VecDeque::new(),
            counts: Counts::default(),
            reader: StreamReader::default(),
            stream,
            datagram: Vec::new(),
            owes_ack: false,
            now,
            heard: now,
            spoke: now,
            sent_datagram: now,
            sent_keep_alive: now,
            commands: Allowance::new(CLIENT_RATE, now),
            datagrams: Allowance::new(CLIENT_RATE, now),
        }
    }

    /// Keeps only the avatar's own fields: see [`Replica::shallow`](crate::Replica::shallow).
    pub fn shallow(self) -> Self {
        Self { shallow: true, ..self }
    }

    /// Its link.
    pub fn link(&self) -> Link {
        self.link
    }

    /// The game's schema, once the server has sent it.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.schema.as_ref()
    }

    /// The latest stay on a map. It can still be read after the connection has ended.
    pub fn stay(&self) -> Option<&Stay> {
        self.stay.as_ref()
    }

    /// Why the connection ended, if it has.
    pub fn closed(&self) -> Option<&Closed> {
        self.closed.as_ref()
    }

    /// What it has counted so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The oldest event that has not been taken.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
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

    /// Takes one tick's step: see [`Move`](throng_schema::movement::Move). Returns `false` if it was
    /// skipped, because the server is behind or has not said where the avatar is.
    pub fn step(&mut self, heading: u16, pace: u8) -> bool {
        let Some(stay) = self.stay.as_mut().filter(|_| self.closed.is_none()) else { return false };
        let stepped = self.commands.take(self.now, 1) && stay.step(heading, pace);
        self.counts.steps += u64::from(stepped);
        stepped
    }

    /// Gives the command of this name.
    pub fn command(&mut self, name: &str, value: &impl Serialize) -> Result<(), CommandError> {
        let schema = self.schema.as_ref().ok_or(CommandError::NotEntered)?;
        self.encoded_command(schema.command(name).ok_or(ValueError::Unknown)?, &encode(value))
    }

    /// Gives a command whose value is encoded already.
    pub fn encoded_command(&mut self, command: CommandId, payload: &[u8]) -> Result<(), CommandError> {
        let (Some(schema), None) = (&self.schema, &self.closed) else { return Err(CommandError::NotEntered) };
        let delivery = schema.check_command(command, payload)?.delivery;
        if self.stay.is_none() && delivery != Delivery::Realm {
            return Err(CommandError::NotEntered);
        }
        if self.stream.len() > STREAM_BYTES || !self.commands.take(self.now, 1) {
            return Err(CommandError::TooFast);
        }
        match &mut self.stay {
            Some(stay) if delivery == Delivery::Datagram => stay.inputs.push(command, payload),
            stay => {
                let view = stay.as_ref().map_or(0, |stay| stay.view);
                frame(&ToServer::Command { view, command, payload: payload.into() }, &mut self.stream);
            }
        }
        Ok(())
    }

    /// Ends the session. The next [`flush`](Self::flush) tells the server, and sends nothing else.
    pub fn leave(&mut self) {
        self.end(Reason::Left.into());
    }

    /// Takes in an event of its link.
    pub fn handle(&mut self, now: Instant, event: LinkEvent) {
        if self.closed.is_some() {
            return;
        }
        (self.now, self.heard) = (now, now);
        let outcome = match event {
            LinkEvent::Stream(bytes) => self.read_stream(&bytes),
            LinkEvent::Datagram(bytes) => self.read_datagram(&bytes),
            LinkEvent::Closed(closed) => Err(closed),
            event => {
                self.open |= matches!(event, LinkEvent::Opened(_));
                Ok(())
            }
        };
        if let Err(closed) = outcome {
            self.end(closed);
        }
    }

    /// Sends what has been given since the last time, and keeps the connection alive.
    pub fn flush(&mut self, now: Instant, transport: &mut impl Transport) {
        self.now = now;
        if now >= self.heard + IDLE_TIMEOUT {
            self.end(Closed::new(Reason::Idle, format!("the server was silent for {IDLE_TIMEOUT:?}")));
        }
        if let Some(closed) = &self.closed {
            return transport.close(now, self.link, closed);
        }
        if !self.open {
            return;
        }
        if now >= self.heard.min(self.spoke).max(self.sent_keep_alive) + KEEP_ALIVE {
            self.sent_keep_alive = now;
            frame(&ToServer::KeepAlive, &mut self.stream);
        }
        let written = if self.stream.is_empty() { 0 } else { transport.write(self.link, &self.stream) };
        self.stream.drain(..written);

        self.datagram.clear();
        if let Some(stay) = &mut self.stay
            && (self.owes_ack
                || stay.inputs.fresh
                || !stay.inputs.is_empty() && now >= self.sent_datagram + REPEAT)
            && self.datagrams.take(now, 1)
        {
            let ack = stay.replica().ack();
            stay.inputs.write(stay.view, ack, &mut self.datagram);
            (self.owes_ack, self.sent_datagram) = (false, now);
        }
        if written > 0 || !self.datagram.is_empty() {
            self.spoke = now;
            transport.transmit(now, self.link, Some(&self.datagram[..]).filter(|bytes| !bytes.is_empty()));
        }
    }

    fn end(&mut self, closed: Closed) {
        if self.closed.is_none() {
            self.events.push_back(Event::Closed(closed.clone()));
            self.closed = Some(closed);
        }
    }

    fn read_stream(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        self.reader.push(bytes);
        while let Some(message) = self.reader.message(SERVER_MESSAGE_BYTES)? {
            let event = match (message, &self.schema) {
                (ToClient::KeepAlive | ToClient::Pong { .. }, _) => continue,
                (ToClient::Redirect { to, ticket }, Some(_)) => {
                    self.events.push_back(Event::Redirected { to, ticket });
                    return Err(Reason::Redirected.into());
                }
                (ToClient::Welcome { schema }, None) => {
                    self.schema = Some(Arc::new(schema));
                    continue;
                }
                (ToClient::Accepted { name, token }, Some(_)) => Event::Accepted { name, token },
                (ToClient::Entered { avatar, scene, view, .. }, Some(schema)) => {
                    scene.check().map_err(|cause| Closed::new(Reason::Malformed, cause))?;
                    let same_map =
                        self.stay.take().filter(|stay| stay.scene().terrain_hash == scene.terrain_hash);
                    self.stay = Some(Stay::new(schema, avatar, scene, view, self.shallow));
                    if let Some(terrain) = same_map.as_ref().and_then(Stay::terrain) {
                        self.set_terrain(terrain.clone());
                    }
                    Event::Entered
                }
                (ToClient::Event { tick, kind, other, payload }, Some(_)) => {
                    Event::Owner { tick, kind, other, payload }
                }
                _ => return Err(Closed::new(Reason::Malformed, "the server's messages are out of order")),
            };
            if self.events.len() >= EVENTS {
                return Err(Closed::new(Reason::SlowReader, "the game does not take its events"));
            }
            self.events.push_back(event);
        }
        Ok(())
    }

    /// A datagram may overtake the message that begins its view, or trail the one that ends it.
    fn read_datagram(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        let Some((header, state)) = StateHeader::read(bytes) else { return Ok(()) };
        let Some(stay) = self.stay.as_mut().filter(|stay| stay.view == header.view) else { return Ok(()) };
        stay.inputs.confirm(header.expected);
        if !state.is_empty()
            && stay.receive(state).map_err(|error| Closed::new(Reason::Malformed, error.to_string()))?
        {
            self.owes_ack = true;
            self.counts.state_packets += 1;
            let room = PUBLIC_EVENTS.saturating_sub(self.events.len());
            self.events.extend(stay.replica().events().iter().take(room).cloned().map(Event::Seen));
        }
        Ok(())
    }
}
