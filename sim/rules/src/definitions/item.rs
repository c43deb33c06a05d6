//! Items as content. The ledger holds them as counts, unless they are unique.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Dice, Key, limits::NAME_BYTES};

use crate::{
    base::{
        checks,
        limits::{AFFIXES, LONGEST, PIECE_BYTES, STACK, UPGRADES, WARES},
    },
    definitions::{
        affix::AffixDef,
        attribute::Attributes,
        currency::{self, Sums},
        effect::{self, Effect},
        piece::{self, Piece},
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
    /// Clients colour its name by it: `common`, `fine`, `rare` or `epic`. A party rolls for any word but `common`.
    quality: Option<String>,
    /// Where the auction house files it: any word. Without one, its slot, or else `other`.
    category: Option<String>,
    /// How many share a bag slot.
    #[serde(default = "one")]
    pub(crate) stack: u32,
    /// What a vendor asks for one. Without a price, none buys it.
    #[serde(default)]
    pub(crate) price: u32,
    /// What a vendor asks for one in other currencies, beside its price.
    #[serde(default)]
    pub(crate) costs: Sums,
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
    /// Each piece of it has an id and a history. Any of the next four makes it so too.
    #[serde(default)]
    unique: bool,
    /// The points of wear at which a piece is worn out.
    pub(crate) durability: Option<u32>,
    /// When a piece is bound to its owner.
    pub(crate) binds: Option<Binding>,
    /// What each piece is rolled with.
    affixes: Option<Affixes>,
    /// The steps by which a piece can be made better, in order.
    #[serde(default)]
    pub(crate) upgrades: Vec<Upgrade>,
}

/// When a piece is bound to its owner.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Binding {
    /// As it first reaches a character.
    Pickup,
    /// As it is first worn.
    Equip,
}

/// The affixes that a piece may have.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Affixes {
    /// They are equally likely, and a piece has each once at most.
    from: Vec<Key<AffixDef>>,
    /// The least and the most that it has.
    #[serde(default = "just_one")]
    count: [u32; 2],
}

/// One step by which a piece is made better.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Upgrade {
    /// The gold that it costs.
    #[serde(default)]
    pub(crate) gold: u32,
    /// The items that it uses up.
    #[serde(default)]
    pub(crate) takes: Counts,
    /// Added to all that the piece gives.
    percent: u32,
}

/// How many of each item.
pub(crate) type Counts = BTreeMap<Key<ItemDef>, u32>;

pub(crate) fn check_counts(check: &mut Check<'_>, field: &str, counts: &Counts) {
    checks::count(check, field, counts.len(), WARES);
    for (&item, &count) in counts {
        check.refers(field, item);
        check.range(field, count, 1..=STACK);
    }
}

/// Reports an item that is asked for by its count, which a unique one has not.
pub(crate) fn check_plain(check: &mut Check<'_>, field: &str, item: Key<ItemDef>) {
    if check.content().get(item).is_some_and(ItemDef::is_unique) {
        let name = check.content().name(item).unwrap_or_default();
        check.fail(field, format!("item.{name} is unique, so it cannot be asked for by its name alone"));
    }
}

/// The changes that add so many times these.
pub(crate) fn changes<'a>(content: &'a Content, counts: &'a Counts, times: i64) -> Changes {
    let named = |(&key, &count)| (asset(content.name(key).unwrap_or_default()), i64::from(count) * times);
    counts.iter().map(named).collect()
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

fn just_one() -> [u32; 2] {
    [1, 1]
}

impl ItemDef {
    /// What players call it, if not its `NAME`.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Where the auction house files it.
    pub fn category(&self) -> &str {
        self.category.as_deref().or(self.slot.as_deref()).unwrap_or("other")
    }

    /// The level from which it can be worn or used.
    pub fn level(&self) -> u16 {
        self.level
    }

    /// Whether each [`Piece`] of it has an id.
    pub fn is_unique(&self) -> bool {
        let has_state = self.durability.is_some() || self.binds.is_some() || !self.upgrades.is_empty();
        self.unique || has_state || self.affixes.is_some()
    }

    pub(crate) fn is_common(&self) -> bool {
        self.quality.as_deref().is_none_or(|quality| quality == "common")
    }

