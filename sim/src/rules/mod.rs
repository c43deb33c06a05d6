//! The stock rules, a mechanic to a module. They use only the public plugin API.

mod casting;
mod chase;
mod creature;
mod health;
mod identity;
mod missile;
mod movement;
mod pathing;
mod respawn;
mod rewards;
mod spawning;
mod wander;

pub use casting::{Cast, SpellDef};
pub use creature::{AvatarDef, MobDef};
pub use health::{Damage, Health, School};
pub use identity::Identity;
pub use rewards::{Experience, Purse};

use crate::Registry;

/// Rules run in this order: blows land first, so the dead do not act in the tick of their death.
pub(crate) fn stock(registry: &mut Registry) {
    identity::register(registry);
    health::register(registry);
    creature::register(registry);
    respawn::register(registry);
    rewards::register(registry);
    movement::register(registry);
    casting::register(registry);
    missile::register(registry);
    pathing::register(registry);
    chase::register(registry);
    wander::register(registry);
    spawning::register(registry);
}

/// The longest time that content may ask for, in seconds: a week.
const LONGEST: f32 = 7.0 * 24.0 * 3600.0;
