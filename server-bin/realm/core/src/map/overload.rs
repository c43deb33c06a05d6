//! What a map gives up when its ticks take too long: far detail, then mob thinking, and only then time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::limits::{OVERLOAD_PERCENT, OVERLOAD_TICKS, RECOVERY_PERCENT, RECOVERY_TICKS};

/// The ticks that the load is averaged over. With each counted as two at most, one stall is no overload.
const AVERAGE_TICKS: f64 = 8.0;
/// A pace over this is a timer's jitter.
const FULL_PACE_PERCENT: u8 = 95;

/// The last thing that a map has given up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shedding {
    #[default]
    Nothing,
    /// Its clients' budgets are lowered, which leaves the shards' time to it.
    Detail,
    /// Its rules are told, too.
    Thinking,
}

#[derive(Default)]
pub struct Overload {
    shedding: Shedding,
    /// The share of their time that its ticks have lately taken.
    load: f64,
    /// The ticks since it last shed more, and those in a row that left room to shed less.
    since: u32,
    calm: u32,
    /// From the start of one tick to that of the next, since its pace was last asked.
    periods: Vec<f64>,
}

impl Overload {
    pub fn shedding(&self) -> Shedding {
        self.shedding
    }

    /// Takes a tick that `took` so long, and began `after` the one before. Returns whether it now sheds more.
    pub fn follow(&mut self, took: Duration, after: Duration, tick_hz: u16) -> bool {
        let [took, after] = [took, after].map(|span| span.as_secs_f64() * f64::from(tick_hz));
        self.periods.push(after);
        self.load += (took.min(2.0) - self.load) / AVERAGE_TICKS;
        self.since = self.since.saturating_add(1);
        // Thinking is up to half of the load, so that much must be free before it is taken up again.
        let room = RECOVERY_PERCENT[usize::from(self.shedding == Shedding::Detail)];
        self.calm = if self.load * 100.0 < room.into() { self.calm.saturating_add(1) } else { 0 };
        let before = self.shedding;
        if self.load * 100.0 > OVERLOAD_PERCENT.into() && self.since >= OVERLOAD_TICKS {
            self.shedding = if before == Shedding::Nothing { Shedding::Detail } else { Shedding::Thinking };
            self.since = 0;
        } else if self.calm >= RECOVERY_TICKS {
            self.shedding = if before == Shedding::Thinking { Shedding::Detail } else { Shedding::Nothing };
            self.calm = 0;
        }
        self.shedding > before
    }

    /// How fast its time has passed since this was last called, in percent. It goes by the median tick, so a pause
    /// that is over slows no client.
    pub fn take_pace(&mut self) -> u8 {
        self.periods.sort_unstable_by(f64::total_cmp);
        let period = self.periods.get(self.periods.len() / 2).filter(|_| self.shedding == Shedding::Thinking);
        let pace = period.map_or(100, |period| (100.0 / period).round().max(1.0) as u8);
        self.periods.clear();
        if pace > FULL_PACE_PERCENT { 100 } else { pace }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(40);

    /// What it sheds after each tick, without repeats. Shedding thinking halves the work.
    fn run(overload: &mut Overload, load: f64, ticks: usize) -> Vec<Shedding> {
        let mut stages = Vec::from_iter((0..ticks).map(|_| {
            let took =
                TICK.mul_f64(if overload.shedding() == Shedding::Thinking { load / 2.0 } else { load });
            overload.follow(took, took.max(TICK), 25);
            overload.shedding()
        }));
        stages.dedup();
        stages
    }

    #[test]
    fn it_sheds_in_order_holds_there_and_recovers_in_order() {
        let mut overload = Overload::default();
        assert_eq!(run(&mut overload, 0.8, 300), [Shedding::Nothing]);
        assert_eq!(run(&mut overload, 1.0, 600), [Shedding::Nothing, Shedding::Detail, Shedding::Thinking]);
        assert_eq!(overload.take_pace(), 100);
        run(&mut overload, 4.0, 25);
        assert_eq!(overload.take_pace(), 50);
        assert_eq!(run(&mut overload, 0.5, 300), [Shedding::Thinking, Shedding::Detail, Shedding::Nothing]);
        assert_eq!(overload.take_pace(), 100);
    }

    #[test]
    fn a_stall_is_no_overload() {
        let mut overload = Overload::default();
        run(&mut overload, 0.5, 50);
        assert_eq!(run(&mut overload, 100.0, 2), [Shedding::Nothing]);
        assert_eq!((run(&mut overload, 0.5, 50), overload.take_pace()), (vec![Shedding::Nothing], 100));
    }
}
