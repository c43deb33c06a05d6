//! What a session has for each of its connections: the buffers, the rates, and whether it is alive.

use std::time::{Duration, Instant};

use throng_net::{
    limits::{Allowance, CLIENT_RATE, IDLE_TIMEOUT, KEEP_ALIVE},
    transport::{Link, Transport},
    wire::{Closed, Login, Reason, StreamReader, ToServer, VERSION, frame, preamble},
};

use crate::Stay;

/// How soon unconfirmed commands are sent again, if nothing else needs a datagram.
const REPEAT: Duration = Duration::from_millis(30);
/// The silence after which a wary connection asks for an answer, off a map and on one.
const PROBE_AFTER: [Duration; 2] = [Duration::from_millis(2500), Duration::from_secs(1)];
/// It is lost when this many have had none. Counting them, and not the time, forgives a game's own stalls.
const PROBES: u8 = 3;
/// How long a handshake may have no answer when there are other places to try.
const HASTY_HANDSHAKE: Duration = Duration::from_secs(4);

pub(crate) struct Connection {
    pub(crate) link: Link,
    pub(crate) began: Instant,
    pub(crate) open: bool,
    pub(crate) welcomed: bool,
    /// The session's stay is this connection's.
    pub(crate) entered: bool,
    pub(crate) reader: StreamReader,
    pub(crate) stream: Vec<u8>,
    pub(crate) owes_ack: bool,
    pub(crate) commands: Allowance,
    /// It is not the session's first, and the server has not answered.
    pub(crate) hasty: bool,
    datagram: Vec<u8>,
    datagrams: Allowance,
    heard: Instant,
    spoke: Instant,
    sent_datagram: Instant,
    /// When it last asked for an answer, and how often since it has heard anything.
    asked: Instant,
    probes: u8,
}

impl Connection {
    pub(crate) fn new(now: Instant, link: Link, login: Login) -> Self {
        let mut stream = preamble(VERSION).to_vec();
        frame(&ToServer::Login(login), &mut stream);
        Self {
            link,
            began: now,
            open: false,
            welcomed: false,
            entered: false,
            reader: StreamReader::default(),
            stream,
            owes_ack: false,
            commands: Allowance::new(CLIENT_RATE, now),
            hasty: false,
            datagram: Vec::new(),
            datagrams: Allowance::new(CLIENT_RATE, now),
            heard: now,
            spoke: now,
            sent_datagram: now,
            asked: now,
            probes: 0,
        }
    }

    pub(crate) fn hear(&mut self, now: Instant) {
        (self.heard, self.probes, self.hasty) = (now, 0, false);
    }

    /// Keeps it alive, or finds it lost. A `wary` one finds that out sooner, since it has a way back.
    pub(crate) fn watch(&mut self, now: Instant, wary: bool) -> Result<(), Closed> {
        if now >= self.heard + IDLE_TIMEOUT {
            return Err(Closed::new(Reason::Idle, format!("the server was silent for {IDLE_TIMEOUT:?}")));
        }
        if !self.open {
            let late = wary && self.hasty && now >= self.began + HASTY_HANDSHAKE;
            return if late { Err(Closed::new(Reason::Timeout, "no answer over UDP")) } else { Ok(()) };
        }
        let probe = wary && now >= self.heard.max(self.asked) + PROBE_AFTER[usize::from(self.entered)];
        if probe && self.probes == PROBES {
            return Err(Closed::new(Reason::Idle, "the server has stopped answering"));
        }
        if probe || now >= self.heard.min(self.spoke).max(self.asked) + KEEP_ALIVE {
            (self.asked, self.probes) = (now, self.probes + u8::from(probe));
            frame(&ToServer::KeepAlive, &mut self.stream);
        }
        Ok(())
    }

    pub(crate) fn ping(&mut self, now: Instant) {
        frame(&ToServer::Ping { stamp: self.stamp(now) }, &mut self.stream);
    }

    /// The time since a stamp. The server's clock may have put one in the future.
    pub(crate) fn since(&self, now: Instant, stamp: u32) -> Duration {
        Duration::from_micros((self.stamp(now).wrapping_sub(stamp) as i32).max(0) as u64)
    }

    fn stamp(&self, now: Instant) -> u32 {
        (now - self.began).as_micros() as u32
    }

    pub(crate) fn send(&mut self, now: Instant, stay: Option<&mut Stay>, transport: &mut impl Transport) {
        let written = if self.stream.is_empty() { 0 } else { transport.write(self.link, &self.stream) };
        self.stream.drain(..written);

        self.datagram.clear();
        if let Some(stay) = stay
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
}
