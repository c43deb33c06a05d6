//! Resources from the nodes of a glTF file.

use serde_json::{Value, json};
use throng_sim::Assets;

use super::{assert_problems, assert_shows, game, toml};

/// A floor of 40 m square under these nodes. Mesh 0 is a square of 2 m.
fn level(nodes: Value, content: &str) -> Assets {
    let corners = [[-1.0_f32, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [1.0, 0.0, 1.0]];
    let mut nodes = nodes.as_array().unwrap().clone();
    nodes.push(json!({ "name": "floor", "mesh": 0, "scale": [20, 1, 20] }));
    let document = json!({
        "asset": { "version": "2.0" },
        "nodes": nodes,
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "buffers": [{ "uri": "cave.bin", "byteLength": 48 }],
    });
    let mut assets = toml(&format!("[map.cave]\nmesh = 'maps/cave.gltf'\n{content}"));
    assets.insert("maps/cave.gltf", document.to_string());
    assets.insert(
        "maps/cave.bin",
        corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(),
    );
    assets
}

#[test]
fn a_scene_that_blender_exported_gives_its_resources() {
    let mut assets = toml("[map.cave]\nmesh = 'maps/cave.glb'");
    assets.insert("maps/cave.glb", include_bytes!("blender.glb"));
    let loaded = game(assets);
    let pack = "map = 'cave'\nmob = 'dog'\ncount = 3\nradius = 2.1\nonce = false\nroute = 'wall'";
    assert_shows(&loaded, "spawn.pack", &format!("{pack}\nat = [4, 0, -5]"));
    assert_shows(&loaded, "spawn.pack.001", &format!("{pack}\nat = [-4, 0, -5]"));
    assert_shows(&loaded, "route.wall", "map = 'cave'\npoints = [[1, 0, 9], [9, 0, 9], [9, 0, 1]]");
    // The second spawn is a cube, which is no part of the terrain.
    assert_eq!(loaded.terrain("cave").unwrap().bounds()[1].y, 0.0);
}

#[test]
fn nodes_as_godot_names_them_count_unless_they_are_scenery() {
    let loaded = game(level(
        json!([
            { "name": "spawn_north_pack", "translation": [1, 0, 2], "extras": { "mob": "dog", "count": 1.0, "once": true } },
            { "name": "route_wall_2", "translation": [2, 0, 0] },
            { "name": "route_wall_10", "translation": [10, 0, 0] },
            { "name": "route_wall_1", "translation": [1, 0, 0] },
            { "name": "spawn_platform", "children": [5] },
            { "name": "spawn_platform_top", "mesh": 0, "translation": [0, 5, 0] },
            { "name": "Plane.001", "extras": { "anything": 1 } },
        ]),
        "",
    ));
    assert_shows(
        &loaded,
        "spawn.north_pack",
        "map = 'cave'\nmob = 'dog'\ncount = 1\nonce = true\nat = [1, 0, 2]",
    );
    assert_shows(&loaded, "route.wall", "map = 'cave'\npoints = [[1, 0, 0], [2, 0, 0], [10, 0, 0]]");
    let (terrain, placed) = loaded.layout("cave").unwrap();
    assert_eq!(
        (terrain.bounds()[1].y, placed),
        (5.0, vec!["route.wall".to_owned(), "spawn.north_pack".to_owned()])
    );
}

#[test]
fn a_marker_follows_its_parents_and_the_maps_scale_and_inherits_like_any_resource() {
    let nodes = json!([
        { "name": "room", "translation": [4, 0, 0], "rotation": [0, 1, 0, 0], "children": [1] },
        { "name": "spawn.a", "translation": [1, 0, 3], "extras": { "extends": "pack", "radius": "1,5", "once": 0, "route": "", "_RNA_UI": {} } },
    ]);
    let mut assets =
        level(nodes, "scale = 2\n[spawn.pack]\nabstract = true\nmob = 'dog'\n[spawn.b]\nextends = 'a'");
    assets.set("spawn.a.count=4");
    let expected = "map = 'cave'\nmob = 'dog'\ncount = 4\nradius = 1.5\nonce = false\nat = [6, 0, -6]";
    let packed = game(Assets::from_pack("game.pack", game(assets.clone()).pack().unwrap()));
    [game(assets), packed].iter().for_each(|loaded| assert_shows(loaded, "spawn.b", expected));
}

#[test]
fn a_marker_exists_where_its_author_sees_it() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let dog = json!({ "mob": "dog" });
    let nodes = json!([
        { "name": "drafts-noimp", "children": [1] },
        { "name": "spawn.draft", "extras": dog },
        { "name": "old", "extensions": hidden, "children": [3, 4] },
        { "name": "spawn.old", "extras": dog, "children": [5] },
        { "name": "spwan.older", "extras": dog },
        { "name": "model-col", "mesh": 0, "translation": [0, 5, 0] },
        { "name": "Bushes", "mesh": 0, "translation": [0, 2, 0], "children": [7] },
        { "name": "spawn.ambush", "translation": [3, -2, 0], "extras": dog },
        { "name": "route.wall", "children": [9, 10, 11, 12] },
        { "name": "1", "translation": [1, 0, 0] },
        { "name": "2", "translation": [2, 0, 0], "extensions": hidden },
        { "name": "3-noimp", "translation": [3, 0, 0] },
        { "name": "4", "translation": [4, 0, 0] },
    ]);
    let loaded = game(level(nodes, "exclude = ['bush*']"));
    for loaded in [game(Assets::from_pack("game.pack", loaded.pack().unwrap())), loaded] {
        let (terrain, placed) = loaded.layout("cave").unwrap();
        assert_eq!(placed, ["route.wall", "spawn.ambush"]);
        assert_eq!(terrain.bounds()[1].y, 0.0);
        assert_shows(&loaded, "route.wall", "map = 'cave'\npoints = [[1, 0, 0], [4, 0, 0]]");
    }
}

