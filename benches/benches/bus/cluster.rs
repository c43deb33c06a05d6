//! A cluster on one thread and a virtual clock, with the real directory, gateways, maps and social services.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use throng_faults::stepper::Stepper;
use throng_net::wire::Endpoint;
use throng_realm::{Address, RealmError, Role, Service, Services, Stage, Time};
use throng_realm_core::assembly;
use throng_realm_core::current_game::CurrentGame;
use throng_realm_core::parts::Parts;
use throng_runtime::threads::lock;
use throng_sim::{Assets, Game, Plugins};

use crate::stand_ins::{Accounts, Clients, Door, Store};

pub(crate) const FRONTS: usize = 5;

/// Avatars stand on a field and do nothing, since a map's frames stay in its process.
const CONTENT: &str = "
    realm.default = { starting_map = 'field', avatar = 'idler', tick_hz = 10 }
    map.field = { mesh = 'maps/field.obj', entry = [0, 0, 0], entry_radius = 25, player_limit = 250 }";
const FIELD: &str = "v -30 0 -30\nv -30 0 30\nv 30 0 30\nv 30 0 -30\nf 1 2 3 4\n";
const ROLE: &str = "
    version = 1
    bus.url = 'nats://127.0.0.1:1'
    node.without = ['bank', 'mail', 'auction', 'guild', 'leaderboard', 'finder']
    [services]";

pub(crate) struct Cluster {
    pub(crate) stepper: Stepper,
    pub(crate) clients: Arc<Mutex<Clients>>,
    /// Each process's. The fronts are first.
    pub(crate) roles: Vec<&'static str>,
}

impl Cluster {
    pub(crate) fn start(players: usize, hosts: usize) -> Result<Self> {
        let mut assets = Assets::default();
        assets.insert("content/game.toml", CONTENT);
        assets.insert("maps/field.obj", FIELD);
        let game = Game::load(Plugins::none().with(|it| it.on_join(|_, avatar| Ok(avatar))), assets)?;
        let (services, serial) = (Services::stock(), Arc::<Mutex<i64>>::default());
        let clients = Arc::new(Mutex::new(Clients::new(services.schema(&game)?, players)));
        let counts = [("front", FRONTS), ("working hub", 1), ("spare hub", 1), ("store", 2), ("host", hosts)];
        let roles = counts.into_iter().flat_map(|(role, count)| vec![role; count]).collect();
        let mut cluster = Self { stepper: Stepper::default(), clients, roles };
        for (index, &role) in cluster.roles.iter().enumerate() {
            let listed = match role {
                "front" => "gateway = {}",
                "host" => "gateway = {}\nhost = { threads = 1 }",
                "store" => "",
                _ => "balancer = { max_instances = 4096 }\nparty = {}",
            };
            let plan = services.read(&Role::parse(role, format!("{ROLE}\n{listed}").as_bytes())?)?;
            let (process, clients) =
                (cluster.stepper.spawn(&format!("{role}{index}")), cluster.clients.clone());
            let id = process.directory.me().id;
            if listed.contains("gateway") {
                process.directory.edit(|me| me.door = Some(Endpoint::new(index, vec![[0; 32]])));
            }
            let parts = Parts {
                game: Arc::new(CurrentGame::new(game.clone())),
                runner: process.launcher.clone(),
                // It stands still, so no map counts as overloaded.
                clock: Arc::<Mutex<Time>>::default(),
                directory: process.directory.clone(),
                data: "no such folder".into(),
                store: Arc::new(|_| Err(RealmError("there is no database".into()))),
                shards: Arc::new(move |_, _| Ok(Box::new(Door(index, clients.clone())))),
                metrics: Arc::default(),
                shared: Arc::default(),
            };
            let mut seed = [0; 32];
            seed[..8].copy_from_slice(&id.to_le_bytes());
            assembly::start(plan, &parts, seed, Box::new(|cause| panic!("{cause}")))?;
            let service = |kind| Service::new(Address::new(kind, id), Stage::Vault, seed);
            match role {
                "front" => parts.runner.start(service("account").with(Accounts))?,
                "store" => {
                    parts.runner.start(service("store").with(Store { players, serial: serial.clone() }))?
                }
                _ => {}
            }
        }
        cluster.run(Duration::from_secs(3));
        Ok(cluster)
    }

    pub(crate) fn run(&mut self, span: Duration) {
        self.stepper.run(self.stepper.now + span, |stepper| {
            lock(&self.clients).reports.keys().for_each(|&process| stepper.wake(process, "gateway"));
            false
        });
    }
}
