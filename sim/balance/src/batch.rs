//! Many iterations on many threads.
//!
//! An iteration's seed depends only on its number, and results are taken in the order of their numbers,
//! as is the decision to stop. So no figure depends on the threads, down to its last bit.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, PoisonError},
};

use crate::{
    Amount, Error, iteration,
    limits::AHEAD,
    lineup::Lineup,
    metrics::{Columns, TIMEOUT_RATE},
    statistics::keyed,
    summary::Summary,
    tally::Tally,
};

/// A target error is first looked at here. Stopping sooner would favour runs that happen to look steady.
const FEWEST: u64 = 100;
const LOOK_EVERY: u64 = 10;
/// A fight that times out this many times from the start cannot end.
const HOPELESS: u64 = 20;

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being run, for people.
    pub stage: &'a str,
    /// Its iterations so far.
    pub done: u64,
    /// How many it will have; with a target error, an estimate.
    pub total: u64,
}

/// Is told of each iteration, and returns whether to go on.
pub(crate) type Watcher<'w> = &'w (dyn Fn(Progress<'_>) -> bool + Sync);

/// What all batches of a study share.
pub(crate) struct Plan {
    pub(crate) columns: Columns,
    /// The column that the study is about.
    pub(crate) metric: usize,
    pub(crate) seed: u64,
    pub(crate) only: Option<u64>,
    pub(crate) most: u64,
    pub(crate) target_error: Option<Amount>,
    pub(crate) threads: usize,
}

impl Plan {
    /// It has 48 bits, so that neither JavaScript nor a spreadsheet rounds it.
    pub(crate) fn seed_of(&self, iteration: u64) -> u64 {
        self.only.unwrap_or(keyed(self.seed, u64::MAX, iteration) >> 16)
    }
}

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
    pub(crate) fn run(&self, watcher: Watcher<'_>) -> Result<Results, Error> {
        let summaries = self.lineups.iter().map(|lineup| Summary::new(lineup, self.plan)).collect();
        let results = Results { summaries, was_interrupted: false, missed_target: false };
        let shared =
            Mutex::new(Shared { results, next: 0, done: 0, waiting: BTreeMap::new(), outcome: None });
        let room = Condvar::new();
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
            let play = |lineup| iteration::play(lineup, seed);
            // The other threads would wait for this number for ever.
            let tallies = catch_unwind(AssertUnwindSafe(|| self.lineups.iter().map(play).collect()))
                .unwrap_or_else(|_| Err(Error::new(format!("the iteration with seed {seed} panicked"))));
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
