//! A cluster on the virtual clock: a store, two hubs, two fronts and some hosts, and players who follow
//! redirects as a client library does.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_faults::stepper::Stepper;
use throng_net::shard::{ClientId, Command, InstanceId, Report};
use throng_net::wire::{Credentials, Endpoint, Login, Reason};
use throng_realm_core::assembly::{self};
use throng_realm_core::balancer::operations::{Find, Found, Overview, Survey};
use throng_realm_core::current_game::CurrentGame;
use throng_realm_core::map::seamless::Shadows;
use throng_realm_core::messages::{Roster, Rosters};
use throng_realm_core::parts::{Parts, Shared};
use throng_runtime::clock::Clock;
use throng_runtime::metrics::Metrics;
use throng_runtime::outside::Errands;
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, Call, Context, Message, Module, Role, Routes, Service, Stage, Time};
use throng_schema::{Delivery, EntityId, Schema, Tick, record};
use throng_sim::rules::Purse;
use throng_sim::{Assets, Game, Plugins, Registry};
use throng_store::internal::Sqlite;

use super::shell::{Client, Shell};

record! {
    #[derive(Serialize, Deserialize)]
    pub(super) struct Warp { pub(super) map: String, pub(super) at: Option<glam::Vec3> }
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Brawl {}
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Blow {}
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Cheat {}
}

fn tricks(registry: &mut Registry) {
    registry.command::<Warp>("warp", Delivery::Stream);
    registry.on_command::<Warp, &Purse>("warp_at_will", |turn, Warp { map, at }, _| {
        turn.travel(&map, at);
        Ok(())
    });
    registry.attack_event::<Blow>("blow");
    registry.command::<Brawl>("brawl", Delivery::Stream);
    registry.on_command::<Brawl, &Purse>("brawl_at_will", |turn, _, _| {
        turn.emit(&Blow {}, None);
        Ok(())
    });
    registry.command::<Cheat>("cheat", Delivery::Stream);
    registry.on_command::<Cheat, &Purse>("cheat_at_will", |turn, _, _| {
        turn.suspect("too fast");
        Ok(())
    });
}

pub(super) fn plugins() -> Plugins {
    Plugins::stock().with(tricks).with(super::plugin::rules)
}

static GAME: LazyLock<(Game, Arc<Schema>)> = LazyLock::new(|| {
    let game = Game::load(plugins(), assets("")).unwrap();
    (game.clone(), throng_realm::schema(&game).unwrap())
});

/// The game, with more content.
pub(super) fn game(addition: &str) -> Game {
    GAME.0.reload(assets(addition)).unwrap()
}

/// The game, with another mesh in this file.
pub(super) fn game_with_mesh(file: &str, mesh: &str) -> Game {
    let mut assets = assets("");
    assets.insert(file, mesh.to_owned());
    GAME.0.reload(assets).unwrap()
}

/// The starting map `town` and the map `field` have channels of four. `lair` is a group's, and `cell` is
/// personal. `wide` is seamless, and so is `narrow`, which is one cell.
fn assets(addition: &str) -> Assets {
    let mut assets = Assets::from_files(throng_assets::files());
    let (_, realm) = throng_assets::files().into_iter().find(|file| file.0 == "content/realm.toml").unwrap();
    let realm = str::from_utf8(realm).unwrap().replace("\"meadow\"", "'town'");
    assets.insert("content/realm.toml", realm.replace("tick_hz = 30", "tick_hz = 10"));
    assets.insert("maps/yard.obj", "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n");
    let more = "[map.town]\nmesh = 'maps/yard.obj'\nplayer_limit = 4\nentry = [0, 0, 0]\nentry_radius = 3\n\
        [map.field]\nextends = 'town'\n[map.lair]\nextends = 'town'\nplayer_limit = 3\nopen = false\n\
        [map.cell]\nextends = 'town'\nplayer_limit = 1\n[map.ruin]\nmesh = 'maps/wall.obj'\n\
        [avatar.warden]\nextends = 'mage'\nlisted = false\n";
    assets.insert("maps/wall.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n");
    assets.insert("content/more.toml", more);
    assets.insert("maps/wide.obj", "v -152 0 -152\nv -152 0 152\nv 152 0 152\nv 152 0 -152\nf 1 2 3 4\n");
    let seamless = "[map.wide]\nmesh = 'maps/wide.obj'\nnodes = 4\ncell_size = 38\ninteraction_range = 25\n\
        inner_radius = 50\nouter_radius = 60\nentry = [0, 0, 0]\nentry_radius = 10\nagent = { voxel_width = 1 }\n\
        [spawn.strays]\nmap = 'wide'\nmob = 'dog'\nat = [10, 0, 10]\nradius = 25\ncount = 30\nrespawn = 1\n\
        [map.narrow]\nextends = 'town'\nnodes = 2\nplayer_limit = 50\n";
    assets.insert("content/seamless.toml", format!("{seamless}{addition}"));
    assets
}

