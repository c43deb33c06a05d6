//! Pools as content: what spells cost besides mana, such as rage, energy or combo points.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition};

use crate::base::{checks, limits::POOL_BYTES};

/// Points that a class gains and spends.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PoolDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// The colour of its bar, such as `#e0c040`.
    #[expect(dead_code, reason = "for clients")]
    colour: Option<String>,
    /// The most points.
    pub(crate) max: u32,
    /// The points of a new character, and of one who comes back to life.
    #[serde(default)]
    pub(crate) start: u32,
    /// Points that it gains a second.
    #[serde(default)]
    pub(crate) regeneration: f64,
    /// Points that it loses a second, outside a fight.
    #[serde(default)]
    pub(crate) decay: f64,
    /// Points for each of its owner's spells that goes off with damage.
    #[serde(default)]
    pub(crate) on_hit: u32,
    /// Points for each blow that another deals its owner.
    #[serde(default)]
    pub(crate) on_struck: u32,
}

impl Definition for PoolDef {
    const KIND: &'static str = "pool";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "colour", "max"];

    fn check(&self, check: &mut Check<'_>) {
        if check.name().len() > POOL_BYTES {
            checks::text(check, "", check.name(), POOL_BYTES);
        }
        check.range("max", self.max, 1..=1_000_000);
        check.range("start", self.start, 0..=self.max);
        check.range("regeneration", self.regeneration, 0.0..=1e6);
        check.range("decay", self.decay, 0.0..=1e6);
    }
}
