//! glTF and GLB as tools export them, and as they break.

use base64::Engine;
use fastrand::Rng;
use glam::Vec3;
use serde_json::{Value, json};
use throng_terrain::Mesh;

use crate::support::{bake, import, open, spot};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [0.0, 0.0, 8.0], [8.0, 0.0, 8.0], [8.0, 0.0, 0.0]];

/// A square floor drawn with these indices, and its buffer.
fn document(indices: &[u32], width: usize) -> (Value, Vec<u8>) {
    let mut buffer: Vec<u8> = CORNERS.as_flattened().iter().flat_map(|part| part.to_le_bytes()).collect();
    buffer.extend(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(width)));
    let kind = [5121, 5123, 5125][width / 2];
    let document = json!({
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 4}]}],
        "accessors": [
            {"bufferView": 0, "byteOffset": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": kind, "count": indices.len(), "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48, "byteStride": 12},
            {"buffer": 0, "byteOffset": 48, "byteLength": indices.len() * width},
        ],
        "buffers": [{"byteLength": buffer.len()}],
    });
    (document, buffer)
}

fn square() -> (Value, Vec<u8>) {
    document(&[0, 1, 2, 0, 2, 3], 2)
}

fn glb(document: &Value, buffer: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], mut data: Vec<u8>, padding| {
        data.resize(data.len().next_multiple_of(4), padding);
        [&(data.len() as u32).to_le_bytes(), kind, &data].concat()
    };
    let body =
        [chunk(b"JSON", document.to_string().into(), b' '), chunk(b"BIN\0", buffer.into(), 0)].concat();
    [&b"glTF\x02\0\0\0"[..], &(12 + body.len() as u32).to_le_bytes(), &body].concat()
}

fn edited(edit: impl FnOnce(&mut Value)) -> Result<Mesh, String> {
    let (mut document, buffer) = square();
    edit(&mut document);
    import("level.glb", glb(&document, &buffer))
}

fn expected() -> Result<Mesh, String> {
    Ok(Mesh::new(CORNERS.map(Vec3::from).to_vec(), vec![[0, 1, 2], [0, 2, 3]]).unwrap())
}

#[test]
fn indices_may_be_of_any_width() {
    for width in [1, 2, 4] {
        let (document, buffer) = document(&[0, 1, 2, 0, 2, 3], width);
        assert_eq!(import("misnamed.obj", glb(&document, &buffer)), expected());
    }
}

#[test]
fn integers_may_be_written_with_a_point() {
    let edit = |document: &mut Value| {
        document["nodes"][0]["mesh"] = json!(0.0);
        document["accessors"][0]["count"] = json!(4.0);
        document["accessors"][0]["componentType"] = json!(5126.0);
    };
    assert_eq!(edited(edit), expected());
}

#[test]
fn strips_fans_and_unindexed_primitives_face_up() {
    let (mut strip, buffer) = document(&[1, 2, 0, 3], 1);
    strip["meshes"][0]["primitives"][0]["mode"] = json!(5);
    let terrain = bake(&import("strip.glb", glb(&strip, &buffer)).unwrap());
    assert!(terrain.connected(spot(&terrain, 2.0, 0.0, 6.0), spot(&terrain, 6.0, 0.0, 2.0)));
    let fan = json!([{"attributes": {"POSITION": 0}, "mode": 6}, {"attributes": {"POSITION": 0}, "mode": 1}]);
    assert_eq!(edited(|document| document["meshes"][0]["primitives"] = fan), expected());
}

#[test]
fn buffers_may_be_embedded_or_beside_the_file() {
    let (mut document, buffer) = square();
    let encoded = base64::engine::general_purpose::STANDARD.encode(&buffer);
    document["buffers"][0]["uri"] = json!(format!("data:application/octet-stream;base64,{encoded}"));
    assert_eq!(import("level.gltf", format!("\u{feff}\r\n{document:#}")), expected());

    document["buffers"][0]["uri"] = json!("my%20level 100%.bin");
    let error = import("level.gltf", document.to_string()).unwrap_err();
    assert!(
        error.starts_with("level.gltf: ") && error.contains("cannot read \"my level 100%.bin\""),
        "{error}"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("level.gltf"), document.to_string()).unwrap();
    std::fs::write(folder.path().join("my level 100%.bin"), buffer).unwrap();
    assert_eq!(Ok(open(&folder.path().join("level.gltf"))), expected());
}

#[test]
fn nodes_inherit_transforms_and_mirrored_floors_still_face_up() {
    let mesh = edited(|document| {
        document["nodes"] = json!([
            {"children": [1, 2], "translation": [100, 5, 0], "rotation": [0, 1, 0, 0]},
            {"mesh": 0, "scale": [-2, 1, 1]},
            {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 3, 20, 1]},
            {"mesh": 0, "translation": [-900, 0, 0]},
        ]);
    });
    let terrain = bake(&mesh.unwrap());
    assert_eq!(terrain.bounds(), [Vec3::new(92.0, 5.0, -28.0), Vec3::new(116.0, 8.0, 0.0)]);
    spot(&terrain, 112.0, 5.0, -4.0);
    spot(&terrain, 96.0, 8.0, -24.0);
}

