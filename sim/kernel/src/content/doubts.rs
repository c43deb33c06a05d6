//! Names that a broken file might define. A reference to one is not reported, since it may well be right.

use rustc_hash::FxHashSet;

use super::key::hash_of;

#[derive(Default)]
pub(crate) struct Doubts {
    words: FxHashSet<u64>,
    /// Kinds of which any name might exist.
    kinds: Vec<usize>,
}

fn words(text: &str) -> impl Iterator<Item = u64> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(hash_of)
}

impl Doubts {
    pub(super) fn add_text(&mut self, text: &str) {
        // Letters beyond ASCII are not compared, since the fault may be the encoding.
        self.words.extend(words(text).chain([hash_of("")]));
    }

    pub(super) fn add_kinds(&mut self, kinds: impl IntoIterator<Item = usize>) {
        self.kinds.extend(kinds);
    }

    pub(super) fn cover(&self, kind: usize, name: &str) -> bool {
        self.kinds.contains(&kind)
            || (!self.words.is_empty() && words(name).all(|word| self.words.contains(&word)))
    }
}
