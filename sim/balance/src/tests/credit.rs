//! Every kill pays, and every blow is in somebody's figures.

use super::*;

/// One shot kills the rat.
const RAT: &str = "map = 'plaza'
end = { when = 'defeat', seconds = 60 }
actors = [{ class = 'gunner', at = [-3, 0, 0], loot = true }, { mob = 'rat', at = [3, 0, 0] }]
content = '''
    spell.shot.damage.min = 50
    mob.rat = { faction = 'wildlife', health = 1, gold = 70, experience = 9, loot = 'rat' }
    loot.rat.items = [{ item = 'fang' }]
'''
";

#[test]
fn the_kill_that_ends_a_fight_pays() {
    let report = json(RAT, 1, |_| {});
    let hours = report["simulated_seconds"].as_f64().unwrap() / 3600.0;
    let earned = ["kills", "experience", "gold", "items"]
        .map(|it| (mean(&report["actors"][0][format!("{it}_per_hour")]) * hours).round());
    assert_eq!(earned, [1.0, 9.0, 70.0, 1.0]);
}

#[test]
fn a_pets_damage_is_its_masters() {
    let content = "content = '''
        avatar.gunner.spells = ['whistle', 'shot']
        spell.whistle = { range = 30, cooldown = 1000, effects = [{ summon = { mob = 'hound', count = 2 } }] }
        mob.hound = { extends = 'dog', faction = 'people' }
    '''";
    let report = json(&format!("{}{content}", range(20, "")), 3, |_| {});
    let [gunner, dummy] = ["gunner", "dummy"].map(|it| named(&report["actors"], it));
    assert!(mean(&named(&gunner["spells"], "hound: bite")["dps"]) > 1.0);
    assert_eq!(mean(&gunner["dps"]), mean(&dummy["damage_taken"]));
}

#[test]
fn a_boss_s_adds_have_a_row_and_all_that_is_dealt_is_taken() {
    let report = json(&stock("boss"), 2, |_| {});
    let skeletons = named(&report["actors"], "skeleton of lich");
    assert!(mean(&skeletons["dps"]) > 0.0 && mean(&skeletons["damage_taken"]) > 0.0);
    assert_eq!(skeletons["listed"], false);
    let total = |figure| report["actors"].as_array().unwrap().iter().map(|it| mean(&it[figure])).sum::<f64>();
    assert!((total("dps") - total("damage_taken")).abs() < 1e-9);
    let teams = report["teams"].as_array().unwrap().iter().map(|it| mean(&it["total_dps"]));
    assert!((teams.sum::<f64>() - total("dps")).abs() < 1e-9);
}
