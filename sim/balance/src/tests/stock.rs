//! The stock scenarios, and the balance of the stock game.

use super::*;

#[test]
fn the_dummy_is_five_minutes_of_four_spells_with_critical_hits() {
    let report = json(&stock("dummy"), 2, |_| {});
    let spells = report["actors"][0]["spells"].as_array().unwrap();
    assert_eq!(report["simulated_seconds"], 600.0);
    assert!(spells.iter().filter(|spell| mean(&spell["casts"]) > 10.0).count() >= 4);
    assert!(spells.iter().all(|spell| mean(&spell["refused"]) == 0.0));
    assert!(
        mean(&spells[0]["critical_rate"]) > 0.0 && report["actors"][0]["dps"]["ci95"].as_f64() > Some(0.0)
    );
}

#[test]
fn against_the_boss_the_warrior_holds_it_and_the_priest_heals() {
    let actors = &json(&stock("boss"), 1, |_| {})["actors"];
    let [warrior, priest, mage] = ["warrior", "priest", "mage-3"].map(|name| named(actors, name));
    assert!(mean(&warrior["damage_taken"]) > 2.0 * mean(&mage["damage_taken"]));
    assert!(mean(&priest["hps"]) > 5.0 && mean(&mage["dps"]) > 10.0);
}

#[test]
#[ignore = "thousands of fights"]
fn the_stock_game_meets_the_expectations_of_its_scenarios() {
    for (name, count) in [("duels", 16), ("boss", 2), ("grinding", 4)] {
        let scenario = Scenario::read(name, stock(name).as_bytes()).unwrap();
        let assets = Assets::from_files(throng_assets::files());
        // Only the skills that something is expected of.
        let first = scenario.skills()[0];
        let skills =
            [first].into_iter().chain(scenario.file.expect.iter().filter_map(|it| it.skill)).collect();
        let options = Options { skills, ..Options::default() };
        let report = report(&Study::new(scenario, Plugins::stock(), assets, options).unwrap());
        // Each class has spells for occasions that a scenario lacks.
        let warnings = report.warnings.iter().filter(|warning| !warning.contains(" never cast "));
        assert!(report.unmet().is_empty() && warnings.count() == 0, "{}", report.text());
        assert_eq!(report.expectations.len(), count);
    }
}

#[test]
#[ignore = "hundreds of fights"]
fn every_activity_of_the_stock_month_yields_and_everyone_reaches_the_last_level() {
    let population = crate::Population::read("month", stock("month").as_bytes()).unwrap().unwrap();
    let options = Options { iterations: Some(1), ..Options::default() };
    let forecast = crate::Forecast::new(population, Plugins::stock(), assets(), options).unwrap();
    let report = forecast.run(None, &|_| true).unwrap();
    assert!(
        report.warnings.is_empty() && report.csv().contains(",predicted,level,10,,reached,1,"),
        "{}",
        report.text()
    );
}
