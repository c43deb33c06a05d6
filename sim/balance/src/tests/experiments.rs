//! Comparisons, sweeps, stat weights, the solver and expectations.

use super::*;
use crate::Sweep;

#[test]
fn pairing_narrows_the_interval_of_a_one_percent_change() {
    let report = json(&range(10, ""), 40, |it| it.set = vec!["spell.shot.damage.max=101".into()]);
    let all = report["comparison"].as_array().unwrap();
    let dps = all.iter().find(|it| it["metric"] == "gunner.dps").unwrap();
    let [baseline, changed, paired] =
        ["baseline", "changed", "difference"].map(|it| dps[it]["ci95"].as_f64().unwrap());
    let unpaired = (baseline * baseline + changed * changed).sqrt();
    let truth = GUNNERS_DPS / 100.0;
    assert_near(&dps["difference"], truth);
    assert!(paired < truth / 4.0 && unpaired > 4.0 * truth, "{paired} paired, and {unpaired} not");
    assert_eq!(dps["changed"], report["actors"][0]["dps"]);
}

#[test]
fn two_contents_are_compared() {
    let mut other = assets();
    other.overlay("patch", "avatar.gunner.stats.power = 40");
    let report = json(&range(5, ""), 20, |it| it.compare = Some(other));
    let dps =
        report["comparison"].as_array().unwrap().iter().find(|it| it["metric"] == "gunner.dps").unwrap();
    assert_near(&dps["difference"], 50.0);
}

#[test]
fn a_sweep_follows_the_closed_form() {
    let report = json(&range(5, ""), 20, |it| it.sweep = "spell.shot.damage.max=100..500:200".parse().ok());
    let points = report["sweep"]["points"].as_array().unwrap();
    assert_eq!(
        points.iter().map(|it| it["value"].as_f64().unwrap()).collect::<Vec<_>>(),
        [100.0, 300.0, 500.0]
    );
    points
        .iter()
        .for_each(|it| assert_near(&it["result"], it["value"].as_f64().unwrap() * GUNNERS_DPS / 100.0));
}

#[test]
fn a_sweep_s_values_are_as_written() {
    let values =
        |text: &str| text.parse::<Sweep>().map(|sweep| sweep.values).map_err(|error| error.to_string());
    assert_eq!(values("a=0.1..0.3:0.1").unwrap(), [0.1, 0.2, 0.3]);
    assert_eq!(values("a=-2..1").unwrap(), [-2.0, -1.0, 0.0, 1.0]);
    assert_eq!(values("a = 5, 1").unwrap(), [1.0, 5.0]);
    for (text, cause) in [
        ("a=1..1e9:1", "at most 64"),
        ("a=1..2:0", "above zero"),
        ("a=3..2", "not below"),
        ("a=nan", "not a number"),
    ] {
        assert!(values(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn stat_weights_follow_the_closed_form() {
    let report = json(&range(10, ""), 30, |it| it.weights = "power=20,critical=25,armour".parse().ok());
    let weight = |index: usize| &report["weights"]["stats"][index]["per_point"];
    assert_near(weight(0), 1.25);
    assert_near(weight(1), 0.5);
    assert!(weight(0)["ci95"].as_f64() < Some(0.1) && weight(1)["ci95"].as_f64() < Some(0.2));
    assert_eq!(mean(weight(2)), 0.0);
}

#[test]
fn the_solver_finds_the_value_that_makes_a_duel_even() {
    let solution = &json(DUEL, 40, |it| it.solve = "avatar.rival.health=20..900".parse().ok())["solution"];
    let [low, value, high] = ["low", "value", "high"].map(|it| solution[it].as_f64().unwrap());
    assert!(low < 300.0 && 300.0 < high && high - low < 400.0, "{solution}");
    assert!((value - 300.0).abs() < 80.0 && value.fract() == 0.0, "{solution}");
    assert!((mean(&solution["result"]) - 0.5).abs() < 0.05);
}

#[test]
fn the_solver_gives_its_answer_between_the_nearest_clear_misses() {
    let report = report(&study(DUEL, 100, |it| it.solve = "avatar.rival.health=1..560".parse().ok()));
    let solution = report.cases[0].solution.as_ref().unwrap();
    assert!(solution.low > 200.0 && solution.high < 400.0, "{} to {}", solution.low, solution.high);
    assert!(
        report.text().contains(&format!("The answer is avatar.rival.health = {}, which", solution.value))
    );
}

#[test]
fn the_solver_says_when_the_goal_is_outside_its_span() {
    let study = study(DUEL, 5, |it| it.solve = "avatar.rival.health=1..2".parse().ok());
    let error = study.run(&|_| true).err().unwrap().to_string();
    assert!(error.contains("so 50.0% is not between them"), "{error}");
}

#[test]
fn expectations_judge_the_changed_content() {
    let text = format!(
        "{DUEL}expect = [{{ metric = 'red.win_rate', min = '20%', max = 0.8 }}, {{ metric = 'seconds', max = 30 }}]"
    );
    assert_eq!(report(&study(&text, 30, |_| {})).unmet(), [""; 0]);
    let unmet = report(&study(&text, 10, |it| it.set = vec!["avatar.rival.health=9000".into()])).unmet();
    assert_eq!(unmet, ["red.win_rate is 0.0%, and should be 20% to 80%"]);
}
