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

impl LootDef {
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
