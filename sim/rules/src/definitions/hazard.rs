//! Hazards as content: ground that warns, and then hurts or heals.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition};

use crate::{
    base::{checks, limits::LONGEST},
    definitions::{
        effect::{self, Effect},
        spell::{Area, Centre},
    },
};

/// An area on the ground that a spell or an effect leaves. Clients show its shape from the start.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HazardDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// Its colour, such as `#ff7a2e`.
    #[expect(dead_code, reason = "for clients")]
    colour: Option<String>,
    /// Its shape, and whom it hits. A cone or a line points the way that its source faced.
    pub(crate) area: Area,
    /// Seconds before it first strikes.
    #[serde(default)]
    pub(crate) warning: f32,
    /// Seconds for which it then goes on. With none, it strikes once.
    #[serde(default)]
    pub(crate) duration: f32,
    /// Seconds from one strike to the next.
    #[serde(default = "one")]
    pub(crate) period: f32,
    /// What happens to each whom it hits, with its source's stats as they were.
    pub(crate) effects: Vec<Effect>,
}

fn one() -> f32 {
    1.0
}

impl Definition for HazardDef {
    const KIND: &'static str = "hazard";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "colour", "area", "warning", "duration"];

    fn check(&self, check: &mut Check<'_>) {
        self.area.check(check);
        checks::reach(check, "area.radius", self.area.radius);
        if self.area.around != Centre::Caster {
            check.fail("area.around", "a hazard's area is around the hazard");
        }
        check.range("warning", self.warning, 0.0..=LONGEST);
        check.range("duration", self.duration, 0.0..=LONGEST);
        check.range("period", self.period, 0.1..=LONGEST);
        effect::check(check, "effects", &self.effects);
        if effect::any(&self.effects, &|effect| matches!(effect, Effect::Hazard(_))) {
            check.fail("effects", "a hazard cannot leave hazards, which could multiply without end");
        }
    }
}
