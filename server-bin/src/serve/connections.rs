//! Limits on HTTP connections, of which axum has none: stalled ones would use up the process's files.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::{IncomingStream, Listener};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep};

/// Open connections. Further ones wait to be accepted.
const CONNECTIONS: usize = 512;
/// A connection that we could write nothing to for this long is closed. Reading does not count, or
/// a request sent a byte at a time would never end.
const PATIENCE: Duration = Duration::from_secs(10);
/// A request with a longer body is refused.
const BODY_BYTES: usize = 1 << 20;

/// Set while a request is being answered, which may wait longer than that for a service or a bake.
#[derive(Clone, Default)]
struct Working(Arc<AtomicBool>);

impl Connected<IncomingStream<'_, Limited>> for Working {
    fn connect_info(stream: IncomingStream<'_, Limited>) -> Self {
        stream.io().working.clone()
    }
}

/// Reads the body within the short patience, so that only our own work can hold a connection for long.
async fn allow_work(ConnectInfo(working): ConnectInfo<Working>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, BODY_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    working.0.store(true, Relaxed);
    let response = next.run(Request::from_parts(head, body.into())).await;
    working.0.store(false, Relaxed);
    response
}

pub(super) fn serve(
    listener: std::net::TcpListener,
    routes: Router,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let routes = routes.layer(axum::middleware::from_fn(allow_work));
    Ok(axum::serve(Limited::new(listener)?, routes.into_make_service_with_connect_info::<Working>())
        .into_future())
}

pub(crate) struct Limited {
    listener: TcpListener,
    room: Arc<Semaphore>,
}

impl Limited {
    pub(crate) fn new(listener: std::net::TcpListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self { listener: TcpListener::from_std(listener)?, room: Arc::new(Semaphore::new(CONNECTIONS)) })
    }
}

impl Listener for Limited {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let room = self.room.clone().acquire_owned().await.expect("the semaphore is never closed");
        let (stream, address) = Listener::accept(&mut self.listener).await;
        (
            Connection {
                stream,
                deadline: Box::pin(sleep(PATIENCE)),
                working: Working::default(),
                _room: room,
            },
            address,
        )
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

pub(crate) struct Connection {
    stream: TcpStream,
    deadline: Pin<Box<Sleep>>,
    working: Working,
    _room: OwnedSemaphorePermit,
}

impl Connection {
    fn in_time<T>(&mut self, cx: &mut Context, poll: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        match poll {
            Poll::Pending if self.working.0.load(Relaxed) => poll,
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
        if poll.is_ready() {
            self.deadline.as_mut().reset(Instant::now() + PATIENCE);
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
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[tokio::test]
    async fn an_answer_that_takes_long_is_not_cut_off() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let slow = axum::routing::get(async || sleep(PATIENCE + Duration::from_secs(1)).await);
        tokio::spawn(serve(listener, Router::new().route("/", slow)).unwrap());
        let status = tokio::task::spawn_blocking(move || {
            let mut status = [0; 12];
            client.write_all(b"GET / HTTP/1.1\r\nhost: here\r\n\r\n")?;
            client.read_exact(&mut status).map(|()| status)
        });
        assert_eq!(&status.await.unwrap().unwrap(), b"HTTP/1.1 200");
    }
}
