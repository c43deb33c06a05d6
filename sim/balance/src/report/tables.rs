//! The tables that the terminal and the page both show.

use super::{
    ActorReport, Case, Curve, Difference, Figures, Report, Solution, SpellReport, Weights, colours::Colours,
};
use crate::statistics::Estimate;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tone {
    #[default]
    Plain,
    Good,
    Doubtful,
    Bad,
    Strong,
    /// A bar of this length, from 0 to 1.
    Share(f64),
    /// A square of the matrix, from -1 to 1, and its colour.
    Heat(f64, usize),
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    /// Half of the interval, if it has one.
    pub(super) error: String,
    pub(super) tone: Tone,
}

pub(super) struct Table {
    pub(super) title: String,
    pub(super) header: Vec<String>,
    /// How many of the first columns are words, and not numbers.
    pub(super) labels: usize,
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(super) fn new(
        title: impl Into<String>,
        header: &[&str],
        labels: usize,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let header = header.iter().map(|&word| word.to_owned()).collect();
        Self { title: title.into(), header, labels, rows: rows.into_iter().collect() }
    }

    /// Without the columns that have nothing in them.
    pub(super) fn trimmed(mut self) -> Self {
        for column in (self.labels..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column].text == NOTHING) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }
}

pub(super) const NOTHING: &str = "-";

/// Three significant digits, but all those before the point.
fn decimals(value: f64) -> usize {
    [100.0, 10.0, 1.0, 0.1].iter().take_while(|&&least| value.abs() < least && value != 0.0).count()
}

/// A number for people.
pub(crate) fn figure(value: f64, is_rate: bool) -> String {
    match (value.is_nan(), is_rate) {
        (true, _) => NOTHING.to_owned(),
        (_, true) => format!("{:.1}%", value * 100.0),
        _ => format!("{value:.*}", decimals(value)),
    }
}

pub(super) fn word(text: impl ToString) -> Cell {
    Cell { text: text.to_string(), ..Cell::default() }
}

/// With as many decimals as show the interval.
pub(super) fn cell(estimate: Estimate, is_rate: bool) -> Cell {
    let Estimate { mean, ci95, .. } = if is_rate { estimate.times(100.0) } else { estimate };
    if mean.is_nan() {
        return word(NOTHING);
    }
    let digits = match (is_rate, ci95 > 0.0) {
        (true, _) => 1,
        (_, true) => [3.0, 0.3, 0.03, 0.003].iter().take_while(|&&least| ci95 < least).count(),
        (_, false) if mean.fract() == 0.0 => 0,
        (_, false) => decimals(mean),
    };
    let (low, high) = (estimate.low * 100.0, estimate.high * 100.0);
    // Near none or all, a rate's interval lies to one side of it, and a ± would reach past what can be.
    let is_lopsided = (f64::midpoint(low, high) - mean).abs() > ci95 / 2.0
        || mean.abs() + ci95 > 100.05
        || low >= 0.0 && mean - ci95 < -0.05;
    let error = match format!("±{ci95:.digits$}") {
        _ if is_rate && is_lopsided => format!("({low:.1}{}{high:.1})", if low < 0.0 { " to " } else { "-" }),
        error if error.contains(|digit| ('1'..='9').contains(&digit)) => error,
        _ => String::new(),
    };
    // What rounds to nothing has no sign.
    let mean = if format!("{mean:.digits$}").parse() == Ok(0.0) { 0.0 } else { mean };
    Cell { text: format!("{mean:.digits$}{}", if is_rate { "%" } else { "" }), error, tone: Tone::Plain }
}

/// A dash for none at all, which leaves the eye to the rest.
pub(super) fn sparse(estimate: Estimate, is_rate: bool) -> Cell {
    if estimate.is_telling() { cell(estimate, is_rate) } else { word(NOTHING) }
}

pub(super) fn signed(estimate: Estimate, is_rate: bool) -> Cell {
    let mut cell = cell(estimate, is_rate);
    cell.text.insert_str(0, if estimate.mean > 0.0 { "+" } else { "" });
    Cell { tone: if estimate.excludes(0.0) { Tone::Strong } else { Tone::Plain }, ..cell }
}

