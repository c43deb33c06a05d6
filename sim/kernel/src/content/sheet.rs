//! Resources from a sheet: one a row, under a header that names their fields.

use std::collections::{BTreeMap, BTreeSet};

use throng_text::{DELIMITERS, DecimalMark, PREAMBLE_ROWS};

use super::{
    cell::Notation,
    columns::{Column, squeezed},
    draft::{Draft, Value},
    error::{choices, excerpt},
    file::Reading,
    formula_error,
    grid::{Grid, Row, Stored},
    inherit::{ABSTRACT, EXTENDS},
    source::Source,
    summary_rows::{Figures, Tally, Verdict},
};
use crate::limits::COLUMNS;

/// Headings of the column that names each resource, the likeliest first.
const ID_HEADINGS: [&str; 3] = ["id", "key", "resource"];
/// Names of columns and sheets that are for people, unless the kind has such a field.
const NOTE_HEADINGS: [&str; 8] =
    ["note", "notes", "comment", "comments", "remark", "remarks", "readme", "unnamed0"];
const NO_ID: &str = "the header row needs a column `id`, for each resource's NAME";
const NO_KIND: &str = "nothing says what kind of resource its rows are; name it after the kind, \
    as in `mobs`, or add a column `kind`";

struct Sheet<'a> {
    source: &'a Source,
    grid: Grid<'a>,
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
/// A line, and what is wrong there.
type Fault = (usize, String);

/// What all of a sheet's rows show, which reading any one of them needs.
struct Survey {
    meanings: BTreeMap<usize, Vec<Meaning>>,
    notation: Notation,
    /// Whether any row has more than a name.
    has_values: bool,
    /// The cells that a row has if no delimiter has strayed into it.
    width: usize,
}

/// A row's resource.
struct Identity<'r> {
    kind: usize,
    name: &'r str,
    /// Whether the row gives its own kind, as no heading or total does.
    is_explicit: bool,
}

/// Reads a CSV or TSV file.
pub(super) fn read_text(source: &Source, path: &str, text: &str) -> Reading {
    let grids = DELIMITERS.map(|delimiter| Grid::Text(text, delimiter));
    // A file of one column fits any delimiter, and the first is taken.
    let tabs_first = [Grid::Text(text, b'\t')].into_iter().filter(|_| path.to_lowercase().ends_with(".tsv"));
    let grids: Vec<_> = tabs_first.chain(grids).collect();
    let mut reading = Reading::default();
    match Sheet::open(source, &[path], &grids).and_then(|sheet| sheet.read(&mut reading)) {
        Err((line, cause)) if !grids[0].is_remarks() => {
            reading.fail(line as u32, cause);
            reading.lose(text);
        }
        _ => {}
    }
    reading
}

/// Reads a workbook's sheet as a CSV file of its name. If that tells no kind, the workbook's name does.
pub(super) fn read_worksheet(source: &Source, path: &str, name: &str, rows: &[Row]) -> Reading {
    let folder = path.rsplit_once('/').map_or("", |parts| parts.0);
    let (grid, mut reading) = (Grid::Cells(rows), Reading::default());
    let sheet = Sheet::open(source, &[&format!("{folder}/{name}"), path], &[grid]);
    match sheet.and_then(|sheet| sheet.read(&mut reading)) {
        Err((_, cause)) if cause == NO_ID && NOTE_HEADINGS.contains(&squeezed(name).as_str()) => {}
        Err((line, cause)) if !grid.is_remarks() => {
            let hint = "to have this sheet skipped, start its name with `#` (it may be hidden)";
            reading.fail(line as u32, format!("{cause}; {hint}"));
            rows.iter().flat_map(|row| &row.cells).for_each(|cell| reading.lose(cell));
        }
        _ => {}
    }
    reading
}

/// Whether a text has a row that is mostly headings of fields.
pub(super) fn has_header(source: &Source, text: &str) -> bool {
    let grids = DELIMITERS.map(|delimiter| Grid::Text(text, delimiter));
    Sheet::find_header(source, &grids)
        .is_some_and(|(_, row, score)| row.cells.len() > 1 && score > row.cells.len() / 2)
}

