//! Items as content. Two of a kind are alike, so the ledger holds them as counts.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    checks,
    effects::{self, Effect},
    limits::{LONGEST, STACK},
    stats::{Amounts, Modifiers, Resistances},
};
use crate::{Check, Definition, limits::NAME_BYTES};

/// Something that a character can hold.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ItemDef {
    /// What players call it. Without one, its `NAME`.
    pub(super) name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// A word by which clients colour its name: `common`, `fine`, `rare` or `epic`.
    #[expect(dead_code, reason = "for clients")]
    quality: Option<String>,
    /// How many share a bag slot.
    #[serde(default = "one")]
    pub(super) stack: u32,
    /// What a vendor asks for one. Without a price, none buys it.
    #[serde(default)]
    pub(super) price: u32,
    /// Where it is worn: any word, of which a character wears one item each.
    pub(super) slot: Option<String>,
    /// The level from which it can be worn or used.
    #[serde(default)]
    pub(super) level: u16,
    /// Added to its wearer's stats.
    #[serde(default)]
    add: Amounts,
    /// Percent added to its wearer's stats.
    #[serde(default)]
    percent: Amounts,
    /// Percent added to its wearer's resistance to each school.
    #[serde(default)]
    resistances: Resistances,
    /// Using it takes one, and does this.
    pub(super) usable: Option<Use>,
}

/// What using an item does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Use {
    /// What happens to its user.
    pub(super) effects: Vec<Effect>,
    /// Seconds before any item can be used again.
    #[serde(default)]
    pub(super) cooldown: f32,
}

fn one() -> u32 {
    1
}

impl ItemDef {
    pub(super) fn modifiers(&self) -> Modifiers<'_> {
        Modifiers { add: &self.add, percent: &self.percent, resistances: &self.resistances }
    }
}

impl Definition for ItemDef {
    const KIND: &'static str = "item";
    const PUBLIC: &'static [&'static str] = &[
        "name",
        "description",
        "icon",
        "quality",
        "stack",
        "price",
        "slot",
        "level",
        "add",
        "percent",
        "resistances",
        "usable",
    ];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.range("stack", self.stack, 1..=STACK);
        self.modifiers().check(check);
        if self.slot.is_none() && !self.modifiers().is_empty() {
            check.fail("", "its stats count only when it is worn, so it needs a slot");
        }
        if let Some(usable) = &self.usable {
            effects::check(check, "usable.effects", &usable.effects);
            check.range("usable.cooldown", usable.cooldown, 0.0..=LONGEST);
        }
    }
}
