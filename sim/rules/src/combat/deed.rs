//! What an effect does to its target beyond a fight.
//!
//! It is one message, of which each plugin takes its own kinds. So an effect can name a mechanic that is built on
//! combat, and one that a game has left out does nothing.

use serde::{Deserialize, Serialize};
use throng_kernel::Key;
use throng_schema::{EntityId, Tick};

use crate::definitions::{
    buff::BuffDef, device::DeviceDef, door::DoorDef, item::Changes, mob::MobDef, phase::PhaseDef,
    place::PlaceDef, pool::PoolDef, script::Script,
};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Deed {
    Unbuff(Key<BuffDef>),
    Gain(Key<PoolDef>, i32),
    ShedThreat(u8),
    Resurrect(u8),
    Pet(Key<MobDef>),
    Exchange(Changes),
    Teleport(Key<PlaceDef>),
    Spawn(Key<MobDef>, Key<PlaceDef>),
    /// Whether it is to be open, or none to toggle it.
    Operate(Key<DoorDef>, Option<bool>),
    /// Whether it is entered.
    Phase(Key<PhaseDef>, bool),
    Set(String, i64),
    Add(String, i64),
    Timer(Timer),
    /// A player has worked this device.
    Worked(Key<DeviceDef>),
}

/// A later call of a script's `on_timer`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) script: Key<Script>,
    pub(crate) due: Tick,
    pub(crate) number: i64,
    pub(crate) target: EntityId,
}
