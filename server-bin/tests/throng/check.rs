//! `throng check`.

use crate::process::Folder;

#[test]
fn resources_are_counted_and_shown_with_what_they_inherit() {
    let folder = Folder::new().with_game();
    let stock = folder.json(&["check"])["resources"].as_u64().unwrap();
    folder.write("game/content/jackal.toml", "[mob.jackal]\nextends = \"dog\"\n");
    assert_eq!(folder.json(&["check", "--assets", "game"])["resources"], stock + 1);

    let dog = folder.json(&["check", "--show", "mob.dog"]);
    let jackal = folder.json(&["check", "--assets", "game", "--show", "mob.jackal"]);
    let mut inherited = dog.as_object().unwrap().iter().filter(|(key, _)| *key != "extends");
    assert!(inherited.clone().count() > 1 && inherited.all(|(key, value)| jackal[key] == *value), "{jackal}");
    assert!(folder.failure(&["check", "--show", "mob.jackal"]).contains("no resource \"mob.jackal\""));
}

#[test]
fn every_map_is_baked_and_not_only_the_starting_one() {
    let folder = Folder::new().with_game();
    folder.write("game/content/cliff.toml", "[map.cliff]\nmesh = \"maps/cliff.obj\"\n");
    folder.write("game/maps/cliff.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n");
    let message = folder.failure(&["check", "--assets", "game", "--json"]);
    assert!(message.contains("cliff") && message.contains("walkable"), "{message}");
}

#[test]
fn a_missing_folder_is_named() {
    assert!(Folder::new().failure(&["check", "--assets", "nowhere"]).contains("nowhere"));
}

#[test]
fn version_and_help_work() {
    let folder = Folder::new();
    assert_eq!(folder.output(&["--version"]).trim(), format!("throng {}", env!("CARGO_PKG_VERSION")));
    assert!(folder.output(&["serve", "--help"]).contains("--role"));
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::new();
    let script = folder.output(&["completions", "bash"]);
    for (typed, expected) in [("throng resto", "restore\n"), ("throng serve --rec", "--record\n")] {
        let ask = format!(
            "COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _throng throng ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[*]}}"
        );
        folder.write("ask", script.clone() + ask.as_str());
        let output = std::process::Command::new("bash").arg(folder.path("ask")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(folder.output(&["completions", shell]).contains("move-store"));
    }
}
