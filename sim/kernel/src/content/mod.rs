//! Content: the resources that designers write.
//!
//! Readers turn TOML, sheets, scripts, glTF markers and packs into untyped trees in a [`Source`], which applies
//! overrides and inheritance. Each kind then decodes its trees on to a shelf, and checks them.

mod assets;
mod cell;
mod check;
mod client;
mod columns;
mod decode;
mod doubts;
mod draft;
mod error;
mod file;
mod file_type;
mod flaw;
mod formula_error;
mod grid;
mod inherit;
mod key;
mod level;
pub mod locale;
mod look;
mod map;
mod markers;
mod models;
mod overrides;
mod pack;
mod reference;
mod report;
mod schema;
mod shape;
mod sheet;
mod shelf;
mod source;
mod summary_rows;
mod toml_file;
mod tree;
mod workbook;

use std::any::TypeId;

pub use assets::Assets;
pub use check::Check;
pub use client::ClientContent;
pub use error::{ContentError, Problem};
pub use key::Key;
pub(crate) use level::{BakeHook, Grounds, Level, spare};
pub use look::Look;
pub use map::{MapDef, RealmDef};
use models::Models;
use report::{Finding, Report};
pub(crate) use schema::Schemas;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
pub(crate) use shelf::Kind;
use shelf::{Shelf, Shelves};
use source::Source;

/// A kind of resource. Use `#[serde(deny_unknown_fields)]`, so that a misspelt field is an error.
/// Its doc comments become the descriptions that editors show.
///
/// A kind with the field `map`, and `at` or `points`, can also be placed as a node of a glTF file.
pub trait Definition: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// The `KIND` of `[KIND.NAME]`.
    const KIND: &'static str;
    /// The fields that clients may know. With none, they do not learn that the resource exists.
    const PUBLIC: &'static [&'static str] = &[];
    /// The fields, at any depth, that hold words for players. They are offered for [translation](locale).
    const TEXTS: &'static [&'static str] = &["description", "greeting", "name", "say", "text", "title"];
    /// Scenery may well be named as this kind is, so a glTF node is taken for one only if it has the extra `marker`.
    const NAMES_SCENERY: bool = false;

    /// Reports values that are out of range, and references to what does not exist.
    fn check(&self, _check: &mut Check<'_>) {}

    /// Its field `look`, if the kind has one. The model is then checked, packed and served to players.
    /// Name the field in [`PUBLIC`](Self::PUBLIC) too.
    fn look(&self) -> Option<&Look> {
        None
    }

    /// Words for what it is good for, which clients get as `uses` without learning the fields that they come from.
    fn uses(&self, _content: &Content) -> Vec<&'static str> {
        Vec::new()
    }
}

/// Every resource of a game, checked.
pub struct Content {
    pub(crate) source: Source,
    shelves: Shelves,
}

impl Content {
    pub(crate) fn load(kinds: &[Kind], assets: &Assets) -> Result<(Self, Grounds), ContentError> {
        let mut report = Report::default();
        let (source, grounds) = Source::read(kinds, assets, &mut report)?;
        let mut content = Self { shelves: shelf::fill(&source), source };
        shelf::check_all(&content, &mut report);
        content.source.models = Models::gather(&content, assets, &grounds.models, &mut report);
        report.finish().map(|()| (content, grounds))
    }

    #[inline]
    fn shelf<D: Definition>(&self) -> Option<&Shelf<D>> {
        self.shelves.get(&TypeId::of::<D>())?.downcast_ref()
    }

    /// The resource of this key.
    #[inline]
    pub fn get<D: Definition>(&self, key: Key<D>) -> Option<&D> {
        let shelf = self.shelf::<D>()?;
        shelf.values[self.source.kinds[shelf.kind].find(key.hash())?].as_ref()
    }

    /// Whether there is a resource `KIND.NAME`, of any kind. While checks run, so may be one that a
    /// broken file would define.
    pub fn contains(&self, kind: &str, name: &str) -> bool {
        let source = &self.source;
        let doubted = || source.kind(kind).is_some_and(|kind| source.doubts.cover(kind, name));
        source.entry(kind, name).map_or_else(doubted, |entry| !entry.is_abstract)
    }

    /// The `NAME` of this key's resource.
    #[inline]
    pub fn name<D: Definition>(&self, key: Key<D>) -> Option<&str> {
        let stock = &self.source.kinds[self.shelf::<D>()?.kind];
        Some(&stock.entries[stock.find(key.hash())?])
            .filter(|entry| !entry.is_abstract)
            .map(|entry| &*entry.name)
    }

    /// All resources of a kind, in an order that depends only on their names.
    pub fn all<D: Definition>(&self) -> impl Iterator<Item = (Key<D>, &D)> {
        self.shelf::<D>().into_iter().flat_map(|shelf| {
            let value = |index: u32| shelf.values[index as usize].as_ref();
            shelf.order.iter().filter_map(move |&(hash, index)| Some((Key::from_hash(hash), value(index)?)))
        })
    }

    /// The `NAME` of each resource of a kind, sorted.
    pub fn names_of(&self, kind: &str) -> Vec<&str> {
        let entries = self.source.kind(kind).into_iter().flat_map(|kind| &self.source.kinds[kind].entries);
        let mut names = Vec::from_iter(entries.filter(|entry| !entry.is_abstract).map(|entry| &*entry.name));
        names.sort_unstable();
        names
    }

    /// The translations that came with it.
    pub fn locales(&self) -> &locale::Locales {
        &self.source.locales
    }

    /// The GLB file of a level or a model, by the `model_hash` that the [client part](ClientContent) gives.
    pub fn model(&self, hash: &[u8; 32]) -> Option<std::sync::Arc<[u8]>> {
        self.source.models.file(hash)
    }

    /// Why a level is drawn without a texture, or from its baked terrain.
    pub fn model_warnings(&self) -> &[String] {
        &self.source.models.warnings
    }

    /// An error that points at a field of a resource.
    pub fn error<D: Definition>(&self, key: Key<D>, field: &str, cause: impl AsRef<str>) -> ContentError {
        let (mut report, source) = (Report::default(), &self.source);
        match source.kind(D::KIND).and_then(|kind| Some((kind, source.kinds[kind].find(key.hash())?))) {
            Some((kind, entry)) => {
                report.blame(source, kind, entry, &Finding::in_field(field, cause.as_ref()))
            }
            None => report.add("", None, format!("{}: {}", D::KIND, cause.as_ref())),
        }
        ContentError::new(report.into_problems())
    }
}
