//! Texts with placeholders, which arrive already filled in.

/// Words and placeholders in turn, with words at both ends.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern(Vec<String>);

impl Pattern {
    pub(super) fn new(text: &str) -> Self {
        let mut pieces = text.split('{');
        let mut parts = vec![pieces.next().unwrap_or_default().to_owned()];
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric());
        for piece in pieces {
            match piece.split_once('}').filter(|(word, _)| is_word(word)) {
                Some((word, after)) => parts.extend([word.to_owned(), after.to_owned()]),
                None => parts.last_mut().into_iter().for_each(|words| words.extend(["{", piece])),
            }
        }
        Self(parts)
    }

    pub(super) fn has_placeholders(&self) -> bool {
        self.0.len() > 1
    }

    /// The length of its words. Of two that fit a text, the one with more is meant.
    pub(super) fn weight(&self) -> usize {
        self.0.iter().step_by(2).map(String::len).sum()
    }

    /// Each placeholder with what the text has in its place, if it fits.
    pub(super) fn read<'a>(&'a self, text: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
        let mut rest = text.strip_prefix(self.0.first()?)?.strip_suffix(self.0.last()?)?;
        let mut values = Vec::new();
        for index in (1..self.0.len()).step_by(2) {
            let is_last = index + 2 == self.0.len();
            let (value, after) = if is_last { (rest, "") } else { rest.split_once(&self.0[index + 1])? };
            values.push((self.0[index].as_str(), value));
            rest = after;
        }
        Some(values)
    }

    pub(super) fn fill(&self, values: &[(&str, &str)]) -> String {
        let value = |name: &str| values.iter().find(|it| it.0 == name).map_or("", |it| it.1);
        let parts = self.0.iter().enumerate();
        parts.map(|(index, part)| if index % 2 == 0 { part.as_str() } else { value(part) }).collect()
    }
}
