//! HTTP connections, with or without TLS, and their limits. Axum has none, and stalled ones would use up the process's files.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use throng_net::transport::Pipe;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// Open connections. A further one takes the place of one that is idle or stalled, from the address that has
/// most of those. If all are busy, it waits.
const CONNECTIONS: usize = 512;
/// Busy connections that one address keeps when there is no room. Its others give way to other addresses, and
/// its new ones are closed. Until then a reverse proxy may have them all, and loopback always may.
const ADDRESS_CONNECTIONS: usize = 256;
/// A connection that has taken none of its answer for this long is stalled.
const STALL: Duration = Duration::from_secs(2);
/// A connection that we could write nothing to for this long is closed. Reading does not count, or
/// a request sent a byte at a time would never end.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often a connection that waits looks for one that can give way.
const SEARCH: Duration = Duration::from_millis(50);
/// A request with a longer body is refused.
const BODY_BYTES: usize = 1 << 20;

/// The other end of a connection. A handler takes it as `ConnectInfo<Peer>`.
#[derive(Clone)]
pub(crate) struct Peer {
    /// Behind a reverse proxy, it is the proxy's.
    pub(crate) address: SocketAddr,
    activity: Arc<Mutex<Activity>>,
}

struct Activity {
    origin: Option<IpAddr>,
    /// When it was accepted, or last took part of an answer.
    progressed: Instant,
    /// A request is being answered, which may wait long for a service or a bake.
    working: bool,
    /// Part of an answer waits for room in the socket.
    sending: bool,
    /// It must give way, and ends as soon as it has to wait.
    evicted: bool,
    waker: Waker,
}

impl Activity {
    fn is_busy(&self, now: Instant) -> bool {
        self.working || self.sending && now < self.progressed + STALL
    }
}

fn lock(activity: &Mutex<Activity>) -> MutexGuard<'_, Activity> {
    activity.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads the body within the short patience, so that only our own work can hold a connection for long.
async fn allow_work(ConnectInfo(peer): ConnectInfo<Peer>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, BODY_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    lock(&peer.activity).working = true;
    let response = next.run(Request::from_parts(head, body.into())).await;
    lock(&peer.activity).working = false;
    response
}

/// It never ends. Each listener has limits of its own, so strangers on one cannot shut operators out of another.
pub(crate) fn serve(
    listener: std::net::TcpListener,
    tls: Option<TlsAcceptor>,
    routes: Router,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let (mut listener, routes) =
        (Limited::new(listener)?, routes.layer(axum::middleware::from_fn(allow_work)));
    Ok(async move {
        loop {
            let (connection, tls, routes) = (listener.accept().await, tls.clone(), routes.clone());
            let peer = connection.peer.clone();
            tokio::spawn(async move {
                match tls {
                    None => answer(connection, peer, routes).await,
                    Some(tls) => match tls.accept(connection).await {
                        Ok(stream) => answer(stream, peer, routes).await,
                        Err(error) => tracing::debug!(peer = %peer.address, %error, "TLS has failed"),
                    },
                }
            });
        }
    })
}

async fn answer(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, peer: Peer, routes: Router) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer.clone()));
        routes.call(request)
    });
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}

/// Takes a connection out of HTTP and its limits. `None` if its client has spoken before it was answered.
pub(crate) fn take_over(upgraded: Upgraded) -> Option<Pipe> {
    let (connection, tls, early) = match upgraded.downcast::<TokioIo<Connection>>() {
        Ok(plain) => (plain.io.into_inner(), None, plain.read_buf),
        Err(upgraded) => {
            let secure = upgraded.downcast::<TokioIo<TlsStream<Connection>>>().ok()?;
            let (connection, tls) = secure.io.into_inner().into_inner();
            (connection, Some(tls.into()), secure.read_buf)
        }
    };
    early.is_empty().then_some(Pipe::new(connection.stream.into_std().ok()?, tls))
}

/// What becomes of a new connection for which there is no room.
#[derive(Debug, PartialEq)]
enum Verdict {
    /// It takes the place of this one.
    Evict(usize),
    Wait,
    Refuse,
}

