//! Where the time of ticks goes. The host lends the clock, and no reading of it reaches a rule or the state.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::Game;

/// Reads the time since any fixed moment.
pub type Stopwatch = Arc<dyn Fn() -> Duration + Send + Sync>;

/// What one rule has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleCost {
    /// The times that it ran for an entity.
    pub turns: u64,
    /// The time that those took, on all threads together.
    pub time: Duration,
}

/// What some ticks have cost. It stays empty without a [`Stopwatch`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// How many ticks.
    pub ticks: u64,
    /// From their starts to their ends.
    pub elapsed: Duration,
    /// The part of that in which other threads could help.
    pub shared: Duration,
    /// In the order in which they run.
    rules: Vec<RuleCost>,
}

impl Profile {
    /// The rules that have run, by name, the dearest first.
    pub fn by_rule<'a>(&self, game: &'a Game) -> Vec<(&'a str, RuleCost)> {
        let mut rules = Vec::from_iter(
            game.registry().named("rule").zip(self.rules.iter().copied()).filter(|it| it.1.turns > 0),
        );
        rules.sort_by_key(|(_, cost)| Reverse((cost.time, cost.turns)));
        rules
    }

    /// Adds what other ticks have cost.
    pub fn add(&mut self, other: &Self) {
        (self.ticks, self.elapsed, self.shared) =
            (self.ticks + other.ticks, self.elapsed + other.elapsed, self.shared + other.shared);
        other.rules.iter().enumerate().for_each(|(rule, cost)| self.count(rule, cost.turns, cost.time));
    }

    #[inline]
    pub(super) fn count(&mut self, rule: usize, turns: u64, time: Duration) {
        if self.rules.len() <= rule {
            self.rules.resize(rule + 1, RuleCost::default());
        }
        let cost = &mut self.rules[rule];
        (cost.turns, cost.time) = (cost.turns + turns, cost.time + time);
    }
}

#[inline]
pub(super) fn read(stopwatch: &Option<Stopwatch>) -> Duration {
    stopwatch.as_ref().map_or(Duration::ZERO, |read| read())
}
