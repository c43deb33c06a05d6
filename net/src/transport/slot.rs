//! One QUIC connection, and how it becomes a link: at once, or by way of a WebTransport session.

use std::{collections::VecDeque, time::Instant};

use bytes::Bytes;
use quinn_proto::{
    Connection, ConnectionError, Dir, Event, ReadError, StreamEvent, StreamId, TransportErrorCode,
    crypto::rustls::HandshakeData,
};

use super::{
    Link, LinkEvent,
    admission::{Admission, Surplus},
    web::{self, Web},
};
use crate::{
    limits::{Allowance, DATAGRAM_BYTES, FRAME_RATE, HANDSHAKE_TIMEOUT, WEB_FAREWELL},
    wire::{Closed, Reason},
};

/// The TLS alert that a certificate with another hash raises.
const ACCESS_DENIED: u8 = 49;

pub(super) type Events = VecDeque<(Link, LinkEvent)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Handshake {
        deadline: Instant,
    },
    Open,
    /// A browser has been told why its session ends, and the connection stays until that can have arrived.
    Closing {
        deadline: Instant,
    },
    /// Only QUIC's farewell is left.
    Closed,
}

pub(super) struct Slot {
    pub(super) link: Link,
    pub(super) phase: Phase,
    pub(super) stream: Option<StreamId>,
    /// Until then, another datagram is expected that answers can ride with.
    pub(super) ticking_until: Instant,
    /// Congestion control has held the last datagram back.
    pub(super) blocked: bool,
    pub(super) admission: Admission,
    /// The free bytes of the datagram buffer when it is empty.
    pub(super) empty_space: usize,
    pub(super) packets: u32,
    frames_counted: u64,
    frames: Allowance,
    web: Option<Box<Web>>,
    pub(super) connection: Connection,
}

impl Slot {
    pub(super) fn new(now: Instant, link: Link, mut connection: Connection, admission: Admission) -> Self {
        Self {
            link,
            phase: Phase::Handshake { deadline: now + HANDSHAKE_TIMEOUT },
            stream: None,
            ticking_until: now,
            blocked: false,
            admission,
            empty_space: connection.datagrams().send_buffer_space(),
            packets: 0,
            frames_counted: 0,
            frames: Allowance::new(FRAME_RATE, now),
            web: None,
            connection,
        }
    }

    pub(super) fn in_handshake(&self) -> bool {
        matches!(self.phase, Phase::Handshake { .. })
    }

    /// Turns an event of the connection into those of the link. An error ends the link.
    #[inline]
    pub(super) fn handle(&mut self, event: Event, events: &mut Events) -> Result<(), Closed> {
        match event {
            Event::ConnectionLost { reason } if self.web.is_some() => Err(web::explain(reason)),
            Event::ConnectionLost { reason } => Err(explain(reason)),
            _ if matches!(self.phase, Phase::Closing { .. } | Phase::Closed) => Ok(()),
            Event::DatagramReceived => {
                while let Some(datagram) = self.connection.datagrams().recv() {
                    let datagram = if self.web.is_some() { web::unwrap(datagram) } else { Some(datagram) };
                    let datagram = datagram.filter(|_| self.phase == Phase::Open);
                    events.extend(datagram.map(|datagram| (self.link, LinkEvent::Datagram(datagram))));
                }
                Ok(())
            }
            Event::Connected => self.begin(events),
            Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => self.read(events),
            // A browser stops its streams as it closes the session, and says why after that.
            Event::Stream(StreamEvent::Stopped { .. }) if self.web.is_none() => Err(stream_ended()),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, events: &mut Events) -> Result<(), Closed> {
        let handshake = self.connection.crypto_session().handshake_data();
        let protocol = handshake.and_then(|data| data.downcast::<HandshakeData>().ok()?.protocol);
        if protocol.as_deref() == Some(web::ALPN) {
            self.web = Some(Box::new(Web::begin(&mut self.connection)?));
            return self.read(events);
        }
        if self.connection.side().is_client() {
            self.stream = Some(self.connection.streams().open(Dir::Bi).ok_or_else(stream_ended)?);
        }
        self.open(DATAGRAM_BYTES, events)
    }

    fn open(&mut self, datagram_bytes: usize, events: &mut Events) -> Result<(), Closed> {
        if let Some(surplus) = self.admission.surplus {
            return Err(surplus.into());
        }
        if self.connection.datagrams().max_size().is_none_or(|size| size < datagram_bytes) {
            let detail = format!("datagrams of {datagram_bytes} bytes must be accepted");
            return Err(Closed::new(Reason::Transport, detail));
        }
        self.phase = Phase::Open;
        events.push_back((self.link, LinkEvent::Opened(self.connection.remote_address())));
        Ok(())
    }

    fn read(&mut self, events: &mut Events) -> Result<(), Closed> {
        if let Some(web) = &mut self.web
            && web.listen(&mut self.connection)?
            && self.in_handshake()
        {
            self.open(web::DATAGRAM_PREFIX.len() + DATAGRAM_BYTES, events)?;
        }
        if self.phase != Phase::Open {
            return Ok(());
        }
        self.stream = self.stream.or_else(|| self.connection.streams().accept(Dir::Bi));
        let Some(stream) = self.stream else { return Ok(()) };
        let open = read(&mut self.connection, stream, |mut bytes| {
            if let Some(web) = &mut self.web {
                web.strip(&mut bytes)?;
            }
            if !bytes.is_empty() {
                events.push_back((self.link, LinkEvent::Stream(bytes)));
            }
            Ok(())
        })?;
        if open || self.web.is_some() { Ok(()) } else { Err(stream_ended()) }
    }

    /// Returns whether the connection has taken it.
    #[inline]
    pub(super) fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        let datagram = match self.web {
            None => Bytes::copy_from_slice(bytes),
            Some(_) => [web::DATAGRAM_PREFIX, bytes].concat().into(),
        };
        self.connection.datagrams().send(datagram, true).is_ok()
    }

