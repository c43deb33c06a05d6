//! XLSX and ODS files. `workbooks/make.py` makes them.

use std::io::{Cursor, Write};

use throng_sim::Game;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{assert_refused, assert_shows, stock_with};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/sim/content/workbooks/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A fixture as `items.xlsx` or `items.ods`.
fn items(name: &str, mark: &str) -> Result<Game, String> {
    stock_with(&format!("content/items.{}", name.split_once('.').unwrap().1), fixture(name), mark)
}

/// An ODS file with these rows under the header `id`, `name`.
fn ods(rows: &str, manifest: &str) -> Result<Game, String> {
    let content = format!(
        "<office:spreadsheet><table:table table:name='items'><table:table-row>{}{}</table:table-row>{rows}\
         </table:table></office:spreadsheet>",
        cell("", "id"),
        cell("", "name")
    );
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mimetype = "application/vnd.oasis.opendocument.spreadsheet";
    for (name, text) in
        [("mimetype", mimetype), ("META-INF/manifest.xml", manifest), ("content.xml", &content)]
    {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    stock_with("content/a.ods", zip.finish().unwrap().into_inner(), "")
}

fn cell(attributes: &str, text: &str) -> String {
    format!(
        "<table:table-cell office:value-type='string' {attributes}><text:p>{text}</text:p></table:table-cell>"
    )
}

#[test]
fn a_workbook_gives_the_same_game_as_toml_whatever_the_decimal_mark() {
    let text = r#"
        item.axe = { name = "The \"Ö\" <&>  axe\nof old", quality = "rare", slot = "hand", price = 2500, add = { power = 1.125, critical = 7 } }
        item.7 = { name = "1.5", quality = "rare", slot = "hand", price = 110, add.power = 0.3 }
        mob.cur = { extends = "dog", abstract = false, health = 9 }
        mob.proto = { extends = "dog", abstract = true }
    "#;
    for mark in ["", ","] {
        let expected = stock_with("content/more.toml", text, mark).unwrap();
        for name in ["game.xlsx", "game.ods"] {
            let loaded = items(name, mark).unwrap();
            assert_eq!(loaded.show("item.axe"), expected.show("item.axe"), "{name}");
            assert!(loaded.pack_without_terrain() == expected.pack_without_terrain(), "{name}");
        }
    }
}

#[test]
fn every_cell_that_is_no_value_is_named_with_its_sheet_and_row() {
    for name in ["faults.xlsx", "faults.ods"] {
        assert_refused(
            items(name, ""),
            &[
                "[Lookup]:1: the header row needs a column `id`, for each resource's NAME; to have this sheet skipped",
                "[items]:2: item.a.name: \"#N/A\" is a formula's error",
                "[items]:3: under `id`, \"#REF!\" is a formula's error",
                "[items]:4: item.c.price: \"2024-03-01\" is a date",
                "[items]:5: item.d.price: \"=...\" is a formula without a saved result",
                "[items]:6: item.e.level: \"2\" is merged across columns",
                "[items]:7: item.f.price: \"1,250\" could be 1.25 or 1250",
                "[items]:8: item.g.add.power: \"15%\" could be 15 or 0.15",
                "[items]:9: `Armour` has only a name",
            ],
        );
    }
    assert_refused(
        items("zero.xlsx", ""),
        &["content/items.xlsx[Sheet1]:2: item.a.price: \"=...\" is a formula"],
    );
    assert_refused(
        items("sparse.xlsx", ""),
        &[":2: item.a.price: \"=...\"", ":1048575: item.c.price: \"lots\""],
    );
    let row = |name: String| format!("<table:table-row>{}{name}</table:table-row>", cell("", "a"));
    let failed = cell("calcext:value-type='error' office:string-value=''", "Virhe");
    assert_refused(ods(&row(failed), ""), &[":2: item.a.name: \"Virhe\" is a formula's error"]);
    let styled = cell("", "<text:span>Big</text:span><text:s text:c='2'/>&#65;xe");
    assert_shows(&ods(&row(styled), "").unwrap(), "item.a", "name = 'Big  Axe'");
}

#[test]
fn a_file_that_cannot_be_read_as_a_workbook_says_why() {
    let says = |bytes: &[u8], cause: &str| {
        assert_refused(stock_with("content/a.xlsx", bytes, ""), &[&format!("content/a.xlsx: {cause}")])
    };
    says(&fixture("encrypted.xlsx"), "it is encrypted");
    says(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "it is in Excel's old format");
    says(b"id,name\na,A", "it is no workbook");
    says(&fixture("game.xlsx")[..2000], "it is damaged");
    assert_refused(ods("", "<manifest:encryption-data/>"), &["content/a.ods: it is encrypted"]);
    assert_refused(ods("<table:table-row>", ""), &["content/a.ods: it is damaged"]);
}

#[test]
fn a_workbook_past_a_limit_is_refused() {
    // The archive's directory gives each part's size.
    let declaring = |size: u32| {
        let mut bytes = fixture("game.xlsx");
        let entries: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"PK\x01\x02")).collect();
        entries.iter().for_each(|at| bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes()));
        stock_with("content/items.xlsx", bytes, "")
    };
    assert_refused(declaring(1 << 30), &["and the limit is 268435456"]);
    assert_refused(declaring(100), &["it is damaged"]);

    let repeated = |cells: String| {
        ods(&format!("<table:table-row table:number-rows-repeated='1000000'>{cells}</table:table-row>"), "")
    };
    let gap = |columns| format!("<table:table-cell table:number-columns-repeated='{columns}'/>");
    assert_refused(repeated(gap(1000) + cell("", "a").as_str()), &["more than the limit of 4000000 cells"]);
    assert_refused(
        repeated(gap(1024) + cell("", "a").as_str()),
        &["row 2 of the sheet `items` has more than the limit of 1024"],
    );
    assert_refused(repeated(cell("", &"a".repeat(10_000))), &["more than the limit of 67108864 bytes"]);
    assert_refused(
        repeated(cell("", "<text:s text:c='4000000000'/>")),
        &["more than the limit of 67108864 bytes"],
    );
}