    /// The percent of its stats that a piece gives.
    pub(crate) fn strength(&self, piece: &Piece<'_>) -> i64 {
        let upgrades = self.upgrades.iter().take(piece.upgrades.into()).map(|it| i64::from(it.percent));
        if self.durability.is_some_and(|most| piece.wear >= most) { 0 } else { 100 + upgrades.sum::<i64>() }
    }

    /// The name of a new piece.
    pub(crate) fn mint(&self, content: &Content, item: &str, dice: &mut Dice) -> String {
        // One draw could be turned back into the map's seed, and players see the id.
        let id = piece::id_from(dice.bits() ^ dice.bits());
        let mut piece =
            Piece { item, id: &id, is_bound: self.binds == Some(Binding::Pickup), ..Piece::default() };
        if let Some(Affixes { from, count }) = &self.affixes {
            let mut left = from.clone();
            for _ in 0..dice.roll(count[0]..=count[1]).min(from.len() as u32) {
                let key = left.swap_remove(dice.roll(0..=left.len() as u32 - 1) as usize);
                let rolled = content.name(key).zip(content.get(key));
                piece.affixes.extend(rolled.map(|(name, def)| (name, dice.roll(def.least..=100) as u8)));
            }
        }
        piece.to_string()
    }

    fn check_unique(&self, check: &mut Check<'_>) {
        if self.stack > 1 {
            check.fail("stack", "a unique item does not stack");
        }
        self.durability.into_iter().for_each(|points| check.range("durability", points, 1..=9999));
        checks::count(check, "upgrades", self.upgrades.len(), UPGRADES);
        for (index, upgrade) in self.upgrades.iter().enumerate() {
            let field = format!("upgrades.{index}.takes");
            check_counts(check, &field, &upgrade.takes);
            upgrade.takes.keys().for_each(|&item| check_plain(check, &field, item));
            check.range(&format!("upgrades.{index}.percent"), upgrade.percent, 1..=1000);
        }
        let (content, id) = (check.content(), piece::id_from(0));
        let mut longest = Piece {
            item: check.name(),
            id: &id,
            upgrades: self.upgrades.len() as u8,
            wear: self.durability.unwrap_or(0),
            is_bound: self.binds.is_some(),
            ..Piece::default()
        };
        if let Some(Affixes { from, count }) = &self.affixes {
            checks::count(check, "affixes.from", from.len(), WARES);
            from.iter().for_each(|&affix| check.refers("affixes.from", affix));
            if count[1] as usize > from.len() {
                check.fail(
                    "affixes.count.1",
                    format!("it is {}, but `from` has only {}", count[1], from.len()),
                );
            } else {
                check.range("affixes.count.1", count[1], count[0]..=AFFIXES.max(count[0]));
                check.range("affixes.count.0", count[0], 0..=AFFIXES);
            }
            longest.affixes = from.iter().filter_map(|&key| Some((content.name(key)?, 100))).collect();
            longest.affixes.sort_by_key(|affix| std::cmp::Reverse(affix.0.len()));
            longest.affixes.truncate(count[1] as usize);
        }
        let longest = longest.to_string();
        if longest.len() > PIECE_BYTES {
            check.fail(
                "",
                format!("a piece could be named `{longest}`, which passes {PIECE_BYTES} bytes; shorten its NAME or its affixes'"),
            );
        }
    }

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
        "category",
        "costs",
        "unique",
        "durability",
        "binds",
        "upgrades",
    ];

    fn uses(&self, content: &Content) -> Vec<&'static str> {
        self.usable.as_ref().map_or(Vec::new(), |usable| super::uses::of_effects(content, &usable.effects))
    }

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.range("stack", self.stack, 1..=STACK);
        self.modifiers().check(check);
        if self.slot.is_none() && !self.modifiers().is_empty() {
            check.fail("", "its stats count only when it is worn, so it needs a slot");
        }
        currency::check_sums(check, "costs", &self.costs);
        if self.is_unique() {
            self.check_unique(check);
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

/// What commands call the item that an asset is, and its kind, if the content has it. One that it lacks stays in
/// the ledger, out of sight.
pub(crate) fn item_of<'a>(
    content: &'a Content,
    asset: &'a str,
) -> Option<(&'a str, Key<ItemDef>, &'a ItemDef)> {
    let name = asset.strip_prefix("item.")?;
    let key = Key::new(if name.contains('#') { Piece::of(name)?.item } else { name });
    Some((name, key, content.get(key)?))
}
