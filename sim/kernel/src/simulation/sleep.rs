//! Timers. A tick visits only the entities that mail, a timer or a nearby player woke.

use std::collections::BTreeSet;

use throng_schema::Tick;

use super::Slot;

pub(super) const NEVER: Tick = Tick::MAX;
/// Each player wakes the watchers around it once in this many ticks.
pub(super) const ROUSE_TICKS: u64 = 6;
const WHEEL: Tick = 256;
const KEPT: usize = 16;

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

    /// Whether a timer for that tick is worth cancelling.
    #[inline]
    pub(super) fn is_far(at: Tick, now: Tick) -> bool {
        at != NEVER && at - now >= WHEEL
    }

    pub(super) fn cancel(&mut self, (slot, at): (Slot, Tick)) {
        self.far.remove(&(at, slot));
    }

    /// Visits the slots whose timer was once set for `now`.
    #[inline]
    pub(super) fn take(&mut self, now: Tick, mut visit: impl FnMut(Slot)) {
        let due = &mut self.wheel[(now % WHEEL) as usize];
        due.drain(..).for_each(&mut visit);
        // A busy map's lists would add up.
        due.shrink_to(KEPT);
        while let Some(&(at, slot)) = self.far.first().filter(|first| first.0 <= now) {
            self.far.remove(&(at, slot));
            visit(slot);
        }
    }

    /// No timer is due before this.
    pub(super) fn next(&self, now: Tick) -> Tick {
        let soon = (now + 1..now + WHEEL).find(|at| !self.wheel[(at % WHEEL) as usize].is_empty());
        soon.unwrap_or(NEVER).min(self.far.first().map_or(NEVER, |first| first.0))
    }
}
