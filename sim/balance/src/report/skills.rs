//! Each figure across skill.

use super::{
    Case, Figures, Outcome,
    tables::{Table, cell, sparse, word},
};

/// Each with the name that a scenario has for it, and only those of listed actors, which every skill has.
pub(super) fn owners(outcome: &Outcome) -> impl Iterator<Item = (&str, &Figures)> {
    let teams = outcome.teams.iter().map(|team| (team.name.as_str(), &team.figures));
    let actors = outcome.actors.iter().filter(|it| it.listed).map(|it| (it.name.as_str(), &it.figures));
    [("", &outcome.figures)].into_iter().chain(teams).chain(actors)
}

impl Case {
    pub(super) fn skills_table(&self) -> Table {
        let columns = Vec::from_iter(self.by_skill.iter().map(|outcome| {
            Vec::from_iter(
                owners(outcome)
                    .flat_map(|(name, figures)| figures.0.iter().map(move |it| (name, it.0, it.1))),
            )
        }));
        let row = |index: usize| {
            let (name, metric, _) = columns[0][index];
            let estimates = columns.iter().map(|column| column[index].2);
            let cells =
                estimates.clone().map(|it| if metric.is_rate { cell(it, true) } else { sparse(it, false) });
            estimates.clone().any(|it| it.is_telling()).then(|| {
                [word(format!("{name}{}{}", if name.is_empty() { "" } else { "." }, metric.name))]
                    .into_iter()
                    .chain(cells)
                    .collect()
            })
        };
        let header = Vec::from_iter([""].into_iter().chain(self.by_skill.iter().map(|it| it.skill.name())));
        Table::new("By skill", &header, 1, (0..columns.first().map_or(0, Vec::len)).filter_map(row))
    }
}