fn of_figures<'a>(
    title: &str,
    rows: impl Iterator<Item = (&'a str, &'a Figures)>,
    kept: std::ops::Range<usize>,
) -> Table {
    let mut table = Table::new(title, &[""], 1, []);
    for (name, figures) in rows {
        let figures = &figures.0[kept.clone()];
        table.header.splice(1.., figures.iter().map(|(metric, _)| metric.title.to_owned()));
        let cells = figures
            .iter()
            .map(|&(metric, it)| if metric.is_rate { cell(it, true) } else { sparse(it, false) });
        table.rows.push(std::iter::once(word(name)).chain(cells).collect());
    }
    table.rows.retain(|row| row[1..].iter().any(|cell| cell.text != NOTHING));
    table.trimmed()
}

impl ActorReport {
    pub(super) fn spells_table(&self) -> Table {
        let total: f64 = self.spells.iter().map(|spell| spell.dps.mean).sum();
        let row = |spell: &SpellReport| {
            let share = spell.dps.mean / total;
            let share = match share > 0.0 {
                true => Cell { tone: Tone::Share(share), ..word(figure(share, true)) },
                false => word(NOTHING),
            };
            let [dps, hps, casts, hits, refused] =
                [spell.dps, spell.hps, spell.casts, spell.hits, spell.refused].map(|it| sparse(it, false));
            vec![word(&spell.name), dps, share, hps, casts, hits, sparse(spell.critical_rate, true), refused]
        };
        let header = ["", "damage/s", "share", "healing/s", "casts", "hits", "critical", "refused"];
        Table::new(format!("Spells of {}", self.name), &header, 1, self.spells.iter().map(row)).trimmed()
    }

    pub(super) fn buffs_table(&self) -> Table {
        let rows = self.buffs.iter().map(|buff| {
            vec![word(&buff.name), Cell { tone: Tone::Share(buff.uptime.mean), ..cell(buff.uptime, true) }]
        });
        Table::new(format!("Buffs on {}", self.name), &["", "uptime"], 1, rows)
    }
}

impl Case {
    pub(super) fn title(&self) -> String {
        self.classes.join(" v ")
    }

    pub(super) fn summary(&self) -> String {
        let (count, seconds) = (self.outcome.iterations, cell(self.outcome.figures.0[0].1, false));
        let length = format!("{} {}", seconds.text, seconds.error);
        format!("{count} iteration{} of {} s", if count == 1 { "" } else { "s" }, length.trim_end())
    }

    /// The teams, and the actors in three parts.
    pub(super) fn overview(&self) -> [Table; 4] {
        let actors = || self.outcome.actors.iter().map(|actor| (actor.name.as_str(), &actor.figures));
        [
            of_figures(
                "Teams",
                self.outcome.teams.iter().map(|team| (team.name.as_str(), &team.figures)),
                0..4,
            ),
            of_figures("Actors", actors(), 0..5),
            of_figures("Waste", actors(), 5..7),
            of_figures("Rewards", actors(), 7..11),
        ]
    }
}

impl Report {
    fn is_varied(&self) -> bool {
        !self.axes.is_empty()
    }

    /// It names the changes, so that nobody takes the figures for those of the game as it is.
    pub(super) fn title(&self) -> String {
        match &self.changes[..] {
            [] => self.scenario.clone(),
            changes => format!("{}, with {}", self.scenario, changes.join(" and ")),
        }
    }

    /// The colours of the team whose metric it is, and of its first rival.
    pub(super) fn sides(&self) -> [usize; 2] {
        let (Some(case), team) = (self.cases.first(), self.team.unwrap_or(0)) else { return [0, 1] };
        let colours = Colours::of(&case.outcome).teams;
        [colours[team], colours[usize::from(team == 0)]]
    }

