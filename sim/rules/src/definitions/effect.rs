//! Effects as content: what spells, buffs, procs, items and scripts are made of.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Key};

use crate::{
    base::{
        checks,
        limits::{EFFECTS, LONGEST, SPEECH_BYTES, SUMMONS},
    },
    definitions::{
        buff::BuffDef,
        mob::MobDef,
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
