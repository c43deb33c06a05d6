//! What the simulator sees of the map instances, past the bus and without disturbing them.

use std::collections::BTreeMap;

use throng_net::shard::InstanceId;
use throng_realm_core::map::{Avatar, Instance, Occupancy};
use throng_runtime::threads::lock;
use throng_schema::Frames;

use super::{Rig, Snapshot};

impl Rig {
    fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.stepper.processes.iter().flat_map(|process| process.services()).filter_map(|it| it.module())
    }

    pub fn avatars(&self) -> impl Iterator<Item = Avatar<'_>> {
        self.instances().flat_map(Instance::copies)
    }

    pub fn occupancies(&self) -> impl Iterator<Item = Occupancy> {
        self.instances().map(Instance::occupancy)
    }

    /// All that an instance's simulation shows.
    pub fn keyframe(&self, instance: InstanceId) -> Option<Frames> {
        let plain = || self.instances().find(|it| it.occupancy().instance == instance)?.whole_state();
        self.shadows.keyframe(instance).or_else(plain)
    }

    /// Whether the database has the avatar's character at its epoch, and with its balances.
    pub fn is_current(&self, avatar: &Avatar) -> bool {
        let sql = "SELECT epoch FROM characters WHERE name = ?1 AND owner = ?2";
        let epoch = self.database.look::<(i64,)>(sql, (avatar.name, avatar.instance.0 as i64)).pop();
        let sql = "SELECT asset, balance FROM holdings JOIN characters ON id = character WHERE name = ?";
        let held = BTreeMap::from_iter(self.database.look::<(String, i64)>(sql, [avatar.name]));
        let some = |it: &(&String, &i64)| *it.1 != 0;
        epoch.is_some_and(|epoch| Some(epoch.0) == avatar.epoch)
            && held.iter().filter(some).eq(avatar.balances.iter().filter(some))
    }

    /// Every balance of an asset that a character has had, in order.
    pub fn balances(&mut self, name: &str, asset: &str) -> &[i64] {
        self.stepper.wire().auditor.balances(name, asset)
    }

    /// The database, with the count of its commits.
    pub fn snapshot(&self) -> (Snapshot<'_>, u64) {
        (Snapshot(&self.database), lock(&self.database.disk).commits)
    }

    /// Compares every character's holdings with the audit trail.
    pub fn balance_the_books(&mut self) {
        self.stepper.wire().auditor.balance_the_books();
    }
}
