//! What is wrong with a game's files.

use std::fmt;

pub(super) use throng_text::{choices, closest, suggestion};

use crate::limits::{NAME_BYTES, PROBLEMS};

/// One fault in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Problem {
    /// The file, as the user would find it. Empty if the cause names it, or no file is at fault.
    pub file: String,
    /// The line, counted from 1, where one is at fault.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match (self.file.as_str(), self.line) {
            ("", _) => self.cause.clone(),
            (file, Some(line)) => format!("{file}:{line}: {}", self.cause),
            (file, None) => format!("{file}: {}", self.cause),
        };
        // Names come from files, and must not steer a terminal or forge a line of a log.
        text.chars().try_for_each(|letter| {
            if letter.is_control() { write!(f, "{}", letter.escape_default()) } else { write!(f, "{letter}") }
        })
    }
}

/// Why a game or a map cannot load. It displays one problem a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContentError(Vec<Problem>);

impl ContentError {
    pub(crate) fn new(mut problems: Vec<Problem>) -> Self {
        problems.sort();
        problems.dedup();
        Self(problems)
    }

    pub(crate) fn in_file(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self(vec![Problem { file: file.to_string(), line: None, cause: cause.to_string() }])
    }

    /// The values, or the problems of all that failed, where `collect` would stop at the first.
    pub fn all<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut values, mut problems) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => problems.extend(error.0),
            }
            if problems.len() >= PROBLEMS {
                break;
            }
        }
        if problems.is_empty() { Ok(values) } else { Err(Self::new(problems)) }
    }

    /// The problems, by file and line.
    pub fn problems(&self) -> &[Problem] {
        &self.0
    }
}

impl fmt::Display for ContentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Problem::to_string).collect();
        f.write_str(&lines.join("\n"))?;
        if self.0.len() >= PROBLEMS { f.write_str("\nthere may be more; mend these first") } else { Ok(()) }
    }
}

impl std::error::Error for ContentError {}

/// As much of a user's text as a message has room for.
pub(super) fn excerpt(text: &str) -> String {
    let mut letters = text.chars();
    letters.by_ref().take(NAME_BYTES).collect::<String>() + letters.next().map_or("", |_| "...")
}
