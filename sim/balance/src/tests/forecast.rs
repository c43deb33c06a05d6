//! Populations.

use throng_sim::recording::Recording;

use super::{
    sharing::{Shelf, shares},
    *,
};
use crate::{Forecast, ForecastReport, Live, Population};

/// A rat that comes back every 5 s and falls to one shot, and a game of three levels.
const RATS: &str = "content = '''
    rules.default.levels = [600, 1800]
    spell.shot.damage.min = 1
    map.pit.extends = 'plaza'
    map.pit.entry_radius = 0
    mob.rat = { faction = 'beasts', health = 1, passive = true, corpse = 4, gold = 2, experience = 10, loot = 'rat' }
    loot.rat = { gold = [0, 2], items = [{ item = 'hide', percent = 50 }, { item = 'pearl', percent = 1 }] }
    item.pearl = {}
    spawn.rat = { map = 'pit', mob = 'rat', at = [1, 0, 0], respawn = 5 }
    mob.merchant.sells = ['iron_sword']
'''
";
const POPULATION: &str = "[population]
players = 80
weeks = 2
hours_a_week = 2
active_percent = 100
classes = { gunner = 1 }
skills = { novice = 1 }
quests = false

[[activities]]
map = 'pit'
mobs = 'rat'
seconds = 300
";

fn try_forecast(text: &str, edit: impl FnOnce(&mut Options)) -> Result<Forecast, Error> {
    let mut options = Options::default();
    edit(&mut options);
    Forecast::new(
        Population::read("test.toml", text.as_bytes())?.unwrap(),
        Plugins::stock(),
        assets(),
        options,
    )
}

fn rats(edit: impl FnOnce(&mut Options)) -> Forecast {
    try_forecast(&format!("{RATS}{POPULATION}"), edit).unwrap()
}

fn value(report: &ForecastReport) -> Value {
    serde_json::to_value(report).unwrap()
}

#[track_caller]
fn figure<'a>(report: &'a Value, [section, subject, item, metric]: [&str; 4]) -> &'a Value {
    let is_it = |it: &&Value| {
        it["section"] == section && it["subject"] == subject && it["item"] == item && it["metric"] == metric
    };
    report["figures"]
        .as_array()
        .unwrap()
        .iter()
        .find(is_it)
        .unwrap_or_else(|| panic!("no {subject} {item} {metric} in {report}"))
}

#[test]
fn its_figures_follow_from_the_rate_of_kills_and_the_content() {
    let report = value(&rats(|_| {}).run(None, &|_| true).unwrap());
    let predicted = |names| &figure(&report, names)["predicted"];
    let kills = mean(predicted(["pace", "", "", "kills_per_hour"]));
    assert!((620.0..720.0).contains(&kills), "one in 5 s and a reaction: {kills}");
    let is_close = |names, truth: f64| (mean(predicted(names)) / truth - 1.0).abs() < 0.03;
    assert!(is_close(["pace", "", "", "hours_played"], 4.0));
    assert!(
        is_close(["level", "2", "", "hours"], 60.0 / kills)
            && is_close(["level", "3", "", "hours"], 240.0 / kills)
    );
    assert_eq!(mean(predicted(["level", "3", "", "reached"])), 1.0);
    assert!(is_close(["currency", "gold", "killed mob.rat", "per_hour"], 2.0 * kills));
    assert!(is_close(["currency", "gold", "looted mob.rat", "per_hour"], kills));
    // Half a hide, at a quarter of 12.
    assert!(is_close(["currency", "gold", "sold", "per_hour"], 1.5 * kills));
    assert!(is_close(["currency", "gold", "", "sources_per_hour"], 4.5 * kills));
    // Each buys one sword for 60.
    assert!(is_close(["currency", "gold", "", "sinks_per_hour"], -60.0 / 4.0));
    let earned = mean(predicted(["currency", "gold", "", "net_per_hour"]))
        * mean(predicted(["pace", "", "", "hours_played"]));
    assert!((mean(predicted(["week", "gold", "2", "mean"])) / earned - 1.0).abs() < 1e-3, "no coin is lost");
    assert_near(predicted(["drop", "pearl", "", "hours"]), 100.0 / kills);
}

#[test]
fn a_boss_pays_once_a_day_and_its_loot_goes_to_one_of_the_party() {
    let text = format!("{RATS}{POPULATION}")
        .replace("item.pearl = {}", "item.pearl = {}\nitem.crown.quality = 'epic'\nloot.king.one_of = [{ item = 'crown' }]\n\
            mob.king = { extends = 'rat', boss = true, lockout_days = 1, currencies.laurel = 5, loot = 'king' }\n\
            spawn.king = { map = 'pit', mob = 'king', at = [9, 0, 0] }")
        + "[[activities]]\nmap = 'pit'\nmobs = 'king'\nparty = ['gunner', 'gunner']\nshare = 1000\ngathering_minutes = 1";
    let report = value(&try_forecast(&text, |_| {}).unwrap().run(None, &|_| true).unwrap());
    // Four days a week, less the smith's ring.
    assert_eq!(mean(&figure(&report, ["week", "currency.laurel", "2", "mean"])["predicted"]), 40.0 - 10.0);
    // Half a crown in each day's half hour.
    assert_near(&figure(&report, ["drop", "crown", "", "hours"])["predicted"], 1.0);
}

#[test]
fn a_short_measurement_and_players_who_get_nowhere_are_warned_of() {
    let text = format!("{RATS}{POPULATION}")
        .replace("seconds = 300", "seconds = 20")
        .replace("health = 1,", "health = 99999,");
    let report = try_forecast(&text, |_| {}).unwrap().run(None, &|_| true).unwrap().text();
    let notes = ["nobody killed a rat", "hides rests and deaths", "a novice gunner kills nothing at level 1"];
    assert!(notes.iter().all(|note| report.contains(note)), "{report}");
}

#[test]
fn threads_and_shares_change_no_bit() {
    let forms =
        |report: ForecastReport| [value(&report).to_string(), report.text(), report.csv(), report.html()];
    let (forecast, shelf) =
        (rats(|options| (options.threads, options.iterations) = (Some(3), Some(2))), Shelf::default());
    assert!(shares(2).all(|share| forecast.share(share, &shelf, &|_| true).unwrap()));
    let alone = rats(|options| (options.threads, options.iterations) = (Some(1), Some(2)));
    assert_eq!(
        forms(forecast.merge(&shelf, None, &|_| true).unwrap()),
        forms(alone.run(None, &|_| true).unwrap())
    );
}

/// Half an hour of one gunner at the rats, with these changes.
fn recorded(set: &[&str]) -> Live {
    let text = format!(
        "map = 'pit'\nend = {{ when = 'time', seconds = 1800 }}\nactors = [{{ class = 'gunner', loot = true }}, {{ mob = 'rat' }}]\n{RATS}"
    );
    let (mut file, mut live) = (Vec::new(), Live::default());
    study(&text, 1, |options| options.set = set.iter().map(|&it| it.into()).collect())
        .record(7, &mut file)
        .unwrap();
    live.add_recording("rats.replay", &Recording::read(&file[..]).unwrap(), Plugins::stock(), &|| true)
        .unwrap();
    live
}

#[test]
fn a_realm_that_plays_as_the_model_does_has_its_figures_and_one_that_does_not_is_marked() {
    let forecast = rats(|options| options.iterations = Some(3));
    let ratio = |report: &Value, names| {
        mean(&figure(report, names)["live"]) / mean(&figure(report, names)["predicted"])
    };
    let names = [
        ["pace", "", "", "experience_per_hour"],
        ["level", "3", "", "hours"],
        ["currency", "gold", "killed mob.rat", "per_hour"],
    ];

    let mut live = recorded(&[]);
    let report = value(&forecast.run(Some(&live), &|_| true).unwrap());
    assert!(
        (report["live"]["hours"].as_f64().unwrap() - 0.5).abs() < 0.001
            && report["warnings"] == serde_json::json!([])
    );
    assert!(names.iter().all(|&it| (ratio(&report, it) - 1.0).abs() < 0.05), "{report}");

    // A ledger that holds four times as much play, and a sink that the model lacks.
    let of_kills = mean(&figure(&report, names[2])["live"]) * report["live"]["hours"].as_f64().unwrap();
    live.set_ledger([
        ("killed mob.rat", "gold", 4.0 * of_kills),
        ("postage", "gold", -400.0),
        ("looted mob.rat", "item.pearl#7:b", 8.0),
    ]);
    let report = forecast.run(Some(&live), &|_| true).unwrap();
    let json = value(&report);
    assert!((json["live"]["ledger_coverage"].as_f64().unwrap() - 0.25).abs() < 1e-9);
    assert!((mean(&figure(&json, ["currency", "gold", "postage", "per_hour"])["live"]) + 200.0).abs() < 0.5);
    assert!((mean(&figure(&json, ["drop", "pearl", "", "hours"])["live"]) - 0.25).abs() < 0.001);
    let row = |report: &ForecastReport, name: &str| {
        report.text().lines().find(|it| it.trim_start().starts_with(name)).unwrap().to_owned()
    };
    assert!(
        row(&report, "postage").contains("not in the model !") && !row(&report, "kills/h").contains('!'),
        "{}",
        report.text()
    );

    let slow = forecast.run(Some(&recorded(&["spawn.rat.respawn=60"])), &|_| true).unwrap().text();
    assert!(slow.contains("the live hours were played at level 1.0 on average"), "{slow}");

    let report = forecast.run(Some(&recorded(&["spawn.rat.respawn=2.3"])), &|_| true).unwrap();
    let ratios = names.map(|it| ratio(&value(&report), it));
    assert!(
        ratios[0] > 1.8 && ratios[1] < 0.6 && ratios[2] > 1.8 && row(&report, "kills/h").contains('!'),
        "{ratios:?}"
    );
}

#[test]
fn a_mistake_in_a_population_names_its_line() {
    for (from, to, cause) in [
        ("mobs = 'rat'", "mobs = 'rta'", "test.toml:23: there is no mob called `rta`"),
        ("map = 'pit'\nmobs", "map = 'meadow'\nmobs", "test.toml:21: the map `meadow` has no mob.rat"),
        ("seconds = 300", "levels = [1, 2]", "test.toml: no activity is for level 3"),
        ("seconds = 300", "gear = ['fang']", "test.toml:24: there is no item to wear called `fang`"),
        ("seconds = 300", "party = ['gunner', 'bard']", "test.toml:24: there is no class called `bard`"),
        ("seconds = 300", "bag = { fang = 1 }", "test.toml:24: there is no item to use called `fang`"),
        ("seconds = 300", "at = [999, 0, 0]", "test.toml:24: [999, 0, 0] is not within"),
        ("[[activities]]", "[activities]", "in double brackets"),
        (
            "hours_a_week = 2",
            "hours_a_week = 100",
            "test.toml:15: that is more than 24 hours on each of the 4",
        ),
        ("active_percent = 100", "active_percent = '0%'", "test.toml:16: `active_percent` is from 1 to 100"),
        ("gunner = 1 }", "guner = 1 }", "test.toml:17: there is no class called `guner`"),
        ("novice = 1", "novice = 0", "test.toml:18: `skills` gives each a weight"),
        ("quests = false", "quests = ['stray']", "test.toml:19: there is no quest called `stray`"),
        ("hours_a_week = 2", "hours_a_week = [9, 2]", "test.toml:15: `hours_a_week` is from"),
        ("players = 80\nweeks = 2", "players = 100000\nweeks = 99", "and a population may play 10000000"),
    ] {
        let text = format!("{RATS}{}", POPULATION.replace(from, to));
        let error =
            try_forecast(&text, |_| {}).and_then(|it| it.run(None, &|_| true)).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let error =
        try_forecast(&format!("{RATS}{POPULATION}"), |options| options.optimise = true).err().unwrap();
    assert_eq!(error.to_string(), "--optimise is for a fight, and test.toml is a population");
}
