//! Splitting a face into triangles that face the same way.

use glam::Vec3;

/// Appends `face.len() - 2` triangles.
pub(super) fn triangulate(vertices: &[Vec3], face: &[u32], triangles: &mut Vec<[u32; 3]>) {
    let origin = vertices[face[0] as usize];
    let at = |index: u32| vertices[index as usize] - origin;
    let normal_of = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
    let fan = face[1..].windows(2).map(|pair| [face[0], pair[0], pair[1]]);
    let normal: Vec3 = fan.clone().map(normal_of).sum();
    // A fan is right unless one of its blades is turned over, as in most concave faces.
    if !normal.is_finite() || fan.clone().all(|blade| normal_of(blade).dot(normal) >= 0.0) {
        triangles.extend(fan);
        return;
    }

    let dropped = normal.abs().max_position();
    let flat = face.iter().map(|&index| [1, 2].map(|axis| f64::from(at(index)[(dropped + axis) % 3])));
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut ears);
    let ears = ears.as_chunks::<3>().0.iter().map(|ear| {
        let [a, b, c] = ear.map(|corner| face[corner as usize]);
        if normal_of([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    });
    // earcut skips corners in a straight line. Empty triangles keep the count that other tools show.
    triangles.extend(ears.chain(std::iter::repeat([face[0]; 3])).take(face.len() - 2));
}
