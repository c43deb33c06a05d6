//! Times in a recording, as people give and read them.

use std::str::FromStr;

use anyhow::ensure;
use throng_schema::Tick;
use throng_sim::recording::Recording;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    Tick(Tick),
    /// From the recording's start.
    Seconds(f64),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.parse().ok().filter(|number: &f64| (0.0..1e9).contains(number));
        let seconds = || match text.strip_suffix('s') {
            Some(seconds) => number(seconds),
            None if text.contains(':') => {
                text.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + number(part)?))
            }
            None => None,
        };
        let moment = text.parse().ok().map(Self::Tick).or_else(|| seconds().map(Self::Seconds));
        moment.ok_or("give a tick, such as 2700, or a time, such as 90s or 1:30")
    }
}

impl Moment {
    pub(super) fn tick_in(self, recording: &Recording) -> anyhow::Result<Tick> {
        let (first, last, hz) = (recording.first(), recording.last(), recording.tick_hz());
        let tick = match self {
            Self::Tick(tick) => tick,
            Self::Seconds(seconds) => first.saturating_add((seconds * f64::from(hz)).round() as Tick),
        };
        let length = clock(last - first, hz);
        ensure!(
            (first..=last).contains(&tick),
            "it holds ticks {first} to {last} ({length}), and not {tick}"
        );
        Ok(tick)
    }
}

/// `M:SS.hh`, which reads back as the same tick.
pub(super) fn clock(ticks: Tick, hz: u16) -> String {
    let hundredths = (ticks * 100 + Tick::from(hz / 2)) / Tick::from(hz);
    format!("{}:{:02}.{:02}", hundredths / 6000, hundredths / 100 % 60, hundredths % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_a_tick_or_a_time() {
        assert_eq!("2700".parse(), Ok(Moment::Tick(2700)));
        for text in ["90.5s", "1:30.5", "0:01:30.50", &clock(2715, 30)] {
            assert_eq!(text.parse(), Ok(Moment::Seconds(90.5)));
        }
        for text in ["", "-1", "1.5", "-1s", "nans", "1:", "soon"] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}
