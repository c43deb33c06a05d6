//! The results of builds on one series of seeds. No build plays a seed twice.

use std::collections::BTreeMap;

use super::Space;
use crate::{
    Error,
    fights::Fight,
    lineup::Lineup,
    metrics::SECONDS,
    plan::Plan,
    role::Build,
    run::Run,
    statistics::{Estimate, Moments},
    tally::Tally,
};

/// The weight, beside a win, of the health that each side is left with and of speed. It tells builds apart that always
/// win or lose.
pub(super) const MARGIN: f64 = 0.02;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) metric: f64,
    /// More is better for the player, and it always applies.
    pub(super) merit: f64,
}

pub(super) struct Trials<'a> {
    space: &'a Space<'a>,
    seed_of: fn(&Plan, u64) -> u64,
    /// By the build's text.
    pub(super) played: BTreeMap<String, (Build, Vec<Sample>)>,
    pub(super) fights: u64,
}

/// 1 if more of the metric is better for the player, and else -1.
pub(super) fn sign(space: &Space<'_>, plan: &Plan) -> f64 {
    let column = &plan.columns.0[plan.metric];
    if column.metric.is_bad == column.team.is_some_and(|team| team != space.role.team) { 1.0 } else { -1.0 }
}

fn sample(space: &Space<'_>, plan: &Plan, lineup: &Lineup<'_>, tally: &Tally, row: &[f64]) -> Sample {
    let (metric, kind) = (row[plan.metric], plan.columns.0[plan.metric].metric);
    // A time to kill does not apply to a fight that was lost, which is no better than the longest.
    let value = if metric.is_nan() { lineup.seconds(lineup.ticks) } else { metric };
    let health = |is_ours: bool| {
        let side = lineup
            .scenario
            .actors
            .iter()
            .zip(&tally.scores)
            .filter(|it| (it.0.team == space.role.team) == is_ours);
        Moments::from_iter(
            side.map(|it| it.1.timeline.last().map_or(1.0, |point| f64::from(point.1) / 100.0)),
        )
        .mean()
        .mean
    };
    let (lead, haste) = (health(true) - health(false), 1.0 - row[SECONDS] / lineup.seconds(lineup.ticks));
    let margin = if kind.is_rate { MARGIN * (lead + haste * lead.signum() / 2.0) } else { 0.0 };
    Sample { metric, merit: sign(space, plan) * value + margin }
}

impl<'a> Trials<'a> {
    pub(super) fn new(space: &'a Space<'a>, seed_of: fn(&Plan, u64) -> u64) -> Self {
        Self { space, seed_of, played: BTreeMap::new(), fights: 0 }
    }

    pub(super) fn of(&self, build: &Build) -> &[Sample] {
        self.played.get(&build.toml()).map_or(&[], |played| &played.1)
    }

    /// Has each play the first `count` seeds. Returns `false` if it is interrupted.
    pub(super) fn play(
        &mut self,
        run: &mut Run<'_>,
        stage: &str,
        builds: &[&Build],
        count: usize,
    ) -> Result<bool, Error> {
        let (space, plan) = (self.space, &run.study.plan);
        let mut behind = BTreeMap::from_iter(builds.iter().map(|&build| (build.toml(), build)));
        behind.retain(|_, build| self.of(build).len() < count);
        let lineups = Vec::from_iter(behind.values().map(|build| space.lineup.with(space.entry, build)));
        let had = Vec::from_iter(behind.values().map(|build| self.of(build).len()));
        // By seed first, so that each share has a range of seeds.
        let order = (0..count).flat_map(|number| (0..had.len()).map(move |place| (number, place)));
        let order = Vec::from_iter(order.filter(|&(number, place)| number >= had[place]));
        let fight = |&(number, place): &(usize, usize)| Fight {
            lineup: &lineups[place],
            seed: (self.seed_of)(plan, number as u64),
        };
        let (fights, mut samples) = (Vec::from_iter(order.iter().map(fight)), vec![Vec::new(); had.len()]);
        let (stage, total) = (run.stage(stage), &mut run.report.total);
        let absent = run.fights.play(&stage, &fights, |index, tally| {
            let (lineup, row) = (fights[index].lineup, tally.row(fights[index].lineup));
            (total.iterations, total.simulated_seconds) =
                (total.iterations + 1, total.simulated_seconds + row[SECONDS]);
            samples[order[index].1].push(sample(space, plan, lineup, &tally, &row));
        })?;
        for ((text, build), more) in behind.into_iter().zip(samples) {
            self.fights += more.len() as u64;
            self.played.entry(text).or_insert_with(|| (build.clone(), Vec::new())).1.extend(more);
        }
        run.report.interrupted |= absent.is_some();
        Ok(absent.is_none())
    }

    /// By how much one is better than another, on the first `count` seeds.
    pub(super) fn lead(&self, one: &Build, other: &Build, count: usize) -> Estimate {
        Moments::from_iter(
            self.of(one).iter().zip(self.of(other)).take(count).map(|(a, b)| a.merit - b.merit),
        )
        .mean()
    }

    /// Whether it has won every fight, or lost every one.
    pub(super) fn is_saturated(&self, build: &Build) -> bool {
        self.of(build).windows(2).all(|pair| pair[0].metric == pair[1].metric)
    }

    pub(super) fn merit(&self, build: &Build, count: usize) -> f64 {
        Moments::from_iter(self.of(build).iter().take(count).map(|it| it.merit)).mean().mean
    }

    pub(super) fn metric(&self, plan: &Plan, build: &Build) -> Estimate {
        let moments = Moments::from_iter(self.of(build).iter().map(|it| it.metric));
        if plan.is_rate() { moments.rate() } else { moments.mean() }
    }

    /// The metric of one, less that of another on the same seeds.
    pub(super) fn difference(&self, plan: &Plan, one: &Build, other: &Build) -> Estimate {
        let moments =
            Moments::from_iter(self.of(one).iter().zip(self.of(other)).map(|(a, b)| a.metric - b.metric));
        if plan.is_rate() { moments.rate_difference() } else { moments.mean() }
    }
}
