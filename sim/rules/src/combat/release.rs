//! A spell goes off: whom it hits, what it sends out, and what that sets off in its caster.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use throng_kernel::{Outcome, Turn};
use throng_schema::{EntityId, Pose, record};
use throng_terrain::direction_of;

use crate::{
    combat::{
        casting::{Request, WielderItem},
        effects::{self, Blow, Cause, Potency},
        hazard, missile, procs,
        shot::Shot,
        targeting,
    },
    definitions::{
        buff::Ending,
        procs::Trigger,
        spell::{Aim, Centre, SpellDef},
    },
};

record! {
    #[derive(Serialize)]
    pub(super) struct WasCast { spell: Arc<str> }
}

/// The first whom a spell damaged, and the first on whom that was critical. A shot sends it to its caster.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Hits {
    pub(super) first: Option<EntityId>,
    critical: Option<EntityId>,
}

impl Hits {
    /// Takes what [`Blow::cast`] gave.
    pub(super) fn note(&mut self, target: EntityId, was_critical: Option<bool>) {
        self.first = self.first.or(was_critical.map(|_| target));
        self.critical = self.critical.or((was_critical == Some(true)).then_some(target));
    }
}

impl WielderItem<'_, '_> {
    /// `stacks` multiplies its amounts.
    pub(super) fn go_off(
        &mut self,
        turn: &mut Turn<'_>,
        Request { spell: key, mark, .. }: Request,
        spell: &SpellDef,
        (aimed, place): (EntityId, Vec3),
        stacks: u8,
    ) -> Outcome {
        let (myself, content, pose) = (turn.id(), turn.map().content(), turn.pose());
        let (name, lag) =
            (content.name(key).unwrap_or_default(), mark.filter(|_| spell.is_aimed()).map_or(0, |it| it.lag));
        turn.emit(&WasCast { spell: name.into() }, Some(aimed).filter(|&id| id != myself));
        let is_revealed = spell.is_hostile() && self.buffs.end_on(content, Ending::Attack);
        if is_revealed {
            turn.wake_at(0);
        }
        let me = self.me;
        let sent = || {
            me.sending("spell", name)
                .labelled(|labels| _ = labels.concealment.stealth.take_if(|_| is_revealed))
        };
        let (potency, percent) =
            (Potency::of(myself, self.stats), 100 + self.talents.map_or(0, |it| it.bonus(content, key)));

        let is_shot = spell.target == Aim::Direction && spell.missile_speed.is_some();
        let targets = match &spell.area {
            _ if is_shot => {
                let ahead = direction_of(pose.facing);
                let way = (place - pose.position).try_normalize().unwrap_or(Vec3::new(ahead.x, 0.0, ahead.y))
                    * spell.range;
                Shot { spell: key, level: self.body.level(), potency, stacks, percent, lag, way }
                    .launch(turn, sent());
                SmallVec::new()
            }
            Some(area) => {
                let is_away = area.around == Centre::Target || spell.target == Aim::Ground;
                targeting::sweep(turn, me, area, if is_away { place } else { pose.position }, lag)
            }
            None if spell.is_aimed() => SmallVec::new(),
            None => smallvec![aimed],
        };
        if let Some(hazard) = spell.hazard {
            let position = if spell.target == Aim::Direction { pose.position } else { place };
            hazard::leave(
                turn,
                hazard,
                &Blow { stacks, percent, ..Blow::new(potency, Cause::Spell(key), myself) },
                Pose { position, ..pose },
            );
        }
        if spell.is_hostile() && (!targets.is_empty() || is_shot || spell.hazard.is_some()) {
            self.combat.enter(turn);
        }
        let mut hits = Hits::default();
        for target in targets {
            let mut blow = Blow { stacks, percent, ..Blow::new(potency, Cause::Spell(key), target) };
            hits.note(target, blow.cast(turn, spell)?);
            match spell.missile_speed.filter(|_| target != myself) {
                Some(speed) => missile::launch(turn, sent(), speed, target, blow.impacts),
                None => effects::deliver(turn, target, &blow.impacts),
            }
        }
        Blow::new(potency, Cause::Spell(key), myself).land(turn, &spell.caster_effects)?;
        self.follow_hits(turn, hits)
    }

    pub(super) fn follow_hits(&mut self, turn: &mut Turn<'_>, Hits { first, critical }: Hits) -> Outcome {
        self.pools.iter_mut().filter(|_| first.is_some()).for_each(|pools| pools.hit(turn.map().content()));
        for (trigger, other) in [(Trigger::Hit, first), (Trigger::Critical, critical)] {
            other.map_or(Ok(()), |other| procs::fire(turn, &mut self.buffs, self.stats, trigger, other))?;
        }
        Ok(())
    }
}
