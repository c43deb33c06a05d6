//! The UDP socket under [`Quic`].

use std::{
    io::{self, ErrorKind, IoSliceMut},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};
use socket2::SockRef;

use super::{Outlet, Quic, Route};
use crate::limits::{PACKETS_A_TURN, SOCKET_BYTES};

/// The kernel may hand over 64 KiB of one sender's packets at once. The rest staggers the buffers, which
/// would otherwise all begin in the same cache set.
const BUFFER_BYTES: usize = (64 << 10) + 192;
/// A tick's packets can outrun the network card. Dropping the rest would always hit the same clients.
const FULL_WAIT: Duration = Duration::from_micros(250);
const FULL_WAITS: u32 = 8;

/// A socket that any number of threads read and write.
#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) udp: UdpSocket,
    state: UdpSocketState,
    /// Bound to every address of the host, so that each answer must name its own.
    wildcard: bool,
}

impl Socket {
    pub(crate) fn bind(address: SocketAddr) -> io::Result<Self> {
        let udp = UdpSocket::bind(address)?;
        let state = UdpSocketState::new((&udp).into())?;
        let options = SockRef::from(&udp);
        // Linux grants what it can of a request; other systems refuse it whole.
        let sizes = || (0..8).map(|halvings| SOCKET_BYTES >> halvings);
        sizes().find(|&bytes| options.set_recv_buffer_size(bytes).is_ok());
        sizes().find(|&bytes| options.set_send_buffer_size(bytes).is_ok());
        Ok(Self { udp, state, wildcard: address.ip().is_unspecified() })
    }

    pub(crate) fn buffer_bytes(&self) -> io::Result<usize> {
        SockRef::from(&self.udp).recv_buffer_size()
    }
}

/// Buffers for reading packets in batches.
pub(crate) struct Reader {
    bytes: Vec<u8>,
}

impl Reader {
    pub(crate) fn new() -> Self {
        Self { bytes: vec![0; BATCH_SIZE * BUFFER_BYTES] }
    }

    /// Reads one batch without waiting, and returns how many packets it had.
    pub(crate) fn read(&mut self, socket: &Socket, mut take: impl FnMut(Route, &[u8])) -> usize {
        let mut chunks = self.bytes.chunks_mut(BUFFER_BYTES);
        let mut buffers: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        // Errors of an unconnected socket concern one earlier packet, such as an ICMP refusal on Windows.
        let count = socket.state.recv((&socket.udp).into(), &mut buffers, &mut metas).unwrap_or(0);
        let mut packets = 0;
        for (meta, buffer) in metas.iter().zip(&buffers).take(count) {
            let route = Route { remote: meta.addr, local: meta.dst_ip.filter(|_| socket.wildcard) };
            buffer[..meta.len].chunks(meta.stride.max(1)).for_each(|packet| take(route, packet));
            packets += meta.len.div_ceil(meta.stride.max(1)).max(1);
        }
        packets
    }
}

/// The outlet into a UDP socket.
pub struct Udp {
    socket: Arc<Socket>,
    reader: Option<Reader>,
    /// The socket stayed full for a whole wait: packets are dropped at once until one fits.
    jammed: bool,
    pub(crate) packets_sent: u64,
    pub(crate) bytes_sent: u64,
    pub(crate) packets_dropped: u64,
    bytes_received: u64,
}

impl Udp {
    /// A client's socket on a free port, from which `server` can be reached.
    pub fn towards(server: SocketAddr) -> io::Result<Self> {
        let local = match server.ip() {
            loopback if loopback.is_loopback() => loopback,
            v4 if v4.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
            _ => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self::new(Arc::new(Socket::bind(SocketAddr::new(local, 0))?)))
    }

    pub(crate) fn new(socket: Arc<Socket>) -> Self {
        Self {
            socket,
            reader: None,
            jammed: false,
            packets_sent: 0,
            bytes_sent: 0,
            packets_dropped: 0,
            bytes_received: 0,
        }
    }

    /// The bytes of UDP payload that have been read.
    pub fn bytes_received(&self) -> u64 {
        self.bytes_received
    }
}

impl Outlet for Udp {
    fn send(&mut self, route: Route, packet: &[u8]) {
        let transmit = Transmit {
            destination: route.remote,
            ecn: None,
            contents: packet,
            segment_size: None,
            src_ip: route.local,
        };
        let mut waits = 0;
        loop {
            match self.socket.state.try_send((&self.socket.udp).into(), &transmit) {
                Ok(()) => {
                    self.jammed = false;
                    self.packets_sent += 1;
                    self.bytes_sent += packet.len() as u64;
                    return;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock && !self.jammed => {
                    std::thread::sleep(FULL_WAIT);
                    waits += 1;
                    self.jammed = waits == FULL_WAITS;
                }
                Err(_) => return self.packets_dropped += 1,
            }
        }
    }
}

impl Quic<Udp> {
    /// Receives what waits in the socket and then advances, without blocking.
    pub fn pump(&mut self, now: Instant) {
        let socket = self.outlet().socket.clone();
        let mut reader = self.outlet().reader.take().unwrap_or_else(Reader::new);
        let (mut packets, mut bytes) = (0, 0);
        while packets < PACKETS_A_TURN {
            let batch = reader.read(&socket, |route, packet| {
                bytes += packet.len() as u64;
                self.receive(now, route, packet);
            });
            packets += batch;
            if batch < BATCH_SIZE {
                break;
            }
        }
        self.outlet().bytes_received += bytes;
        self.outlet().reader = Some(reader);
        self.advance(now);
    }
}
