//! What each activity yields, measured by real fights at several levels, for each class and skill.

use std::collections::BTreeMap;

use throng_tactics::Skill;
use toml::{Spanned, Table, Value};

use super::{Forecast, population::Activity};
use crate::{
    Error, Scenario,
    error::hint,
    fights::{Absent, Fight, Fights},
    limits::RATE_FIGHTS,
    lineup::{Lineup, ground},
    loaded::Loaded,
    scenario::value,
    source::Source,
    statistics::keyed,
    tally::Score,
};

/// Levels at which an activity is measured, at most.
const LEVELS: u16 = 5;
/// Seconds of hunting alone that are measured at once, and a party's time-out.
const SECONDS: [f32; 2] = [180.0, 600.0];
/// A party's fights for each iteration. One alone would make it win or lose for weeks on end.
const ATTEMPTS: usize = 4;
const GATHERING_MINUTES: f64 = 15.0;
const REST_BELOW: i64 = 40;

/// An activity at one level, as a scenario.
pub(super) struct Trial {
    pub(super) activity: usize,
    pub(super) level: u16,
    scenario: Scenario,
}

/// What one player had of one fight.
#[derive(Clone)]
pub(super) struct Stint {
    pub(super) seconds: f64,
    /// By each mob's `NAME`.
    pub(super) kills: Vec<(String, u64)>,
    pub(super) deaths: u64,
    /// By asset.
    pub(super) used: Vec<(String, u64)>,
}

/// By iteration, trial, class and skill.
pub(super) type Rates = BTreeMap<(u64, usize, usize, Skill), Vec<Stint>>;

impl Activity {
    pub(super) fn range(&self, highest: u16) -> std::ops::RangeInclusive<u16> {
        value(&self.levels).map_or(1..=highest, |[least, most]| least..=most.min(highest))
    }

    /// Its scenario would find these too, but could not tell their lines.
    fn check(&self, source: &Source, game: &Loaded) -> Result<(), Error> {
        fn known<T>(
            source: &Source,
            game: &Loaded,
            [kind, word]: [&str; 2],
            name: &str,
            place: &Spanned<T>,
        ) -> Result<(), Error> {
            let unknown = || {
                source.blame(
                    place,
                    format!(
                        "there is no {word} called `{name}`{}",
                        hint(name, game.content().names_of(kind))
                    ),
                )
            };
            game.content().contains(kind, name).then_some(()).ok_or_else(unknown)
        }
        known(source, game, ["map"; 2], self.map.as_ref(), &self.map)?;
        self.mobs().iter().try_for_each(|mob| known(source, game, ["mob"; 2], mob, &self.mobs))?;
        self.party
            .iter()
            .try_for_each(|class| known(source, game, ["avatar", "class"], class.as_ref(), class))?;
        let item = |name: &str| game.catalogue().items.get(name);
        if let Some(name) =
            self.gear.iter().find(|name| item(name.as_ref()).is_none_or(|it| it.slot.is_none()))
        {
            return Err(source.blame(name, format!("there is no item to wear called `{name}`")));
        }
        if let Some((name, place)) =
            self.bag.iter().find(|(name, _)| item(name).is_none_or(|it| !it.is_usable))
        {
            return Err(source.blame(place, format!("there is no item to use called `{name}`")));
        }
        self.at.iter().try_for_each(|at| ground(source, game, self.map.as_ref(), at).map(drop))
    }

    /// Of the items for one slot that can be worn at a level, the last.
    fn gear_at(&self, game: &Loaded, level: u16) -> Vec<Value> {
        let items = self.gear.iter().map(|name| (name.as_ref(), &game.catalogue().items[name.as_ref()]));
        let worn = BTreeMap::from_iter(
            items.filter(|it| it.1.level <= level).map(|(name, item)| (&item.slot, name)),
        );
        worn.into_values().map(|name| name.as_str().into()).collect()
    }

