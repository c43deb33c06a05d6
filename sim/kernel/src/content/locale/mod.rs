//! Translations: the gettext files in a game's `locales/`. No rule reads them, so they never change a tick.

#[doc(hidden)]
pub mod po;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

pub use texts::Text;
use throng_schema::varint;

use super::{
    error::excerpt,
    report::Report,
    tree::{take_bytes, write_bytes},
};
use crate::limits::{LOCALES, NAME_BYTES};

/// Translations by their source texts.
pub type Catalog = BTreeMap<String, String>;

/// A game's translations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locales {
    catalogs: BTreeMap<String, Catalog>,
    declared: BTreeSet<String>,
}

impl Locales {
    /// Each language's tag, such as `pt-BR`, and its finished translations.
    pub fn catalogs(&self) -> &BTreeMap<String, Catalog> {
        &self.catalogs
    }

    /// The texts of the game's own code and clients, which its `.pot` files list.
    pub fn declared(&self) -> &BTreeSet<String> {
        &self.declared
    }

    /// Reads `locales/NAME.po`, or with no name a `.pot` file.
    pub(super) fn read(&mut self, name: Option<&str>, shown: &str, bytes: &[u8], report: &mut Report) {
        let entries = match po::read(bytes) {
            Ok(entries) => entries.into_iter().filter(|it| !it.is_obsolete && !it.source.is_empty()),
            Err((line, cause)) => return report.add(shown, Some(line), cause),
        };
        let Some(name) = name else { return self.declared.extend(entries.map(|entry| entry.source)) };
        let catalog = catalog(entries, &mut |line, cause| report.add(shown, Some(line), cause));
        let cause = match tag(name) {
            None => "its name must be a language's tag, as in locales/de.po or locales/pt-BR.po".into(),
            Some(tag) if self.catalogs.contains_key(&tag) => format!("another file is for `{tag}` too"),
            Some(_) if self.catalogs.len() >= LOCALES => {
                format!("with it, the game has more than the limit of {LOCALES} locales")
            }
            Some(tag) => return drop(self.catalogs.insert(tag, catalog)),
        };
        report.add(shown, None, cause);
    }

    pub(super) fn pack(&self, out: &mut Vec<u8>) {
        varint::write(out, self.catalogs.len() as u64);
        for (tag, catalog) in &self.catalogs {
            write_bytes(out, tag.as_bytes());
            varint::write(out, catalog.len() as u64);
            catalog.iter().flat_map(<[_; 2]>::from).for_each(|text| write_bytes(out, text.as_bytes()));
        }
        varint::write(out, self.declared.len() as u64);
        self.declared.iter().for_each(|text| write_bytes(out, text.as_bytes()));
    }

    pub(super) fn unpack(rest: &mut &[u8]) -> Option<Self> {
        let text = |rest: &mut &[u8]| str::from_utf8(take_bytes(rest)?).ok().map(str::to_owned);
        let mut locales = Self::default();
        for _ in 0..varint::read(rest)? {
            let catalog = locales.catalogs.entry(tag(&text(rest)?)?).or_default();
            for _ in 0..varint::read(rest)? {
                catalog.insert(text(rest)?, text(rest)?);
            }
        }
        for _ in 0..varint::read(rest)? {
            locales.declared.insert(text(rest)?);
        }
        Some(locales)
    }
}

fn catalog(entries: impl Iterator<Item = po::Entry>, fail: &mut impl FnMut(usize, String)) -> Catalog {
    let (mut catalog, mut lines) = (Catalog::new(), BTreeMap::new());
    for entry in entries {
        let shown = excerpt(&entry.source);
        if let Some(first) = lines.insert(entry.source.clone(), entry.line) {
            fail(entry.line, format!("\"{shown}\" is also translated at line {first}"));
        }
        if entry.is_fuzzy() || entry.translation.is_empty() {
            continue;
        }
        let (wanted, given) = (placeholders(&entry.source), placeholders(&entry.translation));
        for lost in wanted.difference(&given) {
            fail(entry.line, format!("the translation of \"{shown}\" lacks the placeholder {{{lost}}}"));
        }
        for added in given.difference(&wanted) {
            fail(entry.line, format!("\"{shown}\" has no placeholder {{{added}}}, and its translation has"));
        }
        catalog.insert(entry.source, entry.translation);
    }
    catalog
}

/// What stands between the braces of each `{0}` or `{name}` in a text.
pub fn placeholders(text: &str) -> BTreeSet<&str> {
    let is_word = |word: &&str| !word.is_empty() && word.bytes().all(|letter| letter.is_ascii_alphanumeric());
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(is_word).collect()
}

/// A language's tag as browsers write it, if the name is one: `pt_br` is `pt-BR`.
pub fn tag(name: &str) -> Option<String> {
    let parts = name.split(['-', '_']).enumerate().map(|(index, part)| {
        let is_sound = match index {
            0 => (2..=3).contains(&part.len()) && part.bytes().all(|letter| letter.is_ascii_alphabetic()),
            _ => (2..=8).contains(&part.len()) && part.bytes().all(|letter| letter.is_ascii_alphanumeric()),
        };
        is_sound.then(|| match part.len() {
            2 if index > 0 => part.to_ascii_uppercase(),
            4 => part[..1].to_ascii_uppercase() + part[1..].to_ascii_lowercase().as_str(),
            _ => part.to_ascii_lowercase(),
        })
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("-")).filter(|tag| tag.len() <= NAME_BYTES)
}
