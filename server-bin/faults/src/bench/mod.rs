//! Takes simulated sessions through the real gateways, tickets, queue and balancer, in a cluster on one
//! thread. It serves the `sessions` benchmark, and is no API.

mod stand_ins;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use throng_kernel::{Game, Sim};
use throng_net::shard::ClientId;
use throng_net::wire::{Credentials, Endpoint, Reason};
use throng_realm_core::balancer::Balancer;
use throng_realm_core::balancer::operations::{Overview, SetCapacity, Survey};
use throng_realm_core::balancer::startup::BalancerSettings;
use throng_realm_core::current_game::CurrentGame;
use throng_realm_core::gateway::Gateway;
use throng_realm_core::vocabulary::Vocabulary;
use throng_runtime::directory::Gossip;
use throng_runtime::outside::{Errands, Outside};
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, Call, Module, Service, Stage};

use self::stand_ins::{Accounts, Clients, Door, Host, Store};
use crate::stepper::Stepper;

const CHANNEL: usize = 250;
const PLAYERS_A_HOST: usize = 2000;
const WAITING_A_FRONT: usize = 25_000;
/// Sessions come and go in this many waves in a phase.
const WAVES: usize = 100;
const WAVE: Duration = Duration::from_millis(100);

/// What one part of the run cost, in real time.
#[derive(Debug, Serialize)]
pub struct Phase {
    /// What happens in it.
    pub name: &'static str,
    /// On the virtual clock.
    pub simulated_seconds: f64,
    /// In the balancer and its queue, with the decoding and encoding of their messages.
    pub balancer_ms: f64,
    /// The longest of the balancer's frames.
    pub longest_frame_ms: f64,
    /// In all gateways together.
    pub gateways_ms: f64,
}

/// What a run found.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Sessions, each of which has played.
    pub sessions: usize,
    /// Hosts.
    pub hosts: usize,
    /// Channels, with all sessions playing.
    pub channels: usize,
    /// The fewest and the most players on a host then.
    pub players_a_host: (u32, u32),
    /// In order.
    pub phases: Vec<Phase>,
}

struct Cluster {
    stepper: Stepper,
    game: Game,
    clients: Arc<Mutex<Clients>>,
    /// The first process makes them.
    errands: Arc<Errands>,
    phases: Vec<Phase>,
}

impl Cluster {
    fn start<M: Module>(&self, address: Address, module: M) {
        let process = self.stepper.processes.last().expect("a process has been spawned");
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&process.directory.me().id.to_le_bytes());
        let _ = process.launcher.start(Service::new(address, Stage::Lobby, seed).with(module));
    }

    /// Returns its node's id.
    fn spawn(&mut self, name: &str, has_gateway: bool) -> u64 {
        let index = self.stepper.processes.len();
        let process = self.stepper.spawn(&format!("{name}{index}"));
        let errands = if index == 0 { self.errands.clone() } else { Arc::default() };
        let node = Service::new(process.directory.node_service(), Stage::Vault, [0; 32]);
        let _ = process.launcher.start(node.with(Gossip::new(Arc::default())).with(Outside(errands)));
        let id = process.directory.me().id;
        if has_gateway {
            process.directory.edit(|me| me.door = Some(Endpoint::new(index, Vec::new())));
            let router = Vocabulary::engine().follow(self.game.schema()).expect("the stock game's names");
            let door = Box::new(Door(index, self.clients.clone()));
            self.start(Address::new("gateway", id), Gateway::new(door, router, Arc::default()));
        }
        id
    }

    fn spawn_balancer(&mut self, capacity: usize) {
        self.spawn("hub", false);
        // As its supervisor would, it first learns who else there is.
        self.run(Duration::from_secs(2), |_| false);
        let settings = BalancerSettings {
            capacity: Some(capacity),
            max_players_per_instance: Some(CHANNEL),
            max_waiting: throng_realm_core::limits::ACCOUNTS,
            ..Default::default()
        };
        let game = Arc::new(CurrentGame::new(self.game.clone()));
        self.start(Address::BALANCER, Balancer::new(game, settings, Arc::default()));
    }

    fn run(&mut self, span: Duration, mut done: impl FnMut(&Clients) -> bool) -> bool {
        self.stepper.run(self.stepper.now + span, |stepper| {
            let clients = lock(&self.clients);
            clients.reports.keys().for_each(|&process| stepper.wake(process, "gateway"));
            done(&clients)
        })
    }

    fn call<T, C: Call<Answer = Result<T, String>>>(&mut self, call: C) -> Result<T, String> {
        let patience = Duration::from_secs(10);
        let (mut answered, mut answer) = (self.errands.call(Address::BALANCER, call, patience), None);
        self.stepper.wake(0, "node");
        self.run(patience * 2, |_| {
            answer = answered.try_recv().ok();
            answer.is_some()
        });
        answer.ok_or("no answer")?.map_err(|error| error.to_string())?
    }

    /// Times `play`, and then checks how many play and wait.
    fn phase(
        &mut self,
        name: &'static str,
        (playing, waiting): (usize, usize),
        play: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<Overview, String> {
        self.stepper.work.clear();
        let began = self.stepper.now;
        play(self)?;
        self.run(Duration::from_secs(30), |clients| {
            clients.playing.len() == playing && clients.reports.is_empty()
        });
        let overview = self.call(Survey)?;
        let millis = |span: Duration| span.as_secs_f64() * 1e3;
        let balancer = self.stepper.work.get(&Address::BALANCER).copied().unwrap_or_default();
        let gateways = self.stepper.work.iter().filter(|(address, _)| address.kind() == "gateway");
        self.phases.push(Phase {
            name,
            simulated_seconds: (self.stepper.now - began).as_secs_f64(),
            balancer_ms: millis(balancer.total),
            longest_frame_ms: millis(balancer.longest),
            gateways_ms: millis(gateways.map(|(_, work)| work.total).sum()),
        });
        let clients = lock(&self.clients);
        let found =
            (clients.playing.len(), overview.playing as usize, overview.waiting as usize, clients.refused);
        let expected = (playing, playing, waiting, 0);
        if found != expected {
            return Err(format!(
                "{name}: on maps, inside, waiting and refused are {found:?}, not {expected:?}"
            ));
        }
        Ok(overview)
    }
}

