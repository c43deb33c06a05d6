//! What is wrong with a game's files.

use std::fmt;

use crate::limits::PROBLEMS;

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
        match (self.file.as_str(), self.line) {
            ("", _) => f.write_str(&self.cause),
            (file, Some(line)) => write!(f, "{file}:{line}: {}", self.cause),
            (file, None) => write!(f, "{file}: {}", self.cause),
        }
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

/// "; did you mean `x`?" if one of `known` is close to `name`, or nothing.
pub(super) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let distances =
        known.map(|known| (strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()), known));
    let closest = distances.min().filter(|(distance, _)| *distance <= 1 + name.chars().count() / 4);
    closest.map(|(_, known)| format!("; did you mean `{known}`?")).unwrap_or_default()
}
