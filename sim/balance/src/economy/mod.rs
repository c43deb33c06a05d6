//! Progression and the economy: a population plays for weeks, at rates that real fights have measured.
//!
//! Each iteration has fights of its own and a part of the players, so an interval holds the error of both.

mod character;
mod live;
mod model;
mod observed;
mod population;
mod rates;
mod town;

use std::collections::{BTreeMap, BTreeSet};

use throng_sim::{Assets, Game, Key as ContentKey, Plugins, rules::AvatarDef};
use throng_tactics::Skill;

use self::{character::Character, observed::Observed, rates::Trial};
pub use self::{live::Live, population::Population};
use crate::{
    Error, ForecastReport, Options, Parts, Share,
    error::hint,
    fights::{Absent, Fights, Mode, Watcher},
    lineup::names,
    loaded::Loaded,
    report::{Figure, Key, Witnessed},
    scenario::{Selection, value},
    statistics::{Estimate, Moments},
};

const DEFAULT_ITERATIONS: u64 = 8;
const SKILLS: [(Skill, f64); 3] = [(Skill::Novice, 50.0), (Skill::Average, 40.0), (Skill::Expert, 10.0)];
/// Figures for an hour of play are of another part of the game, if the mean levels are further apart than this.
const LEVELS_APART: f64 = 1.0;
/// Players whose weeks are played at once.
const WAVE: u64 = 1024;

/// A population and a game, checked together.
pub struct Forecast {
    population: Population,
    game: Loaded,
    /// The same, but nobody gains a level in it, so that a rate is of one level.
    arena: Loaded,
    /// Each with its weight.
    classes: Vec<(String, f64)>,
    skills: Vec<(Skill, f64)>,
    trials: Vec<Trial>,
    changes: Vec<String>,
    seed: u64,
    iterations: u64,
    threads: usize,
    every_tick: bool,
}

/// One iteration's players: all, and those of each skill and each class.
#[derive(Clone, Default)]
struct Groups {
    all: Observed,
    by_skill: BTreeMap<Skill, Observed>,
    by_class: BTreeMap<usize, Observed>,
}

