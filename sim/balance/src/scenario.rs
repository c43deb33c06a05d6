//! The scenario file, and all that can be checked of it without a game.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, value::SeqAccessDeserializer},
};
use throng_schema::priority::Priority;
use throng_tactics::Skill;
use toml::Spanned;

use crate::{
    Amount, Error,
    limits::{
        ACTORS, BAG_COUNT, DELAY_SECONDS, FILE_BYTES, ITERATIONS, MOBS, NAME_BYTES, PRIORITIES, SECONDS,
        TEAMS,
    },
    source::Source,
};

/// In place of a class: each that a player may choose.
pub(crate) const EVERY_CLASS: &str = "*";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub(crate) name: Option<String>,
    #[serde(default)]
    pub(crate) description: String,
    pub(crate) map: Spanned<String>,
    pub(crate) seed: Option<u64>,
    pub(crate) iterations: Option<Spanned<u64>>,
    pub(crate) target_error: Option<Spanned<Amount>>,
    pub(crate) metric: Option<Spanned<String>>,
    pub(crate) reaction: Option<Spanned<Several<f32>>>,
    pub(crate) latency: Option<Spanned<f32>>,
    pub(crate) skill: Option<Spanned<Several<Skill>>>,
    pub(crate) content: Option<Spanned<String>>,
    #[serde(default)]
    pub(crate) optimise: Search,
    pub(crate) end: End,
    pub(crate) actors: Vec<Spanned<Entry>>,
    #[serde(default)]
    pub(crate) expect: Vec<Expectation>,
}

/// What `--optimise` may change.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    pub(crate) talents: Option<bool>,
    pub(crate) gear: Option<Spanned<Selection>>,
    pub(crate) priorities: Option<bool>,
    pub(crate) fights: Option<Spanned<u64>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "write true, false, or a list of names")]
pub(crate) enum Selection {
    All(bool),
    These(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct End {
    pub(crate) when: Ending,
    pub(crate) seconds: Spanned<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    /// It lasts its seconds, and the dead come back.
    Time,
    /// It lasts until at most one team has anyone alive, and the dead stay out.
    Defeat,
}

/// One of `actors`, as written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    name: Option<String>,
    team: Option<String>,
    pub(crate) class: Option<Spanned<Several<String>>>,
    pub(crate) mob: Option<Spanned<String>>,
    pub(crate) count: Option<Spanned<u32>>,
    pub(crate) at: Option<Spanned<[f32; 3]>>,
    pub(crate) radius: Option<Spanned<f32>>,
    pub(crate) level: Option<Spanned<u16>>,
    #[serde(default)]
    pub(crate) gear: Vec<Spanned<String>>,
    #[serde(default)]
    pub(crate) talents: BTreeMap<String, Spanned<u8>>,
    #[serde(default)]
    pub(crate) bag: BTreeMap<String, Spanned<u32>>,
    pub(crate) skill: Option<Skill>,
    pub(crate) priorities: Option<Vec<Spanned<Priority>>>,
    pub(crate) reaction: Option<Spanned<Several<f32>>>,
    pub(crate) latency: Option<Spanned<f32>>,
    pub(crate) range: Option<Spanned<f32>>,
    pub(crate) rest_below: Option<Spanned<f32>>,
    #[serde(default)]
    pub(crate) loot: bool,
}

impl Entry {
    /// Whether it is played as more than one class.
    pub(crate) fn varies(&self) -> bool {
        self.class
            .as_ref()
            .is_some_and(|class| class.as_ref().0.len() > 1 || class.as_ref().0 == [EVERY_CLASS])
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    pub(crate) metric: Spanned<String>,
    pub(crate) min: Option<Amount>,
    pub(crate) max: Option<Amount>,
    pub(crate) skill: Option<Skill>,
}

/// The value of a field that may be absent.
pub(crate) fn value<T: Copy>(field: &Option<Spanned<T>>) -> Option<T> {
    field.as_ref().map(|field| *field.as_ref())
}

/// One value, or a list of them.
#[derive(Debug)]
pub(crate) struct Several<T>(pub(crate) Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(values) => values,
            single => vec![single],
        };
        let list = SeqAccessDeserializer::new(de::value::SeqDeserializer::new(values.into_iter()));
        Vec::deserialize(list).map(Self).map_err(|error| de::Error::custom(error.message()))
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

/// One player, or all the mobs of one kind.
#[derive(Debug)]
pub(crate) struct Actor {
    pub(crate) name: String,
    pub(crate) team: usize,
    /// Its place in the file's `actors`.
    pub(crate) entry: usize,
}

/// Who fights, where, and for how long.
#[derive(Debug)]
pub struct Scenario {
    pub(crate) source: Source,
    pub(crate) file: File,
    pub(crate) actors: Vec<Actor>,
    pub(crate) teams: Vec<String>,
}

impl Scenario {
    /// The most bytes in a file.
    pub const BYTES: usize = FILE_BYTES;

