//! What `throng check` says.

use throng_sim::{Game, Plugins};

use super::{assert_problems, base, problems, toml, with};

#[track_caller]
fn says(text: &str, expected: &[&str]) {
    let expected: Vec<_> = expected.iter().map(|message| format!("content/new.toml:{message}")).collect();
    assert_problems(toml(text), &expected);
}

#[test]
fn a_mistake_in_a_files_structure_is_named_with_its_line() {
    says("\n[mobs.a]", &["2: there is no kind of resource called `mobs`; did you mean `mob`?"]);
    says("health = 3", &["1: `health` must be under a [KIND.NAME] line"]);
    says("[mob]\nhealth = 3", &["2: mob.health: a resource is a table, such as [mob.NAME]"]);
    says("\n\n[mob.dog]", &["3: mob.dog: it is also defined at content/base.toml:16"]);
    says("[school.a]\n[school.b]\n[school.a]", &["3: `a` is defined twice"]);
    says("[school.'#a']", &["1: school.#a: a name has 1 to 64 bytes"]);
    says(
        "[mob.a]\nextends = 'dgo'",
        &["2: mob.a.extends: there is no mob called `dgo`; did you mean `dog`?"],
    );
    says("[mob.a]\nextends = ['dog']", &["2: mob.a.extends: it takes the name of one other resource"]);
    says("[mob.a]\nextends = 'a'", &["2: mob.a.extends: it goes round in a circle: a -> a"]);
    says(
        "[mob.a]\nextends = 'b'\n[mob.b]\nextends = 'c'\n[mob.c]\nextends = 'b'",
        &["4: mob.b.extends: it goes round in a circle: b -> c -> b"],
    );
}

#[test]
fn a_wrong_value_is_named_with_its_line_in_a_designers_words() {
    for (line, message) in [
        ("helth = 3", "helth: there is no such field; did you mean `health`?"),
        ("colour = 3", "colour: there is no such field; choose from name, health, speed"),
        (
            "health = 'lots'",
            "health: it is the text \"lots\", and must be a whole number from 0 to 4294967295",
        ),
        ("health = 1.5", "health: it is 1.5, and must be a whole number"),
        ("health = -1", "health: it is -1, and must be a whole number"),
        ("speed = nan", "speed: it is NaN, and must be from 0 to 40"),
        ("boss = 'yes'", "boss: it is the text \"yes\", and must be true or false"),
        ("spells = 'bite'", "spells: it is the text \"bite\", and must be a list"),
        ("spells = ['bite', 3]", "spells.1: it is 3, and must be a name in quotes"),
        ("spells = ['bitte']", "spells: there is no spell called `bitte`; did you mean `bite`?"),
        ("resistances.fier = 1", "resistances: there is no school called `fier`; did you mean `fire`?"),
    ] {
        says(&format!("[mob.a]\nextends = 'dog'\n{line}"), &[&format!("3: mob.a.{message}")]);
    }
    says("[mob.a]\nextends = 'dog'\nname = 2020-01-02", &["3: 2020-01-02 reads as a date"]);
    says(
        "[mob.a]\nextends = 'dog'\nspells = [\n'bite',\n'x',\n]",
        &["5: mob.a.spells: there is no spell called `x`"],
    );
    for (line, message) in [
        ("target = 'freind'", "target: `freind` is not a word that fits here; did you mean `friend`?"),
        ("target = 'all'", "target: `all` is not a word that fits here; choose from enemy, friend"),
        (
            "effects = [{ psuh = { metres = 1 } }]",
            "effects.0.psuh: `psuh` is not a word that fits here; did you mean `push`?",
        ),
        (
            "effects = [{ push = { meters = 1 } }]",
            "effects.0.push.meters: there is no such field; did you mean `metres`?",
        ),
        (
            "effects = ['silence', { cast = 'strik' }]",
            "effects.1.cast: there is no spell called `strik`; did",
        ),
        ("damage = [1, 2, 3]", "damage: it is a list, and must be a table"),
    ] {
        says(&format!("[spell.a]\nextends = 'bite'\n{line}"), &[&format!("3: spell.a.{message}")]);
    }
    says(
        "[spawn.a]\nmap = 'yard'\nmob = 'dog'\nat = [1, 2, 3, 4]",
        &["4: spawn.a.at: it has 4 items, and must have 3"],
    );
}

#[test]
fn a_maps_settings_are_checked() {
    for (line, message) in [
        ("cell_size = 54", "cell_size: cell_size must exceed interaction_range plus three steps"),
        ("interaction_range = 61", "interaction_range: cell_size must exceed interaction_range plus"),
        ("mesh = 'maps/nowhere.obj'", "mesh: there is no file maps/nowhere.obj"),
        ("scale = 0", "scale: it is 0"),
        ("agent.radius = -1", "agent: radius is -1"),
        ("agent.raduis = 1", "agent.raduis: there is no such field; did you mean `radius`?"),
        ("inner_radius = 0", "inner_radius: it is 0"),
        ("outer_radius = 81", "outer_radius: outer_radius is 81"),
        ("entry = [0, 50, 0]", "entry: [0, 50, 0] is not within 3 m"),
    ] {
        says(&format!("[map.a]\nextends = 'yard'\n{line}"), &[&format!("3: map.a.{message}")]);
    }
    says("\n[realm.defualt]\nextends = 'default'", &["2: realm.defualt: a game has one realm"]);
    let empty = Game::load(Plugins::default(), throng_sim::Assets::default()).err().unwrap();
    assert!(empty.to_string().contains("no file defines [realm.default]"));
}

