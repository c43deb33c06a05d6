//! How fast a map's time passes.

use std::time::Duration;

/// A pace over this is a timer's jitter.
const FULL_PERCENT: u8 = 95;

#[derive(Default)]
pub(super) struct Pace {
    /// The ticks since it was last taken, and how many their time had room for.
    pub(super) ticks: u32,
    room: f64,
    /// In the last two of those spans, if it was not full.
    percents: [Option<u8>; 2],
}

impl Pace {
    /// Counts a tick that began so long `after` the one before.
    pub(super) fn count(&mut self, after: Duration, tick_hz: u16) {
        self.ticks += 1;
        self.room += after.as_secs_f64() * f64::from(tick_hz);
    }

    /// The percent since this was last called. It is full unless the span before was slow too, so a pause that is
    /// over slows no client.
    pub(super) fn take(&mut self) -> u8 {
        let (ticks, room) = (std::mem::take(&mut self.ticks), std::mem::take(&mut self.room));
        if ticks > 0 {
            let percent = (100.0 * f64::from(ticks) / room).round().max(1.0) as u8;
            self.percents = [(percent <= FULL_PERCENT).then_some(percent), self.percents[0]];
        }
        self.percents[1].and(self.percents[0]).unwrap_or(100)
    }
}

#[test]
fn it_is_the_mean_of_a_span_once_two_in_a_row_were_slow() {
    let mut pace = Pace::default();
    // In each span, one tick of ten takes that many ticks' time.
    let percents = [1, 100, 1, 11, 11, 21, 1].map(|longest| {
        (0..10).for_each(|tick| {
            pace.count(Duration::from_millis(if tick == 0 { 40 * longest } else { 40 }), 25)
        });
        pace.take()
    });
    assert_eq!(percents, [100, 100, 100, 100, 50, 33, 100]);
}
