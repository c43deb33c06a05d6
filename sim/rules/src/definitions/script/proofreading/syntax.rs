//! A script that does not compile, in a designer's words.

use rhai::{ParseError, ParseErrorType};

use crate::definitions::script::{Mistake, members::Member};

pub(in crate::definitions::script) fn explain(error: &ParseError, source: &str) -> Mistake {
    let (line, kind) = (error.position().line(), error.err_type());
    let cause = match (kind, float_at(error, source)) {
        (ParseErrorType::VariableUndefined(name), _) => match Member::named(name) {
            Some(member) => format!("{kind}; write `{}`", member.usage()),
            None => format!("{kind}; a function sees only its parameters and what it declares with `let`"),
        },
        (_, Some(float)) => {
            format!("scripts have no floats, so `{float}` is no number; use whole numbers, as in `x * 3 / 2`")
        }
        _ => kind.to_string(),
    };
    Mistake { line, cause }
}

/// Without floats, rhai reads `1.5` as a property of 1, and stops inside it.
fn float_at<'a>(error: &ParseError, source: &'a str) -> Option<&'a str> {
    let line = source.lines().nth(error.position().line()? - 1)?;
    let at = line.char_indices().nth(error.position().position()? - 1).map_or(line.len(), |letter| letter.0);
    let is_numeric = |letter: char| letter.is_ascii_digit() || ".eE".contains(letter);
    let start = line[..at].trim_end_matches(is_numeric).len();
    let end = line.len() - line[at..].trim_start_matches(is_numeric).len();
    let word = &line[start..end];
    let is_float = |word: &&str| word.parse::<f64>().is_ok() && word.contains(['.', 'e', 'E']);
    let ends_a_name = line[..start].ends_with(|letter: char| letter.is_alphabetic() || letter == '_');
    [word, word.trim_end_matches('.')].into_iter().find(is_float).filter(|_| !ends_a_name)
}
