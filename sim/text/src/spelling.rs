//! What a misspelt name or line was meant to be.

/// A longer name is no slip of the hand, and would be slow to compare.
const LETTERS: usize = 128;

/// The one of `known` that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let letters = name.chars().count();
    if letters > LETTERS {
        return None;
    }
    let (name, reach) = (name.to_lowercase(), (1 + letters / 4).min(letters.saturating_sub(1)));
    let near = known.filter(|known| known.chars().count().abs_diff(letters) <= reach);
    let distances = near.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    distances.min().filter(|best| best.0 <= reach).map(|best| best.1)
}

/// "; did you mean `x`?" if one of `known` is close to `name`, or nothing.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    closest(name, known).map(|known| format!("; did you mean `{known}`?")).unwrap_or_default()
}

/// A suggestion, or else all that there is to choose from.
pub fn choices(name: &str, known: &[&str]) -> String {
    match suggestion(name, known.iter().copied()) {
        none if none.is_empty() && !known.is_empty() => format!("; choose from {}", known.join(", ")),
        hint => hint,
    }
}

/// For the end of an error in a line of TOML: what a word processor or another language's keyboard put there.
pub fn toml_hint(line: &str) -> &'static str {
    let has_decimal_comma = |value: &str| {
        value.trim().split_once(',').is_some_and(|(a, b)| [a, b].iter().all(|it| it.parse::<i64>().is_ok()))
    };
    if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{3000}']) {
        " (this line has an unusual space; type a plain one)"
    } else if line.contains(['\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}', '\u{201e}']) {
        " (this line has curly quotes; type straight ones)"
    } else if line.split_once('=').is_some_and(|sides| has_decimal_comma(sides.1)) {
        " (write decimals with a point)"
    } else if !line.split('=').next().unwrap_or_default().is_ascii() {
        " (put a name with letters beyond ASCII in quotes)"
    } else {
        ""
    }
}
