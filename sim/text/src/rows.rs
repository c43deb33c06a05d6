//! The rows of a CSV file.

use csv::{ReaderBuilder, StringRecord};

/// What may separate cells, the likeliest first.
pub const DELIMITERS: [u8; 4] = *b",;\t|";
/// Rows of titles and notes that may come before the header.
pub const PREAMBLE_ROWS: usize = 32;

/// A row that is not blank.
#[non_exhaustive]
pub struct Row {
    /// The line that it starts on, counted from 1.
    pub line: usize,
    /// Where it starts in the text.
    pub offset: usize,
    /// Its cells.
    pub cells: StringRecord,
}

/// The rows of decoded text that are not blank. They may differ in length.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .quoting(delimiter != b'\t' || !has_bare_quotes(text))
        .from_reader(text.as_bytes());
    // Flexible rows of valid UTF-8 in memory cannot fail to be read.
    let records =
        reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    records.map(|cells| {
        // The reader's position is before the empty lines that it skipped.
        let (line, byte) = cells.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let skipped = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        Row { line: line + skipped, offset: byte + skipped, cells }
    })
}

/// Many programs write TSV without quoting, so the quotes of a cell such as `"Old" Tom` are its own.
fn has_bare_quotes(text: &str) -> bool {
    let is_bare = |cell: &str| {
        let opens = cell.starts_with('"') && !cell.starts_with("\"\"");
        opens && cell.matches('"').count().is_multiple_of(2) && !cell.trim_end().ends_with('"')
    };
    text.contains('\t') && text.split(['\t', '\n']).any(is_bare)
}

/// Whether a file is a spreadsheet program's own, or an archive, whatever its name says.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}
