//! The figures that every iteration gives, as one row of numbers, and their names.

use crate::{Scenario, error::hint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Metric {
    pub(crate) name: &'static str,
    /// For people.
    pub(crate) title: &'static str,
    /// A share of the iterations.
    pub(crate) is_rate: bool,
    /// More of it is worse for the one whose it is.
    pub(crate) is_bad: bool,
}

const fn good(name: &'static str, title: &'static str) -> Metric {
    Metric { name, title, is_rate: false, is_bad: false }
}

const fn bad(name: &'static str, title: &'static str) -> Metric {
    Metric { is_bad: true, ..good(name, title) }
}

pub(crate) const FIGHT: [Metric; 2] =
    [bad("seconds", "seconds"), Metric { is_rate: true, ..bad("timeout_rate", "timed out") }];

pub(crate) const TEAM: [Metric; 4] = [
    Metric { is_rate: true, ..good("win_rate", "win rate") },
    bad("time_to_kill", "seconds to kill"),
    good("total_dps", "damage/s"),
    bad("total_deaths", "deaths"),
];

pub(crate) const ACTOR: [Metric; 11] = [
    good("dps", "damage/s"),
    good("hps", "healing/s"),
    bad("damage_taken", "taken/s"),
    bad("deaths", "deaths"),
    good("absorbed", "absorbed/s"),
    bad("overhealing", "overhealing/s"),
    bad("wasted_mana", "wasted mana/s"),
    good("kills_per_hour", "kills/h"),
    good("experience_per_hour", "experience/h"),
    good("gold_per_hour", "gold/h"),
    good("items_per_hour", "items/h"),
];

/// The place of the fight's length in a row.
pub(crate) const SECONDS: usize = 0;
pub(crate) const TIMEOUT_RATE: usize = 1;

#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// As a scenario writes it: `mage.dps`.
    pub(crate) name: String,
    pub(crate) metric: Metric,
    pub(crate) team: Option<usize>,
    pub(crate) actor: Option<usize>,
}

/// A row holds the fight's figures, then each team's, then each actor's. One that does not apply is NaN.
#[derive(Clone)]
pub(crate) struct Columns(pub(crate) Vec<Column>);

impl Columns {
    pub(crate) fn of(scenario: &Scenario) -> Self {
        let column = |owner: &str, metric: Metric, team, actor| Column {
            name: format!("{owner}.{}", metric.name),
            metric,
            team: Some(team),
            actor,
        };
        let mut all = Vec::from(FIGHT.map(|metric| Column {
            name: metric.name.into(),
            metric,
            team: None,
            actor: None,
        }));
        for (team, name) in scenario.teams.iter().enumerate() {
            all.extend(TEAM.map(|metric| column(name, metric, team, None)));
        }
        for (index, actor) in scenario.actors.iter().enumerate() {
            all.extend(ACTOR.map(|metric| column(&actor.name, metric, actor.team, Some(index))));
        }
        Self(all)
    }

    /// The place of a team's first figure, its win rate.
    pub(crate) fn team(index: usize) -> usize {
        FIGHT.len() + index * TEAM.len()
    }

    /// The place of an actor's first figure, its damage a second.
    pub(crate) fn actor(scenario: &Scenario, index: usize) -> usize {
        Self::team(scenario.teams.len()) + index * ACTOR.len()
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.0.iter().position(|column| column.name == name).ok_or_else(|| {
            let list = |metrics: &[Metric]| metrics.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
            let mut help = hint(name, self.0.iter().map(|column| column.name.as_str()));
            if help.is_empty() {
                let (fight, team, actor) = (list(&FIGHT), list(&TEAM), list(&ACTOR));
                help = format!(
                    "; there are {fight}; after TEAM and a dot, {team}; after ACTOR and a dot, {actor}"
                );
            }
            format!("there is no metric called `{name}`{help}")
        })
    }
}
