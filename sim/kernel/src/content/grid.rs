//! A sheet's rows and cells, from delimited text or from a workbook.

use throng_text::{Number, StringRecord};

use super::formula_error;

/// What a cell holds. Its text shows that as a CSV file would.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stored {
    #[default]
    Text,
    /// Its text has a decimal point, and no grouping.
    Number,
    Date,
    Error,
    /// A formula whose result was not saved.
    Uncalculated,
    /// It lies under a merged cell that begins in another column.
    Covered,
}

/// A row that is not blank.
#[derive(Clone)]
pub(super) struct Row {
    /// Counted from 1.
    pub(super) line: usize,
    /// Where it starts, if it is from a text.
    pub(super) offset: usize,
    pub(super) cells: StringRecord,
    /// Empty if all is text.
    pub(super) stored: Vec<Stored>,
}

impl Row {
    /// A cell without its padding, which may be invisible.
    pub(super) fn cell(&self, column: usize) -> &str {
        let raw = self.cells.get(column).unwrap_or_default();
        let text = raw.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{200b}');
        // After a space, a quote is not the reader's to take away.
        let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        quoted.filter(|inner| raw.starts_with(' ') && !inner.contains('"')).unwrap_or(text)
    }

    pub(super) fn stored(&self, column: usize) -> Stored {
        self.stored.get(column).copied().unwrap_or_default()
    }

    /// Why a cell is no value of any field. It goes on from the cell's text.
    pub(super) fn fault(&self, column: usize) -> Option<&'static str> {
        match self.stored(column) {
            Stored::Number => None,
            Stored::Text => formula_error::is_error(self.cell(column)).then_some(formula_error::CAUSE),
            Stored::Error => Some(formula_error::CAUSE),
            Stored::Date => Some(
                "is a date or a time, as spreadsheets make of `1-3` or `1.5`; format the cell as text or as a number, \
                 and type it again",
            ),
            Stored::Uncalculated => Some(
                "is a formula without a saved result; recalculate the workbook in a spreadsheet, and save it",
            ),
            Stored::Covered => {
                Some("is merged across columns; unmerge it, and give each column its own value")
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Grid<'a> {
    /// With its delimiter.
    Text(&'a str, u8),
    Cells(&'a [Row]),
}

impl<'a> Grid<'a> {
    pub(super) fn rows(self) -> Box<dyn Iterator<Item = Row> + 'a> {
        match self {
            Self::Text(text, delimiter) => Box::new(throng_text::rows(text, delimiter).map(|row| Row {
                line: row.line,
                offset: row.offset,
                cells: row.cells,
                stored: Vec::new(),
            })),
            Self::Cells(rows) => Box::new(rows.iter().cloned()),
        }
    }

    /// Whether it has only comments and delimiters.
    pub(super) fn is_remarks(self) -> bool {
        let is_blank = |cell: &str| cell.chars().all(|it| it.is_whitespace() || ",;|".contains(it));
        self.rows().all(|row| {
            (row.cell(0).starts_with('#') && row.fault(0).is_none()) || row.cells.iter().all(is_blank)
        })
    }

    /// A quote that is never closed would swallow the rows after it, unnoticed if they land in a text.
    pub(super) fn check_quotes(self, row: &Row) -> Result<(), String> {
        let Self::Text(text, _) = self else { return Ok(()) };
        let mut long = row.cells.iter().filter(|cell| cell.contains('\n'));
        let raw = &text[row.offset..];
        let raw = &raw[..raw.floor_char_boundary(2 * row.cells.as_slice().len() + 3 * row.cells.len() + 4)];
        if long.any(|cell| !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))) {
            return Err("a quote opens in this row, and is not closed at the end of its cell".into());
        }
        Ok(())
    }

    /// Refuses a row with values beyond the `headings`, or one past the usual `width` that a number's comma split.
    pub(super) fn check_length(self, row: &Row, headings: usize, width: usize) -> Result<(), String> {
        let found = row.cells.len();
        let beyond = (headings..found)
            .find(|&column| !row.cell(column).is_empty() && row.stored(column) != Stored::Covered);
        let is_split =
            |column| Number::read(&format!("{},{}", &row.cells[column - 1], &row.cells[column])).is_some();
        let has_split =
            || (1..found).any(|it| !row.cell(it - 1).is_empty() && !row.cell(it).is_empty() && is_split(it));
        match (self, beyond) {
            (Self::Cells(_), Some(column)) => {
                Err(format!("column {} has a value and no heading", column + 1))
            }
            (Self::Text(_, mark), _)
                if beyond.is_some() || (mark == b',' && found > width && has_split()) =>
            {
                Err(format!(
                    "it has {found} cells, and the header has {headings}; put quotes round any cell with a {:?}",
                    char::from(mark)
                ))
            }
            _ => Ok(()),
        }
    }
}
