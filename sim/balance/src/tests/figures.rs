//! Figures against what can be worked out by hand.

use super::*;

#[test]
fn means_and_intervals_agree_with_a_closed_form() {
    let report = json(&range(10, ""), 100, |_| {});
    let (dps, shot) = (&report["actors"][0]["dps"], named(&report["actors"][0]["spells"], "shot"));
    assert_near(dps, GUNNERS_DPS);
    // A roll's mean square is 3,350, and that of the doubling 1.75. There are 1,000 shots.
    let expected = 1.984 * ((3350.0 * 1.75 - GUNNERS_DPS * GUNNERS_DPS) / 1000.0_f64).sqrt();
    assert!((dps["ci95"].as_f64().unwrap() / expected - 1.0).abs() < 0.25, "{dps} against {expected}");
    assert_eq!((mean(&shot["casts"]), mean(&shot["hits"])), (10.0, 10.0));
    assert_near(&shot["critical_rate"], 0.25);
    assert_eq!(report["actors"][1]["damage_taken"], *dps);
    assert_eq!((&report["iterations"], &report["simulated_seconds"]), (&100.into(), &1000.0.into()));
}

#[test]
#[ignore = "tens of thousands of fights"]
fn a_closed_form_lands_in_its_interval_in_95_percent_of_seeds_in_both_stopping_modes() {
    for (most, target) in [(20, None), (10_000, Some("4%"))] {
        let mut study =
            study(&range(5, ""), most, |it| it.target_error = target.map(|it| it.parse().unwrap()));
        let covers = |&seed: &u64| {
            study.plan.seed = seed;
            !report(&study).cases[0].outcome.result.excludes(GUNNERS_DPS)
        };
        let covered = (0..200).filter(covers).count();
        println!("{target:?}: {covered} of 200");
        // 190, give or take 2.6 standard deviations.
        assert!((182..=198).contains(&covered), "{target:?}: {covered} of 200");
    }
}

#[test]
fn a_target_error_stops_the_run_once_it_is_reached_and_says_when_it_is_not() {
    let report = json(&range(3, ""), 10_000, |it| it.target_error = "6%".parse().ok());
    let (dps, count) = (&report["actors"][0]["dps"], report["iterations"].as_u64().unwrap());
    assert!(dps["ci95"].as_f64().unwrap() <= 0.06 * mean(dps));
    // The closed form needs 178.
    assert!((120..260).contains(&count), "{count}");
    let short = json(&range(3, ""), 5, |it| it.target_error = "0.1".parse().ok());
    assert_eq!(short["warnings"][0], "the target error was not reached in 5 iterations");
}

#[test]
fn healing_uptime_and_waste_are_counted() {
    let content = "content = '''
        [avatar.gunner]
        mana = 100
        stats = { critical = 0, mana_regeneration = 3 }
        spells = ['salve', 'prick']
        [spell.salve]
        target = 'self'
        cooldown = 10
        cost = 12
        heal = { min = 50, max = 50 }
        effects = [{ buff = 'glow' }]
        [spell.prick]
        range = 30
        cooldown = 10
        caster_effects = [{ damage = { school = 'fire', min = 20, max = 20 } }]
        [buff.glow]
        duration = 4
    '''";
    let report = json(&format!("{}{content}", range(20, "")), 1, |_| {});
    let gunner = &report["actors"][0];
    // Two salves: the first on full health, and the second after a prick.
    assert_eq!([mean(&gunner["hps"]), mean(&gunner["overhealing"])], [1.0, 4.0]);
    assert_eq!([mean(&gunner["dps"]), mean(&gunner["damage_taken"])], [0.0, 2.0]);
    assert_eq!(mean(&named(&gunner["buffs"], "glow")["uptime"]), 0.4);
    // Of 60 points of mana, 24 had room.
    assert_eq!(mean(&gunner["wasted_mana"]), 36.0 / 20.0);
    assert!(gunner["dps"]["ci95"].is_null(), "one iteration has no interval");
}

#[test]
fn equal_duellists_win_equally_and_share_a_double_death() {
    let report = json(DUEL, 60, |_| {});
    let (red, blue) = (&report["teams"][0], &report["teams"][1]);
    assert_near(&red["win_rate"], 0.5);
    assert!((mean(&red["win_rate"]) + mean(&blue["win_rate"]) - 1.0).abs() < 1e-12);
    assert!(mean(&red["total_deaths"]) >= mean(&blue["win_rate"]) - 1e-12);
    assert!((2.0..7.0).contains(&mean(&red["time_to_kill"])) && red["time_to_kill"]["n"].as_u64() < Some(60));

    let sure = ["spell.shot.damage.max=600", "spell.shot.damage.min=600"].map(String::from);
    let both = json(&format!("reaction = 0\n{DUEL}"), 2, |it| it.set = sure.into());
    assert_eq!([0, 1].map(|team| mean(&both["teams"][team]["win_rate"])), [0.5, 0.5]);
    assert_eq!([0, 1].map(|actor| mean(&both["actors"][actor]["deaths"])), [1.0, 1.0]);
}

#[test]
fn in_a_timed_fight_the_dead_come_back() {
    let report = json(&DUEL.replace("'defeat'", "'time'"), 2, |_| {});
    assert!((0..2).all(|actor| mean(&report["actors"][actor]["deaths"]) > 2.0), "{report}");
    assert!(report["teams"][0]["win_rate"]["mean"].is_null());
}

#[test]
fn level_and_gear_count() {
    let content = "content = '''
        avatar.gunner = { stats.critical = 0, per_level.power = 10 }
        spell.shot.damage.max = 0
    '''";
    let report = json(&format!("{}{content}", range(5, ", level = 3, gear = ['iron_sword']")), 1, |_| {});
    assert_eq!(mean(&report["actors"][0]["dps"]), 24.0);
}
