//! A shard, a game and clients on a virtual clock, joined in memory or by QUIC through a modelled line.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    time::{Duration, Instant},
};

use throng_client::{Closed, Credentials, Event, Login, Session, Stay};
use throng_net::{
    Certificates,
    shard::{ClientId, Order, Shard},
    transport::{Conditions, Link, LinkEvent, Memory, Path, Quic, Route, Transport},
};
use throng_schema::EntityId;

use crate::game::{self, Game, TERRAIN};

/// The clock advances in these parts of a tick.
const SLICES: u32 = 8;
pub(crate) const TICK: Duration = Duration::from_nanos(33_333_336);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Carrier {
    Memory,
    Quic,
}

pub(crate) const CARRIERS: [Carrier; 2] = [Carrier::Memory, Carrier::Quic];

/// What lies between a client and the server.
#[derive(Clone, Copy, Default)]
pub(crate) struct Line {
    pub(crate) latency_ms: u64,
    pub(crate) jitter_ms: u64,
    pub(crate) loss: f32,
    /// For QUIC, towards the client: bytes a second, and the bytes that the bottleneck queues.
    pub(crate) bottleneck: Option<(u32, u32)>,
}

impl Line {
    fn conditions(self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.latency = Duration::from_millis(self.latency_ms);
        conditions.jitter = Duration::from_millis(self.jitter_ms);
        (conditions.loss, conditions.duplication) = (self.loss, self.loss / 2.0);
        conditions
    }
}

type Packets = Vec<(Route, Vec<u8>)>;

pub(crate) enum End {
    Memory(Memory),
    Quic(Box<Quic<Packets>>),
}

impl End {
    fn inner(&mut self) -> &mut dyn Transport {
        match self {
            End::Memory(memory) => memory,
            End::Quic(quic) => &mut **quic,
        }
    }

    fn receive(&mut self, now: Instant, inbox: &mut Inbox) {
        let End::Quic(quic) = self else { return };
        while let Some(entry) = inbox.first_entry().filter(|entry| entry.key().0 <= now) {
            let (from, packet) = entry.remove();
            quic.receive(now, from.into(), &packet);
        }
    }

    fn advance(&mut self, now: Instant) {
        if let End::Quic(quic) = self {
            quic.advance(now);
        }
    }

    fn sent(&mut self) -> Packets {
        match self {
            End::Memory(_) => Vec::new(),
            End::Quic(quic) => std::mem::take(quic.outlet()),
        }
    }
}

impl Transport for End {
    fn poll(&mut self, now: Instant) -> Option<(Link, LinkEvent)> {
        self.inner().poll(now)
    }
    fn write(&mut self, link: Link, bytes: &[u8]) -> usize {
        self.inner().write(link, bytes)
    }
    fn is_ready(&mut self, link: Link) -> bool {
        self.inner().is_ready(link)
    }
    fn transmit(&mut self, now: Instant, link: Link, datagram: Option<&[u8]>) {
        self.inner().transmit(now, link, datagram);
    }
    fn close(&mut self, now: Instant, link: Link, closed: &Closed) {
        self.inner().close(now, link, closed);
    }
    fn path(&mut self, link: Link) -> Option<Path> {
        self.inner().path(link)
    }
}

type Inbox = BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>;

pub(crate) struct Player {
    pub(crate) end: End,
    pub(crate) session: Session,
    pub(crate) events: Vec<Event>,
    /// It reads nothing and sends nothing.
    pub(crate) frozen: bool,
    /// Its session only listens, and the test does the talking.
    pub(crate) muted: bool,
    /// The heading in which it takes a step every tick.
    pub(crate) walks: Option<u16>,
    pub(crate) address: SocketAddr,
    /// QUIC packets sent and received.
    pub(crate) packets: (u64, u64),
    /// It was sent a Retry packet.
    pub(crate) retried: bool,
    /// The connections that it has begun.
    pub(crate) dialled: u32,
    line: Line,
    inbox: Inbox,
    /// When the bottleneck will have sent all that it holds.
    drained: Instant,
}

