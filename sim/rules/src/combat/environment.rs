//! What falls and deep water do to an avatar.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Registry, Turn};
use throng_schema::{Audience, Tick};

use crate::{
    base::{health::Health, tuning::Tuning},
    combat::{damage::Damage, effects::Cause, stats::Stats},
    movement::walking::{Fell, Movement, Submerged},
};

/// The share of its most health that it loses in each second without air.
const DROWNING: f32 = 0.1;

/// On one whose head is under water.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Breath {
    /// When its air is gone, and when it is next hurt for that.
    until: Tick,
    due: Tick,
}

impl Breath {
    fn held(turn: &Turn<'_>) -> Self {
        let until = turn.tick() + turn.map().ticks(Tuning::of(turn.map().content()).breath);
        Self { until, due: until }
    }
}

/// It is of no school, so nothing resists it.
fn hurt(turn: &mut Turn<'_>, health: &Health, share: f32, cause: Cause) {
    let points = (f64::from(health.max()) * f64::from(share)).round() as u32;
    turn.send(turn.id(), &Damage { cause, ..Damage::new(turn.id(), Key::new(""), points) });
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Breath>("breath").field("until", Audience::Owner, |breath| breath.until);

    registry.on_message::<Fell, &Health>("land_hard", |turn, _, Fell(metres), health| {
        let Tuning { safe_fall, deadly_fall, .. } = *Tuning::of(turn.map().content());
        hurt(turn, health, (metres - safe_fall) / (deadly_fall - safe_fall), Cause::Fall);
        Ok(())
    });
    registry.on_message::<Submerged, &Health>("hold_breath", |turn, _, _, _| {
        turn.insert(Breath::held(turn));
        Ok(())
    });
    registry.rule::<(&mut Breath, &Movement, &Health, &Stats)>(
        "drown",
        |turn, (mut breath, movement, health, stats)| {
            if !movement.is_submerged {
                turn.remove::<Breath>();
            } else if turn.tick() >= breath.due && (stats.breathes_water || !health.is_alive()) {
                *breath = Breath::held(turn);
            } else if turn.tick() >= breath.due {
                hurt(turn, health, DROWNING, Cause::Drowning);
                breath.due = turn.tick() + turn.map().ticks(1.0);
            }
            turn.wake_at(breath.due);
            Ok(())
        },
    );
}
