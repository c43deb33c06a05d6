//! The part of a game's content that its clients may know.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

const VERSION: u64 = 1;

/// Names, ranges, icons and the like, by kind and by name. A field that has its default is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    hash: [u8; 32],
    json: String,
    resources: BTreeMap<String, BTreeMap<String, Value>>,
}

impl Content {
    /// Reads what a realm serves at `/content`.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let json = String::from_utf8(bytes.into()).map_err(|error| error.to_string())?;
        let mut whole: Value =
            serde_json::from_str(&json).map_err(|error| format!("it is not JSON: {error}"))?;
        if whole["version"] != VERSION {
            return Err(format!(
                "it is content of version {}, and this client reads {VERSION}",
                whole["version"]
            ));
        }
        let resources = Deserialize::deserialize(whole["resources"].take()).map_err(|it| it.to_string())?;
        Ok(Self { hash: Sha256::digest(bytes).into(), json, resources })
    }

    /// Its SHA-256.
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// As it was served.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The public fields of `KIND.NAME`.
    pub fn get(&self, kind: &str, name: &str) -> Option<&Value> {
        self.resources.get(kind)?.get(name)
    }

    /// Every resource of a kind, by name.
    pub fn all(&self, kind: &str) -> impl Iterator<Item = (&str, &Value)> {
        self.resources.get(kind).into_iter().flatten().map(|(name, value)| (name.as_str(), value))
    }
}
