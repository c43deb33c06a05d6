//! Sweeps, stat weights and the solver. Each plays changed content on the seeds of the plain run.

use throng_sim::Assets;

use crate::{
    Error, Span, Study,
    loaded::Loaded,
    report::{Case, Curve, Point, Solution, Weight, Weights, figure},
    run::Run,
    summary::Summary,
};

/// An item that holds the stat which is being weighed. So only one actor gets it, whatever its class.
const WEIGHT: &str = "scenario-weight";
/// Halvings of a span that is not of whole numbers.
const HALVINGS: usize = 10;

/// The games that experiments need, loaded before anything runs.
pub(crate) struct Variants {
    sweep: Vec<Loaded>,
    weights: Vec<Loaded>,
}

impl Study {
    fn changed(&self, change: impl FnOnce(&mut Assets)) -> Result<Loaded, Error> {
        let mut assets = self.edition.assets.clone();
        change(&mut assets);
        Ok(Loaded::new(self.edition.game.reload(assets)?))
    }

    fn with_value(&self, field: &str, value: f64) -> Result<Loaded, Error> {
        // `1.125` could group thousands, and `1.125e0` cannot.
        let exponent = if value.fract() == 0.0 { "" } else { "e0" };
        self.changed(|assets| assets.set(&format!("{field}={value}{exponent}")))
    }

    pub(crate) fn variants(&self) -> Result<Variants, Error> {
        let options = &self.options;
        if let Some(Span { field, ends, .. }) = &options.solve {
            ends.iter().try_for_each(|&end| self.with_value(field, end).map(drop))?;
        }
        let sweep = options
            .sweep
            .iter()
            .flat_map(|it| it.values.iter().map(|&value| self.with_value(&it.field, value)));
        let weights = options.weights.iter().flat_map(|steps| &steps.0).map(|(stat, amount)| {
            let stat = toml::Value::from(stat.as_str());
            let item = format!("item.{WEIGHT} = {{ slot = '{WEIGHT}', add = {{ {stat} = {amount} }} }}");
            self.changed(|assets| assets.overlay("--weights", &item))
        });
        Ok(Variants { sweep: sweep.collect::<Result<_, _>>()?, weights: weights.collect::<Result<_, _>>()? })
    }
}

