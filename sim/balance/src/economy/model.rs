//! What all players of a forecast go by: the measured rates, and the content sorted for quick use.

use std::collections::{BTreeMap, BTreeSet};

use throng_sim::rules::{
    Economy,
    catalogue::{Catalogue, Exchange, ExchangeKind, Quest},
};

use super::{Forecast, observed::Observed, rates::Rates};
use crate::{
    report::{Flow, Key},
    scenario::value,
};

/// A drop with no more chance than this is rare, whatever its quality.
const RARE: f64 = 0.05;
/// Hunting for less than this is mostly done on the health and mana that a player starts with.
const FRESH_SECONDS: f32 = 120.0;

pub(super) struct Model<'a> {
    pub(super) forecast: &'a Forecast,
    pub(super) catalogue: &'a Catalogue,
    pub(super) economy: &'a Economy,
    pub(super) rates: &'a Rates,
    /// For each level, the nearest trial of each activity that is open to it.
    pub(super) offers: Vec<Vec<usize>>,
    pub(super) exchanges: BTreeMap<(ExchangeKind, &'a str), &'a Exchange>,
    /// Those for which the activities have the kills.
    pub(super) quests: Vec<(&'a str, &'a Quest)>,
    /// For each mob, the ledger's reasons for its kill and its loot.
    pub(super) reasons: BTreeMap<&'a str, [String; 2]>,
    pub(super) rare: BTreeSet<&'a str>,
    /// Items that activities use up, which are not sold.
    pub(super) supplies: BTreeSet<&'a str>,
}

impl Forecast {
    pub(super) fn model<'a>(&'a self, rates: &'a Rates) -> Model<'a> {
        let (catalogue, activities) = (self.game.catalogue(), &self.population.file.activities);
        let highest = catalogue.levels.len() as u16 + 1;
        let offers = |level: u16| {
            let open = (0..activities.len())
                .filter(move |&it| activities[it].as_ref().range(highest).contains(&level));
            let trials =
                |activity| (0..self.trials.len()).filter(move |&it| self.trials[it].activity == activity);
            open.filter_map(|activity| {
                trials(activity).min_by_key(|&it| self.trials[it].level.abs_diff(level))
            })
            .collect()
        };
        let slain = BTreeSet::from_iter(
            rates.values().flatten().flat_map(|stint| &stint.kills).map(|it| it.0.as_str()),
        );
        let quests = catalogue
            .quests
            .iter()
            .filter(|it| self.population.file.population.does_quest(it.0))
            .filter(|it| it.1.kills.iter().all(|kill| slain.contains(kill.0.as_str())));
        let drops = catalogue.mobs.values().flat_map(|it| it.loot.items.iter().chain(&it.loot.one_of));
        let rare = drops
            .filter(|odds| odds.chance > 0.0 && (odds.chance <= RARE || catalogue.items[&odds.item].is_rare));
        Model {
            forecast: self,
            catalogue,
            economy: Economy::of(self.game.content()),
            rates,
            offers: (1..=highest).map(offers).collect(),
            exchanges: catalogue.exchanges.iter().map(|it| ((it.kind, it.name.as_str()), it)).collect(),
            quests: quests.map(|(name, quest)| (name.as_str(), quest)).collect(),
            reasons: slain
                .into_iter()
                .map(|mob| (mob, ["killed", "looted"].map(|verb| format!("{verb} mob.{mob}"))))
                .collect(),
            rare: rare.map(|odds| odds.item.as_str()).collect(),
            supplies: activities.iter().flat_map(|it| it.as_ref().bag.keys()).map(String::as_str).collect(),
        }
    }
}

impl Model<'_> {
    /// What would otherwise pass for a slow or a safe game.
    pub(super) fn cautions(&self) -> Vec<String> {
        let (Forecast { population, trials, classes, skills, .. }, mut all) = (self.forecast, Vec::new());
        for (index, place) in population.file.activities.iter().enumerate() {
            let (activity, mut note) =
                (place.as_ref(), |cause| all.push(population.source.blame(place, cause).to_string()));
            let stints =
                || self.rates.iter().filter(|it| trials[it.0.1].activity == index).flat_map(|it| it.1);
            for mob in
                activity.mobs().iter().filter(|&mob| stints().flat_map(|it| &it.kills).all(|it| it.0 != *mob))
            {
                note(format!("nobody killed a {mob} in any fight of this activity"));
            }
            if activity.party.is_empty()
                && value(&activity.seconds).is_some_and(|seconds| seconds < FRESH_SECONDS)
            {
                note(format!(
                    "each measurement begins rested, so one of under {FRESH_SECONDS} `seconds` hides rests and deaths"
                ));
            }
        }
        for (class, &(skill, _)) in
            (0..classes.len()).flat_map(|class| skills.iter().map(move |skill| (class, skill)))
        {
            let kills = |&trial: &usize| {
                let mut stints = (0..self.forecast.iterations)
                    .flat_map(|number| &self.rates[&(number, trial, class, skill)]);
                stints.any(|stint| !stint.kills.is_empty())
            };
            if let Some(place) = self.offers.iter().position(|offers| !offers.iter().any(kills)) {
                let (class, level) = (&classes[class].0, place + 1);
                all.push(format!("a {skill} {class} kills nothing at level {level}; the hours that it spends there are in the time to the next"));
            }
        }
        all
    }

    /// The figures that any of these has something to say about.
    pub(super) fn keys<'o>(&self, all: impl Iterator<Item = &'o Observed>) -> BTreeSet<Key> {
        let mut keys = BTreeSet::from([Key::HoursPlayed, Key::Kills, Key::Deaths, Key::Experience]);
        let mut highest = self.offers.len() as u16;
        for seen in all {
            highest = highest.max(seen.highest_level());
            for (asset, reasons) in &seen.flows {
                if asset.starts_with("item.") {
                    continue;
                }
                let flows = reasons.iter().filter(|it| *it.1 != 0.0).map(|it| Flow::Reason(it.0.clone()));
                keys.extend(
                    flows
                        .chain([Flow::Sources, Flow::Sinks, Flow::Net])
                        .map(|flow| Key::Flow(asset.clone(), flow)),
                );
                let weeks = seen.balances.keys().filter(|it| it.0 == *asset);
                keys.extend(
                    weeks
                        .flat_map(|it| [false, true].map(|is_top| Key::Balance(asset.clone(), it.1, is_top))),
                );
            }
        }
        keys.extend((2..=highest).flat_map(|level| [Key::Level(level), Key::Reached(level)]));
        keys.extend(self.rare.iter().flat_map(|&item| [Key::Drops(item.into()), Key::Lucky(item.into())]));
        keys
    }
}
