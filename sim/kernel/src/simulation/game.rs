//! Rules and content together, checked and ready to run.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use serde::Serialize;
use throng_schema::{Audience, EntityId, Schema, encode};
use throng_terrain::Terrain;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Assets, ClientContent, Content, ContentError, Input, Key, Map, MapDef, PluginSet, RealmDef, Registry,
    content::Level, limits::PACK_BYTES, simulation::Message, simulation::Role,
};

struct Place {
    level: Arc<Level>,
    map: OnceLock<Result<Map, ContentError>>,
    signature: OnceLock<Option<u64>>,
}

struct Loaded {
    plugins: PluginSet,
    registry: Registry,
    schema: Arc<Schema>,
    content: Arc<Content>,
    maps: BTreeMap<String, Place>,
    starting_map: String,
    tick_hz: u16,
    fingerprint: OnceLock<u64>,
    client_content: OnceLock<ClientContent>,
}

/// A game. Clones share everything.
#[derive(Clone)]
pub struct Game(Arc<Loaded>);

impl Game {
    /// Registers the plugins, reads and checks all content, and imports every map's mesh.
    pub fn load(plugins: impl Into<PluginSet>, assets: Assets) -> Result<Self, ContentError> {
        Self::load_after(&[], plugins.into(), &assets)
    }

    /// The same rules with other assets. Terrain that is unchanged is not baked again, and a pack that
    /// has none keeps this game's.
    pub fn reload(&self, assets: Assets) -> Result<Self, ContentError> {
        let before: Vec<_> = self.0.maps.values().map(|place| &place.level).collect();
        Self::load_after(&before, self.0.plugins.clone(), &assets)
    }

    fn load_after(before: &[&Arc<Level>], plugins: PluginSet, assets: &Assets) -> Result<Self, ContentError> {
        let registry = plugins.register()?;
        let (content, mut grounds) = Content::load(&registry.kinds, assets)?;
        let realm = content.get(RealmDef::key()).ok_or_else(|| {
            let cause = "no file defines [realm.default], with its starting_map";
            ContentError::in_file(content.source.shown("content"), cause)
        })?;
        ContentError::all(registry.checks.iter().map(|check| check(&content)))?;
        let maps = content.all::<MapDef>().map(|(key, def)| {
            let name = content.name(key).unwrap_or_default();
            let level = grounds.level(name, def, assets, before, registry.on_bake.as_ref());
            (name.to_owned(), Place { level, map: OnceLock::new(), signature: OnceLock::new() })
        });
        let maps = maps.collect();
        Ok(Self(Arc::new(Loaded {
            schema: Arc::new(registry.schema.clone()),
            plugins,
            registry,
            maps,
            starting_map: content.name(realm.starting_map).unwrap_or_default().to_owned(),
            tick_hz: realm.tick_hz,
            content: Arc::new(content),
            fingerprint: OnceLock::new(),
            client_content: OnceLock::new(),
        })))
    }

    /// Bakes every map, and checks what is placed on each.
    pub fn bake(&self) -> Result<(), ContentError> {
        ContentError::all(self.map_names().map(|name| self.map(name))).map(drop)
    }

    /// The whole game as one file for [`Assets::from_pack`], with every map baked. The bytes depend on what
    /// is written, and not on its files, order or comments.
    pub fn pack(&self) -> Result<Vec<u8>, ContentError> {
        self.bake()?;
        let places = self.map_names().filter_map(|name| self.place(name).ok());
        let baked: BTreeMap<_, _> = places
            .filter_map(|(it, def)| Some((&it.level.recipe[..], it.level.terrain(def).ok()?)))
            .collect();
        let baked: Vec<_> = baked.into_iter().map(|(recipe, terrain)| (recipe, terrain.to_bytes())).collect();
        let pack = self.content().source.pack(&baked);
        if pack.len() as u64 > PACK_BYTES {
            return Err(ContentError::in_file(
                "",
                format!("the pack would pass the limit of {PACK_BYTES} bytes"),
            ));
        }
        Ok(pack)
    }

    /// A pack of the resources and scripts alone, for which nothing is baked. A map of it runs after
    /// [`Assets::insert_terrain`], or on [reloading](Self::reload) a game that has its terrain.
    pub fn pack_without_terrain(&self) -> Vec<u8> {
        self.content().source.pack(&[])
    }

