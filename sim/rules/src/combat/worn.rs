//! The items that count for stats.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key};

use crate::definitions::{
    affix::AffixDef,
    item::ItemDef,
    piece::{Piece, without_state},
    stats::Modifiers,
};

/// What an avatar wears.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Worn {
    pub(crate) items: Vec<Key<ItemDef>>,
    /// The whole names of those of them that are unique.
    #[serde(default)]
    pub(crate) pieces: Vec<String>,
}

fn key_of(name: &str) -> Key<ItemDef> {
    Key::new(Piece::item_of(name))
}

impl Worn {
    /// Whether it wears this item, or a piece of it.
    pub fn has(&self, item: Key<ItemDef>) -> bool {
        self.items.contains(&item)
    }

    fn piece(&self, item: Key<ItemDef>) -> Option<&str> {
        self.pieces.iter().map(String::as_str).find(|name| key_of(name) == item)
    }

    /// Whether it wears just what commands call by this name. A piece stays on while its state changes.
    pub(crate) fn wears(&self, name: &str) -> bool {
        match self.piece(key_of(name)) {
            Some(piece) => without_state(piece) == without_state(name),
            None => self.has(Key::new(name)),
        }
    }

    /// What commands call one of its items.
    pub(crate) fn name<'a>(&'a self, content: &'a Content, item: Key<ItemDef>) -> Option<&'a str> {
        self.piece(item).or_else(|| content.name(item))
    }

    pub(crate) fn put_on(&mut self, name: &str) {
        self.items.push(key_of(name));
        self.pieces.extend(name.contains('#').then(|| name.to_owned()));
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Key<ItemDef>) -> bool) {
        self.items.retain(|&item| keep(item));
        self.pieces.retain(|name| self.items.contains(&key_of(name)));
    }

    /// Gives all that changes its stats, each with the percent of it that counts.
    pub(crate) fn modifiers(&self, content: &Content, mut take: impl FnMut(Modifiers<'_>, i64)) {
        for (key, def) in self.items.iter().filter_map(|&key| Some((key, content.get(key)?))) {
            let piece = self.piece(key).and_then(Piece::of).unwrap_or_default();
            take(def.modifiers(), def.strength(&piece));
            for &(affix, roll) in &piece.affixes {
                if let Some(affix) = content.get(Key::<AffixDef>::new(affix)) {
                    take(affix.modifiers(), def.strength(&piece) * i64::from(roll) / 100);
                }
            }
        }
    }
}
