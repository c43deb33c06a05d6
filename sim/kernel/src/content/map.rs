//! The kinds that the kernel itself needs: maps, and the realm's settings.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_schema::limits::RADIUS_METRES;
use throng_terrain::{BakeOptions, UpAxis};

use super::{Check, Definition, Key, look::MapLook};
use crate::limits::SPEED;

/// The game's settings. There is one, called `default`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RealmDef {
    /// The map where new characters begin.
    pub(crate) starting_map: Key<MapDef>,
    /// The avatar that a new character plays, unless it asks for another.
    pub(crate) avatar: String,
    /// Ticks a second, from 10 to 60.
    #[serde(default = "RealmDef::tick_hz")]
    pub(crate) tick_hz: u16,
    /// `"."` or `","`: what comes before the decimals in the game's sheets. Without it, a number with two
    /// readings, such as `1,250`, is refused.
    decimal_mark: Option<String>,
}

impl RealmDef {
    /// The key of the one realm that a game has.
    pub fn key() -> Key<Self> {
        Key::new("default")
    }

    /// What a new character plays, unless it asks for something else.
    pub fn avatar(&self) -> &str {
        &self.avatar
    }

    /// Ticks a second.
    pub fn ticks_a_second(&self) -> u16 {
        self.tick_hz
    }

    fn tick_hz() -> u16 {
        30
    }
}

impl Definition for RealmDef {
    const KIND: &'static str = "realm";
    const PUBLIC: &'static [&'static str] = &["starting_map", "avatar"];

    fn check(&self, check: &mut Check<'_>) {
        if Key::new(check.name) != Self::key() {
            check.fail("", "a game has one realm, and it is called `default`");
        }
        check.refers("starting_map", self.starting_map);
        check.range("tick_hz", self.tick_hz, 10..=60);
        if let Some(Err(cause)) = self.decimal_mark.as_deref().map(str::parse::<throng_text::DecimalMark>) {
            check.fail("decimal_mark", cause);
        }
    }
}

/// A level, of which the realm runs as many instances as its players need.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MapDef {
    /// What players call it.
    name: Option<String>,
    /// The path of its OBJ, glTF or GLB file, from the assets folder. Every map needs one.
    pub(crate) mesh: String,
    /// Metres in one unit of the mesh: 0.01 for centimetres.
    pub(super) scale: f32,
    /// The mesh's up axis.
    pub(super) up: UpAxis,
    /// Objects, meshes and materials of the mesh that are scenery, and are not baked. `*` stands for any text.
    exclude: Vec<String>,
    /// glTF extensions in the mesh that Throng does not know, and that change no geometry.
    pub(super) ignore_extensions: Vec<String>,
    /// Whether the mesh's nodes named `KIND.NAME` become resources of this map.
    markers: bool,
    /// The walker that its navmesh is baked for.
    pub(crate) agent: BakeOptions,
    /// The side of the squares that it is simulated in. It exceeds `interaction_range` plus three ticks at 40 m/s.
    pub(crate) cell_size: f32,
    /// How far a rule sees and reaches. No spell's range may pass it.
    pub(crate) interaction_range: f32,
    /// A client holds every entity within this, measured horizontally.
    pub(crate) inner_radius: f32,
    /// A client holds no entity beyond this. It exceeds the inner radius by at least 2 m, an eighth of that
    /// radius, and a thousandth of the map's side.
    pub(crate) outer_radius: f32,
    /// Players in one instance.
    pub(crate) player_limit: u32,
    /// The most hosts that share it. Above 1 it is seamless: one place, with no channels.
    pub(crate) nodes: u8,
    /// Whether a client may ask to enter it. Otherwise only a portal leads there.
    pub(crate) open: bool,
    /// Where players enter. By default it is the middle of the main walkable area.
    #[schemars(with = "Option<[f32; 3]>")]
    pub(crate) entry: Option<Vec3>,
    /// How far from `entry` they are scattered.
    pub(crate) entry_radius: f32,
    /// Metres of air above its highest point. With none, nobody flies here.
    pub(crate) sky: f32,
    /// How it is drawn.
    pub(super) look: MapLook,
}

impl Default for MapDef {
    fn default() -> Self {
        Self {
            name: None,
            mesh: String::new(),
            scale: 1.0,
            up: UpAxis::Y,
            exclude: Vec::new(),
            ignore_extensions: Vec::new(),
            markers: true,
            agent: BakeOptions::default(),
            cell_size: 64.0,
            interaction_range: 50.0,
            inner_radius: 80.0,
            outer_radius: 100.0,
            player_limit: 1000,
            nodes: 1,
            open: true,
            entry: None,
            entry_radius: 3.0,
            sky: 0.0,
            look: MapLook::default(),
        }
    }
}

impl MapDef {
    /// What players call it, if not its `NAME`.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The settings that shape its terrain, by which a pack files it.
    pub(super) fn recipe(&self) -> Vec<u8> {
        let BakeOptions { radius, height, climb, slope, voxel_width, voxel_height, tile_voxels, .. } =
            self.agent;
        let agent = ([radius, height, climb, slope, voxel_width, voxel_height], tile_voxels);
        let mut recipe = throng_schema::encode(&(&self.mesh, self.scale, self.up, agent)).to_vec();
        // Packs that lack this part file their terrain without it.
        if !self.exclude.is_empty() {
            recipe.extend_from_slice(&throng_schema::encode(&self.exclude));
        }
        recipe
    }

    /// How far an entity sees and reaches, horizontally.
    pub fn interaction_range(&self) -> f32 {
        self.interaction_range
    }
}

impl Definition for MapDef {
    const KIND: &'static str = "map";
    const PUBLIC: &'static [&'static str] = &["name", "open", "look"];

    fn check(&self, check: &mut Check<'_>) {
        if self.mesh.is_empty() {
            check.fail("mesh", "a map needs the path of an OBJ, glTF or GLB file");
        }
        check.range("scale", self.scale, 1e-6..=1e6);
        if let Err(error) = self.agent.validate() {
            check.fail("agent", error);
        }
        check.range("inner_radius", self.inner_radius, 1.0..=RADIUS_METRES);
        check.range("cell_size", self.cell_size, 4.0..=16_384.0);
        check.range("interaction_range", self.interaction_range, 1.0..=1000.0);
        check.range("player_limit", self.player_limit, 1..=100_000);
        check.range("nodes", self.nodes, 1..=crate::limits::REGIONS as u8);
        check.range("entry_radius", self.entry_radius, 0.0..=16_384.0);
        check.range("sky", self.sky, 0.0..=1000.0);
        let tick_hz = check.content().get(RealmDef::key()).map_or(30, |realm| realm.tick_hz.max(1));
        let least = self.interaction_range + 3.0 * SPEED / f32::from(tick_hz);
        if self.cell_size <= least {
            let cause =
                format!("cell_size must exceed interaction_range plus three steps at top speed: {least} m");
            // The line at fault is the one that was written.
            let field =
                if check.tree.field("cell_size").is_some() { "cell_size" } else { "interaction_range" };
            check.fail(field, cause);
        }
    }
}
