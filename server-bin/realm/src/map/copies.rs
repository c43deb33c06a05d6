//! What the fault simulator reads of an instance.

use throng_schema::Frames;

use super::instance::Instance;
use super::residents::Presence;
use crate::rig::{Avatar, Occupancy};

impl Instance {
    pub(crate) fn copies(&self) -> impl Iterator<Item = Avatar<'_>> {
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

    pub(crate) fn occupancy(&self) -> Occupancy {
        Occupancy { instance: self.id, residents: self.residents.len(), limit: self.player_limit }
    }

    pub(crate) fn whole_state(&self) -> Option<Frames> {
        self.sim.as_ref().map(|sim| sim.keyframe())
    }
}
