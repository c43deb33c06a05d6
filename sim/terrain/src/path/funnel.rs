//! Pulling a corridor of polygons taut, into the corners of a path.

use super::{Corridor, Path, Reach};
use crate::Terrain;
use crate::plane::{Point, unit};
use crate::surface::Surface;
use crate::terrain::Place;

impl Terrain {
    /// The shortest line from `from` through each portal of the corridor to `to`.
    pub(super) fn straighten(&self, from: Place, corridor: &Corridor, to: Place, reach: Reach) -> Path {
        let goal = just_inside(&self.surface, to);
        let portals = &corridor.portals;
        // The right and the left end of each portal, narrowed. The goal is the last, of no width.
        let gate = |index: usize| match portals.get(index) {
            Some(&(_, edge)) => {
                let edge = self.surface.edge(edge);
                let (start, end) = edge.ends();
                let inset = (end - start) * f64::from(edge.margin);
                (start + inset, end - inset)
            }
            None => (goal, goal),
        };

        let mut corners = Vec::with_capacity(16);
        let mut apex = just_inside(&self.surface, from);
        let mut first = 0;
        // Each round narrows the view from the apex, gate by gate, until one side passes the other.
        'corners: while first < portals.len() {
            let (right, left) = gate(first);
            let (mut right, mut left) = ((right, first), (left, first));
            for index in first + 1..=portals.len() {
                let (next_right, next_left) = gate(index);
                let turn = |side: Point, next: Point| (side - apex).cross(next - apex);
                let corner = if turn(left.0, next_right) > 0.0 && turn(right.0, next_right) >= 0.0 {
                    Some(left)
                } else if turn(right.0, next_left) < 0.0 && turn(left.0, next_left) <= 0.0 {
                    Some(right)
                } else {
                    None
                };
                if let Some((at, index)) = corner {
                    corners.push(self.spot(portals[index].0, at.rounded()).position);
                    (apex, first) = (at, index + 1);
                    continue 'corners;
                }
                if turn(right.0, next_right) >= 0.0 {
                    right = (next_right, index);
                }
                if turn(left.0, next_left) <= 0.0 {
                    left = (next_left, index);
                }
            }
            break;
        }
        corners.push(to.position);
        Path { corners, reach }
    }
}

/// The spot, moved towards its polygon's centre until it is clear of every edge. From a point on a
/// portal, left and right cannot be told apart.
fn just_inside(surface: &Surface, spot: Place) -> Point {
    const CLEAR: f64 = 1e-4;
    let at = Point::from(spot.position);
    let mut close = surface.edges(spot.polygon).iter().filter(|edge| edge.side(at) < CLEAR).peekable();
    if close.peek().is_none() {
        return at;
    }
    let centre = surface.centre(spot.polygon);
    let shares = close.map(|edge| unit((CLEAR - edge.side(at)) / (edge.side(centre) - edge.side(at))));
    at.lerp(centre, shares.fold(0.0, f64::max))
}
