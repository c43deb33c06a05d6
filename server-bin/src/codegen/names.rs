//! Identifiers and literals for names that may be any text.

use std::collections::BTreeSet;

/// The identifiers that are taken in one scope.
pub(super) struct Scope(BTreeSet<String>);

impl Scope {
    /// `reserved` has spaces between its words.
    pub(super) fn new(reserved: &str) -> Self {
        Self(reserved.split_whitespace().map(str::to_owned).collect())
    }

    /// `wanted`, or else that with `_`, `_2`, `_3` and so on.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let suffixes =
            [String::new(), "_".to_owned()].into_iter().chain((2..).map(|count| format!("_{count}")));
        let mut candidates = suffixes.map(|suffix| format!("{wanted}{suffix}"));
        candidates.find(|name| self.0.insert(name.clone())).expect("there is no end to them")
    }
}

/// In lower-case ASCII, and the first begins with a letter.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        match letter {
            'A'..='Z' if after_lower => spaced.extend([' ', letter]),
            _ if letter.is_ascii_alphanumeric() => spaced.push(letter),
            _ if letter.is_ascii() => spaced.push(' '),
            _ => spaced += &format!(" u{:x} ", u32::from(letter)),
        }
        after_lower = letter.is_ascii_lowercase();
    }
    let mut words = Vec::from_iter(spaced.split_whitespace().map(str::to_ascii_lowercase));
    match words.first_mut() {
        None => words.push("unnamed".into()),
        Some(first) if first.starts_with(|letter: char| letter.is_ascii_digit()) => first.insert(0, 'n'),
        Some(_) => {}
    }
    words
}

pub(super) fn snake(name: &str) -> String {
    words(name).join("_")
}

pub(super) fn pascal(name: &str) -> String {
    words(name).iter().map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || " _.,:{}-".contains(letter)
}

/// A literal of JavaScript or C#, which is also safe inside a comment.
pub(super) fn utf16_literal(text: &str, quote: char) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()).filter(|&letter| is_plain(letter)) {
        Some(letter) => letter.to_string(),
        None => format!("\\u{unit:04x}"),
    };
    format!("{quote}{}{quote}", String::from_iter(text.encode_utf16().map(escape)))
}

/// A literal of C++, whose bytes are UTF-8 whatever the compiler's settings.
pub(super) fn octal_literal(text: &str) -> String {
    let escape =
        |byte: u8| if is_plain(byte.into()) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}
