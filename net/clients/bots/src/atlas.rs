//! The part of the content that bots play by.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use throng_client::Content;
use throng_tactics::Book;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Quest {
    pub(super) giver: String,
    pub(super) receiver: Option<String>,
    pub(super) requires: Vec<String>,
    pub(super) level: u16,
    repeats: Option<String>,
    pub(super) objectives: Vec<Objective>,
}

#[derive(Deserialize)]
pub(super) struct Objective {
    pub(super) kill: Option<String>,
    pub(super) gather: Option<String>,
    pub(super) talk: Option<String>,
    pub(super) reach: Option<String>,
    pub(super) count: Option<u32>,
}

/// A spawn, a place or a portal.
#[derive(Deserialize)]
pub(super) struct Site {
    pub(super) map: String,
    pub(super) at: Option<Vec3>,
    pub(super) mob: Option<String>,
    pub(super) object: Option<String>,
    pub(super) to: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Item {
    pub(super) slot: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct MapInfo {
    pub(super) open: Option<bool>,
}

#[derive(Default)]
pub(super) struct Atlas {
    pub(super) book: Book,
    /// Those that are done once, since the others would never end.
    pub(super) quests: BTreeMap<String, Quest>,
    pub(super) spawns: BTreeMap<String, Site>,
    pub(super) places: BTreeMap<String, Site>,
    pub(super) portals: BTreeMap<String, Site>,
    pub(super) items: BTreeMap<String, Item>,
    pub(super) maps: BTreeMap<String, MapInfo>,
}

impl Atlas {
    pub(super) fn read(content: &Content) -> Result<Self, String> {
        fn all<T: DeserializeOwned>(content: &Content, kind: &str) -> Result<BTreeMap<String, T>, String> {
            let read = |(name, value): (&str, _)| match T::deserialize(value) {
                Ok(resource) => Ok((name.to_owned(), resource)),
                Err(error) => Err(format!("{kind}.{name}: {error}")),
            };
            content.all(kind).map(read).collect()
        }
        let mut quests: BTreeMap<String, Quest> = all(content, "quest")?;
        quests.retain(|_, quest| quest.repeats.is_none());
        Ok(Self {
            book: Book::read(content.json().as_bytes())?,
            quests,
            spawns: all(content, "spawn")?,
            places: all(content, "place")?,
            portals: all(content, "portal")?,
            items: all(content, "item")?,
            maps: all(content, "map")?,
        })
    }
}
