//! What a spreadsheet shows where a formula failed, known by its form, since each language has its own words.

pub(super) const CAUSE: &str = "is a formula's error";
pub(super) const DOUBT: &str =
    "could be a formula's error; to have the row skipped, put a space after the `#`";

/// The few errors that have neither `!`, `?` nor `/`. Most are translations of `#N/A`.
const UNMARKED: [&str; 8] =
    ["NV", "NA", "ND", "YOK", "HIÁNYZIK", "NEDOSTUPNÝ", "NENÍ_K_DISPOZICI", "GETTING_DATA"];
/// LibreOffice's errors that have only a number, as in `Err:502`.
const CODES: std::ops::RangeInclusive<u16> = 501..=540;

pub(super) fn is_error(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return is_numbered(text) };
    let is_word = !rest.contains(char::is_whitespace) && rest.contains(char::is_alphabetic);
    let is_not_available = rest.chars().count() == 3 && rest.chars().nth(1) == Some('/');
    // A column that is too narrow for its number shows only `#`s.
    (rest.len() >= 2 && rest.bytes().all(|byte| byte == b'#'))
        || ((is_word || may_be_error(text)) && (rest.ends_with(['!', '?']) || is_not_available))
        || UNMARKED.contains(&rest)
}

/// Whether it is `#` and capitals, as every error is, and as a comment may be too.
pub(super) fn may_be_error(text: &str) -> bool {
    text.strip_prefix('#')
        .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.contains(char::is_lowercase))
}

fn is_numbered(text: &str) -> bool {
    text.len() < 32
        && text.split_once(':').is_some_and(|(word, code)| {
            word.starts_with(char::is_uppercase)
                && word.trim_end().chars().all(char::is_alphabetic)
                && code.parse().is_ok_and(|code| CODES.contains(&code))
        })
}
