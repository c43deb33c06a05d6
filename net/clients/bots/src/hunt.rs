//! Finds a dog, walks up to it and fights it.

use fastrand::Rng;
use glam::Vec3;
use throng_client::{Entity, Replica, Route, Step};
use throng_schema::{EntityId, FieldId};
use throng_terrain::{Spot, Terrain};

pub(super) const DOG: &str = "mob.dog";
/// Each spell with the metres within which it is tried and the ticks between tries.
const SPELLS: [(&str, f32, u32); 2] = [("strike", 2.8, 32), ("fireball", 20.0, 62)];
/// Metres from the dog at which the bot stops.
const CLOSE: f32 = 1.5;
/// The height at which sight is tried. The server has the last word.
const CHEST: Vec3 = Vec3::Y;
/// Ticks between two plans of the way to a dog, which moves.
const REPLAN_TICKS: u32 = 10;
/// Ticks after which a dog that will not die is left for another.
const PATIENCE_TICKS: u32 = 900;

pub(super) struct Hunt {
    kind: FieldId,
    health: FieldId,
    ticks: u32,
    /// The dog, and the tick at which it was chosen.
    prey: Option<(EntityId, u32)>,
    shunned: Option<EntityId>,
    route: Route,
    ready: [u32; SPELLS.len()],
}

/// What to do in one tick.
#[derive(Default)]
pub(super) struct Intent {
    pub(super) step: Option<Step>,
    pub(super) cast: Option<(&'static str, EntityId)>,
}

impl Hunt {
    pub(super) fn new(kind: FieldId, health: FieldId) -> Self {
        Self { kind, health, ticks: 0, prey: None, shunned: None, route: Route::default(), ready: [0; _] }
    }

    pub(super) fn think(
        &mut self,
        replica: &Replica,
        terrain: &Terrain,
        here: Spot,
        stride: f32,
        random: &mut Rng,
    ) -> Intent {
        self.ticks += 1;
        if replica.own::<u32>(self.health) == Some(0) {
            (self.prey, self.route) = (None, Route::default());
            return Intent::default();
        }
        if let Some((dog, _)) = self.prey.take_if(|(_, since)| self.ticks - *since > PATIENCE_TICKS) {
            self.shunned = Some(dog);
        }
        let plans = self.ticks % REPLAN_TICKS == 1;
        let mut dog = self.prey.and_then(|(id, _)| replica.entity(id)).filter(|dog| self.is_alive(dog));
        if dog.is_none() && plans {
            dog = self.choose(replica, terrain, here);
            self.prey = dog.map(|dog| (dog.id(), self.ticks));
        }
        let Some(dog) = dog else {
            return Intent {
                step: super::walk::roam(&mut self.route, terrain, here, stride, random),
                cast: None,
            };
        };

        let there = dog.pose().position;
        if plans && let Some(goal) = ground(terrain, dog) {
            self.route.plan(terrain, here, goal);
        }
        let distance = here.position.distance(there);
        let in_sight = terrain.visible(here.position + CHEST, there + CHEST);
        let step = if distance < CLOSE && in_sight { None } else { self.route.follow(here.position, stride) };
        let usable =
            |&index: &usize| in_sight && distance <= SPELLS[index].1 && self.ticks >= self.ready[index];
        let cast = (0..SPELLS.len()).find(usable).map(|index| {
            self.ready[index] = self.ticks + SPELLS[index].2;
            (SPELLS[index].0, dog.id())
        });
        Intent { step, cast }
    }

    fn is_alive(&self, entity: &Entity) -> bool {
        entity.get::<u32>(self.health).is_some_and(|health| health > 0)
    }

    /// The nearest living dog to which there is a way.
    fn choose<'a>(&mut self, replica: &'a Replica, terrain: &Terrain, here: Spot) -> Option<&'a Entity> {
        let shunned = self.shunned.take();
        let distance = |dog: &Entity| dog.pose().position.distance_squared(here.position);
        replica
            .entities()
            .filter(|entity| entity.get::<String>(self.kind).is_some_and(|kind| kind == DOG))
            .filter(|dog| self.is_alive(dog) && Some(dog.id()) != shunned)
            .filter(|dog| ground(terrain, dog).is_some_and(|spot| terrain.connected(here, spot)))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id().cmp(&b.id())))
    }
}

fn ground(terrain: &Terrain, entity: &Entity) -> Option<Spot> {
    terrain.locate(entity.pose().position, 1.0)
}
