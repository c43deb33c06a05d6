//! The stock rules, a mechanic to a module. They use only the public plugin API.

mod avatar;
mod brain;
mod buff;
mod buffs;
mod casting;
mod chase;
mod checks;
mod combat;
mod conduct;
mod consuming;
mod cooldowns;
mod creature;
mod damage;
mod dropping;
mod effects;
mod equipment;
mod exact_time;
mod faction;
mod healing;
mod health;
mod holdings;
mod identity;
mod item;
mod leash;
mod levels;
mod limits;
mod loot;
mod loot_table;
mod mana;
mod missile;
mod mob;
mod movement;
mod outlook;
mod party;
mod pathing;
mod patrol;
mod points;
mod portal;
mod procs;
mod quest;
mod quests;
mod refusal;
mod regeneration;
mod respawn;
mod rewards;
mod script;
mod shove;
mod spawning;
mod speech;
mod spell;
mod stats;
mod summoning;
mod talk;
mod targeting;
mod threat;
mod tuning;
mod vendor;
mod version_1;
mod wander;

pub use avatar::{AvatarDef, Outfit};
pub use buffs::Buffed;
pub use casting::{Cast, Caster};
pub use combat::Combat;
pub use creature::Body;
pub use damage::{Damage, School};
pub use effects::CustomEffect;
pub use faction::Stance;
pub use healing::Heal;
pub use health::Health;
pub use holdings::Purse;
pub use identity::Identity;
pub use levels::Experience;
pub use mana::Mana;
pub use mob::MobDef;
pub use movement::Movement;
pub use outlook::Outlook;
pub use spell::SpellDef;
pub use stats::{Stat, Stats};
pub use summoning::Summoned;
pub use targeting::reach;

use crate::Registry;

/// Rules run in this order. A component that a rule inserts is there for the rules after it.
pub(crate) fn stock(registry: &mut Registry) {
    registry.content::<tuning::Tuning>();
    registry.on_load(quest::check_all);
    let stages: [&[fn(&mut Registry)]; 6] = [
        &[identity::register, health::register, combat::register, party::register, creature::register],
        &[conduct::register, cooldowns::register, effects::register, speech::register, script::register],
        // Blows land first, so the dead do not act in the tick of their death.
        &[
            damage::register,
            healing::register,
            mana::register,
            threat::register,
            leash::register_reload,
            shove::register_messages,
        ],
        &[
            holdings::register_state,
            avatar::register,
            brain::register,
            rewards::register,
            loot::register,
            vendor::register,
            dropping::register,
            consuming::register,
            holdings::register_settling,
            equipment::register,
            talk::register,
            quests::register,
            portal::register,
            levels::register,
            respawn::register,
        ],
        // All that changes stats comes before they are worked out, and all that reads them after.
        &[buffs::register, stats::register, regeneration::register, avatar::register_review],
        &[
            movement::register,
            casting::register,
            missile::register,
            pathing::register,
            chase::register,
            summoning::register,
            leash::register,
            wander::register,
            patrol::register,
            shove::register_flight,
            spawning::register,
        ],
    ];
    stages.into_iter().flatten().for_each(|register| register(registry));
    version_1::register(registry);
}
