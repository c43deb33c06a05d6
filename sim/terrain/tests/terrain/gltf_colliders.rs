//! Colliders and triggers in glTF.

use glam::Vec3;
use serde_json::{Value, json};
use throng_terrain::Sight;

use crate::scene::Scene;
use crate::support::{bake, spot};

fn node(x: u8, extension: &str, value: Value) -> Value {
    json!({"name": format!("at {x}"), "translation": [x, 0, 0], "extensions": {extension: value}})
}

fn godot(shape: Value) -> Scene {
    let mut scene = Scene::new(json!([node(0, "OMI_physics_body", json!({"collider": {"shape": 0}}))]));
    scene.document["extensions"] = json!({"OMI_physics_shape": {"shapes": [shape]}});
    scene
}

fn khronos(shape: Value) -> Scene {
    let body = json!({"collider": {"geometry": {"shape": 0}}});
    let mut scene = Scene::new(json!([node(0, "KHR_physics_rigid_bodies", body)]));
    scene.document["extensions"] = json!({"KHR_implicit_shapes": {"shapes": [shape]}});
    scene
}

#[test]
fn each_shape_has_its_size() {
    let shape = |kind: &str, fields: Value| json!({"type": kind, kind: fields});
    for (scene, half) in [
        (godot(shape("box", json!({"size": [2, 4, 6]}))), [1.0, 2.0, 3.0]),
        (godot(json!({"type": "box", "size": [2, 4, 6]})), [1.0, 2.0, 3.0]),
        (godot(json!({"type": "box"})), [0.5; 3]),
        (godot(shape("sphere", json!({"radius": 3}))), [3.0; 3]),
        (godot(shape("capsule", json!({"radius": 1, "height": 6}))), [1.0, 3.0, 1.0]),
        (godot(shape("capsule", json!({"radiusTop": 1, "radiusBottom": 1, "height": 6}))), [1.0, 4.0, 1.0]),
        (godot(shape("cylinder", json!({"radius": 2, "height": 6}))), [2.0, 3.0, 2.0]),
        (godot(shape("cylinder", json!({}))), [0.5, 1.0, 0.5]),
        (godot(shape("trimesh", json!({"mesh": 1}))), [5.0, 1.0, 1.0]),
        (khronos(shape("cylinder", json!({"radiusTop": 0, "radiusBottom": 2}))), [2.0, 0.25, 2.0]),
        (khronos(shape("capsule", json!({}))), [0.25, 0.5, 0.25]),
        (khronos(shape("plane", json!({"sizeX": 8, "sizeZ": 6}))), [4.0, 0.0, 3.0]),
    ] {
        scene.assert_bounds(half.map(|side: f32| -side), half);
    }
}

#[test]
fn a_shape_can_be_stood_on_and_is_closed_on_every_side() {
    for shape in [
        json!({"type": "box", "box": {"size": [16, 16, 16]}}),
        json!({"type": "cylinder", "cylinder": {"radius": 8, "height": 16}}),
        json!({"type": "sphere", "sphere": {"radius": 8}}),
    ] {
        let mesh = godot(shape.clone()).import().unwrap();
        spot(&bake(&mesh), 0.0, 8.0, 0.0);
        let (sight, mut rng) = (Sight::new(&mesh), fastrand::Rng::with_seed(3));
        for _ in 0..200 {
            let way = (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize();
            assert!(
                sight.cast(Vec3::ZERO, way * 20.0).is_some_and(|hit| hit.length() > 7.6),
                "{shape}: {way}"
            );
        }
    }
}

#[test]
fn a_convex_shape_is_the_hull_of_its_mesh() {
    let blocked = |kind: &str| godot(json!({"type": kind, kind: {"mesh": 1}})).obstacles().len();
    assert_eq!(["trimesh", "convex", "hull"].map(blocked), [0, 1, 1]);
}

#[test]
fn godots_bodies_are_obstacles_even_if_hidden_and_its_areas_are_none() {
    let body = |x, value| node(x, "OMI_physics_body", value);
    let mut scene = godot(json!({"type": "box"}));
    scene.document["nodes"] = json!([
        body(10, json!({"motion": {"type": "static"}})),
        body(10, json!({"collider": {"shape": 0.0}})),
        body(30, json!({"trigger": {"nodes": [3]}})),
        body(0, json!({"trigger": {"shape": 0}})),
        {"name": "mist", "mesh": 0, "translation": [10, 0, 0]},
        body(20, json!({"collider": {"shape": 0}})),
        {"name": "draft-noimp", "children": [7]},
        body(60, json!({"collider": {"shape": 0}})),
    ]);
    scene.document["nodes"][0]["children"] = json!([1]);
    scene.document["nodes"][0]["extensions"]["KHR_node_visibility"] = json!({"visible": false});
    scene.document["nodes"][2]["children"] = json!([3, 4, 5]);
    assert_eq!(scene.obstacles(), [20, 50]);
}

#[test]
fn the_older_colliders_take_their_purpose_from_their_body() {
    let collider = |x, value| node(x, "OMI_collider", value);
    let mut scene = Scene::new(json!([
        collider(10, json!({"collider": 0})),
        collider(20, json!({"collider": 1})),
        collider(30, json!({"type": "sphere"})),
        node(40, "OMI_physics_body", json!({"type": "trigger"})),
        collider(0, json!({"collider": 0})),
        node(50, "OMI_physics_shape", json!({"shape": 0})),
    ]));
    scene.document["nodes"][3]["children"] = json!([4]);
    scene.document["extensions"] = json!({
        "OMI_collider": {"colliders": [{"type": "box"}, {"type": "box", "isTrigger": true}]},
        "OMI_physics_shape": {"shapes": [{"type": "box"}]},
    });
    assert_eq!(scene.obstacles(), [10, 30, 50]);
}

#[test]
fn khronoss_colliders_may_be_meshes_or_nodes_outside_the_scene() {
    let body = |x, value| node(x, "KHR_physics_rigid_bodies", value);
    let mut scene = Scene::new(json!([
        body(10, json!({"collider": {"geometry": {"node": 4}}})),
        body(40, json!({"collider": {"geometry": {"mesh": 1, "convexHull": true}}})),
        body(60, json!({"collider": {"geometry": {"node": 4, "convexHull": true}}})),
        body(90, json!({"trigger": {"geometry": {"node": 3}}})),
        {"mesh": 0, "children": [5]},
        {"mesh": 0, "translation": [20, 0, 0]},
    ]));
    scene.document["nodes"][3]["mesh"] = json!(0);
    scene.document["scenes"] = json!([{"nodes": [0, 1, 2, 3]}]);
    assert_eq!(scene.obstacles(), [10, 30, 40, 60, 70, 80]);
    scene.document["nodes"][5]["children"] = json!([4]);
    assert!(scene.import().unwrap_err().contains("its own ancestor"));
}

#[test]
fn a_collider_that_cannot_be_built_is_refused_with_its_node() {
    for (scene, cause) in [
        (godot(json!({"type": "heightmap"})), "its collider is of the type \"heightmap\""),
        (godot(json!({"type": "box", "box": {"size": [1, -1, 1]}})), "its box collider has a size"),
        (godot(json!({"type": "convex", "convex": {"mesh": -1}})), "its convex collider has no mesh"),
        (godot(json!({"type": "trimesh", "trimesh": {"mesh": 7}})), "mesh 7 is used, but does not exist"),
        (khronos(json!({"type": "plane"})), "its plane collider has no end"),
    ] {
        let error = scene.import().unwrap_err();
        assert!(error.starts_with(&format!("level.gltf: node \"at 0\": {cause}")), "{error}");
    }
}
