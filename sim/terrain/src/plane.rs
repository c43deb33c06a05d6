//! Points of the horizontal plane in double precision.
//!
//! Differences of nearby `f32` coordinates and their products are exact in `f64`, so two polygons
//! never disagree about the side of their shared edge on which a position lies. Only the basic
//! operations are used, which IEEE 754 fixes to the bit.

use std::ops::{Add, Mul, Sub};

use glam::{Vec2, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) z: f64,
}

impl Point {
    pub(crate) fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.z * other.z
    }

    /// Positive when `other` points to the left of `self`. A polygon lies to the left of its edges.
    pub(crate) fn cross(self, other: Self) -> f64 {
        self.x * other.z - self.z * other.x
    }

    pub(crate) fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub(crate) fn lerp(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }

    /// How far along the segment from `a` to `b` its point nearest to `self` lies, in 0..=1.
    pub(crate) fn share_along(self, a: Self, b: Self) -> f64 {
        unit((self - a).dot(b - a) / (b - a).dot(b - a))
    }

    pub(crate) fn rounded(self) -> Vec2 {
        Vec2::new(self.x as f32, self.z as f32)
    }
}

/// Clamps to 0..=1, and takes the NaN of a degenerate division as 0.
pub(crate) fn unit(share: f64) -> f64 {
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}

impl From<Vec2> for Point {
    fn from(v: Vec2) -> Self {
        Self { x: v.x.into(), z: v.y.into() }
    }
}

impl From<Vec3> for Point {
    fn from(v: Vec3) -> Self {
        Self { x: v.x.into(), z: v.z.into() }
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, z: self.z + other.z }
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, z: self.z - other.z }
    }
}

impl Mul<f64> for Point {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, z: self.z * factor }
    }
}
