//! Resources as tables: read from files, with inheritance resolved, and traceable to their lines.

use std::collections::BTreeMap;

use toml::{
    Table, Value,
    de::{DeTable, DeValue},
};

use super::{Assets, Problem, assets::line_at, error::suggestion};
use crate::limits::{EXTENDS_DEPTH, NAME_BYTES, PROBLEMS};

const NOT_TEXT: &str = "the text is neither UTF-8 nor UTF-16; save it as UTF-8";

struct Resource {
    file: String,
    parent: Option<String>,
    /// Its own fields while reading; afterwards, those that it inherits too.
    table: Table,
}

pub(crate) struct Source {
    pub(crate) assets: Assets,
    kinds: BTreeMap<String, BTreeMap<String, Resource>>,
}

impl Source {
    pub(super) fn read(assets: Assets, kinds: &[&str], problems: &mut Vec<Problem>) -> Self {
        let kinds = kinds.iter().map(|&kind| (kind.to_owned(), BTreeMap::new())).collect();
        let mut source = Self { assets, kinds };
        for path in source.assets.content_paths() {
            source.read_file(&path, problems);
        }
        if let Some(path) = source.assets.add_custom_map(source.table("mob", "dog").is_some()) {
            source.read_file(&path, problems);
        }
        if source.kinds.contains_key("script") {
            source.assets.scripts().iter().for_each(|(path, name)| source.read_script(path, name, problems));
        }
        source.inherit(problems);
        source
    }

    /// A script is a resource like any other, so references, packs and reloads need nothing more.
    fn read_script(&mut self, path: &str, name: &str, problems: &mut Vec<Problem>) {
        let text = self.assets.text(path).map_err(|line| (Some(line), NOT_TEXT.to_owned()));
        let added = text.and_then(|text| {
            let table = Table::from_iter([("file".into(), path.into()), ("source".into(), text.into())]);
            self.add(path, "script", name, table.into()).map_err(|cause| (None, cause))
        });
        if let Err((line, cause)) = added {
            problems.push(Problem { file: self.assets.shown(path), line, cause });
        }
    }

    fn read_file(&mut self, path: &str, problems: &mut Vec<Problem>) {
        let file = self.assets.shown(path);
        let mut report = |line, cause| problems.push(Problem { file: file.clone(), line, cause });
        if path.to_lowercase().ends_with(".csv") {
            return report(None, "this version reads content from TOML only".into());
        }
        let text = match self.assets.text(path) {
            Ok(text) => text,
            Err(line) => {
                return report(Some(line), NOT_TEXT.into());
            }
        };
        let kinds: Table = match text.parse() {
            Ok(kinds) => kinds,
            Err(error) => {
                let error: toml::de::Error = error;
                return report(
                    error.span().map(|span| line_at(text.as_bytes(), span.start)),
                    error.message().into(),
                );
            }
        };
        let mut left = PROBLEMS;
        let mut report = |steps: &[&str], cause| {
            if let Some(fewer) = left.checked_sub(1) {
                left = fewer;
                report(find(&text, steps).1, cause);
            }
        };
        for (kind, resources) in kinds {
            if !self.kinds.contains_key(&kind) {
                let hint = suggestion(&kind, self.kinds.keys().map(String::as_str));
                report(&[&kind], format!("there is no kind of resource called `{kind}`{hint}"));
                continue;
            }
            let Value::Table(resources) = resources else {
                report(&[&kind], format!("a resource is a table, such as [{kind}.NAME]"));
                continue;
            };
            for (name, value) in resources {
                if let Err(cause) = self.add(path, &kind, &name, value) {
                    report(&[&kind, &name], format!("{kind}.{name}: {cause}"));
                }
            }
        }
    }

    fn add(&mut self, file: &str, kind: &str, name: &str, value: Value) -> Result<(), String> {
        let Value::Table(mut table) = value else {
            return Err(format!("a resource is a table, such as [{kind}.NAME]"));
        };
        if name.is_empty() || name.len() > NAME_BYTES || name.starts_with('#') {
            return Err(format!("a name has 1 to {NAME_BYTES} bytes, and does not start with `#`"));
        }
        let parent = match table.remove("extends") {
            Some(Value::String(parent)) => Some(parent),
            Some(_) => return Err("`extends` takes the name of another resource, in quotes".into()),
            None => None,
        };
        let resources = self.kinds.entry(kind.to_owned()).or_default();
        if let Some(first) = resources.get(name) {
            return Err(format!("it is also defined in {}", self.assets.shown(&first.file)));
        }
        resources.insert(name.to_owned(), Resource { file: file.to_owned(), parent, table });
        Ok(())
    }

