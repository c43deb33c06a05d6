//! A study that is running: the batches of each case, and what is made of them.

use std::sync::Arc;

use crate::{
    Error, Report, Study,
    batch::{Batch, HOPELESS},
    fights::Fights,
    lineup::Lineup,
    metrics::TIMEOUT_RATE,
    plan::Plan,
    report::{Case, Difference, Verdict},
    scenario::Actor,
    summary::Summary,
    unused::Usage,
};

pub(crate) struct Run<'a> {
    pub(crate) study: &'a Study,
    pub(crate) fights: Fights<'a>,
    pub(crate) report: Report,
    /// The classes of the case that it is at.
    pub(crate) case: Vec<String>,
    pub(crate) usage: Usage,
}

impl Run<'_> {
    /// A step of the case that it is at, for people.
    pub(crate) fn stage(&self, step: &str) -> String {
        [&self.case.join(" v "), step].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(": ")
    }

    /// Runs lineups on the same seeds. `step` is empty for the scenario as it is, whose fights must end.
    pub(crate) fn batch(
        &mut self,
        step: &str,
        lineups: &[Lineup<'_>],
        is_paired: bool,
    ) -> Result<Vec<Summary>, Error> {
        let (plan, stage) = (&self.study.plan, self.stage(step));
        let prefix = if stage.is_empty() { String::new() } else { format!("{stage}: ") };
        let results =
            Batch { plan, stage, lineups, is_paired, must_end: step.is_empty() }.run(&self.fights)?;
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
        results.summaries.iter().for_each(|summary| report.total.add(summary));
        Ok(results.summaries)
    }

    /// Plays just enough fights to tell whether they end.
    pub(crate) fn rehearse(&mut self, lineup: &Lineup<'_>) -> Result<(), Error> {
        let plan =
            Plan { most: self.study.plan.most.min(HOPELESS), target_error: None, ..self.study.plan.clone() };
        let batch = Batch {
            plan: &plan,
            stage: self.stage(""),
            lineups: std::slice::from_ref(lineup),
            is_paired: false,
            must_end: true,
        };
        if self.study.scenario.is_to_the_death() {
            let results = batch.run(&self.fights)?;
            self.report.interrupted |= results.was_interrupted;
            results.summaries.iter().for_each(|summary| self.report.total.add(summary));
        }
        Ok(())
    }

    /// An expectation without a skill is of the first. None is of a build that a search has found.
    fn judge(&mut self, lineup: &Lineup<'_>, summary: &Summary) {
        let (study, plan) = (self.study, &self.study.plan);
        for (expectation, &column) in study.scenario.file.expect.iter().zip(&study.expected) {
            if expectation.skill.unwrap_or(study.skills[0]) == lineup.skill && !study.options.optimise {
                let (measured, rate) =
                    (summary.estimate(plan, column), plan.columns.0[column].metric.is_rate);
                self.report.expectations.push(Verdict::new(
                    &self.case,
                    lineup.skill,
                    expectation,
                    measured,
                    rate,
                ));
            }
        }
        self.usage.note_spells(lineup, summary);
    }

    pub(crate) fn measure_other_skills(&mut self, case: &mut Case) -> Result<(), Error> {
        let study = self.study;
        for &skill in &study.skills[1..] {
            if !self.report.interrupted {
                let lineups = [Lineup::new(
                    &study.scenario,
                    &study.edition.game,
                    (&self.case, skill),
                    study.options.every_tick,
                )?];
                let mut summary = self.batch(skill.name(), &lineups, false)?.remove(0);
                self.judge(&lineups[0], &summary);
                case.by_skill.push(Arc::new(summary.report(&lineups[0], &study.plan)));
            }
        }
        case.by_skill.extend((study.skills.len() > 1).then(|| case.outcome.clone()));
        case.by_skill.sort_by_key(|outcome| outcome.skill);
        self.note_surprises(case);
        Ok(())
    }

    /// What would pass for a finding about the game, and is one about its scenario or its players.
    fn note_surprises(&mut self, case: &Case) {
        let (scenario, column) = (&self.study.scenario, &self.study.plan.columns.0[self.study.plan.metric]);
        let players = || scenario.actors.iter().filter(|actor| scenario.entry(actor).class.is_some());
        let is_ours = |actor: &Actor| Some(actor.team) == column.team;
        let is_one_sided =
            players().any(is_ours) && players().all(|it| is_ours(it) || scenario.entry(it).skill.is_some());
        let mut notes = Vec::new();
        for pair in case.by_skill.windows(2).filter(|_| is_one_sided) {
            let [less, more] =
                [0, 1].map(|it| pair[it].result.times(if column.metric.is_bad { -1.0 } else { 1.0 }));
            if more.high < less.low - (less.mean * 0.05).abs() {
                let (less, more, metric) = (pair[0].skill, pair[1].skill, &column.name);
                notes.push(format!("{more} players have a clearly worse {metric} than {less} ones, so a habit misfires here; watch it with --record"));
            }
        }
        let is_duel = scenario.actors.iter().all(|actor| scenario.entry(actor).class.is_some());
        for outcome in case.by_skill.iter().chain([&case.outcome]).filter(|_| is_duel) {
            let strangers = outcome.actors.iter().filter(|actor| !actor.listed && actor.team.is_empty());
            notes.extend(
                strangers
                    .map(|it| format!("the map's {} joined in, with {} players", it.name, outcome.skill)),
            );
        }
        for note in notes.iter().map(|note| self.stage(note)).collect::<Vec<_>>() {
            self.report.warnings.extend((!self.report.warnings.contains(&note)).then_some(note));
        }
    }

    /// Plays the case as it is, beside its baseline if it has one.
    pub(crate) fn measure(&mut self, lineups: &[Lineup<'_>]) -> Result<Case, Error> {
        let (study, plan) = (self.study, &self.study.plan);
        let mut summaries = self.batch("", lineups, lineups.len() > 1)?;
        let (last, mut summary) = (&lineups[lineups.len() - 1], summaries.remove(lineups.len() - 1));
        self.judge(last, &summary);
        if study.baseline.is_some() && !self.report.interrupted {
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
        let outcome = Arc::new(summary.report(last, plan));
        Ok(Case {
            classes: self.case.clone(),
            outcome,
            by_skill: Vec::new(),
            optimised: None,
            comparison,
            sweep: None,
            weights: None,
            solution: None,
        })
    }
}
