//! One player's weeks: stints that were measured in real fights, paid by the content's own tables.

use std::collections::{BTreeMap, BTreeSet};

use throng_sim::rules::catalogue::{Bounty, Odds, Quest};
use throng_tactics::Skill;

use super::{
    model::Model,
    observed::{LOOTED, Observed},
    rates::Stint,
    town::Piece,
};
use crate::{scenario::value, statistics::keyed};

/// Steps round a circle that leave no gaps, alone or together: the R3 sequence.
const SPREAD: [f64; 3] = [0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2];
/// For taking and handing in a quest, and for each of its objectives that is no kill.
const ERRAND_SECONDS: f64 = 60.0;

/// SplitMix64: a population rolls too often for a hash each time.
struct Dice(u64);

impl Dice {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = mix(mix(self.0, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn roll(&mut self, [least, most]: [u32; 2]) -> f64 {
        if least == most {
            least.into()
        } else {
            f64::from(least) + (self.unit() * (f64::from(most - least) + 1.0)).floor()
        }
    }
}

/// `None` if no weight is above zero.
fn pick(unit: f64, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
    let mut left = unit * weights.clone().sum::<f64>();
    let weighty = weights.enumerate().filter(|it| it.1 > 0.0);
    let is_it = |it: &(usize, f64)| {
        left -= it.1;
        left < 0.0
    };
    weighty.clone().find(is_it).or(weighty.last()).map(|it| it.0)
}

pub(super) struct Character<'a> {
    pub(super) model: &'a Model<'a>,
    iteration: u64,
    pub(super) class: usize,
    pub(super) skill: Skill,
    dice: Dice,
    pub(super) level: u16,
    /// Towards the next level.
    experience: u64,
    day: u32,
    /// Seconds of play that are left of today. A stint that runs over shortens the next day.
    time_left: f64,
    /// Items by `NAME`; and money and skill by asset.
    pub(super) items: BTreeMap<&'a str, f64>,
    pub(super) purse: BTreeMap<&'a str, f64>,
    /// By slot.
    pub(super) worn: BTreeMap<&'a str, Piece<'a>>,
    /// By mob, and by quest: the day from which it pays again.
    lockouts: BTreeMap<&'a str, u32>,
    done: BTreeMap<&'a str, u32>,
    /// Each with the kills that it still asks for.
    quests: Vec<(&'a str, &'a Quest, Vec<u64>)>,
    looted: BTreeSet<&'a str>,
    pub(super) seen: Observed,
}

impl<'a> Character<'a> {
    /// Plays the player of this number from the first day to the last.
    pub(super) fn live(model: &'a Model<'a>, iteration: u64, number: u64) -> Self {
        let (forecast, people) = (model.forecast, &model.forecast.population.file.population);
        let dice = Dice(keyed(forecast.seed, u64::MAX, number));
        // Classes, skills and hours are dealt evenly, or a small population's figures would be mostly the luck of its mix.
        let (mut start, place) =
            (Dice(keyed(forecast.seed, u64::MAX - 1, iteration)), (number / forecast.iterations) as f64);
        let [class, skill, hours] = SPREAD.map(|step| (start.unit() + step * place).fract());
        let class = pick(class, forecast.classes.iter().map(|it| it.1)).unwrap_or(0);
        let skill = forecast.skills[pick(skill, forecast.skills.iter().map(|it| it.1)).unwrap_or(0)].0;
        let ([least, most], days) = (people.hours(), people.days());
        let session = 3600.0 * (least + (most - least) * hours) / f64::from(days);
        let (items, purse, worn, lockouts, done, quests, looted, seen) = Default::default();
        let (level, experience, day, time_left) = (1, 0, 0, 0.0);
        let mut me = Self {
            model,
            iteration,
            class,
            skill,
            dice,
            level,
            experience,
            day,
            time_left,
            items,
            purse,
            worn,
            lockouts,
            done,
            quests,
            looted,
            seen,
        };
        for week in 1..=*people.weeks.as_ref() {
            let mut days_left = f64::from(days);
            for weekday in 0..7 {
                if me.dice.unit() * f64::from(7 - weekday) < days_left {
                    (me.day, me.time_left, days_left) =
                        (7 * (week - 1) + weekday, me.time_left + session, days_left - 1.0);
                    me.play_a_day();
                }
            }
            for currency in model.catalogue.caps.keys() {
                let held = me.held(currency);
                me.seen.balances.insert((currency.clone(), week), vec![held]);
            }
        }
        me.seen.players = 1;
        me.seen.lucky = me.looted.iter().map(|&item| (item.to_owned(), 1)).collect();
        me
    }

