//! What a map gives up when its ticks take too long: far detail, then mob thinking, and only then time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::limits::{
    LATE_RECOVERY_PERCENT, LATE_RECOVERY_TICKS, OVERLOAD_PERCENT, OVERLOAD_TICKS, RECOVERY_PERCENT,
    RECOVERY_TICKS,
};

/// The ticks that the load is averaged over.
const AVERAGE_TICKS: f64 = 8.0;
/// A tick that takes the time of more is a stall. It counts as no longer, unless stalls keep coming.
const STALL_TICKS: f64 = 2.0;

/// The last thing that a map has given up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shedding {
    #[default]
    Nothing,
    /// Its clients go without far detail, which leaves some of the shards' time to it.
    Detail,
    /// Its rules are told, too.
    Thinking,
}

#[derive(Default)]
pub(super) struct Overload {
    shedding: Shedding,
    /// The share of their time that its ticks have lately taken.
    load: f64,
    /// The ticks since it last shed more, and those in a row that left room to shed less, and that may have.
    since: u32,
    calm: [u32; 2],
    /// The ticks since its last two stalls.
    since_stalls: [Option<u32>; 2],
}

impl Overload {
    pub(super) fn shedding(&self) -> Shedding {
        self.shedding
    }

    /// Takes a tick that `took` so long. Returns whether it now sheds more.
    pub(super) fn follow(&mut self, took: Duration, tick_hz: u16) -> bool {
        let took = took.as_secs_f64() * f64::from(tick_hz);
        let [last, earlier] =
            self.since_stalls.map(|since| since.map(|it| it + 1).filter(|&it| it < RECOVERY_TICKS));
        self.since_stalls = if took > STALL_TICKS { [Some(0), last] } else { [last, earlier] };
        let most = if earlier.is_some() { 2.0 * AVERAGE_TICKS } else { STALL_TICKS };
        self.load += (took.min(most) - self.load) / AVERAGE_TICKS;
        self.since = self.since.saturating_add(1);
        // Thinking is up to half of the load, so that much must be free before it is taken up again.
        for (calm, rooms) in self.calm.iter_mut().zip([RECOVERY_PERCENT, LATE_RECOVERY_PERCENT]) {
            let room = rooms[usize::from(self.shedding == Shedding::Detail)];
            *calm = if self.load * 100.0 < room.into() { calm.saturating_add(1) } else { 0 };
        }
        let before = self.shedding;
        if self.load * 100.0 > OVERLOAD_PERCENT.into() && self.since >= OVERLOAD_TICKS {
            self.shedding = if before == Shedding::Nothing { Shedding::Detail } else { Shedding::Thinking };
            self.since = 0;
        } else if self.calm[0] >= RECOVERY_TICKS || self.calm[1] >= LATE_RECOVERY_TICKS {
            self.shedding = if before == Shedding::Thinking { Shedding::Detail } else { Shedding::Nothing };
            self.calm = [0; 2];
        }
        self.shedding > before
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
            overload.follow(took, 25);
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
        assert_eq!(run(&mut overload, 0.5, 300), [Shedding::Thinking, Shedding::Detail, Shedding::Nothing]);
    }

    #[test]
    fn after_a_spike_it_recovers_at_any_load_that_it_carried_before() {
        for load in [0.45, 0.65] {
            let mut overload = Overload::default();
            run(&mut overload, 3.0, 60);
            (0..700).for_each(|_| _ = overload.follow(TICK.mul_f64(load), 25));
            assert_eq!(overload.shedding(), Shedding::Nothing, "{load}");
        }
    }

    #[test]
    fn a_load_that_comes_in_spikes_is_shed() {
        let mut overload = Overload::default();
        (0..90).for_each(|tick| _ = overload.follow(if tick % 15 == 0 { TICK * 31 } else { TICK / 10 }, 25));
        assert_eq!(overload.shedding(), Shedding::Thinking);
    }

    #[test]
    fn a_stall_is_no_overload() {
        let mut overload = Overload::default();
        run(&mut overload, 0.5, 50);
        assert_eq!(run(&mut overload, 100.0, 2), [Shedding::Nothing]);
        assert_eq!(run(&mut overload, 0.5, 50), [Shedding::Nothing]);
    }
}
