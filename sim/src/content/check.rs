//! Checks that a kind of resource makes on its own values.

use std::{fmt::Display, ops::RangeInclusive};

use toml::Value;

use super::{Content, Definition, Key, Problem, error::suggestion};
use crate::limits::PROBLEMS;

/// Collects the problems of one resource. A `field` is a path such as `damage.min`, or empty for the whole.
pub struct Check<'a> {
    pub(super) content: &'a Content,
    pub(super) kind: &'static str,
    pub(super) name: &'a str,
    pub(super) problems: &'a mut Vec<Problem>,
}

impl<'a> Check<'a> {
    /// The rest of the content. What failed to load is missing from it.
    pub fn content(&self) -> &'a Content {
        self.content
    }

    /// Reports a problem with a field.
    pub fn fail(&mut self, field: &str, cause: impl Display) {
        let path: Vec<_> = field.split_terminator('.').collect();
        self.content.source.report(self.problems, self.kind, self.name, &path, &cause.to_string());
    }

    /// Reports a problem in another file of the assets, such as a script.
    pub fn fail_in(&mut self, path: &str, line: Option<usize>, cause: impl Display) {
        let file = self.content.source.assets.shown(path);
        self.problems.push(Problem { file, line, cause: cause.to_string() });
    }

    /// Reports a value outside its range. NaN is outside every range.
    pub fn range<T: PartialOrd + Display>(&mut self, field: &str, value: T, range: RangeInclusive<T>) {
        if !range.contains(&value) {
            self.fail(field, format!("it is {value}, and must be from {} to {}", range.start(), range.end()));
        }
    }

    /// Reports a key that names no resource. The field is the name, or a list or a table of names.
    pub fn refers<D: Definition>(&mut self, field: &str, key: Key<D>) {
        if self.content.get(key).is_some() || self.problems.len() >= PROBLEMS {
            return;
        }
        // A key keeps no text, so look for the name that it was made from.
        let source = &self.content.source;
        let mut steps = field.split('.');
        let first = source.table(self.kind, self.name).and_then(|table| table.get(steps.next()?));
        let written: Vec<&str> =
            match first.and_then(|first| steps.try_fold(first, |value, step| value.get(step))) {
                Some(Value::String(name)) => vec![name],
                Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
                Some(Value::Table(names)) => names.keys().map(String::as_str).collect(),
                _ => Vec::new(),
            };
        let name = written.into_iter().find(|name| Key::new(name) == key).unwrap_or("?");
        // One that is written but broken has its own report.
        if source.table(D::KIND, name).is_none() {
            let hint = suggestion(name, source.of_kind(D::KIND).map(|known| known.0));
            self.fail(field, format!("there is no {} called `{name}`{hint}", D::KIND));
        }
    }
}
