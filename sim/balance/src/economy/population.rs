//! The scenario file of a population, and all that can be checked of it without a game.

use std::collections::BTreeMap;

use serde::Deserialize;
use throng_tactics::Skill;
use toml::Spanned;

use crate::{
    Amount, Error,
    limits::{ACTIVITIES, ITERATIONS, PLAYER_HOURS, PLAYERS, SECONDS, WEEKS},
    scenario::{Selection, Several, value},
    source::Source,
};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub(super) name: Option<String>,
    #[serde(default)]
    pub(super) description: String,
    pub(super) seed: Option<u64>,
    pub(super) iterations: Option<Spanned<u64>>,
    pub(super) content: Option<Spanned<String>>,
    pub(super) population: People,
    pub(super) activities: Vec<Spanned<Activity>>,
}

/// Each with a weight.
pub(super) type Mix<T> = Option<Spanned<BTreeMap<T, f64>>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct People {
    pub(super) players: Spanned<u32>,
    pub(super) weeks: Spanned<u32>,
    hours_a_week: Spanned<Several<f64>>,
    days_a_week: Option<Spanned<u8>>,
    active_percent: Option<Spanned<Amount>>,
    pub(super) classes: Mix<String>,
    pub(super) skills: Mix<Skill>,
    pub(super) quests: Option<Spanned<Selection>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Activity {
    pub(super) map: Spanned<String>,
    pub(super) mobs: Spanned<Several<String>>,
    pub(super) at: Option<Spanned<[f32; 3]>>,
    pub(super) levels: Option<Spanned<[u16; 2]>>,
    pub(super) share: Option<Spanned<f64>>,
    pub(super) seconds: Option<Spanned<f32>>,
    #[serde(default)]
    pub(super) party: Vec<Spanned<String>>,
    pub(super) gathering_minutes: Option<Spanned<f64>>,
    #[serde(default)]
    pub(super) gear: Vec<Spanned<String>>,
    #[serde(default)]
    pub(super) bag: BTreeMap<String, Spanned<u32>>,
}

/// Who plays a game for weeks, and at what.
#[derive(Debug)]
pub struct Population {
    pub(super) source: Source,
    pub(super) file: File,
}

impl Activity {
    pub(super) fn mobs(&self) -> &[String] {
        &self.mobs.as_ref().0
    }
}

impl People {
    pub(super) fn days(&self) -> u8 {
        value(&self.days_a_week).unwrap_or(4)
    }

    /// From 0 to 1.
    pub(super) fn active_share(&self) -> f64 {
        value(&self.active_percent).map_or(0.7, |it| if it.is_percent { it.value } else { it.value / 100.0 })
    }

    pub(super) fn does_quest(&self, name: &str) -> bool {
        match self.quests.as_ref().map(Spanned::as_ref) {
            Some(Selection::These(names)) => names.iter().any(|it| it == name),
            all => !matches!(all, Some(Selection::All(false))),
        }
    }

    /// The least and the most.
    pub(super) fn hours(&self) -> [f64; 2] {
        let hours = &self.hours_a_week.as_ref().0;
        [hours[0], hours[hours.len() - 1]]
    }
}

impl Population {
    /// Reads a scenario file's bytes. `None` if it has no `[population]`, and so is a fight.
    pub fn read(label: &str, bytes: &[u8]) -> Result<Option<Self>, Error> {
        let source = Source::decode(label, bytes)?;
        let table = source.parse::<toml::Table>()?;
        if !table.contains_key("population") && !table.contains_key("activities") {
            return Ok(None);
        }
        if table.get("activities").is_some_and(toml::Value::is_table) {
            return Err(Error::new(format!(
                "{label}: begin each activity with [[activities]], in double brackets"
            )));
        }
        let population = Self { file: source.parse()?, source };
        population.check().map(|()| Some(population))
    }

    fn check_mix<T>(&self, name: &str, mix: &Mix<T>) -> Result<(), Error> {
        let is_fit = |weights: &BTreeMap<T, f64>| {
            weights.values().all(|it| (0.0..=1e9).contains(it)) && weights.values().any(|&it| it > 0.0)
        };
        let cause = format!("`{name}` gives each a weight from 0 to 1000000000, and one a weight above 0");
        mix.as_ref()
            .filter(|mix| !is_fit(mix.as_ref()))
            .map_or(Ok(()), |mix| Err(self.source.blame(mix, cause)))
    }

    fn check(&self) -> Result<(), Error> {
        let (source, File { population: people, activities, iterations, .. }) = (&self.source, &self.file);
        source.within("iterations", iterations.as_ref(), 1..=ITERATIONS)?;
        source.within("players", Some(&people.players), 1..=PLAYERS)?;
        source.within("weeks", Some(&people.weeks), 1..=WEEKS)?;
        source.within("days_a_week", people.days_a_week.as_ref(), 1..=7)?;
        if let Some(place) =
            people.active_percent.as_ref().filter(|_| !(0.01..=1.0).contains(&people.active_share()))
        {
            return Err(source.blame(place, "`active_percent` is from 1 to 100"));
        }
        self.check_mix("classes", &people.classes)?;
        self.check_mix("skills", &people.skills)?;
        let hours = &people.hours_a_week.as_ref().0;
        if !(1..=2).contains(&hours.len())
            || !hours.is_sorted()
            || hours.iter().any(|it| !(0.01..=168.0).contains(it))
        {
            return Err(source.blame(
                &people.hours_a_week,
                "`hours_a_week` is from 0.01 to 168: one number, or [least, most]",
            ));
        }
        if people.hours()[1] > 24.0 * f64::from(people.days()) {
            let cause = format!("that is more than 24 hours on each of the {} `days_a_week`", people.days());
            return Err(source.blame(&people.hours_a_week, cause));
        }
        let whole = f64::from(people.players.as_ref() * people.weeks.as_ref())
            * f64::midpoint(people.hours()[0], people.hours()[1]);
        if whole > PLAYER_HOURS as f64 {
            return Err(source.blame(
                &people.players,
                format!("they would play {whole:.0} hours, and a population may play {PLAYER_HOURS}"),
            ));
        }
        if !(1..=ACTIVITIES).contains(&activities.len()) {
            return Err(Error::new(format!(
                "{}: a population has 1 to {ACTIVITIES} `activities`",
                source.label
            )));
        }
        for place in activities {
            let activity = place.as_ref();
            source.within("share", activity.share.as_ref(), 0.001..=1e9)?;
            source.within("seconds", activity.seconds.as_ref(), 10.0..=SECONDS)?;
            source.within("gathering_minutes", activity.gathering_minutes.as_ref(), 0.0..=1440.0)?;
            let cause = match value(&activity.levels) {
                Some([least, most]) if least == 0 || least > most => "`levels` is [least, most], from 1",
                _ if activity.mobs().is_empty() => "`mobs` names none",
                _ if activity.party.is_empty() && activity.gathering_minutes.is_some() => {
                    "`gathering_minutes` needs a `party`"
                }
                _ => continue,
            };
            return Err(source.blame(place, cause));
        }
        Ok(())
    }
}
