//! A game's texts in another language.

mod pattern;
pub(crate) mod seal;

use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap};

use pattern::Pattern;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Error, Server,
    limits::{DISCOVERY_BYTES, LOCALE_BYTES},
};

const VERSION: u64 = 1;

/// The translations of one language. The default has none.
///
/// ```no_run
/// let server = throng_client::Server::discover("http://localhost:8080")?;
/// let locale = server.locale(&["de-AT", "en"])?;
/// assert_eq!(locale.text("Dog"), "Hund");
/// # Ok::<(), throng_client::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Locale {
    tag: String,
    texts: BTreeMap<String, String>,
    sealed: BTreeMap<String, String>,
    /// Sources and their translations, the most exact first.
    #[serde(skip)]
    patterns: Vec<(Pattern, Pattern)>,
}

impl Locale {
    /// Reads what a realm serves at `/locales/TAG`.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let whole: Value =
            serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        if whole["version"] != VERSION {
            let version = &whole["version"];
            return Err(format!("it is a locale of version {version}, and this client reads {VERSION}"));
        }
        let mut locale = Self::deserialize(whole).map_err(|error| error.to_string())?;
        let patterns = locale.texts.iter().map(|(source, it)| (Pattern::new(source), Pattern::new(it)));
        locale.patterns = patterns.filter(|(source, _)| source.has_placeholders()).collect();
        locale.patterns.sort_by_key(|(source, _)| Reverse(source.weight()));
        Ok(locale)
    }

    /// Its language, such as `pt-BR`. Empty for the source texts.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// The translation of a text that the realm has sent, or else that text. Give it no player's words.
    pub fn text<'a>(&'a self, source: &'a str) -> Cow<'a, str> {
        if let Some(translation) = self.texts.get(source) {
            return translation.into();
        }
        let key = seal::Key::new(&self.tag, source);
        let opened = self.sealed.get(&key.id()).and_then(|sealed| key.open(sealed));
        let filled = || self.patterns.iter().find_map(|(from, to)| Some(to.fill(&from.read(source)?)));
        opened.or_else(filled).map_or(source.into(), Cow::Owned)
    }
}

impl Server {
    /// The tags of the realm's locales. It blocks while it asks.
    pub fn locales(&self) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct Offer {
            #[serde(default)]
            locales: Vec<String>,
        }

        let (url, answer) = self.get("realm", DISCOVERY_BYTES)?;
        let offer = serde_json::from_slice::<Offer>(&answer);
        offer.map(|it| it.locales).map_err(|error| Error::Answer { url, cause: error.to_string() })
    }

    /// The locale that best fits the player's languages, the favourite first. If none does, or English
    /// comes before any that does, it is one that translates nothing. It blocks while it downloads.
    pub fn locale(&self, languages: &[&str]) -> Result<Locale, Error> {
        let offered = self.locales()?;
        let Some(tag) = choose(&offered, languages) else { return Ok(Locale::default()) };
        let (url, answer) = self.get(&format!("locales/{tag}"), LOCALE_BYTES)?;
        Locale::parse(&answer).map_err(|cause| Error::Answer { url, cause })
    }
}

/// For each language: its own tag, then ever shorter ones, then any region's.
fn choose<'a>(offered: &'a [String], languages: &[&str]) -> Option<&'a str> {
    let base = |tag: &str| tag.split('-').next().unwrap_or_default().to_ascii_lowercase();
    for wish in languages.iter().map(|wish| wish.trim().replace('_', "-")) {
        let mut shorter = std::iter::successors(Some(wish.as_str()), |tag| Some(tag.rsplit_once('-')?.0));
        let found = shorter.find_map(|tag| offered.iter().find(|it| it.eq_ignore_ascii_case(tag)));
        if found.is_some() || base(&wish) == "en" {
            return found.map(String::as_str);
        } else if let Some(related) = offered.iter().find(|it| base(it) == base(&wish)) {
            return Some(related);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_locale_of_the_first_language_that_has_one_is_chosen() {
        let offered = ["de", "de-CH", "en-GB", "pt-BR"].map(String::from);
        for (languages, expected) in [
            (&["fr", "de_ch"][..], Some("de-CH")),
            (&["de-AT", "pt-BR"], Some("de")),
            (&["pt-PT"], Some("pt-BR")),
            (&["en-US", "de"], None),
            (&["en-GB"], Some("en-GB")),
            (&["fr"], None),
        ] {
            assert_eq!(choose(&offered, languages), expected, "{languages:?}");
        }
    }

    #[test]
    fn placeholders_are_read_from_a_filled_text_and_may_change_places() {
        let json = br#"{"version": 1, "tag": "de", "sealed": {}, "texts": {
            "{name} left": "{name} ging", "{name} has {n} left": "{n} {hat noch} {name}"}}"#;
        let locale = Locale::parse(json).unwrap();
        let texts = ["{n} has 3 left", "Ann left", "left"].map(|text| locale.text(text));
        assert_eq!(texts, ["3 {hat noch} {n}", "Ann ging", "left"]);
        assert!(Locale::parse(br#"{"version": 2}"#).unwrap_err().contains("version 2"));
    }
}
