//! A scenario, a game and options, checked together, and the run that makes a report of them.

use std::io::Write;

use throng_sim::{
    Assets, Game, Plugins,
    recording::{Detail, Recorder},
};

use crate::{
    Error, Options, Progress, Report, Scenario,
    batch::{Batch, Plan, Watcher},
    error::hint,
    iteration,
    limits::{ITERATIONS, PURSUIT, THREADS},
    lineup::Lineup,
    metrics::{Columns, TIMEOUT_RATE},
    report::{Case, Difference, Verdict},
    scenario::{Expectation, value},
    summary::Summary,
    unused::Usage,
};

const DEFAULT_ITERATIONS: u64 = 1000;

/// Content with the scenario's additions, and the game that it makes.
pub(crate) struct Edition {
    pub(crate) assets: Assets,
    pub(crate) game: Game,
}

impl Edition {
    fn new(
        scenario: &Scenario,
        mut assets: Assets,
        set: &[String],
        load: impl FnOnce(Assets) -> Result<Game, throng_sim::ContentError>,
    ) -> Result<Self, Error> {
        scenario.overlay().iter().for_each(|text| assets.overlay(&scenario.label, text));
        set.iter().for_each(|assignment| assets.set(assignment));
        let bare = load(assets.clone())?;
        scenario.place_mobs(&bare, &mut assets)?;
        Ok(Self { game: bare.reload(assets.clone())?, assets })
    }
}

/// An experiment that is ready to run.
pub struct Study {
    pub(crate) scenario: Scenario,
    pub(crate) options: Options,
    pub(crate) plan: Plan,
    /// What the figures are of.
    pub(crate) edition: Edition,
    /// What that is compared with.
    baseline: Option<Edition>,
    /// With several changes: each `--set`, and the game that has all but it.
    pub(crate) partial: Vec<(String, Game)>,
    choices: Vec<Vec<String>>,
    /// The column of each expectation.
    expected: Vec<usize>,
}

/// A study that is running.
pub(crate) struct Run<'a> {
    pub(crate) study: &'a Study,
    watcher: Watcher<'a>,
    pub(crate) report: Report,
    /// The classes of the case that it is at.
    pub(crate) case: Vec<String>,
    pub(crate) usage: Usage,
}

impl Study {
    /// Loads the content, and checks the scenario and the options against it.
    pub fn new(
        scenario: Scenario,
        plugins: Plugins,
        assets: Assets,
        options: Options,
    ) -> Result<Self, Error> {
        let plan = plan(&scenario, &options)?;
        let expected =
            scenario.file.expect.iter().map(|it| expected(&scenario, &plan, it)).collect::<Result<_, _>>()?;
        let mut edition = Edition::new(&scenario, assets.clone(), &[], |assets| Game::load(plugins, assets))?;
        let (mut baseline, mut partial) = (None, Vec::new());
        if options.compare.is_some() || !options.set.is_empty() {
            let other = options.compare.clone().unwrap_or(assets);
            let with = |set: &[String]| {
                Edition::new(&scenario, other.clone(), set, |assets| edition.game.reload(assets))
            };
            let changed = with(&options.set)?;
            let is_several = options.set.len() > 1 || options.compare.is_some();
            for (index, assignment) in options.set.iter().enumerate().filter(|_| is_several) {
                let others = [&options.set[..index], &options.set[index + 1..]].concat();
                partial.extend(with(&others).ok().map(|without| (assignment.clone(), without.game)));
            }
            baseline = Some(std::mem::replace(&mut edition, changed));
        }
        let mut choices = scenario.choices(&edition.game)?;
        if !options.case.is_empty() {
            if options.case.len() != choices.len() {
                let (label, count) = (&scenario.label, choices.len());
                return Err(Error::new(format!(
                    "--case needs a class for each actor that has several, and {label} has {count}"
                )));
            }
            for (choices, class) in choices.iter_mut().zip(&options.case) {
                if !choices.contains(class) {
                    let help = hint(class, choices.iter().map(String::as_str));
                    return Err(Error::new(format!(
                        "--case: the scenario has no class `{class}` there{help}"
                    )));
                }
                *choices = vec![class.clone()];
            }
        }
        let study = Self { scenario, options, plan, edition, baseline, partial, choices, expected };
        if study.options.solve.is_some() {
            study.single_case("--solve")?;
        }
        Ok(study)
    }

