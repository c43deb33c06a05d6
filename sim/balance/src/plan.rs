//! What a study measures and when it stops, from its scenario and its options.

use crate::{
    Amount, Error, Options, Scenario,
    limits::{ITERATIONS, PURSUIT},
    metrics::Columns,
    scenario::{Expectation, value},
    statistics::keyed,
};

const DEFAULT_ITERATIONS: u64 = 1000;

/// What all batches of a study share.
#[derive(Clone)]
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
    pub(crate) fn is_rate(&self) -> bool {
        self.columns.0[self.metric].metric.is_rate
    }

    /// A search has seeds of its own, so that its winner's luck is not in the figures that are reported.
    pub(crate) fn search_seed_of(&self, iteration: u64) -> u64 {
        keyed(self.seed, u64::MAX - 1, iteration) >> 16
    }

    /// It has 48 bits, so that neither JavaScript nor a spreadsheet rounds it.
    pub(crate) fn seed_of(&self, iteration: u64) -> u64 {
        self.only.unwrap_or(keyed(self.seed, u64::MAX, iteration) >> 16)
    }
}

pub(crate) fn plan(scenario: &Scenario, options: &Options) -> Result<Plan, Error> {
    let (file, columns) = (&scenario.file, Columns::of(scenario));
    let metric = match (&options.metric, &file.metric) {
        (Some(name), _) => {
            applicable(scenario, &columns, name).map_err(|cause| Error::new(format!("--metric: {cause}")))?
        }
        (_, Some(name)) => {
            applicable(scenario, &columns, name.as_ref()).map_err(|cause| scenario.blame(name, cause))?
        }
        _ if scenario.is_to_the_death() => Columns::team(0),
        _ => Columns::actor(scenario, 0),
    };
    // A way of stopping on the command line replaces the file's.
    let (count, target_error) = match (options.only, options.iterations, options.target_error) {
        (Some(_), ..) => (Some(1), None),
        (_, None, None) => (value(&file.iterations), value(&file.target_error)),
        (_, count, target_error) => (count, target_error),
    };
    let most = count.unwrap_or(if target_error.is_some() { PURSUIT } else { DEFAULT_ITERATIONS });
    let threads = options.thread_count()?;
    let is_rate = columns.0[metric].metric.is_rate;
    let cause = if !(1..=ITERATIONS).contains(&most) {
        format!("--iterations is {most}, and must be from 1 to {ITERATIONS}")
    } else if target_error.is_some_and(|error| error.value <= 0.0) {
        "--target-error must be above zero".to_owned()
    } else if options.solve.is_some() && options.goal.is_none() && !is_rate {
        format!("--solve needs a --goal for {}", columns.0[metric].name)
    } else if options.goal.is_some_and(|goal| is_rate && !(0.0..=1.0).contains(&goal.value)) {
        "--goal is a rate here: write 45% or 0.45".to_owned()
    } else {
        let seed = options.seed.or(file.seed).unwrap_or(1);
        return Ok(Plan { columns, metric, seed, only: options.only, most, target_error, threads });
    };
    Err(Error::new(cause))
}

/// The column of a metric that this scenario can give.
fn applicable(scenario: &Scenario, columns: &Columns, name: &str) -> Result<usize, String> {
    let column = columns.find(name)?;
    if columns.0[column].metric.is_rate && !scenario.is_to_the_death() {
        return Err(format!("`{name}` needs a fight that ends with `when = \"defeat\"`"));
    }
    Ok(column)
}

/// The column of an expectation.
pub(crate) fn expected(
    scenario: &Scenario,
    plan: &Plan,
    Expectation { metric, min, max, .. }: &Expectation,
) -> Result<usize, Error> {
    let column = applicable(scenario, &plan.columns, metric.as_ref())
        .map_err(|cause| scenario.blame(metric, cause))?;
    let is_rate = plan.columns.0[column].metric.is_rate;
    for bound in min.iter().chain(max) {
        if is_rate && !(0.0..=1.0).contains(&bound.value) {
            return Err(scenario.blame(metric, format!("a rate cannot be {bound}; write \"45%\" or 0.45")));
        } else if !is_rate && bound.is_percent {
            return Err(scenario.blame(metric, format!("`{metric}` is no rate, so it cannot be {bound}")));
        }
    }
    Ok(column)
}
