//! Affixes, which are rolled for each piece of an item.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, limits::NAME_BYTES};

use crate::{
    base::checks,
    definitions::{
        attribute::Attributes,
        stats::{Amounts, Modifiers, Resistances},
    },
};

/// Stats that a piece of an item may be rolled with. Keep its `NAME` short, since the piece's name holds it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AffixDef {
    /// What players read after the item's name. Without one, its `NAME`.
    name: Option<String>,
    /// The lowest roll, in percent of its stats. The highest is 100.
    pub(crate) least: u32,
    /// Added to its wearer's stats.
    add: Amounts,
    /// Percent added to its wearer's stats.
    percent: Amounts,
    /// Percent added to its wearer's resistance to each school.
    resistances: Resistances,
    /// Added to its wearer's attributes.
    attributes: Attributes,
}

impl Default for AffixDef {
    fn default() -> Self {
        let (add, percent, resistances, attributes) = Default::default();
        Self { name: None, least: 50, add, percent, resistances, attributes }
    }
}

impl AffixDef {
    pub(crate) fn modifiers(&self) -> Modifiers<'_> {
        let Self { add, percent, resistances, attributes, .. } = self;
        Modifiers { add, percent, resistances, attributes }
    }
}

impl Definition for AffixDef {
    const KIND: &'static str = "affix";
    const PUBLIC: &'static [&'static str] = &["name", "add", "percent", "resistances", "attributes"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.range("least", self.least, 1..=100);
        self.modifiers().check(check);
    }
}
