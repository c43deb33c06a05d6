//! What skilled players do that novices do not.

use super::*;
use crate::Skill;

/// The outcomes of a scenario for novices, average players and experts.
fn across_skill(text: &str, iterations: u64) -> [Value; 3] {
    let report = json(text, iterations, |options| options.skills = Skill::ALL.into());
    Skill::ALL.map(|skill| {
        report["by_skill"].as_array().unwrap().iter().find(|it| it["skill"] == skill.name()).unwrap().clone()
    })
}

fn figure(outcome: &Value, actor: &str, metric: &str) -> f64 {
    mean(&named(&outcome["actors"], actor)[metric])
}

fn casts(outcome: &Value, actor: &str, spell: &str) -> f64 {
    let spells = named(&outcome["actors"], actor)["spells"].as_array().unwrap();
    spells.iter().find(|it| it["name"] == spell).map_or(0.0, |it| mean(&it["casts"]))
}

#[test]
fn a_mage_who_kites_beats_a_warrior_clearly_more_often_than_one_who_stands() {
    // The warrior is an expert each time.
    let text = stock("duels").replace("team = \"blue\"", "team = \"blue\"\nskill = \"expert\"");
    let [stands, kites] = [Skill::Average, Skill::Expert].map(|skill| {
        let edit = |options: &mut Options| {
            (options.case, options.skills) = (vec!["mage".into(), "warrior".into()], vec![skill])
        };
        json(&text, 60, edit)["result"].clone()
    });
    assert!(kites["low"].as_f64().unwrap() > stands["high"].as_f64().unwrap() + 0.2, "{kites} and {stands}");
}

#[test]
fn in_the_stock_boss_fight_only_a_novice_tank_always_dies() {
    let [novice, average, expert] = across_skill(&stock("boss"), 4);
    assert_eq!(figure(&novice, "warrior", "deaths"), 1.0);
    for skilled in [&average, &expert] {
        assert!(figure(skilled, "warrior", "deaths") < 0.5);
        // It has held the lich and the skeletons, and the priest has kept its mana for it.
        assert!(figure(skilled, "mage-1", "damage_taken") < figure(&novice, "mage-1", "damage_taken") / 4.0);
        assert!(figure(skilled, "priest", "hps") > 1.2 * figure(&novice, "priest", "hps"));
    }
}

#[test]
fn skilled_players_leave_ground_areas() {
    let text = "map = 'highlands'
        end = { when = 'defeat', seconds = 200 }
        actors = [{ class = 'CLASS', name = 'hero', level = 3, at = [9, 8, 17] }, { mob = 'golem' }]";
    for class in ["warrior", "priest"] {
        let wins = across_skill(&text.replace("CLASS", class), 2).map(|it| mean(&it["result"]));
        assert_eq!(wins, [0.0, 1.0, 1.0], "{class}");
    }
}

/// A gunner who must stand to shoot, and an ogre that follows it and lays lava of this strength under it.
fn lava(damage: u32) -> String {
    format!(
        "map = 'plaza'\nend = {{ when = 'time', seconds = 24 }}\n\
         actors = [{{ class = 'gunner', at = [0, 0, 0] }}, {{ mob = 'ogre', at = [7, 0, 0] }}]\n\
         content = \"\"\"spell.shot = {{ cast_time = 1, damage = {{ min = 10, max = 10 }} }}\navatar.gunner.stats.critical = 0\n\
         mob.ogre = {{ faction = 'undead', health = 9999, speed = 5, spells = ['erupt', 'bite'], leash_radius = 90 }}\n\
         spell.erupt = {{ range = 30, cooldown = 4, hazard = 'lava' }}\n\
         hazard.lava = {{ warning = WARNING, duration = 8, area = {{ radius = 5, targets = 9 }}, \
         effects = [{{ damage = {{ school = 'fire', min = {damage}, max = {damage} }} }}] }}\"\"\""
    )
}

