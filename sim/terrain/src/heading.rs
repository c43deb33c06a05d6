//! Directions as clients send them: a 16-bit fraction of a turn.

use std::f32::consts::TAU;

use glam::Vec2;

const TURN: f32 = 65_536.0;
/// The cosine and sine of each quarter turn.
const QUARTERS: [[f32; 2]; 4] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];

/// The unit vector (x, z) = (sin, cos) of `heading / 65536` turns. Quarter turns are exact.
#[inline]
pub fn direction_of(heading: u16) -> Vec2 {
    // Taking out whole quarters in integers is exact, and spares libm its own range reduction.
    let quarter = heading.wrapping_add(0x2000) >> 14;
    let rest = heading.wrapping_sub(quarter << 14) as i16;
    let (sin, cos) = libm::sincosf(f32::from(rest) * (TAU / TURN));
    // A quarter turn takes (sin, cos) to (cos, -sin). Multiplying by 0 and 1 does it without a branch.
    let [same, swapped] = QUARTERS[usize::from(quarter)];
    Vec2::new(sin * same + cos * swapped, cos * same - sin * swapped) + 0.0
}

/// The heading nearest to the direction (x, z), of any length. Zero and NaN give 0.
pub fn heading_of(direction: Vec2) -> u16 {
    let direction = direction + 0.0;
    libm::roundf(libm::atan2f(direction.x, direction.y) * (TURN / TAU)) as i32 as u16
}