/// Each reading in one instant is later than the last, by how slow the process is.
#[derive(Default)]
struct Sluggish(Mutex<(Time, Duration)>);

impl Clock for Sluggish {
    fn now(&self) -> Time {
        let (now, step) = &mut *lock(&self.0);
        *now = *now + *step;
        *now
    }

    fn lap(&self) -> Time {
        lock(&self.0).0
    }
}

/// Says rosters as the party service does.
struct Crier(Arc<Mutex<Vec<Roster>>>);

impl Module for Crier {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let copy = |it: &Roster| Roster { group: it.group, members: it.members.clone() };
        cx.send(Address::BALANCER, Rosters(lock(&self.0).iter().map(copy).collect()));
        Some(cx.now + Duration::from_secs(1))
    }
}

struct Machine {
    name: String,
    shell: Arc<Mutex<Shell>>,
    clock: Arc<Sluggish>,
    shared: Arc<Shared>,
    metrics: Arc<Metrics>,
    game: Arc<CurrentGame>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Player(usize);

pub(super) struct Fleet {
    pub(super) stepper: Stepper,
    settings: Vec<String>,
    machines: Vec<Machine>,
    /// Each one's connections, oldest first.
    players: Vec<Vec<(usize, ClientId)>>,
    rosters: Arc<Mutex<Vec<Roster>>>,
    pub(super) follows_redirects: bool,
    /// Where the next logins come from.
    pub(super) address: SocketAddr,
    pub(super) shadows: Arc<Shadows>,
    database: Arc<Mutex<Sqlite>>,
    pub(super) folder: tempfile::TempDir,
}

impl Fleet {
    /// Each setting is as `--set` takes it.
    pub(super) fn new(hosts: usize, settings: &[&str]) -> Self {
        let settings = ["account.guests=true"].iter().chain(settings).map(|it| it.to_string()).collect();
        let (machines, players, rosters) = Default::default();
        let (address, folder) = (([127, 0, 0, 1], 1).into(), tempfile::tempdir().unwrap());
        let mut fleet = Self {
            stepper: Stepper::default(),
            settings,
            machines,
            players,
            rosters,
            follows_redirects: true,
            address,
            shadows: Arc::default(),
            database: Arc::new(Mutex::new(
                Sqlite::open_with(
                    &folder.path().join("realm.db"),
                    throng_realm::Services::stock().all_tables(),
                )
                .unwrap(),
            )),
            folder,
        };
        ["store", "front0", "front1", "hub0", "hub1"].into_iter().for_each(|name| fleet.start(name));
        (0..hosts).for_each(|index| fleet.start(&format!("host{index}")));
        let crier =
            Service::new(Address::single("crier"), Stage::Lobby, [0; 32]).with(Crier(fleet.rosters.clone()));
        fleet.stepper.processes[0].launcher.start(crier).unwrap();
        fleet.run(3.0);
        fleet
    }

    /// Its name, without the number, is its role.
    pub(super) fn start(&mut self, name: &str) {
        self.start_measured(name, None);
    }

