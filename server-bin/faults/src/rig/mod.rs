//! A whole realm on one thread and a virtual clock, with levers that break its parts. `throng simulate`
//! pulls them, and plays on it. The services are a server's own, and are only handed other parts.

mod auditor;
mod database;
mod door;
mod files;
mod journal;
mod network;
mod views;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use fastrand::Rng;
use throng_kernel::Game;
use throng_net::transport::{Conditions, Link, Memory};
use throng_net::wire::Endpoint;
use throng_realm_core::ServiceRegistry;
use throng_realm_core::assembly::{self};
use throng_realm_core::balancer::operations::{Drain, Teleport};
use throng_realm_core::current_game::CurrentGame;
use throng_realm_core::limits::CONSOLE_CALL;
use throng_realm_core::map::inspection::Grant;
use throng_realm_core::map::seamless::Shadows;
use throng_realm_core::parts::Parts;
use throng_realm_core::pending::Pending;
use throng_runtime::clock::Clock;
use throng_runtime::directory::Node;
use throng_runtime::limits::STOP;
use throng_runtime::metrics::Metrics;
use throng_runtime::outside::Errands;
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, Call, RealmError, Role, Stage, Time};
use throng_store::Tables;

use self::auditor::Auditor;
use self::database::Database;
use self::door::Door;
use self::files::MemoryFiles;
use self::network::Network;
use crate::stepper::Stepper;

pub use self::auditor::{CONSERVATION, DURABILITY, ONE_AVATAR};
pub use self::database::{Snapshot, StoreWeather};
pub use self::journal::{Detail, Journal, Violation};
pub use self::network::BusWeather;

/// The name of the check that seamless maps run as one node would.
pub const SAME_BITS: &str = "same bits";
/// The order of a stop. The `node` service goes last.
const STAGES: [Option<Stage>; 5] =
    [Some(Stage::Door), Some(Stage::Lobby), Some(Stage::World), Some(Stage::Vault), None];

/// A safeguard that the simulated database or bus undoes, to show that the checks notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    /// The database ignores a write's epoch.
    Fencing,
    /// The database forgets the operations that it has done.
    Idempotence,
    /// The bus swallows every write that is sent a second time.
    Resending,
    /// The database keeps what is taken out of a letter, a listing or a bank.
    Escrow,
}

struct Skewed(Arc<Mutex<Time>>, Duration);

impl Clock for Skewed {
    fn now(&self) -> Time {
        *lock(&self.0) + self.1
    }
}

struct Machine {
    parts: Parts,
    door: Option<Arc<Mutex<Door>>>,
    is_alive: bool,
    /// The stages of its stop that have begun, and when the last is given up.
    stopping: Option<(usize, Time)>,
}

/// Processes are known by the order in which they started.
pub struct Rig {
    stepper: Stepper<Network>,
    machines: Vec<Machine>,
    game: Game,
    database: Database,
    shadows: Arc<Shadows>,
    pending: Arc<Pending>,
    journal: Journal,
    random: Rng,
    /// Links keep time by `Instant`. Only differences from this are ever seen.
    origin: Instant,
    began: Time,
}

