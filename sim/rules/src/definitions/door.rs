//! Doors, gates and bridges as content.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, MapDef, limits::NAME_BYTES};

use crate::{
    base::{
        checks,
        faction::{self, FactionDef},
        limits::LONGEST,
    },
    definitions::item::{self, ItemDef},
};

/// A box that stops movement, paths and sight while it is shut. Leave it out of the map's mesh.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DoorDef {
    /// What players call it. Without one, its `NAME`.
    pub(crate) name: Option<String>,
    /// Its map.
    pub(crate) map: Key<MapDef>,
    /// The middle of its floor.
    #[schemars(with = "[f32; 3]")]
    pub(crate) at: Vec3,
    /// Metres: its width, height and depth.
    #[schemars(with = "[f32; 3]")]
    pub(crate) size: Vec3,
    /// Degrees by which its depth is turned from +z towards +x.
    #[serde(default)]
    pub(crate) angle: f32,
    /// It is no obstacle. What the map's mesh has inside its box is there while it is shut, and gone while it is open.
    #[serde(default)]
    pub(crate) bridge: bool,
    /// Whether it begins open.
    #[serde(default)]
    pub(crate) open: bool,
    /// No hand works it without the `key`. Effects still do.
    #[serde(default)]
    pub(crate) locked: bool,
    /// The item whose holder works it. It is not used up, and it locks the door.
    pub(crate) key: Option<Key<ItemDef>>,
    /// Seconds after which it goes back to how it begins.
    pub(crate) returns: Option<f32>,
    /// Hit points. When they are gone it is open, whatever works it.
    pub(crate) health: Option<u32>,
    /// Its side, which says who can attack it. A door with `health` needs one.
    pub(crate) faction: Option<Key<FactionDef>>,
    /// Seconds from its breaking until it is whole, and as it begins. Without this it stays broken.
    pub(crate) repair: Option<f32>,
    /// The store keeps whether it is open or broken, so that outlives a restart. All instances of its map begin alike.
    #[serde(default)]
    pub(crate) persistent: bool,
}

impl Definition for DoorDef {
    const KIND: &'static str = "door";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] =
        &["name", "map", "at", "size", "angle", "bridge", "locked", "key"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        checks::point(check, "at", self.at);
        checks::size(check, &self.size.to_array());
        check.range("angle", self.angle, -360.0..=360.0);
        // Whoever touches it must see its entity, to know its state.
        let range = check.content().get(self.map).map_or(f32::MAX, MapDef::interaction_range);
        if self.size.with_y(0.0).length() > range {
            check.fail("size", format!("its diagonal passes its map's interaction_range, which is {range}"));
        }
        self.key.into_iter().for_each(|key| check.refers("key", key));
        self.key.into_iter().for_each(|key| item::check_plain(check, "key", key));
        for (field, seconds) in [("returns", self.returns), ("repair", self.repair)] {
            check.range(field, seconds.unwrap_or(1.0), 0.1..=LONGEST);
        }
        check.range("health", self.health.unwrap_or(1), 1..=u32::MAX);
        match (self.faction, self.health) {
            (Some(faction), _) => faction::check(check, faction),
            (None, Some(_)) => check.fail("health", "a door that can be broken needs a faction"),
            (None, None) if self.repair.is_some() => check.fail("repair", "only a door with health breaks"),
            (None, None) => {}
        }
    }
}
