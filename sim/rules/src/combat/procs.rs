//! Procs: effects that a buff sets off when something happens to its bearer. Only spells set them off,
//! so procs cannot feed each other.

use throng_kernel::{Outcome, Turn};
use throng_schema::EntityId;

use crate::{
    combat::{
        buffs::Buffs,
        effects::{Blow, Cause, Potency},
        stats::Stats,
    },
    definitions::procs::Trigger,
};

pub(crate) fn fire(
    turn: &mut Turn<'_>,
    buffs: &mut Buffs,
    stats: &Stats,
    trigger: Trigger,
    other: EntityId,
) -> Outcome {
    let (map, now) = (turn.map(), turn.tick());
    for buff in buffs.running(now) {
        let procs = map.content().get(buff.key).map_or(&[][..], |def| &def.procs);
        for (proc, cooldown) in procs.iter().zip(&mut buff.proc_cooldowns) {
            if proc.on == trigger
                && now >= cooldown.ready_at()
                && turn.dice("proc").unit() * 100.0 < proc.percent
            {
                cooldown.start(map, now, proc.cooldown);
                let potency = Potency::of(turn.id(), stats);
                Blow::new(potency, Cause::Buff(buff.key), other).land(turn, &proc.effects)?;
                Blow::new(potency, Cause::Buff(buff.key), turn.id()).land(turn, &proc.bearer_effects)?;
            }
        }
    }
    Ok(())
}
