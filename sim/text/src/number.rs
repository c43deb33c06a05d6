//! Numbers with a decimal point or a decimal comma, and perhaps with their thousands grouped.

use std::borrow::Cow;

const GROUPERS: [char; 8] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}', '\u{2009}'];

/// What a cell's text means as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// It is not a finite number.
    None,
    /// It has one meaning, at least in this file.
    Sure(f64),
    /// It is like `1,234`, and the file's other numbers do not settle it.
    Either {
        /// Its value if the mark is the decimal one.
        decimal: f64,
        /// Its value if the mark groups thousands.
        thousands: f64,
        /// Whether other numbers have this mark as their decimal one.
        mark_is_decimal: bool,
        /// Whether other numbers have the other mark as their decimal one.
        other_is_decimal: bool,
    },
}

/// The decimal marks that a file has shown beyond doubt, which decide what `1,234` is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    point: bool,
    comma: bool,
    /// Some number has two marks, so the file groups thousands.
    grouping: bool,
}

impl Marks {
    /// Takes note of how a number is written. Other text teaches nothing.
    pub fn learn(&mut self, text: &str) {
        let marks = text.bytes().filter(|byte| b".,".contains(byte)).count();
        if marks > 0 {
            let text = plain(text);
            let (point, comma) = (value(&text, '.').is_some(), value(&text, ',').is_some());
            self.point |= point && !comma;
            self.comma |= comma && !point;
            self.grouping |= point != comma && marks > 1;
        }
    }

    /// Whether some number has a decimal comma.
    pub fn has_decimal_comma(&self) -> bool {
        self.comma
    }

    /// Reads a number as the file's others are written.
    pub fn read(&self, text: &str) -> Reading {
        let text = plain(text);
        let (by_point, by_comma) = match (value(&text, '.'), value(&text, ',')) {
            (None, None) => return Reading::None,
            (Some(by_point), Some(by_comma)) if by_point != by_comma => (by_point, by_comma),
            (Some(value), _) | (_, Some(value)) => return Reading::Sure(value),
        };
        let ((decimal, mark_is_decimal), (thousands, other_is_decimal)) = if text.contains('.') {
            ((by_point, self.point), (by_comma, self.comma))
        } else {
            ((by_comma, self.comma), (by_point, self.point))
        };
        match (mark_is_decimal, other_is_decimal, self.grouping) {
            (true, false, _) | (true, true, false) => Reading::Sure(decimal),
            (false, true, true) => Reading::Sure(thousands),
            _ => Reading::Either { decimal, thousands, mark_is_decimal, other_is_decimal },
        }
    }
}

/// Without padding, and with a plain minus sign.
fn plain(text: &str) -> Cow<'_, str> {
    let text = text.trim().trim_matches(['"', '\'']);
    if text.is_ascii() { text.into() } else { text.replace(['\u{2212}', '\u{2013}'], "-").into() }
}

/// The value if `decimal` is the decimal mark, and any other mark groups thousands.
fn value(text: &str, decimal: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(a, b)| (a, Some(b)));
    let digits = whole.trim_start_matches(['-', '+']);
    let mut groups = digits.split(GROUPERS);
    let first = groups.next()?;
    let parsed = if first.len() == digits.len() && (decimal == '.' || fraction.is_none()) {
        text.parse()
    } else {
        let mut plain = whole[..whole.len() - digits.len() + first.len()].to_owned();
        for group in groups {
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !(leads && group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit())) {
                return None;
            }
            plain += group;
        }
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        plain.parse()
    };
    parsed.ok().filter(|value: &f64| value.is_finite())
}
