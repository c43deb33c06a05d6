//! Resources as trees: gathered from files, and traceable to their lines.

use std::{
    collections::hash_map,
    ops::Range,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use throng_text::DecimalMark;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    Assets, ContentError, Definition, Grounds, Kind, MapDef, Models, RealmDef,
    cell::Notation,
    doubts::Doubts,
    draft::{Table, Value},
    file::{Reading, Written, composed},
    file_type::FileType,
    key::hash_of,
    locale::Locales,
    report::{Finding, Report},
    schema::Schemas,
    shape::Shape,
    sheet, toml_file,
    tree::Tree,
    workbook,
};
use crate::limits::{CONTENT_FILE_BYTES, RESOURCES};

const DECIMAL_MARK: &str = "decimal_mark";

pub(super) struct File {
    pub(super) shown: String,
    pub(super) data: Arc<Vec<u8>>,
    pub(super) lines: Vec<u32>,
}

/// A resource's fields as one file has them.
pub(super) struct Layer {
    file: u32,
    tree: Range<u32>,
    lines: u32,
}

#[derive(Clone)]
pub(super) enum Whole {
    Pending,
    /// Its ancestry is at fault. Its missing fields would only bury the cause.
    Broken,
    Known(Range<u32>),
}

pub(crate) struct Entry {
    pub(super) name: Box<str>,
    /// Its definition, and then each override.
    layers: SmallVec<[Layer; 1]>,
    pub(super) is_abstract: bool,
    pub(super) ancestors: u8,
    pub(super) parent: Option<u32>,
    pub(super) whole: Whole,
}

/// The resources of one kind, in the order of reading.
pub(crate) struct Stock {
    pub(super) kind: Kind,
    pub(super) entries: Vec<Entry>,
    index: FxHashMap<u64, u32>,
}

impl Stock {
    #[inline]
    pub(super) fn find(&self, hash: u64) -> Option<usize> {
        self.index.get(&hash).map(|&entry| entry as usize)
    }

    /// Its entries, in an order that does not depend on the files.
    pub(super) fn sorted(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|&entry| &entry.name);
        entries
    }
}

pub(crate) struct Source {
    pub(super) kinds: Vec<Stock>,
    pub(super) files: Vec<File>,
    /// Every resource with what it inherits.
    pub(super) wholes: Vec<u8>,
    pub(super) doubts: Doubts,
    pub(super) locales: Locales,
    pub(super) models: Models,
    count: usize,
    /// The first of its files is a pack.
    has_pack: bool,
    /// As the game states it.
    decimal_mark: Option<DecimalMark>,
    /// The folder or the pack.
    root: Option<PathBuf>,
    schemas: OnceLock<Schemas>,
}

