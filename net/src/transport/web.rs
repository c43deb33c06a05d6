//! WebTransport: the least of HTTP/3 that gives a browser one stream and datagrams.
//!
//! A connection has one session. Its first stream is the request for it, which stays open and ends
//! with the reason for closing. Its second is the link's.

use bytes::{Buf, Bytes};
use quinn_proto::{Connection, ConnectionError, Dir, StreamId};
use web_transport_proto::{Capsule, CapsuleError, ConnectRequest, ConnectResponse, Frame, Settings, VarInt};

use super::slot::read;
use crate::{
    limits::{SEND_WINDOW_BYTES, WEB_REQUEST_BYTES},
    wire::{Closed, Reason},
};

pub(super) const ALPN: &[u8] = b"h3";
/// The streams that a client may open: the request and the link's, and HTTP/3's three with one to spare.
pub(super) const STREAMS: [u32; 2] = [2, 4];
/// The session's number, which is that of the first stream.
pub(super) const DATAGRAM_PREFIX: &[u8] = &[0];
/// HTTP/3's code for an orderly close.
pub(super) const NO_ERROR: u32 = 0x100;

#[derive(Default)]
pub(super) struct Web {
    request: Option<StreamId>,
    granted: bool,
    /// The peer has closed the session, and needs no reason for it.
    ended: bool,
    /// What is not yet a whole frame of the request's stream, and not yet a whole capsule of those frames.
    frames: Vec<u8>,
    capsules: Vec<u8>,
    /// What has come of the mark that begins the link's stream, until it is whole.
    mark: Option<Vec<u8>>,
    /// HTTP/3's own, of which nothing is needed. They are read so that they hold no credit.
    ignored: Vec<StreamId>,
}

impl Web {
    /// Tells the browser that it may ask for a session.
    pub(super) fn begin(connection: &mut Connection) -> Result<Self, Closed> {
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut bytes);
        let control = connection.streams().open(Dir::Uni);
        if !control.is_some_and(|control| write(connection, control, &bytes)) {
            return Err(malformed("HTTP/3's settings must be accepted"));
        }
        Ok(Self { mark: Some(Vec::new()), ..Self::default() })
    }

    /// Reads every stream but the link's, and returns whether there is a session.
    pub(super) fn listen(&mut self, connection: &mut Connection) -> Result<bool, Closed> {
        self.ignored.extend(std::iter::from_fn(|| connection.streams().accept(Dir::Uni)));
        self.ignored.retain(|&stream| read(connection, stream, |_| Ok(())) == Ok(true));
        self.request = self.request.or_else(|| connection.streams().accept(Dir::Bi));
        let Some(request) = self.request else { return Ok(false) };
        let granted = self.granted;
        let open = read(connection, request, |bytes| self.take(&bytes))?;
        if self.granted && !granted {
            let mut answer = Vec::new();
            if ConnectResponse::OK.encode(&mut answer).is_err() || !write(connection, request, &answer) {
                self.granted = false;
                return Err(malformed("the answer to the request must be accepted"));
            }
        }
        if !open {
            self.ended = true;
            return Err(Closed::new(Reason::Transport, "the browser dropped its session"));
        }
        Ok(self.granted)
    }

    fn take(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        self.frames.extend_from_slice(bytes);
        while let Some((kind, start, end)) = first_frame(&self.frames) {
            if kind == Frame::HEADERS && !self.granted {
                ConnectRequest::decode(&mut &self.frames[..end])
                    .map_err(|error| malformed(format!("this port serves only WebTransport: {error}")))?;
                self.granted = true;
            } else if kind == Frame::DATA {
                self.capsules.extend_from_slice(&self.frames[start..end]);
            }
            self.frames.drain(..end);
        }
        // A capsule is laid out as a frame is.
        while let Some((_, _, end)) = first_frame(&self.capsules) {
            let capsule = Capsule::decode(&mut &self.capsules[..end]);
            if let Capsule::CloseWebTransportSession { code, reason } =
                capsule.map_err(|error: CapsuleError| malformed(format!("a capsule: {error}")))?
            {
                self.ended = true;
                return Err(Closed::new(Reason::from_code(code.into()), reason));
            }
            self.capsules.drain(..end);
        }
        if self.frames.len().max(self.capsules.len()) > WEB_REQUEST_BYTES {
            let detail = format!("an HTTP/3 frame may have {WEB_REQUEST_BYTES} bytes");
            return Err(Closed::new(Reason::Oversized, detail));
        }
        Ok(())
    }

    /// Takes the mark off the front of the link's stream.
    pub(super) fn strip(&mut self, bytes: &mut Bytes) -> Result<(), Closed> {
        while let Some(mark) = self.mark.as_mut().filter(|_| !bytes.is_empty()) {
            mark.push(bytes.get_u8());
            let mut rest = &mark[..];
            if let Ok(kind) = Frame::decode(&mut rest)
                && let Ok(session) = VarInt::decode(&mut rest)
            {
                if kind != Frame::WEBTRANSPORT || session.into_inner() != 0 {
                    return Err(malformed("a connection has one session, with one stream"));
                }
                self.mark = None;
            }
        }
        Ok(())
    }

    /// Ends the session in the one way that a page can read. Returns `false` if there is none.
    pub(super) fn close(&self, connection: &mut Connection, closed: &Closed) -> bool {
        let Some(request) = self.request.filter(|_| self.granted && !self.ended) else { return false };
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code: closed.reason.code(), reason: closed.detail.clone() }
            .encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        frame.extend(capsule);
        // The link's stream may have filled the window, and must not hold this up.
        connection.set_send_window(2 * SEND_WINDOW_BYTES as u64);
        connection.send_stream(request).set_priority(1).is_ok()
            && write(connection, request, &frame)
            && connection.send_stream(request).finish().is_ok()
    }
}

