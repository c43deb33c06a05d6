//! Numbers in text that has no type: decimal marks, lists and percentages.

use throng_sim::Game;

use super::{BASE, assert_problems, assert_refused, assert_shows, base, game, stock_with, with};

fn items(text: &str, mark: &str) -> Result<Game, String> {
    stock_with("content/more/items.csv", text, mark)
}

#[test]
fn a_number_with_two_readings_is_refused_whatever_the_sheet_suggests() {
    for (text, expected) in [
        ("id;price\na;103,125", &[":2: item.a.price: \"103,125\" could be 103.125 or 103125"][..]),
        ("id,add.power\na,1.250", &["\"1.250\" could be 1.25 or 1250; write 1.2500 or 1250"]),
        ("id;price;add.power\na;2,500;1,250", &["could be 1.25 or 1250", "could be 2.5 or 2500"]),
        ("id;slot;price;add.power\na;hand;1.000;1,5", &["could be 1 or 1000"]),
        ("id\tslot\tadd.power\na\thand\t-2.125\nb\thand\t0.5", &["could be -2.125 or -2125"]),
        ("id;add.critical\na;1,250%", &["could be 1.25 or 1250"]),
    ] {
        assert_refused(items(text, ""), expected);
    }
    let fix = "[realm.default], `decimal_mark = \",\"` gives the first and `decimal_mark = \".\"` the second";
    assert_refused(items("id;add.power\na;1,250", ""), &[fix]);
}

#[test]
fn a_number_with_one_reading_needs_no_setting() {
    for (text, value) in [
        ("0,125", "0.125"),
        ("1,25", "1.25"),
        ("1.2500", "1.25"),
        ("1234,567", "1234.567"),
        ("1.250,5", "1250.5"),
        ("1,250.5", "1250.5"),
        ("1\u{202f}250.125", "1250.125"),
        ("1'250", "1250"),
        ("１．５", "1.5"),
        ("1.125e0", "1.125"),
    ] {
        for mark in ["", ".", ","] {
            let loaded = items(&format!("id;slot;add.power\na;hand;{text}"), mark).unwrap();
            assert_shows(&loaded, "item.a", &format!("slot = 'hand'\nadd.power = {value}"));
        }
    }
}

#[test]
fn the_game_states_its_decimal_mark_once_for_sheets_and_overrides() {
    let stated = |mark: &str, sheet: &str| {
        let realm = BASE.replace("avatar =", &format!("decimal_mark = '{mark}'\navatar ="));
        // The sheet's name sorts before the realm's file.
        with(&[("content/base.toml", realm.as_bytes()), ("content/a/mobs.csv", sheet.as_bytes())])
    };
    for (mark, sheet, health) in
        [(",", "id;health;speed\na;2.500;1,250", "1.000"), (".", "id;health;speed\na;2,500;1.250", "1,000")]
    {
        let mut assets = stated(mark, sheet);
        assets.set(&format!("mob.dog.health={health}"));
        let loaded = game(assets);
        assert_shows(&loaded, "mob.a", "health = 2500\nspeed = 1.25");
        assert_eq!(loaded.show("mob.dog").unwrap()["health"].as_integer(), Some(1000));
    }
    assert_problems(
        stated(",", "id,health,speed\na,9,1.125\nb,9,6.5"),
        &["content/a/mobs.csv:2: mob.a.speed: \"1.125\" could be 1.125 or 1125, since `6.5` on line 3"],
    );
    assert_problems(
        stated("comma", ""),
        &["content/base.toml:3: realm.default.decimal_mark: it must be \".\" or"],
    );

    let mut unstated = base();
    unstated.set("mob.dog.health=1.000");
    assert_problems(unstated, &["--set mob.dog.health=1.000: \"1.000\" could be 1 or 1000"]);
    let late = with(&[
        ("content/base.toml", &BASE.as_bytes()[BASE.find("[map").unwrap()..]),
        ("content/realm.csv", b"id,starting_map,avatar,decimal_mark\ndefault,yard,nobody,."),
    ]);
    assert_problems(late, &["content/realm.csv:2: realm.default.decimal_mark: sheets are read by it"]);
}

#[test]
fn a_list_that_could_be_one_number_is_refused() {
    let gold = |cell: &str, mark| stock_with("content/loot.csv", format!("id,gold\na,\"{cell}\""), mark);
    for (cell, mark) in [("1,500", ""), ("1,500", "."), ("1,500", ","), ("1 500", ""), ("1,000,2,500", "")] {
        assert_refused(gold(cell, mark), &["could have the one number 1"]);
    }
    assert_refused(gold("12,50", ","), &["could have the one number 12,50 or the two numbers 12 and 50"]);
    assert_refused(gold("1,500; 2000", ""), &["has \"1,500\", which could be 1.5 or 1500"]);
    for cell in ["1;500", "1|500", "1, 500", "[1,500]"] {
        assert_shows(&gold(cell, "").unwrap(), "loot.a", "gold = [1, 500]");
    }
    assert_shows(&gold("10,20", "").unwrap(), "loot.a", "gold = [10, 20]");
    assert_shows(&gold("1.500; 2.500", ",").unwrap(), "loot.a", "gold = [1500, 2500]");
    for (cell, at) in [("1 100 200", "[1, 100, 200]"), ("[1.125, 0, 2]", "[1.125, 0, 2]")] {
        let loaded = stock_with("content/places.csv", format!("id;map;at\na;meadow;{cell}"), ",").unwrap();
        assert_shows(&loaded, "place.a", &format!("map = 'meadow'\nat = {at}"));
    }
}

#[test]
fn a_comma_that_split_a_number_into_two_cells_is_refused() {
    let text = "id,price,level\na,5,\nb,1,5,";
    assert_refused(items(text, ""), &[":3: it has 4 cells, and the header has 3"]);
    assert_shows(&items("id,price,level\na,5,,\nb,1,5,", "").unwrap(), "item.b", "price = 1\nlevel = 5");
}

#[test]
fn a_percent_sign_is_read_only_in_a_field_that_is_in_percent() {
    let loaded =
        items("id;slot;add.critical;percent.health;add.haste\na;hand;15%;-2,5\u{a0}%;%7", "").unwrap();
    assert_shows(
        &loaded,
        "item.a",
        "slot = 'hand'\nadd = { critical = 15, haste = 7 }\npercent.health = -2.5",
    );
    let loaded = stock_with("content/mobs.csv", "id,extends,resistances.fire\na,dog,50%", "").unwrap();
    assert_eq!(loaded.show("mob.a").unwrap()["resistances"]["fire"].as_integer(), Some(50));
    let drops = |count| {
        format!("id,items.0.item,items.0.percent,one_of.0.item,gold.0,gold.1\na,fang,15%,fang,1,{count}")
    };
    let loaded = stock_with("content/loot.csv", drops("2"), "").unwrap();
    assert_eq!(loaded.show("loot.a").unwrap()["items"][0]["percent"].as_integer(), Some(15));
    assert_refused(stock_with("content/loot.csv", drops("200%"), ""), &["could be 200 or 2"]);
    assert_refused(
        items("id,add.health\na,15%", ""),
        &["could be 15 or 0.15, since this field is not in percent"],
    );
}
