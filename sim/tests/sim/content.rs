//! Files as designers write them, and what they are told when those are wrong.

use throng_sim::{Assets, Game, Plugins, Sim, limits::CONTENT_FILE_BYTES};

use crate::host::{Host, stock};

fn load(bytes: impl Into<Vec<u8>>) -> Result<Game, String> {
    let mut assets = stock();
    assets.insert("content/new.toml", bytes);
    Game::load(Plugins::stock(), assets).map_err(|error| error.to_string())
}

#[test]
fn a_resource_inherits_through_a_chain_and_overrides_deeply() {
    let game = load("[spell.maul]\nextends = 'bite'\ndamage.max = 60").unwrap();
    let expected = "range = 2\ncooldown = 1.5\ndamage = { school = 'physical', min = 3, max = 60 }";
    assert_eq!(game.show("spell.maul"), Some(&expected.parse().unwrap()));
    assert_eq!(game.resource_count(), load("").unwrap().resource_count() + 1);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "# Wölfe\n[mob.\"вовк\"]\nextends = \"dog\"\nname = \"Wölfchen 狼\"\n";
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let expected = load(clean).unwrap().show("mob.вовк").cloned();
    assert_eq!(expected.as_ref().unwrap()["name"].as_str(), Some("Wölfchen 狼"));
    for bytes in [
        marked.clone().into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().into(),
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        wide(clean, u16::to_le_bytes),
    ] {
        assert_eq!(load(bytes).unwrap().show("mob.вовк").cloned(), expected);
    }
}

#[test]
fn a_broken_file_is_named_with_the_line_and_the_cause() {
    let cases: &[(&[u8], &str)] = &[
        (b"\n[mob.a]\nhealth = = 3", "3: "),
        (b"[mob.a]\nextends = 'dog'\nname = 'W\xf6lfchen'", "3: the text is neither UTF-8 nor UTF-16"),
        (b"\n[mobs.a]", "2: there is no kind of resource called `mobs`; did you mean `mob`?"),
        (b"[mob]\nhealth = 3", "2: mob.health: a resource is a table, such as [mob.NAME]"),
        (b"\n\n[mob.dog]", "3: mob.dog: it is also defined in content/creatures.toml"),
        (
            b"[mob.a]\nextends = 'dgo'",
            "2: mob.a.extends: there is no `dgo` of this kind; did you mean `dog`?",
        ),
        (
            b"[mob.a]\nextends = 'b'\n[mob.b]\nextends = 'a'",
            "2: mob.a.extends: it goes round in a circle: a -> b -> a",
        ),
        (b"[mob.a]\nextends = 'dog'\n\nhelth = 3", "4: mob.a.helth: unknown field `helth`"),
        (b"[mob.a]\nextends = 'dog'\nhealth = 'lots'", "3: mob.a.health: invalid type: string \"lots\""),
        (b"[mob.a]\nextends = 'dog'\nspeed = nan", "3: mob.a.speed: it is NaN, and must be from 0 to 40"),
        (b"\n[spell.a]\nrange = 1", "2: spell.a: missing field `cooldown`"),
        (b"[mob.a]\nextends = 'dog'\nspells = [\n'bite',\n3]", "5: mob.a.spells.1: invalid type: integer"),
        (
            b"[mob.a]\nextends = 'dog'\nspells = ['bight']",
            "3: mob.a.spells: there is no spell called `bight`",
        ),
        (
            b"[mob.a]\nextends = 'dog'\nresistances.fier = 1",
            "3: mob.a.resistances: there is no school called `fier`; did",
        ),
        (
            b"[spell.a]\nextends = 'bite'\nrange = 51",
            "3: spell.a.range: it passes the interaction_range of map.",
        ),
        (
            b"[map.a]\nextends = 'plaza'\ncell_size = 54",
            "3: map.a.cell_size: it must exceed interaction_range plus",
        ),
        (b"[map.a]\nmesh = 'maps/nowhere.obj'", "2: map.a.mesh: there is no file maps/nowhere.obj"),
        (b"[map.a]\nextends = 'plaza'\nscale = 0", "3: map.a.scale: it is 0"),
        (b"[map.a]\nextends = 'plaza'\nagent.radius = -1", "3: map.a.agent: "),
        (b"[map.a]\nextends = 'plaza'\ninner_radius = 0", "3: map.a.inner_radius: it is 0"),
        (b"\n[realm.defualt]\nextends = 'default'", "2: realm.defualt: a game has one realm"),
    ];
    for (text, message) in cases {
        let error = load(*text).err().unwrap_or_else(|| panic!("no error, but {message}"));
        assert!(error.starts_with(&format!("content/new.toml:{message}")), "{error}");
    }
}

