//! What the iterations of one lineup add up to.

use std::collections::BTreeMap;

use crate::{
    limits::HISTOGRAM_SAMPLES,
    lineup::Lineup,
    metrics::{ACTOR, Columns, FIGHT, Metric, SECONDS, TEAM},
    plan::Plan,
    report::{
        ActorReport, BuffReport, Figures, Histogram, Notable, Outcome, SpellReport, TeamReport, Timeline,
        Total,
    },
    statistics::{Estimate, Moments},
    tally::{self, Score, Tally, Unlisted, at},
};

/// A timeline ends where fewer than this share of the fights go on.
const STILL_FIGHTING: f64 = 0.02;

#[derive(Clone, Default)]
struct Breakdown {
    /// Damage and healing a second, casts, hits, refusals, and the share of critical hits.
    spells: BTreeMap<String, [Moments; 6]>,
    buffs: BTreeMap<String, Moments>,
    /// For each period: damage, and health at its end.
    timeline: Vec<(f64, f64)>,
}

impl Breakdown {
    fn add(&mut self, score: &Score, seconds: f64) {
        for (name, cause) in &score.causes.0 {
            let [damage, healing, casts, hits, refused, criticals] =
                [cause.damage, cause.healing, cause.casts, cause.hits, cause.refused, cause.criticals]
                    .map(|it| it as f64);
            let values = [damage / seconds, healing / seconds, casts, hits, refused, criticals / hits];
            at(&mut self.spells, name).iter_mut().zip(values).for_each(|(moments, value)| moments.add(value));
        }
        for (name, ticks) in &score.buffs.0 {
            at(&mut self.buffs, name).add(*ticks as f64 / score.present as f64);
        }
        // After its end a fight stays as it ended, or the survivors of long ones would seem to heal.
        let (mut before, last) = (0, score.timeline.last().copied().unwrap_or_default());
        for (sums, &(damage, health)) in
            self.timeline.iter_mut().zip(score.timeline.iter().chain(std::iter::repeat(&last)))
        {
            *sums = (sums.0 + (damage - before) as f64, sums.1 + f64::from(health));
            before = damage;
        }
    }
}

/// Whether two fights have the same figures, also where none applies.
pub(crate) fn is_same(row: &[f64], other: &[f64]) -> bool {
    row.iter().zip(other).all(|(a, b)| a == b || a.is_nan() && b.is_nan())
}

impl Total {
    pub(crate) fn add(&mut self, summary: &Summary) {
        self.iterations += summary.iterations;
        self.simulated_seconds += summary.simulated_seconds;
    }
}

pub(crate) struct Summary {
    pub(crate) iterations: u64,
    pub(crate) simulated_seconds: f64,
    figures: Vec<Moments>,
    /// From the first lineup of its batch, on the same seed.
    differences: Vec<Moments>,
    breakdowns: Vec<Breakdown>,
    others: BTreeMap<Unlisted, ([Moments; ACTOR.len()], Breakdown)>,
    /// Whether any fight went otherwise than that of the first lineup.
    pub(crate) differs: bool,
    /// Seconds that were fought in each period.
    fought: Vec<f64>,
    samples: Vec<(usize, Vec<f64>)>,
    /// Each iteration's metric, length and seed.
    ranking: Vec<(f64, f32, u64)>,
}

