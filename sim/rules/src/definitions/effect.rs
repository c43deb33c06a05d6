//! Effects as content: what spells, buffs, procs, items and scripts are made of.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Key, MapDef, limits::NAME_BYTES};

use crate::{
    base::{
        checks,
        limits::{EFFECTS, LONGEST, SPEECH_BYTES, STACK, SUMMONS},
    },
    definitions::{
        buff::BuffDef,
        door::DoorDef,
        hazard::HazardDef,
        item::ItemDef,
        mob::MobDef,
        phase::PhaseDef,
        place::PlaceDef,
        pool::PoolDef,
        school::School,
        script::{self, Hook, Script},
    },
};

/// One thing that happens to a target: a table with one of these keys.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Effect {
    /// Hurts it.
    Damage(DamageDef),
    /// Heals it.
    Heal(HealDef),
    /// Gives it this much mana, or takes it if negative.
    Mana(i32),
    /// Puts this buff on it.
    Buff(Key<BuffDef>),
    /// Takes buffs off it, newest first.
    Dispel {
        /// Whether it takes harmful buffs, or helpful ones.
        harmful: bool,
        /// How many.
        count: u8,
    },
    /// Stops its cast or channel, and locks that spell for this many seconds.
    Interrupt(f32),
    /// Adds this much threat, if it is a mob.
    Threat(u32),
    /// Throws it this many metres away from the source.
    KnockBack(f32),
    /// Throws it through the air, away from the source.
    Throw {
        /// How far it would fly over level ground.
        metres: f32,
        /// How high, in metres.
        height: f32,
    },
    /// Takes this buff off it.
    Unbuff(Key<BuffDef>),
    /// Gives it points of a pool.
    Gain {
        /// Which pool.
        pool: Key<PoolDef>,
        /// How many. It loses them if this is negative.
        points: i32,
    },
    /// The mobs around it forget this percent of its threat. At 100 they forget it.
    ShedThreat(u8),
    /// Brings a dead player back where they fell, with this percent of their health.
    Resurrect(u8),
    /// Gives a player this mob as a pet, in place of any other.
    Pet(Key<MobDef>),
    /// Leaves this hazard where it stands.
    Hazard(Key<HazardDef>),
    /// Gives a player items, or takes them. All of these in one list happen together or not at all.
    Give {
        /// Which item.
        item: Key<ItemDef>,
        /// How many. They are taken if this is negative.
        count: i32,
    },
    /// Puts it at this place. Only a player goes to another map.
    Teleport(Key<PlaceDef>),
    /// Makes a mob at a place within the interaction range. It stays until it dies, or has had no fight for 5 minutes.
    Spawn {
        /// Which mob.
        mob: Key<MobDef>,
        /// Where.
        at: Key<PlaceDef>,
    },
    /// Opens this door, which is within the interaction range.
    Open(Key<DoorDef>),
    /// Shuts it.
    Close(Key<DoorDef>),
    /// Opens it if it is shut, and shuts it if it is open.
    Toggle(Key<DoorDef>),
    /// A player enters this phase, and stays in it across logins.
    EnterPhase(Key<PhaseDef>),
    /// A player leaves it.
    LeavePhase(Key<PhaseDef>),
    /// Sets a number that is saved with a player's character.
    Set {
        /// Its name.
        variable: String,
        /// Its value. One that was never set is 0.
        value: i64,
    },
    /// Adds to such a number.
    Add {
        /// Its name.
        variable: String,
        /// How much.
        value: i64,
    },
    /// Moves it this many metres forwards at once, or until the ground ends.
    Blink(f32),
    /// Rushes the source up to this many metres towards it.
    Charge(f32),
    /// Calls up mobs beside the source, which attack the target, or else its enemies, and vanish after the fight.
    Summon {
        /// Which mob.
        mob: Key<MobDef>,
        /// How many.
        count: u32,
    },
    /// The source says this.
    Say(String),
    /// Sometimes does more.
    Chance {
        /// How often.
        percent: f32,
        /// What.
        effects: Vec<Effect>,
    },
    /// Runs `on_effect` of this script, as the source.
    Script(Key<Script>),
    /// Sends it `CustomEffect` with this resource, written `KIND.NAME`, for a studio's own rule.
    Custom(String),
}

/// A roll of damage.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DamageDef {
    /// What resists it.
    pub(crate) school: Key<School>,
    /// The least points.
    pub(crate) min: u32,
    /// The most points.
    pub(crate) max: u32,
    /// The share of the source's power that is added, in percent.
    #[serde(default)]
    pub(crate) power: u32,
    /// The threat that it makes, in percent of the damage.
    #[serde(default = "hundred")]
    pub(crate) threat: u32,
}

pub(crate) fn hundred() -> u32 {
    100
}

/// A roll of healing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HealDef {
    /// The least points.
    pub(crate) min: u32,
    /// The most points.
    pub(crate) max: u32,
    /// The share of the source's power that is added, in percent.
    #[serde(default)]
    pub(crate) power: u32,
}

impl DamageDef {
    pub(crate) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.refers(&format!("{field}.school"), self.school);
        if self.min > self.max {
            check.range(&format!("{field}.min"), self.min, 0..=self.max);
        }
    }
}

impl HealDef {
    pub(crate) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.range(&format!("{field}.min"), self.min, 0..=self.max);
    }
}

