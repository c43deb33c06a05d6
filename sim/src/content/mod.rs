//! Content: the resources that designers write, as `[KIND.NAME]` tables in TOML.

mod assets;
mod check;
mod error;
mod key;
mod map;
mod source;

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
};

pub use assets::Assets;
pub use check::Check;
pub use error::{ContentError, Problem};
pub use key::Key;
pub use map::{MapDef, RealmDef};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
pub(crate) use source::Source;

/// A kind of resource. Use `#[serde(deny_unknown_fields)]`, so that a misspelt field is an error.
/// Its doc comments become the descriptions that editors show.
pub trait Definition: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// The `KIND` of `[KIND.NAME]`.
    const KIND: &'static str;
    /// The fields that clients may know. With none, they do not learn that the resource exists.
    const PUBLIC: &'static [&'static str] = &[];

    /// Reports values that are out of range, and references to what does not exist.
    fn check(&self, _check: &mut Check<'_>) {}
}

/// The resources of one kind, sorted by key.
struct Shelf<D>(Vec<(Key<D>, String, D)>);

/// A registered kind, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    id: TypeId,
    load: fn(&Source, &mut Vec<Problem>) -> Box<dyn Any + Send + Sync>,
    check: fn(&Content, &mut Vec<Problem>),
}

impl Kind {
    pub(crate) fn of<D: Definition>() -> Self {
        Self { name: D::KIND, id: TypeId::of::<D>(), load: load::<D>, check: check::<D> }
    }
}

fn load<D: Definition>(source: &Source, problems: &mut Vec<Problem>) -> Box<dyn Any + Send + Sync> {
    let mut shelf = Vec::new();
    for (name, table) in source.of_kind(D::KIND) {
        match serde_path_to_error::deserialize(table.clone()) {
            Ok(value) => shelf.push((Key::<D>::new(name), name.to_owned(), value)),
            Err(error) => {
                let path: Vec<String> = error.path().iter().map(|step| step.to_string()).collect();
                let path: Vec<&str> = path.iter().map(|step| step.trim_matches(['[', ']'])).collect();
                source.report(problems, D::KIND, name, &path, error.inner().message());
            }
        }
    }
    shelf.sort_by_key(|entry| entry.0);
    Box::new(Shelf(shelf))
}

fn check<D: Definition>(content: &Content, problems: &mut Vec<Problem>) {
    for (name, _) in content.source.of_kind(D::KIND) {
        if let Some(value) = content.get(Key::<D>::new(name)) {
            value.check(&mut Check { content, kind: D::KIND, name, problems });
        }
    }
}

/// Every resource of a game, checked.
pub struct Content {
    pub(crate) source: Source,
    shelves: BTreeMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl Content {
    pub(crate) fn load(kinds: &[Kind], assets: Assets) -> Result<Self, ContentError> {
        let mut problems = Vec::new();
        let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
        let source = Source::read(assets, &names, &mut problems);
        // What a broken file defines is missing, and every reference to it would be reported too.
        let whole = problems.is_empty();
        let shelves = kinds.iter().map(|kind| (kind.id, (kind.load)(&source, &mut problems))).collect();
        let content = Self { source, shelves };
        kinds.iter().filter(|_| whole).for_each(|kind| (kind.check)(&content, &mut problems));
        if problems.is_empty() { Ok(content) } else { Err(ContentError::new(problems)) }
    }

    fn shelf<D: Definition>(&self) -> &[(Key<D>, String, D)] {
        let shelf = self.shelves.get(&TypeId::of::<D>()).and_then(|shelf| shelf.downcast_ref::<Shelf<D>>());
        shelf.map_or(&[], |shelf| &shelf.0)
    }

    fn entry<D: Definition>(&self, key: Key<D>) -> Option<&(Key<D>, String, D)> {
        let shelf = self.shelf::<D>();
        shelf.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| &shelf[index])
    }

    /// The resource of this key.
    pub fn get<D: Definition>(&self, key: Key<D>) -> Option<&D> {
        self.entry(key).map(|entry| &entry.2)
    }

    /// Whether there is a resource `KIND.NAME`, of any kind.
    pub fn contains(&self, kind: &str, name: &str) -> bool {
        self.source.table(kind, name).is_some()
    }

    /// The `NAME` of this key's resource.
    pub fn name<D: Definition>(&self, key: Key<D>) -> Option<&str> {
        self.entry(key).map(|entry| entry.1.as_str())
    }

    /// All resources of a kind, in an order that depends only on their names.
    pub fn all<D: Definition>(&self) -> impl Iterator<Item = (Key<D>, &D)> {
        self.shelf::<D>().iter().map(|entry| (entry.0, &entry.2))
    }

    /// An error that points at a field of a resource.
    pub fn error<D: Definition>(&self, key: Key<D>, field: &str, cause: impl AsRef<str>) -> ContentError {
        let mut problems = Vec::new();
        let (name, path) = (self.name(key).unwrap_or("?"), Vec::from_iter(field.split('.')));
        self.source.report(&mut problems, D::KIND, name, &path, cause.as_ref());
        ContentError::new(problems)
    }
}
