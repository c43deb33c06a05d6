//! Resources from CSV: one a row, under a header that names their fields.

use std::collections::{BTreeMap, BTreeSet};

use throng_text::{DELIMITERS, PREAMBLE_ROWS, Row, rows};

use super::{
    cell::Notation,
    columns::{Column, squeezed},
    draft::Value,
    error::{choices, excerpt},
    file::Reading,
    inherit::{ABSTRACT, EXTENDS},
    source::Source,
};
use crate::limits::COLUMNS;

/// Headings of the column that names each resource, the likeliest first.
const ID_HEADINGS: [&str; 3] = ["id", "key", "resource"];
/// Headings of columns that are for people, unless the kind has such a field.
const NOTE_HEADINGS: [&str; 7] = ["note", "notes", "comment", "comments", "remark", "remarks", "unnamed0"];
/// What spreadsheets call the row that adds up the others.
const TOTALS: [&str; 5] = ["Total", "Totals", "TOTAL", "Grand Total", "Sum"];

struct Sheet<'a> {
    source: &'a Source,
    text: &'a str,
    delimiter: u8,
    header: Row,
    /// The header's cells, squeezed.
    headings: Vec<String>,
    id_column: usize,
    kind_column: Option<usize>,
    /// The kind of the rows that do not say.
    kind: Option<usize>,
}

/// What a column is to one kind: nothing, a field, or a problem.
type Meaning = Option<Result<Column, String>>;

pub(super) fn read(source: &Source, path: &str, text: &str) -> Reading {
    let mut reading = Reading::default();
    let is_remark =
        |line: &str| line.starts_with('#') || line.chars().all(|it| it.is_whitespace() || ",;|".contains(it));
    if !text.lines().all(is_remark)
        && let Err((line, cause)) = Sheet::open(source, path, text).and_then(|sheet| sheet.read(&mut reading))
    {
        reading.fail(line as u32, cause);
        reading.lose(text);
    }
    reading
}

/// Whether a word is a kind's name, or its plural.
fn is_called(word: &str, kind: &str) -> bool {
    let kind = squeezed(kind);
    let ending = |stem: &str| word.strip_prefix(stem);
    matches!(ending(&kind), Some("" | "s" | "es")) || kind.strip_suffix('y').and_then(ending) == Some("ies")
}

impl<'a> Sheet<'a> {
    fn open(source: &'a Source, path: &str, text: &'a str) -> Result<Self, (usize, String)> {
        let (delimiter, header) =
            Self::find_header(source, text).ok_or((1, "it has no header row".to_owned()))?;
        let fault = |cause: String| (header.line, cause);
        if header.cells.iter().skip(COLUMNS).any(|cell| !cell.is_empty()) {
            return Err(fault(format!("it has more than the limit of {COLUMNS} columns")));
        }
        let headings: Vec<_> = header.cells.iter().take(COLUMNS).map(squeezed).collect();
        let column = |name: &str| headings.iter().position(|heading| heading == name);
        let first = headings.iter().position(|heading| !heading.is_empty()).unwrap_or(0);
        let kind = Self::find_kind(source, path, &header, &headings[first]).map_err(fault)?;
        let has_field =
            |name: &str| kind.is_some_and(|kind| source.shape(kind).field_names().contains(&name));
        let by_kind = kind.is_some_and(|kind| is_called(&headings[first], source.kinds[kind].kind.name));
        let id_column =
            ID_HEADINGS.into_iter().find_map(column).or(by_kind.then_some(first)).or(column("name"));
        let id_column = id_column
            .ok_or_else(|| fault("the header row needs a column `id`, for each resource's NAME".into()))?;
        let kind_column = column("kind").filter(|_| !has_field("kind"));
        Ok(Self { source, text, delimiter, header, headings, id_column, kind_column, kind })
    }

