//! The part of the content that clients may have.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Serialize, Serializer, ser::SerializeMap};
use sha2::{Digest, Sha256};

use super::{Content, source::Stock, tree::Tree};

const VERSION: u32 = 1;

/// The [public](super::Definition::PUBLIC) fields of every resource, with inheritance resolved, as JSON:
/// `{"version": 1, "resources": {KIND: {NAME: {FIELD: VALUE}}}}`. A field that is not written is absent.
/// A resource that has a [model](Content::model) also has `model_hash`, and one may have
/// [`uses`](super::Definition::uses).
#[derive(Clone, Debug)]
pub struct ClientContent {
    json: Arc<[u8]>,
    hash: String,
}

impl ClientContent {
    pub(crate) fn new(content: &Content) -> Self {
        #[derive(Serialize)]
        struct Document<'a> {
            version: u32,
            resources: BTreeMap<&'a str, PublicKind<'a>>,
        }

        let source = &content.source;
        let kinds = source.kinds.iter().filter(|stock| !stock.kind.public.is_empty());
        let resources = kinds.map(|stock| (stock.kind.name, PublicKind(content, stock))).collect();
        let json = serde_json::to_vec(&Document { version: VERSION, resources }).expect("every key is text");
        let hash = hex::encode(Sha256::digest(&json));
        Self { json: json.into(), hash }
    }

    /// The document.
    pub fn json(&self) -> &Arc<[u8]> {
        &self.json
    }

    /// The document's SHA-256, in hex. A change to a secret leaves it alone.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

struct PublicKind<'a>(&'a Content, &'a Stock);

impl Serialize for PublicKind<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(content, stock) = self;
        let entries = stock.sorted().into_iter().filter(|entry| !entry.is_abstract);
        serializer.collect_map(entries.filter_map(|entry| {
            let model = content.source.models.hash_of(stock.kind.name, &entry.name);
            let uses = (stock.kind.uses)(content, &entry.name);
            Some((&entry.name, Public(content.source.whole(entry)?, stock.kind.public, model, uses)))
        }))
    }
}

struct Public<'a>(Tree<'a>, &'a [&'a str], Option<&'a [u8; 32]>, Vec<&'static str>);

impl Serialize for Public<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        for (name, value) in self.0.fields().filter(|field| self.1.contains(&field.0)) {
            fields.serialize_entry(name, &value)?;
        }
        self.2.iter().try_for_each(|hash| fields.serialize_entry("model_hash", &hex::encode(hash)))?;
        if !self.3.is_empty() {
            fields.serialize_entry("uses", &self.3)?;
        }
        fields.end()
    }
}
