//! A mob that a player escorts. Each player has their own, which walks while they are near and fights back.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Outcome, Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    ai::{chase::Occupied, mob::Mob, wander::Wander},
    combat::stats::Stats,
    definitions::{mob::MobDef, place::PlaceDef},
    movement::pathing::Legs,
};

/// It waits for a player who is further away than this.
const METRES: f32 = 15.0;
/// Seconds that it waits for its player or for a way, and that it stays once it has arrived.
const PATIENCE_SECONDS: f32 = 60.0;
const FAREWELL_SECONDS: f32 = 5.0;
const LOOK_TICKS: Tick = 10;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Escort {
    player: EntityId,
    mob: Key<MobDef>,
    /// None once it is there.
    place: Option<Key<PlaceDef>>,
    leaves_at: Tick,
    replan: Tick,
}

/// Its player finds it by this, until it dies or arrives.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Charge(EntityId);

/// The message "I have arrived".
#[derive(Serialize, Deserialize)]
pub(super) struct Escorted(pub(super) Key<MobDef>);

pub(super) fn begin(turn: &mut Turn<'_>, mob: Key<MobDef>, place: Key<PlaceDef>) -> Outcome {
    let (map, player) = (turn.map(), turn.id());
    let ground = map.terrain().locate(turn.pose().position, 2.0);
    if map.content().get(place).is_none_or(|def| def.map != map.key()) {
        let name = map.content().name(place).unwrap_or_default();
        turn.warn(&format!("an escort leads to place.{name}, which is not on its giver's map"));
    } else if let Some(ground) = ground.filter(|_| turn.find::<Charge>(player.to_bits()).is_none()) {
        let escort = Escort {
            player,
            mob,
            place: Some(place),
            leaves_at: turn.tick() + map.ticks(PATIENCE_SECONDS),
            replan: 0,
        };
        let blueprint = Mob::blueprint(map, mob, ground, turn.pose().facing)?.without::<Wander>();
        turn.spawn(blueprint.with(escort).with(Charge(player)));
    }
    Ok(())
}

impl Escort {
    fn walk(&mut self, turn: &mut Turn<'_>, mob: &mut Mob, legs: &mut Legs, speed: f32) -> Outcome {
        let (map, now, here) = (turn.map(), turn.tick(), turn.pose().position);
        let is_guarded =
            turn.see(self.player).is_some_and(|player| player.position().distance(here) <= METRES);
        let Some(place) = self
            .place
            .and_then(|place| map.content().get(place))
            .filter(|_| is_guarded || legs.is_committed())
        else {
            return Ok(());
        };
        if here.distance(place.at) <= place.radius {
            turn.send(self.player, &Escorted(self.mob));
            turn.remove::<Charge>();
            (self.place, self.leaves_at) = (None, now + map.ticks(FAREWELL_SECONDS));
            return Ok(());
        }
        let def = mob.def(map)?;
        if now >= self.replan {
            self.replan = now + 3 * LOOK_TICKS;
            if legs.plan(turn, def, place.at, place.radius)? {
                self.leaves_at = now + map.ticks(PATIENCE_SECONDS);
            }
        }
        legs.run(turn, if def.stroll_speed > 0.0 { def.stroll_speed.min(speed) } else { speed })?;
        // Its leash runs from where a fight begins.
        mob.home = legs.spot(turn)?;
        Ok(())
    }
}

pub(crate) fn register_messages(registry: &mut Registry) {
    registry.component::<Escort>("escort");
    registry.component::<Charge>("charge").keyed(|charge| charge.0.to_bits());
    registry.message::<Escorted>("escorted");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.rule::<(&mut Escort, Option<&mut Mob>, Occupied, &mut Legs, &Stats)>(
        "be_escorted",
        |turn, (mut escort, mob, occupied, mut legs, stats)| {
            turn.wake_at(turn.tick() + LOOK_TICKS);
            match mob {
                None => {
                    turn.remove::<Escort>();
                    turn.remove::<Charge>();
                }
                Some(_) if occupied != (false, false) => {
                    escort.replan = 0;
                    escort.leaves_at = turn.tick() + turn.map().ticks(PATIENCE_SECONDS);
                }
                Some(_) if turn.tick() >= escort.leaves_at => turn.despawn(),
                Some(mut mob) => escort.walk(turn, &mut mob, &mut legs, stats.speed())?,
            }
            Ok(())
        },
    );
}