    pub(super) fn held(&self, asset: &str) -> f64 {
        asset
            .strip_prefix("item.")
            .map_or_else(|| self.purse.get(asset), |item| self.items.get(item))
            .copied()
            .unwrap_or(0.0)
    }

    /// What would pass a currency's cap is lost, and is no source.
    pub(super) fn gain(&mut self, asset: &'a str, amount: f64, reason: &str) {
        if let Some(item) = asset.strip_prefix("item.") {
            *self.items.entry(item).or_default() += amount;
            return;
        }
        let (held, cap) = (self.purse.entry(asset).or_default(), self.model.catalogue.caps.get(asset));
        let amount = cap.map_or(amount, |&cap| amount.min(cap as f64 - *held));
        *held += amount;
        if cap.is_some() {
            self.seen.flow(asset, reason, amount);
        }
    }

    fn spend_time(&mut self, active_seconds: f64) {
        let seconds = active_seconds / self.model.forecast.population.file.population.active_share();
        self.time_left -= seconds;
        self.seen.spend(self.level, seconds);
    }

    fn to_next_level(&self) -> Option<u64> {
        Some(self.model.catalogue.levels.get(usize::from(self.level) - 1)? - self.experience)
    }

    fn earn(&mut self, mut points: u64) {
        self.seen.experience += points;
        let before = self.level;
        while let Some(needed) = self.to_next_level() {
            if points < needed {
                self.experience += points;
                break;
            }
            self.seen.leave(self.level);
            (self.level, self.experience, points) = (self.level + 1, 0, points - needed);
            self.seen.spend(self.level, 0.0);
        }
        if self.level > before {
            self.take_quests();
        }
    }

    fn play_a_day(&mut self) {
        self.take_quests();
        while self.time_left > 0.0 {
            match self.choose() {
                Some((stint, party)) => self.play(stint, party),
                // All that its level has is locked.
                None => self.seen.spend(self.level, std::mem::take(&mut self.time_left)),
            }
            self.hand_in_quests();
        }
        self.visit_town();
    }

    fn is_locked_out(&self, mob: &str) -> bool {
        self.lockouts.get(mob).is_some_and(|&until| self.day < until)
    }

    /// A stint, and how many share it. An activity's share is of the time, so a long one is chosen less often.
    fn choose(&mut self) -> Option<(&'a Stint, f64)> {
        let Model { forecast, rates, offers, .. } = self.model;
        let offer = |&trial: &usize| {
            let activity = forecast.population.file.activities[forecast.trials[trial].activity].as_ref();
            let stints = &rates[&(self.iteration, trial, self.class, self.skill)];
            let seconds = stints.iter().map(|it| it.seconds).sum::<f64>() / stints.len() as f64;
            let is_open = !activity.mobs().iter().all(|mob| self.is_locked_out(mob));
            is_open.then(|| {
                (value(&activity.share).unwrap_or(1.0) / seconds, stints, activity.party.len().max(1) as f64)
            })
        };
        let open = Vec::from_iter(offers[usize::from(self.level) - 1].iter().filter_map(offer));
        let (_, stints, party) = open[pick(self.dice.unit(), open.iter().map(|it| it.0))?];
        Some((&stints[(self.dice.unit() * stints.len() as f64) as usize], party))
    }

