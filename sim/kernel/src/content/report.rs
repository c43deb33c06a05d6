//! Gathers the problems of one load, and traces each to its line.

use std::collections::BTreeMap;

use super::{ContentError, Problem, error::suggestion, source::Source};
use crate::limits::{PROBLEMS, SUGGESTION_EFFORT};

/// What is wrong with a part of one resource.
#[derive(Clone, PartialEq)]
pub(super) struct Finding {
    /// Keys and indices that lead to the part.
    pub(super) path: Vec<String>,
    /// How many steps of the path the message shows.
    pub(super) shown: usize,
    pub(super) cause: String,
}

impl Finding {
    pub(super) fn at(path: Vec<String>, cause: impl ToString) -> Self {
        Self { shown: path.len(), path, cause: cause.to_string() }
    }

    pub(super) fn in_field(field: &str, cause: impl ToString) -> Self {
        Self::at(field.split_terminator('.').map(str::to_owned).collect(), cause)
    }
}

#[derive(Default)]
pub(crate) struct Report {
    /// By how each would read for the resource that wrote the value, so that a prototype's mistake is
    /// one problem, and not one for each heir.
    problems: BTreeMap<Problem, Problem>,
    hints: BTreeMap<(usize, String), String>,
    /// Names compared for suggestions so far.
    effort: usize,
}

impl Report {
    pub(super) fn is_full(&self) -> bool {
        self.problems.len() >= PROBLEMS
    }

    pub(super) fn add(&mut self, file: &str, line: Option<usize>, cause: impl ToString) {
        if !self.is_full() {
            let problem = Problem { file: file.to_owned(), line, cause: cause.to_string() };
            self.problems.insert(problem.clone(), problem);
        }
    }

    /// Adds a problem at the line where the field is written, which may be an ancestor's.
    pub(super) fn blame(&mut self, source: &Source, kind: usize, entry: usize, finding: &Finding) {
        if self.is_full() {
            return;
        }
        let stock = &source.kinds[kind];
        let (writer, file, line) = source.locate(kind, entry, &finding.path);
        let field: String = finding.path[..finding.shown].iter().flat_map(|step| [".", step]).collect();
        let told = |entry: usize, note: &str| Problem {
            file: file.to_owned(),
            line,
            cause: format!(
                "{}.{}{field}: {}{note}",
                stock.kind.name, stock.entries[entry].name, finding.cause
            ),
        };
        let original = told(writer, "");
        if writer == entry {
            self.problems.insert(original.clone(), original);
        } else {
            let note = format!(" (inherited from `{}`)", stock.entries[writer].name);
            self.problems.entry(original).or_insert_with(|| told(entry, &note));
        }
    }

    /// "; did you mean `x`?" if the kind has another resource with a name like this one.
    pub(super) fn hint(&mut self, source: &Source, kind: usize, name: &str, but: &str) -> String {
        let entries = &source.kinds[kind].entries;
        let key = (kind, name.to_owned());
        if !self.hints.contains_key(&key) && self.effort < SUGGESTION_EFFORT {
            self.effort += entries.len();
            let known = entries.iter().map(|entry| &*entry.name).filter(|&known| known != but);
            self.hints.insert(key.clone(), suggestion(name, known));
        }
        self.hints.get(&key).cloned().unwrap_or_default()
    }

    pub(super) fn into_problems(self) -> Vec<Problem> {
        self.problems.into_values().collect()
    }

    pub(super) fn finish(self) -> Result<(), ContentError> {
        if self.problems.is_empty() { Ok(()) } else { Err(ContentError::new(self.into_problems())) }
    }
}
