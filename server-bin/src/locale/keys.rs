//! Every text of a game that can be translated.

use std::collections::HashMap;

use throng_sim::Game;
use throng_sim::locale::{Catalog, po};

/// Why the realm and the stock rules refuse things. `.ci/locales` makes it from their source.
const REASONS: &str = include_str!("reasons.pot");

/// In the order in which any client may know less of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The page, the server, or a `.pot` file of the game.
    Code,
    PublicField,
    /// A field that is not public, or a script.
    Secret,
}

pub(super) struct Key {
    pub(super) source: String,
    /// Fields and files. There is at least one.
    pub(super) places: Vec<String>,
    /// The most public of them.
    pub(super) origin: Origin,
}

/// Each text once: the game's own, and then the engine's.
pub(super) fn of(game: &Game) -> Vec<Key> {
    let (mut keys, mut known) = (Vec::<Key>::new(), HashMap::new());
    let mut add = |source: String, place: &str, origin: Origin| {
        let index = *known.entry(source.clone()).or_insert(keys.len());
        if index == keys.len() {
            keys.push(Key { source, places: Vec::new(), origin });
        }
        // A list of places is split at these.
        keys[index].places.push(place.replace(|it: char| it.is_whitespace() || it == ',', "_"));
        keys[index].origin = origin.min(keys[index].origin);
    };
    let content = game.content();
    for text in content.texts() {
        add(text.source, &text.place, if text.is_public { Origin::PublicField } else { Origin::Secret });
    }
    for name in content.names_of("script") {
        let script = game.show(&format!("script.{name}")).unwrap_or_default();
        let lines = script.get("source").and_then(toml::Value::as_str).map(super::speech::lines);
        for line in lines.into_iter().flatten().filter(|line| !line.trim().is_empty()) {
            add(line, &format!("scripts/{name}.rhai"), Origin::Secret);
        }
    }
    content.locales().declared().iter().for_each(|text| add(text.clone(), "locales/*.pot", Origin::Code));
    for template in [REASONS, throng_web::TEXTS] {
        for entry in po::read(template.as_bytes()).expect("the built-in templates are sound") {
            entry.listed("#:").for_each(|place| add(entry.source.clone(), place, Origin::Code));
        }
    }
    keys
}

/// Those that have no finished translation.
pub(super) fn missing<'a>(keys: &'a [Key], catalog: &Catalog) -> Vec<&'a Key> {
    keys.iter().filter(|key| !catalog.contains_key(&key.source)).collect()
}