    /// One who hunts alone stops at the kill that gives a level, since the next has other rates.
    fn play(&mut self, stint: &'a Stint, party: f64) {
        let bounty = |name: &str| self.model.catalogue.mobs.get(name);
        let prey = Vec::from_iter(
            stint
                .kills
                .iter()
                .filter_map(|(name, count)| Some((name.as_str(), bounty(name)?, *count as f64))),
        );
        let (whole, worth) =
            prey.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.2, sum.1 + it.2 * f64::from(it.1.experience)));
        let needed =
            self.to_next_level().map(|it| it as f64).filter(|&needed| party == 1.0 && needed < worth);
        let part = needed.map_or(1.0, |needed| (whole * needed / worth).ceil() / whole);
        self.spend_time(stint.seconds * part);
        self.seen.deaths += stint.deaths as f64 * part;
        self.wear_out(whole * part, stint.deaths as f64 * part);
        for (asset, count) in &stint.used {
            let count = (*count as f64 * part + self.dice.unit()).floor();
            self.use_up(asset, count);
        }
        let mut experience = 0.0;
        for (name, bounty, count) in prey {
            let count = (count * part + self.dice.unit()).floor() as u64;
            experience += self.kill(name, bounty, count, party);
        }
        let experience = (experience + self.dice.unit()) as u64;
        self.earn(experience);
    }

    /// Returns the experience.
    fn kill(&mut self, name: &'a str, bounty: &'a Bounty, mut count: u64, party: f64) -> f64 {
        self.seen.kills += count;
        for (_, quest, left) in &mut self.quests {
            quest
                .kills
                .iter()
                .zip(left)
                .filter(|it| it.0.0 == name)
                .for_each(|(_, left)| *left = left.saturating_sub(count));
        }
        if let Some(days) = bounty.lockout_days.map(u32::from).filter(|_| count > 0) {
            count = u64::from(!self.is_locked_out(name));
            self.lockouts.insert(name, (self.day / days + 1) * days);
        }
        let (times, [killed, looted]) =
            (count as f64 / if bounty.is_boss { 1.0 } else { party }, &self.model.reasons[name]);
        self.gain("gold", f64::from(bounty.gold) * times, killed);
        bounty
            .currencies
            .iter()
            .for_each(|(asset, amount)| self.gain(asset, *amount as f64 * count as f64, killed));
        let gold: f64 = (0..count).map(|_| self.dice.roll(bounty.loot.gold)).sum();
        self.gain("gold", gold / party, looted);
        for odds in &bounty.loot.items {
            let drops = (0..count).filter(|_| self.dice.unit() * party < odds.chance).count();
            self.pick_up(odds, drops);
        }
        for _ in 0..if bounty.loot.one_of.is_empty() { 0 } else { count } {
            let drop = pick(self.dice.unit(), bounty.loot.one_of.iter().map(|it| it.chance))
                .filter(|_| self.dice.unit() * party < 1.0);
            drop.into_iter().for_each(|place| self.pick_up(&bounty.loot.one_of[place], 1));
        }
        f64::from(bounty.experience) * times
    }

    fn pick_up(&mut self, odds: &'a Odds, drops: usize) {
        let count: f64 = (0..drops).map(|_| self.dice.roll(odds.count)).sum();
        if count > 0.0 {
            *self.items.entry(&odds.item).or_default() += count;
            if self.model.rare.contains(odds.item.as_str()) {
                self.looted.insert(&odds.item);
                self.seen.flow(&format!("item.{}", odds.item), LOOTED, count);
            }
        }
    }

    /// It takes every quest that its activities can finish. One that repeats it does once a day.
    fn take_quests(&mut self) {
        for &(name, quest) in &self.model.quests {
            let is_new = self.done.get(name).is_none_or(|&from| self.day >= from)
                && self.quests.iter().all(|it| it.0 != name);
            if is_new
                && quest.level <= self.level
                && quest.requires.iter().all(|it| self.done.contains_key(it.as_str()))
            {
                self.quests.push((name, quest, quest.kills.iter().map(|it| it.1.into()).collect()));
            }
        }
    }

    fn hand_in_quests(&mut self) {
        while let Some(place) = self.quests.iter().position(|it| it.2.iter().all(|&left| left == 0)) {
            let (name, quest, _) = self.quests.remove(place);
            self.done.insert(name, if quest.repeats { self.day + 1 } else { u32::MAX });
            self.spend_time(ERRAND_SECONDS * f64::from(1 + quest.errands));
            let reason = format!("completed quest.{name}");
            quest.reward.iter().for_each(|(asset, amount)| self.gain(asset, *amount as f64, &reason));
            self.earn(quest.experience.into());
            self.take_quests();
        }
    }
}