impl Player {
    pub(crate) fn stay(&self) -> &Stay {
        self.session.stay().expect("it has entered")
    }

    pub(crate) fn avatar(&self) -> EntityId {
        self.stay().avatar()
    }
}

pub(crate) struct Stage {
    pub(crate) now: Instant,
    pub(crate) shard: Shard,
    pub(crate) game: Game,
    pub(crate) players: Vec<Player>,
    pub(crate) certificates: Vec<[u8; 32]>,
    /// The shard does not run, and its orders wait.
    pub(crate) shard_frozen: bool,
    pub(crate) server: End,
    orders: Vec<Order>,
    inbox: Inbox,
    random: fastrand::Rng,
    sent: u64,
}

const SERVER: SocketAddr = address(1);

pub(crate) const fn address(port: u16) -> SocketAddr {
    SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), port)
}

impl Stage {
    pub(crate) fn new(carrier: Carrier, crowd: u64) -> Self {
        let certificate = Certificates::generate().unwrap();
        let server = match carrier {
            Carrier::Memory => End::Memory(Memory::server(1)),
            Carrier::Quic => End::Quic(Box::new(Quic::server(&certificate, Vec::new()).unwrap())),
        };
        let mut game = Game::new(crowd);
        Self {
            now: Instant::now(),
            shard: Shard::new(0, game::schema()),
            orders: vec![game.open()],
            game,
            players: Vec::new(),
            certificates: certificate.hashes(),
            shard_frozen: false,
            server,
            inbox: Inbox::new(),
            random: fastrand::Rng::with_seed(2),
            sent: 0,
        }
    }

    /// Begins a connection, and returns the player's index.
    pub(crate) fn connect(&mut self, credentials: Credentials, line: Line) -> usize {
        self.log_in(Login::new(credentials), line, None)
    }

    fn dial(&self, line: Line) -> (End, Link) {
        let now = self.now;
        match &self.server {
            End::Memory(server) => {
                let (end, link) = server.connect(now, line.conditions());
                (End::Memory(end), link)
            }
            End::Quic(_) => {
                let mut quic = Box::new(Quic::client(Vec::new()));
                let link = quic.connect(now, SERVER, &self.certificates).unwrap();
                (End::Quic(quic), link)
            }
        }
    }

    /// With `patience`, the session is persistent, and every link that it wants leads to this shard.
    pub(crate) fn log_in(&mut self, login: Login, line: Line, patience: Option<Duration>) -> usize {
        let (now, (end, link)) = (self.now, self.dial(line));
        let session = Session::new(now, link, login);
        self.players.push(Player {
            end,
            session: patience.into_iter().fold(session, Session::persistent),
            events: Vec::new(),
            frozen: false,
            muted: false,
            walks: None,
            address: address(1000 + self.players.len() as u16),
            packets: (0, 0),
            retried: false,
            dialled: 1,
            line,
            inbox: Inbox::new(),
            drained: now,
        });
        self.players.len() - 1
    }

    /// Connects a guest, and runs until it has its first state.
    pub(crate) fn enter(&mut self, line: Line) -> usize {
        let index = self.connect(Credentials::Guest, line);
        self.until(600, |stage| stage.players[index].session.counts().state_packets > 0);
        index
    }

    /// A connection that is open and has said nothing.
    pub(crate) fn connect_mute(&mut self) -> usize {
        let index = self.connect(Credentials::Guest, Line::default());
        self.players[index].muted = true;
        self.run(5);
        index
    }

    pub(crate) fn set_line(&mut self, index: usize, line: Line) {
        let player = &mut self.players[index];
        player.line = line;
        if let End::Memory(memory) = &player.end {
            memory.set_conditions(player.session.link(), line.conditions());
        }
    }

    pub(crate) fn client(&self, index: usize) -> ClientId {
        let avatar = self.players[index].avatar();
        *self.game.clients.iter().find(|(_, id)| **id == avatar).unwrap().0
    }

    pub(crate) fn order(&mut self, order: Order) {
        self.orders.push(order);
    }

