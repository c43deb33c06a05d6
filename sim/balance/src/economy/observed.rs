//! What some players did, and the figures that are made of it. A model and a live realm fill in the same record.

use std::collections::BTreeMap;

use crate::{
    report::{Flow, Key},
    tally::at,
};

/// The reason under which every rare drop is counted.
pub(super) const LOOTED: &str = "looted";

/// A reason of the ledger, without the vendor's name or an operator's words.
pub(super) fn plain_reason<'a>(reason: &'a str, asset: &str) -> &'a str {
    match reason.split([' ', ':']).next() {
        Some(verb @ ("sold" | "bought" | "gift" | "grant")) => verb,
        Some(LOOTED) if asset.starts_with("item.") => LOOTED,
        _ => reason,
    }
}

#[derive(Clone, Default)]
pub(super) struct Observed {
    /// Those whose whole time is known: none of a live realm.
    pub(super) players: u64,
    /// For each level: the seconds that were played at it, and how many left it.
    levels: BTreeMap<u16, (f64, u64)>,
    pub(super) kills: u64,
    pub(super) deaths: f64,
    pub(super) experience: u64,
    /// By asset and reason.
    pub(super) flows: BTreeMap<String, BTreeMap<String, f64>>,
    /// By item: the players who have looted one.
    pub(super) lucky: BTreeMap<String, u64>,
    /// By currency and week: what each player held.
    pub(super) balances: BTreeMap<(String, u32), Vec<f64>>,
}

impl Observed {
    pub(super) fn spend(&mut self, level: u16, seconds: f64) {
        self.levels.entry(level).or_default().0 += seconds;
    }

    pub(super) fn leave(&mut self, level: u16) {
        self.levels.entry(level).or_default().1 += 1;
    }

    pub(super) fn flow(&mut self, asset: &str, reason: &str, amount: f64) {
        if amount != 0.0 {
            *at(at(&mut self.flows, asset), reason) += amount;
        }
    }

    pub(super) fn hours(&self) -> f64 {
        self.levels.values().map(|it| it.0).sum::<f64>() / 3600.0
    }

    /// Over the hours of play.
    pub(super) fn mean_level(&self) -> f64 {
        self.levels.iter().map(|(&level, it)| f64::from(level) * it.0).sum::<f64>() / (3600.0 * self.hours())
    }

    pub(super) fn highest_level(&self) -> u16 {
        self.levels.keys().next_back().copied().unwrap_or(1)
    }

    pub(super) fn add(&mut self, other: &Self) {
        (self.players, self.kills) = (self.players + other.players, self.kills + other.kills);
        (self.deaths, self.experience) = (self.deaths + other.deaths, self.experience + other.experience);
        for (&level, &(seconds, left)) in &other.levels {
            let sum = self.levels.entry(level).or_default();
            *sum = (sum.0 + seconds, sum.1 + left);
        }
        for (asset, reasons) in &other.flows {
            reasons.iter().for_each(|(reason, &amount)| self.flow(asset, reason, amount));
        }
        other.lucky.iter().for_each(|(item, count)| *at(&mut self.lucky, item) += count);
        other
            .balances
            .iter()
            .for_each(|(key, all)| self.balances.entry(key.clone()).or_default().extend(all));
    }

    /// With how many events it rests on. NaN where it cannot be told.
    pub(super) fn figure(&self, key: &Key) -> (f64, u64) {
        let hourly = |sum: f64| (sum / self.hours(), sum.abs().round() as u64);
        let share = |count: u64| {
            (if self.players == 0 { f64::NAN } else { count as f64 / self.players as f64 }, count)
        };
        let at_level = |level: u16| self.levels.get(&level).copied().unwrap_or_default();
        let amounts = |asset: &str| self.flows.get(asset).into_iter().flatten();
        let sum = |asset: &str, counts: &dyn Fn(&str, f64) -> bool| {
            hourly(amounts(asset).filter(|it| counts(it.0, *it.1)).fold(0.0, |sum, it| sum + it.1))
        };
        match key {
            Key::HoursPlayed => (share(1).0 * self.hours(), self.players),
            Key::Kills => hourly(self.kills as f64),
            Key::Deaths => hourly(self.deaths),
            Key::Experience => hourly(self.experience as f64),
            // The time at a level over those who left it. It needs no player's whole history, and those who are still
            // there count, so the quick do not make it seem short.
            Key::Level(level) => {
                let hours = |(seconds, left): (f64, u64)| {
                    if left == 0 { f64::NAN } else { seconds / left as f64 / 3600.0 }
                };
                ((1..*level).map(at_level).map(hours).sum(), at_level(level - 1).1)
            }
            Key::Reached(level) => share(at_level(level - 1).1),
            Key::Flow(asset, Flow::Reason(wanted)) => sum(asset, &|reason, _| reason == wanted),
            Key::Flow(asset, Flow::Sources) => sum(asset, &|_, amount| amount > 0.0),
            Key::Flow(asset, Flow::Sinks) => sum(asset, &|_, amount| amount < 0.0),
            Key::Flow(asset, Flow::Net) => sum(asset, &|_, _| true),
            Key::Drops(item) => sum(&format!("item.{item}"), &|reason, _| reason == LOOTED),
            Key::Lucky(item) => share(self.lucky.get(item).copied().unwrap_or(0)),
            Key::Balance(asset, week, is_top) => {
                let mut all = self.balances.get(&(asset.clone(), *week)).cloned().unwrap_or_default();
                all.sort_by(f64::total_cmp);
                let top = all.get(all.len() * 9 / 10).copied().unwrap_or(f64::NAN);
                (if *is_top { top } else { all.iter().sum::<f64>() / all.len() as f64 }, all.len() as u64)
            }
        }
    }
}
