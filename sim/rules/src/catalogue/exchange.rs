//! The ways to turn assets into others without a fight.

use std::collections::{BTreeMap, BTreeSet};

use throng_kernel::{Content, ContentError, Key};

use super::{Amounts, name, reward, sums, with_gold};
use crate::{
    base::tuning::Tuning,
    definitions::{
        buff::BuffDef,
        class::AvatarDef,
        device::DeviceDef,
        effect::Effect,
        item::{self, GOLD, ItemDef},
        mob::MobDef,
        recipe::RecipeDef,
        spell::SpellDef,
        talent::TalentDef,
    },
    quests::{
        definition::{QuestDef, Repeats},
        dialogue::{Condition, DialogueDef},
    },
};

/// Buffs that put on buffs are followed this far.
const BUFFS_DEEP: usize = 3;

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
    /// A quest is handed in that asks only for items or a word with its giver, and can be done again at once.
    Quest,
    /// A class's spell that gives items is cast.
    Cast,
    /// A device that gives items is worked.
    Device,
    /// An item is sold to a vendor.
    Sell,
}

/// One way to turn some assets into others, as often as a player likes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exchange {
    /// How.
    pub kind: ExchangeKind,
    /// The `NAME` of its resource.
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

    /// `buffs` are those that led here, since one may put on itself.
    fn add_effects(&mut self, content: &Content, effects: &[Effect], chance: f64, buffs: &[Key<BuffDef>]) {
        for effect in effects {
            match effect {
                &Effect::Give { item, count } => {
                    *self.changes.entry(item::asset(&name(content, item))).or_default() +=
                        chance * f64::from(count);
                }
                Effect::Chance { percent, effects } => {
                    self.add_effects(content, effects, chance * f64::from(*percent) / 100.0, buffs)
                }
                &Effect::Buff(key) if !buffs.contains(&key) && buffs.len() < BUFFS_DEEP => {
                    if let Some((buff, period)) = content.get(key).and_then(|buff| Some((buff, buff.period?)))
                    {
                        let times = f64::from((buff.duration / period).floor());
                        self.add_effects(content, &buff.effects, chance * times, &[buffs, &[key]].concat());
                    }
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
            ExchangeKind::Cast => content.error(Key::<SpellDef>::new(&self.name), "", cause),
            ExchangeKind::Device => content.error(Key::<DeviceDef>::new(&self.name), "effects", cause),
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
            using.add_effects(content, &usable.effects, 1.0, &[]);
            all.push(using);
        }
    }
}

fn in_dialogues(content: &Content, all: &mut Vec<Exchange>) {
    // A level, a class or a finished quest stays, and these may not.
    let may_lapse = |when: &Option<Condition>| {
        when.as_ref().is_some_and(|it| {
            it.doing.is_some() || it.phase.is_some() || !it.variables.is_empty() || !it.holds.is_empty()
        })
    };
    // `unless` is how a gift is given once, so nothing behind one counts.
    let openers = content.all::<DialogueDef>().filter(|it| it.1.mob.is_some() && it.1.unless.is_none());
    let mut open = Vec::from_iter(openers.map(|(key, def)| (key, may_lapse(&def.when))));
    let mut reached = BTreeMap::new();
    while let Some((key, is_limited)) = open.pop() {
        if reached.get(&key).is_none_or(|&was_limited| was_limited && !is_limited) {
            reached.insert(key, is_limited);
            for choice in
                content.get(key).iter().flat_map(|def| &def.choices).filter(|it| it.unless.is_none())
            {
                // What it cost to come there is no part of a later step's exchange.
                let is_limited =
                    is_limited || may_lapse(&choice.when) || choice.price > 0 || !choice.takes.is_empty();
                open.extend(choice.next.map(|next| (next, is_limited)));
            }
        }
    }
    for (key, is_limited) in reached {
        for choice in content.get(key).iter().flat_map(|def| &def.choices).filter(|it| it.unless.is_none()) {
            let items = [item::changes(content, &choice.takes, -1), item::changes(content, &choice.gives, 1)];
            let amounts = with_gold(items.concat(), -i64::from(choice.price));
            let mut answer = Exchange::new(ExchangeKind::Dialogue, name(content, key), amounts);
            answer.limit = (is_limited || may_lapse(&choice.when))
                .then(|| format!("dialogue.{} is not always offered", answer.name));
            answer.add_effects(content, &choice.effects, 1.0, &[]);
            all.push(answer);
        }
    }
}

fn by_effects(content: &Content, all: &mut Vec<Exchange>) {
    let of_classes = content.all::<AvatarDef>().flat_map(|it| it.1.spells());
    let known = BTreeSet::from_iter(of_classes.chain(content.all::<TalentDef>().flat_map(|it| &it.1.spells)));
    for (key, spell) in known.into_iter().filter_map(|&key| Some((key, content.get(key)?))) {
        let mut cast = Exchange::new(ExchangeKind::Cast, name(content, key), Vec::new());
        [&spell.effects, &spell.caster_effects]
            .into_iter()
            .for_each(|it| cast.add_effects(content, it, 1.0, &[]));
        let is_free = spell.cooldown == 0.0
            && spell.cost == 0
            && spell.costs.is_empty()
            && spell.consumes.is_none()
            && !spell.needs_enemy();
        let limit = (!is_free || spell.requires.is_some())
            .then(|| format!("spell.{} cannot always be cast", cast.name));
        all.push(Exchange { limit, ..cast });
    }
    for (key, device) in content.all::<DeviceDef>() {
        let mut work = Exchange::new(ExchangeKind::Device, name(content, key), Vec::new());
        work.add_effects(content, &device.effects, 1.0, &[]);
        all.push(Exchange {
            limit: Some(format!("device.{} rests for {} s", work.name, device.cooldown)),
            ..work
        });
    }
}

pub(super) fn all(content: &Content) -> Vec<Exchange> {
    let mut all = Vec::new();
    with_vendors(content, &mut all);
    in_dialogues(content, &mut all);
    by_effects(content, &mut all);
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
            .filter(|it| it.talk != Some(def.giver))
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
