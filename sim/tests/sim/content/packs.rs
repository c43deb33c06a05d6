//! Packs, and the clients' part of the content.

use std::sync::Arc;

use serde_json::json;
use throng_sim::{Assets, Game, Plugins, Sim};

use super::{BASE, YARD, assert_problems, base, game, plugins, problems, toml, with};
use crate::host::stock;

fn unpack(bytes: &[u8]) -> Assets {
    Assets::from_pack("game.pack", bytes)
}

#[test]
fn the_stock_game_plays_the_same_from_a_pack() {
    let written = Game::load(Plugins::stock(), stock()).unwrap();
    let pack = written.pack().unwrap();
    let packed = Game::load(Plugins::stock(), unpack(&pack)).unwrap();
    assert!(packed.pack().unwrap() == pack);
    assert_eq!(packed.client_content().hash(), written.client_content().hash());
    for map in written.map_names() {
        let mut one = Sim::new(&written, map, 5).unwrap();
        // A snapshot is refused by a game whose content or terrain differs.
        let mut other = Sim::restore(&packed, &one.snapshot()).unwrap();
        (0..30).for_each(|_| drop((one.tick(&[]), other.tick(&[]))));
        assert_eq!(one.hash(), other.hash());
    }
}

#[test]
fn a_pack_does_not_depend_on_files_order_or_comments() {
    let (first, second) = BASE.split_at(BASE.find("[spell.bite]").unwrap());
    let files = [
        ("content/z.toml", format!("# Moved.\n{first}")),
        ("content/a/b.toml", second.into()),
        ("maps/yard.obj", YARD.into()),
    ];
    let moved = Assets::from_files(files.map(|(path, text)| (path.to_owned(), text)));
    assert!(game(moved).pack().unwrap() == game(base()).pack().unwrap());
}

#[test]
fn a_pack_of_version_1_still_reads() {
    let packed = game(unpack(include_bytes!("version-1.pack")));
    assert_eq!(packed.show("spell.bite"), game(base()).show("spell.bite"));
    assert!(packed.terrain("yard").unwrap().walkable_area() > 1400.0);
}

#[test]
fn a_pack_without_terrain_borrows_one() {
    let written = game(base());
    let terrain = written.terrain("yard").unwrap();
    let mut assets = unpack(&written.pack_without_terrain());
    assert_problems(assets.clone(), &["game.pack: map.yard.mesh: maps/yard.obj: the pack has no terrain"]);
    assets.insert_terrain("yard", terrain.clone());
    let reloaded = game(assets).reload(unpack(&game(toml("[school.ice]")).pack_without_terrain())).unwrap();
    assert!(
        reloaded.show("school.ice").is_some() && Arc::ptr_eq(&reloaded.terrain("yard").unwrap(), &terrain)
    );
}

#[test]
fn terrain_is_baked_again_only_if_its_mesh_or_its_settings_change() {
    let first = game(toml("[map.twin]\nextends = 'yard'\nplayer_limit = 5"));
    let shares = |game: &Game| Arc::ptr_eq(&game.terrain("yard").unwrap(), &first.terrain("twin").unwrap());
    assert!(shares(&first) && shares(&first.reload(toml("[school.ice]")).unwrap()));
    assert!(!shares(&first.reload(with(&[("maps/yard.obj", YARD.replace("20", "21").as_bytes())])).unwrap()));
    let (mut folder, mut pack) = (base(), unpack(&first.pack().unwrap()));
    [&mut folder, &mut pack].into_iter().for_each(|assets| assets.set("map.yard.agent.radius=2"));
    assert!(!shares(&first.reload(folder).unwrap()));
    assert!(problems(pack)[0].contains("no terrain of it with this scale, up and agent"));
}

#[test]
fn a_cut_damaged_newer_or_foreign_pack_is_named() {
    let pack = game(base()).pack().unwrap();
    for length in 2..pack.len() {
        assert_problems(unpack(&pack[..length]), &["game.pack: the pack is cut short"]);
    }
    for index in 20..pack.len() {
        let mut damaged = pack.clone();
        damaged[index] ^= 0x10;
        assert_problems(unpack(&damaged), &["game.pack: the pack is damaged"]);
    }
    assert_problems(unpack(&[&pack[..], b"\n"].concat()), &["game.pack: the pack is damaged"]);
    assert_problems(
        unpack(&[&[4], &pack[1..]].concat()),
        &["game.pack: it is a pack of version 4, and this build reads up to version 3"],
    );
    assert_problems(unpack(BASE.as_bytes()), &["game.pack: it is neither a folder of assets nor a pack"]);
    assert_problems(unpack(b""), &["game.pack: it is neither"]);
    let foreign = Game::load(Plugins::default(), unpack(&pack)).err().unwrap().to_string();
    assert!(foreign.contains("the kind `mob`, which these rules lack"), "{foreign}");
}

#[test]
fn a_malformed_pack_with_a_right_checksum_never_panics() {
    let (pack, mut random) = (game(base()).pack_without_terrain(), fastrand::Rng::with_seed(4));
    let refused = (0..3000).filter(|_| {
        let mut bytes = pack[..pack.len() - 8].to_vec();
        let index = random.usize(20..bytes.len());
        bytes[index] = if random.bool() { random.u8(..9) } else { random.u8(..) };
        bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
        Game::load(plugins(), unpack(&bytes)).is_err()
    });
    assert!(refused.count() > 2500);
}

#[test]
fn clients_get_public_fields_and_no_secrets() {
    let text = "[mob.beast]\nabstract = true\nname = 'Beast'\n[mob.wolf]\nextends = 'dog'\n[spawn.lair]\nmap = 'yard'\nmob = 'wolf'";
    let mut assets = toml(text);
    assets.insert("scripts/boss.rhai", "1");
    let loaded = game(assets.clone());
    let expected = json!({ "version": 1, "resources": {
        "realm": { "default": { "starting_map": "yard", "avatar": "nobody" } },
        "map": { "yard": {} },
        "mob": { "dog": { "name": "Dog" }, "wolf": { "name": "Dog" } },
        "spell": {
            "strike": { "range": 3, "damage": { "school": "physical", "min": 12, "max": 18 } },
            "bite": { "range": 2, "damage": { "school": "physical", "min": 3, "max": 18 } },
        },
    }});
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(loaded.client_content().json()).unwrap(),
        expected
    );

    let hash = loaded.client_content().hash();
    assets.set("mob.dog.health=1");
    assert_eq!((game(assets.clone()).client_content().hash(), hash.len()), (hash, 64));
    assets.set("mob.dog.name=Rex");
    assert_ne!(game(assets).client_content().hash(), hash);
}
