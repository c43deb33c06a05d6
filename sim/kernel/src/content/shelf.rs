//! The resources of one kind, as its own type.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;
use schemars::{Schema, SchemaGenerator};

use super::{Check, Content, Definition, Look, decode::decode, key::hash_of, report::Report, source::Source};

/// A kind with this many resources is decoded and checked on a thread of its own.
const LARGE_KIND: usize = 2000;

pub(super) type Shelves = FxHashMap<TypeId, Box<dyn Any + Send + Sync>>;

pub(super) struct Shelf<D> {
    /// The kind's place in the source.
    pub(super) kind: usize,
    /// One for each of the kind's entries. Prototypes and broken ones have none.
    pub(super) values: Vec<Option<D>>,
    /// The key's hash and the index of each value, sorted.
    pub(super) order: Vec<(u64, u32)>,
}

/// A registered kind, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(super) id: TypeId,
    pub(super) public: &'static [&'static str],
    pub(super) texts: &'static [&'static str],
    pub(super) names_scenery: bool,
    pub(super) load: fn(&Source, usize) -> Box<dyn Any + Send + Sync>,
    pub(super) check: fn(&Content, &mut Report),
    pub(super) looks: fn(&Content) -> Vec<(usize, &Look)>,
    pub(super) uses: fn(&Content, &str) -> Vec<&'static str>,
    pub(super) schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Kind {
    pub(crate) fn of<D: Definition>() -> Self {
        Self {
            name: D::KIND,
            id: TypeId::of::<D>(),
            public: D::PUBLIC,
            texts: D::TEXTS,
            names_scenery: D::NAMES_SCENERY,
            load: load::<D>,
            check: check::<D>,
            looks: looks::<D>,
            uses: |content, name| {
                content.get(super::Key::<D>::new(name)).map_or(Vec::new(), |it| it.uses(content))
            },
            schema: D::json_schema,
        }
    }
}

/// The work's result for each kind, in order.
fn in_parallel<T: Send>(source: &Source, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let start = |index: usize| std::thread::Builder::new().spawn_scoped(scope, move || work(index)).ok();
        let is_large = |index: &usize| source.kinds[*index].entries.len() >= LARGE_KIND;
        let threads: Vec<_> =
            (0..source.kinds.len()).map(|index| Some(index).filter(is_large).and_then(start)).collect();
        let results = threads.into_iter().enumerate().map(|(index, thread)| {
            let result = thread.map_or_else(|| Ok(work(index)), |thread| thread.join());
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        results.collect()
    })
}

/// Decodes every kind, which is most of the work of loading a pack.
pub(super) fn fill(source: &Source) -> Shelves {
    let shelves = in_parallel(source, |index| (source.kinds[index].kind.load)(source, index));
    source.kinds.iter().map(|stock| stock.kind.id).zip(shelves).collect()
}

/// Kinds with problems are checked again in turn, so that the report and its limits do not depend on threads.
pub(super) fn check_all(content: &Content, report: &mut Report) {
    let check = |index: usize, report: &mut Report| (content.source.kinds[index].kind.check)(content, report);
    let are_sound = in_parallel(&content.source, |index| {
        let mut own = Report::default();
        check(index, &mut own);
        own.finish().is_ok()
    });
    (0..are_sound.len()).filter(|&index| !are_sound[index]).for_each(|index| check(index, report));
}

fn load<D: Definition>(source: &Source, kind: usize) -> Box<dyn Any + Send + Sync> {
    let entries = &source.kinds[kind].entries;
    let mut order = Vec::with_capacity(entries.len());
    let values = entries.iter().zip(0..).map(|(entry, index)| {
        let value = decode::<D>(source.whole(entry).filter(|_| !entry.is_abstract)?).ok()?;
        order.push((hash_of(&entry.name), index));
        Some(value)
    });
    let values = values.collect();
    order.sort_unstable();
    Box::new(Shelf { kind, values, order })
}

/// The entries that have a model.
fn looks<D: Definition>(content: &Content) -> Vec<(usize, &Look)> {
    let values = content.shelf::<D>().into_iter().flat_map(|shelf| shelf.values.iter().enumerate());
    values.filter_map(|(entry, value)| Some((entry, value.as_ref()?.look()?))).collect()
}

fn check<D: Definition>(content: &Content, report: &mut Report) {
    let Some(Shelf { kind, values, .. }) = content.shelf::<D>() else { return };
    let source = &content.source;
    for (index, (entry, value)) in source.kinds[*kind].entries.iter().zip(values).enumerate() {
        let Some(tree) = source.whole(entry).filter(|_| !report.is_full()) else { continue };
        let findings = match value {
            Some(value) => {
                let mut check =
                    Check { content, name: &entry.name, tree, findings: Vec::new(), searches: 0, report };
                value.check(&mut check);
                value.look().into_iter().for_each(|look| look.check(&mut check));
                check.findings
            }
            // A prototype's values are judged in its heirs, which may replace them.
            None => {
                Vec::from_iter(decode::<D>(tree).err().and_then(|flaw| flaw.finding(tree, entry.is_abstract)))
            }
        };
        findings.iter().for_each(|finding| report.blame(source, *kind, index, finding));
    }
}