#[test]
fn a_file_without_a_default_scene_still_has_its_geometry() {
    for absent in [&["scene"][..], &["scene", "scenes"], &["scene", "scenes", "nodes"]] {
        let strip = |document: &mut Value| {
            document.as_object_mut().unwrap().retain(|key, _| !absent.contains(&&**key))
        };
        assert_eq!(edited(strip), expected());
    }
    let empty_first = |document: &mut Value| {
        (document["scene"], document["scenes"]) = (Value::Null, json!([{"name": "empty"}, {"nodes": [0]}]));
    };
    assert_eq!(edited(empty_first), expected());
}

#[test]
fn sparse_and_quantised_positions_are_read() {
    let (mut document, mut buffer) = square();
    buffer[..48].fill(0);
    // Three signed bytes a vertex. The sparse part moves vertex 1, the index at byte 2 of view 1.
    buffer[12..39].copy_from_slice(
        &[[0, 0, 0x81], [0; 3], [0; 3], [0; 3], [127, 0, 127], [0; 3], [0; 3], [0; 3], [127, 0, 0]].concat(),
    );
    buffer[4..7].copy_from_slice(&[0, 0, 127]);
    document["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    document["nodes"][0]["scale"] = json!([8, 8, 8]);
    document["accessors"][0] = json!({
        "bufferView": 0, "componentType": 5120, "normalized": true, "count": 4, "type": "VEC3",
        "sparse": {
            "count": 1,
            "indices": {"bufferView": 1, "byteOffset": 2, "componentType": 5123},
            "values": {"bufferView": 0, "byteOffset": 4},
        },
    });
    assert_eq!(import("level.glb", glb(&document, &buffer)), expected());
}

#[test]
fn extensions_for_textures_and_materials_are_ignored() {
    let godot = |document: &mut Value| {
        document["extensionsRequired"] = json!(["EXT_texture_webp", "KHR_materials_unlit"]);
        document["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
        document["images"] = json!([{"uri": "absent.webp"}]);
        document["materials"] = json!([{"alphaCutoff": "broken"}]);
    };
    assert_eq!(edited(godot), expected());
}

#[test]
fn a_broken_document_is_named_with_its_cause() {
    for (pointer, value, cause) in [
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "Draco"),
        ("/extensionsRequired", json!(["EXT_meshopt_compression"]), "meshopt"),
        ("/extensionsRequired", json!(["EXT_mesh_primitive_restart"]), "EXT_mesh_primitive_restart"),
        ("/asset/version", json!("1.0"), "export it as glTF 2"),
        ("/nodes/0", json!({"mesh": 0, "children": [0]}), "its own ancestor"),
        ("/nodes/0/mesh", json!(3), "mesh 3 is used, but does not exist"),
        ("/accessors/0/count", json!(5), "runs past the end of buffer view 0"),
        ("/accessors/0/count", json!(3), "uses vertex 3, but there are only 3"),
        ("/accessors/1/count", json!(u64::MAX), "limit of 8000000 triangles"),
        ("/accessors/0/type", json!("VEC2"), "accessor 0"),
        ("/bufferViews/1/byteOffset", json!(u64::MAX), "past the end of its buffer"),
        ("/buffers/0", json!({"byteLength": 1, "uri": "/level.bin"}), "not a path relative"),
        ("/buffers/0", json!({"byteLength": 1, "uri": "data:;base64,!"}), "base64 is broken"),
    ] {
        let edit = |document: &mut Value| {
            document["extensionsRequired"] = json!([]);
            *document.pointer_mut(pointer).unwrap() = value;
        };
        let error = edited(edit).unwrap_err();
        assert!(error.starts_with("level.glb: ") && error.contains(cause), "{error}");
    }
    assert!(import("a.gltf", "{\n\"asset\": {,").unwrap_err().contains("line 2"));
}

#[test]
fn a_glb_that_is_cut_short_or_damaged_never_causes_a_panic() {
    let (document, buffer) = square();
    let bytes = glb(&document, &buffer);
    for length in 0..bytes.len() {
        assert!(import("level.glb", &bytes[..length]).unwrap_err().starts_with("level.glb: "));
    }
    let mut rng = Rng::with_seed(1);
    let digits: Vec<usize> =
        (0..bytes.len()).filter(|&index| index < 20 || bytes[index].is_ascii_digit()).collect();
    let mut refused = 0;
    for _ in 0..5000 {
        let mut damaged = bytes.clone();
        damaged[digits[rng.usize(..digits.len())]] = rng.u8(b'0'..=b'9');
        damaged[rng.usize(..bytes.len())] ^= rng.u8(..) * rng.u8(..2);
        refused += usize::from(import("level.glb", damaged).is_err());
    }
    assert!((1000..5000).contains(&refused), "{refused}");
}
