//! The report as one page, which has no script and fetches nothing.

use super::{
    ActorReport, Case, Curve, Report,
    chart::{self, Series},
    colours::{Colours, GREY},
    tables::{self, Cell, Table, Tone},
};

const STYLE: &str = include_str!("style.css");

/// For text, and for attributes in either kind of quotes.
pub(super) fn escape(text: &str) -> String {
    let replacements = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    replacements.iter().fold(text.to_owned(), |text, (letter, entity)| text.replace(*letter, entity))
}

fn value(Cell { text, error, .. }: &Cell) -> String {
    if error.is_empty() { escape(text) } else { format!("{} <small>{}</small>", escape(text), escape(error)) }
}

pub(super) fn card(title: &str, class: &str, body: &str) -> String {
    format!("<section class='card {class}'><h3>{}</h3>{body}</section>\n", escape(title))
}

pub(super) fn grid(class: &str, cards: impl IntoIterator<Item = String>) -> String {
    let cards: String = cards.into_iter().collect();
    if cards.is_empty() { cards } else { format!("<div class='{class}'>{cards}</div>\n") }
}

pub(super) fn table(table: &Table) -> String {
    let side = |column: usize| if column < table.labels { "word" } else { "number" };
    let heading =
        |(column, title): (usize, &String)| format!("<th class='{}'>{}</th>", side(column), escape(title));
    let cell = |(column, cell): (usize, &Cell)| {
        let (class, amount) = match cell.tone {
            Tone::Plain => ("", None),
            Tone::Good => ("good", None),
            Tone::Doubtful => ("doubtful", None),
            Tone::Bad => ("bad", None),
            Tone::Strong => ("strong", None),
            Tone::Share(share) => ("share", Some(share)),
            Tone::Heat(heat, _) => ("heat", Some(heat.abs())),
        };
        let style =
            amount.filter(|it| it.is_finite()).map(|it| format!(" style='--amount:{:.0}%'", it * 100.0));
        let colour =
            if let Tone::Heat(_, colour) = cell.tone { format!(" c{colour}") } else { String::new() };
        format!(
            "<td class='{} {class}{colour}'{}>{}</td>",
            side(column),
            style.unwrap_or_default(),
            value(cell)
        )
    };
    let row =
        |cells: &Vec<Cell>| format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>());
    let (header, rows): (String, String) =
        (table.header.iter().enumerate().map(heading).collect(), table.rows.iter().map(row).collect());
    let body = format!(
        "<div class='scroll'><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>"
    );
    if table.rows.is_empty() { String::new() } else { card(&table.title, "", &body) }
}

fn timelines(case: &Case) -> [String; 2] {
    let colours = Colours::of(&case.outcome);
    let series = |is_health: bool| {
        let line = |(index, actor): (usize, &'_ ActorReport)| {
            let (timeline, start) = (&actor.timeline, is_health.then_some((0.0, 100.0)));
            // Health is as a period ends, and damage is its mean.
            let (values, lag) = if is_health { (&timeline.health, 1.0) } else { (&timeline.dps, 0.5) };
            let points =
                (0..).zip(values).map(|(place, &value)| ((f64::from(place) + lag) * timeline.period, value));
            let points: Vec<_> = start.into_iter().chain(points).collect();
            let rest = if is_health { 100.0 } else { 0.0 };
            points.iter().any(|it| (it.1 - rest).abs() > 0.05).then_some((index, points))
        };
        let lines = case.outcome.actors.iter().enumerate().filter_map(line);
        let named = |(index, points): (usize, _)| Series {
            name: &case.outcome.actors[index].name,
            colour: colours.actors[index],
            points,
        };
        lines.map(named).collect::<Vec<_>>()
    };
    let charts = [
        ("Mean damage a second, in the fights still going on", series(false), ""),
        ("Mean health", series(true), "%"),
    ];
    charts.map(
        |(title, all, suffix)| {
            if all.is_empty() { String::new() } else { card(title, "", &chart::timeline(&all, suffix)) }
        },
    )
}

pub(super) fn page(title: &str, body: &str, footer: &str) -> String {
    format!(
        "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\
         <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>{}</title><style>\n{STYLE}</style></head><body>\n{body}\
         <footer>Each ± is half of a 95% interval. {}</footer></body></html>\n",
        escape(title),
        escape(footer)
    )
}

