//! How much of a game each locale translates.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use throng_sim::Game;

use super::keys;

/// Missing texts that are listed for each locale. JSON has them all.
const LISTED: usize = 20;

/// By the locales' tags.
#[derive(Serialize)]
pub(crate) struct Coverage(BTreeMap<String, Share>);

#[derive(Serialize)]
struct Share {
    texts: usize,
    missing: Vec<Missing>,
}

#[derive(Serialize)]
struct Missing {
    place: String,
    text: String,
}

impl Coverage {
    pub(crate) fn of(game: &Game) -> Self {
        let catalogs = game.content().locales().catalogs();
        let keys = if catalogs.is_empty() { Vec::new() } else { keys::of(game) };
        let shares = catalogs.iter().map(|(tag, catalog)| {
            let missing = keys::missing(&keys, catalog).into_iter();
            let missing =
                missing.map(|key| Missing { place: key.places[0].clone(), text: key.source.clone() });
            (tag.clone(), Share { texts: keys.len(), missing: missing.collect() })
        });
        Self(shares.collect())
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.values().all(|share| share.missing.is_empty())
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (tag, Share { texts, missing }) in &self.0 {
            if missing.is_empty() {
                writeln!(f, "{tag}: all {texts} texts are translated")?;
                continue;
            }
            writeln!(f, "{tag}: no translation for {} of {texts} texts", missing.len())?;
            for Missing { place, text } in missing.iter().take(LISTED) {
                writeln!(f, "  {}: {text:?}", place.escape_debug())?;
            }
            if missing.len() > LISTED {
                writeln!(f, "  and {} more", missing.len() - LISTED)?;
            }
        }
        Ok(())
    }
}
