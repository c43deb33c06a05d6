//! Unique items. In the ledger each is an asset, of which there is one.
//!
//! The store numbers those that services make, and keeps their data. Rules cannot wait for a number, so they draw an
//! id, and keep the item's state in the rest of the asset's name.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Db, Result, StoreError};
use crate::limits::ITEM_BYTES;

/// A unique item. It shows as its asset's name, such as `#7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemId(pub i64);

impl ItemId {
    /// The item that an asset is, if it is one.
    pub fn of(asset: &str) -> Option<Self> {
        let item = Self(asset.strip_prefix('#')?.parse().ok()?);
        (item.to_string() == asset).then_some(item)
    }
}

/// The id of the unique item that an asset is, if it is one: `7` of `#7`, or the `ID` of `KIND#ID` or `KIND#ID:STATE`,
/// which is a small letter and then eleven small letters or digits.
pub fn unique_id(asset: &str) -> Option<&str> {
    let (_, rest) = asset.split_once('#')?;
    let id = rest.split_once(':').map_or(rest, |it| it.0);
    let is_digit = |(place, it): (usize, u8)| it.is_ascii_lowercase() || place > 0 && it.is_ascii_digit();
    (ItemId::of(asset).is_some() || id.len() == 12 && id.bytes().enumerate().all(is_digit)).then_some(id)
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// What a unique item is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// The game's name for its sort.
    pub kind: String,
    /// The game's own bytes. They outlive the build that wrote them, so begin them with a version.
    pub data: Vec<u8>,
}

impl Db<'_> {
    /// An item that has been made, also one that nobody holds any more.
    pub fn item(&mut self, id: ItemId) -> Result<Option<Item>> {
        let row = self.optional("SELECT kind, data FROM items WHERE id = $1", &[&id])?;
        Ok(row.map(|(kind, data)| Item { kind, data }))
    }

    /// Whether an operation may add an item with this id. One that was dropped or sold can come back.
    pub(super) fn may_appear(&mut self, id: &str) -> Result<bool> {
        let held = "SELECT CAST(coalesce(sum(amount), 0) AS BIGINT) FROM item_moves WHERE item = $1";
        Ok(id.starts_with(char::is_alphabetic) && self.one::<i64>(held, &[&id])? == 0)
    }

    /// Replaces an item's data. Returns whether there is such an item.
    pub fn set_item_data(&mut self, id: ItemId, data: &[u8]) -> Result<bool> {
        if data.len() > ITEM_BYTES {
            return Err(StoreError(too_much_data()));
        }
        Ok(self.execute("UPDATE items SET data = $2 WHERE id = $1", &[&id, &data])? == 1)
    }
}

pub(super) fn too_much_data() -> String {
    format!("an item has at most {ITEM_BYTES} bytes of data")
}
