//! Triangles for colliders that have no mesh.

use std::panic::catch_unwind;

use glam::{Vec2, Vec3};

use crate::direction_of;
use crate::import::Soup;

/// The sides of a round shape. Its faces are within 2% of its radius.
const SIDES: u16 = 16;

/// Centred on the origin, along y. Radii are the bottom's and the top's.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Box(Vec3),
    /// Its size along x and z. It faces up.
    Plane([f32; 2]),
    Cylinder {
        height: f32,
        radii: [f32; 2],
    },
    /// The height is between the centres of its caps.
    Capsule {
        height: f32,
        radii: [f32; 2],
    },
}

impl Shape {
    pub(super) fn triangles(self) -> Soup {
        let turn = |side: u16| direction_of(side * (u16::MAX / SIDES + 1));
        let circle = |radius: f32, y: f32| ring((0..SIDES).map(|side| turn(side) * radius), y);
        let rectangle = |x: f32, z: f32, y: f32| {
            ring([[-x, -z], [-x, z], [x, z], [x, -z]].into_iter().map(|at| Vec2::from(at) / 2.0), y)
        };
        match self {
            Self::Box(size) => stack(&[-0.5, 0.5].map(|end| rectangle(size.x, size.z, end * size.y))),
            Self::Plane([x, z]) => {
                Soup { vertices: rectangle(x, z, 0.0), triangles: vec![[0, 1, 2], [0, 2, 3]] }
            }
            Self::Cylinder { height, radii } => {
                stack(&[circle(radii[0], -height / 2.0), circle(radii[1], height / 2.0)])
            }
            Self::Capsule { height, radii } => {
                // The sine and the cosine of each angle from a pole.
                let angles = (0..=SIDES / 4).map(turn);
                let bottom =
                    angles.clone().map(|at| circle(at.x * radii[0], -height / 2.0 - at.y * radii[0]));
                let top = angles.rev().map(|at| circle(at.x * radii[1], height / 2.0 + at.y * radii[1]));
                stack(&bottom.chain(top).collect::<Vec<_>>())
            }
        }
    }
}

fn ring(points: impl Iterator<Item = Vec2>, y: f32) -> Vec<Vec3> {
    points.map(|at| Vec3::new(at.x, y, at.y)).collect()
}

/// A closed solid through rings that are counter-clockwise from above, lowest first.
fn stack(rings: &[Vec<Vec3>]) -> Soup {
    let (vertices, sides) = (rings.concat(), rings[0].len() as u32);
    let top = vertices.len() as u32 - sides;
    let walls = (0..top).flat_map(|here| {
        let next = here - here % sides + (here + 1) % sides;
        [[here, next, next + sides], [here, next + sides, here + sides]]
    });
    let caps = (1..sides - 1).flat_map(|side| [[0, side + 1, side], [top, top + side, top + side + 1]]);
    let has_area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| vertices[index as usize]);
        a != b && b != c && c != a
    };
    let triangles = walls.chain(caps).filter(has_area).collect();
    Soup { vertices, triangles }
}

/// The convex hull of the vertices that its triangles use.
pub(super) fn convex_hull(soup: &Soup) -> Result<Soup, String> {
    let mut used = soup.triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    let points: Vec<Vec3> = used.into_iter().map(|index| soup.vertices[index as usize]).collect();
    if !points.iter().all(|point| point.is_finite()) {
        return Err("a vertex is not finite".into());
    }
    // parry asserts on some degenerate input, and a mesh is user input.
    match catch_unwind(|| parry3d::transformation::try_convex_hull(&points)) {
        Ok(Ok((vertices, triangles))) => Ok(Soup { vertices, triangles }),
        _ => Err("its mesh has no convex hull".into()),
    }
}
