//! Locale files as translators and their tools save them.

use throng_sim::locale::Catalog;

use super::*;

const CLEAN: &str = r#"msgid "Dog"
msgstr "Hündchen"

msgid "Say \"{0}\"\nto {name}"
msgstr "{name}:\n\"{0}\""
"#;

const FROM_POEDIT: &str = r#"# A remark.
#, fuzzy
msgid ""
msgstr ""
"Language: de\n"
"X-Generator: Poedit 3.4\n"

#. A note.
#: mob.dog.name
  msgid	"Dog"
msgstr "Hündchen" # A remark.
#, python-brace-format
msgid ""
"Say \"{0}\"\n"
"to {name}"
msgstr ""
"{name}:\n\"{"
"0}\""

#, fuzzy, python-brace-format
#| msgid "Level"
msgid "Level {0}"
msgstr "Stufe"

msgid "Cat"
msgstr ""

#~| msgid "Old dog"
#~ msgid "Dog"
#~ msgstr ""
#~ "Köter"

#~ msgid "A bat"
#~ msgid_plural "Bats"
#~ msgstr[0] "Fledermaus"
"#;

fn german(bytes: impl AsRef<[u8]>) -> Assets {
    with(&[("locales/de.po", bytes.as_ref())])
}

#[test]
fn a_locale_reads_and_packs_the_same_however_it_was_saved() {
    let clean = game(german(CLEAN));
    let pairs = [("Dog", "Hündchen"), ("Say \"{0}\"\nto {name}", "{name}:\n\"{0}\"")];
    assert_eq!(
        clean.content().locales().catalogs()["de"],
        Catalog::from(pairs.map(|(a, b)| (a.into(), b.into())))
    );
    let windows = format!("\u{feff}{}", FROM_POEDIT.replace('\n', "\r\n"));
    for saved in [
        FROM_POEDIT.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        CLEAN.trim_end().replace('ü', "u\u{308}").into_bytes(),
    ] {
        assert!(game(german(saved)).pack_without_terrain() == clean.pack_without_terrain());
    }
}

#[test]
fn a_locale_travels_in_a_pack_and_a_game_without_one_packs_as_version_1() {
    let mut assets = with(&[("locales/pt_br.po", CLEAN.as_bytes()), ("locales/pt_br.mo", b"\xde\x12")]);
    assets.insert("locales/client.pot", "msgid \"Quit\"\nmsgstr \"\"");
    let written = game(assets);
    let packed = game(Assets::from_pack("game.pack", written.pack().unwrap()));
    let locales = packed.content().locales();
    assert_eq!(locales, written.content().locales());
    assert_eq!((locales.catalogs()["pt-BR"].len(), locales.declared().contains("Quit")), (2, true));
    assert_eq!([&written, &game(base())].map(|game| game.pack_without_terrain()[0]), [2, 1]);
}

#[test]
fn a_fault_in_a_locale_is_given_with_its_line() {
    for (text, problem) in [
        ("msgid \"a\"\nmsgstr \"b", "8: the text lacks its closing quote"),
        ("msgid \"a\"\nmsgstr \"b \"c\"\"", "8: more follows the closing quote"),
        ("msgid \"a\"\nmsgstr “b”", "8: a text stands in straight quotes"),
        ("msgid \"a\"\nmsgstr \"c:\\d\"", "8: `\\d` is no escape"),
        ("msgid \"a\"\nmsgid \"b\"\nmsgstr \"\"", "7: this `msgid` has no `msgstr`"),
        ("msgstr \"a\"", "7: this `msgstr` has no `msgid`"),
        ("<<<<<<< HEAD", "7: a line starts with `msgid`"),
        ("msgctxt \"pet\"\nmsgid \"a\"\nmsgstr \"b\"", "7: a text is found by its words alone"),
        ("msgid \"a\"\nmsgid_plural \"as\"\nmsgstr[0] \"b\"", "7: plural forms are not supported"),
        ("msgid \"Dog\"\nmsgstr \"Hund\"", "8: \"Dog\" is also translated at line 2"),
        ("msgid \"a {0}\"\nmsgstr \"b\"", "8: the translation of \"a {0}\" lacks the placeholder {0}"),
        ("msgid \"a\"\nmsgstr \"b {n}\"", "8: \"a\" has no placeholder {n}"),
    ] {
        assert_problems(german(format!("{CLEAN}\n{text}")), &[format!("locales/de.po:{problem}")]);
    }
    assert_problems(german(b"msgid \"a\"\nmsgstr \"\xfc\""), &["locales/de.po:2: the text is neither UTF-8"]);
}

#[test]
fn a_locale_that_would_not_be_found_is_named() {
    for (path, cause) in [
        ("locales/german.po", "its name must be a language's tag"),
        ("locales/fr/game.po", "its name must be a language's tag"),
        ("locales/de_.po.txt", "it looks like content, and is not read: its name must end in .po"),
        ("content/fr.po", "it looks like content, and is not read: a locale is locales/LANGUAGE.po"),
        ("locales/de_ch.po", "another file is for `de-CH` too"),
    ] {
        let files = ["locales/de-CH.po", path].map(|path| (path, CLEAN.as_bytes()));
        assert_problems(with(&files), &[format!("{path}: {cause}")]);
    }
}
