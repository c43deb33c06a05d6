//! Stats, spells, buffs and their effects.

pub(crate) mod buffs;
pub(crate) mod casting;
pub(crate) mod cooldowns;
pub(crate) mod creature;
pub(crate) mod damage;
pub(crate) mod effects;
pub(crate) mod fighting;
pub(crate) mod healing;
pub(crate) mod mana;
pub(crate) mod missile;
pub(crate) mod procs;
pub(crate) mod regeneration;
pub(crate) mod scripted;
pub(crate) mod shove;
pub(crate) mod stats;
pub(crate) mod targeting;
pub(crate) mod threaten;
pub(crate) mod worn;
