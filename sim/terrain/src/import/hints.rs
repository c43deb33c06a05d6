//! Noticing that a file was read with the wrong scale or up axis, or has a stray vertex.

use glam::Vec3;

use super::{ImportOptions, UpAxis};
use crate::mesh::{Strays, bounds_of, check_bounds};

/// How many times more floor another up axis must give, and how many times lower a level.
const PLAINLY: f32 = 1.5;
/// Metres across below which a level is never taken to be in a smaller unit.
const WIDE: f32 = 400.0;
/// Metres of a usual wall's height from which the unit is taken to be centimetres, and millimetres.
const TALL_WALLS: [f32; 2] = [40.0, 1500.0];
/// The share of all faces, by area, that walls must have for their height to count.
const MIN_WALL_SHARE: f32 = 0.01;
/// Metres across below which a level has no room for anyone.
const TINY: f32 = 2.0;

/// What to tell the author of these triangles, which are in the file's own coordinates.
pub(super) fn find(vertices: &[Vec3], triangles: &[[u32; 3]], options: &ImportOptions) -> Option<String> {
    let faces =
        triangles.iter().map(|triangle| triangle.map(|index| vertices[index as usize] * options.scale));
    let corners = faces.clone().flatten();
    let bounds = bounds_of(corners.clone());
    let size = bounds[1] - bounds[0];
    if !size.is_finite() {
        return None;
    }
    if let Some(Strays { furthest, .. }) = Strays::among(corners, bounds) {
        return Some(format!("the vertex at {} is far from all the rest", furthest / options.scale));
    }

    let (mut causes, mut flags, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    let up = likely_up(faces.clone(), size, options.up);
    if let Some((cause, factor)) = wrong_unit(faces, size, up) {
        let scale = options.scale / factor;
        causes.push(cause);
        flags.push(format!("--scale {scale}"));
        fields.push(format!("scale = {scale}"));
    }
    if up != options.up {
        let axis = ["x", "y", "z"][up as usize];
        causes.push("on its side");
        flags.push(format!("--up {axis}"));
        fields.push(format!("up = \"{axis}\""));
    }
    let (cause, flags, fields) = (causes.join(" and "), flags.join(" "), fields.join("` and `"));
    (!causes.is_empty()).then(|| format!("it seems to be {cause}; try `{flags}`, or `{fields}` in its map"))
}

/// Twice a triangle's area, along its normal.
fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

/// A level is wider than high, and more of it faces up than any other way.
fn likely_up(faces: impl Iterator<Item = [Vec3; 3]>, size: Vec3, given: UpAxis) -> UpAxis {
    let mut facing = [0.0; 3];
    for normal in faces.map(normal) {
        let axis = normal.abs().max_position();
        facing[axis] += f64::from(normal[axis].max(0.0));
    }
    let (flattest, ours) = (size.min_position(), given as usize);
    let is_flat = (0..3).all(|axis| axis == flattest || size[axis] > PLAINLY * size[flattest]);
    let is_plain = is_flat && facing[flattest] > f64::from(PLAINLY) * facing[ours];
    if is_plain { [UpAxis::X, UpAxis::Y, UpAxis::Z][flattest] } else { given }
}

/// The mistake, and how many times too large it makes the level. Width alone shows none, since a
/// plain may be kilometres wide, but walls are built for people.
fn wrong_unit(faces: impl Iterator<Item = [Vec3; 3]>, size: Vec3, up: UpAxis) -> Option<(&'static str, f32)> {
    if size.max_element() < WIDE {
        return (size.max_element() < TINY).then_some(("a hundred times too small", 0.01));
    }
    let (mut all, mut walls, mut taller) = (0.0, 0.0, [0.0; 2]);
    for face in faces {
        let (normal, [low, high]) = (normal(face), bounds_of(face));
        let area = f64::from(normal.length());
        all += area;
        if normal[up as usize].abs() < 0.1 * normal.length() {
            walls += area;
            for (sum, height) in taller.iter_mut().zip(TALL_WALLS) {
                *sum += if (high - low)[up as usize] >= height { area } else { 0.0 };
            }
        }
    }
    let [centimetres, millimetres] =
        taller.map(|area| walls > f64::from(MIN_WALL_SHARE) * all && area > walls / 2.0);
    let upright = ImportOptions::new(1.0, up).place(size).abs();
    let fits = |factor: f32| check_bounds([Vec3::ZERO, upright / factor]).is_ok();
    if millimetres || (!fits(100.0) && fits(1000.0)) {
        Some(("in millimetres", 1000.0))
    } else {
        (centimetres || (!fits(1.0) && fits(100.0))).then_some(("in centimetres", 100.0))
    }
}
