//! `throng pack`, `throng schema` and `throng map draw`, and what `throng check` prints.

use std::{fs, process::Command};

use throng_client::Credentials;

use crate::process::Folder;

#[test]
fn check_lists_every_problem_on_a_line_of_its_own() {
    let folder = Folder::new().with_game();
    folder.write(
        "game/content/a.toml",
        "[mob.jackal]\nextends = 'dog'\nhelth = 3\n[mob.hare]\nextends = 'dog'\nspeed = 99\n",
    );
    folder.write("game/content/mobs.csv", "id;extends\nfox;dgo\n");
    let message = folder.failure(&["check", "--assets", "game"]);
    let places: Vec<_> = message.lines().map(|line| line.split(": ").next().unwrap()).collect();
    assert_eq!(
        places,
        ["error", "game/content/a.toml:3", "game/content/a.toml:6", "game/content/mobs.csv:2"]
    );
    assert!(
        message.contains("did you mean `health`?") && message.contains("did you mean `dog`?"),
        "{message}"
    );
}

#[test]
fn a_pack_serves_in_place_of_its_folder() {
    let folder = Folder::new().with_game();
    folder.write("game/content/mobs.csv", "id,extends,health\ntest_fox,dog,7\n");
    let made = folder.json(&["pack", "--assets", "game", "--out", "a.pack", "--client", "client.json"]);
    let checked = folder.json(&["check", "--assets", "game"]);
    fs::remove_dir_all(folder.path("game")).unwrap();

    assert_eq!(made["bytes"], fs::metadata(folder.path("a.pack")).unwrap().len());
    assert_eq!(folder.json(&["check", "--assets", "a.pack"]), checked);
    let fox =
        folder.json(&["check", "--assets", "a.pack", "--set", "mob.dog.speed=1.5", "--show", "mob.test_fox"]);
    assert_eq!((fox["health"].as_u64(), fox["speed"].as_f64()), (Some(7), Some(1.5)));
    assert!(folder.output(&["map", "draw", "--assets", "a.pack"]).contains("dog"));
    let realm = folder.serve(&["--assets", "a.pack"]);
    realm.enter(Credentials::Guest);
    realm.stop("INT");

    let client: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path("client.json")).unwrap()).unwrap();
    let resources = &client["resources"];
    assert!(
        resources["map"]["meadow"].is_object()
            && resources.get("loot").is_none()
            && resources.get("script").is_none()
    );
}

#[test]
fn a_bad_pack_is_named_and_a_failed_packing_keeps_the_old_one() {
    let folder = Folder::new().with_game();
    folder.output(&["pack"]);
    let pack = fs::read(folder.path("game.pack")).unwrap();
    folder.write("cut.pack", &pack[..pack.len() / 2]);
    assert!(folder.failure(&["serve", "--assets", "cut.pack"]).contains("cut.pack: the pack is cut short"));
    assert!(
        folder
            .failure(&["check", "--assets", "game/maps/plaza.obj"])
            .contains("neither a folder of assets nor a pack")
    );
    assert!(folder.failure(&["pack", "--set", "mob.dog.health=0"]).contains("mob.dog.health"));
    assert!(folder.failure(&["pack", "--out", "nowhere/a.pack"]).contains("cannot write nowhere/a.pack"));
    assert!(fs::read(folder.path("game.pack")).unwrap() == pack);
}

