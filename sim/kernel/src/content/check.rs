//! Checks that a kind of resource makes on its own values.

use std::{fmt::Display, ops::RangeInclusive};

use super::{
    Content, Definition, Key,
    error::excerpt,
    key::hash_of,
    report::{Finding, Report},
    tree::{Node, Tree},
};
use crate::limits::RESOURCE_PROBLEMS;

/// Collects the problems of one resource. A `field` is a path such as `damage.min`, or empty for the whole.
pub struct Check<'a> {
    pub(super) content: &'a Content,
    pub(super) name: &'a str,
    pub(super) tree: Tree<'a>,
    pub(super) findings: Vec<Finding>,
    /// Keys whose names have been looked for, which takes a pass over the resource each.
    pub(super) searches: usize,
    pub(super) report: &'a mut Report,
}

impl Content {
    /// Whether a resource is as a pack has it, with no file or override on it or on its ancestors.
    ///
    /// It has then passed the checks of the build that packed it. A check for an author's mistakes should
    /// pass it over, so that every pack and recording still opens. One that a rule relies on must not.
    pub fn is_packed<D: Definition>(&self, key: Key<D>) -> bool {
        let Some(kind) = self.source.kind(D::KIND) else { return false };
        self.source.kinds[kind].find(key.hash()).is_some_and(|entry| self.source.is_packed(kind, entry))
    }
}

impl<'a> Check<'a> {
    /// The `NAME` of the resource that is being checked.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The rest of the content. What failed to load is missing from it.
    pub fn content(&self) -> &'a Content {
        self.content
    }

    /// Reports a problem with a field.
    pub fn fail(&mut self, field: &str, cause: impl Display) {
        if self.findings.len() < RESOURCE_PROBLEMS {
            self.findings.push(Finding::in_field(field, cause));
        }
    }

    /// Reports a problem in another file of the assets, such as a script.
    pub fn fail_in(&mut self, path: &str, line: Option<usize>, cause: impl Display) {
        self.report.add(&self.content.source.shown(path), line, cause);
    }

    /// Reports a value outside its range. NaN is outside every range.
    #[inline]
    pub fn range<T: PartialOrd + Display>(&mut self, field: &str, value: T, range: RangeInclusive<T>) {
        if !range.contains(&value) {
            self.fail(field, format!("it is {value}, and must be from {} to {}", range.start(), range.end()));
        }
    }

    /// Reports a key that names no resource. The field is the name, or has it somewhere inside.
    #[inline]
    pub fn refers<D: Definition>(&mut self, field: &str, key: Key<D>) {
        if self.content.get(key).is_none() {
            self.dangles(field, D::KIND, key.hash());
        }
    }

    /// For a name inside a text: `None` if it is a resource of that kind, or else a cause with a suggestion.
    pub fn absence(&mut self, kind: &str, name: &str) -> Option<String> {
        let source = &self.content.source;
        (!self.content.contains(kind, name)).then(|| {
            let hint = source.kind(kind).map(|kind| self.report.hint(source, kind, name, name));
            format!("there is no {kind} called `{}`{}", excerpt(name), hint.unwrap_or_default())
        })
    }

    #[cold]
    fn dangles(&mut self, field: &str, kind_name: &str, hash: u64) {
        let source = &self.content.source;
        let Some(kind) = source.kind(kind_name) else {
            return self.fail(field, format!("the game has no kind of resource called `{kind_name}`"));
        };
        let written = source.kinds[kind].find(hash).map(|entry| &source.kinds[kind].entries[entry]);
        // One that is written but broken has its own report.
        if written.is_some_and(|entry| !entry.is_abstract)
            || self.report.is_full()
            || self.searches >= RESOURCE_PROBLEMS
        {
            return;
        }
        self.searches += 1;
        // A key keeps no text, so look for the name that it was made from.
        let text = |tree: Tree<'a>| if let Node::Text(text) = tree.node() { Some(text) } else { None };
        let is_it = |name: &str| hash_of(name) == hash;
        let given = Finding::in_field(field, "").path;
        let places = self
            .tree
            .search(&|key, value| is_it(key) || matches!(value.node(), Node::Text(text) if is_it(text)));
        let Some(path) = places.iter().find(|path| path.starts_with(&given)).or(places.first()) else {
            // It is a default.
            return self.fail(field, format!("it stands for a {kind_name} that does not exist"));
        };
        let name = text(self.tree.follow(path).2).filter(|name| is_it(name)).unwrap_or(&path[path.len() - 1]);
        let cause = if written.is_some() {
            format!("the {kind_name} `{name}` is abstract, so it can only be extended")
        } else if source.doubts.cover(kind, name) {
            return;
        } else {
            let hint = self.report.hint(source, kind, name, "");
            format!("there is no {kind_name} called `{}`{hint}", excerpt(name))
        };
        let shown = if path[..path.len() - 1] == given { given.len() } else { path.len() };
        self.findings.push(Finding { path: path.clone(), shown, cause });
    }
}
