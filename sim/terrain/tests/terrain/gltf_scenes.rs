//! Which nodes of a glTF scene are in the level, where, and in what pose.

use serde_json::{Value, json};

use crate::scene::Scene;
use crate::support::{bake, spot};

fn cube(name: &str, x: u8) -> Value {
    json!({"name": name, "mesh": 0, "translation": [x, 0, 0]})
}

fn with(mut node: Value, key: &str, value: Value) -> Value {
    node[key] = value;
    node
}

fn hidden(node: Value) -> Value {
    with(node, "extensions", json!({"KHR_node_visibility": {"visible": false}}))
}

fn instance(scene: &mut Scene, attributes: Value) {
    scene.document["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
}

#[test]
fn instances_stand_at_their_places_within_their_node_and_its_children_do_not_repeat() {
    let mut scene = Scene::new(json!([with(cube("walls", 10), "children", json!([1])), cube("child", 70)]));
    let places = scene.floats(&[[10.0, 0.0, 0.0], [30.0, 0.0, 0.0]]);
    instance(&mut scene, json!({"TRANSLATION": places}));
    assert_eq!(scene.obstacles(), [20, 40, 80]);
    scene.document["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    assert_eq!(scene.obstacles(), [20, 40, 80]);
}

#[test]
fn an_instance_is_scaled_then_turned_and_a_mirrored_one_keeps_its_top() {
    let mut scene = Scene::new(json!([{"mesh": 0, "scale": [2, 1, 1]}]));
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let attributes = json!({
        "TRANSLATION": scene.floats(&[[5.0, 0.0, 0.0]]),
        "ROTATION": scene.floats(&[[0.0, half, 0.0, half]]),
        "SCALE": scene.floats(&[[-9.0, 1.0, 3.0]]),
    });
    instance(&mut scene, attributes);
    scene.assert_bounds([4.0, -1.0, -9.0], [16.0, 1.0, 9.0]);
    spot(&bake(&scene.import().unwrap()), 10.0, 1.0, 0.0);
}

#[test]
fn instances_that_disagree_or_pass_the_limit_are_refused() {
    let mut scene = Scene::new(json!([cube("walls", 0)]));
    let [one, two] = [1, 2].map(|count| scene.floats(&vec![[1.0; 3]; count]));
    instance(&mut scene, json!({"TRANSLATION": one, "SCALE": two}));
    assert!(
        scene.import().unwrap_err().contains("node \"walls\": the attributes of its EXT_mesh_gpu_instancing")
    );
    instance(&mut scene, json!({"TRANSLATION": one}));
    scene.document["accessors"][one]["count"] = json!(700_000);
    assert!(scene.import().unwrap_err().contains("limit of 8000000 triangles"));
}

#[test]
fn hidden_nodes_and_their_descendants_are_left_out_unless_they_collide() {
    let shown = json!({"KHR_node_visibility": {"visible": true}});
    let mut scene = Scene::new(json!([
        hidden(with(cube("old", 0), "children", json!([1, 2]))),
        with(cube("child", 10), "extensions", shown.clone()),
        cube("fence-colonly", 20),
        with(cube("wall", 30), "extensions", shown),
        with(cube("shrunk", 140), "scale", json!([0, 0, 0])),
    ]));
    scene.document["extensionsRequired"] = json!(["KHR_node_visibility"]);
    scene.assert_bounds([19.0, -1.0, -1.0], [31.0, 1.0, 1.0]);
    assert!(Scene::new(json!([hidden(cube("all", 0))])).import().unwrap_err().contains("hidden"));
}

#[test]
fn suffixes_are_read_as_godot_reads_them() {
    let stays = |name: &str| {
        Scene::new(json!([with(cube(name, 0), "children", json!([1])), cube("child", 10), cube("other", 20)]))
            .obstacles()
    };
    for name in ["a-noimp", "a_NoImp", "a-noimp.001", "a-noimp_2", "a$noimp b", "a-nobake"] {
        assert_eq!(stays(name), [20], "{name}");
    }
    for name in ["a-navmesh", "a-occonly"] {
        assert_eq!(stays(name), [10, 20], "{name}");
    }
    for name in ["noimp", "a-noimport", "a-col", "a-colonly", "a-convcol", "a-occ", "a-rigid", "a-wheel"] {
        assert_eq!(stays(name), [0, 10, 20], "{name}");
    }
    assert_eq!(Scene::new(json!([cube("level-navmesh", 30)])).obstacles(), [30], "there is nothing else");
}

#[test]
fn a_convex_suffix_fills_an_arch() {
    let arch = |name: &str| Scene::new(json!([{"name": name, "mesh": 1, "scale": [1, 1, 4]}]));
    assert_eq!(["a-col", "a-convcol", "a-convcolonly"].map(|name| arch(name).obstacles().len()), [0, 1, 1]);
    spot(&bake(&arch("a-convcol").import().unwrap()), 0.0, 1.0, 0.0);
}

#[test]
fn scenery_is_left_out_by_its_node_mesh_or_material() {
    let arch = json!({"mesh": 1, "translation": [34, 0, 0]});
    let nodes =
        json!([with(cube("Trees", 0), "children", json!([1])), cube("oak", 10), cube("wall", 20), arch]);
    let mut scene = Scene::new(nodes);
    scene.document["meshes"][1]["name"] = json!("Arch");
    scene.document["meshes"][1]["primitives"][0]["material"] = json!(0);
    scene.document["materials"] = json!([{"name": "Water"}]);
    for (pattern, expected) in [("tree*", &[20, 30][..]), ("Arch", &[0, 10, 20]), ("*ater", &[0, 10, 20])] {
        scene.options.exclude = vec![pattern.into()];
        assert_eq!(scene.obstacles(), expected, "{pattern}");
    }
    scene.options.exclude = vec!["Tree".into()];
    assert!(scene.import().unwrap_err().contains("exclude has \"Tree\""));
}

#[test]
fn only_the_finest_level_of_detail_counts() {
    let finest = with(cube("fine", 0), "extensions", json!({"MSFT_lod": {"ids": [1]}}));
    assert_eq!(Scene::new(json!([finest, cube("coarse", 10)])).obstacles(), [0]);
}

#[test]
fn morph_targets_have_their_default_weights() {
    let mut scene = Scene::new(json!([{"mesh": 0}]));
    let targets = [[40.0, 0.0, 0.0], [0.0, 9.0, 0.0]].map(|by| json!({"POSITION": scene.floats(&[by; 36])}));
    scene.document["meshes"][0]["primitives"][0]["targets"] = json!(targets);
    assert_eq!(scene.obstacles(), [0]);
    scene.document["meshes"][0]["weights"] = json!([0.5, 0]);
    assert_eq!(scene.obstacles(), [20]);
    scene.document["nodes"][0]["weights"] = json!([1, 0]);
    assert_eq!(scene.obstacles(), [40]);
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let mut scene = Scene::new(json!([
        with(cube("gate", 90), "skin", json!(0)),
        {"translation": [30, 0, 0], "children": [2]},
        {"translation": [40, 0, 0]},
    ]));
    let inverse = glam::Mat4::from_translation(glam::Vec3::X * -10.0).to_cols_array();
    scene.document["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": scene.floats(&[inverse; 2])}]);
    for (name, row) in [("JOINTS_0", [0.0, 1.0, 0.0, 0.0]), ("WEIGHTS_0", [0.75, 0.25, 0.0, 0.0])] {
        let accessor = scene.floats(&[row; 36]);
        scene.document["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
    }
    scene.assert_bounds([29.0, -1.0, -1.0], [31.0, 1.0, 1.0]);
}

#[test]
fn an_unknown_extension_on_geometry_is_refused_by_name_unless_its_author_vouches_for_it() {
    for holder in ["", "/nodes/0", "/meshes/0", "/meshes/0/primitives/0", "/accessors/0", "/bufferViews/0"] {
        let mut scene = Scene::new(json!([cube("wall", 0)]));
        scene.document["extensionsUsed"] = json!(["ACME_flight_path"]);
        scene.document["materials"] = json!([{"extensions": {"ACME_flight_path": {}}}]);
        scene.document.pointer_mut(holder).unwrap()["extensions"] = json!({"KHR_xmp_json_ld": {}});
        assert_eq!(scene.obstacles(), [0]);
        scene.document.pointer_mut(holder).unwrap()["extensions"] = json!({"ACME_flight_path": {}});
        assert!(
            scene.import().unwrap_err().contains("\"ACME_flight_path\", which is not supported"),
            "{holder}"
        );
        scene.options.ignore_extensions = vec!["ACME_flight_path".into()];
        assert_eq!(scene.obstacles(), [0]);
    }
}

#[test]
fn compression_is_read_from_its_fallback_and_named_without_one() {
    let mut draco = Scene::new(json!([cube("wall", 0)]));
    draco.document["meshes"][0]["primitives"][0]["extensions"] = json!({"KHR_draco_mesh_compression": {}});
    assert_eq!(draco.obstacles(), [0]);
    draco.document["accessors"][0]["bufferView"] = Value::Null;
    assert!(draco.import().unwrap_err().contains("compressed with Draco"));

    let mut meshopt = Scene::new(json!([cube("wall", 0)]));
    meshopt.document["bufferViews"][0]["extensions"] = json!({"EXT_meshopt_compression": {}});
    assert_eq!(meshopt.obstacles(), [0]);
    meshopt.document["buffers"] =
        json!([{"byteLength": 432, "extensions": {"EXT_meshopt_compression": {"fallback": true}}}]);
    assert!(meshopt.import().unwrap_err().contains("compressed with meshopt"));
}