/// Whether any of a list, or of those nested in it, is such a one.
pub(crate) fn any(effects: &[Effect], is_it: &impl Fn(&Effect) -> bool) -> bool {
    effects.iter().any(|effect| match effect {
        Effect::Chance { effects, .. } => any(effects, is_it),
        effect => is_it(effect),
    })
}

/// Checks that the doors and places which a list works can be within reach of a source on this map, which is within
/// `leeway` of `at`.
pub(crate) fn check_reach(
    check: &mut Check<'_>,
    list: &str,
    effects: &[Effect],
    (map, at, leeway): (Key<MapDef>, Vec3, f32),
) {
    let content = check.content();
    let range = content.get(map).map_or(f32::MAX, MapDef::interaction_range);
    for (index, effect) in effects.iter().enumerate() {
        let field = format!("{list}.{index}");
        let (kind, name, place) = match *effect {
            Effect::Open(key) | Effect::Close(key) | Effect::Toggle(key) => {
                ("door", content.name(key), content.get(key).map(|def| (def.map, def.at)))
            }
            Effect::Spawn { at: key, .. } => {
                ("place", content.name(key), content.get(key).map(|def| (def.map, def.at)))
            }
            Effect::Chance { ref effects, .. } => {
                check_reach(check, &format!("{field}.chance.effects"), effects, (map, at, leeway));
                continue;
            }
            _ => continue,
        };
        match name.zip(place) {
            Some((name, (theirs, _))) if theirs != map => {
                check.fail(&field, format!("{kind}.{name} is on another map"))
            }
            Some((name, (_, place))) if (place - at).with_y(0.0).length() > range + leeway => {
                check.fail(
                    &field,
                    format!("{kind}.{name} is beyond the map's interaction_range, which is {range}"),
                );
            }
            _ => {}
        }
    }
}

/// Checks a list of effects, and returns how many it has with those nested in it.
pub(crate) fn check(check: &mut Check<'_>, list: &str, effects: &[Effect]) -> usize {
    let mut count = effects.len();
    for (index, effect) in effects.iter().enumerate() {
        let at = |key: &str| format!("{list}.{index}.{key}");
        match effect {
            Effect::Damage(damage) => damage.check(check, &at("damage")),
            Effect::Heal(heal) => heal.check(check, &at("heal")),
            Effect::Buff(buff) => check.refers(&at("buff"), *buff),
            Effect::Interrupt(seconds) => check.range(&at("interrupt"), *seconds, 0.0..=LONGEST),
            Effect::KnockBack(metres) => check.range(&at("knock_back"), *metres, 0.0..=100.0),
            Effect::Throw { metres, height } => {
                check.range(&at("throw.metres"), *metres, 0.0..=100.0);
                check.range(&at("throw.height"), *height, 0.1..=100.0);
            }
            Effect::Unbuff(buff) => check.refers(&at("unbuff"), *buff),
            Effect::Gain { pool, .. } => check.refers(&at("gain.pool"), *pool),
            Effect::ShedThreat(percent) => check.range(&at("shed_threat"), *percent, 1..=100),
            Effect::Resurrect(percent) => check.range(&at("resurrect"), *percent, 1..=100),
            Effect::Pet(mob) => check.refers(&at("pet"), *mob),
            Effect::Hazard(hazard) => check.refers(&at("hazard"), *hazard),
            Effect::Give { item, count } => {
                check.refers(&at("give.item"), *item);
                check.range(&at("give.count"), *count, -(STACK as i32)..=STACK as i32);
            }
            Effect::Teleport(place) => check.refers(&at("teleport"), *place),
            Effect::Spawn { mob, at: place } => {
                check.refers(&at("spawn.mob"), *mob);
                check.refers(&at("spawn.at"), *place);
            }
            Effect::Open(door) => check.refers(&at("open"), *door),
            Effect::Close(door) => check.refers(&at("close"), *door),
            Effect::Toggle(door) => check.refers(&at("toggle"), *door),
            Effect::EnterPhase(phase) => check.refers(&at("enter_phase"), *phase),
            Effect::LeavePhase(phase) => check.refers(&at("leave_phase"), *phase),
            Effect::Set { variable, .. } => checks::text(check, &at("set.variable"), variable, NAME_BYTES),
            Effect::Add { variable, .. } => checks::text(check, &at("add.variable"), variable, NAME_BYTES),
            Effect::Blink(metres) => check.range(&at("blink"), *metres, 0.0..=100.0),
            Effect::Charge(metres) => check.range(&at("charge"), *metres, 0.0..=100.0),
            Effect::Summon { mob, count } => {
                check.refers(&at("summon.mob"), *mob);
                check.range(&at("summon.count"), *count, 1..=SUMMONS);
            }
            Effect::Say(words) => checks::text(check, &at("say"), words, SPEECH_BYTES),
            Effect::Chance { percent, effects } => {
                check.range(&at("chance.percent"), *percent, 0.0..=100.0);
                count += self::check(check, &at("chance.effects"), effects);
            }
            Effect::Script(key) => script::check(check, &at("script"), *key, &[Hook::Effect]),
            Effect::Custom(resource) => {
                if !resource.split_once('.').is_some_and(|(kind, name)| check.content().contains(kind, name))
                {
                    check.fail(
                        &at("custom"),
                        format!("there is no resource `{resource}`; write it as KIND.NAME"),
                    );
                }
            }
            Effect::Mana(_) | Effect::Dispel { .. } | Effect::Threat(_) => {}
        }
    }
    checks::count(check, list, count, EFFECTS);
    count
}
