//! The CSV file of `--queries`, as people and spreadsheets save it.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use glam::Vec3;
use throng_text::{DELIMITERS, DecimalMark, Number, PREAMBLE_ROWS, Row, decode_lossy, is_workbook, rows};

const COLUMNS: [&str; 6] = ["sx", "sy", "sz", "ex", "ey", "ez"];
const MAX_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub(super) struct Queries {
    /// A CSV file with the columns sx, sy, sz, ex, ey and ez, in metres with y up
    #[arg(long, value_name = "CSV")]
    queries: PathBuf,
    /// What comes before the decimals in that file, `.` or `,`, for numbers such as 1,250
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,
}

/// The start and the end of each row.
pub(super) fn read(Queries { queries: path, decimal_mark }: &Queries) -> anyhow::Result<Vec<[Vec3; 2]>> {
    let name = path.display().to_string();
    let bytes = load(path).with_context(|| name.clone())?;
    // Other encodings differ only outside numbers.
    let text = decode_lossy(&bytes);
    if let Some(error) = text
        .contains('\0')
        .then(|| throng_text::decode(&bytes).err())
        .flatten()
        .filter(|_| !is_workbook(&bytes))
    {
        return Err(anyhow!("{name}: {error}"));
    }
    parse(&text, *decimal_mark).map_err(|Fault { line, cause }| anyhow!("{name}, line {line}: {cause}"))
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
            let comment =
                row[0].starts_with('#') && row.iter().skip(1).all(|field| Number::read(field).is_none());
            *line > self.line && !comment && !row.iter().map(column_of).eq(self.columns.iter().copied())
        })
    }

    /// Each of [`COLUMNS`] with its text in a row.
    fn fields<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (usize, &'a str)> {
        let named = self.columns.iter().enumerate();
        named.filter_map(|(field, column)| Some(((*column)?, row.cells.get(field).unwrap_or_default())))
    }
}

fn parse(text: &str, stated: Option<DecimalMark>) -> Result<Vec<[Vec3; 2]>, Fault> {
    let header = Header::find(text)?;
    // Programs write plain CSV, often with three decimals, and its commas leave only the point for those.
    let has_comma = |row: Row| header.fields(&row).any(|(_, field)| field.contains(','));
    let is_plain = header.delimiter == b',' && !header.body(text).any(has_comma);
    let mark = stated.or(is_plain.then_some(DecimalMark::Point));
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
            values[column] = number(field, mark).map_err(|cause| {
                let shown: String = field.trim().chars().take(40).collect();
                Fault { line, cause: format!("{} is {shown:?}, which {cause}", COLUMNS[column]) }
            })?;
        }
        segments.push([Vec3::from_slice(&values), Vec3::from_slice(&values[3..])]);
    }
    Ok(segments)
}

fn number(field: &str, stated: Option<DecimalMark>) -> Result<f32, String> {
    let number = Number::read(field);
    if let (Some(Number::Either { mark, decimal, thousands }), None) = (number, stated) {
        let (first, second) = (mark.symbol(), mark.other().symbol());
        return Err(format!(
            "could be {decimal} or {thousands}; give `--decimal-mark {first}` for the first, or `--decimal-mark {second}`"
        ));
    }
    let value = number.and_then(|number| number.value(stated)).map(|value| value as f32);
    value.filter(|value| value.is_finite()).ok_or_else(|| "is not a finite number".into())
}
