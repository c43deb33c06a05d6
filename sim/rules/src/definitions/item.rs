//! Items as content. Two of a kind are alike, so the ledger holds them as counts.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Key, limits::NAME_BYTES};

use crate::{
    base::{
        checks,
        limits::{LONGEST, STACK},
    },
    definitions::{
        attribute::Attributes,
        effect::{self, Effect},
        stats::{Amounts, Modifiers, Resistances},
    },
};

/// Something that a character can hold.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemDef {
    /// What players call it. Without one, its `NAME`.
    pub(crate) name: Option<String>,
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
    pub(crate) stack: u32,
    /// What a vendor asks for one. Without a price, none buys it.
    #[serde(default)]
    pub(crate) price: u32,
    /// Where it is worn: any word, of which a character wears one item each.
    pub(crate) slot: Option<String>,
    /// The level from which it can be worn or used.
    #[serde(default)]
    pub(crate) level: u16,
    /// Added to its wearer's stats.
    #[serde(default)]
    add: Amounts,
    /// Percent added to its wearer's stats.
    #[serde(default)]
    percent: Amounts,
    /// Percent added to its wearer's resistance to each school.
    #[serde(default)]
    resistances: Resistances,
    /// Added to its wearer's attributes.
    #[serde(default)]
    attributes: Attributes,
    /// Using it takes one, and does this.
    pub(crate) usable: Option<Use>,
}

/// What using an item does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Use {
    /// What happens to its user.
    pub(crate) effects: Vec<Effect>,
    /// Seconds before any item can be used again.
    #[serde(default)]
    pub(crate) cooldown: f32,
}

fn one() -> u32 {
    1
}

impl ItemDef {
    pub(crate) fn modifiers(&self) -> Modifiers<'_> {
        let Self { add, percent, resistances, attributes, .. } = self;
        Modifiers { add, percent, resistances, attributes }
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
        "attributes",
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
            effect::check(check, "usable.effects", &usable.effects);
            check.range("usable.cooldown", usable.cooldown, 0.0..=LONGEST);
        }
    }
}

pub(crate) const GOLD: &str = "gold";

/// Assets, and what to add to each.
pub(crate) type Changes = Vec<(String, i64)>;

/// The ledger's name for an item.
pub(crate) fn asset(item: &str) -> String {
    format!("item.{item}")
}

/// The item that an asset is, if the content has it. One that it lacks stays in the ledger, out of sight.
pub(crate) fn item_of<'a>(
    content: &'a Content,
    asset: &'a str,
) -> Option<(&'a str, Key<ItemDef>, &'a ItemDef)> {
    let name = asset.strip_prefix("item.")?;
    Some((name, Key::new(name), content.get(Key::new(name))?))
}
