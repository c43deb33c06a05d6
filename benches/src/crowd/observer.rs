//! What real replicas received, against what the frames said. Speed that comes from sending less shows here.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_client::{Entity, Replica};
use throng_schema::{Change, EntityId, FieldId, Frames, Scene, Schema, Tick, decode};

use super::workload::TICK_MS;

const NEAREST: usize = 32;
const BANDS: [(f32, &str); 5] = [
    (5.0, "to 5 m"),
    (10.0, "5 to 10 m"),
    (20.0, "10 to 20 m"),
    (40.0, "20 to 40 m"),
    (f32::MAX, "beyond 40 m"),
];
const PRECISION: f32 = 0.02;

#[derive(Default)]
struct Fact {
    position: Vec3,
    health: Option<u32>,
    moved: Tick,
}

/// The world, as the frames tell it.
pub(super) struct Truth {
    facts: FxHashMap<EntityId, Fact>,
    health: Option<FieldId>,
    tick: Tick,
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

/// How old the states of some entities were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Band {
    /// Which entities.
    pub of: String,
    /// Zero is a state of the same tick.
    pub p95_ms: f64,
    /// The oldest.
    pub max_ms: f64,
}

/// How often each age was seen: among the nearest, and in each band.
#[derive(Default)]
pub(super) struct Staleness {
    ages: [BTreeMap<u32, u64>; 1 + BANDS.len()],
    pub(super) position_error: f32,
}

impl Staleness {
    pub(super) fn bands(&self) -> Vec<Band> {
        let names = ["nearest 32"].into_iter().chain(BANDS.map(|band| band.1));
        let bands = names.zip(&self.ages).filter_map(|(name, ages)| {
            let (total, mut seen) = (ages.values().sum::<u64>(), 0);
            let p95 = ages.iter().find(|(_, count)| {
                seen += **count;
                seen * 100 >= total * 95
            });
            let ms = |age: &u32| f64::from(*age) * TICK_MS;
            Some(Band { of: name.to_owned(), p95_ms: ms(p95?.0), max_ms: ms(ages.last_key_value()?.0) })
        });
        bands.collect()
    }
}

pub(super) struct Observer {
    avatar: EntityId,
    replica: Replica,
    inner: f32,
    outer: f32,
    /// The last tick in which each entity stood still where the replica has it: that state was not yet old.
    rested: FxHashMap<EntityId, u32>,
    /// Those that could come within the inner radius soon, each with the ticks that it has been there unheld.
    expected: Vec<(EntityId, u32)>,
    samples: u32,
}

impl Observer {
    pub(super) fn new(avatar: EntityId, schema: Arc<Schema>, scene: &Scene) -> Self {
        let replica = Replica::new(schema, scene, 0);
        Self {
            avatar,
            replica,
            inner: scene.inner_radius,
            outer: scene.outer_radius,
            rested: FxHashMap::default(),
            expected: Vec::new(),
            samples: 0,
        }
    }

    pub(super) fn receive(&mut self, packet: &[u8]) -> Result<()> {
        anyhow::ensure!(self.replica.receive(packet)?, "an observer dropped a packet");
        Ok(())
    }

    pub(super) fn lacks_nothing(&self, truth: &Truth) -> bool {
        let here = truth.position(self.avatar).xz();
        let mut near = truth.facts.iter().filter(|(_, fact)| fact.position.xz().distance(here) <= self.inner);
        near.all(|(id, _)| self.replica.entity(*id).is_some())
    }

    pub(super) fn is_exact(&self, truth: &Truth) -> bool {
        let here = truth.position(self.avatar).xz();
        let is_right = |held: &Entity| {
            truth.facts.get(&held.id()).is_some_and(|fact| {
                fact.position.xz().distance(here) <= self.outer
                    && fact.position.distance(held.pose().position) <= PRECISION
                    && fact.health == truth.health.and_then(|field| held.get(field))
            })
        };
        self.replica.entities().all(is_right) && self.lacks_nothing(truth)
    }

    /// An entity that should be held and is not counts as stale too.
    fn missing(&mut self, truth: &Truth, ages: &mut Vec<(f32, Option<u32>)>) {
        // A search of a whole world in every tick would empty the caches of the next timed one.
        const TICKS: u32 = 600;
        let here = truth.position(self.avatar).xz();
        let distance = |id| Some(truth.facts.get(&id)?.position.xz().distance(here));
        if self.samples.is_multiple_of(TICKS) {
            // Nobody in a workload closes in faster than half a metre a tick.
            let near = truth.facts.keys().filter(|&&id| distance(id) < Some(self.inner + TICKS as f32 / 2.0));
            let waits: FxHashMap<_, _> = self.expected.drain(..).collect();
            self.expected.extend(near.map(|id| (*id, waits.get(id).copied().unwrap_or(0))));
        }
        self.samples += 1;
        for (id, waited) in &mut self.expected {
            let missed = distance(*id).filter(|&far| far <= self.inner && self.replica.entity(*id).is_none());
            *waited = missed.map_or(0, |_| *waited + 1);
            ages.extend(missed.map(|far| (far, Some(*waited))));
        }
    }

    pub(super) fn sample(&mut self, truth: &Truth, staleness: &mut Staleness) {
        let (here, now, mut ages) = (truth.position(self.avatar).xz(), truth.tick as u32, Vec::new());
        for held in self.replica.entities().filter(|held| held.id() != self.avatar) {
            let Some(fact) = truth.facts.get(&held.id()) else { continue };
            let error = fact.position.distance(held.pose().position);
            if held.updated() == now {
                staleness.position_error = staleness.position_error.max(error);
            }
            let resting = fact.moved != truth.tick && error <= PRECISION;
            if resting {
                self.rested.insert(held.id(), now);
            }
            let age = now - held.updated().max(self.rested.get(&held.id()).copied().unwrap_or(0));
            ages.push((fact.position.xz().distance(here), (!resting).then_some(age)));
        }
        self.missing(truth, &mut ages);
        if ages.len() > NEAREST {
            ages.select_nth_unstable_by(NEAREST, |a, b| a.0.total_cmp(&b.0));
        }
        for (rank, (distance, age)) in ages.into_iter().enumerate() {
            let Some(age) = age else { continue };
            let band = 1 + BANDS.partition_point(|band| band.0 < distance);
            for band in [Some(band), (rank < NEAREST).then_some(0)].into_iter().flatten() {
                *staleness.ages[band].entry(age).or_default() += 1;
            }
        }
    }
}
