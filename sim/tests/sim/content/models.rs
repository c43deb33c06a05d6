//! The levels and models that players download: what is in them, and what must not be.

use serde_json::{Value, json};
use throng_sim::{Assets, Game, Plugins};
use throng_terrain::{ImportOptions, Mesh};

use crate::host::stock;

const PNG: &[u8] = b"\x89PNG a picture";
/// The first coordinate of the second mesh, which only the server may know.
const SECRET: f32 = 7.654_321;

/// A textured floor as mesh 0, a triangle as mesh 1, and clips that move node 0.
fn gltf(nodes: Value, clips: &[&str]) -> Value {
    let clip = |name: &&str| {
        let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "translation" } });
        json!({ "name": name, "channels": [channel], "samplers": [{ "input": 2, "output": 3 + name.len() % 2 }] })
    };
    let accessor = |view: usize, count: usize, kind: &str| json!({ "bufferView": view, "count": count, "type": kind, "componentType": 5126 });
    json!({
        "asset": { "version": "2.0", "extras": { "note": "classified" } },
        "scenes": [{ "nodes": Vec::from_iter(0..nodes.as_array().unwrap().len()) }],
        "nodes": nodes,
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] },
            { "name": "classified", "primitives": [{ "attributes": { "POSITION": 1 } }] },
        ],
        "materials": [{ "extras": "classified", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "../textures/old%20wood.png" }],
        "animations": Vec::from_iter(clips.iter().map(clip)),
        "accessors": [
            accessor(0, 6, "VEC3"), accessor(1, 3, "VEC3"), accessor(0, 1, "SCALAR"), accessor(0, 1, "VEC3"), accessor(0, 2, "VEC3"),
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 72 }, { "buffer": 0, "byteOffset": 72, "byteLength": 36 }],
        "buffers": [{ "uri": "data.bin", "byteLength": 108 }],
    })
}

fn files(document: &Value, content: &str) -> Vec<(&'static str, Vec<u8>)> {
    let floor = [[-9., 0., -9.], [-9., 0., 9.], [9., 0., 9.], [-9., 0., -9.], [9., 0., 9.], [9., 0., -9.]];
    let corners = floor.into_iter().chain([[SECRET, 0., 0.], [7., 1., 0.], [7., 0., 1.]]);
    vec![
        ("art/thing.gltf", document.to_string().into()),
        ("art/data.bin", corners.flatten().flat_map(f32::to_le_bytes).collect()),
        ("textures/old wood.png", PNG.into()),
        ("content/new.toml", content.into()),
    ]
}

fn assets(document: &Value, content: &str) -> Assets {
    let mut assets = stock();
    files(document, content).into_iter().for_each(|(path, bytes)| assets.insert(path, bytes));
    assets
}

fn load(assets: Assets) -> Result<Game, String> {
    Game::load(Plugins::stock(), assets).map_err(|error| error.to_string())
}

fn hash_of(game: &Game, kind: &str, name: &str) -> Option<[u8; 32]> {
    let public: Value = serde_json::from_slice(game.client_content().json()).unwrap();
    Some(hex::decode(public["resources"][kind][name]["model_hash"].as_str()?).unwrap().try_into().unwrap())
}

/// The GLB that a player gets, and its JSON.
fn download(game: &Game, kind: &str, name: &str) -> (Vec<u8>, Value) {
    let glb = game.content().model(&hash_of(game, kind, name).unwrap()).unwrap().to_vec();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let document = serde_json::from_slice(&glb[20..20 + length]).unwrap();
    (glb, document)
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

const LEVEL: &str = "[map.hall]\nmesh = 'art/thing.gltf'\n";
const MOB: &str = "[mob.knight]\nextends = 'dog'\nlook.model = 'art/thing.gltf'\n";

fn figure(clips: &[&str]) -> Value {
    gltf(json!([{ "mesh": 0 }, { "name": "Spare", "mesh": 1 }]), clips)
}

#[test]
fn a_level_is_sent_with_its_scenery_and_textures_and_without_its_secrets() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let nodes = json!([
        { "name": "classified floor", "mesh": 0, "extras": { "password": "classified" } },
        { "name": "Sea-nobake", "mesh": 0, "translation": [0, -1, 0] },
        { "name": "spawn.classified", "mesh": 1, "translation": [1.25, 0, 0], "extras": { "mob": "dog" } },
        { "name": "Wall-colonly", "mesh": 1 },
        { "name": "Ruler-noimp", "mesh": 1 },
        { "mesh": 1, "extensions": hidden },
        { "name": "Treasure here", "translation": [1.25, 0, 0] },
    ]);
    let game = load(assets(&gltf(nodes, &["classified"]), &format!("{LEVEL}scale = 2"))).unwrap();
    let (glb, _) = download(&game, "map", "hall");
    for secret in [&b"classified"[..], b"dog", b"1.25", b"Treasure", &SECRET.to_le_bytes()] {
        assert!(!holds(&glb, secret), "{}", String::from_utf8_lossy(secret));
    }
    assert!(holds(&glb, PNG));
    let alone = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    let mesh = Mesh::import("hall.glb", &glb, &alone, &ImportOptions::default()).unwrap();
    assert_eq!(mesh.bounds().map(|corner| corner.to_array()), [[-18., -2., -18.], [18., 0., 18.]]);
}