#[test]
fn maps_that_exclude_different_scenery_have_different_terrain() {
    let nodes = json!([{ "name": "Awning", "mesh": 0, "translation": [0, 5, 0] }]);
    let loaded = game(level(nodes, "[map.open]\nextends = 'cave'\nexclude = ['Awning']"));
    for loaded in [game(Assets::from_pack("game.pack", loaded.pack().unwrap())), loaded] {
        assert_eq!(["cave", "open"].map(|map| loaded.terrain(map).unwrap().bounds()[1].y), [5.0, 0.0]);
    }
}

#[test]
fn a_marker_whose_objects_became_instances_is_refused() {
    let instances = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    let nodes =
        json!([{ "name": "spawn.a", "mesh": 0, "extensions": instances, "extras": { "mob": "dog" } }]);
    assert_problems(level(nodes, ""), &["maps/cave.gltf: spawn.a: EXT_mesh_gpu_instancing"]);
}

#[test]
fn markers_belong_to_one_of_the_maps_that_share_a_mesh() {
    let nodes = || json!([{ "name": "spawn.a", "extras": { "mob": "dog" } }]);
    for other in ["extends = 'cave'", "mesh = 'maps/cave.gltf'\nmarkers = false"] {
        assert_eq!(
            game(level(nodes(), &format!("[map.other]\n{other}"))).show("spawn.a").unwrap()["map"].as_str(),
            Some("cave")
        );
    }
    let twice = level(nodes(), "[map.other]\nmesh = 'maps/cave.gltf'");
    assert_problems(twice, &["content/new.toml:4: map.other.mesh: its markers are those of map.cave"]);
}

