//! Which extensions a document may use. Exporters leave out of `extensionsRequired` some that change
//! geometry, so any that is attached to geometry must be known.

use gltf::json::{Node, Value};

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const LEVELS_OF_DETAIL: &str = "MSFT_lod";
pub(super) const OMI_BODY: &str = "OMI_physics_body";
pub(super) const OMI_SHAPE: &str = "OMI_physics_shape";
pub(super) const OMI_COLLIDER: &str = "OMI_collider";
pub(super) const KHR_BODY: &str = "KHR_physics_rigid_bodies";
pub(super) const KHR_SHAPE: &str = "KHR_implicit_shapes";

const READ: [&str; 9] = [
    INSTANCING,
    VISIBILITY,
    LEVELS_OF_DETAIL,
    OMI_BODY,
    OMI_SHAPE,
    OMI_COLLIDER,
    KHR_BODY,
    KHR_SHAPE,
    "KHR_mesh_quantization",
];
/// How a word starts in the name of an extension that is about looks, sound or data.
const HARMLESS_WORDS: [&str; 10] = [
    "texture",
    "material",
    "light",
    "image",
    "technique",
    "audio",
    "animation",
    "xmp",
    "metadata",
    "packing",
];
/// Others that move no face and add no obstacle.
const HARMLESS: [&str; 20] = [
    "AGI_articulations",
    "CESIUM_primitive_outline",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "FB_ngon_encoding",
    "GODOT_single_root",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "OMI_environment_sky",
    "OMI_link",
    "OMI_personality",
    "OMI_physics_gravity",
    "OMI_physics_joint",
    "OMI_seat",
    "OMI_spawn_point",
    "OMI_vehicle_body",
    "OMI_vehicle_thruster",
    "OMI_vehicle_wheel",
];

/// A node's value for an extension, or null.
pub(super) fn of<'a>(node: &'a Node, name: &str) -> &'a Value {
    node.extensions.as_ref().and_then(|extensions| extensions.others.get(name)).unwrap_or(&Value::Null)
}

/// An index that an extension holds. Some write -1 for none.
pub(super) fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|index| usize::try_from(index).unwrap_or(usize::MAX))
}

/// Why data cannot be read, if one of these extensions compresses it.
pub(super) fn compression<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    names.find_map(|name| {
        let lower = name.to_ascii_lowercase();
        let codec =
            ["Draco", "meshopt"].into_iter().find(|codec| lower.contains(&codec.to_ascii_lowercase()))?;
        Some(format!("it is compressed with {codec} ({name:?}); export it without compression"))
    })
}

pub(super) fn check(document: &Value, ignored: &[String]) -> Result<(), String> {
    let list = |value| Value::as_array(value).into_iter().flatten();
    let required = list(&document["extensionsRequired"]).filter_map(Value::as_str);
    compression(required.clone()).map_or(Ok(()), Err)?;

    let parts = ["scenes", "nodes", "meshes", "skins", "accessors", "bufferViews", "buffers"];
    let primitives = list(&document["meshes"]).flat_map(|mesh| list(&mesh["primitives"]));
    let holders =
        parts.into_iter().flat_map(|part| list(&document[part])).chain(primitives).chain([document]);
    let attached = holders.filter_map(|holder| holder["extensions"].as_object()).flat_map(|it| it.keys());
    // Compression that is not required comes with plain data too.
    let is_known = |name: &str| {
        let lower = name.to_ascii_lowercase();
        READ.contains(&name)
            || HARMLESS.contains(&name)
            || lower.split('_').any(|word| HARMLESS_WORDS.iter().any(|start| word.starts_with(start)))
            || compression([name].into_iter()).is_some()
            || ignored.iter().any(|ignored| ignored == name)
    };
    match required.chain(attached.map(String::as_str)).find(|name| !is_known(name)) {
        Some(name) => Err(format!(
            "it uses the extension {name:?}, which is not supported and may change its geometry; export it \
             without, or if it changes none, name it in `--ignore-extension` or in its map's `ignore_extensions`"
        )),
        None => Ok(()),
    }
}