/// The datagram without the session's number, unless it is another session's.
pub(super) fn unwrap(mut datagram: Bytes) -> Option<Bytes> {
    (VarInt::decode(&mut datagram).ok()?.into_inner() == 0).then_some(datagram)
}

/// The codes of an HTTP/3 connection are not reasons: a page that says nothing has lost its connection.
pub(super) fn explain(error: ConnectionError) -> Closed {
    match error {
        ConnectionError::TimedOut => Reason::Idle.into(),
        error => Closed::new(Reason::Transport, error.to_string()),
    }
}

/// The kind of the first frame and where its contents begin and end, once it is whole.
fn first_frame(bytes: &[u8]) -> Option<(Frame, usize, usize)> {
    let mut rest = bytes;
    let (kind, length) = (Frame::decode(&mut rest).ok()?, VarInt::decode(&mut rest).ok()?.into_inner());
    let start = bytes.len() - rest.len();
    (length <= rest.len() as u64).then(|| (kind, start, start + length as usize))
}

fn write(connection: &mut Connection, stream: StreamId, bytes: &[u8]) -> bool {
    connection.send_stream(stream).write(bytes) == Ok(bytes.len())
}

fn malformed(detail: impl AsRef<str>) -> Closed {
    Closed::new(Reason::Malformed, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// HEADERS with CONNECT, https, a path of `/`, an authority of `a`, and the protocol.
    const REQUEST: &[u8] = b"\x01\x20\0\0\xcf\xd7\xc1\x50\x01a\x27\x02:protocol\x0cwebtransport";

    fn takes(bytes: &[u8]) -> (bool, Result<(), Closed>) {
        let mut web = Web::default();
        let outcome = bytes.chunks(1).try_for_each(|byte| web.take(byte));
        (web.granted, outcome)
    }

    #[test]
    fn a_session_opens_and_closes_however_its_bytes_are_cut() {
        let unknown_frame = b"\x21\x02ab";
        assert_eq!(takes(&[unknown_frame, REQUEST].concat()), (true, Ok(())));
        let capsules_across_frames = b"\0\x06\x17\x01x\x68\x43\x06\0\x06\0\0\0\x08hi";
        let closed = takes(&[REQUEST, capsules_across_frames].concat()).1;
        assert_eq!(closed, Err(Closed::new(Reason::Idle, "hi")));

        let mut web = Web { mark: Some(Vec::new()), ..Web::default() };
        let rest = [&b"\x40"[..], b"\x41", b"\0TH", b"RG"].map(|part| {
            let mut part = Bytes::from_static(part);
            web.strip(&mut part).map(|()| part).unwrap()
        });
        assert_eq!(rest.concat(), b"THRG");
    }

    #[test]
    fn what_is_not_this_one_session_is_refused() {
        let reason = |bytes: &[u8]| takes(bytes).1.unwrap_err().reason;
        let get = b"\x01\x08\0\0\xd1\xd7\xc1\x50\x01a";
        assert_eq!(reason(get), Reason::Malformed);
        assert_eq!(
            reason(&[&b"\x01\xbf\xff\xff\xff"[..], &[0; WEB_REQUEST_BYTES]].concat()),
            Reason::Oversized
        );
        let endless_capsule =
            [REQUEST, b"\0\x05\x17\xbf\xff\xff\xff", &b"\0\x01x".repeat(WEB_REQUEST_BYTES)].concat();
        assert_eq!(reason(&endless_capsule), Reason::Oversized);
        let mut web = Web { mark: Some(Vec::new()), ..Web::default() };
        assert!(web.strip(&mut Bytes::from_static(b"\x40\x41\x04")).is_err());
        assert_eq!([&b"\0x"[..], b"\x01x", b""].map(|it| unwrap(it.into())), [Some("x".into()), None, None]);
    }

    #[test]
    fn a_damaged_request_never_panics() {
        let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut bytes = REQUEST.to_vec();
            (0..random.usize(1..4)).for_each(|_| bytes[random.usize(2..REQUEST.len())] = random.u8(..));
            refused += usize::from(takes(&bytes).1.is_err());
        }
        assert!(refused > 4000, "{refused}");
    }
}