    /// With a `saturation`, its gateway reports a load, which so many players would make full.
    pub(super) fn start_measured(&mut self, name: &str, saturation: Option<usize>) {
        let services: &[&str] = match name.trim_end_matches(char::is_numeric) {
            "front" => &["account", "gateway"],
            "hub" => &["balancer"],
            "host" => &["host", "gateway"],
            "bare" => &["host"],
            _ => &["store"],
        };
        let services: String = services.iter().map(|kind| format!("[services.{kind}]\n")).collect();
        let text = format!("version = 1\n[bus]\nurl = 'nats://127.0.0.1:1'\n{services}");
        let mut role = Role::parse(name, text.as_bytes()).unwrap();
        for (key, value) in self.settings.iter().map(|setting| setting.split_once('=').unwrap()) {
            role.set("a test", key, value);
        }
        let (index, process) = (self.machines.len(), self.stepper.spawn(name));
        process.directory.edit(|me| me.door = Some(Endpoint::new(index, Vec::new())));
        let (shell, clock, shared, metrics) = Default::default();
        let game = Arc::new(CurrentGame::new(GAME.0.clone()));
        let machine =
            self.machines.push_mut(Machine { name: name.into(), shell, clock, shared, metrics, game });
        lock(&machine.shell).saturation = saturation;
        // Its audits would disturb a recording's.
        if !self.settings.iter().any(|setting| setting.starts_with("host.record")) {
            machine.shared.get::<OnceLock<_>>().get_or_init(|| self.shadows.clone());
        }
        let (database, shell) = (self.database.clone(), machine.shell.clone());
        let parts = Parts {
            game: machine.game.clone(),
            runner: process.launcher.clone(),
            clock: machine.clock.clone(),
            directory: process.directory.clone(),
            data: self.folder.path().into(),
            store: Arc::new(move |_| Ok(Box::new(database.clone()))),
            shards: Arc::new(move |_, _| Ok(Box::new(shell.clone()))),
            metrics: machine.metrics.clone(),
            shared: machine.shared.clone(),
        };
        let plan = super::plugin::services(&GAME.0).read(&role).unwrap();
        assembly::start(plan, &parts, [index as u8; 32], Box::new(|cause| panic!("{cause}"))).unwrap();
    }

    fn index(&self, name: &str) -> usize {
        self.machines.iter().rposition(|machine| machine.name == name).unwrap()
    }

    /// Its clients hear nothing of it.
    pub(super) fn kill(&mut self, name: &str) {
        self.stepper.kill(self.index(name));
    }

    /// As SIGTERM does.
    pub(super) fn stop(&mut self, name: &str) {
        let index = self.index(name);
        self.stepper.processes[index].directory.wind_down();
        for stage in [Stage::Door, Stage::Lobby, Stage::World, Stage::Vault] {
            while self.stepper.stop(index, stage) {
                self.run(0.1);
            }
        }
    }

    pub(super) fn freeze(&mut self, name: &str, frozen: bool) {
        let index = self.index(name);
        self.stepper.processes[index].frozen = frozen;
    }

    pub(super) fn slow_down(&self, name: &str, tick_ms: u64) {
        lock(&self.machines[self.index(name)].clock.0).1 = Duration::from_millis(tick_ms);
    }

    /// As a reload that has reached this process.
    pub(super) fn give(&self, name: &str, game: Game) {
        self.machines[self.index(name)].game.set(game);
    }

    /// The times that shells have been told to shed detail.
    pub(super) fn sheddings(&self) -> usize {
        self.machines.iter().map(|machine| lock(&machine.shell).sheddings).sum()
    }

    /// That shells have been given, which is how they get over a gap.
    pub(super) fn keyframes(&self) -> usize {
        self.machines.iter().map(|machine| lock(&machine.shell).keyframes).sum()
    }

    /// The last that its shell has.
    pub(super) fn tick(&self, player: Player) -> Option<Tick> {
        let instance = self.connections(player).next_back()?.seat?.0;
        lock(self.shell(player).0).mirrors[&instance].tick
    }

    /// Of all that its shell holds of its map.
    pub(super) fn positions(&self, player: Player) -> BTreeMap<EntityId, glam::Vec3> {
        let (instance, shell) = (self.seat(player).0, lock(self.shell(player).0));
        shell.mirrors[&instance].entities.iter().map(|(id, entity)| (*id, entity.position)).collect()
    }

    pub(super) fn metrics(&self, name: &str) -> &Metrics {
        &self.machines[self.index(name)].metrics
    }

