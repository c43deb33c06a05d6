//! Why an experiment cannot run.

use std::fmt;

use throng_sim::ContentError;

/// What is wrong with a scenario, the content, the options or a fight, in words for a designer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl AsRef<str>) -> Self {
        Self(printable(cause.as_ref()))
    }
}

impl From<ContentError> for Error {
    fn from(error: ContentError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Names come from files, and must not steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

/// The end of a message about an unknown name: the likeliest one, or else some to choose from.
pub(crate) fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut known: Vec<_> = known.into_iter().collect();
    known.sort_unstable();
    match known.len() {
        ..=16 => throng_text::choices(name, &known),
        _ => throng_text::suggestion(name, known.into_iter()),
    }
}
