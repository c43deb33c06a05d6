//! TOML files, folders and inheritance.

use throng_sim::{Assets, Game, Key, limits::CONTENT_FILE_BYTES};

use super::{BASE, Mob, YARD, assert_problems, assert_shows, base, game, plugins, problems, toml, with};
use crate::host::{Host, stock};

#[test]
fn a_resource_inherits_through_a_chain_and_overrides_deeply() {
    let loaded = game(toml("[spell.maul]\nextends = 'spell.bite'\ndamage.max = 60\neffects = []"));
    assert_shows(
        &loaded,
        "spell.maul",
        "range = 2\ndamage = { school = 'physical', min = 3, max = 60 }\neffects = []",
    );
    assert_eq!(loaded.resource_count(), game(base()).resource_count() + 1);
}

#[test]
fn an_abstract_prototype_may_be_incomplete_and_is_no_resource() {
    let text = "[mob.beast]\nabstract = true\nspeed = 7\n[mob.wolf]\nextends = 'beast'\nhealth = 9\n";
    let loaded = game(toml(text));
    let content = loaded.content();
    assert_shows(&loaded, "mob.wolf", "speed = 7\nhealth = 9");
    assert!(content.get(Key::<Mob>::new("wolf")).is_some_and(|wolf| wolf.speed == 7.0));
    assert!(content.get(Key::<Mob>::new("beast")).is_none() && !content.contains("mob", "beast"));
    assert_eq!(
        (content.all::<Mob>().count(), loaded.resource_count()),
        (2, game(base()).resource_count() + 1)
    );

    let spawned = format!("{text}[spawn.a]\nmap = 'yard'\nmob = 'beast'");
    assert_problems(toml(&spawned), &["content/new.toml:9: spawn.a.mob: the mob `beast` is abstract"]);
    assert_problems(
        toml("[mob.unused]\nabstract = true\nsped = 7"),
        &["content/new.toml:3: mob.unused.sped: "],
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "# Wölfe\n[mob.\"вовк й\"]\nextends = \"dog\"\nname = \"Wölfchen 狼\"\n";
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let expected = game(toml(clean)).show("mob.вовк й");
    assert_eq!(expected.as_ref().unwrap()["name"].as_str(), Some("Wölfchen 狼"));
    for bytes in [
        marked.clone().into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().into(),
        clean.replace('ö', "o\u{308}").replace('й', "и\u{306}").into(),
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
    ] {
        assert_eq!(game(with(&[("content/new.toml", &bytes)])).show("mob.вовк й"), expected);
    }
    let unmarked = with(&[("content/new.toml", &wide(clean, u16::to_le_bytes))]);
    assert_problems(
        unmarked,
        &["content/new.toml:1: the text has zero bytes, as UTF-32 has, and UTF-16 without"],
    );
    let legacy = with(&[("content/new.toml", b"[mob.a]\nextends = 'dog'\nname = 'W\xf6lfchen'")]);
    assert_problems(legacy, &["content/new.toml:3: the text is neither UTF-8 nor UTF-16"]);
}

#[test]
fn a_long_file_means_what_a_short_one_would() {
    let mobs: String =
        (0..4000).map(|n| format!("[mob.m{n}]\nextends = 'dog'\nhealth = {}\n", n + 1)).collect();
    assert_problems(toml(&format!("{mobs}speed = 99")), &["content/new.toml:12001: mob.m3999.speed: "]);
    assert_problems(toml(&format!("{mobs}[mob.m0]")), &["content/new.toml:12001: `m0` is defined twice"]);
    let continued = game(toml(&format!("{mobs}[mob.m0.resistances]\nfire = 5")));
    assert_eq!(continued.show("mob.m0").unwrap()["resistances"]["fire"].as_integer(), Some(5));
    let quoted = game(toml(&format!("[mob.a]\nextends = 'dog'\nname = \"\"\"\n{mobs}\"\"\"")));
    assert_eq!(
        (quoted.show("mob.a").unwrap()["name"].as_str(), quoted.show("mob.m3999")),
        (Some(&*mobs), None)
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let first = |text: &str| problems(toml(text)).remove(0);
    let nested =
        |levels| format!("[mob.a]\nname = {}{}\nextends = 'dog'", "[".repeat(levels), "]".repeat(levels));
    assert!(first(&nested(100_000)).starts_with("content/new.toml:2: it nests deeper than the limit of 32"));
    assert!(first(&nested(32)).contains("nest deeper than the limit of 32"));
    assert!(first(&nested(31)).contains("it is a list, and must be text"));
    assert!(first(&format!("[mob.a{}]", ".b".repeat(100_000))).contains("deeper than the limit of 32"));

    let chain = |last: usize| {
        let links: String = (0..last).map(|n| format!("[mob.m{n}]\nextends = 'm{}'\n", n + 1)).collect();
        format!("{links}[mob.m{last}]\nextends = 'dog'")
    };
    assert_eq!(problems(toml(&chain(31))), [""; 0]);
    assert_problems(toml(&chain(32)), &["content/new.toml:2: mob.m0.extends: it has more than 32 ancestors"]);
    assert!(first(&chain(5000)).contains("more than 32 ancestors"));

    let large = format!("[mob.a]\nextends = 'dog'\nname = '{}'", "a".repeat(1 << 20));
    assert!(first(&large).contains("and the limit is 1048576"));
    let many: String = (0..3000).map(|n| format!("[mob.m{n}]\nextends = 'dog'\nhealth = 0\n")).collect();
    let error = Game::load(plugins(), toml(&many)).err().unwrap();
    assert!(error.problems().len() == 1000 && error.to_string().ends_with("mend these first"));
}

#[test]
fn a_folder_loads_and_its_faults_carry_its_path() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, bytes: &[u8]| {
        std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), bytes).unwrap();
    };
    let open = || Assets::open(folder.path()).and_then(|assets| Game::load(plugins(), assets));
    let fails_in = |path: &str, cause: &str| {
        let error = open().err().unwrap().to_string();
        assert!(
            error.starts_with(folder.path().join(path).to_str().unwrap()) && error.contains(cause),
            "{error}"
        );
    };
    fails_in("content", "");
    write("content/base.toml", BASE.as_bytes());
    write("maps/yard.obj", YARD.as_bytes());
    write("content/pack/._more.toml", b"\0\x05\x16\x07");
    write("content/pack/~$mobs.csv", b"\x05owner\xff");
    write("content/pack/~$mobs.xlsx", b"\x05owner\xff");
    write("content/pack/More.TOML", b"[mob.wolf]\nextends = 'dog'");
    write("scripts/boss/lich.rhai", b"1\r\n");
    assert!(open().unwrap().show("mob.wolf").is_some());
    assert_shows(&open().unwrap(), "script.boss/lich", "file = 'scripts/boss/lich.rhai'\nsource = \"1\\n\"");

    write("content/wolves.txt", b"[mob.grey]\nextends = 'dog'");
    fails_in("content/wolves.txt", "it looks like content");
    write("content/wolves.txt", b"More wolves, some day");
    write("maps/yard.obj", b"v 0 0 0\nf 1 2 3\n");
    fails_in("maps/yard.obj", "line 2");
    let huge = std::fs::File::create(folder.path().join("content/huge.toml")).unwrap();
    huge.set_len(CONTENT_FILE_BYTES + 1).unwrap();
    fails_in("content/huge.toml", "the limit is");
    huge.set_len(0).unwrap();
    for n in 0..17 {
        std::fs::File::create(folder.path().join(format!("content/{n}.csv")))
            .unwrap()
            .set_len(CONTENT_FILE_BYTES)
            .unwrap();
    }
    fails_in("content", "the content passes the limit");
}

