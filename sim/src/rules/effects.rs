//! Effects: what spells, buffs, procs, items and scripts are made of.
//!
//! Their source rolls the dice and adds its power. That leaves impacts, which need nothing more of it,
//! and so can wait in a missile or a buff after it has gone.

use glam::Vec3Swizzles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_schema::EntityId;

use super::{
    Damage, Heal, Health, MobDef, School, SpellDef, Stat, Stats,
    buff::BuffDef,
    buffs::{Afflict, Dispel},
    casting::Interrupt,
    checks,
    item::ItemDef,
    limits::{EFFECTS, LONGEST, SPEECH_BYTES, SUMMONS},
    mana::Energise,
    points::Points,
    script::{self, Call, Hook, Script},
    shove::{Blink, Push},
    speech,
    stats::ONE,
    summoning,
    threat::Threaten,
    tuning::Tuning,
};
use crate::{Check, Content, Definition, Key, Outcome, Registry, Turn};

/// One thing that happens to a target: a table with one of these keys.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Effect {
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
pub(super) struct DamageDef {
    /// What resists it.
    pub(super) school: Key<School>,
    /// The least points.
    pub(super) min: u32,
    /// The most points.
    pub(super) max: u32,
    /// The share of the source's power that is added, in percent.
    #[serde(default)]
    pub(super) power: u32,
    /// The threat that it makes, in percent of the damage.
    #[serde(default = "hundred")]
    pub(super) threat: u32,
}

pub(super) fn hundred() -> u32 {
    100
}

/// A roll of healing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HealDef {
    /// The least points.
    pub(super) min: u32,
    /// The most points.
    pub(super) max: u32,
    /// The share of the source's power that is added, in percent.
    #[serde(default)]
    pub(super) power: u32,
}

impl DamageDef {
    pub(super) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.refers(&format!("{field}.school"), self.school);
        if self.min > self.max {
            check.range(&format!("{field}.min"), self.min, 0..=self.max);
        }
    }
}

impl HealDef {
    pub(super) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.range(&format!("{field}.min"), self.min, 0..=self.max);
    }
}

/// Checks a list of effects, and returns how many it has with those nested in it.
pub(super) fn check(check: &mut Check<'_>, list: &str, effects: &[Effect]) -> usize {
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

/// What a combat log names.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Cause {
    Other,
    Spell(Key<SpellDef>),
    Buff(Key<BuffDef>),
    Item(Key<ItemDef>),
}

impl Cause {
    pub(super) fn name(self, content: &Content) -> &str {
        let name = match self {
            Self::Other => None,
            Self::Spell(key) => content.name(key),
            Self::Buff(key) => content.name(key),
            Self::Item(key) => content.name(key),
        };
        name.unwrap_or_default()
    }
}

/// What effects take from their source, as it was when it set them off.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Potency {
    pub(super) source: EntityId,
    pub(super) power: i64,
    critical: i64,
    done: i64,
}

impl Potency {
    pub(super) fn of(source: EntityId, stats: &Stats) -> Self {
        let [power, critical, done] =
            [Stat::Power, Stat::Critical, Stat::DamageDone].map(|it| stats.thousandths(it));
        Self { source, power, critical, done }
    }

    /// An amount with a share of the power added.
    pub(super) fn boost(&self, amount: u32, power_percent: u32) -> Points {
        Points::whole(amount) + Points::whole(power_percent).scaled(self.power)
    }
}

/// The message of a `custom` effect to its target, for a studio's own rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CustomEffect {
    /// Who set it off.
    pub source: EntityId,
    resource: String,
}

impl CustomEffect {
    /// The resource that the effect names, if it is of kind `D`.
    pub fn key<D: Definition>(&self) -> Option<Key<D>> {
        self.resource.strip_prefix(D::KIND)?.strip_prefix('.').map(Key::new)
    }
}

/// A message for the target.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Impact {
    Damage(Damage),
    Heal(Heal),
    Mana(Energise),
    Buff(Afflict),
    Dispel(Dispel),
    Interrupt(Interrupt),
    Threat(Threaten),
    Push(Push),
    Blink(Blink),
    Custom(CustomEffect),
}

pub(super) type Impacts = SmallVec<[Impact; 2]>;

pub(super) fn deliver(turn: &mut Turn<'_>, to: EntityId, impacts: &[Impact]) {
    for impact in impacts {
        match impact {
            Impact::Damage(message) => turn.send(to, message),
            Impact::Heal(message) => turn.send(to, message),
            Impact::Mana(message) => turn.send(to, message),
            Impact::Buff(message) => turn.send(to, message),
            Impact::Dispel(message) => turn.send(to, message),
            Impact::Interrupt(message) => turn.send(to, message),
            Impact::Threat(message) => turn.send(to, message),
            Impact::Push(message) => turn.send(to, message),
            Impact::Blink(message) => turn.send(to, message),
            Impact::Custom(message) => turn.send(to, message),
        }
    }
}