    fn cases(&self) -> Vec<Vec<String>> {
        self.choices.iter().fold(vec![Vec::new()], |cases, choices| {
            let longer =
                |case: &Vec<String>, class: &String| [&case[..], std::slice::from_ref(class)].concat();
            cases.iter().flat_map(|case| choices.iter().map(|class| longer(case, class))).collect()
        })
    }

    /// The classes of the one case that it has. The error says that `purpose` needs there to be one.
    pub fn single_case(&self, purpose: &str) -> Result<Vec<String>, Error> {
        let mut cases = self.cases();
        match (cases.pop(), cases.len()) {
            (Some(case), 0) => Ok(case),
            (_, others) => {
                let example = cases.get(1).or(cases.first()).map(|case| case.join(",")).unwrap_or_default();
                let count = others + 1;
                Err(Error::new(format!(
                    "{purpose} is for one of the {count} cases; choose it, as in --case {example}"
                )))
            }
        }
    }

    pub(crate) fn lineup(&self, game: &Game, case: &[String]) -> Result<Lineup<'_>, Error> {
        Lineup::new(&self.scenario, game, case, self.options.every_tick)
    }

    /// Runs every case. `watcher` is told of each iteration, on any thread; once it returns `false`, the
    /// report has what was done so far.
    pub fn run(&self, watcher: &(dyn Fn(Progress<'_>) -> bool + Sync)) -> Result<Report, Error> {
        // All that can be refused is, before the first of many minutes.
        let editions = || self.baseline.iter().chain([&self.edition]);
        let lineups = |case: &Vec<String>| editions().map(|it| self.lineup(&it.game, case)).collect();
        let lineups: Vec<Vec<_>> = self.cases().iter().map(lineups).collect::<Result<_, _>>()?;
        let variants = self.variants()?;
        let mut run = Run {
            study: self,
            watcher,
            report: Report::new(self, &self.choices),
            case: Vec::new(),
            usage: Usage::default(),
        };
        for (case, lineups) in self.cases().into_iter().zip(lineups) {
            run.case = case;
            let mut case = run.measure(&lineups)?;
            run.experiment(&variants, &mut case)?;
            run.report.cases.push(case);
            if run.report.interrupted {
                break;
            }
        }
        if !run.report.interrupted {
            run.report.warnings.extend(run.usage.warnings());
        }
        Ok(run.report)
    }

    /// Plays the iteration that has this seed into a recording, and returns its last hash.
    pub fn record(&self, seed: u64, out: impl Write) -> Result<u64, Error> {
        let lineup = self.lineup(&self.edition.game, &self.single_case("--record")?)?;
        let failed = |error: std::io::Error| Error::new(format!("the recording cannot be written: {error}"));
        let mut sim = iteration::new_sim(&lineup, seed)?;
        let (mut recorder, mut written) =
            (Recorder::start(out, &mut sim, Detail::Light).map_err(failed)?, Ok(()));
        let played = iteration::show(&lineup, &mut sim, seed, &mut |sim, inputs, output| {
            if written.is_ok() {
                written = recorder.record(sim, inputs, output);
            }
        });
        written.and_then(|()| recorder.finish(&mut sim)?.flush()).map_err(failed)?;
        played.map(|()| sim.hash())
    }
}

fn plan(scenario: &Scenario, options: &Options) -> Result<Plan, Error> {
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
    let threads = options
        .threads
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |it| it.get().min(THREADS)));
    let is_rate = columns.0[metric].metric.is_rate;
    let cause = if !(1..=ITERATIONS).contains(&most) {
        format!("--iterations is {most}, and must be from 1 to {ITERATIONS}")
    } else if !(1..=THREADS).contains(&threads) {
        format!("--threads is {threads}, and must be from 1 to {THREADS}")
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

fn expected(
    scenario: &Scenario,
    plan: &Plan,
    Expectation { metric, min, max }: &Expectation,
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

impl Run<'_> {
    /// Runs lineups on the same seeds. `step` is empty for the scenario as it is, whose fights must end.
    pub(crate) fn batch(
        &mut self,
        step: &str,
        lineups: &[Lineup<'_>],
        is_paired: bool,
    ) -> Result<Vec<Summary>, Error> {
        let (plan, case) = (&self.study.plan, self.case.join(" v "));
        let stage = [&case, step].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(": ");
        let prefix = if stage.is_empty() { String::new() } else { format!("{stage}: ") };
        let results =
            Batch { plan, stage, lineups, is_paired, must_end: step.is_empty() }.run(self.watcher)?;
        let report = &mut self.report;
        report.interrupted |= results.was_interrupted;
        if results.missed_target {
            report
                .warnings
                .push(format!("{prefix}the target error was not reached in {} iterations", plan.most));
        }
        let timeouts =
            results.summaries.iter().map(|it| it.estimate(plan, TIMEOUT_RATE).mean).fold(0.0, f64::max);
        if timeouts > 0.0 {
            let most = if lineups.len() > 1 { "up to " } else { "" };
            let percent = timeouts * 100.0;
            report.warnings.push(format!(
                "{prefix}{most}{percent:.1}% of the fights timed out, which is a win for nobody"
            ));
        }
        for summary in &results.summaries {
            report.total.iterations += summary.iterations;
            report.total.simulated_seconds += summary.simulated_seconds;
        }
        Ok(results.summaries)
    }

    /// Plays the case as it is, beside its baseline if it has one.
    fn measure(&mut self, lineups: &[Lineup<'_>]) -> Result<Case, Error> {
        let (study, plan) = (self.study, &self.study.plan);
        let mut summaries = self.batch("", lineups, lineups.len() > 1)?;
        let (last, mut summary) = (&lineups[lineups.len() - 1], summaries.remove(lineups.len() - 1));
        for (expectation, &column) in study.scenario.file.expect.iter().zip(&study.expected) {
            let (measured, rate) = (summary.estimate(plan, column), plan.columns.0[column].metric.is_rate);
            self.report.expectations.push(Verdict::new(&self.case, expectation, measured, rate));
        }
        self.usage.note_spells(last, &summary);
        if lineups.len() > 1 && !self.report.interrupted {
            match &study.options.set[..] {
                _ if study.options.compare.is_some() => {
                    self.usage.note_change("the other content", summary.differs)
                }
                [assignment] => self.usage.note_change(&format!("--set {assignment}"), summary.differs),
                _ => {}
            }
            self.try_each_change(last)?;
        }
        let comparison = summaries.pop().map(|baseline| {
            let differences = plan.columns.0.iter().enumerate().map(|(column, named)| Difference {
                metric: named.name.clone(),
                is_rate: named.metric.is_rate,
                baseline: baseline.estimate(plan, column),
                changed: summary.estimate(plan, column),
                difference: summary.difference(plan, column),
            });
            let is_shown = |(column, it): &(usize, Difference)| {
                *column == plan.metric || it.baseline.is_telling() || it.changed.is_telling()
            };
            differences.enumerate().filter(is_shown).map(|it| it.1).collect()
        });
        let outcome = summary.report(last, plan);
        Ok(Case {
            classes: self.case.clone(),
            outcome,
            comparison,
            sweep: None,
            weights: None,
            solution: None,
        })
    }
}
