//! The pose in which an editor shows a mesh before any animation plays: morph targets, then the skin.

use glam::{Mat4, Vec3};
use gltf::json::mesh::{Primitive, Semantic};

use super::accessor::get;
use super::geometry::{Budget, Geometry, attribute};

pub(super) fn morph(
    geometry: &Geometry,
    primitive: &Primitive,
    weights: &[f32],
    points: &mut [Vec3],
    budget: &mut Budget,
) -> Result<(), String> {
    for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
        budget.spend(1, 0)?;
        let Some(index) = target.positions.filter(|_| weight != 0.0).map(|it| it.value()) else { continue };
        check_length(geometry, index, points.len(), budget)?;
        // An accessor without data is all zeros.
        let accessor = &geometry.root.accessors[index];
        if accessor.buffer_view.is_some() || accessor.sparse.is_some() {
            points
                .iter_mut()
                .zip(geometry.buffers.positions(index)?)
                .for_each(|(point, by)| *point += by * weight);
        }
    }
    Ok(())
}

/// Moves the points into world space, and says whether that mirrors them.
pub(super) fn skin(
    geometry: &Geometry,
    primitive: &Primitive,
    skin: usize,
    points: &mut [Vec3],
    budget: &mut Budget,
) -> Result<bool, String> {
    let Geometry { root, buffers, scene, .. } = geometry;
    let skin = get(&root.skins, skin, "skin")?;
    budget.spend(skin.joints.len(), 0)?;
    let mut inverses = Vec::new();
    if let Some(accessor) = skin.inverse_bind_matrices.map(|accessor| accessor.value()) {
        budget.spend(buffers.count(accessor)?, 0)?;
        inverses = buffers.floats::<16>(accessor)?;
    }
    let joints = skin.joints.iter().enumerate().map(|(place, joint)| {
        let world = scene.transforms.get(joint.value()).copied().flatten();
        let world = world.ok_or_else(|| format!("its joint, node {}, is not in the scene", joint.value()))?;
        Ok(world * inverses.get(place).map_or(Mat4::IDENTITY, Mat4::from_cols_array))
    });
    let joints = joints.collect::<Result<Vec<Mat4>, String>>()?;

    // Each point's weighted sum, and its weights in all: quantised ones do not add up to 1.
    let mut sums = vec![(Vec3::ZERO, 0.0); points.len()];
    let mut mirrored = None;
    let sets = (0..).map_while(|set| {
        attribute(primitive, Semantic::Joints(set)).zip(attribute(primitive, Semantic::Weights(set)))
    });
    for (numbers, weights) in sets {
        [numbers, weights].into_iter().try_for_each(|it| check_length(geometry, it, points.len(), budget))?;
        let influences = buffers.floats::<4>(numbers)?.into_iter().zip(buffers.floats::<4>(weights)?);
        for ((point, sum), (numbers, weights)) in points.iter().zip(&mut sums).zip(influences) {
            for (number, weight) in numbers.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                let joint = get(&joints, number as usize, "joint")?;
                mirrored.get_or_insert_with(|| joint.determinant() < 0.0);
                *sum = (sum.0 + joint.transform_point3(*point) * weight, sum.1 + weight);
            }
        }
    }
    for (point, (sum, weight)) in points.iter_mut().zip(sums).filter(|(_, sum)| sum.1 > 0.0) {
        *point = sum / weight;
    }
    Ok(mirrored == Some(true))
}

fn check_length(
    geometry: &Geometry,
    accessor: usize,
    points: usize,
    budget: &mut Budget,
) -> Result<(), String> {
    match geometry.buffers.count(accessor)? {
        count if count == points => budget.spend(count, 0),
        count => Err(format!("accessor {accessor} has {count} values for {points} vertices")),
    }
}
