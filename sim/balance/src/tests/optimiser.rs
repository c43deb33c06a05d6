//! `--optimise`.

use super::*;
use crate::{iteration, role::Build, statistics::Moments};

/// Three talents for two points, two slots of three items, and three spells whose order matters.
const SMALL: &str = "
    avatar.gunner.spells = ['shot', 'burst', 'volley']
    spell.burst = { range = 30, cooldown = 2, damage = { school = 'fire', min = 60, max = 140, power = 100 } }
    spell.volley = { range = 30, cooldown = 3, damage = { school = 'fire', min = 150, max = 250 } }
    talent.aim = { class = 'gunner', ranks = 2, add = { critical = 6 } }
    talent.load = { class = 'gunner', ranks = 2, empowers = { volley = 20 } }
    talent.stance = { class = 'gunner', ranks = 2, add = { armour = 50 } }
    item.pistol = { slot = 'hand', add = { power = 5 } }
    item.rifle = { slot = 'hand', add = { power = 20 } }
    item.musket = { slot = 'hand', add = { power = 30 }, percent = { damage_done = -20 } }
    item.monocle = { slot = 'eye', add = { critical = 4 } }
    item.scope = { slot = 'eye', add = { critical = 15 } }
    item.patch = { slot = 'eye', add = { armour = 9 } }
";
const GEAR: &str = "optimise.gear = ['pistol', 'rifle', 'musket', 'monocle', 'scope', 'patch']\n";

fn small(seconds: u32, more: &str) -> String {
    format!("{GEAR}{}content = \"\"\"{SMALL}{more}\"\"\"", range(seconds, ", level = 3"))
}

fn optimised(text: &str, iterations: u64) -> Value {
    json(text, iterations, |options| options.optimise = true)
}

fn choice<'a>(report: &'a Value, name: &str) -> &'a str {
    named(&report["choices"], name)["standing"].as_str().unwrap()
}