impl Report {
    /// One page that needs no other file.
    pub fn html(&self) -> String {
        let (title, description) = (escape(&self.title()), escape(&self.description));
        let mut body = format!("<header><h1>{title}</h1><p>{description}</p>{}</header>\n", self.headline());
        body.extend(
            self.cautions().map(|caution| format!("<p class='caution'>Note: {}.</p>\n", escape(caution))),
        );
        body.push_str(&grid(
            "cards wide",
            self.matrices()
                .iter()
                .chain(&self.conclusions())
                .chain([&self.changes_by_case(), &self.verdicts()])
                .map(table),
        ));
        for case in &self.cases {
            let (name, summary, details) = (escape(&case.title()), case.summary(), self.case_html(case));
            let result = value(&tables::cell(case.outcome.result, self.is_rate));
            body.push_str(&match self.cases.len() {
                1 => details,
                _ => format!("<details><summary><b>{name}</b><span>{result}</span><small>{summary}</small></summary>{details}</details>\n"),
            });
        }
        let (skill, seed, seconds) = (self.skills[0], self.seed, self.total.simulated_seconds);
        page(
            &self.title(),
            &body,
            &format!(
                "The figures are of {skill} players. Seed {seed}; {seconds:.0} simulated seconds in all."
            ),
        )
    }

    fn headline(&self) -> String {
        let fact = |class: &str, value: &str, label: &str| {
            format!("<div class='{class}'><b>{value}</b>{}</div>", escape(label))
        };
        let mut facts = match &self.cases[..] {
            [case] => {
                let [result, seconds] =
                    [(case.outcome.result, self.is_rate), (case.outcome.figures.0[0].1, false)]
                        .map(|(estimate, is_rate)| value(&tables::cell(estimate, is_rate)));
                let named = if case.classes.is_empty() {
                    self.metric.clone()
                } else {
                    format!("{}, {}", self.metric, case.title())
                };
                let count = case.outcome.iterations.to_string();
                let change = self.difference(case).map(|it| {
                    let baseline = tables::cell(it.baseline, self.is_rate).text;
                    fact(
                        "",
                        &value(&tables::signed(it.difference, self.is_rate)),
                        &format!("from {baseline} unchanged"),
                    )
                });
                let rest = [fact("", &seconds, "seconds a fight"), fact("", &count, "iterations")];
                [fact("", &result, &named)].into_iter().chain(change).chain(rest).collect()
            }
            cases => {
                let count: u64 = cases.iter().map(|case| case.outcome.iterations).sum();
                vec![fact("", &cases.len().to_string(), "cases"), fact("", &count.to_string(), "iterations")]
            }
        };
        let (all, met) = (self.expectations.len(), self.expectations.iter().filter(|it| it.met).count());
        facts.extend((all > 0).then(|| {
            fact(if met == all { "good" } else { "bad" }, &format!("{met} of {all}"), "expectations met")
        }));
        grid("facts", facts)
    }

    fn curve_html(&self, title: &str, curve: &Curve, goal: Option<f64>) -> String {
        let chart = card(
            &format!("{} by {}", self.metric, curve.field),
            "",
            &chart::curve(curve, self.is_rate, goal, self.sides()[0]),
        );
        grid("cards", [chart, table(&self.curve(title, curve))])
    }

    fn case_html(&self, case: &Case) -> String {
        let colours = Colours::of(&case.outcome);
        let solution = case.solution.iter().map(|it| {
            let chart = self.curve_html("Values tried", &it.tried, Some(it.goal));
            format!("<p class='answer'>{}</p>{chart}", escape(&self.answer(it)))
        });
        let sweep = case.sweep.iter().map(|curve| self.curve_html("Values", curve, None));
        let histograms = case.outcome.histograms.iter().map(|histogram| {
            let owner = histogram.metric.rsplit_once('.').map(|parts| parts.0);
            let actor = case.outcome.actors.iter().position(|actor| Some(actor.name.as_str()) == owner);
            let chart = chart::histogram(histogram, actor.map_or(GREY, |actor| colours.actors[actor]));
            format!("<section class='card'>{chart}</section>")
        });
        let actors = case
            .outcome
            .actors
            .iter()
            .map(|it| grid("pair", [table(&it.spells_table()), table(&it.buffs_table())]));
        let builds = case.optimised.iter().map(|found| {
            let build = card(
                &found.headline(),
                "",
                &format!("<pre class='scroll'>{}</pre>", escape(&found.build.toml())),
            );
            grid("cards wide", [build].into_iter().chain(self.builds_tables(found).iter().map(table)))
        });
        let parts = [
            ("Builds", builds.collect()),
            ("Solution", solution.collect()),
            ("Comparison", table(&self.comparison(case))),
            ("Sweep", sweep.collect()),
            ("Stat weights", grid("cards", case.weights.iter().map(|it| table(&self.weights(it))))),
            ("Results", grid("cards", case.overview().iter().chain([&self.notables(case)]).map(table))),
            ("Skill", grid("cards", [table(&case.skills_table())])),
            ("Timeline", grid("cards", timelines(case))),
            ("Spread over the iterations", grid("cards small", histograms)),
            ("Spells and buffs", actors.collect()),
        ];
        parts
            .iter()
            .filter(|part| !part.1.is_empty())
            .map(|(title, body)| format!("<h2>{title}</h2>\n{body}"))
            .collect()
    }
}
