//! Devices as content.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, Look, MapDef, limits::NAME_BYTES};

use crate::{
    base::{checks, limits::LONGEST},
    definitions::{
        effect::{self, Effect},
        item::{self, ItemDef},
        phase::PhaseDef,
    },
};

/// A lever, a shrine or the like, which a player works by hand.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceDef {
    /// What players call it. Without one, its `NAME`.
    pub(crate) name: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Its model in the 3D view. Without one, it is a plain figure.
    look: Option<Look>,
    /// Its map.
    pub(crate) map: Key<MapDef>,
    /// Where it stands. That may be off the ground, as in a lake.
    #[schemars(with = "[f32; 3]")]
    pub(crate) at: Vec3,
    /// What happens to the player, with the device as the source.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// The item whose holder alone can work it. It is not used up.
    pub(crate) key: Option<Key<ItemDef>>,
    /// Seconds before anyone can work it again.
    #[serde(default = "one")]
    pub(crate) cooldown: f32,
    /// It exists only for the characters who are in this phase.
    pub(crate) phase: Option<Key<PhaseDef>>,
}

fn one() -> f32 {
    1.0
}

impl Definition for DeviceDef {
    const KIND: &'static str = "device";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "icon", "look", "key"];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        checks::point(check, "at", self.at);
        effect::check(check, "effects", &self.effects);
        effect::check_reach(check, "effects", &self.effects, (self.map, self.at, 0.0));
        self.key.into_iter().for_each(|key| check.refers("key", key));
        self.key.into_iter().for_each(|key| item::check_plain(check, "key", key));
        check.range("cooldown", self.cooldown, 0.0..=LONGEST);
        self.phase.into_iter().for_each(|phase| check.refers("phase", phase));
    }
}