#[test]
fn a_resource_gives_its_first_misfit_or_else_every_mistake() {
    let mob = |lines: &str| format!("[mob.a]\nextends = 'dog'\n{lines}");
    says(&mob("nmae = 'A'\nhealth = 'lots'"), &["4: mob.a.health: it is the text"]);
    says(&mob("nmae = 'A'\nspeed = 99"), &["3: mob.a.nmae: there is no such field"]);
    says(&mob("spells = ['bite', 7, 'byte']"), &["3: mob.a.spells.1: it is 7"]);
    says(&mob("resistances.fire = 0.5"), &["3: mob.a.resistances.fire: it is 0.5"]);
    says(
        &mob("speed = 99\nspells = ['bite', 'byte']"),
        &["3: mob.a.speed: it is 99", "4: mob.a.spells: there is no spell called `byte`"],
    );
    says("\n[mob.a]", &["2: mob.a: the field `health` is missing"]);
    says("\n[mob.a]\nhealth = 1", &["2: mob.a: the field `speed` is missing"]);
}

#[test]
fn one_mistake_does_not_bring_false_ones() {
    // Neither is `health` missing, nor `min` above a `max` that is unknown, nor the boss without a name.
    says("[mob.a]\nhelth = 5\nspeed = 1", &["2: mob.a.helth: "]);
    says("[spell.a]\nextends = 'strike'\ndamage.max = 'x'", &["3: spell.a.damage.max: "]);
    says("[spell.a]\nextends = 'strike'\ndamage = { min = 30, mx = 40 }", &["3: spell.a.damage.mx: "]);
    says("[mob.a]\nname = 3\nboss = true\nhealth = 1\nspeed = 1", &["2: mob.a.name: "]);
    says("[spell.a]\nrange = 'x'\n[mob.a]\nextends = 'dog'\nspells = ['a']", &["2: spell.a.range: "]);
    says(
        "[mob.a]\nextends = 'x'\n[mob.b]\nextends = 'a'\n[spawn.a]\nmap = 'yard'\nmob = 'b'",
        &["2: mob.a.extends: "],
    );
}

#[test]
fn a_prototypes_mistake_is_one_problem_where_it_is_written() {
    says(
        "[mob.z]\nextends = 'dog'\nspeed = 99\n[mob.b]\nextends = 'z'\nhealth = 0\n[mob.c]\nextends = 'z'",
        &["3: mob.z.speed: it is 99", "6: mob.b.health: it is 0"],
    );
    assert_problems(
        toml("[spell.a]\nextends = 'strike'\ndamage.max = 5"),
        &[
            "content/base.toml:10: spell.a.damage.min: it is 12, and must be from 0 to 5 (inherited from `strike`)",
        ],
    );
}

#[test]
fn a_syntax_error_hides_only_the_references_that_its_file_might_satisfy() {
    let broken = b"[spell.howl]\nrange = = 3\n[spell.maul]\nrange = 1,5\n";
    let other = b"[mob.a]\nextends = 'dog'\nspells = ['howl', 'maul', 'bitte']\n[spell.a]\nextends = 'howl'";
    let assets = with(&[("content/a.toml", broken), ("content/b.toml", other)]);
    assert!(problems(assets.clone())[1].ends_with("(write decimals with a point)"));
    assert_problems(
        assets,
        &[
            "content/a.toml:2: ",
            "content/a.toml:4: ",
            "content/b.toml:3: mob.a.spells: there is no spell called `bitte`",
        ],
    );
}

#[test]
fn a_syntax_error_is_not_followed_by_its_echoes() {
    says("[mob.a]\nspells = ['bite',\nhealth = 3\nspeed = 1\n[mob.b]\nspeed = 1", &[""]);
    says("[mob.a]\nspeed = 1\n[mob.b\nspeed = 1", &["3: "]);
    says("[mob.a]\nname = 'Dog\nspeed = 1", &["2: "]);
    assert!(problems(toml("[mob.a]\nname = \u{201c}Dog\u{201d}"))[0].contains("curly quotes"));
    assert!(problems(toml("[mob.a]\nspeed\u{a0}= 1"))[0].contains("unusual space"));
    assert!(problems(toml("[mob.вовк]"))[0].contains("in quotes"));
}

#[test]
fn problems_of_files_meshes_and_scripts_come_together() {
    let mut assets = toml("[mob.a]\nextends = 'dog'\nhealth = 0");
    assets.insert("maps/yard.obj", "v 0 0 0\nf 1 2 3\n");
    assets.insert("scripts/boss/lich.rhai", "1\n?\n");
    assert_problems(
        assets,
        &["maps/yard.obj, line 2", "content/new.toml:3: ", "scripts/boss/lich.rhai:2: a lone"],
    );
}

#[test]
fn every_point_off_the_terrain_of_every_map_is_named() {
    let spawn =
        |name: &str, map: &str| format!("[spawn.{name}]\nmap = '{map}'\nmob = 'dog'\nat = [99, 0, 0]\n");
    let text = [spawn("a", "yard"), spawn("b", "yard"), spawn("c", "other")].concat()
        + "[map.other]\nextends = 'yard'";
    says(&text, &["4: spawn.a.at: ", "8: spawn.b.at: ", "12: spawn.c.at: "]);
    assert_eq!(problems(base()), [""; 0]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let found = problems(toml("[mob.a]\nextends = \"x\\u001b[2J\\nforged\""));
    assert!(found[0].contains(r"x\u{1b}[2J\nforged"), "{found:?}");
}
