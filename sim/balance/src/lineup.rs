//! A scenario joined with a game and a choice of classes: all that iterations share, checked once.

use glam::Vec3;
use throng_schema::{
    CommandId, EventId, FieldId, Tick,
    movement::MOVE,
    priority::{Fact, Priorities, Priority, Who},
};
use throng_sim::{
    Assets, Definition, Game, Key, MapDef,
    rules::{AvatarDef, MobDef, Outfit, SpellDef},
};
use throng_terrain::Spot;
use toml::Spanned;

use crate::{
    Error, Scenario,
    error::hint,
    iteration,
    limits::CASES,
    scenario::{Actor, EVERY_CLASS, Entry, value},
};

const REACTION: [f32; 2] = [0.15, 0.35];
const LATENCY: f32 = 0.05;
/// How near one with no attack stays to the fight.
const HEALERS_RANGE: f32 = 15.0;
/// How far from the ground `at` may be.
const SNAP: f32 = 2.0;

/// A spell of a priority list.
pub(crate) struct Line {
    pub(crate) spell: Key<SpellDef>,
    pub(crate) is_instant: bool,
    /// Its condition asks about what casting it may change.
    pub(crate) awaits_result: bool,
}

/// How one player is made and played.
pub(crate) struct Role {
    pub(crate) actor: usize,
    pub(crate) team: usize,
    pub(crate) class: String,
    pub(crate) outfit: Outfit,
    pub(crate) start: Option<(Spot, f32)>,
    pub(crate) priorities: Priorities,
    pub(crate) lines: Vec<Line>,
    /// The scenario has chosen its priorities, and not its class.
    pub(crate) has_own_priorities: bool,
    /// Seconds from a change in the world to a command's arrival: the least and the most.
    pub(crate) delay: [f32; 2],
    pub(crate) range: f32,
    pub(crate) rest_below: f32,
    pub(crate) loots: bool,
}

/// The numbers that this game has for what players say and hear.
pub(crate) struct Words {
    pub(crate) step: CommandId,
    pub(crate) cast: CommandId,
    pub(crate) loot: CommandId,
    pub(crate) buffs: FieldId,
    pub(crate) damaged: EventId,
    pub(crate) healed: EventId,
    pub(crate) was_cast: EventId,
    pub(crate) refused: EventId,
    pub(crate) interrupted: EventId,
    pub(crate) died: EventId,
    pub(crate) killed: EventId,
}

impl Words {
    fn of(game: &Game) -> Option<Self> {
        let schema = game.schema();
        Some(Self {
            step: schema.command(MOVE)?,
            cast: schema.command("cast")?,
            loot: schema.command("loot")?,
            buffs: schema.field("buffs.shown")?,
            damaged: schema.event("damaged")?,
            healed: schema.event("healed")?,
            was_cast: schema.event("cast")?,
            refused: schema.event("cast_refused")?,
            interrupted: schema.event("interrupted")?,
            died: schema.event("died")?,
            killed: schema.event("killed")?,
        })
    }
}

pub(crate) struct Lineup<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) game: Game,
    pub(crate) words: Words,
    pub(crate) roles: Vec<Role>,
    /// For each actor, the resource that it is made from, such as `mob.dog`.
    pub(crate) kinds: Vec<String>,
    pub(crate) tick_hz: Tick,
    /// The most ticks of a fight.
    pub(crate) ticks: Tick,
    pub(crate) every_tick: bool,
}

fn names<D: Definition>(game: &Game) -> impl Iterator<Item = &str> {
    game.content().all::<D>().filter_map(|(key, _)| game.content().name(key))
}