    /// Tells the peer why the link ends. Returns `false` if it had ended before.
    pub(super) fn close(&mut self, now: Instant, closed: &Closed) -> bool {
        let first = matches!(self.phase, Phase::Handshake { .. } | Phase::Open);
        if first && self.web.as_ref().is_some_and(|web| web.close(&mut self.connection, closed)) {
            self.phase = Phase::Closing { deadline: now + WEB_FAREWELL };
        } else if std::mem::replace(&mut self.phase, Phase::Closed) != Phase::Closed {
            let code = if self.web.is_some() { web::NO_ERROR } else { closed.reason.code() };
            self.connection.close(now, code.into(), Bytes::copy_from_slice(closed.detail.as_bytes()));
        }
        first
    }

    /// Frames are counted and packets are not, since anyone on the path can forge a packet's header.
    pub(super) fn is_flooding(&mut self, now: Instant) -> bool {
        let seen = self.connection.stats().frame_rx;
        let frames = (seen.acks + seen.datagram + seen.stream + seen.ping + seen.crypto)
            + (seen.immediate_ack + seen.ack_frequency + seen.path_challenge + seen.path_response)
            + (seen.max_data + seen.max_stream_data + seen.max_streams_bidi + seen.max_streams_uni)
            + (seen.data_blocked + seen.stream_data_blocked + seen.streams_blocked_bidi)
            + (seen.streams_blocked_uni + seen.new_connection_id + seen.retire_connection_id)
            + (seen.reset_stream + seen.stop_sending);
        let new = frames - std::mem::replace(&mut self.frames_counted, frames);
        !self.frames.take(now, new.try_into().unwrap_or(u32::MAX))
    }
}

/// Hands over what has arrived on a stream, and returns whether more can come.
pub(super) fn read(
    connection: &mut Connection,
    stream: StreamId,
    mut take: impl FnMut(Bytes) -> Result<(), Closed>,
) -> Result<bool, Closed> {
    let mut stream = connection.recv_stream(stream);
    let Ok(mut chunks) = stream.read(true) else { return Ok(false) };
    let outcome = loop {
        match chunks.next(usize::MAX).map(|chunk| chunk.map(|chunk| take(chunk.bytes))) {
            Ok(Some(Ok(()))) => {}
            Ok(Some(Err(closed))) => break Err(closed),
            Err(ReadError::Blocked) => break Ok(true),
            Ok(None) | Err(ReadError::Reset(_)) => break Ok(false),
        }
    };
    // The flow-control credit goes with the next packet.
    let _ = chunks.finalize();
    outcome
}

fn stream_ended() -> Closed {
    Closed::new(Reason::Malformed, "the stream must stay open")
}

fn explain(error: ConnectionError) -> Closed {
    match error {
        ConnectionError::ApplicationClosed(close) => Closed::new(
            Reason::from_code(close.error_code.into_inner()),
            String::from_utf8_lossy(&close.reason),
        ),
        ConnectionError::TimedOut => Reason::Idle.into(),
        ConnectionError::TransportError(error) if error.code == TransportErrorCode::crypto(ACCESS_DENIED) => {
            Reason::Certificate.into()
        }
        ConnectionError::ConnectionClosed(close)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            Surplus::Server.into()
        }
        error => Closed::new(Reason::Transport, error.to_string()),
    }
}
