//! `throng balance`.

use std::fs;

use serde_json::Value;

use crate::process::{Folder, hunters};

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
        folder
            .failure(&["balance", "dumy"])
            .contains("the stock scenarios are boss, duels, dummy, grinding, month")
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

#[test]
fn processes_share_a_search_through_a_folder_and_merge_to_the_same_bytes() {
    let folder = Folder::new();
    folder.write("dog.toml", format!("metric = 'seconds'\n{DUEL}"));
    let study = ["balance", "dog.toml", "--optimise", "--threads", "1"];
    let share = |share| {
        folder.throng(&[&study[..], &["--share", share, "--parts", "parts"]].concat()).spawn().unwrap()
    };
    assert!(["1/2", "2/2"].map(share).iter_mut().all(|process| process.wait().unwrap().success()));
    let merged = folder.output(&[&study[..], &["--merge", "parts", "--json"]].concat());
    assert_eq!(merged, folder.output(&[&study[..], &["--json"]].concat()));
    let report: Value = serde_json::from_str(&merged).unwrap();
    assert!(
        report["best"]["mean"].as_f64() < report["baseline"]["mean"].as_f64()
            && report["best"]["ci95"].is_f64()
    );
    assert!(
        folder
            .failure(&["balance", "dog.toml", "--merge", "parts", "--seed", "2"])
            .contains("no part of this study")
    );
}

#[test]
fn check_fails_on_a_money_loop_and_warns_of_one_that_stock_limits() {
    let folder = Folder::new().with_game();
    let limited = folder.json(&["check", "--assets", "game", "--set", "item.copper_blade.price=4000"]);
    assert_eq!(limited["money_loops"][0]["gain"], 894.0);
    folder.write(
        "game/content/forge.toml",
        "[recipe.staff]\ntakes = { iron_sword = 2 }\ngives = { bone_staff = 1 }\n",
    );
    let message = folder.failure(&["check", "--assets", "game"]);
    let steps = "a loop makes 80 gold from nothing: buy 2 iron_sword, craft recipe.staff, sell 1 bone_staff";
    assert!(message.contains("forge.toml:3: ") && message.contains(steps), "{message}");
}

const DOGS: &str = "iterations = 2
population = { players = 10, weeks = 1, hours_a_week = 1, classes = { adventurer = 1 }, skills = { novice = 1 } }
activities = [{ map = 'meadow', mobs = 'dog', seconds = 20 }]";

fn live_gold(report: &Value, reason: &str) -> f64 {
    let figure = report["figures"].as_array().unwrap().iter().find(|it| it["item"] == reason);
    let an_hour = figure.unwrap_or_else(|| panic!("no {reason} in {report}"))["live"]["mean"].as_f64();
    (an_hour.unwrap() * report["live"]["hours"].as_f64().unwrap()).round()
}

#[test]
fn a_running_realm_s_recordings_and_ledger_stand_beside_the_forecast() {
    let folder = Folder::new();
    folder.write("dogs.toml", DOGS);
    let realm = folder.serve(&["--record", "tapes"]);
    assert_eq!(hunters(&realm.bots("--count 2 --script dog --seconds 120")), 2);
    let made = folder.json(&["admin", "--server", &realm.url(), "show", "economy"]);
    let row = made["rows"].as_array().unwrap().iter().find(|row| row[0] == "killed mob.dog").unwrap();
    let of_kills: f64 = row[2].as_str().unwrap().parse().unwrap();
    let forecast =
        ["balance", "dogs.toml", "--live", "tapes", "--ledger", "throng-data", "--ledger-days", "1"];
    assert!(folder.output(&forecast).contains("live / predicted"));
    realm.stop("TERM");
    let report = folder.json(&forecast);
    assert!(!report["warnings"].to_string().contains("recorded"), "{}", report["warnings"]);
    assert_eq!(
        (&report["live"]["ledger_coverage"], live_gold(&report, "killed mob.dog")),
        (&1.0.into(), of_kills)
    );
    assert!(
        folder
            .failure(&["balance", "dogs.toml", "--live", "tapes", "--ledger", "nowhere"])
            .contains("cannot read the ledger: nowhere: ")
    );
    assert!(
        folder
            .failure(&["balance", "dummy", "--live", "tapes"])
            .contains("needs a scenario with a [population]")
    );
}
