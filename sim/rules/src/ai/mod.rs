//! What mobs do.

pub(crate) mod chase;
pub(crate) mod leash;
pub(crate) mod mob;
pub(crate) mod mob_script;
pub(crate) mod outlook;
pub(crate) mod patrol;
pub(crate) mod pet;
pub(crate) mod pet_keeping;
pub(crate) mod summoning;
pub(crate) mod threat;
pub(crate) mod timers;
pub(crate) mod wander;
