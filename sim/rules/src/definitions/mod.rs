//! The kinds of content that refer to one another: a spell summons a mob, which sells an item, which casts a spell.

pub(crate) mod attribute;
pub(crate) mod buff;
pub(crate) mod class;
pub(crate) mod device;
pub(crate) mod door;
pub(crate) mod effect;
pub(crate) mod hazard;
pub(crate) mod item;
pub(crate) mod kit;
pub(crate) mod loot_table;
pub(crate) mod mob;
pub(crate) mod phase;
pub(crate) mod place;
pub(crate) mod placement;
pub(crate) mod pool;
pub(crate) mod procs;
pub(crate) mod school;
pub(crate) mod script;
pub(crate) mod spell;
pub(crate) mod stats;
pub(crate) mod talent;
pub(crate) mod zone;
