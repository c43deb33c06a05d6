//! `extends` and `abstract`.

use super::{
    ContentError,
    error::excerpt,
    key::hash_of,
    report::{Finding, Report},
    source::{Source, Whole},
    tree::{Node, Tree},
};
use crate::limits::{CONTENT_BYTES, EXTENDS_DEPTH, RESOURCE_BYTES};

pub(super) const EXTENDS: &str = "extends";
pub(super) const ABSTRACT: &str = "abstract";

impl Source {
    /// Resolves the resources of a kind. Each is merged once, from its parent's result.
    pub(super) fn inherit(&mut self, kind: usize, report: &mut Report) -> Result<(), ContentError> {
        let (mut chain, mut merged) = (Vec::new(), Vec::new());
        for entry in 0..self.kinds[kind].entries.len() {
            chain.clear();
            if self.climb(kind, entry, &mut chain, report).is_none() {
                chain.iter().for_each(|link| self.kinds[kind].entries[link.0].whole = Whole::Broken);
                continue;
            }
            for &(entry, parent) in chain.iter().rev() {
                self.kinds[kind].entries[entry].whole = match self.resolve(kind, entry, parent, &mut merged) {
                    Ok(whole) => whole,
                    Err(finding) => {
                        report.blame(self, kind, entry, &finding);
                        Whole::Broken
                    }
                };
                if self.wholes.len() as u64 > CONTENT_BYTES {
                    let cause =
                        format!("with what they inherit, resources pass the limit of {CONTENT_BYTES} bytes");
                    return Err(ContentError::in_file(self.shown("content"), cause));
                }
            }
        }
        Ok(())
    }

    /// Lists a resource and its ancestors, each with its parent, up to one that is resolved.
    fn climb(
        &mut self,
        kind: usize,
        first: usize,
        chain: &mut Vec<(usize, Option<usize>)>,
        report: &mut Report,
    ) -> Option<()> {
        let mut next = Some(first);
        while let Some(entry) =
            next.filter(|&it| matches!(self.kinds[kind].entries[it].whole, Whole::Pending))
        {
            if let Some(start) = chain.iter().position(|link| link.0 == entry) {
                let circle = chain[start..].iter().map(|link| link.0).chain([entry]);
                let names: Vec<_> = circle.map(|member| &*self.kinds[kind].entries[member].name).collect();
                let cause = format!("it goes round in a circle: {}", names.join(" -> "));
                report.blame(self, kind, entry, &Finding::in_field(EXTENDS, cause));
                return None;
            }
            if chain.len() > EXTENDS_DEPTH {
                report.blame(self, kind, first, &too_deep());
                chain.truncate(1);
                return None;
            }
            let (is_abstract, parent) = self.lineage(kind, entry, report);
            self.kinds[kind].entries[entry].is_abstract = is_abstract;
            chain.push((entry, parent.flatten()));
            next = parent?;
        }
        Some(())
    }

    /// Whether a resource is abstract; and its parent if it has one, or `None` after a problem.
    fn lineage(&self, kind: usize, entry: usize, report: &mut Report) -> (bool, Option<Option<usize>>) {
        let stock = &self.kinds[kind];
        let own = self.own(&stock.entries[entry]);
        let [is_abstract, parent] = [ABSTRACT, EXTENDS].map(|field| Tree(&own).field(field).map(Tree::node));
        let finding = match (is_abstract.unwrap_or(Node::Truth(false)), parent) {
            (Node::Truth(is_abstract), None) => return (is_abstract, Some(None)),
            (Node::Truth(is_abstract), Some(Node::Text(name))) => {
                // `mob.dog` is how commands and messages name it, so people write that too.
                let short = || name.strip_prefix(stock.kind.name)?.strip_prefix('.');
                if let Some(parent) = stock.find(hash_of(name)).or_else(|| stock.find(hash_of(short()?))) {
                    return (is_abstract, Some(Some(parent)));
                }
                if self.doubts.cover(kind, name) || report.is_full() {
                    return (false, None);
                }
                let hint = report.hint(self, kind, name, &stock.entries[entry].name);
                Finding::in_field(
                    EXTENDS,
                    format!("there is no {} called `{}`{hint}", stock.kind.name, excerpt(name)),
                )
            }
            (Node::Blank, _) | (_, Some(Node::Blank)) => return (false, None),
            (Node::Truth(_), _) => {
                Finding::in_field(EXTENDS, "it takes the name of one other resource, in quotes")
            }
            _ => Finding::in_field(ABSTRACT, "it must be true or false"),
        };
        report.blame(self, kind, entry, &finding);
        (false, None)
    }

    fn resolve(
        &mut self,
        kind: usize,
        entry: usize,
        parent: Option<usize>,
        merged: &mut Vec<u8>,
    ) -> Result<Whole, Finding> {
        let entries = &self.kinds[kind].entries;
        let Some(inherited) = parent.map_or(Some(Tree::EMPTY), |parent| self.whole(&entries[parent])) else {
            return Ok(Whole::Broken);
        };
        let ancestors = parent.map_or(0, |parent| entries[parent].ancestors + 1);
        if usize::from(ancestors) > EXTENDS_DEPTH {
            return Err(too_deep());
        }
        merged.clear();
        inherited.merge(Tree(&self.own(&entries[entry])), &[ABSTRACT, EXTENDS], merged);
        if merged.len() > RESOURCE_BYTES {
            let cause = format!("it has {} bytes, and the limit is {RESOURCE_BYTES}", merged.len());
            return Err(Finding::in_field("", cause));
        }
        let entry = &mut self.kinds[kind].entries[entry];
        (entry.parent, entry.ancestors) = (parent.map(|parent| parent as u32), ancestors);
        let start = self.wholes.len() as u32;
        self.wholes.extend_from_slice(merged);
        Ok(Whole::Known(start..self.wholes.len() as u32))
    }
}

fn too_deep() -> Finding {
    Finding::in_field(EXTENDS, format!("it has more than {EXTENDS_DEPTH} ancestors"))
}
