//! The content's prices, rewards and choices as plain data, for tools that reason about a game without playing it.
//!
//! Assets have the names that they have in the ledger: `gold`, `item.NAME` and `currency.NAME`.

mod exchange;

use std::collections::BTreeMap;

use throng_kernel::{Content, Definition, Key};

pub use self::exchange::{Exchange, ExchangeKind};
pub use crate::definitions::loot_table::{Loot, Odds};
use crate::{
    base::tuning::Tuning,
    definitions::{
        currency::{self, Sums},
        item::{self, GOLD, ItemDef},
        mob::MobDef,
        talent::TalentDef,
    },
    quests::definition::QuestDef,
};

/// Assets, each with an amount.
pub type Amounts = Vec<(String, i64)>;

/// Each map is by `NAME`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Catalogue {
    /// The experience needed to leave level 1, then level 2, and so on.
    pub levels: Vec<u64>,
    /// For each level after the first.
    pub talent_points: u16,
    /// The most that a character can hold of gold, and of each currency.
    pub caps: BTreeMap<String, i64>,
    /// The items.
    pub items: BTreeMap<String, Item>,
    /// What a kill of each mob pays.
    pub mobs: BTreeMap<String, Bounty>,
    /// The quests.
    pub quests: BTreeMap<String, Quest>,
    /// The talents.
    pub talents: BTreeMap<String, Talent>,
    /// Every way to turn some assets into others without a fight.
    pub exchanges: Vec<Exchange>,
    /// Whether any mob repairs.
    pub has_repairs: bool,
}

/// An item.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// What a vendor asks in gold.
    pub price: u32,
    /// Where it is worn.
    pub slot: Option<String>,
    /// From which it is worn or used.
    pub level: u16,
    /// Its quality is above `common`.
    pub is_rare: bool,
    /// It can be used up.
    pub is_usable: bool,
    /// The points of wear at which it is worn out.
    pub durability: Option<u32>,
    /// What each step of upgrading takes.
    pub upgrades: Vec<Amounts>,
}

/// What a kill pays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bounty {
    /// Shared by a party, unless it is a boss.
    pub gold: u32,
    /// Shared in the same way.
    pub experience: u32,
    /// Each gets the whole.
    pub currencies: Amounts,
    /// Whether it is a boss.
    pub is_boss: bool,
    /// It pays a character once in each period of so many days.
    pub lockout_days: Option<u16>,
    /// What its corpse holds.
    pub loot: Loot,
}

/// A quest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Quest {
    /// From which it is offered.
    pub level: u16,
    /// The quests that come first.
    pub requires: Vec<String>,
    /// It can be done again.
    pub repeats: bool,
    /// The `NAME` of each mob to kill, and how many.
    pub kills: Vec<(String, u32)>,
    /// How many objectives it has besides.
    pub errands: u32,
    /// What it pays of that.
    pub experience: u32,
    /// What else it pays.
    pub reward: Amounts,
}

/// A talent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Talent {
    /// The `NAME` of its class.
    pub class: String,
    /// From which it can be learnt.
    pub level: u16,
    /// How often it can be learnt.
    pub ranks: u8,
    /// The talents of which every rank comes first.
    pub requires: Vec<String>,
    /// The spells that it teaches.
    pub spells: Vec<String>,
}

fn name<D: Definition>(content: &Content, key: Key<D>) -> String {
    content.name(key).unwrap_or_default().to_owned()
}

fn each<D: Definition, T>(content: &Content, describe: impl Fn(&D) -> T) -> BTreeMap<String, T> {
    content.all::<D>().map(|(key, def)| (name(content, key), describe(def))).collect()
}

fn sums(content: &Content, sums: &Sums, times: i64) -> Amounts {
    sums.iter().map(|(&key, &each)| (currency::asset(content, key), i64::from(each) * times)).collect()
}

fn with_gold(mut amounts: Amounts, gold: i64) -> Amounts {
    amounts.extend((gold != 0).then(|| (GOLD.to_owned(), gold)));
    amounts
}

fn reward(content: &Content, QuestDef { reward, .. }: &QuestDef) -> Amounts {
    let goods = [item::changes(content, &reward.items, 1), sums(content, &reward.currencies, 1)];
    with_gold(goods.concat(), reward.gold.into())
}

impl Catalogue {
    /// That of a game.
    pub fn of(content: &Content) -> Self {
        let tuning = Tuning::of(content);
        let caps =
            content.all().map(|(key, def)| (currency::asset(content, key), currency::CurrencyDef::cap(def)));
        let upgrade = |it: &item::Upgrade| with_gold(item::changes(content, &it.takes, 1), it.gold.into());
        Self {
            levels: tuning.levels.clone(),
            talent_points: tuning.talent_points,
            caps: caps.chain([(GOLD.to_owned(), tuning.gold_cap)]).collect(),
            items: each(content, |def: &ItemDef| Item {
                price: def.price,
                slot: def.slot.clone(),
                level: def.level,
                is_rare: !def.is_common(),
                is_usable: def.usable.is_some(),
                durability: def.durability,
                upgrades: def.upgrades.iter().map(upgrade).collect(),
            }),
            mobs: each(content, |def: &MobDef| Bounty {
                gold: def.gold,
                experience: def.experience,
                currencies: sums(content, &def.currencies, 1),
                is_boss: def.boss,
                lockout_days: def.lockout_days,
                loot: def
                    .loot
                    .and_then(|it| content.get(it))
                    .map(|it| it.describe(content))
                    .unwrap_or_default(),
            }),
            quests: each(content, |def: &QuestDef| Quest {
                level: def.level,
                requires: def.requires.iter().map(|&key| name(content, key)).collect(),
                repeats: def.repeats.is_some(),
                kills: def
                    .objectives
                    .iter()
                    .filter_map(|it| Some((name(content, it.kill?), it.count)))
                    .collect(),
                errands: def.objectives.iter().filter(|it| it.kill.is_none()).count() as u32,
                experience: def.reward.experience,
                reward: reward(content, def),
            }),
            talents: each(content, |def: &TalentDef| Talent {
                class: name(content, def.class),
                level: def.level,
                ranks: def.ranks,
                requires: def.requires.iter().map(|&key| name(content, key)).collect(),
                spells: def.spells.iter().map(|&key| name(content, key)).collect(),
            }),
            exchanges: exchange::all(content),
            has_repairs: content.all::<MobDef>().any(|(_, def)| def.services.iter().any(|it| it == "repair")),
        }
    }
}
