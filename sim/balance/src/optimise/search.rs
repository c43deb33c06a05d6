//! The search: from the scenario's build, it races each family of changes and takes the winner, until none wins.

use super::{
    Space,
    space::Family,
    trials::{MARGIN, Trials, sign},
};
use crate::{
    Error, limits::SEARCH_FIGHTS, plan::Plan, role::Build, run::Run, scenario::value, statistics::keyed,
};

/// Seeds in a race's first heat: for a mean, and for a rate or for deaths, which are noisier.
const FIRST_HEAT: [usize; 2] = [4, 16];
/// A gain below this share of the metric is not worth finding. For a rate it is in points.
const INDIFFERENCE: f64 = 0.001;
/// Rounds of all the families. Noise could otherwise lead it in a circle.
const ROUNDS: usize = 64;
/// Builds with two changes at once that are tried when no single change helps.
const PAIRS: u64 = 48;

pub(super) struct Search<'a> {
    space: &'a Space<'a>,
    pub(super) trials: Trials<'a>,
    pub(super) best: Build,
    first_heat: usize,
    last_heat: usize,
    budget: u64,
    /// It ended because no change helped.
    pub(super) has_converged: bool,
}

impl<'a> Search<'a> {
    pub(super) fn run(space: &'a Space<'a>, run: &mut Run<'_>) -> Result<Self, Error> {
        let plan = &run.study.plan;
        let first_heat =
            FIRST_HEAT[usize::from(plan.is_rate() || plan.columns.0[plan.metric].name.ends_with("deaths"))];
        let mut search = Self {
            space,
            trials: Trials::new(space, Plan::search_seed_of),
            best: space.role.build(),
            first_heat,
            last_heat: (plan.most.min(2048) as usize / 4).max(4 * first_heat),
            budget: value(&space.lineup.scenario.file.optimise.fights).unwrap_or(SEARCH_FIGHTS),
            has_converged: false,
        };
        for round in 0..ROUNDS {
            let mut has_improved = false;
            for family in space.families() {
                has_improved |= search.race(run, space.neighbours(&search.best, family))?;
            }
            has_improved = has_improved || search.race(run, search.pairs(plan.seed, round as u64))?;
            if !has_improved || search.must_stop(run) {
                search.has_converged = !search.must_stop(run);
                break;
            }
        }
        Ok(search)
    }

    fn must_stop(&self, run: &Run<'_>) -> bool {
        run.report.interrupted || self.trials.fights >= self.budget
    }

    /// A talent may be worth its points only with another list, and an item only with another talent.
    fn pairs(&self, seed: u64, round: u64) -> Vec<Build> {
        let families = self.space.families();
        let change = |build: Build, family: Family, dice: u64| {
            let mut all = self.space.neighbours(&build, family);
            if all.is_empty() { build } else { all.swap_remove(dice as usize % all.len()) }
        };
        let pair = |index| {
            let dice = [0, 1, 2, 3].map(|it| keyed(seed, round, 4 * index + it) >> 32);
            let [first, second] = [dice[0], dice[1]].map(|it| families[it as usize % families.len()]);
            change(change(self.best.clone(), first, dice[2]), second, dice[3])
        };
        (0..PAIRS).map(pair).collect()
    }

    /// All play the same seeds. After each heat the clear losers go, and at least half, and the rest play twice as many.
    /// Returns whether one has beaten the best so far.
    fn race(&mut self, run: &mut Run<'_>, mut field: Vec<Build>) -> Result<bool, Error> {
        let mut count = self.first_heat;
        while !field.is_empty() && !self.must_stop(run) {
            // What they have all played already is free, and keeps an earlier verdict from being overturned on less.
            let all = Vec::from_iter(field.iter().chain([&self.best]));
            count = all.iter().map(|build| self.trials.of(build).len()).min().unwrap_or(0).max(count);
            if !self.trials.play(run, "searching", &all, count)? {
                break;
            }
            let (trials, best, plan) = (&self.trials, &self.best, &run.study.plan);
            let scale = match plan.is_rate() {
                true if trials.is_saturated(best) => MARGIN,
                true => 1.0,
                false => trials.merit(best, count).abs(),
            };
            let enough = INDIFFERENCE * scale;
            let mut ranked =
                Vec::from_iter(field.into_iter().map(|build| (trials.merit(&build, count), build)));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            // Builds that play alike are one.
            ranked.dedup_by(|a, b| a.0 == b.0);
            let (leader, room) = (ranked[0].1.clone(), ranked.len().div_ceil(2));
            field = ranked.into_iter().map(|it| it.1).take(room.max(2)).collect();
            field.retain(|it| {
                trials.lead(it, best, count).high > enough && trials.lead(it, &leader, count).high >= 0.0
            });

            let (lead, is_last) = (trials.lead(&leader, best, count), count >= self.last_heat);
            let is_clear =
                field.len() == 1 && field[0] == leader && lead.low > 0.0 && count > self.first_heat;
            if is_clear || is_last && lead.mean > enough.max(lead.ci95 / 2.0) {
                self.best = leader;
                return Ok(true);
            } else if is_last {
                break;
            }
            count = (2 * count).min(self.last_heat);
        }
        Ok(false)
    }

    /// The next best that outlasted a first heat, of which none plays like a better one.
    pub(super) fn runners_up(&self, plan: &Plan, most: usize) -> Vec<Build> {
        let lasted = self.trials.played.values().filter(|played| played.1.len() > self.first_heat);
        let behind = |build| sign(self.space, plan) * self.trials.difference(plan, &self.best, build).mean;
        let mut all =
            Vec::from_iter(lasted.map(|played| (behind(&played.0), &played.0)).filter(|it| !it.0.is_nan()));
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut chosen = vec![self.best.clone()];
        for (_, build) in all {
            let differs = |other: &Build| {
                self.trials.of(build).iter().zip(self.trials.of(other)).any(|(a, b)| a.merit != b.merit)
            };
            if chosen.len() <= most && chosen.iter().all(differs) {
                chosen.push(build.clone());
            }
        }
        chosen.split_off(1)
    }
}