    fn inherit(&mut self, problems: &mut Vec<Problem>) {
        let mut resolved = Vec::new();
        for (kind, resources) in &self.kinds {
            for name in
                resources.iter().filter(|(_, resource)| resource.parent.is_some()).map(|entry| entry.0)
            {
                let table = resolve(resources, name).inspect_err(|(culprit, cause)| {
                    self.report(problems, kind, culprit, &["extends"], cause)
                });
                resolved.push((kind.clone(), name.clone(), table.ok()));
            }
        }
        for (kind, name, table) in resolved {
            let resources = self.kinds.entry(kind).or_default();
            // One whose ancestry is broken is dropped: its missing fields would only bury the cause.
            if let (Some(resource), Some(table)) = (resources.remove(&name), table) {
                resources.insert(name, Resource { table, ..resource });
            }
        }
    }

    pub(crate) fn table(&self, kind: &str, name: &str) -> Option<&Table> {
        Some(&self.kinds.get(kind)?.get(name)?.table)
    }

    pub(crate) fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&str, &Table)> {
        let resources = self.kinds.get(kind).into_iter().flatten();
        resources.map(|(name, resource)| (name.as_str(), &resource.table))
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(String::as_str)
    }

    /// Adds a problem at the line where the field is written, which may be an ancestor's.
    pub(super) fn report(
        &self,
        problems: &mut Vec<Problem>,
        kind: &str,
        name: &str,
        field: &[&str],
        cause: &str,
    ) {
        if problems.len() >= PROBLEMS {
            return;
        }
        let resource = |name: &str| self.kinds.get(kind)?.get_key_value(name);
        let ancestry = std::iter::successors(resource(name), |(_, child)| resource(child.parent.as_ref()?));
        let places = ancestry.take(EXTENDS_DEPTH + 1).map(|(name, resource)| {
            let text = self.assets.text(&resource.file).unwrap_or_default();
            (find(&text, &[&[kind, name], field].concat()), &resource.file)
        });
        let best = places.min_by_key(|((depth, _), _)| std::cmp::Reverse(*depth));
        let (line, file) = best.map(|((_, line), file)| (line, self.assets.shown(file))).unwrap_or_default();
        problems.push(Problem {
            file,
            line,
            cause: format!("{}: {cause}", [&[kind, name], field].concat().join(".")),
        });
    }
}

/// A resource with all that it inherits; or the resource whose `extends` is wrong, and why.
fn resolve<'a>(resources: &'a BTreeMap<String, Resource>, name: &'a str) -> Result<Table, (&'a str, String)> {
    let mut chain = vec![name];
    while let Some(&child) = chain.last()
        && let Some(parent) = resources[child].parent.as_deref()
    {
        if !resources.contains_key(parent) {
            let hint =
                suggestion(parent, resources.keys().map(String::as_str).filter(|&known| known != child));
            return Err((child, format!("there is no `{parent}` of this kind{hint}")));
        }
        if chain.contains(&parent) {
            return Err((name, format!("it goes round in a circle: {} -> {parent}", chain.join(" -> "))));
        }
        if chain.len() > EXTENDS_DEPTH {
            return Err((name, format!("it has more than {EXTENDS_DEPTH} ancestors")));
        }
        chain.push(parent);
    }
    let mut table = Table::new();
    chain.iter().rev().for_each(|&name| overlay(&mut table, &resources[name].table));
    Ok(table)
}

/// Tables merge key by key; anything else is replaced.
fn overlay(base: &mut Table, top: &Table) {
    for (key, value) in top {
        match (base.get_mut(key), value) {
            (Some(Value::Table(base)), Value::Table(top)) => overlay(base, top),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

/// How many of the steps the text has, and the line of the last. Parsing again for each error is
/// cheaper than keeping the place of every value.
fn find(text: &str, steps: &[&str]) -> (usize, Option<usize>) {
    let Ok(root) = DeTable::parse(text) else { return (0, None) };
    let root = DeValue::Table(root.into_inner());
    let (mut value, mut found) = (&root, (0, None));
    for (depth, step) in steps.iter().enumerate() {
        let element = || value.get(step.parse::<usize>().ok()?);
        let Some(next) = value.get(*step).or_else(element) else { break };
        (value, found) = (next.get_ref(), (depth + 1, Some(next.span().start)));
    }
    (found.0, found.1.map(|offset| line_at(text.as_bytes(), offset)))
}
