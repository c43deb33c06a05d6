//! Damage, which its victim resolves against its own resistances, armour and shields.

use std::sync::Arc;

use bevy_ecs::query::Has;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Registry};
use throng_schema::{Audience, EntityId, record};

use crate::{
    base::{
        health::Health,
        points::{ONE, Points},
        tuning::Tuning,
    },
    combat::{
        buffs::Buffs,
        duel::Duel,
        effects::Cause,
        fighting::Combat,
        procs,
        regeneration::{self, Wounded},
        stats::Stats,
    },
    definitions::{buff::Ending, procs::Trigger, school::School, stats::Stat},
    movement::walking::Movement,
};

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
    pub(crate) fraction: u32,
    pub(crate) critical: bool,
    pub(crate) cause: Cause,
    pub(crate) threat: Points,
}

impl Damage {
    /// A blow that makes as much threat as damage, and sets off no proc.
    pub fn new(attacker: EntityId, school: Key<School>, amount: u32) -> Self {
        let threat = Points::whole(amount);
        Self { attacker, school, amount, fraction: 0, critical: false, cause: Cause::Other, threat }
    }

    /// Its amount with the fraction.
    pub fn points(&self) -> Points {
        Points::join(self.amount, self.fraction)
    }

    /// Whether it is a critical hit, which its amount includes already.
    pub fn is_critical(&self) -> bool {
        self.critical
    }

    /// The stock [`DamageFormula`]: resistance, then armour, then the stat `damage_taken`.
    pub fn after_defences(&self, content: &Content, stats: &Stats) -> Points {
        let (mut kept, mut of) = ((100 - stats.resistance(self.school)) as u64, 100);
        let armour = stats.thousandths(Stat::Armour) as u64;
        if armour > 0 && content.get(self.school).is_some_and(|school| school.armoured) {
            let halving = u64::from(Tuning::of(content).halving_armour) * ONE as u64;
            (kept, of) = (kept * halving, of * (halving + armour));
        }
        self.points().times(kept, of).scaled(stats.thousandths(Stat::DamageTaken))
    }
}

/// What is left of a blow after its victim's stats, and before its shields. [Provide](Registry::provide) one in
/// place of [`Damage::after_defences`].
pub struct DamageFormula(pub fn(&Damage, &Content, &Stats) -> Points);

record! {
    #[derive(Serialize)]
    struct Damaged { amount: u32, absorbed: u32, critical: bool, cause: Arc<str> }
}

record! {
    #[derive(Serialize)]
    struct Evaded { cause: Arc<str> }
}

record! {
    #[derive(Serialize)]
    struct Died {}
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<School>();
    registry.message::<Damage>("damage");
    registry.attack_event::<Damaged>("damaged");
    registry.event::<Evaded>("evaded", Audience::Everyone);
    registry.event::<Died>("died", Audience::Everyone);

    // A studio's own entity may have health and nothing else.
    type Defences<'a> =
        Option<(&'a Stats, &'a mut Buffs, &'a mut Combat, Option<&'a Movement>, Has<Wounded>)>;
    registry.on_message::<Damage, (&mut Health, Defences, Option<&Duel>)>(
        "take_damage",
        |turn, _, damage, (mut health, mut defences, duel)| {
            if !health.is_vulnerable() {
                return Ok(());
            }
            let (content, movement) = (turn.map().content(), defences.as_ref().and_then(|it| it.3));
            if matches!(damage.cause, Cause::Spell(_) | Cause::Hazard(_))
                && movement.is_some_and(|it| it.evades(turn.tick()))
            {
                turn.emit(&Evaded { cause: damage.cause.name(content).into() }, Some(damage.attacker));
                return Ok(());
            }
            let points = match (&defences, turn.provided()) {
                (Some((stats, ..)), Some(DamageFormula(formula))) => formula(&damage, content, stats),
                (Some((stats, ..)), None) => damage.after_defences(content, stats),
                (None, _) => damage.points(),
            };
            let (amount, mut absorbed) = (points.round(&mut health.damage_remainder), 0);
            if let Some((_, buffs, combat, ..)) = &mut defences {
                absorbed = buffs.absorb(amount);
                buffs.end_on(content, Ending::Damage);
                combat.suffer(turn, damage.attacker);
            }
            let (before, spared) =
                (health.current(), duel.is_some_and(|it| it.spares(turn, damage.attacker)));
            let amount = (amount - absorbed).min(before - u32::from(spared));
            health.set(before - amount);
            let cause = damage.cause.name(content).into();
            turn.emit(&Damaged { amount, absorbed, critical: damage.critical, cause }, Some(damage.attacker));
            if !health.is_alive() {
                health.killer = Some(damage.attacker);
                turn.emit(&Died {}, health.killer);
            } else if let Some((stats, mut buffs, _, movement, wounded)) = defences {
                if movement.is_some() && !wounded {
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
