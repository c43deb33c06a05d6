//! A glTF scene's tree of nodes, and which of their meshes and colliders belong to the level.

use glam::{Mat4, Quat, Vec3};
use gltf::json::{Node, Root};

use super::accessor::get;
use super::extensions::{self, INSTANCING, LEVELS_OF_DETAIL, VISIBILITY};
use super::{colliders, shapes::Shape};
use crate::import::Omit;
use crate::import::names::{Scenery, Suffix};

/// An object of a glTF scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneNode {
    /// Its name in the editor, or nothing.
    pub name: String,
    /// Its origin in the world, in metres with y up.
    pub position: Vec3,
    /// Where its own three axes lead in the world, with their lengths. An editor's cube goes one of each both ways.
    pub axes: [Vec3; 3],
    /// Its custom properties, as JSON.
    pub extras: Option<String>,
    /// The index of its parent, which comes before it.
    pub parent: Option<usize>,
    /// Whether it or a descendant has a mesh or a collider.
    pub solid: bool,
    /// Whether it or an ancestor is invisible.
    pub hidden: bool,
    /// Whether its mesh is drawn at a list of places, and not at its position.
    pub instanced: bool,
}

/// Where triangles come from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A node's mesh, in its pose and at each of its instances.
    Node(usize),
    /// A mesh as it is stored.
    Mesh(usize),
    /// The meshes of a node and of its descendants, in that node's space.
    Subtree(usize),
    Shape(Shape),
}

/// Some of the level's geometry.
pub(super) struct Part {
    /// The node that puts it there, if the file has any.
    pub(super) node: Option<usize>,
    pub(super) source: Source,
    pub(super) convex: bool,
    pub(super) transform: Mat4,
}

pub(super) struct Scene {
    pub(super) parts: Vec<Part>,
    /// By the file's own numbers, the transform of each node that is in the scene.
    pub(super) transforms: Vec<Option<Mat4>>,
    /// The nodes whose meshes players see.
    pub(super) drawn: Vec<usize>,
}

/// A node, with all that its descendants take from it.
#[derive(Clone, Copy, Default)]
struct Visit {
    index: usize,
    /// The place of its parent among the [`SceneNode`]s.
    parent: Option<usize>,
    transform: Mat4,
    removed: bool,
    scenery: bool,
    hidden: bool,
    in_trigger: bool,
}

pub(super) fn read_scene(root: &Root, scenery: &Scenery, omit: Omit) -> Result<Scene, String> {
    let mut transforms = vec![None; root.nodes.len()];
    if root.nodes.is_empty() && root.scenes.iter().all(|scene| scene.nodes.is_empty()) {
        let part =
            |mesh| Part { node: None, source: Source::Mesh(mesh), convex: false, transform: Mat4::IDENTITY };
        return Ok(Scene {
            parts: (0..root.meshes.len()).map(part).collect(),
            transforms,
            drawn: Vec::new(),
        });
    }
    // A node is its own finest level of detail, and lists the coarser ones.
    let lists = root.nodes.iter().filter_map(|node| extensions::of(node, LEVELS_OF_DETAIL)["ids"].as_array());
    let mut coarser: Vec<usize> = lists.flatten().filter_map(extensions::index).collect();
    coarser.sort_unstable();

    let (mut nodes, mut visits) = (Vec::new(), Vec::new());
    let mut stack: Vec<_> =
        tops(root)?.into_iter().rev().map(|index| Visit { index, ..Visit::default() }).collect();
    while let Some(mut visit) = stack.pop() {
        let node = get(&root.nodes, visit.index, "node")?;
        let name = node.name.as_deref().unwrap_or_default();
        visit.transform *= local_transform(node);
        if transforms[visit.index].replace(visit.transform).is_some() {
            return Err(format!("node {} has two parents, or is its own ancestor", visit.index));
        }
        visit.removed |=
            Suffix::of(name) == Some(Suffix::Removed) || coarser.binary_search(&visit.index).is_ok();
        visit.scenery |= scenery.includes(name);
        visit.hidden |= extensions::of(node, VISIBILITY)["visible"] == false;
        visit.in_trigger = colliders::is_trigger(root, node).unwrap_or(visit.in_trigger);
        stack.extend(children(node).rev().map(|index| Visit { index, parent: Some(nodes.len()), ..visit }));
        if !visit.removed {
            nodes.push(SceneNode {
                name: name.to_owned(),
                position: visit.transform.transform_point3(Vec3::ZERO),
                axes: Vec3::AXES.map(|axis| visit.transform.transform_vector3(axis)),
                extras: node.extras.as_ref().map(|extras| extras.get().to_owned()),
                parent: visit.parent,
                solid: node.mesh.is_some()
                    || !matches!(colliders::collider(root, node, visit.in_trigger), Ok(None)),
                hidden: visit.hidden,
                instanced: node.mesh.is_some() && !extensions::of(node, INSTANCING).is_null(),
            });
            visits.push(visit);
        }
    }

    let families = || visits.iter().enumerate().filter_map(|(child, visit)| Some((child, visit.parent?)));
    families().rev().for_each(|(child, parent)| nodes[parent].solid |= nodes[child].solid);
    let mut omitted = vec![false; nodes.len()];
    for node in omit(nodes).into_iter().filter(|&node| node < visits.len()) {
        omitted[node] = true;
    }
    families().for_each(|(child, parent)| omitted[child] |= omitted[parent]);
    let is_drawn = |visit: &Visit| {
        let node = &root.nodes[visit.index];
        let is_unseen =
            visit.hidden || visit.in_trigger || node.name.as_deref().is_some_and(Suffix::is_unseen);
        node.mesh.is_some() && !is_unseen
    };
    let drawn = visits.iter().zip(&omitted).filter(|(visit, omitted)| !**omitted && is_drawn(visit));
    let drawn = drawn.map(|(visit, _)| visit.index).collect();
    let kept = visits.iter().zip(omitted).filter(|(visit, omitted)| !omitted && !visit.scenery);
    Ok(Scene { parts: parts(root, kept.map(|(visit, _)| visit))?, transforms, drawn })
}

