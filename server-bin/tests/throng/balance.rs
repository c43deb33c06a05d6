//! `throng balance`.

use std::fs;

use crate::process::Folder;

const DUEL: &str = r#"
map = "plaza"
iterations = 4
end = { when = "defeat", seconds = 120 }
actors = [{ team = "red", class = "adventurer", level = 2, name = "hero" }, { mob = "dog", at = [5, 0, 0] }]
expect = [{ metric = "red.win_rate", min = "90%" }]
"#;

#[test]
fn a_stock_scenario_runs_by_name_or_by_path_with_the_same_result() {
    let folder = Folder::new().with_game();
    let run = |name, threads| {
        folder.json(&["balance", name, "--seed", "5", "--iterations", "2", "--threads", threads])
    };
    let report = run("dummy", "1");
    assert_eq!(report, run("game/scenarios/dummy.toml", "2"));
    assert_eq!((&report["iterations"], &report["simulated_seconds"]), (&2.into(), &600.0.into()));
    let mage = &report["actors"][0];
    assert!(mage["name"] == "mage" && mage["dps"]["mean"].as_f64() > mage["dps"]["ci95"].as_f64());
    assert!(
        folder.failure(&["balance", "dumy"]).contains("the stock scenarios are boss, duels, dummy, grinding")
    );
}

#[test]
fn an_unmet_expectation_sets_the_exit_code_and_the_reports_are_still_written() {
    let folder = Folder::new().with_game();
    folder.write("game/scenarios/dog.toml", DUEL);
    assert!(
        folder.output(&["balance", "dog", "--assets", "game"]).contains("red.win_rate  at least 90%  met")
    );

    let set = ["--set", "mob.dog.health=99999", "--html", "a.html", "--csv", "a.csv", "--json"];
    let output =
        folder.throng(&[&["balance", "dog", "--assets", "game"], &set[..]].concat()).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains("is 0.0%, and should be at least 90%"),
        "{message}"
    );
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["expectations"][0]["met"],
        false
    );
    assert!(fs::read_to_string(folder.path("a.html")).unwrap().contains("FAILED"));
    assert!(fs::read_to_string(folder.path("a.csv")).unwrap().ends_with(",0\n"));
    assert!(folder.failure(&["balance", "dummy", "--html", "nowhere/a.html"]).contains("no folder nowhere"));
}

#[test]
fn an_iteration_is_saved_for_replay() {
    let folder = Folder::new();
    folder.write("dog.toml", DUEL);
    let report = folder.json(&["balance", "dog.toml", "--record", "worst.replay", "--pick", "worst"]);
    let replay = folder.json(&["replay", "worst.replay"]);
    let ticks = report["notable"][2]["seconds"].as_f64().unwrap() * 30.0 + 2.0;
    assert!(
        replay["diverged_at"].is_null() && (replay["ticks"].as_f64().unwrap() - ticks).abs() < 0.5,
        "{replay}"
    );
}
