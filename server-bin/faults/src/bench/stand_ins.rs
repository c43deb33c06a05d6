//! What the benchmark puts in place of sockets, the store and the simulation.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_net::shard::{ClientId, InstanceId, Order, Report};
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::messages::{
    Admit, Attend, Authenticate, Authenticated, Census, Characters, Denied, Depart, Identity, InstanceSpec,
    Keyframe, Open, Retire, RollCall, Ticked, Vacated,
};
use throng_realm_core::shell::Shards;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{AccountId, Address, CharacterId, Context, Module, Routes, Service, Stage, Time};
use throng_schema::{EntityId, Frames, Scene};
use throng_store::internal::{Character, LoadCapacity, SaveCapacity};

/// The clients of every gateway. A client has its session's number at each of them.
#[derive(Default)]
pub(super) struct Clients {
    /// By process.
    pub(super) reports: BTreeMap<usize, Vec<Report>>,
    /// The process and the instance of each that is on a map.
    pub(super) playing: BTreeMap<ClientId, (usize, InstanceId)>,
    pub(super) refused: usize,
}

impl Clients {
    pub(super) fn connect(&mut self, process: usize, client: ClientId, credentials: Credentials) {
        let login =
            Report::Login { client, address: ([127, 0, 0, 1], 1).into(), login: Login::new(credentials) };
        self.reports.entry(process).or_default().push(login);
    }

    pub(super) fn close(&mut self, process: usize, client: ClientId, reason: Reason) {
        self.playing.remove(&client);
        self.reports.entry(process).or_default().push(Report::Gone { client, reason });
    }
}

/// One process's shell. Its address is the number of that process.
pub(super) struct Door(pub(super) usize, pub(super) Arc<Mutex<Clients>>);

impl Shards for Door {
    fn order(&mut self, order: Order) {
        let mut clients = lock(&self.1);
        match order {
            Order::Enter { client, instance, .. } => {
                clients.playing.insert(client, (self.0, instance));
            }
            Order::Redirect { client, to, ticket } => {
                clients.close(self.0, client, Reason::Redirected);
                clients.connect(
                    to.quic.parse().expect("a door's address"),
                    client,
                    Credentials::Ticket(ticket),
                );
            }
            Order::Kick { client, reason, .. } => {
                clients.refused += 1;
                clients.close(self.0, client, reason);
            }
            _ => {}
        }
    }

    fn take_reports(&mut self) -> Vec<Report> {
        lock(&self.1).reports.remove(&self.0).unwrap_or_default()
    }

    fn close(&mut self) {}
}

/// Takes a session's number as its token.
pub(super) struct Accounts;

impl Module for Accounts {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Authenticate(login, _)| {
            let Credentials::Token(name) = login.credentials else { unreachable!("sessions have tokens") };
            let id = name.parse().expect("a session's number");
            let character = Character { id: CharacterId(id), name, map: None, avatar: None };
            let identity = Identity { account: AccountId(id), character };
            let characters = Characters { limit: 1, characters: Vec::new() };
            cx.answer(caller, Ok(Authenticated { identity, token: None, session: None, characters }));
        });
    }
}

/// It keeps no operator's capacity.
pub(super) struct Store;

impl Module for Store {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, LoadCapacity { configured }| cx.answer(caller, Ok(configured)));
        routes.serve(|_, cx, caller, SaveCapacity { .. }| cx.answer(caller, Ok(())));
    }
}

pub(super) struct Host(pub(super) Arc<dyn Runner>, pub(super) Scene);

impl Module for Host {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|Host(runner, scene), cx, caller, Open(spec)| {
            let id = InstanceId(spec.key >> 1);
            let map = Map { id, spec, scene: scene.clone(), residents: BTreeMap::new(), next_census: cx.now };
            let started = runner.start(Service::new(Address::map(id), Stage::World, cx.random()).with(map));
            cx.answer(caller, started.map(|()| id).map_err(|error| error.to_string()));
        });
    }
}

/// An instance in which nothing happens.
struct Map {
    id: InstanceId,
    spec: InstanceSpec,
    scene: Scene,
    residents: BTreeMap<CharacterId, AccountId>,
    next_census: Time,
}

impl Module for Map {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|this, cx, caller, Admit { identity, .. }| {
            if this.residents.len() >= this.spec.player_limit {
                return cx.answer(caller, Err(Denied::Full));
            }
            this.residents.insert(identity.character.id, identity.account);
            cx.answer(caller, Ok(EntityId::from_bits(identity.character.id.0 as u64)));
        });
        routes.on(|this, cx, _, Depart { character, .. }| {
            this.residents.remove(&character);
            cx.send(Address::BALANCER, Vacated { instance: this.id, character, returning: false });
        });
        routes.on(|this, cx, gateway, Attend { wants_keyframe, .. }| match wants_keyframe {
            true => cx.send(gateway, Keyframe(this.id, this.scene.clone(), Arc::new(Frames::new(0)))),
            false => cx.send(gateway, Ticked(this.id, Arc::new(Frames::new(0)))),
        });
        routes.on(|this, cx, _, RollCall| this.next_census = cx.now);
        routes.on(|this, cx, _, Retire| {
            this.next_census = cx.now + HEARTBEAT;
            cx.end();
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if cx.now >= self.next_census {
            self.next_census = cx.now + HEARTBEAT;
            let census = Census {
                instance: self.id,
                spec: self.spec.clone(),
                characters: self
                    .residents
                    .iter()
                    .map(|(&character, &account)| (character, account))
                    .collect(),
                frame: Duration::ZERO,
                stopping: false,
                suspects: Vec::new(),
            };
            cx.send(Address::BALANCER, census);
        }
        Some(self.next_census)
    }
}
