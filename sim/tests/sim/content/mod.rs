//! Files as designers write them, and what they are told when those are wrong. The kinds here are the
//! tests' own, so that the stock game can change freely.

mod errors;
mod files;
mod locales;
mod markers;
mod models;
mod numbers;
mod overrides;
mod packs;
mod rows;
mod sheets;
mod workbooks;

use std::collections::BTreeMap;

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_sim::{Assets, Check, ContentError, Definition, Game, Key, MapDef, Plugins};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct School {}

impl Definition for School {
    const KIND: &'static str = "school";
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Target {
    #[default]
    Enemy,
    Friend,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Damage {
    school: Key<School>,
    min: u32,
    max: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Effect {
    Push { metres: f32 },
    Cast(Key<Spell>),
    Silence,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spell {
    range: f32,
    #[serde(default)]
    target: Target,
    damage: Option<Damage>,
    #[serde(default)]
    effects: Vec<Effect>,
}

impl Definition for Spell {
    const KIND: &'static str = "spell";
    const PUBLIC: &'static [&'static str] = &["range", "damage"];

    fn check(&self, check: &mut Check<'_>) {
        check.range("range", self.range, 0.0..=50.0);
        if let Some(damage) = &self.damage {
            check.refers("damage.school", damage.school);
            check.range("damage.min", damage.min, 0..=damage.max);
        }
        for effect in &self.effects {
            match effect {
                Effect::Push { metres } => check.range("effects", *metres, 0.0..=20.0),
                Effect::Cast(spell) => check.refers("effects", *spell),
                Effect::Silence => {}
            }
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mob {
    name: Option<String>,
    health: u32,
    speed: f32,
    #[serde(default)]
    boss: bool,
    #[serde(default)]
    resistances: BTreeMap<Key<School>, i32>,
    #[serde(default)]
    spells: Vec<Key<Spell>>,
}

impl Definition for Mob {
    const KIND: &'static str = "mob";
    const PUBLIC: &'static [&'static str] = &["name"];

    fn check(&self, check: &mut Check<'_>) {
        check.range("health", self.health, 1..=u32::MAX);
        check.range("speed", self.speed, 0.0..=40.0);
        if self.boss && self.name.is_none() {
            check.fail("boss", "a boss needs a name");
        }
        self.resistances.keys().for_each(|&school| check.refers("resistances", school));
        self.spells.iter().for_each(|&spell| check.refers("spells", spell));
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spawn {
    map: Key<MapDef>,
    mob: Key<Mob>,
    #[schemars(with = "Option<[f32; 3]>")]
    at: Option<Vec3>,
    #[serde(default)]
    radius: f32,
    #[serde(default)]
    count: u32,
    #[serde(default)]
    once: bool,
    route: Option<Key<Route>>,
}

impl Definition for Spawn {
    const KIND: &'static str = "spawn";

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        check.refers("mob", self.mob);
        check.range("radius", self.radius, 0.0..=50.0);
        check.range("count", self.count, 0..=if self.once { 1 } else { 100 });
        self.route.into_iter().for_each(|route| check.refers("route", route));
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Route {
    map: Key<MapDef>,
    points: Vec<[f32; 3]>,
}

impl Definition for Route {
    const KIND: &'static str = "route";

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        check.range("points", self.points.len(), 2..=64);
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Script {
    file: String,
    source: String,
}

impl Definition for Script {
    const KIND: &'static str = "script";

    fn check(&self, check: &mut Check<'_>) {
        if let Some(line) = self.source.lines().position(|line| line == "?") {
            check.fail_in(&self.file, Some(line + 1), "a lone question mark");
        }
    }
}

fn plugins() -> Plugins {
    Plugins::default().with(|registry| {
        registry.content::<School>();
        registry.content::<Spell>();
        registry.content::<Mob>();
        registry.content::<Spawn>();
        registry.content::<Route>();
        registry.content::<Script>();
        registry.on_start(|map| {
            let spawns = map.content().all::<Spawn>().filter(|spawn| spawn.1.map == map.key());
            let placed = spawns.map(|(key, spawn)| {
                map.locate(spawn.at).map_err(|cause| map.content().error(key, "at", cause))
            });
            ContentError::all(placed).map(|_| Vec::new())
        });
    })
}

const BASE: &str = "\
[realm.default]
starting_map = 'yard'
avatar = 'nobody'
[map.yard]
mesh = 'maps/yard.obj'
[school.physical]
[school.fire]
[spell.strike]
range = 3
damage = { school = 'physical', min = 12, max = 18 }
effects = [{ push = { metres = 1 } }, 'silence']
[spell.bite]
extends = 'strike'
range = 2
damage.min = 3
[mob.dog]
name = 'Dog'
health = 60
speed = 6
resistances = { fire = -25 }
spells = ['bite']
";
const YARD: &str = "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n";

fn base() -> Assets {
    Assets::from_files([("content/base.toml".to_owned(), BASE), ("maps/yard.obj".to_owned(), YARD)])
}

fn with(files: &[(&str, &[u8])]) -> Assets {
    let mut assets = base();
    files.iter().for_each(|(path, bytes)| assets.insert(path, *bytes));
    assets
}

#[track_caller]
fn game(assets: Assets) -> Game {
    Game::load(plugins(), assets).unwrap_or_else(|error| panic!("{error}"))
}

fn toml(text: &str) -> Assets {
    with(&[("content/new.toml", text.as_bytes())])
}

/// What loading and baking complain of, a line each.
fn problems(assets: Assets) -> Vec<String> {
    let error = Game::load(plugins(), assets).and_then(|game| game.bake()).err();
    error.iter().flat_map(ContentError::problems).map(ToString::to_string).collect()
}

/// Each problem starts with the text that is expected, and there is no other.
#[track_caller]
fn assert_problems(assets: Assets, expected: &[impl AsRef<str>]) {
    let found = problems(assets);
    let expected: Vec<_> = expected.iter().map(AsRef::as_ref).collect();
    let fits = found.len() == expected.len()
        && found.iter().zip(&expected).all(|(found, start)| found.starts_with(start));
    assert!(fits, "found {found:#?}, expected {expected:#?}");
}

/// The stock game and one more file, with a decimal mark unless that is empty.
fn stock_with(path: &str, bytes: impl AsRef<[u8]>, mark: &str) -> Result<Game, String> {
    let mut assets = crate::host::stock();
    assets.insert(path, bytes.as_ref());
    if !mark.is_empty() {
        assets.set(&format!("realm.default.decimal_mark={mark}"));
    }
    Game::load(Plugins::stock(), assets).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(loaded: Result<Game, String>, expected: &[&str]) {
    let error = loaded.err().unwrap_or_else(|| panic!("it loaded, and should say {expected:?}"));
    let fits =
        error.lines().count() == expected.len() && error.lines().zip(expected).all(|it| it.0.contains(it.1));
    assert!(fits, "found\n{error}\nexpected {expected:#?}");
}

#[track_caller]
fn assert_shows(game: &Game, resource: &str, expected: &str) {
    assert_eq!(game.show(resource), Some(expected.parse().unwrap()), "{resource}");
}
