//! Rules and content together, checked and ready to run.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use serde::Serialize;
use throng_schema::{EntityId, Schema, encode};
use throng_terrain::{ImportOptions, Mesh, Terrain};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    Assets, Content, ContentError, Input, Key, Map, MapDef, Plugins, RealmDef, Registry, kernel::Message,
    plugin::Role,
};

struct Level {
    mesh: Mesh,
    /// From before a reload that left its mesh and agent alone.
    terrain: Option<Arc<Terrain>>,
    baked: OnceLock<Result<Arc<Map>, ContentError>>,
}

struct Loaded {
    plugins: Plugins,
    registry: Registry,
    schema: Arc<Schema>,
    content: Arc<Content>,
    levels: BTreeMap<String, Level>,
    starting_map: String,
    tick_hz: u16,
    fingerprint: OnceLock<u64>,
}

/// A game. Clones share everything.
#[derive(Clone)]
pub struct Game(Arc<Loaded>);

impl Game {
    /// Registers the plugins, reads and checks all content, and imports every map's mesh.
    pub fn load(plugins: Plugins, assets: Assets) -> Result<Self, ContentError> {
        Self::load_after(None, plugins, assets)
    }

    /// The same rules with other assets. Terrain that is baked already, and unchanged, is not baked again.
    pub fn reload(&self, assets: Assets) -> Result<Self, ContentError> {
        Self::load_after(Some(self), self.0.plugins.clone(), assets)
    }

    fn baked(&self, key: Key<MapDef>, def: &MapDef, mesh: &Mesh) -> Option<Arc<Terrain>> {
        let level = self.0.levels.get(self.content().name(key)?)?;
        let baked = level.baked.get().and_then(|map| Some(map.as_ref().ok()?.terrain.clone()));
        let same = level.mesh == *mesh && self.content().get(key)?.agent == def.agent;
        baked.or(level.terrain.clone()).filter(|_| same)
    }

    fn load_after(before: Option<&Self>, plugins: Plugins, assets: Assets) -> Result<Self, ContentError> {
        let registry = plugins.register().map_err(|cause| ContentError::in_file("", cause))?;
        let content = Content::load(&registry.kinds, assets)?;
        let assets = &content.source.assets;
        let realm = content.get(RealmDef::key()).ok_or_else(|| {
            ContentError::in_file(
                assets.shown("content"),
                "no file defines [realm.default], with its starting_map",
            )
        })?;
        let mut levels = BTreeMap::new();
        for (key, def) in content.all::<MapDef>() {
            let mesh = assets.mesh(&def.mesh, &ImportOptions { scale: def.scale, up: def.up })?;
            let missing =
                || content.error(key, "mesh", format!("there is no file {}", assets.shown(&def.mesh)));
            let mesh = mesh.ok_or_else(missing)?;
            let terrain = before.and_then(|game| game.baked(key, def, &mesh));
            let level = Level { mesh, terrain, baked: OnceLock::new() };
            levels.insert(content.name(key).unwrap_or_default().to_owned(), level);
        }
        let starting_map =
            assets.custom_map().or(content.name(realm.starting_map)).unwrap_or_default().to_owned();
        registry.checks.iter().try_for_each(|check| check(&content))?;
        Ok(Self(Arc::new(Loaded {
            schema: Arc::new(registry.schema.clone()),
            plugins,
            registry,
            tick_hz: realm.tick_hz,
            content: Arc::new(content),
            levels,
            starting_map,
            fingerprint: OnceLock::new(),
        })))
    }

    /// What clients can see and say.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.0.schema
    }

    /// Its resources.
    pub fn content(&self) -> &Content {
        &self.0.content
    }

    /// Where new characters begin.
    pub fn starting_map(&self) -> &str {
        &self.0.starting_map
    }

    /// The names of its maps, sorted.
    pub fn map_names(&self) -> impl Iterator<Item = &str> {
        self.0.levels.keys().map(String::as_str)
    }

    /// The most players in one instance of a map.
    pub fn player_limit(&self, map: &str) -> Option<u32> {
        self.content().get(Key::<MapDef>::new(map)).map(|def| def.player_limit)
    }

    /// Whether a client may ask to enter a map.
    pub fn is_open(&self, map: &str) -> bool {
        self.content().get(Key::<MapDef>::new(map)).is_some_and(|def| def.open)
    }

    /// A map's terrain. The first call bakes it, which can take long, and checks what is placed on it.
    pub fn terrain(&self, map: &str) -> Result<Arc<Terrain>, ContentError> {
        Ok(self.map(map)?.terrain.clone())
    }

    /// The number of resources.
    pub fn resource_count(&self) -> usize {
        let source = &self.content().source;
        source.kinds().map(|kind| source.of_kind(kind).count()).sum()
    }

    /// The resource `KIND.NAME`, with what it inherits.
    pub fn show(&self, resource: &str) -> Option<&toml::Table> {
        let (kind, name) = resource.split_once('.')?;
        self.content().source.table(kind, name)
    }

    /// An input that gives an entity a message from the host. Its sender is the entity itself.
    ///
    /// # Panics
    /// If the game has not registered `M` as a message.
    pub fn message<M: Serialize + 'static>(&self, to: EntityId, message: &M) -> Input {
        let kind = self.registry().index::<M>(Role::Message).unwrap_or_else(|cause| panic!("{cause}"));
        Input::Message(Box::new(Message { to, kind, payload: encode(message) }))
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.0.registry
    }

    pub(crate) fn map(&self, name: &str) -> Result<Arc<Map>, ContentError> {
        let key = Key::new(name);
        let (Some(level), Some(def)) = (self.0.levels.get(name), self.content().get(key)) else {
            return Err(ContentError::in_file("", format!("there is no map called `{name}`")));
        };
        let bake = || {
            let map =
                Map::bake(&self.0.content, key, def, &level.mesh, level.terrain.clone(), self.0.tick_hz)?;
            self.registry().populate(&map)?;
            Ok(Arc::new(map))
        };
        level.baked.get_or_init(bake).clone()
    }

    /// Differs between games whose registered names or content differ.
    pub(crate) fn fingerprint(&self) -> u64 {
        *self.0.fingerprint.get_or_init(|| {
            let (mut hasher, source) = (Xxh3::new(), &self.content().source);
            hasher.update(&encode(&(&self.registry().names, &self.registry().schema)));
            for kind in source.kinds() {
                source.of_kind(kind).for_each(|(name, table)| hasher.update(&encode(&(kind, name, table))));
            }
            hasher.digest()
        })
    }
}
