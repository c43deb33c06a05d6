//! A scenario, a game and options, checked together.

use std::io::Write;

use throng_sim::{
    Assets, Game, Plugins,
    recording::{Detail, Recorder},
};

use throng_tactics::Skill;

use crate::{
    Error, Options, Parts, Report, Scenario, Share,
    error::hint,
    fights::{Fights, Mode, Watcher},
    iteration,
    lineup::Lineup,
    loaded::Loaded,
    optimise::Space,
    plan::{Plan, expected, plan},
    report::Total,
    run::Run,
    unused::Usage,
};

/// Content with the scenario's additions, and the game that it makes.
pub(crate) struct Edition {
    pub(crate) assets: Assets,
    pub(crate) game: Loaded,
}

impl Edition {
    fn new(
        scenario: &Scenario,
        mut assets: Assets,
        set: &[String],
        load: impl FnOnce(Assets) -> Result<Game, throng_sim::ContentError>,
    ) -> Result<Self, Error> {
        let source = &scenario.source;
        scenario.file.content.iter().for_each(|text| assets.overlay(&source.label, &source.overlay(text)));
        set.iter().for_each(|assignment| assets.set(assignment));
        let bare = load(assets.clone())?;
        scenario.place_mobs(&bare, &mut assets)?;
        Ok(Self { game: Loaded::new(bare.reload(assets.clone())?), assets })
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
    pub(crate) baseline: Option<Edition>,
    /// With several changes: each `--set`, and the game that has all but it.
    pub(crate) partial: Vec<(String, Loaded)>,
    pub(crate) choices: Vec<Vec<String>>,
    /// The first is the one that the figures and the experiments are of.
    pub(crate) skills: Vec<Skill>,
    /// The column of each expectation.
    pub(crate) expected: Vec<usize>,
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
                let (label, count) = (&scenario.source.label, choices.len());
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
        let mut skills = if options.skills.is_empty() { scenario.skills().to_vec() } else { Vec::new() };
        for &skill in &options.skills {
            skills.extend((!skills.contains(&skill)).then_some(skill));
        }
        if options.optimise {
            if options.sweep.is_some()
                || options.weights.is_some()
                || options.solve.is_some()
                || options.only.is_some()
            {
                return Err(Error::new("--optimise cannot go with --sweep, --weights, --solve or --only"));
            }
            // It searches the changed content, and compares builds.
            (baseline, partial) = (None, Vec::new());
            skills.truncate(1);
        }
        let study = Self { scenario, options, plan, edition, baseline, partial, choices, skills, expected };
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

    pub(crate) fn lineup(&self, game: &Loaded, case: &[String]) -> Result<Lineup<'_>, Error> {
        Lineup::new(&self.scenario, game, (case, self.skills[0]), self.options.every_tick)
    }

    /// Runs every case. `watcher` is told of each iteration, on any thread; once it returns `false`, the
    /// report has what was done so far.
    pub fn run(&self, watcher: Watcher<'_>) -> Result<Report, Error> {
        self.run_as(Mode::Alone, watcher)
    }

    /// Plays one share of its fights into `parts`, and returns whether it was not interrupted. If later fights depend on
    /// earlier results, as with a target error, the solver and the optimiser, it waits there for the other shares.
    pub fn share(&self, share: Share, parts: &dyn Parts, watcher: Watcher<'_>) -> Result<bool, Error> {
        let waits = self.plan.target_error.is_some() || self.options.solve.is_some() || self.options.optimise;
        Ok(!self.run_as(Mode::Share(share, parts, waits), watcher)?.interrupted)
    }

    /// The report that [`run`](Self::run) would give, from what all shares have played.
    pub fn merge(&self, parts: &dyn Parts, watcher: Watcher<'_>) -> Result<Report, Error> {
        self.run_as(Mode::Merge(parts), watcher)
    }

    fn run_as(&self, mode: Mode<'_>, watcher: Watcher<'_>) -> Result<Report, Error> {
        // All that can be refused is, before the first of many minutes.
        let editions = || self.baseline.iter().chain([&self.edition]);
        let lineups = |case: &Vec<String>| editions().map(|it| self.lineup(&it.game, case)).collect();
        let lineups: Vec<Vec<_>> = self.cases().iter().map(lineups).collect::<Result<_, _>>()?;
        let variants = self.variants()?;
        let searched = lineups.iter().filter(|_| self.options.optimise);
        let spaces: Vec<_> = searched.map(|it| Space::of(&it[0])).collect::<Result<_, _>>()?;
        let mut run = Run {
            study: self,
            fights: Fights { threads: self.plan.threads, watcher, mode },
            report: self.empty_report(),
            case: Vec::new(),
            usage: Usage::default(),
        };
        for (index, (case, lineups)) in self.cases().into_iter().zip(&lineups).enumerate() {
            run.case = case;
            let mut case = match spaces.get(index) {
                Some(space) => run.optimise(space, &lineups[0])?,
                None => run.measure(lineups)?,
            };
            run.measure_other_skills(&mut case)?;
            run.experiment(&variants, &mut case)?;
            run.report.cases.push(case);
            if run.report.interrupted {
                break;
            }
        }
        if !run.report.interrupted && self.options.optimise {
            run.compare_best_builds(&lineups)?;
        } else if !run.report.interrupted {
            run.report.warnings.extend(run.usage.warnings());
        }
        Ok(run.report)
    }

    /// Before any fight.
    fn empty_report(&self) -> Report {
        let (scenario, column) = (&self.scenario, &self.plan.columns.0[self.plan.metric]);
        let mut varying: Vec<_> =
            scenario.actors.iter().filter(|actor| scenario.entry(actor).varies()).collect();
        varying.dedup_by_key(|actor| actor.entry);
        let other = self.options.compare.as_ref().map(|_| "other content".to_owned());
        let best = self.options.optimise.then(|| "the best build".to_owned());
        Report {
            scenario: scenario.file.name.clone().unwrap_or_else(|| scenario.source.label.clone()),
            description: scenario.file.description.clone(),
            seed: self.plan.only.unwrap_or(self.plan.seed),
            metric: column.name.clone(),
            is_rate: column.metric.is_rate,
            team: column.team,
            axes: varying.iter().map(|actor| actor.name.clone()).zip(self.choices.iter().cloned()).collect(),
            skills: self.skills.clone(),
            changes: other.into_iter().chain(self.options.set.iter().cloned()).chain(best).collect(),
            counters: Vec::new(),
            cases: Vec::new(),
            expectations: Vec::new(),
            warnings: Vec::new(),
            total: Total::default(),
            interrupted: false,
        }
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
