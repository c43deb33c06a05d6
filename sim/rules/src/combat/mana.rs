//! Mana is a value, a rate and a tick, so its regeneration costs no work and no bytes.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Map, Registry, Turn};
use throng_schema::{Audience, Tick, record};

use crate::{base::points::ONE, combat::stats::Stats, definitions::stats::Stat};

/// What clients work out from a rounded rate falls behind by less than a thousandth a tick. They are
/// told the true amount this often, so they are never a point off.
const CORRECTION_TICKS: Tick = ONE as Tick;

record! {
    /// In thousandths of a point. The rate is for a tick, rounded down.
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Pool { value: u64, max: u64, rate: u64, since: u64 }
}

/// What spells cost.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Mana {
    pool: Pool,
    wasted: u64,
    /// The exact rate: this many thousandths in so many ticks.
    gain: u64,
    ticks: u16,
}

/// On one whose mana is coming back at a rate that its client cannot follow exactly.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct ManaDrift;

impl Mana {
    fn empty(map: &Map, stats: &Stats, now: Tick) -> Self {
        let [max, gain] = [Stat::Mana, Stat::ManaRegeneration].map(|stat| stats.thousandths(stat) as u64);
        let pool = Pool { value: 0, max, rate: gain / u64::from(map.tick_hz()), since: now };
        Self { pool, wasted: 0, gain, ticks: map.tick_hz() }
    }

    /// `None` for one who has no mana.
    pub(crate) fn full(map: &Map, stats: &Stats) -> Option<Self> {
        let mut mana = Self::empty(map, stats, 0);
        mana.refill(0);
        (mana.pool.max > 0).then_some(mana)
    }

    /// For an avatar whose stats are not known yet: its save may hold any amount.
    pub(crate) fn boundless() -> Self {
        Self {
            pool: Pool { value: u64::MAX, max: u64::MAX, rate: 0, since: 0 },
            wasted: 0,
            gain: 0,
            ticks: 1,
        }
    }

    /// The thousandths that come back from tick 0 until then. Differences of this lose no remainder.
    fn gained_by(&self, tick: Tick) -> u128 {
        u128::from(tick) * u128::from(self.gain) / u128::from(self.ticks)
    }

    fn uncapped(&self, now: Tick) -> u64 {
        let gained = self.gained_by(now).saturating_sub(self.gained_by(self.pool.since));
        self.pool.value.saturating_add(gained.try_into().unwrap_or(u64::MAX))
    }

    fn value(&self, now: Tick) -> u64 {
        self.uncapped(now).min(self.pool.max)
    }

    pub(crate) fn is_full(&self, now: Tick) -> bool {
        self.value(now) == self.pool.max
    }

    /// Whole points at that tick.
    pub fn points(&self, now: Tick) -> u64 {
        self.value(now) / ONE as u64
    }

    /// The share that it has at that tick, in percent.
    pub fn percent(&self, now: Tick) -> f32 {
        (100.0 * self.value(now) as f64 / self.pool.max.max(1) as f64) as f32
    }

    /// Whole points that it would have gained by that tick, had it not been full.
    pub fn wasted(&self, now: Tick) -> u64 {
        self.wasted.saturating_add(self.uncapped(now) - self.value(now)) / ONE as u64
    }

    /// The first tick at which it has that many points, if it ever will.
    pub fn affords_at(&self, points: u32) -> Option<Tick> {
        self.reaches(u64::from(points) * ONE as u64)
    }

    fn reaches(&self, thousandths: u64) -> Option<Tick> {
        let Pool { value, max, since, .. } = self.pool;
        match thousandths.saturating_sub(value) {
            _ if thousandths > max => None,
            0 => Some(since),
            _ if self.gain == 0 => None,
            missing => {
                let total = self.gained_by(since) + u128::from(missing);
                (total * u128::from(self.ticks)).div_ceil(self.gain.into()).try_into().ok()
            }
        }
    }

    /// Adds or takes whole points.
    pub(crate) fn change(&mut self, turn: &mut Turn<'_>, points: i64) {
        self.add(points, turn.tick());
        self.watch_drift(turn);
    }

    fn add(&mut self, points: i64, now: Tick) {
        let (uncapped, value) = (self.uncapped(now), self.value(now));
        let changed = value.saturating_add_signed(points * ONE);
        (self.pool.value, self.pool.since) = (changed.min(self.pool.max), now);
        self.wasted = self.wasted.saturating_add(uncapped - value).saturating_add(changed - self.pool.value);
    }

    pub(crate) fn refill(&mut self, now: Tick) {
        self.add(0, now);
        self.pool.value = self.pool.max;
    }

    /// Gives an entity's pool the size and rate of its stats. That never adds mana: a new pool is empty,
    /// and one that shrinks to nothing stays, since a save without one would come back full.
    pub(crate) fn follow(turn: &mut Turn<'_>, mana: Option<&mut Self>, stats: &Stats) {
        let mut new = Self::empty(turn.map(), stats, turn.tick());
        match mana {
            Some(old) if old.pool.max == u64::MAX && new.pool.max == 0 => turn.remove::<Self>(),
            Some(old) if (old.pool.max, old.gain, old.ticks) != (new.pool.max, new.gain, new.ticks) => {
                old.add(0, turn.tick());
                (new.pool.value, new.wasted) = (old.pool.value.min(new.pool.max), old.wasted);
                new.watch_drift(turn);
                *old = new;
            }
            None if new.pool.max > 0 => {
                new.watch_drift(turn);
                turn.insert(new);
            }
            _ => {}
        }
    }

    /// When its client must next be told the true amount, if ever.
    fn correction(&self) -> Option<Tick> {
        let drifts = !self.gain.is_multiple_of(self.ticks.into()) && self.pool.value < self.pool.max;
        Some(drifts.then(|| self.reaches(self.pool.max))??.min(self.pool.since + CORRECTION_TICKS))
    }

    fn watch_drift(&self, turn: &mut Turn<'_>) {
        if let Some(due) = self.correction() {
            turn.insert(ManaDrift);
            turn.wake_at(due);
        }
    }
}

/// The message "gain or lose this mana".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Energise(pub(crate) i32);

#[derive(Serialize, Deserialize)]
struct Saved {
    points: u32,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Mana>("mana").field("pool", Audience::Owner, |mana| mana.pool).transient().saved_at(
        |mana, now| Saved { points: mana.points(now) as u32 },
        |mana, saved, now| (mana.pool.value, mana.pool.since) = (u64::from(saved.points) * ONE as u64, now),
    );
    registry.component::<ManaDrift>("mana_drift");
    registry.message::<Energise>("energise");

    registry.on_message::<Energise, &mut Mana>("take_mana", |turn, _, Energise(points), mut mana| {
        mana.change(turn, points.into());
        Ok(())
    });
    registry.rule::<(&ManaDrift, &mut Mana)>("correct_mana", |turn, (_, mut mana)| {
        if mana.correction().is_some_and(|due| turn.tick() >= due) {
            mana.add(0, turn.tick());
        }
        match mana.correction() {
            Some(due) => turn.wake_at(due),
            None => turn.remove::<ManaDrift>(),
        }
        Ok(())
    });
}
