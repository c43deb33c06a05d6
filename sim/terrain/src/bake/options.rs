//! The agent that a navmesh is baked for, and how finely.

use serde::{Deserialize, Serialize};

use crate::TerrainError;
use crate::limits::{
    MAX_HEIGHT_VOXELS, MAX_RADIUS_VOXELS, MAX_TILE_VOXELS, MAX_VOXEL_HEIGHT, MAX_VOXEL_WIDTH,
    MIN_TILE_VOXELS, MIN_VOXEL_HEIGHT, MIN_VOXEL_WIDTH,
};

/// The agent that a navmesh is baked for, and how finely. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BakeOptions {
    /// How far the agent's centre keeps from walls and ledges.
    pub radius: f32,
    /// The headroom that the agent needs.
    pub height: f32,
    /// The highest step that the agent takes, up or down.
    pub climb: f32,
    /// The steepest walkable slope, in degrees.
    pub slope: f32,
    /// A voxel's side. Halving it makes a bake four times the work.
    pub voxel_width: f32,
    /// A voxel's height.
    pub voxel_height: f32,
    /// A tile's side, in voxels.
    pub tile_voxels: u16,
    /// Threads that bake tiles, or 0 for one a core. The result does not depend on it.
    pub threads: u16,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self {
            radius: 0.6,
            height: 2.0,
            climb: 0.9,
            slope: 45.0,
            voxel_width: 0.3,
            voxel_height: 0.2,
            tile_voxels: 256,
            threads: 0,
        }
    }
}

/// The agent in whole voxels, rounded to the safe side.
#[derive(Clone, Copy)]
pub(super) struct Agent {
    pub(super) radius: u16,
    pub(super) height: u16,
    pub(super) climb: u16,
}

impl BakeOptions {
    /// Checks every option's range, as baking does.
    pub fn validate(&self) -> Result<(), TerrainError> {
        let within = |name: &str, value: f32, min: f32, max: f32, why: &str| {
            if (min..=max).contains(&value) {
                Ok(())
            } else {
                Err(TerrainError::Options(format!("{name} is {value}, but must be from {min} to {max}{why}")))
            }
        };
        within("voxel_width", self.voxel_width, MIN_VOXEL_WIDTH, MAX_VOXEL_WIDTH, " m")?;
        within("voxel_height", self.voxel_height, MIN_VOXEL_HEIGHT, MAX_VOXEL_HEIGHT, " m")?;
        let widest = self.voxel_width * f32::from(MAX_RADIUS_VOXELS);
        within("radius", self.radius, 0.01, widest, " m at this voxel_width")?;
        let tallest = self.voxel_height * f32::from(MAX_HEIGHT_VOXELS);
        within("height", self.height, 3.0 * self.voxel_height, tallest, " m at this voxel_height")?;
        within("climb", self.climb, 0.0, self.height - self.voxel_height, " m, a voxel less than height")?;
        within("slope", self.slope, 1.0, 85.0, " degrees")?;
        within("tile_voxels", self.tile_voxels.into(), MIN_TILE_VOXELS.into(), MAX_TILE_VOXELS.into(), "")
    }

    pub(super) fn agent(&self) -> Agent {
        // A length meant as a whole number of voxels must not be rounded to the next.
        const SLACK: f32 = 1e-3;
        Agent {
            radius: libm::ceilf(self.radius / self.voxel_width - SLACK) as u16,
            height: libm::ceilf(self.height / self.voxel_height - SLACK) as u16,
            climb: libm::floorf(self.climb / self.voxel_height + SLACK) as u16,
        }
    }
}
