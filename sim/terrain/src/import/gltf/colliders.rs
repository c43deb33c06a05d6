//! A node's physics: the OMI extensions that Godot writes, and Khronos's.

use glam::Vec3;
use gltf::json::{Node, Root, Value};

use super::accessor::get;
use super::extensions::{self, KHR_BODY, KHR_SHAPE, OMI_BODY, OMI_COLLIDER, OMI_SHAPE, index};
use super::nodes::Source;
use super::shapes::Shape;

/// Whether a node is a trigger or a solid body. Its descendants are the same, unless they say otherwise.
pub(super) fn is_trigger(root: &Root, node: &Node) -> Option<bool> {
    let bodies = [OMI_BODY, KHR_BODY].map(|name| extensions::of(node, name));
    let Some(body) = bodies.into_iter().find(|body| body.is_object()) else {
        return own_shape(root, node)?.ok().filter(|shape| shape["isTrigger"] == true).map(|_| true);
    };
    if body["type"] == "trigger" || body["motion"]["type"] == "trigger" {
        Some(true)
    } else if ["collider", "motion", "type"].iter().any(|&key| !body[key].is_null()) {
        Some(false)
    } else {
        body["trigger"].is_object().then_some(true)
    }
}

/// What collides in a node's own space, and whether as its convex hull.
pub(super) fn collider(root: &Root, node: &Node, in_trigger: bool) -> Result<Option<(Source, bool)>, String> {
    if let Some(shape) = index(&extensions::of(node, OMI_BODY)["collider"]["shape"]) {
        return read(listed(root, OMI_SHAPE, "shapes", shape)?, &OMI).map(Some);
    }
    let collider = &extensions::of(node, KHR_BODY)["collider"];
    if !collider.is_null() {
        let geometry = collider.get("geometry").unwrap_or(collider);
        let convex = geometry["convexHull"] == true;
        return match ["shape", "mesh", "node"].map(|key| index(&geometry[key])) {
            [Some(shape), ..] => read(listed(root, KHR_SHAPE, "shapes", shape)?, &KHR).map(Some),
            [_, Some(mesh), _] => Ok(Some((Source::Mesh(mesh), convex))),
            [_, _, Some(node)] => Ok(Some((Source::Subtree(node), convex))),
            _ => Err(format!("its collider in {KHR_BODY} has no shape, mesh or node")),
        };
    }
    let shape = own_shape(root, node).filter(|_| !in_trigger).transpose()?;
    shape.filter(|shape| shape["isTrigger"] != true).map(|shape| read(shape, &OMI)).transpose()
}

/// The shape of a node in the older extensions, where the body above it says what it is for.
fn own_shape<'a>(root: &'a Root, node: &'a Node) -> Option<Result<&'a Value, String>> {
    [(OMI_COLLIDER, "collider", "colliders"), (OMI_SHAPE, "shape", "shapes")].into_iter().find_map(
        |(name, key, list)| {
            let own = Some(extensions::of(node, name)).filter(|own| own.is_object())?;
            Some(index(&own[key]).map_or(Ok(own), |shape| listed(root, name, list, shape)))
        },
    )
}

fn listed<'a>(root: &'a Root, extension: &str, list: &str, shape: usize) -> Result<&'a Value, String> {
    let shapes = root.extensions.as_ref().and_then(|all| all.others.get(extension)?[list].as_array());
    get(shapes.map_or(&[][..], Vec::as_slice), shape, &format!("{extension} shape"))
}

/// The sizes of a capsule or a cylinder that leaves them out.
struct Defaults {
    radius: f32,
    capsule_height: f32,
    cylinder_height: f32,
}

const OMI: Defaults = Defaults { radius: 0.5, capsule_height: 1.0, cylinder_height: 2.0 };
const KHR: Defaults = Defaults { radius: 0.25, capsule_height: 0.5, cylinder_height: 0.5 };

fn read(shape: &Value, defaults: &Defaults) -> Result<(Source, bool), String> {
    let kind = shape["type"].as_str().unwrap_or_default();
    let fields = shape.get(kind).unwrap_or(shape);
    let length = |value: &Value| {
        let length = value.as_f64().map(|length| length as f32).filter(|it| it.is_finite() && *it >= 0.0);
        length.ok_or_else(|| format!("its {kind} collider has a size that is no length"))
    };
    let field = |key: &str, default: f32| fields.get(key).map_or(Ok(default), length);
    let radii = || {
        let radius = field("radius", defaults.radius)?;
        Ok::<_, String>([field("radiusBottom", radius)?, field("radiusTop", radius)?])
    };
    let shape = match kind {
        "box" => Shape::Box(match fields.get("size") {
            Some(size) => Vec3::new(length(&size[0])?, length(&size[1])?, length(&size[2])?),
            None => Vec3::ONE,
        }),
        "sphere" => Shape::Capsule { height: 0.0, radii: [field("radius", 0.5)?; 2] },
        // With one radius, as Godot writes it, the height includes the caps.
        "capsule" if fields.get("radius").is_some() => {
            let radii = radii()?;
            Shape::Capsule { height: (field("height", 2.0)? - radii[0] - radii[1]).max(0.0), radii }
        }
        "capsule" => Shape::Capsule { height: field("height", defaults.capsule_height)?, radii: radii()? },
        "cylinder" => Shape::Cylinder { height: field("height", defaults.cylinder_height)?, radii: radii()? },
        "plane" => match (fields.get("sizeX"), fields.get("sizeZ")) {
            (Some(x), Some(z)) => Shape::Plane([length(x)?, length(z)?]),
            _ => return Err("its plane collider has no end; give it a size, or exclude it".into()),
        },
        "convex" | "hull" | "trimesh" => {
            let mesh = index(&fields["mesh"]).ok_or_else(|| format!("its {kind} collider has no mesh"))?;
            return Ok((Source::Mesh(mesh), kind != "trimesh"));
        }
        _ => return Err(format!("its collider is of the type {kind:?}, which is not supported")),
    };
    Ok((Source::Shape(shape), false))
}