#[test]
fn a_wrong_marker_is_named_with_its_file() {
    let nodes = json!([
        { "name": "spawn.a", "extras": { "mob": "dog", "cuont": 3, "radius": "wide" } },
        { "name": "spawn.aa", "extras": { "mob": "dgo" } },
        { "name": "spawn.b" },
        { "name": "spawn.c", "extras": { "mob": "dog" } },
        { "name": "spwan.d", "extras": { "mob": "dog" } },
        { "name": "mob.dog", "extras": { "count": 2 } },
    ]);
    let expected = [
        "spawn.a.cuont: there is no field `cuont`; did you mean `count`?",
        "spawn.a.radius: \"wide\" is not a number",
        "spawn.aa.mob: there is no mob called `dgo`; did you mean `dog`?",
        "spawn.b: the field `mob` is missing",
        "spawn.c: it is also defined at content/new.toml:3",
        "the node `mob.dog`: `mob` is no kind that has a place",
        "the node `spwan.d`: `spwan` is no kind that has a place; did you mean `spawn`?",
    ];
    assert_problems(
        level(nodes, "[spawn.c]\nmap = 'cave'\nmob = 'dog'"),
        &expected.map(|it| format!("maps/cave.gltf: {it}")),
    );
    let astray = json!([{ "name": "spawn.a", "translation": [0, 9, 0], "extras": { "mob": "dog" } }]);
    assert_problems(level(astray, ""), &["maps/cave.gltf: spawn.a.at: [0, 9, 0] is not within 3 m"]);
}

#[test]
fn a_mesh_that_cannot_be_read_does_not_make_references_to_its_markers_wrong() {
    let mut assets = level(json!([]), "[spawn.a]\nmap = 'cave'\nmob = 'dog'\nroute = 'wall'");
    assert_problems(assets.clone(), &["content/new.toml:6: spawn.a.route: there is no route called `wall`"]);
    assets.insert("maps/cave.gltf", "{");
    assert_problems(assets, &["maps/cave.gltf: its JSON is broken"]);
}

#[test]
fn a_door_water_and_a_lift_come_from_marked_nodes_and_scenery_of_those_names_stays_scenery() {
    let quarter = [0.0, std::f32::consts::FRAC_1_SQRT_2, 0.0, std::f32::consts::FRAC_1_SQRT_2];
    let nodes = json!([
        { "name": "door.gate", "mesh": 0, "translation": [1, 2, 3], "scale": [2, 2, 0.25], "rotation": quarter, "extras": { "marker": 1, "returns": 5 } },
        { "name": "water_pond", "translation": [9, 0, 9], "scale": [3, 1, 4], "extras": { "marker": true } },
        { "name": "lift.cage", "children": [3, 4], "extras": { "marker": "yes", "size": "3;3" } },
        { "name": "stop.1", "translation": [-5, 0, 0] },
        { "name": "stop.2", "translation": [-5, 6, 0] },
        { "name": "door.001", "mesh": 0, "translation": [0, 7, 0] },
        { "name": "door.hinge", "extras": { "angle": 90 } },
        { "name": "pool.light", "extras": { "watts": 60 } },
        { "name": "zone.hall", "extras": { "marker": 0 } },
    ]);
    let content = "[realm.default]\nstarting_map = 'cave'\navatar = 'hero'\n[faction.people]\n\
                   [avatar.hero]\nfaction = 'people'\nhealth = 1\nspeed = 1\nrespawn = 1";
    let mut assets = level(nodes, "");
    assets.insert("content/base.toml", content);
    let loaded = throng_sim::Game::load(throng_sim::Plugins::stock(), assets)
        .unwrap_or_else(|error| panic!("{error}"));
    assert_shows(
        &loaded,
        "door.gate",
        "map = 'cave'\nat = [1, 0, 3]\nsize = [4, 4, 0.5]\nangle = 90\nreturns = 5",
    );
    assert_shows(&loaded, "water.pond", "map = 'cave'\nat = [9, -1, 9]\nsize = [6, 2, 8]\nangle = 0");
    assert_shows(&loaded, "lift.cage", "map = 'cave'\npoints = [[-5, 0, 0], [-5, 6, 0]]\nsize = [3, 3]");
    let (terrain, placed) = loaded.layout("cave").unwrap();
    assert_eq!((terrain.bounds()[1].y, placed.join(" ")), (7.0, "door.gate lift.cage water.pond".into()));
}
