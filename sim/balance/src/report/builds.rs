//! What `--optimise` found.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{
    Report,
    tables::{Cell, Table, Tone, cell, signed, word},
};
use crate::{role::Build, statistics::Estimate};

/// Its estimates are from seeds that the search never saw.
#[derive(Serialize)]
pub(crate) struct Optimised {
    #[serde(skip)]
    pub(crate) class: String,
    pub(crate) best: Estimate,
    pub(crate) baseline: Estimate,
    pub(crate) gain: Estimate,
    pub(crate) build: Build,
    pub(crate) runners_up: Vec<Rival>,
    pub(crate) choices: Vec<Choice>,
    pub(crate) search: Searched,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) both_at_their_best: Option<Estimate>,
}

#[derive(Serialize)]
pub(crate) struct Searched {
    pub(crate) builds: usize,
    pub(crate) fights: u64,
    pub(crate) converged: bool,
}

#[derive(Serialize)]
pub(crate) struct Rival {
    pub(crate) build: Build,
    pub(crate) result: Estimate,
    pub(crate) against_best: Estimate,
}

#[derive(Serialize)]
pub(crate) struct Choice {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) standing: Standing,
    /// Against an empty slot; or of each point, against leaving it unspent.
    pub(crate) worth: Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Overpowered,
    Best,
    Close,
    Outclassed,
    Useless,
}

impl Standing {
    fn cell(self) -> Cell {
        let (text, tone) = match self {
            Self::Overpowered => ("OVERPOWERED", Tone::Bad),
            Self::Best => ("in the best build", Tone::Good),
            Self::Close => ("within noise of the best", Tone::Plain),
            Self::Outclassed => ("outclassed", Tone::Doubtful),
            Self::Useless => ("no better than nothing", Tone::Doubtful),
        };
        Cell { tone, ..word(text) }
    }
}

#[derive(Serialize)]
pub(crate) struct Counter {
    pub(crate) class: String,
    pub(crate) countered_by: String,
    pub(crate) win_rate: Estimate,
}

/// A choice that is outclassed or useless in every case of its class.
#[derive(Serialize)]
pub(super) struct Avoided<'a> {
    class: &'a str,
    kind: &'a str,
    name: &'a str,
    standing: Standing,
}

impl Serialize for Build {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Line<'a> {
            spell: &'a str,
            on: String,
            when: Option<String>,
        }

        #[derive(Serialize)]
        struct Layout<'a> {
            talents: BTreeMap<&'a str, u8>,
            gear: &'a [String],
            priorities: Vec<Line<'a>>,
            toml: String,
        }

        Layout {
            talents: self.talents.iter().map(|(name, ranks)| (name.as_str(), *ranks)).collect(),
            gear: &self.gear,
            priorities: self
                .priorities
                .iter()
                .map(|it| Line { spell: &it.spell, on: it.on.to_string(), when: it.when() })
                .collect(),
            toml: self.toml(),
        }
        .serialize(serializer)
    }
}

impl Build {
    /// How it differs from another, in a line.
    pub(super) fn against(&self, other: &Self) -> String {
        let parts = |build: &Self| {
            let talents = build.talents.iter().map(|(name, ranks)| format!("{name} {ranks}"));
            let line = |it: &throng_schema::priority::Priority| {
                it.when().map_or(it.spell.clone(), |when| format!("{} when {when}", it.spell))
            };
            Vec::from_iter(talents.chain(build.gear.iter().cloned()).chain(build.priorities.iter().map(line)))
        };
        let (own, others) = (parts(self), parts(other));
        let only = |these: &[String], those: &[String]| {
            Vec::from_iter(these.iter().filter(|it| !those.contains(it)).cloned()).join(", ")
        };
        let mut words = match (only(&own, &others), only(&others, &own)) {
            (gained, lost) if gained.is_empty() && lost.is_empty() => Vec::new(),
            (gained, lost) if lost.is_empty() => vec![format!("with {gained}")],
            (gained, lost) if gained.is_empty() => vec![format!("without {lost}")],
            (gained, lost) => vec![format!("{gained} in place of {lost}")],
        };
        let order = |these: &'_ Self, those: &Self| {
            let shared = these
                .priorities
                .iter()
                .filter(|line| those.priorities.iter().any(|it| it.spell == line.spell));
            Vec::from_iter(shared.map(|line| line.spell.clone()))
        };
        if order(self, other) != order(other, self) {
            words.push(format!(
                "in the order {}",
                Vec::from_iter(self.priorities.iter().map(|it| &*it.spell)).join(", ")
            ));
        }
        words.join("; ")
    }
}

impl Optimised {
    pub(super) fn headline(&self) -> String {
        let Searched { builds, fights, .. } = self.search;
        format!("The best of {builds} builds for the {}, after {fights} fights", self.class)
    }
}

impl Report {
    pub(super) fn is_optimised(&self) -> bool {
        self.cases.iter().any(|case| case.optimised.is_some())
    }

    pub(super) fn builds_tables(&self, found: &Optimised) -> [Table; 2] {
        let row = |name: &str, result, against: Option<Estimate>| {
            vec![
                word(name),
                cell(result, self.is_rate),
                against.map_or(word(""), |it| signed(it, self.is_rate)),
            ]
        };
        let rivals = found
            .runners_up
            .iter()
            .map(|it| row(&it.build.against(&found.build), it.result, Some(it.against_best)));
        let baseline = row("the scenario's own", found.baseline, Some(found.gain.times(-1.0)));
        let builds = [row("the best", found.best, None)].into_iter().chain(rivals).chain([baseline]);
        let mut choices = Vec::from_iter(&found.choices);
        choices.sort_by_key(|choice| (choice.kind != "talent", choice.standing));
        let choices = choices.iter().map(|it| {
            vec![word(it.kind), word(&it.name), it.standing.cell(), signed(it.worth, self.is_rate)]
        });
        [
            Table::new("Builds, on fresh seeds", &["", &self.metric, "against the best"], 1, builds),
            Table::new("What an item, or a point in a talent, adds", &["", "", "", &self.metric], 3, choices),
        ]
    }

    pub(super) fn avoided(&self) -> Vec<Avoided<'_>> {
        let mut best = BTreeMap::new();
        for found in self.cases.iter().filter_map(|case| case.optimised.as_ref()) {
            for choice in &found.choices {
                let known = best
                    .entry((found.class.as_str(), choice.kind, choice.name.as_str()))
                    .or_insert(choice.standing);
                *known = choice.standing.min(*known);
            }
        }
        let poor = best.into_iter().filter(|it| it.1 >= Standing::Outclassed);
        poor.map(|((class, kind, name), standing)| Avoided { class, kind, name, standing }).collect()
    }

    /// Over all cases.
    pub(super) fn conclusions(&self) -> [Table; 2] {
        let avoided = self.avoided();
        let avoided =
            avoided.iter().map(|it| vec![word(it.class), word(it.kind), word(it.name), it.standing.cell()]);
        let counters = self
            .counters
            .iter()
            .map(|it| vec![word(&it.class), word(&it.countered_by), cell(it.win_rate, true)]);
        [
            Table::new("Choices that nobody should take", &["", "", "", ""], 4, avoided),
            Table::new("Counters", &["class", "is countered by", "and wins"], 2, counters),
        ]
    }
}
