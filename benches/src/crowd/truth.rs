//! The world as the frames tell it, which observers are compared with.

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_schema::{Change, EntityId, FieldId, Frames, Schema, Tick, decode};

#[derive(Default)]
pub(super) struct Fact {
    pub(super) position: Vec3,
    pub(super) health: Option<u32>,
    pub(super) moved: Tick,
}

pub(super) struct Truth {
    pub(super) facts: FxHashMap<EntityId, Fact>,
    pub(super) health: Option<FieldId>,
    pub(super) tick: Tick,
}

impl Truth {
    pub(super) fn new(schema: &Schema) -> Self {
        Self { facts: FxHashMap::default(), health: schema.field("health.current"), tick: 0 }
    }

    pub(super) fn apply(&mut self, frames: &Frames) {
        self.tick = frames.tick();
        for mut entry in frames.entries().filter(|entry| entry.change != Change::Left) {
            let fact = self.facts.entry(entry.id).or_default();
            if fact.position != entry.pose.position {
                (fact.position, fact.moved) = (entry.pose.position, self.tick);
            }
            if let Some((_, value)) = entry.fields.find(|field| Some(field.0) == self.health) {
                fact.health = value.and_then(|value| decode(value).ok());
            }
            if entry.change == Change::Removed {
                self.facts.remove(&entry.id);
            }
        }
    }

    pub(super) fn position(&self, id: EntityId) -> Vec3 {
        self.facts.get(&id).map_or(Vec3::ZERO, |fact| fact.position)
    }

    pub(super) fn has_moved(&self, id: EntityId) -> bool {
        self.facts.get(&id).is_some_and(|fact| fact.moved == self.tick)
    }

    pub(super) fn len(&self) -> usize {
        self.facts.len()
    }
}
