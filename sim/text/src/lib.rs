//! Text and spreadsheets as people save them: encodings, line ends, delimiters and numbers.

mod encoding;
mod number;
mod rows;

pub use encoding::{NotText, decode, decode_lossy};
pub use number::{Marks, Reading};
pub use rows::{DELIMITERS, PREAMBLE_ROWS, Row, is_workbook, rows};
