//! Procs as content.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::Check;

use crate::{
    base::limits::LONGEST,
    definitions::effect::{self, Effect},
};

/// What sets a proc off.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trigger {
    /// A spell of the bearer's goes off with damage. It counts once, however many it hits.
    Hit,
    /// That damage is critical.
    Critical,
    /// A spell hurts the bearer.
    Struck,
    /// The bearer gets the credit for a kill.
    Kill,
}

/// Effects that may follow an event, with the bearer as their source.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProcDef {
    /// The event.
    pub(crate) on: Trigger,
    /// The chance.
    #[serde(default = "always")]
    pub(crate) percent: f32,
    /// Seconds before it can happen again.
    #[serde(default)]
    pub(crate) cooldown: f32,
    /// What happens to the other party.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// What happens to the bearer.
    #[serde(default)]
    pub(crate) bearer_effects: Vec<Effect>,
}

fn always() -> f32 {
    100.0
}

impl ProcDef {
    pub(crate) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.range(&format!("{field}.percent"), self.percent, 0.0..=100.0);
        check.range(&format!("{field}.cooldown"), self.cooldown, 0.0..=LONGEST);
        effect::check(check, &format!("{field}.effects"), &self.effects);
        effect::check(check, &format!("{field}.bearer_effects"), &self.bearer_effects);
    }
}
