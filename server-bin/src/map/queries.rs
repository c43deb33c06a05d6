//! The CSV file of `--queries`, as people and spreadsheets save it.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use csv::{ReaderBuilder, StringRecord};
use glam::Vec3;

const COLUMNS: [&str; 6] = ["sx", "sy", "sz", "ex", "ey", "ez"];
const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_BYTES: u64 = 256 << 20;
/// Rows of titles and notes that may come before the header.
const MAX_PREAMBLE: usize = 32;

/// The start and the end of each row.
pub(super) fn read(path: &Path) -> anyhow::Result<Vec<[Vec3; 2]>> {
    let name = path.display().to_string();
    let bytes = load(path).with_context(|| name.clone())?;
    parse(&decode(&bytes)).map_err(|Fault { line, cause }| anyhow!("{name}, line {line}: {cause}"))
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
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        bail!("it is a workbook or an archive; save it as CSV");
    }
    Ok(bytes)
}

/// Text in UTF-8 or UTF-16, with `\n` after each line. Other encodings differ only outside numbers.
fn decode(bytes: &[u8]) -> String {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=127, 0, ..] => wide(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=127, ..] => wide(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.trim_end_matches(['\0', '\x1a']).replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n")
}

struct Fault {
    line: usize,
    cause: String,
}

/// The rows that are not blank or comments, each with its line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    // Flexible rows of valid UTF-8 in memory cannot fail to be read.
    let records =
        reader.into_records().flatten().filter(|row| row.iter().any(|field| !field.trim().is_empty()));
    records.map(|row| {
        // The reader's position is before the empty lines that it skipped.
        let (line, byte) = row.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        (line + text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count(), row)
    })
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
            let first = rows(text, delimiter).take(MAX_PREAMBLE + 1);
            first.map(move |(line, row)| Self {
                line,
                delimiter,
                columns: row.iter().map(column_of).collect(),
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
    fn body<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, StringRecord)> + 'a {
        rows(text, self.delimiter).filter(|(line, row)| {
            // A `#` in a column of the user's own, such as a row number, starts no comment.
            let comment = row[0].starts_with('#')
                && row.iter().skip(1).all(|field| Number::new(field).plain().is_none());
            *line > self.line && !comment && !row.iter().map(column_of).eq(self.columns.iter().copied())
        })
    }

    /// Each of [`COLUMNS`] with its text in a row.
    fn fields<'a>(&'a self, row: &'a StringRecord) -> impl Iterator<Item = (usize, &'a str)> {
        let named = self.columns.iter().enumerate();
        named.filter_map(|(field, column)| Some(((*column)?, row.get(field).unwrap_or_default())))
    }
}

fn parse(text: &str) -> Result<Vec<[Vec3; 2]>, Fault> {
    let header = Header::find(text)?;
    let mut marks = Marks::default();
    for (_, row) in header.body(text) {
        header.fields(&row).for_each(|(_, field)| marks.learn(&Number::new(field)));
    }
    let mut segments = Vec::new();
    for (line, row) in header.body(text) {
        if row.iter().skip(header.columns.len()).any(|field| !field.trim().is_empty()) {
            let (found, expected) = (row.len(), header.columns.len());
            let cause =
                format!("it has {found} fields, but the header has {expected}; quote any decimal commas");
            return Err(Fault { line, cause });
        }
        let mut values = [0.0; 6];
        for (column, field) in header.fields(&row) {
            values[column] = marks.value(&Number::new(field), header.delimiter).map_err(|cause| {
                let shown: String = field.trim().chars().take(40).collect();
                Fault { line, cause: format!("{} is {shown:?}, which {cause}", COLUMNS[column]) }
            })?;
        }
        segments.push([Vec3::from_slice(&values), Vec3::from_slice(&values[3..])]);
    }
    Ok(segments)
}

/// A number's text, with a plain minus sign and without padding.
struct Number(String);

impl Number {
    fn new(field: &str) -> Self {
        Self(field.trim().trim_matches(['"', '\'']).replace('\u{2212}', "-"))
    }

    /// Its value if `decimal` is the decimal mark, and any other mark groups thousands.
    fn with(&self, decimal: char) -> Option<f32> {
        let (whole, fraction) = self.0.split_once(decimal).map_or((&*self.0, None), |(a, b)| (a, Some(b)));
        let digits = whole.trim_start_matches(['-', '+']);
        let groups: Vec<&str> =
            digits.split([',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
        let grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..]
                .iter()
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
        if groups.len() > 1 && !grouped {
            return None;
        }
        let mut plain = whole[..whole.len() - digits.len()].to_owned() + &groups.concat();
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        plain.parse().ok().filter(|value: &f32| value.is_finite())
    }

    fn plain(&self) -> Option<f32> {
        self.with('.').or_else(|| self.with(','))
    }
}

/// The decimal marks that a file has shown beyond doubt, which decide what `1,234` is.
#[derive(Default)]
struct Marks {
    point: bool,
    comma: bool,
    /// Some number has both marks, so the file groups thousands.
    grouping: bool,
}

impl Marks {
    fn learn(&mut self, number: &Number) {
        let (point, comma) = (number.with('.').is_some(), number.with(',').is_some());
        self.point |= point && !comma;
        self.comma |= comma && !point;
        self.grouping |= point != comma && number.0.contains('.') && number.0.contains(',');
    }

    fn value(&self, number: &Number, delimiter: u8) -> Result<f32, &'static str> {
        match (number.with('.'), number.with(',')) {
            (None, None) => Err("is not a finite number"),
            (Some(value), None) | (None, Some(value)) => Ok(value),
            (Some(by_point), Some(by_comma)) if by_point == by_comma => Ok(by_point),
            (Some(by_point), Some(by_comma)) => {
                let is_point = number.0.contains('.');
                let (own, other) = if is_point { (self.point, self.comma) } else { (self.comma, self.point) };
                let (as_decimal, as_thousands) =
                    if is_point { (by_point, by_comma) } else { (by_comma, by_point) };
                match (own, other) {
                    (true, false) => Ok(as_decimal),
                    (false, true) if self.grouping => Ok(as_thousands),
                    (false, false) if is_point || delimiter != b',' => Ok(as_decimal),
                    (true, true) if !self.grouping => Ok(as_decimal),
                    _ => Err(
                        "could have decimals or thousands; write it as the file's other numbers are written",
                    ),
                }
            }
        }
    }
}
