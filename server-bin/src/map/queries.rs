//! The CSV file of `--queries`, as people and spreadsheets save it.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use glam::Vec3;
use throng_text::{DELIMITERS, Marks, PREAMBLE_ROWS, Reading, Row, decode_lossy, is_workbook, rows};

const COLUMNS: [&str; 6] = ["sx", "sy", "sz", "ex", "ey", "ez"];
const MAX_BYTES: u64 = 256 << 20;

/// The start and the end of each row.
pub(super) fn read(path: &Path) -> anyhow::Result<Vec<[Vec3; 2]>> {
    let name = path.display().to_string();
    let bytes = load(path).with_context(|| name.clone())?;
    // Other encodings differ only outside numbers.
    parse(&decode_lossy(&bytes)).map_err(|Fault { line, cause }| anyhow!("{name}, line {line}: {cause}"))
}

fn load(path: &Path) -> anyhow::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    // A pipe has no length to check beforehand.
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES
    {
        bail!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    }
    if is_workbook(&bytes) {
        bail!("it is a workbook or an archive; save it as CSV");
    }
    Ok(bytes)
}

struct Fault {
    line: usize,
    cause: String,
}

/// Which of [`COLUMNS`] a heading names, whatever its case, spacing and unit of metres.
fn column_of(heading: &str) -> Option<usize> {
    let heading = heading.trim().to_ascii_lowercase();
    let name = heading.strip_suffix("(m)").or(heading.strip_suffix("[m]")).unwrap_or(&heading);
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    COLUMNS.iter().position(|&column| column == name)
}

struct Header {
    line: usize,
    delimiter: u8,
    /// For each field, which of [`COLUMNS`] it is.
    columns: Vec<Option<usize>>,
}

impl Header {
    /// The row, and the delimiter, that name the most columns.
    fn find(text: &str) -> Result<Self, Fault> {
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let first = rows(text, delimiter).take(PREAMBLE_ROWS + 1);
            first.map(move |Row { line, cells, .. }| Self {
                line,
                delimiter,
                columns: cells.iter().map(column_of).collect(),
            })
        });
        let header = candidates.min_by_key(|header| (header.missing().len(), header.line));
        let header = header.ok_or(Fault { line: 1, cause: "the file is empty".into() })?;
        let fault = |cause| Err(Fault { line: header.line, cause });
        let missing = header.missing();
        if !missing.is_empty() {
            return fault(format!(
                "the header row must name {}, but lacks {}",
                COLUMNS.join(","),
                missing.join(",")
            ));
        }
        let count = |column| header.columns.iter().filter(|&&named| named == Some(column)).count();
        if let Some(twice) = (0..COLUMNS.len()).find(|&column| count(column) > 1) {
            return fault(format!("the header row names {} more than once", COLUMNS[twice]));
        }
        Ok(header)
    }

    fn missing(&self) -> Vec<&'static str> {
        let absent = (0..COLUMNS.len()).filter(|&column| !self.columns.contains(&Some(column)));
        absent.map(|column| COLUMNS[column]).collect()
    }

    /// The rows under the header, without comments and repeats of it.
    fn body<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Row> + 'a {
        rows(text, self.delimiter).filter(|Row { line, cells: row, .. }| {
            // A `#` in a column of the user's own, such as a row number, starts no comment.
            let comment = row[0].starts_with('#')
                && row.iter().skip(1).all(|field| Marks::default().read(field) == Reading::None);
            *line > self.line && !comment && !row.iter().map(column_of).eq(self.columns.iter().copied())
        })
    }

    /// Each of [`COLUMNS`] with its text in a row.
    fn fields<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (usize, &'a str)> {
        let named = self.columns.iter().enumerate();
        named.filter_map(|(field, column)| Some(((*column)?, row.cells.get(field).unwrap_or_default())))
    }
}

fn parse(text: &str) -> Result<Vec<[Vec3; 2]>, Fault> {
    let header = Header::find(text)?;
    let mut marks = Marks::default();
    for row in header.body(text) {
        header.fields(&row).for_each(|(_, field)| marks.learn(field));
    }
    let mut segments = Vec::new();
    for row in header.body(text) {
        let line = row.line;
        if row.cells.iter().skip(header.columns.len()).any(|field| !field.trim().is_empty()) {
            let (found, expected) = (row.cells.len(), header.columns.len());
            let cause =
                format!("it has {found} fields, but the header has {expected}; quote any decimal commas");
            return Err(Fault { line, cause });
        }
        let mut values = [0.0; 6];
        for (column, field) in header.fields(&row) {
            values[column] = number(&marks, field, header.delimiter).map_err(|cause| {
                let shown: String = field.trim().chars().take(40).collect();
                Fault { line, cause: format!("{} is {shown:?}, which {cause}", COLUMNS[column]) }
            })?;
        }
        segments.push([Vec3::from_slice(&values), Vec3::from_slice(&values[3..])]);
    }
    Ok(segments)
}

fn number(marks: &Marks, field: &str, delimiter: u8) -> Result<f32, &'static str> {
    let value = match marks.read(field) {
        Reading::None => f64::NAN,
        Reading::Sure(value) => value,
        // Tools write coordinates with three decimals far more often than with grouped thousands.
        Reading::Either { decimal, other_is_decimal: false, .. }
            if field.contains('.') || delimiter != b',' =>
        {
            decimal
        }
        Reading::Either { .. } => {
            return Err("could have decimals or thousands; write it as the file's other numbers are written");
        }
    };
    Some(value as f32).filter(|value| value.is_finite()).ok_or("is not a finite number")
}
