//! Who may perceive what. Rules give entities these labels, and replication compares them.
//!
//! An owner's field of the type [`Veil`] hides its entity, and one of the type [`Senses`] says what its owner perceives.
//! A client gets no byte about an entity that it does not.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::{Pose, limits::DETECTION_METRES};

/// The share of its radius at which something stealthy is noticed behind the watcher.
const BEHIND: f32 = 0.25;

crate::record! {
    /// Who perceives an entity.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Veil {
        /// Only those who have this group do. 0 is everyone's.
        pub group: u32,
        /// And only within so many metres: stealth.
        pub radius: Option<f32>,
        /// The radius does not hold for this team. 0 is none.
        pub team: u64,
    }
}

crate::record! {
    /// What an entity perceives.
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Senses {
        /// The groups that it has.
        pub groups: Vec<u32>,
        /// Metres that it adds to the radius of any stealth.
        pub keenness: f32,
        /// Its team. 0 is none.
        pub team: u64,
    }
}

impl Senses {
    /// Those of an entity without any.
    pub const PLAIN: Self = Self { groups: Vec::new(), keenness: 0.0, team: 0 };

    /// Whether it has the veil's group.
    #[inline]
    pub fn has_group_of(&self, veil: &Veil) -> bool {
        veil.group == 0 || self.groups.contains(&veil.group)
    }

    /// Whether a watcher with these senses perceives an entity at a place.
    #[inline]
    pub fn perceives(&self, watcher: Pose, veil: &Veil, place: Vec3) -> bool {
        let is_near = |radius: f32| {
            let (way, radius) =
                (place - watcher.position, (radius + self.keenness).clamp(0.0, DETECTION_METRES));
            way.length_squared() <= radius * radius
                && (way.length_squared() <= (BEHIND * radius) * (BEHIND * radius)
                    || is_ahead(watcher.facing, way))
        };
        self.has_group_of(veil)
            && (veil.team != 0 && veil.team == self.team || veil.radius.is_none_or(is_near))
    }
}

fn is_ahead(facing: u16, way: Vec3) -> bool {
    let (sin, cos) = libm::sincosf(f32::from(facing) * (std::f32::consts::TAU / 65_536.0));
    way.xz().dot([sin, cos].into()) >= 0.0
}