#[test]
fn a_level_without_materials_or_with_an_empty_model_is_not_sent() {
    let game = load(assets(&figure(&[]), &format!("{LEVEL}look.model = ''"))).unwrap();
    assert_eq!(["hall", "crypt", "meadow"].map(|map| hash_of(&game, "map", map)), [None; 3]);
    assert_eq!(game.pack_without_terrain()[0], 2);
}

#[test]
fn clips_are_guessed_from_their_names_unless_they_are_given() {
    let names = ["Rig|2H_Idle", "Rig|Idle", "RunBack", "RunForward", "Death_Pose", "Drunk", "Shuffle"];
    let content = format!("{MOB}look.clips = {{ walk = 'Shuffle', death = '' }}\nlook.hide = ['Spare']");
    let (glb, document) = download(&load(assets(&figure(&names), &content)).unwrap(), "mob", "knight");
    // A clip whose name has an odd length has the longer accessor.
    let told = |clip: &Value| {
        let output = clip["samplers"][0]["output"].as_u64().unwrap() as usize;
        json!([clip["name"], document["accessors"][output]["count"]])
    };
    let clips = Vec::from_iter(document["animations"].as_array().unwrap().iter().map(told));
    assert_eq!(json!(clips), json!([["idle", 1], ["walk", 2], ["run", 1]]));
    assert!(!holds(&glb, &SECRET.to_le_bytes()));
}

#[test]
fn a_mistake_in_a_look_is_reported_at_its_line() {
    let cases = [
        (
            "look.clips.run = 'Runing'",
            "look.clips.run: the model has no animation called `Runing`; did you mean `Running`?",
        ),
        ("look.hide = ['Spear']", "look.hide: the model has no node called `Spear`"),
        ("look.scale = 0", "look.scale: it is 0, and must be from"),
        ("look.clips.sprint = 'Running'", "look.clips.sprint: there is no such field"),
    ];
    for (line, cause) in cases {
        let error = load(assets(&figure(&["Running"]), &format!("{MOB}{line}"))).err().unwrap();
        assert!(error.starts_with(&format!("content/new.toml:4: mob.knight.{cause}")), "{error}");
    }
    for (path, cause) in [("art/none.glb", "there is no file"), ("scripts/lich.rhai", "neither glTF nor GLB")]
    {
        let error = load(assets(&figure(&[]), &MOB.replace("art/thing.gltf", path))).err().unwrap();
        assert!(
            error.starts_with("content/new.toml:3: mob.knight.look.model") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_model_cannot_make_the_server_send_another_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("private.png"), PNG).unwrap();
    let root = folder.path().join("game");
    let cases = [
        ("/images/0/uri", "../scripts/lich.rhai", "is not PNG, JPEG, WebP or AVIF"),
        ("/buffers/0/uri", "../scripts/lich.rhai", "must end in .bin"),
        ("/images/0/uri", "../../private.png", "outside the game's folder"),
    ];
    for (pointer, uri, cause) in cases {
        let mut document = figure(&[]);
        *document.pointer_mut(pointer).unwrap() = uri.into();
        let stock = throng_assets::files().into_iter().map(|(path, bytes)| (path, bytes.to_vec()));
        for (path, bytes) in stock.chain(files(&document, MOB).into_iter().map(|it| (it.0.into(), it.1))) {
            std::fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
            std::fs::write(root.join(path), bytes).unwrap();
        }
        let error = load(Assets::open(&root).unwrap()).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_level_that_lacks_a_texture_is_still_played_and_drawn() {
    let mut document = figure(&[]);
    document["images"][0]["uri"] = "gone.png".into();
    let game = load(assets(&document, LEVEL)).unwrap();
    assert!(game.content().model_warnings()[0].starts_with("art/thing.gltf: cannot read \"gone.png\""));
    assert_eq!(download(&game, "map", "hall").1["materials"], json!([{ "pbrMetallicRoughness": {} }]));
}

#[test]
fn a_pack_has_the_models_and_a_recording_only_their_hashes() {
    let mut assets = assets(&figure(&["Idle"]), &format!("{LEVEL}{MOB}"));
    let written = load(assets.clone()).unwrap();
    let pack = written.pack().unwrap();
    let packed = load(Assets::from_pack("game.pack", pack.clone())).unwrap();
    assert!(packed.pack().unwrap() == pack);
    for (kind, name) in [("map", "hall"), ("mob", "knight")] {
        assert_eq!(download(&packed, kind, name), download(&written, kind, name));
    }
    let recorded = load(Assets::from_pack("recorded", written.pack_without_terrain())).unwrap();
    assert_eq!(recorded.client_content().hash(), written.client_content().hash());
    assert!(recorded.content().model(&hash_of(&written, "mob", "knight").unwrap()).is_none());

    // A reload tells editions apart by these bytes, and clients learn of one by its client part.
    assets.insert("textures/old wood.png", b"\x89PNG another".to_vec());
    let repainted = written.reload(assets).unwrap();
    assert!(repainted.pack_without_terrain() != written.pack_without_terrain());
    assert_ne!(repainted.client_content().hash(), written.client_content().hash());
}
