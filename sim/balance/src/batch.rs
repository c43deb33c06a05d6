//! Many iterations on many threads.
//!
//! An iteration's seed depends only on its number, and results are taken in the order of their numbers,
//! as is the decision to stop. So no figure depends on the threads, down to its last bit.

use std::{
    collections::BTreeMap,
    sync::{Condvar, Mutex, PoisonError},
};

use crate::{
    Error,
    fights::{Absent, Fight, Fights, Mode, Progress, Watcher},
    limits::{AHEAD, STEP_FIGHTS},
    lineup::Lineup,
    metrics::TIMEOUT_RATE,
    plan::Plan,
    summary::Summary,
    tally::Tally,
};

/// A target error is first looked at here. Stopping sooner would favour runs that happen to look steady.
const FEWEST: u64 = 100;
const LOOK_EVERY: u64 = 10;
/// A fight that times out this many times from the start cannot end.
pub(crate) const HOPELESS: u64 = 20;

/// Lineups that are played on the same seeds.
pub(crate) struct Batch<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) stage: String,
    pub(crate) lineups: &'a [Lineup<'a>],
    /// The target error is that of each one's difference from the first, and not of its own mean.
    pub(crate) is_paired: bool,
    /// That every fight times out is an error, and not a point on a curve.
    pub(crate) must_end: bool,
}

pub(crate) struct Results {
    /// One for each lineup.
    pub(crate) summaries: Vec<Summary>,
    pub(crate) was_interrupted: bool,
    pub(crate) missed_target: bool,
}

struct Shared {
    results: Results,
    next: u64,
    done: u64,
    waiting: BTreeMap<u64, Result<Vec<Tally>, Error>>,
    outcome: Option<Result<(), Error>>,
}