    /// What the changes do to the metric.
    pub(crate) fn difference<'a>(&self, case: &'a Case) -> Option<&'a Difference> {
        case.comparison.iter().flatten().find(|it| it.metric == self.metric)
    }

    /// Empty for a single case, whose comparison has more.
    pub(super) fn changes_by_case(&self) -> Table {
        let rows = self.cases.iter().filter(|_| self.cases.len() > 1).filter_map(|case| {
            let it = self.difference(case)?;
            let [baseline, changed] = [it.baseline, it.changed].map(|estimate| cell(estimate, self.is_rate));
            let verdict = word(if it.difference.excludes(0.0) { "yes" } else { "no" });
            Some(vec![word(case.title()), baseline, changed, signed(it.difference, self.is_rate), verdict])
        });
        let title = format!("{} with {}, on the same seeds", self.metric, self.changes.join(" and "));
        Table::new(title, &["", "baseline", "changed", "difference", "beyond noise"], 1, rows)
    }

    /// The metric of every case: at each skill, or for each stage of a search.
    pub(super) fn matrices(&self) -> Vec<Table> {
        let mut skills = self.skills.clone();
        skills.sort();
        let at_skill = |skill| {
            let of = |case: &Case| Some(case.by_skill.iter().find(|it| it.skill == skill)?.result);
            self.matrix(&format!(" of {skill} players"), of)
        };
        let all = match skills.len() {
            _ if self.is_optimised() => vec![
                self.matrix(" with the best build", |case| Some(case.outcome.result)),
                self.matrix(" with both sides at their best", |case| {
                    case.optimised.as_ref()?.both_at_their_best
                }),
            ],
            1 => vec![self.matrix("", |case| Some(case.outcome.result))],
            _ => skills.into_iter().map(at_skill).collect(),
        };
        all.into_iter().flatten().collect()
    }

    /// A square if two actors vary, and otherwise a list.
    fn matrix(&self, which: &str, of: impl Fn(&Case) -> Option<Estimate>) -> Option<Table> {
        self.cases.iter().find_map(&of)?;
        let result = |case: &Case| of(case).map_or(word(NOTHING), |it| cell(it, self.is_rate));
        let mean = |case: &Case| of(case).map_or(f64::NAN, |it| it.mean);
        if let [(rows, _), (columns, classes)] = &self.axes[..] {
            let means = self.cases.iter().map(mean);
            let (low, high) = means.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
            let (low, high) = if self.is_rate { (0.0, 1.0) } else { (low, high) };
            let heat = |case: &Case| {
                let heat = 2.0 * (mean(case) - low) / (high - low) - 1.0;
                Tone::Heat(heat, self.sides()[usize::from(heat < 0.0)])
            };
            let row = |cases: &[Case]| {
                let cells = cases.iter().map(|case| Cell { tone: heat(case), ..result(case) });
                let row = std::iter::once(word(&cases[0].classes[0])).chain(cells);
                row.chain(std::iter::repeat(word(NOTHING))).take(classes.len() + 1).collect()
            };
            let header: Vec<_> = std::iter::once("").chain(classes.iter().map(String::as_str)).collect();
            let title = format!("{}{which}, with {rows} in rows and {columns} in columns", self.metric);
            return (self.cases.len() > 1)
                .then(|| Table::new(title, &header, 1, self.cases.chunks(classes.len()).map(row)));
        }
        let rows = self.cases.iter().map(|case| vec![word(case.title()), result(case)]);
        (self.cases.len() > 1)
            .then(|| Table::new("By class", &["", &format!("{}{which}", self.metric)], 1, rows))
    }

    pub(super) fn verdicts(&self) -> Table {
        let rows = self.expectations.iter().map(|verdict| {
            let (text, tone) = match (verdict.met, verdict.clear) {
                (true, true) => ("met", Tone::Good),
                (true, false) => ("met, within noise", Tone::Doubtful),
                (false, true) => ("FAILED", Tone::Bad),
                (false, false) => ("FAILED, within noise", Tone::Bad),
            };
            let case = self.is_varied().then(|| word(verdict.classes.join(" v ")));
            let skill = (self.skills.len() > 1).then(|| word(verdict.skill));
            let rest = [word(&verdict.metric), word(verdict.wanted()), Cell { tone, ..word(text) }];
            case.into_iter()
                .chain(skill)
                .chain(rest)
                .chain([cell(verdict.measured, verdict.is_rate)])
                .collect()
        });
        let first = [self.is_varied().then_some("case"), (self.skills.len() > 1).then_some("skill")];
        let header =
            Vec::from_iter(first.into_iter().flatten().chain(["metric", "wanted", "verdict", "measured"]));
        Table::new("Expectations", &header, header.len() - 1, rows)
    }

    pub(super) fn comparison(&self, case: &Case) -> Table {
        let mut all: Vec<_> = case.comparison.iter().flatten().collect();
        all.retain(|it| it.metric == self.metric || it.difference.is_telling());
        all.sort_by_key(|it| it.metric != self.metric);
        let rows = all.into_iter().map(|it| {
            let relative = it.difference.times(1.0 / it.baseline.mean.abs());
            let relative = match it.is_rate || !relative.mean.is_finite() {
                true => word(NOTHING),
                false => {
                    let (mean, error) = (relative.mean * 100.0, relative.ci95 * 100.0);
                    Cell {
                        error: if error > 0.0 { format!("±{error:.2}") } else { String::new() },
                        ..word(format!("{mean:+.2}%"))
                    }
                }
            };
            let [baseline, changed] = [it.baseline, it.changed].map(|estimate| cell(estimate, it.is_rate));
            let verdict = if it.difference.excludes(0.0) { "yes" } else { "no" };
            vec![
                word(&it.metric),
                baseline,
                changed,
                signed(it.difference, it.is_rate),
                relative,
                word(verdict),
            ]
        });
        let header = ["", "baseline", "changed", "difference", "relative", "beyond noise"];
        Table::new(format!("With {}, on the same seeds", self.changes.join(" and ")), &header, 1, rows)
            .trimmed()
    }

    pub(super) fn curve(&self, title: &str, curve: &Curve) -> Table {
        let rows = curve.points.iter().map(|point| vec![word(point.value), cell(point.result, self.is_rate)]);
        Table::new(title, &[&curve.field, &self.metric], 0, rows)
    }

    pub(super) fn weights(&self, weights: &Weights) -> Table {
        let most = weights.stats.iter().map(|it| it.per_point.mean.abs()).fold(0.0, f64::max);
        let rows = weights.stats.iter().map(|weight| {
            let share = weight.per_point.mean.abs() / most;
            let relative = match share.is_nan() {
                true => word(NOTHING),
                false => {
                    Cell { tone: Tone::Share(share), ..word(format!("{:.2}", weight.per_point.mean / most)) }
                }
            };
            vec![word(&weight.stat), word(weight.step), signed(weight.per_point, self.is_rate), relative]
        });
        let header = ["", "added", &format!("{} a point", self.metric), "of the strongest"];
        Table::new(format!("Stat weights of {}", weights.actor), &header, 1, rows)
    }

    pub(super) fn answer(&self, solution: &Solution) -> String {
        let Solution { value, low, high, tried: Curve { field, points }, .. } = solution;
        let (Cell { text, error, .. }, goal) =
            (cell(solution.result, self.is_rate), figure(solution.goal, self.is_rate));
        let misses = |end: f64| points.iter().any(|it| it.value == end && it.result.excludes(solution.goal));
        let bounds = match (misses(*low), misses(*high)) {
            (true, true) => {
                format!("The true value for {goal} lies between {low} and {high}, which both clearly miss it")
            }
            (true, false) => format!("The true value for {goal} is above {low}, and may be above {high}"),
            (false, true) => format!("The true value for {goal} is below {high}, and may be below {low}"),
            (false, false) => format!("No value from {low} to {high} clearly misses {goal}"),
        };
        let advice =
            if solution.result.excludes(solution.goal) { "" } else { "; more iterations narrow that" };
        format!(
            "The answer is {field} = {value}, which makes {} {text} {error}. {bounds}{advice}.",
            self.metric
        )
    }

    pub(super) fn notables(&self, case: &Case) -> Table {
        let rows = case.outcome.notable.iter().map(|it| {
            vec![
                word(it.rank),
                word(figure(it.value, self.is_rate)),
                word(format!("{:.1}", it.seconds)),
                word(it.seed),
            ]
        });
        Table::new(
            "Iterations, to play again with --only SEED",
            &["", &self.metric, "seconds", "seed"],
            1,
            rows,
        )
    }

    /// What the reader must know before trusting the figures.
    pub(super) fn cautions(&self) -> impl Iterator<Item = &str> {
        let interrupted = self.interrupted.then_some("it was interrupted, so these are the figures so far");
        interrupted.into_iter().chain(self.warnings.iter().map(String::as_str))
    }
}
