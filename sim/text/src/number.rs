//! Numbers with a decimal point or a decimal comma, and perhaps with their thousands grouped.

use std::{borrow::Cow, str::FromStr};

const GROUPERS: [char; 8] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}', '\u{2009}'];

/// What comes before a number's decimals. The other mark may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    /// The mark itself.
    pub fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    /// The one that it is not.
    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

impl FromStr for DecimalMark {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "." => Ok(Self::Point),
            "," => Ok(Self::Comma),
            _ => Err("it must be \".\" or \",\""),
        }
    }
}

/// What a text means as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// It has one reading.
    Sure {
        /// That reading.
        value: f64,
        /// The decimal mark that it needs, if any.
        mark: Option<DecimalMark>,
    },
    /// It is like `1,234`.
    Either {
        /// The mark that it has.
        mark: DecimalMark,
        /// Its value if that is the decimal mark.
        decimal: f64,
        /// Its value if that groups thousands.
        thousands: f64,
    },
}

impl Number {
    /// `None` if the text is not a finite number.
    pub fn read(text: &str) -> Option<Self> {
        let text = plain(text);
        Some(match (value(&text, '.'), value(&text, ',')) {
            (None, None) => return None,
            (Some(value), None) => Self::Sure { value, mark: Some(DecimalMark::Point) },
            (None, Some(value)) => Self::Sure { value, mark: Some(DecimalMark::Comma) },
            (Some(value), Some(other)) if value == other => Self::Sure { value, mark: None },
            (Some(decimal), Some(thousands)) if text.contains('.') => {
                Self::Either { mark: DecimalMark::Point, decimal, thousands }
            }
            (Some(thousands), Some(decimal)) => Self::Either { mark: DecimalMark::Comma, decimal, thousands },
        })
    }

    /// `None` if it has two readings, and no decimal mark is stated.
    pub fn value(self, stated: Option<DecimalMark>) -> Option<f64> {
        match self {
            Self::Sure { value, .. } => Some(value),
            Self::Either { mark, decimal, thousands } => {
                Some(if stated? == mark { decimal } else { thousands })
            }
        }
    }
}

/// Without padding, and with plain digits and signs in place of the wide ones that an East Asian keyboard types.
fn plain(text: &str) -> Cow<'_, str> {
    let text = text.trim().trim_matches(['"', '\'']);
    let narrow = |letter| match letter {
        '\u{2212}' | '\u{2013}' => '-',
        '＋'..='９' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

/// The value if `decimal` is the decimal mark, and one other mark groups thousands.
fn value(text: &str, decimal: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(a, b)| (a, Some(b)));
    let digits = whole.trim_start_matches(['-', '+']);
    let grouper = digits.chars().find(|letter| GROUPERS.contains(letter));
    let mut groups = digits.split(|letter| Some(letter) == grouper);
    let first = groups.next()?;
    let parsed = if grouper.is_none() && (decimal == '.' || fraction.is_none()) {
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
