//! A whole realm on one thread and a virtual clock. Every message is encoded as if it left the
//! process, the bus and the store can be made to fail, and the test plays the shell.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use throng_net::shard::{ClientId, Command, InstanceId, Report};
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::assembly::{self};
use throng_realm_core::current_game::CurrentGame;
use throng_realm_core::parts::Parts;
use throng_runtime::bus::{Body, Bus, Envelope, Subject};
use throng_runtime::clock::Clock;
use throng_runtime::directory::{Directory, Node};
use throng_runtime::metrics::Metrics;
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, BusError, Call, Role, Service, Stage, Time};
use throng_schema::EntityId;
use throng_sim::Game;
use throng_store::StoreError;
use throng_store::internal::{Failure, Field, Sqlite, Store, Trouble};

use super::game::game;
use super::shell::{Client, Shell};

/// Rounds of mail in one instant. More can only be a loop.
const ROUNDS: usize = 20_000;
pub(super) const GATEWAY: Address = Address::new("gateway", 0);

pub(super) fn local_role_text() -> String {
    let (_, bytes) = throng_assets::files().into_iter().find(|file| file.0 == "roles/local.toml").unwrap();
    std::str::from_utf8(bytes).unwrap().replace("\r\n", "\n")
}

#[derive(Default)]
struct Starting(Mutex<Vec<Service>>);

impl Runner for Starting {
    fn start(&self, service: Service) -> std::io::Result<()> {
        lock(&self.0).push(service);
        Ok(())
    }

    fn retire(&self, address: Address) {
        panic!("{address} has no rival in a realm of one process");
    }
}

/// A database that outlives the realms which use it.
#[derive(Clone)]
pub(super) struct Disk {
    folder: Arc<tempfile::TempDir>,
    pub(super) broken: Arc<Mutex<bool>>,
    pub(super) commits: Arc<Mutex<usize>>,
}

impl Disk {
    fn new() -> Self {
        Self {
            folder: Arc::new(tempfile::tempdir().unwrap()),
            broken: Arc::default(),
            commits: Arc::default(),
        }
    }

    pub(super) fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("realm.db")
    }
}

struct Mounted(Sqlite, Disk);

impl Store for Mounted {
    fn begin(&mut self, alone: bool) -> Result<(), Failure> {
        if *lock(&self.1.broken) {
            return Err(Failure(Trouble::Outage, StoreError("the disk is broken".into())));
        }
        *lock(&self.1.commits) += 1;
        self.0.begin(alone)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        self.0.execute(sql, values)
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        self.0.fetch(sql, values)
    }
}

type Loses = Box<dyn FnMut(&Envelope) -> bool>;

struct Post {
    mail: RefCell<BTreeMap<Address, Vec<Envelope>>>,
    loses: RefCell<Option<Loses>>,
    lost: RefCell<Vec<Envelope>>,
    directory: Arc<Directory>,
}

impl Bus for Post {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        let mut mail = self.mail.borrow_mut();
        let mailbox = mail.get_mut(&envelope.to).ok_or(BusError::Absent)?;
        if self.loses.borrow_mut().as_mut().is_some_and(|loses| loses(&envelope)) {
            self.lost.borrow_mut().push(envelope);
        } else {
            mailbox.push(Envelope { body: envelope.body.encoded(), ..envelope });
        }
        Ok(())
    }

    fn directory(&self) -> &Directory {
        &self.directory
    }
}

pub(super) struct World {
    game: Game,
    role: Role,
    clock: Arc<Mutex<Time>>,
    starting: Arc<Starting>,
    /// Each with the time at which it wants to run.
    services: BTreeMap<Address, (Service, Option<Time>)>,
    post: Post,
    pub(super) shell: Arc<Mutex<Shell>>,
    /// A service that gets no turn, as if its process were suspended.
    pub(super) frozen: Option<Address>,
    pub(super) deaths: Vec<Address>,
    pub(super) disk: Disk,
    pub(super) metrics: Arc<Metrics>,
}

