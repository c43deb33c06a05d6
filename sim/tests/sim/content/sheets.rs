//! CSV files, with one resource a row.

use throng_sim::Assets;

use super::{assert_problems, assert_shows, game, toml, with};

const MOBS: &str = "\
id,extends,name,health,speed,boss,resistances.fire,spells
wolf,dog,Wölfchen 狼,1400,6.5,,,\"bite,strike\"
вовк,wolf,\"Lupus, the \"\"Grey\"\"\",,0.125,true,-10,
007,dog,12,,,false,,[]
";
const AS_TOML: &str = "
mob.wolf = { extends = 'dog', name = 'Wölfchen 狼', health = 1400, speed = 6.5, spells = ['bite', 'strike'] }
mob.'вовк' = { extends = 'wolf', name = 'Lupus, the \"Grey\"', speed = 0.125, boss = true, resistances.fire = -10 }
mob.007 = { extends = 'dog', name = '12', boss = false, spells = [] }
";

fn sheet(name: &str, text: impl AsRef<[u8]>) -> Assets {
    with(&[(&format!("content/{name}"), text.as_ref())])
}

#[track_caller]
fn assert_same(name: &str, bytes: impl AsRef<[u8]>, text: &str) {
    let same = game(sheet(name, &bytes)).pack_without_terrain() == game(toml(text)).pack_without_terrain();
    assert!(same, "{name}:\n{}", String::from_utf8_lossy(bytes.as_ref()));
}

#[track_caller]
fn says(text: &str, expected: &[&str]) {
    let expected: Vec<_> = expected.iter().map(|message| format!("content/mobs.csv:{message}")).collect();
    assert_problems(sheet("mobs.csv", text), &expected);
}

#[test]
fn a_sheet_gives_the_same_game_as_toml_however_it_was_saved() {
    let european = "\
id;extends;name;health;speed;boss;resistances.fire;spells
wolf;dog;Wölfchen 狼;1.400,0;6,5;;;bite, strike
вовк;wolf;\"Lupus, the \"\"Grey\"\"\";;0,125;WAHR;\u{2212}10;
007;dog;12;;;FALSCH;;[]
";
    let texts = [
        MOBS.to_owned(),
        format!("\u{feff}{}", MOBS.replace('\n', "\r\n")),
        MOBS.replace('\n', "\r").trim_end().to_owned(),
        european.to_owned(),
        format!("sep=;\n{european}"),
        european.replace(';', "\t").replace("1.400,0", "1 400").replace("bite, ", "bite; "),
        format!("Mobs of the meadow, by name,,\nSecond try\n\n{}", MOBS.replace('\n', "\n,,,,,,,\n\n")),
        MOBS.replace('\n', ",,\n") + "# checked\n" + MOBS.lines().next().unwrap(),
        MOBS.replace("1400,6.5", "\"1,400.0\",6.50").replace("true", "Yes").replace("false", "0"),
        MOBS.replace("1400,6.5", "1400.00,\"6,5\"").replace("0.125", "\"0,125\""),
        MOBS.replace("wolf,dog,", " wolf\u{a0}, dog ,").replace('ö', "o\u{308}"),
        MOBS.replace(
            "id,extends,name,health,speed,boss,resistances.fire",
            "ID,Extends, Name ,HEALTH,Speed (m/s),Boss?,Resistances FIRE",
        ),
        MOBS.lines().zip(["", "0", "1", "2"]).map(|(line, number)| format!("{number},{line}\n")).collect(),
        MOBS.lines()
            .zip(["# why,Notes", "a,b", "\"two\nlines\",", ","])
            .map(|(line, notes)| format!("{notes},{line}\n"))
            .collect(),
    ];
    let wide = |unit: fn(u16) -> [u8; 2]| texts[1].encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in
        [wide(u16::to_le_bytes), wide(u16::to_be_bytes)].into_iter().chain(texts.clone().map(Vec::from))
    {
        assert_same("mobs.csv", bytes, AS_TOML);
    }
}

#[test]
fn the_kind_comes_from_the_path_or_from_the_sheet() {
    let wolf = "mob.wolf.extends = 'dog'";
    for name in ["mob.csv", "Mobs.CSV", "mobs/forest.csv", "Balance - mobs (2).csv"] {
        assert_same(name, "id,extends\nwolf,dog", wolf);
    }
    for text in ["mob,extends\nwolf,dog", "kind,name,extends\nmob,wolf,dog", "id,extends\nmob.wolf,dog"] {
        assert_same("forest.csv", text, wolf);
    }
    assert_same("mob_spawns.csv", "id,mob,map\nden,dog,yard", "spawn.den = { mob = 'dog', map = 'yard' }");
    let mixed = "kind,id,extends,range,speed\nmob,wolf,dog,,7\nspell,maul,bite,1,";
    assert_same(
        "all.csv",
        mixed,
        "mob.wolf = { extends = 'dog', speed = 7 }\nspell.maul = { extends = 'bite', range = 1 }",
    );
    assert_same("mobs.csv", "\n,,\n", "");
    assert_problems(
        sheet("forest.csv", "id,extends\nwolf,dog"),
        &["content/forest.csv:1: nothing says what kind"],
    );
    assert_problems(
        sheet("mob_spells.csv", "id,extends\nwolf,dog"),
        &["content/mob_spells.csv:1: its rows could be of the kind"],
    );
}

