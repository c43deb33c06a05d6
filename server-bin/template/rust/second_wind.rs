//! A player who is badly hurt recovers half of their health, once a minute.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng::schema::Tick;
use throng::sim::rules::{Heal, Health};
use throng::sim::{Phase, Plugin, Registry};

const BELOW_PERCENT: f32 = 25.0;
const REST_SECONDS: f32 = 60.0;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct SecondWind {
    ready_at: Tick,
}

pub(crate) fn plugin() -> Plugin {
    Plugin::new("second_wind").needs(&["healing"]).in_phase(Phase::Act, register)
}

fn register(registry: &mut Registry) {
    registry.component::<SecondWind>("second_wind");
    registry.on_join(|_, avatar| Ok(avatar.with(SecondWind::default())));

    registry.rule::<(&mut SecondWind, &Health)>("catch_breath", |turn, (mut wind, health)| {
        if !health.is_alive() || health.percent() >= BELOW_PERCENT {
            return Ok(());
        }
        if turn.tick() < wind.ready_at {
            turn.wake_at(wind.ready_at);
        } else {
            wind.ready_at = turn.tick() + turn.map().ticks(REST_SECONDS);
            turn.send(turn.id(), &Heal::new(turn.id(), health.max() / 2));
        }
        Ok(())
    });
}

#[cfg(test)]
mod tests {
    use throng::sim::rules::Damage;
    use throng::sim::testing::TestMap;
    use throng::sim::{Assets, Game, Key};

    use super::*;

    #[test]
    fn it_heals_once_and_then_rests() {
        let assets = Assets::open(concat!(env!("CARGO_MANIFEST_DIR"), "/assets").as_ref()).unwrap();
        let mut map = TestMap::new(&Game::load(crate::plugins(), assets).unwrap(), "field");
        let ada = map.join("Ada", [0.0, 0.0, 0.0]);
        for (blow, left) in [(160, 140), (100, 40)] {
            map.send(ada, &Damage::new(ada, Key::new("fire"), blow));
            map.run(0.5);
            assert_eq!(map.get::<Health>(ada).current(), left);
        }
    }
}
