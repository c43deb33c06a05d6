//! Being in a fight, which stops regeneration and portals.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::base::tuning::Tuning;

/// The attackers that are remembered, and so angered by a heal.
const ATTACKERS: usize = 8;

/// Whether an entity has lately given or taken a blow.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Combat {
    pub(crate) calm_at: Tick,
    attackers: SmallVec<[EntityId; 2]>,
}

impl Combat {
    /// Whether it is in a fight at that tick.
    pub fn is_fighting(&self, now: Tick) -> bool {
        now < self.calm_at
    }

    pub(crate) fn enter(&mut self, turn: &Turn<'_>) {
        if !self.is_fighting(turn.tick()) {
            self.attackers.clear();
        }
        self.calm_at = turn.tick() + turn.map().ticks(Tuning::of(turn.map().content()).fight_seconds);
    }

    pub(crate) fn suffer(&mut self, turn: &Turn<'_>, attacker: EntityId) {
        self.enter(turn);
        if !self.attackers.contains(&attacker) && turn.see(attacker).is_some_and(|it| !it.is_player()) {
            if self.attackers.len() == ATTACKERS {
                self.attackers.remove(0);
            }
            self.attackers.push(attacker);
        }
    }

    /// The mobs that have hit it in this fight.
    pub(crate) fn attackers(&self, now: Tick) -> &[EntityId] {
        if self.is_fighting(now) { &self.attackers } else { &[] }
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Combat>("combat");
}