    /// What clients may know of the content. The first call makes it, which takes long in a large game.
    pub fn client_content(&self) -> &ClientContent {
        self.0.client_content.get_or_init(|| ClientContent::new(self.content()))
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
        self.0.maps.keys().map(String::as_str)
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
    /// Of a map with several `nodes`, each call gives a new copy in pieces, which loads what it is asked about.
    pub fn terrain(&self, map: &str) -> Result<Arc<Terrain>, ContentError> {
        Ok(self.map(map)?.terrain.clone())
    }

    /// A hash of what cannot change under a running instance of a map: its terrain, sky, cells, radii, fixtures
    /// and tick rate. It bakes the map, as [`terrain`](Self::terrain) does. `None` if that fails.
    pub fn map_signature(&self, map: &str) -> Option<u64> {
        *self.0.maps.get(map)?.signature.get_or_init(|| Some(self.map(map).ok()?.signature()))
    }

    /// The middle of where players enter a map. It bakes the map, as [`terrain`](Self::terrain) does.
    pub fn entry(&self, map: &str) -> Result<glam::Vec3, ContentError> {
        Ok(self.map(map)?.entry.position)
    }

    /// For drawing a map: its terrain, even if something is placed off it, and each `KIND.NAME` placed there.
    pub fn layout(&self, map: &str) -> Result<(Arc<Terrain>, Vec<String>), ContentError> {
        let (place, def) = self.place(map)?;
        let terrain = place.level.terrain(def);
        let terrain =
            terrain.map_err(|cause| self.content().error(Key::<MapDef>::new(map), "mesh", cause))?;
        Ok((terrain, self.content().source.placed_on(map)))
    }

    /// The number of resources, without the abstract ones.
    pub fn resource_count(&self) -> usize {
        self.content().source.count()
    }

    /// The resource `KIND.NAME`, with what it inherits.
    pub fn show(&self, resource: &str) -> Option<toml::Table> {
        let (kind, name) = resource.split_once('.')?;
        self.content().source.show(kind, name)
    }

    /// An input that gives an entity a message from the host. Its sender is the entity itself.
    ///
    /// # Panics
    /// If the game has not registered `M` as a message.
    pub fn message<M: Serialize + 'static>(&self, to: EntityId, message: &M) -> Input {
        let kind = self.registry().index::<M>(Role::Message).unwrap_or_else(|cause| panic!("{cause}"));
        Input::Message(Box::new(Message { to, kind, payload: encode(message) }))
    }

    /// As [`message`](Self::message). `None` if the game has not registered `M`.
    pub fn message_if_registered<M: Serialize + 'static>(&self, to: EntityId, message: &M) -> Option<Input> {
        self.registry().index::<M>(Role::Message).is_ok().then(|| self.message(to, message))
    }

    /// As [`message`](Self::message), by the name that it is registered under. `None` if no rule takes such a one.
    pub fn message_named(&self, to: EntityId, name: &str, payload: &[u8]) -> Option<Input> {
        let kind = self.registry().named("message").position(|known| known == name)? as u16;
        self.registry().rules.iter().find(|rule| rule.trigger == super::rule::Trigger::Message(kind))?;
        Some(Input::Message(Box::new(Message { to, kind, payload: payload.into() })))
    }

    /// Whether a message of this name is registered.
    pub fn has_message(&self, name: &str) -> bool {
        self.registry().named("message").any(|known| known == name)
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.0.registry
    }

    fn place(&self, name: &str) -> Result<(&Place, &MapDef), ContentError> {
        let found = self.0.maps.get(name).zip(self.content().get(Key::new(name)));
        found.ok_or_else(|| ContentError::in_file("", format!("there is no map called `{name}`")))
    }

    pub(crate) fn map(&self, name: &str) -> Result<Arc<Map>, ContentError> {
        let (key, (place, def)) = (Key::new(name), self.place(name)?);
        let bake = || {
            let fixtures =
                self.registry().fixtures.iter().flat_map(|hook| hook(self.content(), key)).collect();
            let map = Map::bake(&self.0.content, key, def, &place.level, self.0.tick_hz, fixtures)?;
            self.registry().populate(&map)?;
            Ok(map)
        };
        // The game outlives its instances, so it keeps none of the pieces that they load.
        place.map.get_or_init(bake).as_ref().map(|map| Arc::new(map.spare())).map_err(Clone::clone)
    }

    /// Differs between games whose registered names or content differ.
    pub(crate) fn fingerprint(&self) -> u64 {
        *self.0.fingerprint.get_or_init(|| {
            // Which fields make a group matters to replication alone.
            let mut schema = self.registry().schema.clone();
            schema.fields.iter_mut().for_each(|spec| spec.focus &= spec.audience == Audience::Owner);
            let rules = encode(&(&self.registry().names, &schema));
            xxh3_64_with_seed(&rules, self.content().source.fingerprint())
        })
    }
}
