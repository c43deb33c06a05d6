//! Procs: effects that a buff sets off when something happens to its bearer. Only spells set them off,
//! so procs cannot feed each other.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_schema::EntityId;

use super::{
    Stats,
    buffs::Buffs,
    effects::{self, Blow, Cause, Effect, Potency},
    limits::LONGEST,
};
use crate::{Check, Outcome, Turn};

/// What sets a proc off.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trigger {
    /// A spell of the bearer's goes off with damage. It counts once, however many it hits.
    Hit,
    /// That damage is critical.
    Critical,
    /// A spell hurts the bearer.
    Struck,
    /// The bearer gets the credit for a kill.
    Kill,
}

/// Effects that may follow an event, with the bearer as their source.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ProcDef {
    /// The event.
    on: Trigger,
    /// The chance.
    #[serde(default = "always")]
    percent: f32,
    /// Seconds before it can happen again.
    #[serde(default)]
    cooldown: f32,
    /// What happens to the other party.
    #[serde(default)]
    effects: Vec<Effect>,
    /// What happens to the bearer.
    #[serde(default)]
    bearer_effects: Vec<Effect>,
}

fn always() -> f32 {
    100.0
}

impl ProcDef {
    pub(super) fn check(&self, check: &mut Check<'_>, field: &str) {
        check.range(&format!("{field}.percent"), self.percent, 0.0..=100.0);
        check.range(&format!("{field}.cooldown"), self.cooldown, 0.0..=LONGEST);
        effects::check(check, &format!("{field}.effects"), &self.effects);
        effects::check(check, &format!("{field}.bearer_effects"), &self.bearer_effects);
    }
}

pub(super) fn fire(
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
