//! The stock rules. They use only the kernel's public API, so a studio's own can do all that they do.
//!
//! [`stock`] lists their plugins. Each folder imports only those above it here.

mod base;

mod definitions;

mod movement;

mod combat;

mod items;

mod ai;

mod progression;

mod quests;

mod world;

pub mod catalogue;
mod plugins;
mod version_1;

pub use ai::{
    outlook::Outlook,
    summoning::Summoned,
    threat::{Provocable, ProvocableItem, Threat},
};
pub use base::{
    faction::Stance, health::Health, identity::Identity, party::Party, points::Points, sight::reach,
    space::space,
};
pub use combat::{
    buffs::Buffed,
    casting::{Cast, CastAt, Caster},
    creature::Body,
    damage::{Damage, DamageFormula},
    effects::CustomEffect,
    fighting::Combat,
    healing::Heal,
    mana::Mana,
    pools::Pools,
    stats::Stats,
    talents::Talents,
    threaten::Threaten,
    variables::Variables,
    worn::Worn,
};
pub use definitions::{
    activity::{ArenaDef, DungeonDef},
    class::AvatarDef,
    currency::{CurrencyDef, LeaderboardDef},
    economy::Economy,
    item::ItemDef,
    mob::MobDef,
    piece::Piece,
    school::School,
    spell::SpellDef,
    stats::Stat,
};
pub use items::{
    holdings::{Holdings, Purse, Trader, TraderItem},
    proposals::at_service,
    sharing::LootMethod,
};
pub use movement::walking::Movement;
pub use plugins::stock;
pub use progression::levels::{Experience, GiveExperience};
pub use quests::log::ForgetQuest;
pub use world::{arena::Matched, avatar::Outfit};
