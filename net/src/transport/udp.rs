//! The UDP socket under [`Quic`].

use std::{
    io::{self, ErrorKind, IoSliceMut},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, SockRef, Type};

use super::{Conditions, Outlet, Quic, Route, impairment::Impairment};
use crate::limits::{PACKETS_A_TURN, SOCKET_BYTES};

/// The longest packet that QUIC tells its peers it will take, rounded up.
const PACKET_BYTES: usize = 1536;
/// Longer packets are rare from a client, so none of their length would join them.
const BATCHED_BYTES: usize = 512;
/// A tick's packets can outrun the network card. Dropping the rest would always hit the same clients.
const FULL_WAIT: Duration = Duration::from_micros(250);
const FULL_WAITS: u32 = 8;
/// Wine 8 answers so when quinn-udp asks an IPv4 socket for an option of IPv6.
const WSAEOPNOTSUPP: i32 = 10045;

/// A socket that any number of threads read and write.
#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) udp: UdpSocket,
    /// Without it, packets are read and written one at a time, and answers leave from the system's choice of address.
    state: Option<UdpSocketState>,
    /// Bound to every address of the host, so that each answer must name its own.
    wildcard: bool,
    /// Packets that the kernel may join in one buffer.
    joined: usize,
}

impl Socket {
    pub(crate) fn bind(address: SocketAddr) -> io::Result<Self> {
        Self::bind_with(address, |_| Ok(()))
    }

    /// A socket for each shard on one port, each given its own clients' packets. The first is bound alone, so a port
    /// that another server has is still refused.
    #[cfg(target_os = "linux")]
    pub(crate) fn bind_each(address: SocketAddr, shards: usize) -> io::Result<Vec<Self>> {
        let mut all = vec![Self::bind(address)?];
        if shards > 1 {
            SockRef::from(&all[0].udp).set_reuse_port(true)?;
            for _ in 1..shards {
                all.push(Self::bind_with(all[0].udp.local_addr()?, |udp| udp.set_reuse_port(true))?);
            }
            if let Err(error) = super::linux::steer(&all[0].udp, shards) {
                tracing::warn!(%error, "the kernel will not sort packets by shard, so shards pass them on");
            }
        }
        Ok(all)
    }

    /// Other systems cannot sort packets by their connection ids, so all shards share one.
    #[cfg(not(target_os = "linux"))]
    pub(crate) fn bind_each(address: SocketAddr, _shards: usize) -> io::Result<Vec<Self>> {
        Ok(vec![Self::bind(address)?])
    }

    fn bind_with(address: SocketAddr, prepare: fn(&socket2::Socket) -> io::Result<()>) -> io::Result<Self> {
        let udp = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        prepare(&udp)?;
        // Systems differ on whether `[::]` takes IPv4 too. One that cannot still serves IPv6.
        if address.is_ipv6() {
            let _ = udp.set_only_v6(false);
        }
        udp.bind(&address.into())?;
        let udp = UdpSocket::from(udp);
        let state = match UdpSocketState::new((&udp).into()) {
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(WSAEOPNOTSUPP) => {
                udp.set_nonblocking(true).map(|()| None)?
            }
            state => Some(state?),
        };
        let options = SockRef::from(&udp);
        // Linux grants what it can of a request; other systems refuse it whole.
        let sizes = || (0..8).map(|halvings| SOCKET_BYTES >> halvings);
        sizes().find(|&bytes| options.set_recv_buffer_size(bytes).is_ok());
        sizes().find(|&bytes| options.set_send_buffer_size(bytes).is_ok());
        let wildcard = address.ip().is_unspecified();
        let joined = state.as_ref().map_or(1, UdpSocketState::gro_segments);
        #[cfg(target_os = "linux")]
        let joined = if super::linux::plain_reads(&udp, wildcard) { 1 } else { joined };
        Ok(Self { udp, state, wildcard, joined })
    }

    fn send(&self, route: Route, packets: &[u8], length: usize) -> io::Result<()> {
        let Some(state) = self.state.as_ref().filter(|_| route.local.is_some() || packets.len() != length)
        else {
            return self.udp.send_to(packets, route.remote).map(drop);
        };
        let (destination, segment_size) = (route.remote, Some(length));
        let transmit =
            Transmit { destination, ecn: None, contents: packets, segment_size, src_ip: route.local };
        state.try_send((&self.udp).into(), &transmit)
    }

    /// The packets that one send may hold.
    fn segments(&self) -> usize {
        self.state.as_ref().map_or(1, UdpSocketState::max_gso_segments)
    }

    pub(crate) fn buffer_bytes(&self) -> io::Result<usize> {
        SockRef::from(&self.udp).recv_buffer_size()
    }
}

/// Buffers for reading packets in batches.
#[derive(Default)]
pub(crate) struct Reader {
    bytes: Vec<u8>,
}