impl Summary {
    pub(crate) fn new(lineup: &Lineup<'_>, plan: &Plan) -> Self {
        let (scenario, points) = (lineup.scenario, lineup.ticks.div_ceil(tally::period(lineup)) as usize);
        let mut drawn = vec![plan.metric, SECONDS];
        drawn.extend((0..scenario.actors.len()).map(|actor| Columns::actor(scenario, actor)));
        let is_drawn = |(place, column): &(usize, usize)| {
            !drawn[..*place].contains(column) && !plan.columns.0[*column].metric.is_rate
        };
        Self {
            iterations: 0,
            simulated_seconds: 0.0,
            figures: vec![Moments::default(); plan.columns.0.len()],
            differences: vec![Moments::default(); plan.columns.0.len()],
            breakdowns: vec![
                Breakdown { timeline: vec![(0.0, 0.0); points], ..Breakdown::default() };
                scenario.actors.len()
            ],
            others: BTreeMap::new(),
            differs: false,
            fought: vec![0.0; points],
            samples: drawn
                .iter()
                .copied()
                .enumerate()
                .filter(is_drawn)
                .map(|it| (it.1, Vec::new()))
                .collect(),
            ranking: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, lineup: &Lineup<'_>, plan: &Plan, seed: u64, tally: &Tally, first: &[f64]) {
        let (row, period) = (tally.row(lineup), tally::period(lineup));
        self.iterations += 1;
        self.simulated_seconds += row[SECONDS];
        for (column, &value) in row.iter().enumerate() {
            self.figures[column].add(value);
            self.differences[column].add(value - first[column]);
        }
        self.breakdowns.iter_mut().zip(&tally.scores).for_each(|(sums, score)| sums.add(score, row[SECONDS]));
        for (unlisted, score) in tally.others() {
            let (figures, breakdown) = self.others.entry(unlisted.clone()).or_default();
            figures
                .iter_mut()
                .zip(score.figures(row[SECONDS]))
                .for_each(|(moments, value)| moments.add(value));
            breakdown.add(score, row[SECONDS]);
        }
        self.differs |= !is_same(&row, first);
        for (index, fought) in (0..).zip(&mut self.fought) {
            *fought += lineup.seconds(tally.ticks.saturating_sub(index * period).min(period));
        }
        for (column, samples) in &mut self.samples {
            samples.extend(Some(row[*column]).filter(|it| samples.len() < HISTOGRAM_SAMPLES && !it.is_nan()));
        }
        self.ranking.extend(Some((row[plan.metric], row[SECONDS] as f32, seed)).filter(|it| !it.0.is_nan()));
    }

    pub(crate) fn estimate(&self, plan: &Plan, column: usize) -> Estimate {
        let moments = &self.figures[column];
        if plan.columns.0[column].metric.is_rate { moments.rate() } else { moments.mean() }
    }

    pub(crate) fn difference(&self, plan: &Plan, column: usize) -> Estimate {
        let moments = &self.differences[column];
        if plan.columns.0[column].metric.is_rate { moments.rate_difference() } else { moments.mean() }
    }

    /// The best, the median and the worst. Of equal wins the quickest is the best, and of losses the slowest.
    fn notables(&mut self, metric: Metric) -> Vec<Notable> {
        let merit = |&(value, seconds, _): &(f64, f32, u64)| {
            (if metric.is_bad { -value } else { value }, if value > 0.0 { -seconds } else { seconds })
        };
        self.ranking.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).unwrap_or(std::cmp::Ordering::Equal));
        let Some(last) = self.ranking.len().checked_sub(1) else { return Vec::new() };
        let notable = |(rank, place): (&'static str, usize)| {
            let (value, seconds, seed) = self.ranking[place];
            Notable { rank, seed, value, seconds }
        };
        [("best", 0), ("median", last / 2), ("worst", last)].map(notable).into()
    }

    fn figures(&self, plan: &Plan, from: usize, metrics: &[Metric]) -> Figures {
        Figures(
            (from..).zip(metrics).map(|(column, &metric)| (metric, self.estimate(plan, column))).collect(),
        )
    }

    pub(crate) fn has_cast(&self, actor: usize, spell: &str) -> bool {
        self.breakdowns[actor].spells.get(spell).is_some_and(|moments| moments[2].mean().is_telling())
    }

    fn spells(&self, breakdown: &Breakdown) -> Vec<SpellReport> {
        let n = self.iterations;
        let spell = |(name, moments): (&String, &[Moments; 6])| {
            let [dps, hps, casts, hits, refused] = std::array::from_fn(|it| moments[it].padded(n).mean());
            SpellReport {
                name: name.clone(),
                dps,
                hps,
                casts,
                hits,
                refused,
                critical_rate: moments[5].mean().within(0.0, 1.0),
            }
        };
        let mut spells: Vec<_> = breakdown.spells.iter().map(spell).collect();
        spells.sort_by(|a, b| (b.dps.mean + b.hps.mean).total_cmp(&(a.dps.mean + a.hps.mean)));
        spells
    }

    fn others(&self, lineup: &Lineup<'_>) -> impl Iterator<Item = ActorReport> {
        self.others.iter().map(|(Unlisted { kind, master }, (figures, breakdown))| {
            let (name, master) =
                (kind.strip_prefix("mob.").unwrap_or(kind), master.map(|it| &lineup.scenario.actors[it]));
            ActorReport {
                name: master.map_or(name.to_owned(), |master| format!("{name} of {}", master.name)),
                team: master.map(|master| lineup.scenario.teams[master.team].clone()).unwrap_or_default(),
                kind: kind.clone(),
                listed: false,
                figures: Figures(
                    ACTOR.into_iter().zip(figures.map(|it| it.padded(self.iterations).mean())).collect(),
                ),
                spells: self.spells(breakdown),
                buffs: Vec::new(),
                timeline: Timeline {
                    period: lineup.seconds(tally::period(lineup)),
                    dps: Vec::new(),
                    health: Vec::new(),
                },
            }
        })
    }

    fn actor(&self, lineup: &Lineup<'_>, plan: &Plan, index: usize) -> ActorReport {
        let (scenario, breakdown, n) = (lineup.scenario, &self.breakdowns[index], self.iterations);
        let buff = |(name, moments): (&String, &Moments)| BuffReport {
            name: name.clone(),
            uptime: moments.padded(n).mean().within(0.0, 1.0),
        };
        let mut buffs: Vec<_> = breakdown.buffs.iter().map(buff).collect();
        buffs.sort_by(|a, b| b.uptime.mean.total_cmp(&a.uptime.mean));
        let going_on = self.fought.iter().take_while(|&&fought| fought > self.fought[0] * STILL_FIGHTING);
        let points = breakdown.timeline.iter().zip(going_on);
        let (dps, health) = points.map(|(sums, fought)| (sums.0 / fought, sums.1 / n as f64)).unzip();
        ActorReport {
            name: scenario.actors[index].name.clone(),
            team: scenario.teams[scenario.actors[index].team].clone(),
            kind: lineup.kinds[index].clone(),
            listed: true,
            figures: self.figures(plan, Columns::actor(scenario, index), &ACTOR),
            spells: self.spells(breakdown),
            buffs,
            timeline: Timeline { period: lineup.seconds(tally::period(lineup)), dps, health },
        }
    }

    pub(crate) fn report(&mut self, lineup: &Lineup<'_>, plan: &Plan) -> Outcome {
        let team = |(index, name): (usize, &String)| TeamReport {
            name: name.clone(),
            figures: self.figures(plan, Columns::team(index), &TEAM),
        };
        let histogram =
            |(column, samples): &(usize, Vec<f64>)| Histogram::of(&plan.columns.0[*column].name, samples);
        Outcome {
            skill: lineup.skill,
            iterations: self.iterations,
            simulated_seconds: self.simulated_seconds,
            result: self.estimate(plan, plan.metric),
            figures: self.figures(plan, 0, &FIGHT),
            teams: lineup.scenario.teams.iter().enumerate().map(team).collect(),
            actors: (0..lineup.kinds.len())
                .map(|index| self.actor(lineup, plan, index))
                .chain(self.others(lineup))
                .collect(),
            histograms: self.samples.iter().filter_map(histogram).collect(),
            notable: self.notables(plan.columns.0[plan.metric].metric),
        }
    }
}