#[test]
fn nested_fields_and_lists_have_columns_or_cells() {
    let expected = "[spell.maul]\nrange = 1\ntarget = 'friend'\ndamage = { school = 'fire', min = 1, max = 2 }\n\
                    effects = [{ push.metres = 1.5 }, { cast = 'bite' }]";
    for text in [
        "id,range,target,damage.school,damage.min,damage.max,effects.1.push.metres,effects.2.cast,effects.10.cast\nmaul,1,Friend,fire,1,2,1.5,,bite",
        "id,range,target,damage_school,Damage Min,damage.max,effects[0].push.metres,effects[1]\nmaul,1,friend,fire,1,2,1.5,cast = 'bite'",
        "id;range;target;damage;effects\nmaul;1;friend;{ school = 'fire', min = 1, max = 2 };[{ push.metres = 1.5 }, { cast = 'bite' }]",
        "id\trange\ttarget\tdamage\tdamage.max\teffects\nmaul\t1\tfriend\tschool = 'fire', min = 1\t2\tpush.metres = 1.5; cast = 'bite'",
    ] {
        assert_same("spells.csv", text, expected);
    }
    for text in [
        "at.x;at.y;at.z\n1,5;0;-2",
        "at;\n\"1,5; 0; -2\";",
        "at;\n1,5 0 -2;",
        "at;\n(1.5, 0, -2);",
        "at;\n[1.5,0,-2];",
    ] {
        let text = format!("id;map;mob;{}", text.replace('\n', "\nden;yard;dog;"));
        assert_same("spawns.csv", text, "spawn.den = { map = 'yard', mob = 'dog', at = [1.5, 0, -2] }");
    }
    assert_same(
        "routes.csv",
        "id,map,points\nwall,yard,0 0 0; 1 0 2.5",
        "route.wall = { map = 'yard', points = [[0, 0, 0], [1, 0, 2.5]] }",
    );
    let prototypes = game(sheet("mobs.csv", "id,abstract,extends,speed,health\nbeast,x,,2\nboar,,beast,,9"));
    assert_shows(&prototypes, "mob.boar", "speed = 2\nhealth = 9");
}

#[test]
fn a_tsv_file_is_a_sheet_whether_or_not_it_quotes() {
    let expected = "mob.a = { extends = 'dog', name = '\"Old\" Tom, the; second' }";
    assert_same("mobs.tsv", "id\textends\tname\na\tdog\t\"Old\" Tom, the; second", expected);
    assert_same("Mobs.TSV", "id\textends\tname\na\tdog\t\"\"\"Old\"\" Tom, the; second\"", expected);
}

#[test]
fn every_mistake_of_a_sheet_is_named_with_its_line() {
    says(
        "Title\n\nid,extends,helth,speed,boss,spells\na,dog,1,fast,maybe,bite\n\nb,dog,,99,,bitte\n,dog\nb,dog\nc,dog,1,1,no,bite,strike\nd,c,,#REF!",
        &[
            "3: the column `helth`: there is no field `helth`; did you mean `health`?",
            "4: mob.a.boss: \"maybe\" is neither true nor false",
            "4: mob.a.speed: \"fast\" is not a number",
            "6: mob.b.speed: it is 99",
            "6: mob.b.spells: there is no spell called `bitte`; did you mean `bite`?",
            "7: this row has nothing under `id`",
            "8: mob.b: it is also defined at content/mobs.csv:6",
            "9: it has 7 cells, and the header has 6",
            "10: mob.d.speed: \"#REF!\" is a formula's error",
        ],
    );
    says("id,extends,speed\na,dog,1\nTotal,,2", &["3: `Total` looks like a total"]);
    says("id,extends,name\na,dog,Rex\x07\nb,dog", &["2: mob.a.name: \"Rex\\u{7}\" has a control code"]);
    says("id,extends,name\na,dog,Rex\0\nb,dog", &["2: the text has zero bytes"]);
    says("extends,health\ndog,1", &["1: the header row needs a column `id`"]);
    says("id,extends,speed,Speed\na,dog,1,2", &["1: the column `Speed`: it is there twice"]);
    says("id,extends,,speed\na,dog,7,2", &["1: column 3 has values and no heading"]);
    says("id,extends,speed (km/h)\na,dog,7", &["1: the column `speed (km/h)`: there is no field"]);
    says(
        "id,extends,spells,spells.0\na,dog,bite,strike",
        &["2: mob.a: `spells.0` is given both whole and in parts"],
    );
    says("id,extends,name\na,dog,\"Rex\nb,dog,Fido\n", &["2: a quote opens in this row"]);
    says("id,extends,name\na,dog,\"Rex\nb,dog,\"Fido\"\n", &["2: a quote opens in this row"]);
    says(&format!("id{}\na", ",x".repeat(100_000)), &["1: it has more than the limit of 1024 columns"]);
    assert_problems(
        sheet("mobs.csv", b"id,name\na,W\xf6lfchen"),
        &["content/mobs.csv:2: the text is neither UTF-8 nor UTF-16"],
    );
    assert_problems(sheet("mobs.csv", b"PK\x03\x04\x14\0"), &["content/mobs.csv: it is a workbook"]);
}

#[test]
fn no_damage_to_a_file_makes_loading_panic() {
    let mut random = fastrand::Rng::with_seed(9);
    for (name, text) in [("mobs.csv", MOBS), ("new.toml", AS_TOML)] {
        let refused = (0..150).filter(|_| {
            let mut letters: Vec<char> = text.chars().collect();
            for _ in 0..random.usize(1..4) {
                let index = random.usize(..letters.len());
                letters[index] = random.choice(",;\"\n.[]{}=0xé #".chars().collect::<Vec<_>>()).unwrap();
            }
            !super::problems(sheet(name, String::from_iter(letters))).is_empty()
        });
        assert!(refused.count() > 75);
    }
}