impl Batch<'_> {
    pub(crate) fn run(&self, fights: &Fights<'_>) -> Result<Results, Error> {
        let summaries = self.lineups.iter().map(|lineup| Summary::new(lineup, self.plan)).collect();
        let results = Results { summaries, was_interrupted: false, missed_target: false };
        let state = Shared { results, next: 0, done: 0, waiting: BTreeMap::new(), outcome: None };
        if !matches!(fights.mode, Mode::Alone) {
            return self.run_in_steps(state, fights);
        }
        let (shared, room, watcher) = (Mutex::new(state), Condvar::new(), fights.watcher);
        std::thread::scope(|scope| {
            // If the system grants fewer threads, the others do their share.
            for _ in 1..(self.plan.threads as u64).min(self.plan.most) {
                let _ =
                    std::thread::Builder::new().spawn_scoped(scope, || self.work(&shared, &room, watcher));
            }
            self.work(&shared, &room, watcher);
        });
        let Shared { results, outcome, .. } = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcome.unwrap_or(Ok(())).map(|()| results)
    }

    /// Shares play whole steps, and those past the iteration at which one process would have stopped go unused.
    fn run_in_steps(&self, mut state: Shared, fights: &Fights<'_>) -> Result<Results, Error> {
        let (plan, count) = (self.plan, self.lineups.len());
        let mut first = 0;
        while first < plan.most {
            let most = (STEP_FIGHTS / count).max(1) as u64;
            let end = plan
                .most
                .min(first + if plan.target_error.is_some() { first.max(FEWEST).min(most) } else { most });
            let of_seed = |seed| self.lineups.iter().map(move |lineup| Fight { lineup, seed });
            let step = Vec::from_iter((first..end).map(|number| plan.seed_of(number)).flat_map(of_seed));
            let mut tallies = Vec::new();
            if fights.play(&self.stage, &step, |_, tally| tallies.push(tally))? == Some(Absent::Interrupted) {
                state.results.was_interrupted = true;
                break;
            }
            for iteration in tallies.chunks(count) {
                if self.take(&mut state, iteration, &|_| true)? {
                    return Ok(state.results);
                }
            }
            first = end;
        }
        Ok(state.results)
    }

    fn work(&self, shared: &Mutex<Shared>, room: &Condvar, watcher: Watcher<'_>) -> Option<()> {
        let mut state = shared.lock().ok()?;
        loop {
            state = room.wait_while(state, |it| it.outcome.is_none() && it.next >= it.done + AHEAD).ok()?;
            let number = state.next;
            if state.outcome.is_some() || number == self.plan.most {
                return None;
            }
            state.next += 1;
            drop(state);
            let seed = self.plan.seed_of(number);
            let tallies = self.lineups.iter().map(|lineup| Fight { lineup, seed }.play()).collect();
            state = shared.lock().ok()?;
            state.waiting.insert(number, tallies);
            let was_full = state.next >= state.done + AHEAD;
            while state.outcome.is_none()
                && let Some(tallies) = {
                    let done = state.done;
                    state.waiting.remove(&done)
                }
            {
                state.outcome = tallies
                    .and_then(|it| self.take(&mut state, &it, watcher))
                    .map(|stop| stop.then_some(()))
                    .transpose();
            }
            if was_full {
                room.notify_all();
            }
        }
    }

    /// Takes the next iteration in order, and returns whether it is the last.
    fn take(&self, state: &mut Shared, tallies: &[Tally], watcher: Watcher<'_>) -> Result<bool, Error> {
        let (plan, results) = (self.plan, &mut state.results);
        let (seed, first) = (plan.seed_of(state.done), tallies[0].row(&self.lineups[0]));
        state.done += 1;
        let done = state.done;
        for ((summary, tally), lineup) in results.summaries.iter_mut().zip(tallies).zip(self.lineups) {
            summary.add(lineup, plan, seed, tally, &first);
            let is_judged = self.must_end && plan.only.is_none() && done == HOPELESS.min(plan.most);
            if is_judged && summary.estimate(plan, TIMEOUT_RATE).mean == 1.0 {
                return Err(stalemate(lineup, &self.stage, done, seed, tally));
            }
        }
        let excess = self.excess(&results.summaries);
        let is_precise =
            done >= FEWEST && done.is_multiple_of(LOOK_EVERY) && excess.is_some_and(|it| it <= 1.0);
        // An interval narrows with the root of the count.
        let needed = excess.map_or(plan.most, |excess| (done as f64 * excess * excess).ceil() as u64);
        let total = if is_precise { done } else { needed.max(FEWEST).max(done + 1).min(plan.most) };
        results.was_interrupted = !watcher(Progress { stage: &self.stage, done, total });
        results.missed_target = done == plan.most && excess.is_some_and(|it| it > 1.0);
        Ok(is_precise || done == plan.most || results.was_interrupted)
    }

    /// The widest interval, in times the target error.
    fn excess(&self, summaries: &[Summary]) -> Option<f64> {
        let (plan, target) = (self.plan, self.plan.target_error?);
        let is_relative = target.is_percent && !plan.columns.0[plan.metric].metric.is_rate;
        let excess = |summary: &Summary| {
            let own = summary.estimate(plan, plan.metric);
            let width = if self.is_paired { summary.difference(plan, plan.metric).ci95 } else { own.ci95 };
            let excess = width / (target.value * if is_relative { own.mean.abs() } else { 1.0 });
            match (width == 0.0, excess.is_nan()) {
                (true, _) => 0.0,
                (_, true) => f64::INFINITY,
                _ => excess,
            }
        };
        summaries.iter().skip(self.is_paired.into()).map(excess).reduce(f64::max)
    }
}

fn stalemate(lineup: &Lineup<'_>, stage: &str, count: u64, seed: u64, tally: &Tally) -> Error {
    let (scenario, seconds) = (lineup.scenario, lineup.seconds(lineup.ticks));
    let state = scenario.actors.iter().zip(&tally.scores).take(8).map(|(actor, score)| {
        let health = score.timeline.last().map_or(100.0, |point| point.1);
        format!("{} dealt {} damage and has {health:.0}% health", actor.name, score.damage)
    });
    let advice = match tally.last_blow.map(|tick| lineup.seconds(tick)) {
        None => {
            "Nobody was hurt: can they reach and see each other, and does a priority list attack?".to_owned()
        }
        Some(last) if last < seconds / 2.0 => {
            format!("Nobody was hurt after {last:.0} s: is someone out of mana, or out of reach?")
        }
        Some(_) => "Raise `seconds`, or use `when = \"time\"`.".to_owned(),
    };
    let cause = format!(
        "the fight does not end{}: no team had won after {seconds} s in any of {count} iterations. With seed {seed}, {}. {advice}",
        if stage.is_empty() { String::new() } else { format!(" ({stage})") },
        state.collect::<Vec<_>>().join(", "),
    );
    scenario.blame(&scenario.file.end.seconds, cause)
}
