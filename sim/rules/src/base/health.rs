//! Hit points.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::Registry;
use throng_schema::{Audience, EntityId};

use crate::base::points::Remainder;

/// Hit points. At zero the entity is dead. Neighbours can observe it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Health {
    current: u32,
    max: u32,
    pub(crate) immune: bool,
    /// Who landed the last blow.
    pub(crate) killer: Option<EntityId>,
    pub(crate) damage_remainder: Remainder,
    pub(crate) healing_remainder: Remainder,
}

impl Health {
    /// Full health.
    pub fn new(max: u32) -> Self {
        let [damage_remainder, healing_remainder] = Default::default();
        Self { current: max, max, immune: false, killer: None, damage_remainder, healing_remainder }
    }

    /// The points that are left.
    pub fn current(&self) -> u32 {
        self.current
    }

    /// The most points.
    pub fn max(&self) -> u32 {
        self.max
    }

    /// The share that is left, in percent.
    pub fn percent(&self) -> f32 {
        (100.0 * f64::from(self.current) / f64::from(self.max.max(1))) as f32
    }

    /// Whether any points are left.
    pub fn is_alive(&self) -> bool {
        self.current > 0
    }

    /// Sets the points, up to the most. Nobody gets the credit for a death by this, and it starts no regeneration.
    pub fn set(&mut self, points: u32) {
        (self.current, self.killer) = (points.min(self.max), None);
    }

    /// Whether blows and harmful buffs reach it.
    pub(crate) fn is_vulnerable(&self) -> bool {
        self.is_alive() && !self.immune
    }

    /// Changes the most. It never heals, or lowering the most and raising it again would.
    pub(crate) fn resize(&mut self, max: u32) {
        self.current = self.current.min(max);
        self.max = max;
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    current: u32,
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Health>("health")
        .field("current", Audience::Everyone, Health::current)
        .field("max", Audience::Everyone, Health::max)
        .observed()
        .transient()
        .saved(|health| Saved { current: health.current }, |health, saved| health.set(saved.current));
}