impl Run<'_> {
    pub(crate) fn experiment(&mut self, variants: &Variants, case: &mut Case) -> Result<(), Error> {
        let options = &self.study.options;
        if let Some(sweep) = options.sweep.as_ref().filter(|_| !self.report.interrupted) {
            let (plan, summaries) = (&self.study.plan, self.summaries("sweep", &variants.sweep)?);
            if summaries.len() > 1 {
                self.usage
                    .note_change(&format!("--sweep {}", sweep.field), summaries.iter().any(|it| it.differs));
            }
            let results = summaries.iter().map(|it| it.estimate(plan, plan.metric));
            let points = sweep.values.iter().zip(results).map(|(&value, result)| Point { value, result });
            case.sweep = Some(Curve { field: sweep.field.clone(), points: points.collect() });
        }
        if let Some(steps) = options.weights.as_ref().filter(|_| !self.report.interrupted) {
            case.weights = Some(self.weigh(&steps.0, &variants.weights)?);
        }
        if let Some(span) = options.solve.as_ref().filter(|_| !self.report.interrupted) {
            case.solution = self.solve(span, options.goal.map_or(0.5, |goal| goal.value))?;
        }
        Ok(())
    }

    fn summaries(&mut self, step: &str, games: &[Loaded]) -> Result<Vec<Summary>, Error> {
        let study = self.study;
        let lineups: Vec<_> =
            games.iter().map(|game| study.lineup(game, &self.case)).collect::<Result<_, _>>()?;
        self.batch(step, &lineups, false)
    }

    fn weigh(&mut self, steps: &[(String, f64)], games: &[Loaded]) -> Result<Weights, Error> {
        let (study, plan) = (self.study, &self.study.plan);
        let mut lineups = vec![study.lineup(&study.edition.game, &self.case)?];
        // The player whose metric it is; or else the first of that team; or else the first.
        let (column, roles) = (&plan.columns.0[plan.metric], &lineups[0].roles);
        let rank = |&place: &usize| {
            (Some(roles[place].actor) != column.actor, Some(roles[place].team) != column.team)
        };
        let wearer = (0..roles.len()).min_by_key(rank).unwrap_or(0);
        let actor = study.scenario.actors[roles[wearer].actor].name.clone();
        for game in games {
            let mut lineup = study.lineup(game, &self.case)?;
            lineup.roles[wearer].outfit.gear.insert(0, WEIGHT.to_owned());
            lineups.push(lineup);
        }
        let summaries = self.batch("stat weights", &lineups, true)?;
        let weight = |((stat, step), summary): (&(String, f64), &Summary)| Weight {
            stat: stat.clone(),
            step: *step,
            per_point: summary.difference(plan, plan.metric).times(1.0 / step),
        };
        Ok(Weights { actor, stats: steps.iter().zip(&summaries[1..]).map(weight).collect() })
    }

    fn try_value(&mut self, field: &str, value: f64) -> Result<Point, Error> {
        let (game, plan) = (self.study.with_value(field, value)?, &self.study.plan);
        let result = self.summaries(&format!("{field}={value}"), &[game])?[0].estimate(plan, plan.metric);
        Ok(Point { value, result })
    }

    /// The value nearest to `best`, on the side of `end`, that clearly misses the goal; or else that end.
    /// The search for `best` leaves wide gaps, so this bisects again between a clear miss and a near one.
    fn bound(
        &mut self,
        span: &Span,
        goal: f64,
        best: f64,
        end: f64,
        points: &mut Vec<Point>,
    ) -> Result<f64, Error> {
        let mut side = Vec::from_iter(points.iter().filter(|it| (it.value - best) * (end - best) > 0.0));
        side.sort_by(|a, b| (a.value - best).abs().total_cmp(&(b.value - best).abs()));
        let Some(place) = side.iter().position(|point| point.result.excludes(goal)) else { return Ok(end) };
        let (mut near, mut miss) =
            (place.checked_sub(1).map_or(best, |it| side[it].value), side[place].value);
        // Closer than a quarter of its distance from the answer tells nothing more.
        for _ in 0..HALVINGS {
            let Some(middle) = span.middle(near, miss) else { break };
            if self.report.interrupted || (miss - near).abs() <= (miss - best).abs() / 4.0 {
                break;
            }
            let point = self.try_value(&span.field, middle)?;
            points.push(point);
            *(if point.result.excludes(goal) { &mut miss } else { &mut near }) = middle;
        }
        Ok(miss)
    }

    /// Bisects. On the same seeds the metric is a function of the value, so noise cannot make it wander.
    /// `None` if it is interrupted.
    fn solve(&mut self, span: &Span, goal: f64) -> Result<Option<Solution>, Error> {
        let [mut low, mut high] =
            [self.try_value(&span.field, span.ends[0])?, self.try_value(&span.field, span.ends[1])?];
        let (mut points, miss) = (vec![low, high], |point: &Point| point.result.mean - goal);
        let is_between = miss(&low) * miss(&high) <= 0.0;
        if !is_between && !self.report.interrupted {
            let column = &self.study.plan.columns.0[self.study.plan.metric];
            let [first, last, goal] =
                [low.result.mean, high.result.mean, goal].map(|it| figure(it, column.metric.is_rate));
            let ([from, to], name) = (span.ends, &column.name);
            let advice = match low.result.mean == high.result.mean {
                true => "widen the span, unless the scenario does not use that field",
                false => "widen the span",
            };
            return Err(Error::new(format!(
                "--solve: {name} is {first} at {from} and {last} at {to}, so {goal} is not between them; {advice}"
            )));
        }
        while !self.report.interrupted
            && miss(&low) * miss(&high) < 0.0
            && (span.is_whole || points.len() < HALVINGS + 2)
        {
            let Some(middle) = span.middle(low.value, high.value) else { break };
            let point = self.try_value(&span.field, middle)?;
            points.push(point);
            *(if miss(&point) * miss(&low) > 0.0 { &mut low } else { &mut high }) = point;
        }
        let best = if miss(&low).abs() <= miss(&high).abs() || miss(&high).is_nan() { low } else { high };
        // Where the metric leaps over its goal, the best value is itself a bound.
        let mut bound =
            |neighbour: Point, end| match neighbour.value == best.value && best.result.excludes(goal) {
                true => Ok(best.value),
                false => self.bound(span, goal, best.value, end, &mut points),
            };
        let (low, high) = (bound(low, span.ends[0])?, bound(high, span.ends[1])?);
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        let solution = Solution {
            goal,
            value: best.value,
            result: best.result,
            low,
            high,
            tried: Curve { field: span.field.clone(), points },
        };
        Ok(Some(solution).filter(|_| !self.report.interrupted))
    }
}