    /// Plays the clients' part between two rounds.
    fn serve(&mut self) {
        for connections in self.players.iter_mut().filter(|_| self.follows_redirects) {
            let &(machine, client) = connections.last().unwrap();
            let redirect = lock(&self.machines[machine].shell).clients[&client].redirect.clone();
            if let Some((to, ticket)) = redirect {
                let (to, login) =
                    (to.quic.parse::<usize>().unwrap(), Login::new(Credentials::Ticket(ticket)));
                connections.push((to, lock(&self.machines[to].shell).connect(login)));
            }
        }
    }

    fn advance(&mut self, seconds: f64, mut done: impl FnMut(&Self) -> bool) -> bool {
        let mut stepper = std::mem::take(&mut self.stepper);
        let happened = stepper.run(stepper.now + Duration::from_secs_f64(seconds), |stepper| {
            self.serve();
            self.machines.iter().for_each(|machine| lock(&machine.clock.0).0 = stepper.now);
            let stirred =
                self.machines.iter().enumerate().filter(|(_, it)| !lock(&it.shell).reports.is_empty());
            stirred.for_each(|(index, _)| stepper.wake(index, "gateway"));
            done(self)
        });
        self.stepper = stepper;
        happened
    }

    pub(super) fn run(&mut self, seconds: f64) {
        self.advance(seconds, |_| false);
    }

    #[track_caller]
    pub(super) fn until(&mut self, seconds: f64, done: impl FnMut(&Self) -> bool) {
        assert!(self.advance(seconds, done), "it did not happen within {seconds} s");
    }

    /// Asks the balancer, as the console does.
    #[track_caller]
    pub(super) fn call<C: Call>(&mut self, call: C) -> C::Answer {
        self.call_at(Address::BALANCER, call)
    }

    #[track_caller]
    pub(super) fn call_at<C: Call>(&mut self, to: Address, call: C) -> C::Answer {
        let errands = self.machines[0].shared.get::<Errands>();
        let mut answered = errands.call(to, call, Duration::from_secs(30));
        self.stepper.wake(0, "node");
        self.until(31.0, |_| !answered.is_empty());
        answered.try_recv().unwrap().unwrap()
    }

    pub(super) fn survey(&mut self) -> Overview {
        self.call(Survey).unwrap()
    }

    pub(super) fn find(&mut self, player: Player) -> Found {
        self.call(Find { name: self.name(player) }).unwrap()
    }

    pub(super) fn party(&mut self, party: u64, members: &[Player]) {
        let members = members.iter().map(|&member| self.find(member).character).collect();
        lock(&self.rosters).retain(|roster| roster.group != party);
        lock(&self.rosters).push(Roster { group: party, members });
        self.run(1.0);
    }

    pub(super) fn connect_at(&mut self, name: &str, login: Login) -> Player {
        let machine = self.index(name);
        self.players
            .push(vec![(machine, lock(&self.machines[machine].shell).connect_from(login, self.address))]);
        Player(self.players.len() - 1)
    }

    /// At each front in turn.
    pub(super) fn connect(&mut self, login: Login) -> Player {
        self.connect_at(["front0", "front1"][self.players.len() % 2], login)
    }

    /// Waits until it plays, waits in the queue or is closed.
    #[track_caller]
    pub(super) fn log_in(&mut self, login: Login) -> Player {
        let player = self.connect(login);
        let waits = |fleet: &Self| fleet.last::<throng_realm_core::gateway::InQueue>(player).is_some();
        self.until(10.0, |fleet| fleet.is_playing(player) || fleet.closed(player).is_some() || waits(fleet));
        player
    }

    #[track_caller]
    pub(super) fn guests(&mut self, count: usize) -> Vec<Player> {
        (0..count).map(|_| self.log_in(Login::new(Credentials::Guest))).collect()
    }

    #[track_caller]
    pub(super) fn guest(&mut self) -> Player {
        self.guests(1)[0]
    }

    #[track_caller]
    pub(super) fn refusal(&mut self, login: Login) -> (Reason, String) {
        let player = self.log_in(login);
        self.closed(player).expect("it was let in")
    }

    /// The login with which a guest comes back.
    pub(super) fn again(&self, player: Player) -> Login {
        Login::new(Credentials::Token(self.connections(player).find_map(|it| it.token).unwrap()))
    }

