//! A scenario joined with a game and a choice of classes: all that iterations share, checked once.

use glam::Vec3;
use throng_schema::{CommandId, EventId, FieldId, Tick, movement::MOVE};
use throng_sim::{
    Assets, Definition, Game, Key, MapDef,
    rules::{AvatarDef, MobDef},
};
use throng_tactics::Skill;
use throng_terrain::Spot;
use toml::Spanned;

use crate::{
    Error, Scenario,
    error::hint,
    iteration,
    limits::CASES,
    loaded::Loaded,
    role::{Build, Role},
    scenario::{EVERY_CLASS, Entry, value},
    source::Source,
};

/// How far from the ground `at` may be.
const SNAP: f32 = 2.0;

/// The numbers that this game has for what players say and hear.
#[derive(Clone)]
pub(crate) struct Words {
    pub(crate) step: CommandId,
    pub(crate) cast: CommandId,
    pub(crate) loot: CommandId,
    /// A game may leave it out.
    pub(crate) use_item: Option<CommandId>,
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
            use_item: schema.command("use_item"),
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

#[derive(Clone)]
pub(crate) struct Lineup<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) game: Loaded,
    /// Of the players who have none of their own.
    pub(crate) skill: Skill,
    pub(crate) words: Words,
    pub(crate) roles: Vec<Role>,
    /// For each actor, the resource that it is made from, such as `mob.dog`.
    pub(crate) kinds: Vec<String>,
    pub(crate) tick_hz: Tick,
    /// The most ticks of a fight.
    pub(crate) ticks: Tick,
    pub(crate) every_tick: bool,
}

pub(crate) fn names<D: Definition>(game: &Game) -> impl Iterator<Item = &str> {
    game.content().all::<D>().filter_map(|(key, _)| game.content().name(key))
}

pub(crate) fn ground(source: &Source, game: &Game, map: &str, at: &Spanned<[f32; 3]>) -> Result<Spot, Error> {
    let (point, terrain) = (Vec3::from(*at.as_ref()), game.terrain(map)?);
    let spot = Some(point).filter(|point| point.is_finite()).and_then(|point| terrain.locate(point, SNAP));
    spot.ok_or_else(|| {
        source.blame(at, format!("{point} is not within {SNAP} m of walkable ground on the map `{map}`"))
    })
}

impl Scenario {
    pub(crate) fn find<'g, D: Definition, T>(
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
                assets.overlay(&format!("{}, the spawn of {mob}", self.source.label), &text);
            }
        }
        Ok(())
    }

    pub(crate) fn is_to_the_death(&self) -> bool {
        self.file.end.when == crate::scenario::Ending::Defeat
    }

    pub(crate) fn start(&self, game: &Game, entry: &Entry) -> Result<Option<(Spot, f32)>, Error> {
        let spot =
            entry.at.as_ref().map(|at| ground(&self.source, game, self.file.map.as_ref(), at)).transpose()?;
        Ok(spot.map(|spot| (spot, value(&entry.radius).unwrap_or(0.0))))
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
}

impl<'a> Lineup<'a> {
    /// `case` has a class for each entry that has several.
    pub(crate) fn new(
        scenario: &'a Scenario,
        game: &Loaded,
        (case, skill): (&[String], Skill),
        every_tick: bool,
    ) -> Result<Self, Error> {
        let (mut roles, mut kinds) = (Vec::new(), Vec::new());
        for (index, actor) in scenario.actors.iter().enumerate() {
            let entry = scenario.entry(actor);
            if let Some(class) = &entry.class {
                let before = scenario.file.actors[..actor.entry].iter().filter(|it| it.as_ref().varies());
                let class = if entry.varies() { &case[before.count()] } else { &class.as_ref().0[0] };
                roles.push(scenario.role(game, index, class, skill)?);
                kinds.push(format!("{}.{class}", AvatarDef::KIND));
            }
            kinds.extend(entry.mob.iter().map(|mob| format!("{}.{mob}", MobDef::KIND)));
        }
        let words =
            Words::of(game).ok_or_else(|| Error::new("balancing needs the stock rules among the plugins"))?;
        let (game, tick_hz, ticks) = (game.clone(), 0, 0);
        let mut lineup = Self { scenario, game, skill, words, roles, kinds, tick_hz, ticks, every_tick };
        lineup.tick_hz = iteration::new_sim(&lineup, 0)?.scene().tick_hz.into();
        lineup.ticks =
            (f64::from(*scenario.file.end.seconds.as_ref()) * lineup.tick_hz as f64).round() as Tick;
        iteration::rehearse(&lineup)?;
        Ok(lineup)
    }

    /// With this build for the players of one of the file's `actors`.
    pub(crate) fn with(&self, entry: usize, build: &Build) -> Self {
        let mut changed = self.clone();
        for role in changed.roles.iter_mut().filter(|role| self.scenario.actors[role.actor].entry == entry) {
            role.take_up(&self.game, build);
        }
        changed
    }

    pub(crate) fn is_player(&self, actor: usize) -> bool {
        self.roles.iter().any(|role| role.actor == actor)
    }

    pub(crate) fn seconds(&self, ticks: Tick) -> f64 {
        ticks as f64 / self.tick_hz as f64
    }
}