fn judge(now: Instant, newcomer: Option<IpAddr>, open: &[&Activity]) -> Verdict {
    let mut counts = HashMap::<_, usize>::new();
    open.iter().for_each(|it| *counts.entry((it.origin, it.is_busy(now))).or_default() += 1);
    let count = |origin, busy| counts.get(&(origin, busy)).copied().unwrap_or(0);
    let is_over = |origin: Option<_>| origin.is_some() && count(origin, true) > ADDRESS_CONNECTIONS;
    let yielding = open
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.is_busy(now) || is_over(it.origin) && it.origin != newcomer)
        .max_by_key(|(_, it)| (count(it.origin, it.is_busy(now)), now - it.progressed));
    match yielding {
        Some((index, _)) => Verdict::Evict(index),
        None if is_over(newcomer) => Verdict::Refuse,
        None => Verdict::Wait,
    }
}

struct Limited {
    listener: TcpListener,
    room: Arc<Semaphore>,
    open: Vec<Weak<Mutex<Activity>>>,
}

impl Limited {
    fn new(listener: std::net::TcpListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let (listener, room) = (TcpListener::from_std(listener)?, Arc::new(Semaphore::new(CONNECTIONS)));
        Ok(Self { listener, room, open: Vec::new() })
    }

    /// Tells a connection to give way, if one must.
    fn make_room(&self, newcomer: Option<IpAddr>) -> Verdict {
        let open: Vec<_> = self.open.iter().filter_map(Weak::upgrade).collect();
        let mut open: Vec<_> = open.iter().map(|it| lock(it)).filter(|it| !it.evicted).collect();
        let verdict = judge(Instant::now(), newcomer, &Vec::from_iter(open.iter().map(|it| &**it)));
        if let Verdict::Evict(index) = verdict {
            open[index].evicted = true;
            open[index].waker.wake_by_ref();
        }
        verdict
    }

    async fn find_room(&self, newcomer: Option<IpAddr>) -> Option<OwnedSemaphorePermit> {
        loop {
            if self.room.available_permits() == 0 && self.make_room(newcomer) == Verdict::Refuse {
                return None;
            }
            if let Ok(room) = timeout(SEARCH, self.room.clone().acquire_owned()).await {
                return room.ok();
            }
        }
    }

    async fn accept(&mut self) -> Connection {
        loop {
            // Those just accepted read their requests first, or in a rush they would pass for idle.
            tokio::task::yield_now().await;
            let (stream, address) = Listener::accept(&mut self.listener).await;
            let origin = throng_net::origin(address.ip());
            let Some(room) = self.find_room(origin).await else { continue };
            // An answer over TLS is several writes, of which the last would wait for an acknowledgement.
            let _ = stream.set_nodelay(true);
            let activity = Arc::new(Mutex::new(Activity {
                origin,
                progressed: Instant::now(),
                working: false,
                sending: false,
                evicted: false,
                waker: Waker::noop().clone(),
            }));
            self.open.retain(|it| it.strong_count() > 0);
            self.open.push(Arc::downgrade(&activity));
            let (deadline, peer) = (Box::pin(sleep(PATIENCE)), Peer { address, activity });
            return Connection { stream, deadline, peer, _room: room };
        }
    }
}

struct Connection {
    stream: TcpStream,
    deadline: Pin<Box<Sleep>>,
    peer: Peer,
    _room: OwnedSemaphorePermit,
}

impl Connection {
    fn in_time<T>(&mut self, cx: &mut Context, poll: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let mut activity = lock(&self.peer.activity);
        activity.waker.clone_from(cx.waker());
        match poll {
            Poll::Pending if activity.evicted => Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into())),
            Poll::Pending if activity.working => poll,
            Poll::Pending => self.deadline.as_mut().poll(cx).map(|()| Err(io::ErrorKind::TimedOut.into())),
            ready => ready,
        }
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(cx, buffer);
        self.in_time(cx, poll)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(cx, bytes);
        lock(&self.peer.activity).sending = poll.is_pending();
        if poll.is_ready() {
            let now = Instant::now();
            lock(&self.peer.activity).progressed = now;
            self.deadline.as_mut().reset(now + PATIENCE);
        }
        self.in_time(cx, poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests;
