//! `throng new`, and the tutorial that starts from it.

use crate::process::{Folder, hunters};

#[test]
fn a_new_game_passes_check_and_bots_kill_a_dog_in_it() {
    let folder = Folder::new();
    folder.output(&["new", "my game"]);
    assert_eq!(folder.json(&["check", "--assets", "my game"])["maps"], 1);
    let schema = std::fs::read_to_string(folder.path("my game/schema.json")).unwrap();
    assert!(schema == folder.output(&["schema"]) && folder.path("my game/.taplo.toml").is_file());

    let realm = folder.serve(&["--assets", "my game"]);
    let report = realm.bots("--count 2 --script dog --seconds 100");
    assert_eq!((hunters(&report), report["errors"].as_u64()), (2, Some(0)), "{report}");
    realm.stop("INT");
}

#[test]
fn a_new_game_has_a_scenario_and_a_stock_one_says_why_it_does_not_fit() {
    let folder = Folder::new();
    folder.output(&["new", "game"]);
    let report = folder.json(&["balance", "boar", "--assets", "game", "--iterations", "5"]);
    assert_eq!(
        (&report["expectations"][0]["met"], &report["warnings"]),
        (&true.into(), &serde_json::json!([]))
    );
    let refusal = folder.failure(&["balance", "duels", "--assets", "game"]);
    assert!(refusal.contains("written for the stock game; the scenarios of game are boar"), "{refusal}");
}

/// `.ci/release` builds and serves it.
#[test]
fn a_new_crate_depends_on_the_engine_and_has_a_game() {
    let folder = Folder::new();
    folder.output(&["new", "--rust", "2 My Game"]);
    let manifest: toml::Table =
        std::fs::read_to_string(folder.path("2 My Game/Cargo.toml")).unwrap().parse().unwrap();
    assert_eq!(manifest["package"]["name"].as_str(), Some("my-game-server"));
    assert_eq!(manifest["dependencies"]["throng"]["path"].as_str(), Some(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(folder.json(&["check", "--assets", "2 My Game/assets"])["maps"], 1);
    assert!(folder.failure(&["new", "--rust", "other", "--engine", "."]).contains("name a checkout of it"));
    assert!(!folder.path("other").exists());
}

#[test]
fn new_replaces_nothing() {
    let folder = Folder::new();
    folder.write("game/README.md", "mine");
    assert!(folder.failure(&["new", "game"]).contains("game/README.md exists, so nothing was written"));
    assert_eq!(std::fs::read_dir(folder.path("game")).unwrap().count(), 1);
    assert!(folder.failure(&["new", "game/README.md"]).contains("cannot write game/README.md"));
    assert_eq!(std::fs::read_to_string(folder.path("game/README.md")).unwrap(), "mine");
}

/// Writes each block that follows a file's name, and runs each command of a `console` block.
#[test]
fn the_tutorial_works_as_it_is_written() {
    let (folder, mut steps) = (Folder::new(), 0);
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tutorial.md")).unwrap();
    for [prose, block] in text.split("```").collect::<Vec<_>>().as_chunks().0 {
        let (language, body) = block.split_once('\n').unwrap();
        if let Some(before) = prose.trim_end().strip_suffix("`:") {
            folder.write(before.rsplit('`').next().unwrap(), body);
            steps += 1;
        }
        for run in body.split("$ throng ").skip(1).filter(|_| language == "console") {
            let (command, expected) = run.split_once('\n').unwrap();
            let args: Vec<_> = command.split(' ').collect();
            let printed =
                if expected.starts_with("error") { folder.failure(&args) } else { folder.output(&args) };
            assert!(expected.is_empty() || printed == expected, "throng {command} printed:\n{printed}");
            steps += 1;
        }
    }
    assert_eq!(steps, 14);
}
