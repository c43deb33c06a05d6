//! A small map of the stock game, with one avatar and the shard that serves its client.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use throng_net::shard::{InstanceId, Order, Report, Shard};
use throng_net::transport::{Link, LinkEvent, Path, Transport};
use throng_net::wire::{Closed, Credentials, Login, ToServer, VERSION, frame, preamble};
use throng_schema::{EntityId, Frames, Schema};
use throng_sim::{Assets, Game, Input, Join, Notice, Output, Plugins, Sim};

pub(crate) const MAP: InstanceId = InstanceId(1);
/// The first byte of a record says how it travels.
pub(crate) const STREAM: u8 = 0;
pub(crate) const DATAGRAM: u8 = 1;

pub(crate) static GAME: LazyLock<Game> = LazyLock::new(|| {
    let mut assets = Assets::from_files(throng_assets::files());
    let spawn = |mob| format!("[spawn.yard_{mob}]\nmap = 'yard'\nmob = '{mob}'\nat = [1, 0, 1]\n");
    let map = "[map.yard]\nmesh = 'maps/yard.obj'\nentry = [0, 0, 0]\nentry_radius = 1\n";
    assets.insert(
        "content/yard.toml",
        map.to_owned() + ["dog", "elder", "merchant"].map(spawn).concat().as_str(),
    );
    assets.insert("maps/yard.obj", crate::files::YARD);
    Game::load(Plugins::stock(), assets).unwrap()
});

pub(crate) static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| throng_realm::schema(&GAME).unwrap());

/// No input, however bad, may make a stock rule fail.
pub(crate) fn tick(sim: &mut Sim, inputs: &[Input]) -> Output {
    let output = sim.tick(inputs);
    assert!(!output.notices.iter().any(|it| matches!(it, Notice::Fault { .. })), "{:?}", output.notices);
    output
}

pub(crate) fn yard(saved: Option<&[u8]>) -> (Sim, Option<EntityId>) {
    let (mut sim, mut join) = (Sim::new(&GAME, "yard", 1).unwrap(), Join::new(1, "Ann"));
    join.saved = saved.map(Vec::from);
    join.holdings = ["gold", "item.iron_sword", "item.healing_potion"].map(|asset| (asset.into(), 9)).into();
    let notices = tick(&mut sim, &[Input::Join(Box::new(join))]).notices;
    let avatar = notices.into_iter().find_map(|notice| match notice {
        Notice::Joined { avatar, .. } => Some(avatar),
        _ => None,
    });
    (sim, avatar)
}

pub(crate) fn event(record: &[u8]) -> LinkEvent {
    match record {
        [STREAM, bytes @ ..] => LinkEvent::Stream(bytes.to_vec().into()),
        _ => LinkEvent::Datagram(record.get(1..).unwrap_or_default().to_vec().into()),
    }
}

pub(crate) fn login(credentials: Credentials) -> Vec<u8> {
    let mut record = [&[STREAM][..], &preamble(VERSION)].concat();
    frame(&ToServer::Login(Login::new(credentials)), &mut record);
    record
}

/// One link, which loses nothing.
#[derive(Default)]
pub(crate) struct Wire {
    arrived: VecDeque<LinkEvent>,
    pub(crate) sent: Vec<Vec<u8>>,
    pub(crate) closed: bool,
}

impl Transport for Wire {
    fn poll(&mut self, _: Instant) -> Option<(Link, LinkEvent)> {
        Some((Link::new(0, 0), self.arrived.pop_front().filter(|_| !self.closed)?))
    }

    fn write(&mut self, _: Link, bytes: &[u8]) -> usize {
        self.sent.push([&[STREAM], bytes].concat());
        bytes.len()
    }

    fn is_ready(&mut self, _: Link) -> bool {
        true
    }

    fn transmit(&mut self, _: Instant, _: Link, datagram: Option<&[u8]>) {
        self.sent.extend(datagram.map(|bytes| [&[DATAGRAM], bytes].concat()));
    }

    fn close(&mut self, _: Instant, _: Link, _: &Closed) {
        self.closed = true;
    }

    fn path(&mut self, _: Link) -> Option<Path> {
        None
    }
}

pub(crate) struct Stage {
    pub(crate) sim: Sim,
    pub(crate) avatar: EntityId,
    pub(crate) shard: Shard,
    pub(crate) wire: Wire,
    now: Instant,
}

impl Stage {
    pub(crate) fn new() -> Self {
        let ((sim, avatar), shard) = (yard(None), Shard::new(0, SCHEMA.clone()));
        let open =
            Order::Open { instance: MAP, scene: sim.scene().clone(), keyframe: Arc::new(sim.keyframe()) };
        let mut stage =
            Self { sim, avatar: avatar.unwrap(), shard, wire: Wire::default(), now: Instant::now() };
        stage.order(open);
        stage.wire.arrived.push_back(LinkEvent::Opened(([127, 0, 0, 1], 1).into()));
        stage
    }

    pub(crate) fn order(&mut self, order: Order) {
        self.now += Duration::from_millis(33);
        self.shard.order(self.now, order, &mut self.wire);
        self.shard.run(self.now, &mut self.wire);
    }

    /// Takes in what the client sent, admits any login, and runs a tick.
    pub(crate) fn hear(&mut self, record: &[u8]) -> Arc<Frames> {
        self.wire.arrived.push_back(event(record));
        self.shard.receive(self.now, &mut self.wire);
        let (avatar, mut inputs) = (self.avatar, Vec::new());
        for report in self.shard.take_reports() {
            match report {
                Report::Login { client, .. } => {
                    self.order(Order::Accept { client, name: "Ann".into(), token: None });
                    self.order(Order::Enter { client, instance: MAP, avatar });
                }
                Report::Commands { commands, .. } => inputs.extend(commands.into_iter().map(|it| {
                    assert_eq!(it.avatar, avatar);
                    Input::Command { avatar, command: it.command, payload: it.payload }
                })),
                _ => {}
            }
        }
        let frames = Arc::new(tick(&mut self.sim, &inputs).frames);
        self.order(Order::Frames { instance: MAP, frames: frames.clone() });
        frames
    }
}