    /// The row, and the delimiter, that give the most known headings.
    fn find_header(source: &Source, text: &str) -> Option<(u8, Row)> {
        let fields = (0..source.kinds.len()).flat_map(|kind| source.shape(kind).field_names());
        let own = [ABSTRACT, EXTENDS, "kind"].into_iter().chain(ID_HEADINGS).chain(source.kind_names());
        let known: BTreeSet<_> = fields.chain(own).map(squeezed).collect();
        let score = |row: &Row| {
            let stems = row
                .cells
                .iter()
                .take(COLUMNS)
                .map(|cell| squeezed(&excerpt(cell.split(['.', '(', '[']).next().unwrap_or(cell))));
            stems
                .filter(|stem| known.contains(stem))
                .map(|stem| if stem == "id" { 4 } else { 1 })
                .sum::<usize>()
        };
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let first = rows(text, delimiter).take(PREAMBLE_ROWS + 1);
            first.map(move |row| (delimiter, row))
        });
        candidates.min_by_key(|(_, row)| (std::cmp::Reverse(score(row)), row.line))
    }

    /// Of the kinds that the path or the first heading mention, the one that has the most of the columns.
    fn find_kind(source: &Source, path: &str, header: &Row, first: &str) -> Result<Option<usize>, String> {
        let path = path.trim_start_matches("content/").to_lowercase();
        let words = path.split(|it: char| !it.is_alphabetic()).chain(path.split(['/', '.'])).map(squeezed);
        let words: Vec<_> = words.chain([first.to_owned()]).collect();
        let names = source.kind_names();
        let mentioned =
            (0..names.len()).filter(|&kind| words.iter().any(|word| is_called(word, names[kind])));
        let fit = |kind: usize| {
            let columns =
                header.cells.iter().take(COLUMNS).map(|cell| Column::new(&source.shape(kind), cell));
            columns.flatten().filter(|column| column.misspelt.is_none()).count()
                + usize::from(is_called(first, names[kind]))
        };
        let mut fits: Vec<_> = mentioned.map(|kind| (fit(kind), kind)).collect();
        fits.sort_unstable();
        match fits[..] {
            [.., (a, one), (b, other)]
                if a == b && !header.cells.iter().any(|cell| squeezed(cell) == "kind") =>
            {
                Err(format!(
                    "its rows could be of the kind `{}` or `{}`; name the file after one, or add a column `kind`",
                    names[one], names[other]
                ))
            }
            _ => Ok(fits.last().map(|best| best.1)),
        }
    }

    /// The rows under the header, without comments and repeats of it.
    fn body(&self) -> impl Iterator<Item = Row> {
        rows(self.text, self.delimiter).filter(|row| {
            // A `#` in a column of the designer's own, such as a row number, starts no comment.
            let id = cell(row, self.id_column);
            let is_comment = (id.starts_with('#') && !id.ends_with(['!', '?']) && id != "#N/A")
                || (id.is_empty() && cell(row, 0).starts_with('#'));
            let is_header = id == cell(&self.header, self.id_column)
                && (0..self.headings.len()).all(|column| cell(row, column) == cell(&self.header, column));
            row.line > self.header.line && !is_comment && !is_header
        })
    }

    /// A row's kind and name.
    fn identify<'r>(&self, row: &'r Row) -> Result<(usize, &'r str), String> {
        let id = cell(row, self.id_column);
        if id.is_empty() {
            return Err(format!(
                "this row has nothing under `{}`",
                excerpt(cell(&self.header, self.id_column))
            ));
        }
        if TOTALS.contains(&id) {
            return Err(format!(
                "`{id}` looks like a sum of the other rows; write `#{id}` to have it skipped"
            ));
        }
        let stated = self.kind_column.map(|column| cell(row, column)).filter(|word| !word.is_empty());
        let stated = stated.map(|word| {
            self.source.kind(&word.to_lowercase()).ok_or_else(|| {
                let hint = choices(word, &self.source.kind_names());
                format!("there is no kind of resource called `{}`{hint}", excerpt(word))
            })
        });
        let stated = stated.transpose()?;
        match id.split_once('.').and_then(|(word, name)| Some((self.source.kind(word)?, name))) {
            Some((kind, name)) if stated.is_none_or(|stated| stated == kind) => Ok((kind, name)),
            _ => Ok((stated.or(self.kind).ok_or(NO_KIND)?, id)),
        }
    }

    fn meanings(&self, kind: usize) -> Vec<Meaning> {
        let (shape, mut paths) = (self.source.shape(kind), BTreeSet::new());
        let meanings = self.headings.iter().enumerate().map(|(index, squeezed)| {
            let heading = cell(&self.header, index);
            // A first column without a heading holds the row numbers that data tools add.
            let is_aside = heading.starts_with(['#', '_']) || (index == 0 && heading.is_empty());
            if index == self.id_column || Some(index) == self.kind_column || is_aside {
                return None;
            }
            let meaning = match Column::new(&shape, heading) {
                Ok(column) if column.misspelt.is_none() && *squeezed != self.headings[self.id_column] => {
                    if paths.insert(column.path.clone()) {
                        Ok(column)
                    } else {
                        Err("it is there twice".to_owned())
                    }
                }
                _ if heading.is_empty() => {
                    return Some(Err(format!("column {} has values and no heading", index + 1)));
                }
                _ if *squeezed == self.headings[self.id_column] => Err("it is there twice".to_owned()),
                _ if NOTE_HEADINGS.contains(&squeezed.as_str()) => return None,
                Err(cause) => Err(format!("{cause}; or start its heading with `#` to have it skipped")),
                misspelt => misspelt,
            };
            Some(meaning.map_err(|cause| format!("the column `{}`: {cause}", excerpt(heading))))
        });
        meanings.collect()
    }

    fn read(&self, reading: &mut Reading) -> Result<(), (usize, String)> {
        let mut kinds = BTreeMap::new();
        let mut notation = Notation { marks: None, delimiter: self.delimiter };
        // Any number of the file may settle what the first one means.
        for row in self.body() {
            self.check_quotes(&row)?;
            let kind = match self.identify(&row) {
                Ok((kind, _)) => kind,
                Err(cause) if cause == NO_KIND && kinds.is_empty() => return Err((self.header.line, cause)),
                Err(_) => continue,
            };
            let meanings: &Vec<Meaning> = kinds.entry(kind).or_insert_with(|| self.meanings(kind));
            for (text, meaning) in row.cells.iter().zip(meanings) {
                meaning.iter().flatten().for_each(|column| notation.learn(text, &column.form));
            }
        }
        let mut reported = BTreeSet::new();
        for row in self.body() {
            match self.identify(&row).and_then(|found| self.check_length(&row).map(|()| found)) {
                Ok((kind, name)) => {
                    self.read_row(&row, (kind, name), &kinds[&kind], &notation, &mut reported, reading)
                }
                Err(cause) => {
                    reading.fail(row.line as u32, cause);
                    reading.lose(cell(&row, self.id_column));
                }
            }
            if reading.is_full() {
                break;
            }
        }
        Ok(())
    }

    /// A quote that is never closed would swallow the rows after it, unnoticed if they land in a text.
    fn check_quotes(&self, row: &Row) -> Result<(), (usize, String)> {
        let mut long = row.cells.iter().filter(|cell| cell.contains('\n'));
        let raw = &self.text[row.offset..];
        let raw = &raw[..raw.floor_char_boundary(2 * row.cells.as_slice().len() + 3 * row.cells.len() + 4)];
        if long.any(|cell| !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))) {
            return Err((
                row.line,
                "a quote opens in this row, and is not closed at the end of its cell".into(),
            ));
        }
        Ok(())
    }

    fn check_length(&self, row: &Row) -> Result<(), String> {
        let (found, expected) = (row.cells.len(), self.headings.len());
        if row.cells.iter().skip(expected).any(|cell| !cell.trim().is_empty()) {
            let mark = char::from(self.delimiter);
            return Err(format!(
                "it has {found} cells, and the header has {expected}; put quotes round any cell with a {mark:?}"
            ));
        }
        Ok(())
    }

    fn read_row(
        &self,
        row: &Row,
        (kind, name): (usize, &str),
        meanings: &[Meaning],
        notation: &Notation,
        reported: &mut BTreeSet<(usize, usize)>,
        reading: &mut Reading,
    ) {
        let (word, line) = (self.source.kinds[kind].kind.name, row.line as u32);
        let cells = meanings.iter().take(row.cells.len()).enumerate().filter_map(|(index, meaning)| {
            let text = Some(cell(row, index)).filter(|text| !text.is_empty())?;
            let meaning = meaning.as_ref()?;
            // A wrong heading is one problem, however many rows are under it.
            if !meaning.as_ref().is_ok_and(|column| column.misspelt.is_none())
                && reported.insert((kind, index))
            {
                let cause = meaning.as_ref().map_or_else(String::clone, |column| {
                    format!(
                        "the column `{}`: {}",
                        excerpt(cell(&self.header, index)),
                        column.misspelt.as_deref().unwrap_or_default()
                    )
                });
                reading.fail(self.header.line as u32, cause);
            }
            let column = meaning.as_ref().ok()?;
            if column.misspelt.is_some() {
                return Some((column, Value::Blank.into()));
            }
            let value = notation.read(text, &column.form).unwrap_or_else(|cause| {
                let (name, field) = (excerpt(name), column.path.join("."));
                reading.fail(line, format!("{word}.{name}.{field}: {:?} {cause}", excerpt(text)));
                Value::Blank.into()
            });
            Some((column, value))
        });
        let (mut draft, clashes) = Column::assemble(cells);
        clashes.iter().for_each(|cause| reading.fail(line, format!("{word}.{}: {cause}", excerpt(name))));
        draft.line = line;
        reading.add((kind, word), name, &draft);
    }
}

const NO_KIND: &str = "nothing says what kind of resource its rows are; name the file after the kind, \
    as in mobs.csv, or add a column `kind`";

/// A cell without its padding, which may be invisible.
fn cell(row: &Row, column: usize) -> &str {
    let raw = row.cells.get(column).unwrap_or_default();
    let text = raw.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{200b}');
    // After a space, a quote is not the reader's to take away.
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    quoted.filter(|inner| raw.starts_with(' ') && !inner.contains('"')).unwrap_or(text)
}
