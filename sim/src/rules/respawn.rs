//! A dead avatar comes back at the map's entry.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Pose, Tick};

use super::Health;
use crate::Registry;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Revival {
    delay: Tick,
    due: Option<Tick>,
}

impl Revival {
    pub(super) fn after(delay: Tick) -> Self {
        Self { delay, due: None }
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Revival>("revival");

    registry.rule::<(&mut Revival, &Health)>("revive", |turn, (mut revival, health)| {
        if health.is_alive() {
            revival.due = None;
            return Ok(());
        }
        let due = revival.due.unwrap_or(turn.tick() + revival.delay);
        revival.due = Some(due);
        if turn.tick() < due {
            turn.wake_at(due);
        } else {
            let spot = turn.map().entry(turn.dice("respawn").pair());
            turn.teleport(Pose { position: spot.position, ..turn.pose() });
            turn.insert(Health::new(health.max()));
        }
        Ok(())
    });
}