fn in_waves(
    count: usize,
    each: impl Fn(&mut Clients, usize),
) -> impl FnOnce(&mut Cluster) -> Result<(), String> {
    move |cluster| {
        for wave in 0..WAVES {
            (wave * count / WAVES..(wave + 1) * count / WAVES)
                .for_each(|it| each(&mut lock(&cluster.clients), it));
            cluster.run(WAVE, |_| false);
        }
        Ok(())
    }
}

fn leave(clients: &mut Clients, session: usize) {
    let client = ClientId::from_bits(session as u64);
    if let Some(&(process, _)) = clients.playing.get(&client) {
        clients.close(process, client, Reason::Left);
    }
}

/// `count` must be a multiple of 1,000, and the starting map must take 250 players. An error says what
/// the queue or the balancer got wrong.
pub fn sessions(game: &Game, count: usize) -> Result<Report, String> {
    let scene = Sim::new(game, game.starting_map(), 0).map_err(|error| error.to_string())?.scene().clone();
    let (clients, errands, phases) = Default::default();
    let mut cluster = Cluster { stepper: Stepper::default(), game: game.clone(), clients, errands, phases };
    let (fronts, hosts) = (count.div_ceil(WAITING_A_FRONT).max(2), count.div_ceil(PLAYERS_A_HOST).max(2));
    for _ in 0..fronts {
        let id = cluster.spawn("front", true);
        cluster.start(Address::new("account", id), Accounts);
        cluster.start(Address::new("store", id), Store);
    }
    for index in fronts..fronts + hosts {
        let id = cluster.spawn("host", true);
        let launcher = cluster.stepper.processes[index].launcher.clone();
        cluster.start(Address::new("host", id), Host(launcher, scene.clone()));
    }
    let tenth = count / 10;
    cluster.spawn_balancer(tenth);
    cluster.run(Duration::from_secs(1), |_| false);
    let log_in = |clients: &mut Clients, session: usize| {
        let token = Credentials::Token(session.to_string());
        clients.connect(session % fronts, ClientId::from_bits(session as u64), token);
    };
    let idle = |cluster: &mut Cluster| Ok(_ = cluster.run(WAVE * WAVES as u32, |_| false));

    cluster.phase("All log in, with room for a tenth", (tenth, count - tenth), in_waves(count, log_in))?;
    cluster.phase("Nine tenths wait", (tenth, count - tenth), idle)?;
    cluster.phase("The balancer is killed, and another starts", (tenth, count - tenth), |cluster| {
        cluster.stepper.kill(fronts + hosts);
        cluster.spawn_balancer(tenth);
        Ok(_ = cluster.run(Duration::from_secs(2), |_| false))
    })?;
    cluster.phase("A tenth leave, and the next enter", (tenth, count - 2 * tenth), in_waves(tenth, leave))?;
    let next = (tenth..2 * tenth).map(|session| ClientId::from_bits(session as u64));
    if !lock(&cluster.clients).playing.keys().copied().eq(next) {
        return Err("sessions entered out of turn".into());
    }
    cluster.phase("The capacity is lifted", (count - tenth, 0), |cluster| cluster.call(SetCapacity(None)))?;
    cluster.phase("The first tenth come back", (count, 0), in_waves(tenth, log_in))?;
    let full = cluster.phase("All play", (count, 0), idle)?;
    let mut crowds = BTreeMap::<_, usize>::new();
    lock(&cluster.clients)
        .playing
        .values()
        .for_each(|(_, instance)| *crowds.entry(*instance).or_default() += 1);
    if crowds.values().any(|&players| players != CHANNEL) {
        return Err(format!("not every channel has {CHANNEL} players: {:?}", crowds.values()));
    }
    cluster.phase("All leave", (0, 0), in_waves(count, leave))?;
    let players = || full.hosts.iter().map(|host| host.players);
    let players_a_host = (players().min().unwrap_or_default(), players().max().unwrap_or_default());
    Ok(Report {
        sessions: count,
        hosts,
        channels: full.channels.len(),
        players_a_host,
        phases: cluster.phases,
    })
}
