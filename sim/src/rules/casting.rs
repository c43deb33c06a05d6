//! Casting: the checks that every blow passes, whether a player or a mob asks for it.

use bevy_ecs::component::Component;
use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick, record};
use throng_terrain::heading_of;

use super::{Damage, Health, Identity, LONGEST, School, missile};
use crate::{
    Check, Definition, Key, MapDef, Neighbour, Registry, Turn,
    limits::{OUTPUTS, SPEED},
};

/// Sight runs from chest to chest.
pub(super) const CHEST: Vec3 = Vec3::new(0.0, 1.2, 0.0);

/// `[spell.NAME]`: a blow at one target, a missile, or a blast around the caster.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpellDef {
    pub(super) range: f32,
    cooldown: f32,
    damage: DamageDef,
    missile_speed: Option<f32>,
    /// It takes no target, and hits this many of the nearest enemies in range.
    area_targets: Option<u32>,
}

#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct DamageDef {
    school: Key<School>,
    min: u32,
    max: u32,
}

impl Definition for SpellDef {
    const KIND: &'static str = "spell";

    fn check(&self, check: &mut Check<'_>) {
        check.range("range", self.range, 0.0..=1000.0);
        let content = check.content();
        if let Some((map, def)) =
            content.all::<MapDef>().find(|(_, map)| self.range > map.interaction_range())
        {
            let (map, range) = (content.name(map).unwrap_or_default(), def.interaction_range());
            check.fail("range", format!("it passes the interaction_range of map.{map}, which is {range}"));
        }
        check.range("cooldown", self.cooldown, 0.0..=LONGEST);
        check.refers("damage.school", self.damage.school);
        check.range("damage.min", self.damage.min, 0..=self.damage.max);
        match (self.missile_speed, self.area_targets) {
            (Some(_), Some(_)) => {
                check.fail("area_targets", "a spell has this or missile_speed, and not both")
            }
            (Some(speed), None) => check.range("missile_speed", speed, 1.0..=SPEED),
            (None, Some(targets)) => check.range("area_targets", targets, 1..=OUTPUTS / 16),
            (None, None) => {}
        }
    }
}

record! {
    /// The command `cast`.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Cast {
        /// The `NAME` of a `[spell.NAME]`.
        pub spell: String,
        /// Whom to hit. An area spell needs none.
        pub target: Option<EntityId>,
    }
}

record! {
    #[derive(Serialize)]
    struct WasCast { spell: String }
}

record! {
    #[derive(Serialize)]
    struct Refused { spell: String, reason: String }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Caster {
    /// Each with the tick from which it is ready.
    spells: SmallVec<[(Key<SpellDef>, Tick); 3]>,
    target: Option<EntityId>,
}

/// Whether an entity is a living enemy.
pub(super) fn is_foe(me: &Identity, other: &Neighbour<'_>) -> bool {
    other.get::<Health>().is_some_and(Health::is_alive)
        && other.get().is_some_and(|other| me.is_hostile_to(other))
}

/// Whether an entity is within a distance, heights counted, with nothing in between. `Err` says which fails.
pub(super) fn reach(turn: &Turn<'_>, other: &Neighbour<'_>, range: f32) -> Result<(), &'static str> {
    let (from, to) = (turn.pose().position, other.position());
    if from.distance(to) > range {
        return Err("out of range");
    }
    if turn.map().terrain().visible(from + CHEST, to + CHEST) { Ok(()) } else { Err("not in sight") }
}

impl Caster {
    pub(super) fn new(spells: &[Key<SpellDef>]) -> Self {
        Self { spells: spells.iter().map(|&spell| (spell, 0)).collect(), target: None }
    }

    pub(super) fn is_ready(&self, key: Key<SpellDef>, now: Tick) -> bool {
        self.spells.iter().any(|&(known, ready)| known == key && ready <= now)
    }

    /// Casts, or says why not. A refused cast costs nothing.
    pub(super) fn cast(
        &mut self,
        turn: &mut Turn<'_>,
        me: &Identity,
        key: Key<SpellDef>,
        target: Option<EntityId>,
    ) -> Result<(), &'static str> {
        let map = turn.map();
        let known = self.spells.iter_mut().find(|known| known.0 == key);
        let ((_, ready), spell) = known.zip(map.content().get(key)).ok_or("unknown spell")?;
        if turn.tick() < *ready {
            return Err("not ready");
        }
        let victims = if let Some(most) = spell.area_targets {
            let foes = turn.within(spell.range).into_iter().filter(|other| is_foe(me, other));
            foes.filter(|foe| reach(turn, foe, spell.range).is_ok()).take(most as usize).collect()
        } else {
            let victim = target.and_then(|target| turn.see(target)).ok_or("no such target")?;
            if !is_foe(me, &victim) {
                return Err("not a living enemy");
            }
            self.target = target;
            reach(turn, &victim, spell.range)?;
            let position = turn.pose().position;
            turn.set_pose(Pose { position, facing: heading_of((victim.position() - position).xz()) });
            vec![victim]
        };
        // At least a tick, or a flood of commands would all land at once.
        *ready = turn.tick() + map.ticks(spell.cooldown).max(1);
        let name = map.content().name(key).unwrap_or_default();
        turn.emit(&WasCast { spell: name.to_owned() }, target.filter(|_| spell.area_targets.is_none()));
        let mut dice = turn.dice("damage");
        for victim in victims {
            let damage =
                Damage::new(turn.id(), spell.damage.school, dice.roll(spell.damage.min..=spell.damage.max));
            match spell.missile_speed {
                Some(speed) => missile::launch(turn, me, name, speed, victim.id(), damage),
                None => turn.send(victim.id(), &damage),
            }
        }
        Ok(())
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry.content::<SpellDef>();
    registry.component::<Caster>("casting").target_field("target", |caster| caster.target);
    registry.command::<Cast>("cast", Delivery::Stream);
    registry.event::<WasCast>("cast", Audience::Everyone);
    registry.event::<Refused>("cast_refused", Audience::Owner);

    registry.on_command::<Cast, (&mut Caster, &Identity, &Health)>(
        "cast",
        |turn, cast, (mut caster, me, health)| {
            let alive = if health.is_alive() { Ok(()) } else { Err("dead") };
            if let Err(reason) =
                alive.and_then(|()| caster.cast(turn, me, Key::new(&cast.spell), cast.target))
            {
                turn.emit(&Refused { spell: cast.spell, reason: reason.to_owned() }, None);
            }
            Ok(())
        },
    );
}
