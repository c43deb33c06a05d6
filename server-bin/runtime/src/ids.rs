//! Who and where a player is.

use serde::{Deserialize, Serialize};
use throng_net::shard::ClientId;

use crate::Address;

/// A row of the table `accounts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AccountId(pub i64);

/// A row of the table `characters`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CharacterId(pub i64);

/// One client's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    /// The service that holds it.
    pub gateway: Address,
    /// That gateway's number for it.
    pub client: ClientId,
}
