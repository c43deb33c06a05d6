//! What to ask of a scenario, and how the command line writes it.

use std::{fmt, str::FromStr};

use throng_sim::Assets;

use throng_tactics::Skill;

use crate::{
    Error,
    limits::{THREADS, VARIANTS},
};

/// How to run a scenario. What is `None` is as the scenario says.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The seed from which each iteration's own is made.
    pub seed: Option<u64>,
    /// How many iterations to run; with a target error, the most.
    pub iterations: Option<u64>,
    /// Run until the metric's interval is this narrow on each side. A percentage is of its mean, but for a rate.
    pub target_error: Option<Amount>,
    /// Run one iteration, whose own seed is this.
    pub only: Option<u64>,
    /// By default, one for each core.
    pub threads: Option<usize>,
    /// The figure that the target error, the experiments and the best and worst iterations are about.
    pub metric: Option<String>,
    /// One class for each actor that has several. Without any, every combination is run.
    pub case: Vec<String>,
    /// Other content, which is played on the same seeds and compared with the first.
    pub compare: Option<Assets>,
    /// Overrides, as for [`Assets::set`]. They make changed content, which is compared in the same way.
    pub set: Vec<String>,
    /// A field, and values to try for it.
    pub sweep: Option<Sweep>,
    /// Stats to weigh.
    pub weights: Option<Steps>,
    /// A field, and where to look for the value at which the metric meets the goal.
    pub solve: Option<Span>,
    /// By default 50%, for a rate.
    pub goal: Option<Amount>,
    /// Run idle ticks too. The results are the same, or else a rule forgets to ask for its turn.
    pub every_tick: bool,
    /// How well the players play. The figures are of the first, and the others are shown beside them.
    pub skills: Vec<Skill>,
    /// Search for the first player's best build.
    pub optimise: bool,
}

impl Options {
    /// The flag of the first that is given of those which a population has no use for.
    pub(crate) fn for_fights_alone(&self) -> Option<&'static str> {
        let flags = [
            ("--target-error", self.target_error.is_some()),
            ("--only", self.only.is_some()),
            ("--metric", self.metric.is_some()),
            ("--case", !self.case.is_empty()),
            ("--compare", self.compare.is_some()),
            ("--sweep", self.sweep.is_some()),
            ("--weights", self.weights.is_some()),
            ("--solve", self.solve.is_some()),
            ("--optimise", self.optimise),
        ];
        flags.into_iter().find(|flag| flag.1).map(|flag| flag.0)
    }

    pub(crate) fn thread_count(&self) -> Result<usize, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, |it| it.get().min(THREADS));
        match self.threads.unwrap_or_else(cores) {
            threads @ 1..=THREADS => Ok(threads),
            threads => Err(Error::new(format!("--threads is {threads}, and must be from 1 to {THREADS}"))),
        }
    }
}

fn number(text: &str) -> Result<f64, Error> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.abs() < 1e15);
    number.ok_or_else(|| Error::new(format!("`{}` is not a number", text.trim())))
}

/// Without the dust that adding tenths leaves.
pub(crate) fn tidy(value: f64) -> f64 {
    (value * 1e9).round() / 1e9
}

/// A number, or a percentage such as `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    /// A percentage is divided by a hundred already.
    pub(crate) value: f64,
    pub(crate) is_percent: bool,
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().strip_suffix('%') {
            Some(percent) => Ok(Self { value: number(percent)? / 100.0, is_percent: true }),
            None => Ok(Self { value: number(text)?, is_percent: false }),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_percent { write!(f, "{}%", tidy(self.value * 100.0)) } else { self.value.fmt(f) }
    }
}

/// `KIND.NAME.FIELD=LOW..HIGH`. It holds only whole numbers, unless an end is written with a point.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub(crate) field: String,
    pub(crate) ends: [f64; 2],
    pub(crate) is_whole: bool,
}

impl Span {
    /// The value to try between two, if there is one.
    pub(crate) fn middle(&self, one: f64, other: f64) -> Option<f64> {
        let middle = f64::midpoint(one, other);
        Some(if self.is_whole { middle.floor() } else { tidy(middle) }).filter(|&it| it != one && it != other)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.split_once('=').and_then(|(field, ends)| Some((field, ends.split_once("..")?)));
        let usage = "write KIND.NAME.FIELD=LOW..HIGH, as in avatar.mage.health=150..300";
        let (field, (low, high)) = parts.ok_or_else(|| Error::new(usage))?;
        let ends = [number(low)?, number(high)?];
        if ends[0] >= ends[1] {
            return Err(Error::new(format!("{} is not below {}", ends[0], ends[1])));
        }
        let is_whole = [low, high].iter().all(|end| end.trim().parse::<i64>().is_ok());
        Ok(Self { field: field.trim().to_owned(), ends, is_whole })
    }
}

/// `KIND.NAME.FIELD=LOW..HIGH:STEP`, or `KIND.NAME.FIELD=A,B,C`. Without a step there are about ten.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub(crate) field: String,
    pub(crate) values: Vec<f64>,
}

impl FromStr for Sweep {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let usage = "write KIND.NAME.FIELD=LOW..HIGH:STEP or KIND.NAME.FIELD=A,B,C";
        let (field, list) = text.split_once('=').ok_or_else(|| Error::new(usage))?;
        let mut values: Vec<f64> = if list.contains("..") {
            let (ends, step) = list.split_once(':').map_or((list, None), |(ends, step)| (ends, Some(step)));
            let Span { ends: [low, high], is_whole, .. } = format!("={ends}").parse()?;
            let tenth = (high - low) / 10.0;
            let step = step.map_or(Ok(if is_whole { tenth.ceil() } else { tenth }), number)?;
            if step <= 0.0 {
                return Err(Error::new("the step must be above zero"));
            }
            let all = (0..=VARIANTS).map(|index| tidy(low + step * index as f64));
            all.take_while(|&value| value <= high).collect()
        } else {
            list.split(',').take(VARIANTS + 1).map(number).collect::<Result<_, _>>()?
        };
        if values.len() > VARIANTS {
            return Err(Error::new(format!("a sweep has at most {VARIANTS} values")));
        }
        values.sort_by(f64::total_cmp);
        values.dedup();
        Ok(Self { field: field.trim().to_owned(), values })
    }
}

/// Stats, and how much to add to each: `power=5,haste=10`. Without an amount it is 5.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps(pub(crate) Vec<(String, f64)>);

impl FromStr for Steps {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let step = |part: &str| {
            let (stat, amount) = part.split_once('=').unwrap_or((part, "5"));
            match number(amount)? {
                0.0 => Err(Error::new(format!("adding nothing to `{stat}` cannot show its weight"))),
                amount => Ok((stat.trim().to_owned(), amount)),
            }
        };
        if text.split(',').count() > VARIANTS {
            return Err(Error::new(format!("at most {VARIANTS} stats can be weighed at once")));
        }
        text.split(',').map(step).collect::<Result<_, _>>().map(Self)
    }
}

/// One iteration, by its metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// The best for the actor or the team that the metric is of.
    Best,
    /// The one in the middle.
    Median,
    /// The worst.
    Worst,
}

impl FromStr for Pick {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "best" => Ok(Self::Best),
            "median" => Ok(Self::Median),
            "worst" => Ok(Self::Worst),
            _ => Err(Error::new("choose from best, median and worst")),
        }
    }
}
