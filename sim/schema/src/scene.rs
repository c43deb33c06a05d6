//! Where things stand, and what an observer must know of a map.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::limits::{MAP_METRES, RADIUS_METRES};

/// Where an entity stands and which way it faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Metres, with y up.
    pub position: Vec3,
    /// 65,536ths of a turn: zero looks along +z, and a quarter turn along +x.
    pub facing: u16,
}

/// What the shell and the clients know of a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scene {
    /// The map's name in the content.
    pub map: String,
    /// Ticks a second.
    pub tick_hz: u16,
    /// The lowest and the highest corner of the map's mesh, with its sky.
    pub bounds: [Vec3; 2],
    /// A client holds every entity within this horizontal distance of its avatar.
    pub inner_radius: f32,
    /// A client holds no entity beyond this horizontal distance.
    pub outer_radius: f32,
    /// SHA-256 of the baked terrain, by which clients fetch and cache it.
    pub terrain_hash: [u8; 32],
    /// Its doors, water, ladders and lifts, for `throng_terrain::Fixtures`. It is empty if there are none.
    pub fixtures: Vec<u8>,
}

impl Scene {
    /// A scene at 30 Hz, with a terrain hash of zeros.
    pub fn new(map: impl Into<String>, bounds: [Vec3; 2], inner_radius: f32, outer_radius: f32) -> Self {
        Self {
            map: map.into(),
            tick_hz: 30,
            bounds,
            inner_radius,
            outer_radius,
            terrain_hash: [0; 32],
            fixtures: Vec::new(),
        }
    }

    /// Checks that replication can serve this scene, or says why not.
    pub fn check(&self) -> Result<(), String> {
        let size = self.bounds[1] - self.bounds[0];
        let (inner, outer) = (self.inner_radius, self.outer_radius);
        if !(size.cmpge(Vec3::ZERO).all() && size.cmple(Vec3::from(MAP_METRES)).all()) {
            return Err(format!("the map measures {size} m, and the limit is {MAP_METRES:?}"));
        }
        if !(1.0..=RADIUS_METRES).contains(&inner) {
            return Err(format!("inner_radius is {inner}, and must be from 1 to {RADIUS_METRES}"));
        }
        // Interest is judged by sectors, whose side follows the gap: a narrow gap makes too many.
        let least = inner + (inner / 8.0).max(size.x.max(size.z) / 1000.0).max(2.0);
        if !(least..=2.0 * RADIUS_METRES).contains(&outer) {
            let most = 2.0 * RADIUS_METRES;
            return Err(format!("outer_radius is {outer}, and on this map must be from {least} to {most}"));
        }
        Ok(())
    }
}
