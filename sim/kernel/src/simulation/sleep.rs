//! Timers. A tick visits only the entities that mail, a timer or a nearby player woke.

use std::collections::BTreeSet;

use throng_schema::Tick;

use super::Slot;

pub(super) const NEVER: Tick = Tick::MAX;
/// Each player wakes the watchers around it once in this many ticks.
pub(super) const ROUSE_TICKS: u64 = 6;
const WHEEL: Tick = 256;

pub(super) struct Timers {
    /// The next few seconds, where nearly all timers fall. A cancelled one stays until its tick.
    wheel: Vec<Vec<Slot>>,
    far: BTreeSet<(Tick, Slot)>,
}

impl Timers {
    pub(super) fn new() -> Self {
        Self { wheel: vec![Vec::new(); WHEEL as usize], far: BTreeSet::new() }
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, at: Tick, now: Tick) {
        if at - now < WHEEL {
            self.wheel[(at % WHEEL) as usize].push(slot);
        } else if at != NEVER {
            self.far.insert((at, slot));
        }
    }

    #[inline]
    pub(super) fn cancel(&mut self, slot: Slot, at: Tick, now: Tick) {
        if at != NEVER && at - now >= WHEEL {
            self.far.remove(&(at, slot));
        }
    }

    /// The slots whose timer was once set for `now`.
    pub(super) fn take(&mut self, now: Tick) -> Vec<Slot> {
        let mut due = std::mem::take(&mut self.wheel[(now % WHEEL) as usize]);
        while let Some(&(at, slot)) = self.far.first().filter(|first| first.0 <= now) {
            self.far.remove(&(at, slot));
            due.push(slot);
        }
        due
    }

    /// No timer is due before this.
    pub(super) fn next(&self, now: Tick) -> Tick {
        let soon = (now + 1..now + WHEEL).find(|at| !self.wheel[(at % WHEEL) as usize].is_empty());
        soon.unwrap_or(NEVER).min(self.far.first().map_or(NEVER, |first| first.0))
    }
}
