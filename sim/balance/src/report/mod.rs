//! What a study found. These types are the JSON's layout; the other forms are made from them.

mod builds;
mod chart;
pub(crate) mod colours;
mod csv;
mod forecast;
mod forecast_key;
mod html;
mod skills;
mod tables;
mod text;

use std::sync::Arc;

use serde::{Serialize, Serializer};
use throng_tactics::Skill;

pub use self::forecast::ForecastReport;
pub(crate) use self::{
    builds::{Choice, Counter, Optimised, Rival, Searched, Standing},
    forecast::{Figure, Witnessed},
    forecast_key::{Flow, Key},
    tables::figure,
};
use crate::{Pick, metrics::Metric, scenario::Expectation, statistics::Estimate};

/// Of the JSON and the CSV.
const VERSION: u32 = 1;
const BINS: usize = 30;

/// The figures of a study. It serialises as the JSON of `throng balance`.
pub struct Report {
    pub(crate) scenario: String,
    pub(crate) description: String,
    pub(crate) seed: u64,
    pub(crate) metric: String,
    pub(crate) is_rate: bool,
    /// The team whose metric it is.
    pub(crate) team: Option<usize>,
    /// For each actor that has several classes: its name, and those.
    pub(crate) axes: Vec<(String, Vec<String>)>,
    pub(crate) skills: Vec<Skill>,
    /// What differs from the baseline, if there is one.
    pub(crate) changes: Vec<String>,
    pub(crate) cases: Vec<Case>,
    pub(crate) expectations: Vec<Verdict>,
    pub(crate) counters: Vec<Counter>,
    pub(crate) warnings: Vec<String>,
    pub(crate) total: Total,
    pub(crate) interrupted: bool,
}

impl Report {
    /// A line for each expectation that a case did not meet.
    pub fn unmet(&self) -> Vec<String> {
        self.expectations
            .iter()
            .filter(|verdict| !verdict.met)
            .map(|it| it.complaint(self.skills.len() > 1))
            .collect()
    }

    /// Whether it was stopped before its end.
    pub fn was_interrupted(&self) -> bool {
        self.interrupted
    }

    /// The seconds of all the fights that were played for it.
    pub fn simulated_seconds(&self) -> f64 {
        self.total.simulated_seconds
    }

    /// The seed of one iteration of the first case, unless the metric applied in none.
    pub fn seed_of(&self, pick: Pick) -> Option<u64> {
        Some(self.cases.first()?.outcome.notable.get(pick as usize)?.seed)
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Layout<'a> {
            version: u32,
            scenario: &'a str,
            seed: u64,
            metric: &'a str,
            changes: &'a [String],
            #[serde(flatten)]
            first: Option<&'a Case>,
            #[serde(skip_serializing_if = "Option::is_none")]
            cases: Option<&'a [Case]>,
            #[serde(skip_serializing_if = "Option::is_none")]
            avoid: Option<Vec<builds::Avoided<'a>>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            counters: Option<&'a [Counter]>,
            expectations: &'a [Verdict],
            warnings: &'a [String],
            total: &'a Total,
            interrupted: bool,
        }
        let Self { scenario, metric, changes, expectations, warnings, total, .. } = self;
        let (first, cases) = (self.cases.first(), Some(&self.cases[..]).filter(|_| !self.axes.is_empty()));
        let (version, seed, interrupted) = (VERSION, self.seed, self.interrupted);
        Layout {
            version,
            scenario,
            seed,
            metric,
            changes,
            first,
            cases,
            avoid: self.is_optimised().then(|| self.avoided()),
            counters: self.is_optimised().then_some(&self.counters),
            expectations,
            warnings,
            total,
            interrupted,
        }
        .serialize(serializer)
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Total {
    pub(crate) iterations: u64,
    pub(crate) simulated_seconds: f64,
}

/// One combination of classes.
#[derive(Serialize)]
pub(crate) struct Case {
    pub(crate) classes: Vec<String>,
    #[serde(flatten)]
    pub(crate) outcome: Arc<Outcome>,
    /// From the least skilled, if it was played at several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) by_skill: Vec<Arc<Outcome>>,
    #[serde(flatten)]
    pub(crate) optimised: Option<Optimised>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) comparison: Option<Vec<Difference>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sweep: Option<Curve>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weights: Option<Weights>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) solution: Option<Solution>,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) skill: Skill,
    pub(crate) iterations: u64,
    pub(crate) simulated_seconds: f64,
    /// The study's metric.
    pub(crate) result: Estimate,
    #[serde(flatten)]
    pub(crate) figures: Figures,
    pub(crate) teams: Vec<TeamReport>,
    pub(crate) actors: Vec<ActorReport>,
    /// In the order of [`Pick`].
    pub(crate) notable: Vec<Notable>,
    pub(crate) histograms: Vec<Histogram>,
}

pub(crate) struct Figures(pub(crate) Vec<(Metric, Estimate)>);

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(metric, estimate)| (metric.name, estimate)))
    }
}

#[derive(Serialize)]
pub(crate) struct TeamReport {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) figures: Figures,
}