#[test]
fn it_finds_the_best_of_all_builds_with_under_a_tenth_of_the_fights() {
    const ITERATIONS: u64 = 40;
    let text = small(6, "");
    let study = study(&text, ITERATIONS, |_| {});
    let lineup = study.lineup(&study.edition.game, &[]).unwrap();
    let lines = lineup.roles[0].build().priorities;
    let mut all = Vec::new();
    for [aim, load, stance] in [[2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 1, 0], [1, 0, 1], [0, 1, 1]] {
        let talents = [("aim", aim), ("load", load), ("stance", stance)].into_iter().filter(|it| it.1 > 0);
        let talents = Vec::from_iter(talents.map(|(name, ranks)| (name.to_owned(), ranks)));
        for gear in ["pistol", "rifle", "musket"]
            .into_iter()
            .flat_map(|hand| ["monocle", "scope", "patch"].map(|eye| [hand, eye]))
        {
            for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
                let (gear, priorities) =
                    (gear.map(str::to_owned).into(), order.map(|it| lines[it].clone()).into());
                let build = Build { talents: talents.clone(), gear, priorities };
                let lineup = lineup.with(0, &build);
                let dps = |number| {
                    iteration::play(&lineup, study.plan.seed_of(number)).unwrap().row(&lineup)
                        [study.plan.metric]
                };
                all.push((Moments::from_iter((0..ITERATIONS).map(dps)).mean().mean, build));
            }
        }
    }
    let (known, best) = all.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();

    let report = optimised(&text, ITERATIONS);
    assert_eq!(report["build"]["toml"], best.toml());
    assert!(
        (mean(&report["best"]) - known).abs() < 1e-9 && mean(&report["baseline"]) < known / 2.0,
        "{report}"
    );
    // With those that confirm it, and those that weigh each choice.
    let (fights, enumerated) =
        (report["total"]["iterations"].as_u64().unwrap(), all.len() as u64 * ITERATIONS);
    assert!(fights <= enumerated / 10, "{fights} of {enumerated}");

    let standings = ["load", "aim", "stance", "rifle", "pistol", "patch"].map(|name| choice(&report, name));
    assert_eq!(standings, ["best", "outclassed", "useless", "best", "outclassed", "useless"]);
    let avoided =
        Vec::from_iter(report["avoid"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(avoided, ["monocle", "musket", "patch", "pistol", "aim", "stance"]);
}

#[test]
fn it_finds_an_overpowered_talent_behind_a_useless_one() {
    let planted = "talent.ruin = { class = 'gunner', requires = ['duck'], spells = ['ruin'] }
        talent.duck = { class = 'gunner', add = { armour = 1 } }
        spell.ruin = { range = 30, cooldown = 4, damage = { school = 'fire', min = 900, max = 1100 } }";
    let report = report(&study(&small(12, planted), 30, |options| options.optimise = true));
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!(json["build"]["talents"], serde_json::json!({ "duck": 1, "ruin": 1 }));
    assert_eq!(
        ["ruin", "duck", "load"].map(|name| choice(&json, name) == "overpowered"),
        [true, false, false]
    );
    assert!(
        report.text().contains("Note: a point in the gunner's talent ruin is worth over three times"),
        "{}",
        report.text()
    );
    assert!(
        report.html().contains("OVERPOWERED") && report.csv().contains(",choice,overpowered talent,ruin,")
    );
}

#[test]
fn it_spends_many_points_in_a_tree_too_large_to_list() {
    let talent = |number: u32| {
        format!("talent.t{number} = {{ class = 'gunner', ranks = 3, add = {{ power = {number} }} }}\n")
    };
    let tree = (1..=8).map(talent).collect::<String>()
        + "talent.top = { class = 'gunner', requires = ['t1'], add = { power = 40 } }";
    let text = format!(
        "optimise = {{ gear = false, priorities = false }}\n{}content = \"\"\"{tree}\"\"\"",
        range(3, ", level = 10")
    );
    assert_eq!(
        optimised(&text, 16)["build"]["talents"],
        serde_json::json!({ "t1": 3, "top": 1, "t8": 3, "t7": 2 })
    );
}

#[test]
fn it_moves_a_threshold_and_the_build_that_it_prints_plays_the_same_in_a_scenario() {
    let content = "content = \"\"\"avatar.gunner.spells = ['shot', 'bomb']
        spell.bomb = { range = 30, damage = { school = 'fire', min = 300, max = 300 } }\"\"\"";
    let scenario = |fields: &str| {
        format!(
            "map = 'plaza'\noptimise.gear = false\nend = {{ when = 'time', seconds = 40 }}\n{content}\n\
             [[actors]]\nclass = 'gunner'\nat = [-10, 0, 0]\n{fields}\n[[actors]]\nmob = 'dummy'\nat = [10, 0, 0]"
        )
    };
    let report =
        optimised(&scenario("priorities = [{ spell = 'bomb', when = 'time > 30' }, { spell = 'shot' }]"), 8);
    assert_eq!(report["build"]["priorities"][0]["when"], "time > 0");
    assert_eq!(
        json(&scenario(report["build"]["toml"].as_str().unwrap()), 8, |_| {})["result"],
        report["best"]
    );
}

#[test]
fn the_interval_of_a_winner_holds_the_truth_when_all_builds_are_equal() {
    // Each gun rolls at other ticks, and all deal 62.5 a second.
    let guns = (0..12).map(|number| {
        format!("spell.gun{number} = {{ extends = 'shot', cast_time = {} }}\n", f64::from(number) / 16.0)
    });
    let names = Vec::from_iter((0..12).map(|number| format!("gun{number}")));
    let content =
        format!("content = \"\"\"{}avatar.gunner.spells = {names:?}\"\"\"", guns.collect::<String>());
    let text = format!("optimise.gear = false\n{}{content}", range(5, ", priorities = [{ spell = 'gun0' }]"));
    let holds = (0..20).filter(|&seed| {
        let best = &json(&text, 20, |options| (options.optimise, options.seed) = (true, Some(seed)))["best"];
        (best["low"].as_f64()..=best["high"].as_f64()).contains(&Some(GUNNERS_DPS))
    });
    assert!(holds.count() >= 17);
}

#[test]
fn a_matrix_shows_who_counters_whom_when_both_have_their_best_build() {
    let text = "map = 'plaza'
        optimise = { gear = false, priorities = false }
        end = { when = 'defeat', seconds = 60 }
        actors = [
            { team = 'red', class = ['knight', 'witch'], level = 2, at = [-5, 0, 0] },
            { team = 'blue', class = ['knight', 'witch'], level = 2, at = [5, 0, 0] },
        ]
        content = '''
            avatar.knight.extends = 'gunner'
            avatar.witch.extends = 'gunner'
            talent.plate = { class = 'knight', add = { health = 150 } }
            talent.hex = { class = 'witch', add = { power = 150 } }
        '''";
    let report = optimised(text, 30);
    let case = &report["cases"][1];
    assert_eq!(case["classes"], serde_json::json!(["knight", "witch"]));
    // Against a witch who has not spent her point, the knight seems the stronger.
    assert!(mean(&case["best"]) > 0.6 && mean(&case["both_at_their_best"]) < 0.2, "{case}");
    let [counter] = &report["counters"].as_array().unwrap()[..] else { panic!("{}", report["counters"]) };
    assert_eq!((&counter["class"], &counter["countered_by"]), (&"knight".into(), &"witch".into()));
}

#[test]
fn of_builds_that_always_win_it_takes_the_quickest_and_says_so() {
    let text = small(60, "mob.dummy.health = 1500").replace("'time'", "'defeat'");
    let report = optimised(&text, 16);
    assert_eq!(
        (mean(&report["baseline"]), &report["build"]["gear"]),
        (1.0, &serde_json::json!(["rifle", "scope"]))
    );
    assert!(report["warnings"][0].as_str().unwrap().contains("judged by health left and by speed"));
}

#[test]
fn a_search_that_runs_out_of_fights_or_is_interrupted_says_so() {
    let report = optimised(&format!("optimise.fights = 10\n{}", small(6, "")), 8);
    assert!(
        report["warnings"][0].as_str().unwrap().contains("raise `fights`")
            && report["search"]["converged"] == false
    );
    let stopped = study(&small(6, ""), 8, |options| options.optimise = true).run(&|_| false).unwrap();
    assert!(stopped.was_interrupted() && stopped.text().contains("interrupted"));
    let nothing = format!("optimise = {{ gear = false, priorities = false }}\n{}", range(5, ""));
    let error = study(&nothing, 8, |options| options.optimise = true).run(&|_| true).err().unwrap();
    assert!(error.to_string().contains("leaves nothing to search for a gunner"), "{error}");
}
