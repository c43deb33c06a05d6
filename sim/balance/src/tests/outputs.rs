//! The table, the CSV and the page.

use super::*;
use crate::report::colours::Colours;

#[test]
fn names_stay_text_in_the_page_and_the_csv() {
    let text = DUEL
        .replace("name = 'red'", "name = \"<img src=x onerror='a()'>\"")
        .replace("name = 'blue'", "name = '=1+1,\"x\"'");
    let report = report(&study(&format!("name = \"</title><script>\\u001b[2J\"\n{text}"), 5, |_| {}));
    let (html, csv) = (report.html(), report.csv());
    assert!(!html.contains("<img") && !html.contains("<script"));
    assert!(html.contains("&lt;img src=x onerror=&#39;a()&#39;&gt;"));
    assert!(csv.contains("\n1,,actor,\"'=1+1,\"\"x\"\"\",,dps,"), "{csv}");
    assert!(!report.text().contains('\u{1b}'));
}

#[test]
fn every_form_has_every_experiment() {
    let report = report(&study(&format!("{DUEL}expect = [{{ metric = 'seconds', min = 1 }}]"), 8, |it| {
        (it.set, it.sweep) = (vec!["avatar.rival.health=320".into()], "spell.shot.range=20,30".parse().ok());
        (it.weights, it.solve) = ("power".parse().ok(), "avatar.rival.health=1..900".parse().ok());
    }));
    let (text, html, csv) = (report.text(), report.html(), report.csv());
    for words in [
        "win rate",
        "Spells of red",
        "on the same seeds",
        "spell.shot.range",
        "Stat weights of red",
        "lies between",
        "Expectations",
    ] {
        assert!(text.contains(words) && html.contains(words), "{words}");
    }
    for drawn in ["<rect", "<polyline", "<polygon", "Mean health"] {
        assert!(html.contains(drawn), "{drawn}");
    }
    assert!(
        !html.contains("NaN") && !text.contains("NaN") && !html.contains("://") && !html.contains("src=")
    );
    let mut sections: Vec<_> = csv.lines().skip(1).map(|row| row.split(',').nth(2).unwrap()).collect();
    sections.sort_unstable();
    sections.dedup();
    assert_eq!(
        sections.join(" "),
        "actor comparison expectation fight iteration solution spell sweep team tried weight"
    );
    assert!(csv.lines().all(|row| row.split(',').count() == 12) && csv.ends_with(",8,1\n"));
}

#[test]
fn two_actors_with_several_classes_make_a_matrix() {
    let text = DUEL
        .replace("'gunner'", "['gunner', 'rival']")
        .replace("class = 'rival'", "class = ['gunner', 'rival']");
    let report = report(&study(&text, 4, |it| it.set = vec!["avatar.rival.health=2000".into()]));
    let rates: Vec<_> =
        report.cases.iter().map(|case| (case.classes.join(" "), case.outcome.result.mean)).collect();
    assert_eq!(rates[1..3], [("gunner rival".to_owned(), 0.0), ("rival gunner".to_owned(), 1.0)]);
    assert!(report.text().contains("red.win_rate, with red in rows and blue in columns"));
    assert_eq!(report.html().matches("class='number heat").count(), 4);
}

#[test]
fn a_report_of_a_changed_game_says_so_before_any_folded_case() {
    let text = DUEL.replace("'gunner'", "['gunner', 'rival']");
    let report = report(&study(&text, 2, |it| it.set = vec!["avatar.rival.health=2000".into()]));
    let html = report.html();
    let (heading, unfolded) = (html.split("</h1>").next().unwrap(), html.split("<details").next().unwrap());
    assert_eq!(heading.matches("with avatar.rival.health=2000").count(), 2, "the title and the heading");
    assert!(
        unfolded.contains("beyond noise") && report.text().lines().next().unwrap().contains("health=2000")
    );
}

#[test]
fn a_team_that_is_named_for_a_colour_has_it() {
    let style = include_str!("../report/style.css");
    for text in
        [DUEL.to_owned(), DUEL.replace("'red'", "'x'").replace("'blue'", "'red'").replace("'x'", "'blue'")]
    {
        let report = report(&study(&text, 1, |_| {}));
        let outcome = &report.cases[0].outcome;
        for (team, colour) in outcome.teams.iter().zip(Colours::of(outcome).teams) {
            let hex = style.split(&format!(".c{colour} {{ --colour: #")).nth(1).unwrap();
            let [red, blue] = [0, 4].map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
            assert_eq!(team.name == "red", red > blue, "{} is #{}", team.name, &hex[..6]);
        }
    }
}

#[test]
fn no_interval_of_a_rate_reaches_past_what_can_be() {
    for iterations in 1..8 {
        let report = report(&study(DUEL, iterations, |it| it.set = vec!["avatar.rival.health=310".into()]));
        let text = report.text();
        let words = Vec::from_iter(text.split_whitespace());
        for pair in words.windows(2) {
            let Some((rate, error)) = pair[0].strip_suffix('%').zip(pair[1].strip_prefix('±')) else {
                continue;
            };
            let [mean, error] = [rate, error].map(|it| it.parse::<f64>().unwrap());
            let least = if rate.starts_with(['+', '-']) || mean == 0.0 { -100.2 } else { -0.2 };
            assert!(mean - error >= least && mean + error <= 100.2, "{pair:?} in {text}");
        }
    }
}
