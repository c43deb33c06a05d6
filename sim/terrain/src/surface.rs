//! The navmesh as seen from above: convex polygons, each edge a wall or a portal to one neighbour.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;

use crate::format::{BakedPolygon, WALL};
use crate::plane::Point;

/// Metres that a path keeps from the ends of a portal, so that a walker who is slightly off the
/// line still clears the corner.
const CORNER_CLEARANCE: f32 = 0.1;

/// An edge of a polygon, which lies to its left.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) start: Vec2,
    pub(crate) end: Vec2,
    /// The polygon on the other side, or [`WALL`].
    pub(crate) across: u32,
    /// The share of its length that paths avoid at each end.
    pub(crate) margin: f32,
}

impl Edge {
    pub(crate) fn is_wall(&self) -> bool {
        self.across == WALL
    }

    pub(crate) fn ends(&self) -> (Point, Point) {
        (self.start.into(), self.end.into())
    }

    /// Positive on the polygon's side, negative beyond the edge.
    pub(crate) fn side(&self, point: Point) -> f64 {
        // This form changes only its sign when the ends are swapped, whatever is rounded.
        let (start, end) = self.ends();
        (start - point).cross(end - point)
    }
}

#[derive(Clone)]
pub(crate) struct Surface {
    /// Where each polygon's edges start, and where the last one's end.
    starts: Arc<[u32]>,
    edges: Arc<[Edge]>,
}

impl Surface {
    pub(crate) fn new(polygons: &[BakedPolygon]) -> Self {
        let mut starts = vec![0];
        let mut edges = Vec::new();
        for polygon in polygons {
            edges.extend(polygon.edges().map(|(start, end, across)| Edge {
                start,
                end,
                across,
                margin: (CORNER_CLEARANCE / start.distance(end)).min(0.4),
            }));
            starts.push(edges.len() as u32);
        }
        Self { starts: starts.into(), edges: edges.into() }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn ids(&self) -> Range<u32> {
        0..self.len() as u32
    }

    #[inline]
    pub(crate) fn edge_ids(&self, polygon: u32) -> Range<u32> {
        self.starts[polygon as usize]..self.starts[polygon as usize + 1]
    }

    #[inline]
    pub(crate) fn edge(&self, id: u32) -> &Edge {
        &self.edges[id as usize]
    }

    #[inline]
    pub(crate) fn edges(&self, polygon: u32) -> &[Edge] {
        let ids = self.edge_ids(polygon);
        &self.edges[ids.start as usize..ids.end as usize]
    }

    pub(crate) fn neighbours(&self, polygon: u32) -> impl Iterator<Item = u32> {
        self.edges(polygon).iter().filter(|edge| !edge.is_wall()).map(|edge| edge.across)
    }

    #[inline]
    pub(crate) fn contains(&self, polygon: u32, point: Point) -> bool {
        self.edges(polygon).iter().fold(true, |inside, edge| inside & (edge.side(point) >= 0.0))
    }

    pub(crate) fn area(&self, polygon: u32) -> f64 {
        let edges = self.edges(polygon);
        edges.iter().map(|edge| edge.side(edges[0].start.into())).sum::<f64>() / 2.0
    }

    /// The mean of the corners, which is inside.
    pub(crate) fn centre(&self, polygon: u32) -> Point {
        let edges = self.edges(polygon);
        let sum = edges.iter().fold(Point { x: 0.0, z: 0.0 }, |sum, edge| sum + edge.start.into());
        sum * (1.0 / edges.len() as f64)
    }

    /// The point of the polygon that is nearest to `point`.
    pub(crate) fn nearest(&self, polygon: u32, point: Point) -> Point {
        let mut best = (f64::INFINITY, point);
        for edge in self.edges(polygon).iter().filter(|edge| edge.side(point) < 0.0) {
            let (start, end) = edge.ends();
            let on_edge = start.lerp(end, point.share_along(start, end));
            let distance = (on_edge - point).dot(on_edge - point);
            if distance < best.0 {
                best = (distance, on_edge);
            }
        }
        best.1
    }
}
