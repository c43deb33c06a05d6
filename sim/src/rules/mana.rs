//! Mana is a value, a rate and a tick, so its regeneration costs no work and no bytes.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Tick, record};

use super::{Stat, Stats, stats::ONE};
use crate::{Map, Registry};

record! {
    /// In thousandths of a point; the rate is for a tick.
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Pool { value: u64, max: u64, rate: u64, since: u64 }
}

/// What spells cost.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Mana {
    pool: Pool,
    wasted: u64,
}

impl Mana {
    /// `None` for one who has no mana.
    pub(super) fn full(map: &Map, stats: &Stats, now: Tick) -> Option<Self> {
        let (max, hz) = (stats.thousandths(Stat::Mana) as u64, u64::from(map.tick_hz()));
        let rate = (stats.thousandths(Stat::ManaRegeneration) as u64 + hz / 2) / hz;
        (max > 0).then_some(Self { pool: Pool { value: max, max, rate, since: now }, wasted: 0 })
    }

    /// For an avatar whose stats are not known yet: its save may hold any amount.
    pub(super) fn boundless() -> Self {
        Self { pool: Pool { value: u64::MAX, max: u64::MAX, rate: 0, since: 0 }, wasted: 0 }
    }

    fn uncapped(&self, now: Tick) -> u64 {
        self.pool.value.saturating_add(self.pool.rate.saturating_mul(now.saturating_sub(self.pool.since)))
    }

    fn value(&self, now: Tick) -> u64 {
        self.uncapped(now).min(self.pool.max)
    }

    /// Whole points at that tick.
    pub fn points(&self, now: Tick) -> u64 {
        self.value(now) / ONE as u64
    }

    /// The share that it has at that tick, in percent.
    pub fn percent(&self, now: Tick) -> f32 {
        (100.0 * self.value(now) as f64 / self.pool.max as f64) as f32
    }

    /// Whole points that it would have gained by that tick, had it not been full.
    pub fn wasted(&self, now: Tick) -> u64 {
        self.wasted.saturating_add(self.uncapped(now) - self.value(now)) / ONE as u64
    }

    /// The first tick at which it has that many points, if it ever will.
    pub fn affords_at(&self, points: u32) -> Option<Tick> {
        let Pool { value, max, rate, since } = self.pool;
        let needed = u64::from(points) * ONE as u64;
        let missing = needed.saturating_sub(value);
        (needed <= max && (missing == 0 || rate > 0)).then(|| since + missing.div_ceil(rate.max(1)))
    }

    /// Adds or takes whole points.
    pub(super) fn change(&mut self, points: i64, now: Tick) {
        let (uncapped, value) = (self.uncapped(now), self.value(now));
        let changed = value.saturating_add_signed(points * ONE);
        (self.pool.value, self.pool.since) = (changed.min(self.pool.max), now);
        self.wasted = self.wasted.saturating_add(uncapped - value).saturating_add(changed - self.pool.value);
    }

    pub(super) fn refill(&mut self, now: Tick) {
        self.change(0, now);
        self.pool.value = self.pool.max;
    }

    /// Takes the size and rate of a full one. One that was full stays so.
    pub(super) fn resize(&mut self, full: &Self) {
        if (self.pool.max, self.pool.rate) != (full.pool.max, full.pool.rate) {
            self.change(0, full.pool.since);
            let value = if self.pool.value == self.pool.max { u64::MAX } else { self.pool.value };
            self.pool = Pool { value: value.min(full.pool.max), ..full.pool };
        }
    }
}

/// The message "gain or lose this mana".
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Energise(pub(super) i32);

#[derive(Serialize, Deserialize)]
struct Saved {
    points: u32,
}

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Mana>("mana").field("pool", Audience::Owner, |mana| mana.pool).saved_at(
        |mana, now| Saved { points: mana.points(now) as u32 },
        |mana, saved, now| (mana.pool.value, mana.pool.since) = (u64::from(saved.points) * ONE as u64, now),
    );
    registry.message::<Energise>("energise");

    registry.on_message::<Energise, &mut Mana>("take_mana", |turn, _, Energise(points), mut mana| {
        mana.change(points.into(), turn.tick());
        Ok(())
    });
}
