//! What a population will have done, beside what a live realm has.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use throng_tactics::Skill;

use super::{
    Flow, Key, VERSION,
    csv::{self, Sheet},
    html,
    tables::{Cell, NOTHING, Table, Tone, cell, figure, word},
    text,
};
use crate::statistics::Estimate;

/// A live figure is marked if it is outside the forecast's interval and off by more than this factor.
const TOLERANCE: f64 = 1.25;
/// And only if it, or what was expected, rests on so many events.
const EVENTS: f64 = 10.0;

/// The figures of a forecast. It serialises as the JSON of `throng balance`.
#[derive(Serialize)]
pub struct ForecastReport {
    #[serde(serialize_with = "version", rename = "version")]
    pub(crate) format: (),
    pub(crate) scenario: String,
    #[serde(skip)]
    pub(crate) description: String,
    pub(crate) changes: Vec<String>,
    pub(crate) seed: u64,
    pub(crate) iterations: u64,
    pub(crate) players: u64,
    pub(crate) weeks: u32,
    /// Of the fights that measured the rates.
    pub(crate) simulated_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) live: Option<Witnessed>,
    pub(crate) figures: Vec<Figure>,
    pub(crate) warnings: Vec<String>,
}

fn version<S: Serializer>((): &(), serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(VERSION)
}

#[derive(Serialize)]
pub(crate) struct Witnessed {
    pub(crate) recordings: usize,
    pub(crate) hours: f64,
    pub(crate) ledger_coverage: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct Figure {
    #[serde(flatten)]
    pub(crate) key: Key,
    pub(crate) predicted: Estimate,
    pub(crate) by_skill: BTreeMap<Skill, Estimate>,
    pub(crate) by_class: BTreeMap<String, Estimate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) live: Option<Estimate>,
}

impl Figure {
    /// The time to a drop that was seldom seen has no upper end.
    fn cell(&self, estimate: &Estimate) -> Cell {
        match cell(*estimate, self.key.is_share()) {
            open if estimate.high.is_nan() && estimate.low > 0.0 => {
                Cell { error: format!("(over {})", figure(estimate.low, false)), ..open }
            }
            whole => whole,
        }
    }

