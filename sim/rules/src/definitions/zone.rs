//! Zones as content.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, MapDef};

use crate::{
    base::{checks, limits::LONGEST},
    definitions::effect::{self, Effect},
};

/// A box that does something to the players in it. They are the source of its effects, without their stats.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ZoneDef {
    /// What players call it. They are told the smallest zone with a name that they are in.
    pub(crate) name: Option<String>,
    /// Its map.
    pub(crate) map: Key<MapDef>,
    /// The middle of its floor. A player is in it when any of them from the feet to 1.2 m up is.
    #[schemars(with = "[f32; 3]")]
    pub(crate) at: Vec3,
    /// Metres: its width, height and depth.
    #[schemars(with = "[f32; 3]")]
    pub(crate) size: Vec3,
    /// Degrees by which its depth is turned from +z towards +x.
    #[serde(default)]
    pub(crate) angle: f32,
    /// Those in it neither attack nor are attacked.
    #[serde(default)]
    pub(crate) safe: bool,
    /// Those in such zones are enemies, unless they are in one party.
    #[serde(default)]
    pub(crate) pvp: bool,
    /// What happens to one who comes in, or logs in there.
    #[serde(default)]
    pub(crate) on_enter: Vec<Effect>,
    /// What happens to one who goes out.
    #[serde(default)]
    pub(crate) on_leave: Vec<Effect>,
    /// What happens to one who is in it, at once and then each `period`.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// Seconds.
    #[serde(default = "one")]
    pub(crate) period: f32,
}

fn one() -> f32 {
    1.0
}

impl Definition for ZoneDef {
    const KIND: &'static str = "zone";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "safe", "pvp"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        checks::point(check, "at", self.at);
        checks::size(check, &self.size.to_array());
        check.range("angle", self.angle, -360.0..=360.0);
        check.range("period", self.period, 0.1..=LONGEST);
        for (list, effects) in
            [("on_enter", &self.on_enter), ("on_leave", &self.on_leave), ("effects", &self.effects)]
        {
            effect::check(check, list, effects);
            effect::check_reach(check, list, effects, (self.map, self.at, self.size.length() / 2.0));
        }
        if self.safe && self.pvp {
            check.fail("pvp", "a zone is not both safe and pvp");
        }
    }
}