#[test]
fn a_player_who_is_chased_gets_out_of_each_hazard_and_shoots_between_them() {
    let [novice, average, _] = across_skill(&lava(30).replace("WARNING", "1.8"), 2);
    assert!(figure(&novice, "gunner", "deaths") > 0.0);
    assert!(
        figure(&average, "gunner", "damage_taken") < 6.0 && figure(&average, "gunner", "dps") > 3.5,
        "{}",
        average["actors"][0]
    );
}

#[test]
fn a_player_stays_in_a_hazard_that_it_has_found_to_be_slight() {
    let [novice, average, _] =
        across_skill(&lava(1).replace("WARNING", "0"), 2).map(|it| figure(&it, "gunner", "dps"));
    assert!(average > 0.85 * novice, "{average} and {novice}");
}

#[test]
fn a_kiter_keeps_away_from_other_mobs_and_a_duel_that_one_joins_says_so() {
    let text = |x: i32| {
        format!(
            "map = 'plaza'\nskill = 'expert'\nend = {{ when = 'defeat', seconds = 90 }}\n\
             content = 'spawn.den = {{ map = \"plaza\", mob = \"skeleton\", at = [{x}, 0, 0] }}'\n\
             actors = [{{ team = 'red', class = 'mage', at = [0, 0, 0] }}, {{ team = 'blue', class = 'rogue', at = [12, 0, 0] }}]"
        )
    };
    let joined =
        |x| json(&text(x), 6, |_| {})["warnings"].to_string().contains("the map's skeleton joined in");
    assert_eq!((joined(-22), joined(-4)), (false, true));
}

#[test]
fn a_report_warns_when_more_skill_does_clearly_worse() {
    // Lava that a novice could stand in to the end, and an average player runs from.
    let text = lava(6).replace("WARNING", "1.8").replace("seconds = 24", "seconds = 12");
    let report = json(&text, 4, |options| options.skills = vec![Skill::Novice, Skill::Average]);
    assert!(
        report["warnings"]
            .to_string()
            .contains("average players have a clearly worse gunner.dps than novice ones"),
        "{}",
        report["warnings"]
    );
}

/// A turret that only ever casts one slow spell.
const TURRET: &str = "
    mob.turret = { faction = 'undead', health = 100000, speed = 0, spells = ['lob'], notice_radius = 20, leash_radius = 50 }
    spell.lob = { range = 30, cast_time = 2, cooldown = 1, damage = { school = 'fire', min = 10, max = 10 } }
";

#[test]
fn an_expert_steps_behind_a_wall_until_a_cast_fails() {
    let text = format!(
        "map = 'empty'\nend = {{ when = 'time', seconds = 30 }}\n\
         actors = [{{ class = 'gunner', at = [9, 0, 31] }}, {{ mob = 'turret', at = [13, 0, 41] }}]\n\
         content = \"\"\"map.empty.extends = 'meadow'{TURRET}\"\"\""
    );
    let [_, average, expert] = across_skill(&text, 1);
    assert!(figure(&average, "gunner", "damage_taken") > 2.5, "{}", average["actors"][0]);
    assert!(figure(&expert, "gunner", "damage_taken") < 0.5, "{}", expert["actors"][0]);
    assert!(figure(&expert, "gunner", "dps") > 10.0, "it comes out to shoot");
}

#[test]
fn skilled_players_interrupt_with_a_spell_that_their_list_lacks() {
    let text = format!(
        "map = 'plaza'\nend = {{ when = 'time', seconds = 30 }}\n\
         actors = [{{ class = 'gunner', at = [0, 0, 0] }}, {{ mob = 'turret', at = [9, 0, 0] }}]\n\
         content = \"\"\"{TURRET}\
         avatar.gunner = {{ spells = ['shot', 'hush'], priorities = [{{ spell = 'shot' }}] }}\n\
         spell.hush = {{ range = 30, cooldown = 1, effects = [{{ interrupt = 2 }}] }}\"\"\""
    );
    let [novice, average, _] = across_skill(&text, 1);
    assert!(figure(&novice, "gunner", "damage_taken") > 2.5 && casts(&novice, "gunner", "hush") == 0.0);
    assert_eq!(figure(&average, "gunner", "damage_taken"), 0.0);
    assert!((5.0..12.0).contains(&casts(&average, "gunner", "hush")), "only when there is a cast to stop");
}

