//! An account with every name that it has had, for erasing it.

use ring::digest::{SHA256, digest};
use throng_runtime::{AccountId, CharacterId, name_key};

use crate::{Db, Result};

/// What an erased character is called. No player can choose this name.
pub const ERASED: &str = "(erased)";

/// An account that is about to be erased.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Person {
    /// Its row in `accounts`.
    pub account: AccountId,
    /// Each with its name, the deleted ones too.
    pub characters: Vec<(CharacterId, String)>,
    keys: Vec<String>,
}

impl Person {
    pub(crate) fn read(db: &mut Db, account: AccountId) -> Result<Self> {
        let characters: Vec<(CharacterId, String)> =
            db.all("SELECT id, name FROM characters WHERE account = $1 ORDER BY id", &[&account])?;
        let login: Option<String> = db.one("SELECT name_key FROM accounts WHERE id = $1", &[&account])?;
        let keys = characters.iter().map(|(_, name)| name_key(name)).chain(login).collect();
        Ok(Self { account, characters, keys })
    }

    /// Free text, with [`ERASED`] for each word that is one of its names, in any case.
    pub fn redact(&self, text: &str) -> String {
        replace_words(text, |word| self.keys.contains(&name_key(word)), ERASED)
    }
}

/// Free text with `with` for each word that is this name, in any case. It is for text that is kept for good.
pub fn replace_name(text: &str, name: &str, with: &str) -> String {
    let key = name_key(name);
    replace_words(text, |word| name_key(word) == key, with)
}

fn replace_words(text: &str, is_name: impl Fn(&str) -> bool, with: &str) -> String {
    // Combining marks are part of a name, and some are not alphanumeric.
    let parts_words = |it: char| {
        it.is_whitespace()
            || it.is_ascii_punctuation() && !matches!(it, '_' | '-')
            || matches!(it, '\u{A1}'..='\u{BF}' | '\u{2010}'..='\u{205E}' | '\u{3001}'..='\u{3003}')
    };
    let mut replaced = String::with_capacity(text.len());
    for piece in text.split_inclusive(parts_words) {
        let word = piece.strip_suffix(parts_words).unwrap_or(piece);
        replaced.push_str(if is_name(word) { with } else { word });
        replaced.push_str(&piece[word.len()..]);
    }
    replaced
}

/// Tells one order from another, as the `what` of [`Db::once`], without keeping the names in it for good.
pub fn fingerprint(text: &str) -> String {
    digest(&SHA256, text.as_bytes()).as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_replaced_in_any_case() {
        for (text, name, expected) in [
            ("Ann, ANN's and „ann“; not Anna or Ann-2", "Ann", "*, *'s and „*“; not Anna or Ann-2"),
            (r#"{"name":"zoë"}"#, "Zoe\u{308}", r#"{"name":"*"}"#),
            ("hi प्रिया!", "प्रिया", "hi *!"),
        ] {
            assert_eq!(replace_name(text, name, "*"), expected);
        }
    }
}
