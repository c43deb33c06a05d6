//! Setting effects off.
//!
//! Their source rolls the dice and adds its power. That leaves impacts, which need nothing more of it,
//! and so can wait in a missile or a buff after it has gone.

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Content, Definition, Fault, Key, Outcome, Registry, Turn};
use throng_schema::{EntityId, Pose};

use crate::{
    base::{
        health::Health,
        points::{HUNDRED, ONE, Points},
        speech,
        tuning::Tuning,
    },
    combat::{
        buffs::{Afflict, Dispel},
        casting::Interrupt,
        damage::Damage,
        deed::Deed,
        hazard,
        healing::Heal,
        mana::Energise,
        shove::{Blink, Push},
        stats::Stats,
        threaten::Threaten,
        throwing::Throw,
    },
    definitions::{
        buff::BuffDef,
        device::DeviceDef,
        effect::{DamageDef, Effect, HealDef},
        hazard::HazardDef,
        item::{ItemDef, asset},
        mob::MobDef,
        script::{Call, Hook},
        spell::SpellDef,
        stats::Stat,
        zone::ZoneDef,
    },
};

/// What a combat log names.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Cause {
    Other,
    Spell(Key<SpellDef>),
    Buff(Key<BuffDef>),
    Item(Key<ItemDef>),
    Hazard(Key<HazardDef>),
    Fall,
    Drowning,
    Zone(Key<ZoneDef>),
    Device(Key<DeviceDef>),
}

impl Cause {
    pub(crate) fn name(self, content: &Content) -> &str {
        let name = match self {
            Self::Other => None,
            Self::Spell(key) => content.name(key),
            Self::Buff(key) => content.name(key),
            Self::Item(key) => content.name(key),
            Self::Hazard(key) => content.name(key),
            Self::Zone(key) => content.name(key),
            Self::Device(key) => content.name(key),
            Self::Fall => Some("fall"),
            Self::Drowning => Some("drowning"),
        };
        name.unwrap_or_default()
    }
}

/// What effects take from their source, as it was when it set them off.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Potency {
    pub(crate) source: EntityId,
    pub(crate) power: i64,
    critical: i64,
    done: i64,
}

impl Potency {
    pub(crate) fn of(source: EntityId, stats: &Stats) -> Self {
        let [power, critical, done] =
            [Stat::Power, Stat::Critical, Stat::DamageDone].map(|it| stats.thousandths(it));
        Self { source, power, critical, done }
    }

    /// Of something that has no stats, such as a trap.
    pub(crate) fn plain(source: EntityId) -> Self {
        Self { source, power: 0, critical: 0, done: HUNDRED }
    }

    /// An amount with a share of the power added.
    pub(crate) fn boost(&self, amount: u32, power_percent: u32) -> Points {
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

/// Calls up so many mobs for a source, against a target. Mobs are built on combat, so their plugin provides it.
pub(crate) struct Summoner(pub(crate) fn(&mut Turn<'_>, Key<MobDef>, u32, EntityId, EntityId) -> Outcome);

/// A message for the target.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Impact {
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
    Throw(Throw),
    Deed(Deed),
}

pub(crate) type Impacts = SmallVec<[Impact; 2]>;

pub(crate) fn deliver(turn: &mut Turn<'_>, to: EntityId, impacts: &[Impact]) {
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
            Impact::Throw(message) => turn.send(to, message),
            Impact::Deed(message) => turn.send(to, message),
        }
    }
}

/// Effects on their way to one target.
pub(crate) struct Blow {
    pub(crate) potency: Potency,
    pub(crate) cause: Cause,
    pub(crate) target: EntityId,
    /// Damage and healing are multiplied by it.
    pub(crate) stacks: u8,
    /// And by this percent, which talents raise.
    pub(crate) percent: u32,
    pub(crate) impacts: Impacts,
}

impl Blow {
    pub(crate) fn new(potency: Potency, cause: Cause, target: EntityId) -> Self {
        Self { potency, cause, target, stacks: 1, percent: 100, impacts: Impacts::new() }
    }

    /// Resolves effects and sends them at once.
    pub(crate) fn land(mut self, turn: &mut Turn<'_>, effects: &[Effect]) -> Outcome {
        self.resolve(turn, effects)?;
        deliver(turn, self.target, &self.impacts);
        Ok(())
    }

    /// The amount, and whether it is critical.
    fn roll(&self, turn: &mut Turn<'_>, [min, max, power]: [u32; 3]) -> (Points, bool) {
        let mut dice = turn.dice("amount");
        let amount = self
            .potency
            .boost(dice.roll(min..=max), power)
            .times(u64::from(self.stacks) * u64::from(self.percent), 100);
        let critical = i64::from(dice.roll(0..=100 * ONE as u32 - 1)) < self.potency.critical;
        let percent = if critical { Tuning::of(turn.map().content()).critical_percent } else { 100 };
        (amount.times(percent.into(), 100), critical)
    }

