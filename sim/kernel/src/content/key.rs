//! References to resources.

use std::{borrow::Cow, cmp::Ordering, fmt, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Definition;

/// Names a resource of kind `D`. It is a hash of the name and not an index, so it means the same
/// when other resources come and go. Content writes it as the name.
pub struct Key<D>(u64, PhantomData<fn() -> D>);

impl<D> Key<D> {
    /// The key of `[KIND.name]`.
    pub fn new(name: &str) -> Self {
        Self(hash_of(name), PhantomData)
    }

    pub(super) fn from_hash(hash: u64) -> Self {
        Self(hash, PhantomData)
    }

    #[inline]
    pub(super) fn hash(self) -> u64 {
        self.0
    }
}

#[inline]
pub(super) fn hash_of(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}

// Derives would ask the same of `D`.
impl<D> Clone for Key<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Key<D> {}

impl<D> PartialEq for Key<D> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<D> Eq for Key<D> {}

impl<D> PartialOrd for Key<D> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<D> Ord for Key<D> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<D> fmt::Debug for Key<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({:016x})", self.0)
    }
}

impl<D: Definition> JsonSchema for Key<D> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Key".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "title": format!("{} NAME", D::KIND) })
    }
}

/// Text formats get the hash as `#` and hex digits, so that a saved key reads back. No name has a `#`.
impl<D> Serialize for Key<D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("#{:016x}", self.0))
        } else {
            self.0.to_le_bytes().serialize(serializer)
        }
    }
}

impl<'de, D> Deserialize<'de> for Key<D> {
    fn deserialize<R: Deserializer<'de>>(deserializer: R) -> Result<Self, R::Error> {
        if !deserializer.is_human_readable() {
            return Ok(Self(u64::from_le_bytes(Deserialize::deserialize(deserializer)?), PhantomData));
        }
        deserializer.deserialize_str(Name).map(Self::from_hash)
    }
}

struct Name;

impl de::Visitor<'_> for Name {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        let Some(hex) = text.strip_prefix('#') else { return Ok(hash_of(text)) };
        u64::from_str_radix(hex, 16).map_err(|_| E::custom("a name cannot start with `#`"))
    }
}
