//! What a player gets, by distance: how far off entities are drawn, and how late their changes show.

use serde::{Deserialize, Serialize};

use super::workload::TICK_MS;

/// The metres at which each band begins.
const BANDS: [f32; 5] = [0.0, 5.0, 10.0, 20.0, 40.0];
const NAMES: [&str; 6] = ["nearest 32", "to 5 m", "5 to 10 m", "10 to 20 m", "20 to 40 m", "beyond 40 m"];

/// How long changes of health went unseen among some entities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Band {
    /// Which entities, by where they were at the change.
    pub of: String,
    /// Zero is a change that showed in its own tick.
    pub p95_ms: f64,
    /// The longest.
    pub max_ms: f64,
}

/// The distance between where the client draws an entity and where the server has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DrawnError {
    /// How far the entities are from the observer.
    pub from_m: f32,
    /// See `from_m`. The last band ends at the map's outer radius.
    pub to_m: f32,
    /// None if an entity in view was not held, which counts as infinitely far off.
    pub mean_m: Option<f64>,
    /// None if more than one in twenty was not held.
    pub p95_m: Option<f64>,
}

/// How often each whole number was seen.
#[derive(Default)]
struct Histogram {
    counts: Vec<u64>,
    infinite: u64,
}

impl Histogram {
    fn add(&mut self, value: usize) {
        self.counts.resize(self.counts.len().max(value + 1), 0);
        self.counts[value] += 1;
    }

    fn total(&self) -> u64 {
        self.counts.iter().sum::<u64>() + self.infinite
    }

    fn p95(&self) -> Option<f64> {
        let (total, mut seen) = (self.total(), 0);
        let at = self.counts.iter().position(|count| {
            seen += count;
            seen * 100 >= total * 95
        });
        at.map(|value| value as f64)
    }

    fn mean(&self) -> Option<f64> {
        let sum: u64 = (0..).zip(&self.counts).map(|(value, count)| value * count).sum();
        (self.infinite == 0).then(|| sum as f64 / self.total() as f64)
    }
}

#[derive(Default)]
pub(super) struct Quality {
    millimetres: [Histogram; BANDS.len()],
    /// Among the nearest, and then in each band.
    ticks_unseen: [Histogram; 1 + BANDS.len()],
    /// The worst error of a newest pose, where that should be exact.
    pub(super) position_error: f32,
}

fn band(distance: f32) -> usize {
    BANDS[1..].partition_point(|&from| from < distance)
}

impl Quality {
    pub(super) fn drawn(&mut self, distance: f32, error: Option<f32>) {
        let histogram = &mut self.millimetres[band(distance)];
        match error {
            Some(metres) => histogram.add((metres * 1000.0).round() as usize),
            None => histogram.infinite += 1,
        }
    }

    pub(super) fn unseen(&mut self, distance: f32, among_nearest: bool, ticks: u32) {
        for index in [Some(1 + band(distance)), among_nearest.then_some(0)].into_iter().flatten() {
            self.ticks_unseen[index].add(ticks as usize);
        }
    }

    pub(super) fn drawn_error(&self, outer_radius: f32) -> Vec<DrawnError> {
        let bands = self.millimetres.iter().enumerate().filter(|(_, errors)| errors.total() > 0);
        let bands = bands.map(|(index, errors)| DrawnError {
            from_m: BANDS[index],
            to_m: BANDS.get(index + 1).copied().unwrap_or(outer_radius),
            mean_m: errors.mean().map(|millimetres| millimetres.round() / 1000.0),
            p95_m: errors.p95().map(|millimetres| millimetres / 1000.0),
        });
        bands.collect()
    }

    pub(super) fn staleness(&self) -> Vec<Band> {
        let bands = NAMES.iter().zip(&self.ticks_unseen).map(|(name, ticks)| Band {
            of: (*name).to_owned(),
            p95_ms: ticks.p95().unwrap_or(0.0) * TICK_MS,
            max_ms: ticks.counts.len().saturating_sub(1) as f64 * TICK_MS,
        });
        bands.collect()
    }
}