#[derive(Serialize)]
pub(crate) struct ActorReport {
    pub(crate) name: String,
    pub(crate) team: String,
    pub(crate) kind: String,
    /// It is one of the scenario's actors, and not what joined in or was summoned.
    pub(crate) listed: bool,
    #[serde(flatten)]
    pub(crate) figures: Figures,
    pub(crate) spells: Vec<SpellReport>,
    pub(crate) buffs: Vec<BuffReport>,
    pub(crate) timeline: Timeline,
}

#[derive(Serialize)]
pub(crate) struct SpellReport {
    pub(crate) name: String,
    pub(crate) dps: Estimate,
    pub(crate) hps: Estimate,
    pub(crate) casts: Estimate,
    pub(crate) hits: Estimate,
    pub(crate) critical_rate: Estimate,
    pub(crate) refused: Estimate,
}

#[derive(Serialize)]
pub(crate) struct BuffReport {
    pub(crate) name: String,
    pub(crate) uptime: Estimate,
}

#[derive(Serialize)]
pub(crate) struct Timeline {
    /// Seconds between its points.
    pub(crate) period: f64,
    pub(crate) dps: Vec<f64>,
    pub(crate) health: Vec<f64>,
}

#[derive(Serialize)]
pub(crate) struct Notable {
    pub(crate) rank: &'static str,
    pub(crate) seed: u64,
    pub(crate) value: f64,
    pub(crate) seconds: f32,
}

#[derive(Serialize)]
pub(crate) struct Histogram {
    metric: String,
    low: f64,
    high: f64,
    counts: Vec<u32>,
}

impl Histogram {
    /// `None` if all are the same.
    pub(crate) fn of(metric: &str, samples: &[f64]) -> Option<Self> {
        let mut distinct = samples.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let &[low, .., high] = &distinct[..] else { return None };
        // Bins finer than the values, or than their number can fill, would draw a comb.
        let mut counts = vec![0; distinct.len().min(samples.len().isqrt().clamp(5, BINS))];
        for sample in samples {
            let bin = (((sample - low) / (high - low) * counts.len() as f64) as usize).min(counts.len() - 1);
            counts[bin] += 1;
        }
        Some(Self { metric: metric.to_owned(), low, high, counts })
    }
}

#[derive(Serialize)]
pub(crate) struct Difference {
    pub(crate) metric: String,
    #[serde(skip)]
    pub(crate) is_rate: bool,
    pub(crate) baseline: Estimate,
    pub(crate) changed: Estimate,
    pub(crate) difference: Estimate,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Point {
    pub(crate) value: f64,
    pub(crate) result: Estimate,
}

#[derive(Serialize)]
pub(crate) struct Curve {
    pub(crate) field: String,
    pub(crate) points: Vec<Point>,
}

#[derive(Serialize)]
pub(crate) struct Weights {
    pub(crate) actor: String,
    pub(crate) stats: Vec<Weight>,
}

#[derive(Serialize)]
pub(crate) struct Weight {
    pub(crate) stat: String,
    pub(crate) step: f64,
    pub(crate) per_point: Estimate,
}

#[derive(Serialize)]
pub(crate) struct Solution {
    pub(crate) goal: f64,
    pub(crate) value: f64,
    pub(crate) result: Estimate,
    /// The nearest values on each side whose intervals miss the goal, or else the ends of the span.
    pub(crate) low: f64,
    pub(crate) high: f64,
    #[serde(flatten)]
    pub(crate) tried: Curve,
}

/// An expectation, and how one case did.
#[derive(Serialize)]
pub(crate) struct Verdict {
    classes: Vec<String>,
    skill: Skill,
    metric: String,
    #[serde(skip)]
    is_rate: bool,
    min: Option<f64>,
    max: Option<f64>,
    measured: Estimate,
    /// The mean is within the bounds.
    met: bool,
    /// No bound is within the interval, so another seed would hardly judge otherwise.
    clear: bool,
}

impl Verdict {
    pub(crate) fn new(
        classes: &[String],
        skill: Skill,
        expectation: &Expectation,
        measured: Estimate,
        is_rate: bool,
    ) -> Self {
        let [min, max] = [expectation.min, expectation.max].map(|bound| bound.map(|it| it.value));
        Self {
            classes: classes.to_vec(),
            skill,
            metric: expectation.metric.as_ref().clone(),
            is_rate,
            min,
            max,
            measured,
            met: (min.unwrap_or(f64::MIN)..=max.unwrap_or(f64::MAX)).contains(&measured.mean),
            clear: min.into_iter().chain(max).all(|bound| measured.excludes(bound) || measured.ci95 == 0.0),
        }
    }

    fn wanted(&self) -> String {
        let bound = |value| crate::Amount { value, is_percent: self.is_rate };
        match (self.min.map(bound), self.max.map(bound)) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, max) => max.map(|max| format!("at most {max}")).unwrap_or_default(),
        }
    }

    fn complaint(&self, names_skill: bool) -> String {
        let case =
            if self.classes.is_empty() { String::new() } else { format!("{}: ", self.classes.join(" v ")) };
        let case = if names_skill { format!("{}: {case}", self.skill) } else { case };
        let measured = if self.measured.n == 0 {
            "unknown".to_owned()
        } else {
            figure(self.measured.mean, self.is_rate)
        };
        crate::error::printable(&format!(
            "{case}{} is {measured}, and should be {}",
            self.metric,
            self.wanted()
        ))
    }
}