/// Whether a word is a kind's name, or its plural.
fn is_called(word: &str, kind: &str) -> bool {
    let kind = squeezed(kind);
    let ending = |stem: &str| word.strip_prefix(stem);
    matches!(ending(&kind), Some("" | "s" | "es")) || kind.strip_suffix('y').and_then(ending) == Some("ies")
}

impl<'a> Sheet<'a> {
    /// The first of `paths` that mentions a kind tells it. `grids` are the ways to split it into cells.
    fn open(source: &'a Source, paths: &[&str], grids: &[Grid<'a>]) -> Result<Self, Fault> {
        let (grid, header, _) =
            Self::find_header(source, grids).ok_or((1, "it has no header row".to_owned()))?;
        let fault = |cause: String| (header.line, cause);
        if header.cells.iter().skip(COLUMNS).any(|cell| !cell.is_empty()) {
            return Err(fault(format!("it has more than the limit of {COLUMNS} columns")));
        }
        let headings: Vec<_> = header.cells.iter().take(COLUMNS).map(squeezed).collect();
        let column = |name: &str| headings.iter().position(|heading| heading == name);
        let first = headings.iter().position(|heading| !heading.is_empty()).unwrap_or(0);
        let mut kinds = paths.iter().map(|path| Self::find_kind(source, path, &header, &headings[first]));
        let kind = kinds.find_map(Result::transpose).transpose().map_err(fault)?;
        let has_field =
            |name: &str| kind.is_some_and(|kind| source.shape(kind).field_names().contains(&name));
        let by_kind = kind.is_some_and(|kind| is_called(&headings[first], source.kinds[kind].kind.name));
        let id_column =
            ID_HEADINGS.into_iter().find_map(column).or(by_kind.then_some(first)).or(column("name"));
        let id_column = id_column.ok_or_else(|| fault(NO_ID.into()))?;
        let kind_column = column("kind").filter(|_| !has_field("kind"));
        Ok(Self { source, grid, header, headings, id_column, kind_column, kind })
    }

    /// The grid and the row that give the most known headings, and their score.
    fn find_header(source: &Source, grids: &[Grid<'a>]) -> Option<(Grid<'a>, Row, usize)> {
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
        let firsts =
            grids.iter().flat_map(|&grid| grid.rows().take(PREAMBLE_ROWS + 1).map(move |row| (grid, row)));
        let candidates = firsts.map(|(grid, row)| (score(&row), grid, row));
        let (score, grid, row) =
            candidates.min_by_key(|(score, _, row)| (std::cmp::Reverse(*score), row.line))?;
        Some((grid, row, score))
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
                    "its rows could be of the kind `{}` or `{}`; name it after one, or add a column `kind`",
                    names[one], names[other]
                ))
            }
            _ => Ok(fits.last().map(|best| best.1)),
        }
    }

    fn is_comment(&self, row: &Row) -> bool {
        // A `#` in a column of the designer's own, such as a row number, starts no comment.
        let column = if row.cell(self.id_column).is_empty() { 0 } else { self.id_column };
        let text = row.cell(column);
        let is_alone = || (0..row.cells.len()).all(|other| other == column || row.cell(other).is_empty());
        text.starts_with('#')
            && row.fault(column).is_none()
            && (!formula_error::may_be_error(text) || is_alone())
    }

    /// The rows under the header, without comments and repeats of it.
    fn body(&self) -> impl Iterator<Item = Row> {
        self.grid.rows().filter(|row| {
            let is_header = row.cell(self.id_column) == self.header.cell(self.id_column)
                && (0..self.headings.len()).all(|column| row.cell(column) == self.header.cell(column));
            row.line > self.header.line && !self.is_comment(row) && !is_header
        })
    }

    /// The name may be empty, as a total's may.
    fn identify<'r>(&self, row: &'r Row) -> Result<Identity<'r>, String> {
        let id = row.cell(self.id_column);
        let first = Some(0).filter(|_| id.is_empty() && row.cell(0).starts_with('#'));
        for column in [Some(self.id_column), self.kind_column, first].into_iter().flatten() {
            let text = row.cell(column);
            let doubt = formula_error::may_be_error(text).then_some(formula_error::DOUBT);
            if let Some(cause) = row.fault(column).or(doubt) {
                return Err(format!(
                    "under `{}`, {:?} {cause}",
                    excerpt(self.header.cell(column)),
                    excerpt(text)
                ));
            }
        }
        let stated = self.kind_column.map(|column| row.cell(column)).filter(|word| !word.is_empty());
        let stated = stated.map(|word| {
            self.source.kind(&word.to_lowercase()).ok_or_else(|| {
                let hint = choices(word, &self.source.kind_names());
                format!("there is no kind of resource called `{}`{hint}", excerpt(word))
            })
        });
        let stated = stated.transpose()?;
        match id.split_once('.').and_then(|(word, name)| Some((self.source.kind(word)?, name))) {
            Some((kind, name)) if stated.is_none_or(|stated| stated == kind) => {
                Ok(Identity { kind, name, is_explicit: true })
            }
            _ => match stated.or(self.kind) {
                Some(kind) => Ok(Identity { kind, name: id, is_explicit: stated.is_some() }),
                None if id.is_empty() => Err(self.nameless()),
                None => Err(NO_KIND.into()),
            },
        }
    }

    fn nameless(&self) -> String {
        let heading = excerpt(self.header.cell(self.id_column));
        format!("this row has nothing under `{heading}`; give it a name, or put `#` there to have it skipped")
    }

    fn meanings(&self, kind: usize) -> Vec<Meaning> {
        let (shape, mut paths) = (self.source.shape(kind), BTreeSet::new());
        let meanings = self.headings.iter().enumerate().map(|(index, squeezed)| {
            let heading = self.header.cell(index);
            if let Some(cause) = self.header.fault(index) {
                return Some(Err(format!(
                    "the heading of column {}, {:?}, {cause}",
                    index + 1,
                    excerpt(heading)
                )));
            }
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

    fn survey(&self) -> Result<Survey, Fault> {
        let mut survey = Survey {
            meanings: BTreeMap::new(),
            notation: self.source.notation(),
            has_values: false,
            width: 0,
        };
        let (mut rows, mut shortest) = (0, usize::MAX);
        for row in self.body() {
            self.grid.check_quotes(&row).map_err(|cause| (row.line, cause))?;
            (rows, shortest) = (rows + 1, shortest.min(row.cells.len()));
            let kind = match self.identify(&row) {
                Ok(identity) => identity.kind,
                Err(cause) if cause == NO_KIND && survey.meanings.is_empty() => {
                    return Err((self.header.line, cause));
                }
                Err(_) => continue,
            };
            for (index, meaning) in
                filled(&row, survey.meanings.entry(kind).or_insert_with(|| self.meanings(kind)))
            {
                survey.has_values = true;
                let form = meaning.as_ref().ok().filter(|_| row.stored(index) == Stored::Text);
                if let Some(other) =
                    form.and_then(|it| survey.notation.contradiction(row.cell(index), &it.form))
                {
                    survey.notation = Notation::Contradicted(excerpt(other), row.line);
                }
            }
        }
        // Some programs end every row but the header with a delimiter.
        survey.width = self.headings.len().max(if rows > 1 { shortest } else { 0 });
        Ok(survey)
    }

    /// Sorting a sheet with its header leaves resources above that, where they would pass for titles.
    fn check_titles(&self, reading: &mut Reading) {
        for row in self.grid.rows().take_while(|row| row.line < self.header.line) {
            let Ok(identity) = self.identify(&row) else { continue };
            let meanings = self.meanings(identity.kind);
            let columns: Vec<_> =
                filled(&row, &meanings).filter_map(|it| Some((it.0, it.1.as_ref().ok()?))).collect();
            let is_number = |(index, column): &(usize, &Column)| {
                column.form.is_number() && throng_text::Number::read(row.cell(*index)).is_some()
            };
            let is_filled = 2 * columns.len() >= meanings.iter().flatten().count();
            if !identity.name.is_empty()
                && !self.is_comment(&row)
                && is_filled
                && columns.iter().any(is_number)
            {
                let name = excerpt(identity.name);
                let cause = format!(
                    "`{name}` is above the header; move it below, or write `# {name}` to have it skipped"
                );
                reading.fail(row.line as u32, cause);
                reading.lose(identity.name);
            }
        }
    }

    fn read(&self, reading: &mut Reading) -> Result<(), Fault> {
        let survey = self.survey()?;
        self.check_titles(reading);
        let (mut tally, mut reported) = (Tally::default(), BTreeSet::new());
        for row in self.body() {
            if let Err(cause) = self.read_row(&row, &survey, &mut tally, &mut reported, reading) {
                reading.fail(row.line as u32, cause);
                reading.lose(row.cell(self.id_column));
            }
            if reading.is_full() {
                break;
            }
        }
        Ok(())
    }

    /// `Err` if the row gives no resource, and should. `reported` has the wrong headings of each kind.
    fn read_row(
        &self,
        row: &Row,
        survey: &Survey,
        tally: &mut Tally,
        reported: &mut BTreeSet<(usize, usize)>,
        reading: &mut Reading,
    ) -> Result<(), String> {
        let Identity { kind, name, is_explicit } = self.identify(row)?;
        self.grid.check_length(row, self.headings.len(), survey.width)?;
        let (word, line) = (self.source.kinds[kind].kind.name, row.line as u32);
        let (mut cells, mut figures) = (Vec::new(), Figures::new(name, row.line));
        for (index, meaning) in filled(row, &survey.meanings[&kind]) {
            let problem = meaning.as_ref().map_or_else(
                |cause| Some(cause.clone()),
                |column| {
                    let cause = column.misspelt.as_ref()?;
                    Some(format!("the column `{}`: {cause}", excerpt(self.header.cell(index))))
                },
            );
            // A wrong heading is one problem, however many rows are under it.
            if let Some(cause) = problem.filter(|_| reported.insert((kind, index))) {
                reading.fail(self.header.line as u32, cause);
            }
            let value =
                meaning.as_ref().ok().map(|column| (column, value(row, index, column, &survey.notation)));
            match &value {
                _ if row.stored(index) == Stored::Covered => {}
                Some((_, Ok(Draft { value: Value::Integer(number), .. }))) => {
                    figures.add_number(index, *number as f64)
                }
                Some((_, Ok(Draft { value: Value::Float(number), .. }))) => {
                    figures.add_number(index, *number)
                }
                _ => figures.add_text(row.cell(index)),
            }
            cells.extend(value.map(|(column, value)| (index, column, value)));
        }
        match if is_explicit { Verdict::Resource } else { tally.judge(&figures, survey.has_values) } {
            Verdict::Total => return Ok(()),
            _ if name.is_empty() => return Err(self.nameless()),
            Verdict::Unclear(what) => {
                let name = excerpt(name);
                return Err(format!(
                    "`{name}` {what}; write `# {name}` to have it skipped, or `{word}.{name}` if it is a resource"
                ));
            }
            Verdict::Resource => tally.add(&figures),
        }
        let (mut draft, clashes) = Column::assemble(cells.into_iter().map(|(index, column, value)| {
            let value = value.unwrap_or_else(|cause| {
                let (name, field) = (excerpt(name), column.path.join("."));
                reading.fail(line, format!("{word}.{name}.{field}: {:?} {cause}", excerpt(row.cell(index))));
                Value::Blank.into()
            });
            (column, value)
        }));
        clashes.iter().for_each(|cause| reading.fail(line, format!("{word}.{}: {cause}", excerpt(name))));
        draft.line = line;
        reading.add((kind, word), name, &draft);
        Ok(())
    }
}

/// A row's cells that are neither empty nor in a column to skip.
fn filled<'m>(
    row: &Row,
    meanings: &'m [Meaning],
) -> impl Iterator<Item = (usize, &'m Result<Column, String>)> {
    let cells = meanings.iter().take(row.cells.len()).enumerate().filter(|it| !row.cell(it.0).is_empty());
    cells.filter_map(|(index, meaning)| Some((index, meaning.as_ref()?)))
}

fn value(row: &Row, index: usize, column: &Column, notation: &Notation) -> Result<Draft<'static>, String> {
    match (row.fault(index), row.stored(index)) {
        _ if column.misspelt.is_some() => Ok(Value::Blank.into()),
        (Some(cause), _) => Err(cause.into()),
        (None, Stored::Number) => Notation::Stated(DecimalMark::Point).read(row.cell(index), &column.form),
        (None, _) => notation.read(row.cell(index), &column.form),
    }
}