#[test]
fn a_file_that_looks_like_content_and_is_not_read_is_named() {
    for (path, text, fix) in [
        ("content/wolves.toml.txt", "", "its name must end in .toml"),
        ("content/a/Mobs.CSV.txt", "", "its name must end in .csv"),
        ("content/wolves.toml copy", "", "its name must end in .toml"),
        ("content/mobs.xls", "", "save it as .xlsx or .ods"),
        ("content/mobs.json", "", "content is .toml, .csv"),
        ("content/boss.rhai", "", "a script is scripts/NAME.rhai"),
        ("scripts/boss.rhai.txt", "", "its name must end in .rhai"),
        ("scripts/boss.RHAI", "", "its name must end in .rhai"),
        ("content/wolves.tmol", "# Grey\n[mob.wolf]", "its name must end in .toml"),
        ("content/wolves", "mob.wolf.extends = 'dog'", "its name must end in .toml"),
        ("content/mobs.txt", "id\thealth\nwolf\t5", "its name must end in .csv or .tsv"),
    ] {
        let expected = format!("{path}: it looks like content, and is not read: {fix}");
        assert_problems(with(&[(path, text.as_bytes())]), &[expected]);
        assert!(Assets::is_source(path.as_ref()), "{path}");
    }
    for path in [
        "content/README.md",
        "content/notes.txt",
        "content/wolf.png",
        "content/schema.json",
        "content/base.toml.bak",
        "content/base.toml~",
        "content/mobs.csv.meta",
        "content/~$mobs.xlsx",
        "content/.~lock.mobs.ods#",
        "scripts/export.py",
        "roles/host.toml",
    ] {
        assert_eq!(
            problems(with(&[(path, b"Each mob has a name, and some health.\n[mob.wolf]")])),
            [""; 0],
            "{path}"
        );
    }
}

#[test]
fn any_mesh_can_be_the_starting_map_with_dogs_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let mesh = folder.path().join("my level.obj");
    std::fs::write(&mesh, "v 500 7 500\nv 500 7 540\nv 540 7 540\nv 540 7 500\nf 1 2 3 4\n").unwrap();
    let mut assets = stock();
    assets.start_on(&mesh);
    let game = Game::load(throng_sim::Plugins::stock(), assets).unwrap();
    let mut host = Host::on(game.clone(), game.starting_map(), 1);
    let avatar = host.try_join(|_| ()).unwrap();
    assert_eq!((host.position(avatar).y, host.of_kind("mob.dog").len()), (7.0, 8));
}
