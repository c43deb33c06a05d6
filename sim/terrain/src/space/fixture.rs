//! One fixture: a box that stands upright on a map, and what it does there.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::Voyage;
use crate::direction_of;

/// What a fixture does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FixtureKind {
    /// Its box is solid while it is shut.
    Door {
        /// How it begins.
        is_open: bool,
    },
    /// What the level has inside its box is gone while it is open.
    Bridge {
        /// How it begins.
        is_open: bool,
    },
    /// Its box is full of water.
    Water,
    /// Whoever is in its box can climb. Mobs go between its foot and the ground at its top.
    Ladder {
        /// That ground.
        top: Vec3,
    },
    /// The floor of its box travels, and carries those who stand on it.
    Deck(Voyage),
    /// Mobs jump down from it. Clients are not told of it.
    Drop {
        /// Where they land.
        to: Vec3,
    },
    /// It means nothing to movement, and clients are not told of it.
    Volume,
}

/// Something that content places on a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixture {
    /// Its resource, such as `door.gate`.
    pub resource: String,
    /// What it does.
    pub kind: FixtureKind,
    /// The middle of its box's floor.
    pub at: Vec3,
    /// Its width, height and depth.
    pub size: Vec3,
    /// Where its depth points, as a heading.
    pub facing: u16,
}

impl Fixture {
    /// Whether clients need it.
    pub fn is_public(&self) -> bool {
        !matches!(self.kind, FixtureKind::Drop { .. } | FixtureKind::Volume)
    }

    /// Whether a point is in its box, with the sides moved out by a margin.
    #[inline]
    pub fn holds(&self, point: Vec3, margin: f32) -> bool {
        (0.0..=self.size.y).contains(&(point.y - self.at.y)) && self.depth(point, margin) >= 0.0
    }

    /// How far a point is inside the nearest side, as seen from above.
    pub(super) fn depth(&self, point: Vec3, margin: f32) -> f32 {
        (self.size.xz() / 2.0 + margin - self.to_local((point - self.at).xz()).abs()).min_element()
    }

    pub(super) fn to_local(&self, way: Vec2) -> Vec2 {
        let ahead = direction_of(self.facing);
        Vec2::new(way.perp_dot(ahead), way.dot(ahead))
    }

    pub(super) fn to_world(&self, way: Vec2) -> Vec2 {
        let ahead = direction_of(self.facing);
        ahead * way.y - ahead.perp() * way.x
    }

    /// From the box's middle, along its own axes.
    fn local(&self, point: Vec3) -> Vec3 {
        let flat = self.to_local((point - self.at).xz());
        Vec3::new(flat.x, point.y - self.at.y - self.size.y / 2.0, flat.y)
    }

    /// The point of its box that is nearest to another.
    pub(super) fn nearest(&self, point: Vec3) -> Vec3 {
        let local = self.local(point).clamp(-self.size / 2.0, self.size / 2.0);
        let flat = self.to_world(local.xz());
        self.at + Vec3::new(flat.x, local.y + self.size.y / 2.0, flat.y)
    }

    /// The share of a segment before it enters the box from outside.
    pub(super) fn entry(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let (from, half) = (self.local(from), self.size / 2.0);
        let line = self.local(to) - from;
        let (mut enter, mut leave) = (f32::NEG_INFINITY, 1.0f32);
        for axis in 0..3 {
            if line[axis] != 0.0 {
                let [a, b] = [-half[axis], half[axis]].map(|side| (side - from[axis]) / line[axis]);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if from[axis].abs() > half[axis] {
                return None;
            }
        }
        (0.0..=leave).contains(&enter).then_some(enter)
    }

    /// A box along the world's axes that holds it wherever it goes.
    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let half = self.to_world(Vec2::X * self.size.x / 2.0).abs()
            + self.to_world(Vec2::Y * self.size.z / 2.0).abs();
        let others = match &self.kind {
            FixtureKind::Deck(voyage) => &voyage.stops[..],
            FixtureKind::Ladder { top: other } | FixtureKind::Drop { to: other } => {
                std::slice::from_ref(other)
            }
            _ => &[],
        };
        let [min, max] = others.iter().fold([self.at; 2], |[min, max], &at| [min.min(at), max.max(at)]);
        [min - Vec3::new(half.x, 0.0, half.y), max + Vec3::new(half.x, self.size.y, half.y)]
    }
}