    pub(crate) fn damage(&mut self, turn: &mut Turn<'_>, def: &DamageDef) {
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

    pub(crate) fn heal(&mut self, turn: &mut Turn<'_>, def: &HealDef) {
        let (amount, critical) = self.roll(turn, [def.min, def.max, def.power]);
        let (healer, (amount, fraction), cause) = (self.potency.source, amount.split(), self.cause);
        self.impacts.push(Impact::Heal(Heal { healer, amount, fraction, critical, cause }));
    }

    pub(crate) fn resolve(&mut self, turn: &mut Turn<'_>, effects: &[Effect]) -> Outcome {
        effects.iter().try_for_each(|effect| self.resolve_one(turn, effect))
    }

    fn deed(&mut self, deed: Deed) {
        self.impacts.push(Impact::Deed(deed));
    }

    /// What a spell does to one target. Gives whether it did damage, and then whether that was critical.
    pub(crate) fn cast(&mut self, turn: &mut Turn<'_>, spell: &SpellDef) -> Result<Option<bool>, Fault> {
        spell.damage.iter().for_each(|damage| self.damage(turn, damage));
        spell.heal.iter().for_each(|heal| self.heal(turn, heal));
        self.resolve(turn, &spell.effects)?;
        let criticals = self.impacts.iter().filter_map(|impact| match impact {
            Impact::Damage(damage) => Some(damage.critical),
            _ => None,
        });
        let critical = criticals.max();
        // A mob must not stand by while it is rooted or thrown about.
        if critical.is_none() && spell.is_hostile() {
            self.impacts.push(Impact::Threat(Threaten::directly(self.potency.source, Points::whole(1))));
        }
        Ok(critical)
    }

    fn resolve_one(&mut self, turn: &mut Turn<'_>, effect: &Effect) -> Outcome {
        let (source, here) = (self.potency.source, turn.pose().position.xz());
        let target = self.target;
        let way = |turn: &Turn<'_>| turn.see(target).map(|target| target.position().xz() - here);
        let away = |turn: &Turn<'_>| {
            way(turn)
                .and_then(glam::Vec2::try_normalize)
                .unwrap_or(throng_terrain::direction_of(turn.pose().facing))
        };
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
            Effect::KnockBack(metres) => self.impacts.push(Impact::Push(Push(away(turn) * metres))),
            Effect::Throw { metres, height } => {
                self.impacts.push(Impact::Throw(Throw { way: away(turn) * metres, height }))
            }
            Effect::Unbuff(buff) => self.deed(Deed::Unbuff(buff)),
            Effect::Gain { pool, points } => self.deed(Deed::Gain(pool, points)),
            Effect::ShedThreat(percent) => self.deed(Deed::ShedThreat(percent)),
            Effect::Resurrect(percent) => self.deed(Deed::Resurrect(percent)),
            Effect::Pet(mob) => self.deed(Deed::Pet(mob)),
            Effect::Hazard(key) => {
                let (mine, theirs) = (turn.pose(), turn.see(self.target).filter(|it| it.id() != turn.id()));
                hazard::leave(
                    turn,
                    key,
                    self,
                    Pose { position: theirs.map_or(mine.position, |it| it.position()), ..mine },
                );
            }
            Effect::Give { item, count } => {
                let change = (asset(turn.map().content().name(item).unwrap_or_default()), count.into());
                match self
                    .impacts
                    .iter_mut()
                    .find_map(|it| if let Impact::Deed(Deed::Exchange(all)) = it { Some(all) } else { None })
                {
                    Some(changes) => changes.push(change),
                    None => self.deed(Deed::Exchange(vec![change])),
                }
            }
            Effect::Teleport(place) => self.deed(Deed::Teleport(place)),
            Effect::Spawn { mob, at } => turn.send(turn.id(), &Deed::Spawn(mob, at)),
            Effect::Open(door) => turn.send(turn.id(), &Deed::Operate(door, Some(true))),
            Effect::Close(door) => turn.send(turn.id(), &Deed::Operate(door, Some(false))),
            Effect::Toggle(door) => turn.send(turn.id(), &Deed::Operate(door, None)),
            Effect::EnterPhase(phase) => self.deed(Deed::Phase(phase, true)),
            Effect::LeavePhase(phase) => self.deed(Deed::Phase(phase, false)),
            Effect::Set { ref variable, value } => self.deed(Deed::Set(variable.clone(), value)),
            Effect::Add { ref variable, value } => self.deed(Deed::Add(variable.clone(), value)),
            Effect::Blink(metres) => self.impacts.push(Impact::Blink(Blink(metres))),
            Effect::Charge(metres) => {
                let way = way(turn).unwrap_or_default();
                turn.send(source, &Push(way.clamp_length_max(metres.min(way.length() - 1.5).max(0.0))));
            }
            Effect::Summon { mob, count } => match turn.provided() {
                Some(Summoner(summon)) => summon(turn, mob, count, source, self.target)?,
                None => turn.warn("an effect summons, and the game lacks the plugin `summoning`"),
            },
            Effect::Say(ref words) => speech::say(turn, words),
            Effect::Chance { percent, ref effects } => {
                if turn.dice("chance").unit() * 100.0 < percent {
                    self.resolve(turn, effects)?;
                }
            }
            Effect::Script(key) => {
                let health = |id| turn.see(id).and_then(|it| it.get::<Health>()).map_or(0.0, Health::percent);
                let mut call = Call::new(self.potency, health(source), health(self.target));
                call.meet(turn, key, source, target);
                call.run(turn, key, Hook::Effect)?;
                call.act(turn, key, self)?;
            }
            Effect::Custom(ref resource) => {
                self.impacts.push(Impact::Custom(CustomEffect { source, resource: resource.clone() }));
            }
        }
        Ok(())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.message::<CustomEffect>("custom_effect");
    registry.message::<Deed>("deed");
}
