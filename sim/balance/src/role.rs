//! How one player of a scenario is made and played, checked against the game.

use throng_schema::priority::{Fact, Priorities, Priority, Who};
use throng_sim::{
    Key,
    rules::{AvatarDef, Outfit, SpellDef, catalogue::Catalogue},
};
use throng_tactics::Skill;
use throng_terrain::Spot;
use toml::Spanned;

use crate::{
    Error, Scenario,
    error::hint,
    loaded::Loaded,
    scenario::{Actor, Entry, value},
};

const REACTION: [f32; 2] = [0.15, 0.35];
const LATENCY: f32 = 0.05;
/// How near one with no attack stays to the fight.
const HEALERS_RANGE: f32 = 15.0;

/// What a player chooses.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Build {
    /// Each after those that it requires.
    pub(crate) talents: Vec<(String, u8)>,
    pub(crate) gear: Vec<String>,
    pub(crate) priorities: Vec<Priority>,
}

impl Build {
    /// As the fields of an actor in a scenario.
    pub(crate) fn toml(&self) -> String {
        let text = |text: &str| toml::Value::from(text).to_string();
        let key = |name: &str| match name
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'_' || it == b'-')
        {
            true => name.to_owned(),
            false => text(name),
        };
        let talents =
            Vec::from_iter(self.talents.iter().map(|(name, ranks)| format!("{} = {ranks}", key(name))));
        let talents = if talents.is_empty() {
            String::new()
        } else {
            format!("talents = {{ {} }}\n", talents.join(", "))
        };
        let mut gear = Vec::from_iter(self.gear.iter().map(|item| text(item)));
        gear.sort();
        let line = |line: &Priority| {
            let on = if line.on == Who::Target { String::new() } else { format!(", on = \"{}\"", line.on) };
            let when = line.when().map(|when| format!(", when = {}", text(&when))).unwrap_or_default();
            format!("    {{ spell = {}{on}{when} }},\n", text(&line.spell))
        };
        let lines: String = self.priorities.iter().map(line).collect();
        format!("{talents}gear = [{}]\npriorities = [\n{lines}]\n", gear.join(", "))
    }
}

/// A spell of a priority list.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) spell: Key<SpellDef>,
    pub(crate) is_instant: bool,
    /// Its condition asks about what casting it may change.
    pub(crate) awaits_result: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Role {
    pub(crate) actor: usize,
    pub(crate) team: usize,
    pub(crate) class: String,
    pub(crate) skill: Skill,
    pub(crate) outfit: Outfit,
    pub(crate) bag: Vec<(String, u32)>,
    pub(crate) start: Option<(Spot, f32)>,
    /// Those of its class and of its talents.
    pub(crate) spells: Vec<String>,
    pub(crate) priorities: Priorities,
    pub(crate) lines: Vec<Line>,
    /// The scenario has chosen its priorities, and not its class.
    pub(crate) has_own_priorities: bool,
    /// Seconds from a change in the world to a command's arrival: the least and the most.
    pub(crate) delay: [f32; 2],
    own_range: Option<f32>,
    pub(crate) range: f32,
    pub(crate) rest_below: f32,
    pub(crate) loots: bool,
}

/// The spells of a class with these talents.
pub(crate) fn spells_of(game: &Loaded, class: &str, talents: &[(String, u8)]) -> Vec<String> {
    let own = game.content().get(Key::<AvatarDef>::new(class)).map_or(&[][..], AvatarDef::spells);
    let own = own.iter().filter_map(|&spell| game.content().name(spell)).map(str::to_owned);
    let taught = talents.iter().filter_map(|(name, _)| game.catalogue().talents.get(name));
    own.chain(taught.flat_map(|talent| talent.spells.iter().cloned())).collect()
}

/// The talents of a class, each after those that it requires.
pub(crate) fn talents_of<'a>(catalogue: &'a Catalogue, class: &str) -> Vec<&'a str> {
    let mut open = Vec::from_iter(catalogue.talents.iter().filter(|it| it.1.class == class));
    let mut sorted = Vec::<&str>::new();
    while let Some(next) = open.iter().position(|it| it.1.requires.iter().all(|it| sorted.contains(&&**it))) {
        sorted.push(open.remove(next).0);
    }
    sorted
}