impl Scenario {
    fn find<'g, D: Definition, T>(
        &self,
        game: &'g Game,
        name: &str,
        place: &Spanned<T>,
    ) -> Result<&'g D, Error> {
        game.content().get(Key::new(name)).ok_or_else(|| {
            let kind = if D::KIND == AvatarDef::KIND { "class" } else { D::KIND };
            self.blame(place, format!("there is no {kind} called `{name}`{}", hint(name, names::<D>(game))))
        })
    }

    /// Checks the map, the mobs and the places against a game, and adds a spawn for each mob that has a place.
    pub(crate) fn place_mobs(&self, game: &Game, assets: &mut Assets) -> Result<(), Error> {
        let map = self.file.map.as_ref();
        self.find::<MapDef, _>(game, map, &self.file.map)?;
        for (index, entry) in self.file.actors.iter().map(Spanned::as_ref).enumerate() {
            let Some(mob) = &entry.mob else { continue };
            self.find::<MobDef, _>(game, mob.as_ref(), mob)?;
            if let Some((spot, radius)) = self.start(game, entry)? {
                let [map, mob] = [map, mob.as_ref()].map(|name| toml::Value::from(name.as_str()));
                let (Vec3 { x, y, z }, count) = (spot.position, value(&entry.count).unwrap_or(1));
                let once = if self.is_to_the_death() { "respawn = 604800" } else { "" };
                let text = format!(
                    "[spawn.scenario-{index}]\nmap = {map}\nmob = {mob}\nat = [{x}, {y}, {z}]\n\
                     radius = {radius}\ncount = {count}\n{once}"
                );
                assets.overlay(&format!("{}, the spawn of {mob}", self.label), &text);
            }
        }
        Ok(())
    }

    pub(crate) fn is_to_the_death(&self) -> bool {
        self.file.end.when == crate::scenario::Ending::Defeat
    }

    fn start(&self, game: &Game, entry: &Entry) -> Result<Option<(Spot, f32)>, Error> {
        let Some((place, point)) = entry.at.as_ref().zip(entry.place()) else { return Ok(None) };
        let (map, terrain) = (self.file.map.as_ref(), game.terrain(self.file.map.as_ref())?);
        let spot =
            Some(point).filter(|point| point.is_finite()).and_then(|point| terrain.locate(point, SNAP));
        let cause = || format!("{point} is not within {SNAP} m of walkable ground on the map `{map}`");
        Ok(Some((spot.ok_or_else(|| self.blame(place, cause()))?, value(&entry.radius).unwrap_or(0.0))))
    }

    /// For each actor that has several classes, those.
    pub(crate) fn choices(&self, game: &Game) -> Result<Vec<Vec<String>>, Error> {
        let (mut all, mut cases) = (Vec::new(), 1);
        let varying = self.file.actors.iter().map(Spanned::as_ref).filter(|entry| entry.varies());
        for class in varying.filter_map(|entry| entry.class.as_ref()) {
            let mut choices = class.as_ref().0.clone();
            if choices == [EVERY_CLASS] {
                let is_listed =
                    |name: &&str| game.content().get(Key::new(name)).is_some_and(AvatarDef::is_listed);
                choices = names::<AvatarDef>(game).filter(is_listed).map(str::to_owned).collect();
                choices.sort();
            }
            cases *= choices.len();
            if !(1..=CASES).contains(&cases) {
                let cause =
                    format!("this makes {cases} combinations of classes, and there may be 1 to {CASES}");
                return Err(self.blame(class, cause));
            }
            all.push(choices);
        }
        Ok(all)
    }

    fn check_line(
        &self,
        game: &Game,
        class: (&str, &AvatarDef),
        place: &Spanned<Priority>,
    ) -> Result<(), Error> {
        let (line, content) = (place.as_ref(), game.content());
        if !class.1.spells().contains(&Key::new(&line.spell)) {
            let help = hint(&line.spell, class.1.spells().iter().filter_map(|&spell| content.name(spell)));
            return Err(self.blame(place, format!("a {} has no spell `{}`{help}", class.0, line.spell)));
        }
        line.facts().into_iter().try_for_each(|fact| match fact {
            Fact::Stacks(_, name) | Fact::Remaining(_, name) if !content.contains("buff", name) => {
                Err(self.blame(place, format!("there is no buff called `{name}`")))
            }
            Fact::Cooldown(name) => self.find::<SpellDef, _>(game, name, place).map(drop),
            _ => Ok(()),
        })
    }

    /// The rules would take off in silence what cannot be worn.
    fn check_gear(&self, game: &Game, entry: &Entry, level: u16) -> Result<(), Error> {
        let mut slots = Vec::new();
        for place in &entry.gear {
            let (name, fail) = (place.as_ref(), |cause| Err(self.blame(place, cause)));
            let Some(item) = game.show(&format!("item.{name}")) else {
                return fail(format!("there is no item called `{name}`"));
            };
            let needed = item.get("level").and_then(toml::Value::as_integer).unwrap_or(0);
            match item.get("slot") {
                None => return fail(format!("`{name}` cannot be worn")),
                Some(slot) if slots.contains(slot) => {
                    return fail(format!("`{name}` is a second item for {slot}"));
                }
                _ if needed > level.into() => return fail(format!("`{name}` needs level {needed}")),
                Some(slot) => slots.push(slot.clone()),
            }
        }
        Ok(())
    }

    fn role(&self, game: &Game, index: usize, class: &str) -> Result<Role, Error> {
        let (actor, content) = (&self.actors[index], game.content());
        let (place, entry) = (&self.file.actors[actor.entry], self.entry(actor));
        let def: &AvatarDef = match &entry.class {
            Some(written) => self.find(game, class, written)?,
            None => self.find(game, class, place)?,
        };
        let priorities = match &entry.priorities {
            Some(lines) => {
                lines.iter().try_for_each(|line| self.check_line(game, (class, def), line))?;
                lines.iter().map(|line| line.as_ref().clone()).collect()
            }
            None if def.priorities().lines().is_empty() => {
                Priorities::of(def.spells().iter().filter_map(|&spell| content.name(spell)))
            }
            None => def.priorities().clone(),
        };
        let spell = |line: &Priority| content.get::<SpellDef>(Key::new(&line.spell));
        let lines = priorities.lines().iter().map(|line| Line {
            spell: Key::new(&line.spell),
            is_instant: spell(line).is_some_and(SpellDef::is_instant),
            awaits_result: line.facts().iter().any(|fact| {
                matches!(fact, Fact::Stacks(..) | Fact::Remaining(..) | Fact::Health(Who::Ally | Who::Myself))
            }),
        });
        let shortest = |aimed: bool| {
            let spells = priorities.lines().iter().filter_map(spell).filter(|it| it.needs_enemy() == aimed);
            spells.filter_map(SpellDef::attack_range).reduce(f32::min)
        };

        let mut outfit = Outfit::default();
        outfit.level = value(&entry.level).unwrap_or(1);
        self.check_gear(game, entry, outfit.level)?;
        outfit.gear = entry.gear.iter().map(|item| item.as_ref().clone()).collect();
        // A faction that the content lacks is hostile to all others.
        let is_rival = |other: &Actor| other.team != actor.team && self.entry(other).class.is_some();
        outfit.faction = self.actors.iter().any(is_rival).then(|| format!("scenario-team-{}", actor.team));

        let reaction = entry.reaction.as_ref().or(self.file.reaction.as_ref());
        let reaction = reaction.map_or(&REACTION[..], |times| &times.as_ref().0);
        let latency = value(&entry.latency).or(value(&self.file.latency)).unwrap_or(LATENCY);
        Ok(Role {
            actor: index,
            team: actor.team,
            class: class.to_owned(),
            outfit,
            start: self.start(game, entry)?,
            lines: lines.collect(),
            has_own_priorities: entry.priorities.is_some(),
            delay: [reaction[0] + latency, reaction[reaction.len() - 1] + latency],
            range: value(&entry.range).or(shortest(true)).or(shortest(false)).unwrap_or(HEALERS_RANGE),
            rest_below: value(&entry.rest_below).unwrap_or(0.0),
            loots: entry.loot,
            priorities,
        })
    }
}