    /// The live figure, and how far it is from the prediction.
    fn against_live(&self, hours: f64) -> [Cell; 2] {
        let Some(live) = self.live.filter(|it| !it.mean.is_nan()) else {
            return [word(NOTHING), word(NOTHING)];
        };
        let (predicted, ratio) = (self.predicted, live.mean / self.predicted.mean);
        let expected = if matches!(self.key, Key::Level(_) | Key::Drops(_)) {
            0.0
        } else {
            predicted.mean.abs() * hours
        };
        let is_off = !(1.0 / TOLERANCE..=TOLERANCE).contains(&ratio)
            && (predicted.excludes(live.mean) || predicted.ci95.is_nan());
        let is_known = expected.max(live.n as f64) >= EVENTS;
        let ratio = match () {
            _ if live.mean == 0.0 && predicted.mean == 0.0 => NOTHING.to_owned(),
            _ if ratio.is_finite() => format!("{:.2}x", ratio + 0.0),
            _ => "not in the model".to_owned(),
        };
        let is_marked = is_off && is_known;
        let gap = Cell {
            tone: if is_marked { Tone::Bad } else { Tone::Plain },
            error: if is_marked { "!".into() } else { String::new() },
            text: ratio,
        };
        [word(figure(live.mean, false)), gap]
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl ForecastReport {
    fn title(&self) -> String {
        if self.changes.is_empty() {
            self.scenario.clone()
        } else {
            format!("{}, with {}", self.scenario, self.changes.join(" and "))
        }
    }

    fn summary(&self) -> Vec<String> {
        let Self { players, weeks, iterations, seed, .. } = self;
        let mut lines = vec![format!(
            "{} for {}, in {}, seed {seed}.",
            counted(*players, "player"),
            counted((*weeks).into(), "week"),
            counted(*iterations, "iteration")
        )];
        lines.extend(self.live.iter().map(|Witnessed { recordings, hours, ledger_coverage }| {
            let ledger = ledger_coverage.filter(|it| it.is_finite());
            let ledger = ledger
                .map(|it| format!(", which hold {} of the ledger's rewards for kills", figure(it, true)));
            let (hours, ledger) = (figure(*hours, false), ledger.unwrap_or_default());
            format!(
                "Live: {hours} hours of play in {}{ledger}. A ! marks where the model is clearly wrong.",
                counted(*recordings as u64, "recording")
            )
        }));
        lines
    }

    fn tables(&self) -> Vec<Table> {
        let mut tables = Vec::<Table>::new();
        let mut add = |title: String, header: &[&str], row: Vec<Cell>| match tables
            .iter_mut()
            .find(|it| it.title == title)
        {
            Some(table) => table.rows.push(row),
            None => tables.push(Table::new(title, header, 1, [row])),
        };
        let mut figures = Vec::from_iter(&self.figures);
        // Sources from the largest, and then sinks.
        for run in figures.chunk_by_mut(|a, b| matches!((&a.key, &b.key), (Key::Flow(a, Flow::Reason(_)), Key::Flow(b, Flow::Reason(_))) if a == b)) {
            run.sort_by(|a, b| b.predicted.mean.total_cmp(&a.predicted.mean));
        }
        for figure in figures {
            let ((title, name), shown) = (figure.key.place(), |it: &Estimate| figure.cell(it));
            let (mut header, mut row) = (vec!["", "predicted"], vec![word(&name), shown(&figure.predicted)]);
            if let Some(live) = &self.live {
                header.extend(["live", "live / predicted"]);
                row.extend(figure.against_live(live.hours));
            }
            header.extend(figure.by_skill.keys().map(|skill| skill.name()));
            row.extend(figure.by_skill.values().map(shown));
            add(title.clone(), &header, row);
            if matches!(figure.key, Key::Level(_)) && figure.by_class.len() > 1 {
                let header =
                    Vec::from_iter([""].into_iter().chain(figure.by_class.keys().map(String::as_str)));
                add(
                    format!("{title}, by class"),
                    &header,
                    [word(name)].into_iter().chain(figure.by_class.values().map(shown)).collect(),
                );
            }
        }
        tables.into_iter().map(Table::trimmed).filter(|table| table.header.len() > 1).collect()
    }

    /// Tables for a terminal.
    pub fn text(&self) -> String {
        let (mut out, mut lines) = (String::new(), self.summary());
        lines[0].push_str(" Each ± is half of a 95% interval.");
        [self.title()].iter().chain(&lines).for_each(|line| text::line(&mut out, line));
        self.tables().iter().for_each(|table| text::table(&mut out, table));
        out.extend((!self.warnings.is_empty()).then_some('\n'));
        self.warnings.iter().for_each(|warning| text::line(&mut out, &format!("Note: {warning}.")));
        out
    }

    /// One page that needs no other file.
    pub fn html(&self) -> String {
        let paragraphs = [self.description.clone()].into_iter().chain(self.summary());
        let paragraphs: String = paragraphs.map(|text| format!("<p>{}</p>", html::escape(&text))).collect();
        let mut body = format!("<header><h1>{}</h1>{paragraphs}</header>\n", html::escape(&self.title()));
        body.extend(
            self.warnings
                .iter()
                .map(|warning| format!("<p class='caution'>Note: {}.</p>\n", html::escape(warning))),
        );
        body.push_str(&html::grid("cards wide", self.tables().iter().map(html::table)));
        html::page(
            &self.title(),
            &body,
            &format!("The rates are from {:.0} simulated seconds.", self.simulated_seconds),
        )
    }

    /// Every figure, in a row of its own. The case is `predicted`, `live`, `skill NAME` or `class NAME`.
    pub fn csv(&self) -> String {
        let mut sheet = Sheet { out: csv::HEADER.to_owned(), case: String::new() };
        for figure in &self.figures {
            let [section, subject, item, metric] = figure.key.names();
            let skills = figure.by_skill.iter().map(|(skill, it)| (format!("skill {skill}"), *it));
            let classes = figure.by_class.iter().map(|(class, it)| (format!("class {class}"), *it));
            let live = figure.live.map(|it| ("live".to_owned(), it));
            for (case, estimate) in [("predicted".to_owned(), figure.predicted)]
                .into_iter()
                .chain(live)
                .chain(skills)
                .chain(classes)
            {
                sheet.case = case;
                sheet.row([&section, &subject, &csv::text(&item), &metric], estimate, None);
            }
        }
        sheet.out
    }
}
