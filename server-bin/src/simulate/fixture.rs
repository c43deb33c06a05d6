//! What all runs share: the game, baked once, and the services.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use throng_bots::Script;
use throng_client::Content;
use throng_faults::rig::Sabotage;
use throng_realm::store::Tables;
use throng_realm::{Role, Services};
use throng_schema::movement::{FOOTING, SPEED};
use throng_sim::{Game, Plugins, Sim};
use throng_terrain::Terrain;

use crate::app::Invariant;
use crate::game::Source;

const YARD_MESH: &str = "v 0 0 0\nv 0 0 84\nv 84 0 84\nv 84 0 0\nf 1 2 3 4\n";

pub(super) struct Fixture<'a> {
    pub(super) game: Game,
    /// The starting map as a seamless one, which some seeds run instead.
    pub(super) split: Option<Game>,
    pub(super) services: &'a Services,
    /// Tables of a role, for the processes that offer a balancer.
    pub(super) own_services: toml::Table,
    pub(super) sabotage: Option<Sabotage>,
    pub(super) tick_hz: u16,
    pub(super) script: Script,
    pub(super) invariants: Vec<Invariant>,
    /// Those that an operator sends players to.
    pub(super) maps: Vec<String>,
    pub(super) terrains: BTreeMap<[u8; 32], Arc<Terrain>>,
    /// What an operator grants, by the ledger's names.
    pub(super) items: Vec<String>,
    pub(super) content: Arc<Content>,
    /// It has the stock services' tables.
    pub(super) has_economy: bool,
    /// It has nothing but the stock rules and services, whose sources and sinks are all known.
    pub(super) is_stock: bool,
}

impl<'a> Fixture<'a> {
    pub(super) fn load(
        source: &Source,
        plugins: Plugins,
        services: &'a Services,
        script: Option<Script>,
    ) -> anyhow::Result<Self> {
        let mut assets = Source { set: Vec::new(), ..source.clone() }.open()?;
        if source.assets.is_none() {
            assets.insert("maps/yard.obj", YARD_MESH);
            assets.overlay("the simulator's yard", include_str!("yard.toml"));
        }
        source.set.iter().for_each(|assignment| assets.set(assignment));
        let tables = |services: &Services| Vec::from_iter(services.all_tables().iter().map(Tables::name));
        let is_stock = plugins.is_like(&Plugins::stock()) && tables(services) == tables(&Services::stock());
        let game = Game::load(plugins, assets.clone())?;
        assets.set(&format!("map.{}.nodes=4", game.starting_map()));

        let has = |field| game.schema().field(field).is_some();
        let has_economy = services.all_tables().iter().any(|tables| tables.name() == "auction");
        let script = script.unwrap_or(match has("identity.kind") && has("health.current") {
            true if has_economy => Script::Economy,
            true => Script::Social,
            false => Script::Roam,
        });
        ensure!(
            matches!(script, Script::Own(_)) || has(SPEED) && has(FOOTING),
            "the stock bots need the fields `{SPEED}` and `{FOOTING}`; give the game a script of its own"
        );
        let maps: Vec<String> = match source.assets {
            Some(_) => game.map_names().map(Into::into).collect(),
            None => [game.starting_map(), "cellar"].map(Into::into).into(),
        };
        let terrains = maps.iter().map(|map| game.terrain(map).map(|terrain| (terrain.hash(), terrain)));
        let terrains = terrains.collect::<Result<_, _>>()?;
        let content = Content::parse(game.client_content().json()).map_err(anyhow::Error::msg)?;
        let items = content.all("item").map(|(name, _)| format!("item.{name}")).collect();
        let tick_hz = Sim::new(&game, game.starting_map(), 0)?.scene().tick_hz;
        // Not every map may be seamless.
        let split = game.reload(assets).ok();
        let own_services = toml::Table::new();
        Ok(Self {
            game,
            split,
            services,
            own_services,
            sabotage: None,
            tick_hz,
            script,
            invariants: Vec::new(),
            maps,
            terrains,
            items,
            content: Arc::new(content),
            has_economy,
            is_stock,
        })
    }

    pub(super) fn terrain(&self, hash: [u8; 32]) -> Option<Arc<Terrain>> {
        self.terrains.get(&hash).cloned()
    }

    pub(super) fn add_services(&mut self, file: &Path) -> anyhow::Result<()> {
        let name = file.display().to_string();
        let bytes = std::fs::read(file).with_context(|| name.clone())?;
        let mut role = Role::parse(&name, &bytes)?;
        // It is one part of a realm. Nothing connects to this.
        role.set("the simulator", "bus.url", super::topology::BUS);
        self.services.check(&role)?;
        let mut whole: toml::Table = throng_text::decode(&bytes)?.parse()?;
        self.own_services = whole.remove("services").map_or(Ok(toml::Table::new()), toml::Value::try_into)?;
        let stock = self.own_services.keys().find(|kind| super::topology::STOCK.contains(&kind.as_str()));
        ensure!(
            stock.is_none(),
            "{name}: each seed sets `{}` itself, so leave it out",
            stock.map_or("", |it| it)
        );
        Ok(())
    }
}
