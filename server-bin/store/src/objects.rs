//! What rules store of things in the world, so that it outlives their map instance.

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::message;

use super::{Db, Request, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoreObject {
    pub key: String,
    /// Its name and its payload.
    pub message: (String, Vec<u8>),
    /// Of one instance's writes the latest holds, in whatever order they come.
    pub written: (InstanceId, u64, u32),
}
message!("store.store_object": StoreObject => Result<()>);

impl Request for StoreObject {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        let Self { key, message: (name, payload), written: (instance, tick, seq) } = self;
        let upsert = "INSERT INTO objects VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (key)
                      DO UPDATE SET name = $2, payload = $3, instance = $4, tick = $5, seq = $6
                      WHERE objects.instance <> $4 OR (objects.tick, objects.seq) < ($5, $6)";
        db.execute(upsert, &[key, name, payload, instance, tick, seq]).map(drop)
    }

    fn lingers(&self) -> bool {
        true
    }
}

/// By its key.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoadObject(pub String);
message!("store.load_object": LoadObject => Result<Option<(String, Vec<u8>)>>);

impl Request for LoadObject {
    type Outcome = Option<(String, Vec<u8>)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        db.optional("SELECT name, payload FROM objects WHERE key = $1", &[&self.0])
    }
}
