//! The report as one long table, with a row for each figure.

use super::{Case, Curve, Figures, Report, VERSION};
use crate::statistics::Estimate;

pub(super) const HEADER: &str = "version,case,section,subject,item,metric,mean,ci95,low,high,n,met\n";

/// A spreadsheet would run a cell that begins like a formula.
pub(super) fn text(value: &str) -> String {
    let guard = if value.trim_start().starts_with(['=', '+', '-', '@']) || value.starts_with(['\t', '\r']) {
        "'"
    } else {
        ""
    };
    match value.contains([',', ';', '"', '\n', '\r', '\t']) {
        true => format!("\"{guard}{}\"", value.replace('"', "\"\"")),
        false => format!("{guard}{value}"),
    }
}

pub(super) struct Sheet {
    pub(super) out: String,
    pub(super) case: String,
}

impl Sheet {
    /// `item` is a cell already, since it may be a number.
    pub(super) fn row(
        &mut self,
        [section, subject, item, metric]: [&str; 4],
        estimate: Estimate,
        met: Option<bool>,
    ) {
        let Estimate { mean, ci95, low, high, n } = estimate;
        let numbers = [mean, ci95, low, high]
            .map(|it| if it.is_nan() { String::new() } else { it.to_string() })
            .join(",");
        let [case, subject, metric] = [&self.case, subject, metric].map(text);
        let met = met.map_or("", |met| if met { "1" } else { "0" });
        self.out
            .push_str(&format!("{VERSION},{case},{section},{subject},{item},{metric},{numbers},{n},{met}\n"));
    }

    fn figures(&mut self, section: &str, subject: &str, figures: &Figures) {
        for (metric, estimate) in figures.0.iter().filter(|it| it.1.n > 0) {
            self.row([section, subject, "", metric.name], *estimate, None);
        }
    }

    fn curve(&mut self, section: &str, metric: &str, curve: &Curve) {
        for point in &curve.points {
            self.row([section, &curve.field, &point.value.to_string(), metric], point.result, None);
        }
    }

    fn case(&mut self, case: &Case, metric: &str) {
        self.case = case.title();
        self.figures("fight", "", &case.outcome.figures);
        case.outcome.teams.iter().for_each(|team| self.figures("team", &team.name, &team.figures));
        for actor in &case.outcome.actors {
            self.figures("actor", &actor.name, &actor.figures);
            for spell in &actor.spells {
                let names = ["dps", "hps", "casts", "hits", "critical_rate", "refused"];
                let all = [spell.dps, spell.hps, spell.casts, spell.hits, spell.critical_rate, spell.refused];
                for (name, estimate) in names.into_iter().zip(all).filter(|it| it.1.n > 0) {
                    self.row(["spell", &actor.name, &text(&spell.name), name], estimate, None);
                }
            }
            for buff in &actor.buffs {
                self.row(["buff", &actor.name, &text(&buff.name), "uptime"], buff.uptime, None);
            }
        }
        for outcome in &case.by_skill {
            for (name, figures) in super::skills::owners(outcome) {
                for (metric, estimate) in figures.0.iter().filter(|it| it.1.n > 0) {
                    self.row(["skill", name, outcome.skill.name(), metric.name], *estimate, None);
                }
            }
        }
        if let Some(found) = &case.optimised {
            for rival in &found.runners_up {
                self.row(["build", &rival.build.against(&found.build), "", metric], rival.result, None);
            }
            self.row(
                ["best_build", &found.class, &text(found.build.toml().trim_end()), metric],
                found.best,
                None,
            );
            for it in &found.choices {
                let standing = format!("{:?} {}", it.standing, it.kind).to_lowercase();
                self.row(["choice", &standing, &text(&it.name), metric], it.worth, None);
            }
            found
                .both_at_their_best
                .iter()
                .for_each(|&it| self.row(["both_at_their_best", "", "", metric], it, None));
        }
        for it in &case.outcome.notable {
            let alone = Estimate { mean: it.value, ci95: f64::NAN, low: f64::NAN, high: f64::NAN, n: 1 };
            self.row(["iteration", it.rank, &it.seed.to_string(), metric], alone, None);
        }
        for it in case.comparison.iter().flatten() {
            for (side, estimate) in
                [("baseline", it.baseline), ("changed", it.changed), ("difference", it.difference)]
            {
                self.row(["comparison", side, "", &it.metric], estimate, None);
            }
        }
        case.sweep.iter().for_each(|curve| self.curve("sweep", metric, curve));
        for (actor, weight) in case.weights.iter().flat_map(|all| all.stats.iter().map(|it| (&all.actor, it)))
        {
            self.row(["weight", actor, &text(&weight.stat), metric], weight.per_point, None);
        }
        if let Some(solution) = &case.solution {
            self.curve("tried", metric, &solution.tried);
            self.row(
                ["solution", &solution.tried.field, &solution.value.to_string(), metric],
                solution.result,
                None,
            );
        }
    }
}

impl Report {
    /// Every figure, in a row of its own.
    pub fn csv(&self) -> String {
        let mut sheet = Sheet { out: HEADER.to_owned(), case: String::new() };
        self.cases.iter().for_each(|case| sheet.case(case, &self.metric));
        for verdict in &self.expectations {
            sheet.case = verdict.classes.join(" v ");
            sheet.row(
                ["expectation", verdict.skill.name(), &text(&verdict.wanted()), &verdict.metric],
                verdict.measured,
                Some(verdict.met),
            );
        }
        sheet.out
    }
}