impl Rig {
    pub fn new(
        game: Game,
        seed: u64,
        journal: Journal,
        sabotage: Option<Sabotage>,
        tables: &[Tables],
    ) -> Result<Self, RealmError> {
        let mut random = Rng::with_seed(seed);
        let database = Database::new(random.fork(), sabotage, tables).map_err(RealmError::new)?;
        let auditor = Auditor::new(database.clone(), journal.clone());
        let mut stepper = Stepper::on(Network::new(auditor, journal.clone(), random.fork(), sabotage));
        let began = stepper.now;
        stepper.wire().clock = database.clock.clone();
        (stepper.wire().began, *lock(&stepper.wire().clock)) = (began, began);
        Ok(Self {
            stepper,
            machines: Vec::new(),
            game,
            database,
            shadows: Arc::default(),
            pending: Pending::new(MemoryFiles::default()),
            journal,
            random,
            origin: Instant::now(),
            began,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.stepper.now - self.began
    }

    pub fn instant(&self) -> Instant {
        self.origin + self.elapsed()
    }

    /// Starts a process whose clock is ahead by `skew`. If its role has no bus, no other may be running.
    pub fn start(
        &mut self,
        services: &ServiceRegistry,
        role: &Role,
        skew: Duration,
    ) -> Result<usize, RealmError> {
        let (plan, outline, index) = (services.read(role)?, role.outline()?, self.machines.len());
        let is_alone = outline.bus.remote().is_none();
        let door = match outline.services.contains_key("gateway") {
            true => Some(Door::new(services.schema(&self.game)?, self.random.u64(..), self.instant())),
            false => None,
        };
        let door = door.map(|door| Arc::new(Mutex::new(door)));
        if is_alone {
            self.database.look::<(i64,)>(throng_store::internal::END_LEASES, []);
        }
        // As a server's, ids say nothing of age.
        let id = if is_alone { 0 } else { (self.random.u64(1..1000) * 1000 + index as u64) * Node::SPACING };
        let clock = Arc::new(Skewed(self.stepper.wire().clock.clone(), skew));
        self.stepper.wire().names.push(role.name().into());
        let process = self.stepper.spawn_as(id, role.name(), skew);
        process.directory.edit(|me| me.door = door.as_ref().map(|_| Endpoint::new(index, Vec::new())));
        let (database, shards) = (Database { is_remote: !is_alone, ..self.database.clone() }, door.clone());
        let parts = Parts {
            game: Arc::new(CurrentGame::new(self.game.clone())),
            runner: process.launcher.clone(),
            clock,
            directory: process.directory.clone(),
            data: Default::default(),
            store: Arc::new(move |_| Ok(Box::new(database.clone()))),
            shards: Arc::new(move |_, _| Ok(Box::new(shards.clone().expect("a gateway has a door")))),
            metrics: Arc::default(),
            shared: Arc::default(),
        };
        parts.shared::<OnceLock<_>>().get_or_init(|| self.shadows.clone());
        parts.shared::<OnceLock<_>>().get_or_init(|| self.pending.clone());
        let machine = self.machines.push_mut(Machine { parts, door, is_alive: true, stopping: None });
        let seed = std::array::from_fn(|_| self.random.u8(..));
        assembly::start(plan, &machine.parts, seed, Box::new(|cause| panic!("{cause}")))?;
        Ok(index)
    }

    pub fn is_alive(&self, process: usize) -> bool {
        self.machines[process].is_alive
    }

    /// As `kill -9` does. Its clients hear nothing of it.
    pub fn kill(&mut self, process: usize) {
        self.stepper.kill(process);
        self.stepper.processes[process].frozen = true;
        let machine = &mut self.machines[process];
        (machine.is_alive, machine.stopping) = (false, None);
        machine.door.iter().for_each(|door| lock(door).is_open = false);
    }

    /// As SIGTERM does.
    pub fn stop(&mut self, process: usize) {
        let machine = &mut self.machines[process];
        if machine.is_alive && machine.stopping.is_none() {
            machine.parts.directory.wind_down();
            machine.stopping = Some((0, self.stepper.now));
        }
    }

    pub fn pause(&mut self, process: usize, paused: bool) {
        self.stepper.processes[process].frozen = paused || !self.is_alive(process);
    }

    /// Tells a process whether it has the bus. [`BusWeather::cuts`] decides what reaches it.
    pub fn set_connected(&mut self, process: usize, connected: bool) {
        let directory = &self.machines[process].parts.directory;
        if !directory.is_alone() && directory.is_connected() != connected {
            directory.set_connected(connected);
            self.stepper.wake(process, "node");
        }
    }

    pub fn set_weather(&mut self, bus: BusWeather, store: StoreWeather) {
        (self.stepper.wire().weather, lock(&self.database.disk).weather) = (bus, store);
    }

    /// The processes that take clients.
    pub fn doors(&self) -> Vec<usize> {
        let is_open = |&index: &usize| self.machines[index].door.as_ref().is_some_and(|it| lock(it).is_open);
        (0..self.machines.len()).filter(is_open).collect()
    }

    /// A client's link to the process that an [`Endpoint`] names by its number. A dead one never answers.
    pub fn connect(&self, process: usize, conditions: Conditions) -> Option<(Memory, Link)> {
        let door = self.machines.get(process)?.door.as_ref()?;
        Some(lock(door).links.connect(self.instant(), conditions))
    }

    /// Lets the shells read and write once, and then runs the services for a time.
    pub fn advance(&mut self, span: Duration) {
        let instant = self.instant();
        for index in 0..self.machines.len() {
            if !self.stepper.processes[index].frozen {
                self.go_on_stopping(index);
                if self.machines[index].door.as_ref().is_some_and(|door| lock(door).serve(instant)) {
                    self.stepper.wake(index, "gateway");
                }
            }
        }
        self.stepper.run(self.stepper.now + span, |_| false);
        *lock(&self.stepper.wire().clock) = self.stepper.now;
        self.journal.turn(self.elapsed(), &Arc::default());
        self.stepper.wire().auditor.catch_up();
        self.shadows.difference().into_iter().for_each(|it| self.journal.violate(SAME_BITS, it));
    }

    fn go_on_stopping(&mut self, index: usize) {
        let Some((begun, patience)) = self.machines[index].stopping else { return };
        let (process, now) = (&self.stepper.processes[index], self.stepper.now);
        let node = process.directory.node_service();
        let of = |stage: Option<Stage>| {
            process.services().filter(move |it| (it.address() != node).then_some(it.stage()) == stage)
        };
        if now < patience && of(STAGES[begun - 1]).next().is_some() {
            return;
        }
        let Some(&stage) = STAGES.get(begun) else { return self.kill(index) };
        of(stage).for_each(|service| process.launcher.retire(service.address()));
        self.machines[index].stopping = Some((begun + 1, now + STOP));
    }

    /// Calls as the console of some running process does, and waits for no answer.
    fn operate<C: Call>(&mut self, order: impl FnOnce(&Parts) -> Option<(Address, C)>) {
        let running = (0..self.machines.len()).filter(|&index| !self.stepper.processes[index].frozen);
        let Some(index) = self.random.choice(Vec::from_iter(running)) else { return };
        let parts = &self.machines[index].parts;
        if let Some((to, call)) = order(parts) {
            drop(parts.shared::<Errands>().call(to, call, CONSOLE_CALL));
            self.stepper.wake(index, "node");
        }
    }

    pub fn grant(&mut self, name: &str, asset: &str, amount: i64) {
        let mut alive = self.machines.iter().filter(|it| it.is_alive);
        let found = alive.find_map(|it| it.parts.directory.avatar_named(name));
        self.operate(|_| {
            let it = found?;
            let grant =
                Grant { character: it.character, asset: asset.into(), amount, reason: "grant".into() };
            Some((Address::map(it.instance), grant))
        });
    }

    /// Has some store service run a request.
    pub fn ask_store<R: throng_store::Request>(&mut self, request: R) {
        self.operate(|_| Some((Address::any("store"), request)));
    }

    pub fn teleport(&mut self, name: &str, map: &str) {
        let teleport = Teleport { name: name.into(), map: map.into(), channel: None, at: None };
        self.operate(|_| Some((Address::BALANCER, teleport)));
    }

    pub fn drain(&mut self, host: &str) {
        self.operate(|_| Some((Address::BALANCER, Drain { host: host.into(), drain: true })));
    }

    /// Rules that have failed, in all processes that there were.
    pub fn rule_faults(&self) -> u64 {
        self.total(|metrics| &metrics.faults)
    }

    /// Requests whose own SQL or code has failed, in all processes that there were.
    pub fn request_errors(&self) -> u64 {
        self.total(|metrics| &metrics.store_mistakes)
    }

    /// Clients that the running balancers have in line.
    pub fn waiting(&self) -> u64 {
        let balancing =
            self.machines.iter().filter(|it| it.is_alive && it.parts.directory.here("balancer").is_some());
        balancing.map(|machine| machine.parts.metrics.queue_waiting.get() as u64).sum()
    }

    fn total(&self, count: impl Fn(&Metrics) -> &throng_runtime::Counter) -> u64 {
        self.machines.iter().map(|machine| count(&machine.parts.metrics).get() as u64).sum()
    }

    /// What the realm did and suffered, by name.
    pub fn tally(&mut self) -> Vec<(&'static str, u64)> {
        let [logins, redirects, saves, fenced, retries] = [
            self.total(|it| &it.logins),
            self.total(|it| &it.redirects),
            self.total(|it| &it.saves),
            self.total(|it| &it.store_fenced),
            self.total(|it| &it.store_retries),
        ];
        let seamless = [
            ("hashes_compared", self.shadows.audits()),
            ("migrations", self.total(|it| &it.migrations)),
            ("regions_rebuilt", self.total(|it| &it.rebuilds)),
            ("coordinators_replaced", self.total(|it| &it.takeovers)),
            ("seamless_maps_lost", self.total(|it| &it.maps_lost)),
        ];
        let (network, disk) = (self.stepper.wire(), lock(&self.database.disk));
        let plain = [
            ("logins", logins),
            ("redirects", redirects),
            ("saves", saves),
            ("operations", network.auditor.operations()),
            ("trades", network.auditor.trades),
            ("writes_fenced", fenced),
            ("writes_resent", retries),
            ("messages", network.messages),
            ("messages_lost", network.lost),
            ("messages_duplicated", network.duplicated),
            ("transactions_undone", disk.failed),
            ("commits_in_doubt", disk.doubted),
        ];
        [&plain[..], &seamless].concat()
    }
}