fn parts<'a>(root: &Root, visits: impl Iterator<Item = &'a Visit>) -> Result<Vec<Part>, String> {
    let (mut parts, mut navmeshes) = (Vec::new(), Vec::new());
    for &Visit { index, transform, hidden, in_trigger, .. } in visits {
        let node = &root.nodes[index];
        // Scaling to nothing is how a file without extensions hides a node.
        if node.skin.is_none() && (0..3).all(|axis| transform.col(axis).truncate() == Vec3::ZERO) {
            continue;
        }
        let part = |source, convex| Part { node: Some(index), source, convex, transform };
        if node.mesh.is_some() {
            let own = Source::Node(index);
            match Suffix::of(node.name.as_deref().unwrap_or_default()) {
                Some(Suffix::Collider) => parts.push(part(own, false)),
                Some(Suffix::ConvexCollider) => parts.push(part(own, true)),
                Some(Suffix::Navmesh) => navmeshes.push(part(own, false)),
                None if !hidden && !in_trigger => parts.push(part(own, false)),
                _ => {}
            }
        }
        let collider =
            colliders::collider(root, node, in_trigger).map_err(|cause| blame(root, index, &cause))?;
        parts.extend(collider.map(|(source, convex)| part(source, convex)));
    }
    // A file that holds nothing but a navmesh was exported to be walked on.
    Ok(if parts.is_empty() { navmeshes } else { parts })
}

/// The nodes at the top of the scene.
fn tops(root: &Root) -> Result<Vec<usize>, String> {
    let scene = match root.scene {
        Some(scene) => Some(get(&root.scenes, scene.value(), "scene")?),
        None => root.scenes.iter().find(|scene| !scene.nodes.is_empty()),
    };
    Ok(match scene {
        Some(scene) => scene.nodes.iter().map(|node| node.value()).collect(),
        None => {
            let mut nested: Vec<usize> = root.nodes.iter().flat_map(children).collect();
            nested.sort_unstable();
            (0..root.nodes.len()).filter(|node| nested.binary_search(node).is_err()).collect()
        }
    })
}

/// A cause, after the name by which the author knows a node.
pub(super) fn blame(root: &Root, node: usize, cause: &str) -> String {
    match &root.nodes[node].name {
        Some(name) => format!("node {name:?}: {cause}"),
        None => format!("node {node}: {cause}"),
    }
}

pub(super) fn children(node: &Node) -> impl DoubleEndedIterator<Item = usize> {
    node.children.iter().flatten().map(|child| child.value())
}

pub(super) fn local_transform(node: &Node) -> Mat4 {
    match &node.matrix {
        Some(matrix) => Mat4::from_cols_array(matrix),
        None => Mat4::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    }
}
