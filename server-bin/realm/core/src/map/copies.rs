//! What the fault simulator reads of an instance.

use std::collections::BTreeMap;

use throng_net::shard::InstanceId;
use throng_schema::{EntityId, Frames};

use super::instance::Instance;
use super::residents::Presence;

/// One instance's copy of a character.
pub struct Avatar<'a> {
    pub name: &'a str,
    pub instance: InstanceId,
    pub entity: EntityId,
    /// `None` once it knows that it has lost the character.
    pub epoch: Option<i64>,
    pub is_connected: bool,
    pub balances: &'a BTreeMap<String, i64>,
}

/// How full an instance is.
pub struct Occupancy {
    pub instance: InstanceId,
    /// Also those that are coming or going.
    pub residents: usize,
    pub limit: usize,
}

impl Instance {
    pub fn copies(&self) -> impl Iterator<Item = Avatar<'_>> {
        self.residents.values().filter_map(|resident| {
            let Presence::Playing(entity) = resident.presence else { return None };
            Some(Avatar {
                name: &resident.name,
                instance: self.id,
                entity,
                epoch: resident.writes.fence.map(|fence| fence.epoch),
                is_connected: resident.session.is_some(),
                balances: &resident.writes.balances,
            })
        })
    }

    pub fn occupancy(&self) -> Occupancy {
        Occupancy { instance: self.id, residents: self.residents.len(), limit: self.player_limit }
    }

    pub fn whole_state(&self) -> Option<Frames> {
        self.driver.sim().map(|sim| sim.keyframe())
    }
}
