//! `--optimise`: finds the first player's best build, and then measures it on seeds that the search never saw.

mod choices;
mod search;
mod space;
mod trials;

pub(crate) use self::space::Space;
use self::{search::Search, trials::Trials};
use crate::{
    Error,
    lineup::Lineup,
    plan::Plan,
    report::{Case, Counter, Optimised, Rival, Searched, Standing},
    run::Run,
};

const RUNNERS_UP: usize = 4;
/// Each of those, and each choice, plays a tenth of the iterations, but no fewer than this unless the study has fewer.
const FEWEST: u64 = 30;

impl Run<'_> {
    pub(crate) fn optimise(&mut self, space: &Space<'_>, baseline: &Lineup<'_>) -> Result<Case, Error> {
        let plan = &self.study.plan;
        // A scenario whose fights never end is refused before the search, and not after it.
        self.rehearse(baseline)?;
        let search = Search::run(space, self)?;
        let best = &search.best;
        let mut case = self.measure(&[baseline.clone(), baseline.with(space.entry, best)])?;

        let count = (case.outcome.iterations / 10).max(FEWEST).min(plan.most) as usize;
        let (mut fresh, mut others) =
            (Trials::new(space, Plan::seed_of), search.runners_up(plan, RUNNERS_UP));
        let finalists = Vec::from_iter(others.iter().chain([best]));
        if self.report.interrupted || !fresh.play(self, "confirming", &finalists, count)? {
            others.clear();
        }
        let rival = |build| Rival {
            result: fresh.metric(plan, &build),
            against_best: fresh.difference(plan, &build, best),
            build,
        };
        let runners_up = others.into_iter().map(rival).collect();
        let choices = if self.report.interrupted {
            Vec::new()
        } else {
            choices::judge(self, space, &mut fresh, best, count)?
        };

        let (class, stage) = (&space.role.class, self.stage("the search"));
        if !search.has_converged && !self.report.interrupted {
            let fights = search.trials.fights;
            self.report.warnings.push(format!(
                "{stage} was still improving after {fights} fights; raise `fights` under [optimise]"
            ));
        }
        if plan.is_rate() && count > 1 && fresh.is_saturated(best) && !self.report.interrupted {
            let (who, metric) = (self.stage("the best build"), &plan.columns.0[plan.metric].name);
            self.report.warnings.push(format!(
                "{who} has the same {metric} in every fight, so builds and choices are judged by health left and by speed, \
                 which the figures do not show; try a closer fight, or another --metric"
            ));
        }
        for choice in choices.iter().filter(|choice| choice.standing == Standing::Overpowered) {
            let warning = format!(
                "a point in the {class}'s talent {} is worth over three times one in its others",
                choice.name
            );
            self.report.warnings.extend((!self.report.warnings.contains(&warning)).then_some(warning));
        }
        let compared =
            self.report.difference(&case).ok_or_else(|| Error::new("the builds were not compared"))?;
        case.optimised = Some(Optimised {
            class: class.clone(),
            best: compared.changed,
            baseline: compared.baseline,
            gain: compared.difference,
            build: best.clone(),
            runners_up,
            choices,
            search: Searched {
                builds: search.trials.played.len(),
                fights: search.trials.fights,
                converged: search.has_converged,
            },
            both_at_their_best: None,
        });
        Ok(case)
    }

    /// In a matrix of two sides, plays each class's best build against the other's best answer to it.
    pub(crate) fn compare_best_builds(&mut self, lineups: &[Vec<Lineup<'_>>]) -> Result<(), Error> {
        let (scenario, plan) = (&self.study.scenario, &self.study.plan);
        let varying = Vec::from_iter(
            (0..scenario.file.actors.len()).filter(|&it| scenario.file.actors[it].as_ref().varies()),
        );
        let role_of =
            |entry| lineups[0][0].roles.iter().find(|role| scenario.actors[role.actor].entry == entry);
        let (&[ours, theirs], first) = (&varying[..], &lineups[0][0].roles[0]) else { return Ok(()) };
        let column = &plan.columns.0[plan.metric];
        let is_duel = role_of(ours).is_some_and(|role| role.actor == first.actor)
            && role_of(theirs).is_some_and(|role| role.team != first.team)
            && (column.metric.name, column.team) == ("win_rate", Some(first.team));
        let is_even = role_of(theirs).is_some_and(|role| role.outfit.level == first.outfit.level);
        for (index, lineups) in lineups.iter().enumerate().filter(|_| is_duel) {
            let cases = &self.report.cases;
            let mirror = cases
                .iter()
                .find(|case| case.classes.iter().rev().eq(&cases[index].classes))
                .filter(|_| is_even);
            let Some(own) = &cases[index].optimised else { continue };
            let (mut result, classes) = (own.best, cases[index].classes.clone());
            if let Some(answer) = mirror.and_then(|case| case.optimised.as_ref()) {
                let both = [lineups[0].with(ours, &own.build).with(theirs, &answer.build)];
                self.case = classes.clone();
                result = self.batch("both at their best", &both, false)?[0].estimate(plan, plan.metric);
                self.report.cases[index]
                    .optimised
                    .iter_mut()
                    .for_each(|it| it.both_at_their_best = Some(result));
            }
            if self.report.interrupted {
                break;
            }
            if let Ok([class, countered_by]) = <[String; 2]>::try_from(classes)
                && class != countered_by
                && result.high < 0.5
            {
                self.report.counters.push(Counter { class, countered_by, win_rate: result });
            }
        }
        Ok(())
    }
}
