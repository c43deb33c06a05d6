//! Studies on the stock rules, with small games of their own where a figure must be known beforehand.

mod credit;
mod errors;
mod experiments;
mod figures;
mod forecast;
mod loops;
mod optimiser;
mod outputs;
mod players;
mod repeatability;
mod sharing;
mod skill;
mod stock;
mod unused;

use serde_json::Value;
use throng_sim::{Assets, Plugins};

use crate::{Error, Options, Report, Scenario, Study};

/// A gunner fires once a second for 0 to 100, and one shot in four does double: 62.5 a second on average.
const GUNNER: &str = "
    [rules.default]
    critical_percent = 200
    [avatar.gunner]
    listed = false
    faction = 'people'
    health = 300
    speed = 5
    respawn = 1
    stats = { critical = 25 }
    spells = ['shot']
    [spell.shot]
    range = 30
    damage = { school = 'fire', min = 0, max = 100, power = 100 }
";
const GUNNERS_DPS: f64 = 62.5;

fn assets() -> Assets {
    let mut assets = Assets::from_files(throng_assets::files());
    assets.overlay("gunner", GUNNER);
    assets
}

/// A gunner with these further fields, 20 m from the dummy, who loses no time to delays.
fn range(seconds: u32, fields: &str) -> String {
    format!(
        "map = 'plaza'\nreaction = 0\nlatency = 0\nend = {{ when = 'time', seconds = {seconds} }}\n\
         actors = [{{ at = [-10, 0, 0], class = 'gunner'{fields} }}, {{ mob = 'dummy', at = [10, 0, 0] }}]\n"
    )
}

/// Two gunners, of whom `blue` has a class of its own.
const DUEL: &str = "map = 'plaza'
end = { when = 'defeat', seconds = 60 }
actors = [
    { name = 'red', team = 'red', class = 'gunner', at = [-5, 0, 0] },
    { name = 'blue', team = 'blue', class = 'rival', at = [5, 0, 0] },
]
content = 'avatar.rival.extends = \"gunner\"'
";

fn stock(name: &str) -> String {
    let file = throng_assets::files().into_iter().find(|file| file.0 == format!("scenarios/{name}.toml"));
    String::from_utf8(file.unwrap().1.to_vec()).unwrap()
}

fn try_study(text: &str, edit: impl FnOnce(&mut Options)) -> Result<Study, Error> {
    let mut options = Options::default();
    edit(&mut options);
    Study::new(Scenario::read("test.toml", text.as_bytes())?, Plugins::stock(), assets(), options)
}

#[track_caller]
fn study(text: &str, iterations: u64, edit: impl FnOnce(&mut Options)) -> Study {
    let edit = |options: &mut Options| {
        options.iterations = Some(iterations);
        edit(options);
    };
    try_study(text, edit).unwrap()
}

#[track_caller]
fn report(study: &Study) -> Report {
    study.run(&|_| true).unwrap()
}

#[track_caller]
fn json(text: &str, iterations: u64, edit: impl FnOnce(&mut Options)) -> Value {
    serde_json::to_value(report(&study(text, iterations, edit))).unwrap()
}

#[track_caller]
fn mean(estimate: &Value) -> f64 {
    estimate["mean"].as_f64().unwrap_or_else(|| panic!("{estimate} has no mean"))
}

/// Within twice its interval, which chance misses once in ten thousand seeds.
#[track_caller]
fn assert_near(estimate: &Value, truth: f64) {
    let width = estimate["ci95"].as_f64().unwrap();
    assert!((mean(estimate) - truth).abs() <= 2.0 * width + 1e-9, "{estimate} is not near {truth}");
}

#[track_caller]
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}