impl Role {
    pub(crate) fn build(&self) -> Build {
        let Outfit { talents, gear, .. } = self.outfit.clone();
        Build { talents, gear, priorities: self.priorities.lines().to_vec() }
    }

    pub(crate) fn talent_points(&self, catalogue: &Catalogue) -> u32 {
        u32::from(self.outfit.level - 1) * u32::from(catalogue.talent_points)
    }

    pub(crate) fn take_up(&mut self, game: &Loaded, Build { talents, gear, priorities }: &Build) {
        (self.outfit.talents, self.outfit.gear) = (talents.clone(), gear.clone());
        self.spells = spells_of(game, &self.class, talents);
        self.priorities = priorities.iter().cloned().collect();
        let spell = |line: &Priority| game.content().get::<SpellDef>(Key::new(&line.spell));
        self.lines = Vec::from_iter(priorities.iter().map(|line| Line {
            spell: Key::new(&line.spell),
            is_instant: spell(line).is_some_and(SpellDef::is_instant),
            awaits_result: line.awaits_result(),
        }));
        let shortest = |aimed: bool| {
            let known = priorities.iter().filter(|line| self.spells.contains(&line.spell));
            let spells = known.filter_map(spell).filter(|it| it.needs_enemy() == aimed);
            spells.filter_map(SpellDef::attack_range).reduce(f32::min)
        };
        self.range = self.own_range.or(shortest(true)).or(shortest(false)).unwrap_or(HEALERS_RANGE);
    }
}

impl Scenario {
    fn check_line(&self, game: &Loaded, role: &Role, place: &Spanned<Priority>) -> Result<(), Error> {
        let (line, content, class) = (place.as_ref(), game.content(), &role.class);
        let mut talents = game.catalogue().talents.values();
        if !role.spells.contains(&line.spell)
            && !talents.any(|it| it.class == *class && it.spells.contains(&line.spell))
        {
            let help = hint(&line.spell, role.spells.iter().map(String::as_str));
            return Err(self.blame(place, format!("a {class} has no spell `{}`{help}", line.spell)));
        }
        line.facts().into_iter().try_for_each(|fact| match fact {
            Fact::Stacks(_, name) | Fact::Remaining(_, name) if !content.contains("buff", name) => {
                Err(self.blame(place, format!("there is no buff called `{name}`")))
            }
            Fact::Cooldown(name) => self.find::<SpellDef, _>(game, name, place).map(drop),
            _ => Ok(()),
        })
    }