impl Source {
    /// `Err` is for what makes going on pointless. Other problems are in the report.
    pub(super) fn read(
        kinds: &[Kind],
        assets: &Assets,
        report: &mut Report,
    ) -> Result<(Self, Grounds), ContentError> {
        let stock = |&kind| Stock { kind, entries: Vec::new(), index: FxHashMap::default() };
        let mut source = Self {
            kinds: kinds.iter().map(stock).collect(),
            files: Vec::new(),
            wholes: Vec::new(),
            doubts: Doubts::default(),
            locales: Locales::default(),
            models: Models::default(),
            count: 0,
            has_pack: assets.pack.is_some(),
            decimal_mark: None,
            root: assets.root(),
            schemas: OnceLock::new(),
        };
        let mut grounds = Grounds::default();
        if let Some((label, bytes)) = &assets.pack {
            source.read_pack(label, bytes, &mut grounds, report)?;
        }
        // Sheets wait for the realm, which says how their numbers are written.
        let files = assets.files.iter().filter_map(|(path, bytes)| Some((path, FileType::of(path)?, bytes)));
        let (sheets, others): (Vec<_>, Vec<_>) = files.partition(|file| file.1.has_sheets());
        for (path, file_type, bytes) in others {
            source.read_file((path, assets.shown(path)), file_type, bytes, report)?;
        }
        let realms = source.kind(RealmDef::KIND).filter(|&kind| !source.kinds[kind].entries.is_empty());
        source.apply_overrides(assets, &|kind| Some(kind) == realms, report)?;
        source.decimal_mark = source.stated_mark().map(|stated| stated.2);
        for (path, file_type, bytes) in sheets {
            source.read_file((path, assets.shown(path)), file_type, bytes, report)?;
        }
        // Maps come first, since they name the meshes whose markers are resources too.
        let maps = source.kind(MapDef::KIND).unwrap_or_default();
        source.apply_overrides(assets, &|kind| kind == maps, report)?;
        source.inherit(maps, report)?;
        source.read_meshes(maps, assets, &mut grounds, report)?;
        source.apply_overrides(assets, &|kind| kind != maps && Some(kind) != realms, report)?;
        (0..kinds.len()).try_for_each(|kind| source.inherit(kind, report))?;
        if let Some((kind, entry, _)) = source.stated_mark().filter(|it| Some(it.2) != source.decimal_mark) {
            let cause = "sheets are read by it, so the realm that has it must be in a TOML file";
            report.blame(&source, kind, entry, &Finding::in_field(DECIMAL_MARK, cause));
        }
        Ok((source, grounds))
    }

    /// The realm's kind and entry, and its decimal mark, if what has been read so far states one.
    fn stated_mark(&self) -> Option<(usize, usize, DecimalMark)> {
        let kind = self.kind(RealmDef::KIND)?;
        let entry = self.kinds[kind].find(RealmDef::key().hash())?;
        let Value::Text(text) = self.inherited(kind, entry, &[DECIMAL_MARK.to_owned()])?.value else {
            return None;
        };
        Some((kind, entry, text.parse().ok()?))
    }

    /// How the game writes numbers in text that has no type of its own.
    pub(super) fn notation(&self) -> Notation {
        self.decimal_mark.map_or(Notation::Unstated, Notation::Stated)
    }

    fn read_file(
        &mut self,
        (path, shown): (&str, String),
        file_type: FileType<'_>,
        bytes: &[u8],
        report: &mut Report,
    ) -> Result<(), ContentError> {
        let mut reading = Reading::default();
        match file_type {
            FileType::Stray(stray) => stray.cause(self, bytes).into_iter().for_each(|it| reading.fail(0, it)),
            FileType::Script(_) if self.kind("script").is_none() => {}
            _ if bytes.len() as u64 > CONTENT_FILE_BYTES => {
                reading.fail(0, super::assets::too_large(bytes.len() as u64, CONTENT_FILE_BYTES))
            }
            FileType::Locale(name) => self.locales.read(name, &shown, bytes, report),
            FileType::Workbook => match workbook::read(bytes) {
                Ok(sheets) => {
                    return sheets.into_iter().try_for_each(|(name, rows)| {
                        let reading = sheet::read_worksheet(self, path, &name, &rows);
                        self.add(format!("{shown}[{name}]"), reading, false, report)
                    });
                }
                Err(cause) => {
                    reading.fail(0, cause);
                    self.doubts.add_kinds(0..self.kinds.len());
                }
            },
            _ if throng_text::is_workbook(bytes) => {
                reading.fail(0, "it is a workbook or an archive; a workbook's name must end in .xlsx or .ods")
            }
            _ => reading = self.read_text(path, file_type, bytes),
        }
        self.add(shown, reading, false, report)
    }