#[test]
fn all_problems_come_at_once_and_an_inherited_one_where_it_is_written() {
    let error =
        load("[mob.a]\nextends = 'dog'\nspeed = 99\n[mob.b]\nextends = 'a'\nhealth = 0").err().unwrap();
    let lines: Vec<_> = error.lines().map(|line| line.split(": it is").next().unwrap()).collect();
    assert_eq!(
        lines,
        [
            "content/new.toml:3: mob.a.speed",
            "content/new.toml:3: mob.b.speed",
            "content/new.toml:6: mob.b.health"
        ]
    );
}

#[test]
fn what_does_not_fit_the_terrain_is_named_when_the_map_is_baked() {
    for (text, message) in [
        ("[map.a]\nextends = 'plaza'\nentry = [0, 50, 0]", "3: map.a.entry: [0, 50, 0] is not within 3 m"),
        ("[map.a]\nextends = 'plaza'\nouter_radius = 91", "3: map.a.outer_radius: outer_radius is 91"),
        (
            "[spawn.a]\nextends = 'north_pack'\nmap = 'a'\nat = [99, 0, 0]\n[map.a]\nextends = 'plaza'",
            "4: spawn.a.at: ",
        ),
    ] {
        let error = Sim::new(&load(text).unwrap(), "a", 0).err().unwrap().to_string();
        assert!(error.starts_with(&format!("content/new.toml:{message}")), "{error}");
    }
}

#[test]
fn deep_nesting_and_long_ancestry_are_refused() {
    let nested = format!("[mob.a]\nname = {}", "[".repeat(100_000));
    assert!(load(nested).err().unwrap().starts_with("content/new.toml:2: "));
    let chain: String = (0..2000).map(|n| format!("[mob.m{n}]\nextends = 'm{}'\n", n + 1)).collect();
    assert!(load(chain + "[mob.m2000]\nextends = 'dog'").err().unwrap().contains("more than 32 ancestors"));
}

#[test]
fn a_folder_loads_and_its_faults_carry_its_path() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, bytes: &[u8]| {
        std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), bytes).unwrap();
    };
    let open = || Assets::open(folder.path()).and_then(|assets| Game::load(Plugins::stock(), assets));
    let fails_in = |path: &str, cause: &str| {
        let error = open().err().unwrap().to_string();
        assert!(
            error.starts_with(folder.path().join(path).to_str().unwrap()) && error.contains(cause),
            "{error}"
        );
    };
    fails_in("content", "");
    throng_assets::files().iter().for_each(|(path, bytes)| write(path, bytes));
    write("content/pack/._more.toml", b"\0\x05\x16\x07");
    write("content/pack/More.TOML", b"[mob.wolf]\nextends = 'dog'");
    assert!(open().unwrap().show("mob.wolf").is_some());

    write("maps/plaza.obj", b"v 0 0 0\nf 1 2 3\n");
    fails_in("maps/plaza.obj", "line 2");
    std::fs::File::create(folder.path().join("content/huge.toml"))
        .unwrap()
        .set_len(CONTENT_FILE_BYTES + 1)
        .unwrap();
    fails_in("content/huge.toml", "the limit is");
}

#[test]
fn any_mesh_can_be_the_starting_map_with_dogs_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let mesh = folder.path().join("my level.obj");
    std::fs::write(&mesh, "v 500 7 500\nv 500 7 540\nv 540 7 540\nv 540 7 500\nf 1 2 3 4\n").unwrap();
    let mut assets = stock();
    assets.start_on(&mesh);
    let game = Game::load(Plugins::stock(), assets).unwrap();
    let mut host = Host::on(game.clone(), game.starting_map(), 1);
    let avatar = host.try_join(|_| ()).unwrap();
    assert_eq!((host.position(avatar).y, host.of_kind("mob.dog").len()), (7.0, 8));
}
