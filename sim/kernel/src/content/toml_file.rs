//! Resources from TOML: `[KIND.NAME]` tables.

use rustc_hash::FxHashSet;
use toml::de::{DeTable, DeValue, Error};

use super::{
    draft::Draft,
    error::{choices, excerpt},
    file::Reading,
    key::hash_of,
};
use crate::limits::{NESTING, SYNTAX_PROBLEMS};

/// The parser takes some thirty times a text's size in memory, so it is given about this much at a time.
const PIECE_BYTES: usize = 64 << 10;

struct Reader<'a> {
    text: &'a str,
    kinds: &'a [&'a str],
    line_ends: Vec<u32>,
}

pub(super) fn read(text: &str, kinds: &[&str]) -> Reading {
    let line_ends = text.match_indices('\n').map(|end| end.0 as u32).collect();
    let reader = Reader { text, kinds, line_ends };
    reader.in_pieces().unwrap_or_else(|| reader.at_once())
}

impl Reader<'_> {
    fn line_of(&self, offset: usize) -> u32 {
        1 + self.line_ends.partition_point(|&end| (end as usize) < offset) as u32
    }

    /// The first line after a piece's worth that looks like `[KIND.NAME]`.
    fn piece_end(&self, start: usize) -> usize {
        let later = self.line_ends.partition_point(|&end| (end as usize) < start + PIECE_BYTES);
        let mut lines = self.line_ends[later..].windows(2).map(|ends| ends[0] as usize + 1..ends[1] as usize);
        let is_header = |line: &str| line.starts_with('[') && line.matches(['[', '.']).count() == 2;
        lines.find(|line| is_header(&self.text[line.clone()])).map_or(self.text.len(), |line| line.start)
    }

    /// `None` if the pieces might mean something else than the whole. A cut inside a string or a list
    /// leaves a piece with a syntax error, and a resource may be continued in a later piece.
    fn in_pieces(&self) -> Option<Reading> {
        let (mut reading, mut start) = (Reading::default(), 0);
        while start < self.text.len() && !reading.is_full() {
            let end = self.piece_end(start);
            self.take(DeTable::parse(&self.text[start..end]).ok()?.into_inner(), start, &mut reading);
            start = end;
        }
        let mut seen = FxHashSet::default();
        reading.resources.iter().all(|it| seen.insert((it.kind, hash_of(&it.name)))).then_some(reading)
    }

    fn at_once(&self) -> Reading {
        let mut reading = Reading::default();
        let (kinds, errors) = DeTable::parse_recoverable(self.text);
        if errors.is_empty() {
            self.take(kinds.into_inner(), 0, &mut reading);
        } else {
            self.explain(errors, &mut reading);
            reading.lose(self.text);
        }
        reading
    }

    fn take(&self, kinds: DeTable<'_>, start: usize, reading: &mut Reading) {
        let line_of = |offset| self.line_of(start + offset);
        for (word, resources) in kinds {
            let (line, word) = (line_of(word.span().start), word.into_inner());
            let kind = self.kinds.iter().position(|&kind| kind == word);
            match (kind, resources.into_inner()) {
                (Some(kind), DeValue::Table(resources)) => {
                    for (name, value) in resources {
                        let draft = Draft::from_toml(value, &line_of, &mut reading.faults);
                        reading.add((kind, &word), name.get_ref(), &draft);
                    }
                }
                (None, DeValue::Table(resources)) => {
                    let hint = choices(&word, self.kinds);
                    reading.fail(
                        line,
                        format!("there is no kind of resource called `{}`{hint}", excerpt(&word)),
                    );
                    resources.keys().for_each(|name| reading.lose(name.get_ref()));
                }
                (Some(_), _) => reading.fail(line, format!("a resource is a table, such as [{word}.NAME]")),
                (None, _) => {
                    reading.fail(line, format!("`{}` must be under a [KIND.NAME] line", excerpt(&word)))
                }
            }
        }
    }

    /// The first error of each line, up to one that leaves the parser unsure where it is.
    fn explain(&self, mut errors: Vec<Error>, reading: &mut Reading) {
        let span = |error: &Error| error.span().unwrap_or(0..0);
        errors.sort_by_key(|error| self.line_of(span(error).start));
        errors.dedup_by_key(|error| self.line_of(span(error).start));
        for error in errors.iter().take(SYNTAX_PROBLEMS) {
            let number = self.line_of(span(error).start);
            let line = self.text.lines().nth(number as usize - 1).unwrap_or_default();
            let cause = match error.message() {
                "duplicate key" => {
                    format!("`{}` is defined twice", excerpt(self.text.get(span(error)).unwrap_or_default()))
                }
                deep if deep.contains("recurs") => format!("it nests deeper than the limit of {NESTING}"),
                other => format!("{other}{}", throng_text::toml_hint(line)),
            };
            reading.fail(number, cause);
            let (opened, closed) = (line.matches(['[', '{']).count(), line.matches([']', '}']).count());
            let is_assignment = line.split_once('=').is_some_and(|sides| !sides.0.contains(['[', '{']));
            if opened != closed
                || !is_assignment
                || ["array", "table", "multi-line"].iter().any(|it| error.message().contains(it))
            {
                break;
            }
        }
    }
}
