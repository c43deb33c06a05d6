//! Places as content.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, ContentError, Definition, Key, MapDef, Registry};

/// A named spot, for quests to send players to, and for effects that teleport and spawn.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlaceDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// Its map.
    pub(crate) map: Key<MapDef>,
    /// Its centre.
    #[schemars(with = "[f32; 3]")]
    pub(crate) at: Vec3,
    /// Metres from its centre that count as there. Heights count.
    #[serde(default = "three")]
    pub(crate) radius: f32,
}

fn three() -> f32 {
    3.0
}

impl Definition for PlaceDef {
    const KIND: &'static str = "place";
    const PUBLIC: &'static [&'static str] = &["name", "map", "at", "radius"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        check.range("radius", self.radius, 0.5..=1000.0);
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<PlaceDef>();
    registry.on_start(|map| {
        let places = map.content().all::<PlaceDef>().filter(|(_, place)| place.map == map.key());
        ContentError::all(places.map(|(key, place)| {
            map.locate(Some(place.at)).map_err(|cause| map.content().error(key, "at", cause))
        }))?;
        Ok(Vec::new())
    });
}
