//! Translating a game, and what clients get of it.

use std::fs;

use serde_json::{Value, json};
use throng_client::Server;

use crate::process::{Folder, wait_for};

const GERMAN: &str = "game/locales/de.po";
const FOX: &str = "game/content/fox.toml";

fn fox(greeting: &str) -> String {
    format!("[mob.fox]\nextends = 'elder'\nname = 'Red \"Fox\"'\ngreeting = '{greeting}'\n")
}

#[track_caller]
fn edit(folder: &Folder, path: &str, old: &str, new: &str) {
    let text = fs::read_to_string(folder.path(path)).unwrap();
    assert!(text.contains(old), "{old}");
    folder.write(path, text.replace(old, new));
}

#[test]
fn the_stock_locale_is_whole_and_current() {
    let folder = Folder::new().with_game();
    let before = fs::read(folder.path(GERMAN)).unwrap();
    let told = folder.output(&["locale", "--assets", "game"]);
    let is_current = fs::read(folder.path(GERMAN)).unwrap() == before;
    assert!(is_current && told.ends_with(", 0 to translate\n"), "run .ci/locales: {told}");
}

#[test]
fn a_new_game_gets_a_file_whose_gaps_are_reported_and_filled() {
    let folder = Folder::new();
    folder.output(&["new", "game"]);
    assert!(folder.failure(&["locale", "--assets", "game"]).contains("throng locale de"));
    assert!(folder.failure(&["locale", "../de", "--assets", "game"]).contains("no language's tag"));
    folder
        .write("game/content/fox.toml", "[mob.fox]\nextends = 'boar'\nname = 'Fox'\ngreeting = 'Good day.'");
    folder.write("game/locales/client.pot", "msgid \"Quit\"\nmsgstr \"\"\n");
    folder.output(&["locale", "de", "--assets", "game"]);
    let missing = || folder.json(&["check", "--assets", "game"])["locales"]["de"]["missing"].take();
    let lacks = |missing: &Value, text: &str| missing.as_array().unwrap().iter().any(|it| it["text"] == text);
    let gaps = missing();
    assert!(gaps.as_array().unwrap().contains(&json!({ "place": "mob.fox.name", "text": "Fox" })), "{gaps}");
    assert_eq!(
        ["Good day.", "Quit", "Log in", "out of range"].map(|it| lacks(&gaps, it)),
        [true, true, false, false]
    );
    assert!(
        folder.failure(&["check", "--assets", "game", "--translated"]).contains("de: no translation for")
    );

    // A reworded text keeps its translation as a proposal, and the old wording gets it back.
    edit(
        &folder,
        GERMAN,
        "msgid \"Good day.\"\nmsgstr \"\"",
        "# Polite.\nmsgid \"Good day.\"\nmsgstr \"Guten Tag.\"",
    );
    edit(&folder, FOX, "Good day.", "Good night.");
    folder.output(&["locale", "--assets", "game"]);
    let file = fs::read_to_string(folder.path(GERMAN)).unwrap();
    assert!(
        file.contains("#, fuzzy\n#| msgid \"Good day.\"\nmsgid \"Good night.\"\nmsgstr \"Guten Tag.\"\n")
    );
    assert!(lacks(&missing(), "Good night."));
    edit(&folder, FOX, "Good night.", "Good day.");
    folder.output(&["locale", "--assets", "game"]);
    let file = fs::read_to_string(folder.path(GERMAN)).unwrap();
    assert!(file.contains("# Polite.\n#: mob.fox.greeting\nmsgid \"Good day.\"\nmsgstr \"Guten Tag.\"\n"));
}

#[test]
fn a_client_translates_what_it_is_told_and_cannot_read_ahead() {
    let folder = Folder::new().with_game();
    folder.write(FOX, fox("The word is swordfish."));
    folder.output(&["locale", "--assets", "game"]);
    let realm = folder.serve(&["--assets", "game", "--watch"]);
    let server = Server::discover(&realm.url()).unwrap();
    let locale = server.locale(&["fr", "de-AT"]).unwrap();
    for (source, expected) in [
        ("Dog", "Hund"),
        ("out of range", "außer Reichweite"),
        ("Dog has declined your invitation", "Dog hat deine Einladung abgelehnt"),
        ("Who wakes me?", "Wer weckt mich?"),
        ("Red \"Fox\"", "Red \"Fox\""),
    ] {
        assert_eq!(locale.text(source), expected);
    }
    assert_eq!(server.locale(&["en-US", "de"]).unwrap().text("Dog"), "Dog");
    assert_eq!(realm.get("/locales/fr").0, 404);

    let (secret, translation) =
        ("The word is swordfish.", "Die Losung heißt Schwertfisch, und sie gilt bis morgen.");
    let entry = |translation| format!("msgid \"{secret}\"\nmsgstr \"{translation}\"");
    edit(&folder, GERMAN, &entry(""), &entry(translation));
    wait_for(|| (server.locale(&["de"]).unwrap().text(secret) == translation).then_some(()));
    let assert_secret = || {
        let served = String::from_utf8(realm.get("/locales/de").1).unwrap();
        assert!(served.contains("Hund"));
        for words in ["swordfish", "Schwertfisch", "wakes me", "weckt mich", "a wet way"] {
            assert!(!served.contains(words) && !served.contains(&hex::encode(words)), "{words}");
        }
    };
    assert_secret();
    // Its translation is still in the file.
    folder.write(FOX, fox("Hush."));
    wait_for(|| (realm.metric("throng_reloads_total") >= 2.0).then_some(()));
    assert_secret();
}
