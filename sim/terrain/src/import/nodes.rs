//! A glTF scene's tree of nodes.

use glam::{Mat4, Quat, Vec3};
use gltf::json::{Node, Root};

use super::Omit;
use super::accessor::get;

/// An object of a glTF scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneNode {
    /// Its name in the editor, or nothing.
    pub name: String,
    /// Its origin in the world, in metres with y up.
    pub position: Vec3,
    /// Its custom properties, as JSON.
    pub extras: Option<String>,
    /// The index of its parent, which comes before it.
    pub parent: Option<usize>,
    /// Whether it or a descendant has a mesh.
    pub solid: bool,
}

/// The number and the transform of each mesh that the scene shows.
pub(super) fn place_meshes(root: &Root, omit: Omit) -> Result<Vec<(usize, Mat4)>, String> {
    if root.nodes.is_empty() && root.scenes.iter().all(|scene| scene.nodes.is_empty()) {
        return Ok((0..root.meshes.len()).map(|mesh| (mesh, Mat4::IDENTITY)).collect());
    }
    let scene = match root.scene {
        Some(scene) => Some(get(&root.scenes, scene.value(), "scene")?),
        None => root.scenes.iter().find(|scene| !scene.nodes.is_empty()),
    };
    let children = |node: &Node| node.children.clone().into_iter().flatten().map(|child| child.value());
    let tops: Vec<usize> = match scene {
        Some(scene) => scene.nodes.iter().map(|node| node.value()).collect(),
        None => {
            let mut nested: Vec<usize> = root.nodes.iter().flat_map(children).collect();
            nested.sort_unstable();
            (0..root.nodes.len()).filter(|node| nested.binary_search(node).is_err()).collect()
        }
    };

    let (mut nodes, mut meshes) = (Vec::new(), Vec::new());
    let mut seen = vec![false; root.nodes.len()];
    let mut stack: Vec<_> = tops.into_iter().rev().map(|node| (node, None, Mat4::IDENTITY)).collect();
    while let Some((index, parent, above)) = stack.pop() {
        let node = get(&root.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(format!("node {index} has two parents, or is its own ancestor"));
        }
        let transform = above * local_transform(node);
        meshes.extend(node.mesh.map(|mesh| (nodes.len(), mesh.value(), transform)));
        stack.extend(children(node).rev().map(|child| (child, Some(nodes.len()), transform)));
        nodes.push(SceneNode {
            name: node.name.clone().unwrap_or_default(),
            position: transform.transform_point3(Vec3::ZERO),
            extras: node.extras.as_ref().map(|extras| extras.get().to_owned()),
            parent,
            solid: node.mesh.is_some(),
        });
    }

    let parents: Vec<_> = nodes.iter().map(|node| node.parent).collect();
    let families = || parents.iter().enumerate().filter_map(|(child, &parent)| Some((child, parent?)));
    families().rev().for_each(|(child, parent)| nodes[parent].solid |= nodes[child].solid);
    let mut omitted = vec![false; nodes.len()];
    for node in omit(nodes).into_iter().filter(|&node| node < parents.len()) {
        omitted[node] = true;
    }
    families().for_each(|(child, parent)| omitted[child] |= omitted[parent]);
    Ok(meshes.into_iter().filter(|mesh| !omitted[mesh.0]).map(|mesh| (mesh.1, mesh.2)).collect())
}

fn local_transform(node: &Node) -> Mat4 {
    match &node.matrix {
        Some(matrix) => Mat4::from_cols_array(matrix),
        None => Mat4::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    }
}