impl World {
    pub(super) fn new() -> Self {
        Self::with(&[])
    }

    /// Each setting is as `--set` takes it.
    pub(super) fn with(settings: &[&str]) -> Self {
        Self::of(game(), settings)
    }

    pub(super) fn of(game: Game, settings: &[&str]) -> Self {
        let mut role = Role::parse("local.toml", local_role_text().as_bytes()).unwrap();
        for (key, value) in settings.iter().map(|setting| setting.split_once('=').unwrap()) {
            role.set("a test", key, value);
        }
        Self::start(game, role, Time(Duration::from_secs(1_000_000)), Disk::new())
    }

    fn start(game: Game, role: Role, now: Time, disk: Disk) -> Self {
        let directory = Arc::new(Directory::new(Node::new(0, "test", "local", now)));
        let world = Self {
            game: game.clone(),
            role,
            clock: Arc::new(Mutex::new(now)),
            starting: Arc::default(),
            services: BTreeMap::new(),
            post: Post {
                mail: RefCell::default(),
                loses: RefCell::default(),
                lost: RefCell::default(),
                directory: directory.clone(),
            },
            shell: Arc::default(),
            frozen: None,
            deaths: Vec::new(),
            disk,
            metrics: Arc::default(),
        };
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&now.millis().to_le_bytes());
        let (disk, shell) = (world.disk.clone(), world.shell.clone());
        let tables = super::plugin::services(&game).all_tables().to_vec();
        let parts = Parts {
            game: Arc::new(CurrentGame::new(game.clone())),
            runner: world.starting.clone(),
            clock: world.clock.clone(),
            directory,
            data: disk.folder.path().into(),
            store: Arc::new(move |_| {
                Ok(Box::new(Mounted(Sqlite::open_with(&disk.path(), &tables).unwrap(), disk.clone())))
            }),
            shards: Arc::new(move |_, _| Ok(Box::new(shell.clone()))),
            metrics: world.metrics.clone(),
            shared: Arc::default(),
        };
        assembly::start(
            super::plugin::services(&game).read(&world.role).unwrap(),
            &parts,
            seed,
            Box::new(|cause| panic!("{cause}")),
        )
        .unwrap();
        world
    }

    /// Drops every service where it stands, and starts the realm again on the same database.
    pub(super) fn restart(self) -> Self {
        let (game, role, now, disk) = (self.game.clone(), self.role.clone(), self.now(), self.disk.clone());
        drop(self);
        Self::start(game, role, now + Duration::from_millis(1), disk)
    }

    pub(super) fn directory(&self) -> &Directory {
        &self.post.directory
    }

    pub(super) fn stop(&mut self) {
        self.post.directory.wind_down();
        for stage in [Stage::Door, Stage::Lobby, Stage::World, Stage::Vault] {
            let now = self.now();
            for (service, wanted) in self.services.values_mut().filter(|it| it.0.stage() == stage) {
                service.stop(now, &self.post);
                *wanted = Some(now);
            }
            self.until(30.0, |world| world.services.values().all(|it| it.0.stage() != stage));
        }
    }

    pub(super) fn kill(&mut self, address: Address) {
        self.services.remove(&address).unwrap();
        self.post.mail.borrow_mut().remove(&address);
        let death = self.deaths.contains(&address).then(|| "a panic".into());
        self.post.directory.ended(address, death);
        let _ = self.post.send(Envelope::nudge(self.post.directory.node_service()));
    }

    pub(super) fn lose(&self, loses: impl FnMut(&Envelope) -> bool + 'static) {
        *self.post.loses.borrow_mut() = Some(Box::new(loses));
    }

    /// One of the lost messages turns up after all. Returns whether there was one.
    pub(super) fn deliver_late(&self, which: usize) -> bool {
        let mut lost = self.post.lost.borrow_mut();
        let Some(index) = which.checked_rem(lost.len()) else { return false };
        let envelope = lost.remove(index);
        self.post.mail.borrow_mut().entry(envelope.to).and_modify(|mailbox| mailbox.push(envelope));
        true
    }

    /// Answers the lost calls in their callees' place, and returns how many.
    pub(super) fn answer_lost<T: throng_runtime::Value>(&self, answer: impl Fn() -> T) -> usize {
        let lost = self.post.lost.take().into_iter().filter_map(|Envelope { from, to, subject, .. }| {
            let Subject::Call(_, call) = subject else { return None };
            Some(Envelope { from: to, to: from, subject: Subject::Answer(call), body: Body::new(answer()) })
        });
        lost.map(|answer| self.post.send(answer).unwrap()).count()
    }

    /// Calls a service as the console does, and runs until it answers.
    #[track_caller]
    pub(super) fn call<C: Call>(&mut self, to: Address, call: C) -> C::Answer {
        let (from, subject) = (Address::new("test", 0), Subject::Call(C::NAME.into(), 0));
        self.post.mail.borrow_mut().insert(from, Vec::new());
        self.post.send(Envelope { from, to, subject, body: Body::new(call) }).unwrap();
        self.until(60.0, |world| !world.post.mail.borrow()[&from].is_empty());
        self.post.mail.borrow_mut().remove(&from).unwrap().remove(0).body.open().unwrap()
    }

    pub(super) fn now(&self) -> Time {
        self.clock.now()
    }

    /// When a service next wants to run by itself.
    pub(super) fn next_wake(&self) -> Option<Time> {
        self.services.iter().filter(|it| Some(*it.0) != self.frozen).filter_map(|it| it.1.1).min()
    }

    /// Gives a turn to each service that has a reason to run. Returns whether any had.
    fn round(&mut self) -> bool {
        let now = self.now();
        let mut ran = false;
        for address in std::iter::once(GATEWAY).chain(self.services.keys().copied()).collect::<Vec<_>>() {
            for service in lock(&self.starting.0).drain(..) {
                if !service.private {
                    self.post.directory.started(service.address());
                }
                self.post.mail.borrow_mut().insert(service.address(), Vec::new());
                self.services.insert(service.address(), (service, Some(now)));
            }
            let Some((service, wanted)) =
                self.services.get_mut(&address).filter(|_| self.frozen != Some(address))
            else {
                continue;
            };
            let mail = std::mem::take(self.post.mail.borrow_mut().get_mut(&address).unwrap());
            let stirred = address.kind() == "gateway" && !lock(&self.shell).reports.is_empty();
            if mail.is_empty() && !stirred && wanted.is_none_or(|wanted| wanted > now) {
                continue;
            }
            ran = true;
            let frame = catch_unwind(AssertUnwindSafe(|| service.frame(now, &self.post, mail.into_iter())));
            *wanted = frame.unwrap_or_else(|_| {
                self.deaths.push(address);
                service.stop(now, &self.post);
                Some(now)
            });
            if service.is_over() {
                self.kill(address);
            }
        }
        ran || !lock(&self.starting.0).is_empty()
    }

    fn advance(&mut self, seconds: f64, done: impl Fn(&Self) -> bool) -> bool {
        let end = self.now() + Duration::from_secs_f64(seconds);
        let mut rounds = 0;
        while !done(self) {
            if self.round() {
                rounds += 1;
                let mail = self.post.mail.borrow();
                let subjects = || mail.values().flatten().map(|it| (it.to, &it.subject)).collect::<Vec<_>>();
                assert!(rounds < ROUNDS, "the services spin, and no time passes: {:?}", subjects());
                continue;
            }
            rounds = 0;
            if self.now() == end {
                return false;
            }
            *lock(&self.clock) = self.next_wake().map_or(end, |wake| wake.min(end));
        }
        true
    }

    pub(super) fn run(&mut self, seconds: f64) {
        self.advance(seconds, |_| false);
    }

    #[track_caller]
    pub(super) fn until(&mut self, seconds: f64, done: impl Fn(&Self) -> bool) {
        assert!(self.advance(seconds, done), "it did not happen within {seconds} s");
    }

    pub(super) fn connect(&mut self, credentials: Credentials, map: Option<&str>) -> ClientId {
        let mut login = Login::new(credentials);
        login.map = map.map(String::from);
        lock(&self.shell).connect(login)
    }

    /// Waits until the client is on a map, or closed.
    #[track_caller]
    pub(super) fn settle(&mut self, client: ClientId, seconds: f64) -> Client {
        self.until(seconds, |world| {
            world.client(client).closed.is_some() || world.position(client).is_some()
        });
        self.client(client)
    }

    #[track_caller]
    pub(super) fn enter(&mut self, credentials: Credentials, map: Option<&str>) -> ClientId {
        let client = self.connect(credentials, map);
        assert_eq!(self.settle(client, 1.0).closed, None);
        client
    }

    #[track_caller]
    pub(super) fn refusal(&mut self, credentials: Credentials, map: Option<&str>) -> (Reason, String) {
        let client = self.connect(credentials, map);
        self.settle(client, 1.0).closed.expect("it was let in")
    }

    pub(super) fn hang_up(&mut self, client: ClientId) {
        lock(&self.shell).close(client, Reason::Left, "");
    }

    pub(super) fn client(&self, client: ClientId) -> Client {
        lock(&self.shell).clients[&client].clone()
    }

    pub(super) fn token(&self, client: ClientId) -> Credentials {
        Credentials::Token(self.client(client).token.unwrap())
    }

    #[track_caller]
    pub(super) fn seat(&self, client: ClientId) -> (InstanceId, EntityId) {
        self.client(client).seat.expect("the client is on no map")
    }

    pub(super) fn map(&self, client: ClientId) -> String {
        let instance = self.seat(client).0;
        lock(&self.shell).mirrors[&instance].map.clone()
    }

    pub(super) fn command(&mut self, client: ClientId, name: &str, value: &impl serde::Serialize) {
        let (instance, avatar) = self.seat(client);
        let (command, payload) = (self.game.schema().command(name).unwrap(), throng_schema::encode(value));
        let commands = vec![Command { avatar, command, payload }];
        lock(&self.shell).reports.push(Report::Commands { instance, commands });
    }

    pub(super) fn position(&self, client: ClientId) -> Option<glam::Vec3> {
        Some(lock(&self.shell).avatar(client)?.position)
    }

    pub(super) fn field<T: DeserializeOwned>(&self, client: ClientId, name: &str) -> Option<T> {
        let field = self.game.schema().field(name).unwrap();
        Some(postcard::from_bytes(lock(&self.shell).avatar(client)?.fields.get(&field)?).unwrap())
    }

    pub(super) fn gold(&self, client: ClientId) -> Option<i64> {
        self.field(client, "purse.gold")
    }

    /// How many avatars of this client's character the open instances show.
    pub(super) fn copies(&self, client: ClientId) -> usize {
        let name = postcard::to_stdvec(&self.client(client).name.unwrap()).unwrap();
        let field = self.game.schema().field("identity.name").unwrap();
        let shell = lock(&self.shell);
        shell
            .mirrors
            .values()
            .flat_map(|it| it.entities.values())
            .filter(|it| it.fields.get(&field) == Some(&name))
            .count()
    }

    /// Walks for a second, and returns where that led.
    pub(super) fn walk(&mut self, client: ClientId) -> glam::Vec3 {
        use throng_schema::movement::{FOOTING, Footing, MOVE, Move};
        let start: Footing = self.field(client, FOOTING).unwrap();
        for step in 1..=20 {
            self.command(
                client,
                MOVE,
                &Move { seq: start.seq.wrapping_add(step), epoch: start.epoch, heading: 0, pace: 255 },
            );
        }
        self.run(1.0);
        let end = self.position(client).unwrap();
        assert!(end.distance(start.position) > 0.5, "it did not move");
        end
    }
}
