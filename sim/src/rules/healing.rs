//! Healing. It draws the anger of whatever is attacking the one who is healed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_schema::{Audience, EntityId, record};

use super::{Combat, Health, Stat, Stats, effects::Cause, stats::scaled, threat::Threaten};
use crate::Registry;

/// The message "regain this health". It does not raise the dead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heal {
    /// Who gets the credit and the threat.
    pub healer: EntityId,
    /// Points.
    pub amount: u32,
    pub(super) critical: bool,
    pub(super) cause: Cause,
}

impl Heal {
    /// A plain heal.
    pub fn new(healer: EntityId, amount: u32) -> Self {
        Self { healer, amount, critical: false, cause: Cause::Other }
    }
}

record! {
    #[derive(Serialize)]
    struct Healed { amount: u32, wasted: u32, critical: bool, cause: Arc<str> }
}

pub(super) fn register(registry: &mut Registry) {
    registry.message::<Heal>("heal");
    registry.event::<Healed>("healed", Audience::Everyone);

    registry.on_message::<Heal, (&mut Health, Option<(&Stats, &Combat)>)>(
        "take_healing",
        |turn, _, heal, (mut health, rest)| {
            if !health.is_alive() {
                return Ok(());
            }
            let offered = rest.map_or(heal.amount, |(stats, _)| {
                scaled(heal.amount.into(), stats.thousandths(Stat::HealingTaken)) as u32
            });
            let (before, amount) = (health.current(), offered.min(health.max() - health.current()));
            health.set(before + amount);
            let cause = heal.cause.name(turn.map().content()).into();
            turn.emit(
                &Healed { amount, wasted: offered - amount, critical: heal.critical, cause },
                Some(heal.healer),
            );
            let attackers = rest.map_or(&[][..], |(_, combat)| combat.attackers(turn.tick()));
            for &attacker in attackers.iter().filter(|_| amount > 0) {
                turn.send(attacker, &Threaten::aside(heal.healer, amount / 2 / attackers.len() as u32));
            }
            Ok(())
        },
    );
}