fn classes(population: &Population, game: &Game) -> Result<Vec<(String, f64)>, Error> {
    let Some(mix) = &population.file.population.classes else {
        let is_listed =
            |name: &&str| game.content().get(ContentKey::new(name)).is_some_and(AvatarDef::is_listed);
        let listed = BTreeSet::from_iter(names::<AvatarDef>(game).filter(is_listed));
        let none = || {
            Error::new(format!(
                "{}: the game lists no class; give the population `classes`",
                population.source.label
            ))
        };
        return Some(listed.into_iter().map(|name| (name.to_owned(), 1.0)).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
            .ok_or_else(none);
    };
    if let Some(name) = mix.as_ref().keys().find(|name| !game.content().contains("avatar", name)) {
        return Err(population.source.blame(
            mix,
            format!("there is no class called `{name}`{}", hint(name, names::<AvatarDef>(game))),
        ));
    }
    Ok(mix.as_ref().iter().filter(|it| *it.1 > 0.0).map(|(name, &weight)| (name.clone(), weight)).collect())
}

impl Forecast {
    /// Loads the content, and checks the population against it. Of the options, those of experiments are refused.
    pub fn new(
        population: Population,
        plugins: Plugins,
        mut assets: Assets,
        options: Options,
    ) -> Result<Self, Error> {
        let Population { source, file } = &population;
        if let Some(flag) = options.for_fights_alone() {
            return Err(Error::new(format!("{flag} is for a fight, and {} is a population", source.label)));
        }
        file.content.iter().for_each(|text| assets.overlay(&source.label, &source.overlay(text)));
        options.set.iter().for_each(|assignment| assets.set(assignment));
        let game = Loaded::new(Game::load(plugins, assets.clone())?);
        let endless = vec![u64::MAX / 4000; game.catalogue().levels.len()];
        assets.set(&format!("rules.default.levels={endless:?}"));
        let arena = if endless.is_empty() { game.clone() } else { Loaded::new(game.reload(assets)?) };

        if let Some(place) = &file.population.quests
            && let Selection::These(names) = place.as_ref()
            && let Some(name) = names.iter().find(|&name| !game.catalogue().quests.contains_key(name))
        {
            let help = hint(name, game.catalogue().quests.keys().map(String::as_str));
            return Err(source.blame(place, format!("there is no quest called `{name}`{help}")));
        }
        let classes = classes(&population, &game)?;
        let (names, mut trials) = (Vec::from_iter(classes.iter().map(|it| it.0.as_str())), Vec::new());
        for activity in file.activities.iter().enumerate() {
            trials.extend(rates::trials(source, &arena, &names, activity)?);
        }
        let highest = endless.len() as u16 + 1;
        if let Some(level) = (1..=highest)
            .find(|it| file.activities.iter().all(|one| !one.as_ref().range(highest).contains(it)))
        {
            return Err(Error::new(format!("{}: no activity is for level {level}", source.label)));
        }
        let skills = match &file.population.skills {
            _ if !options.skills.is_empty() => {
                BTreeMap::from_iter(options.skills.iter().map(|&skill| (skill, 1.0)))
            }
            Some(mix) => mix.as_ref().clone(),
            None => SKILLS.into(),
        };
        let players = u64::from(*file.population.players.as_ref());
        let iterations =
            options.iterations.or(value(&file.iterations)).unwrap_or(DEFAULT_ITERATIONS.min(players));
        if !(1..=players).contains(&iterations) {
            let cause = format!("each of {iterations} iterations needs some of the {players} players");
            return Err(source.blame(&file.population.players, cause));
        }
        Ok(Self {
            seed: options.seed.or(file.seed).unwrap_or(1),
            skills: skills.into_iter().filter(|it| it.1 > 0.0).collect(),
            threads: options.thread_count()?,
            every_tick: options.every_tick,
            changes: options.set,
            population,
            game,
            arena,
            classes,
            trials,
            iterations,
        })
    }

    /// Measures the rates, plays the weeks, and sets the figures of a live realm beside them.
    pub fn run(&self, live: Option<&Live>, watcher: Watcher<'_>) -> Result<ForecastReport, Error> {
        self.run_as(Mode::Alone, live, watcher)
    }

    /// Plays one share of the fights that measure the rates, and returns whether it was not interrupted.
    pub fn share(&self, share: Share, parts: &dyn Parts, watcher: Watcher<'_>) -> Result<bool, Error> {
        let fights = Fights { threads: self.threads, watcher, mode: Mode::Share(share, parts, false) };
        Ok(self.measure(&fights)?.err() != Some(Absent::Interrupted))
    }

    /// The report that [`run`](Self::run) would give, from what all shares have played.
    pub fn merge(
        &self,
        parts: &dyn Parts,
        live: Option<&Live>,
        watcher: Watcher<'_>,
    ) -> Result<ForecastReport, Error> {
        self.run_as(Mode::Merge(parts), live, watcher)
    }

    fn run_as(
        &self,
        mode: Mode<'_>,
        live: Option<&Live>,
        watcher: Watcher<'_>,
    ) -> Result<ForecastReport, Error> {
        let (fights, interrupted) =
            (Fights { threads: self.threads, watcher, mode }, || Error::new("interrupted"));
        let (rates, simulated_seconds) = self.measure(&fights)?.map_err(|_| interrupted())?;
        let (model, file) = (self.model(&rates), &self.population.file);
        let (players, mut groups) =
            (u64::from(*file.population.players.as_ref()), vec![Groups::default(); self.iterations as usize]);
        for first in (0..players).step_by(WAVE as usize) {
            let play = |index: usize| {
                let number = first + index as u64;
                let Character { class, skill, seen, .. } =
                    Character::live(&model, number % self.iterations, number);
                (number % self.iterations, class, skill, seen)
            };
            let wave = fights.in_parallel("playing the weeks", WAVE.min(players - first) as usize, play);
            for (iteration, class, skill, seen) in wave.ok_or_else(interrupted)? {
                let Groups { all, by_skill, by_class } = &mut groups[iteration as usize];
                [all, by_skill.entry(skill).or_default(), by_class.entry(class).or_default()]
                    .into_iter()
                    .for_each(|it| it.add(&seen));
            }
        }

        let (witnessed, coverage) = live.map(Live::figures).unzip();
        let mut warnings = Vec::from_iter(live.iter().flat_map(|live| live.warnings.iter().cloned()));
        if witnessed.as_ref().is_some_and(|it| it.hours() == 0.0) {
            warnings.push("no player is in the recordings".into());
        } else if coverage.flatten().is_some_and(f64::is_nan) {
            warnings.push(
                "the ledger and the recordings have no kill that pays in common, so the ledger is left out"
                    .into(),
            );
        }
        let others = live
            .iter()
            .flat_map(|live| &live.contents)
            .filter(|&hash| hash != self.game.client_content().hash());
        warnings.extend(
            others.take(1).map(|_| "the realm was recorded with other content than the forecast's".into()),
        );
        let level = Moments::from_iter(groups.iter().map(|it| it.all.mean_level())).mean().mean;
        if let Some(live) =
            witnessed.as_ref().map(Observed::mean_level).filter(|it| (it - level).abs() > LEVELS_APART)
        {
            warnings.push(format!(
                "the live hours were played at level {live:.1} on average, and the forecast's at {level:.1}, so only the times \
                 to each level compare fairly; forecast as many `weeks` as the realm has run"
            ));
        }
        warnings.extend(model.cautions());
        let keys = model.keys(groups.iter().map(|it| &it.all).chain(&witnessed));
        Ok(ForecastReport {
            format: (),
            scenario: file.name.clone().unwrap_or_else(|| self.population.source.label.clone()),
            description: file.description.clone(),
            changes: self.changes.clone(),
            seed: self.seed,
            iterations: self.iterations,
            players,
            weeks: *file.population.weeks.as_ref(),
            simulated_seconds,
            live: live.zip(witnessed.as_ref()).map(|(live, seen)| Witnessed {
                recordings: live.recordings,
                hours: seen.hours(),
                ledger_coverage: coverage.flatten(),
            }),
            figures: keys.into_iter().map(|key| self.figure(key, &groups, witnessed.as_ref())).collect(),
            warnings,
        })
    }

    fn figure(&self, key: Key, groups: &[Groups], live: Option<&Observed>) -> Figure {
        // A rate of drops is averaged, since an iteration without any has no time between them.
        let finish = |it: Estimate| match key {
            Key::Drops(_) => it.inverse(),
            Key::Reached(_) | Key::Lucky(_) => it.within(0.0, 1.0),
            _ => it,
        };
        let estimate = |of: &dyn Fn(&Groups) -> Option<&Observed>| {
            finish(Moments::from_iter(groups.iter().filter_map(of).map(|it| it.figure(&key).0)).mean())
        };
        Figure {
            predicted: estimate(&|it| Some(&it.all)),
            by_skill: self
                .skills
                .iter()
                .map(|&(skill, _)| (skill, estimate(&|it| it.by_skill.get(&skill))))
                .collect(),
            by_class: self
                .classes
                .iter()
                .enumerate()
                .map(|(class, named)| (named.0.clone(), estimate(&|it| it.by_class.get(&class))))
                .collect(),
            live: live
                .map(|seen| seen.figure(&key))
                .map(|(value, events)| finish(Estimate::exactly(value, events))),
            key,
        }
    }
}
