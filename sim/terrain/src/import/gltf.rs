//! glTF 2 and GLB, through the gltf crate: the default scene's triangles, in world space.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use glam::Mat4;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Root, Value};

use super::accessor::{Buffers, get};
use super::nodes::place_meshes;
use super::{Fault, Omit, Sibling, Soup, too_large};
use crate::limits::MAX_FILE_BYTES;
use crate::mesh::check_counts;

/// The parts of a document that shape its geometry. A flaw in any other is no reason to refuse it.
const GEOMETRY: [&str; 9] = [
    "accessors",
    "asset",
    "bufferViews",
    "buffers",
    "extensionsRequired",
    "meshes",
    "nodes",
    "scene",
    "scenes",
];
/// Words in the names of extensions that do not change what a reader of positions sees.
const HARMLESS: [&str; 9] =
    ["texture", "material", "light", "image", "technique", "audio", "animation", "xmp", "mesh_quantization"];

pub(super) fn read_binary(bytes: &[u8], sibling: Sibling, omit: Omit) -> Result<Soup, Fault> {
    let word = |index: usize| bytes.as_chunks().0.get(index).copied().map(u32::from_le_bytes);
    let (Some(version), Some(length @ 12..)) = (word(1), word(2)) else {
        return Err("its GLB header is broken".into());
    };
    if version != 2 {
        return Err(format!("it is GLB version {version}; export it as glTF 2").into());
    }
    let bytes = bytes.get(..length as usize).ok_or_else(|| {
        format!("it is cut short: its header promises {length} bytes, but there are {}", bytes.len())
    })?;
    let glb = gltf::Glb::from_slice(bytes).map_err(|error| format!("its GLB chunks are broken: {error}"))?;
    // Some exporters pad the JSON with zeros in place of spaces.
    let end = glb.json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    read_json(&glb.json[..end], glb.bin.as_deref(), sibling, omit)
}

pub(super) fn read_json(
    text: &[u8],
    blob: Option<&[u8]>,
    sibling: Sibling,
    omit: Omit,
) -> Result<Soup, Fault> {
    let root = parse(text)?;
    let placed = place_primitives(&root, omit)?;
    let buffers = Buffers::new(&root, load_buffers(&root, blob, sibling));
    let mut soup = Soup::default();
    for (mesh, primitive, transform) in placed {
        append(&buffers, primitive, transform, &mut soup).map_err(|cause| format!("mesh {mesh}: {cause}"))?;
    }
    Ok(soup)
}

fn parse(text: &[u8]) -> Result<Root, String> {
    let mut document: Value =
        json::deserialize::from_slice(text).map_err(|error| format!("its JSON is broken: {error}"))?;
    match document["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => {}
        Some(version) => return Err(format!("it is glTF version {version:?}; export it as glTF 2")),
        None => return Err("it is JSON, but not glTF: it has no asset.version".into()),
    }
    for name in document["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let lower = name.to_ascii_lowercase();
        if let Some(codec) =
            ["Draco", "meshopt"].iter().find(|codec| lower.contains(&codec.to_ascii_lowercase()))
        {
            return Err(format!("it is compressed with {codec} ({name:?}); export it without compression"));
        }
        if !HARMLESS.iter().any(|word| lower.contains(word)) {
            return Err(format!(
                "it requires the extension {name:?}, which is not supported; export it without"
            ));
        }
    }
    if let Some(parts) = document.as_object_mut() {
        parts.retain(|name, _| GEOMETRY.contains(&name.as_str()));
        // A scene may be empty, which the gltf crate does not allow for.
        let scenes = parts.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
        for scene in scenes.filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
    }
    json::deserialize::from_value(document).map_err(|error| format!("it is not valid glTF: {error}"))
}

/// Every primitive with faces that the scene shows: its mesh's number, itself and its transform.
/// Their sizes are checked here, before anything is read.
fn place_primitives<'a>(root: &'a Root, omit: Omit) -> Result<Vec<(usize, &'a Primitive, Mat4)>, String> {
    let meshes = place_meshes(root, omit)?;
    let count = |accessor: usize| {
        get(&root.accessors, accessor, "accessor").map(|accessor| accessor.count.0.min(1 << 30) as usize)
    };
    let (mut vertices, mut triangles) = (0, 0);
    let mut placed = Vec::new();
    for (mesh, transform) in meshes {
        for primitive in &get(&root.meshes, mesh, "mesh")?.primitives {
            // Even a primitive that is skipped counts, so that instances cannot multiply idle work.
            triangles += 1;
            if let Some(positions) = positions(primitive) {
                let corners = count(primitive.indices.map_or(positions, |indices| indices.value()))?;
                let faces = match primitive.mode {
                    Checked::Valid(Mode::Triangles) => corners / 3,
                    Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
                    Checked::Valid(_) => 0,
                    Checked::Invalid => return Err(format!("mesh {mesh} has an unknown primitive mode")),
                };
                if faces > 0 {
                    vertices += count(positions)?;
                    triangles += faces - 1;
                    placed.push((mesh, primitive, transform));
                }
            }
            check_counts(vertices, triangles)?;
        }
    }
    Ok(placed)
}

fn positions(primitive: &Primitive) -> Option<usize> {
    primitive.attributes.get(&Checked::Valid(Semantic::Positions)).map(|accessor| accessor.value())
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

fn append(buffers: &Buffers, primitive: &Primitive, transform: Mat4, soup: &mut Soup) -> Result<(), String> {
    let Some(accessor) = positions(primitive) else { return Ok(()) };
    let points = buffers.positions(accessor)?;
    let count = points.len() as u32;
    let corners = match primitive.indices {
        Some(accessor) => buffers.indices(accessor.value())?,
        None => (0..count).collect(),
    };
    if let Some(index) = corners.iter().find(|&&index| index >= count) {
        return Err(format!("a triangle uses vertex {index}, but there are only {count}"));
    }
    let first = soup.vertices.len() as u32;
    soup.vertices.extend(points.into_iter().map(|point| transform.transform_point3(point)));

    // A mirroring transform turns every face over, and so does every other step of a strip.
    let mirrored = transform.determinant() < 0.0;
    let mut add = |[a, b, c]: [u32; 3], turned: bool| {
        soup.triangles
            .push(if turned == mirrored { [a, b, c] } else { [a, c, b] }.map(|index| first + index));
    };
    match primitive.mode {
        Checked::Valid(Mode::TriangleStrip) => {
            corners
                .windows(3)
                .enumerate()
                .for_each(|(step, run)| add([run[0], run[1], run[2]], step % 2 == 1));
        }
        Checked::Valid(Mode::TriangleFan) => {
            corners.windows(3).for_each(|run| add([corners[0], run[1], run[2]], false))
        }
        _ => corners.as_chunks().0.iter().for_each(|&triangle| add(triangle, false)),
    }
    Ok(())
}