    /// Its slot. The rules would take off in silence what cannot be worn.
    pub(crate) fn check_wearable<'g, T>(
        &self,
        game: &'g Loaded,
        name: &str,
        level: u16,
        place: &Spanned<T>,
    ) -> Result<&'g str, Error> {
        let cause = match game.catalogue().items.get(name).map(|item| (&item.slot, item.level)) {
            None => format!("there is no item called `{name}`"),
            Some((None, _)) => format!("`{name}` cannot be worn"),
            Some((_, needed)) if needed > level => format!("`{name}` needs level {needed}"),
            Some((Some(slot), _)) => return Ok(slot),
        };
        Err(self.blame(place, cause))
    }

    fn gear(&self, game: &Loaded, entry: &Entry, level: u16) -> Result<Vec<String>, Error> {
        let mut slots = Vec::new();
        for place in &entry.gear {
            let slot = self.check_wearable(game, place.as_ref(), level, place)?;
            if slots.contains(&slot) {
                return Err(self.blame(place, format!("`{place}` is a second item for {slot:?}")));
            }
            slots.push(slot);
        }
        Ok(entry.gear.iter().map(|item| item.as_ref().clone()).collect())
    }

    /// The rules would forget in silence what cannot be learnt. An actor of several classes has those of each.
    fn talents(&self, game: &Loaded, entry: &Entry, role: &Role) -> Result<Vec<(String, u8)>, Error> {
        let (catalogue, mut left) = (game.catalogue(), role.talent_points(game.catalogue()));
        let own = talents_of(catalogue, &role.class);
        let ranks = |name: &str| entry.talents.get(name).map_or(0, |ranks| *ranks.as_ref());
        for (name, place) in &entry.talents {
            let talent = catalogue.talents.get(name).filter(|it| it.class == role.class || entry.varies());
            let Some(talent) = talent else {
                let help = hint(name, own.iter().copied());
                return Err(self.blame(place, format!("a {} has no talent `{name}`{help}", role.class)));
            };
            self.source.within(name, Some(place), 1..=talent.ranks)?;
            let lacked = talent.requires.iter().find(|&other| ranks(other) < catalogue.talents[other].ranks);
            let cause = match (lacked, left.checked_sub(ranks(name).into())) {
                _ if talent.class != role.class => continue,
                _ if talent.level > role.outfit.level => format!("`{name}` needs level {}", talent.level),
                (Some(other), _) => format!("`{name}` needs every rank of `{other}`"),
                (_, None) => format!(
                    "that is more talent points than level {} gives, which is {}",
                    role.outfit.level,
                    role.talent_points(catalogue)
                ),
                (_, Some(rest)) => {
                    left = rest;
                    continue;
                }
            };
            return Err(self.blame(place, cause));
        }
        Ok(own.into_iter().map(|name| (name.to_owned(), ranks(name))).filter(|it| it.1 > 0).collect())
    }

    fn bag(&self, game: &Loaded, entry: &Entry) -> Result<Vec<(String, u32)>, Error> {
        let stack = |(name, count): (&String, &Spanned<u32>)| match game.catalogue().items.get(name) {
            Some(item) if item.is_usable => Ok((name.clone(), *count.as_ref())),
            Some(_) => Err(self.blame(count, format!("`{name}` cannot be used"))),
            None => Err(self.blame(count, format!("there is no item called `{name}`"))),
        };
        entry.bag.iter().map(stack).collect()
    }

    pub(crate) fn role(&self, game: &Loaded, index: usize, class: &str, skill: Skill) -> Result<Role, Error> {
        let actor = &self.actors[index];
        let (place, entry) = (&self.file.actors[actor.entry], self.entry(actor));
        let def: &AvatarDef = match &entry.class {
            Some(written) => self.find(game, class, written)?,
            None => self.find(game, class, place)?,
        };
        let mut outfit = Outfit::default();
        outfit.level = value(&entry.level).unwrap_or(1);
        // A faction that the content lacks is hostile to all others.
        let is_rival = |other: &Actor| other.team != actor.team && self.entry(other).class.is_some();
        outfit.faction = self.actors.iter().any(is_rival).then(|| format!("scenario-team-{}", actor.team));

        let reaction = entry.reaction.as_ref().or(self.file.reaction.as_ref());
        let reaction = reaction.map_or(&REACTION[..], |times| &times.as_ref().0);
        let latency = value(&entry.latency).or(value(&self.file.latency)).unwrap_or(LATENCY);
        let mut role = Role {
            actor: index,
            team: actor.team,
            class: class.to_owned(),
            skill: entry.skill.unwrap_or(skill),
            outfit,
            bag: self.bag(game, entry)?,
            start: self.start(game, entry)?,
            spells: spells_of(game, class, &[]),
            priorities: Priorities::default(),
            lines: Vec::new(),
            has_own_priorities: entry.priorities.is_some(),
            delay: [reaction[0] + latency, reaction[reaction.len() - 1] + latency],
            own_range: value(&entry.range),
            range: 0.0,
            rest_below: value(&entry.rest_below).unwrap_or(0.0),
            loots: entry.loot,
        };
        let talents = self.talents(game, entry, &role)?;
        let priorities = match &entry.priorities {
            Some(lines) => {
                lines.iter().try_for_each(|line| self.check_line(game, &role, line))?;
                lines.iter().map(|line| line.as_ref().clone()).collect()
            }
            None if def.priorities().lines().is_empty() => {
                Priorities::of(spells_of(game, class, &talents).iter().map(String::as_str)).lines().to_vec()
            }
            None => def.priorities().lines().to_vec(),
        };
        let gear = self.gear(game, entry, role.outfit.level)?;
        role.take_up(game, &Build { talents, gear, priorities });
        Ok(role)
    }
}