impl Reader {
    /// Reads one batch without waiting, and returns how many packets it had.
    pub(crate) fn read(&mut self, socket: &Socket, mut take: impl FnMut(Route, &[u8])) -> usize {
        self.bytes.resize(BATCH_SIZE * socket.joined * PACKET_BYTES, 0);
        let Some(state) = &socket.state else {
            let Ok((length, remote)) = socket.udp.recv_from(&mut self.bytes) else { return 0 };
            take(Route { remote, local: None }, &self.bytes[..length]);
            return 1;
        };
        let mut chunks = self.bytes.chunks_mut(socket.joined * PACKET_BYTES);
        let mut buffers: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        // Errors of an unconnected socket concern one earlier packet, such as an ICMP refusal on Windows.
        let count = state.recv((&socket.udp).into(), &mut buffers, &mut metas).unwrap_or(0);
        let mut packets = 0;
        for (meta, buffer) in metas.iter().zip(&buffers).take(count) {
            let route = Route { remote: meta.addr, local: meta.dst_ip.filter(|_| socket.wildcard) };
            buffer[..meta.len.min(buffer.len())]
                .chunks(meta.stride.max(1))
                .for_each(|packet| take(route, packet));
            packets += meta.len.div_ceil(meta.stride.max(1)).max(1);
        }
        packets
    }
}

/// Packets of one length, for one peer.
struct Batch {
    route: Route,
    length: usize,
    bytes: Vec<u8>,
}

/// The outlet into a UDP socket.
pub struct Udp {
    socket: Arc<Socket>,
    reader: Reader,
    batches: Option<Vec<Batch>>,
    outgoing: Option<Box<Impairment>>,
    incoming: Option<Box<Impairment>>,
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
            reader: Reader::default(),
            batches: None,
            outgoing: None,
            incoming: None,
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

    /// Holds small packets back until [`flush`](Self::flush), and then hands the kernel those of one
    /// length together. It is for many clients on one socket; the peer receives the same packets.
    pub fn batched(self) -> Self {
        Self { batches: Some(Vec::new()), ..self }
    }

    /// Delays and drops packets in both directions. They move on only when it is read or flushed.
    pub fn impaired(self, conditions: Conditions, seed: u64) -> Self {
        let impairment =
            |seed| (conditions != Conditions::default()).then(|| Box::new(Impairment::new(conditions, seed)));
        Self { outgoing: impairment(seed), incoming: impairment(!seed), ..self }
    }

    /// Sends the packets that were held back, and are due.
    pub fn flush(&mut self) {
        while let Some((route, packet)) = self.outgoing.as_mut().and_then(|line| line.pop(Instant::now())) {
            self.transmit(route, &packet, packet.len());
        }
        let Some(mut batches) = self.batches.take() else { return };
        batches.retain(|batch| !batch.bytes.is_empty());
        for batch in &mut batches {
            for packets in batch.bytes.chunks(batch.length * self.socket.segments()) {
                self.transmit(batch.route, packets, batch.length);
            }
            batch.bytes.clear();
        }
        self.batches = Some(batches);
    }

    /// Sends packets of `length` bytes each.
    fn transmit(&mut self, route: Route, packets: &[u8], length: usize) {
        let (count, mut waits) = ((packets.len() / length.max(1)) as u64, 0);
        loop {
            match self.socket.send(route, packets, length) {
                Ok(()) => {
                    self.jammed = false;
                    self.packets_sent += count;
                    self.bytes_sent += packets.len() as u64;
                    return;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock && !self.jammed => {
                    std::thread::sleep(FULL_WAIT);
                    waits += 1;
                    self.jammed = waits == FULL_WAITS;
                }
                Err(_) => return self.packets_dropped += count,
            }
        }
    }
}

impl Outlet for Udp {
    fn send(&mut self, route: Route, packet: &[u8]) {
        if let Some(line) = &mut self.outgoing {
            return line.push(Instant::now(), route, packet);
        }
        let in_handshake = packet.first().is_none_or(|first| first & 0x80 != 0);
        match &mut self.batches {
            Some(batches) if packet.len() <= BATCHED_BYTES && !in_handshake => {
                let index =
                    batches.iter().position(|batch| (batch.route, batch.length) == (route, packet.len()));
                match index {
                    Some(index) => batches[index].bytes.extend_from_slice(packet),
                    None => batches.push(Batch { route, length: packet.len(), bytes: packet.to_vec() }),
                }
            }
            _ => self.transmit(route, packet, packet.len()),
        }
    }
}

impl Quic<Udp> {
    /// Reads and then advances. A caller that transmits every tick does better to advance after that:
    /// if it is late, its timers then need no packets of their own.
    pub fn pump(&mut self, now: Instant) {
        self.read(now);
        self.advance(now);
    }

    /// Receives what waits in the socket, without blocking.
    pub fn read(&mut self, now: Instant) {
        let socket = self.outlet().socket.clone();
        let mut reader = std::mem::take(&mut self.outlet().reader);
        let (mut packets, mut bytes) = (0, 0);
        while packets < PACKETS_A_TURN {
            let batch = reader.read(&socket, |route, packet| {
                bytes += packet.len() as u64;
                match &mut self.outlet().incoming {
                    Some(line) => line.push(now, route, packet),
                    None => self.receive(now, route, packet),
                }
            });
            packets += batch;
            if batch < BATCH_SIZE {
                break;
            }
        }
        while let Some((route, packet)) = self.outlet().incoming.as_mut().and_then(|line| line.pop(now)) {
            self.receive(now, route, &packet);
        }
        self.outlet().bytes_received += bytes;
        self.outlet().reader = reader;
    }
}
