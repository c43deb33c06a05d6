//! Builds a role's services from what they are handed, which is all that differs between a server
//! and a simulation.

use std::sync::Arc;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use throng_sim::Game;

use crate::account::{Accounts, Hasher};
use crate::balancer::Balancer;
use crate::bus::Address;
use crate::clock::Clock;
use crate::gateway::vocabulary::Vocabulary;
use crate::gateway::{Gateway, Shards};
use crate::map::{Host, Supplies, Terrains};
use crate::metrics::Metrics;
use crate::role::Role;
use crate::service::{Runner, Service, Stage};
use crate::store::{Store, StoreModule};

pub(crate) const GATEWAY: Address = Address::new("gateway", 0);

pub(crate) struct Parts {
    pub(crate) game: Game,
    pub(crate) runner: Arc<dyn Runner>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) store: Box<dyn Store>,
    pub(crate) shards: Box<dyn Shards>,
    pub(crate) seed: [u8; 32],
    pub(crate) terrains: Arc<Terrains>,
    pub(crate) metrics: Arc<Metrics>,
}

pub(crate) fn start(role: &Role, parts: Parts) -> std::io::Result<()> {
    let Parts { game, runner, clock, store, shards, seed, terrains, metrics } = parts;
    let switchboard = Vocabulary::stock().follow(game.schema()).map_err(std::io::Error::other)?;
    let settings = role.services.clone();
    let mut random = ChaCha20Rng::from_seed(seed);
    let mut service = |address, stage| {
        let mut seed = [0; 32];
        random.fill_bytes(&mut seed);
        Service::new(address, stage, seed)
    };

    runner.start(service(Address::STORE, Stage::Vault).with(StoreModule::new(
        store,
        clock.clone(),
        metrics.clone(),
    )))?;
    for index in 0..settings.account.hashers {
        runner.start(service(Hasher::address(index), Stage::Lobby).with(Hasher))?;
    }
    runner.start(service(Address::ACCOUNT, Stage::Lobby).with(Accounts::new(settings.account)))?;
    let supplies =
        Supplies { game: game.clone(), settings: settings.host, terrains, clock, metrics: metrics.clone() };
    runner.start(service(Address::HOST, Stage::Lobby).with(Host { runner: runner.clone(), supplies }))?;
    runner.start(service(Address::BALANCER, Stage::Lobby).with(Balancer::new(game, settings.balancer)))?;
    runner.start(service(GATEWAY, Stage::Door).with(Gateway::new(shards, switchboard, metrics)))
}