    /// Sends bytes of the test's own on a player's link.
    pub(crate) fn say(&mut self, index: usize, stream: &[u8], datagram: Option<&[u8]>) -> usize {
        let Player { end, session, .. } = &mut self.players[index];
        let written = end.write(session.link(), stream);
        end.transmit(self.now, session.link(), datagram);
        written
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub(crate) fn until(&mut self, most: u32, mut done: impl FnMut(&mut Self) -> bool) -> u32 {
        for ticks in 0..=most {
            if done(self) {
                return ticks;
            }
            self.tick();
        }
        panic!(
            "not within {most} ticks; closed: {:?}",
            Vec::from_iter(self.players.iter().map(|it| it.session.closed()))
        );
    }

    #[track_caller]
    pub(crate) fn until_closed(&mut self, most: u32, index: usize) -> Closed {
        self.until(most, |stage| stage.players[index].session.closed().is_some());
        self.players[index].session.closed().unwrap().clone()
    }

    /// The game ticks first, and the clients play their frame in the middle of the tick.
    pub(crate) fn tick(&mut self) {
        let frames = self.game.advance();
        self.orders.push(frames);
        for slice in 0..SLICES {
            if !self.shard_frozen {
                self.serve();
            }
            if slice == SLICES / 2 {
                self.play();
            }
            self.carry();
            self.now += TICK / SLICES;
        }
    }

    fn serve(&mut self) {
        self.server.receive(self.now, &mut self.inbox);
        self.shard.receive(self.now, &mut self.server);
        self.orders.drain(..).for_each(|order| self.shard.order(self.now, order, &mut self.server));
        self.shard.run(self.now, &mut self.server);
        self.server.advance(self.now);
        for report in self.shard.take_reports() {
            self.orders.extend(self.game.hear(report));
        }
    }

    fn play(&mut self) {
        for index in 0..self.players.len() {
            if self.players[index].session.wanted_link(self.now).is_some() {
                let (end, link) = self.dial(self.players[index].line);
                self.players[index].end = end;
                self.players[index].dialled += 1;
                self.players[index].session.set_link(self.now, Ok(link));
            }
        }
        for player in self.players.iter_mut().filter(|player| !player.frozen) {
            player.end.receive(self.now, &mut player.inbox);
            while let Some((_, event)) = player.end.poll(self.now) {
                player.session.handle(self.now, event);
            }
            player.events.extend(std::iter::from_fn(|| player.session.next_event()));
            if player.session.wanted_terrain().is_some() {
                player.session.set_terrain(TERRAIN.clone());
            }
            if let Some(heading) = player.walks {
                player.session.step(heading, u8::MAX);
            }
            if !player.muted {
                player.session.flush(self.now, &mut player.end);
            }
            player.end.advance(self.now);
        }
    }

    fn carry(&mut self) {
        let mut travel = |line: Line, from: Instant| {
            self.sent += 1;
            let delay = Duration::from_millis(line.latency_ms + self.random.u64(..=line.jitter_ms));
            (self.random.f32() >= line.loss).then_some((from + delay, self.sent))
        };
        for player in &mut self.players {
            for (_, packet) in player.end.sent() {
                player.packets.0 += 1;
                self.inbox.extend(travel(player.line, self.now).map(|key| (key, (player.address, packet))));
            }
        }
        for (route, packet) in self.server.sent() {
            let Some(player) = self.players.iter_mut().find(|player| player.address == route.remote) else {
                continue;
            };
            player.drained = player.drained.max(self.now);
            if let Some((rate, queue)) = player.line.bottleneck {
                if player.drained - self.now > Duration::from_secs(queue.into()) / rate {
                    continue;
                }
                player.drained += Duration::from_secs(packet.len() as u64) / rate;
            }
            player.packets.1 += 1;
            player.retried |= packet[0] & 0xb0 == 0xb0;
            player.inbox.extend(travel(player.line, player.drained).map(|key| (key, (SERVER, packet))));
        }
    }
}
