//! glTF 2 and GLB, through the gltf crate: the default scene's triangles, in world space.

mod accessor;
mod bundle;
mod colliders;
mod extensions;
mod geometry;
mod nodes;
mod pose;
mod shapes;

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json::{self, Root, Value};

use self::accessor::Buffers;
pub use self::bundle::{Bundle, Gltf};
use self::geometry::Geometry;
pub use self::nodes::SceneNode;
use super::{Fault, Reading, Sibling, Soup, too_large};
use crate::limits::MAX_FILE_BYTES;

/// The parts of a document that shape its geometry. A flaw in any other is no reason to refuse it.
const GEOMETRY: [&str; 10] = [
    "accessors",
    "asset",
    "bufferViews",
    "buffers",
    "extensions",
    "meshes",
    "nodes",
    "scene",
    "scenes",
    "skins",
];

pub(super) fn read_binary(bytes: &[u8], reading: &mut Reading) -> Result<Soup, Fault> {
    let (text, blob) = chunks(bytes)?;
    read_json(&text, blob.as_deref(), reading)
}

type Chunk<'a> = Cow<'a, [u8]>;

/// A GLB file's JSON and its buffer.
fn chunks(bytes: &[u8]) -> Result<(Chunk<'_>, Option<Chunk<'_>>), String> {
    let word = |index: usize| bytes.as_chunks().0.get(index).copied().map(u32::from_le_bytes);
    let (Some(version), Some(length @ 12..)) = (word(1), word(2)) else {
        return Err("its GLB header is broken".into());
    };
    if version != 2 {
        return Err(format!("it is GLB version {version}; export it as glTF 2"));
    }
    let bytes = bytes.get(..length as usize).ok_or_else(|| {
        format!("it is cut short: its header promises {length} bytes, but there are {}", bytes.len())
    })?;
    let glb = gltf::Glb::from_slice(bytes).map_err(|error| format!("its GLB chunks are broken: {error}"))?;
    // Some exporters pad the JSON with zeros in place of spaces.
    let end = glb.json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((glb.json[..end].to_vec().into(), glb.bin))
}

pub(super) fn read_json(text: &[u8], blob: Option<&[u8]>, reading: &mut Reading) -> Result<Soup, Fault> {
    let document: Value =
        json::deserialize::from_slice(text).map_err(|error| format!("its JSON is broken: {error}"))?;
    let [scenery_meshes, scenery_materials] = ["meshes", "materials"].map(|list| {
        let items = document[list].as_array().into_iter().flatten();
        items.map(|item| item["name"].as_str().is_some_and(|name| reading.scenery.includes(name))).collect()
    });
    let root = &parse(document, reading.ignored_extensions)?;
    let scene = &nodes::read_scene(root, &reading.scenery, reading.omit)?;
    let buffers = Buffers::new(root, load_buffers(root, blob, reading.sibling));
    let soup = Geometry { root, buffers, scene, scenery_meshes, scenery_materials }.triangles()?;
    if soup.triangles.is_empty() && !root.meshes.is_empty() {
        return Err("its scene has no triangles, other than any that are hidden, excluded or markers".into());
    }
    Ok(soup)
}

fn parse(mut document: Value, ignored_extensions: &[String]) -> Result<Root, String> {
    match document["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => {}
        Some(version) => return Err(format!("it is glTF version {version:?}; export it as glTF 2")),
        None => return Err("it is JSON, but not glTF: it has no asset.version".into()),
    }
    extensions::check(&document, ignored_extensions)?;
    if let Some(parts) = document.as_object_mut() {
        parts.retain(|name, _| GEOMETRY.contains(&name.as_str()));
        // A scene may be empty, which the gltf crate does not allow for.
        let scenes = parts.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
        for scene in scenes.filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
    }
    make_integers(&mut document);
    json::deserialize::from_value(document).map_err(|error| format!("it is not valid glTF: {error}"))
}

/// glTF allows `2.0` for an integer, which the gltf crate does not.
fn make_integers(value: &mut Value) {
    match value {
        Value::Number(number) => {
            let whole = number.as_f64().filter(|&it| it.is_sign_positive() && f64::from(it as u32) == it);
            whole.into_iter().for_each(|whole| *number = (whole as u32).into());
        }
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, field)| make_integers(field));
        }
        _ => {}
    }
}

/// Each buffer, or why it cannot be had, which matters only if geometry is in it.
fn load_buffers<'a>(
    root: &Root,
    blob: Option<&'a [u8]>,
    sibling: Sibling,
) -> Vec<Result<Cow<'a, [u8]>, String>> {
    let mut total = 0;
    let load = |(index, buffer): (usize, &json::Buffer)| {
        if total > MAX_FILE_BYTES {
            return Err(format!("buffer {index}: with those before it, {}", too_large()));
        }
        // A buffer that only stands in for compressed data has none of its own.
        let extensions = buffer.extensions.iter().flat_map(|all| &all.others);
        let stand_ins = extensions.filter(|(_, value)| buffer.uri.is_none() && value["fallback"] == true);
        extensions::compression(stand_ins.map(|(name, _)| name.as_str())).map_or(Ok(()), Err)?;
        let bytes = match &buffer.uri {
            Some(uri) => Cow::Owned(fetch(uri, sibling).map_err(|cause| format!("buffer {index}: {cause}"))?),
            None => Cow::Borrowed(blob.filter(|_| index == 0).ok_or(format!("buffer {index} has no data"))?),
        };
        total += bytes.len() as u64;
        Ok(bytes)
    };
    root.buffers.iter().enumerate().map(load).collect()
}

fn fetch(uri: &str, sibling: Sibling) -> Result<Vec<u8>, String> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, encoded) = data.split_once(";base64,").ok_or("its data URI is not base64")?;
        let encoded = encoded.trim_end_matches('=');
        return STANDARD_NO_PAD.decode(encoded).map_err(|error| format!("its base64 is broken: {error}"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    if name.starts_with('/') || name.contains(':') {
        return Err(format!("{name:?} is not a path relative to the glTF file"));
    }
    sibling(&name).map_err(|error| format!("cannot read {name:?}: {error}"))
}
