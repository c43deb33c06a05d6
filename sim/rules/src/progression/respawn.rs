//! A dead avatar comes back at the map's entry, or where it fell if it is resurrected first.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::Registry;
use throng_schema::{Pose, Tick};

use crate::{
    base::health::Health,
    combat::{
        creature::Body,
        deed::Deed,
        stats::{Refill, Restat},
    },
};

#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Revival {
    due: Option<Tick>,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Revival>("revival");
    registry.on_join(|_, avatar| Ok(avatar.with(Revival::default())));

    registry.on_message::<Deed, (&Revival, &mut Health)>(
        "be_resurrected",
        |turn, _, deed, (_, mut health)| {
            if let (Deed::Resurrect(percent), false) = (deed, health.is_alive()) {
                let points = (u64::from(health.max()) * u64::from(percent)).div_ceil(100);
                health.set(points as u32);
                turn.insert(Restat);
            }
            Ok(())
        },
    );
    registry.rule::<(&mut Revival, &Health, &Body)>("revive", |turn, (mut revival, health, body)| {
        if health.is_alive() {
            revival.due = None;
            return Ok(());
        }
        let delay = body.class(turn.map().content()).map_or(0.0, |class| class.respawn);
        let due = revival.due.unwrap_or(turn.tick() + turn.map().ticks(delay));
        revival.due = Some(due);
        if turn.tick() < due {
            turn.wake_at(due);
        } else {
            let spot = turn.map().entry(turn.dice("respawn").pair());
            turn.teleport(Pose { position: spot.position, ..turn.pose() });
            turn.insert(Refill);
        }
        Ok(())
    });
}