    /// Reads a file's bytes. Messages call it `label`.
    pub fn read(label: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::of(Source::decode(label, bytes)?)
    }

    pub(crate) fn of(source: Source) -> Result<Self, Error> {
        let mut scenario = Self { file: source.parse()?, source, actors: Vec::new(), teams: Vec::new() };
        scenario.check()?;
        (scenario.actors, scenario.teams) = scenario.cast()?;
        Ok(scenario)
    }

    /// An error about a place in the file.
    pub(crate) fn blame<T>(&self, place: &Spanned<T>, cause: impl fmt::Display) -> Error {
        self.source.blame(place, cause)
    }

    pub(crate) fn entry(&self, actor: &Actor) -> &Entry {
        self.file.actors[actor.entry].as_ref()
    }

    /// Those at which it is played. The first is the one that its figures are of.
    pub(crate) fn skills(&self) -> &[Skill] {
        self.file.skill.as_ref().map_or(&[Skill::Novice], |skills| &skills.as_ref().0)
    }

    fn check_delays(
        &self,
        reaction: Option<&Spanned<Several<f32>>>,
        latency: Option<&Spanned<f32>>,
    ) -> Result<(), Error> {
        self.source
            .within("latency", latency, 0.0..=DELAY_SECONDS)
            .map_err(|error| Error::new(format!("{error}; it is in seconds")))?;
        let Some(reaction) = reaction else { return Ok(()) };
        let times = &reaction.as_ref().0;
        let fits = times.iter().all(|time| (0.0..=DELAY_SECONDS).contains(time));
        if !fits || !(1..=2).contains(&times.len()) || !times.is_sorted() {
            let cause =
                format!("`reaction` is seconds from 0 to {DELAY_SECONDS}: one number, or [least, most]");
            return Err(self.blame(reaction, cause));
        }
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        let file = &self.file;
        self.source.within("iterations", file.iterations.as_ref(), 1..=ITERATIONS)?;
        self.source.within("seconds", Some(&file.end.seconds), 1.0..=SECONDS)?;
        self.check_delays(file.reaction.as_ref(), file.latency.as_ref())?;
        if let Some(error) = file.target_error.as_ref().filter(|error| error.as_ref().value <= 0.0) {
            return Err(self.blame(error, "`target_error` must be above zero"));
        }
        self.source.within("fights", file.optimise.fights.as_ref(), 1..=100 * ITERATIONS)?;
        let skills = self.skills();
        let repeats = (1..skills.len()).any(|place| skills[..place].contains(&skills[place]));
        if let Some(place) = file.skill.as_ref().filter(|_| skills.is_empty() || repeats) {
            return Err(
                self.blame(place, "`skill` names one or more of novice, average and expert, each once")
            );
        }
        for Expectation { metric, min, max, skill } in &file.expect {
            if let Some(skill) = skill.filter(|skill| !skills.contains(skill)) {
                return Err(self.blame(metric, format!("the scenario's `skill` lacks {skill}")));
            }
            match (min, max) {
                (None, None) => return Err(self.blame(metric, "an expectation needs `min`, `max` or both")),
                (Some(min), Some(max)) if min.value > max.value => {
                    return Err(self.blame(metric, format!("`min` is {min}, which is above `max`, {max}")));
                }
                _ => {}
            }
        }
        file.actors.iter().try_for_each(|entry| self.check_entry(entry))
    }

