//! Damage, which its victim resolves against its own resistances, armour and shields.

use std::sync::Arc;

use bevy_ecs::query::Has;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, EntityId, record};

use super::{
    Combat, Health, Stat, Stats,
    buffs::Buffs,
    effects::Cause,
    movement::Movement,
    points::Points,
    procs::{self, Trigger},
    regeneration::{self, Wounded},
    stats::ONE,
    tuning::Tuning,
};
use crate::{Content, Definition, Key, Registry};

/// A kind of damage, which can be resisted.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct School {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// The colour in which clients draw it, such as `#ff7a2e`.
    #[expect(dead_code, reason = "for clients")]
    colour: Option<String>,
    /// Whether armour lessens it.
    #[serde(default)]
    armoured: bool,
}

impl Definition for School {
    const KIND: &'static str = "school";
    const PUBLIC: &'static [&'static str] = &["name", "colour"];
}

/// The message "take this damage".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Damage {
    /// Who gets the credit. For a missile that is its caster, and not the sender.
    pub attacker: EntityId,
    /// What resists it.
    pub school: Key<School>,
    /// Whole points, before the victim's defences.
    pub amount: u32,
    /// Millionths of a point more.
    pub(super) fraction: u32,
    pub(super) critical: bool,
    pub(super) cause: Cause,
    pub(super) threat: Points,
}

impl Damage {
    /// A blow that makes as much threat as damage, and sets off no proc.
    pub fn new(attacker: EntityId, school: Key<School>, amount: u32) -> Self {
        let threat = Points::whole(amount);
        Self { attacker, school, amount, fraction: 0, critical: false, cause: Cause::Other, threat }
    }

    fn points(&self) -> Points {
        Points::join(self.amount, self.fraction)
    }

    fn after_defences(&self, content: &Content, stats: &Stats) -> Points {
        let (mut kept, mut of) = ((100 - stats.resistance(self.school)) as u64, 100);
        let armour = stats.thousandths(Stat::Armour) as u64;
        if armour > 0 && content.get(self.school).is_some_and(|school| school.armoured) {
            let halving = u64::from(Tuning::of(content).halving_armour) * ONE as u64;
            (kept, of) = (kept * halving, of * (halving + armour));
        }
        self.points().times(kept, of).scaled(stats.thousandths(Stat::DamageTaken))
    }
}

record! {
    #[derive(Serialize)]
    struct Damaged { amount: u32, absorbed: u32, critical: bool, cause: Arc<str> }
}

record! {
    #[derive(Serialize)]
    struct Died {}
}

pub(super) fn register(registry: &mut Registry) {
    registry.content::<School>();
    registry.message::<Damage>("damage");
    registry.attack_event::<Damaged>("damaged");
    registry.event::<Died>("died", Audience::Everyone);

    // A studio's own entity may have health and nothing else.
    type Defences<'a> = Option<(&'a Stats, &'a mut Buffs, &'a mut Combat, Has<Movement>, Has<Wounded>)>;
    registry.on_message::<Damage, (&mut Health, Defences)>(
        "take_damage",
        |turn, _, damage, (mut health, mut defences)| {
            if !health.is_vulnerable() {
                return Ok(());
            }
            let content = turn.map().content();
            let points = defences.as_ref().map_or(damage.points(), |it| damage.after_defences(content, it.0));
            let (amount, mut absorbed) = (points.round(&mut health.damage_remainder), 0);
            if let Some((_, buffs, combat, ..)) = &mut defences {
                absorbed = buffs.absorb(amount);
                combat.suffer(turn, damage.attacker);
            }
            let (amount, before) = ((amount - absorbed).min(health.current()), health.current());
            health.set(before - amount);
            let cause = damage.cause.name(content).into();
            turn.emit(&Damaged { amount, absorbed, critical: damage.critical, cause }, Some(damage.attacker));
            if !health.is_alive() {
                health.killer = Some(damage.attacker);
                turn.emit(&Died {}, health.killer);
            } else if let Some((stats, mut buffs, _, is_avatar, wounded)) = defences {
                if is_avatar && !wounded {
                    regeneration::begin(turn, &health, stats);
                }
                if matches!(damage.cause, Cause::Spell(_)) {
                    procs::fire(turn, &mut buffs, stats, Trigger::Struck, damage.attacker)?;
                }
            }
            Ok(())
        },
    );
}