    fn scenario_text(&self, game: &Loaded, classes: &[&str], level: u16) -> String {
        let table = |fields: Vec<(&str, Value)>| {
            Value::Table(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
        };
        let player = |name: String, class: Value| {
            let bag =
                self.bag.iter().map(|(item, count)| (item.as_str(), (*count.as_ref()).into())).collect();
            let mut fields =
                vec![("name", name.into()), ("class", class), ("level", i64::from(level).into())];
            fields.extend([("gear", self.gear_at(game, level).into()), ("bag", table(bag))]);
            fields.extend(
                self.at.iter().flat_map(|at| [("at", at.as_ref().to_vec().into()), ("radius", 2.0.into())]),
            );
            fields.extend(
                [("loot", true.into()), ("rest_below", REST_BELOW.into())]
                    .into_iter()
                    .filter(|_| self.party.is_empty()),
            );
            table(fields)
        };
        let mut actors = Vec::from_iter(
            (1..)
                .zip(&self.party)
                .map(|(number, class)| player(format!("member {number}"), class.as_ref().as_str().into())),
        );
        actors.extend(self.party.is_empty().then(|| player("one player".into(), classes.to_vec().into())));
        actors.extend(self.mobs().iter().map(|mob| table(vec![("mob", mob.as_str().into())])));
        let (when, seconds) =
            if self.party.is_empty() { ("time", SECONDS[0]) } else { ("defeat", SECONDS[1]) };
        let end = table(vec![
            ("when", when.into()),
            ("seconds", f64::from(value(&self.seconds).unwrap_or(seconds)).into()),
        ]);
        let file = [("map", self.map.as_ref().as_str().into()), ("end", end), ("actors", actors.into())];
        Table::from_iter(file.map(|(key, value): (&str, Value)| (key.to_owned(), value))).to_string()
    }
}

/// An activity at its lowest level, its highest, and some between.
pub(super) fn trials(
    source: &Source,
    game: &Loaded,
    classes: &[&str],
    (index, place): (usize, &Spanned<Activity>),
) -> Result<Vec<Trial>, Error> {
    let (activity, highest) = (place.as_ref(), game.catalogue().levels.len() as u16 + 1);
    activity.check(source, game)?;
    let (least, most) = activity.range(highest).into_inner();
    if least > most {
        return Err(
            source.blame(place, format!("it begins at level {least}, and the game's highest is {highest}"))
        );
    }
    let mut levels = Vec::from_iter((0..LEVELS).map(|step| least + (most - least) * step / (LEVELS - 1)));
    levels.dedup();
    let trial = |level| {
        let scenario = Scenario::of(source.derive(place, activity.scenario_text(game, classes, level)))?;
        scenario.place_mobs(game, &mut throng_sim::Assets::from_files(Vec::<(String, Vec<u8>)>::new()))?;
        Ok(Trial { activity: index, level, scenario })
    };
    levels.into_iter().map(trial).collect()
}

fn stint(score: &Score, seconds: f64) -> Stint {
    let kills = score
        .slain
        .0
        .iter()
        .filter_map(|(kind, count)| Some((kind.strip_prefix("mob.")?.to_owned(), *count)));
    Stint { seconds, kills: kills.collect(), deaths: score.deaths, used: score.used.0.clone() }
}

impl Forecast {
    /// With the seconds that were simulated.
    pub(super) fn measure(&self, fights: &Fights<'_>) -> Result<Result<(Rates, f64), Absent>, Error> {
        let activity = |trial: usize| self.population.file.activities[self.trials[trial].activity].as_ref();
        let mut cells = Vec::new();
        for (index, trial) in self.trials.iter().enumerate() {
            // A party's fight serves every class.
            let classes = if activity(index).party.is_empty() { self.classes.len() } else { 1 };
            for (class, &(skill, _)) in
                (0..classes).flat_map(|class| self.skills.iter().map(move |skill| (class, skill)))
            {
                let case = [self.classes[class].0.clone()];
                cells.push((
                    index,
                    class,
                    skill,
                    Lineup::new(&trial.scenario, &self.arena, (&case, skill), self.every_tick)?,
                ));
            }
        }
        let attempts = |cell: usize| if activity(cells[cell].0).party.is_empty() { 1 } else { ATTEMPTS };
        let count = (0..cells.len()).map(attempts).sum::<usize>() * self.iterations as usize;
        if count > RATE_FIGHTS {
            let label = &self.population.source.label;
            return Err(Error::new(format!(
                "{label}: its rates would take {count} fights, and may take {RATE_FIGHTS}"
            )));
        }
        let of_iteration = |number| {
            (0..cells.len())
                .flat_map(move |cell| (0..attempts(cell)).map(move |attempt| (number, cell, attempt)))
        };
        let order = Vec::from_iter((0..self.iterations).flat_map(of_iteration));
        let fight = |&(number, cell, attempt): &(u64, usize, usize)| Fight {
            lineup: &cells[cell].3,
            seed: keyed(self.seed, (cell * ATTEMPTS + attempt) as u64, number) >> 16,
        };
        let (mut rates, mut simulated) = (Rates::new(), 0.0);
        let absent =
            fights.play("measuring rates", &Vec::from_iter(order.iter().map(fight)), |index, tally| {
                let (number, (trial, class, skill, lineup)) = (order[index].0, &cells[order[index].1]);
                let (seconds, party) = (lineup.seconds(tally.ticks), &activity(*trial).party);
                simulated += seconds;
                let mut add =
                    |class, stint| rates.entry((number, *trial, class, *skill)).or_default().push(stint);
                if party.is_empty() {
                    return add(*class, stint(&tally.scores[0], seconds));
                }
                let seconds =
                    seconds + 60.0 * value(&activity(*trial).gathering_minutes).unwrap_or(GATHERING_MINUTES);
                for (class, (name, _)) in self.classes.iter().enumerate() {
                    // A class that the party lacks fares as its last member does.
                    add(
                        class,
                        stint(
                            &tally.scores
                                [party.iter().position(|it| it.as_ref() == name).unwrap_or(party.len() - 1)],
                            seconds,
                        ),
                    );
                }
            })?;
        Ok(absent.map_or(Ok((rates, simulated)), Err))
    }
}
