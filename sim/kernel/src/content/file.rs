//! What a reader makes of one file.

use std::{borrow::Cow, ops::Range};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{
    draft::{Draft, Value},
    error::excerpt,
};
use crate::limits::{NAME_BYTES, NESTING, PROBLEMS, RESOURCES};

/// A resource as one file has it.
pub(super) struct Written {
    pub(super) kind: usize,
    pub(super) name: Box<str>,
    pub(super) tree: Range<u32>,
    /// Where its values' lines start.
    pub(super) lines: u32,
}

#[derive(Default)]
pub(super) struct Reading {
    pub(super) data: Vec<u8>,
    /// The line of every value, in the order of `data`. 0 is no line.
    pub(super) lines: Vec<u32>,
    pub(super) resources: Vec<Written>,
    pub(super) faults: Vec<(u32, String)>,
    /// Text that names resources which could not be read.
    pub(super) lost: String,
}

impl Reading {
    pub(super) fn fail(&mut self, line: u32, cause: impl ToString) {
        if self.faults.len() < PROBLEMS {
            self.faults.push((line, cause.to_string()));
        }
    }

    pub(super) fn lose(&mut self, text: &str) {
        self.lost.extend([text, "\n"]);
    }

    /// Whether more would only be refused.
    pub(super) fn is_full(&self) -> bool {
        self.resources.len() > RESOURCES || self.data.len() > u32::MAX as usize / 2
    }

    pub(super) fn add(&mut self, (kind, kind_name): (usize, &str), name: &str, draft: &Draft<'_>) {
        let cause = if !matches!(draft.value, Value::Table(_)) {
            format!("a resource is a table, such as [{kind_name}.NAME]")
        } else if !is_name(name) {
            format!("a name has 1 to {NAME_BYTES} bytes and no control codes, and does not start with `#`")
        } else if draft.depth() > NESTING {
            format!("its tables and lists nest deeper than the limit of {NESTING}")
        } else {
            let (start, lines) = (self.data.len() as u32, self.lines.len() as u32);
            draft.write(0, &mut self.data, &mut self.lines);
            let tree = start..self.data.len() as u32;
            return self.resources.push(Written { kind, name: name.into(), tree, lines });
        };
        self.fail(draft.line, format!("{kind_name}.{}: {cause}", excerpt(name)));
        self.lose(name);
    }
}

pub(super) fn is_name(name: &str) -> bool {
    (1..=NAME_BYTES).contains(&name.len()) && !name.starts_with('#') && !name.contains(char::is_control)
}

/// Systems differ in whether `ö` is one code point or two, and names must match all the same.
pub(super) fn composed(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect::<String>().into() }
}
