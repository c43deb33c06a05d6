//! The report for a terminal.

use super::{
    Case, Report,
    tables::{Cell, Table},
};
use crate::error::printable;

fn width(text: &str) -> usize {
    text.chars().count()
}

pub(super) fn line(out: &mut String, text: &str) {
    out.extend([printable(text).trim_end(), "\n"]);
}

pub(super) fn table(out: &mut String, table: &Table) {
    if table.rows.is_empty() {
        return;
    }
    let widest =
        |column: usize, part: fn(&Cell) -> &str| table.rows.iter().map(|row| width(part(&row[column]))).max();
    let mut lines = vec![String::new(); table.rows.len() + 1];
    for (column, title) in table.header.iter().enumerate() {
        // Means line up under each other, and so do their intervals.
        let errors = widest(column, |cell| &cell.error).filter(|&it| it > 0).map_or(0, |it| it + 1);
        let whole = width(title).max(widest(column, |cell| &cell.text).unwrap_or(0) + errors);
        let cells = table.rows.iter().map(|row| {
            let Cell { text, error, .. } = &row[column];
            format!("{text}{:<errors$}", if error.is_empty() { String::new() } else { format!(" {error}") })
        });
        for (line, text) in lines.iter_mut().zip(std::iter::once(title.clone()).chain(cells)) {
            line.push_str(&if column < table.labels {
                format!("  {text:<whole$}")
            } else {
                format!("  {text:>whole$}")
            });
        }
    }
    line(out, "");
    line(out, &table.title);
    lines.iter().filter(|text| !text.trim().is_empty()).for_each(|text| line(out, text));
}

impl Report {
    /// Tables for a terminal. Of a matrix it leaves out each case's details.
    pub fn text(&self) -> String {
        let mut out = String::new();
        line(&mut out, &self.title());
        let size = match &self.cases[..] {
            [case] => case.summary(),
            cases => format!("{} cases", cases.len()),
        };
        line(
            &mut out,
            &format!(
                "{size}, {} players, seed {}. Each ± is half of a 95% interval.",
                self.skills[0], self.seed
            ),
        );
        self.cases.iter().for_each(|case| self.case_text(&mut out, case));
        self.matrices().iter().chain(&self.conclusions()).for_each(|part| table(&mut out, part));
        table(&mut out, &self.changes_by_case());
        table(&mut out, &self.verdicts());
        for (index, caution) in self.cautions().enumerate() {
            out.extend((index == 0).then_some('\n'));
            line(&mut out, &format!("Note: {caution}."));
        }
        out
    }

    fn case_text(&self, whole: &mut String, case: &Case) {
        let (mut out, is_alone) = (String::new(), self.cases.len() == 1);
        if let Some(found) = &case.optimised {
            ["", &format!("{}:", found.headline())].iter().for_each(|text| line(&mut out, text));
            found.build.toml().lines().for_each(|text| line(&mut out, &format!("  {text}")));
            self.builds_tables(found).iter().for_each(|part| table(&mut out, part));
        }
        if is_alone || self.axes.len() == 1 {
            case.overview().iter().chain([&case.skills_table()]).for_each(|part| table(&mut out, part));
        }
        if is_alone {
            for actor in &case.outcome.actors {
                table(&mut out, &actor.spells_table());
                table(&mut out, &actor.buffs_table());
            }
            table(&mut out, &self.notables(case));
            table(&mut out, &self.comparison(case));
        }
        case.sweep.iter().for_each(|curve| table(&mut out, &self.curve("Sweep", curve)));
        case.weights.iter().for_each(|weights| table(&mut out, &self.weights(weights)));
        if let Some(solution) = &case.solution {
            table(&mut out, &self.curve("Values tried", &solution.tried));
            line(&mut out, "");
            line(&mut out, &self.answer(solution));
        }
        if !out.is_empty() && !case.classes.is_empty() {
            line(whole, "");
            line(whole, &format!("== {}: {}", case.title(), case.summary()));
        }
        whole.push_str(&out);
    }
}