    fn read_text(&self, path: &str, file_type: FileType<'_>, bytes: &[u8]) -> Reading {
        let mut reading = Reading::default();
        match (throng_text::decode(bytes), file_type, self.kind("script")) {
            (Err(error), ..) => {
                reading.fail(error.line as u32, error);
                match file_type {
                    FileType::Script(name) => reading.lose(name),
                    _ => reading.lose(&throng_text::decode_lossy(bytes)),
                }
            }
            // A script is a resource like any other, so references, packs and reloads need nothing more.
            (Ok(text), FileType::Script(name), Some(kind)) => {
                let fields = [("file", path.into()), ("source", composed(text))];
                let table: Table<'_> =
                    fields.map(|(key, text)| (key.into(), Value::Text(text).into())).into();
                reading.add((kind, "script"), &composed(name.into()), &Value::Table(table).into());
            }
            (Ok(text), FileType::Delimited, _) => reading = sheet::read_text(self, path, &composed(text)),
            (Ok(text), ..) => reading = toml_file::read(&composed(text), &self.kind_names()),
        }
        reading
    }

    /// With `merge`, a resource that exists is overridden, and not a duplicate.
    pub(super) fn add(
        &mut self,
        shown: String,
        reading: Reading,
        merge: bool,
        report: &mut Report,
    ) -> Result<(), ContentError> {
        for (line, cause) in &reading.faults {
            report.add(&shown, Some(*line as usize).filter(|&line| line > 0), cause);
        }
        if !reading.lost.is_empty() {
            self.doubts.add_text(&reading.lost);
        }
        if reading.data.len() > u32::MAX as usize / 2 {
            return Err(ContentError::in_file(shown, "its resources are larger than all content may be"));
        }
        self.files.push(File { shown, data: Arc::new(reading.data), lines: reading.lines });
        reading.resources.into_iter().try_for_each(|written| self.enter(written, merge, report))
    }

    /// Enters a resource of the last file.
    pub(super) fn enter(
        &mut self,
        written: Written,
        merge: bool,
        report: &mut Report,
    ) -> Result<(), ContentError> {
        let Written { kind, name, tree, lines } = written;
        let layer = Layer { file: self.files.len() as u32 - 1, tree, lines };
        let stock = &mut self.kinds[kind];
        let first = match stock.index.entry(hash_of(&name)) {
            hash_map::Entry::Occupied(first) => *first.get() as usize,
            hash_map::Entry::Vacant(_) if self.count >= RESOURCES => {
                let cause = format!("with it, the game has more than the limit of {RESOURCES} resources");
                return Err(ContentError::in_file(&self.files[layer.file as usize].shown, cause));
            }
            hash_map::Entry::Vacant(place) => {
                place.insert(stock.entries.len() as u32);
                let (layers, whole) = (smallvec![layer], Whole::Pending);
                stock.entries.push(Entry {
                    name,
                    layers,
                    is_abstract: false,
                    ancestors: 0,
                    parent: None,
                    whole,
                });
                self.count += 1;
                return Ok(());
            }
        };
        if merge && stock.entries[first].name == name {
            stock.entries[first].layers.push(layer);
            return Ok(());
        }
        let (kind_name, first) = (stock.kind.name, &self.kinds[kind].entries[first]);
        let cause = match self.place(&first.layers[0], 0) {
            _ if first.name != name => format!("its name has the same hash as `{}`; rename one", first.name),
            (file, Some(line)) => format!("it is also defined at {file}:{line}"),
            (file, None) => format!("it is also defined in {file}"),
        };
        let (file, line) = self.place(&layer, 0);
        report.add(file, line, format!("{kind_name}.{name}: {cause}"));
        Ok(())
    }

    pub(super) fn kind(&self, name: &str) -> Option<usize> {
        self.kinds.iter().position(|stock| stock.kind.name == name)
    }

