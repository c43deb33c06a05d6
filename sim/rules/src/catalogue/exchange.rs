//! The ways to turn assets into others without a fight.

use std::collections::BTreeMap;

use throng_kernel::{Content, ContentError, Key};

use super::{Amounts, name, reward, sums, with_gold};
use crate::{
    base::tuning::Tuning,
    definitions::{
        effect::Effect,
        item::{self, GOLD, ItemDef},
        mob::MobDef,
        recipe::RecipeDef,
    },
    quests::{
        definition::{QuestDef, Repeats},
        dialogue::DialogueDef,
    },
};

/// How an [`Exchange`] is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ExchangeKind {
    /// An item is bought from a vendor.
    Buy,
    /// An answer is given in a dialogue.
    Dialogue,
    /// A recipe is crafted.
    Craft,
    /// An item that gives others is used.
    Use,
    /// A quest is handed in that asks only for items, and can be done again at once.
    Quest,
    /// An item is sold to a vendor.
    Sell,
}

/// One way to turn some assets into others, as often as a player likes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exchange {
    /// How.
    pub kind: ExchangeKind,
    /// The `NAME` of its item, recipe, quest or dialogue.
    pub name: String,
    /// What doing it once adds to each asset, on average.
    pub changes: BTreeMap<String, f64>,
    /// What may keep a player from doing it at will, in words.
    pub limit: Option<String>,
    /// For a recipe: its profession's asset, the skill that it needs, and that up to which it teaches.
    pub skill: Option<(String, u32, u32)>,
}

impl Exchange {
    fn new(kind: ExchangeKind, name: String, amounts: Amounts) -> Self {
        let mut changes = BTreeMap::new();
        amounts.into_iter().for_each(|(asset, amount)| *changes.entry(asset).or_default() += amount as f64);
        Self { kind, name, changes, limit: None, skill: None }
    }

    fn add_effects(&mut self, content: &Content, effects: &[Effect], chance: f64) {
        for effect in effects {
            match effect {
                &Effect::Give { item, count } => {
                    *self.changes.entry(item::asset(&name(content, item))).or_default() +=
                        chance * f64::from(count);
                }
                Effect::Chance { percent, effects } => {
                    self.add_effects(content, effects, chance * f64::from(*percent) / 100.0)
                }
                _ => {}
            }
        }
    }

    /// An error that points at where the content defines it.
    pub fn error(&self, content: &Content, cause: &str) -> ContentError {
        match self.kind {
            ExchangeKind::Buy | ExchangeKind::Sell => {
                content.error(Key::<ItemDef>::new(&self.name), "price", cause)
            }
            ExchangeKind::Use => content.error(Key::<ItemDef>::new(&self.name), "usable", cause),
            ExchangeKind::Craft => content.error(Key::<RecipeDef>::new(&self.name), "gives", cause),
            ExchangeKind::Quest => content.error(Key::<QuestDef>::new(&self.name), "reward", cause),
            ExchangeKind::Dialogue => content.error(Key::<DialogueDef>::new(&self.name), "choices", cause),
        }
    }
}

fn with_vendors(content: &Content, all: &mut Vec<Exchange>) {
    // For each ware, whether every vendor has only so many.
    let mut wares = BTreeMap::<Key<ItemDef>, bool>::new();
    for (_, vendor) in content.all::<MobDef>() {
        for &item in &vendor.sells {
            *wares.entry(item).or_insert(true) &= vendor.stock.iter().any(|supply| supply.item == item);
        }
    }
    for (key, def) in content.all::<ItemDef>() {
        let (name, price) = (name(content, key), i64::from(def.price));
        let one = |count| vec![(item::asset(&name), count)];
        if let Some(&is_limited) = wares.get(&key) {
            let amounts = with_gold([one(1), sums(content, &def.costs, -1)].concat(), -price);
            let limit = is_limited.then(|| format!("vendors have only so much {name} in stock"));
            all.push(Exchange { limit, ..Exchange::new(ExchangeKind::Buy, name.clone(), amounts) });
        }
        if price > 0 && !wares.is_empty() {
            let mut sale = Exchange::new(ExchangeKind::Sell, name.clone(), one(-1));
            sale.changes
                .insert(GOLD.into(), price as f64 * f64::from(Tuning::of(content).sale_percent) / 100.0);
            all.push(sale);
        }
        if let Some(usable) = &def.usable {
            let mut using = Exchange::new(ExchangeKind::Use, name.clone(), one(-1));
            using.add_effects(content, &usable.effects, 1.0);
            all.push(using);
        }
    }
}

fn in_dialogues(content: &Content, all: &mut Vec<Exchange>) {
    // `unless` is how a gift is given once.
    for (key, def) in content.all::<DialogueDef>().filter(|it| it.1.unless.is_none()) {
        for choice in def.choices.iter().filter(|choice| choice.unless.is_none()) {
            let is_open = def.mob.is_some() && def.when.is_none() && choice.when.is_none();
            if is_open || choice.price > 0 || !choice.takes.is_empty() {
                let items =
                    [item::changes(content, &choice.takes, -1), item::changes(content, &choice.gives, 1)];
                let amounts = with_gold(items.concat(), -i64::from(choice.price));
                let mut answer = Exchange::new(ExchangeKind::Dialogue, name(content, key), amounts);
                answer.limit = (!is_open).then(|| format!("dialogue.{} is not always offered", answer.name));
                answer.add_effects(content, &choice.effects, 1.0);
                all.push(answer);
            }
        }
    }
}

pub(super) fn all(content: &Content) -> Vec<Exchange> {
    let mut all = Vec::new();
    with_vendors(content, &mut all);
    in_dialogues(content, &mut all);
    for (key, def) in content.all::<RecipeDef>() {
        let items = [item::changes(content, &def.takes, -1), item::changes(content, &def.gives, 1)];
        let amounts = with_gold(items.concat(), -i64::from(def.gold));
        let skill = def.skill.as_ref().map(|skill| (skill.asset(content), skill.needs, skill.teaches));
        all.push(Exchange { skill, ..Exchange::new(ExchangeKind::Craft, name(content, key), amounts) });
    }
    for (key, def) in content.all::<QuestDef>().filter(|it| matches!(it.1.repeats, Some(Repeats::Always))) {
        let takes = def
            .objectives
            .iter()
            .map(|it| Some((item::asset(&name(content, it.gather?)), -i64::from(it.count))));
        if let Some(takes) = takes.collect::<Option<Amounts>>() {
            let quest = Exchange::new(
                ExchangeKind::Quest,
                name(content, key),
                [takes, reward(content, def)].concat(),
            );
            let limit = def.script.map(|_| format!("the script of quest.{} may refuse it", quest.name));
            all.push(Exchange { limit, ..quest });
        }
    }
    all.iter_mut().for_each(|exchange| exchange.changes.retain(|_, amount| *amount != 0.0));
    all.retain(|exchange| exchange.changes.values().any(|&amount| amount > 0.0));
    all.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
    all
}
