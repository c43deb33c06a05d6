//! Loot tables. They never reach a client.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Dice, Key};

use crate::{
    base::{
        checks,
        limits::{STACK, WARES},
    },
    definitions::item::{Changes, GOLD, ItemDef, asset},
};

/// What a corpse, a chest or a plant may hold.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LootDef {
    /// The least and the most gold.
    #[serde(default)]
    gold: [u32; 2],
    /// Each of these is rolled for by itself.
    #[serde(default)]
    items: Vec<Drop>,
    /// Exactly one of these is there. Their chances are weights.
    #[serde(default)]
    one_of: Vec<Drop>,
}

/// An item that may be there.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Drop {
    /// Which.
    item: Key<ItemDef>,
    /// The chance, in percent.
    #[serde(default = "always")]
    percent: f32,
    /// The least and the most.
    #[serde(default = "one")]
    count: [u32; 2],
}

fn always() -> f32 {
    100.0
}

fn one() -> [u32; 2] {
    [1, 1]
}

/// One item of a [`Loot`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Odds {
    /// Its `NAME`.
    pub item: String,
    /// From 0 to 1.
    pub chance: f64,
    /// The least and the most.
    pub count: [u32; 2],
}

/// A loot table, for tools.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loot {
    /// The least and the most.
    pub gold: [u32; 2],
    /// Each is rolled for by itself.
    pub items: Vec<Odds>,
    /// Exactly one of these is there.
    pub one_of: Vec<Odds>,
}

impl LootDef {
    pub(crate) fn describe(&self, content: &Content) -> Loot {
        let odds = |drop: &Drop, chance| Odds {
            item: content.name(drop.item).unwrap_or_default().to_owned(),
            chance,
            count: drop.count,
        };
        let whole: f64 = self.one_of.iter().map(|drop| f64::from(drop.percent)).sum();
        // Without weights, the last is there.
        let share = |(index, drop): (usize, &Drop)| match whole > 0.0 {
            true => odds(drop, f64::from(drop.percent) / whole),
            false => odds(drop, (index + 1 == self.one_of.len()).into()),
        };
        Loot {
            gold: self.gold,
            items: self.items.iter().map(|drop| odds(drop, f64::from(drop.percent) / 100.0)).collect(),
            one_of: self.one_of.iter().enumerate().map(share).collect(),
        }
    }

    pub(crate) fn roll(&self, content: &Content, dice: &mut Dice) -> Changes {
        let mut drops: Vec<&Drop> =
            self.items.iter().filter(|drop| dice.unit() * 100.0 < drop.percent).collect();
        let mut left = dice.unit() * self.one_of.iter().map(|drop| drop.percent).sum::<f32>();
        let is_it = |drop: &&Drop| {
            left -= drop.percent;
            left < 0.0
        };
        drops.extend(self.one_of.iter().find(is_it).or(self.one_of.last()));
        let mut goods = vec![(GOLD.to_owned(), i64::from(dice.roll(self.gold[0]..=self.gold[1])))];
        for drop in drops {
            let count = dice.roll(drop.count[0]..=drop.count[1]);
            goods.push((asset(content.name(drop.item).unwrap_or_default()), count.into()));
        }
        goods.retain(|good| good.1 > 0);
        goods
    }
}

impl Definition for LootDef {
    const KIND: &'static str = "loot";

    fn check(&self, check: &mut Check<'_>) {
        check.range("gold.0", self.gold[0], 0..=self.gold[1]);
        for (list, drops) in [("items", &self.items), ("one_of", &self.one_of)] {
            checks::count(check, list, drops.len(), WARES);
            for (index, drop) in drops.iter().enumerate() {
                check.refers(&format!("{list}.{index}.item"), drop.item);
                check.range(&format!("{list}.{index}.percent"), drop.percent, 0.0..=100.0);
                check.range(&format!("{list}.{index}.count.1"), drop.count[1], drop.count[0]..=STACK);
            }
        }
    }
}