    fn shell(&self, player: Player) -> (&Mutex<Shell>, ClientId) {
        let &(machine, client) = self.players[player.0].last().unwrap();
        (&self.machines[machine].shell, client)
    }

    pub(super) fn connections(&self, player: Player) -> impl DoubleEndedIterator<Item = Client> {
        self.players[player.0]
            .iter()
            .map(|(machine, id)| lock(&self.machines[*machine].shell).clients[id].clone())
    }

    /// The process to which it is connected.
    pub(super) fn host(&self, player: Player) -> String {
        self.machines[self.players[player.0].last().unwrap().0].name.clone()
    }

    pub(super) fn name(&self, player: Player) -> String {
        self.connections(player).find_map(|it| it.name).unwrap()
    }

    pub(super) fn closed(&self, player: Player) -> Option<(Reason, String)> {
        let (shell, client) = self.shell(player);
        lock(shell).clients[&client].closed.clone()
    }

    pub(super) fn close(&mut self, player: Player, reason: Reason) {
        let (shell, client) = self.shell(player);
        lock(shell).close(client, reason, "");
    }

    pub(super) fn position(&self, player: Player) -> Option<glam::Vec3> {
        let (shell, client) = self.shell(player);
        lock(shell).avatar(client).map(|avatar| avatar.position)
    }

    pub(super) fn is_playing(&self, player: Player) -> bool {
        self.position(player).is_some()
    }

    pub(super) fn kind(&self, player: Player) -> String {
        let ((shell, client), field) = (self.shell(player), GAME.1.field("identity.kind").unwrap());
        postcard::from_bytes(&lock(shell).avatar(client).unwrap().fields[&field]).unwrap()
    }

    #[track_caller]
    pub(super) fn seat(&self, player: Player) -> (InstanceId, EntityId) {
        self.connections(player).next_back().unwrap().seat.expect("it is on no map")
    }

    /// Its map and its channel.
    #[track_caller]
    pub(super) fn place(&self, player: Player) -> (String, u32) {
        assert!(self.is_playing(player), "it is on no map: {:?}", self.closed(player));
        self.last::<throng_realm_core::gateway::InChannel>(player).map(|it| (it.map, it.channel)).unwrap()
    }

    pub(super) fn events<E: Message>(&self, player: Player) -> Vec<E> {
        let kind = GAME.1.event(E::NAME).unwrap();
        let events = self.connections(player).flat_map(|it| it.events).filter(|event| event.0 == kind);
        events.map(|(_, payload)| throng_schema::decode(&payload).unwrap()).collect()
    }

    pub(super) fn last<E: Message>(&self, player: Player) -> Option<E> {
        self.events(player).pop()
    }

    /// Sends a command to the realm, and leaves time for the answer.
    pub(super) fn ask<C: Message>(&mut self, player: Player, command: &C) {
        let ((shell, client), payload) = (self.shell(player), throng_schema::encode(command));
        lock(shell).reports.push(Report::Request {
            client,
            command: GAME.1.command(C::NAME).unwrap(),
            payload,
        });
        self.run(0.0);
    }

    /// Sends `warp`, `brawl` or `cheat` to its avatar.
    pub(super) fn act(&mut self, player: Player, name: &str, value: &impl Serialize) {
        let ((instance, avatar), payload) = (self.seat(player), throng_schema::encode(value));
        let commands = vec![Command { avatar, command: GAME.1.command(name).unwrap(), payload }];
        lock(self.shell(player).0).reports.push(Report::Commands { instance, commands });
    }

    /// Takes a portal, and leaves time to arrive.
    pub(super) fn warp(&mut self, player: Player, map: &str) {
        self.act(player, "warp", &Warp { map: map.into(), at: None });
        self.run(1.0);
    }

    /// Why its latest command was denied.
    pub(super) fn denial(&self, player: Player) -> String {
        self.last::<throng_realm_core::player::Denied>(player).expect("nothing was denied").reason
    }

    /// Characters that the hosts hold.
    pub(super) fn avatars(&self) -> i64 {
        self.machines.iter().map(|machine| machine.metrics.players.get()).sum()
    }
}
