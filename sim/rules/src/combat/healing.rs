//! Healing. It draws the anger of whatever is attacking the one who is healed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_kernel::Registry;
use throng_schema::{Audience, EntityId, record};

use crate::{
    base::{health::Health, points::Points},
    combat::{effects::Cause, fighting::Combat, stats::Stats, threaten::Threaten},
    definitions::stats::Stat,
};

/// The message "regain this health". It does not raise the dead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heal {
    /// Who gets the credit and the threat.
    pub healer: EntityId,
    /// Whole points.
    pub amount: u32,
    /// Millionths of a point more.
    pub(crate) fraction: u32,
    pub(crate) critical: bool,
    pub(crate) cause: Cause,
}

impl Heal {
    /// A plain heal.
    pub fn new(healer: EntityId, amount: u32) -> Self {
        Self { healer, amount, fraction: 0, critical: false, cause: Cause::Other }
    }
}

record! {
    #[derive(Serialize)]
    struct Healed { amount: u32, wasted: u32, critical: bool, cause: Arc<str> }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.message::<Heal>("heal");
    registry.event::<Healed>("healed", Audience::Everyone);

    registry.on_message::<Heal, (&mut Health, Option<(&Stats, &Combat)>)>(
        "take_healing",
        |turn, _, heal, (mut health, rest)| {
            if !health.is_alive() {
                return Ok(());
            }
            let points = Points::join(heal.amount, heal.fraction);
            let points =
                rest.map_or(points, |(stats, _)| points.scaled(stats.thousandths(Stat::HealingTaken)));
            let offered = points.round(&mut health.healing_remainder);
            let (before, amount) = (health.current(), offered.min(health.max() - health.current()));
            health.set(before + amount);
            let cause = heal.cause.name(turn.map().content()).into();
            turn.emit(
                &Healed { amount, wasted: offered - amount, critical: heal.critical, cause },
                Some(heal.healer),
            );
            let attackers = rest.map_or(&[][..], |(_, combat)| combat.attackers(turn.tick()));
            for &attacker in attackers.iter().filter(|_| amount > 0) {
                let share = Points::whole(amount).times(1, 2 * attackers.len() as u64);
                turn.send(attacker, &Threaten::aside(heal.healer, share));
            }
            Ok(())
        },
    );
}
