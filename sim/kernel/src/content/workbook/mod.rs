//! The sheets of an XLSX or ODS file, as rows of cells that know what they hold.

mod ods;
mod xlsx;

use std::{
    collections::BTreeMap,
    error::Error,
    io::{Cursor, Read},
    ops::RangeInclusive,
};

use zip::ZipArchive;

use super::{
    draft::significant,
    error::excerpt,
    file::composed,
    grid::{Row, Stored},
};
use crate::limits::{COLUMNS, CONTENT_FILE_BYTES, WORKBOOK_BYTES, WORKBOOK_CELLS};

const ENCRYPTED: &str = "it is encrypted; save it without a password";

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
/// A row and a column, counted from 0.
type Place = (usize, usize);

/// Why a workbook is not read.
enum Refusal {
    Cause(String),
    Damaged(Box<dyn Error>),
}

impl<E: Error + 'static> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Damaged(error.into())
    }
}

fn refuse<T>(cause: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Cause(cause.into()))
}

/// Each sheet's name and rows. Hidden sheets and rows count, since hiding is only a way to look at a workbook.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<(String, Vec<Row>)>, String> {
    let mut book = Book::default();
    match book.read(bytes) {
        Ok(()) => Ok(book.sheets),
        Err(Refusal::Cause(cause)) => Err(cause),
        Err(Refusal::Damaged(error)) => Err(format!("it is damaged, or is no workbook: {error}")),
    }
}

/// Whether a sheet's name asks for it to be skipped, as a column's heading can.
fn is_skipped(name: &str) -> bool {
    name.trim_start().starts_with(['#', '_'])
}

/// The text of a file in the archive, or nothing if there is none.
fn part(archive: &mut Archive<'_>, name: &str) -> Result<String, Refusal> {
    let mut text = String::new();
    if let Some(index) = archive.index_for_name(name) {
        archive.by_index(index)?.read_to_string(&mut text)?;
    }
    Ok(text)
}

#[derive(Clone, Default)]
struct Cell {
    text: String,
    stored: Stored,
}

impl Cell {
    fn new(stored: Stored, text: &str) -> Self {
        Self { text: composed(throng_text::decode_lossy(text.as_bytes())).into_owned(), stored }
    }

    /// A cell that shows 15% holds 0.15.
    fn number(value: f64, is_percent: bool) -> Self {
        let (scale, sign) = if is_percent { (100.0, "%") } else { (1.0, "") };
        Self { text: format!("{}{sign}", significant(value * scale)), stored: Stored::Number }
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// A workbook as it is read. Only rows with values take room, and all room counts against the limits.
#[derive(Default)]
struct Book {
    sheets: Vec<(String, Vec<Row>)>,
    /// The sheet that is being read.
    name: String,
    rows: BTreeMap<usize, Vec<Cell>>,
    merges: Vec<(RangeInclusive<usize>, RangeInclusive<usize>)>,
    cells: usize,
    bytes: usize,
}

impl Book {
    fn read(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        if !throng_text::is_workbook(bytes) {
            return refuse("it is no workbook; if it is text, its name must end in .csv or .tsv");
        }
        if !bytes.starts_with(b"PK") {
            let is_encrypted = xlsx::is_encrypted(bytes);
            return refuse(if is_encrypted {
                ENCRYPTED
            } else {
                "it is in Excel's old format; save it as .xlsx"
            });
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        // No part can be read past the size that it declares.
        let mut unpacked = 0_u64;
        for index in 0..archive.len() {
            unpacked = unpacked.saturating_add(archive.by_index_raw(index)?.size());
        }
        if unpacked > WORKBOOK_BYTES {
            return refuse(format!("unpacked, {}", super::assets::too_large(unpacked, WORKBOOK_BYTES)));
        }
        if part(&mut archive, "mimetype")?.contains("opendocument.spreadsheet") {
            ods::read(&mut archive, self)
        } else {
            xlsx::read(&mut archive, bytes, self)
        }
    }

    fn spend(&mut self, cells: usize, bytes: usize) -> Result<(), Refusal> {
        (self.cells, self.bytes) = (self.cells.saturating_add(cells), self.bytes.saturating_add(bytes));
        if self.cells > WORKBOOK_CELLS {
            refuse(format!("it has more than the limit of {WORKBOOK_CELLS} cells"))
        } else if self.bytes as u64 > CONTENT_FILE_BYTES {
            refuse(format!("its cells have more than the limit of {CONTENT_FILE_BYTES} bytes"))
        } else {
            Ok(())
        }
    }

    fn put(&mut self, (row, column): Place, cell: Cell) -> Result<(), Refusal> {
        if cell.is_blank() {
            return Ok(());
        }
        if column >= COLUMNS {
            let (name, line) = (excerpt(&self.name), row.saturating_add(1));
            return refuse(format!(
                "row {line} of the sheet `{name}` has more than the limit of {COLUMNS} columns"
            ));
        }
        let length = self.rows.get(&row).map_or(0, Vec::len);
        self.spend((column + 1).saturating_sub(length).max(1), cell.text.len())?;
        let cells = self.rows.entry(row).or_default();
        cells.resize(length.max(column + 1), Cell::default());
        cells[column] = cell;
        Ok(())
    }

    /// Notes a merged cell by its first and last places.
    fn merge(&mut self, first: Place, last: Place) -> Result<(), Refusal> {
        if first < last && first.0 <= last.0 {
            self.merges.push((first.0..=last.0, first.1..=last.1.min(COLUMNS - 1)));
            self.spend(1, 0)?;
        }
        Ok(())
    }

    /// A cell that is merged down a column is the value of each of those rows.
    fn finish_sheet(&mut self) -> Result<(), Refusal> {
        for (rows, columns) in std::mem::take(&mut self.merges) {
            let first = self.rows.get(rows.start()).and_then(|cells| cells.get(*columns.start()));
            let Some(first) = first.filter(|cell| !cell.is_blank()).cloned() else { continue };
            for row in self.rows.range(rows).map(|row| *row.0).collect::<Vec<_>>() {
                for column in columns.clone() {
                    let stored = if column == *columns.start() { first.stored } else { Stored::Covered };
                    self.put((row, column), Cell { stored, ..first.clone() })?;
                }
            }
        }
        let rows = std::mem::take(&mut self.rows).into_iter().map(|(row, cells)| Row {
            line: row.saturating_add(1),
            offset: 0,
            cells: cells.iter().map(|cell| &cell.text).collect(),
            stored: cells.iter().map(|cell| cell.stored).collect(),
        });
        self.sheets.push((composed(self.name.as_str().into()).into_owned(), rows.collect()));
        Ok(())
    }
}
