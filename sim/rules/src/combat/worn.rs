//! The items that count for stats.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key};

use crate::definitions::item::ItemDef;

/// What an avatar wears.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Worn(pub(crate) Vec<Key<ItemDef>>);

impl Worn {
    /// Whether it wears this item.
    pub fn has(&self, item: Key<ItemDef>) -> bool {
        self.0.contains(&item)
    }

    pub(crate) fn defs<'a>(&'a self, content: &'a Content) -> impl Iterator<Item = &'a ItemDef> {
        self.0.iter().filter_map(|&key| content.get(key))
    }
}
