//! The TCP connection under a WebSocket, with or without TLS.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
};

use rustls::{Connection, Stream};
use socket2::{Domain, Socket, Type};

use crate::limits::WEBSOCKET_TURN_BYTES;

/// Listens as the UDP port does: `[::]` takes IPv4 too, on every system.
pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        let _ = socket.set_only_v6(false);
    }
    // A restart must not wait for old connections to end. On Windows it need not, and this would share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    Ok(socket.into())
}

/// A TCP connection, with or without TLS.
pub struct Pipe {
    pub(super) tcp: Metered,
    tls: Option<Box<Connection>>,
}

/// Counted beneath TLS and the framing, which would both go on reading for as long as bytes come that mean nothing.
pub(super) struct Metered {
    pub(super) stream: TcpStream,
    /// Bytes that may still be read in this turn.
    pub(super) quota: usize,
}

impl Pipe {
    /// TLS goes on from where `tls` is, which may be before its handshake.
    pub fn new(stream: TcpStream, tls: Option<Connection>) -> Self {
        Self { tcp: Metered { stream, quota: WEBSOCKET_TURN_BYTES }, tls: tls.map(Box::new) }
    }

    fn through<T>(&mut self, act: impl FnOnce(&mut dyn Duplex) -> T) -> T {
        match self.tls.as_deref_mut() {
            None => act(&mut self.tcp),
            Some(Connection::Client(tls)) => act(&mut Stream::new(tls, &mut self.tcp)),
            Some(Connection::Server(tls)) => act(&mut Stream::new(tls, &mut self.tcp)),
        }
    }
}

trait Duplex: Read + Write {}
impl<T: Read + Write> Duplex for T {}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.through(|stream| stream.read(buffer))
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.through(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.through(|stream| stream.flush())
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.quota == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let room = buffer.len().min(self.quota);
        self.stream.read(&mut buffer[..room]).inspect(|read| self.quota -= read)
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.stream.write_vectored(parts)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