#[test]
fn skilled_players_drink_the_potions_that_they_have_and_no_others() {
    let text = format!(
        "map = 'plaza'\nend = {{ when = 'defeat', seconds = 600 }}\n\
         actors = [{{ class = 'gunner', at = [0, 0, 0], bag = {{ healing_potion = 2, mana_potion = 9 }} }}, {{ mob = 'turret', at = [9, 0, 0] }}]\n\
         content = \"\"\"{TURRET}item.healing_potion.usable.effects = [{{ heal = {{ min = 100, max = 100 }} }}]\"\"\""
    );
    let [novice, average, _] = across_skill(&text, 1);
    let taken =
        |outcome: &Value| (figure(outcome, "gunner", "damage_taken") * mean(&outcome["seconds"])).round();
    assert_eq!((taken(&novice), taken(&average)), (300.0, 500.0));
    assert_eq!(figure(&average, "gunner", "items_per_hour"), 0.0, "a potion that is drunk is no loot");
}

#[test]
fn every_form_of_the_report_has_each_figure_at_each_skill() {
    let text = format!(
        "skill = ['expert', 'novice']\nexpect = [{{ metric = 'gunner.dps', skill = 'novice', max = 1 }}]\n{}",
        range(5, "")
    );
    let report = report(&study(&text, 3, |_| {}));
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!((&json["skill"], &json["by_skill"][0]["skill"]), (&"expert".into(), &"novice".into()));
    assert_eq!(json["by_skill"][1]["actors"], json["actors"]);
    assert!(report.unmet()[0].starts_with("novice: gunner.dps is "), "{:?}", report.unmet());
    assert!(report.text().contains("By skill") && report.html().contains("By skill"));
    assert!(
        ["novice", "expert"]
            .iter()
            .all(|skill| report.csv().contains(&format!(",skill,gunner,{skill},dps,")))
    );
}

#[test]
fn idle_ticks_are_the_same_to_skilled_players() {
    let run = |every_tick| {
        json(&stock("duels"), 3, |options| {
            (options.case, options.skills) = (vec!["priest".into(), "warrior".into()], vec![Skill::Expert]);
            options.every_tick = every_tick;
        })
    };
    assert_eq!(run(false), run(true));
}

#[test]
fn what_a_player_cannot_have_is_refused_with_its_line() {
    let rogue = |fields: &str| range(5, fields).replace("gunner", "rogue");
    for (text, cause) in [
        (
            rogue(", talents = { lithe = 1 }"),
            "test.toml:5: that is more talent points than level 1 gives, which is 0",
        ),
        (rogue(", level = 9, talents = { lithe = 4 }"), "`lithe` is 4, and must be from 1 to 3"),
        (rogue(", level = 9, talents = { low_blow = 1 }"), "`low_blow` needs every rank of `deep_cuts`"),
        (rogue(", level = 9, talents = { lith = 1 }"), "a rogue has no talent `lith`"),
        (rogue(", bag = { fang = 1 }"), "`fang` cannot be used"),
        (rogue(", skill = 'godlike'"), "expected one of `novice`, `average`, `expert`"),
        (format!("skill = []\n{}", rogue("")), "test.toml:1: `skill` names one or more"),
        (
            format!("expect = [{{ metric = 'seconds', min = 1, skill = 'expert' }}]\n{}", rogue("")),
            "lacks expert",
        ),
    ] {
        let error = try_study(&text, |_| {}).and_then(|it| it.run(&|_| true)).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