    fn check_entry(&self, place: &Spanned<Entry>) -> Result<(), Error> {
        let entry = place.as_ref();
        self.source.within("count", entry.count.as_ref(), 1..=MOBS)?;
        self.source.within("radius", entry.radius.as_ref(), 0.0..=50.0)?;
        self.source.within("level", entry.level.as_ref(), 1..=u16::MAX)?;
        self.source.within("range", entry.range.as_ref(), 0.5..=1000.0)?;
        self.source.within("rest_below", entry.rest_below.as_ref(), 0.0..=100.0)?;
        self.check_delays(entry.reaction.as_ref(), entry.latency.as_ref())?;
        entry.bag.values().try_for_each(|count| self.source.within("bag", Some(count), 1..=BAG_COUNT))?;
        let for_players = [
            ("talents", !entry.talents.is_empty()),
            ("bag", !entry.bag.is_empty()),
            ("skill", entry.skill.is_some()),
            ("level", entry.level.is_some()),
            ("gear", !entry.gear.is_empty()),
            ("priorities", entry.priorities.is_some()),
            ("reaction", entry.reaction.is_some()),
            ("latency", entry.latency.is_some()),
            ("range", entry.range.is_some()),
            ("rest_below", entry.rest_below.is_some()),
            ("loot", entry.loot),
        ];
        let cause = match (&entry.class, &entry.mob, for_players.iter().find(|field| field.1)) {
            (None, None, _) | (Some(_), Some(_), _) => "an actor has either a `class` or a `mob`".to_owned(),
            (Some(class), ..) if class.as_ref().0.is_empty() => "`class` names none".to_owned(),
            (_, Some(_), Some((field, _))) => format!("`{field}` is for players; change a mob in `content`"),
            (_, Some(_), _) if entry.at.is_none() && entry.count.is_some() => {
                "a `count` of mobs needs `at`; without it, the actor is the mobs that the map has".to_owned()
            }
            _ if entry.at.is_none() && entry.radius.is_some() => "`radius` needs `at`".to_owned(),
            _ if entry.priorities.as_ref().is_some_and(|lines| lines.len() > PRIORITIES) => {
                format!("a priority list has at most {PRIORITIES} lines")
            }
            _ => return Ok(()),
        };
        Err(self.blame(place, cause))
    }

    /// Names every actor and every team.
    fn cast(&self) -> Result<(Vec<Actor>, Vec<String>), Error> {
        let (mut actors, mut teams) = (Vec::<Actor>::new(), Vec::<String>::new());
        for (index, place) in self.file.actors.iter().enumerate() {
            let entry = place.as_ref();
            let team = entry.team.as_deref().unwrap_or(if entry.mob.is_some() { "mobs" } else { "players" });
            let own = match (&entry.class, &entry.mob) {
                (Some(class), _) if !entry.varies() => &class.as_ref().0[0],
                (_, Some(mob)) => mob.as_ref(),
                _ => entry.team.as_deref().unwrap_or("player"),
            };
            let name = entry.name.as_deref().unwrap_or(own);
            let is_bad =
                |name: &&str| !(1..=NAME_BYTES).contains(&name.len()) || name.contains(char::is_control);
            if [name, team].iter().any(is_bad) {
                let cause = format!("a `name` or a `team` is 1 to {NAME_BYTES} bytes on one line");
                return Err(self.blame(place, cause));
            }
            let same_mob = |other: &&Actor| entry.mob.is_some() && self.entry(other).mob == entry.mob;
            if let Some(other) = actors.iter().find(same_mob) {
                let cause =
                    format!("`{}` is all the mobs of this kind already; extend it in `content`", other.name);
                return Err(self.blame(place, cause));
            }
            let team = teams.iter().position(|known| known == team).unwrap_or_else(|| {
                teams.push(team.to_owned());
                teams.len() - 1
            });
            let copies = if entry.mob.is_some() { 1 } else { value(&entry.count).unwrap_or(1) };
            for copy in 1..=copies {
                let name = if copies > 1 { format!("{name}-{copy}") } else { name.to_owned() };
                if actors.iter().any(|other| other.name == name) {
                    return Err(
                        self.blame(place, format!("two actors are called `{name}`; give one a `name`"))
                    );
                }
                actors.push(Actor { name, team, entry: index });
            }
            if actors.len() > ACTORS || teams.len() > TEAMS {
                return Err(
                    self.blame(place, format!("a scenario has at most {ACTORS} actors in {TEAMS} teams"))
                );
            }
        }
        let cause = if !actors.iter().any(|actor| self.entry(actor).class.is_some()) {
            "no actor has a `class`, and mobs begin no fight among themselves"
        } else if teams.len() < 2 {
            "all actors are of one team, so nobody has an enemy; add a `mob`, or give one another `team`"
        } else {
            return Ok((actors, teams));
        };
        Err(Error::new(format!("{}: {cause}", self.source.label)))
    }
}