#[test]
fn a_picture_shows_the_ground_and_the_markers_even_those_astray() {
    let folder = Folder::new().with_game();
    let spawn = "[spawn.'<lost>']\nmap = 'meadow'\nmob = 'dog'\nat = [0, 50, 0]\nradius = 1\ncount = 2\n";
    folder.write("game/content/lost.toml", spawn);
    folder.output(&["map", "draw", "meadow", "--assets", "game", "--out", "meadow.svg"]);
    let picture = fs::read_to_string(folder.path("meadow.svg")).unwrap();
    assert!(picture.contains("spawn.&#60;lost&#62;: 2 × dog") && !picture.contains("<lost>"));
    // The pen has no gate, so it is grey.
    assert!(picture.contains(r##"class="ground" fill="#d5d5d5""##));
    assert_eq!(picture.matches(r#"class="astray""#).count(), 1);

    let downstairs = folder.output(&["map", "draw", "--assets", "game", "--below", "2"]);
    assert!(downstairs.len() < picture.len() && !downstairs.contains("lost"));
    let bare = folder.output(&["map", "draw", "game/maps/plaza.obj"]);
    assert!(bare.contains(r#"class="wall""#) && bare.matches(r#"class="marker""#).count() == 1);
    assert!(folder.failure(&["map", "draw", "medow"]).contains("meadow"));
    assert!(folder.failure(&["map", "draw", "--out", "a.png"]).contains("must end in .svg"));
}

#[test]
fn the_reference_of_resources_is_current() {
    let written = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/resources.md")).unwrap();
    let fresh = Folder::new().output(&["schema", "--markdown"]);
    assert!(written == fresh, "run `cargo run -- schema --markdown --out docs/resources.md`");
}

#[test]
fn the_stock_crypt_takes_its_inhabitants_from_its_mesh() {
    let folder = Folder::new();
    let picture = folder.output(&["map", "draw", "crypt"]);
    for marker in
        ["spawn.lich: lich", "spawn.crypt_hoard: hoard", "route.crypt_round", "portal.crypt_exit: to meadow"]
    {
        assert!(picture.contains(marker), "{marker}");
    }
    let published =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/crypt.svg")).unwrap();
    assert!(picture == published, "run `cargo run -- map draw crypt --out docs/crypt.svg`");
}

#[test]
fn everything_that_lies_off_the_navmesh_is_named_at_once() {
    let folder = Folder::new().with_game();
    let astray = "spawn.a = { map = 'plaza', mob = 'dog', at = [0, 9, 0] }
        route.a = { map = 'plaza', points = [[0, 9, 0], [0, 0, 0], [1, 9, 0]] }
        portal.a = { map = 'plaza', to = 'plaza', at = [0, 9, 0], arrive = [0, 9, 0] }
        place.a = { map = 'crypt', at = [0, 9, 0] }";
    folder.write("game/content/astray.toml", astray);
    let message = folder.failure(&["check", "--assets", "game"]);
    assert!(message.starts_with("error: 6 problems"), "{message}");
}

/// Prints where each TOML file breaks the schema, which must itself be valid.
const VALIDATE: &str = "
import json, sys, tomllib, jsonschema
schema = json.load(open('schema.json'))
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[1:]:
    for error in jsonschema.Draft7Validator(schema).iter_errors(tomllib.load(open(path, 'rb'))):
        print('.'.join(map(str, error.absolute_path)))
";

#[test]
#[ignore = "needs Python 3.11 with jsonschema"]
fn a_real_validator_accepts_the_stock_content_and_refuses_typos() {
    let folder = Folder::new().with_game();
    folder.output(&["schema", "--out", "schema.json"]);
    let validate = |files: &[String]| {
        let mut python = Command::new("python3");
        let output = python.args(["-c", VALIDATE]).args(files).current_dir(folder.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let stock = throng_assets::files().into_iter().map(|file| format!("game/{}", file.0));
    let stock: Vec<_> =
        stock.filter(|path| path.starts_with("game/content/") && path.ends_with(".toml")).collect();
    assert!(stock.len() >= 4);
    assert_eq!(validate(&stock), "");

    for (text, place) in [
        ("spell.a = { extends = 'fireball', abstract = true, damage.min = 1 }", ""),
        ("mobs.a.health = 3", "\n"),
        ("mob.a.helth = 3", "mob.a\n"),
        ("mob.a.health = 'lots'", "mob.a.health\n"),
        ("spell.a.damage.mni = 1", "spell.a.damage\n"),
        ("map.a.up = 'w'", "map.a.up\n"),
        ("map.a.entry = [1, 2]", "map.a.entry\n"),
    ] {
        folder.write("typo.toml", text);
        assert_eq!(validate(&["typo.toml".into()]), place, "{text}");
    }
}