impl<'a> Lineup<'a> {
    /// `case` has a class for each entry that has several.
    pub(crate) fn new(
        scenario: &'a Scenario,
        game: &Game,
        case: &[String],
        every_tick: bool,
    ) -> Result<Self, Error> {
        let (mut roles, mut kinds) = (Vec::new(), Vec::new());
        for (index, actor) in scenario.actors.iter().enumerate() {
            let entry = scenario.entry(actor);
            if let Some(class) = &entry.class {
                let before = scenario.file.actors[..actor.entry].iter().filter(|it| it.as_ref().varies());
                let class = if entry.varies() { &case[before.count()] } else { &class.as_ref().0[0] };
                roles.push(scenario.role(game, index, class)?);
                kinds.push(format!("{}.{class}", AvatarDef::KIND));
            }
            kinds.extend(entry.mob.iter().map(|mob| format!("{}.{mob}", MobDef::KIND)));
        }
        let words =
            Words::of(game).ok_or_else(|| Error::new("balancing needs the stock rules among the plugins"))?;
        let (game, tick_hz, ticks) = (game.clone(), 0, 0);
        let mut lineup = Self { scenario, game, words, roles, kinds, tick_hz, ticks, every_tick };
        lineup.tick_hz = iteration::new_sim(&lineup, 0)?.scene().tick_hz.into();
        lineup.ticks =
            (f64::from(*scenario.file.end.seconds.as_ref()) * lineup.tick_hz as f64).round() as Tick;
        iteration::rehearse(&lineup)?;
        Ok(lineup)
    }

    pub(crate) fn is_player(&self, actor: usize) -> bool {
        self.roles.iter().any(|role| role.actor == actor)
    }

    pub(crate) fn seconds(&self, ticks: Tick) -> f64 {
        ticks as f64 / self.tick_hz as f64
    }
}
