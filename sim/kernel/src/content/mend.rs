//! Finds every flaw of a resource. Serde stops at the first, so each is mended in a copy, which is tried again.

use super::{
    draft::{Draft, Value},
    error::{choices, closest, excerpt},
    flaw::{Cause, Details, Flaw},
    report::Finding,
    tree::{Node, Tree},
};
use crate::limits::RESOURCE_PROBLEMS;

pub(super) struct Mending {
    draft: Draft<'static>,
    /// What was made up or moved. Nothing more is said of it.
    touched: Vec<Vec<String>>,
    /// Fields that were taken out, since no stand-in fits them.
    dropped: Vec<Vec<String>>,
    /// A prototype may lack fields.
    is_abstract: bool,
    pub(super) findings: Vec<Finding>,
}

impl Mending {
    pub(super) fn new(tree: Tree<'_>, is_abstract: bool) -> Self {
        let touched = tree.search(&|_, value| matches!(value.node(), Node::Blank));
        Self {
            draft: Draft::from_tree(tree),
            touched,
            dropped: Vec::new(),
            is_abstract,
            findings: Vec::new(),
        }
    }

    /// The copy, once `attempt` accepts it.
    pub(super) fn run(&mut self, attempt: impl Fn(Tree<'_>) -> Result<(), Flaw>) -> Option<Vec<u8>> {
        for _ in 0..RESOURCE_PROBLEMS {
            let bytes = self.draft.to_bytes();
            match attempt(Tree(&bytes)) {
                Ok(()) => return Some(bytes),
                Err(flaw) => self.mend(*flaw.0, Tree(&bytes))?,
            }
        }
        None
    }

    pub(super) fn is_touched(&self, path: &[String]) -> bool {
        self.touched.iter().any(|touched| path.starts_with(touched))
    }

    fn report(&mut self, path: &[String], cause: String) {
        if !self.is_touched(path) {
            self.findings.push(Finding::at(path.to_vec(), cause));
        }
    }

    fn mend(&mut self, Details { mut path, in_key, cause }: Details, tree: Tree<'_>) -> Option<()> {
        match cause {
            Cause::UnknownField(field, known) => {
                // Serde reads tagged and untagged enums from a copy of its own, where the path is lost.
                if !in_key {
                    let found = tree.follow(&path).2.search(&|key, _| key == field);
                    let Some(inner) = found.into_iter().min_by_key(Vec::len) else {
                        self.report(&path, format!("there is no field `{}`", excerpt(&field)));
                        return self.blank(path);
                    };
                    path.extend(inner);
                }
                self.report(&path, format!("there is no such field{}", choices(&field, known)));
                self.rename(path, closest(&field, known.iter().copied()))
            }
            Cause::UnknownWord(word, known) => {
                self.report(
                    &path,
                    format!("`{}` is not a word that fits here{}", excerpt(&word), choices(&word, known)),
                );
                if in_key {
                    self.rename(path, closest(&word, known.iter().copied()))
                } else {
                    self.blank(path)
                }
            }
            Cause::Missing(field) => {
                let inner = [path.as_slice(), &[field.to_owned()]].concat();
                if !self.is_abstract && !self.is_touched(&inner) {
                    self.report(&path, format!("the field `{field}` is missing"));
                }
                match &mut self.draft.at(&path)?.value {
                    Value::Table(fields) if !fields.contains_key(field) && !self.dropped.contains(&inner) => {
                        fields.insert(field.into(), Value::Blank.into());
                        self.touched.push(inner);
                        Some(())
                    }
                    _ => self.blank(path),
                }
            }
            Cause::Other(cause) => {
                if !self.touched.iter().any(|touched| touched.starts_with(&path)) {
                    self.report(&path, cause);
                }
                if in_key { self.rename(path, None) } else { self.blank(path) }
            }
        }
    }

    /// Moves a field to the key that was probably meant, or takes it out.
    fn rename(&mut self, path: Vec<String>, meant: Option<&'static str>) -> Option<()> {
        let (key, parent) = path.split_last()?;
        let Value::Table(fields) = &mut self.draft.at(parent)?.value else { return None };
        let value = fields.remove(key.as_str())?;
        if let Some(meant) = meant.filter(|_| !matches!(value.value, Value::Blank)) {
            fields.insert(meant.into(), value);
            self.touched.push([parent, &[meant.to_owned()]].concat());
        }
        self.touched.push(path.clone());
        self.dropped.push(path);
        Some(())
    }

    fn blank(&mut self, mut path: Vec<String>) -> Option<()> {
        // A stand-in's flaw may have a path into the stand-in.
        while self.draft.at(&path).is_none() {
            path.pop();
        }
        let parent = path.split_last()?.1.to_vec();
        if !matches!(std::mem::replace(&mut self.draft.at(&path)?.value, Value::Blank), Value::Blank) {
            self.touched.push(path);
            return Some(());
        }
        match self.draft.at(&parent)?.value {
            Value::Table(_) => self.rename(path, None),
            _ => self.blank(parent),
        }
    }
}
