//! Mobs that an effect makes at a place. Unlike those that are summoned, they outlast whoever made them.

use bevy_ecs::{component::Component, query::Has};
use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Neighbour, Outcome, Registry, Turn};
use throng_schema::Tick;

use crate::{
    ai::{chase::Chase, mob::Mob},
    base::limits::SUMMONS,
    combat::deed::Deed,
    definitions::{mob::MobDef, place::PlaceDef},
};

/// One that has had no fight for this long goes.
const IDLE_SECONDS: f32 = 300.0;

/// Neighbours count those of a place.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Visitor(Key<PlaceDef>);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Leaves(Tick);

fn spawn(turn: &mut Turn<'_>, mob: Key<MobDef>, place: Key<PlaceDef>) -> Outcome {
    let (map, here, range) = (turn.map(), turn.pose().position.xz(), turn.map().interaction_range());
    let def = map.content().get(place).filter(|def| def.map == map.key() && map.content().get(mob).is_some());
    let centre = def.and_then(|def| Some((map.locate(Some(def.at)).ok()?, def.radius)));
    let Some((centre, radius)) = centre.filter(|it| it.0.position.xz().distance(here) <= range) else {
        let name = map.content().name(place).unwrap_or_default();
        turn.warn(&format!("an effect spawns at place.{name}, which is not within the interaction range"));
        return Ok(());
    };
    // Or one who walks in and out of a zone could fill the map.
    let is_of_place = |it: &&Neighbour<'_>| it.get::<Visitor>().is_some_and(|it| it.0 == place);
    if turn.within(range).iter().filter(is_of_place).count() < SUMMONS as usize {
        let mut dice = turn.dice("visitor");
        let home = Some(map.terrain().scatter(centre, radius, dice.pair()))
            .filter(|it| it.position.xz().distance(here) <= range);
        let blueprint = Mob::blueprint(map, mob, home.unwrap_or(centre), dice.bits() as u16)?;
        turn.spawn(blueprint.with(Visitor(place)).with(Leaves(turn.tick() + map.ticks(IDLE_SECONDS))));
    }
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Visitor>("visitor").observed();
    registry.component::<Leaves>("leaves");

    registry.on_message::<Deed, ()>("spawn_visitor", |turn, _, deed, ()| match deed {
        Deed::Spawn(mob, place) => spawn(turn, mob, place),
        _ => Ok(()),
    });
    registry.rule::<(&mut Leaves, Has<Mob>, Has<Chase>)>(
        "visit",
        |turn, (mut leaves, is_alive, is_chasing)| {
            if !is_alive {
                turn.remove::<Visitor>();
                turn.remove::<Leaves>();
            } else if is_chasing {
                leaves.0 = turn.tick() + turn.map().ticks(IDLE_SECONDS);
            } else if turn.tick() >= leaves.0 {
                turn.despawn();
            }
            turn.wake_at(leaves.0);
            Ok(())
        },
    );
}
