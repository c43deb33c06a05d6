//! What real replicas received, against what the frames said. Speed that comes from sending less shows here.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3Swizzles;
use rustc_hash::FxHashMap;
use throng_client::{Entity, Replica};
use throng_schema::{EntityId, Scene, Schema};
use throng_terrain::Terrain;

use super::{
    quality::Quality,
    truth::{Fact, Truth},
};

const NEAREST: usize = 32;
/// Metres by which an entity may be off once it has been at rest for so many ticks, and before.
const PRECISION: f32 = 0.02;
pub(super) const RESTING_TICKS: u64 = 90;
const GUESS: f32 = 1.0;
/// A change counts as being as far off as its entity gets within this many ticks.
const PROMPT_TICKS: u32 = 6;

fn rests(fact: &Fact, truth: &Truth) -> bool {
    truth.tick - fact.moved >= RESTING_TICKS
}

/// A change that the replica lacks.
#[derive(Clone, Copy)]
struct Lack {
    since: u32,
    distance: f32,
    among_nearest: bool,
}

pub(super) struct Observer {
    avatar: EntityId,
    replica: Replica,
    inner: f32,
    outer: f32,
    /// The health that each entity in view had at the last sample.
    healths: FxHashMap<EntityId, (Option<u32>, Option<Lack>)>,
    /// Those that could come within the inner radius soon.
    expected: Vec<EntityId>,
    samples: u32,
}

impl Observer {
    pub(super) fn new(avatar: EntityId, schema: Arc<Schema>, scene: &Scene, terrain: Arc<Terrain>) -> Self {
        let mut replica = Replica::new(schema, scene, 0);
        replica.set_terrain(terrain);
        Self {
            avatar,
            replica,
            inner: scene.inner_radius,
            outer: scene.outer_radius,
            healths: FxHashMap::default(),
            expected: Vec::new(),
            samples: 0,
        }
    }

    pub(super) fn receive(&mut self, packet: &[u8]) -> Result<()> {
        anyhow::ensure!(self.replica.receive(packet)?, "an observer dropped a packet");
        Ok(())
    }

    /// Whether it holds everything in view within that distance.
    pub(super) fn holds_all(&self, truth: &Truth, metres: f32) -> bool {
        let (here, radius) = (truth.position(self.avatar).xz(), metres.min(self.inner));
        let mut near = truth.facts.iter().filter(|(_, fact)| fact.position.xz().distance(here) <= radius);
        near.all(|(id, _)| self.replica.entity(*id).is_some())
    }

    pub(super) fn is_exact(&self, truth: &Truth) -> bool {
        let here = truth.position(self.avatar).xz();
        let is_right = |held: &Entity| {
            truth.facts.get(&held.id()).is_some_and(|fact| {
                fact.position.xz().distance(here) <= self.outer
                    && fact.position.distance(held.pose().position)
                        <= if rests(fact, truth) { PRECISION } else { GUESS }
                    && fact.health == truth.health.and_then(|field| held.get(field))
            })
        };
        self.replica.entities().all(is_right) && self.holds_all(truth, self.inner)
    }

    /// The worst error of a newest pose, among all or among those at rest.
    pub(super) fn position_error(&self, truth: &Truth, of_all: bool) -> f32 {
        let error = |held: &Entity| {
            let fact = truth.facts.get(&held.id()).filter(|fact| of_all || rests(fact, truth))?;
            Some(fact.position.distance(held.pose().position))
        };
        self.replica.entities().filter_map(error).fold(0.0, f32::max)
    }

    /// Draws everything, as a client does in each tick whether or not its packet came.
    pub(super) fn sample(&mut self, truth: &Truth, quality: &mut Quality) {
        let (here, now) = (truth.position(self.avatar).xz(), truth.tick as u32);
        let later = now.wrapping_sub(self.replica.tick().unwrap_or(now)) as f32;
        let mut seen = Vec::with_capacity(self.replica.len());
        for held in self.replica.entities().filter(|held| held.id() != self.avatar) {
            let Some(fact) = truth.facts.get(&held.id()) else { continue };
            let distance = fact.position.xz().distance(here);
            let drawn = self.replica.smooth_pose(held, later).position;
            quality.drawn(distance, Some(drawn.distance(fact.position)));
            seen.push((distance, held.id(), fact.health, truth.health.and_then(|field| held.get(field))));
        }
        if seen.len() > NEAREST {
            seen.select_nth_unstable_by(NEAREST, |a, b| a.0.total_cmp(&b.0));
        }
        self.healths.retain(|id, _| self.replica.entity(*id).is_some());
        for (rank, (distance, id, health, shown)) in seen.into_iter().enumerate() {
            let (before, lack) = self.healths.entry(id).or_insert((health, None));
            if std::mem::replace(before, health) != health {
                lack.get_or_insert(Lack { since: now, distance, among_nearest: rank < NEAREST });
            }
            for lack in lack.iter_mut().filter(|lack| now - lack.since <= PROMPT_TICKS) {
                lack.distance = lack.distance.max(distance);
            }
            if let Some(lack) = lack.take_if(|_| shown == health) {
                quality.unseen(lack.distance, lack.among_nearest, now - lack.since);
            }
        }
        self.missing(truth, quality);
    }

    /// Counts the changes that it still lacks at the end, or one that never came would not count.
    pub(super) fn finish(&self, truth: &Truth, quality: &mut Quality) {
        for lack in self.healths.values().filter_map(|known| known.1) {
            quality.unseen(lack.distance, lack.among_nearest, truth.tick as u32 - lack.since);
        }
    }

    fn missing(&mut self, truth: &Truth, quality: &mut Quality) {
        // A search of a whole world in every tick would empty the caches of the next timed one.
        const TICKS: u32 = 600;
        let here = truth.position(self.avatar).xz();
        let distance = |id| Some(truth.facts.get(&id)?.position.xz().distance(here));
        if self.samples.is_multiple_of(TICKS) {
            // Nobody in a workload closes in faster than half a metre a tick.
            let near = truth.facts.keys().filter(|&&id| distance(id) < Some(self.inner + TICKS as f32 / 2.0));
            self.expected = near.copied().collect();
        }
        self.samples += 1;
        let absent = self.expected.iter().filter(|id| self.replica.entity(**id).is_none());
        for distance in absent.filter_map(|id| distance(*id)).filter(|&far| far <= self.inner) {
            quality.drawn(distance, None);
        }
    }
}