    pub(super) fn kind_names(&self) -> Vec<&'static str> {
        self.kinds.iter().map(|stock| stock.kind.name).collect()
    }

    /// What a kind's resources look like.
    pub(super) fn shape(&self, kind: usize) -> Shape<'_> {
        let schemas = self.schemas.get_or_init(|| Schemas::new(self.kinds.iter().map(|stock| stock.kind)));
        Shape::new(&schemas.definitions, &schemas.kinds[kind].1)
    }

    pub(super) fn entry(&self, kind: &str, name: &str) -> Option<&Entry> {
        let stock = &self.kinds[self.kind(kind)?];
        Some(&stock.entries[stock.find(hash_of(name))?])
    }

    /// A resource with what it inherits.
    #[inline]
    pub(super) fn whole(&self, entry: &Entry) -> Option<Tree<'_>> {
        let Whole::Known(range) = &entry.whole else { return None };
        Some(Tree(&self.wholes[range.start as usize..range.end as usize]))
    }

    fn tree(&self, layer: &Layer) -> Tree<'_> {
        Tree(&self.files[layer.file as usize].data[layer.tree.start as usize..layer.tree.end as usize])
    }

    /// A resource's own fields, with its overrides.
    #[inline]
    pub(super) fn own(&self, entry: &Entry) -> std::borrow::Cow<'_, [u8]> {
        entry.layers[1..].iter().fold(self.tree(&entry.layers[0]).0.into(), |under, layer| {
            let mut merged = Vec::new();
            Tree(&under).merge(self.tree(layer), &[], &mut merged);
            merged.into()
        })
    }

    fn place(&self, layer: &Layer, before: usize) -> (&str, Option<usize>) {
        let file = &self.files[layer.file as usize];
        let line = file.lines.get(layer.lines as usize + before).filter(|&&line| line > 0);
        (&file.shown, line.map(|&line| line as usize))
    }

    /// The resource, the file and the line that have the most of a path.
    pub(super) fn locate(&self, kind: usize, entry: usize, path: &[String]) -> (usize, &str, Option<usize>) {
        let entries = &self.kinds[kind].entries;
        let ancestry = std::iter::successors(Some(entry), |&child| Some(entries[child].parent? as usize));
        let mut best = (0, 0, entry, &entries[entry].layers[0]);
        'search: for writer in ancestry {
            for layer in entries[writer].layers.iter().rev() {
                let (depth, before, value) = self.tree(layer).follow(path);
                if depth > best.0 {
                    best = (depth, before, writer, layer);
                }
                // Only tables merge, so anything else hides what lies under it.
                if !value.is_table() {
                    break 'search;
                }
            }
        }
        let (file, line) = self.place(best.3, best.1);
        (best.2, file, line)
    }

    /// Whether all of a resource, with what it inherits, comes from a pack.
    pub(super) fn is_packed(&self, kind: usize, entry: usize) -> bool {
        let entries = &self.kinds[kind].entries;
        let ancestry =
            std::iter::successors(Some(&entries[entry]), |child| Some(&entries[child.parent? as usize]));
        self.has_pack && ancestry.flat_map(|entry| &entry.layers).all(|layer| layer.file == 0)
    }

    /// A path of the assets, as the user would find it.
    pub(crate) fn shown(&self, path: &str) -> String {
        self.root.as_ref().map_or(path.to_owned(), |root| root.join(path).display().to_string())
    }

    fn instances(&self) -> impl Iterator<Item = (&'static str, &Entry)> {
        let entries =
            self.kinds.iter().flat_map(|stock| stock.entries.iter().map(|entry| (stock.kind.name, entry)));
        entries.filter(|entry| !entry.1.is_abstract)
    }

    pub(crate) fn count(&self) -> usize {
        self.instances().count()
    }

    pub(crate) fn show(&self, kind: &str, name: &str) -> Option<toml::Table> {
        toml::Table::try_from(self.whole(self.entry(kind, name)?)?).ok()
    }

    /// A sum, so that the order of files cannot matter.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.instances().fold(0, |sum: u64, (kind, entry)| {
            let seed = xxh3_64_with_seed(entry.name.as_bytes(), hash_of(kind));
            sum.wrapping_add(xxh3_64_with_seed(self.whole(entry).unwrap_or(Tree::EMPTY).0, seed))
        })
    }
}
