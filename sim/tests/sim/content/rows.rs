//! Rows that are no resources, and cells in which a formula failed.

use throng_sim::Game;

use super::{assert_refused, assert_shows, stock_with};

const ITEMS: &str = "id,name,price,level\naxe,Axe,10,1\nbow,Bow,25,2\nclub,Club,5,2\n";

fn items(text: &str) -> Result<Game, String> {
    stock_with("content/more/items.csv", text, "")
}

/// The resources that a sheet adds.
#[track_caller]
fn added(text: &str) -> usize {
    items(text).unwrap().resource_count() - items("").unwrap().resource_count()
}

#[test]
fn a_formulas_error_is_refused_in_any_language_and_column() {
    for error in "#N/A #NV #BEZUG! #¡REF! #¿NOMBRE? #DIV/0! #Н/Д #ЗНАЧ! #I/T #YOK #DĚLENÍ_NULOU! ##### Err:502 Fehler:508"
        .split(' ')
    {
        let text = format!("id,name,price,#cost\n{error},A,1\nb,{error},1\nc,C,{error}\n{error}\nd,D,1,{error}");
        let at = |place: &str| format!("{place} \"{error}\" is a formula's error");
        let places = [":2: under `id`,", ":3: item.b.name:", ":4: item.c.price:", ":5: under `id`,"].map(at);
        assert_refused(items(&text), &places.each_ref().map(String::as_str));
    }
    assert_refused(
        items("id,#BEZUG!\na,5"),
        &[":1: the heading of column 2, \"#BEZUG!\", is a formula's error"],
    );
    assert_refused(items("name,id\n#NV,"), &[":2: under `name`, \"#NV\" is a formula's error"]);
    assert_refused(items("#REF!,#REF!\n#REF!,#REF!"), &[":1: the header row needs a column `id`"]);
    assert_refused(
        items("id,price\n#ONBEKEND,5"),
        &[":2: under `id`, \"#ONBEKEND\" could be a formula's error"],
    );
}

#[test]
fn comments_and_texts_with_a_hash_are_no_errors() {
    let text = "id,name,#DPS\n# check this!\n#WEAPONS\n#old_axe,#N/A\na,#1 Fan!,3\nb,#FF7A2E\nc,Room:12";
    assert_eq!(added(text), 3);
    assert_shows(&items(text).unwrap(), "item.a", "name = '#1 Fan!'");
}

#[test]
fn a_total_or_average_that_adds_up_is_skipped() {
    for rows in [
        "Summe,,40,5",
        "Total:,,40,\nAverage,,13.33,1.7",
        "\ntotal,-,40,5",
        ",Summe,40,5",
        ",,40,5",
        "合計,,40,5",
    ] {
        assert_eq!(added(&format!("{ITEMS}{rows}")), 3, "{rows}");
    }
    assert_eq!(
        added(&format!(
            "{ITEMS}Arms Total,,40,5\nhat,Hat,7,1\ncap,Cap,2,1\nHats Total,,9,2\nGrand Total,,49,7"
        )),
        5
    );
}

#[test]
fn a_row_that_may_be_a_total_or_a_heading_is_refused_with_both_fixes() {
    for row in [
        "Yhteensä,,40,5",
        "yht,,40,",
        "Summe,,41,5",
        "Max,,25,2",
        "Streuung,,8,",
        "Total,3 items,41,5",
        "total,3 items,40,5",
    ] {
        assert_refused(items(&format!("{ITEMS}{row}")), &["looks like a total or an average"]);
    }
    for row in
        ["Total price,37", "Total (gold),37", "Summe Waffen,37", "Average price,12.33", "total_gold,37"]
    {
        assert_refused(items(&format!("name,price\nAxe,10\nBow,20\nCap,7\n{row}")), &["looks like a total"]);
    }
    for grades in ["poor,10\ngood,30\naverage,20", "Poor,10\nGood,30\nAverage,20"] {
        assert_refused(items(&format!("id,price\n{grades}")), &["looks like a total or an average"]);
    }
    let unnamed = "id,price,level\nAxe,10,1\nBow,25,2\nClub,5,2\nKokku,40,5";
    assert_refused(items(unnamed), &[":5: `Kokku` looks like a total"]);
    assert_refused(items("id,price\nAverage,7\naxe,7"), &[":2: `Average` looks like a total"]);
    assert_refused(
        items(&format!("{ITEMS}Armour,What is worn,,")),
        &[":5: `Armour` has none of the other rows'"],
    );
    assert_refused(
        items("id,name,notes\nWeapons,,to do\naxe,Axe\n--- armour ---"),
        &[
            "write `# Weapons` to have it skipped, or `item.Weapons` if it is a resource",
            ":4: `--- armour ---` has only",
        ],
    );
    assert_refused(items("axe,Axe,10\nid,name,price\nbow,Bow,25"), &[":1: `axe` is above the header"]);
}

#[test]
fn a_resource_that_resembles_a_total_is_kept() {
    for row in [
        "bundle,Bundle,40,5",
        "total,Total,41,5",
        "Max Potion,Potion,25,2",
        "dart,,3,1",
        "item.Summe,,40,5",
        "item.rock",
    ] {
        assert_eq!(added(&format!("{ITEMS}{row}")), 4, "{row}");
    }
    assert_eq!(added("id,price,level\naxe,10,1\nbow,20,2\nclub,30,3\ndart,20,2"), 4);
    assert_eq!(added("id,name\nrock\nStone"), 2);
}

#[test]
fn a_heading_with_another_unit_than_its_field_is_refused() {
    let spells = |text| stock_with("content/more/spells.csv", text, "");
    assert_refused(spells("id,range,cooldown (m)\na,5,2"), &["`cooldown` is in seconds, and not in metres"]);
    assert_refused(spells("id,range,area.radius (s)\na,5,2"), &["is in metres, and not in seconds"]);
    assert_shows(
        &spells("id,range (m),cooldown (s)\na,5,2.5").unwrap(),
        "spell.a",
        "cooldown = 2.5\nrange = 5",
    );
    assert_shows(
        &items("id,slot,resistances.fire (%)\na,head,15%").unwrap(),
        "item.a",
        "slot = 'head'\nresistances = { fire = 15 }",
    );
}