/// Effects on their way to one target.
pub(super) struct Blow {
    pub(super) potency: Potency,
    pub(super) cause: Cause,
    pub(super) target: EntityId,
    /// Damage and healing are multiplied by it.
    pub(super) stacks: u8,
    pub(super) impacts: Impacts,
}

impl Blow {
    pub(super) fn new(potency: Potency, cause: Cause, target: EntityId) -> Self {
        Self { potency, cause, target, stacks: 1, impacts: Impacts::new() }
    }

    /// Resolves effects and sends them at once.
    pub(super) fn land(mut self, turn: &mut Turn<'_>, effects: &[Effect]) -> Outcome {
        self.resolve(turn, effects)?;
        deliver(turn, self.target, &self.impacts);
        Ok(())
    }

    /// The amount, and whether it is critical.
    fn roll(&self, turn: &mut Turn<'_>, [min, max, power]: [u32; 3]) -> (Points, bool) {
        let mut dice = turn.dice("amount");
        let amount = self.potency.boost(dice.roll(min..=max), power).times(self.stacks.into(), 1);
        let critical = i64::from(dice.roll(0..=100 * ONE as u32 - 1)) < self.potency.critical;
        let percent = if critical { Tuning::of(turn.map().content()).critical_percent } else { 100 };
        (amount.times(percent.into(), 100), critical)
    }

    pub(super) fn damage(&mut self, turn: &mut Turn<'_>, def: &DamageDef) {
        let (amount, critical) = self.roll(turn, [def.min, def.max, def.power]);
        let amount = amount.scaled(self.potency.done);
        let (attacker, threat) = (self.potency.source, amount.times(def.threat.into(), 100));
        let (school, (amount, fraction), cause) = (def.school, amount.split(), self.cause);
        self.impacts.push(Impact::Damage(Damage {
            attacker,
            school,
            amount,
            fraction,
            critical,
            cause,
            threat,
        }));
    }

    pub(super) fn heal(&mut self, turn: &mut Turn<'_>, def: &HealDef) {
        let (amount, critical) = self.roll(turn, [def.min, def.max, def.power]);
        let (healer, (amount, fraction), cause) = (self.potency.source, amount.split(), self.cause);
        self.impacts.push(Impact::Heal(Heal { healer, amount, fraction, critical, cause }));
    }

    pub(super) fn resolve(&mut self, turn: &mut Turn<'_>, effects: &[Effect]) -> Outcome {
        effects.iter().try_for_each(|effect| self.resolve_one(turn, effect))
    }

    fn resolve_one(&mut self, turn: &mut Turn<'_>, effect: &Effect) -> Outcome {
        let (source, here) = (self.potency.source, turn.pose().position.xz());
        let way = |turn: &Turn<'_>| turn.see(self.target).map(|target| target.position().xz() - here);
        match *effect {
            Effect::Damage(ref damage) => self.damage(turn, damage),
            Effect::Heal(ref heal) => self.heal(turn, heal),
            Effect::Mana(points) => self.impacts.push(Impact::Mana(Energise(points))),
            Effect::Buff(buff) => self.impacts.push(Impact::Buff(Afflict { buff, potency: self.potency })),
            Effect::Dispel { harmful, count } => self.impacts.push(Impact::Dispel(Dispel { harmful, count })),
            Effect::Interrupt(seconds) => {
                self.impacts.push(Impact::Interrupt(Interrupt(turn.map().ticks(seconds))))
            }
            Effect::Threat(amount) => {
                self.impacts.push(Impact::Threat(Threaten::directly(source, Points::whole(amount))))
            }
            Effect::KnockBack(metres) => {
                let way = way(turn).and_then(glam::Vec2::try_normalize);
                let way = way.unwrap_or(throng_terrain::direction_of(turn.pose().facing));
                self.impacts.push(Impact::Push(Push(way * metres)));
            }
            Effect::Blink(metres) => self.impacts.push(Impact::Blink(Blink(metres))),
            Effect::Charge(metres) => {
                let way = way(turn).unwrap_or_default();
                turn.send(source, &Push(way.clamp_length_max(metres.min(way.length() - 1.5).max(0.0))));
            }
            Effect::Summon { mob, count } => summoning::summon(turn, mob, count, source, self.target)?,
            Effect::Say(ref words) => speech::say(turn, words),
            Effect::Chance { percent, ref effects } => {
                if turn.dice("chance").unit() * 100.0 < percent {
                    self.resolve(turn, effects)?;
                }
            }
            Effect::Script(key) => {
                let health = |id| turn.see(id).and_then(|it| it.get::<Health>()).map_or(0.0, Health::percent);
                let mut call = Call::new(self.potency, health(source), health(self.target));
                call.run(turn, key, Hook::Effect)?;
                call.act(turn, self)?;
            }
            Effect::Custom(ref resource) => {
                self.impacts.push(Impact::Custom(CustomEffect { source, resource: resource.clone() }));
            }
        }
        Ok(())
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry.message::<CustomEffect>("custom_effect");
}
