//! A shot is a missile that flies straight, and hits the first enemy or wall that it meets.

use bevy_ecs::component::Component;
use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::smallvec;
use throng_kernel::{Blueprint, Key, Registry, Turn};
use throng_schema::{EntityId, Pose};
use throng_terrain::heading_of;

use crate::{
    base::{
        identity::Identity,
        sight::{CHEST, is_foe},
        space::space,
    },
    combat::{
        casting::Wielder,
        effects::{self, Blow, Cause, Potency},
        release::Hits,
        targeting,
    },
    definitions::spell::SpellDef,
    movement::trail::rewound,
};

/// A creature is hit within so many metres of its axis, and so many over or under its chest.
const BODY: (f32, f32) = (0.6, 1.2);

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Shot {
    pub(crate) spell: Key<SpellDef>,
    /// Its caster's, which choose the rank and the amounts.
    pub(crate) level: u16,
    pub(crate) potency: Potency,
    pub(crate) stacks: u8,
    pub(crate) percent: u32,
    /// The ticks by which its caster saw the others late.
    pub(crate) lag: u8,
    /// What is left of its flight.
    pub(crate) way: Vec3,
}

impl Shot {
    pub(crate) fn launch(self, turn: &mut Turn<'_>, identity: Identity) {
        let pose = Pose { position: turn.pose().position + CHEST, facing: heading_of(self.way.xz()) };
        turn.spawn(Blueprint::at(pose).with(identity).with(self));
    }

    /// The first enemy along a step, and where it is met.
    fn victim(&self, turn: &Turn<'_>, me: &Identity, step: Vec3) -> Option<(EntityId, Vec3)> {
        let from = turn.pose().position;
        let near = turn.within(step.length() + BODY.0 + targeting::leeway(turn, self.lag));
        let met = near.iter().filter(|other| is_foe(turn.map(), me, other)).filter_map(|other| {
            let chest = rewound(turn, other, self.lag) + CHEST;
            let share = ((chest - from).dot(step) / step.length_squared()).clamp(0.0, 1.0);
            let (point, off) = (from + step * share, chest - from - step * share);
            let is_met =
                off.xz().length() <= BODY.0 && off.y.abs() <= BODY.1 && space(turn).visible(from, chest);
            is_met.then_some((share, other.id(), point))
        });
        met.min_by_key(|it| (it.0.to_bits(), it.1)).map(|it| (it.1, it.2))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Shot>("shot");
    registry.message::<Hits>("hits");

    registry.on_message::<Hits, Wielder>("follow_shot", |turn, _, hits, mut caster| {
        caster.follow_hits(turn, hits)
    });

    registry.rule::<(&mut Shot, &Identity)>("fly_straight", |turn, (mut shot, me)| {
        let (map, from) = (turn.map(), turn.pose().position);
        let spell = map.content().get(shot.spell).map(|spell| spell.rank(map.content(), shot.level));
        let step = shot.way.clamp_length_max(
            spell.and_then(|it| it.missile_speed).unwrap_or(0.0) / f32::from(map.tick_hz()),
        );
        let Some(spell) = spell.filter(|_| step.length_squared() > 0.0) else {
            turn.despawn();
            return Ok(());
        };
        let victim = shot.victim(turn, me, step);
        if victim.is_none() && step != shot.way && space(turn).visible(from, from + step) {
            shot.way -= step;
            turn.set_pose(Pose { position: from + step, ..turn.pose() });
            turn.wake_at(0);
            return Ok(());
        }
        let end = victim.map_or(from, |victim| victim.1);
        let targets = match &spell.area {
            Some(area) => targeting::others_in(turn, me, area, end - CHEST, shot.lag),
            None => victim.map_or_else(Default::default, |victim| smallvec![victim.0]),
        };
        let mut hits = Hits::default();
        for target in targets {
            let Shot { stacks, percent, .. } = *shot;
            let mut blow =
                Blow { stacks, percent, ..Blow::new(shot.potency, Cause::Spell(shot.spell), target) };
            hits.note(target, blow.cast(turn, spell)?);
            effects::deliver(turn, target, &blow.impacts);
        }
        if hits.first.is_some() {
            turn.send(shot.potency.source, &hits);
        }
        turn.despawn();
        Ok(())
    });
}
