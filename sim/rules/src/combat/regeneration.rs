//! An avatar regains health outside a fight. It comes in pulses, since everyone around sees each change.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};
use throng_schema::Tick;

use crate::{
    base::{health::Health, points::ONE},
    combat::{fighting::Combat, stats::Stats},
    definitions::stats::Stat,
};

const PULSE_SECONDS: i64 = 2;

/// Only those who have it cost anything.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Wounded {
    /// Thousandths of a point that earlier pulses left over.
    carried: i64,
}

pub(crate) fn begin(turn: &mut Turn<'_>, health: &Health, stats: &Stats) {
    if health.current() < health.max() && stats.thousandths(Stat::Regeneration) > 0 {
        turn.insert(Wounded { carried: 0 });
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Wounded>("wounded");

    registry.rule::<(&mut Wounded, &mut Health, &Stats, &Combat)>(
        "regenerate",
        |turn, (mut wounded, mut health, stats, combat)| {
            let (now, pulse) = (turn.tick(), PULSE_SECONDS as Tick * Tick::from(turn.map().tick_hz()));
            // By its id, so that a crowd's pulses are spread over the ticks.
            let offset = turn.id().to_bits() % 1009 % pulse;
            let beat = |from: Tick| (from + offset).next_multiple_of(pulse) - offset;
            if health.is_alive() && beat(now.max(combat.calm_at)) == now {
                let gain = wounded.carried + stats.thousandths(Stat::Regeneration) * PULSE_SECONDS;
                let points = health.current().saturating_add((gain / ONE).try_into().unwrap_or(u32::MAX));
                health.set(points);
                wounded.carried = gain % ONE;
            }
            if health.is_alive() && health.current() < health.max() {
                turn.wake_at(beat((now + 1).max(combat.calm_at)));
            } else {
                turn.remove::<Wounded>();
            }
            Ok(())
        },
    );
}
