//! The table, the CSV and the page.

use super::*;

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
