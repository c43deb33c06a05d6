//! Water as content. The movement step does the swimming.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, MapDef, Registry};
use throng_terrain::FixtureKind;

use crate::{base::checks, definitions::placement};

/// A box that is full of water. Let it reach into its bed and its banks, and leave its surface out of the map's mesh.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaterDef {
    /// Its map.
    map: Key<MapDef>,
    /// The middle of its floor.
    #[schemars(with = "[f32; 3]")]
    at: Vec3,
    /// Metres: its width, height and depth. Its top is the surface.
    #[schemars(with = "[f32; 3]")]
    size: Vec3,
    /// Degrees by which its depth is turned from +z towards +x.
    #[serde(default)]
    angle: f32,
}

impl Definition for WaterDef {
    const KIND: &'static str = "water";
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        checks::point(check, "at", self.at);
        checks::size(check, &self.size.to_array());
        check.range("angle", self.angle, -360.0..=360.0);
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<WaterDef>();
    registry.fixtures(|content, map| {
        let all = content.all::<WaterDef>().filter(|(_, def)| def.map == map);
        all.map(|(key, def)| {
            placement::fixture((content, key), FixtureKind::Water, def.at, def.size, def.angle)
        })
        .collect()
    });
}
