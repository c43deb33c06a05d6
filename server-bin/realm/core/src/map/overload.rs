//! When a map's ticks take too long, so that its rules are to do less; and how fast its time passes even so.

use std::time::Duration;

use crate::limits::{OVERLOAD_PERCENT, OVERLOAD_TICKS, RECOVERY_PERCENT, RECOVERY_TICKS};

/// The ticks that the load is averaged over.
const AVERAGE_TICKS: f64 = 8.0;
/// A tick that takes the time of more is a stall. It counts as no longer, unless stalls keep coming.
const STALL_TICKS: f64 = 2.0;
/// A pace over this is a timer's jitter.
const FULL_PACE_PERCENT: u8 = 95;

#[derive(Default)]
pub(super) struct Overload {
    is_shedding: bool,
    /// The share of their time that its ticks have lately taken.
    load: f64,
    /// The ticks in a row that have spoken for a change.
    streak: u32,
    /// The ticks since its last two stalls.
    since_stalls: [Option<u32>; 2],
    /// The ticks since its pace was last asked, and how many their time had room for.
    ticks: (f64, f64),
    /// Its pace in the last two of those spans, if that was not full.
    paces: [Option<u8>; 2],
}

impl Overload {
    pub(super) fn is_shedding(&self) -> bool {
        self.is_shedding
    }

    /// Takes a tick that `took` so long, and began `after` the one before. Returns whether that has changed its state.
    pub(super) fn follow(&mut self, took: Duration, after: Duration, tick_hz: u16) -> bool {
        let [took, after] = [took, after].map(|span| span.as_secs_f64() * f64::from(tick_hz));
        self.ticks = (self.ticks.0 + 1.0, self.ticks.1 + after);
        let [last, earlier] =
            self.since_stalls.map(|since| since.map(|it| it + 1).filter(|&it| it < RECOVERY_TICKS));
        self.since_stalls = if took > STALL_TICKS { [Some(0), last] } else { [last, earlier] };
        let most = if earlier.is_some() { 2.0 * AVERAGE_TICKS } else { STALL_TICKS };
        self.load += (took.min(most) - self.load) / AVERAGE_TICKS;
        let (is_due, ticks) = match self.is_shedding {
            false => (self.load * 100.0 > OVERLOAD_PERCENT.into(), OVERLOAD_TICKS),
            true => (self.load * 100.0 < RECOVERY_PERCENT.into(), RECOVERY_TICKS),
        };
        self.streak = if is_due { self.streak + 1 } else { 0 };
        let changes = self.streak == ticks;
        if changes {
            (self.is_shedding, self.streak) = (!self.is_shedding, 0);
        }
        changes
    }

    /// How fast its time has passed since this was last called, in percent. It is full unless the span before was
    /// slow too, so a pause that is over slows no client.
    pub(super) fn take_pace(&mut self) -> u8 {
        let (ticks, room) = std::mem::take(&mut self.ticks);
        if ticks > 0.0 {
            let pace = (100.0 * ticks / room).round().max(1.0) as u8;
            self.paces = [(pace <= FULL_PACE_PERCENT).then_some(pace), self.paces[0]];
        }
        self.paces[1].and(self.paces[0]).unwrap_or(100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(40);

    /// Whether it sheds after each tick, without repeats. Shedding halves the work.
    fn run(overload: &mut Overload, load: f64, ticks: usize) -> Vec<bool> {
        let mut stages = Vec::from_iter((0..ticks).map(|_| {
            let took = TICK.mul_f64(if overload.is_shedding() { load / 2.0 } else { load });
            overload.follow(took, took.max(TICK), 25);
            overload.is_shedding()
        }));
        stages.dedup();
        stages
    }

    #[test]
    fn it_sheds_holds_there_and_recovers() {
        let mut overload = Overload::default();
        assert_eq!(run(&mut overload, 0.8, 300), [false]);
        assert_eq!(run(&mut overload, 1.0, 600), [false, true]);
        assert_eq!(overload.take_pace(), 100);
        for pace in [100, 50] {
            run(&mut overload, 4.0, 25);
            assert_eq!(overload.take_pace(), pace);
        }
        assert_eq!(run(&mut overload, 0.5, 300), [true, false]);
        assert_eq!(overload.take_pace(), 100);
    }

    #[test]
    fn a_load_that_comes_in_spikes_is_shed_and_its_pace_is_the_mean() {
        let mut overload = Overload::default();
        let paces = [(); 3].map(|()| {
            for took in (0..30).map(|tick| if tick % 15 == 0 { TICK * 31 } else { TICK / 10 }) {
                overload.follow(took, took.max(TICK), 25);
            }
            overload.take_pace()
        });
        assert_eq!((overload.is_shedding(), paces), (true, [100, 33, 33]));
    }

    #[test]
    fn a_stall_is_no_overload() {
        let mut overload = Overload::default();
        run(&mut overload, 0.5, 50);
        assert_eq!(run(&mut overload, 100.0, 2), [false]);
        assert_eq!((run(&mut overload, 0.5, 50), overload.take_pace()), (vec![false], 100));
    }
}
