//! Text and spreadsheets as people save them: encodings, line ends, delimiters, numbers and slips.
//!
//! This crate serves Throng's own, and is no API.

#![doc(hidden)]

mod encoding;
mod number;
mod rows;
mod spelling;

pub use csv::StringRecord;
pub use encoding::{NotText, decode, decode_lossy};
pub use number::{DecimalMark, Number};
pub use rows::{DELIMITERS, PREAMBLE_ROWS, Row, is_workbook, rows};
pub use spelling::{choices, closest, suggestion, toml_hint};
